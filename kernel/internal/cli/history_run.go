package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/analysis/show"
	"github.com/perfnb/perfnb/internal/lists"
	"github.com/perfnb/perfnb/kernel/internal/call"
	"github.com/perfnb/perfnb/kernel/internal/commits"
	"github.com/perfnb/perfnb/kernel/internal/history"
	"github.com/perfnb/perfnb/runners"
)

// historyRunFlags holds the flags of perfnb history run.
type historyRunFlags struct {
	abFlags
	place    historyPlace
	question historyQuestion
	runner   history.Runner
}

func historyRunCommand(e *env) *cobra.Command {
	f := &historyRunFlags{}
	f.question.judgeFlags = &f.judgeFlags
	cmd := &cobra.Command{
		Use:   "run OLD..NEW",
		Short: "Measure the commits or tags of a range that the history lacks",
		Long: "Measures each commit from OLD to NEW in rounds that pair it with a fixed reference, so that results of\n" +
			"different days and hosts can be compared. It takes the subjects of `ab`, and finds the project's benchmarks\n" +
			"if none are named. Commits that the history already has are skipped. It ends as `history show` does.",
		Example: "  perfnb history run v1.0..main\n" +
			"  perfnb history run v1.0..main --tags --go ./parser -o report\n" +
			"  perfnb history run main~200..main --every 10 --build make --cmd './app input.txt'",
		Annotations: call.Reads(call.Scripts),
		RunE: func(cmd *cobra.Command, args []string) error {
			elsewhere, err := f.cluster.wanted(e)
			if err == nil {
				err = f.complete(cmd, args, e)
			}
			if err != nil {
				return err
			} else if elsewhere {
				return f.submit(cmd.Context(), e)
			}
			if f.plan {
				return f.showPending(cmd, e)
			} else if e.Settings.Reuse {
				return f.conclude(cmd.Context(), e, nil)
			}
			measured, err := f.runner.Run(cmd.Context())
			if err != nil {
				return f.deliverFailure(cmd.Context(), e, cmp.Or(f.title, "Benchmark history"), err)
			}
			return f.conclude(cmd.Context(), e, measured)
		},
	}
	flags, r := cmd.Flags(), &f.runner
	f.place.addFlags(cmd)
	flags.StringVar(&r.Tags, "tags", "", "measure only the tags in the range, or with --tags=`PATTERN` those that match it")
	flags.Lookup("tags").NoOptDefVal = "*"
	flags.IntVar(&r.Every, "every", 1, "measure only one commit in `N`, and the ends of the range")
	flags.StringVar(&r.Reference, "reference", "", "pair new commits with this `commit` from now on (default: the history's own, at first the oldest that builds)")
	flags.BoolVar(&r.Retry, "retry", false, "measure again the commits at which a build or a benchmark failed")
	flags.BoolVar(&f.plan, "plan", false, "list the commits that would be measured, and measure nothing")
	addShardFlag(cmd, &r.Shard)
	flags.Lookup("shard").Usage = "measure only part `I/N` of the commits, such as 2/4; the parts can add to one history at once"
	call.Mark(flags, call.Text, "tags", "reference")
	f.addFlags(cmd, "name", "plan", "shard", "extend", "repeat", "resume", "hypotheses", "exploratory", "fail-on", "margin", "title",
		"control", "arms", "profile", "asm", "counters")
	flags.Lookup("rounds").Usage = "run this many rounds for each commit (default 10, or 6 and 30 by --effort)"
	flags.Lookup("budget").Usage = "instead of fixed rounds, measure each commit until it is settled against the reference or this time is spent"
	f.question.addFlags(cmd)
	f.cluster = &clusterFlags{}
	f.cluster.addFlags(cmd, "hosts")
	flags.BoolVar(&f.resume, "resume", false, "with --on, attach to the jobs of this command (without it, a run always goes on from the commits stored)")
	call.Mark(flags, call.Local, "resume")
	return cmd
}

