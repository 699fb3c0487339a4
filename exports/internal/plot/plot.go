// Package plot works out what a chart shows: its scales, ticks, colours and the
// points worth drawing. The static and the interactive form both draw a [Plot],
// so they agree.
//
// Every position in a Plot is linear: on a logarithmic axis it is the log10 of
// the value.
package plot

import (
	"maps"
	"math"
	"slices"

	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/exports/internal/content"
)

// Plot is a chart ready to draw.
type Plot struct {
	X Scale `json:"x"`
	Y Scale `json:"y"`
	// Horizontal says that intervals and bars lie along X.
	Horizontal bool `json:"horizontal"`
	// Height is that of the plotting area, in pixels.
	Height float64 `json:"height"`
	// NotesOnly is the chart's.
	NotesOnly bool     `json:"notesOnly,omitempty"`
	Guides    []Guide  `json:"guides"`
	Legend    []Key    `json:"legend"`
	Series    []Series `json:"-"`
}

// Series is a layer ready to draw.
type Series struct {
	Name  string
	Mark  report.Mark
	Style Style
	// Radius is the size of the points' markers in pixels, or 0 for none.
	Radius float64
	// Crowded asks for translucent markers or a thin line.
	Crowded bool
	Points  []Point
}

// Point is one mark. A coordinate that is NaN breaks a line and has no marker,
// but the point may still have an interval.
type Point struct {
	X, Y float64
	// Low and High are NaN without an interval. An infinite end, or one beyond
	// the scale, runs off the plot.
	Low, High float64
	// Shift moves a bar from its category's centre, and Thickness is its size.
	Shift, Thickness float64
	Note             string
}

// Drawn reports whether the point itself has a place.
func (p Point) Drawn() bool { return !math.IsNaN(p.X) && !math.IsNaN(p.Y) }

// Guide is a rule, or a band if From and To differ.
type Guide struct {
	OnY  bool    `json:"onY"`
	From float64 `json:"from"`
	To   float64 `json:"to"`
	// Label is empty if the legend names the guide.
	Label string `json:"label"`
}

// Budget is about the most points that a chart's lines, and its dots, may have.
type Budget struct{ Line, Dots int }

// fewPoints is the most points that a line marks.
const fewPoints = 40

// New prepares a chart. A series above its share of the budget is thinned in a
// way that keeps its extremes.
func New(chart *report.Chart, budget Budget) *Plot {
	p := &Plot{Horizontal: len(chart.Y.Categories) > 0, Height: 270, NotesOnly: chart.NotesOnly}
	dots := 0
	for _, layer := range chart.Layers {
		s := Series{Name: content.Line(layer.Name), Mark: layer.Mark, Points: p.points(chart, layer)}
		if !slices.Contains([]report.Mark{report.Line, report.Steps, report.Bars}, s.Mark) {
			s.Mark = report.Dots
			dots += len(s.Points)
		}
		p.Series = append(p.Series, s)
	}
	for _, guide := range chart.Guides {
		axis := chart.X
		if guide.OnY {
			axis = chart.Y
		}
		from, to := position(axis, min(guide.From, guide.To)), position(axis, max(guide.From, guide.To))
		if math.IsNaN(from) {
			from = math.Inf(-1)
		}
		if !math.IsNaN(to) {
			p.Guides = append(p.Guides, Guide{guide.OnY, from, to, content.Line(guide.Label)})
		}
	}
	p.arrangeBars()
	p.X, p.Y = p.scale(chart.X, false), p.scale(chart.Y, true)
	for i, guide := range p.Guides {
		scale := p.X
		if guide.OnY {
			scale = p.Y
		}
		p.Guides[i].From, p.Guides[i].To = scale.Clamp(guide.From), scale.Clamp(guide.To)
	}
	if p.Horizontal {
		p.Height = categoryHeight(len(chart.Y.Categories))
	}
	p.style(chart.Layers)
	p.size(dots)
	p.thin(budget)
	return p
}

// position places a value on an axis, or returns NaN if it has no place there.
func position(axis report.Axis, value float64) float64 {
	if axis.Log && len(axis.Categories) == 0 {
		value = math.Log10(value)
	}
	// The limit keeps the range of an axis from overflowing.
	if !(math.Abs(value) < 1e300) {
		return math.NaN()
	}
	return value
}

func (p *Plot) points(chart *report.Chart, layer report.Layer) []Point {
	along := chart.Y
	if p.Horizontal {
		along = chart.X
	}
	end := func(ends []report.Number, i, sign int) float64 {
		if i < len(ends) {
			if at := position(along, float64(ends[i])); !math.IsNaN(at) {
				return at
			}
		}
		return math.Inf(sign)
	}
	points := make([]Point, min(len(layer.X), len(layer.Y)))
	for i := range points {
		point := Point{X: position(chart.X, float64(layer.X[i])), Y: position(chart.Y, float64(layer.Y[i])), Low: math.NaN(), High: math.NaN()}
		if across, _ := p.Split(point); !math.IsNaN(across) && (i < len(layer.Low) || i < len(layer.High)) {
			low, high := end(layer.Low, i, -1), end(layer.High, i, 1)
			if point.Drawn() || !math.IsInf(low, 0) || !math.IsInf(high, 0) {
				point.Low, point.High = low, high
			}
		}
		if i < len(layer.Notes) {
			point.Note = content.Line(layer.Notes[i])
		}
		points[i] = point
	}
	return points
}

// Split returns a point's position across its interval or bar, and along it.
func (p *Plot) Split(point Point) (across, along float64) {
	if p.Horizontal {
		return point.Y, point.X
	}
	return point.X, point.Y
}

// Along returns the scale on which intervals and bars lie.
func (p *Plot) Along() Scale {
	if p.Horizontal {
		return p.X
	}
	return p.Y
}

// arrangeBars stands the bars that share a position side by side.
func (p *Plot) arrangeBars() {
	groups := map[float64][]*Point{}
	largest := 0
	for _, s := range p.Series {
		for i, point := range s.Points {
			if across, _ := p.Split(point); s.Mark == report.Bars && !math.IsNaN(across) {
				groups[across] = append(groups[across], &s.Points[i])
				largest = max(largest, len(groups[across]))
			}
		}
	}
	positions := slices.Sorted(maps.Keys(groups))
	pitch := 1.0
	for i := 1; i < len(positions); i++ {
		if step := positions[i] - positions[i-1]; step < pitch || (i == 1 && !p.Horizontal) {
			pitch = step
		}
	}
	thickness := 0.72 * pitch / float64(largest)
	for _, group := range groups {
		for i, point := range group {
			point.Shift, point.Thickness = (float64(i)-float64(len(group)-1)/2)*thickness, 0.92*thickness
		}
	}
}

// size shrinks markers as a chart gets more of them.
func (p *Plot) size(dots int) {
	for i := range p.Series {
		s := &p.Series[i]
		switch {
		case s.Mark == report.Line && len(s.Points) <= fewPoints:
			s.Radius = 3.5
		case s.Mark != report.Dots:
			s.Crowded = len(s.Points) > 200 && s.Mark == report.Line
		case len(s.Points) > 0 && !math.IsNaN(s.Points[0].Low):
			s.Radius = 4.5
		case dots <= 120 || len(s.Points) <= 10:
			s.Radius = 3.8
		case dots <= 800:
			s.Radius, s.Crowded = 2.6, true
		default:
			s.Radius, s.Crowded = 1.7, true
		}
	}
}
