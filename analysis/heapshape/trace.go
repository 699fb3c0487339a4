package heapshape

import (
	"iter"
	"math"
	"sort"
)

// trace is one breadth-first traversal. The queue's order does not depend on
// how many tracers take from it, so one trace serves every number of tracers.
//
// A position is an index into the queue. The objects that one object was the
// first to reveal are its children; they are adjacent in the queue, and make
// the positions a tree in which each object lies at its depth.
type trace struct {
	graph *Graph
	live  bitset
	// queue holds the live objects in the order of their discovery.
	queue []uint32
	// known[p] is the queue's length before the object at p is scanned, so
	// known[0] counts the roots. It has one more entry than queue.
	known []uint32
}

func newTrace(g *Graph) *trace {
	live := newBitset(g.Len())
	queue := make([]uint32, 0, g.Len())
	known := make([]uint32, 0, g.Len()+1)
	for _, root := range g.Roots {
		if live.add(root.Object) {
			queue = append(queue, root.Object)
		}
	}
	for p := 0; p < len(queue); p++ {
		known = append(known, uint32(len(queue)))
		for _, to := range g.refs(queue[p]) {
			if to != Null && live.add(to) {
				queue = append(queue, to)
			}
		}
	}
	return &trace{graph: g, live: live, queue: queue, known: append(known, uint32(len(queue)))}
}

// ticks yields the range of positions that so many tracers scan in each tick.
func (t *trace) ticks(tracers int) iter.Seq2[int, int] {
	return func(yield func(from, to int) bool) {
		for from := 0; from < len(t.queue); {
			to := from + min(tracers, int(t.known[from])-from)
			if !yield(from, to) {
				return
			}
			from = to
		}
	}
}

// levels yields the range of positions at each depth: unlimited tracers scan
// one level a tick.
func (t *trace) levels() iter.Seq2[int, int] { return t.ticks(math.MaxInt) }

func (t *trace) duration(tracers int) int {
	ticks := 0
	for range t.ticks(tracers) {
		ticks++
	}
	return ticks
}

// depth returns the greatest depth of a live object.
func (t *trace) depth() int { return t.duration(math.MaxInt) - 1 }

// utilization returns the idealized trace utilization, in percent.
func utilization(objects, ticks, tracers int) float64 {
	return 100 * float64(objects) / (float64(ticks) * float64(tracers))
}

func (t *trace) isRoot(p int) bool { return p < int(t.known[0]) }

// children returns the range of positions that the object at p revealed.
func (t *trace) children(p int) (from, to int) { return int(t.known[p]), int(t.known[p+1]) }

// parent returns the position of the object that revealed p, which is no root.
func (t *trace) parent(p int) int {
	// Along a chain the parent is close by, so the search widens from p.
	back := 1
	for back < p && int(t.known[p-back]) > p {
		back *= 2
	}
	low := max(0, p-back)
	return low + sort.Search(p-low, func(i int) bool { return int(t.known[low+i+1]) > p })
}

// heights returns, for each position, the number of references on the longest
// way down the tree from it.
func (t *trace) heights() []uint32 {
	heights := make([]uint32, len(t.queue))
	for p := len(heights) - 1; p >= 0; p-- {
		from, to := t.children(p)
		for _, h := range heights[from:to] {
			heights[p] = max(heights[p], h+1)
		}
	}
	return heights
}

// sizes returns, for each position, the number of objects in its subtree.
func (t *trace) sizes() []uint32 {
	sizes := make([]uint32, len(t.queue))
	for p := len(sizes) - 1; p >= 0; p-- {
		from, to := t.children(p)
		sizes[p] = 1
		for _, size := range sizes[from:to] {
			sizes[p] += size
		}
	}
	return sizes
}
