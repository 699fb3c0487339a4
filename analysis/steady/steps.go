package steady

import (
	"slices"

	"github.com/perfnb/perfnb/internal/lists"
)

// An event is near a step if it falls between nearBefore iterations before it
// and nearAfter after it. New code may wait for the next call, a changepoint is
// uncertain by an iteration or two, and the log is written after the fact.
const (
	nearBefore = 4
	nearAfter  = 2
)

// lookBack is how far before its changepoint a step may be placed.
const lookBack = 40

// Step is a lasting change of speed.
type Step struct {
	// Iteration is the first at the new level, counted from 1.
	Iteration int     `json:"iteration"`
	From      float64 `json:"from"`
	To        float64 `json:"to"`
	// Event is the nearest change of code. It is nil if the step is unexplained,
	// or if no compiler events were recorded.
	Event *Event `json:"event"`
}

// findSteps lists the changes between segments that exceed the tolerance,
// leaving out brief departures, and ties each to an event if one is near.
func findSteps(times []float64, segments []segment, events []Event, options Options) []Step {
	var steps []Step
	level, left, previous := segments[0].Level, segments[0].Last, 0
	for i := 1; i < len(segments); i++ {
		s := segments[i]
		if !options.equal(s.Level, level) {
			if isTransient(segments[i:], level, options) {
				continue
			}
			step := Step{Iteration: s.First, From: level, To: s.Level}
			step.Iteration = step.locate(times, max(previous+1, s.First-lookBack))
			step.Event = nearest(events, min(left+1, step.Iteration), step.Iteration)
			steps, level, previous = append(steps, step), s.Level, step.Iteration
		}
		left = s.Last
	}
	return steps
}

// locate returns where the step's new level began. A changepoint comes late when
// spikes follow a step, since PELT counts them to the noisier segment. So this
// moves the step back over iterations that are mostly nearer the new level,
// unless they reach as far as limit, in which case only the spikes changed.
func (s Step) locate(times []float64, limit int) int {
	best, bestBalance, balance := s.Iteration, 0, 0
	for i := s.Iteration - 1; i >= limit; i-- {
		if t := times[i-1]; (t*t < s.From*s.To) == (s.To < s.From) {
			balance++
		} else {
			balance--
		}
		if balance > bestBalance {
			best, bestBalance = i, balance
		}
	}
	if best < limit+2 && s.Iteration-limit > lookBack/2 {
		return s.Iteration
	}
	return max(best, 2)
}

// isTransient reports whether the first of the remaining segments is a brief
// departure from a level: one that soon returns to it, ends the series, or is
// a spike above both the level and what follows.
func isTransient(rest []segment, level float64, options Options) bool {
	n := rest[len(rest)-1].Last
	if brief(rest[0].length(), n) && len(rest) > 1 && rest[0].Level > max(level, rest[1].Level) &&
		!options.equal(rest[0].Level, rest[1].Level) {
		return true
	}
	for _, s := range rest {
		if options.equal(s.Level, level) {
			return true
		}
		if !brief(s.Last-rest[0].First+1, n) {
			return false
		}
	}
	return true
}

// nearest returns the event that best accounts for a step somewhere in the
// iterations first to last. Only a change of the running code can, and new code
// comes before the withdrawal of what it replaces.
func nearest(events []Event, first, last int) *Event {
	near := lists.Filter(events, func(e Event) bool {
		changesCode := e.Kind == Installed || e.Kind == NotEntrant || e.Kind == Deoptimised
		return changesCode && e.Iteration >= first-nearBefore && e.Iteration <= last+nearAfter
	})
	if len(near) == 0 {
		return nil
	}
	distance := func(e Event) int {
		d := max(last-1-e.Iteration, e.Iteration-last, 0)
		if e.Kind == NotEntrant {
			d += nearBefore
		}
		return d
	}
	return new(slices.MinFunc(near, func(a, b Event) int { return distance(a) - distance(b) }))
}
