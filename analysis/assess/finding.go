package assess

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/analysis/decide"
	"github.com/perfnb/perfnb/internal/analysis/infer"
	"github.com/perfnb/perfnb/internal/analysis/show"
	"github.com/perfnb/perfnb/internal/lists"
)

// finding writes the sentences that open a report: what the rows show, and
// the reason for the verdict, if there is one.
func (a *Assessment) finding(reason string, skipped int) string {
	rows, controls := make([]shownRow, 0, len(a.pairs)), []shownRow{}
	for i, row := range a.primary() {
		if shown := a.asShown(row, a.pairs[i].Estimate); a.isControl(a.pairs[i].Row) {
			controls = append(controls, shown)
		} else {
			rows = append(rows, shown)
		}
	}
	if len(rows) == 0 {
		rows, controls = controls, nil
	}
	var lead, text string
	if reason = startSentence(reason); a.reasonLeads() {
		lead, reason = reason+"; otherwise, ", ""
	} else if answer, whole := a.gateAnswer(); whole {
		lead, reason = answer+" ", ""
	} else if answer != "" {
		lead = answer + " "
	} else if a.Scorecard.Verdict != report.Pass && reason != "" { // The rows may all look well.
		lead, reason = reason+". ", ""
	}
	switch {
	case a.emptyShard():
		text = "No row was measured, as there are more shards than rows"
	case len(rows) == 0 && len(a.Set.Arms) > 1:
		text = a.firstWord("No") + " benchmark could be compared"
	case len(rows) > 0 && !slices.ContainsFunc(rows, func(r shownRow) bool { return r.Design != report.Identical }):
		text = fmt.Sprintf("%s change does not reach the code or data of the %s, so nothing was timed", a.firstWord("The"),
			strings.TrimPrefix(report.Plural(len(rows)/(len(a.Set.Arms)-1), "benchmark"), "1 "))
	case len(rows) == 0:
		text = fmt.Sprintf("%s was measured alone", a.Set.Arms[0].Name)
	case a.Scorecard.Verdict == report.Pass && len(a.Set.Arms) == 2 && !slices.ContainsFunc(rows, isSettled):
		// The hypotheses hold, so they come first: the doubt is only about the rows.
		text, reason = show.Join(". ", reason, a.describeOpen(rows)), ""
	case len(rows) == 1:
		text = a.describeOne(rows[0])
	default:
		text = a.describeMany(rows, len(controls))
	}
	text += a.meanCostWorse(rows) + a.otherMetricsWorse()
	if slices.ContainsFunc(a.Set.Warnings, func(w measure.Warning) bool { return w.Code == measure.DifferentOutput }) {
		text += ", but the two print different output, so they may not do the same work"
	}
	if len(a.Scorecard.Unlike) == 0 && slices.ContainsFunc(a.Set.Rows, func(r measure.Row) bool { return r.Unlike != "" && r.Omission == nil }) {
		text += "; the sides may not do the same work, as a benchmark is edited or a submodule missing"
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
	if waiting := len(decide.Waiting(a.Set)); waiting > 0 {
		text += fmt.Sprintf("; the run ended before measuring %s", report.Plural(waiting, "other benchmark"))
	}
	if excluded := len(a.Set.Omitted(measure.Excluded)); excluded > 0 {
		text += fmt.Sprintf("; the user excluded %s", report.Plural(excluded, "row"))
	}
	if slices.ContainsFunc(a.Set.Warnings, func(w measure.Warning) bool { return w.Code == "builds-differ" }) {
		text += "; the hosts did not measure identical builds"
	}
	return lead + show.Join(". ", text, a.overall(), a.acrossText(), reason) + "."
}

// startSentence gives a capital to a reason that starts with a word of ours, and not with a name.
func startSentence(reason string) string {
	if strings.HasPrefix(reason, "the ") || strings.HasPrefix(reason, "all ") {
		return strings.ToUpper(reason[:1]) + reason[1:]
	}
	return reason
}

// overall is a sentence about the geomean of all the rows, or "" if there is no such one.
func (a *Assessment) overall() string {
	geomeans := a.Results.Geomeans
	if len(geomeans) != 1 || len(a.Set.Arms) != 2 || !geomeans[0].Low.Known() || !geomeans[0].High.Known() || !geomeans[0].Primary {
		return ""
	}
	g := geomeans[0]
	return fmt.Sprintf("In the geometric mean of %s, %s has %s", report.Plural(len(g.Members), "benchmark"), g.Head.Arm, a.speed(shownRow{Ratio: g}))
}

// speed gives a row's speedup and its doubt, in the table's own figures.
func (a *Assessment) speed(r shownRow) string {
	text := r.SpeedupText() + " the speed"
	if r.byMeans {
		text += " by mean cost"
	}
	if r.Low.Known() {
		text += fmt.Sprintf(" (%s interval %s)", a.confidence(), r.IntervalText())
	}
	return text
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
	if !slices.ContainsFunc(a.Results.Rows[len(a.pairs):], isRegression) {
		return ""
	}
	slower, echoes := map[string]bool{}, a.echoes()
	for _, row := range a.primary() {
		slower[a.label(row)] = isRegression(row)
	}
	worse := lists.Filter(a.Results.Rows[len(a.pairs):], func(row report.Ratio) bool {
		return isRegression(row) && (!slower[a.label(row)] || !echoes(row)) && row.Name != measure.ControlRow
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
		what, per := worst.Metric, ""
		if what == "allocs/op" {
			what, per = "allocations", " an operation"
		}
		text += fmt.Sprintf("; %s %s from %s to %s%s", what, verb, amount(worst.Base), amount(worst.Head), per)
		if len(a.pairs) > 1 {
			text += " in " + a.label(worst)
		}
		if len(rows) > 1 {
			text += ", and is worse in " + report.Plural(len(rows)-1, "more row")
		}
	}
	return text
}

func isSettled(r shownRow) bool { return r.Finding == report.Same || r.Confirmed }

// describeOpen is a clause about rows of which none is settled.
func (a *Assessment) describeOpen(rows []shownRow) string {
	r := rows[0]
	text := fmt.Sprintf("Whether %s and %s differ", r.Head.Arm, r.Base.Arm)
	if !slices.ContainsFunc(rows, func(other shownRow) bool { return other.Metric != r.Metric }) {
		text += " in " + r.Metric
	}
	text += " is left open"
	if len(rows) > 1 {
		// Their geomean may be settled all the same.
		text += " for each of " + report.Plural(len(rows), "benchmark")
	} else if r.Low.Known() {
		text += fmt.Sprintf(" (speedup %s, %s interval %s)", r.SpeedupText(), a.confidence(), r.IntervalText())
	}
	return text
}

func (a *Assessment) describeOne(r shownRow) string {
	head, base, speed := r.Head.Arm, r.Base.Arm, a.speed(r)
	switch {
	case r.Finding == report.Same:
		return fmt.Sprintf("%s is the same as %s within %s, at %s", head, base, report.Percent(a.Options.Margin), speed)
	case r.Confirmed && r.Finding != report.Changed:
		return fmt.Sprintf("%s is %s than %s, at %s", head, r.Finding, base, speed)
	case r.Confirmed:
		return fmt.Sprintf("%s differs from %s by a ratio of %s (%s interval %s)", head, base, r.SpeedupText(), a.confidence(), r.IntervalText())
	case !r.Low.Known():
		return fmt.Sprintf("%s is too little data to tell whether %s and %s differ", a.firstWord("There"), head, base)
	}
	return fmt.Sprintf("%s data does not settle whether %s and %s differ: %s has %s", a.firstWord("The"), head, base, head, speed)
}

// describeMany counts the rows by the findings that the table gives them.
func (a *Assessment) describeMany(rows []shownRow, controls int) string {
	subject, noun := a.firstWord("Against")+" "+a.Set.Arms[0].Name+", "+a.Set.Arms[1].Name+" is", "benchmark"
	if len(a.Set.Arms) > 2 {
		subject, noun = a.firstWord("Against")+" "+a.Set.Arms[0].Name+", the other arms are", "comparison"
	} else if len(a.across) > 0 { // each host's copy of a benchmark is counted
		noun = "comparison"
	}
	var clauses []string
	var detail string
	for _, kind := range []struct {
		finding report.Finding
		settled bool
	}{
		{report.Slower, true}, {report.Faster, true}, {report.Changed, true}, {report.Same, true},
		{report.Slower, false}, {report.Faster, false}, {report.Changed, false}, {report.Unclear, false},
	} {
		group := lists.Filter(rows, func(r shownRow) bool { return r.Finding == kind.finding && isSettled(r) == kind.settled })
		count := report.Count(len(group)).Text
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
		slices.SortStableFunc(group, func(x, y shownRow) int { return cmp.Compare(x.Speedup, y.Speedup) })
		clause := fmt.Sprintf("%s in %s", kind.finding, count)
		switch {
		case kind.finding == report.Same:
			clause = fmt.Sprintf("the same within %s in %s", report.Percent(a.Options.Margin), count)
		case kind.finding == report.Unclear:
			clause = a.unsettled(group) + " in " + count
		case !kind.settled:
			clause = "possibly " + clause
		case kind.finding == report.Slower:
			detail = a.describeRegressions(group)
		case len(group) == 1:
			clause += fmt.Sprintf(" (%s: %s the speed)", a.label(group[0].Ratio), group[0].SpeedupText())
		default:
			clause += fmt.Sprintf(" (%s to %s the speed)", group[0].SpeedupText(), group[len(group)-1].SpeedupText())
		}
		clauses = append(clauses, clause)
	}
	text := subject + " " + report.List(clauses, len(clauses))
	if controls > 0 {
		text += ", not counting " + report.Plural(controls, "control")
	}
	return show.Join(". ", text, detail)
}

// unsettled describes rows without a finding. After a PASS they may be known not to be
// much slower. Measuring may also have stopped before they had an interval.
func (a *Assessment) unsettled(group []shownRow) string {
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
	if a.Set.Design != nil && 2*screened > len(group) {
		return "only briefly measured"
	}
	return "too noisy to judge"
}

// describeRegressions names the first of some slower rows, which are in order of speedup.
func (a *Assessment) describeRegressions(group []shownRow) string {
	const maxNamed = 2
	worst := a.label(group[0].Ratio) + ": " + a.speed(group[0])
	if len(group) == 1 {
		return "The slowdown is in " + worst
	}
	next := lists.Map(group[1:], func(r shownRow) string { return fmt.Sprintf("%s (%s)", a.label(r.Ratio), r.SpeedupText()) })
	return "The worst slowdown is in " + worst + ", followed by " + report.List(next, maxNamed)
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
