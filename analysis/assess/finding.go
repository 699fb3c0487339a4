package assess

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/analysis/infer"
	"github.com/perfnb/perfnb/internal/lists"
)

// finding writes the one sentence that opens a report: what the rows show, and
// then the reason for the verdict, if there is one.
func (a *Assessment) finding(reason string, skipped int) string {
	rows := make([]report.Ratio, 0, len(a.pairs))
	for i, row := range a.primary() {
		if !a.isControl(a.pairs[i].Row) {
			rows = append(rows, a.asShown(row, a.pairs[i].Estimate))
		}
	}
	if len(rows) == 0 {
		rows = a.primary()
	}
	var text string
	switch {
	case a.emptyShard():
		text = "No row was measured, as there are more shards than rows"
	case len(rows) == 0 && len(a.Set.Arms) > 1:
		text = a.firstWord("No") + " benchmark could be compared"
	case len(rows) > 0 && !slices.ContainsFunc(rows, func(r report.Ratio) bool { return r.Design != report.Identical }):
		text = fmt.Sprintf("%s change does not reach the code or data of the %s, so nothing was timed", a.firstWord("The"),
			strings.TrimPrefix(report.Plural(len(rows)/(len(a.Set.Arms)-1), "benchmark"), "1 "))
	case len(rows) == 0:
		text = fmt.Sprintf("%s was measured alone", a.Set.Arms[0].Name)
	case a.Scorecard.Verdict == report.Pass && len(a.Set.Arms) == 2 && !slices.ContainsFunc(rows, isSettled):
		// The hypotheses hold, so they come first: the doubt is only about the rows.
		text, reason = reason+"; "+a.describeOpen(rows), ""
	case len(rows) == 1:
		text = a.describeOne(rows[0])
	default:
		text = a.describeMany(rows, len(rows) < len(a.pairs))
	}
	text += a.meanCostWorse(rows) + a.otherMetricsWorse()
	if slices.ContainsFunc(a.Set.Warnings, func(w measure.Warning) bool { return w.Code == measure.DifferentOutput }) {
		text += ", but the two print different output, so they may not do the same work"
	}
	if len(a.Scorecard.Unlike) == 0 && slices.ContainsFunc(a.Set.Rows, func(r measure.Row) bool { return r.Unlike != "" && r.Omission == nil }) {
		text += "; the sides may not do the same work, as a benchmark is edited or a submodule missing"
	}
	if a.reasonLeads() {
		text, reason = reason+"; otherwise, "+text, ""
	}
	if others := len(a.Set.Omitted(measure.Added, measure.Skipped, measure.Broken)); others > 0 && a.Set.Design != nil {
		text += fmt.Sprintf("; left out as new, skipped or already broken: %s", report.Plural(others, "benchmark"))
	} else {
		skipped += others
	}
	if skipped > 0 {
		text += fmt.Sprintf("; %s could not be compared", report.Plural(skipped, "other row"))
	} else if slices.ContainsFunc(a.Set.Warnings, func(w measure.Warning) bool { return w.Code == "one-sided" }) {
		text += "; benchmarks that only one side has were left out"
	}
	if excluded := len(a.Set.Omitted(measure.Excluded)); excluded > 0 {
		text += fmt.Sprintf("; the user excluded %s", report.Plural(excluded, "row"))
	}
	if reason != "" {
		text += "; " + reason
	}
	if slices.ContainsFunc(a.Set.Warnings, func(w measure.Warning) bool { return w.Code == "builds-differ" }) {
		text += "; the hosts did not measure identical builds"
	}
	return text + "."
}

// reasonLeads reports whether the finding opens with the reason for the verdict, as it
// does when a benchmark failed or is missing.
func (a *Assessment) reasonLeads() bool {
	return len(a.Set.Omitted(measure.Failing, measure.Missing)) > 0
}

// firstWord returns the word that starts the account of the rows, in lower case if the reason leads.
func (a *Assessment) firstWord(word string) string {
	if a.reasonLeads() {
		return strings.ToLower(word)
	}
	return word
}

