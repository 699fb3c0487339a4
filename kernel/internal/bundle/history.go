package bundle

import (
	"slices"

	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/analysis/timeline"
	"github.com/perfnb/perfnb/internal/lists"
)

// recomputeHistory finds a history's steps again, holds the report's tables to them, and returns its scorecard.
func (a *Audit) recomputeHistory(doc *report.Document, file string, data []byte, notebook string) []*recomputed {
	found, err := timeline.FromRaw(data)
	if err != nil {
		a.mismatch("%s cannot be analysed: %v", file, err)
		return nil
	}
	shown := lists.Filter(doc.Blocks(), func(b report.Block) bool { return b.Experiment == found.Name() && b.Table != nil })
	for _, want := range found.Tables() {
		// A notebook may show one history several times, with different options.
		if !slices.ContainsFunc(shown, func(b report.Block) bool {
			same := b.Title == want.Title
			differences(tableFigures(b.Table), tableFigures(want.Table), "", tolerance, func(_, _, _ string) { same = false })
			return same
		}) {
			a.mismatch("%s: the table “%s” in %s is not the one that %s gives", found.Name(), want.Title, notebook, file)
		}
	}
	a.Comparisons += len(found.Summary().Changes)
	return []*recomputed{{claim: claims([]report.Block{{Experiment: found.Name(), Scorecard: found.Scorecard}})[0], file: file}}
}

// tableFigures returns a table's numbers and its commits, without the wording.
func tableFigures(table *report.Table) any {
	return generic(lists.Map(table.Rows, func(row []report.Cell) (figures []any) {
		for i, cell := range row {
			if i < len(table.Columns) && table.Columns[i].Title == "commit" {
				figures = append(figures, cell.Text)
			} else {
				figures = append(figures, cell.Value)
			}
		}
		return figures
	}))
}
