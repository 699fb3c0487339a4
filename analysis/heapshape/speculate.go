package heapshape

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/perfnb/perfnb/internal/lists"
)

// Speculation describes a trace in which helpers start from random unmarked
// objects, dead or live, and mark what they reach with a colour for each start.
type Speculation struct {
	Regular int `json:"regular"`
	Helpers int `json:"helpers"`
	// Cap is the most objects that one colour may mark, or 0 for no limit.
	Cap int `json:"cap"`
	// Filter makes helpers start only from objects that refer to another object
	// of their own type.
	Filter bool `json:"filter"`
	// Seeds is how many traces to simulate, each with other random choices.
	Seeds int `json:"seeds"`
}

// DefaultSpeculation returns 4 regular tracers and 4 helpers with the filter, as
// Barabash and Petrank had, and a cap of 1,000 objects over 8 seeds.
func DefaultSpeculation() *Speculation {
	return &Speculation{Regular: 4, Helpers: 4, Cap: 1000, Filter: true, Seeds: 8}
}

const maxSeeds = 1000

func (s *Speculation) tracers() int { return s.Regular + s.Helpers }

func (s *Speculation) check() error {
	switch {
	case s == nil:
		return nil
	case min(s.Regular, s.Helpers) < 1 || max(s.Regular, s.Helpers) > 1024:
		return errors.New("speculation needs from 1 to 1024 regular tracers, and from 1 to 1024 helpers")
	case s.Cap < 0:
		return errors.New("the cap on a colour must be a number of objects, or 0 for no cap")
	case s.Seeds < 2 || s.Seeds > maxSeeds:
		return fmt.Errorf("speculation needs from 2 to %d seeds to give an interval", maxSeeds)
	}
	return nil
}

// Trial is one speculative trace.
type Trial struct {
	// ITU is live objects over the slots of all tracers, in percent. Time spent
	// on dead objects and on colours lowers it.
	ITU   float64 `json:"itu"`
	Ticks int     `json:"ticks"`
	// Useful counts live objects that helpers marked, Wasted the dead objects of
	// dead colours, and Floating the dead objects that survive.
	Useful   int `json:"useful"`
	Wasted   int `json:"wasted"`
	Floating int `json:"floating"`
	// Colours counts the speculative roots, and LiveColours those whose colour
	// proved live, each of which cost the completion phase a slot.
	Colours     int `json:"colours"`
	LiveColours int `json:"live_colours"`
	// CompletionTicks is the part of Ticks spent in the completion phase.
	CompletionTicks int `json:"completion_ticks"`
}

// The marks of objects. Values from firstColour on are the helpers' colours.
const (
	unmarked = iota
	regular
	firstColour
)

// colourItem tells a colour from an object in the regular tracers' queue.
const colourItem = 1 << 31

// colour is the work done from one speculative root.
type colour struct {
	// front holds objects that were discovered but not scanned.
	front []uint32
	// reaches lists the other colours that this one ran into.
	reaches []uint32
	marked  int
	// live is set once the colour is known to be reachable, and resolved once
	// the regular tracers have taken over its front.
	live, resolved bool
}

type speculativeTrace struct {
	Speculation
	graph  *Graph
	random *rand.Rand
	marks  []uint32
	// colours is indexed by mark; the entries below firstColour are unused.
	colours []colour
	// candidates holds the possible roots that have not been drawn.
	candidates []uint32
	queue      []uint32
	// deferred holds the live colours found before the completion phase.
	deferred   []uint32
	completing bool
}

func (t *trace) trials(s Speculation) []Trial {
	candidates := t.graph.candidates(s.Filter)
	trials := make([]Trial, s.Seeds)
	for seed := range trials {
		r := newSpeculativeTrace(t.graph, s, candidates, uint64(seed))
		trials[seed] = r.account(t, r.run())
	}
	return trials
}

func (g *Graph) candidates(filter bool) []uint32 {
	var candidates []uint32
	for object := range uint32(g.Len()) {
		ownType := func(to uint32) bool { return to != Null && to != object && g.Type[to] == g.Type[object] }
		if !filter || slices.ContainsFunc(g.refs(object), ownType) {
			candidates = append(candidates, object)
		}
	}
	return candidates
}

func newSpeculativeTrace(g *Graph, s Speculation, candidates []uint32, seed uint64) *speculativeTrace {
	return &speculativeTrace{
		Speculation: s, graph: g, random: rand.New(rand.NewPCG(seed, 0)), marks: make([]uint32, g.Len()),
		colours: make([]colour, firstColour), candidates: slices.Clone(candidates),
	}
}

