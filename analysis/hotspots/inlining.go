package hotspots

import (
	"cmp"
	"maps"
	"slices"

	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/lists"
)

// A sampler learns exactly which compiled method is running, but which of the
// methods inlined into it only from the compiler's notes. An instruction without a
// note is charged to the next one that has one, even under DebugNonSafepoints, so a
// loop can lose all its samples to a neighbour. The time of inlined methods is
// therefore given to their holder: the method that they were compiled into.
const (
	// minInlined is the part of a call's samples that must be marked as inlined. Fewer
	// are of a passing compilation.
	minInlined = 0.1
	// A holder whose own code has less than minBody of the samples, and less than half
	// of those that it is on, keeps its inlined frames. They lead to real calls, where
	// the notes are exact, and can be wrong by no more than that share.
	minBody = 0.01
)

// edge is a call from one method of a catalog to another.
type edge struct{ caller, callee int32 }

// inlining is what some profiles show to be inlined. It holds for all of them, so
// that a call which only one process inlined does not look like a change.
type inlining struct {
	*catalog
	// edges numbers the calls that were ever marked as inlined, from 1, and marked says
	// which were so often enough.
	edges  map[edge]int32
	marked []bool
	// late holds the calls, from a holder, that ceased to be sampled, and setup those
	// that were too long to be warm-up.
	late, setup map[edge]bool
	// busy marks the holders whose inlined frames are not kept.
	busy []bool
	// held counts the samples of each method that a holder is given.
	held map[edge]int64
}

// view is one profile, with what is known of each of its stacks.
type view struct {
	*Profile
	meanings []frameMethod
	// timelines holds the CPU samples, and the wall-clock samples, of each process.
	timelines map[timeline][]*tally
	// edges holds the number of the call that ends a stack, or 0.
	edges []int32
	// holders holds the method that a stack's last frame is compiled into, and
	// inlined whether that is an outer frame's.
	holders []int32
	inlined []bool
	scratch []span
}

type timeline struct {
	process int
	kind    Kind
}

// blameHolders returns the profiles without the frames that samples cannot tell
// from their neighbours, and notes in the catalog which method holds them.
func (c *catalog) blameHolders(profiles ...*Profile) []*Profile {
	if !slices.ContainsFunc(profiles, (*Profile).mayInline) {
		return profiles
	}
	in := &inlining{catalog: c, edges: map[edge]int32{}, late: map[edge]bool{}, setup: map[edge]bool{}, busy: make([]bool, len(c.methods)), held: map[edge]int64{}}
	views := make([]*view, len(profiles))
	for i, p := range profiles {
		views[i] = in.newView(p, c.frames[i])
	}
	in.marked = make([]bool, len(in.edges)+1)
	for _, pass := range []func(*view){in.findMarked, in.findHolders} {
		for _, v := range views {
			pass(v)
		}
	}
	folded := lists.Map(views, in.fold)
	for _, e := range slices.SortedFunc(maps.Keys(in.held), func(a, b edge) int {
		return cmp.Or(cmp.Compare(in.held[b], in.held[a]), cmp.Compare(a.callee, b.callee))
	}) {
		c.methods[e.caller].inlined = append(c.methods[e.caller].inlined, c.methods[e.callee].name)
	}
	return folded
}

func (p *Profile) mayInline() bool {
	return slices.ContainsFunc(p.frames, func(f Frame) bool { return f.Code == Inlined }) ||
		slices.ContainsFunc(p.samples, func(t tally) bool { return t.Last > 0 })
}

func (in *inlining) newView(p *Profile, meanings []frameMethod) *view {
	n := len(p.trie.calls)
	v := &view{p, meanings, map[timeline][]*tally{}, make([]int32, n), make([]int32, n), make([]bool, n), make([]span, n)}
	for i, t := range p.samples {
		if key := (timeline{t.Process, t.Kind}); t.Kind != Allocation { // An allocation's stack is exact.
			v.timelines[key] = append(v.timelines[key], &p.samples[i])
		}
	}
	for stack, c := range p.trie.calls {
		if e, ok := v.edgeTo(Stack(stack)); ok && p.frames[c.label].Code == Inlined && in.edges[e] == 0 {
			in.edges[e] = int32(len(in.edges) + 1)
		}
	}
	return v
}

// edgeTo returns the call that ends a stack. It reports false for an outermost
// frame, and within one Clojure function.
func (v *view) edgeTo(stack Stack) (edge, bool) {
	c := v.trie.calls[stack]
	if c.caller == 0 || v.forwards(stack, v.meanings) {
		return edge{}, false
	}
	return edge{v.meanings[v.trie.calls[c.caller].label].method, v.meanings[c.label].method}, true
}

// totals returns each stack's samples with its callees'. It is valid until the next call.
func (v *view) totals(tallies []*tally) []span {
	clear(v.scratch)
	for _, t := range tallies {
		v.scratch[t.Stack].add(span{t.Count, t.First, t.Last})
	}
	for i := len(v.scratch) - 1; i > 0; i-- {
		v.scratch[v.trie.calls[i].caller].add(v.scratch[i])
	}
	return v.scratch
}

