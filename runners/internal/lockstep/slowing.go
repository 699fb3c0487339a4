package lockstep

import (
	"math"
	"slices"
	"time"

	"gonum.org/v1/gonum/stat"

	"github.com/perfnb/perfnb/internal/lists"
)

// Work on several threads is slower in turns, since each must be woken on an idle CPU.
const (
	// slowingTries is the fewest trials that measure how much, and maxSlowing bounds its logarithm.
	slowingTries, maxSlowing = 2, 0.6
	// A process that wants more CPUs than minParallel is parallel, and more so than one that wants
	// maxUnevenCPUs times fewer. Any process's helpers may want startDemand as it begins.
	minParallel, maxUnevenCPUs, startDemand = 1.5, 1.25, 5 * time.Millisecond
	// unevenTries is how many trials must show that. On a busy host, two make the same collector
	// look uneven once in fifty times, and whole processes then never settle the row.
	unevenTries = 4
	// minSwitching is a share of the time in switches that the turns themselves do not explain.
	minSwitching = 0.05
)

// slowing returns how many times as long the arms took in turns as alone. Turns make nothing faster.
func slowing(tried [][]Outcome) float64 {
	logs := lists.Map(slices.Concat(tried...), func(o Outcome) float64 { return -o.against(Alone) })
	if mean := stat.Mean(logs, nil); mean > 0 {
		return math.Round(100*math.Exp(min(mean, maxSlowing))) / 100
	}
	return 1
}

// parallelism reports whether some arm is parallel, and whether another is less so. A busy host makes a
// process's helpers wait, so each arm is judged by the trial in which it wanted the fewest CPUs.
func parallelism(tried [][]Outcome) (some, uneven bool) {
	wanted := func(less time.Duration) []float64 {
		return lists.Map(lists.Indexes(len(tried[0])), func(arm int) float64 {
			return slices.Min(lists.Map(tried, func(o []Outcome) float64 { return float64(o[arm].Demand-less) / float64(max(o[arm].Alone, 1)) }))
		})
	}
	most := slices.Max(wanted(startDemand))
	return most > minParallel, most > max(minParallel, maxUnevenCPUs*slices.Min(wanted(0)))
}

// handsOver reports whether, in every trial, some arm's work often passed to another thread.
func handsOver(tried [][]Outcome) bool {
	often := func(o Outcome) bool {
		return float64(time.Duration(o.InTurns.Switches)*switchCost) > minSwitching*float64(o.InTurns.Turns)
	}
	return !slices.ContainsFunc(tried, func(arms []Outcome) bool { return !slices.ContainsFunc(arms, often) })
}
