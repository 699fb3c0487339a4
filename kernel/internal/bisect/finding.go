package bisect

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/lists"
	"github.com/perfnb/perfnb/kernel/internal/commits"
)

// cause says what became of a change between the ends.
type cause string

const (
	found cause = "found"
	// edited is a change that only an edit to the benchmark makes.
	edited cause = "edited"
	// gradual is one that many commits share.
	gradual cause = "gradual"
	unknown cause = "unknown"
)

// cause speaks of the part of the change that no culprit explains, if that is sure to be there.
func (h *hunt) cause() cause {
	cuts := h.known(h.whole())
	switch explained := cuts != nil && !h.isSure(h.whole().without(cuts)); {
	case explained && h.isBlamed():
		return found
	case explained:
		return edited
	case h.gradual && h.suspect() == nil:
		return gradual
	}
	return unknown
}

func (h *hunt) isBlamed() bool {
	return slices.ContainsFunc(h.tried, func(c *culprit) bool { return h.isToBlame(c, h.key()) })
}

// suspect returns a commit that seems to change the target, and is not shown to.
func (h *hunt) suspect() *culprit {
	for _, c := range h.tried {
		settled := slices.ContainsFunc(h.known(h.whole()), func(s stretch) bool { return h.line[s.to].Hash == c.to.Hash })
		if _, doubted := c.doubts[h.key()]; doubted && !settled {
			return c
		}
	}
	return nil
}

// undecided returns the comparisons of the ends that are neither the same nor searched.
func (r *Result) undecided() (open []outcome) {
	for _, ends := range r.ends {
		open = append(open, lists.Filter(ends.outcomes, func(o outcome) bool {
			return o.result == report.Undecided && !slices.ContainsFunc(r.hunts, func(h *hunt) bool { return h.key() == o.key() })
		})...)
	}
	return open
}

// Verdict is that of the ends if there are gates. Otherwise it is INCONCLUSIVE if
// the search gives no answer, and else empty.
func (r *Result) Verdict() (v report.Verdict) {
	if len(r.Experiment.Hypotheses) > 0 {
		order := []report.Verdict{report.Pass, report.Inconclusive, report.Fail}
		if v = order[lists.Max(r.ends, func(c *comparison) int { return slices.Index(order, c.card.Verdict) })]; v == report.Pass && (r.hunts != nil || r.unfollowed != nil) {
			return report.Inconclusive
		}
		return v
	}
	unexplained := slices.ContainsFunc(r.hunts, func(h *hunt) bool { return h.cause() == unknown })
	if r.culprits() == nil && (unexplained || (r.hunts == nil && (r.undecided() != nil || r.unfollowed != nil || r.compared() == 0))) {
		return report.Inconclusive
	}
	return ""
}

// compared counts the rows that the ends have in common.
func (r *Result) compared() int {
	return lists.Sum(r.ends, func(c *comparison) int {
		return len(lists.Filter(c.outcomes, func(o outcome) bool { return o.Primary }))
	})
}

const moreTime = "Give each comparison more time with --budget, or measure fewer rows with --bench."

// maxNamed is how many culprits, and how many other changes, the finding tells of.
const maxNamed = 3

