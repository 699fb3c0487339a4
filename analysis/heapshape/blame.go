package heapshape

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/lists"
)

const (
	maxCulprits = 8
	// minShare is the blame, in percent, below which a field goes unnamed.
	minShare = 1
	// pathEnds is how many steps are kept at each end of a long path.
	pathEnds = 8
	// maxPeriod is the longest repeating group of steps that a path folds.
	maxPeriod = 4
)

// Culprit is a field whose chains leave tracers idle.
type Culprit struct {
	Class string `json:"class"`
	Field string `json:"field"`
	// Share is the field's part of all idle slots, in percent.
	Share float64 `json:"share"`
	// Links counts the references of this field that were followed in ticks
	// with idle slots.
	Links int `json:"links"`
	// Chain is the number of references, of any field, on the longest way down
	// that starts with this field and passes through one of those.
	Chain int `json:"chain"`
	// Path leads from a root to the start of that chain. It begins with the kind
	// of root and ends with this field.
	Path []string `json:"path"`
}

// step is a reference, known by its holder's type and its field.
type step struct {
	typ   uint32
	field string
}

func reference(class, field string) string {
	if field == Element {
		return class + " element"
	}
	return class + "." + field
}

// charge is the blame that one field has gathered.
type charge struct {
	step
	idle  float64
	links int
	// head is the position of the tallest object that the field revealed.
	head int
}

// blame shares each tick's idle slots among the references that led to the
// objects scanned in it. Each is weighted by the length of the chain that still
// hangs from it, so a list's links are blamed and its payload is not.
func (t *trace) blame(tracers int, heights []uint32) []Culprit {
	charges := map[step]*charge{}
	var last *charge
	finder := stepFinder{trace: t}
	total := 0.0
	for from, to := range t.ticks(tracers) {
		idle := float64(tracers - (to - from))
		if idle == 0 {
			continue
		}
		total += idle
		weight := lists.Sum(heights[from:to], func(h uint32) float64 { return float64(h + 1) })
		for p := max(from, int(t.known[0])); p < to; p++ {
			if s := finder.find(p); last == nil || last.step != s {
				if last = charges[s]; last == nil {
					last = &charge{step: s, head: p}
					charges[s] = last
				}
			}
			last.idle += idle * float64(heights[p]+1) / weight
			last.links++
			if heights[p] > heights[last.head] {
				last.head = p
			}
		}
	}
	worst := lists.Filter(slices.Collect(maps.Values(charges)), func(c *charge) bool { return 100*c.idle >= minShare*total })
	slices.SortFunc(worst, func(a, b *charge) int { return cmp.Or(cmp.Compare(b.idle, a.idle), a.head-b.head) })
	culprits := []Culprit{}
	for _, c := range worst[:min(len(worst), maxCulprits)] {
		// The chain may have begun while the tracers were still busy.
		for p := t.parent(c.head); !t.isRoot(p) && finder.find(p) == c.step; p = finder.holder {
			c.head = p
		}
		culprits = append(culprits, Culprit{
			Class: t.graph.TypeNames[c.typ], Field: c.field, Share: 100 * c.idle / total,
			Links: c.links, Chain: int(heights[c.head]) + 1, Path: t.path(c.head),
		})
	}
	return culprits
}

// stepFinder names the references that revealed objects. Asked for rising
// positions, it reads a large array once rather than once for each element.
type stepFinder struct {
	*trace
	// The last answer: the object at holder revealed child through slot.
	holder, child, slot int
}

func (f *stepFinder) find(p int) step {
	if from, to := f.children(f.holder); p < max(from, f.child) || p >= to {
		f.holder, f.slot = f.parent(p), 0
	}
	object := f.queue[f.holder]
	f.child = p
	f.slot += slices.Index(f.graph.refs(object)[f.slot:], f.queue[p])
	return step{f.graph.Type[object], f.graph.Field(object, f.slot)}
}

// path describes a shortest way from a root to position p.
func (t *trace) path(p int) []string {
	var steps []step
	finder := stepFinder{trace: t}
	for ; !t.isRoot(p); p = finder.holder {
		steps = append(steps, finder.find(p))
	}
	slices.Reverse(steps)
	root := slices.IndexFunc(t.graph.Roots, func(r Root) bool { return r.Object == t.queue[p] })
	path := []string{t.graph.Roots[root].Kind}
	for len(steps) > 0 {
		period, times := repeats(steps)
		names := lists.Map(steps[:period], func(s step) string { return reference(t.graph.TypeNames[s.typ], s.field) })
		text := strings.Join(names, " → ")
		if times > 1 {
			text = fmt.Sprintf("(%s) × %s", text, count(times))
		}
		path, steps = append(path, text), steps[period*times:]
	}
	if len(path) > 2*pathEnds+1 {
		path = slices.Concat(path[:pathEnds], []string{"…"}, path[len(path)-pathEnds:])
	}
	return path
}

// repeats finds the group of steps at the start whose repetition covers most.
func repeats(steps []step) (period, times int) {
	period, times = 1, 1
	for size := 1; size <= maxPeriod; size++ {
		end := size
		for end < len(steps) && steps[end] == steps[end-size] {
			end++
		}
		if n := end / size; n > 1 && n*size > period*times {
			period, times = size, n
		}
	}
	return period, times
}

func count(n int) string { return report.Count(n).Text }
