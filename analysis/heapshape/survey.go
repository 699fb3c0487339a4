package heapshape

import (
	"fmt"
	"maps"
	"slices"

	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/analysis/show"
	"github.com/perfnb/perfnb/internal/lists"
)

// Survey sets runs of several programs side by side. It must not be empty.
type Survey []*Run

// Shapes shows each program's depth and shape, and carries the raw data.
func (v Survey) Shapes() []report.Block {
	table := show.Table(0, "heap", "#snapshots", "#live objects", "#depth")
	var rest []report.Block
	for _, r := range v {
		s := r.Summary()
		table.Add(report.Text(r.Name), report.Count(len(r.Snapshots)), report.Count(s.Live), report.Count(s.Depth))
		if len(r.Warnings) > 0 {
			rest = append(rest, report.Block{Title: r.Name, Warnings: &report.Warnings{Items: r.Warnings}})
		}
		if len(r.Subject) > 0 {
			rest = append(rest, report.Block{Title: "How " + r.Name + " was sampled", Detail: true, Environment: &report.Environment{Facts: r.Subject}})
		}
		rest = append(rest, r.raw(s))
	}
	return append([]report.Block{{Title: "Greatest size and depth", Table: table}, v.shapeChart()}, rest...)
}

// Utilization shows each program's worst ITU, and its average if any program
// has several snapshots. The table has the given numbers of tracers.
func (v Survey) Utilization(tracers ...int) []report.Block {
	table := show.Table(0, "heap")
	var worst, average []namedCurve
	for _, r := range v {
		s := r.Summary()
		worst, average = append(worst, namedCurve{r.Name, s.Worst}), append(average, namedCurve{r.Name, s.Average})
		table.Add(report.Text(r.Name))
	}
	addColumns := func(title string, curves []namedCurve) {
		for _, n := range tracers {
			show.AddColumn(table, "#"+title+" on "+count(n), curves, func(c namedCurve) report.Cell { return c.cell(n) })
		}
	}
	summary := report.Block{Title: "Idealized trace utilization, by number of tracers", Table: table}
	if !slices.ContainsFunc(v, func(r *Run) bool { return len(r.Snapshots) > 1 }) {
		addColumns("ITU", worst)
		return []report.Block{summary, ituChart("Utilization", worst)}
	}
	addColumns("worst", worst)
	addColumns("average", average)
	return []report.Block{summary, ituChart("Worst utilization of any snapshot", worst), ituChart("Average utilization", average)}
}

// Culprits shows the field most to blame in each program.
func (v Survey) Culprits() []report.Block {
	table := show.Table(0, "heap", "field", "#idle slots", "#longest chain")
	blocks := []report.Block{{
		Title: "What leaves tracers idle", Table: table,
		Caption: "The field with the largest share of the idle slots, with the most tracers and in the snapshot where they idle longest.",
	}}
	for _, r := range v {
		if idlest := r.idlest(); len(idlest.Culprits) > 0 {
			c := idlest.Culprits[0]
			table.Add(report.Text(r.Name), blamedCell(idlest), percentCell(c.Share), report.Count(c.Chain))
			blocks = append(blocks, pathBlock("Path from a root in "+r.Name, c, true))
		}
	}
	return blocks
}

// Shortcuts shows what shortcuts did for the programs that tried them.
func (v Survey) Shortcuts() []report.Block {
	tried := Survey(lists.Filter(v, func(r *Run) bool { return r.Options.Shortcuts != nil }))
	curves := lists.Map(tried, func(r *Run) namedCurve { return namedCurve{r.Name, r.shortcuts().Worst} })
	return []report.Block{tried.shortcutTable(), ituChart("Worst utilization with shortcuts", curves)}
}

