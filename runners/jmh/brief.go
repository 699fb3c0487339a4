package jmh

import (
	"context"
	"slices"
	"time"
)

// briefPlan replaces the effort's plan for a row whose calls are quick and even.
var briefPlan = plan{Warmups: 3, Iterations: 3, WarmupTime: 100 * time.Millisecond, IterationTime: 100 * time.Millisecond}

const (
	// maxBriefCall fits 20,000 calls into a brief iteration. HotSpot gives a method to
	// C2 by its 15,000th (Tier4CompileThreshold), so longer iterations would compile no more.
	maxBriefCall = 5 * time.Microsecond
	// pauseRatio is a setback that a busy host seldom causes. A long collection
	// does, which a brief fork might miss, and so does a growing state.
	pauseRatio = 2
)

// timeUnits are the constants of java.util.concurrent.TimeUnit.
var timeUnits = map[string]time.Duration{
	"NANOSECONDS": time.Nanosecond, "MICROSECONDS": time.Microsecond, "MILLISECONDS": time.Millisecond,
	"SECONDS": time.Second, "MINUTES": time.Minute, "HOURS": time.Hour, "DAYS": 24 * time.Hour,
}

func (r *row) shorten() {
	for i := range r.on {
		r.on[i].plan = briefPlan
	}
}

// tryBrief pilots a row in brief iterations. It returns the warm-up that the row
// needs, or 0 if such pilots cannot tell, and whether brief forks can measure it.
func (r *runner) tryBrief(ctx context.Context, index int) (warmup time.Duration, even bool) {
	row := &r.rows[index]
	if r.thorough || slices.ContainsFunc(row.on, func(b benchmark) bool { return !b.DefaultPace }) {
		return 0, false
	}
	usual := slices.Clone(row.on)
	defer func() { row.on = usual }()
	row.shorten()
	quick, paused := true, []int(nil)
	warmup = r.neededWarmup(ctx, index, func(arm, n int) (costs []float64, length time.Duration) {
		if quick {
			costs, length = r.pilot(ctx, index, arm, n)
		}
		call := float64(usual[arm].Operations) * float64(timeUnits[usual[0].Unit])
		if quick = costs != nil && slices.Min(costs)*call <= float64(maxBriefCall); !quick {
			return nil, 0
		}
		if pauses(costs, n/2) {
			// Longer pilots would take such pauses for warm-up.
			paused = append(paused, arm)
			return nil, 0
		}
		return costs, length
	})
	if !quick {
		return 0, false
	}
	if len(paused) == 1 { // the host may have caused it
		costs, _ := r.pilot(ctx, index, paused[0], briefPlan.Warmups+lookAhead)
		return warmup, costs != nil && !pauses(costs, 1)
	}
	return warmup, paused == nil
}

// pauses reports whether an iteration, from the first on, fell far behind an earlier one.
func pauses(costs []float64, first int) bool {
	for i := first; i < len(costs); i++ {
		if costs[i] > pauseRatio*slices.Min(costs[:i]) {
			return true
		}
	}
	return false
}
