package jmhresult

import (
	"slices"
	"strconv"
	"strings"

	"github.com/perfnb/perfnb/analysis/measure"
)

const (
	allocation     = "gc.alloc.rate.norm"
	allocationRate = "gc.alloc.rate" // in MiB a second
)

// IsCollectorDetail reports whether a metric is one of those that the gc profiler
// adds beside the bytes of an operation.
func IsCollectorDetail(metric string) bool {
	return strings.HasPrefix(metric, "gc.") && metric != allocation
}

// ownBytes is the most that JMH itself is taken to allocate in an iteration.
// Version 1.37 shows 5 to 7 KiB, and 60 KiB when it fills sample mode's histogram.
func (run *Run) ownBytes() float64 {
	threads, _ := strconv.Atoi(run.Threads)
	each := 1 << 10
	if run.Mode == "sample" {
		each = 128 << 10
	}
	return 8<<10 + float64(max(threads, 1))*float64(each)
}

// iterationSeconds returns the least that an iteration lasted, if that is known.
func (run *Run) iterationSeconds() (seconds float64, known bool) {
	if run.Mode == "ss" {
		return 0, true
	}
	amount, unit, _ := strings.Cut(run.IterationTime, " ")
	value, err := strconv.ParseFloat(amount, 64)
	factor, ok := measure.Convert(unit, "s")
	return value * factor, ok && err == nil
}

// censorOverhead marks the forks whose bytes an operation may owe much to JMH's
// own allocation, and reports whether there are any. That is spread over an
// iteration's operations, so it grows when a benchmark slows down. It cannot be
// told from a real allocation, so it is neither subtracted nor counted as nothing.
func (run *Run) censorOverhead() (censored bool) {
	const tolerated = 0.02 // as a share of the reading
	forks := func(label string) []measure.Process {
		if i := slices.IndexFunc(run.Results, func(r *Result) bool { return r.Label == label }); i >= 0 {
			return run.Results[i].Forks
		}
		return nil
	}
	seconds, known := run.iterationSeconds()
	norms, rates, negligible := forks(allocation), forks(allocationRate), Negligible(allocation)
	if !known || len(norms) != len(rates) {
		return false
	}
	for i, fork := range norms {
		if len(fork.Values) == 0 || len(rates[i].Values) == 0 || fork.Mean() < negligible {
			continue
		}
		// The rate also counts the operations around the timed ones, as the bytes do.
		operations := max(rates[i].Mean()*(1<<20)*seconds/fork.Mean(), 1)
		if run.ownBytes()/operations > max(negligible, tolerated*fork.Mean()) {
			norms[i].Censored, censored = true, true
		}
	}
	return censored
}
