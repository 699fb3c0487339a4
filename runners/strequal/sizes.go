package strequal

import (
	"maps"
	"slices"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
)

// Sizes plots time against size for strings of equal length: one chart of what
// [Equals] measured, if it measured any, and one of the published figures.
func Sizes(set *measure.Set) []report.Block {
	measured := map[row]times{}
	for _, r := range results(set) {
		measured[r.row] = r.ours()
	}
	theirs := map[row]times{}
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
