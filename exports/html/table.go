package html

import (
	"html/template"
	"regexp"
	"slices"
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

// newResultsView lays out comparisons, each with its name on the page and its values.
func newResultsView(results *report.Results, l links, fragment bool) *tableView {
	var attributes []string
	for i, x := range results.Ordered() {
		text := valuesAttribute(x)
		if id := l.rowID(results, i); id != "" {
			text += ` id="` + id + `"`
		}
		if slices.ContainsFunc(results.Geomeans, func(g report.Ratio) bool { return g.Name == x.Name }) {
			text += ` class="pn-total"`
		}
		attributes = append(attributes, text)
	}
	view := layOut(results.Table(), attributes, fragment)
	view.Results = true
	return view
}

// newTableView lays out a table, if there is one.
func newTableView(table *report.Table, fragment bool) *tableView {
	if table == nil {
		return nil
	}
	return layOut(table, make([]string, len(table.Rows)), fragment)
}

// layOut takes the attributes of each row.
func layOut(table *report.Table, attributes []string, fragment bool) *tableView {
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
		Head:   template.HTML("<tr>" + head + "</tr>"),
		Lead:   tableRows(lead, alignments, attributes),
		Rest:   tableRows(rest, alignments, attributes[len(lead):]),
		More:   report.Plural(len(rest), "more row"),
		Split:  fragment,
		Narrow: len(table.Columns) <= 3,
	}
}

func tableRows(rows [][]report.Cell, alignments, attributes []string) template.HTML {
	var b strings.Builder
	for n, row := range rows {
		b.WriteString("<tr" + attributes[n] + ">")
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

// nameParts matches where a name breaks best.
var nameParts = regexp.MustCompile(`(\pL[./])(\pL)`)

// breakable escapes a cell's text. A cell with a long name may break anywhere,
// so that the name does not push the figures off the page.
func breakable(text string) string {
	escaped := template.HTMLEscapeString(content.Line(text))
	for word := range strings.FieldsSeq(text) {
		if len(word) > longWord {
			return `<span class="pn-long">` + nameParts.ReplaceAllString(escaped, "$1<wbr>$2") + "</span>"
		}
	}
	return escaped
}
