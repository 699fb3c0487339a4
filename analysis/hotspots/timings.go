package hotspots

import (
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/analysis/show"
)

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
	table := show.Table(20, "method", "#calls", "#mean time")
	for _, t := range timings {
		table.Add(report.Text(t.Method+t.Parameters), report.Count(int(t.Calls)), show.Quantity(t.Mean, "ns"))
	}
	return show.UnlessEmpty(report.Block{
		Title: "Timed methods", Section: report.SectionProfile, Table: table,
		Caption: "The JVM instrumented these methods. The counts are exact, but timing a short method slows it, and the samples show that too.",
	})
}