// complete checks the flags, and fills in the runner.
func (f *historyRunFlags) complete(cmd *cobra.Command, args []string, e *env) (err error) {
	r, dash := &f.runner, cmd.ArgsLenAtDash()
	switch {
	case len(args) == 0 || dash == 0:
		return errors.New("name a range of commits, such as v1.0..main")
	case r.Every < 1:
		return errors.New("--every must be at least 1")
	case r.Every > 1 && r.Tags != "":
		return errors.New("--every and --tags each choose the commits; use one")
	case len(f.failOn) > 0 && (f.plan || r.Shard.Count > 0):
		return errors.New("--fail-on needs every commit's results; give it to `perfnb history show` once they are measured")
	case f.experiment.Rounds > 0 && (f.experiment.Budget > 0 || f.experiment.Precision > 0):
		return errors.New("--rounds leaves no room for --budget or --precision; choose one")
	}
	if r.Folder, err = f.place.folder(e); cmp.Or(err, f.validate(), f.question.check()) != nil {
		return cmp.Or(err, f.validate(), f.question.check())
	}
	if _, err := runners.Exclusions(f.exclude); err != nil {
		return err
	}
	r.Range, f.revisions.Range = args[0], args[0]
	if _, err := commits.Range(cmd.Context(), ".", r.Range); err != nil {
		return err
	}
	subject, err := f.subject(withoutFirstArg(cmd), args[1:], e)
	if err != nil {
		return err
	}
	if r.Revisions, err = f.inRevisions(cmd, subject); err != nil {
		return err
	}
	r.Subject, r.Experiment, r.Progress = f.subjectWords(cmd), f.experiment, e.Progress
	r.Experiment.Exclude, r.Experiment.Effort = f.exclude, cmp.Or(e.Settings.Effort, f.experiment.Effort)
	r.Experiment.Layouts = f.chosenLayouts()
	r.Say = func(message string) { fmt.Fprintln(e.Stderr, message) }
	return nil
}

// withoutFirstArg makes a command count the place of -- as if its first argument had not been given.
func withoutFirstArg(cmd *cobra.Command) *cobra.Command {
	if flags := cmd.Flags(); flags.ArgsLenAtDash() > 0 {
		args, dash := flags.Args(), flags.ArgsLenAtDash()
		_ = flags.Parse(slices.Concat(args[1:dash], []string{"--"}, args[dash:])) // It holds no flag.
	}
	return cmd
}

// subjectFlags are those, beside each kind's own, that say what is measured.
var subjectFlags = []string{"build", "copy-benchmarks", "allow-changed", "benchmark-files", "bench", "benchtime", "param", "env"}

// subjectWords returns the arguments with which `ab` or `bisect` would measure the same, however they were typed.
func (f *historyRunFlags) subjectWords(cmd *cobra.Command) (words []string) {
	k := f.kinds[slices.IndexFunc(f.kinds, func(k *kindFlags) bool { return k.values != nil })]
	add := func(flag *pflag.Flag, values ...string) {
		for _, value := range values {
			switch {
			case flag.Value.Type() == "bool" && value == "true":
				words = append(words, "--"+flag.Name)
			case flag.NoOptDefVal != "" || strings.HasPrefix(value, "-"):
				words = append(words, "--"+flag.Name+"="+value)
			default:
				words = append(words, "--"+flag.Name, value)
			}
		}
	}
	add(k.set.Lookup(k.Flag), k.values...)
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		if !flag.Changed || flag.Name == k.Flag || (k.set.Lookup(flag.Name) == nil && !slices.Contains(subjectFlags, flag.Name)) {
			return
		} else if list, ok := flag.Value.(pflag.SliceValue); ok {
			add(flag, list.GetSlice()...)
		} else {
			add(flag, flag.Value.String())
		}
	})
	if len(f.request.Passed) > 0 {
		words = append(append(words, "--"), f.request.Passed...)
	}
	return words
}

func (f *historyRunFlags) showPending(cmd *cobra.Command, e *env) error {
	pending, err := f.runner.Pending(cmd.Context())
	if err != nil {
		return err
	}
	table := show.Table(0)
	show.AddColumn(table, "commit", pending, func(c commits.Commit) report.Cell { return report.Text(commits.Short(c.Hash)) })
	show.AddColumn(table, "subject", pending, func(c commits.Commit) report.Cell { return report.Text(c.Subject) })
	blocks := append(show.UnlessEmpty(report.Block{Table: table}), report.Block{Prose: show.Paragraphs(report.Plural(len(pending), "commit") + " would be measured.")})
	hashes := append([]string{}, lists.Map(pending, func(c commits.Commit) string { return c.Hash })...)
	return f.print(e, result{json: map[string]any{"pending": hashes}, blocks: func(bool) []report.Block { return blocks }}, nil)
}

// conclude shows the history, after the commits with these hashes were added to it.
func (f *historyRunFlags) conclude(ctx context.Context, e *env, measured []string, warnings ...measure.Warning) error {
	if f.runner.Shard.Count > 0 && !f.runner.Folder.Exists() { // shards may outnumber the commits
		return nil
	}
	exclude, _ := runners.Exclusions(f.exclude) // It was checked.
	h, err := f.runner.Folder.Load(history.Selection{Exclude: exclude})
	if err != nil {
		return err
	}
	h.Warnings = append(h.Warnings, warnings...)
	return f.question.answer(ctx, e, h, append([]string{}, measured...))
}
