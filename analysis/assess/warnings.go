package assess

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/perfnb/perfnb/analysis/internal/noise"
	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/analysis/verdict"
	"github.com/perfnb/perfnb/internal/analysis/decide"
	"github.com/perfnb/perfnb/internal/analysis/infer"
	"github.com/perfnb/perfnb/internal/analysis/show"
	"github.com/perfnb/perfnb/internal/lists"
)

// warnings gathers every doubt about the results. skipped names the rows that
// could not be compared.
func (a *Assessment) warnings(skipped []string, ruling *decide.Ruling, patterns []measure.Warning) []measure.Warning {
	warnings := slices.Concat(a.shardWarnings(), a.Set.Warnings)
	add := func(present bool, code, message, remedy string) {
		if present {
			warnings = append(warnings, measure.Warning{Code: code, Message: message, Remedy: remedy})
		}
	}
	var disagree, controls []string
	var betweenRuns []float64
	unconfirmed := 0
	for i, row := range a.primary() {
		pair := a.pairs[i]
		if row.BetweenRuns > 0 && row.Estimator == report.Delta && row.Low.Known() {
			betweenRuns = append(betweenRuns, row.BetweenRuns)
		}
		if meansDisagree(row, a.Options.Margin) {
			disagree = append(disagree, fmt.Sprintf("%s (%.2f× against %s)", a.label(row), row.Means.Speedup, row.SpeedupText()))
		}
		if !row.Confirmed && row.Finding != report.Same && row.Finding != report.Unclear {
			unconfirmed++
		}
		if row.Confirmed && a.isControl(pair.Row) && len(a.controls) == 0 {
			controls = append(controls, a.label(row))
		}
	}
	add(len(a.Set.Omitted(measure.Added)) > 0 && a.Set.Design != nil, "added", "The benchmarks that "+a.Set.Arms[0].Name+" lacks were not measured.",
		"Between revisions, --copy-benchmarks (in Go, CopyBenchmarks) runs them on both.")
	for _, row := range a.Set.Omitted(measure.Added, measure.Missing) {
		if a.Set.Design == nil {
			skipped = append(skipped, fmt.Sprintf("%s (%s)", row, strings.TrimPrefix(row.Omission.Detail, "is ")))
		}
	}
	add(len(skipped) > 0, "one-sided", fmt.Sprintf("Not compared: %s.", report.List(skipped, 10)),
		"No finding or hypothesis covers these rows. Check whether they were renamed, added or removed.")
	waiting := lists.Map(decide.Waiting(a.Set), func(row *measure.Row) string { return row.String() })
	add(len(waiting) > 0, "not-measured", fmt.Sprintf("The run ended before measuring %s.", report.List(waiting, 5)), "--extend measures them.")
	add(len(controls) > 0, "control-differs", "The control, which runs the same code on every arm, shows a difference.",
		"Distrust differences of that size, and measure again.")
	add(a.Set.Design == nil && len(a.pairs) > len(betweenRuns), "unpaired",
		"The sides were measured separately, so the intervals allow only for such drift of the host as shows within a side.",
		"`perfnb ab` interleaves the sides, which cancels drift.")
	add(len(betweenRuns) > 0, "one-process",
		fmt.Sprintf("In %s each side is one process or a summary, so the intervals are widened for runs that differ by about %.0f%%.",
			report.Plural(len(betweenRuns), "row"), 100*infer.Median(betweenRuns)),
		"For narrower ones, run the benchmarks several times and give every file of a side, or use `perfnb ab`.")
	add(len(disagree) > 0, "means-disagree",
		fmt.Sprintf("The ratio of arithmetic means tells another story than the geometric one: %s.", report.List(disagree, 3)),
		"A few slow processes weigh on the total time, and the findings count them. Look at the distribution to find their cause.")
	add(unconfirmed > 0, "unconfirmed",
		fmt.Sprintf("A finding with a question mark (%d here) could be chance among %s.", unconfirmed, report.Plural(decide.Family(a.Set, a.pairs), "comparison")),
		"Measure those rows for longer before acting on them.")
	if message := a.undecided(); message != "" && len(a.Options.Hypotheses) == 0 {
		var needed time.Duration
		if a.Set.Design != nil {
			needed = decide.TimeToSettle(a.Set, ruling.Open())
		}
		if needed > 0 { // the remedy gives the time for all the rows
			message = strings.Replace(message, " ("+show.Time(needed)+")", "", 1)
		}
		add(true, "undecided", message, ruling.MoreData(needed)+" Or widen --margin (in Go, Margin).")
	}
	if design := a.Set.Design; design != nil {
		withdrawn := a.withdrawn()
		add(design.Stopped == "", "cut-short", "The experiment was cut short.", "The intervals are still valid. Finish it "+decide.ByResuming+".")
		add(design.Interrupted, "interrupted", "The fixed count of rounds was finished after an interruption, when its results could be seen.",
			"The intervals allow for that look, and are wider for it. For plain t intervals, measure again without a break.")
		add(len(withdrawn) > 0, "withdrawn", fmt.Sprintf("Declared for these measurements and since withdrawn: %s.", report.List(withdrawn, 5)),
			"The verdict does not cover them. Say why they were dropped.")
	}
	warming := noise.StillWarming(a.Set)
	if len(warming) > 0 {
		// Warm-up is the trend, and its warning has the better remedy.
		patterns = slices.DeleteFunc(patterns, func(w measure.Warning) bool { return w.Code == "trend" })
	}
	// Both sides' files may give the same warning.
	return lists.AddNew(nil, slices.Concat(warnings, a.flagWarning(), warming, patterns)...)
}

// undecided says which rows are inconclusive and what they need, or "" if none is.
func (a *Assessment) undecided() string {
	rows := lists.Filter(a.primary(), func(r report.Ratio) bool { return r.Finding == report.Unclear })
	switch len(rows) {
	case 0:
		return ""
	case 1:
		return fmt.Sprintf("%s is inconclusive. %s", a.label(rows[0]), rows[0].Remedy)
	}
	return fmt.Sprintf("%s are inconclusive. For the first, %s: %s", report.Plural(len(rows), "row"), a.label(rows[0]), rows[0].Remedy)
}

// withdrawn returns the declarations that no present hypothesis stands for.
func (a *Assessment) withdrawn() (texts []string) {
	for _, d := range a.Set.Design.Declarations {
		// With no hypotheses there is no verdict that a withdrawal could flatter.
		if len(a.Options.Hypotheses) > 0 && !slices.ContainsFunc(a.Options.Hypotheses, func(h verdict.Hypothesis) bool { return h.ID() == d.ID }) {
			texts = append(texts, "“"+d.Text+"”")
		}
	}
	return texts
}
