package strequal

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/perfnb/perfnb/analysis/compare"
	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/analysis/show"
	"github.com/perfnb/perfnb/runners/internal/study"
)

// result is the comparison of the arms on a row, or on a mix that is built on it.
type result struct {
	row
	estimate compare.Estimate
	ratio    report.Ratio
	theirs   times
}

// results returns the comparison of each row of a set.
func results(set *measure.Set) []result {
	var all []result
	pairs, _ := compare.Arms(set, compare.Primary)
	for _, pair := range pairs {
		if r, ok := rowOf(set.Rows[pair.Row].ID); ok {
			all = append(all, newResult(r, pair.Estimate, r.published()))
		}
	}
	return all
}

func newResult(r row, estimate compare.Estimate, theirs times) result {
	return result{r, estimate, study.Ratio(estimate, r.id()), theirs}
}

// ours returns the measured times. They are NaN unless JMH reported a time.
func (r result) ours() times {
	factor, ok := measure.Convert(r.ratio.Unit, "ns/op")
	if !ok {
		factor = math.NaN()
	}
	return times{factor * float64(r.ratio.Base.Mean), factor * float64(r.ratio.Head.Mean)}
}

// words names a pairing for a reader.
func (p pairing) words() string {
	spelt := map[string]string{Latin1: "Latin-1", UTF16: "UTF-16"}
	if p.left == p.right {
		return spelt[p.left]
	}
	return spelt[p.left] + " with " + spelt[p.right]
}

// words names a row for a reader.
func (r row) words() string {
	if r.lengths == different {
		return fmt.Sprintf("%s, size %d against %d", r.pairing.words(), r.size, r.size+1)
	}
	return fmt.Sprintf("%s, size %d", r.pairing.words(), r.size)
}

// tabulate sets results beside the published figures.
func tabulate(all []result) *report.Table {
	table := show.Table(0, "strings", "#base, ns", "#head, ns", "#speedup", "#95% interval", "#published, ns", "#published speedup", "outcome")
	figure := func(v float64, text string) report.Cell {
		if math.IsNaN(v) {
			return report.Text("")
		}
		return report.Value(v, text)
	}
	for _, r := range all {
		ours, theirs := r.ours(), r.theirs
		table.Rows = append(table.Rows, []report.Cell{
			report.Text(r.words()), figure(ours.base, report.Digits(ours.base, 3)), figure(ours.head, report.Digits(ours.head, 3)),
			report.Value(float64(r.ratio.Speedup), r.ratio.SpeedupText()), report.Value(float64(r.ratio.Low), r.ratio.IntervalText()),
			figure(theirs.base, report.Digits(theirs.base, 3)+" → "+report.Digits(theirs.head, 3)),
			figure(theirs.speedup(), factor(theirs.speedup())), report.Text(show.Beside(r.ratio, theirs.speedup())),
		})
	}
	return table
}

func factor(speedup float64) string { return report.Digits(speedup, 3) + "×" }

const besideCaption = show.Outcomes + " " + credit

// Speedups sets the times and speedups that [Equals] measured beside the
// published ones, as a table and a chart.
func Speedups(set *measure.Set) []report.Block {
	all := results(set)
	chart := study.SpeedupChart("speedup with compact strings", all, func(r result) (string, report.Ratio, float64) {
		return r.words(), r.ratio, r.theirs.speedup()
	})
	return []report.Block{
		{Title: "Speedups beside the published ones", Experiment: set.Name, Table: tabulate(all), Caption: besideCaption},
		{Title: "Speedup by row", Experiment: set.Name, Chart: chart, Caption: "Bars are 95% intervals. To the right of 1, compact strings are faster."},
	}
}

// Sizes plots time against size for strings of equal length: one chart of what
// [Equals] measured, if it measured any, and one of the published figures.
func Sizes(set *measure.Set) []report.Block {
	measured, theirs := map[row]times{}, map[row]times{}
	for _, r := range results(set) {
		measured[r.row] = r.ours()
	}
	all, _ := selectRows("all") // The list is well formed.
	for _, r := range all {
		theirs[r] = r.published()
	}
	blocks := []report.Block{{
		Title: "Time against size, on this host", Experiment: set.Name, Chart: sizeChart(measured),
		Caption: "Each point is the geometric mean of its forks, and base has a line for each pairing. " +
			"The points include drift that pairing cancels, so judge small gaps by the speedups' intervals.",
	}, {
		Title: "Time against size, as published", Experiment: set.Name, Chart: sizeChart(theirs), Caption: credit,
	}}
	return slices.DeleteFunc(blocks, func(b report.Block) bool { return len(b.Chart.Layers) == 0 })
}

