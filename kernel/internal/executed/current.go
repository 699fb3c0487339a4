package executed

import (
	"fmt"
	"slices"
	"strings"

	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/kernel/internal/bundle"
	"github.com/perfnb/perfnb/kernel/internal/cellparse"
	"github.com/perfnb/perfnb/kernel/internal/display"
	"github.com/perfnb/perfnb/kernel/internal/ipynb"
	"github.com/perfnb/perfnb/kernel/internal/lineage"
)

// checkCurrent refuses a notebook that shows an output under code or values that
// did not produce it.
func checkCurrent(notebook *ipynb.Notebook) error {
	const remedy = "undo the change, or run the notebook again, as `perfnb run` does"
	if err := notebook.CheckSeals(); err != nil {
		return fmt.Errorf("%w; %s", err, remedy)
	}
	var stamped []lineage.Cell
	// whole is cleared by a cell that never ran to its end. The report then has no verdict.
	whole, unknown := true, 0
	for i, cell := range notebook.Cells {
		var stamp lineage.Stamp
		switch {
		case !cell.HasCode() && len(cell.Outputs) == 0 || cell.HasCode() && !cell.DoesWork():
		case cell.Stamp(&stamp) && stamp.Version == lineage.Version:
			if stamp.Source != lineage.Source(string(cell.Source)) {
				return fmt.Errorf("cell %d was edited after it ran; run it again and save the notebook, or undo the edit", i+1)
			}
			stamped = append(stamped, lineage.Cell{Number: i + 1, Stamp: stamp})
		case cell.Count == 0 || slices.ContainsFunc(cell.Outputs, endedEarly):
			whole = false
		case cell.Sealed():
			if stamped != nil {
				return fmt.Errorf("cell %d was run after cell %d, which may depend on it; run the cells below it too, and save the notebook", stamped[0].Number, i+1)
			}
		default:
			if unknown = i + 1; !showsOwnParams(cell) {
				return fmt.Errorf("cell %d was edited after it ran; %s", i+1, remedy)
			}
		}
	}
	switch {
	case !whole:
		return nil
	case unknown > 0 && (stamped != nil || slices.ContainsFunc(notebook.Cells, ipynb.Cell.Sealed)):
		return fmt.Errorf("nothing shows that cell %d ran as it stands, as its output was cleared or is from another version of perfnb; run it again and save the notebook", unknown)
	}
	return lineage.Check(stamped)
}

func endedEarly(o ipynb.Output) bool { return o.Type == ipynb.ErrorOutput || display.Unfinished(o) }

// showsOwnParams is all that can be checked in a cell that the first release ran:
// that a %%params cell's table has its values, or says that the run set others.
func showsOwnParams(cell ipynb.Cell) bool {
	magic, body := cellparse.CellMagic(string(cell.Source))
	if magic != "%%params" {
		return true
	}
	params, err := cellparse.Params(body)
	doc := ipynb.New(cell).Document()
	shown := bundle.ShownParams(doc)
	return err == nil && (len(shown) == 0 || !slices.ContainsFunc(params, func(p cellparse.Param) bool {
		overridden := fmt.Sprintf("the notebook has %q", p.Value)
		return shown[p.Name] != p.Value && !slices.ContainsFunc(doc.Parts[0].Blocks[0].Table.Rows, func(row []report.Cell) bool {
			return len(row) > 2 && row[0].Text == p.Name && strings.Contains(row[len(row)-1].Text, overridden)
		})
	}))
}
