package decide

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/perfnb/perfnb/analysis/compare"
	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/analysis/hypothesis"
	"github.com/perfnb/perfnb/internal/lists"
)

// OnEveryHost is what a statement gains when several hosts measured one of its rows.
const OnEveryHost = ", on every host that measured it"

// statement writes out what the hypothesis says.
func (o *outcome) statement() string {
	text := fmt.Sprintf("The check “%s” passes.", o.Command)
	if o.Kind != hypothesis.Check {
		text = fmt.Sprintf("%s, %s is %s.", o.scope(), o.subject(), o.predicate())
	}
	if o.Title != "" {
		return strings.TrimSuffix(o.Title, ".") + ". " + text
	}
	return text
}

func (o *outcome) scope() string {
	rows := "rows"
	if o.Rows.Pattern != "*" || len(o.Rows.Filters) > 0 {
		rows += " matching " + o.Rows.String()
	}
	count, where := len(o.named)-len(o.omitted), ""
	if len(o.chosen) > len(o.named)-len(o.absent) {
		where = OnEveryHost
	}
	if len(o.lacking) > 0 && !o.incomplete() {
		var covered []int
		for _, p := range o.parts {
			covered = append(covered, p.members...)
		}
		count, rows = len(unique(covered)), rows+" that can be compared"
	}
	switch {
	case o.Quantifier == hypothesis.Geomean:
		return fmt.Sprintf("In the geomean of the %d %s", count, rows)
	case len(o.named) == 1:
		return "In " + o.layout.Whole.Rows[o.named[0]].String() + where
	case count == 1 && len(o.parts) > 0:
		return "In " + o.parts[0].id.String()
	case o.Quantifier == hypothesis.Any:
		return fmt.Sprintf("In at least one of the %d %s%s", count, rows, where)
	}
	return fmt.Sprintf("In each of the %d %s%s", count, rows, where)
}

// example returns a part whose metric and claim the wording can use. If other shards have
// all the rows, it is a placeholder made from the hypothesis alone.
func (o *outcome) example() *part {
	if len(o.parts) > 0 {
		return &o.parts[0]
	}
	return &part{metric: measure.Metric{Name: "the primary metric"}, claim: o.speedups(&compare.Estimate{})}
}

func (o *outcome) subject() string {
	arms := o.arms[0]
	if len(o.arms) > 1 && o.Quantifier == hypothesis.Any {
		arms = "at least one of " + report.List(o.arms, 6)
	} else if len(o.arms) > 1 {
		arms = "each of " + report.List(o.arms, 6)
	}
	if o.Metric != "" || o.IsBound() {
		return cmp.Or(o.Metric, o.example().metric.Name) + " on " + arms
	}
	return arms
}

func (o *outcome) predicate() string {
	other := o.reference
	switch {
	case o.ThanRow != nil && other != "":
		other = fmt.Sprintf("%s is in %s", other, o.ThanRow)
	case o.ThanRow != nil:
		other = fmt.Sprintf("it is in %s", o.ThanRow)
	case o.Metric != "":
		other = "on " + other
	}
	better, worse := "faster", "slower"
	if o.Metric != "" {
		better, worse = "better", "worse"
		if len(o.parts) > 0 && !o.parts[0].metric.HigherIsBetter {
			better, worse = "lower", "higher"
		}
	}
	factor := ""
	if o.Amount > 1 {
		factor = "at least " + hypothesis.Number(o.Amount) + "× "
	}
	switch o.Relation {
	case hypothesis.Faster:
		return fmt.Sprintf("%s%s than %s", factor, better, other)
	case hypothesis.Slower:
		return fmt.Sprintf("%s%s than %s", factor, worse, other)
	case hypothesis.NoSlower:
		return fmt.Sprintf("no more than %s %s than %s", report.Percent(o.Amount), worse, other)
	case hypothesis.Same:
		return fmt.Sprintf("the same as %s, within %s", other, report.Percent(o.Amount))
	case hypothesis.Equal:
		return "exactly as " + other
	case hypothesis.AtMost:
		return "at most " + o.bound()
	default:
		return "at least " + o.bound()
	}
}

func (o *outcome) bound() string {
	return strings.TrimSpace(hypothesis.Number(o.Amount) + " " + cmp.Or(o.Unit, o.example().metric.Unit))
}

// falsifier writes out the observation that would refute the hypothesis.
func (o *outcome) falsifier() string {
	if o.Kind == hypothesis.Check {
		return "The check fails."
	}
	claimed, what, where := o.example().claim, "speedup", ""
	ratio := func(v float64) string { return hypothesis.Number(math.Round(v*1000) / 1000) }
	switch o.Relation {
	case hypothesis.Faster, hypothesis.NoSlower:
		where = "wholly below " + ratio(claimed.low)
	case hypothesis.Slower:
		where = "wholly above " + ratio(claimed.high)
	case hypothesis.Same:
		where = fmt.Sprintf("wholly outside %s to %s", ratio(claimed.low), ratio(claimed.high))
	case hypothesis.Equal:
		where = "wholly on one side of 1"
	case hypothesis.AtMost:
		what, where = "mean", "wholly above "+o.bound()
	case hypothesis.AtLeast:
		what, where = "mean", "wholly below "+o.bound()
	}
	switch {
	case o.family() <= 1:
		return fmt.Sprintf("The %s's interval lies %s.", what, where)
	case o.Quantifier == hypothesis.Any:
		return fmt.Sprintf("Every %s's interval lies %s.", what, where)
	}
	return fmt.Sprintf("Any %s's interval, widened for %d comparisons, lies %s.", what, o.family(), where)
}

