package pages

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"

	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/lists"
)

// book is a workbook's stored values, by sheet, with the report that they must show.
type book struct {
	file   *excelize.File
	names  []string
	sheets map[string][][]string
	doc    *report.Document
	faults
}

// Workbook checks a workbook. It finds columns by their titles, and ignores those that it does not know.
func Workbook(data []byte, doc *report.Document) []Fault {
	b := &book{sheets: map[string][][]string{}, doc: doc}
	if err := b.read(data, room(doc)); err != nil {
		b.add("", "cannot be read: %v", err)
		return b.faults
	}
	defer b.file.Close()
	b.checkVerdicts()
	b.checkHypotheses()
	b.checkResults()
	b.checkRaw()
	b.checkTables()
	b.checkCharts()
	return b.faults
}

// room returns how many bytes a report's workbook may unpack to, which is many times what it needs.
func room(doc *report.Document) int64 {
	data, _ := json.Marshal(doc) // It was read from JSON.
	return 32<<20 + 200*int64(len(data))
}

func (b *book) read(data []byte, room int64) (err error) {
	if b.file, err = excelize.OpenReader(bytes.NewReader(data), excelize.Options{UnzipSizeLimit: room, RawCellValue: true}); err != nil {
		return err
	}
	// An empty cell takes no room in the file, but this much once it is read.
	const cellSize = 16
	b.names = b.file.GetSheetList()
	for _, name := range b.names {
		rows, err := b.file.Rows(name)
		for err == nil && rows.Next() {
			var cells []string
			cells, err = rows.Columns(excelize.Options{RawCellValue: true})
			if b.sheets[name], room = append(b.sheets[name], cells), room-int64(len(cells)+1)*cellSize; room < 0 {
				err = errors.New("it has far more cells than the data gives")
			}
		}
		if rows != nil {
			err = errors.Join(err, rows.Close())
		}
		if err != nil {
			return errors.Join(err, b.file.Close())
		}
	}
	// Reading one formula would load every sheet again.
	for _, name := range b.names {
		if name != "Summary" && name != "Hypotheses" && name != "Results" {
			_ = b.file.DeleteSheet(name) // It only saves time.
		}
	}
	return nil
}

// record is a row of a sheet, with the titles of its columns.
type record struct {
	sheet   string
	row     int
	cells   []string
	columns map[string]int
}

func (r record) get(title string) (text string, ok bool) {
	if col, ok := r.columns[title]; !ok || col >= len(r.cells) {
		return "", ok
	}
	return r.cells[r.columns[title]], true
}

func (r record) text(title string) string {
	text, _ := r.get(title)
	return text
}

// records returns the rows under the header that has a title, as far as the next empty one.
func (b *book) records(sheet, title string) (found []record) {
	rows := b.sheets[sheet]
	header := slices.IndexFunc(rows, func(row []string) bool { return len(row) > 1 && slices.Contains(row, title) })
	if header < 0 {
		return nil
	}
	columns := map[string]int{}
	for col, title := range slices.Backward(rows[header]) {
		columns[title] = col
	}
	for i := header + 1; i < len(rows) && len(rows[i]) > 1; i++ {
		found = append(found, record{sheet, i + 1, rows[i], columns})
	}
	return found
}

func (b *book) wrong(r record) {
	if len(b.faults) < maxFaults {
		b.add(strings.Join(r.cells, "\x00"), "has a row %d on %s that the data does not give: %.160q", r.row, r.sheet, strings.Join(r.cells, " "))
	}
}

// holds reports whether a cell holds a number, or is empty for one that is unknown.
func holds(cell string, want report.Number) bool {
	v, err := strconv.ParseFloat(cell, 64)
	if !want.Known() {
		return cell == ""
	}
	return err == nil && near(v, want)
}

// near allows for another processor's rounding.
func near(v float64, want report.Number) bool { return math.Abs(v-float64(want)) <= 1e-9*math.Abs(v) }

// sameText allows for the length to which Excel cuts a cell.
func sameText(cell, want string) bool {
	return cell == want || say(cell) == say(want) || (len(cell) > excelize.TotalCellChars/2 && strings.HasSuffix(cell, "…"))
}

