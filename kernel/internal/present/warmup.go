package present

import (
	"fmt"
	"slices"

	"github.com/perfnb/perfnb/analysis/assess"
	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/analysis/steady"
	"github.com/perfnb/perfnb/internal/lists"
	"github.com/perfnb/perfnb/runners"
	"github.com/perfnb/perfnb/runners/warmup"
)

// Warmup is how each process of a set warmed up.
type Warmup struct {
	*steady.Analysis
	// Comparison is present if the set was just measured.
	Comparison *Comparison `json:"comparison,omitempty"`
	Title      string      `json:"-"`

	assessed  *assess.Assessment
	timelines []report.Block
}

// NewWarmup analyses a set. assessed is nil unless the set was just measured.
func NewWarmup(set *measure.Set, options steady.Options, assessed *assess.Assessment) (*Warmup, error) {
	w := &Warmup{Analysis: steady.Analyze(set, options), Title: "Warm-up of " + set.Name, assessed: assessed}
	if len(w.Series) == 0 {
		return nil, fmt.Errorf("%s has no iterations in run order; a summary or a histogram cannot show warm-up", set.Name)
	}
	if assessed != nil {
		w.Title, w.Comparison = assessed.Options.Title, new(NewComparison(assessed))
	}
	return w, nil
}

// AddTimelines adds one process's timeline for each benchmark, and reports
// whether there is such a process.
func (w *Warmup) AddTimelines(process int) bool {
	for i := range w.Benchmarks {
		w.timelines = append(w.timelines, w.Timeline(i, process)...)
	}
	return w.timelines != nil
}

// Blocks returns everything if complete is set, and otherwise a terminal's tables.
func (w *Warmup) Blocks(complete bool) []report.Block {
	if !complete {
		blocks := slices.Concat(w.Tables(), lists.Filter(w.timelines, func(b report.Block) bool { return b.Chart == nil }))
		if w.assessed != nil {
			blocks = append(blocks, w.assessed.Brief()...)
		}
		return blocks
	}
	blocks := slices.DeleteFunc(w.Analysis.Blocks(), func(b report.Block) bool {
		return slices.ContainsFunc(w.timelines, func(asked report.Block) bool { return asked.Title == b.Title })
	})
	if blocks = append(blocks, w.timelines...); w.assessed != nil {
		blocks = append(blocks, w.assessed.Blocks()...)
	}
	return blocks
}

// WarmupBlocks shows the series of a set that a warm-up harness measured.
func WarmupBlocks(harness runners.Harness, set *measure.Set) []report.Block {
	switch h := harness.(type) {
	case warmup.Harness:
		return steady.Analyze(set, h.Steady).Blocks()
	case warmup.JMH:
		return steady.Analyze(set, h.Steady).Blocks()
	}
	return nil
}