// otherMetricsWorse is a clause that names each metric which is confirmed worse
// without being the primary one, or "" if there is none.
func (a *Assessment) otherMetricsWorse() string {
	confirmed := func(r report.Ratio) bool { return r.Confirmed && r.Finding == report.Slower }
	if !slices.ContainsFunc(a.Results.Rows[len(a.pairs):], confirmed) {
		return ""
	}
	slower, echoes := map[string]bool{}, a.echoes()
	for _, row := range a.primary() {
		slower[a.label(row)] = confirmed(row)
	}
	worse := lists.Filter(a.Results.Rows[len(a.pairs):], func(row report.Ratio) bool {
		return confirmed(row) && (!slower[a.label(row)] || !echoes(row)) && row.Name != measure.ControlRow
	})
	text := ""
	for _, rows := range lists.Group(worse, func(row report.Ratio) string { return row.Metric }) {
		worst, verb := slices.MinFunc(rows, report.ByImportance), "rose"
		if worst.HigherIsBetter {
			verb = "fell"
		}
		amount := func(side report.Side) string {
			if worst.Unit == worst.Metric {
				return report.Quantity(float64(side.Mean), "")
			}
			return report.Quantity(float64(side.Mean), worst.Unit)
		}
		text += fmt.Sprintf("; %s %s from %s to %s", worst.Metric, verb, amount(worst.Base), amount(worst.Head))
		if len(a.pairs) > 1 {
			text += " in " + a.label(worst)
		}
		if len(rows) > 1 {
			text += ", and is worse in " + report.Plural(len(rows)-1, "more row")
		}
	}
	return text
}

func isSettled(r report.Ratio) bool { return r.Finding == report.Same || r.Confirmed }

// describeOpen is a clause about rows of which none is settled.
func (a *Assessment) describeOpen(rows []report.Ratio) string {
	r := rows[0]
	text := fmt.Sprintf("whether %s and %s differ", r.Head.Arm, r.Base.Arm)
	if !slices.ContainsFunc(rows, func(other report.Ratio) bool { return other.Metric != r.Metric }) {
		text += " in " + r.Metric
	}
	text += " is left open"
	if len(rows) > 1 {
		// Their geomean may be settled all the same.
		text += " for each of " + report.Plural(len(rows), "row")
	} else if r.Low.Known() {
		text += fmt.Sprintf(" (speedup %s, %s interval %s)", r.SpeedupText(), a.confidence(), r.IntervalText())
	}
	return text
}

// asSlowdown turns a ratio over, so that 0.5 reads as 2× slower.
func asSlowdown(r report.Ratio) report.Ratio {
	r.Speedup, r.Low, r.High = 1/r.Speedup, 1/r.High, 1/r.Low
	return r
}

func (a *Assessment) describeOne(r report.Ratio) string {
	interval := func(r report.Ratio) string { return a.confidence() + " interval " + r.IntervalText() }
	head, base := r.Head.Arm, r.Base.Arm
	switch {
	case r.Finding == report.Same:
		return fmt.Sprintf("%s is the same as %s within %s (speedup %s, %s)", head, base, report.Percent(a.Options.Margin), r.SpeedupText(), interval(r))
	case r.Confirmed && r.Finding == report.Faster:
		return fmt.Sprintf("%s is %s faster than %s (%s)", head, r.SpeedupText(), base, interval(r))
	case r.Confirmed && r.Finding == report.Slower:
		return fmt.Sprintf("%s is %s slower than %s (%s)", head, asSlowdown(r).SpeedupText(), base, interval(asSlowdown(r)))
	case r.Confirmed:
		return fmt.Sprintf("%s differs from %s by a ratio of %s (%s)", head, base, r.SpeedupText(), interval(r))
	case !r.Low.Known():
		return fmt.Sprintf("%s is too little data to tell whether %s and %s differ", a.firstWord("There"), head, base)
	}
	return fmt.Sprintf("%s data does not settle whether %s and %s differ (speedup %s, %s)", a.firstWord("The"), head, base, r.SpeedupText(), interval(r))
}

