package grid

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/perfnb/perfnb/internal/textfile"
)

const delimiters = ",;\t|"

func findInText(text []byte, isHeader func([]string) bool) (*Table, error) {
	t, err := findHeader(text, isHeader)
	if !errors.Is(err, ErrNoHeader) {
		return t, err
	}
	// The table may be in a comment or in a log.
	for number, line := range textfile.Lines(text) {
		if number > 2*headerWithin {
			break
		}
		if line = bytes.TrimSpace(textfile.Uncommented(line)); strings.ContainsFunc(delimiters, func(d rune) bool { return holdsHeader(line, d, isHeader) }) {
			return findHeader(unwrap(text), isHeader)
		}
	}
	return nil, ErrNoHeader
}

// unwrap returns text without the prefixes of a log and the marks of comments.
func unwrap(text []byte) (plain []byte) {
	for _, line := range textfile.Lines(text) {
		if line = bytes.TrimLeft(textfile.Uncommented(line), " "); string(line) != "*/" {
			plain = append(plain, line...)
		}
		plain = append(plain, '\n')
	}
	return plain
}

// isWrapped reports whether a line starts with a log's prefix or a comment's mark.
func isWrapped(line []byte) bool {
	return len(bytes.TrimSpace(unwrap(line))) < len(bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\uFEFF")))) && !bytes.Contains(line, []byte("\u00a0"))
}

func findHeader(text []byte, isHeader func([]string) bool) (*Table, error) {
	for _, delimiter := range delimiters {
		number, rest := 0, text
		for line := range bytes.Lines(text) {
			if holdsHeader(line, delimiter, isHeader) {
				return readText(textfile.Unfenced(rest), number, delimiter, isHeader)
			}
			if number++; number > 2*headerWithin {
				break
			}
			rest = rest[len(line):]
		}
	}
	return nil, ErrNoHeader
}

func holdsHeader(line []byte, delimiter rune, isHeader func([]string) bool) bool {
	if !bytes.ContainsRune(line, delimiter) {
		return false
	}
	var probe Table
	cells, err := newReader(line, delimiter).Read()
	return err == nil && probe.add(Row{Cells: cells}, isHeader) && probe.Header != nil && (!isWrapped(line) || bytes.HasPrefix(line, []byte("#\t")))
}

func newReader(text []byte, delimiter rune) *csv.Reader {
	reader := csv.NewReader(bytes.NewReader(text))
	reader.Comma, reader.FieldsPerRecord = delimiter, -1
	reader.LazyQuotes, reader.TrimLeadingSpace = true, delimiter != '\t'
	return reader
}

// readText reads text that starts at the header. skipped counts the lines before it.
func readText(text []byte, skipped int, delimiter rune, isHeader func([]string) bool) (*Table, error) {
	t := &Table{delimiter: delimiter}
	reader := newReader(text, delimiter)
	for start := int64(0); ; start = reader.InputOffset() {
		cells, err := reader.Read()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return nil, err
		}
		line, _ := reader.FieldPos(0)
		line += skipped
		// A quote inside a cell is harmless, but one left open swallows rows.
		if raw := text[start:reader.InputOffset()]; bytes.Count(raw, []byte(`"`))%2 == 1 &&
			slices.ContainsFunc(cells, func(cell string) bool { return strings.Contains(cell, "\n") }) {
			return nil, fmt.Errorf("line %d: a quotation mark is never closed, so the file is truncated or damaged; close it, or copy the whole file", line)
		}
		if t.Header != nil && len(cells) == 1 && strings.HasPrefix(cells[0], "#") {
			continue
		}
		if delimiter == '|' && strings.Trim(strings.Join(cells, ""), "-: ") == "" { // Markdown's rule
			continue
		}
		t.add(Row{Number: line, Cells: cells}, isHeader)
		if extra := cells[min(len(cells), len(t.Header)):]; t.Header != nil && strings.Join(extra, "") != "" {
			return nil, fmt.Errorf("line %d has %d cells but the header has %d; quote any cell that holds %q", line, len(cells), len(t.Header), delimiter)
		}
	}
	if t.Header == nil {
		return nil, ErrNoHeader
	}
	if n := len(t.Rows); n > 0 && !bytes.HasSuffix(text, []byte("\n")) {
		// Some programs leave out empty cells at the end of every row.
		last, full := t.Rows[n-1], len(t.Header)
		for _, row := range t.Rows[:n-1] {
			full = min(full, len(row.Cells))
		}
		if len(last.Cells) > 1 && len(last.Cells) < full {
			return nil, fmt.Errorf("line %d has %d of %d cells, so the file is truncated; copy the whole file", last.Number, len(last.Cells), full)
		}
	}
	return t, nil
}

// Place names a row for a message.
func (t *Table) Place(row Row) string {
	if t.Sheet != "" {
		return fmt.Sprintf("sheet %q, row %d", t.Sheet, row.Number)
	}
	return fmt.Sprintf("line %d", row.Number)
}
