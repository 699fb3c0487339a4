package timeline

import (
	"slices"

	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/analysis/show"
	"github.com/perfnb/perfnb/internal/lists"
)

const (
	// unfoldedCharts is how many timelines are open at first. They show every point.
	unfoldedCharts = 10
	// The others share pointBudget, but each may have minPoints, so that a page of a
	// thousand rows still opens.
	pointBudget, minPoints = 60_000, 30
	// maxColours is the most setups that a timeline tells apart.
	maxColours = 6
)

func (a *Analysis) charts() (blocks []report.Block) {
	for i, r := range a.rows {
		block, limit := report.Block{Title: r.label(), Detail: i >= unfoldedCharts}, len(r.Values)
		if block.Detail {
			limit = max(minPoints, pointBudget/(len(a.rows)-unfoldedCharts))
		}
		if block.Chart = a.chart(r, limit); i == 0 {
			block.Caption = "Each dot is a result, and the line is the level fitted to them. Dashed lines mark the steps."
		}
		if limit < len(r.Values) {
			block.Caption = "To keep the page small, this shows only some of the " + report.Plural(len(r.Values), "result") + ". `--bench` shows a row in full."
		}
		blocks = append(blocks, block)
	}
	return blocks
}

// chart draws a row with about limit dots, among which are the newest and those beside each step.
func (a *Analysis) chart(r *analysed, limit int) *report.Chart {
	top := slices.Max(r.Values)
	scaled, unit := report.Rescale(top, r.Metric.Unit)
	scale := 1.0
	if top > 0 {
		scale = scaled / top
	}
	chart := &report.Chart{X: report.Axis{Label: "commit number"}, Y: report.Axis{Label: r.Metric.Name}, Zoom: true, NotesOnly: true}
	if r.Metric.Name == r.Metric.Unit {
		chart.Y.Label = unit
	} else if unit != "" {
		chart.Y.Label += " (" + unit + ")"
	}
	chart.Y.Log = slices.Min(r.Values) > 0 && top > 10*slices.Min(r.Values)
	add := func(layer *report.Layer, i int, v float64) {
		layer.X, layer.Y = append(layer.X, report.Number(r.Commits[i]+1)), append(layer.Y, report.Number(v*scale))
	}
	n := len(r.Values)
	stride, setups := (n+limit-1)/limit, lists.Group(lists.Indexes(n), func(i int) int32 { return r.Setups[i] })
	var lines []report.Layer
	for _, points := range setups {
		dots, line := report.Layer{Mark: report.Dots}, report.Layer{Mark: report.Steps}
		if len(setups) > 1 && len(setups) <= maxColours {
			dots.Name = setupName(int(r.Setups[points[0]]))
		} else {
			dots.Name = "result"
		}
		line.Name = dots.Name
		for k, i := range points {
			edge := k == 0 || k == len(points)-1 || r.Levels[i] != r.Levels[points[k-1]]
			if edge {
				add(&line, i, r.level(i))
			}
			if edge || (n-1-i)%stride == 0 || r.Levels[i] != r.Levels[points[k+1]] {
				commit := a.commitAt(r, i)
				add(&dots, i, r.Values[i])
				dots.Notes = append(dots.Notes, show.Join(" · ", report.Quantity(r.Values[i], r.Metric.Unit), commit.label(), commit.Date, commit.Subject))
			}
		}
		if len(setups) == 1 {
			line.Name = "level"
		}
		chart.Layers, lines = append(chart.Layers, dots), append(lines, line)
	}
	chart.Layers = append(chart.Layers, lines...)
	for _, c := range r.changes {
		at := float64(c.commit() + 1)
		chart.Guides = append(chart.Guides, report.Guide{From: at, To: at, Label: c.ratio().SpeedupText() + " " + short(a.commitAt(r, c.At).ID)})
	}
	return chart
}
