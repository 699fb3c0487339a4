package html_test

import (
	"fmt"
	"log"
	"regexp"
	"strings"

	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/exports/html"
)

func ExampleWrite() {
	table := &report.Table{Columns: []report.Column{{Title: "benchmark"}, {Title: "calls", Numeric: true}}}
	table.Add(report.Text("Parse"), report.Count(1200))
	doc := report.Generate("Parser", []report.Block{{Title: "Calls", Table: table}})
	var page strings.Builder
	if err := html.Write(&page, doc, html.Options{}); err != nil {
		log.Fatal(err)
	}
	fmt.Println(regexp.MustCompile(`<title>.*</title>`).FindString(page.String()))
	// Output:
	// <title>Parser</title>
}
