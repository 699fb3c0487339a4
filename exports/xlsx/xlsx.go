// Package xlsx writes a report as a workbook that a reviewer can audit. Its
// means, speedups, intervals and findings are formulas over the measured values,
// stored with their results so that any reader shows them at once.
package xlsx

import (
	"archive/zip"
	"compress/flate"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/xuri/excelize/v2"

	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/exports/internal/content"
	"github.com/perfnb/perfnb/internal/lists"
)

// The sheets that formulas and charts refer to.
const (
	summarySheet   = "Summary"
	resultsSheet   = "Results"
	rawSheet       = "Raw"
	geomeansSheet  = "Geomeans"
	chartDataSheet = "ChartData"
)

// Write writes doc to w as an Office Open XML workbook, which
// docs/reports.md describes. What exceeds Excel's limits is left out, and
// the workbook says so.
func Write(w io.Writer, doc *report.Document) error {
	return write(w, doc, excelize.TotalRows)
}

func write(w io.Writer, doc *report.Document, maxRows int) error {
	b := &book{file: excelize.NewFile(), maxRows: maxRows, styles: map[style]int{}, formats: map[string]bool{}}
	defer b.file.Close()
	blocks, opening := content.Unlink(doc.Blocks()), content.Open(doc)
	named := lists.Filter(blocks, func(block report.Block) bool { return block.Experiment != "" })
	b.experiments = len(lists.Group(named, func(block report.Block) string { return block.Experiment }))
	m := newModel(blocks, maxRows)

	// The summary comes first because it places the inputs of the formulas.
	summary := newSummary(opening, blocks, m)
	values := newRaw(m, blocks, maxRows)
	charts, chartData := b.chartSheets(blocks)
	geomeans := newGeomeans(m)
	fixed := []*sheet{summary, newHypotheses(blocks), newResults(m), values, newEnvironment(blocks), charts}
	last := []*sheet{newNotes(blocks), geomeans, chartData}
	sheets := slices.DeleteFunc(slices.Concat(fixed, b.tableSheets(blocks), last), func(s *sheet) bool { return s == nil })
	addContents(summary, sheets[1:])

	if err := b.prepare(opening.Title, doc.Generator); err != nil {
		return err
	}
	for _, s := range sheets {
		if err := b.add(s); err != nil {
			return fmt.Errorf("sheet %s: %w", s.name, err)
		}
	}
	return b.file.Write(w)
}

// book is a workbook being written.
type book struct {
	file    *excelize.File
	maxRows int
	styles  map[style]int
	// formats holds the number formats that tables have brought in.
	formats     map[string]bool
	experiments int
}

// qualify adds a block's experiment to its title, if the report has several.
func (b *book) qualify(title string, block report.Block) string {
	if b.experiments < 2 || block.Experiment == "" {
		return title
	}
	return title + " (" + block.Experiment + ")"
}

func (b *book) prepare(title, generator string) error {
	// Compressing harder would take longer than all the rest of a large workbook.
	b.file.SetZipWriter(func(w io.Writer) excelize.ZipWriter {
		zw := zip.NewWriter(w)
		zw.RegisterCompressor(zip.Deflate, func(w io.Writer) (io.WriteCloser, error) { return flate.NewWriter(w, flate.BestSpeed) })
		return zw
	})
	return errors.Join(
		b.file.SetSheetName(b.file.GetSheetName(0), summarySheet),
		b.file.SetDocProps(&excelize.DocProperties{Title: content.Line(title), Creator: "perfnb", Description: generator}),
	)
}
