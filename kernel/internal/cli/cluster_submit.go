package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/perfnb/perfnb/internal/gitcmd"
	"github.com/perfnb/perfnb/kernel/internal/cluster"
	"github.com/perfnb/perfnb/kernel/internal/commits"
	"github.com/perfnb/perfnb/kernel/internal/ipynb"
	"github.com/perfnb/perfnb/kernel/internal/settings"
)

// submit has a cluster measure the completed experiment, and delivers the result.
func (b *benchFlags) submit(ctx context.Context, e *env) error {
	fail := func(err error) error { return b.deliverFailure(ctx, e, b.experiment.Title, err) }
	b.experiment.Effort = cmp.Or(e.Settings.Effort, b.experiment.Effort)
	value, err := json.Marshal(b.experiment)
	if err != nil {
		return fail(err)
	}
	r := cluster.Request{Job: cluster.Job{Name: b.experiment.Name}, Planned: true, Resume: b.resume || e.Settings.Resume}
	typed := func(name string) string { return b.cluster.cmd.Flags().Lookup(name).Value.String() }
	if r.Checkout, err = checkoutFor(ctx, typed("git"), r.Resume); err != nil {
		return fail(err)
	}
	if results := typed("results"); r.Checkout == cluster.NoCheckout {
		if results != "" && results != "-" && !filepath.IsAbs(results) {
			return fail(fmt.Errorf("every node would write %s in this shared folder, and read another's figures; use --results -, or a path under /tmp", results))
		}
		r.Job.Programs = cluster.Programs(value)
	}
	outcome, err := b.cluster.run(ctx, e, b.output, r, work{Experiment: value, Explain: b.explain})
	if err != nil {
		return fail(err)
	} else if outcome == nil {
		return nil
	}
	merged, err := joinShards(outcome)
	if err != nil {
		return fail(err)
	}
	return deliverMerged(ctx, e, b.output, merged)
}

// checkoutFor says what a job must keep to compare a range, if there is one. It finds a
// mistaken name now, and not after a wait in the queue.
func checkoutFor(ctx context.Context, revisions string, resuming bool) (cluster.Checkout, error) {
	if revisions == "" {
		return cluster.NoCheckout, nil
	}
	names := regexp.MustCompile(`\.\.\.?`).Split(revisions, 2)
	for _, name := range names {
		if name == "WORKTREE" || name == "" || resuming {
			continue
		} else if _, err := commits.Find(ctx, ".", name); err != nil {
			return cluster.NoCheckout, err
		}
	}
	if len(names) == 1 || names[1] == "WORKTREE" {
		return cluster.CommitsAndWork, nil
	}
	return cluster.Commits, nil
}

// notebookShards is the default count, where the cluster has the nodes. What a notebook
// measures is not known until its cells have run.
const notebookShards = 4

var notInName = regexp.MustCompile(`[^\pL\pN]+`)

// shortName makes any text fit for part of a name in the store.
func shortName(text string) string {
	return fmt.Sprintf("%.25s", notInName.ReplaceAllString(text, "-"))
}

// submit has a cluster run the notebook, and delivers the result.
func (r *notebookRun) submit(ctx context.Context, e *env, c *clusterFlags) error {
	r.out.dir = cmp.Or(r.out.dir, ipynb.Stem(r.name)+"-report")
	if err := r.check(); err != nil {
		return err
	}
	fail := func(err error) error { return r.out.deliverFailure(ctx, e, ipynb.Stem(r.name), err) }
	dir, err := filepath.Abs(r.dir)
	data, unwritten := r.notebook.Marshal()
	if err = errors.Join(err, unwritten); err != nil {
		return fail(err)
	}
	request := cluster.Request{
		Job:   cluster.Job{Name: "notebook-" + shortName(ipynb.Stem(r.name)), MaxShards: notebookShards},
		Store: filepath.Join(dir, settings.StoreName), Resume: r.resume, Repository: dir,
	}
	if slices.ContainsFunc(r.notebook.Cells, func(cell ipynb.Cell) bool {
		return cell.HasCode() && (strings.Contains(string(cell.Source), "--git") || strings.Contains(string(cell.Source), "git.Revisions"))
	}) && gitcmd.Query(ctx, dir, "rev-parse", "--show-toplevel") != "" {
		request.Checkout = cluster.CommitsAndWork
	}
	outcome, err := c.run(ctx, e, r.out, request, work{Notebook: &notebookWork{Data: data, Name: r.name, Dir: dir, Params: r.params, Effort: r.effort}})
	if err != nil {
		return fail(err)
	} else if outcome == nil {
		return nil
	}
	var exports []export
	merged, err := joinShards(outcome)
	if err = cmp.Or(err, outcome.Finished[0].Output(&exports)); err != nil {
		return fail(err)
	}
	var more []output
	for _, x := range exports {
		more = append(more, output{dir: x.Dir, keepPrivate: x.KeepPrivate, include: x.Include})
	}
	return deliverMerged(ctx, e, r.out, merged, more...)
}