func (in *inlining) findMarked(v *view) {
	// Most methods are never inlined, which spares looking their calls up.
	callees := make([]bool, len(in.methods))
	for e := range in.edges {
		callees[e.callee] = true
	}
	for stack := range v.edges {
		if e, ok := v.edgeTo(Stack(stack)); ok && callees[e.callee] {
			v.edges[stack] = in.edges[e]
		}
	}
	for _, tallies := range v.timelines {
		all, marked := make([]int64, len(in.marked)), make([]int64, len(in.marked))
		for stack, total := range v.totals(tallies) {
			if e := v.edges[stack]; e > 0 {
				if all[e] += total.count; v.frames[v.trie.calls[stack].label].Code == Inlined {
					marked[e] += total.count
				}
			}
		}
		for e, count := range marked {
			in.marked[e] = in.marked[e] || count > 0 && float64(count) >= minInlined*float64(all[e])
		}
	}
}

// findHolders finds each stack's holder, the busy ones, and what they inlined without a mark.
func (in *inlining) findHolders(v *view) {
	for stack := Stack(1); int(stack) < len(v.holders); stack++ {
		c := v.trie.calls[stack]
		v.holders[stack] = v.meanings[c.label].method
		if in.marked[v.edges[stack]] || v.inlined[c.caller] && v.forwards(stack, v.meanings) {
			v.holders[stack], v.inlined[stack] = v.holders[c.caller], true
		}
	}
	for _, tallies := range v.timelines {
		totals, bodies, beyond := v.totals(tallies), make([]span, len(in.methods)), make([]int64, len(in.methods))
		for _, t := range tallies {
			bodies[v.holders[t.Stack]].add(span{t.Count, t.First, t.Last})
		}
		for _, t := range tallies {
			// Where one stack has most of a holder's samples, a stray one before it is no start.
			if body := &bodies[v.holders[t.Stack]]; 2*t.Count > body.count {
				body.first = t.First
			}
		}
		large := func(holder int32) bool { return float64(bodies[holder].count) >= minBody*float64(totals[0].count) }
		calls, compiled := map[edge][]span{}, map[edge]bool{}
		for stack, total := range totals {
			caller := v.trie.calls[stack].caller
			if e, ok := v.edgeTo(Stack(stack)); ok && !v.inlined[stack] && total.count > 0 {
				e.caller = v.holders[caller]
				if beyond[e.caller] += total.count; large(e.caller) {
					calls[e], compiled[e] = append(calls[e], total), compiled[e] || v.frames[v.trie.calls[caller].label].Code != ""
				}
			}
		}
		for holder, body := range bodies {
			in.busy[holder] = in.busy[holder] || body.count > 0 && (large(int32(holder)) || body.count >= beyond[holder])
		}
		for e, parts := range calls {
			in.judgeCall(e, parts, bodies[e.caller], compiled[e])
		}
	}
}

// fold returns a copy of a profile without the inlined frames. Its frames keep their ids.
func (in *inlining) fold(v *view) *Profile {
	folded := *v.Profile
	folded.trie, folded.samples, folded.indexes = newTrie(), slices.Clone(v.samples), nil
	late := make([]bool, len(in.methods))
	for e := range in.late {
		late[e.callee] = true
	}
	totals := v.totals(slices.Concat(slices.Collect(maps.Values(v.timelines))...))
	// gone marks a call that was inlined late, and all beneath it.
	stacks, gone := make([]Stack, len(v.holders)), make([]bool, len(v.holders))
	for stack := Stack(1); int(stack) < len(stacks); stack++ {
		c := v.trie.calls[stack]
		e := edge{v.holders[c.caller], v.meanings[c.label].method}
		gone[stack] = gone[c.caller] || late[e.callee] && c.caller != 0 && !v.inlined[stack] && e.caller != e.callee && in.late[e] && !in.setup[e]
		if !gone[stack] && (!v.inlined[stack] || !in.busy[e.caller]) {
			stacks[stack] = folded.trie.push(stacks[c.caller], c.label)
			continue
		}
		if stacks[stack], v.holders[stack] = stacks[c.caller], e.caller; e.caller != e.callee && totals[stack].count > 0 {
			in.held[e] += totals[stack].count
		}
	}
	for i, t := range folded.samples {
		if folded.samples[i].Stack = stacks[t.Stack]; t.Kind == Allocation {
			folded.samples[i].Stack = folded.copyStack(v.Profile, t.Stack)
		}
	}
	return &folded
}

// copyStack adds a stack of a profile that has the same frames.
func (p *Profile) copyStack(from *Profile, stack Stack) Stack {
	if stack == 0 {
		return 0
	}
	c := from.trie.calls[stack]
	return p.trie.push(p.copyStack(from, c.caller), c.label)
}

// Blamed returns the profile as [Analyze] reads it, with the time of inlined methods
// given to those that hold them. Save this one in a format that has no such marks.
func (p *Profile) Blamed() *Profile {
	if !p.mayInline() {
		return p
	}
	return Merge(p.Name, newCatalog(p).blameHolders(p)...) // which sums the samples that are now equal
}

// holds words what a method's own cost includes, or returns "".
func holds(name string, inlined []string) string {
	if len(inlined) == 0 {
		return ""
	}
	return "The cost of " + name + " includes what is inlined into it: " + report.List(inlined, 4) + "."
}
