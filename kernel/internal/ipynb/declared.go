package ipynb

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/analysis/verdict"
	"github.com/perfnb/perfnb/internal/analysis/show"
	"github.com/perfnb/perfnb/internal/lists"
	"github.com/perfnb/perfnb/kernel/internal/cellparse"
)

// Declared returns what a %%hypotheses cell shows. A report adds the results.
func Declared(hypotheses []verdict.Hypothesis) report.Block {
	table := show.Table(0, "declared")
	for _, h := range hypotheses {
		table.Add(report.Text(h.String()))
	}
	return report.Block{Recap: true, Table: table}
}

var resultTones = map[report.Result]report.Tone{report.Holds: report.Good, report.Refuted: report.Bad, report.Undecided: report.Doubtful}

// addResults sets beside each declared hypothesis what the experiments below it found.
func addResults(doc *report.Document) {
	for i, part := range doc.Parts {
		cell := cellparse.Parse(part.Code)
		if !cell.Whole || cell.Commands[0].Name != "%%hypotheses" || len(part.Blocks) != 1 || !part.Blocks[0].Recap || part.Blocks[0].Table == nil {
			continue
		}
		below := report.Document{Parts: doc.Parts[i+1:]}
		cards := lists.Filter(below.Blocks(), func(b report.Block) bool { return b.Scorecard != nil })
		if own := lists.Filter(cards, func(b report.Block) bool { return b.Experiment == cell.Commands[0].Rest }); own != nil {
			cards = own
		}
		if table := withResults(part.Blocks[0].Table, cards); table != nil {
			part.Blocks[0].Table = table
		}
	}
}

// withResults returns nil unless every hypothesis has a result.
func withResults(declared *report.Table, cards []report.Block) *report.Table {
	table, names := show.Table(0, "hypothesis", "experiment", "result"), []string{}
	for _, row := range declared.Rows {
		before := len(table.Rows)
		for _, card := range cards {
			for _, h := range card.Scorecard.Hypotheses {
				if len(row) == 1 && h.Text == row[0].Text {
					name := cmp.Or(card.Title, card.Experiment)
					names = lists.AddNew(names, name)
					table.Add(report.Text(fmt.Sprintf("%s (%s): %s", h.ID, h.Kind, h.Statement)), report.Text(name),
						report.Cell{Text: string(h.Result), Tone: resultTones[h.Result]})
				}
			}
		}
		if len(table.Rows) == before {
			return nil
		}
	}
	if len(names) == 1 {
		const experiment = 1
		table.Columns = slices.Delete(table.Columns, experiment, experiment+1)
		table.Rows = lists.Map(table.Rows, func(row []report.Cell) []report.Cell { return slices.Delete(row, experiment, experiment+1) })
	}
	return table
}
