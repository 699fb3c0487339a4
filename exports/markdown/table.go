package markdown

import (
	"strings"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/exports/internal/content"
	"github.com/perfnb/perfnb/internal/analysis/show"
	"github.com/perfnb/perfnb/internal/lists"
)

func tableLine(cells ...string) string { return "| " + strings.Join(cells, " | ") + " |" }

func grid(columns []report.Column, rows [][]report.Cell) string {
	if len(columns) == 0 {
		return ""
	}
	cells, rule := make([]string, len(columns)), make([]string, len(columns))
	for i, column := range columns {
		cells[i], rule[i] = escape(column.Title), "---"
		if column.Numeric {
			rule[i] = "--:"
		}
	}
	lines := []string{tableLine(cells...), tableLine(rule...)}
	for _, row := range rows {
		for i := range columns {
			cell := content.Cell(row, i)
			if cell.Tone == report.Good || cell.Tone == report.Bad {
				cells[i] = strong(cell.Text)
			} else {
				cells[i] = escape(cell.Text)
			}
		}
		lines = append(lines, tableLine(cells...))
	}
	return strings.Join(lines, "\n")
}

// tableOf is like [content.Table], but also makes a table of an environment.
func tableOf(block report.Block) *report.Table {
	if block.Environment == nil {
		return content.Table(block)
	}
	table := show.Table(0, "item", "value")
	for _, fact := range block.Environment.Facts {
		table.Add(report.Text(fact.Name), report.Text(fact.Value))
	}
	return table
}

// scorecard writes a card's verdict, unless the opening gave it, and the given hypotheses.
func (p *page) scorecard(card *report.Scorecard, scores []report.Score) {
	if card != p.opening.Sole {
		p.verdict(card.Verdict, card.Finding, content.Caveats(card))
	}
	if len(scores) == 0 {
		if card == p.opening.Sole && len(card.Hypotheses) == 0 {
			p.add(content.NoHypotheses)
		}
		return
	}
	lines := []string{tableLine("ID", "hypothesis", "result", "evidence", "falsifier"), tableLine("---", "---", "---", "---", "---")}
	for _, score := range scores {
		id, statement := strong(score.ID), escape(score.Statement)
		if score.Kind != "" {
			id += " " + escape(score.Kind)
		}
		if score.Late != "" {
			statement += " " + strong(score.Late)
		}
		result := toneMarks[content.ResultTone(score.Result)] + escape(string(score.Result))
		lines = append(lines, tableLine(id, statement, result, escape(score.Evidence), escape(score.Falsifier)))
	}
	p.add(strings.Join(lines, "\n"))
}

func bullets[T any](items []T, write func(T) string) string {
	return strings.Join(lists.Map(items, func(item T) string { return "- " + write(item) }), "\n")
}

func warning(w measure.Warning) string {
	return toneMarks[report.Doubtful] + strings.TrimSpace(escape(w.Message)+" "+advice(w.Remedy))
}
