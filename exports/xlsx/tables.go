package xlsx

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"

	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/exports/internal/content"
)

// maxFormats keeps a workbook within the 200 or so number formats that Excel takes.
const maxFormats = 150

// tableSheets gives each of the studies' tables a sheet.
func (b *book) tableSheets(blocks []report.Block) []*sheet {
	taken := map[string]bool{}
	// Excel keeps the name History for itself.
	for _, name := range []string{summarySheet, "Hypotheses", resultsSheet, rawSheet, "Environment", "Charts", "Notes",
		geomeansSheet, chartDataSheet, "History"} {
		taken[strings.ToUpper(name)] = true
	}
	var sheets []*sheet
	for _, block := range blocks {
		if block.Table != nil && !block.Recap && len(block.Table.Columns) > 0 {
			title := cmp.Or(topic(block), "Table")
			sheets = append(sheets, b.tableSheet(sheetName(title, taken), b.qualify(title, block), block))
		}
	}
	return sheets
}

// sheetName makes a title into a name that Excel accepts and no other sheet has.
func sheetName(title string, taken map[string]bool) string {
	title = strings.NewReplacer("'", "’", "[", "(", "]", ")", ":", " ", `\`, " ", "/", " ", "?", " ", "*", " ").
		Replace(content.Line(title))
	title = cmp.Or(strings.Join(strings.Fields(title), " "), "Table")
	name := clip(title, excelize.MaxSheetNameLength)
	for n := 2; taken[strings.ToUpper(name)]; n++ {
		suffix := fmt.Sprintf(" (%d)", n)
		name = clip(title, excelize.MaxSheetNameLength-len(suffix)) + suffix
	}
	taken[strings.ToUpper(name)] = true
	return name
}

func (b *book) tableSheet(name, about string, block report.Block) *sheet {
	s, table := &sheet{name: name, about: about}, block.Table
	s.add(text(content.Line(s.about)).withLook(headingLook))
	s.addBanner(text(block.Caption).withLook(noteLook))
	var header []cell
	rows := make([][]cell, len(table.Rows))
	for col, heading := range table.Columns {
		if len(header) >= excelize.MaxColumns-1 {
			s.rows[1][0] = text(report.Plural(len(table.Columns)-col, "more column") + " would exceed Excel's limit.").withLook(noteLook)
			break
		}
		formats, ok := b.columnFormats(table, col)
		header = append(header, headerCell(heading.Title, heading.Numeric))
		if !ok {
			header = append(header, headerCell(heading.Title+" (value)", true))
		}
		for i, row := range table.Rows {
			c := content.Cell(row, col)
			shown := text(c.Text)
			if ok && hasNumber(c) {
				shown = number(float64(*c.Value), formats[i])
			} else if heading.Numeric {
				shown.right = true
			} else if displayWidth(c.Text) > maxColumnWidth {
				shown.look = wrappedLook
			}
			rows[i] = append(rows[i], shown.withTone(c.Tone))
			if !ok && hasNumber(c) {
				rows[i] = append(rows[i], measured(float64(*c.Value)).withLook(workingLook))
			} else if !ok {
				rows[i] = append(rows[i], cell{})
			}
		}
	}
	s.header = s.addFitted(header...)
	for _, row := range rows {
		s.addFitted(row...)
	}
	return s
}

func hasNumber(c report.Cell) bool { return c.Value != nil && c.Value.Known() }

// columnFormats finds the formats under which a column's numbers read as their
// texts do. It fails if a text says more, as "5.20 ms" does of 0.0052.
func (b *book) columnFormats(table *report.Table, col int) (formats []string, ok bool) {
	formats = make([]string, len(table.Rows))
	fresh := map[string]bool{}
	for i, row := range table.Rows {
		if c := content.Cell(row, col); hasNumber(c) {
			if formats[i], ok = formatOf(c.Text, float64(*c.Value)); !ok {
				return nil, false
			}
			if !b.formats[formats[i]] {
				fresh[formats[i]] = true
			}
		}
	}
	if len(b.formats)+len(fresh) > maxFormats {
		return nil, false
	}
	maps.Copy(b.formats, fresh)
	return formats, true
}

var numberWithUnit = regexp.MustCompile(`^(-?[0-9][0-9,]*(?:\.([0-9]{1,12}))?)([\pL ×%/]{0,16})$`)

// formatOf returns the number format that shows v as shown, if there is one.
func formatOf(shown string, v float64) (format string, ok bool) {
	match := numberWithUnit.FindStringSubmatch(shown)
	if match == nil {
		return "", shown == ""
	}
	digits, decimals, unit := match[1], len(match[2]), match[3]
	format = "0"
	if strings.Contains(digits, ",") {
		format = "#,##0"
	}
	if decimals > 0 {
		format += "." + strings.Repeat("0", decimals)
	}
	written, err := strconv.ParseFloat(strings.ReplaceAll(digits, ",", ""), 64)
	shows := func(v float64) bool { return err == nil && math.Abs(v-written) <= 0.501*math.Pow10(-decimals) }
	switch {
	case unit == "%" && shows(100*v):
		return format + "%", true
	case unit != "":
		format += `"` + unit + `"`
	}
	return format, shows(v)
}
