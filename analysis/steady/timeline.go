package steady

import (
	"fmt"
	"maps"
	"slices"

	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/analysis/show"
	"github.com/perfnb/perfnb/internal/lists"
)

// Timeline returns a chart and a table of one process of Benchmarks[benchmark],
// in which its iterations, its steps and its compiler's events share one clock.
// It returns nothing if there is no process of that number.
func (a *Analysis) Timeline(benchmark, process int) []report.Block {
	series := a.Benchmarks[benchmark].series
	at := slices.IndexFunc(series, func(s Series) bool { return s.Process == process })
	if at < 0 {
		return nil
	}
	s := series[at]
	title := fmt.Sprintf("%s, process %d", s.Name, s.Process)
	return lists.Map([]report.Block{{
		Title: "Timeline of " + title, Chart: s.timelineChart(),
		Caption: "Each iteration, the level between steps, and the compiler's events at the iteration that was running.",
	}, {
		Title: "Events of " + title, Table: s.timelineTable(),
		Caption: "Time runs from the start of the first iteration. Iterations are listed around each event and step.",
	}}, a.block)
}

func (s *Series) timelineChart() *report.Chart {
	chart, scale := frame(*s)
	levels := report.Layer{Name: "level", Mark: report.Steps}
	unexplained := report.Layer{Name: "unexplained step", Mark: report.Dots, Tone: report.Bad}
	level := s.segments[0].Level
	plot(&levels, 1, scale*level)
	for _, step := range s.Steps {
		level = step.To
		plot(&levels, step.Iteration, scale*level)
		if s.logged && step.Event == nil {
			plot(&unexplained, step.Iteration, scale*level)
			unexplained.Notes = append(unexplained.Notes, s.describe(step))
		}
	}
	plot(&levels, s.Iterations, scale*level)
	events := marks(scale, []string{Marked, Compiling, Installed, Skipped, NotEntrant, Deoptimised}, *s)
	chart.Layers = append([]report.Layer{s.curve("iteration", scale), levels}, events...)
	if unexplained.X != nil {
		chart.Layers = append(chart.Layers, unexplained)
	}
	if s.SteadyFrom > 1 {
		chart.Guides = []report.Guide{{From: float64(s.SteadyFrom), To: float64(s.SteadyFrom), Label: "steady"}}
	}
	return chart
}

func (s *Series) describe(step Step) string {
	text := fmt.Sprintf("step from %s to %s", report.Quantity(step.From, s.Unit), report.Quantity(step.To, s.Unit))
	switch {
	case step.Event != nil:
		return text + ", near " + step.Event.Kind + " " + step.Event.Name
	case s.logged:
		return text + ", unexplained"
	}
	return text
}

func (s *Series) timelineTable() *report.Table {
	events, steps := map[int][]Event{}, map[int]Step{}
	listed := map[int]bool{1: true, s.Iterations: true}
	for _, e := range s.Events {
		events[e.Iteration] = append(events[e.Iteration], e)
		listed[e.Iteration] = true
	}
	for _, step := range s.Steps {
		steps[step.Iteration] = step
		listed[step.Iteration-1], listed[step.Iteration] = true, true
	}
	table := show.Table(0, "#at", "#iteration", "#time", "what happened")
	at := func(seconds report.Number) report.Cell {
		if !seconds.Known() {
			return show.Quantity(seconds, "s")
		}
		return report.Value(float64(seconds), fmt.Sprintf("%.3f ms", 1000*seconds))
	}
	for _, i := range slices.Sorted(maps.Keys(listed)) {
		for _, e := range events[i] {
			table.Add(at(report.Number(e.At)), report.Count(i), report.Cell{}, report.Text(e.String()))
		}
		var what report.Cell
		if step, ok := steps[i]; ok {
			what = report.Cell{Text: s.describe(step), Tone: report.Good}
			if step.Event == nil {
				what.Tone = report.Doubtful
			}
		}
		table.Add(at(s.began(i+1)), report.Count(i), show.Quantity(s.times[i-1], s.Unit), what)
	}
	if len(table.Rows) > 3*leadRows {
		table.Lead = 2 * leadRows
	}
	return table
}
