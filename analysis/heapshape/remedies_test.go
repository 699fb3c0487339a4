package heapshape

import (
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestAShortcutEvery4096KeepsFourTracersBusy(t *testing.T) {
	shape := analyze(t, Lists(1, 16_384), Options{Tracers: []int{4}, Shortcuts: &Shortcuts{Size: 50, Ratio: 0.2, Length: 4096, Distance: 4096}})
	// The fourth quarter starts three ticks late.
	if got := shape.Reshaped; got.Added != 3 || got.Depth != 4098 || !near(got.ITU[4], 100*4096.0/4099) || shape.ITU[4] != 25 {
		t.Errorf("before %v, after %+v", shape.ITU, got)
	}
}

func TestShortcutsOverlapAsInTheSlides(t *testing.T) {
	trace := newTrace(Lists(1, 9))
	got := trace.shortcuts(Shortcuts{Size: 5, Ratio: 0.8, Length: 4, Distance: 2}, trace.heights())
	if want := []shortcut{{0, 4}, {2, 6}, {4, 8}}; !slices.Equal(got, want) {
		t.Errorf("shortcuts %v, want %v", got, want)
	}
}

func TestSmallAndBushySubgraphsGetNoShortcuts(t *testing.T) {
	var s sketch
	last := s.chain(s.object("App"), "list", "Node", 100)
	for range 1000 {
		s.child(last, Element, "Leaf")
	}
	for name, g := range map[string]*Graph{"bushy": s.graph(), "small": Lists(10, 49)} {
		shape := analyze(t, g, Options{Shortcuts: &Shortcuts{Size: 50, Ratio: 0.2, Length: 10, Distance: 5}})
		if shape.Reshaped.Added != 0 {
			t.Errorf("the %s heap got %d shortcuts", name, shape.Reshaped.Added)
		}
	}
}

func TestShortcutsNeverChangeTheLiveSetOrDeepenIt(t *testing.T) {
	total := 0
	rapid.Check(t, func(t *rapid.T) {
		g := anyGraph.Draw(t, "heap")
		s := Shortcuts{
			Size: rapid.IntRange(1, 10).Draw(t, "size"), Ratio: rapid.Float64Range(0, 0.8).Draw(t, "ratio"),
			Length: rapid.IntRange(2, 8).Draw(t, "length"), Distance: rapid.IntRange(1, 8).Draw(t, "distance"),
		}
		trace := newTrace(g)
		added := trace.shortcuts(s, trace.heights())
		total += len(added)
		reshaped := g.with(added)
		before, after := depths(g), depths(reshaped)
		if len(before) != len(after) {
			t.Fatalf("%d live objects became %d", len(before), len(after))
		}
		for object, depth := range before {
			if now, live := after[object]; !live || now > depth {
				t.Fatalf("object %d went from depth %d to %d (live: %v)", object, depth, now, live)
			}
		}
		for _, c := range added {
			if before[c.to]-before[c.from] != s.Length || after[c.to] > after[c.from]+1 {
				t.Fatalf("shortcut %v spans depths %d to %d", c, before[c.from], before[c.to])
			}
		}
		_, ticks := simulate(reshaped, 4)
		if got := analyze(t, g, Options{Tracers: []int{4}, Shortcuts: &s}).Reshaped; !near(got.ITU[4], 25*float64(len(after))/float64(ticks)) {
			t.Fatalf("ITU %v, but %d ticks", got.ITU, ticks)
		}
	})
	if total < 100 {
		t.Errorf("only %d shortcuts were tried", total)
	}
}

func TestSpeculationNeverLosesALiveObject(t *testing.T) {
	var total Trial
	rapid.Check(t, func(t *rapid.T) {
		g := anyGraph.Draw(t, "heap")
		s := Speculation{
			Regular: rapid.IntRange(1, 4).Draw(t, "regular"), Helpers: rapid.IntRange(1, 4).Draw(t, "helpers"),
			Cap: rapid.IntRange(0, 10).Draw(t, "cap"), Filter: rapid.Bool().Draw(t, "filter"),
		}
		r := newSpeculativeTrace(g, s, g.candidates(s.Filter), rapid.Uint64().Draw(t, "seed"))
		trial := r.account(newTrace(g), r.run())
		live, survivors := depths(g), 0
		for object := range uint32(g.Len()) {
			if _, ok := live[object]; ok && !r.survives(object) {
				t.Fatalf("live object %d was lost", object)
			}
			if !r.survives(object) {
				continue
			}
			survivors++
			// Floating garbage too must not be left pointing at freed memory.
			if slices.ContainsFunc(g.refs(object), func(to uint32) bool { return to != Null && !r.survives(to) }) {
				t.Fatalf("survivor %d refers to a freed object", object)
			}
		}
		if slices.ContainsFunc(r.colours, func(c colour) bool { return s.Cap > 0 && c.marked > s.Cap }) {
			t.Fatal("a colour passed its cap")
		}
		work := survivors + trial.Wasted + trial.LiveColours
		if survivors != len(live)+trial.Floating || work > trial.Ticks*s.tracers() || trial.CompletionTicks >= trial.Ticks {
			t.Fatalf("%+v does not add up, with %d live objects and %d survivors", trial, len(live), survivors)
		}
		total.Useful, total.Wasted, total.Floating = total.Useful+trial.Useful, total.Wasted+trial.Wasted, total.Floating+trial.Floating
	})
	if min(total.Useful, total.Wasted, total.Floating) == 0 {
		t.Errorf("some kind of work never occurred: %+v", total)
	}
}

// The heap is root → 8 objects of distinct types → tail, and dead → tail. Only
// dead refers to its own type, so the helper must start there.
func TestADeadRootThatReachesLiveObjectsFloats(t *testing.T) {
	var s sketch
	node := s.object("Root")
	for _, typ := range "ABCDEFGH" {
		node = s.child(node, "f", string(typ))
	}
	tail := s.child(node, "f", "Node")
	s.link(s.object("Node"), "next", tail)
	trial := analyze(t, s.graph(), Options{Speculation: &Speculation{Regular: 1, Helpers: 1, Filter: true, Seeds: 2}}).Trials[0]
	// Nine ticks reach the tail's colour, and one more resolves it.
	if want := (Trial{ITU: 50, Ticks: 10, Useful: 1, Floating: 1, Colours: 1, LiveColours: 1, CompletionTicks: 1}); trial != want {
		t.Errorf("got %+v, want %+v", trial, want)
	}
	// With a cap of 1 the tail stays in the saved front, and the colour dies.
	trial = analyze(t, s.graph(), Options{Speculation: &Speculation{Regular: 1, Helpers: 1, Cap: 1, Filter: true, Seeds: 2}}).Trials[0]
	if want := (Trial{ITU: 50, Ticks: 10, Wasted: 1, Colours: 1}); trial != want {
		t.Errorf("capped: got %+v, want %+v", trial, want)
	}
}

func TestHelpersShareOutOneList(t *testing.T) {
	options := Options{Speculation: DefaultSpeculation()}
	shape := analyze(t, Lists(1, 100_000), options)
	// One regular tracer and four helpers can work at a time.
	for _, trial := range shape.Trials {
		if trial.ITU < 55 || trial.ITU > 65 || trial.Wasted+trial.Floating > 0 {
			t.Errorf("%+v", trial)
		}
	}
	if again := analyze(t, Lists(1, 100_000), options); !slices.Equal(again.Trials, shape.Trials) || shape.Trials[0] == shape.Trials[1] {
		t.Error("the trials must be repeatable, and differ by seed")
	}
}
