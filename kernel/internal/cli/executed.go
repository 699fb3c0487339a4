package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/analysis/verdict"
	"github.com/perfnb/perfnb/kernel/internal/bundle"
	"github.com/perfnb/perfnb/kernel/internal/cellparse"
	"github.com/perfnb/perfnb/kernel/internal/display"
	"github.com/perfnb/perfnb/kernel/internal/ipynb"
)

var outOfOrder = measure.Warning{
	Code:    "out-of-order",
	Message: "The cells were not run from top to bottom, so running the notebook afresh may give other results.",
	Remedy:  "Run them all again, or use `perfnb run`.",
}

// notebookContents returns what an executed notebook puts in a bundle. One that
// left anything undone has no verdict, since that might have refuted a claim.
func notebookContents(notebook *ipynb.Notebook, name string) (bundle.Contents, error) {
	doc, run := notebook.Document(), inspectRun(notebook)
	doc.Title, doc.Date = cmp.Or(doc.Title, ipynb.Stem(name)), cmp.Or(doc.Date, time.Now().Format(time.DateOnly))
	doc.Failure = cmp.Or(doc.Failure, run.undone, untested(doc))
	if !run.inOrder {
		warning := report.Block{Warnings: &report.Warnings{Items: []measure.Warning{outOfOrder}}}
		doc.Parts = slices.Insert(doc.Parts, 0, report.Part{Blocks: []report.Block{warning}})
	}
	data, err := notebook.Marshal()
	return bundle.Contents{Document: doc, Notebook: data, NotebookName: name}, err
}

// forgetExports clears what earlier tries at %export left in a notebook.
func forgetExports(notebook *ipynb.Notebook) {
	for i, cell := range notebook.Cells {
		if cellparse.Only(string(cell.Source), "%export") {
			notebook.Cells[i].Outputs = nil
		}
	}
}

// savedRun is what a saved notebook shows of how it was run.
type savedRun struct {
	started, inOrder bool
	// undone describes the first cell that was not run to its end, if any.
	undone string
}

func inspectRun(notebook *ipynb.Notebook) savedRun {
	run, last := savedRun{inOrder: true}, 0
	for i, cell := range notebook.Cells {
		source := strings.TrimSpace(string(cell.Source))
		switch {
		case cell.Type != ipynb.CodeCell || source == "" || cellparse.Only(source, "%export"):
		case cell.Count == 0 && len(cell.Outputs) == 0:
			run.undone = cmp.Or(run.undone, fmt.Sprintf("cell %d has not been run", i+1))
		case cell.Count == 0 || slices.ContainsFunc(cell.Outputs, display.Unfinished):
			// JupyterLab numbers a cell when it ends, and nbclient when it starts.
			run.started, run.undone = true, cmp.Or(run.undone, fmt.Sprintf("cell %d had not finished when the notebook was saved", i+1))
		default:
			run.started, run.inOrder, last = true, run.inOrder && cell.Count >= last, cell.Count
		}
	}
	return run
}

// untested describes the first hypothesis of a %%hypotheses cell that no
// experiment judged, as when the cell's name is misspelt or its text was changed
// afterwards. It returns "" if there is none.
func untested(doc *report.Document) string {
	var judged map[string]bool
	for _, part := range doc.Parts {
		magic, body := cellparse.CellMagic(part.Code)
		if magic != "%%hypotheses" {
			continue
		}
		if judged == nil {
			judged = judgedHypotheses(doc)
		}
		declared, err := verdict.Parse(magic, "\n"+body)
		if err != nil {
			return err.Error()
		}
		for _, h := range declared {
			if !judged[h.String()] && !judged[h.ID()] {
				return fmt.Sprintf("the hypothesis “%s” is declared, but no experiment tested it; "+
					"run one that uses its %%%%hypotheses cell (check the cell's name), or remove it", h)
			}
		}
	}
	return ""
}

// judgedHypotheses holds the text of each hypothesis that was judged or, where a
// cell shows a scorecard without its raw data, the id.
func judgedHypotheses(doc *report.Document) map[string]bool {
	judged := map[string]bool{}
	for _, part := range doc.Parts {
		var texts, ids []string
		for _, outline := range bundle.Outlines(part.Blocks) {
			texts = append(texts, outline.Hypotheses...)
		}
		for _, block := range part.Blocks {
			if block.Scorecard != nil {
				for _, score := range block.Scorecard.Hypotheses {
					ids = append(ids, score.ID)
				}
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
