package timeline

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/analysis/show"
	"github.com/perfnb/perfnb/internal/lists"
)

// doubt is a reason why the gate cannot pass.
type doubt struct{ reason, remedy string }

func (a *Analysis) judge() *report.Scorecard {
	card := &report.Scorecard{Hypotheses: []report.Score{}, Finding: a.overview()}
	if !a.options.Gate {
		return card
	}
	margin, recent := report.Percent(a.options.Margin), a.recentCommits()
	score := report.Score{
		ID: "no-regression", Kind: "claim", Result: report.Holds,
		Statement: fmt.Sprintf("No row stepped to more than %s slower in %s.", margin, recent),
		Falsifier: fmt.Sprintf("A step whose whole interval is more than %s slower, and that no later step undid.", margin),
		Evidence:  fmt.Sprintf("No such step was found in %s.", report.Plural(len(a.rows), "row")),
	}
	card.Verdict = report.Pass
	regressions, doubts := a.regressions()
	switch doubts = append(doubts, a.doubts()...); {
	case len(regressions) > 0:
		card.Verdict, score.Result = report.Fail, report.Refuted
		card.Finding = fmt.Sprintf("%s got slower in %s. %s.", report.Plural(len(regressions), "row"), recent, a.sentence(regressions[0]))
		score.Evidence = report.List(lists.Map(regressions, a.sentence), 3) + "."
	case len(doubts) > 0:
		card.Verdict, score.Result = report.Inconclusive, report.Undecided
		card.Finding, card.Remedy = doubts[0].reason+".", doubts[0].remedy
		score.Evidence = report.List(lists.Map(doubts, func(d doubt) string { return d.reason }), 3) + "."
	default:
		card.Finding = fmt.Sprintf("No slowdown of more than %s was found in %s. %s", margin, recent, card.Finding)
	}
	card.Hypotheses = append(card.Hypotheses, score)
	return card
}

func (a *Analysis) recentCommits() string {
	if n := min(a.options.Recent, len(a.history.Commits)); n > 1 {
		return "the last " + report.Plural(n, "commit")
	}
	return "the last commit"
}

// overview says what the history holds, and which step matters most.
func (a *Analysis) overview() string {
	size := fmt.Sprintf("%s over %s", report.Plural(len(a.rows), "row"), report.Plural(len(a.history.Commits), "commit"))
	changes, drifts := a.changes(), ""
	if n := len(lists.Filter(a.rows, func(r *analysed) bool { return len(r.drifts) > 0 })); n > 0 {
		drifts = report.Plural(n, "row") + " drifted, with no one commit to blame."
	}
	if len(changes) == 0 {
		return show.Join(" ", "No step was found in "+size+".", drifts)
	}
	verb := map[bool]string{true: " was", false: " were"}[len(changes) == 1]
	return show.Join(" ", fmt.Sprintf("%s%s found in %s. The latest: %s.", report.Plural(len(changes), "step"), verb, size, a.sentence(changes[0])), drifts)
}

// sentence describes a step.
func (a *Analysis) sentence(c change) string {
	text := fmt.Sprintf("%s %s at ", c.row.label(), c.words())
	if a.isVague(c) {
		text += "or near "
	}
	return text + a.commitAt(c.row, c.At).label()
}

// words gives a change's size and direction, as in "got 12% slower".
func (c change) words() string {
	x, size := c.ratio(), math.Expm1(math.Abs(c.Size))
	if !x.Speedup.Known() || x.Speedup == 0 || x.Finding == report.Changed {
		unit := c.row.Metric.Unit
		return "went from " + report.Quantity(c.before(), unit) + " to " + report.Quantity(c.row.level(c.At), unit)
	} else if size >= 1 {
		return "got " + report.Digits(1+size, 3) + "× " + x.FindingText()
	}
	return "got " + report.Percent(math.Round(size*1000)/1000) + " " + x.FindingText()
}

// before is the level that the change left, under the setup that followed it.
func (c change) before() float64 {
	for i := c.At - 1; i >= max(0, c.At-100); i-- {
		if c.row.Setups[i] == c.row.Setups[c.At] {
			return c.row.level(i)
		}
	}
	return c.row.level(c.At - 1)
}