// sizeChart draws a line for each pairing on each arm. Base's share a colour,
// since all its strings are UTF-16, and so do head's two mixed ones.
func sizeChart(points map[row]times) *report.Chart {
	rows := slices.SortedFunc(maps.Keys(points), inOrder)
	chart := &report.Chart{X: report.Axis{Label: "characters", Log: true}, Y: report.Axis{Label: "time (ns/op)", Log: true}}
	var heads []report.Layer
	for _, p := range pairings {
		base, head := report.Layer{Name: baseArm, Mark: report.Line}, report.Layer{Name: Head + ", " + p.words(), Mark: report.Line}
		if p.name() == Mixed {
			head.Name = Head + ", " + Mixed
		}
		for _, r := range rows {
			if r.pairing == p && r.lengths == equal {
				base.X, base.Y = append(base.X, report.Number(r.size)), append(base.Y, report.Number(points[r].base))
				head.X, head.Y = append(head.X, report.Number(r.size)), append(head.Y, report.Number(points[r].head))
			}
		}
		if len(base.X) > 0 {
			chart.Layers, heads = append(chart.Layers, base), append(heads, head)
		}
	}
	chart.Layers = append(chart.Layers, heads...)
	return chart
}

// Mix estimates the speedup of a workload in which a share of the comparisons,
// such as 0.95, is of strings that differ in length. The rest are of equal
// lengths, and there is one estimate for each such row that [Equals] measured.
func Mix(set *measure.Set, share float64) report.Block {
	block := report.Block{Title: "A mix with " + report.Percent(share) + " of different lengths", Experiment: set.Name}
	warn := func(message, remedy string) report.Block {
		block.Warnings = &report.Warnings{Items: []measure.Warning{{Code: "no-mix", Message: message, Remedy: remedy}}}
		return block
	}
	if !(share >= 0 && share <= 1) {
		return warn(fmt.Sprintf("A share of %v gives no mix.", share), "Give a fraction from 0 to 1, such as 0.95.")
	}
	all := mixes(set, share)
	if len(all) == 0 {
		return warn("No pairing was measured with both equal and different lengths, so there is no estimate.", "Add rows such as latin1/4096.")
	}
	block.Table = tabulate(all)
	block.Caption = "Each round's times for different and for equal lengths are weighted and added, and the interval is taken across as many rounds as " +
		"both rows have. It leaves out the branches that a real mix would mispredict. The published times are weighted in the same way. " + besideCaption
	return block
}

// mixes returns a result for each row of equal lengths whose pairing was also
// measured with different lengths.
func mixes(set *measure.Set, share float64) []result {
	var all []result
	measured := results(set)
	for _, full := range measured {
		// The length check reads no character, so another size may stand in.
		at := slices.IndexFunc(measured, func(r result) bool { return r.row == row{full.pairing, full.size, different} })
		if at < 0 {
			at = slices.IndexFunc(measured, func(r result) bool { return r.pairing == full.pairing && r.lengths == different })
		}
		if full.lengths != equal || at < 0 {
			continue
		}
		short, metric := measured[at].ratio, full.estimate.Metric
		estimate, err := compare.Ratio(weigh(metric, share, short.Base, full.ratio.Base), weigh(metric, share, short.Head, full.ratio.Head), set.Design)
		// Times add up, and throughputs do not.
		if err != nil || short.HigherIsBetter {
			continue
		}
		a, b := row{full.pairing, 1, different}.published(), full.theirs
		all = append(all, newResult(full.row, estimate, times{share*a.base + (1-share)*b.base, share*a.head + (1-share)*b.head}))
	}
	return all
}

// weigh returns the time of the mix from each pair of its parts' rounds, in their order. Their numbers
// need not meet, since rows run at different times.
func weigh(metric measure.Metric, share float64, short, full report.Side) *measure.Series {
	series := &measure.Series{Metric: metric, Arm: short.Arm}
	for i := range min(len(short.Values), len(full.Values)) {
		series.Processes = append(series.Processes, measure.Process{Round: i + 1, Values: []float64{share*short.Values[i] + (1-share)*full.Values[i]}})
	}
	return series
}
