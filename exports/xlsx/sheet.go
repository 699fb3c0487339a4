package xlsx

import (
	"errors"
	"fmt"
	"iter"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/rivo/uniseg"
	"github.com/xuri/excelize/v2"
	"gonum.org/v1/gonum/floats"

	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/exports/internal/content"
	"github.com/perfnb/perfnb/internal/lists"
)

// Column widths are in characters, and row heights in points.
const (
	maxColumnWidth = 60
	lineHeight     = 15
	// filterButton is the room that a header leaves for its filter's button.
	filterButton = 3
)

// sheet is a worksheet, laid out before any of it is written.
type sheet struct {
	name string
	// about says what the sheet holds, in the Summary's list of contents.
	about string
	rows  [][]cell
	// more, if not nil, gives moreCount rows after rows, which are too many to keep.
	more      iter.Seq[[]cell]
	moreCount int
	// header is the row to freeze and to filter under, counted from 1, or 0.
	header int
	// page hides the grid, on a sheet that is read rather than scanned.
	page   bool
	widths []float64
	// banners holds the rows whose one cell spans the sheet.
	banners []int
	heights map[int]float64
	// extras add what is not a cell, before the rows are written.
	extras []func(*excelize.File) error
}

// add appends a row and returns its number.
func (s *sheet) add(cells ...cell) int {
	s.rows = append(s.rows, cells)
	return len(s.rows)
}

// addFitted appends a row, and widens the columns for it.
func (s *sheet) addFitted(cells ...cell) int {
	s.fit(cells)
	return s.add(cells...)
}

// addHeader appends a row of titles. One that starts with ">" is aligned right.
func (s *sheet) addHeader(titles ...string) int {
	return s.addFitted(lists.Map(titles, func(title string) cell { return headerCell(strings.CutPrefix(title, ">")) })...)
}

func headerCell(title string, numeric bool) cell {
	c := text(content.Line(title)).withLook(headerLook)
	c.right = numeric
	return c
}

// addBanner appends a cell that spans the sheet, and wraps to its final width.
func (s *sheet) addBanner(c cell) int {
	s.banners = append(s.banners, s.add(c))
	return len(s.rows)
}

func (s *sheet) fit(cells []cell) {
	for i, c := range cells {
		if i == len(s.widths) {
			s.widths = append(s.widths, 0)
		}
		width := 0
		switch v := c.value.(type) {
		case string:
			for line := range strings.SplitSeq(v, "\n") {
				width = max(width, displayWidth(line))
			}
		case float64:
			// A number too wide for its column is shown as ####, so err on the wide side.
			width = max(len(strconv.FormatFloat(v, 'f', 0, 64))*4/3, 1) + len(c.format)
			if width > 24 || (c.format == "" && v != math.Trunc(v)) {
				width = 12 + len(c.format)
			}
		}
		if c.look == headerLook || c.right || c.numeric {
			width += filterButton
		}
		s.widths[i] = max(s.widths[i], min(float64(width)+2, maxColumnWidth))
	}
}

func displayWidth(line string) int {
	if !strings.ContainsFunc(line, func(r rune) bool { return r > 0x7f }) {
		return len(line)
	}
	return uniseg.StringWidth(line)
}

// height returns a row's height, or 0 for the usual one. Applications do not fit
// rows to wrapped text reliably, and never to a merged cell.
func (s *sheet) height(row int) float64 {
	if height := s.heights[row]; height > 0 || row > len(s.rows) {
		return height
	}
	maxLines := 1.0
	for i, c := range s.rows[row-1] {
		if c.look == titleLook || c.look == headingLook {
			return 1.5 * lineHeight
		}
		words, ok := c.value.(string)
		if !ok || (c.look != wrappedLook && c.look != noteLook) || i >= len(s.widths) {
			continue
		}
		room, lines := s.widths[i], 0.0
		if slices.Contains(s.banners, row) {
			room = floats.Sum(s.widths)
		}
		for line := range strings.SplitSeq(words, "\n") {
			lines += max(1, math.Ceil(float64(displayWidth(line))/max(room, 1)))
		}
		maxLines = max(maxLines, lines)
	}
	if maxLines == 1 {
		return 0
	}
	return min(maxLines*lineHeight+4, excelize.MaxRowHeight)
}

// add writes a sheet into the workbook.
func (b *book) add(s *sheet) error {
	if len(s.rows) > b.maxRows {
		omitted := report.Plural(len(s.rows)-b.maxRows+1, "more row")
		s.rows = append(s.rows[:b.maxRows-1], []cell{text(omitted + " would exceed Excel's limit.")})
	}
	if err := b.setUp(s); err != nil {
		return err
	}
	stream, err := b.file.NewStreamWriter(s.name)
	if err != nil {
		return err
	}
	for i, width := range s.widths {
		err = errors.Join(err, stream.SetColWidth(i+1, i+1, max(width, 6)))
	}
	for _, row := range s.banners {
		if len(s.widths) > 1 && row <= len(s.rows) {
			err = errors.Join(err, stream.MergeCell(fmt.Sprint("A", row), fmt.Sprint(column(len(s.widths)-1), row)))
		}
	}
	row := 0
	for _, rows := range []iter.Seq[[]cell]{slices.Values(s.rows), s.more} {
		if rows == nil {
			continue
		}
		for cells := range rows {
			row++
			if err := b.addRow(stream, row, cells, s.height(row)); err != nil {
				return err
			}
		}
	}
	return errors.Join(err, stream.Flush())
}

func (b *book) addRow(stream *excelize.StreamWriter, row int, cells []cell, height float64) error {
	values := make([]any, len(cells))
	for i, c := range cells {
		id, err := b.styleID(c.style)
		if err != nil {
			return err
		}
		if c.value != nil || c.formula != "" || c.look != plain {
			values[i] = excelize.Cell{StyleID: id, Formula: c.formula, Value: c.value}
		}
	}
	return stream.SetRow("A"+strconv.Itoa(row), values, excelize.RowOpts{Height: height})
}

// setUp creates a sheet with all but its cells, as a stream writer requires.
func (b *book) setUp(s *sheet) error {
	file := b.file
	if _, err := file.NewSheet(s.name); err != nil {
		return err
	}
	errs := []error{
		file.SetSheetView(s.name, 0, &excelize.ViewOptions{ShowGridLines: new(!s.page)}),
		file.SetPageLayout(s.name, &excelize.PageLayoutOptions{Orientation: new("landscape"), FitToWidth: new(1), FitToHeight: new(0)}),
	}
	if s.header > 0 {
		panes := &excelize.Panes{Freeze: true, YSplit: s.header, TopLeftCell: fmt.Sprint("A", s.header+1), ActivePane: "bottomLeft"}
		if len(s.banners) == 0 {
			panes.XSplit, panes.TopLeftCell, panes.ActivePane = 1, fmt.Sprint("B", s.header+1), "bottomRight"
		}
		errs = append(errs, file.SetPanes(s.name, panes))
	}
	if last := len(s.rows) + s.moreCount; s.header > 0 && last > s.header {
		errs = append(errs, file.AutoFilter(s.name, fmt.Sprintf("A%d:%s%d", s.header, column(len(s.rows[s.header-1])-1), last), nil))
	}
	// This follows the filter, which resets a sheet's properties.
	errs = append(errs, file.SetSheetProps(s.name, &excelize.SheetPropsOptions{FitToPage: new(true)}))
	for _, extra := range s.extras {
		errs = append(errs, extra(file))
	}
	return errors.Join(errs...)
}
