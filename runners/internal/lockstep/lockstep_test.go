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
	a.add(0, 4*ms, true)
	a.explain(work{busiest: effort{ran: 4 * ms}})
	a.add(10*ms, 14*ms, true)
	a.explain(work{busiest: effort{ran: 3 * ms, queued: ms}}) // another program had the CPU
	a.add(20*ms, 24*ms, true)
	a.explain(work{busiest: effort{ran: 3 * ms, queued: ms}, others: effort{ran: ms}}) // its own collector had
	a.add(30*ms, 34*ms, true)
	a.explain(work{busiest: effort{ran: ms}}) // it slept
	// From 2 to 34 ms, its own are 2, 3, 4 and 4.
	if lost := a.lost(2*ms, 34*ms, true); lost != 19*ms || a.use.Timed != 13*ms || a.use.Idle != 3*ms {
		t.Errorf("it lost %s, and used %+v", lost, a.use)
	}
}

func TestAHelpersWaitIsLeftOutOnlyOnABusyHost(t *testing.T) {
	// By how long the busiest thread was in a queue, of which its helper explains 1 ms.
	for queued, want := range map[time.Duration]time.Duration{0: 0, ms: 0, 2 * ms: 5 * ms} {
		var a account
		a.add(0, 10*ms, true)
		a.explain(work{busiest: effort{ran: 2 * ms, queued: queued, switches: 4}, others: effort{ran: ms, queued: 4 * ms}})
		if lost := a.lost(0, 10*ms, false); lost != want {
			t.Errorf("after %s in a queue it lost %s, want %s", queued, lost, want)
		}
	}
}

func TestGarbageDecidesHowArmsTakeTurns(t *testing.T) {
	fit := Fit{Garbage: []Garbage{{0, 1000}, {200, 1200}, {210, 1200}, {4096, 2500}}}
	for _, c := range []struct {
		arms                       []int
		force, obstacle, oneThread bool
	}{
		{arms: []int{0, 0}, oneThread: true},
		{arms: []int{0, 1}},
		{arms: []int{2, 1}, oneThread: true},
		{arms: []int{3, 3}, oneThread: true},
		{arms: []int{3, 0}, obstacle: true},
		{arms: []int{3, 0}, force: true},
	} {
		if plan := fit.Plan(c.arms, c.force); (plan.Obstacle != "") != c.obstacle || plan.OneThread != c.oneThread {
			t.Errorf("%+v: got %+v", c, plan)
		}
	}
}

func TestSwitchesThatFavourAnArmAreNoticed(t *testing.T) {
	// 25 µs each, in 100 ms: 0.5%, 2% and 10%.
	for extra, want := range map[int]int{20: 0, 80: 7, 400: 1} {
		var p Past
		got := 0
		for round := 1; round <= 100 && got == 0; round++ {
			if p.Add([]int{0, 1}, []Use{{Turns: 100 * ms, Switches: 200}, {Turns: 100 * ms, Switches: 200 + extra}}); p.Uneven() {
				got = round
			}
		}
		if got != want {
			t.Errorf("%d more switches were noticed in round %d, want %d", extra, got, want)
		}
	}
}

func TestRoundsWaitOutABurstButNotABusyHost(t *testing.T) {
	// waited plays 100 rounds of 200 ms, and counts those that began while the host was busy.
	waited := func(busy func(at time.Duration) bool) (total time.Duration, hit int) {
		var lull Lull
		var at time.Duration
		for range 100 {
			lull.await(func() bool { return busy(at) }, func(d time.Duration) { at, total = at+d, total+d })
			if busy(at) {
				hit++
			}
			at += 200 * ms
			lull.earn(200 * ms)
		}
		return total, hit
	}
	if total, _ := waited(func(time.Duration) bool { return false }); total != 0 {
		t.Errorf("a quiet host was awaited for %s", total)
	}
	if _, hit := waited(func(at time.Duration) bool { return at%time.Second >= 700*ms }); hit != 0 {
		t.Errorf("%d rounds began in a burst", hit)
	}
	if total, _ := waited(func(time.Duration) bool { return true }); total != 2*time.Second {
		t.Errorf("a busy host was awaited for %s", total)
	}
}

