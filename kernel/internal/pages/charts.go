package pages

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"golang.org/x/net/html"

	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/lists"
)

// checkFigures holds each drawing, and the data of its interactive form, to its block.
func checkFigures(p *page, doc *report.Document, f form, data *ledger) (found faults) {
	isFigure := func(b report.Block) bool { return f.figures && (b.Chart != nil || b.Flame != nil) }
	var blocks []report.Block
	for _, part := range doc.PartsAsShown() {
		blocks = append(blocks, lists.Filter(lists.Filter(part.Blocks, part.Shows), isFigure)...)
	}
	drawings := lists.Filter(p.drawings, func(n *html.Node) bool { return len(data.authored) == 0 || !slices.Contains(data.authored, markup(n)) })
	if len(drawings) > len(blocks) { // The first release hid no output.
		blocks = lists.Filter(doc.Blocks(), isFigure)
	}
	if len(drawings) != len(blocks) || (len(p.data) > 0 && len(p.data) != len(blocks)) {
		found.add(fmt.Sprint(lists.Map(drawings, markup), p.data), "has %s, and the data gives %d", report.Plural(len(drawings), "figure"), len(blocks))
		return found
	}
	for i, block := range blocks {
		static, interactive := "", ""
		if block.Chart != nil {
			static = readSVG(drawings[i]).departure(block.Chart)
		} else {
			static = flameDeparture(drawings[i], block.Flame)
		}
		if len(p.data) > 0 && block.Chart != nil {
			interactive = readOption(p.data[i]).departure(block.Chart)
		} else if len(p.data) > 0 {
			interactive = flameDataDeparture(p.data[i], block.Flame)
		}
		if static != "" {
			found.add(markup(drawings[i]), "has a figure %d that departs from the data in %s", i+1, static)
		}
		if interactive != "" {
			found.add(p.data[i], "has a figure %d whose interactive form departs from the data in %s", i+1, interactive)
		}
	}
	return found
}

// drawing is a chart as it was drawn, in pixels.
type drawing struct {
	x, y   axis
	series []series
	// texts holds all but the ticks' labels, and legend the colour beside each name.
	texts  []string
	legend map[string]string
	// downwards is set while reading a drawing that has categories on Y.
	downwards bool
}

// axis runs from the edge of its least value, or its first category, to the other.
type axis struct {
	from, to float64
	ticks    []tick
}

type tick struct {
	at    float64
	label string
}

type series struct {
	colour string
	// ends holds both ends of each interval, and bars two opposite corners of each bar.
	points, ends, bars []point
}

type point struct{ x, y float64 }

// slack is how many pixels a mark may be from its place.
const slack = 1.2

// scale returns where the axis's own labels put a value, or nil if they disagree. A value
// without a place is at NaN.
func (a axis) scale(want report.Axis) func(v float64) float64 {
	if n := len(want.Categories); n > 0 {
		place := func(v float64) float64 { return a.from + (v+0.5)/float64(n)*(a.to-a.from) }
		stride := 1
		for len(a.ticks) > 0 && (n+stride-1)/stride > len(a.ticks) {
			stride++
		}
		for i, t := range a.ticks {
			if i*stride >= n || say(t.label) != say(want.Categories[i*stride]) || (t.at != 0 && math.Abs(t.at-place(float64(i*stride))) > slack) {
				return nil
			}
		}
		return place
	}
	linear := func(v float64) float64 {
		if want.Log {
			return math.Log10(v)
		}
		return v
	}
	value := func(t tick) float64 {
		if v, _, ok := parse(t.label); ok {
			return linear(v)
		}
		return math.NaN()
	}
	if len(a.ticks) < 2 {
		return nil
	}
	first, last := a.ticks[0], a.ticks[len(a.ticks)-1]
	origin, slope := value(first), (last.at-first.at)/(value(last)-value(first))
	if slices.ContainsFunc(a.ticks, func(t tick) bool { return !(math.Abs(first.at+(value(t)-origin)*slope-t.at) <= slack) }) || !(slope*(a.to-a.from) > 0) {
		return nil
	}
	return func(v float64) float64 {
		if !report.Number(linear(v)).Known() {
			return math.NaN()
		}
		return min(max(first.at+(linear(v)-origin)*slope, min(a.from, a.to)), max(a.from, a.to))
	}
}

// toneColours are those that a reader takes for a gain and a loss.
var toneColours = map[string]report.Tone{"#009e73": report.Good, "#dd5416": report.Bad, "#c28f00": report.Doubtful}

// neverThinned is the most points that a chart shows all of.
const neverThinned = 1000

