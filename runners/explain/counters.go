package explain

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/runners"
)

// Counter is a hardware event, or "CPI": cycles for each instruction.
type Counter struct {
	// Name is perf's, such as "instructions" or "L1-dcache-loads".
	Name string `json:"name"`
	// PerOp holds each arm's mean for one operation. Min and Max are its
	// extremes among the arm's processes.
	PerOp []report.Number `json:"per_op"`
	Min   []report.Number `json:"least"`
	Max   []report.Number `json:"most"`
}

const cpi = "CPI"

// usualCounters come first, in this order.
var usualCounters = []string{"instructions", "cycles", cpi, "L1-dcache-loads", "branches", "branch-misses"}

func (e *explainer) count(ctx context.Context, row *Row) error {
	// values is indexed by name, arm and process.
	values := map[string][][]float64{}
	stepped := false
	for i, arm := range e.turns() {
		if stepped && i == len(e.suite.Arms) {
			break
		}
		e.say(fmt.Sprintf("reading the counters of %s on %s", row.ID, e.suite.Arms[arm].Name))
		counted := false
		err := e.probe(ctx, e.suite.Probes.Count, row.ID, arm, func(found runners.Evidence) error {
			counted, stepped = len(found.Counts) > 0, found.Stepped
			if cycles, instructions := found.Counts["cycles"], found.Counts["instructions"]; cycles > 0 && instructions > 0 {
				found.Counts[cpi] = cycles / instructions
			}
			for name, value := range found.Counts {
				if values[name] == nil {
					values[name] = make([][]float64, len(e.suite.Arms))
				}
				values[name][arm] = append(values[name][arm], value)
			}
			return nil
		})
		if err != nil || !counted {
			return err
		}
	}
	var lacking []string
	for _, name := range slices.Concat(usualCounters, slices.Sorted(maps.Keys(values))) {
		if values[name] == nil {
			lacking = append(lacking, name)
		} else if !slices.ContainsFunc(row.Counters, func(c Counter) bool { return c.Name == name }) {
			row.Counters = append(row.Counters, newCounter(name, values[name]))
		}
	}
	if stepped {
		e.show(report.Block{
			Title: "Instructions of " + row.String(), Table: counterTable(row.Counters, e.suite.Arms, false),
			Caption: "Instructions for each operation, with JMH's own loop, counted by single-stepping one extra, untimed process on each arm.",
		})
		return nil
	}
	caption := fmt.Sprintf("Events for each operation during the measured iterations, by JMH's perfnorm: the mean and the range of %d extra, untimed processes on each arm. "+
		"They count all of the JVM's threads. CPI is cycles for each instruction.", e.processes())
	if len(lacking) > 0 {
		caption += " This host did not give " + report.List(lacking, len(lacking)) + "."
	}
	e.show(report.Block{Title: "Hardware counters of " + row.String(), Caption: caption, Table: counterTable(row.Counters, e.suite.Arms, true)})
	return nil
}

func newCounter(name string, arms [][]float64) Counter {
	c := Counter{Name: name}
	for _, values := range arms {
		mean, low, high := report.Unknown(), report.Unknown(), report.Unknown()
		if len(values) > 0 {
			mean = report.Number(measure.Process{Values: values}.Mean())
			low, high = report.Number(slices.Min(values)), report.Number(slices.Max(values))
		}
		c.PerOp, c.Min, c.Max = append(c.PerOp, mean), append(c.Min, low), append(c.Max, high)
	}
	return c
}

func counterTable(counters []Counter, arms []measure.Arm, ranges bool) *report.Table {
	table := &report.Table{Columns: []report.Column{{Title: "counter"}}}
	for _, arm := range arms {
		if table.Columns = append(table.Columns, report.Column{Title: arm.Name, Numeric: true}); ranges {
			table.Columns = append(table.Columns, report.Column{Title: "range of " + arm.Name, Numeric: true})
		}
	}
	for _, arm := range arms[1:] {
		table.Columns = append(table.Columns, report.Column{Title: arm.Name + " ÷ " + arms[0].Name, Numeric: true})
	}
	digits := func(n report.Number) string { return report.Digits(float64(n), 3) }
	for _, c := range counters {
		cells := []report.Cell{report.Text(c.Name)}
		for i, mean := range c.PerOp {
			if cells = append(cells, report.Value(float64(mean), digits(mean))); ranges {
				cells = append(cells, report.Text(digits(c.Min[i])+" to "+digits(c.Max[i])))
			}
		}
		for _, mean := range c.PerOp[1:] {
			cells = append(cells, report.Value(float64(mean/c.PerOp[0]), digits(mean/c.PerOp[0])))
		}
		table.Rows = append(table.Rows, cells)
	}
	return table
}
