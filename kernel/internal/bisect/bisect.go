// Package bisect finds the commits that changed a benchmark. Quick paired experiments
// lead the search, and may be wrong. A commit is blamed only by one on fresh rounds.
package bisect

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/lists"
	"github.com/perfnb/perfnb/kernel/internal/commits"
	"github.com/perfnb/perfnb/runners"
	"github.com/perfnb/perfnb/runners/explain"
)

// Options says what to search.
type Options struct {
	// Dir is a folder in the repository, and Line the commits from the good one to the bad one.
	Dir  string
	Line []commits.Commit
	// Experiment is the pattern of every comparison. Its Margin must be set. If it has
	// hypotheses, which must be gates, only what refutes them is searched for.
	Experiment runners.Experiment
	// Harness returns that of two commits. With sameBenchmarks, both get the later one's benchmark files.
	Harness func(from, to string, sameBenchmarks bool) runners.Harness
	// Run measures an experiment, and Options is the pattern of what it is given.
	Run     func(context.Context, runners.Experiment, runners.Options) (*measure.Set, error)
	Options runners.Options
	// Explain says what to show of each culprit.
	Explain explain.Options
}

// Result is a finished search.
type Result struct {
	Options
	// margin is the logarithm of the smallest change that is searched for.
	margin float64
	// comparisons holds all that were made, in order, and ends those that say what changed.
	comparisons, ends []*comparison
	hunts             []*hunt
	// unfollowed holds the added rows that could not be compared with their first commits.
	unfollowed []measure.ID
	// tried holds the commits that were compared with their parents.
	tried []*culprit
	// broken says why a commit could not be measured, by its hash. lacking marks those
	// that only lack a target, by their hash and its key.
	broken  map[string]string
	lacking map[[2]string]bool
}

// Run compares the ends of the line, and searches for the cause of each change.
func Run(ctx context.Context, options Options) (*Result, error) {
	if len(options.Line) < 2 {
		return nil, fmt.Errorf("both ends of the range are the commit %s; give the last good commit and then a bad one", commits.Short(options.Line[0].Hash))
	}
	r := &Result{Options: options, margin: math.Log1p(options.Experiment.Margin), broken: map[string]string{}, lacking: map[[2]string]bool{}}
	ends := r.compareEnds(ctx, r.Line, nil)
	if ends.err != nil {
		return nil, ends.err
	}
	r.follow(ctx, r.Line, ends)
	added := lists.Map(ends.set.Omitted(measure.Added), func(row *measure.Row) measure.ID { return row.ID })
	r.followAdded(ctx, r.Line, 0, len(r.Line)-1, added, nil)
	return r, r.interruption(ctx)
}

// follow searches a line for what the comparison of its ends found, the clearest change first.
func (r *Result) follow(ctx context.Context, line []commits.Commit, ends *comparison) {
	r.ends = append(r.ends, ends)
	targets := r.changed(ends)
	cost := func(t outcome) float64 { return t.roundTime.Seconds() * t.spread * t.spread / (t.size * t.size) }
	slices.SortStableFunc(targets, func(a, b outcome) int { return cmp.Compare(cost(a), cost(b)) })
	for _, t := range targets {
		h := &hunt{Result: r, outcome: t, peers: targets, line: line}
		r.hunts = append(r.hunts, h)
		h.search(ctx, h.whole())
		h.gradual = h.cause() == unknown && h.suspect() == nil && h.spreads(ctx)
	}
}

// changed returns the targets: the metrics that differ by more than the margin, or surely differ and seem to.
func (r *Result) changed(ends *comparison) []outcome {
	gated := len(r.Experiment.Hypotheses) > 0
	return lists.Filter(ends.outcomes, func(o outcome) bool {
		return o.result != "" && (!gated || o.size > 0) && (o.result == report.Refuted || (o.Confirmed && math.Abs(o.size) > r.margin))
	})
}

// followAdded finds where rows first appear, given that a line's commit at from lacks them and the
// one at to has them. Each is then followed from there to the end. Entered holds the merges behind the line.
func (r *Result) followAdded(ctx context.Context, line []commits.Commit, from, to int, rows []measure.ID, entered []string) {
	for len(rows) > 0 && r.interruption(ctx) == nil {
		at := middle(from, to, func(i int) bool { return r.broken[line[i].Hash] == "" })
		if at < 0 {
			r.followFrom(ctx, line, to, rows, entered)
			return
		}
		present, err := r.list(ctx, line[at], line[len(line)-1], rows)
		if err != nil {
			r.broken[line[at].Hash] = err.Error()
			continue
		}
		r.followAdded(ctx, line, from, at, lists.Filter(rows, present), entered)
		from, rows = at, slices.DeleteFunc(slices.Clone(rows), present)
	}
}

// followFrom follows rows from the first commit of a line that has them. If that is a merge, they began on its branch.
func (r *Result) followFrom(ctx context.Context, line []commits.Commit, first int, rows []measure.ID, entered []string) {
	if branches := r.branches(ctx, line[first-1], line[first]); branches != nil && !slices.Contains(entered, line[first].Hash) {
		r.followAdded(ctx, slices.Concat(branches[0], line[first:]), 0, len(branches[0]), rows, append(entered, line[first].Hash))
	} else if first < len(line)-1 {
		if ends := r.compareEnds(ctx, line[first:], rows); ends.err == nil {
			r.follow(ctx, line[first:], ends)
		} else {
			r.unfollowed = append(r.unfollowed, rows...)
		}
	}
}

// branches returns the lines that a commit merges into its parent, each from where it parted.
func (r *Result) branches(ctx context.Context, parent, merge commits.Commit) (lines [][]commits.Commit) {
	for _, other := range merge.Parents {
		if other != parent.Hash && len(merge.Parents) > 1 {
			// One that shares no history has no range.
			if line, _ := commits.Range(ctx, r.Dir, commits.Base(ctx, r.Dir, parent.Hash, other)+".."+other); len(line) > 1 {
				lines = append(lines, line)
			}
		}
	}
	return lines
}

// middle returns the middle of the longest run of usable positions between two others, or -1.
// Commits that do not build come in runs, so it keeps away from those that are known.
func middle(from, to int, usable func(int) bool) int {
	best, longest, run := -1, 0, 0
	for i := from + 1; i < to; i++ {
		if run++; !usable(i) {
			run = 0
		} else if run > longest {
			best, longest = i-run/2, run
		}
	}
	return best
}

func (r *Result) say(format string, args ...any) {
	if r.Options.Options.Progress != nil {
		r.Options.Options.Progress(runners.Progress{Experiment: "bisect", Message: fmt.Sprintf(format, args...)})
	}
}
