package assess

import (
	"slices"
	"strings"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
)

// maxOutputs bounds the failures whose output is shown. The raw data has the rest.
const maxOutputs = 3

// omissionBlocks lists the rows that were not compared, and what the first
// failures printed.
func (a *Assessment) omissionBlocks() []report.Block {
	blocks := Omissions(a.Set)
	for _, row := range slices.Concat(a.Set.Omitted(measure.Failing), a.Set.Omitted(measure.Missing, measure.Broken)) {
		if strings.Contains(row.Omission.Output, "\n") && len(blocks) <= maxOutputs {
			blocks = append(blocks, report.Block{
				Section: report.SectionResults, Title: row.String() + " " + row.Omission.Detail, Detail: row.Omission.Reason == measure.Broken,
				Listing: &report.Listing{Panes: []report.Pane{{Text: row.Omission.Output}}},
			})
		}
	}
	return blocks
}

// Omissions returns a table of the rows that a set leaves out, those that bear on
// the verdict first, or nothing if there are none.
func Omissions(set *measure.Set) []report.Block {
	table := &report.Table{Lead: 20, Columns: columns("row", "why", "consequence")}
	add := func(consequence string, tone report.Tone, reasons ...measure.Reason) {
		for _, row := range set.Omitted(reasons...) {
			why := row.Omission.Detail
			if output := row.Omission.Output; output != "" && !strings.Contains(output, "\n") {
				why += ": " + output
			}
			table.Rows = append(table.Rows, []report.Cell{report.Text(row.String()), report.Text(why), {Text: consequence, Tone: tone}})
		}
	}
	add("FAIL", report.Bad, measure.Failing)
	add("no PASS until it is excluded", report.Doubtful, measure.Missing)
	add("left out", "", measure.Broken, measure.Added, measure.Skipped, measure.Excluded)
	if len(table.Rows) == 0 {
		return nil
	}
	return []report.Block{{Section: report.SectionResults, Title: "Not compared", Table: table}}
}
