package runners

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/internal/analysis/decide"
	"github.com/perfnb/perfnb/internal/lists"
)

func (r *run) checkShard() error {
	if s := r.Shard; s != (measure.Shard{}) && (s.Index < 1 || s.Index > s.Count || s.Count > measure.MaxShards) {
		return fmt.Errorf("there can be no shard %d of %d; they count from 1, and there are at most %d", s.Index, s.Count, measure.MaxShards)
	}
	return nil
}

// keepShard narrows a whole experiment, with no rounds yet, to the run's shard.
func (r *run) keepShard(set *measure.Set, judge *decide.Judge) {
	if r.Shard.Count == 0 {
		return
	}
	set.Shard, set.Division = r.Shard, judge.Divide(r.Shard.Count, r.FillShards, r.Costs)
	own := []measure.Row{}
	for i, p := range set.Division {
		if slices.Contains(p.Shards, r.Shard.Index) {
			own = append(own, set.Rows[i])
		}
	}
	set.Division, set.Abridged = judge.Abridge(set.Division, r.Shard)
	set.Rows = own
}

// piloting reports whether the run is a preview that may time rows.
func (r *run) piloting() bool { return r.Pilot > 0 && r.Preview != nil }

// expectations returns how long one process of a row takes, or nil if that is unknown.
// A pilot times the base on as many rows as it can, and gives the rest their mean.
func (r *run) expectations(ctx context.Context, set *measure.Set) func(row int) time.Duration {
	if r.suite.Expected != nil || !r.piloting() {
		return r.suite.Expected
	}
	var rows []int
	for i, source := range r.sources(set) {
		if set.Rows[i].Measurable() && !set.Rows[i].Ruler {
			rows = append(rows, source.Row)
		}
	}
	if len(rows) == 0 {
		return nil
	}
	r.say("timing each row, to balance the shards")
	ctx, cancel := context.WithTimeout(ctx, r.Pilot)
	defer cancel()
	rand.Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
	times := map[int]time.Duration{}
	for _, row := range append(rows, rows[0]) { // The first run pays for what a harness does once.
		start := time.Now()
		_, _ = r.suite.Measure(ctx, row, 0) // A failure is left for the rounds to report.
		took := time.Since(start)
		if ctx.Err() != nil {
			times[row] = max(times[row], took)
			break
		}
		times[row] = took
	}
	mean := lists.Sum(rows, func(row int) time.Duration { return times[row] }) / time.Duration(len(times))
	return func(row int) time.Duration { return cmp.Or(times[row], mean) }
}
