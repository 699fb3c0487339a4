package assess

import (
	"fmt"
	"math"
	"slices"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/analysis/verdict"
	"github.com/perfnb/perfnb/internal/lists"
)

// gateAnswer says in plain words what --fail-on slower found, or "" if that did not give the
// verdict. Whole says that there is no other reason for the verdict.
func (a *Assessment) gateAnswer() (text string, whole bool) {
	gate, _ := verdict.Gate("slower") // It is a known way.
	at := slices.IndexFunc(a.decided, func(h verdict.Hypothesis) bool { return h.String() == gate[0].String() })
	if at < 0 || len(a.Set.Arms) != 2 {
		return "", false
	}
	card, margin := a.Scorecard, report.Percent(a.Options.Margin)
	score := card.Hypotheses[at]
	whole = len(card.Hypotheses) == 1 && len(card.Unlike) == 0 && len(a.Set.MissingShards()) == 0
	open := len(lists.Filter(score.Rows, func(r report.RowResult) bool { return r.Result == report.Undecided }))
	switch {
	case card.Verdict == report.Pass && len(score.Rows) > 0:
		return fmt.Sprintf("A slowdown of more than %s%s is ruled out.", margin, gatedMetric(score)), whole
	case card.Verdict == report.Fail && score.Result == report.Refuted:
		return fmt.Sprintf("There is a slowdown of more than the %s that is allowed.", margin), whole
	case card.Verdict != report.Inconclusive || score.Result != report.Undecided || open == 0:
		return "", false
	}
	text = fmt.Sprintf("No slowdown of more than %s was shown, but the data cannot rule one out", margin)
	noun := "benchmark"
	if len(a.across) > 0 {
		noun = "comparison"
	}
	if len(score.Rows) > 1 {
		text += fmt.Sprintf(" in %s of %s", report.Count(open).Text, report.Plural(len(score.Rows), noun))
	}
	if bound := a.slowdownRuledOut(); bound > a.Options.Margin && bound < 1 {
		text += fmt.Sprintf(". One of more than %s is ruled out", report.Percent(bound))
	}
	return text + ".", whole
}

// gatedMetric names the one metric of a gate's rows, unless that is their time. Others may be worse.
func gatedMetric(score report.Score) string {
	name := score.Rows[0].Metric
	if name == "time" || slices.ContainsFunc(score.Rows, func(r report.RowResult) bool { return r.Metric != name }) {
		return ""
	}
	return " in " + name
}

// slowdownRuledOut returns the least whole percentage that no row's interval reaches, as a
// fraction. It is NaN if some row cannot be bounded.
func (a *Assessment) slowdownRuledOut() float64 {
	least := 1.0
	for i, row := range a.primary() {
		pair := a.pairs[i]
		lost := slices.ContainsFunc(a.Set.Rows[pair.Row].Series, func(s measure.Series) bool { return s.Lost > 0 })
		switch {
		case lost || pair.Estimate.Censored || len(a.Set.MissingShards()) > 0 || len(a.Scorecard.Unlike) > 0:
			return math.NaN()
		case row.Design == report.Identical:
		case row.Means != nil:
			least = min(least, float64(row.Low), row.Means.Low)
		default:
			least = min(least, float64(row.Low))
		}
	}
	return math.Ceil(100*(1/least-1)) / 100
}
