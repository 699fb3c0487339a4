package text

import (
	"strings"
	"unicode/utf8"

	"github.com/rivo/uniseg"

	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/exports/internal/content"
	"github.com/perfnb/perfnb/internal/lists"
)

const (
	gap = "  "
	// minWrapWidth is the least width in which wrapped text is still readable.
	minWrapWidth = 12
)

func (p *printer) table(table *report.Table, section report.Section) {
	rows, rest := table.Rows, [][]report.Cell(nil)
	elsewhere := " or when the output is piped"
	// The tail of a profile is hundreds of rows that nobody asked for.
	if section == report.SectionProfile {
		elsewhere = ""
	}
	if p.Width > 0 || section == report.SectionProfile {
		rows, rest = content.Fold(table)
	}
	if widths, ok := fit(table.Columns, rows, p.Width); ok {
		p.grid(table.Columns, rows, widths)
	} else {
		p.records(table.Columns, rows)
	}
	if len(rest) > 0 {
		p.paragraph(faint, "… and "+report.Plural(len(rest), "more row")+", shown in the report"+elsewhere+".")
	}
}

// fit returns column widths that add up to at most limit. Titles give way
// first and then text, widest first. Numbers are never broken.
func fit(columns []report.Column, rows [][]report.Cell, limit int) (widths []int, ok bool) {
	widths = make([]int, len(columns))
	cells, minimum := make([]int, len(columns)), make([]int, len(columns))
	total := len(gap) * (len(columns) - 1)
	for i, column := range columns {
		cells[i] = lists.Max(rows, func(row []report.Cell) int { return width(content.Line(content.Cell(row, i).Text)) })
		title := width(content.Line(column.Title))
		widths[i] = max(cells[i], title)
		total += widths[i]
		cells[i] = max(cells[i], min(title, minWrapWidth))
		minimum[i] = cells[i]
		if !column.Numeric {
			minimum[i] = min(cells[i], minWrapWidth)
		}
	}
	for _, floor := range [][]int{cells, minimum} {
		for limit > 0 && total > limit {
			widest := -1
			for i := range widths {
				if widths[i] > floor[i] && (widest < 0 || widths[i] > widths[widest]) {
					widest = i
				}
			}
			if widest < 0 {
				break
			}
			widths[widest]--
			total--
		}
	}
	return widths, limit <= 0 || total <= limit
}

func (p *printer) grid(columns []report.Column, rows [][]report.Cell, widths []int) {
	write := func(cell func(column int) (string, style)) {
		lines, styles, height := make([][]string, len(columns)), make([]style, len(columns)), 0
		for i := range columns {
			var text string
			text, styles[i] = cell(i)
			lines[i] = wrap(content.Line(text), widths[i])
			height = max(height, len(lines[i]))
		}
		for n := range height {
			parts := make([]string, len(columns))
			for i, column := range columns {
				text := ""
				if n < len(lines[i]) {
					text = lines[i][n]
				}
				parts[i] = strings.Replace(pad(text, widths[i], column.Numeric), text, p.paint(styles[i], text), 1)
			}
			p.line(strings.Join(parts, gap))
		}
	}
	write(func(i int) (string, style) { return columns[i].Title, bold })
	write(func(i int) (string, style) { return strings.Repeat("─", widths[i]), faint })
	for _, row := range rows {
		// A name too long for its column gets a line to itself, as in df.
		name := content.Cell(row, 0)
		apart := len(columns) > 1 && width(content.Line(name.Text)) > widths[0]
		if apart {
			p.paragraph(toneStyles[name.Tone], name.Text)
		}
		write(func(i int) (string, style) {
			if i == 0 && apart {
				return "", plain
			}
			cell := content.Cell(row, i)
			return cell.Text, toneStyles[cell.Tone]
		})
	}
}

// records writes each row as a list, for a terminal too narrow for the grid.
func (p *printer) records(columns []report.Column, rows [][]report.Cell) {
	for _, row := range rows {
		p.paragraph(bold, content.Cell(row, 0).Text)
		for i := 1; i < len(columns); i++ {
			if cell := content.Cell(row, i); cell.Text != "" {
				p.hang(plain, gap, toneStyles[cell.Tone], columns[i].Title+": "+cell.Text)
			}
		}
	}
}

func width(text string) int {
	// Each of these takes one column, and most cells have no others.
	if !strings.ContainsFunc(text, func(r rune) bool { return (r < ' ' || r > '~') && r != 'µ' && r != '×' }) {
		return utf8.RuneCountInString(text)
	}
	return uniseg.StringWidth(text)
}

func pad(text string, to int, alignRight bool) string {
	spaces := strings.Repeat(" ", max(0, to-width(text)))
	if alignRight {
		return spaces + text
	}
	return text + spaces
}

// wrap breaks text into lines of at most limit columns: after a space if it
// can, else after a separator within a name, else anywhere.
func wrap(text string, limit int) []string {
	if width(text) <= limit {
		return []string{text}
	}
	var lines []string
	for limit > 0 {
		var end, used, space, separator int
		for rest, state := text, -1; rest != ""; {
			var cluster string
			var columns int
			cluster, rest, columns, state = uniseg.FirstGraphemeClusterInString(rest, state)
			if cluster == " " {
				space = end
			}
			if used += columns; used > limit && end > 0 {
				break
			}
			end += len(cluster)
			if strings.Contains("/_,-", cluster) && used > limit/2 {
				separator = end
			}
		}
		switch {
		case end == len(text):
			return append(lines, text)
		case space > 0:
			end = space
		case separator > 0:
			end = separator
		}
		lines = append(lines, text[:end])
		if text = strings.TrimLeft(text[end:], " "); text == "" {
			return lines
		}
	}
	return []string{text}
}
