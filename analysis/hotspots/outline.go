package hotspots

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/perfnb/perfnb/analysis/report"
)

// Limits on what a page must draw.
const (
	maxBoxes       = 4000
	maxThreadBoxes = 500
	maxThreads     = 8
	maxDepth       = 200
	// A long chain of calls is cut to longEnds calls at each end, or to shortEnds if the
	// graph does not fit otherwise.
	longEnds, shortEnds = 8, 2
)

// outline is the part of a tree that is shown: its widest nodes, in order.
type outline struct {
	*tree
	widths []float64
	// minWidth is the width that a node must exceed.
	minWidth float64
	budget   int
	ends     int
	boxes    []outlineBox
	// hidden counts the nodes inside folded chains, and cut the branches that end early.
	hidden, cut int
}

// outlineBox stands for one node, or for a chain of them from node to last.
type outlineBox struct {
	node, last    Stack
	depth, frames int
}

func (t *tree) outline(widths []float64, budget int) *outline {
	o := &outline{tree: t, widths: widths, budget: budget, ends: longEnds}
	for !o.add(0, 0) {
		if o.deep && o.ends == longEnds && o.minWidth > widths[0]*1e-4 {
			o.ends = shortEnds
		} else {
			o.minWidth = max(1.25*o.minWidth, widths[0]*1e-5)
		}
		o.boxes, o.hidden, o.cut = o.boxes[:0], 0, 0
	}
	return o
}

func (o *outline) callees(node Stack) []Stack {
	var kept []Stack
	for callee := o.callee[node]; callee != 0; callee = o.sibling[callee] {
		if o.widths[callee] > o.minWidth {
			kept = append(kept, callee)
		}
	}
	return kept
}

// add appends a node and its callees, and reports whether they fit.
func (o *outline) add(node Stack, depth int) bool {
	chain, callees := []Stack{node}, o.callees(node)
	for len(callees) == 1 {
		chain = append(chain, callees[0])
		callees = o.callees(callees[0])
	}
	long := o.deep || depth+len(chain) > deepStack
	for i := 0; i < len(chain); i, depth = i+1, depth+1 {
		box := outlineBox{chain[i], chain[i], depth, 1}
		if long && i == o.ends && len(chain) > 3*o.ends {
			box.frames = len(chain) - 2*o.ends
			i += box.frames - 1
			box.last = chain[i]
			o.hidden += box.frames
		}
		o.boxes = append(o.boxes, box)
	}
	if len(o.boxes) > o.budget {
		return false
	}
	if depth > maxDepth && len(callees) > 0 {
		// The branch is too deep. A small one is cut off; a large one asks for more pruning.
		o.cut++
		return o.widths[node] <= minorShare*o.widths[0]
	}
	slices.SortFunc(callees, func(a, b Stack) int {
		return cmp.Or(cmp.Compare(o.widths[b], o.widths[a]), cmp.Compare(o.methodName(a), o.methodName(b)))
	})
	return !slices.ContainsFunc(callees, func(callee Stack) bool { return !o.add(callee, depth) })
}

func (t *tree) methodName(node Stack) string { return t.methods[t.calls[node].label].name }

func (o *outline) name(box outlineBox) string {
	switch {
	case box.node == 0:
		return "all"
	case box.frames > 1:
		return "[" + report.Plural(box.frames, "frame") + "]"
	}
	return o.methodName(box.node)
}

// boxCosts adds up some samples by box.
func (o *outline) boxCosts(s *selection) costs {
	totals := o.totals(s)
	c := costs{totals[0], make([]sum, len(o.boxes)), make([]sum, len(o.boxes))}
	owners := map[Stack]int{}
	for i, box := range o.boxes {
		c.total[i], owners[box.node] = totals[box.node], i
		for node := box.last; node != box.node; node = o.calls[node].caller {
			owners[node] = i
		}
	}
	for _, p := range s.picks {
		if i, ok := owners[p.node]; ok {
			c.self[i].add(p.sum)
		}
	}
	return c
}

// pruned says how the outline differs from the recorded stacks.
func (o *outline) pruned() string {
	var notes []string
	left, lost := 0, 0.0
	for node := 1; node < len(o.widths); node++ {
		if width := o.widths[node]; width > 0 && width <= o.minWidth {
			if left++; o.widths[o.calls[node].caller] > o.minWidth {
				lost += width
			}
		}
	}
	if left > 0 {
		notes = append(notes, fmt.Sprintf("Left out: %s of at most %s each. The %s of the profile that ends in them still counts in their callers' widths.",
			report.Plural(left, "call path"), report.Percent(min(o.minWidth/o.widths[0], 1)), report.Percent(lost/o.widths[0])))
	}
	if o.folded {
		notes = append(notes, "In deep stacks, a recursion is drawn once however often it repeats.")
	}
	if o.hidden > 0 {
		notes = append(notes, fmt.Sprintf("Long chains of calls are cut to their ends, which hides %s.", report.Plural(o.hidden, "frame")))
	}
	if o.cut > 0 {
		notes = append(notes, fmt.Sprintf("Below row %d, the callees of %s are left out.", maxDepth, report.Plural(o.cut, "small call")))
	}
	if notes == nil {
		return ""
	}
	return strings.Join(notes, " ") + " The methods' figures count every sample."
}

// rounded keeps the six digits that a graph can use, which halves its size as JSON.
func rounded(v float64) report.Number {
	if v == 0 {
		return 0
	}
	exponent := 5 - int(math.Floor(math.Log10(math.Abs(v))))
	if exponent <= 0 {
		return report.Number(math.Round(v))
	}
	return report.Number(math.Round(v*math.Pow10(exponent)) / math.Pow10(exponent))
}
