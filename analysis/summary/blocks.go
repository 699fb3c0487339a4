package summary

import (
	"math"
	"slices"
	"strings"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/analysis/show"
	"github.com/perfnb/perfnb/internal/lists"
)

// column is a column of a table. It is left out if no row knows its number.
type column struct {
	title string
	of    func(Row) report.Number
	text  func(v float64, unit string) string
}

func (c column) cell(r Row) report.Cell {
	if v := c.of(r); v.Known() {
		return report.Value(float64(v), c.text(float64(v), r.Unit))
	}
	return report.Text("–")
}

func plusMinus(fraction float64, _ string) string {
	if fraction > 0 && fraction < 1e-4 {
		return "±<0.01%"
	}
	return "±" + percent(fraction, "")
}

func percent(fraction float64, _ string) string {
	if fraction >= 0.1 {
		return report.Digits(100*fraction, 2) + "%"
	}
	return report.Percent(math.Round(fraction*1e4) / 1e4)
}

func whole(v float64, _ string) string { return report.Digits(v, 1) }

// share returns a spread as a fraction of the row's mean.
func (r Row) share(spread report.Number) report.Number {
	if spread == 0 {
		return 0
	}
	return spread / report.Number(math.Abs(float64(r.Mean)))
}

func (r Row) label(prefix string) string {
	return strings.TrimPrefix(measure.ID{Name: r.Name, Params: r.Params}.String(), prefix)
}

var (
	meanColumn     = column{"mean", func(r Row) report.Number { return r.Mean }, report.Quantity}
	intervalColumn = column{"95%", func(r Row) report.Number { return r.share((r.High - r.Low) / 2) }, plusMinus}
	pooledColumn   = column{"JMH 99.9%", func(r Row) report.Number { return r.share(r.PooledError) }, plusMinus}
	countColumns   = []column{
		{"processes", func(r Row) report.Number { return r.Processes }, whole},
		{"samples", func(r Row) report.Number { return r.Samples }, whole},
	}
	spreadColumns = []column{
		{"min", func(r Row) report.Number { return r.Min }, report.Quantity},
		{"median", func(r Row) report.Number { return r.Median }, report.Quantity},
		{"p90", func(r Row) report.Number { return r.P90 }, report.Quantity},
		{"p99", func(r Row) report.Number { return r.P99 }, report.Quantity},
		{"max", func(r Row) report.Number { return r.Max }, report.Quantity},
		{"between", func(r Row) report.Number { return r.share(r.Between) }, percent},
		{"within", func(r Row) report.Number { return r.share(r.Within) }, percent},
	}
)

// Blocks returns the tables, the environment, a chart and the warnings.
func (s *Summary) Blocks() []report.Block {
	primary, secondary := lists.Filter(s.Rows, func(r Row) bool { return r.Primary }), lists.Filter(s.Rows, func(r Row) bool { return !r.Primary })
	spread := lists.Filter(primary, func(r Row) bool { return r.Between.Known() || r.Within.Known() })
	prefix := commonPackage(s.Rows)
	means := []column{meanColumn, intervalColumn}
	if measure.JMH.Made(s.Source) {
		means = append(means, pooledColumn)
	}
	var blocks []report.Block
	if len(primary) > 0 {
		blocks = append(blocks, report.Block{
			Section: report.SectionResults, Title: qualified(s.Name, s.Source), Caption: s.caption(primary, prefix),
			Table: s.table(primary, prefix, slices.Concat(means, countColumns)),
		})
	}
	if chart := s.chart(primary, prefix); chart != nil {
		blocks = append(blocks, report.Block{
			Section: report.SectionResults, Title: "Means", Detail: true, Chart: chart,
			Caption: "A bar is the 95% interval across processes, where there are several.",
		})
	}
	if len(spread) > 0 {
		blocks = append(blocks, report.Block{
			Section: report.SectionResults, Title: "Spread", Table: s.table(spread, prefix, spreadColumns),
			Caption: "Percentiles are of all samples. Between and within are the standard deviations between processes and within one, " +
				"as shares of the mean. More iterations reduce only the effect of the second.",
		})
	}
	if len(secondary) > 0 {
		blocks = append(blocks, report.Block{Section: report.SectionAllocation, Title: "Other metrics", Table: s.table(secondary, prefix, means)})
	}
	if facts := slices.Concat(s.set.Subject, s.Environment); len(facts) > 0 {
		blocks = append(blocks, report.Block{Section: report.SectionEnvironment, Title: "Environment", Environment: &report.Environment{Facts: facts}})
	}
	return append(blocks, show.Warnings(report.SectionSummary, s.Warnings)...)
}

