package xlsx

import (
	"cmp"
	"math"
	"slices"

	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/lists"
)

// palette is Okabe and Ito's, which suits colour-blind readers.
var (
	palette     = []string{"0072B2", "E69F00", "009E73", "CC79A7", "56B4E9", "D55E00", "000000"}
	toneColours = map[report.Tone]string{report.Good: "009E73", report.Bad: "D55E00", report.Doubtful: "E69F00"}
)

// plot is a chart in a spreadsheet's terms. Its exported fields are for chart.xml.
type plot struct {
	// Bars is set for a bar chart. Any other is a scatter chart.
	Bars bool
	// Across is set when categories run down the side, and intervals across.
	Across bool
	X, Y   axis
	Series []*series
	Legend bool
	// Area is the plotting area, as fractions of the chart.
	Area struct{ Left, Top, Width, Height float64 }

	height int
	empty  bool
}

type series struct {
	Name, Colour string
	// Marker is the size of the dots in points, or 0 for none.
	Marker                  int
	Line, Dashed, Intervals bool
	// Listed gives the series an entry in the legend.
	Listed bool
	// LabelSide, "l" or "b", marks a series that only writes labels along an axis.
	LabelSide string

	Labels             []string
	LabelCells         string
	X, Y, Below, Above reference

	points []point
}

// point has NaN for what it lacks. Its interval reaches below and above it.
type point struct {
	label              string
	x, y, below, above float64
}

// reference is a range of cells, with their values as XML.
type reference struct {
	Cells, Points string
	Count         int
}

func newPlot(chart *report.Chart) *plot {
	p := &plot{Across: len(chart.Y.Categories) > 0, height: 420}
	p.Bars = p.Across != (len(chart.X.Categories) > 0) &&
		!slices.ContainsFunc(chart.Layers, func(l report.Layer) bool { return l.Mark != report.Bars })
	xs, ys := extent(chart, p.Across)
	p.X, p.Y = newAxis(chart.X, xs, p.Bars), newAxis(chart.Y, ys, p.Bars)
	p.X.ID, p.X.Other, p.X.Side = 1, 2, "b"
	p.Y.ID, p.Y.Other, p.Y.Side, p.Y.Reversed = 2, 1, "l", p.Across
	p.X.AtEnd = p.Across

	colours := map[string]string{}
	for _, layer := range chart.Layers {
		s := p.layer(layer, chart)
		if s == nil {
			continue
		}
		if _, seen := colours[layer.Name]; !seen {
			colours[layer.Name], s.Listed = palette[len(colours)%len(palette)], layer.Name != ""
		}
		s.Colour = cmp.Or(toneColours[layer.Tone], colours[layer.Name])
		p.Series = append(p.Series, s)
	}
	if p.empty = len(p.Series) == 0; !p.Bars {
		p.addGuides(chart.Guides)
		p.addLabels()
	}
	p.Legend = slices.ContainsFunc(p.Series, func(s *series) bool { return s.Listed })
	p.layOut(chart.Y.Categories)
	return p
}

// extent lists the values that each axis must reach.
func extent(chart *report.Chart, across bool) (xs, ys []report.Number) {
	for _, layer := range chart.Layers {
		xs, ys = append(xs, layer.X...), append(ys, layer.Y...)
		if across {
			xs = append(append(xs, layer.Low...), layer.High...)
		} else {
			ys = append(append(ys, layer.Low...), layer.High...)
		}
	}
	for _, g := range chart.Guides {
		if g.OnY {
			ys = append(ys, report.Number(g.From), report.Number(g.To))
		} else {
			xs = append(xs, report.Number(g.From), report.Number(g.To))
		}
	}
	return xs, ys
}

