package pages

import (
	"encoding/json"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/html"

	"github.com/perfnb/perfnb/internal/lists"
)

var (
	pathCommand = regexp.MustCompile(`([A-Za-z])([^A-Za-z]*)`)
	pathNumber  = regexp.MustCompile(`-?[\d.]+`)
)

func number(text string) float64 {
	v, _ := strconv.ParseFloat(text, 64) // What is no number is at 0.
	return v
}

// vertices returns the corners of each part of an SVG path that is made of straight lines.
func vertices(n *html.Node) (parts [][]point) {
	var at point
	for _, m := range pathCommand.FindAllStringSubmatch(attribute(n, "d"), -1) {
		command := m[1]
		if command == "M" || parts == nil {
			parts = append(parts, nil)
		}
		for v := lists.Map(pathNumber.FindAllString(m[2], -1), number); len(v) > 0; v = v[1:] {
			switch {
			case command == "H":
				at.x = v[0]
			case command == "V":
				at.y = v[0]
			case command == "h":
				at.x += v[0]
			case command == "v":
				at.y += v[0]
			case len(v) < 2:
			case command == "l":
				at, v = point{at.x + v[0], at.y + v[1]}, v[1:]
			default:
				at, v = point{v[0], v[1]}, v[1:]
			}
			parts[len(parts)-1] = append(parts[len(parts)-1], at)
		}
	}
	return slices.DeleteFunc(parts, func(part []point) bool { return len(part) < 2 })
}

// label returns a text element's text, or its tooltip if the text was shortened.
func label(n *html.Node) string {
	for inner := range n.Descendants() {
		if inner.Data == "title" && inner.Type == html.ElementNode {
			return textOf(inner)
		}
	}
	return textOf(n)
}

// plotHeight is that of a chart whose grid has no upright lines.
const plotHeight = 270

// readSVG reads a legend, a grid, a baseline, the ticks' labels and then the series.
func readSVG(svg *html.Node) (d drawing) {
	d.legend = map[string]string{}
	var grid [][]point
	// labels counts the ticks' labels that have been read, and is -1 outside them.
	labels, paths, key, top := -1, 0, "", math.NaN()
	for n := range svg.ChildNodes() {
		slanted := n.Data == "g" && attribute(n, "transform") != "" && n.FirstChild != nil && n.FirstChild.Data == "text"
		switch {
		case n.Type != html.ElementNode:
		case n.Data == "path" && paths == 0:
			grid, paths = vertices(n), 1
		case n.Data == "path" && paths == 1:
			for _, base := range vertices(n) {
				d.x.from, d.x.to, d.y.from = base[0].x, base[1].x, base[0].y
			}
			for _, g := range grid {
				if g[0].x == g[1].x {
					d.x.ticks, top = append(d.x.ticks, tick{at: g[0].x}), g[0].y
				} else {
					d.y.ticks = append(d.y.ticks, tick{at: g[0].y})
				}
			}
			if d.y.to, paths, labels = top, 2, 0; math.IsNaN(top) {
				d.y.to = d.y.from - plotHeight
			}
		case labels >= 0 && (slanted || n.Data == "text") && d.addLabel(n, labels, !math.IsNaN(top)):
			labels++
		case n.Data == "text":
			if d.texts, labels = append(d.texts, label(n)), -1; key != "" {
				d.legend[label(n)], key = key, ""
			}
		case n.Data == "g" && paths == 0:
			key = attribute(n, "fill")
		case n.Data == "g":
			d.addSeries(n)
			fallthrough
		default:
			labels = -1
		}
	}
	// Categories run downwards.
	if d.downwards {
		d.y.from, d.y.to = d.y.to, d.y.from
	}
	return d
}

// addLabel gives the ith label to its tick, and reports whether there is one.
func (d *drawing) addLabel(n *html.Node, i int, upright bool) bool {
	category := n.Data == "g" || attribute(n, "class") == "pn-ink"
	switch j := i - len(d.y.ticks); {
	case j < 0:
		d.y.ticks[i].label, d.downwards = label(n), category
	case upright && j < len(d.x.ticks):
		d.x.ticks[j].label = label(n)
	case !upright && category:
		d.x.ticks = append(d.x.ticks, tick{label: label(n)})
	default:
		return false
	}
	return true
}

