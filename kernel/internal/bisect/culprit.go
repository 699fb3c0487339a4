package bisect

import (
	"context"
	"math"
	"slices"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/lists"
	"github.com/perfnb/perfnb/kernel/internal/commits"
)

// culprit is a commit that was compared with its parent on fresh rounds, or with the
// nearest ancestor that can be measured.
type culprit struct {
	*comparison
	// candidates ends with the commit, and starts with any before it that cannot be measured.
	candidates []commits.Commit
	files      []string
	// merge is the culprit that brought it in, if any.
	merge *culprit
	// blames holds the targets that it is shown to change, by key. edits marks those that
	// it changes only by editing the benchmark.
	blames map[string]outcome
	edits  map[string]bool
	// doubts says, by key, why a target that it seems to change is not blamed on it.
	doubts map[string]string
}

// A culprit is measured until it is known to a third of its size, but no better than
// the margin and no worse than coarsest.
const coarsest = 0.2

// try tests the ends of a stretch on every target that changed with this one. It returns
// the change in this one, and whether that is confirmed.
func (h *hunt) try(ctx context.Context, s stretch) (change, bool) {
	from, to := h.line[s.from], h.line[s.to]
	peers := h.peers
	if slices.ContainsFunc(h.tried, func(c *culprit) bool { return c.to.Hash == to.Hash }) {
		peers = []target{h.target} // another's change may have ended that experiment early
	}
	h.say("%s: confirming %.7s %s", h.title(), to.Hash, to.Subject)
	rows := lists.Map(peers, target.id)
	precision := math.Ceil(100*max(h.margin, min(s.size/3, coarsest))) / 100
	c := &culprit{
		comparison: h.compareAfresh(ctx, from, to, rows, precision, false), candidates: h.line[s.from+1 : s.to+1], merge: h.merge,
		blames: map[string]outcome{}, edits: map[string]bool{}, doubts: map[string]string{},
	}
	if c.err != nil {
		return change{}, false
	}
	c.files, _ = commits.Files(ctx, h.Dir, from.Hash, to.Hash) // both were just checked out
	h.tried = append(h.tried, c)
	asCommitted := c.comparison
	if slices.ContainsFunc(peers, func(t target) bool { o, _ := c.find(t.key()); return o.unlike == measure.Edited && t.differs(o) }) {
		h.say("it edits the benchmarks, so measuring again with its own on both sides")
		if again := h.compareAfresh(ctx, from, to, rows, precision, true); again.err == nil {
			c.comparison = again
		}
	}
	for _, t := range peers {
		o, _ := c.find(t.key())
		switch before, _ := asCommitted.find(t.key()); {
		case o.unlike != "" && t.differs(o):
			c.doubts[t.key()] = "there the benchmark " + o.unlike
		case o.result == report.Refuted && t.differs(o):
			c.blames[t.key()] = o
		case o.result == report.Holds && t.differs(before) && before.unlike != "":
			c.blames[t.key()], c.edits[t.key()] = before, true
		case t.key() == h.key() && o.result != report.Holds && t.sign*o.size > max(h.margin/2, o.se):
			c.doubts[t.key()] = "the time ran out before that was confirmed"
		}
	}
	if o, blamed := c.blames[h.key()]; blamed {
		return change{h.sign * o.size, o.se}, true
	}
	o, _ := c.find(h.key())
	return change{h.sign * o.size, o.se}, false
}

// differs reports whether an outcome is surely a change in the target's direction.
func (t target) differs(o outcome) bool { return o.Confirmed && t.sign*o.size > 0 }

// enterMerge searches the branches that a culprit merges, if it is a merge. Where none of
// their commits is to blame, the merge itself stays so.
func (h *hunt) enterMerge(ctx context.Context, cut stretch) {
	at := slices.IndexFunc(h.tried, func(c *culprit) bool {
		_, blamed := c.blames[h.key()]
		return blamed && !c.edits[h.key()] && c.to.Hash == h.line[cut.to].Hash && len(c.candidates) == 1
	})
	if at < 0 || h.isBlamedWithin(h.tried[at], h.key()) {
		return
	}
	merge := h.tried[at]
	for _, parent := range merge.to.Parents {
		if parent == merge.from.Hash {
			continue
		}
		branch, err := commits.Range(ctx, h.Dir, commits.Base(ctx, h.Dir, merge.from.Hash, parent)+".."+parent)
		if err != nil || len(branch) < 2 { // it shares no history, or brings nothing
			continue
		}
		h.say("%s: looking among the %s that %.7s merges", h.title(), report.Plural(len(branch)-1, "commit"), merge.to.Hash)
		if whole, _ := h.step(ctx, branch[0], branch[len(branch)-1], cut.size); h.isWorthSearching(whole) {
			inner := &hunt{Result: h.Result, target: h.target, peers: h.peers, line: branch, merge: merge}
			inner.search(ctx, stretch{0, len(branch) - 1, whole})
		}
	}
}

// isBlamedWithin reports whether a commit that a merge brought in is blamed for a target.
func (r *Result) isBlamedWithin(merge *culprit, key string) bool {
	return slices.ContainsFunc(r.tried, func(c *culprit) bool {
		_, blamed := c.blames[key]
		return c.merge == merge && blamed
	})
}

// changes returns what the culprit's own code is blamed for, the largest first.
func (r *Result) changes(c *culprit) (found []outcome) {
	for _, o := range c.outcomes {
		if _, blamed := c.blames[o.key()]; blamed && !c.edits[o.key()] && !r.isBlamedWithin(c, o.key()) {
			found = append(found, o)
		}
	}
	slices.SortStableFunc(found, func(a, b outcome) int { return report.ByImportance(a.Ratio, b.Ratio) })
	return found
}

// culprits returns those that are blamed for something. One that was tried twice is there twice.
func (r *Result) culprits() []*culprit {
	found := lists.Filter(r.tried, func(c *culprit) bool { return r.changes(c) != nil })
	slices.SortStableFunc(found, func(a, b *culprit) int { return report.ByImportance(r.changes(a)[0].Ratio, r.changes(b)[0].Ratio) })
	return found
}
