// Package nb is what a notebook's Go cells import to show blocks, read
// parameters and verify experiments. It is kept light, because every cell is
// compiled and linked afresh.
//
// Its functions return no errors: a problem fails the cell with a message.
package nb

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/analysis/echart"
	"github.com/perfnb/perfnb/kernel/internal/cellpipe"
	"github.com/perfnb/perfnb/kernel/internal/settings"
	"github.com/perfnb/perfnb/runners"
)

// Show displays blocks as the cell's output, from where exports take them.
// Outside a notebook it prints each as a line of JSON.
func Show(blocks ...report.Block) {
	if cellpipe.Connected() {
		if err := cellpipe.Send(cellpipe.Message{Blocks: blocks}); err != nil {
			failIf(fmt.Errorf("nb.Show: %w", err))
		}
		return
	}
	for _, block := range blocks {
		if err := json.NewEncoder(os.Stdout).Encode(block); err != nil {
			failIf(fmt.Errorf("nb.Show: %w", err))
		}
	}
}

// Chart displays a chart made with go-echarts. Where no script runs, as in Markdown, bars,
// lines and dots are drawn plainly, and any other chart is a table of its data.
func Chart(chart interface {
	Validate()
	JSON() map[string]any
}) {
	chart.Validate() // It moves the categories to their axis.
	block, err := echart.Block(chart.JSON())
	if err != nil {
		failIf(fmt.Errorf("nb.Chart: %w", err))
	}
	Show(block)
}

// Param returns a parameter that a %%params cell declared. `perfnb run -p`
// overrides its value.
func Param(name string) string {
	s := current()
	value, ok := s.Param(name)
	if !ok {
		declared := cmp.Or(strings.Join(slices.Sorted(maps.Keys(s.Params)), ", "), "none")
		failIf(fmt.Errorf("no parameter is named %q (declared: %s); run a %%%%params cell that declares it", name, declared))
	}
	return value
}

// Effort returns the effort that `perfnb run --effort` asked for, or else
// [runners.Standard].
func Effort() runners.Effort { return cmp.Or(current().Effort, runners.Standard) }

// current returns the kernel's settings.
func current() *settings.Settings {
	s, err := settings.Load()
	failIf(err)
	return s
}

// progress shows a running experiment in place, and returns once it is drawn.
func progress(p runners.Progress) {
	if cellpipe.Connected() {
		// Losing a snapshot is no reason to abandon the experiment.
		_ = cellpipe.Send(cellpipe.Message{Progress: &p})
	}
}

// failIf ends the cell if there is an error.
func failIf(err error) {
	if err == nil {
		return
	}
	if !cellpipe.Connected() || cellpipe.Send(cellpipe.Message{Error: err.Error()}) != nil {
		fmt.Fprintln(os.Stderr, "perfnb:", err)
	}
	os.Exit(2)
}
