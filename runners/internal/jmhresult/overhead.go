package jmhresult

import (
	"slices"
	"strconv"
	"strings"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
)

const (
	// Allocation is the metric of bytes allocated by an operation.
	Allocation     = "gc.alloc.rate.norm"
	allocationRate = "gc.alloc.rate" // in MiB a second
)

// IsCollectorDetail reports whether a metric is one of those that the gc profiler
// adds beside the bytes of an operation.
func IsCollectorDetail(metric string) bool {
	return strings.HasPrefix(metric, "gc.") && metric != Allocation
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

// unknownSeconds stands for the length of an iteration where a file does not give
// it, as a table does not. Few runs use shorter ones.
const unknownSeconds = 0.1

// iterationSeconds returns the least that an iteration lasted.
func (run *Run) iterationSeconds() float64 {
	if run.Mode == "ss" {
		return 0
	}
	amount, unit, _ := strings.Cut(run.IterationTime, " ")
	value, err := strconv.ParseFloat(amount, 64)
	if factor, ok := measure.Convert(unit, "s"); ok && err == nil {
		return value * factor
	}
	return unknownSeconds
}

// find returns the result with a label, or an empty one.
func (run *Run) find(label string) *Result {
	if i := slices.IndexFunc(run.Results, func(r *Result) bool { return r.Label == label }); i >= 0 {
		return run.Results[i]
	}
	return &Result{}
}

// mean returns a fork's mean, else the whole run's, else 0.
func (r *Result) mean(fork int) float64 {
	switch {
	case fork < len(r.Forks) && len(r.Forks[fork].Values) > 0:
		return r.Forks[fork].Mean()
	case r.Summary != nil:
		return r.Summary.Mean
	}
	return 0
}

// operationsPerSecond returns the speed of a fork that allocated the given bytes an
// operation, or 0 if that is unknown.
func (run *Run) operationsPerSecond(fork int, bytes float64) float64 {
	// The rate also counts the operations around the timed ones, as the bytes do.
	if rate := run.find(allocationRate).mean(fork); rate > 0 {
		return rate * (1 << 20) / bytes
	}
	primary := run.find("")
	if factor, ok := measure.Convert(primary.Unit, "ops/s"); ok {
		return primary.mean(fork) * factor
	}
	if factor, ok := measure.Convert(primary.Unit, "s/op"); ok && primary.mean(fork) > 0 {
		return 1 / (primary.mean(fork) * factor)
	}
	return 0
}

// censorOverhead marks the forks whose bytes an operation may owe much to JMH's
// own allocation, and reports whether there are any. That is spread over an
// iteration's operations, so it grows when a benchmark slows down. It cannot be
// told from a real allocation, so it is neither subtracted nor counted as nothing.
func (run *Run) censorOverhead() (censored bool) {
	const tolerated = 0.02 // as a share of the reading
	norm, negligible := run.find(Allocation), Negligible(Allocation)
	doubtful := func(fork int) bool {
		bytes := norm.mean(fork)
		if bytes < negligible {
			return false
		}
		speed := run.operationsPerSecond(fork, bytes)
		return speed > 0 && run.ownBytes()/max(speed*run.iterationSeconds(), 1) > max(negligible, tolerated*bytes)
	}
	if len(norm.Forks) == 0 && doubtful(0) {
		// Only a process can be marked as censored, so the summary becomes one.
		norm.Forks = []measure.Process{{Values: []float64{norm.Summary.Mean}}}
	}
	for i, fork := range norm.Forks {
		if len(fork.Values) > 0 && doubtful(i) {
			norm.Forks[i].Censored, censored = true, true
		}
	}
	return censored
}

// OverheadWarning explains the censored allocation of some rows, which it names
// if they are given.
func OverheadWarning(rows []string) measure.Warning {
	where := "such rows"
	if len(rows) > 0 {
		where = report.List(rows, 2)
	}
	return measure.Warning{
		Code: "jmh-allocation",
		Message: "With few operations in an iteration, JMH's own allocation shows in " + Allocation +
			", and grows when a benchmark slows down. That metric gets no interval and decides no hypothesis for " + where + ".",
		Remedy: "Lengthen the iterations with -r.",
	}
}
