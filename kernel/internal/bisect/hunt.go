package bisect

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/kernel/internal/commits"
)

const (
	// maxMisses is how often a target's search may end at no culprit.
	maxMisses = 3
	// A step aims at a standard error of 1/sharpness of the change, which puts
	// the choice of a half three of them from going wrong.
	sharpness = 6
	// maxRepeats is how often a step that proves noisier than that is measured again.
	maxRepeats = 2
	minRounds  = 4
	// distinct is how many standard errors set a half's change apart from none.
	distinct = 2.5
	// stepTime bounds a step, unless the user gives a budget.
	stepTime = time.Minute
)

// stretch is a part of a line, by the positions of its ends, with the change between them.
type stretch struct {
	from, to int
	change
}

// hunt is the search of one line for the culprits of one target: a metric of a row that differs between the ends.
type hunt struct {
	*Result
	outcome
	// peers holds all that changed with the target, whose culprits may be the same.
	peers []outcome
	line  []commits.Commit
	// merge is the culprit that brought the line in, if it is a branch.
	merge *culprit
	// misses counts the descents that found no culprit.
	misses int
	// gradual is set if the change that is left is shown to lie in several parts of the line.
	gradual bool
}

// search looks for the culprits in a stretch whose change was measured. It goes down to one, and
// measures the gaps on each side if that does not add up to the change. So a second culprit, or
// a commit that undoes the first, is found in the same way as the right one after a wrong step.
func (h *hunt) search(ctx context.Context, s stretch) {
	for h.interruption(ctx) == nil && (h.misses < maxMisses || h.known(s) != nil) {
		cuts := h.known(s)
		if cuts == nil {
			cuts = []stretch{h.descend(ctx, s)}
		}
		if h.tryReverts(ctx, s); h.known(s) != nil {
			cuts = h.known(s)
		}
		for _, cut := range cuts {
			h.enterMerge(ctx, cut)
		}
		rest := s.without(cuts)
		short, over := math.Abs(rest.size) > max(h.margin*3/4, rest.se), h.isSure(rest)
		if (rest.size*s.size > 0 && !short) || (rest.size*s.size <= 0 && !over) {
			return
		}
		var gaps []stretch
		for i, from := 0, s.from; i <= len(cuts); i++ {
			gap := stretch{from: from, to: s.to}
			if i < len(cuts) {
				gap.to, from = cuts[i].from, cuts[i].to
			}
			if gap.change, _ = h.step(ctx, h.line[gap.from], h.line[gap.to], rest.size); h.isWorthSearching(gap.change) && gap.size*rest.size > 0 {
				gaps = append(gaps, gap)
			}
		}
		slices.SortFunc(gaps, func(a, b stretch) int { return cmp.Compare(math.Abs(b.size), math.Abs(a.size)) })
		for _, gap := range gaps {
			h.search(ctx, gap)
		}
		if gaps != nil || h.known(s) != nil {
			return
		}
	}
}

// without returns the change that is left of a stretch's, beside that of some parts. If they
// fill it and go its way, no commit is left to make one, and any difference is noise.
func (s stretch) without(parts []stretch) change {
	rest, left := s.change, s.to-s.from
	for _, part := range parts {
		rest, left = rest.minus(part.change), left-(part.to-part.from)
	}
	if left == 0 && (s.size-rest.size)*s.size > 0 {
		return change{}
	}
	return rest
}

func (r *Result) isWorthSearching(c change) bool { return math.Abs(c.size) > max(r.margin/2, 2*c.se) }

// isSure reports whether a change is too large to be noise, or to be left out of an answer.
func (r *Result) isSure(c change) bool { return math.Abs(c.size) > max(r.margin, 2*c.se) }

func (h *hunt) whole() stretch { return stretch{0, len(h.line) - 1, h.change} }

