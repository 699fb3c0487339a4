// Package executed makes the report of a notebook that has been run, and finds
// what was left undone in it.
package executed

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/analysis/verdict"
	"github.com/perfnb/perfnb/internal/analysis/show"
	"github.com/perfnb/perfnb/internal/lists"
	"github.com/perfnb/perfnb/kernel/internal/bundle"
	"github.com/perfnb/perfnb/kernel/internal/cellparse"
	"github.com/perfnb/perfnb/kernel/internal/display"
	"github.com/perfnb/perfnb/kernel/internal/ipynb"
)

// OutOfOrder is the warning for a notebook that is not [Report.InOrder].
var OutOfOrder = measure.Warning{
	Code:    "out-of-order",
	Message: "The cells were not run from top to bottom, so running the notebook afresh may give other results.",
	Remedy:  "Run them all again, or use `perfnb run`.",
}

// Report is what an executed notebook puts in a bundle.
type Report struct {
	bundle.Contents
	// InOrder is false if the cells were not run from top to bottom.
	InOrder bool
	// started is set if any cell has been run.
	started bool
}

// New returns a notebook's report. If anything was left undone the report has a
// failure in place of a verdict, since what is missing might have refuted a claim.
// The images beside the notebook are in dir, unless that is "".
func New(notebook *ipynb.Notebook, name, dir string) (r Report, err error) {
	r.Lacks = notebook.AttachImages(dir)
	stale := r.refreshProse(notebook, dir)
	doc := notebook.Document()
	doc.Title, doc.Date = cmp.Or(doc.Title, ipynb.Stem(name)), Date(doc)
	r.Document, r.NotebookName = doc, name
	unfinished := r.inspectCells(notebook)
	doc.Failure = cmp.Or(doc.Failure, unfinished, untested(doc), stale)
	if !r.InOrder {
		doc.Parts = slices.Insert(doc.Parts, 0, report.Part{Blocks: show.Warnings("", []measure.Warning{OutOfOrder})})
	}
	notebook.Seal()
	r.Notebook, err = notebook.Marshal()
	return r, err
}

// Read returns the report of a notebook file that was saved with its outputs.
func Read(path string) (Report, error) {
	notebook, err := ipynb.Read(path)
	if errors.Is(err, fs.ErrNotExist) {
		return Report{}, fmt.Errorf("there is no notebook file %s; give an .ipynb file saved with its outputs", path)
	} else if err != nil {
		return Report{}, err
	}
	forgetExports(notebook)
	if err := checkCurrent(notebook); err != nil {
		return Report{}, fmt.Errorf("%s: %w", path, err)
	}
	r, err := New(notebook, path, filepath.Dir(path))
	if !r.started {
		return r, fmt.Errorf("%s has not been run, or was saved without its outputs; use `perfnb run`, which executes it and writes the report", path)
	}
	r.Dir, r.Params = filepath.Dir(path), bundle.ShownParams(r.Document)
	return r, err
}

// Date returns the day on which a report's latest experiment began, or else today.
func Date(doc *report.Document) (day string) {
	for _, outline := range bundle.Outlines(doc.Blocks()) {
		if design := outline.Set.Design; design != nil && !design.Started.IsZero() {
			day = max(day, design.Started.Format(time.DateOnly))
		}
	}
	return cmp.Or(day, time.Now().Format(time.DateOnly))
}

// forgetExports clears what earlier tries at %export left in a notebook.
func forgetExports(notebook *ipynb.Notebook) {
	for i, cell := range notebook.Cells {
		if cellparse.Only(string(cell.Source), "%export") {
			notebook.Cells[i].Outputs = nil
		}
	}
}

// inspectCells sets InOrder and started, and describes the first cell that was
// not run to its end, if any.
func (r *Report) inspectCells(notebook *ipynb.Notebook) (unfinished string) {
	r.InOrder = true
	last := 0
	for i, cell := range notebook.Cells {
		switch {
		case !cell.DoesWork():
		case cell.Count == 0 && len(cell.Outputs) == 0:
			unfinished = cmp.Or(unfinished, fmt.Sprintf("cell %d has not been run", i+1))
		case cell.Count == 0 || slices.ContainsFunc(cell.Outputs, display.Unfinished):
			// JupyterLab numbers a cell when it ends, and nbclient when it starts.
			r.started, unfinished = true, cmp.Or(unfinished, fmt.Sprintf("cell %d had not finished when the notebook was saved", i+1))
		default:
			r.started, r.InOrder, last = true, r.InOrder && cell.Count >= last, cell.Count
		}
	}
	return unfinished
}

// untested describes the first hypothesis of a %%hypotheses cell that no
// experiment judged, as when the cell's name is misspelt or its text was changed
// afterwards. It returns "" if there is none.
func untested(doc *report.Document) string {
	judged := sync.OnceValue(func() map[string]bool { return judgedHypotheses(doc) }) // Raw data is slow to decode.
	for _, part := range doc.Parts {
		magic, body := cellparse.CellMagic(part.Code)
		if magic != "%%hypotheses" || part.Skipped {
			continue
		}
		declared, err := verdict.Parse(magic, "\n"+body)
		if err != nil {
			return err.Error()
		}
		for _, h := range declared {
			if !judged()[h.String()] && !judged()[h.ID()] {
				return fmt.Sprintf("the hypothesis “%s” is declared, but no experiment tested it; "+
					"run one that uses its %%%%hypotheses cell (check the cell's name), or remove it", h)
			}
		}
	}
	return ""
}

// judgedHypotheses returns the text of each hypothesis that was judged. Where a
// cell shows a scorecard without its raw data, the id stands in for the text.
func judgedHypotheses(doc *report.Document) map[string]bool {
	judged := map[string]bool{}
	for _, part := range doc.Parts {
		var texts, ids []string
		for _, outline := range bundle.Outlines(part.Blocks) {
			texts = append(texts, outline.Hypotheses...)
		}
		for _, block := range part.Blocks {
			if block.Scorecard != nil {
				ids = append(ids, lists.Map(block.Scorecard.Hypotheses, func(s report.Score) string { return s.ID })...)
			}
		}
		if len(texts) == 0 {
			texts = ids
		}
		for _, text := range texts {
			judged[text] = true
		}
	}
	return judged
}
