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

const (
	// lookAhead is how many iterations a pilot runs beyond the warm-up on trial.
	lookAhead = 5
	// coldRatio is how much slower than the best an iteration must be to count as cold.
	coldRatio = 1.1
)

// neededWarmups returns how many warm-up iterations a benchmark needs: no fewer
// than given, and no more than fit in the limit. Pilot runs a fresh fork of n
// iterations. It returns their costs and the length of one, or nothing if it fails.
//
// A busy host only slows an iteration, and at a different place in each fork,
// while warm-up repeats itself. So each iteration is judged by its best cost in
// any fork, and no single fork can lengthen the warm-up.
func neededWarmups(given int, limit time.Duration, pilot func(n int) ([]float64, time.Duration)) int {
	var best []float64
	needed := given
	for n := given + lookAhead; ; {
		costs, length := pilot(n)
		if costs == nil {
			return needed
		}
		confirmed := best != nil
		for i, cost := range best {
			costs[i] = min(costs[i], cost)
		}
		best = costs
		// The best eighth are passed over, since some benchmarks have lucky iterations.
		// Nor is an iteration cold if it is as fast as those at the end.
		level := max(slices.Sorted(slices.Values(best))[n/8]*coldRatio, slices.Min(best[n-2:]))
		cold := slices.IndexFunc(best, func(cost float64) bool { return cost <= level })
		maxWarmups := int(limit / length)
		if cold <= given || maxWarmups <= given {
			return given
		}
		if confirmed {
			// Forks differ in when they settle, hence half as much again. A fork
			// that is longer than any that has worked might fail or time out.
			needed = max(given, min(cold+cold/2, maxWarmups, n-lookAhead))
			if 2*cold <= n || n >= maxWarmups+lookAhead {
				return needed
			}
		}
		n = min(2*n, maxWarmups+lookAhead)
	}
}