// shortcutTable needs every run to have tried shortcuts.
func (v Survey) shortcutTable() report.Block {
	table := show.Table(0, "heap", "parameters", "#most added", "#average", "#depth", "#depth after", "#tracers", "#ITU", "#ITU after")
	for _, r := range v {
		p := r.Options.Shortcuts
		s, n := r.Summary(), r.maxTracers()
		table.Add(report.Text(r.Name), report.Text(fmt.Sprintf("%d, %g, %d, %d", p.Size, p.Ratio, p.Length, p.Distance)),
			report.Count(s.Shortcuts.MaxAdded), wholeCell(s.Shortcuts.AverageAdded),
			report.Count(s.Depth), report.Count(s.Shortcuts.Depth),
			report.Count(n), ituCell(s.Worst[n]), ituCell(s.Shortcuts.Worst[n]))
	}
	return report.Block{
		Title: "Shortcut references", Table: table,
		Caption: "The parameters are size, ratio, length and distance. Depth and ITU are the worst of any snapshot, before and after.",
	}
}

// Speculation shows what speculative roots did for the programs that tried them.
func (v Survey) Speculation() []report.Block {
	table := show.Table(0, "heap", "#worst ITU", "#ITU after", "#useful", "#wasted", "#floating", "#completion")
	blocks := []report.Block{{
		Title: "Speculative roots", Table: table,
		Caption: "The first ITU is that of as many regular tracers. Useful work, wasted work and floating garbage are objects in " +
			"an average snapshot, and completion is that phase's part of all ticks. Each is a mean over seeds.",
	}}
	for _, r := range lists.Filter(v, func(r *Run) bool { return r.Options.Speculation != nil }) {
		s := r.Summary()
		spec := s.Speculation
		table.Add(report.Text(r.Name), ituCell(s.Worst[spec.Tracers]), ituCell(spec.Worst.Mean),
			wholeCell(spec.Useful.Mean), wholeCell(spec.Wasted.Mean), wholeCell(spec.Floating.Mean), percentCell(spec.Completion.Mean))
		detail := r.speculationTable(s)
		detail.Title, detail.Detail = "Speculative roots in "+r.Name+", with intervals", true
		blocks = append(blocks, detail)
	}
	return blocks
}

func wholeCell(v float64) report.Cell { return report.Value(v, whole(v)) }

func ituChart(title string, curves []namedCurve) report.Block {
	chart := &report.Chart{X: report.Axis{Label: "tracers", Log: true}, Y: report.Axis{Label: "ITU (%)", FromZero: true}}
	for _, c := range curves {
		layer := report.Layer{Name: c.name, Mark: report.Line}
		for _, n := range slices.Sorted(maps.Keys(c.itu)) {
			layer.X, layer.Y = append(layer.X, report.Number(n)), append(layer.Y, report.Number(c.itu[n]))
		}
		chart.Layers = append(chart.Layers, layer)
	}
	return report.Block{Title: title, Chart: chart}
}

func (v Survey) shapeChart() report.Block {
	chart := &report.Chart{X: report.Axis{Label: "depth + 1", Log: true}, Y: report.Axis{Label: "live objects at that depth", Log: true}}
	for _, r := range v {
		chart.Layers = append(chart.Layers, shapeLayer(r.Name, r.idlest().Levels))
	}
	caption := "A long, low tail is a deep and narrow heap. Far from the roots, a point is the mean of neighbouring depths."
	if slices.ContainsFunc(v, func(r *Run) bool { return len(r.Snapshots) > 1 }) {
		caption += " A program is shown at its snapshot with most idle slots."
	}
	return report.Block{Title: "Objects at each depth", Caption: caption, Chart: chart}
}

// shapeLayer merges levels until each point spans a twentieth of its depth,
// which spaces the points evenly on a logarithmic axis.
func shapeLayer(name string, levels []Level) report.Layer {
	layer := report.Layer{Name: name, Mark: report.Line}
	from, objects := 0, 0
	for i, level := range levels {
		objects += level.Objects
		if span := level.To - from + 1; span > from/20 || i == len(levels)-1 {
			layer.X = append(layer.X, report.Number(level.To+1))
			layer.Y = append(layer.Y, report.Number(float64(objects)/float64(span)))
			from, objects = level.To+1, 0
		}
	}
	return layer
}
