package verdict

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/perfnb/perfnb/analysis/compare"
	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
)

// statement writes out what the hypothesis says.
func (o *outcome) statement() string {
	text := fmt.Sprintf("The check “%s” passes.", o.command)
	if o.kind != check {
		text = fmt.Sprintf("%s, %s is %s.", o.scope(), o.subject(), o.predicate())
	}
	if o.title != "" {
		return strings.TrimSuffix(o.title, ".") + ". " + text
	}
	return text
}

func (o *outcome) scope() string {
	rows := "rows"
	if o.rows.pattern != "*" || len(o.rows.filters) > 0 {
		rows += " matching " + o.rows.String()
	}
	count, where := len(o.named)-len(o.omitted), ""
	if len(o.chosen) > len(o.named)-len(o.absent) {
		where = ", on every host that measured it"
	}
	if len(o.lacking) > 0 && !o.incomplete() {
		var covered []int
		for _, p := range o.parts {
			covered = append(covered, p.members...)
		}
		count, rows = len(unique(covered)), rows+" that can be compared"
	}
	switch {
	case o.quantifier == rowsGeomean:
		return fmt.Sprintf("In the geomean of the %d %s", count, rows)
	case len(o.named) == 1:
		return "In " + o.layout.Whole.Rows[o.named[0]].String() + where
	case count == 1 && len(o.parts) > 0:
		return "In " + o.parts[0].id.String()
	case o.quantifier == anyRow:
		return fmt.Sprintf("In at least one of the %d %s%s", count, rows, where)
	}
	return fmt.Sprintf("In each of the %d %s%s", count, rows, where)
}

// example returns a part to take words from. Where other shards have all the
// rows it is made up, and knows only what the hypothesis says.
func (o *outcome) example() *part {
	if len(o.parts) > 0 {
		return &o.parts[0]
	}
	return &part{metric: measure.Metric{Name: "the primary metric"}, claim: o.speedups(&compare.Estimate{})}
}

func (o *outcome) subject() string {
	arms := o.arms[0]
	if len(o.arms) > 1 && o.quantifier == anyRow {
		arms = "at least one of " + report.List(o.arms, 6)
	} else if len(o.arms) > 1 {
		arms = "each of " + report.List(o.arms, 6)
	}
	if o.metric != "" || o.isBound() {
		return cmp.Or(o.metric, o.example().metric.Name) + " on " + arms
	}
	return arms
}

func (o *outcome) predicate() string {
	other := o.reference
	switch {
	case o.thanRow != nil && other != "":
		other = fmt.Sprintf("%s is in %s", other, o.thanRow)
	case o.thanRow != nil:
		other = fmt.Sprintf("it is in %s", o.thanRow)
	case o.metric != "":
		other = "on " + other
	}
	better, worse := "faster", "slower"
	if o.metric != "" {
		better, worse = "better", "worse"
		if len(o.parts) > 0 && !o.parts[0].metric.HigherIsBetter {
			better, worse = "lower", "higher"
		}
	}
	factor := ""
	if o.amount > 1 {
		factor = "at least " + number(o.amount) + "× "
	}
	switch o.relation {
	case faster:
		return fmt.Sprintf("%s%s than %s", factor, better, other)
	case slower:
		return fmt.Sprintf("%s%s than %s", factor, worse, other)
	case noSlower:
		return fmt.Sprintf("no more than %s %s than %s", report.Percent(o.amount), worse, other)
	case same:
		return fmt.Sprintf("the same as %s, within %s", other, report.Percent(o.amount))
	case equal:
		return "exactly as " + other
	case atMost:
		return "at most " + o.bound()
	default:
		return "at least " + o.bound()
	}
}

func (o *outcome) bound() string {
	return strings.TrimSpace(number(o.amount) + " " + cmp.Or(o.unit, o.example().metric.Unit))
}

// falsifier writes out the observation that would refute the hypothesis.
func (o *outcome) falsifier() string {
	if o.kind == check {
		return "The check fails."
	}
	claimed, what, where := o.example().claim, "speedup", ""
	ratio := func(v float64) string { return number(math.Round(v*1000) / 1000) }
	switch o.relation {
	case faster, noSlower:
		where = "wholly below " + ratio(claimed.low)
	case slower:
		where = "wholly above " + ratio(claimed.high)
	case same:
		where = fmt.Sprintf("wholly outside %s to %s", ratio(claimed.low), ratio(claimed.high))
	case equal:
		where = "wholly on one side of 1"
	case atMost:
		what, where = "mean", "wholly above "+o.bound()
	case atLeast:
		what, where = "mean", "wholly below "+o.bound()
	}
	switch {
	case o.family() <= 1:
		return fmt.Sprintf("The %s's interval lies %s.", what, where)
	case o.quantifier == anyRow:
		return fmt.Sprintf("Every %s's interval lies %s.", what, where)
	}
	return fmt.Sprintf("Any %s's interval, widened for %d comparisons, lies %s.", what, o.family(), where)
}

// cited is how many parts the evidence quotes.
const cited = 5

// evidence writes out the figures that gave the hypothesis its result.
func (o *outcome) evidence() string {
	switch {
	case o.kind == check && o.check == nil:
		return "The check was not run."
	case o.kind == check && o.check.Passed:
		return "The check passed."
	case o.kind == check:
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
	if len(parts) > cited {
		// Quote those that speak most against the claim.
		slices.SortStableFunc(parts, func(a, b *part) int { return cmp.Compare(a.prominence(), b.prominence()) })
	}
	figures := make([]string, min(len(parts), cited))
	for i := range figures {
		figures[i] = o.figure(parts[i], alpha)
	}
	text := strings.Join(figures, "; ")
	if len(parts) > cited {
		text += fmt.Sprintf("; and %d more", len(parts)-cited)
	}
	if len(parts) < len(o.parts) {
		verb := map[report.Result]string{report.Holds: "Shown", report.Refuted: "Refuted", report.Undecided: "Undecided"}[o.result]
		text = fmt.Sprintf("%s in %d of %d: %s", verb, len(parts), len(o.parts), text)
	}
	text += "."
	if alpha < max(o.holdAlpha, o.refuteAlpha) {
		text += fmt.Sprintf(" Intervals are widened for %d comparisons.", o.family())
	} else if o.result == report.Undecided && slices.ContainsFunc(parts, func(p *part) bool {
		return p.result == report.Undecided && !p.isCensored() && !p.partial && p.claim.test(p.estimate().Interval(alpha)) != report.Undecided
	}) {
		text += fmt.Sprintf(" Among %d comparisons, that could be chance.", o.family())
	}
	if len(o.absent) > 0 {
		text += fmt.Sprintf(" Not covered, as other shards measure them: %s.", report.List(o.absent, 3))
	}
	if len(o.lacking) > 0 {
		text += fmt.Sprintf(" Not covered, for want of one side: %s.", report.List(o.lacking, 3))
	}
	return text
}

// prominence is lowest for the part that speaks most against the claim.
func (p *part) prominence() float64 {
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
	case row.Estimator == report.Fieller && o.quantifier == rowsGeomean:
		return label + "no geomean, because a row measures zero"
	case unbounded:
		return label + row.SpeedupText() + " (too little data for an interval)"
	case o.quantifier != rowsGeomean && (o.relation == equal || i.Low == i.High):
		return label + change
	}
	return fmt.Sprintf("%s%s (%s)", label, row.SpeedupText(), row.IntervalText())
}
