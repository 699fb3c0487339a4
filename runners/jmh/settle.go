package jmh

import (
	"slices"
	"time"
)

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
		level := slices.Sorted(slices.Values(best))[n/8] * coldRatio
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
