package replication

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/analysis/show"
)

const (
	// leadRows is how many rows of a table are shown unfolded, and chartRows is the
	// most that a chart shows.
	leadRows, chartRows = 25, 20
	absent              = "–"
)

func (o Outcome) cell() report.Cell {
	tones := map[Outcome]report.Tone{Replicated: report.Good, Contradicted: report.Bad}
	return report.Cell{Text: string(o), Tone: cmp.Or(tones[o], report.Doubtful)}
}

func (r *Report) hypothesisBlocks() []report.Block {
	if len(r.Hypotheses) == 0 {
		return nil
	}
	table, evidence := show.Table(0, "hypothesis", "statement", "original", "rerun", "outcome"), show.Table(0, "hypothesis", "original", "rerun", "note")
	for _, h := range r.Hypotheses {
		name, outcome, after := report.Text(r.qualify(h.Experiment, h.ID)), h.Outcome.cell(), Result{absent, absent}
		if h.Rerun != nil {
			after = *h.Rerun
		}
		if !h.Counts {
			outcome.Text += " (exploratory)"
		}
		table.Add(name, report.Text(h.Statement), report.Text(string(h.Original.Result)), report.Text(string(after.Result)), outcome)
		evidence.Add(name, report.Text(h.Original.Evidence), report.Text(after.Evidence), report.Text(h.Reason))
	}
	return []report.Block{
		{Section: report.SectionHypotheses, Title: "The original's hypotheses", Table: table},
		{Section: report.SectionHypotheses, Title: "Evidence", Table: evidence, Detail: true},
	}
}

// leading returns the rows of the primary metrics, or of the others. If they are
// more than fit, those that a reader must not miss come first.
func (r *Report) leading(primary bool, fit int) []Row {
	rows := slices.DeleteFunc(slices.Clone(r.Rows), func(row Row) bool { return row.Primary != primary })
	rank := func(row Row) int {
		switch {
		case row.Outcome == Contradicted:
			return 0
		case row.Geomean || row.Shifted || row.Outcome == Missing:
			return 1
		}
		return 2
	}
	if len(rows) > fit {
		slices.SortStableFunc(rows, func(a, b Row) int {
			return cmp.Or(rank(a)-rank(b), report.ByImportance(*a.ratio(), *b.ratio()))
		})
	}
	return rows
}

func (r *Report) rowBlocks(primary bool) []report.Block {
	rows := r.leading(primary, leadRows)
	if len(rows) == 0 {
		return nil
	}
	showMetric := !primary || slices.ContainsFunc(rows, func(row Row) bool { return row.Metric != rows[0].Metric })
	table := show.Table(leadRows, "row", "metric", "#original", "#low", "#high", "finding", "#rerun", "#low", "#high", "finding", "outcome")
	if !showMetric {
		table.Columns = slices.Delete(table.Columns, 1, 2)
	}
	for _, row := range rows {
		cells := []report.Cell{report.Text(r.qualify(row.Experiment, r.label(row)))}
		if showMetric {
			cells = append(cells, report.Text(row.Metric))
		}
		outcome := row.Outcome.cell()
		if row.Shifted && row.Outcome == Replicated {
			outcome = report.Cell{Text: "replicated, size differs", Tone: report.Doubtful}
		}
		table.Rows = append(table.Rows, slices.Concat(cells, ratioCells(row.Original), ratioCells(row.Rerun), []report.Cell{outcome}))
	}
	if !primary {
		return []report.Block{{Section: report.SectionResults, Title: "Other metrics", Detail: true, Table: table}}
	}
	return []report.Block{{
		Section: report.SectionResults, Title: "Speedups", Table: table,
		Caption: "Each run's speedup (above 1 is better) and its interval. The values and formulas behind them are in the folders original and rerun.",
	}}
}

func ratioCells(x *report.Ratio) []report.Cell {
	if x == nil {
		return slices.Repeat([]report.Cell{report.Text(absent)}, 4)
	}
	low, high, bounded := strings.Cut(x.IntervalText(), " to ")
	if !bounded {
		low, high = report.Digits(float64(x.Low), 3), absent
	}
	return []report.Cell{
		report.Value(float64(x.Speedup), x.SpeedupText()), report.Value(float64(x.Low), low), report.Value(float64(x.High), high), report.Text(x.FindingText()),
	}
}

// chartBlocks draws a forest plot with each row's two intervals one above the other.
func (r *Report) chartBlocks() []report.Block {
	drawable := func(x *report.Ratio) bool { return x != nil && x.Speedup.Known() && x.Speedup > 0 }
	rows := slices.DeleteFunc(r.leading(true, chartRows), func(row Row) bool {
		return row.Outcome == NotMeasured || (!drawable(row.Original) && !drawable(row.Rerun))
	})
	if len(rows) == 0 {
		return nil
	}
	chart := &report.Chart{
		X:      report.Axis{Label: "speedup (log scale; right is better)", Log: true},
		Layers: []report.Layer{{Name: runNames[0], Mark: report.Dots}, {Name: runNames[1], Mark: report.Dots}},
		Guides: []report.Guide{{From: 1, To: 1}},
	}
	caption := "Whiskers are each run's own intervals."
	if margin := rows[0].margin; !slices.ContainsFunc(rows, func(row Row) bool { return row.margin != margin }) {
		chart.Guides = slices.Insert(chart.Guides, 0, report.Guide{From: 1 / (1 + margin), To: 1 + margin})
		caption += fmt.Sprintf(" The shaded band is the %s margin.", report.Percent(margin))
	}
	if len(rows) > chartRows {
		caption += fmt.Sprintf(" These are the %d most notable of %s.", chartRows, report.Plural(len(rows), "comparison"))
		rows = rows[:chartRows]
	}
	for i, row := range rows {
		label := r.qualify(row.Experiment, r.label(row))
		chart.Y.Categories = append(chart.Y.Categories, label)
		for run, x := range []*report.Ratio{row.Original, row.Rerun} {
			if !drawable(x) {
				continue
			}
			const apart = 0.36
			l := &chart.Layers[run]
			l.X, l.Y = append(l.X, x.Speedup), append(l.Y, report.Number(float64(i)+apart*(float64(run)-0.5)))
			l.Low, l.High = append(l.Low, x.Low), append(l.High, x.High)
			l.Notes = append(l.Notes, fmt.Sprintf("%s, %s: %s (%s), %s", label, l.Name, x.SpeedupText(), x.IntervalText(), x.FindingText()))
		}
	}
	chart.Layers = slices.DeleteFunc(chart.Layers, func(l report.Layer) bool { return len(l.X) == 0 })
	return []report.Block{{Section: report.SectionSummary, Title: "Original and rerun", Caption: caption, Chart: chart}}
}
