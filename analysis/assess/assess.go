// Package assess turns measurements and hypotheses into results, a verdict and
// the blocks of a report.
package assess

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/perfnb/perfnb/analysis/compare"
	"github.com/perfnb/perfnb/analysis/internal/noise"
	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/analysis/verdict"
	"github.com/perfnb/perfnb/internal/analysis/decide"
	"github.com/perfnb/perfnb/internal/analysis/hosts"
	"github.com/perfnb/perfnb/internal/analysis/infer"
	"github.com/perfnb/perfnb/internal/analysis/show"
)

// Options says what to ask of a set of measurements.
type Options struct {
	// Title heads the results. By default it is the set's name.
	Title      string
	Hypotheses []verdict.Hypothesis
	// Margin and Alpha are 0.05 by default.
	Margin, Alpha float64
	// Exploratory keeps the verdict out of the notebook's.
	Exploratory bool
	// Afresh says that more rounds can be had only by measuring again, as under `perfnb run`.
	Afresh bool
}

// Assessment is what a set of measurements shows.
type Assessment struct {
	Set *measure.Set
	// Results compares every metric of every row, the primary metrics first.
	Results   *report.Results
	Scorecard *report.Scorecard
	Warnings  []measure.Warning
	// Options has its defaults filled in.
	Options Options

	// decided holds the declared hypotheses, and then the checks that withFailedRuns adds.
	decided []verdict.Hypothesis
	// pairs holds the estimates of the primary metrics, which are the first rows of Results.
	pairs []compare.Pair
	// controls holds the indexes of the set's rows that serve as controls.
	controls []int
	flags    []noise.Flag
	layout   *hosts.Layout
	across   []hosts.Effect
}

// New analyses a set. It fails if a hypothesis does not fit the set, or if
// there is nothing to compare.
func New(set *measure.Set, options Options) (*Assessment, error) {
	if set.Design != nil && set.Design.Stopped == measure.Failed {
		return nil, fmt.Errorf("a process failed while %s was measured, so its rounds support no conclusion; mend it and measure again", set.Name)
	}
	decided := withFailedRuns(set, options.Hypotheses)
	judge, err := decide.NewJudge(set, decided, options.Margin, options.Alpha)
	if err != nil {
		return nil, err
	}
	options.Title, options.Margin, options.Alpha = cmp.Or(options.Title, set.Name), judge.Margin, judge.Alpha
	judge.Afresh = options.Afresh
	a := &Assessment{Set: set, Options: options, decided: decided, flags: noise.Flags(set)}
	_, a.controls = judge.Rows()
	if a.layout, err = hosts.NewLayout(set); err != nil {
		return nil, err
	}

	// The search for noise needs no estimate, and is a fifth of the work on a large file.
	patterns := sync.OnceValue(a.noiseWarnings)
	go patterns()
	defer patterns() // so that the set is not read after New returns

	var skipped []string
	if a.pairs, skipped = compare.Arms(set, compare.Primary); len(a.pairs) == 0 && len(set.Arms) > 1 && !a.emptyShard() {
		if err := nothingCompared(set, skipped); err != nil {
			return nil, err
		}
	}
	ruling, err := judge.Look()
	if err == nil {
		err = ruling.CheckFinished()
	}
	if err != nil {
		return nil, err
	}
	a.Results = decide.Tabulate(set, a.pairs, options.Margin, options.Alpha)
	secondary, _ := compare.Arms(set, compare.Secondary)
	a.Results.Rows = append(a.Results.Rows, decide.Tabulate(set, secondary, options.Margin, options.Alpha).Rows...)
	shown := ruling.Differences()
	for i := range a.Results.Rows {
		row, pairs, at := &a.Results.Rows[i], a.pairs, i
		if i >= len(pairs) {
			pairs, at = secondary, i-len(pairs)
		}
		pair := pairs[at]
		row.Remedy = a.remedy(*row, pair)
		if row.Finding != report.Same && shown[decide.Comparison{Row: pair.Row, Metric: row.Metric, Base: row.Base.Arm, Head: row.Head.Arm}] {
			row.Confirmed = row.Finding != report.Unclear
		}
	}
	a.Results.Geomeans = a.geomeans(ruling)

	a.across = a.layout.Effects(a.pairs, a.primary(), options.Margin, options.Alpha, a.isControl)
	a.Scorecard = ruling.Scorecard()
	a.Scorecard.Exploratory = options.Exploratory
	a.Scorecard.Finding = a.finding(a.Scorecard.Finding, len(skipped))
	a.Warnings = a.warnings(skipped, ruling, patterns())
	return a, nil
}

// nothingCompared returns the error for a set with no comparison. It returns nil if that is
// a result in itself: the change added, broke or lost the benchmarks, or this is one shard.
func nothingCompared(set *measure.Set, skipped []string) error {
	omitted := set.Omitted()
	switch {
	case len(skipped)+len(omitted) == 0:
		return fmt.Errorf("%s has no finished round; finish it %s, or measure again", set.Name, decide.ByResuming)
	case set.Design != nil && (set.Shard.Index > 0 || len(set.Omitted(measure.Failing, measure.Missing, measure.Added)) > 0):
		return nil
	}
	output := ""
	for _, row := range omitted {
		skipped, output = append(skipped, fmt.Sprintf("%s (%s)", row, row.Omission.Detail)), cmp.Or(output, row.Omission.Output)
	}
	return errors.New(strings.TrimSpace("no row is on both sides, so nothing can be compared: " + report.List(skipped, 6) + "\n" + output))
}

