package html

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"html/template"
	"math"
	"slices"
	"strconv"

	"github.com/go-echarts/go-echarts/v2/charts"
	"github.com/go-echarts/go-echarts/v2/opts"

	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/exports/internal/content"
	"github.com/perfnb/perfnb/exports/internal/plot"
	"github.com/perfnb/perfnb/exports/svg"
	"github.com/perfnb/perfnb/internal/lists"
)

// figureView is a chart in both its forms.
type figureView struct {
	Name string
	// A page has the static form Inline. A fragment has it as an Image, which
	// notebooks keep even when they remove scripts and SVG elements.
	Inline template.HTML
	Image  template.URL
	// Data is the JSON from which charts.js draws the interactive form.
	Data template.JS
}

// newFigureView draws a block's chart or flame graph, and adds the data for the interactive form.
func newFigureView(block report.Block, fragment bool, data any) (*figureView, error) {
	// Marshal escapes "<", so no name can end the script element.
	encoded, err := json.Marshal(data)
	if err != nil {
		return nil, fmt.Errorf("figure %q: %w", content.Name(block), err)
	}
	view := &figureView{Name: content.Name(block), Data: template.JS(encoded)}
	var image bytes.Buffer
	if block.Chart != nil {
		err = svg.Write(&image, block.Chart, view.Name)
	} else {
		err = svg.WriteFlame(&image, block.Flame, view.Name)
	}
	if fragment {
		view.Image = template.URL("data:image/svg+xml;base64," + base64.StdEncoding.EncodeToString(image.Bytes()))
	} else {
		view.Inline = template.HTML(image.String())
	}
	return view, err
}

// worthZooming is the number of points from which zooming shows more.
const worthZooming = 3

// chartData returns what charts.js draws from.
func chartData(chart *report.Chart) any {
	budget := plot.Budget{Line: 6000, Dots: 2500}
	points := lists.Sum(chart.Layers, func(l report.Layer) int { return len(l.X) })
	zoom := chart.Zoom && points >= worthZooming
	if zoom {
		budget.Line = 40000
	}
	p := plot.New(chart, budget)
	return struct {
		*plot.Plot
		Option map[string]any `json:"option"`
	}{p, chartOption(p, zoom)}
}

// chartOption returns the plot as an ECharts option. What needs a function or
// the size of the screen is added by charts.js, which knows a custom series by
// the start of its id.
func chartOption(p *plot.Plot, zoom bool) map[string]any {
	chart := charts.NewScatter()
	chart.SetGlobalOptions(
		charts.WithAnimation(false),
		charts.WithLegendOpts(opts.Legend{Show: opts.Bool(false)}),
		charts.WithXAxisOpts(opts.XAxis{Type: "value", Min: p.X.Min, Max: p.X.Max}),
		charts.WithYAxisOpts(opts.YAxis{Type: "value", Min: p.Y.Min, Max: p.Y.Max, Inverse: opts.Bool(p.Y.Categories)}),
	)
	if zoom {
		chart.SetGlobalOptions(charts.WithDataZoomOpts(opts.DataZoom{Type: "slider", FilterMode: "none"}))
	}
	for i, s := range p.Series {
		data, intervals := seriesData(p, s)
		add := func(role string, series charts.SingleSeries) {
			series.Id, series.Name, series.Color, series.Data = fmt.Sprint(role, "-", i), s.Name, s.Style.Color, data
			chart.MultiSeries = append(chart.MultiSeries, series)
		}
		if s.Mark == report.Bars {
			add("bars", charts.SingleSeries{Type: "custom"})
		} else {
			add("points", pointSeries(s))
		}
		if intervals {
			add("intervals", charts.SingleSeries{Type: "custom"})
		}
	}
	return chart.JSON()
}

func pointSeries(s plot.Series) charts.SingleSeries {
	series := charts.SingleSeries{Type: "scatter", Symbol: string(s.Style.Shape), SymbolSize: 2 * s.Radius}
	series.ItemStyle = &opts.ItemStyle{Opacity: opts.Float(1)}
	if s.Crowded {
		series.ItemStyle.Opacity = opts.Float(0.7)
	}
	switch s.Style.Shape {
	case plot.Ring:
		series.Symbol = string(plot.Circle)
		series.ItemStyle.Color, series.ItemStyle.BorderColor, series.ItemStyle.BorderWidth = s.Style.Color+"26", s.Style.Color, 1.6
	case plot.Diamond:
		series.SymbolSize = 2.5 * s.Radius
	}
	if s.Mark == report.Dots {
		return series
	}
	series.Type, series.ShowSymbol = "line", opts.Bool(s.Radius > 0)
	series.LineStyle = &opts.LineStyle{Color: s.Style.Color, Width: 2}
	if s.Radius == 0 {
		series.SymbolSize = 7 // shown under the pointer
	}
	if s.Crowded {
		series.LineStyle.Width = 1.2
	}
	if s.Mark == report.Steps {
		series.Step = "end"
	}
	return series
}

// seriesData writes each point as [x, y, note, low, high, shift, thickness],
// without the last entries if the series has no use for them. An end with no
// bound is null.
func seriesData(p *plot.Plot, s plot.Series) (data json.RawMessage, intervals bool) {
	notes := slices.ContainsFunc(s.Points, func(point plot.Point) bool { return point.Note != "" })
	intervals = slices.ContainsFunc(s.Points, func(point plot.Point) bool { return !math.IsNaN(point.Low) })
	data = append(data, '[')
	number := func(v float64, scale plot.Scale) {
		if !report.Number(v).Known() {
			data = append(data, "null,"...)
			return
		}
		// Six digits of the scale's range are more than any zoom shows.
		digits := 6 + max(0, int(math.Log10(max(math.Abs(v)/(scale.Max-scale.Min), 1))))
		if scale.Log {
			digits += 2
		}
		data = append(strconv.AppendFloat(data, v, 'g', digits, 64), ',')
	}
	for i, point := range s.Points {
		if i > 0 {
			data = append(data, ',')
		}
		data = append(data, '[')
		number(point.X, p.X)
		number(point.Y, p.Y)
		if notes || intervals || s.Mark == report.Bars {
			note, _ := json.Marshal(point.Note) // a string always encodes
			data = append(append(data, note...), ',')
		}
		if !math.IsNaN(point.Low) {
			number(point.Low, p.Along())
			number(point.High, p.Along())
		} else if s.Mark == report.Bars {
			data = append(data, `"-","-",`...)
		}
		if s.Mark == report.Bars {
			number(point.Shift, p.X)
			number(point.Thickness, p.X)
		}
		data[len(data)-1] = ']'
	}
	return append(data, ']'), intervals
}
