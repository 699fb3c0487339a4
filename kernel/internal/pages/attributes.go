package pages

import (
	"encoding/json"
	"math"
	"reflect"
	"slices"
	"strings"

	"github.com/perfnb/perfnb/analysis/report"
)

// rowData is what a script shows under a row, with that row's own words.
type rowData struct {
	line phrase
	json string
}

type shownSide struct {
	Arm, Mean string
	Values    []float64
}

// checkValues holds the measured values that a row can show to its comparison.
func checkValues(p *page, doc *report.Document) (found faults) {
	if len(p.values) == 0 {
		return nil
	}
	ratios := map[phrase][]report.Ratio{}
	for _, block := range doc.Blocks() {
		for i := 0; block.Results != nil && i < len(block.Results.Rows); i++ {
			x := block.Results.Rows[i]
			key := say(x.Label(), x.Metric)
			ratios[key] = append(ratios[key], x)
		}
	}
	for _, data := range p.values {
		var shown struct {
			Row, Metric, Unit, Design, Remedy string
			Sides                             [2]shownSide
		}
		err := json.Unmarshal([]byte(data.json), &shown)
		rest, isOwn := data.line.after(say(shown.Row))
		if (err != nil || !isOwn || !slices.ContainsFunc(ratios[say(shown.Row, shown.Metric)], func(x report.Ratio) bool {
			return shown.Design == string(x.Design) && say(shown.Remedy) == say(x.Remedy) && ratioEntry(x).shows(rest, " ") &&
				shown.Sides[0].is(x.Base, shown.Unit, x.Unit) && shown.Sides[1].is(x.Head, shown.Unit, x.Unit)
		})) && len(found) < maxFaults {
			found.add(data.json, "has measured values for %.160q that the data does not give", strings.TrimSpace(string(data.line)))
		}
	}
	return found
}

func (s shownSide) is(want report.Side, shownUnit, unit string) bool {
	from, per, _ := strings.Cut(shownUnit, "/")
	to, wantPer, _ := strings.Cut(unit, "/")
	factor := 1.0
	if say(shownUnit) != say(unit) {
		factor = scales[from] / scales[to]
	}
	rest, ok := quantity(say(s.Mean), float64(want.Mean), unit)
	return (!want.Mean.Known() || (ok && rest == " ")) && say(per) == say(wantPer) && say(s.Arm) == say(want.Arm) &&
		slices.EqualFunc(s.Values, want.Values, func(got, v float64) bool { return math.Abs(got*factor-v) <= 1e-4*math.Abs(v) })
}

// checkOptions holds each of an author's own charts to its block.
func checkOptions(p *page, doc *report.Document) (found faults) {
	for _, option := range p.options {
		var got any
		if json.Unmarshal([]byte(option), &got) != nil || !slices.ContainsFunc(doc.Blocks(), func(b report.Block) bool {
			var want any
			return json.Unmarshal(b.ECharts, &want) == nil && reflect.DeepEqual(got, want)
		}) {
			found.add(option, "has a chart that the notebook does not show")
		}
	}
	return found
}
