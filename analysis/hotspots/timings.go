package hotspots

import "github.com/perfnb/perfnb/analysis/report"

// MethodTiming is what the method timing of JDK 25 found for one method.
type MethodTiming struct {
	// Method is the class and the name, and Parameters a list such as "(int, String)".
	Method     string `json:"method"`
	Parameters string `json:"parameters"`
	Calls      int64  `json:"calls"`
	// Mean is in nanoseconds, and includes the methods that it called. It is unknown
	// if too short for the clock.
	Mean report.Number `json:"mean_ns"`
}

// TimingBlocks shows timed methods, if there are any.
func TimingBlocks(timings []MethodTiming) []report.Block {
	if len(timings) == 0 {
		return nil
	}
	table := &report.Table{Lead: 20, Columns: []report.Column{{Title: "method"}, {Title: "calls", Numeric: true}, {Title: "mean time", Numeric: true}}}
	for _, t := range timings {
		mean := float64(t.Mean)
		table.Rows = append(table.Rows, []report.Cell{
			report.Text(t.Method + t.Parameters), report.Count(int(t.Calls)), report.Value(mean, report.Quantity(mean, "ns")),
		})
	}
	return []report.Block{{
		Title: "Timed methods", Section: report.SectionProfile, Table: table,
		Caption: "The JVM instrumented these methods. The counts are exact, but timing a short method slows it, and the samples show that too.",
	}}
}
