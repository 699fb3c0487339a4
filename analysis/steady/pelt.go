package steady

import (
	"cmp"
	"math"
	"slices"
)

const (
	// penaltyFactor times ln n is the price of a changepoint, from Barrett et al.
	penaltyFactor = 15
	// minSegment is the least length of a segment: one point has no variance.
	minSegment = 2
	// groupSize is how many new candidates are gathered before they are ranked.
	groupSize = 8
	// rounding keeps floating-point error from excluding a candidate.
	rounding = 1e-6
)

// candidate is a place where the last segment might start.
type candidate struct {
	start int
	// total is the cost of the series up to its group's anchor, if the last
	// segment starts here.
	total float64
	// expires is the first end for which it is known not to be the best.
	expires int
}

// group is candidates in order of their totals at one end, the anchor.
type group struct {
	anchor  int
	members []candidate
	// merges is how often groups were joined to make this one.
	merges int
}

// search is PELT (Killick, Fearnhead and Eckley, 2012) with a second bound.
//
// PELT drops a candidate only after a change, so on a flat series it prices
// every earlier point at every step. But cutting a stretch never raises its
// cost, so a candidate's total at any later end is at least its total at the
// anchor plus the cost from the anchor to that end. That one cost rules out
// all of a group but its first few members. Groups merge like the digits of a
// binary counter, which makes a flat series take about n log n steps. Nothing
// that could be best is skipped: the result is the exact optimum.
type search struct {
	*costs
	penalty float64
	// best[t] is the least cost of the first t points with a changepoint after
	// them, and last[t] is where its last segment starts.
	best   []float64
	last   []int
	groups []group
	fresh  []candidate
}

// segmentEnds returns the last point of each segment, counted from 1.
func segmentEnds(values []float64) []int {
	n := len(values)
	if n < 2*minSegment {
		return []int{n}
	}
	s := &search{
		costs:   newCosts(values),
		penalty: penaltyFactor * math.Log(float64(n)),
		best:    make([]float64, n+1),
		last:    make([]int, n+1),
	}
	for end := minSegment; end <= n; end++ {
		if start := end - minSegment; start == 0 || start >= minSegment {
			s.fresh = append(s.fresh, candidate{start: start, expires: math.MaxInt})
		}
		s.extend(end)
		if len(s.fresh) == groupSize {
			s.rank(end)
		}
	}
	var ends []int
	for end := n; end > 0; end = s.last[end] {
		ends = append(ends, end)
	}
	slices.Reverse(ends)
	return ends
}

// extend finds the best segmentation of the first end points.
func (s *search) extend(end int) {
	// The previous winner usually wins again, and so gives a tight bound.
	winner := s.last[end-1]
	lowest := s.best[winner] + s.of(winner, end)
	try := func(c *candidate) {
		total := s.best[c.start] + s.of(c.start, end)
		if total < lowest || (total == lowest && c.start < winner) {
			lowest, winner = total, c.start
		}
		s.prune(c, total-lowest, end)
	}
	for i := range s.fresh {
		try(&s.fresh[i])
	}
	for i := len(s.groups) - 1; i >= 0; i-- {
		g := &s.groups[i]
		since := s.of(g.anchor, end)
		tried := 0
		for ; tried < len(g.members) && g.members[tried].total+since <= lowest+rounding; tried++ {
			try(&g.members[tried])
		}
		// Close up the survivors towards the untried members.
		first := tried
		for j := tried - 1; j >= 0; j-- {
			if g.members[j].expires > end+1 {
				first--
				g.members[first] = g.members[j]
			}
		}
		g.members = g.members[first:]
	}
	s.best[end], s.last[end] = lowest+s.penalty, winner
}

// prune is PELT's rule: a candidate that trails by more than the penalty loses
// to a changepoint at this end, once a segment that starts here is long enough.
func (s *search) prune(c *candidate, behind float64, end int) {
	if behind > s.penalty+rounding {
		c.expires = min(c.expires, end+minSegment)
	}
}

// rank makes a group of the fresh candidates and the groups that are as young.
func (s *search) rank(end int) {
	g := group{anchor: end, members: s.fresh}
	s.fresh = make([]candidate, 0, groupSize)
	for len(s.groups) > 0 && s.groups[len(s.groups)-1].merges == g.merges {
		g.members = append(g.members, s.groups[len(s.groups)-1].members...)
		g.merges++
		s.groups = s.groups[:len(s.groups)-1]
	}
	g.members = slices.DeleteFunc(g.members, func(c candidate) bool { return c.expires <= end+1 })
	for i := range g.members {
		c := &g.members[i]
		c.total = s.best[c.start] + s.of(c.start, end)
		s.prune(c, c.total-(s.best[end]-s.penalty), end)
	}
	slices.SortFunc(g.members, func(a, b candidate) int { return cmp.Compare(a.total, b.total) })
	s.groups = append(s.groups, g)
}
