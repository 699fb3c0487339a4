package grid

import (
	"archive/zip"
	"bytes"
	"fmt"
	"slices"

	"github.com/xuri/excelize/v2"

	"github.com/perfnb/perfnb/internal/lists"
	"github.com/perfnb/perfnb/internal/textfile"
)

// maxCells bounds a sheet, whose empty cells take no room in the file.
const maxCells = 50_000_000

func findInWorkbook(data []byte, isHeader func([]string) bool) (*Table, error) {
	if expandsPastLimit(data) {
		return nil, fmt.Errorf("a zip archive that expands past the limit of %d MiB; save the table alone, as xlsx or CSV", textfile.MaxSize>>20)
	}
	book, err := excelize.OpenReader(bytes.NewReader(data), excelize.Options{UnzipSizeLimit: textfile.MaxSize})
	if err != nil {
		return nil, fmt.Errorf("a zip archive that is truncated, or is no xlsx workbook of at most %d MiB (%w); save the table as xlsx or CSV", textfile.MaxSize>>20, err)
	}
	defer book.Close()
	var found *Table
	for _, sheet := range book.GetSheetList() {
		if visible, _ := book.GetSheetVisible(sheet); !visible {
			continue
		}
		t, err := readSheet(book, sheet, isHeader)
		switch {
		case err != nil:
			return nil, fmt.Errorf("sheet %q: %w; save the table as CSV", sheet, err)
		case t.Header == nil:
		case found == nil:
			found = t
		default:
			found.OtherSheets = append(found.OtherSheets, sheet)
		}
	}
	if found == nil {
		return nil, ErrNoHeader
	}
	return found, nil
}

// expandsPastLimit adds up the sizes that an archive states, which its reader holds it
// to. excelize would expand every part before the one that is too large.
func expandsPastLimit(data []byte) bool {
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	return err == nil && lists.Sum(archive.File, func(f *zip.File) float64 { return float64(f.UncompressedSize64) }) > textfile.MaxSize
}

func readSheet(book *excelize.File, sheet string, isHeader func([]string) bool) (*Table, error) {
	t := &Table{Sheet: sheet}
	rows, err := book.Rows(sheet)
	if err != nil {
		return t, nil // A chart has a sheet but no rows.
	}
	defer rows.Close()
	total := 0
	for number := 1; rows.Next(); number++ {
		// Raw values keep the digits that a number format hides.
		cells, err := rows.Columns(excelize.Options{RawCellValue: true})
		if err != nil {
			return nil, err
		}
		if total += 1 + len(cells); total > maxCells {
			return nil, fmt.Errorf("more than %d cells", maxCells)
		}
		if !t.add(Row{Number: number, Cells: cells}, isHeader) {
			return t, nil
		}
	}
	if err := rows.Error(); err != nil || t.Header == nil {
		return t, err
	}
	merged, err := book.GetMergeCells(sheet, true)
	for _, area := range merged {
		t.fill(area)
	}
	return t, err
}

// fill repeats a cell that is merged downwards in the rows that it spans.
func (t *Table) fill(area excelize.MergeCell) {
	column, top, err := excelize.CellNameToCoordinates(area.GetStartAxis())
	_, bottom, endErr := excelize.CellNameToCoordinates(area.GetEndAxis())
	if err != nil || endErr != nil || column > len(t.Header) {
		return
	}
	first, ok := slices.BinarySearchFunc(t.Rows, top, func(row Row, number int) int { return row.Number - number })
	for i := first + 1; ok && i < len(t.Rows) && t.Rows[i].Number <= bottom; i++ {
		row := &t.Rows[i]
		row.Cells = append(row.Cells, make([]string, max(0, column-len(row.Cells)))...)
		row.Cells[column-1] = t.Rows[first].Cell(column - 1)
	}
}