func TestATrialLengthensTheTurnsOrGivesThemUp(t *testing.T) {
	steady := Outcome{Figures: [...]float64{1, 1, 1}}
	// refilling is an arm that loses some time at each change of turns.
	refilling := func(cost time.Duration) func(time.Duration, int) Outcome {
		return func(turn time.Duration, _ int) Outcome {
			share := float64(cost) / float64(turn)
			return Outcome{Figures: [...]float64{Whole: 1 + share, Pieces: 1 + pieces*share, Alone: 1}}
		}
	}
	with := func(use Use) func(time.Duration, int) Outcome {
		return func(time.Duration, int) Outcome { return Outcome{Use: use, Figures: steady.Figures} }
	}
	for name, c := range map[string]struct {
		head func(turn time.Duration, try int) Outcome
		want string
	}{
		"a cheap change": {refilling(20 * time.Microsecond), "{3ms false 0} <nil>"},
		"a small cache":  {refilling(150 * time.Microsecond), "{12ms false 0} <nil>"},
		"a large cache":  {refilling(ms), "depends on the length"},
		"a cache that no turn fills": {func(time.Duration, int) Outcome {
			return Outcome{Figures: [...]float64{Whole: 1, Pieces: 1, Alone: 0.5}}
		}, "depends on the length"},
		"one spoilt trial": {func(_ time.Duration, try int) Outcome {
			return Outcome{Figures: [...]float64{Whole: 1, Pieces: []float64{1.15, 1}[min(try, 1)], Alone: 1}}
		}, "{3ms false 0} <nil>"},
		"a noisy row": {func(_ time.Duration, try int) Outcome {
			return Outcome{Figures: [...]float64{Whole: 1, Pieces: []float64{1.5, 0.9, 1.2}[try%3], Alone: 1}}
		}, "{3ms false 0} <nil>"},
		"no figures": {func(time.Duration, int) Outcome { return Outcome{} }, "depends on the length"},
		"waiting":    {with(Use{Timed: 50 * ms, Idle: 10 * ms}), "waits for something"},
		"waiting that a burst hides at first": {func(_ time.Duration, try int) Outcome {
			return Outcome{Use: Use{Timed: 50 * ms, Idle: time.Duration(min(try/2, 1)) * 10 * ms, MaybeIdle: 10 * ms}, Figures: steady.Figures}
		}, "waits for something"},
		"a host that stays busy":      {with(Use{Timed: 50 * ms, MaybeIdle: 10 * ms}), "{3ms false 0} <nil>"},
		"parallel work beside serial": {with(Use{Alone: 50 * ms, Demand: 95 * ms}), "more CPUs busy"},
		"helpers that wait in one burst": {func(_ time.Duration, try int) Outcome {
			return Outcome{Use: Use{Alone: 50 * ms, Demand: []time.Duration{90 * ms, 52 * ms}[try]}, Figures: steady.Figures}
		}, "{3ms false 0} <nil>"},
		"a collector that waits in three": {func(_ time.Duration, try int) Outcome {
			return Outcome{Use: Use{Alone: 50 * ms, Demand: []time.Duration{95 * ms, 110 * ms, 88 * ms, 62 * ms}[try]}, Figures: steady.Figures}
		}, "{3ms false 0} <nil>"},
		"writing": {with(Use{Written: 1 << 20}), "writes to a disk"},
	} {
		try := -1
		got := fmt.Sprintln(Plan{Turn: Turn}.Choose(t.Context(), func(_ context.Context, turn time.Duration, _ bool) ([]Outcome, error) {
			try++
			return []Outcome{steady, c.head(turn, try)}, nil
		}, false))
		if !strings.Contains(got, c.want) {
			t.Errorf("%s: got %s", name, got)
		}
	}
}

func TestWhatTurnsAddToWorkOnSeveralThreadsIsTakenFromTwoTrials(t *testing.T) {
	for plan, want := range map[Plan]Choice{{Turn: Turn}: {Turn, true, 1.25}, {Turn: Turn, Timed: true}: {Turn, true, 0}} {
		alone := []float64{1, 0.64}
		got, err := plan.Choose(t.Context(), func(context.Context, time.Duration, bool) ([]Outcome, error) {
			o := Outcome{InTurns: Use{Turns: 50 * ms, Switches: 400}, Figures: [...]float64{Whole: 1, Pieces: 1, Alone: alone[0]}}
			alone = alone[1:]
			return []Outcome{o, o}, nil
		}, false)
		if got != want || err != nil {
			t.Errorf("%+v gives %+v, %v", plan, got, err)
		}
	}
}

func TestArmsThatAreFarApartMustNotNeedTheCache(t *testing.T) {
	for _, c := range []struct {
		head, cold float64
		fits       bool
	}{{3, 3, true}, {3, 8, false}, {1.2, 8, true}} {
		_, err := Plan{Turn: Turn}.Choose(t.Context(), func(_ context.Context, _ time.Duration, cold bool) ([]Outcome, error) {
			inTurns := map[bool]float64{false: c.head, true: c.cold}[cold]
			return []Outcome{{Figures: [...]float64{1, 1, 1}}, {Figures: [...]float64{Whole: inTurns, Pieces: inTurns, Alone: c.head}}}, nil
		}, false)
		if (err == nil) != c.fits {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}

func TestASlowerArmGetsLongerTurns(t *testing.T) {
	var l Past
	l.Add([]int{2, 0, 1}, []Use{{Turns: 997 * ms}, {Turns: 47 * ms}, {Turns: 97 * ms}})
	for arm, want := range []time.Duration{3 * ms, 6 * ms, 24 * ms} {
		if got := l.Turn(arm, Turn).Round(time.Microsecond); got != want {
			t.Errorf("arm %d has turns of %s, want %s", arm, got, want)
		}
	}
}

func TestIdleThreadsThatTurnsWakeAreNoParallelWork(t *testing.T) {
	var a account
	a.add(0, 50*ms, true)
	a.explain(work{busiest: effort{ran: 50 * ms}})
	for turn := range time.Duration(100) {
		a.add((50+turn)*ms, (51+turn)*ms, false)
		a.explain(work{busiest: effort{ran: ms}, others: effort{queued: 2 * ms}})
	}
	if parallel, _ := parallelism([][]Outcome{{{Use: a.use}}}); parallel {
		t.Errorf("%+v is taken for parallel work", a.use)
	}
}
