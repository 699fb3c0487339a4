package assess

import (
	"slices"
	"strings"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/analysis/show"
)

// maxOutputs bounds the failures whose output is shown. The raw data has the rest.
const maxOutputs = 3

// omissionBlocks lists the rows that were not compared, and what the first
// failures printed.
func (a *Assessment) omissionBlocks() []report.Block {
	blocks := show.Omissions(a.Set)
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
