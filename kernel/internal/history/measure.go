package history

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"syscall"

	"github.com/perfnb/perfnb/analysis/compare"
	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/internal/excerpt"
	"github.com/perfnb/perfnb/internal/lists"
	"github.com/perfnb/perfnb/kernel/internal/commits"
	"github.com/perfnb/perfnb/runners"
)

// A count is fixed beforehand, since stopping once a row is clearly unlike the reference
// would leave its points the least precise just where it has changed.
const defaultRounds = 10

var effortRounds = map[runners.Effort]int{runners.Quick: 6, runners.Thorough: 30}

// maxReason is how many bytes of a failure's message are kept.
const maxReason = 2000

// outcome is what came of one experiment.
type outcome struct {
	set *measure.Set
	err error
}

// isFatal reports whether an error says nothing about the commit.
func isFatal(ctx context.Context, err error) bool {
	return ctx.Err() != nil || errors.Is(err, syscall.ENOSPC) || strings.Contains(strings.ToLower(err.Error()), syscall.ENOSPC.Error())
}

// measure fills in an entry. Each row is paired with the oldest reference that has the same
// benchmark. For a row that is new or was edited, the commit becomes a reference itself.
func (r *Runner) measure(ctx context.Context, e *entry, references []revision) error {
	e.Flags = r.flags
	done := map[string]bool{}
	for _, reference := range append(slices.Clip(references), e.revision) {
		var o outcome
		own := reference.Commit == e.Commit
		if own {
			o = r.runAlone(ctx, e.Commit)
		} else {
			o = r.runPair(ctx, reference.Commit, e.Commit, done)
		}
		if o.err != nil {
			e.results, e.References = nil, nil
			e.Failures = []failure{{Reason: excerpt.Ends(r.private.Output(o.err.Error()), maxReason)}}
			return r.blame(ctx, o.err, reference.Commit, own)
		}
		if e.Environment == nil {
			e.Environment = lasting(o.set.Environment)
		}
		if left := r.record(e, o.set, reference, done); !left || own {
			break
		}
	}
	return nil
}

// blame returns nil if a failure is the commit's own.
func (r *Runner) blame(ctx context.Context, failure error, reference string, own bool) error {
	if isFatal(ctx, failure) {
		return failure
	} else if own {
		return nil
	}
	if _, err := commits.Find(ctx, ".", reference); err != nil {
		return fmt.Errorf("the history's reference is missing: %w; or choose another with --reference", err)
	}
	if err := r.runAlone(ctx, reference).err; err != nil {
		return fmt.Errorf("%w\nThe reference %s cannot be measured here, so no commit is blamed; mend the cause, or choose a later one with --reference", err, commits.Short(reference))
	}
	return nil
}

// record adds the rows that an experiment settled, and reports whether any need another reference.
func (r *Runner) record(e *entry, set *measure.Set, reference revision, done map[string]bool) (left bool) {
	own, settled := reference.Commit == e.Commit, len(done)
	number := len(e.References) + 1
	for i := range set.Rows {
		row := &set.Rows[i]
		switch o, id := row.Omission, r.private.id(row.ID); {
		case row.Ruler || done[row.Key()]:
		case o == nil && row.Unlike == "":
			done[row.Key()], e.results = true, append(e.results, rowResults(set, row, id, number, own)...)
		case !own && (o == nil || o.Reason == measure.Added || o.Reason == measure.Broken):
			left = true
		case o != nil && (o.Reason == measure.Failing || o.Reason == measure.Broken || o.Output != ""):
			e.Failures = append(e.Failures, failure{id.String(), excerpt.Ends(r.private.Output(strings.TrimSpace("fails: "+o.Output)), maxReason)})
			if !own { // it keeps its reference until it is mended
				done[row.Key()] = true
			}
		}
	}
	if len(done) > settled {
		e.References = append(e.References, reference)
	}
	return left
}

// rowResults returns a row's lines.
func rowResults(set *measure.Set, row *measure.Row, id measure.ID, reference int, own bool) (lines []result) {
	nan := math.NaN()
	if row.Identical {
		return []result{{row: &rowMetric{ID: id}, value: nan, reference: reference, base: nan}}
	}
	for i := range row.Series {
		base := &row.Series[i]
		head := row.Find(base.Metric.Name, set.Arms[1].Name)
		if base.Arm != set.Arms[0].Name || head == nil {
			continue
		}
		x, err := compare.Ratio(base, head, set.Design)
		if err != nil || x.Censored || !x.Base.Mean.Known() || !x.Head.Mean.Known() {
			continue
		}
		line := result{newRowMetric(id, x.Metric), float64(x.Head.Mean), reference, float64(x.Base.Mean), nan, x.Rounds()}
		if own {
			line.value, line.stdErr = line.base, 0
		} else if x.Rounds() > 1 {
			line.stdErr = x.Spread() / math.Sqrt(float64(x.Rounds()))
		}
		lines = append(lines, line)
	}
	return lines
}

// runAlone runs one round of a commit, which shows that it builds and gives its rows their units.
func (r *Runner) runAlone(ctx context.Context, commit string) outcome {
	if _, known := r.alone[commit]; !known {
		x := r.Experiment
		x.Rounds, x.Budget, x.Precision, x.Lockstep = 1, 0, 0, runners.LockstepOff
		r.alone[commit] = r.run(ctx, x, commit, commit, func(suite *runners.Suite) error {
			for _, why := range suite.Unlike {
				return fmt.Errorf("the benchmarks %s; fetch it, or add --allow-changed", why)
			}
			suite.Identical = nil
			return nil
		})
	}
	return r.alone[commit]
}

// runPair measures a commit against a reference.
func (r *Runner) runPair(ctx context.Context, reference, commit string, done map[string]bool) outcome {
	x := r.Experiment
	if x.Rounds == 0 && x.Budget == 0 && x.Precision == 0 {
		if x.Rounds = effortRounds[x.Effort]; x.Rounds == 0 {
			x.Rounds = defaultRounds
		}
	}
	return r.run(ctx, x, reference, commit, func(suite *runners.Suite) error {
		// These would not be recorded. No pattern could exclude just them, so they are marked as needing no rounds.
		for i, id := range suite.Rows {
			if done[id.Key()] || suite.Unlike[i] != "" {
				suite.Identical = lists.AddNew(suite.Identical, i)
			}
		}
		return nil
	})
}

func (r *Runner) run(ctx context.Context, x runners.Experiment, base, head string, adjust func(*runners.Suite) error) outcome {
	revisions := r.Revisions
	revisions.Range = commits.Short(base) + ".." + commits.Short(head)
	x.Name, x.Harness = commits.Short(head), revisions
	set, err := runners.Run(ctx, x, runners.Options{Progress: r.Progress, Check: adjust})
	return outcome{set, err}
}
