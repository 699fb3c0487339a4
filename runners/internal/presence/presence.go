// Package presence decides, from what a benchmark does on each arm, whether it
// can be compared and, if not, what that means for a verdict.
package presence

import (
	"errors"
	"slices"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
)

// ErrChanged marks an error that says nothing about a benchmark, and so ends the run.
var ErrChanged = errors.New("changed while it was being measured")

// State is what a benchmark does on one arm.
type State int

// The states. The zero value is an arm that has no such benchmark.
const (
	Absent State = iota
	Runs
	Skips
	Fails
)

// On is a benchmark on one arm.
type On struct {
	Arm   string
	State State
	// Output is the end of what it printed, if it fails.
	Output string
}

// Omission returns nil for a benchmark that runs on every arm, and otherwise why
// it is left out. The base comes first.
func Omission(arms []On) *measure.Omission {
	where := func(state State) string {
		var names []string
		for _, on := range arms {
			if on.State == state {
				names = append(names, on.Arm)
			}
		}
		return report.List(names, len(names))
	}
	failure := func(reason measure.Reason) *measure.Omission {
		first := slices.IndexFunc(arms, func(on On) bool { return on.State == Fails })
		return &measure.Omission{Reason: reason, Detail: "fails on " + where(Fails), Output: arms[first].Output}
	}
	base := arms[0]
	switch {
	case base.State == Fails:
		return failure(measure.Broken)
	case where(Fails) != "":
		return failure(measure.Failing)
	case base.State == Runs && where(Absent) != "":
		return &measure.Omission{Reason: measure.Missing, Detail: "is not in " + where(Absent)}
	case base.State == Runs && where(Skips) != "":
		return &measure.Omission{Reason: measure.Missing, Detail: "skips itself on " + where(Skips)}
	case base.State == Runs:
		return nil
	case where(Runs) != "":
		return &measure.Omission{Reason: measure.Added, Detail: "runs only on " + where(Runs)}
	}
	return &measure.Omission{Reason: measure.Skipped, Detail: "skips itself on " + where(Skips)}
}