// regressions returns the rows' recent slowdowns that exceed the margin, the worst first,
// and doubts for those that may.
func (a *Analysis) regressions() (found []change, doubts []doubt) {
	limit := -math.Log1p(a.options.Margin)
	for _, r := range a.rows {
		// A slowdown counts together with all that followed it.
		var net, worst change
		for _, c := range slices.Backward(lists.Filter(r.changes, a.isRecent)) {
			c.Size, c.Reach = c.Size+net.Size, math.Hypot(c.Reach, net.Reach)
			if net = c; c.gain() < 0 && !r.Metric.Neutral && (worst.row == nil || c.gain()+c.Reach < worst.gain()+worst.Reach) {
				worst = c
			}
		}
		switch {
		case worst.row == nil:
		case worst.gain()+worst.Reach < limit:
			found = append(found, worst)
		case worst.gain()-worst.Reach < limit && worst.gain()+worst.Reach < 0:
			doubts = append(doubts, doubt{a.sentence(worst) + ", which may or may not exceed the margin", "More commits will narrow its interval."})
		}
	}
	return found, doubts
}

// Unfinished is the code of a warning that commits which were to be measured are missing.
const Unfinished = "shards-missing"

// doubts lists what could hide a recent slowdown.
func (a *Analysis) doubts() (doubts []doubt) {
	h, limit := a.history, -math.Log1p(a.options.Margin)
	newest := len(h.Commits) - 1
	for _, w := range h.Warnings {
		if w.Code == Unfinished {
			doubts = append(doubts, doubt{strings.TrimSuffix(w.Message, "."), w.Remedy})
		}
	}
	for _, f := range h.Failures {
		// A benchmark that never worked hides nothing.
		if f.Commit == newest && (f.Row == "" || slices.ContainsFunc(a.rows, func(r *analysed) bool { return r.String() == f.Row })) {
			doubts = append(doubts, doubt{
				strings.TrimSpace(fmt.Sprintf("The newest commit, %s, could not be measured %s", h.Commits[newest].label(), map[bool]string{true: "in " + f.Row}[f.Row != ""])),
				"Mend it in a later commit or, if the cause lay elsewhere, measure it again (`perfnb history run` needs --retry).",
			})
		}
	}
	judged := lists.Filter(a.rows, func(r *analysed) bool { return !r.Metric.Neutral })
	if !slices.ContainsFunc(judged, func(r *analysed) bool { return !r.TooShort && int(r.Commits[len(r.Commits)-1]) == newest }) {
		if len(judged) == 0 && len(a.rows) > 0 {
			return append(doubts, doubt{"No row says whether more or less is better", `Give the values a unit, or a "better" column that says lower or higher.`})
		}
		doubts = append(doubts, doubt{"No row of the newest commit has enough points to show a step", "Add more commits."})
	}
	for _, r := range judged {
		last := len(r.Values) - 1
		lone := change{row: r}
		if lone.At, lone.Size = last, math.Log(max(r.Values[last], r.zero))-r.Levels[last]; int(r.Commits[last]) == newest && slices.Contains(r.Outliers, last) && lone.gain() < limit {
			doubts = append(doubts, doubt{
				fmt.Sprintf("%s is far slower at the newest commit, %s, but that may be an outlier", r.label(), h.Commits[newest].label()),
				"Another result, for this commit or the next, will tell.",
			})
		}
		for _, c := range lists.Filter(r.shifts, a.isRecent) {
			was, is := h.Setups[r.Setups[c.At-1]], h.Setups[r.Setups[c.At]]
			if c.gain() < limit && was.Reference == is.Reference {
				doubts = append(doubts, doubt{
					fmt.Sprintf("%s, where more than the code changed (%s)", a.sentence(c), was.difference(is)),
					"To tell the two apart, add a result for " + a.commitAt(r, c.Before).label() + " that was measured in the new way.",
				})
			}
		}
	}
	return doubts
}
