package stacks

import (
	"fmt"
	"math"
	"slices"

	"github.com/perfnb/perfnb/analysis/hotspots"
	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
)

// Uncounted returns the warning of a profile that has amounts but no samples. It
// leaves the profile's shares without intervals.
func Uncounted(cause, remedy string) measure.Warning {
	return measure.Warning{Code: hotspots.UnknownCounts, Message: cause + ", so shares have no intervals, and only several processes a side can confirm a change.", Remedy: remedy}
}

// AddCounted adds samples from a format whose counts may really be weights, as perf's
// periods are in folded stacks. Taken for counts, they would make noise look certain.
func AddCounted(p *hotspots.Profile, samples []hotspots.Sample) {
	var counts []int64
	for _, s := range samples {
		if s.Count > 0 {
			counts = append(counts, s.Count)
		}
	}
	slices.Sort(counts)
	period := commonPeriod(counts)
	if len(counts) > 0 && areWeights(counts, period) {
		period = 1
		p.Warnings = append(p.Warnings, Uncounted("The counts are too large to be samples, and are taken as weights such as cycles or bytes",
			"Give the output of `perf script` itself, or fold it without its periods."))
	} else if period > 1 {
		p.Periods[hotspots.CPU] = period
		p.Warnings = append(p.Warnings, measure.Warning{
			Code:    "periods",
			Message: fmt.Sprintf("Every count is a multiple of %s, which is taken as the weight of one sample.", report.Count(int(period)).Text),
		})
	}
	for _, s := range samples {
		s.Count /= period
		p.Add(s)
	}
}

// commonPeriod returns the greatest common divisor of sorted counts, or 1 if chance or round
// numbers could explain it.
func commonPeriod(counts []int64) int64 {
	const (
		clockPeriod = 100_000 // in nanoseconds, at 10 kHz
		odds        = 1e9
	)
	var divisor int64
	distinct := slices.Compact(slices.Clone(counts))
	for _, n := range distinct {
		for n != 0 {
			divisor, n = n, divisor%n
		}
	}
	if len(distinct) > 1 && (divisor >= clockPeriod || math.Pow(float64(divisor), float64(len(distinct)-1)) >= odds) {
		return divisor
	}
	return 1
}

// areWeights reports whether sorted counts lack the rare stacks that every sampler finds.
func areWeights(counts []int64, period int64) bool {
	const (
		maxTypical          = 100_000 // over a quarter of an hour in the median stack, at 100 Hz
		manyStacks, maxRare = 50, 200
	)
	return counts[len(counts)/2]/period >= maxTypical || len(counts) >= manyStacks && counts[len(counts)/4]/period >= maxRare
}

// Unitless returns the warning of a profile whose weights are neither times nor sizes.
func Unitless(what string) measure.Warning {
	return measure.Warning{Code: hotspots.UnknownUnit, Message: "The shares are of " + what + ", which need not follow time."}
}

// InUse returns the warning of a heap profile that leaves out what was collected.
func InUse() measure.Warning {
	return measure.Warning{Code: "in-use", Message: "Unless it was asked to keep collected objects, this profiler lists only the memory that was still in use when it stopped."}
}
