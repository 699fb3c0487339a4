package heapshape

import (
	"errors"
	"fmt"
	"slices"
)

// maxTracers bounds a number of tracers, far above any real machine's.
const maxTracers = 1 << 20

// Options says what to work out. The zero value gives the shape, the ITU for
// 1, 2, 4 and so on to 1,024 tracers, and the chains to blame.
type Options struct {
	// Tracers lists the numbers of tracers. Idle slots are blamed at the largest.
	Tracers []int `json:"tracers"`
	// Shortcuts and Speculation, when not nil, try those remedies.
	Shortcuts   *Shortcuts   `json:"shortcuts,omitempty"`
	Speculation *Speculation `json:"speculation,omitempty"`
	// CompareOn, if not 0, is the number of tracers on which [Survey.Remedies]
	// compares the remedies. Speculation is then tried on so many as well, with
	// the same share of helpers.
	CompareOn int `json:"compare_on,omitempty"`
}

// Check reports an option that is out of range.
func (o Options) Check() error {
	for _, n := range o.Tracers {
		if n < 1 || n > maxTracers {
			return fmt.Errorf("cannot simulate %d tracers: give numbers from 1 to %d", n, maxTracers)
		}
	}
	if err := errors.Join(o.Shortcuts.check(), o.Speculation.check()); err != nil {
		return err
	}
	return o.compared().check()
}

// compared returns the speculation that is set against shortcuts, or nil.
func (o Options) compared() *Speculation {
	if o.Speculation == nil || o.CompareOn == 0 {
		return o.Speculation
	}
	s := *o.Speculation
	s.Helpers = o.CompareOn * s.Helpers / s.tracers()
	s.Regular = o.CompareOn - s.Helpers
	return &s
}

// tracers returns the numbers of tracers in order. They include speculation's
// total, so that the remedies can be compared on equal terms.
func (o Options) tracers() []int {
	tracers := slices.Clone(o.Tracers)
	if len(tracers) == 0 {
		for n := 1; n <= 1024; n *= 2 {
			tracers = append(tracers, n)
		}
	}
	if o.Speculation != nil {
		tracers = append(tracers, o.Speculation.tracers(), o.compared().tracers())
	}
	slices.Sort(tracers)
	return slices.Compact(tracers)
}

// Shape is what one snapshot of a heap shows.
type Shape struct {
	// Source says which snapshot this is: a file's name, or a time in a run.
	Source  string `json:"source,omitempty"`
	Objects int    `json:"objects"`
	Live    int    `json:"live"`
	Roots   int    `json:"roots"`
	// Depth is the greatest depth of a live object. Roots have depth 0.
	Depth int `json:"depth"`
	// ITU is in percent, keyed by the number of tracers.
	ITU map[int]float64 `json:"itu"`
	// Culprits lists the fields with most blame for idle slots, worst first.
	Culprits []Culprit `json:"culprits"`
	// Levels counts the live objects by depth.
	Levels []Level `json:"levels,omitempty"`
	// Reshaped is the heap with shortcuts, if they were asked for.
	Reshaped *Reshaped `json:"shortcuts,omitempty"`
	// Trials holds a speculative trace for each seed, if they were asked for.
	Trials []Trial `json:"speculation,omitempty"`
	// ComparedTrials holds those on [Options.CompareOn] tracers, if that is set.
	ComparedTrials []Trial `json:"compared_speculation,omitempty"`
}

// Level counts the live objects at depths From to To, inclusive. Each depth
// below 2,048 has a level of its own; a deeper level spans a thousandth of its
// depth, which keeps the shape of a list of millions small.
type Level struct {
	From    int `json:"from"`
	To      int `json:"to"`
	Objects int `json:"objects"`
}

// Analyze works out the shape of a heap.
func Analyze(g *Graph, options Options) (*Shape, error) {
	if err := options.Check(); err != nil {
		return nil, err
	}
	if len(g.Roots) == 0 {
		return nil, errors.New("the heap has no roots, so nothing in it is live; take the dump again")
	}
	t, tracers := newTrace(g), options.tracers()
	shape := &Shape{
		Objects: g.Len(), Live: len(t.queue), Roots: int(t.known[0]), Depth: t.depth(),
		ITU: t.curve(tracers), Levels: t.histogram(),
	}
	heights := t.heights()
	shape.Culprits = t.blame(slices.Max(tracers), heights)
	if options.Shortcuts != nil {
		added := t.shortcuts(*options.Shortcuts, heights)
		after := t
		if len(added) > 0 {
			after = newTrace(g.with(added))
		}
		shape.Reshaped = &Reshaped{Added: len(added), Depth: after.depth(), ITU: after.curve(tracers)}
	}
	if options.Speculation != nil {
		shape.Trials = t.trials(*options.Speculation)
		if options.CompareOn != 0 {
			shape.ComparedTrials = t.trials(*options.compared())
		}
	}
	return shape, nil
}

func (t *trace) curve(tracers []int) map[int]float64 {
	itu := make(map[int]float64, len(tracers))
	for _, n := range tracers {
		itu[n] = utilization(len(t.queue), t.duration(n), n)
	}
	return itu
}

func (t *trace) histogram() []Level {
	var levels []Level
	depth, next := 0, 0
	for from, to := range t.levels() {
		if depth == next {
			levels = append(levels, Level{From: depth})
			next += max(1, depth/1024)
		}
		level := &levels[len(levels)-1]
		level.To = depth
		level.Objects += to - from
		depth++
	}
	return levels
}