// departure names the first thing in which the drawing is not the chart, or returns "".
func (d drawing) departure(chart *report.Chart) string {
	x, y := d.x.scale(chart.X), d.y.scale(chart.Y)
	if x == nil || y == nil {
		return "its axes"
	}
	if len(d.series) != len(chart.Layers) {
		return "its number of series"
	}
	stored := newLedger(&report.Document{}, form{})
	stored.quote(false, chart.X.Label, chart.Y.Label)
	for _, guide := range chart.Guides {
		stored.quote(false, guide.Label)
	}
	whole := lists.Sum(chart.Layers, func(l report.Layer) int { return len(l.X) }) <= neverThinned
	horizontal, named := len(chart.Y.Categories) > 0, map[string]bool{}
	for i, layer := range chart.Layers {
		stored.quote(false, append([]string{layer.Name}, layer.Notes...)...)
		got, want := d.series[i], d.expect(layer, x, y, horizontal)
		colour, listed := d.legend[layer.Name]
		if tone := toneColours[got.colour]; (layer.Tone != "" && tone != "" && tone != layer.Tone) || (listed && !named[layer.Name] && len(layer.X) > 0 && colour != got.colour) {
			return "the colour of " + cmp.Or(layer.Name, "its series")
		}
		named[layer.Name] = named[layer.Name] || len(layer.X) > 0
		ok := allNear(got.points, want.points) && allNear(got.ends, want.ends) && (!whole || (allNear(want.points, got.points) && allNear(want.ends, got.ends)))
		if layer.Mark == report.Bars {
			ok = sameBars(got, want, horizontal)
		}
		if !ok {
			return "the points of " + cmp.Or(layer.Name, "its series")
		}
	}
	for _, label := range []string{chart.X.Label, chart.Y.Label} {
		if label != "" && !slices.ContainsFunc(d.texts, func(text string) bool { return say(text) == say(label) }) {
			return fmt.Sprintf("lacking the label %q", label)
		}
	}
	for _, text := range d.texts {
		if stored.unbacked(words(text), true) {
			return fmt.Sprintf("the text %.160q", text)
		}
	}
	return ""
}

// expect places a layer's points and intervals.
func (d drawing) expect(layer report.Layer, x, y func(float64) float64, horizontal bool) (s series) {
	for i := range min(len(layer.X), len(layer.Y)) {
		at := point{x(float64(layer.X[i])), y(float64(layer.Y[i]))}
		drawn := !math.IsNaN(at.x + at.y)
		if drawn {
			s.points = append(s.points, at)
		}
		ends, bounded := []point{at, at}, false
		for side, values := range [][]report.Number{layer.Low, layer.High} {
			along, place, scale := &ends[side].y, y, d.y
			if horizontal {
				along, place, scale = &ends[side].x, x, d.x
			}
			if *along = []float64{scale.from, scale.to}[side]; i < len(values) && !math.IsNaN(place(float64(values[i]))) {
				*along, bounded = place(float64(values[i])), true
			}
		}
		if (i < len(layer.Low) || i < len(layer.High)) && (drawn || bounded) && !math.IsNaN(ends[0].x+ends[0].y) {
			s.ends = append(s.ends, ends...)
		}
	}
	return s
}

// allNear reports whether each point is at one of the places.
func allNear(points, places []point) bool {
	cell := func(p point) [2]int { return [2]int{int(math.Floor(p.x / slack)), int(math.Floor(p.y / slack))} }
	taken := map[[2]int]bool{}
	for _, p := range places {
		taken[cell(p)] = true
	}
	return !slices.ContainsFunc(points, func(p point) bool {
		for i, c := 0, cell(p); i < 9; i++ {
			if taken[[2]int{c[0] + i/3 - 1, c[1] + i%3 - 1}] {
				return false
			}
		}
		return true
	})
}

// sameBars compares lengths alone, since bars stand aside for each other.
func sameBars(got, want series, horizontal bool) bool {
	near := func(a, b point) bool {
		if horizontal {
			return math.Abs(a.x-b.x) <= 2*slack
		}
		return math.Abs(a.y-b.y) <= 2*slack
	}
	if got.bars == nil {
		return slices.EqualFunc(got.points, want.points, near) && slices.EqualFunc(got.ends, want.ends, near)
	}
	return slices.EqualFunc(got.ends, want.ends, near) &&
		slices.EqualFunc(slices.Collect(slices.Chunk(got.bars, 2)), want.points, func(bar []point, p point) bool { return near(bar[0], p) || near(bar[1], p) })
}
