package pages

import (
	"encoding/json"
	"math"
	"regexp"
	"slices"
	"strconv"

	"github.com/xuri/excelize/v2"

	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/analysis/raw"
)

// comparison is a ratio with its experiment.
type comparison struct {
	report.Ratio
	experiment string
	shown      bool
}

// comparisons returns the report's, in order and by their rows' labels and metrics.
func (b *book) comparisons() (all []*comparison, byRow map[phrase][]*comparison) {
	byRow = map[phrase][]*comparison{}
	for _, block := range b.doc.Blocks() {
		if block.Results != nil {
			for _, x := range slices.Concat(block.Results.Rows, block.Results.Geomeans) {
				c, key := &comparison{Ratio: x, experiment: block.Experiment}, say(x.Label(), x.Metric)
				all, byRow[key] = append(all, c), append(byRow[key], c)
			}
		}
	}
	return all, byRow
}

// checkResults checks each comparison on Results, and those that Summary repeats.
func (b *book) checkResults() {
	all, byRow := b.comparisons()
	for _, r := range slices.Concat(b.records("Results", "speedup"), b.records("Summary", "speedup")) {
		matched := false
		for _, c := range byRow[say(r.text("row"), r.text("metric"))] {
			if c.isOn(r) {
				c.shown, matched = c.shown || r.sheet == "Results", true
			}
		}
		if !matched {
			b.wrong(r)
		}
	}
	for _, c := range all {
		if !c.shown && len(b.faults) < maxFaults {
			b.add("", "does not show %s (%s, %s against %s) as the data gives it", c.Label(), c.Metric, c.Head.Arm, c.Base.Arm)
		}
	}
	b.checkFormulas()
}

func (c *comparison) isOn(r record) bool {
	numbers := map[string]report.Number{"speedup": c.Speedup, "low": c.Low, "high": c.High}
	if c.Members == nil {
		numbers["base"], numbers["head"] = c.Base.Mean, c.Head.Mean
	}
	if m := c.Means; m != nil {
		for title, v := range map[string]float64{"speedup": m.Speedup, "se": m.StandardError, "low": m.Low, "high": m.High} {
			numbers["means "+title] = report.Number(v)
		}
	}
	texts := map[string]string{"finding": string(c.Finding), "experiment": c.experiment, "unit": c.Unit, "confirmed": ""}
	if c.Finding != report.Same && c.Finding != report.Unclear {
		texts["confirmed"] = map[bool]string{true: "yes", false: "no"}[c.Confirmed]
	}
	for _, prefix := range []string{"", "published "} {
		for title, want := range numbers {
			if cell, ok := r.get(prefix + title); ok && !holds(cell, want) && (cell != "" || title != "low" || want != 0) {
				return false
			}
		}
		for title, want := range texts {
			if cell, ok := r.get(prefix + title); ok && !sameText(cell, want) {
				return false
			}
		}
	}
	_, hasFinding := r.get("finding")
	return hasFinding && say(r.text("arms")).has(say(c.Head.Arm))
}

// maxRecalculated bounds the formulas of one shape that are worked out, at some milliseconds each.
const maxRecalculated = 40

var cellRow = regexp.MustCompile(`([A-Z]\$?|MATCH\()\d+`)

// conclusive lists the columns whose formulas are worked out.
var conclusive = []string{"speedup", "low", "high", "finding"}

// checkFormulas works out the last step of each result, since a spreadsheet shows that in
// place of the stored value once it is edited. Excelize gets some earlier steps wrong, so
// their stored values stand in for them.
func (b *book) checkFormulas() {
	results := b.records("Results", "speedup")
	for _, r := range results {
		for title, col := range r.columns {
			var value any = r.text(title)
			if v, err := strconv.ParseFloat(r.text(title), 64); err == nil {
				value = v
			}
			if !slices.Contains(conclusive, title) && col > r.columns["finding"] {
				_ = b.file.SetCellValue(r.sheet, cellName(col, r.row), value) // The cell was just read.
			}
		}
	}
	shapes := map[string]int{}
	for _, r := range slices.Concat(b.records("Summary", "speedup"), results) {
		for _, title := range conclusive {
			formula, cell := b.formula(r.sheet, r.columns[title], r.row), cellName(r.columns[title], r.row)
			shape := cellRow.ReplaceAllString(formula, "$1")
			if shapes[shape]++; formula == "" || shapes[shape] > maxRecalculated || len(b.faults) >= maxFaults {
				continue
			}
			got, err := b.file.CalcCellValue(r.sheet, cell, excelize.Options{RawCellValue: true})
			if want := r.text(title); err != nil || (got != want && !(math.Abs(number(got)/number(want)-1) < 1e-6)) {
				b.add(formula, "has a formula in %s!%s that gives %q in place of %q", r.sheet, cell, got, want)
			}
		}
	}
}

// checkRaw holds each line of Raw to the values behind its comparison, or else to a process's mean.
func (b *book) checkRaw() {
	// left holds the values of each side of a row that have yet to be shown.
	left := map[[2]phrase][]float64{}
	all, _ := b.comparisons()
	for _, c := range all {
		base, head := [2]phrase{say(c.Label(), c.Metric), "base"}, [2]phrase{say(c.Label(), c.Metric), "head"}
		left[base], left[head] = append(left[base], c.Base.Values...), append(left[head], c.Head.Values...)
	}
	b.eachMean(func(row phrase, mean float64) {
		left[[2]phrase{row, "base"}] = append(left[[2]phrase{row, "base"}], mean)
	})
	for _, r := range b.records("Raw", "keep") {
		row, ok := say(r.text("row"), r.text("metric")), r.text("keep") == "" || r.text("keep") == "1"
		for _, side := range []string{"base", "head"} {
			key, v := [2]phrase{row, phrase(side)}, number(r.text(side))
			if r.text(side) == "" {
				continue
			} else if i := slices.IndexFunc(left[key], func(want float64) bool { return near(v, report.Number(want)) }); i < 0 {
				ok = false
			} else {
				left[key][i] = left[key][0]
				left[key] = left[key][1:]
			}
		}
		if !ok {
			b.wrong(r)
		}
	}
}

// eachMean visits the mean of every process of the experiments that compare nothing.
func (b *book) eachMean(visit func(row phrase, mean float64)) {
	for _, block := range b.doc.Blocks() {
		var stored raw.Measurements
		if block.Raw == nil || block.Raw.Format != raw.Format ||
			slices.ContainsFunc(b.doc.Blocks(), func(other report.Block) bool { return other.Results != nil && other.Experiment == block.Experiment }) ||
			json.Unmarshal(block.Raw.Data, &stored) != nil || stored.Set == nil {
			continue
		}
		for _, row := range stored.Set.Rows {
			for _, series := range row.Series {
				for _, p := range series.Processes {
					visit(say(row.String(), series.Metric.Name), p.Mean())
				}
			}
		}
	}
}
