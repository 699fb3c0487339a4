package replication

import (
	"slices"

	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/analysis/show"
)

// shownMethods is how many of each run's hottest methods are listed.
const shownMethods = 10

// profileBlocks sets the hottest methods of the two runs' profiles side by side.
func profileBlocks(original, rerun *report.Document) (blocks []report.Block) {
	before, after := profiles(original), profiles(rerun)
	for i := range min(len(before), len(after)) {
		table := show.Table(0, "method", "#original", "#interval", "#rerun", "#interval")
		// A row of either starts with a method, its self share and that share's interval.
		runs := [][][]report.Cell{before[i].Flame.Views[0].Methods.Rows, after[i].Flame.Views[0].Methods.Rows}
		for _, hot := range slices.Concat(runs[0][:min(shownMethods, len(runs[0]))], runs[1][:min(shownMethods, len(runs[1]))]) {
			named := func(row []report.Cell) bool { return len(row) > 2 && len(hot) > 2 && row[0].Text == hot[0].Text }
			if !named(hot) || slices.ContainsFunc(table.Rows, named) {
				continue
			}
			row := []report.Cell{hot[0]}
			for _, rows := range runs {
				if at := slices.IndexFunc(rows, named); at >= 0 {
					row = append(row, rows[at][1:3]...)
				} else {
					row = append(row, report.Text(absent), report.Text(absent))
				}
			}
			table.Rows = append(table.Rows, row)
		}
		blocks = append(blocks, report.Block{
			Section: report.SectionProfile, Title: before[i].Title, Table: table,
			Caption: "Each method's own share in the two runs. A profile states no claim, so this decides nothing.",
		})
	}
	return blocks
}

func profiles(doc *report.Document) []report.Block {
	return slices.DeleteFunc(doc.Blocks(), func(b report.Block) bool {
		return b.Flame == nil || b.Flame.Differential || len(b.Flame.Views) == 0 || b.Flame.Views[0].Methods == nil
	})
}
