package strequal

import (
	"fmt"
	"math"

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
	table := show.Table(0, "strings", "#base, ns", "#head, ns", "#speedup", "#95% interval", "#published, ns", "#published speedup", "this host's is")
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
			figure(theirs.speedup(), factor(theirs.speedup())), report.Text(study.Beside(r.ratio, theirs.speedup())),
		})
	}
	return table
}

func factor(speedup float64) string { return report.Digits(speedup, 3) + "×" }

const besideCaption = "This host's speedup is higher or lower when its whole interval lies on that side of the published one. " + credit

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