// scorecard gives the answer in words.
func (r *Result) scorecard() *report.Scorecard {
	card, culprits := &report.Scorecard{Verdict: r.Verdict(), Hypotheses: []report.Score{}}, r.culprits()
	var sentences []string
	for _, c := range culprits[:min(len(culprits), maxNamed)] {
		sentences = append(sentences, r.blame(c))
	}
	if more := len(culprits) - maxNamed; more > 0 {
		sentences = append(sentences, fmt.Sprintf("The table of culprits has %d more.", more))
	}
	for _, c := range lists.Filter(r.tried, func(c *culprit) bool { return c.revert != nil }) {
		sentences = append(sentences, fmt.Sprintf("The change that %s made was undone by %s.", describe(c.to), commits.Short(c.revert.to.Hash)))
	}
	others := lists.Filter(r.hunts, func(h *hunt) bool { return h.cause() != found })
	for _, h := range others[:min(len(others), maxNamed)] {
		sentences = append(sentences, h.account())
	}
	if more := len(others) - maxNamed; more > 0 {
		sentences = append(sentences, fmt.Sprintf("The table of changes has %d more that no commit explains.", more))
	}
	margin, lost := report.Percent(r.Experiment.Margin), r.ends[0].set.Omitted(measure.Missing, measure.Failing)
	switch undecided := r.undecided(); {
	case r.compared() == 0:
		sentences = append(sentences, "The ends have no benchmark in common that runs, so nothing is blamed.")
		card.Remedy = "Add --copy-benchmarks, to run the last commit's benchmarks on every commit."
	case r.hunts == nil && undecided != nil:
		furthest := slices.MaxFunc(undecided, func(a, b outcome) int { return cmp.Compare(math.Abs(a.size), math.Abs(b.size)) })
		sentences = append(sentences, fmt.Sprintf("The time ran out before any change between the ends was confirmed, so nothing is blamed. One of %s is not ruled out in %s, and %s looks %s.",
			margin, report.Plural(len(undecided), "row"), furthest.title(), furthest.words()))
		card.Remedy = moreTime
	case r.hunts == nil && len(r.Experiment.Hypotheses) > 0:
		sentences = append(sentences, fmt.Sprintf("No row is more than %s worse at the end of the range, so nothing is blamed.", margin))
	case r.hunts == nil:
		sentences = append(sentences, fmt.Sprintf("The ends are the same within %s, so nothing is blamed.", margin))
	case undecided != nil:
		sentences = append(sentences, fmt.Sprintf("A change is not ruled out in %s.", report.Plural(len(undecided), "other row")))
	}
	if lost != nil {
		sentences = append(sentences, "The last commit does not run "+report.List(lists.Map(lost, func(row *measure.Row) string { return row.String() }), maxNamed)+".")
	}
	if r.unfollowed != nil {
		sentences = append(sentences, report.List(lists.Map(r.unfollowed, measure.ID.String), maxNamed)+" could not be compared with the commit that added it.")
	}
	for _, h := range slices.Backward(others) {
		if suspect := h.suspect(); suspect != nil {
			card.Remedy = suspect.doubts[h.key()].remedy
		} else if h.cause() == unknown {
			card.Remedy = moreTime
		}
	}
	card.Finding = strings.Join(sentences, " ")
	return card
}

func (r *Result) blame(c *culprit) string {
	changes, subject := r.changes(c), "Commit "+describe(c.to)
	if len(c.candidates) > 1 {
		subject = fmt.Sprintf("One of the %d commits from %s to %s", len(c.candidates), describe(c.candidates[0]), describe(c.to))
	}
	text := fmt.Sprintf("%s made %s %s", subject, changes[0].title(), changes[0].words())
	if len(changes) > 1 {
		text += ", and also changed " + report.List(lists.Map(changes[1:], outcome.title), maxNamed)
	}
	if len(c.candidates) > 1 {
		return text + ". Only the last of them can be measured."
	} else if len(c.to.Parents) > 1 {
		return text + ". It is a merge, and no commit that it brings in was found to explain all of that."
	} else if c.merge != nil {
		return text + ". It was merged by " + commits.Short(c.merge.to.Hash) + "."
	}
	return text + "."
}

// account tells of a change that its culprits, if any, do not explain.
func (h *hunt) account() string {
	text := fmt.Sprintf("Over the range, %s became %s", h.title(), h.words())
	rest := "it"
	if h.isBlamed() {
		rest = "the rest"
	}
	switch suspect := h.suspect(); {
	case h.cause() == edited:
		cut := h.known(h.whole())[0]
		return fmt.Sprintf("%s, but only because %s edits the benchmark.", text, describe(h.line[cut.to]))
	case h.cause() == gradual:
		return fmt.Sprintf("%s, and no single commit was found to explain %s: it builds up over many.", text, rest)
	case suspect != nil:
		return fmt.Sprintf("%s. The search led to %s, but %s.", text, describe(suspect.to), suspect.doubts[h.key()].reason)
	}
	return fmt.Sprintf("%s, and the search cannot tell which commit explains %s.", text, rest)
}

func describe(c commits.Commit) string { return commits.Short(c.Hash) + " “" + c.Subject + "”" }

// words says how much better or worse an outcome is, as in "slower, at 0.80× the speed (95% interval 0.75 to 0.85)".
func (o outcome) words() string {
	x := o.Ratio
	if x.Primary && x.Estimator != report.Fieller {
		text := fmt.Sprintf("%s, at %s the speed", map[bool]string{true: "slower", false: "faster"}[o.size > 0], x.SpeedupText())
		if x.Low.Known() {
			text += " (95% interval " + x.IntervalText() + ")"
		}
		return text
	}
	return fmt.Sprintf("%s, going from %s to %s", map[bool]string{true: "worse", false: "better"}[o.size > 0],
		report.Quantity(float64(x.Base.Mean), x.Unit), report.Quantity(float64(x.Head.Mean), x.Unit))
}
