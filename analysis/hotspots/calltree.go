package hotspots

import (
	"fmt"

	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/analysis/show"
)

const (
	// passThroughShare is the part of its cost that a method must hand to one callee to
	// be a pass-through.
	passThroughShare = 0.98
	// space is a no-break space, so that Markdown and terminals keep the indentation.
	space = "\u00a0"
	// maxIndent is the most characters of indentation.
	maxIndent = 32
)

// callTable writes out some trees, each under its name. It leaves out small calls, more of
// them until the table is short.
func (a *Analysis) callTable(trees []drawing) *report.Table {
	w := &callWriter{whole: a.selection.whole(), estimator: estimator{}}
	for _, w.minShare = range []float64{0.01, 0.02, 0.05, 0.1, 0.2} {
		w.table = show.Table(a.options.top()*3/2, "#total", "#interval", "#self", "calls of "+report.Percent(w.minShare)+" or more")
		for _, w.tree = range trees {
			if w.shown(0) {
				w.write(0, "", "")
			}
		}
		if len(w.table.Rows) <= w.table.Lead {
			break
		}
	}
	return w.table
}

type callWriter struct {
	estimator
	whole sum
	// minShare is the smallest share that is shown.
	minShare float64
	tree     drawing
	table    *report.Table
}

func (w *callWriter) shown(box int) bool {
	return w.tree.total[box].weight >= w.minShare*w.whole.weight
}

// write adds a row for a box and the pass-through calls under it, and then its callees.
func (w *callWriter) write(start int, branch, indent string) {
	boxes, name, end := w.tree.Boxes, w.tree.Name, start
	if start > 0 {
		// The widest callee of a box comes directly after it.
		for end+1 < len(boxes) && boxes[end+1].Depth > boxes[end].Depth && boxes[end+1].Total >= passThroughShare*boxes[start].Total {
			end++
		}
		name = boxes[start].Name
	}
	switch {
	case end > start+1:
		name += " → … → " + boxes[end].Name
	case end > start:
		name += " → " + boxes[end].Name
	}
	share := w.share(w.tree.total[end], w.whole, alpha)
	w.table.Add(shareCell(share.Value), intervalCell(share), shareCell(w.tree.self[end].weight/w.whole.weight), report.Text(branch+name))
	var callees []int
	for i := end + 1; i < len(boxes) && boxes[i].Depth > boxes[end].Depth; i++ {
		if boxes[i].Depth == boxes[end].Depth+1 && w.shown(i) {
			callees = append(callees, i)
		}
	}
	prefix := fmt.Sprintf("%.*s", maxIndent, indent)
	for n, callee := range callees {
		fork, below := "├", "│"
		if n == len(callees)-1 {
			fork, below = "└", space
		}
		w.write(callee, prefix+fork+space, prefix+below+space)
	}
}