// known returns the parts of a stretch that are already shown to change the target, in order.
func (h *hunt) known(s stretch) (cuts []stretch) {
	for _, c := range h.tried {
		cut := stretch{from: h.position(c.from), to: h.position(c.to)}
		total, ok := c.totals[h.key()]
		if ok && cut.from >= s.from && cut.to <= s.to && cut.to > cut.from && !slices.ContainsFunc(cuts, func(d stretch) bool { return d.from < cut.to && cut.from < d.to }) {
			cut.change = total
			cuts = append(cuts, cut)
		}
	}
	slices.SortFunc(cuts, func(a, b stretch) int { return a.from - b.from })
	return cuts
}

func (h *hunt) position(c commits.Commit) int {
	return slices.IndexFunc(h.line, func(d commits.Commit) bool { return d.Hash == c.Hash })
}

// descend follows the larger half of a change until no commit is left between the
// ends, which it then tries, or too little of the change is left.
func (h *hunt) descend(ctx context.Context, s stretch) stretch {
	sign := math.Copysign(1, s.size)
	for sign*s.size >= h.margin/2 && h.interruption(ctx) == nil {
		at := h.middle(s)
		if at < 0 {
			var blamed bool
			if s.change, blamed = h.try(ctx, s); blamed {
				return s
			}
			break
		}
		h.say("%s: %s left, the last being %.7s", h.title(), report.Plural(s.to-s.from, "commit"), h.line[s.to].Hash)
		first, ok := h.step(ctx, h.line[s.from], h.line[at], s.size)
		if !ok {
			continue
		}
		larger, smaller := stretch{s.from, at, first}, stretch{at, s.to, s.minus(first)}
		if sign*larger.size < sign*smaller.size {
			larger, smaller = smaller, larger
		}
		if math.Abs(smaller.size) < distinct*smaller.se { // the whole change is known better than its half
			larger.change = s.change
		}
		s = larger
	}
	h.misses++
	return s
}

// middle returns the position nearest a stretch's middle at which the target may be measured, or -1.
func (h *hunt) middle(s stretch) int {
	return middle(s.from, s.to, func(i int) bool {
		return h.broken[h.line[i].Hash] == "" && !h.lacking[[2]string{h.line[i].Hash, h.key()}]
	})
}

// step measures the change between two commits, well enough to tell one of a size from none.
// The first is known to work, so if it reports false the second is marked as unusable.
func (h *hunt) step(ctx context.Context, from, to commits.Commit, size float64) (c change, ok bool) {
	if files, err := commits.Files(ctx, h.Dir, from.Hash, to.Hash); (err == nil && len(files) == 0) || h.interruption(ctx) != nil {
		return change{}, true
	}
	aim, rounds, spread := max(math.Abs(size), h.margin)/sharpness, 0.0, h.spread
	for range 1 + maxRepeats {
		wanted := spread*spread/(aim*aim) - rounds
		affordable := float64(cmp.Or(h.Experiment.Budget, stepTime)) / float64(max(h.roundTime, 1))
		n := max(2*int(math.Ceil(min(wanted, affordable)/2)), minRounds)
		measured := h.compareStep(ctx, from, to, h.outcome, n)
		o, found := measured.find(h.key())
		if measured.isIdentical(h.id()) {
			return change{}, true
		} else if measured.set == nil {
			h.broken[to.Hash] = measured.err.Error()
		}
		if !found {
			h.say("%s cannot be measured at %.7s", h.title(), to.Hash)
			h.lacking[[2]string{to.Hash, h.key()}] = true
			return change{}, false
		}
		// A few rounds may agree by chance, so the noise is never taken for less than that of the ends.
		spread = max(spread, o.spread)
		c.size += (o.size - c.size) * float64(n) / (rounds + float64(n))
		rounds += float64(n)
		if c.se = spread / math.Sqrt(rounds); c.se < 1.2*aim || math.Abs(c.size-size/2) > distinct*c.se {
			break
		}
	}
	return c, true
}
