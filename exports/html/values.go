package html

import (
	"encoding/json"
	"strconv"
	"strings"

	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/exports/internal/content"
	"github.com/perfnb/perfnb/internal/lists"
)

// rowValues is what values.js shows under a row: what was measured, and how.
type rowValues struct {
	Row    string        `json:"row"`
	Metric string        `json:"metric"`
	Unit   string        `json:"unit"`
	Design report.Design `json:"design,omitempty"`
	Remedy string        `json:"remedy,omitempty"`
	Sides  []sideValues  `json:"sides"`
}

type sideValues struct {
	Arm string `json:"arm"`
	// Mean is as the table has it, and Values are in the row's Unit.
	Mean   string        `json:"mean"`
	Values []json.Number `json:"values"`
}

var quoteAttribute = strings.NewReplacer("&", "&amp;", "'", "&#39;").Replace

// valuesAttribute returns the attribute that holds a row's measured values, if it has any.
func valuesAttribute(x report.Ratio) string {
	if len(x.Base.Values)+len(x.Head.Values) == 0 {
		return ""
	}
	factor, unit := 1.0, x.Unit
	if mean := float64(x.Base.Mean); mean > 0 && x.Base.Mean.Known() {
		factor, unit = report.Rescale(mean, x.Unit)
		factor /= mean
	}
	data, err := json.Marshal(rowValues{
		content.Line(x.Label()), content.Line(x.Metric), content.Line(unit), x.Design, content.Line(x.Remedy),
		lists.Map([]report.Side{x.Base, x.Head}, func(s report.Side) sideValues {
			return sideValues{content.Line(s.Arm), content.Line(report.Quantity(float64(s.Mean), x.Unit)), lists.Map(s.Values, func(v float64) json.Number {
				return json.Number(strconv.FormatFloat(v*factor, 'g', 5, 64))
			})}
		}),
	})
	if err != nil {
		return "" // A value that is not finite has no place on a chart.
	}
	return " data-values='" + quoteAttribute(string(data)) + "'"
}