func (d *drawing) addSeries(group *html.Node) {
	s := series{colour: attribute(group, "fill")}
	for _, n := range append([]*html.Node{group}, slices.Collect(group.Descendants())...) {
		get := func(key string) float64 { return number(attribute(n, key)) }
		switch parts := vertices(n); {
		case attribute(n, "transform") != "":
			s.points = append(s.points, point{-1e6, -1e6})
		case n.Type == html.TextNode:
			d.texts = append(d.texts, n.Data)
		case n.Data == "circle":
			s.points = append(s.points, point{get("cx"), get("cy")})
		case n.Data == "rect":
			s.bars = append(s.bars, point{get("x"), get("y")}, point{get("x") + get("width"), get("y") + get("height")})
		case len(parts) == 0:
		case attribute(n, "stroke-linejoin") != "":
			// A step's corner is no point of the data.
			for _, part := range parts {
				for i, p := range part {
					if !strings.Contains(attribute(n, "d"), "H") || i%2 == 1 {
						s.points = append(s.points, p)
					}
				}
			}
		case attribute(n, "fill") == "none":
			s.ends = append(s.ends, parts[0][:2]...)
		default:
			low, high := parts[0][0], parts[0][0]
			for _, p := range parts[0] {
				low, high = point{min(low.x, p.x), min(low.y, p.y)}, point{max(high.x, p.x), max(high.y, p.y)}
			}
			s.points = append(s.points, point{(low.x + high.x) / 2, (low.y + high.y) / 2})
		}
	}
	d.series = append(d.series, s)
}

// optionAxis is an axis in the data of an interactive chart.
type optionAxis struct {
	Label    string
	Min, Max float64
	Ticks    []struct {
		At           float64
		Label, Short string
	}
}

// optionSize is the number of pixels that such an axis is taken to have.
const optionSize = 800

func (a optionAxis) pixel(at float64) float64 {
	return min(max((at-a.Min)/(a.Max-a.Min), 0), 1) * optionSize
}

func (a optionAxis) axis() axis {
	drawn := axis{to: optionSize}
	for _, t := range a.Ticks {
		if !shortens(t.Short, t.Label) {
			t.Label = t.Short
		}
		drawn.ticks = append(drawn.ticks, tick{a.pixel(t.At), t.Label})
	}
	return drawn
}

// readOption reads the data of an interactive chart, in which a point is [x, y, note, low, high].
func readOption(data string) (d drawing) {
	var chart struct {
		X, Y       optionAxis
		Horizontal bool
		Guides     []struct{ Label string }
		Legend     []struct{ Name, Color string }
		Option     struct {
			Series []struct {
				ID, Name, Color string
				Data            [][]any
			}
		}
	}
	if json.Unmarshal([]byte(data), &chart) != nil {
		return d
	}
	d = drawing{x: chart.X.axis(), y: chart.Y.axis(), texts: []string{chart.X.Label, chart.Y.Label}, legend: map[string]string{}}
	for _, guide := range chart.Guides {
		d.texts = append(d.texts, guide.Label)
	}
	for _, key := range chart.Legend {
		d.texts, d.legend[key.Name] = append(d.texts, key.Name), key.Color
	}
	for _, s := range chart.Option.Series {
		intervals := strings.HasPrefix(s.ID, "intervals") && len(d.series) > 0
		if d.texts = append(d.texts, s.Name); !intervals {
			d.series = append(d.series, series{colour: s.Color})
		}
		last := &d.series[len(d.series)-1]
		for _, values := range s.Data {
			values = append(values, "", "", "", "", "")
			x, hasX := values[0].(float64)
			y, hasY := values[1].(float64)
			at := point{chart.X.pixel(x), chart.Y.pixel(y)}
			if note, _ := values[2].(string); note != "" {
				d.texts = append(d.texts, note)
			}
			if _, none := values[3].(string); !intervals && hasX && hasY {
				last.points = append(last.points, at)
			} else if intervals && !none {
				for side, end := range values[3:5] {
					v, bounded := end.(float64)
					if !bounded {
						v = math.Inf(2*side - 1)
					}
					if chart.Horizontal {
						at.x = chart.X.pixel(v)
					} else {
						at.y = chart.Y.pixel(v)
					}
					last.ends = append(last.ends, at)
				}
			}
		}
	}
	return d
}
