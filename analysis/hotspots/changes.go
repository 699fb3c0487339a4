package hotspots

import (
	"fmt"
	"math"
	"strings"

	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/analysis/show"
	"github.com/perfnb/perfnb/internal/lists"
)

// Blocks shows the difference: its findings and warnings, and a differential
// flame graph with the ranked methods.
func (d *Difference) Blocks() []report.Block {
	blocks := append([]report.Block{{Prose: show.Paragraphs(d.findings()...)}}, show.Warnings("", d.Warnings)...)
	costs, covers := "shares of each profile, and changes are in percentage points", "sampling noise only"
	if d.PerOperation {
		costs = "for one operation"
	}
	if d.AcrossProcesses {
		covers = "sampling noise and variation between processes"
	}
	return inSection(append(blocks, report.Block{
		Title: fmt.Sprintf("%s: from %s to %s", d.Kind.title(), d.Base, d.Head), Flame: d.flame(),
		Caption: show.Join(" ", fmt.Sprintf("Costs are %s. Base, head and change are a method's own cost, and total change includes what it calls. "+
			"The intervals hold together at 95%%, and cover %s. Changes beyond sampling noise come first.", costs, covers),
			truncationNote(len(first(d.options, d.Changes, maxMethods)), len(d.Changes), "method")),
	}))
}

func (d *Difference) findings() []string {
	var sizes [2]string
	var costs [2]float64
	for i, s := range d.sides {
		whole := s.whole()
		costs[i] = whole.weight / s.operations()
		sizes[i] = fmt.Sprintf("%s (%s, %s)", s.Name, report.Plural(int(whole.count), "sample"), report.Plural(len(s.processes), "process"))
		if !s.counted {
			sizes[i] = fmt.Sprintf("%s (%s)", s.Name, report.Plural(len(s.processes), "process"))
		}
	}
	subject := fmt.Sprintf("The %s profile of %s is compared with that of %s", d.Kind.noun(), sizes[1], sizes[0])
	if d.options.Thread != "" {
		subject += fmt.Sprintf(", in threads like %q", d.options.Thread)
	}
	if d.PerOperation {
		subject += fmt.Sprintf(". The samples add up to %s, against %s before.", d.cost(costs[1]), d.cost(costs[0]))
	} else {
		subject += ". The cost of an operation is not known, so shares are compared: one that rises pushes the others down, and none says which program is faster."
	}
	var results []string
	what := map[bool]string{true: "Self cost", false: "The self share"}[d.PerOperation]
	for _, finding := range []Finding{More, Less} {
		if found := lists.Filter(d.Changes, func(c Change) bool { return c.Finding == finding }); found != nil {
			names := lists.Map(found, func(c Change) string { return fmt.Sprintf("%s (%s to %s)", c.Name, d.cost(c.Base), d.cost(c.Head)) })
			results = append(results, fmt.Sprintf("%s %s in %s.", what, map[Finding]string{More: "rose", Less: "fell"}[finding], report.List(names, 3)))
		}
	}
	switch top := d.Changes[0]; {
	case top.beyondSampling && top.Finding == Inconclusive:
		results = append(results, fmt.Sprintf("The largest change, in %s (%s to %s), is beyond sampling noise but not beyond what the processes vary by. More processes would settle it.",
			top.Name, d.cost(top.Base), d.cost(top.Head)))
	case results == nil && d.lacksIntervals():
		results = append(results, "Without the number of samples, no change can be told from noise.")
	case results == nil:
		results = append(results, "No method's self cost changed by more than noise could explain. That does not show that they are the same.")
	case top.Finding == Less && len(results) == 2:
		results[0], results[1] = results[1], results[0]
	}
	for _, c := range d.Changes[:min(len(d.Changes), 3)] {
		if c.beyondSampling {
			results = append(results, holds(c.Name, c.Inlined))
		}
	}
	return []string{subject, show.Join(" ", results...)}
}

func (d *Difference) lacksIntervals() bool {
	return !d.AcrossProcesses && (!d.sides[0].counted || !d.sides[1].counted)
}

func (d *Difference) cost(v float64) string {
	switch {
	case !d.PerOperation:
		return points(v) + "%"
	case v == 0:
		return "0"
	}
	return report.Quantity(v, d.Unit)
}

func (d *Difference) table() *report.Table {
	// One unit for the whole table lets its rows be compared by eye.
	largest := lists.Max(d.Changes, func(c Change) float64 { return max(c.Base, c.Head) })
	scale, unit, decimals := 100.0, "%", 1
	if d.PerOperation {
		var shown float64
		shown, unit = report.Rescale(largest, d.Unit)
		scale, decimals = shown/largest, max(0, 3-int(math.Floor(math.Log10(shown)+1)))
	}
	number := func(format string, v float64) string {
		text := fmt.Sprintf(format, decimals, scale*v)
		if v == 0 {
			return strings.TrimLeft(text, "+-")
		}
		return text
	}
	level := func(v float64) report.Cell { return report.Value(scale*v, number("%.*f", v)) }
	change := func(e Estimate) report.Cell {
		return report.Cell{Text: number("%+.*f", e.Value), Value: new(report.Number(scale * e.Value)), Tone: e.finding().tone()}
	}
	table := show.Table(d.options.top(), "method", "#base ("+unit+")", "#head ("+unit+")", "#change", "#interval", "#total change", "finding")
	for _, c := range first(d.options, d.Changes, maxMethods) {
		interval := report.Text(number("%+.*f", c.Self.Low) + " to " + number("%+.*f", c.Self.High))
		if d.lacksIntervals() {
			interval = report.Text("")
		}
		table.Add(report.Text(c.Name), level(c.Base), level(c.Head), change(c.Self), interval, change(c.Total),
			report.Cell{Text: string(c.Finding), Tone: c.Finding.tone()})
	}
	return table
}