// checkVerdicts checks the verdict that opens Summary, those on Notes, and all else that is in words.
func (b *book) checkVerdicts() {
	stored := newLedger(b.doc, form{opening: true})
	var cards []string
	for _, block := range b.doc.Blocks() {
		if card := block.Scorecard; card != nil && card.Finding != "" {
			cards = append(cards, string(say("Verdict:", cmp.Or(string(card.Verdict), "none"), card.Finding)))
		}
	}
	var shown []string
	for _, r := range b.records("Notes", "note") {
		topic, note := r.text("topic"), r.text("note")
		if line := string(say(topic, note)); strings.HasPrefix(topic, "Verdict:") && slices.Contains(cards, line) {
			shown = append(shown, line)
		} else if stored.unbacked(words(note), false) && !slices.Contains(b.markdown(), note) {
			b.wrong(r)
		} else if all := words(topic); len(all) == 2 && isStamp(all[1]) && (len(shown) == 0 || !strings.HasPrefix(shown[len(shown)-1], string(say(topic)))) {
			b.wrong(r)
		}
	}
	if !slices.Equal(slices.Compact(shown), slices.Compact(cards)) {
		b.add(strings.Join(shown, ""), "does not have each experiment's verdict on Notes")
	}
	stamps, finding := 0, stored.finding == ""
	for i, row := range b.sheets["Summary"] {
		for col, text := range row {
			all := words(text)
			finding = finding || phraseOf(all).has(stored.finding)
			if text == string(stored.verdict) && text != "" && col == 0 && b.formula("Summary", col, i+1) == "" {
				stamps++
			} else if slices.ContainsFunc(all, func(w string) bool { return isStamp(w) || strings.HasSuffix(w, "×") }) && len(row) == 1 && stored.unbacked(all, false) {
				b.wrong(record{sheet: "Summary", row: i + 1, cells: row})
			}
		}
	}
	if (stamps == 0) != (stored.verdict == "") || !finding {
		b.add("", "does not open with the report's verdict %s and its finding", stored.verdict)
	}
}

func (b *book) markdown() (texts []string) {
	for _, block := range b.doc.Blocks() {
		if block.Prose != nil {
			texts = append(texts, strings.TrimRight(block.Prose.Markdown, "\r\n"))
		}
	}
	return texts
}

func cellName(col, row int) string {
	name, _ := excelize.CoordinatesToCellName(col+1, row) // Both come from a sheet.
	return name
}

func (b *book) formula(sheet string, col, row int) string {
	formula, _ := b.file.GetCellFormula(sheet, cellName(col, row)) // The cell was just read.
	return formula
}

func (b *book) checkHypotheses() {
	var scores []report.Score
	for _, block := range b.doc.Blocks() {
		if block.Scorecard != nil {
			scores = append(scores, block.Scorecard.Hypotheses...)
		}
	}
	records := b.records("Hypotheses", "result")
	if len(records) != len(scores) {
		b.add("", "has %d hypotheses, and the data gives %d", len(records), len(scores))
		return
	}
	for i, r := range records {
		h := scores[i]
		if !sameText(r.text("id"), h.ID) || r.text("result") != string(h.Result) || !sameText(r.text("statement"), h.Statement) ||
			!sameText(r.text("evidence"), h.Evidence) || b.formula(r.sheet, r.columns["result"], r.row) != "" {
			b.wrong(r)
		}
	}
}

// fixedSheets are those that do not show one of the report's tables.
var fixedSheets = strings.Fields("Summary Hypotheses Results Raw Environment Charts Notes Geomeans Means ChartData")

func (b *book) checkTables() {
	var all []*report.Table
	var facts []phrase
	for _, block := range b.doc.Blocks() {
		if !block.Recap {
			all = append(all, tables(block)...)
		}
		if block.Environment != nil {
			for _, fact := range block.Environment.Facts {
				facts = append(facts, say(fact.Name, fact.Value))
			}
		}
	}
	for _, r := range b.records("Environment", "value") {
		if !slices.Contains(facts, say(r.text("name"), r.text("value"))) {
			b.wrong(r)
		}
	}
	// A table's sheet has a title, a caption and then its header.
	const header = 2
	sheets := lists.Filter(b.names, func(name string) bool { return !slices.Contains(fixedSheets, name) })
	if len(sheets) != len(all) {
		b.add(fmt.Sprint(sheets), "has %s of tables, and the data gives %d", report.Plural(len(sheets), "sheet"), len(all))
		return
	}
	for i, name := range sheets {
		rows := append(b.sheets[name], make([][]string, max(0, header+1+len(all[i].Rows)-len(b.sheets[name])))...)
		for j, row := range rows[header+1:] {
			if j >= len(all[i].Rows) && len(row) == 0 {
				continue
			} else if j >= len(all[i].Rows) || !showsRow(rows[header], row, all[i].Rows[j], all[i].Columns) {
				b.wrong(record{sheet: name, row: header + 2 + j, cells: row})
			}
		}
	}
}

// showsRow allows each column to be followed by one of its values.
func showsRow(titles, cells []string, want []report.Cell, columns []report.Column) bool {
	cells, titles = append(slices.Clip(cells), make([]string, 2*len(columns))...), append(slices.Clip(titles), make([]string, 2*len(columns))...)
	for i, c := range want[:min(len(want), len(columns))] {
		value := report.Unknown()
		if c.Value != nil {
			value = *c.Value
		}
		if !sameText(titles[0], columns[i].Title) || (!(value.Known() && holds(cells[0], value)) && !sameText(cells[0], c.Text)) {
			return false
		}
		if cells, titles = cells[1:], titles[1:]; sameText(titles[0], columns[i].Title+" (value)") {
			if !holds(cells[0], value) {
				return false
			}
			cells, titles = cells[1:], titles[1:]
		}
	}
	return true
}