// layer returns a layer's series, or nil if none of its points can be shown.
func (p *plot) layer(layer report.Layer, chart *report.Chart) *series {
	nan := math.NaN()
	s := &series{Name: layer.Name, Line: layer.Mark == report.Line || layer.Mark == report.Steps}
	s.Intervals = len(layer.Low) >= len(layer.X) && len(layer.High) >= len(layer.X)
	for i := range min(len(layer.X), len(layer.Y)) {
		if !p.X.shows(layer.X[i]) || !p.Y.shows(layer.Y[i]) {
			continue
		}
		at := point{x: float64(layer.X[i]), y: float64(layer.Y[i]), below: nan, above: nan}
		along, v, position, categories := p.Y, at.y, at.x, chart.X.Categories
		if p.Across {
			along, v, position, categories = p.X, at.x, at.y, chart.Y.Categories
		}
		if index := int(math.Round(position)); index >= 0 && index < len(categories) {
			at.label = categories[index]
		} else if i < len(layer.Notes) {
			at.label = layer.Notes[i]
		}
		if s.Intervals {
			at.below, at.above = v-along.valueOrEdge(layer.Low[i], along.Min), along.valueOrEdge(layer.High[i], along.Max)-v
		}
		if layer.Mark == report.Steps && len(s.points) > 0 {
			s.points = append(s.points, point{x: at.x, y: s.points[len(s.points)-1].y})
		}
		s.points = append(s.points, at)
	}
	switch n := len(s.points); {
	case n == 0:
		return nil
	case p.Bars:
		s.points = p.byCategory(s.points, slices.Concat(chart.X.Categories, chart.Y.Categories))
	case n <= 40 && layer.Mark != report.Steps:
		s.Marker = 6
	case !s.Line:
		s.Marker = 3
	}
	return s
}

// byCategory gives each category one point, as a bar chart needs.
func (p *plot) byCategory(points []point, categories []string) []point {
	nan := math.NaN()
	slots := lists.Map(categories, func(name string) point { return point{name, nan, nan, nan, nan} })
	for _, at := range points {
		position := at.x
		if p.Across {
			position = at.y
		}
		if i := int(math.Round(position)); i >= 0 && i < len(slots) {
			slots[i] = at
		}
	}
	return slots
}

// addGuides draws a rule as a line, and a band as its two edges, dashed.
func (p *plot) addGuides(guides []report.Guide) {
	nan := math.NaN()
	for _, g := range guides {
		for i, v := range slices.Compact([]float64{g.From, g.To}) {
			along, ends := p.X, []point{{"", v, p.Y.Min, nan, nan}, {"", v, p.Y.Max, nan, nan}}
			if g.OnY {
				along, ends = p.Y, []point{{"", p.X.Min, v, nan, nan}, {"", p.X.Max, v, nan, nan}}
			}
			if along.shows(report.Number(v)) {
				s := &series{Name: g.Label, Colour: mutedColour, Line: true, Dashed: g.From != g.To, points: ends}
				s.Listed = i == 0 && g.Label != "" && len(guides) <= 4
				p.Series = append(p.Series, s)
			}
		}
	}
}

// addLabels writes an axis's own labels with unseen points along its edge, since
// a scatter chart has no categories and a logarithmic axis has few ticks.
func (p *plot) addLabels() {
	// A point that rounding puts outside the axes would lose its label.
	nan, left, bottom := math.NaN(), p.X.Min+p.X.inset(), p.Y.Min+p.Y.inset()
	if p.Y.Reversed {
		bottom = p.Y.Max - p.Y.inset()
	}
	add := func(name, side string, points []point) {
		if len(points) > 0 {
			p.Series = append(p.Series, &series{Name: name, LabelSide: side, points: points})
		}
	}
	add("x labels", "b", lists.Map(p.X.ticks, func(t tick) point { return point{t.label, t.at, bottom, nan, nan} }))
	add("y labels", "l", lists.Map(p.Y.ticks, func(t tick) point { return point{t.label, left, t.at, nan, nan} }))
}

// layOut leaves room for the labels, which no application counts as an axis's.
func (p *plot) layOut(categories []string) {
	const top, bottom, right, character = 36, 62, 30, 6.5
	left := 96.0
	if len(categories) > 0 {
		p.height = max(180, top+bottom+min(len(categories), maxLabels)*22)
		left = max(left, 44+character*float64(min(lists.Max(categories, displayWidth), maxLabelLength)))
	}
	height := float64(p.height)
	p.Area.Left, p.Area.Width = left/chartWidth, (chartWidth-left-right)/chartWidth
	p.Area.Top, p.Area.Height = top/height, (height-top-bottom)/height
}
