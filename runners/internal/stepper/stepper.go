// Package stepper counts the instructions of a running loop by single-stepping it, which needs
// no hardware counters.
package stepper

import (
	"errors"
	"slices"
	"time"
)

const (
	// steps is the length of a trace, which must hold minTurns turns of the loop.
	steps, minTurns = 60_000, 3
	// MaxTurn is the longest that a turn may take. At 30 instructions a nanosecond, which no processor
	// reaches, minTurns of them fit in a trace. A longer one could show only one of its inner loops.
	MaxTurn = steps / minTurns / 30 * time.Nanosecond
)

// Count returns the instructions in one turn of the loop that a process's busiest thread is in.
// The process must be a descendant of this one.
func Count(pid int) (int, error) {
	addresses, err := trace(pid)
	if err != nil {
		return 0, err
	}
	// An instruction with a repeat prefix stops at each repetition.
	if n := period(slices.Compact(addresses)); n > 0 {
		return n, nil
	}
	return 0, errors.New("its operations do not all take the same path")
}

// period returns the least shift that leaves a sequence as it is, or 0 if it does not repeat often enough.
func period(sequence []uint64) int {
	for n := 1; n*minTurns <= len(sequence); n++ {
		if slices.Equal(sequence[n:], sequence[:len(sequence)-n]) {
			return n
		}
	}
	return 0
}
