package executed

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/prose"
	"github.com/perfnb/perfnb/kernel/internal/bundle"
	"github.com/perfnb/perfnb/kernel/internal/cellparse"
	"github.com/perfnb/perfnb/kernel/internal/display"
	"github.com/perfnb/perfnb/kernel/internal/ipynb"
	"github.com/perfnb/perfnb/kernel/internal/quote"
)

// refreshProse fills in each %%prose cell again from the results that the notebook now shows:
// the nearest above it, or else the first below. It describes the first cell that no
// longer fits them. One that quotes the store keeps its text.
func (r *Report) refreshProse(notebook *ipynb.Notebook, dir string) (failure string) {
	if !slices.ContainsFunc(notebook.Cells, ipynb.Cell.IsProse) {
		return ""
	}
	shown, params := quote.Shown{}, map[string]string{}
	docs := make([]*report.Document, len(notebook.Cells))
	for i, cell := range slices.Backward(notebook.Cells) {
		docs[i] = ipynb.New(cell).Document()
		shown.Add(docs[i].Blocks()...)
		maps.Copy(params, bundle.ShownParams(docs[i]))
	}
	from := quote.Source{Shown: shown, Param: func(name string) (string, bool) {
		value, declared := params[name]
		return value, declared
	}}
	for _, outline := range bundle.Outlines(notebook.Document().Blocks()) {
		from.Shard = from.Shard || outline.Set.Shard.Index > 0 || len(outline.Set.MissingShards()) > 0
	}
	for i, cell := range notebook.Cells {
		shown.Add(docs[i].Blocks()...)
		maps.Copy(params, bundle.ShownParams(docs[i]))
		if !cell.IsProse() || cell.Count == 0 || docs[i].Failure != "" {
			continue
		}
		_, body := cellparse.CellMagic(string(cell.Source))
		text, err := quote.Render(body, from)
		if blocks := docs[i].Blocks(); errors.Is(err, quote.ErrUnknown) && len(blocks) == 1 && blocks[0].Prose != nil {
			text, err = blocks[0].Prose.Markdown, nil
		}
		text, lacking := notebook.ReplaceImages(i, text, dir, prose.DataAddress) // A code cell can have no attachments.
		r.Lacks = append(r.Lacks, lacking...)
		output, drawErr := display.Block(report.Block{Prose: &report.Prose{Markdown: text}})
		if err = cmp.Or(err, drawErr); err != nil {
			failure = cmp.Or(failure, fmt.Sprintf("cell %d quotes what the notebook does not show: %s", i+1, strings.TrimSpace(err.Error())))
			continue
		}
		notebook.Cells[i].Outputs = []ipynb.Output{output}
	}
	return failure
}
