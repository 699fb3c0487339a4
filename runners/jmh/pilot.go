package jmh

import (
	"context"
	"regexp"
	"slices"
	"strings"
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
	// A fork runs slower until it has touched its heap's pages, by a fifth at 300 MB/s.
	// Under slightAllocation, in MB/s, that is too little to matter. -XX:+AlwaysPreTouch
	// is no cure: it stalls a heap that grows.
	slightAllocation = 10
	// reportAllocation asks Row.java for that rate.
	reportAllocation = "-Dperfnb.allocation"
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

func (r *runner) mayBeBrief(index int) bool {
	return !r.thorough && r.harness.Warmup == 0 && !slices.ContainsFunc(r.rows[index].on, func(b benchmark) bool { return !b.DefaultPace })
}

// briefWarmup pilots a row in brief iterations. It returns the warm-up that the row
// then needs, or 0 if brief forks do not suit some arm.
func (r *runner) briefWarmup(ctx context.Context, index int) time.Duration {
	row := &r.rows[index]
	if !r.mayBeBrief(index) {
		return 0
	}
	usual, suits := slices.Clone(row.on), true
	var touched time.Duration
	defer func() { row.on = usual }()
	row.shorten()
	warmup := r.neededWarmup(ctx, index, func(arm, n int) ([]float64, time.Duration) {
		if !suits {
			return nil, 0
		}
		costs, length := r.pilot(ctx, index, arm, n, reportAllocation)
		readings, _ := readFork(r.host.out, usual[arm]) // a failure leaves no costs
		var own time.Duration
		for _, reading := range readings {
			if strings.HasSuffix(reading.Metric.Name, "gc.alloc.rate") {
				own = r.arms[arm].timeToTouchHeap(usual[arm], reading.Values[0])
			}
		}
		slowest := usual[arm].slowestMember(readings)
		if costs != nil && own == 0 && pauses(costs) { // with no collections, a pause that does not recur was the host's
			costs, length = r.pilot(ctx, index, arm, n)
		}
		if costs != nil {
			row.noteCall(arm, max(slowest, slices.Min(costs)))
		}
		touched = max(touched, own)
		suits = costs != nil && row.calls[arm] <= maxBriefCall && !pauses(costs) &&
			touched < time.Duration(usual[arm].Warmups)*usual[arm].WarmupTime
		return costs, length
	})
	if !suits {
		return 0
	}
	return max(warmup, touched.Round(briefPlan.WarmupTime))
}

var heapFlag = regexp.MustCompile(`-Xm|-XX:\S*(GC|Heap|RAM|New)`)

// timeToTouchHeap returns how long a fork must warm up to be past its fresh heap, at a
// rate in MB/s. That is the time to allocate the heap once, and half as long again.
func (a *arm) timeToTouchHeap(b benchmark, rate float64) time.Duration {
	switch {
	case rate <= slightAllocation:
		return 0
	case heapFlag.MatchString(b.Settings + " " + strings.Join(a.Flags, " ")):
		return maxWarmup // its size is not known
	}
	return time.Duration(1.5 * float64(a.listing.Heap>>20) / rate * float64(time.Second))
}

// pauses reports whether an iteration fell far behind an earlier one.
func pauses(costs []float64) bool {
	for i := 1; i < len(costs); i++ {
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
		cold := coldIterations(best)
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

// coldIterations returns how many come before the first that is as fast as the later ones.
func coldIterations(costs []float64) int {
	// The best eighth are passed over, since some benchmarks have lucky iterations.
	// Nor is an iteration cold if it is as fast as those at the end.
	n := len(costs)
	level := max(slices.Sorted(slices.Values(costs))[n/8]*coldRatio, slices.Min(costs[n-2:]))
	return slices.IndexFunc(costs, func(cost float64) bool { return cost <= level })
}

// canWait implements [runners.Suite.Postpone], for a row that a brief pilot has found to need long forks.
func (r *runner) canWait(ctx context.Context, index int) bool {
	const alikeFactor = 1.5
	row := &r.rows[index]
	if row.curves == nil || row.calls == nil || !r.mayBeBrief(index) {
		return false
	}
	usual := slices.Clone(row.on)
	defer func() { row.on = usual }()
	row.shorten()
	for arm := range row.on {
		if row.calls[arm] == 0 {
			if costs, _ := r.pilot(ctx, index, arm, briefPlan.Warmups+lookAhead); costs != nil {
				readings, _ := readFork(r.host.out, usual[arm])
				row.noteCall(arm, max(usual[arm].slowestMember(readings), slices.Min(costs)))
			}
		}
	}
	return float64(slices.Max(row.calls)) < alikeFactor*float64(slices.Min(row.calls))
}
