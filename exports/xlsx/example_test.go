package xlsx_test

import (
	"bytes"
	"fmt"
	"log"

	"github.com/xuri/excelize/v2"

	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/exports/xlsx"
)

func ExampleWrite() {
	table := &report.Table{Columns: []report.Column{{Title: "benchmark"}, {Title: "calls", Numeric: true}}}
	table.Add(report.Text("Parse"), report.Count(1200))
	doc := report.Generate("Parser", []report.Block{{Title: "Calls", Table: table}})
	var file bytes.Buffer
	if err := xlsx.Write(&file, doc); err != nil {
		log.Fatal(err)
	}
	book, err := excelize.OpenReader(&file)
	if err != nil {
		log.Fatal(err)
	}
	defer book.Close()
	fmt.Println(book.GetSheetList())
	// Output:
	// [Summary Hypotheses Results Raw Environment Calls]
}
