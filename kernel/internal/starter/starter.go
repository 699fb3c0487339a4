// Package starter drafts a notebook that verifies a change to a project.
package starter

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/perfnb/perfnb/internal/gitcmd"
	"github.com/perfnb/perfnb/internal/kind"
	"github.com/perfnb/perfnb/kernel/internal/call"
	"github.com/perfnb/perfnb/kernel/internal/ipynb"
)

// Options say what the notebook measures. What is empty is inferred.
type Options struct {
	// Values are those of the Kind's flag.
	Kind         kind.Kind
	Values       []string
	Range, Build string
}

// draft is the part of a new notebook that depends on the project.
type draft struct {
	// subject completes "which measures", and method starts a paragraph.
	subject, method        string
	hypotheses, experiment string
}

const usualHypotheses = `H1 claim "Nothing gets slower": all * no slower
# H2 claim "The change pays off": NAME faster by 1.2x
H3 control "Identical code measures the same": control same within 10%`

const exampleHypotheses = `H1 claim "The change pays off": change faster
H2 control "Identical code measures the same": control same within 10%
H3 check "The result is unchanged": same-result`

// Create writes a notebook that does not exist yet, and says what it measures.
func Create(ctx context.Context, path string, o Options) (subject string, err error) {
	d, err := o.draft(ctx, filepath.Dir(path))
	if err != nil {
		return "", err
	}
	data, err := d.notebook().Marshal()
	if err != nil {
		return "", err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if errors.Is(err, fs.ErrExist) {
		return "", fmt.Errorf("%s already exists; give the new notebook another name", path)
	} else if err != nil {
		return "", err
	}
	_, err = file.Write(data)
	return d.subject, errors.Join(err, file.Close())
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

func (o *Options) draft(ctx context.Context, dir string) (draft, error) {
	if o.Values == nil {
		found := kind.Detect(ctx, dir)
		if found == nil {
			return example(dir), nil
		}
		o.Kind, o.Values = found[0].Kind, []string{found[0].Value}
	}
	if len(o.Values) < 2 && o.Range == "" {
		o.Range = usualRange(ctx, dir)
	}
	own := o.Kind.Draft(dir, o.Values)
	d := draft{subject: own.Subject, hypotheses: strings.TrimSpace(usualHypotheses + "\n" + own.Check)}
	words := []string{"ab", "--name", "change", "--control"}
	if o.Range != "" {
		words, d.subject = append(words, "--git", o.Range), d.subject+" over "+o.Range
		d.method = "Each revision is built in a temporary worktree. `WORKTREE` stands for uncommitted work; name a commit instead before you publish the report. "
		if script := cmp.Or(o.Build, own.Build); script != "" {
			words = append(words, "--build", script)
		}
	} else if len(o.Values) < 2 || o.Build != "" {
		return d, errors.New("there are no revisions to compare; run this in a git checkout with a commit, give --git, or give --cmd twice")
	}
	for _, value := range o.Values {
		words = append(words, "--"+o.Kind.Flag, value)
	}
	d.experiment = "%" + call.Quote(append(words, own.Flags...)...)
	return d, nil
}

// example compares two variants in the language of a folder's project.
func example(dir string) draft {
	var cell kind.Cell
	for _, k := range kind.All() {
		suits := k.Cell.Markers == nil && cell.Example == ""
		for _, name := range k.Cell.Markers {
			_, err := os.Stat(filepath.Join(dir, name))
			suits = suits || (err == nil && cell.Markers == nil)
		}
		if suits && k.Cell.Example != "" {
			cell = k.Cell
		}
	}
	return draft{
		subject:    "an example that you can replace",
		method:     "Replace the two variants with your own. The code above the first `--` line is shared setup. ",
		hypotheses: exampleHypotheses, experiment: "%%bench " + strings.Fields(cell.Use)[0] + " --name change --control\n" + cell.Example,
	}
}

func (d draft) notebook() *ipynb.Notebook {
	return ipynb.New(
		ipynb.Markdown("# Should this change be merged?\n\nSay here what changed, why that should affect performance, and what could get worse."),
		ipynb.Markdown("## Hypotheses\n\nState these before measuring. A **claim** is what the change should do to the rows that it names. "+
			"The **control** runs the base on both sides, so a difference there is the host's doing. A **check** must simply pass."),
		ipynb.Code("%%hypotheses change\n"+d.hypotheses),
		ipynb.Markdown("## Experiment\n\n"+d.method+"The arms run in fresh processes, in balanced order, until the hypotheses are decided."),
		ipynb.Code(d.experiment),
		ipynb.Markdown("## Conclusion\n\nThe scorecard above decides. On INCONCLUSIVE, it says what would settle the question."),
	)
}
