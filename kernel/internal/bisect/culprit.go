package bisect

import (
	"cmp"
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
	// merge is the culprit that brought it in, and revert the one that undid it, if any.
	merge, revert *culprit
	// totals holds the change that it is shown to make in each target, by key. blames holds
	// what is left of that without its edits to the benchmark, where anything is.
	totals map[string]change
	blames map[string]outcome
	// doubts says, by key, why a target that it seems to change is not blamed on it.
	doubts map[string]doubt
	// entered marks the targets for which its branches were searched.
	entered map[string]bool
}

type doubt struct{ reason, remedy string }

// A culprit is measured until it is known to a third of its size, but no better than
// the margin and no worse than coarsest.
const coarsest = 0.2

// try tests the ends of a stretch on every target that changed with this one. It returns
// the change in this one, and whether that is confirmed.
func (h *hunt) try(ctx context.Context, s stretch) (change, bool) {
	from, to := h.line[s.from], h.line[s.to]
	peers := h.peers
	if slices.ContainsFunc(h.tried, func(c *culprit) bool { return c.to.Hash == to.Hash }) {
		peers = []outcome{h.outcome} // another's change may have ended that experiment early
	}
	h.say("%s: confirming %.7s %s", h.title(), to.Hash, to.Subject)
	rows := lists.Map(peers, outcome.id)
	precision := math.Ceil(100*max(h.margin, min(math.Abs(s.size)/3, coarsest))) / 100
	asCommitted := h.compareAfresh(ctx, from, to, rows, precision, false)
	if asCommitted.err != nil {
		return change{}, false
	}
	c := &culprit{
		comparison: asCommitted, candidates: h.line[s.from+1 : s.to+1], merge: h.merge,
		totals: map[string]change{}, blames: map[string]outcome{}, doubts: map[string]doubt{}, entered: map[string]bool{},
	}
	c.files, _ = commits.Files(ctx, h.Dir, from.Hash, to.Hash) // both were just checked out
	h.tried = append(h.tried, c)
	if slices.ContainsFunc(peers, func(t outcome) bool { o, _ := c.find(t.key()); return o.unlike == measure.Edited && o.Confirmed }) {
		h.say("it edits the benchmarks, so measuring again with its own on both sides")
		if again := h.compareAfresh(ctx, from, to, rows, precision, true); again.err == nil {
			c.comparison = again
		}
	}
	for _, t := range peers {
		o, _ := c.find(t.key())
		switch total, _ := asCommitted.find(t.key()); {
		case o.unlike != "" && o.Confirmed:
			c.doubts[t.key()] = doubt{"there the benchmark " + o.unlike, "If it still does the same work, add --allow-changed."}
		case o.exceeds(h.margin / 2):
			c.totals[t.key()], c.blames[t.key()] = total.change, o
		case total.unlike != "" && total.Confirmed && (o.result == report.Holds || c.isIdentical(t.id())):
			c.totals[t.key()] = total.change
		case t.key() == h.key() && o.result != report.Holds && o.size*s.size > 0 && math.Abs(o.size) > max(h.margin/2, o.se):
			c.doubts[t.key()] = doubt{"the time ran out before that was confirmed", moreTime}
		}
	}
	o, _ := asCommitted.find(h.key())
	_, confirmed := c.totals[h.key()]
	return o.change, confirmed
}

// at returns the culprit that is shown to change the target in a cut.
func (h *hunt) at(cut stretch) *culprit {
	for _, c := range h.tried {
		if _, changes := c.totals[h.key()]; changes && c.from.Hash == h.line[cut.from].Hash && c.to.Hash == h.line[cut.to].Hash {
			return c
		}
	}
	return nil
}

// tryReverts tries the commits that say they revert a stretch's culprits. A later
// regression of the same size would otherwise pass for the one that was reverted.
func (h *hunt) tryReverts(ctx context.Context, s stretch) {
	for _, cut := range h.known(s) {
		c := h.at(cut)
		for _, hash := range commits.Reverts(ctx, h.Dir, c.to.Hash, h.line[s.to].Hash) {
			at := h.position(commits.Commit{Hash: hash})
			if at <= cut.to {
				continue
			}
			revert := stretch{at - 1, at, change{-cut.size, cut.se}}
			if h.at(revert) == nil {
				h.try(ctx, revert)
			}
			if undone := h.at(revert); undone != nil && !h.isSure(undone.totals[h.key()].minus(revert.change)) {
				c.revert = undone
			}
		}
	}
}

// enterMerge searches the branches that a culprit merges, if it is a merge.
func (h *hunt) enterMerge(ctx context.Context, cut stretch) {
	merge := h.at(cut)
	if merge == nil || merge.entered[h.key()] || merge.revert != nil || len(merge.candidates) > 1 || !h.isToBlame(merge, h.key()) {
		return
	}
	merge.entered[h.key()] = true
	for _, branch := range h.branches(ctx, merge.from, merge.to) {
		h.say("%s: looking among the %s that %.7s merges", h.title(), report.Plural(len(branch)-1, "commit"), merge.to.Hash)
		// Nothing is known of either end of a branch.
		works := func(c commits.Commit) bool {
			present, err := h.list(ctx, c, merge.to, []measure.ID{h.id()})
			return h.interruption(ctx) != nil || (err == nil && present(h.id()))
		}
		for len(branch) > 1 && !works(branch[0]) {
			branch = branch[1:]
		}
		for len(branch) > 1 {
			whole, ok := h.step(ctx, branch[0], branch[len(branch)-1], cut.size)
			if !ok {
				branch = branch[:len(branch)-1]
				continue
			} else if h.isWorthSearching(whole) {
				inner := &hunt{Result: h.Result, outcome: h.outcome, peers: h.peers, line: branch, merge: merge}
				inner.search(ctx, stretch{0, len(branch) - 1, whole})
			}
			break
		}
	}
}

// isToBlame reports whether a commit's own code changes a target, for good. A merge is
// not to blame for what the culprits within it explain.
func (r *Result) isToBlame(c *culprit, key string) bool {
	o, blamed := c.blames[key]
	if !blamed || c.revert != nil || slices.ContainsFunc(r.tried, func(d *culprit) bool { return d.revert == c }) {
		return false
	}
	rest, within := o.change, false
	for _, inner := range r.tried {
		if part, has := inner.blames[key]; has && inner.merge == c {
			rest, within = rest.minus(part.change), true
		}
	}
	return !within || (r.isSure(rest) && rest.size*o.size > 0)
}

// changes returns what a culprit is to blame for, the most important first.
func (r *Result) changes(c *culprit) []outcome {
	found := lists.Filter(c.outcomes, func(o outcome) bool { return r.isToBlame(c, o.key()) })
	slices.SortStableFunc(found, r.byImportance)
	return found
}

// byImportance puts last a change that goes against the one over the whole range.
func (r *Result) byImportance(a, b outcome) int {
	against := func(o outcome) int {
		return len(lists.Filter(r.hunts, func(h *hunt) bool { return h.key() == o.key() && h.size*o.size < 0 }))
	}
	return cmp.Or(against(a)-against(b), report.ByImportance(a.Ratio, b.Ratio))
}

// culprits returns those that are to blame for something. One that was tried twice may be there twice.
func (r *Result) culprits() []*culprit {
	found := lists.Filter(r.tried, func(c *culprit) bool { return r.changes(c) != nil })
	slices.SortStableFunc(found, func(a, b *culprit) int { return r.byImportance(r.changes(a)[0], r.changes(b)[0]) })
	return found
}
