package text_test

import (
	"log"
	"os"

	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/exports/text"
)

func ExampleWrite() {
	table := &report.Table{Columns: []report.Column{{Title: "benchmark"}, {Title: "calls", Numeric: true}}}
	table.Add(report.Text("Parse"), report.Count(1200))
	if err := text.Write(os.Stdout, []report.Block{{Title: "Calls", Table: table}}, text.Options{Width: 80}); err != nil {
		log.Fatal(err)
	}
	// Output:
	// Calls
	// benchmark  calls
	// ─────────  ─────
	// Parse      1,200
}
