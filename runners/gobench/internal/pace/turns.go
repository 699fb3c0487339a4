package pace

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/perfnb/perfnb/runners/internal/lockstep"
)

// Fit does the work of [runners.Suite.Turns], for a row that has been calibrated.
func (r *Row) Fit(ctx context.Context) lockstep.Fit {
	fit := lockstep.Fit{Garbage: r.operations}
	for _, operation := range r.operations {
		fit.Operation = max(fit.Operation, time.Duration(operation.Nanoseconds))
	}
	switch {
	case r.Unhooked:
		fit.Obstacle = "this toolchain's package testing is not one that perfnb knows"
	case slices.ContainsFunc(r.failures, func(err error) bool { return err != nil }):
		fit.Obstacle = "it failed when it was first run"
	case r.settings[siblingsKey] != "":
		fit.Obstacle = "it runs with the rest of its function"
	case slices.Contains(r.benchtimes, "1x"):
		fit.Obstacle = "a process runs one operation"
	case slices.ContainsFunc(r.benchtimes, func(benchtime string) bool { return !strings.HasSuffix(benchtime, "x") }):
		fit.Obstacle = "it runs for a time, and not for a count"
	default:
		if unit := r.varyingMetric(ctx); unit != "" {
			fit.Obstacle = "its metric " + unit + " may come from the clock, which goes on in another arm's turn"
		}
	}
	return fit
}

// varyingMetric returns the unit of a metric of the benchmark's own that differs between two runs.
func (r *Row) varyingMetric(ctx context.Context) string {
	own := func(s Sample) (units []string) {
		for _, reading := range s.Readings {
			if unit := reading.Metric.Unit; !slices.Contains([]string{"ns/op", "MB/s", "B/op", "allocs/op"}, unit) {
				units = append(units, unit)
			}
		}
		return units
	}
	for arm, cold := range r.Cold {
		if own(cold) == nil {
			continue
		}
		first, _ := r.Run(ctx, arm, fraction(r.benchtimes[arm], 4))
		second, _ := r.Run(ctx, arm, fraction(r.benchtimes[arm], 4))
		for _, unit := range own(cold) {
			if first.PerOp(unit) != second.PerOp(unit) {
				return unit
			}
		}
	}
	return ""
}

// fraction divides a count such as "100x".
func fraction(benchtime string, by int) string {
	n, _ := strconv.Atoi(strings.TrimSuffix(benchtime, "x"))
	return strconv.Itoa(max(2, n/by)) + "x"
}

// note keeps the cost of an operation on an arm, from its latest run.
func (r *Row) note(arm int, s Sample) {
	if r.operations == nil {
		r.operations = make([]lockstep.Garbage, len(r.Arms))
	}
	if s.N > 1 {
		r.operations[arm] = lockstep.Garbage{Bytes: s.PerOp("B/op"), Nanoseconds: s.PerOp("ns/op")}
	}
}
