package xlsx

import (
	"bytes"
	"cmp"
	_ "embed"
	"fmt"
	"math"
	"slices"
	"strings"
	"text/template"

	"github.com/xuri/excelize/v2"

	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/exports/internal/content"
	"github.com/perfnb/perfnb/internal/lists"
)

// chartXML is a DrawingML chart (ECMA-376 part 1, 21.2). Excelize places a chart
// but cannot give it error bars, labelled points or stored values.
//
//go:embed chart.xml
var chartXML string

var chartTemplate = template.Must(template.New("chart").Funcs(template.FuncMap{
	"number": literal,
	"escape": func(s string) string { return template.HTMLEscapeString(content.Line(s)) },
}).Parse(chartXML))

const (
	// Sizes are in pixels.
	chartWidth = 880
	rowPixels  = 20
	// maxSeries is the most that Excel allows in a chart.
	maxSeries = 255
)

// chartSheets returns a sheet of native charts and a sheet of their points, or
// nil if there are no charts.
func (b *book) chartSheets(blocks []report.Block) (charts, data *sheet) {
	charts = &sheet{name: "Charts", about: "The report's charts, which no what-if changes.", page: true, widths: []float64{chartWidth / 7}}
	data = &sheet{name: chartDataSheet, about: "The points of the charts."}
	data.header = data.addHeader("chart", "series", "label", ">x", ">y", ">below", ">above")
	count := 0
	for _, block := range lists.Filter(blocks, func(b report.Block) bool { return b.Chart != nil }) {
		title := b.qualify(cmp.Or(topic(block), block.Chart.X.Label, "Chart"), block)
		charts.add(text(content.Line(title)).withLook(headingLook))
		caption := block.Caption
		if slices.ContainsFunc(block.Chart.Guides, func(g report.Guide) bool { return g.From != g.To }) {
			caption = strings.TrimSpace(caption + " Here a band is drawn as two dashed lines.")
		}
		charts.addBanner(text(caption).withLook(noteLook))
		p := newPlot(block.Chart)
		if reason := p.obstacle(b.maxRows - len(data.rows)); reason != "" {
			charts.add(text(reason))
			charts.add()
			continue
		}
		p.store(data, title)
		count++
		anchor, part := fmt.Sprint("A", len(charts.rows)+1), fmt.Sprintf("xl/charts/chart%d.xml", count)
		charts.extras = append(charts.extras, func(file *excelize.File) error { return p.draw(file, charts.name, anchor, part, title) })
		for range p.height/rowPixels + 2 {
			charts.add()
		}
	}
	switch {
	case len(charts.rows) == 0:
		return nil, nil
	case count == 0:
		return charts, nil
	}
	return charts, data
}

// obstacle says why a plot cannot be drawn, if it cannot.
func (p *plot) obstacle(room int) string {
	points := lists.Sum(p.Series, func(s *series) int { return len(s.points) })
	switch {
	case p.empty:
		return "This chart has no points."
	case points > room || len(p.Series) > maxSeries:
		return "This chart exceeds Excel's limits. The HTML report has it."
	}
	return ""
}

// store writes the points to the data sheet, and points the series at them.
func (p *plot) store(data *sheet, title string) {
	for _, s := range p.Series {
		first := len(data.rows) + 1
		chart, name := text(title), text(s.Name)
		var stored [4]strings.Builder
		for index, at := range s.points {
			cells := []cell{chart, name, text(at.label)}
			for i, v := range []float64{at.x, at.y, at.below, at.above} {
				cells = append(cells, number(v, ""))
				if !math.IsNaN(v) {
					fmt.Fprintf(&stored[i], `<c:pt idx="%d"><c:v>%s</c:v></c:pt>`, index, literal(v))
				}
			}
			data.addFitted(cells...)
			s.Labels = append(s.Labels, at.label)
		}
		s.LabelCells = span(chartDataSheet, "C", first, len(data.rows))
		for i, target := range []*reference{&s.X, &s.Y, &s.Below, &s.Above} {
			*target = reference{Cells: span(chartDataSheet, column(3+i), first, len(data.rows)), Points: stored[i].String(), Count: len(s.points)}
		}
	}
}

// draw lets excelize place a chart, and then replaces that chart's part.
func (p *plot) draw(file *excelize.File, sheet, anchor, part, title string) error {
	err := file.AddChart(sheet, anchor, &excelize.Chart{
		Type:      excelize.Scatter,
		Dimension: excelize.ChartDimension{Width: chartWidth, Height: uint(p.height)},
		Format:    excelize.GraphicOptions{AltText: content.Line(title), Positioning: "oneCell"},
	})
	if err != nil {
		return err
	}
	if _, placed := file.Pkg.Load(part); !placed {
		return fmt.Errorf("excelize did not write %s", part)
	}
	var chart bytes.Buffer
	if err := chartTemplate.Execute(&chart, p); err != nil {
		return err
	}
	file.Pkg.Store(part, chart.Bytes())
	return nil
}