// qualified puts a note in brackets after a name, unless the note is empty.
func qualified(name, note string) string { return strings.TrimSuffix(name+" ("+note+")", " ()") }

func (s *Summary) caption(rows []Row, prefix string) string {
	caption := "The file does not say how many processes ran, so there is no interval across them."
	switch {
	case slices.ContainsFunc(rows, func(r Row) bool { return r.Processes > 1 }):
		caption = "The 95% interval is taken across processes."
	case slices.ContainsFunc(rows, func(r Row) bool { return r.Processes == 1 }):
		caption = "One process cannot show how much the next would differ, so there is no interval across processes."
	}
	if prefix != "" {
		caption = "All are in the package " + prefix + " " + caption
	}
	if measure.JMH.Made(s.Source) {
		caption += " JMH's own interval treats all iterations as independent."
	}
	return caption
}

// commonPackage returns the dotted start that all names share, short of a class
// and its method.
func commonPackage(rows []Row) string {
	var prefix string
	for i, r := range rows {
		parts := strings.SplitAfter(r.Name, ".")
		if len(parts) < 3 || strings.ContainsAny(r.Name, " /") {
			return ""
		}
		own := strings.Join(parts[:len(parts)-2], "")
		if i == 0 {
			prefix = own
		}
		for !strings.HasPrefix(own, prefix) {
			prefix = prefix[:strings.LastIndex(prefix[:len(prefix)-1], ".")+1]
		}
	}
	return prefix
}

func (s *Summary) table(rows []Row, prefix string, columns []column) *report.Table {
	t := &report.Table{}
	show.AddColumn(t, "benchmark", rows, func(r Row) report.Cell { return report.Text(r.label(prefix)) })
	if len(s.set.Arms) > 1 {
		show.AddColumn(t, "arm", rows, func(r Row) report.Cell { return report.Text(r.Arm) })
	}
	metrics := !rows[0].Primary || slices.ContainsFunc(rows, func(r Row) bool { return r.Metric != rows[0].Metric })
	if metrics {
		show.AddColumn(t, "metric", rows, func(r Row) report.Cell { return report.Text(r.Metric + map[bool]string{true: " (total)"}[r.Summed]) })
	}
	for _, c := range columns {
		if c.title == meanColumn.title && !metrics {
			c.title += " " + rows[0].Metric
		}
		if slices.ContainsFunc(rows, func(r Row) bool { return c.of(r).Known() }) {
			show.AddColumn(t, "#"+c.title, rows, c.cell)
		}
	}
	return t
}

// chart plots the means, if they are few enough and can share an axis.
func (s *Summary) chart(rows []Row, prefix string) *report.Chart {
	const maxRows = 40
	if len(rows) < 2 || len(rows) > maxRows {
		return nil
	}
	_, unit := report.Rescale(float64(rows[0].Mean), rows[0].Unit)
	chart := &report.Chart{X: report.Axis{Label: qualified(rows[0].Metric, unit)}}
	layer := report.Layer{Mark: report.Dots}
	for i, r := range rows {
		scale, ok := measure.Convert(r.Unit, unit)
		if !ok || r.Metric != rows[0].Metric {
			return nil
		}
		label := r.label(prefix)
		if len(s.set.Arms) > 1 {
			label += ": " + r.Arm
		}
		if !r.Low.Known() {
			r.Low, r.High = r.Mean, r.Mean
		}
		factor := report.Number(scale)
		chart.Y.Categories = append(chart.Y.Categories, label)
		layer.X, layer.Y = append(layer.X, r.Mean*factor), append(layer.Y, report.Number(i))
		layer.Low, layer.High = append(layer.Low, r.Low*factor), append(layer.High, r.High*factor)
	}
	lowest := slices.Min(layer.X)
	chart.X.Log = lowest > 0 && slices.Max(layer.X) > 30*lowest
	chart.X.FromZero = !chart.X.Log
	for i, low := range layer.Low {
		if chart.X.Log && low <= 0 {
			layer.Low[i] = report.Unknown()
		}
	}
	chart.Layers = []report.Layer{layer}
	return chart
}
