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

// target is a metric of a row that differs between the ends. The search turns
// changes by its sign, so that one in the same direction is positive.
type target struct {
	outcome
	sign  float64
	whole change
}

// stretch is a part of a line, by the positions of its ends, with the change between them.
type stretch struct {
	from, to int
	change
}

// hunt is the search for one target's culprits in one line.
type hunt struct {
	*Result
	target
	// peers holds all that changed with the target, whose culprits may be the same.
	peers []target
	line  []commits.Commit
	// merge is the culprit that brought the line in, if it is a branch.
	merge *culprit
	// misses counts the descents that found no culprit, and gradual those of
	// them in which the change fell into two parts at least twice.
	misses, gradual int
}

// search looks for the culprits in a stretch whose change was measured. It goes down to
// one, and then measures the two flanks if that does not explain the change. So a second
// culprit is found in the same way as the right one after a wrong step.
func (h *hunt) search(ctx context.Context, s stretch) {
	for h.interruption(ctx) == nil {
		cuts := h.known(s)
		if cuts == nil {
			if h.misses == maxMisses {
				return
			}
			cuts = []stretch{h.descend(ctx, s)}
		}
		rest := s.change
		for _, cut := range cuts {
			h.enterMerge(ctx, cut)
			rest = rest.minus(cut.change)
		}
		if rest.size < max(h.margin*3/4, rest.se) {
			return
		}
		var flanks []stretch
		for _, f := range []stretch{{from: s.from, to: cuts[0].from}, {from: cuts[0].to, to: s.to}} {
			if f.change, _ = h.step(ctx, h.line[f.from], h.line[f.to], rest.size); h.isWorthSearching(f.change) {
				flanks = append(flanks, f)
			}
		}
		slices.SortFunc(flanks, func(a, b stretch) int { return cmp.Compare(b.size, a.size) })
		for _, f := range flanks {
			h.search(ctx, f)
		}
		if flanks != nil || h.known(s) != nil {
			return
		}
	}
}

func (h *hunt) isWorthSearching(c change) bool { return c.size > max(h.margin/2, 2*c.se) }

// known returns the parts of a stretch that are already shown to change the target.
func (h *hunt) known(s stretch) (cuts []stretch) {
	for _, c := range h.tried {
		cut := stretch{from: h.position(c.from), to: h.position(c.to)}
		if b, ok := c.blames[h.key()]; ok && cut.from >= s.from && cut.to <= s.to && cut.to > cut.from {
			cut.change = change{h.sign * b.size, b.se}
			cuts = append(cuts, cut)
		}
	}
	return cuts
}

func (h *hunt) position(c commits.Commit) int {
	return slices.IndexFunc(h.line, func(d commits.Commit) bool { return d.Hash == c.Hash })
}

// descend follows the larger half of a change until no commit is left between the
// ends, which it then tries, or too little of the change is left.
func (h *hunt) descend(ctx context.Context, s stretch) stretch {
	divisions := 0
	for s.size >= h.margin/2 && h.interruption(ctx) == nil {
		at := middle(s.from, s.to, func(i int) bool {
			return h.broken[h.line[i].Hash] == "" && !h.lacking[[2]string{h.line[i].Hash, h.key()}]
		})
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
		if larger.size < smaller.size {
			larger, smaller = smaller, larger
		}
		if math.Abs(smaller.size) < distinct*smaller.se { // the whole change is known better than its half
			larger.change = s.change
		} else if smaller.size > larger.size/3 {
			divisions++
		}
		s = larger
	}
	if h.misses++; divisions > 1 || (divisions > 0 && s.size < h.margin/2 && s.to-s.from > 1) {
		h.gradual++
	}
	return s
}

// step measures the change between two commits, well enough to tell one of a size from none.
// The first is known to work, so if it reports false the second is marked as unusable.
func (h *hunt) step(ctx context.Context, from, to commits.Commit, size float64) (c change, ok bool) {
	if files, err := commits.Files(ctx, h.Dir, from.Hash, to.Hash); (err == nil && len(files) == 0) || h.interruption(ctx) != nil {
		return change{}, true
	}
	aim, rounds, spread := max(size, h.margin)/sharpness, 0.0, h.spread
	for range 1 + maxRepeats {
		wanted := spread*spread/(aim*aim) - rounds
		affordable := float64(cmp.Or(h.Experiment.Budget, stepTime)) / float64(max(h.roundTime, 1))
		n := max(2*int(math.Ceil(min(wanted, affordable)/2)), minRounds)
		measured := h.compareStep(ctx, from, to, h.target, n)
		o, found := measured.find(h.key())
		if measured.err != nil && measured.set == nil {
			h.broken[to.Hash] = measured.err.Error()
		}
		if !found {
			h.say("%s cannot be measured at %.7s", h.title(), to.Hash)
			h.lacking[[2]string{to.Hash, h.key()}] = true
			return change{}, false
		} else if o.Design == report.Identical {
			return change{}, true
		}
		// A few rounds may agree by chance, so the noise is never taken for less than that of the ends.
		spread = max(spread, o.spread)
		c.size += (h.sign*o.size - c.size) * float64(n) / (rounds + float64(n))
		rounds += float64(n)
		if c.se = spread / math.Sqrt(rounds); c.se < 1.2*aim || math.Abs(c.size-size/2) > distinct*c.se {
			break
		}
	}
	return c, true
}
