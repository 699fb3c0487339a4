package markdown_test

import (
	"log"
	"os"

	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/exports/markdown"
)

func ExampleWrite() {
	table := &report.Table{Columns: []report.Column{{Title: "benchmark"}, {Title: "calls", Numeric: true}}}
	table.Add(report.Text("Parse"), report.Count(1200))
	doc := report.Generate("Parser", []report.Block{{Title: "Calls", Table: table}})
	if _, err := markdown.Write(os.Stdout, doc); err != nil {
		log.Fatal(err)
	}
	// Output:
	// # Parser
	//
	// ## Results
	//
	// **Calls**
	//
	// | benchmark | calls |
	// | --- | --: |
	// | Parse | 1,200 |
}
