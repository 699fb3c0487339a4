package runners

import (
	"context"
	"slices"
	"time"

	"gonum.org/v1/gonum/stat"

	"github.com/perfnb/perfnb/internal/journal"
	"github.com/perfnb/perfnb/runners/internal/lockstep"
)

// trial tries whether turns change a row's figures.
type trial struct {
	*timing
	row  int
	arms []int
	// lead is [lockstep.Fit].Lead, and round what those iterations gave when they last ran.
	lead  int
	round []journal.Process
}

// share gives a process that runs until a time the shares in its different iterations.
// Otherwise each arm runs once for each.
func (t *trial) share(player, stage int) lockstep.Share {
	switch {
	case !t.suite.Timed:
		return lockstep.Share(player / len(t.arms))
	case stage <= t.lead:
		return lockstep.Whole
	}
	return lockstep.TrialStages[min(stage-t.lead, len(lockstep.TrialStages))-1]
}

// try implements [lockstep.Trial].
func (t *trial) try(ctx context.Context, turn time.Duration, cold bool) (_ []lockstep.Outcome, err error) {
	arms := t.arms
	if !t.suite.Timed {
		arms = slices.Repeat(arms, int(lockstep.Alone)+1)
	}
	var readings [][]Reading
	var uses []lockstep.Use
	run := t.watch(func() { readings, uses, err = t.play(ctx, t.row, arms, turn, cold, t.share) })
	t.round = nil
	outcomes := make([]lockstep.Outcome, len(t.arms))
	for player, use := range uses {
		at := slices.IndexFunc(readings[player], func(r Reading) bool { return r.Metric.Primary })
		if at < 0 || len(readings[player][at].Values) <= t.lead {
			return nil, lockstep.Unfit("it reports no time")
		}
		values := map[lockstep.Share][]float64{}
		for i, value := range readings[player][at].Values[t.lead:] {
			if readings[player][at].Metric.HigherIsBetter {
				value = 1 / value
			}
			share := t.share(player, t.lead+i+1)
			values[share] = append(values[share], value)
		}
		own := &outcomes[arms[player]]
		for kind := range values {
			if own.Figures[kind] = stat.Mean(values[kind], nil); kind == lockstep.Alone {
				own.Use = use
			} else if kind == lockstep.Whole {
				own.InTurns = use
			}
		}
		if leading := t.leading(readings[player]); leading != nil {
			t.round = append(t.round, journal.Process{Run: run, Readings: leading})
		}
	}
	return outcomes, err
}

// leading returns the part of a process's readings that a round would have given, or nil if there is no telling.
func (t *trial) leading(readings []Reading) []Reading {
	readings = slices.Clone(readings)
	for i, r := range readings {
		if t.lead == 0 || r.Counts != nil || len(r.Values) != t.lead+len(lockstep.TrialStages) {
			return nil
		}
		readings[i].Values = r.Values[:t.lead]
	}
	return readings
}
