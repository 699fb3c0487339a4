// Package echart makes a block of an author's ECharts option, with a plain form for
// the media that run no script.
package echart

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/analysis/show"
	"github.com/perfnb/perfnb/internal/lists"
)

type option struct {
	Title        struct{ Text, Subtext string }
	XAxis, YAxis []axis
	Series       []series
	Dataset      any
}

type axis struct {
	Name, Type string
	Data       []any
}

type series struct {
	Name, Type, Stack string
	Data              any
}

// builtIn lists the series that ECharts draws without an extension or a map.
var builtIn = strings.Fields(`bar boxplot candlestick custom effectScatter funnel gauge graph heatmap line lines parallel
	pictorialBar pie radar sankey scatter sunburst themeRiver tree treemap`)

// Block returns the block of an option, as go-echarts gives it.
func Block(value map[string]any) (block report.Block, err error) {
	data, err := json.Marshal(value)
	if err != nil {
		return block, fmt.Errorf("the chart's data cannot be written: %w; give nil for a missing value", err)
	}
	var tree map[string]any
	var o option
	if err := cmp.Or(json.Unmarshal(data, &tree), json.Unmarshal(data, &o)); err != nil {
		return block, fmt.Errorf("the chart is not an ECharts option: %w", err)
	}
	block.Title, block.Caption = o.Title.Text, o.Title.Subtext
	if block.Chart = o.chart(); block.Chart == nil {
		block.Table = o.table()
	}
	extended := slices.IndexFunc(o.Series, func(s series) bool { return !slices.Contains(builtIn, s.Type) })
	if extended >= 0 || tree["geo"] != nil {
		block.Caption = show.Join(" ", block.Caption, "This chart needs a map or an extension of ECharts that a report cannot hold, so these are its data.")
		return block, nil
	}
	if delete(tree, "title"); dropFunctions(tree) {
		block.Caption = show.Join(" ", block.Caption, "The chart's JavaScript functions are left out, since a report runs no author's script.")
	}
	block.ECharts, err = json.Marshal(tree)
	return block, err
}

// dropFunctions removes what opts.FuncOpts made, and reports whether there was any.
func dropFunctions(tree any) (found bool) {
	switch tree := tree.(type) {
	case []any:
		for _, item := range tree {
			found = dropFunctions(item) || found
		}
	case map[string]any:
		for key, item := range tree {
			if text, _ := item.(string); strings.HasPrefix(text, "__f__") {
				delete(tree, key)
				found = true
			}
			found = dropFunctions(item) || found
		}
	}
	return found
}

var marks = map[string]report.Mark{"bar": report.Bars, "line": report.Line, "scatter": report.Dots, "effectScatter": report.Dots}

// chart returns nil unless the option is bars, lines and dots on one pair of axes.
func (o option) chart() *report.Chart {
	if len(o.XAxis) != 1 || len(o.YAxis) != 1 || len(o.Series) == 0 || o.Dataset != nil {
		return nil
	}
	x, y := o.XAxis[0].plain(), o.YAxis[0].plain()
	if o.XAxis[0].Type == "time" || o.YAxis[0].Type == "time" || (x.Categories != nil && y.Categories != nil) {
		return nil
	}
	chart := &report.Chart{X: x, Y: y}
	for _, s := range o.Series {
		layer := report.Layer{Name: s.Name, Mark: marks[s.Type]}
		if layer.Mark == "" || s.Stack != "" || (layer.Mark == report.Bars && x.Categories == nil && y.Categories == nil) {
			return nil
		}
		for i, item := range items(s.Data) {
			pair, isPair := value(item).([]any)
			switch {
			case !isPair && y.Categories != nil:
				pair = []any{value(item), float64(i)}
			case !isPair && x.Categories != nil:
				pair = []any{float64(i), value(item)}
			case len(pair) < 2:
				return nil
			}
			layer.X, layer.Y = append(layer.X, position(pair[0], x)), append(layer.Y, position(pair[1], y))
		}
		chart.Layers = append(chart.Layers, layer)
	}
	return chart
}

func (a axis) plain() report.Axis {
	plain := report.Axis{Label: a.Name, Log: a.Type == "log"}
	if len(a.Data) > 0 && (a.Type == "" || a.Type == "category") {
		plain.Categories = lists.Map(a.Data, func(item any) string { return text(value(item)) })
	}
	return plain
}

func position(v any, on report.Axis) report.Number {
	if name, isName := v.(string); isName && slices.Contains(on.Categories, name) {
		return report.Number(slices.Index(on.Categories, name))
	} else if n, err := strconv.ParseFloat(text(v), 64); err == nil {
		return report.Number(n)
	}
	return report.Unknown()
}

// leadRows is how many of a chart's data are shown unfolded.
const leadRows = 25

// table lists the data of every series, and of every dataset.
func (o option) table() *report.Table {
	table := show.Table(leadRows, "series", "item", "value")
	var categories []string
	for _, a := range slices.Concat(o.XAxis, o.YAxis) {
		categories = append(categories, a.plain().Categories...)
	}
	var add func(series, path string, data any, names []string)
	add = func(series, path string, data any, names []string) {
		for i, item := range items(data) {
			fields, _ := item.(map[string]any)
			name := text(fields["name"])
			if name == "" && len(names) == len(items(data)) {
				name = names[i]
			}
			name = show.Join(" / ", path, cmp.Or(name, strconv.Itoa(i+1)))
			table.Add(report.Text(series), report.Text(name), report.Text(text(value(item))))
			add(series, name, fields["children"], nil)
		}
	}
	for _, s := range o.Series {
		add(s.Name, "", s.Data, categories)
	}
	for _, dataset := range append(items(o.Dataset), o.Dataset) {
		fields, _ := dataset.(map[string]any)
		add("dataset", "", fields["source"], nil)
	}
	return table
}

func items(data any) []any {
	list, _ := data.([]any)
	return list
}

// value returns an item's value, which may stand alone or among its other fields.
func value(item any) any {
	if fields, ok := item.(map[string]any); ok {
		return fields["value"]
	}
	return item
}

func text(v any) string {
	switch v := v.(type) {
	case nil:
		return ""
	case float64:
		return strconv.FormatFloat(v, 'f', -1, 64)
	case []any:
		return strings.Join(lists.Map(v, text), ", ")
	}
	return fmt.Sprint(v)
}