// withFailedRuns adds a check for each failure that a result file records, so
// that a benchmark which crashed cannot pass by leaving no row.
func withFailedRuns(set *measure.Set, hypotheses []verdict.Hypothesis) []verdict.Hypothesis {
	if set.Design != nil || len(hypotheses) == 0 {
		return hypotheses
	}
	all := slices.Clone(hypotheses)
	for _, check := range set.Checks {
		if !check.Passed && !slices.ContainsFunc(all, func(h verdict.Hypothesis) bool { return h.Command() == check.Command }) {
			all = append(all, verdict.Check(fmt.Sprint("ran-", len(all)-len(hypotheses)+1), check.Command))
		}
	}
	return all
}

// primary returns the results of the primary metrics.
func (a *Assessment) primary() []report.Ratio { return a.Results.Rows[:len(a.pairs):len(a.pairs)] }

// isControl reports whether a row tests the experiment rather than the change.
func (a *Assessment) isControl(row int) bool {
	_, found := slices.BinarySearch(a.controls, row)
	return found || a.Set.Rows[row].Name == measure.ControlRow
}

// maxForecasts is the size of table beyond which rows get no forecast each.
const maxForecasts = 500

// remedy says what would settle an inconclusive row.
func (a *Assessment) remedy(row report.Ratio, pair compare.Pair) string {
	e := pair.Estimate
	if row.Finding != report.Unclear {
		return ""
	}
	if slices.ContainsFunc(a.Set.Rows[pair.Row].Series, func(s measure.Series) bool { return s.Lost > 0 && s.Metric.Name == row.Metric }) {
		return "Some runs gave no finite number; mend them and measure again."
	}
	if e.Censored {
		return "Some processes ran too briefly to measure this; lengthen them or their iterations."
	}
	if e.OneProcess {
		return "One process a side cannot settle this; give several runs of each."
	}
	if heldBackByMeans(row, a.Options.Margin) {
		return "A few slow processes leave the mean cost in doubt; measure more."
	}
	unit := "more round"
	if a.Set.Design == nil {
		unit = "more process"
	}
	if len(a.pairs) > maxForecasts {
		return "Measure more."
	}
	n := e.Forecast(a.Options.Alpha, func(i compare.Interval) bool { return i.Finding(a.Options.Margin) != report.Unclear })
	switch took := time.Duration(n) * a.Set.RoundTime(pair.Row); {
	case n == 0:
		return "No practical number of processes would settle this; reduce the noise or widen the margin."
	case e.Estimator == report.Sequence && row.Rounds < infer.FirstLook:
		return fmt.Sprintf("An interval needs at least %d rounds.", infer.FirstLook)
	case took > 0:
		return fmt.Sprintf("About %s (%s) would settle this.", report.Plural(n, unit), show.Time(took))
	}
	return fmt.Sprintf("About %s would settle this.", report.Plural(n, unit))
}

// geomeans returns the geomeans that the hypotheses name. If they name none, it returns
// one for each arm, over all its measured rows but the controls and those whose direction is unknown.
func (a *Assessment) geomeans(ruling *decide.Ruling) []report.Ratio {
	var geomeans []report.Ratio
	for _, g := range ruling.Geomeans() {
		rows := slices.Sorted(slices.Values(g.Rows))
		for i, pair := range a.pairs {
			e := pair.Estimate
			if _, member := slices.BinarySearch(rows, pair.Row); member &&
				e.Base.Arm == g.Ratio.Base.Arm && e.Head.Arm == g.Ratio.Head.Arm && e.Metric.Name == g.Ratio.Metric {
				g.Ratio.Members = append(g.Ratio.Members, i)
			}
		}
		// A geomean of comparisons that the table lacks stays in the scorecard.
		if len(g.Rows) > 0 && len(g.Ratio.Members) == len(g.Rows) {
			geomeans = append(geomeans, g.Ratio)
		}
	}
	if len(geomeans) > 0 {
		return geomeans
	}
	for _, arm := range a.Set.Arms[1:] {
		var members []int
		pairs := make([]compare.Pair, 0, len(a.pairs)/(len(a.Set.Arms)-1))
		for i, pair := range a.pairs {
			if e := pair.Estimate; e.Head.Arm == arm.Name && e.Estimator != report.Fieller && e.Estimator != report.NoEstimator && !e.Metric.DirectionUnknown && !a.isControl(pair.Row) {
				members, pairs = append(members, i), append(pairs, pair)
			}
		}
		found := a.layout.Geomeans(pairs)
		for _, g := range found {
			ratio := g.Estimate.Row(measure.ID{Name: g.Name}, a.Options.Margin, a.Options.Alpha, len(found)*(len(a.Set.Arms)-1))
			for _, i := range g.Members {
				ratio.Members = append(ratio.Members, members[i])
			}
			if len(g.Members) > 1 {
				geomeans = append(geomeans, ratio)
			}
		}
	}
	return geomeans
}
