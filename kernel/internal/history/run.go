package history

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/internal/lists"
	"github.com/perfnb/perfnb/kernel/internal/commits"
	"github.com/perfnb/perfnb/runners"
	"github.com/perfnb/perfnb/runners/git"
)

// Runner measures the commits of a range that a history lacks, in the repository around the working folder.
type Runner struct {
	Folder Folder
	Range  string
	// Tags, if not empty, is a pattern of the tags to measure in place of the range's
	// commits. Every, if above 1, takes only one commit in so many, and the ends.
	Tags  string
	Every int
	// Shard, unless it is zero, takes one of several parts. It is a part of the range, so
	// the parts do not depend on when each starts.
	Shard measure.Shard
	// Only, if not nil, holds the hashes of the only commits to measure.
	Only map[string]bool
	// Retry measures again the commits at which something failed.
	Retry bool
	// Reference, if not empty, replaces the history's own, which at first is the range's oldest commit.
	Reference string
	// Subject is the arguments that say what is measured. A commit is new unless it was measured with the same.
	Subject []string
	// Revisions and Experiment are patterns for each experiment, which gets its own range, name and harness.
	Revisions  git.Revisions
	Experiment runners.Experiment
	Progress   func(runners.Progress)
	// Say tells the user how the run goes.
	Say func(message string)

	private scrubber
	flags   string
	chosen  []commits.Commit
	// alone holds what came of running a commit by itself.
	alone map[string]outcome
	// reference is Reference, resolved.
	reference revision
}

// Pending returns the commits that [Runner.Run] would measure, oldest first.
func (r *Runner) Pending(ctx context.Context) (pending []commits.Commit, err error) {
	r.private, r.alone = newScrubber(r.Subject...), map[string]outcome{}
	r.flags = r.private.line(r.Subject)
	if r.chosen, err = r.choose(ctx); err != nil {
		return nil, err
	}
	if r.Reference != "" {
		c, err := commits.Find(ctx, ".", r.Reference)
		if err != nil {
			return nil, fmt.Errorf("--reference: %w", err)
		}
		if r.reference, err = revisionOf(ctx, c.Hash); err != nil {
			return nil, err
		}
	}
	entries, err := r.entries()
	for i, c := range r.chosen {
		if (r.Shard.Count == 0 || i%r.Shard.Count == r.Shard.Index-1) && (r.Only == nil || r.Only[c.Hash]) && !r.isDone(entries, c) {
			pending = append(pending, c)
		}
	}
	return pending, err
}

func revisionOf(ctx context.Context, hash string) (revision, error) {
	depth, err := commits.Depth(ctx, ".", hash)
	return revision{hash, depth}, err
}

func (r *Runner) choose(ctx context.Context) ([]commits.Commit, error) {
	line, err := commits.Range(ctx, ".", r.Range)
	switch {
	case err != nil:
		return nil, err
	case r.Tags != "":
		tagged, err := commits.Tagged(ctx, ".", line[0].Hash, line[len(line)-1].Hash, r.Tags)
		if err == nil && len(tagged) == 0 {
			err = fmt.Errorf("no tag in %s matches %q; check the pattern, or run `git fetch --tags`", r.Range, r.Tags)
		}
		return tagged, err
	case r.Every > 1:
		// Counting from the root picks the same commits when the range's start moves.
		start, err := commits.Number(ctx, ".", line[0].Hash)
		return pick(line, lists.Filter(lists.Indexes(len(line)), func(i int) bool { return (start+i)%r.Every == 0 || i == 0 || i == len(line)-1 })), err
	}
	return line, nil
}

// entries returns those of the history that measured this subject.
func (r *Runner) entries() ([]*entry, error) {
	all, err := r.Folder.entries()
	return lists.Filter(all, func(e *entry) bool { return e.Flags == r.flags }), err
}

func (r *Runner) isDone(entries []*entry, c commits.Commit) bool {
	return slices.ContainsFunc(entries, func(e *entry) bool { return e.Commit == c.Hash && (!r.Retry || len(e.Failures) == 0) })
}

