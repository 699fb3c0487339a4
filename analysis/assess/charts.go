package assess

import (
	"fmt"
	"math"
	"slices"

	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/lists"
)

// The most that one chart shows and stays readable.
const forestRows, distributionRows, maxSweeps = 30, 12, 4

// mostNotable returns at most n primary comparisons, by index: all in their order if
// they fit, and otherwise the most important.
func (a *Assessment) mostNotable(n int) []int {
	indexes := lists.Indexes(len(a.pairs))
	if len(indexes) > n {
		slices.SortStableFunc(indexes, func(i, j int) int { return report.ByImportance(a.Results.Rows[i], a.Results.Rows[j]) })
	}
	return indexes[:min(n, len(indexes))]
}

// maxRegressions is the most rows that a chart grows to, so as to leave out no regression.
const maxRegressions = 100

// roomFor returns how many rows a chart shows that has room for n.
func (a *Assessment) roomFor(n int) int {
	return max(n, min(len(lists.Filter(a.primary(), isRegression)), maxRegressions))
}

func isRegression(r report.Ratio) bool { return r.Confirmed && r.Finding == report.Slower }

func (a *Assessment) forestBlocks() []report.Block {
	rows := lists.Map(a.mostNotable(a.roomFor(forestRows)), func(i int) report.Ratio { return a.Results.Rows[i] })
	rows = slices.DeleteFunc(append(rows, a.Results.Geomeans...), func(r report.Ratio) bool {
		return !r.Speedup.Known() || r.Speedup <= 0 || r.Design == report.Identical
	})
	// Rows that were only screened would bury those with an interval.
	if bounded := lists.Filter(rows, func(r report.Ratio) bool { return r.Low.Known() }); len(bounded) > 0 && len(a.pairs) > forestRows {
		rows = bounded
	}
	if len(rows) == 0 {
		return nil
	}
	margin := a.Options.Margin
	chart := &report.Chart{
		X:      report.Axis{Label: "speedup over " + a.Set.Arms[0].Name + " (log scale; right is better)", Log: true},
		Guides: []report.Guide{{From: 1 / (1 + margin), To: 1 + margin}, {From: 1, To: 1}},
		Zoom:   true, NotesOnly: true,
	}
	names := map[report.Tone]string{report.Good: "faster", report.Bad: "slower", report.Doubtful: "inconclusive or unconfirmed", "": "same"}
	for i, row := range rows {
		chart.Y.Categories = append(chart.Y.Categories, a.label(row))
		l := layer(chart, report.Layer{Name: names[row.Tone()], Mark: report.Dots, Tone: row.Tone()})
		l.X, l.Y = append(l.X, row.Speedup), append(l.Y, report.Number(i))
		l.Low, l.High = append(l.Low, row.Low), append(l.High, row.High)
		l.Notes = append(l.Notes, fmt.Sprintf("%s: %s (%s), %s", a.label(row), row.SpeedupText(), row.IntervalText(), row.FindingText()))
	}
	caption := fmt.Sprintf("Whiskers are %s intervals. The shaded band is the %s margin.", a.confidence(), report.Percent(margin))
	if len(a.pairs) > a.roomFor(forestRows) {
		caption += fmt.Sprintf(" These are the most notable of %s.", report.Plural(len(a.pairs), "comparison"))
	}
	return []report.Block{{Section: report.SectionSummary, Caption: caption, Chart: chart}}
}

// layer returns the chart's layer of that name, adding it if need be.
func layer(chart *report.Chart, like report.Layer) *report.Layer {
	at := slices.IndexFunc(chart.Layers, func(l report.Layer) bool { return l.Name == like.Name })
	if at < 0 {
		at, chart.Layers = len(chart.Layers), append(chart.Layers, like)
	}
	return &chart.Layers[at]
}

