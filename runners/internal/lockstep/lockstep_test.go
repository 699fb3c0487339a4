package lockstep

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"
)

const ms = time.Millisecond

func TestAProcessIsChargedForItsOwnTurnsAlone(t *testing.T) {
	var a account
	a.add(0, 4*ms)
	a.explain(work{ran: 4 * ms})
	a.add(10*ms, 14*ms)
	a.explain(work{ran: 3 * ms, queued: ms}) // another program had the CPU
	a.add(20*ms, 24*ms)
	a.explain(work{ran: 3 * ms, queued: ms, othersRan: ms}) // its own collector had
	a.add(30*ms, 34*ms)
	a.explain(work{ran: ms}) // it slept
	// From 2 to 34 ms, its own are 2, 3, 4 and 4.
	if lost := a.lost(2*ms, 34*ms, true); lost != 19*ms || a.use.Timed != 13*ms || a.use.Idle != 3*ms {
		t.Errorf("it lost %s, and used %+v", lost, a.use)
	}
}

func TestATrialLengthensTheTurnsOrGivesThemUp(t *testing.T) {
	steady := Outcome{Figures: [...]float64{10, 10, 10}}
	// refilling is an arm that loses some time at each change of turns.
	refilling := func(cost time.Duration) func(time.Duration, int) Outcome {
		return func(turn time.Duration, _ int) Outcome {
			share := float64(cost) / float64(turn)
			return Outcome{Figures: [...]float64{Whole: 1 + share, Pieces: 1 + pieces*share, Alone: 1}}
		}
	}
	with := func(use Use) func(time.Duration, int) Outcome {
		return func(time.Duration, int) Outcome { return Outcome{use, steady.Figures} }
	}
	for name, c := range map[string]struct {
		head func(turn time.Duration, try int) Outcome
		want string
	}{
		"a cheap change": {refilling(20 * time.Microsecond), "3ms <nil>"},
		"a small cache":  {refilling(150 * time.Microsecond), "12ms <nil>"},
		"a large cache":  {refilling(ms), "depends on the length"},
		"a cache that no turn fills": {func(time.Duration, int) Outcome {
			return Outcome{Figures: [...]float64{Whole: 2, Pieces: 2, Alone: 1}}
		}, "depends on the length"},
		"one spoilt trial": {func(_ time.Duration, try int) Outcome {
			return Outcome{Figures: [...]float64{Whole: 1, Pieces: []float64{1.15, 1}[min(try, 1)], Alone: 1}}
		}, "3ms <nil>"},
		"no figures": {func(time.Duration, int) Outcome { return Outcome{} }, "depends on the length"},
		"waiting":    {with(Use{Timed: 50 * ms, Idle: 10 * ms}), "waits for something"},
		"writing":    {with(Use{Written: 1 << 20}), "writes to a disk"},
	} {
		try := -1
		got := fmt.Sprintln(Choose(t.Context(), func(_ context.Context, turn time.Duration) ([]Outcome, error) {
			try++
			return []Outcome{steady, c.head(turn, try)}, nil
		}, Turn, false))
		if !strings.Contains(got, c.want) {
			t.Errorf("%s: got %s", name, got)
		}
	}
}

func TestASlowerArmGetsLongerTurns(t *testing.T) {
	var l Lengths
	l.Add([]int{2, 0, 1}, []Use{{Turns: 997 * ms}, {Turns: 47 * ms}, {Turns: 97 * ms}})
	for arm, want := range []time.Duration{3 * ms, 6 * ms, 24 * ms} {
		if got := l.Turn(arm, Turn).Round(time.Microsecond); got != want {
			t.Errorf("arm %d has turns of %s, want %s", arm, got, want)
		}
	}
}
