package html

import (
	"html/template"
	"strconv"
	"strings"

	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/exports/internal/content"
)

// tableView is a table's markup. A report can have a hundred thousand cells,
// too many to pass through a template one at a time.
type tableView struct {
	Head, Lead, Rest template.HTML
	// More names the folded rows.
	More string
	// Split puts the folded rows in a table of their own, which needs no style
	// sheet to unfold.
	Split bool
	// Results says that the last column is a finding, which a phone keeps in view.
	Results bool
	// Narrow keeps a few columns from being spread across the page.
	Narrow bool
}

// newTableView lays out a table, if there is one, with the results that it came from, if any.
func newTableView(table *report.Table, results *report.Results, fragment bool) *tableView {
	if table == nil {
		return nil
	}
	totals := map[string]bool{}
	if results != nil {
		for _, geomean := range results.Geomeans {
			totals[geomean.Label()] = true
		}
	}
	lead, rest := content.Fold(table)
	head, alignments := "", make([]string, len(table.Columns))
	for i, column := range table.Columns {
		if column.Numeric {
			alignments[i] = ` class="pn-num"`
		} else if fragment {
			// Without a style sheet, Jupyter aligns every cell right.
			alignments[i] = ` style="text-align:left"`
		}
		head += `<th scope="col"` + alignments[i] + ">" + breakable(column.Title) + "</th>"
	}
	return &tableView{
		Head:    template.HTML("<tr>" + head + "</tr>"),
		Lead:    tableRows(lead, alignments, totals),
		Rest:    tableRows(rest, alignments, totals),
		More:    report.Plural(len(rest), "more row"),
		Split:   fragment,
		Results: results != nil,
		Narrow:  len(table.Columns) <= 3,
	}
}

func tableRows(rows [][]report.Cell, alignments []string, totals map[string]bool) template.HTML {
	var b strings.Builder
	for _, row := range rows {
		if totals[content.Cell(row, 0).Text] {
			b.WriteString(`<tr class="pn-total">`)
		} else {
			b.WriteString("<tr>")
		}
		for i, alignment := range alignments {
			cell := content.Cell(row, i)
			b.WriteString("<td" + alignment)
			if cell.Value != nil && cell.Value.Known() {
				b.WriteString(` data-value="` + strconv.FormatFloat(float64(*cell.Value), 'g', 9, 64) + `"`)
			}
			if _, toned := toneSymbols[cell.Tone]; toned && cell.Text != "" {
				b.WriteString(`><b class="pn-` + string(cell.Tone) + `">` + breakable(cell.Text) + "</b></td>")
			} else {
				b.WriteString(">" + breakable(cell.Text) + "</td>")
			}
		}
		b.WriteString("</tr>\n")
	}
	return template.HTML(b.String())
}

// longWord is the length, in bytes, above which a name may be broken across lines.
const longWord = 28

// breakable escapes a cell's text. A cell with a long name may break anywhere,
// so that the name does not push the figures off the page.
func breakable(text string) string {
	escaped := template.HTMLEscapeString(content.Line(text))
	for word := range strings.FieldsSeq(text) {
		if len(word) > longWord {
			return `<span class="pn-long">` + escaped + "</span>"
		}
	}
	return escaped
}
