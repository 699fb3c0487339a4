package steady

import (
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/internal/lists"
)

// The kinds of [measure.Event] that this package understands. Their times are
// seconds since the first iteration began.
const (
	// Marked is a method found hot, and Compiling the start of its compilation.
	Marked    = "marked"
	Compiling = "compiling"
	// Installed is compiled code becoming ready to run.
	Installed = "installed"
	// Skipped is a compilation that was given up.
	Skipped = "skipped"
	// NotEntrant and Deoptimised are compiled code being withdrawn.
	NotEntrant  = "not entrant"
	Deoptimised = "deoptimised"
	// IterationEnd ties the iterations to the clock: the one whose number is the
	// event's name ended then. Those in between take time in proportion to
	// their values.
	IterationEnd = "iteration end"
)

// Logged is the detail of an [IterationEnd] event in a process whose compiler
// was watched. Only there is a step with no event near it called unexplained.
const Logged = "compiler logged"

// Event is something that a compiler did while a process was timed.
type Event struct {
	measure.Event
	// Iteration is the one that was running, counted from 1.
	Iteration int `json:"iteration"`
}

// clock returns when each iteration ended, in seconds, or nil if that is not
// known. A value in a plain unit of time is itself the iteration's duration.
func clock(times []float64, unit string, events []measure.Event) []float64 {
	ends := slices.Clone(times)
	for i := 1; i < len(ends); i++ {
		ends[i] += ends[i-1]
	}
	done, doneAt, doneSum := 0, 0.0, 0.0
	for _, e := range lists.Filter(events, func(e measure.Event) bool { return e.Kind == IterationEnd }) {
		n, err := strconv.Atoi(e.Name)
		if err != nil || n <= done || n > len(times) {
			continue
		}
		sum := ends[n-1]
		for i := done; i < n-1 && sum > doneSum; i++ {
			ends[i] = doneAt + (e.At-doneAt)*(ends[i]-doneSum)/(sum-doneSum)
		}
		ends[n-1] = e.At
		done, doneAt, doneSum = n, e.At, sum
	}
	if done == len(times) {
		return ends
	}
	seconds, isTime := measure.Convert(unit, "s")
	if done > 0 || !isTime || strings.Contains(unit, "/") {
		return nil
	}
	floats.Scale(seconds, ends)
	return ends
}

// place gives each compiler event the iteration during which it happened.
func place(events []measure.Event, ends []float64) []Event {
	var placed []Event
	for _, e := range events {
		if i, _ := slices.BinarySearch(ends, e.At); e.Kind != IterationEnd && e.At >= 0 && i < len(ends) {
			placed = append(placed, Event{e, i + 1})
		}
	}
	return placed
}

// String describes the event, such as "installed Workload::mix (tier 4)".
func (e Event) String() string {
	if e.Detail == "" {
		return e.Kind + " " + e.Name
	}
	return e.Kind + " " + e.Name + " (" + e.Detail + ")"
}