func (a *Assessment) describeMany(rows []report.Ratio, besideControls bool) string {
	rows = lists.Map(rows, func(r report.Ratio) report.Ratio {
		switch {
		case r.Finding != report.Same && !r.Confirmed:
			r.Finding = report.Unclear
		case r.Finding == report.Slower:
			r = asSlowdown(r)
		}
		return r
	})
	subject, noun := a.Set.Arms[1].Name+" is", "row"
	if len(a.Set.Arms) > 2 {
		subject, noun = a.firstWord("Against")+" "+a.Set.Arms[0].Name+", the other arms are", "comparison"
	}
	if besideControls {
		noun = "treated " + noun
	}
	var clauses []string
	for _, finding := range []report.Finding{report.Slower, report.Faster, report.Changed, report.Same, report.Unclear} {
		group := lists.Filter(rows, func(r report.Ratio) bool { return r.Finding == finding })
		count := report.Digits(float64(len(group)), 1)
		switch {
		case len(group) == 0:
			continue
		case len(group) == 2 && len(rows) == 2:
			count = "both " + noun + "s"
		case len(group) == len(rows):
			count = "all " + report.Plural(len(rows), noun)
		case len(clauses) == 0:
			count += " of " + report.Plural(len(rows), noun)
		}
		switch finding {
		case report.Same:
			clauses = append(clauses, fmt.Sprintf("the same within %s in %s", report.Percent(a.Options.Margin), count))
		case report.Unclear:
			clauses = append(clauses, a.unsettled(group)+" in "+count)
		default:
			clauses = append(clauses, fmt.Sprintf("%s in %s (%s)", finding, count, a.describeSizes(finding, group)))
		}
	}
	return subject + " " + report.List(clauses, len(clauses))
}

// unsettled describes rows without a finding. After a PASS they may be known not to be
// much slower. After a FAIL, measuring may have stopped before they had an interval.
func (a *Assessment) unsettled(group []report.Ratio) string {
	screened, bounded := 0, true
	for _, r := range group {
		bounded = bounded && float64(r.Low) >= 1/(1+a.Options.Margin)
		if r.Rounds < infer.FirstLook {
			screened++
		}
	}
	if a.Scorecard.Verdict == report.Pass && bounded {
		return "no more than " + report.Percent(a.Options.Margin) + " slower"
	}
	if a.Scorecard.Verdict == report.Fail && a.Set.Design != nil && a.Set.Design.Stopped == measure.Settled && 2*screened > len(group) {
		return "only screened"
	}
	return "inconclusive"
}

// describeSizes names the worst regressions, or one or two other changed rows, or else
// gives their range.
func (a *Assessment) describeSizes(finding report.Finding, group []report.Ratio) string {
	const maxRegressions = 5
	slices.SortStableFunc(group, func(x, y report.Ratio) int { return cmp.Compare(x.Speedup, y.Speedup) })
	if finding == report.Slower {
		slices.Reverse(group)
	} else if len(group) > 2 {
		return fmt.Sprintf("by %s to %s", group[0].SpeedupText(), group[len(group)-1].SpeedupText())
	}
	names := lists.Map(group, func(r report.Ratio) string { return a.label(r) + " by " + r.SpeedupText() })
	if len(names) > maxRegressions {
		return report.List(names, maxRegressions)
	}
	return strings.Join(names, ", ")
}

// label names a comparison, with its arm if there are several.
func (a *Assessment) label(r report.Ratio) string {
	if len(a.Set.Arms) > 2 {
		return r.Label() + " on " + r.Head.Arm
	}
	return r.Label()
}

// confidence writes the intervals' level, such as "95%".
func (a *Assessment) confidence() string { return fmt.Sprintf("%.4g%%", 100*(1-a.Options.Alpha)) }