// processBlocks draws the leading rows' processes: their distribution, and
// their run order.
func (a *Assessment) processBlocks() []report.Block {
	shown := slices.DeleteFunc(a.mostNotable(min(a.roomFor(distributionRows), maxRegressions/2)), func(i int) bool {
		row := a.Results.Rows[i]
		return row.Base.Mean <= 0 || len(row.Base.Values) == 0 || len(row.Head.Values) == 0
	})
	if len(shown) == 0 {
		return nil
	}
	// One row is drawn in its own unit. Several share an axis only as ratios.
	first := a.Results.Rows[shown[0]]
	oneRow := !slices.ContainsFunc(shown, func(i int) bool {
		return a.pairs[i].Row != a.pairs[shown[0]].Row || a.Results.Rows[i].Unit != first.Unit
	})
	axis, factor := report.Axis{Label: "cost relative to the row's " + first.Base.Arm + " (log scale; less is better)", Log: true}, 1.0
	if oneRow {
		scaled, unit := report.Rescale(float64(first.Base.Mean), first.Unit)
		axis, factor = report.Axis{Label: fmt.Sprintf("%s (%s)", first.Metric, unit)}, scaled/float64(first.Base.Mean)
	}
	spread := &report.Chart{X: axis, Zoom: true, NotesOnly: true}
	order := &report.Chart{X: report.Axis{Label: "time since the start (s)"}, Y: axis, Zoom: true, NotesOnly: true}
	drawn := map[string]bool{}
	for _, i := range shown {
		row := a.Results.Rows[i]
		starts := map[runKey]float64{}
		for _, run := range a.Set.Rows[a.pairs[i].Row].Runs {
			starts[runKey{run.Arm, run.Round}] = run.Start
		}
		for _, side := range []report.Side{row.Base, row.Head} {
			name := row.Label() + ": " + side.Arm
			if oneRow {
				name = side.Arm
			}
			if drawn[name+row.Metric] {
				continue
			}
			drawn[name+row.Metric] = true
			place := float64(len(spread.Y.Categories))
			spread.Y.Categories = append(spread.Y.Categories, name)
			for j, v := range side.Values {
				value := report.Number(v * factor)
				if !oneRow {
					value = relativeCost(row, v)
				}
				// Multiples of the golden ratio scatter points evenly, and the same way each time.
				_, scatter := math.Modf(float64(j) * math.Phi)
				l := layer(spread, report.Layer{Name: side.Arm, Mark: report.Dots})
				l.X, l.Y = append(l.X, value), append(l.Y, report.Number(place+0.5*(scatter-0.5)))
				l.Notes = append(l.Notes, name+": "+report.Quantity(v, row.Unit))
				if side.Rounds != nil {
					l = layer(order, report.Layer{Name: side.Arm, Mark: report.Dots})
					l.X, l.Y = append(l.X, report.Number(starts[runKey{side.Arm, side.Rounds[j]}])), append(l.Y, value)
					l.Notes = append(l.Notes, fmt.Sprintf("%s, round %d: %s", name, side.Rounds[j], report.Quantity(v, row.Unit)))
				}
			}
		}
	}
	which := ""
	if len(shown) < len(a.pairs) {
		which = fmt.Sprintf(" These are the %d most notable of %s.", len(shown), report.Plural(len(a.pairs), "comparison"))
	}
	blocks := []report.Block{{
		Section: report.SectionResults, Title: "Distribution", Detail: true, Chart: spread,
		Caption: "Each dot is a process, or an iteration where a side has only one process." + which,
	}}
	if len(order.Layers) == 0 {
		return blocks
	}
	return append(blocks, report.Block{
		Section: report.SectionResults, Title: "Every process in run order", Detail: true, Chart: order,
		Caption: "A disturbance of the host moves both arms together." + which,
	})
}

func relativeCost(row report.Ratio, v float64) report.Number {
	if row.HigherIsBetter {
		return row.Base.Mean / report.Number(v)
	}
	return report.Number(v) / row.Base.Mean
}

type runKey struct {
	arm   string
	round int
}