// maxCited is how many parts the evidence quotes.
const maxCited = 5

// evidence writes out the figures that gave the hypothesis its result.
func (o *outcome) evidence() string {
	switch {
	case o.Kind == hypothesis.Check && o.check == nil:
		return "The check was not run."
	case o.Kind == hypothesis.Check && o.check.Passed:
		return "The check passed."
	case o.Kind == hypothesis.Check:
		return "The check failed."
	case len(o.parts) == 0 && len(o.absent) > 0:
		return "Its rows belong to other shards."
	case len(o.parts) == 0:
		return "None of its rows could be compared."
	case !slices.ContainsFunc(o.parts, func(p part) bool { return !p.identical() }):
		return "Every arm has the same code and data, so nothing was measured."
	}
	parts, alpha := o.partsWith(o.result), max(o.holdAlpha, o.refuteAlpha)
	if len(parts) == 0 {
		// All are decided, but a row is lacking or the hosts disagree.
		for i := range o.parts {
			parts = append(parts, &o.parts[i])
		}
	}
	switch o.result {
	case report.Holds:
		alpha = o.holdAlpha
	case report.Refuted:
		alpha = o.refuteAlpha
	}
	if len(parts) > maxCited {
		// Quote those that speak most against the claim.
		slices.SortStableFunc(parts, func(a, b *part) int { return cmp.Compare(a.citeOrder(), b.citeOrder()) })
	}
	text := strings.Join(lists.Map(parts[:min(len(parts), maxCited)], func(p *part) string { return o.figure(p, alpha) }), "; ")
	if len(parts) > maxCited {
		text += fmt.Sprintf("; and %d more", len(parts)-maxCited)
	}
	if len(parts) < len(o.parts) {
		verb := map[report.Result]string{report.Holds: "Shown", report.Refuted: "Refuted", report.Undecided: "Undecided"}[o.result]
		text = fmt.Sprintf("%s in %d of %d: %s", verb, len(parts), len(o.parts), text)
	}
	text += "."
	if alpha < max(o.holdAlpha, o.refuteAlpha) {
		text += fmt.Sprintf(" Intervals are widened for %d comparisons.", o.family())
	} else if o.result == report.Undecided && slices.ContainsFunc(parts, func(p *part) bool {
		return p.result == report.Undecided && !p.byMeans && !p.isCensored() && !p.partial && p.claim.test(p.estimate().Interval(alpha)) != report.Undecided
	}) {
		text += fmt.Sprintf(" Among %d comparisons, that could be chance.", o.family())
	}
	if len(o.absent) > 0 {
		text += fmt.Sprintf(" Not covered, as other shards measure them: %s.", report.List(o.absent, 3))
	}
	if len(o.lacking) > 0 {
		text += fmt.Sprintf(" Not covered, for want of one side: %s.", report.List(o.lacking, 3))
	}
	return text + o.rareNote()
}

// citeOrder is lowest for the part that speaks most against the claim.
func (p *part) citeOrder() float64 {
	if p.identical() {
		return math.Inf(1)
	}
	return p.clearance()
}

// figure writes one part's estimate and interval.
func (o *outcome) figure(p *part, alpha float64) string {
	var label string
	if len(o.parts) > 1 || o.incomplete() || len(o.absent) > 0 {
		label = p.id.String()
		if len(o.arms) > 1 {
			label += " on " + p.arm
		}
		label += ": "
	}
	if p.identical() {
		return label + "identical code"
	}
	if p.lost > 0 {
		return fmt.Sprintf("%s%s gave no finite %s", label, report.Plural(p.lost, "run"), p.metric.Name)
	}
	if p.corrected {
		return label + "turns slowed its threads, so its speed itself is only roughly known"
	}
	if p.isCensored() {
		return fmt.Sprintf("%s%s ran too briefly to measure %s", label, report.Plural(p.censored, "process"), p.metric.Name)
	}
	quantity := func(v float64) string { return report.Quantity(v, p.metric.Unit) }
	if p.level != nil {
		label += quantity(p.level.Mean)
		switch i := p.level.Interval(alpha); {
		case math.IsInf(i.High, 1):
			return label + " (too little data for an interval)"
		case quantity(i.Low) != quantity(i.High):
			return fmt.Sprintf("%s (%s to %s)", label, quantity(i.Low), quantity(i.High))
		}
		return label
	}
	row, i := p.ratio.Row(p.id, 0, alpha, 1), p.ratio.Interval(alpha)
	change := quantity(float64(row.Base.Mean)) + " → " + quantity(float64(row.Head.Mean))
	unbounded := i.Low == 0 && math.IsInf(i.High, 1)
	switch {
	case row.Estimator == report.Fieller && o.Quantifier == hypothesis.Geomean:
		return label + "no geomean, because a row measures zero"
	case unbounded:
		return label + row.SpeedupText() + " (too little data for an interval)"
	case o.Quantifier != hypothesis.Geomean && (o.Relation == hypothesis.Equal || i.Low == i.High):
		return label + change
	}
	// The speedup has the digits that it has in the table, whose interval is not widened.
	text := fmt.Sprintf("%s%s (%s)", label, p.ratio.Row(p.id, 0, max(o.holdAlpha, o.refuteAlpha), 1).SpeedupText(), row.IntervalText())
	if p.byMeans {
		means := *p.ratio.Means()
		if p.result != report.Refuted {
			means = means.Plain()
		}
		row = means.Row(p.id, 0, alpha, 1)
		text += fmt.Sprintf(", but %s (%s) by mean cost", row.SpeedupText(), row.IntervalText())
	}
	return text
}
