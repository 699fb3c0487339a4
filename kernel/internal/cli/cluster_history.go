package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/analysis/timeline"
	"github.com/perfnb/perfnb/internal/lists"
	"github.com/perfnb/perfnb/kernel/internal/cluster"
	"github.com/perfnb/perfnb/kernel/internal/commits"
	"github.com/perfnb/perfnb/kernel/internal/history"
	"github.com/perfnb/perfnb/runners"
	"github.com/perfnb/perfnb/runners/git"
)

// historyWork is a [history.Runner] as data, with hashes for the names of commits.
type historyWork struct {
	Folder    string   `json:"folder"`
	Range     string   `json:"range"`
	Reference string   `json:"reference,omitempty"`
	Commits   []string `json:"commits"`
	Retry     bool     `json:"retry,omitempty"`
	Tags      string   `json:"tags,omitempty"`
	Every     int      `json:"every"`
	Subject   []string `json:"subject"`
	// Pattern has the revisions for its harness.
	Pattern runners.Experiment `json:"pattern"`
}

// maxHistoryShards is the default count, where there are as many commits and nodes.
const maxHistoryShards = 32

// submit has a cluster measure the pending commits, and shows the history.
func (f *historyRunFlags) submit(ctx context.Context, e *env) error {
	fail := func(err error) error { return f.deliverFailure(ctx, e, cmp.Or(f.title, "Benchmark history"), err) }
	w, err := f.freeze(ctx)
	if err != nil {
		return fail(err)
	}
	var warnings []measure.Warning
	if w.Commits == nil {
		f.runner.Say(fmt.Sprintf("The history %s has all these commits already.", f.runner.Folder.Name))
		return f.conclude(ctx, e, nil)
	}
	outcome, err := f.cluster.run(ctx, e, f.output, cluster.Request{
		Job:      cluster.Job{Name: "history-" + shortName(f.runner.Folder.Name), MaxShards: min(len(w.Commits), maxHistoryShards)},
		Checkout: cluster.Commits, Resume: f.resume || e.Settings.Resume,
	}, work{History: &w})
	if err != nil {
		return fail(err)
	} else if outcome == nil {
		return nil
	}
	// A job that is resumed has the range as it was then, and the rest of it is missing too.
	f.runner.Retry = false
	left, err := f.runner.Pending(ctx)
	if err != nil {
		return fail(err)
	}
	if f.more = outcome.MissingBlocks(); len(left) > 0 || len(outcome.Missing) > 0 {
		names := lists.Map(left, func(c commits.Commit) string { return commits.Short(c.Hash) })
		message := fmt.Sprintf("The cluster left %s of the range unmeasured: %s.", report.Plural(len(left), "commit"), report.List(names, 5))
		if len(left) == 0 {
			message = fmt.Sprintf("Shard %d did not finish.", outcome.Missing[0].Shard)
		}
		warnings = []measure.Warning{{Code: timeline.Unfinished, Message: message, Remedy: "To measure what is left, give the same command without --resume."}}
	}
	measured := slices.DeleteFunc(w.Commits, func(hash string) bool {
		return slices.ContainsFunc(left, func(c commits.Commit) bool { return c.Hash == hash })
	})
	if err = f.conclude(ctx, e, measured, warnings...); warnings != nil && e.verdict != report.Fail {
		e.verdict = report.Inconclusive
	}
	return err
}

// freeze resolves all that could mean something else by the time a job runs.
func (f *historyRunFlags) freeze(ctx context.Context) (w historyWork, err error) {
	r := &f.runner
	pending, err := r.Pending(ctx)
	line, unread := commits.Range(ctx, ".", r.Range)
	if err = cmp.Or(err, unread); err != nil || len(pending) == 0 {
		return w, err
	}
	w = historyWork{
		Folder: r.Folder.Path, Range: line[0].Hash + ".." + line[len(line)-1].Hash, Retry: r.Retry, Tags: r.Tags, Every: r.Every, Subject: r.Subject,
		Commits: lists.Map(pending, func(c commits.Commit) string { return c.Hash }), Pattern: r.Experiment,
	}
	if w.Pattern.Harness = r.Revisions; r.Reference != "" {
		reference, err := commits.Find(ctx, ".", r.Reference)
		w.Reference = reference.Hash
		return w, err
	}
	return w, nil
}

// do measures one shard's commits. Each is stored as it ends, so a task that starts again skips it.
func (w *historyWork) do(ctx context.Context, e *env, shard measure.Shard) error {
	revisions, ok := w.Pattern.Harness.(git.Revisions)
	if !ok {
		return errors.New("the job holds no revisions to measure")
	}
	r := history.Runner{
		Folder: history.At(w.Folder), Range: w.Range, Tags: w.Tags, Every: w.Every, Retry: w.Retry, Reference: w.Reference, Subject: w.Subject,
		Revisions: revisions, Experiment: w.Pattern, Progress: e.Progress, Say: e.say(""), Only: map[string]bool{},
	}
	for i := shard.Index - 1; i < len(w.Commits); i += shard.Count {
		r.Only[w.Commits[i]] = true
	}
	_, err := r.Run(ctx)
	return err
}
