// Package grid finds a table in delimited text or in an xlsx workbook, as
// spreadsheets and people save them: with any usual delimiter, titles above the
// header, empty rows, padding and either decimal mark.
package grid

import (
	"bytes"
	"errors"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/perfnb/perfnb/internal/charset"
	"github.com/perfnb/perfnb/internal/textfile"
)

// ErrNoHeader is the error for a file without the wanted header.
var ErrNoHeader = errors.New("no header row")

// headerWithin is how many rows that are not empty may come before the header.
const headerWithin = 50

// Table is a header and the rows below it. Cells have no surrounding space.
type Table struct {
	Header []string
	Rows   []Row
	// Sheet is the sheet's name, or empty for text.
	Sheet string
	// OtherSheets names the further sheets that have such a header.
	OtherSheets []string
	delimiter   rune
}

// Row is a row that is not empty. It may be shorter than the header.
type Row struct {
	Number int
	Cells  []string
}

// Cell returns a cell's text, which is empty if the column is -1 or absent.
func (r Row) Cell(column int) string {
	if column < 0 || column >= len(r.Cells) {
		return ""
	}
	return r.Cells[column]
}

// IsWorkbook reports whether data is a zip archive, as a workbook is.
func IsWorkbook(data []byte) bool { return len(data) >= 4 && string(data[:4]) == "PK\x03\x04" }

// Find returns the table under the first row that isHeader accepts.
func Find(data []byte, isHeader func(cells []string) bool) (*Table, error) {
	if IsWorkbook(data) {
		return findInWorkbook(data, isHeader)
	}
	// Most files are no table, and a large one should not be decoded to find that out.
	const headSize = 1 << 20
	if len(data) > headSize && !charset.Marked(data) {
		if head := data[:bytes.LastIndexByte(data[:headSize], '\n')+1]; len(head) > 0 {
			if _, err := Find(head, isHeader); errors.Is(err, ErrNoHeader) {
				return nil, err
			}
		}
	}
	return findInText(textfile.Uncoloured(charset.Decode(data)), isHeader)
}

// add takes the next row, and reports false once too many have passed with no header.
func (t *Table) add(row Row, isHeader func([]string) bool) bool {
	for i, cell := range row.Cells {
		row.Cells[i] = norm.NFC.String(strings.TrimFunc(cell, invisible))
	}
	switch {
	case !slices.ContainsFunc(row.Cells, func(cell string) bool { return cell != "" }):
	case t.Header == nil && isHeader(row.Cells):
		t.Header, t.Rows = row.Cells, nil
	case !slices.Equal(row.Cells, t.Header): // joined files repeat their header
		t.Rows = append(t.Rows, row)
	}
	return t.Header != nil || len(t.Rows) <= headerWithin
}

func invisible(r rune) bool { return unicode.IsSpace(r) || r == 0 || r == '\uFEFF' || r == '\u200B' }

// Title returns a column's title in lower case, with spaces for underscores.
func Title(cell string) string {
	return strings.Join(strings.Fields(strings.ToLower(strings.ReplaceAll(cell, "_", " "))), " ")
}
