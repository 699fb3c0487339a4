// Package display shows blocks and progress, as the outputs of a notebook's cells
// or in a terminal.
package display

import (
	"encoding/json"
	"html"
	"strings"

	"github.com/perfnb/perfnb/analysis/report"
	pages "github.com/perfnb/perfnb/exports/html"
	"github.com/perfnb/perfnb/exports/text"
	"github.com/perfnb/perfnb/kernel/internal/ipynb"
)

// Block returns a block's output: the block itself for exporters, HTML for
// viewers and plain text for consoles.
func Block(block report.Block) (ipynb.Output, error) {
	data, err := json.Marshal(block)
	if err != nil {
		return ipynb.Output{}, err
	}
	fragment, err := pages.Fragment(block)
	if err != nil {
		return ipynb.Output{}, err
	}
	var plain strings.Builder
	if err := text.Write(&plain, []report.Block{block}, text.Options{}); err != nil {
		return ipynb.Output{}, err
	}
	if block.Chart != nil && plain.Len() == 0 {
		plain.WriteString(strings.TrimSpace("[chart] " + block.Title))
	}
	output := newOutput(fragment, strings.TrimRight(plain.String(), "\n"))
	output.Data[report.MIMEType] = data
	return output, nil
}

// Note returns a remark in small print, which reports leave out.
func Note(remark string) ipynb.Output {
	if remark == "" {
		return Aside("", "")
	}
	return Aside(`<div style="opacity:.7;font-size:.9em;white-space:pre-wrap">`+html.EscapeString(remark)+`</div>`, remark)
}

// Aside returns an output that reports leave out.
func Aside(fragment, plain string) ipynb.Output {
	output := newOutput(fragment, plain)
	output.Metadata[ipynb.AsideKey] = true
	return output
}

func newOutput(fragment, plain string) ipynb.Output {
	output := ipynb.Output{Type: ipynb.DisplayOutput, Data: ipynb.Data{}, Metadata: map[string]any{}}
	output.Data.SetText("text/html", fragment)
	output.Data.SetText("text/plain", plain)
	return output
}