// run traces the heap, and returns a trial with its ticks filled in.
//
// The completion phase starts when the regular tracers first run out of work.
// From then on a live colour is an item in their queue, which takes a slot and
// reveals the colour's front and the colours that it reaches. Helpers go on
// speculating throughout, and take from the queue once no root is left.
func (r *speculativeTrace) run() Trial {
	for _, root := range r.graph.Roots {
		r.reach(root.Object)
	}
	var trial Trial
	helpers := make([]uint32, r.Helpers)
	for head := 0; head < len(r.queue); {
		available := len(r.queue)
		work := func() {
			if head < available {
				r.scan(r.queue[head])
				head++
			}
		}
		for range min(r.Regular, available-head) {
			work()
		}
		for i := range helpers {
			if !r.help(&helpers[i]) {
				work()
			}
		}
		trial.Ticks++
		if r.completing {
			trial.CompletionTicks++
		} else if head == len(r.queue) {
			r.completing, r.queue = true, append(r.queue, r.deferred...)
		}
	}
	return trial
}

// scan is one slot of a regular tracer's work.
func (r *speculativeTrace) scan(item uint32) {
	if item&colourItem == 0 {
		for _, to := range r.graph.refs(item) {
			if to != Null {
				r.reach(to)
			}
		}
		return
	}
	c := &r.colours[item&^colourItem]
	c.resolved = true
	for _, other := range c.reaches {
		r.revive(other)
	}
	for _, object := range c.front {
		r.reach(object)
	}
}

// reach notes that an object must survive.
func (r *speculativeTrace) reach(object uint32) {
	switch mark := r.marks[object]; mark {
	case unmarked:
		r.marks[object] = regular
		r.queue = append(r.queue, object)
	case regular:
	default:
		r.revive(mark)
	}
}

// revive notes that a colour's objects must survive.
func (r *speculativeTrace) revive(mark uint32) {
	if r.colours[mark].live {
		return
	}
	r.colours[mark].live = true
	if r.completing {
		r.queue = append(r.queue, mark|colourItem)
	} else {
		r.deferred = append(r.deferred, mark|colourItem)
	}
}

// help is one slot of the helper whose current colour is mark. It reports
// whether the helper found an object to scan.
func (r *speculativeTrace) help(mark *uint32) bool {
	object, ok := r.advance(*mark)
	if !ok {
		if object, ok = r.draw(); !ok {
			return false
		}
		*mark = uint32(len(r.colours))
		r.colours = append(r.colours, colour{})
	}
	c := &r.colours[*mark]
	r.marks[object] = *mark
	c.marked++
	for _, to := range r.graph.refs(object) {
		if to != Null && !r.meet(*mark, to) {
			c.front = append(c.front, to)
		}
	}
	return true
}

// advance takes the next unmarked object from a colour's front, unless the
// colour must stop. What is left of the front is thereby saved.
func (r *speculativeTrace) advance(mark uint32) (object uint32, ok bool) {
	c := &r.colours[mark]
	if c.resolved || (r.Cap > 0 && c.marked >= r.Cap) {
		return 0, false
	}
	for len(c.front) > 0 {
		object, c.front = c.front[0], c.front[1:]
		if !r.meet(mark, object) {
			return object, true
		}
	}
	return 0, false
}

// meet reports whether an object is marked already, and if so records that the
// colour mark reaches the object's colour.
func (r *speculativeTrace) meet(mark, object uint32) bool {
	other, c := r.marks[object], &r.colours[mark]
	if other >= firstColour && other != mark && (len(c.reaches) == 0 || c.reaches[len(c.reaches)-1] != other) {
		c.reaches = append(c.reaches, other)
	}
	return other != unmarked
}

// draw picks a random unmarked candidate. The search itself costs no slot.
func (r *speculativeTrace) draw() (object uint32, ok bool) {
	for n := len(r.candidates); n > 0; n-- {
		i := r.random.IntN(n)
		object, r.candidates[i] = r.candidates[i], r.candidates[n-1]
		r.candidates = r.candidates[:n-1]
		if r.marks[object] == unmarked {
			return object, true
		}
	}
	return 0, false
}

func (r *speculativeTrace) survives(object uint32) bool {
	return r.marks[object] == regular || r.colours[r.marks[object]].live
}

// account completes a trial by setting the marks against the exact trace.
func (r *speculativeTrace) account(exact *trace, trial Trial) Trial {
	for object, mark := range r.marks {
		switch live := exact.live.has(uint32(object)); {
		case live && mark >= firstColour:
			trial.Useful++
		case !live && r.survives(uint32(object)):
			trial.Floating++
		case !live && mark >= firstColour:
			trial.Wasted++
		}
	}
	trial.Colours = len(r.colours) - firstColour
	trial.LiveColours = len(lists.Filter(r.colours, func(c colour) bool { return c.live }))
	trial.ITU = utilization(len(exact.queue), trial.Ticks, r.tracers())
	return trial
}
