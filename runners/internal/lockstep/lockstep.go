// Package lockstep lets the processes of a round take turns of a few milliseconds on one
// CPU, so that they meet the same host.
//
// A benchmark runs as it always does, in one piece. [Play] freezes and thaws it from outside,
// and a few lines in its harness's timer ask how much of a timed stretch was not its own.
package lockstep

import (
	"context"
	"sync"
	"time"
)

// Fit is what a harness knows of whether a row can take turns.
type Fit struct {
	// Obstacle says why it cannot, as a clause such as "it is timed in single shots".
	Obstacle string
	// Operation is the longest that one takes on any arm, or 0 if that is not yet known.
	Operation time.Duration
	// Garbage holds each arm's, if the harness's collector cycles through a heap that fits in a cache.
	Garbage []Garbage
	// Lead is how many of a round's iterations a process of a trial runs before its [TrialStages]: all or none.
	Lead int
}

// Garbage is what an operation allocates, and how long it takes.
type Garbage struct{ Bytes, Nanoseconds float64 }

// Unfit is the error of processes that could not take turns. It is a clause, as [Fit].Obstacle is.
type Unfit string

func (u Unfit) Error() string { return string(u) }

// ErrSwitches ends a round with [Round].OneThread that should have been played without.
const ErrSwitches Unfit = "its work often passes between threads"

// Player is one process of a round.
type Player struct {
	// Run starts the process and waits for it. Its context has a [Seat].
	Run func(ctx context.Context) error
	// Turn is its mean time in each cycle.
	Turn time.Duration
	// Share says how it gets that, after it has aligned so many times.
	Share func(stage int) Share
}

// Share is a way to get time. Only a trial has others than Whole.
type Share int

const (
	// Whole is one turn in each cycle.
	Whole Share = iota
	// Pieces is several short ones.
	Pieces
	// Alone is one turn that lasts until the process aligns again.
	Alone
)

// pieces is how many short turns stand for a whole one.
const pieces = 6

// TrialStages holds the shares of a process that runs until a time, which aligns before each and
// gives a value for each. The pieces are in the middle, so that a trend cancels.
var TrialStages = [...]Share{Alone, Whole, Pieces, Pieces, Whole}

// Round describes processes that take turns.
type Round struct {
	Players []Player
	// Trial asks for shorter processes than usual, whose figures are only compared with each other.
	Trial bool
	// Cold empties the CPU's cache before each of a trial's [Pieces], and so between its other turns too.
	Cold bool
	// OneThread asks each process to keep its work on the thread where it is, except one that runs [Alone].
	// Go otherwise moves it to another CPU at a collection or a preemption. But each time that the
	// work then waits, it costs a switch of threads.
	OneThread bool
	// Lull is shared by an experiment's rounds, and lets the turns wait for the host.
	Lull *Lull
	// CPUs are those that the processes are confined to, if they are.
	CPUs []int
	// Expected is about how long one process takes alone.
	Expected time.Duration
}

// Use is how a process spent its turns.
type Use struct {
	// Turns is the sum of its turns. Timed is the part that its timer asked about while it ran
	// alone, and Idle the part of that in which it had no work for any CPU.
	// MaybeIdle adds the part in which only a helper waited for one, which may or may not have held it up.
	Turns, Timed, Idle, MaybeIdle time.Duration
	// Alone is how long it ran alone, and Demand how long its threads then ran or waited for a CPU, in all.
	// Short turns would overstate that, as each wakes the idle threads too.
	Alone, Demand time.Duration
	// Written counts the bytes that it sent to a disk.
	Written int64
	// Switches counts the times that its busiest thread was given a CPU.
	Switches int
}

// Seat is a process's place in a round.
type Seat struct {
	// Dir holds the pipes "ask" and "answer". See the requests in seat_linux.go.
	Dir string
	// Trial is [Round].Trial.
	Trial bool

	players int
	outer   context.Context
	baton   *sync.Mutex
}

type seatKey struct{}

// SeatOf returns the seat of the process that a context is for, or nil if it runs alone.
func SeatOf(ctx context.Context) *Seat {
	seat, _ := ctx.Value(seatKey{}).(*Seat)
	return seat
}

// While calls a function that waits for the seat's process. Only meanwhile does the code of other
// players run, so a harness needs no locks. The seat may be nil.
func (s *Seat) While(wait func()) {
	if s != nil {
		s.baton.Unlock()
		defer s.baton.Lock()
	}
	wait()
}

// Stretch returns how long the seat's process needs to get some time of its own. The seat may be nil.
func (s *Seat) Stretch(own time.Duration) time.Duration {
	if s == nil {
		return own
	}
	return own * time.Duration(s.players)
}

// Outer returns the context that a player's was made from, which outlasts its round.
func Outer(ctx context.Context) context.Context {
	if seat := SeatOf(ctx); seat != nil {
		return seat.outer
	}
	return ctx
}

// Meanwhile runs a harness's code from inside [Seat.While].
func (s *Seat) Meanwhile(work func()) {
	if s != nil {
		s.baton.Lock()
		defer s.baton.Unlock()
	}
	work()
}
