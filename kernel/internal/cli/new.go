package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"mvdan.cc/sh/v3/syntax"

	"github.com/perfnb/perfnb/internal/gitcmd"
	"github.com/perfnb/perfnb/kernel/internal/ipynb"
	"github.com/perfnb/perfnb/runners/process"
)

func init() { register(shell, newNew) }

// starter says what a new notebook measures. What is empty is inferred.
type starter struct {
	commands                        []string
	packages, jar, revisions, build string
}

func newNew(e *env) *cobra.Command {
	var s starter
	cmd := &cobra.Command{
		Use:   "new [FILE]",
		Short: "Start a notebook that verifies a change to this project",
		Long: "Writes a notebook (by default verify.ipynb) with hypotheses, a control and an experiment to edit.\n" +
			"Without flags, it measures the Go or JMH benchmarks of the notebook's folder, comparing your work\n" +
			"with the main branch. If there are none, it starts from an example.",
		Example: "  perfnb new\n  perfnb new parser.ipynb --go ./parser --git v1.2.0..HEAD\n  perfnb new --cmd './old input' --cmd './new input'",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			path := append(args, "verify")[0]
			if filepath.Ext(path) != ".ipynb" {
				path += ".ipynb"
			}
			draft, err := s.draft(cmd.Context(), filepath.Dir(path))
			if err != nil {
				return err
			}
			if err := createNotebook(path, draft.notebook()); err != nil {
				return err
			}
			_, err = fmt.Fprintf(e.Stdout, "Wrote %s, which measures %s.\nEdit it with `perfnb lab`, or run it with `perfnb run %s`.\n", path, draft.subject, shellWord(path))
			return err
		},
	}
	flags := cmd.Flags()
	flags.StringArrayVar(&s.commands, "cmd", nil, "measure this `command`: once to compare revisions, or once for each arm")
	flags.StringVar(&s.packages, "go", "", "measure the benchmarks of these Go `packages`")
	flags.StringVar(&s.jar, "jmh", "", "measure the JMH benchmarks of this `jar`")
	flags.StringVar(&s.revisions, "git", "", "compare this `range` (default: your work since it left the main branch)")
	flags.StringVar(&s.build, "build", "", "build each revision with this `script`")
	cmd.MarkFlagsMutuallyExclusive("cmd", "go", "jmh")
	return cmd
}

func createNotebook(path string, notebook *ipynb.Notebook) error {
	data, err := notebook.Marshal()
	if err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s already exists; give the new notebook another name", path)
	} else if err != nil {
		return err
	}
	_, err = file.Write(data)
	return errors.Join(err, file.Close())
}

// usualRange returns the work since the main branch, or "" outside a repository.
func usualRange(ctx context.Context, dir string) string {
	for _, branch := range []string{"main", "master", "origin/HEAD", "HEAD"} {
		if gitcmd.Query(ctx, dir, "merge-base", branch, "HEAD") != "" {
			return branch + "...WORKTREE"
		}
	}
	return ""
}

// infer chooses the benchmarks that a repository's folder holds.
func (s *starter) infer(ctx context.Context, dir string) {
	holds := func(pattern, files string) bool {
		return gitcmd.Query(ctx, dir, "grep", "--untracked", "-l", "-E", pattern, "--", files) != ""
	}
	_, jar := javaBuild(dir)
	switch {
	case holds("^func Benchmark", "*_test.go"):
		s.packages = "./..."
	case jar != "" && holds(jmhImport, "."):
		s.jar = jar
		// In a Maven build of several modules, the benchmarks have one of their own.
		if module := gitcmd.Query(ctx, dir, "grep", "--no-full-name", "-l", "jmh-generator", "--", "*/pom.xml"); module != "" && !strings.Contains(module, "\n") {
			s.jar = filepath.Join(filepath.Dir(module), jar)
		}
	}
}

func (s starter) draft(ctx context.Context, dir string) (draft, error) {
	if len(s.commands) == 0 && s.packages+s.jar == "" {
		s.infer(ctx, dir)
	}
	if len(s.commands) < 2 && s.revisions == "" {
		s.revisions = usualRange(ctx, dir)
	}
	d := draft{hypotheses: usualHypotheses}
	var words []string
	switch {
	case len(s.commands) > 0:
		d.subject, d.hypotheses = "your commands", d.hypotheses+"\n# H4 check \"The output is unchanged\": same-result"
		for _, line := range s.commands {
			words = append(words, "--cmd", line)
		}
		if slices.ContainsFunc(s.commands, func(line string) bool {
			_, err := process.Split(line)
			return err != nil || strings.Contains(line, "*")
		}) {
			words = append(words, "--shell")
		}
	case s.packages != "":
		d.subject, words = "the Go benchmarks in "+s.packages, []string{"--go", s.packages}
		d.hypotheses += "\nH4 check \"The tests pass\": go test " + s.packages
	case s.jar != "":
		d.subject, words = "the JMH benchmarks in "+s.jar, []string{"--jmh", s.jar}
		if script, _ := javaBuild(dir); s.revisions != "" {
			s.build = cmp.Or(s.build, script)
		}
	default:
		return exampleDraft(dir), nil
	}
	if s.revisions == "" && (len(s.commands) < 2 || s.build != "") {
		return d, errors.New("there are no revisions to compare; run this in a git checkout with a commit, give --git, or give --cmd twice")
	}
	if s.build != "" {
		words = append([]string{"--build", s.build}, words...)
	}
	if s.revisions != "" {
		words = append([]string{"--git", s.revisions}, words...)
		d.subject += " over " + s.revisions
		d.method = "Each revision is built in a temporary worktree. `WORKTREE` stands for uncommitted work; name a commit instead before you publish the report. "
	}
	d.experiment = "%ab --name change --control"
	for _, word := range words {
		d.experiment += " " + shellWord(word)
	}
	return d, nil
}

func shellWord(word string) string {
	if quoted, err := syntax.Quote(word, syntax.LangBash); err == nil {
		return quoted
	}
	return word
}