// Run measures the pending commits, and stores each as it ends. It returns their hashes.
func (r *Runner) Run(ctx context.Context) (measured []string, err error) {
	pending, err := r.Pending(ctx)
	if err != nil {
		return nil, err
	} else if len(pending) == 0 {
		r.Say(fmt.Sprintf("The history %s has all these commits already.", r.Folder.Name))
		return nil, nil
	} else if err := r.Folder.prepare(); err != nil {
		return nil, err
	}
	for i, c := range pending {
		// Another job may be adding to the history too.
		entries, err := r.entries()
		if err == nil && !r.isDone(entries, c) {
			r.Say(fmt.Sprintf("[%d/%d] %s %.72s", i+1, len(pending), commits.Short(c.Hash), c.Subject))
			measured, err = append(measured, c.Hash), r.add(ctx, c, entries)
		}
		if ctx.Err() != nil {
			return nil, errors.New("interrupted; the finished commits are stored, and the same command goes on from there")
		} else if err != nil {
			return nil, err
		}
	}
	return measured, nil
}

// add measures one commit and stores it.
func (r *Runner) add(ctx context.Context, c commits.Commit, entries []*entry) error {
	e, err := newEntry(ctx, c)
	if err != nil {
		return err
	}
	worked := lists.Filter(entries, func(other *entry) bool { return len(other.References) > 0 && other.Commit != c.Hash })
	earlier := lists.Filter(worked, func(other *entry) bool { return other.precedes(e) })
	var references []revision
	if len(earlier) > 0 {
		references = earlier[len(earlier)-1].References
	} else if len(worked) > 0 {
		references = worked[0].References[:1]
	}
	if references, err = r.references(ctx, references); err != nil {
		return err
	}
	if err := r.measure(ctx, e, references); err != nil {
		return err
	}
	if e.failed() {
		reason := e.Failures[0].Reason
		r.Say(fmt.Sprintf("%s could not be measured, and is tried again only with --retry: %s", commits.Short(c.Hash), reason))
	}
	if err := r.Folder.write(e); err != nil || e.failed() || len(earlier) == 0 {
		return err
	}
	return r.bridge(ctx, e, earlier, references)
}

func (e *entry) precedes(other *entry) bool {
	if e.Depth == 0 || other.Depth == 0 {
		return !e.Committed.After(other.Committed)
	}
	return e.Depth < other.Depth
}

// maxProbes is how many commits may fail at the start of a range before the flags are to blame.
const maxProbes = 8

// references returns those to try, given the ones that the history has been using.
func (r *Runner) references(ctx context.Context, inUse []revision) ([]revision, error) {
	if r.Reference != "" {
		return append([]revision{r.reference}, lists.Filter(inUse, func(other revision) bool { return other.Depth > r.reference.Depth })...), nil
	} else if len(inUse) > 0 {
		return inUse, nil
	}
	var first error
	for _, c := range r.chosen[:min(len(r.chosen), maxProbes)] {
		if o := r.runAlone(ctx, c.Hash); o.err == nil {
			reference, err := revisionOf(ctx, c.Hash)
			return []revision{reference}, err
		} else if first = cmp.Or(first, o.err); isFatal(ctx, o.err) {
			return nil, o.err
		}
	}
	return nil, fmt.Errorf("%w\nNo commit at the start of %s can be measured, so nothing was stored; check the flags, or start later", first, r.Range)
}

// bridge measures the previous commit again if no earlier one had this host, toolchain and
// reference. Otherwise a change in those could not be told from one in this commit's code.
func (r *Runner) bridge(ctx context.Context, e *entry, earlier []*entry, references []revision) error {
	if slices.ContainsFunc(earlier, func(other *entry) bool {
		return slices.Equal(other.Environment, e.Environment) && (r.Reference == "" || other.References[0].Commit == r.reference.Commit)
	}) {
		return nil
	}
	previous := earlier[len(earlier)-1]
	r.Say(fmt.Sprintf("The host, the toolchain or the reference is new, so %s is measured again to tell that from a change of code.", commits.Short(previous.Commit)))
	again := &entry{revision: previous.revision, Parent: previous.Parent, Tag: previous.Tag, Subject: previous.Subject, Committed: previous.Committed}
	if err := r.measure(ctx, again, references); err != nil || again.failed() {
		return err
	}
	return r.Folder.write(again)
}
