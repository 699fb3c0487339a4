package merge

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"

	"github.com/perfnb/perfnb/analysis/assess"
	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/analysis/reassess"
	"github.com/perfnb/perfnb/kernel/internal/bundle"
	"github.com/perfnb/perfnb/kernel/internal/call"
	"github.com/perfnb/perfnb/kernel/internal/cellparse"
	"github.com/perfnb/perfnb/kernel/internal/display"
	"github.com/perfnb/perfnb/kernel/internal/executed"
	"github.com/perfnb/perfnb/kernel/internal/present"
)

// measuredSet returns a block's set without its numbers, or nil unless it was measured in rounds.
func measuredSet(block report.Block) *measure.Set {
	if found := bundle.Outlines([]report.Block{block}); found != nil && found[0].Set.Design != nil {
		return &found[0].Set.Set
	}
	return nil
}

func (m *Merged) joinCommand() (err error) {
	outputs := make([][]report.Block, len(m.Sources))
	for host, source := range m.Sources {
		outputs[host] = slices.DeleteFunc(source.Document.Blocks(), func(b report.Block) bool { return b.Section == report.SectionReproduce })
	}
	m.blocks, err = m.joinOutputs(outputs)
	m.blocks = slices.Concat(m.Notes, m.blocks)
	return err
}

// joinNotebook gives host 1's notebook the outputs of all the hosts.
func (m *Merged) joinNotebook() error {
	cells := make([][][]report.Block, len(codeCells(m.Sources[0].Notebook)))
	for _, source := range m.Sources {
		for i, part := range codeParts(source) {
			cells[i] = append(cells[i], part.Blocks)
		}
	}
	notebook := *m.Sources[0].Notebook
	notebook.Cells, m.Notebook = slices.Clone(notebook.Cells), &notebook
	joined := make([][]report.Block, len(cells))
	for i, outputs := range cells {
		var err error
		before := len(m.Experiments)
		if joined[i], err = m.joinOutputs(outputs); err != nil {
			return err
		}
		if before == 0 && len(m.Experiments) > 0 {
			joined[i] = slices.Concat(m.Notes, joined[i])
		}
	}
	for i, cell := range codeCells(m.Notebook) {
		if magic, _ := cellparse.CellMagic(string(cell.Source)); magic == "%%prose" || magic == "%%hypotheses" {
			continue // The report fills these in from the joined results.
		}
		cell.Outputs = nil
		for _, block := range joined[i] {
			output, err := display.Block(block)
			if err != nil {
				return err
			}
			cell.Outputs = append(cell.Outputs, output)
		}
	}
	return nil
}

// joinOutputs joins what one cell or command showed on each host. Experiments
// are analysed afresh. Whatever else was shown came from code that is not run
// again, so it is kept host by host unless every host showed the same.
func (m *Merged) joinOutputs(outputs [][]report.Block) (joined []report.Block, err error) {
	names := make([]string, len(outputs))
	experiments, rest := make([][]*assess.Assessment, len(outputs)), make([][]report.Block, len(outputs))
	for host, blocks := range outputs {
		names[host] = m.Sources[host].Name
		if experiments[host], rest[host], err = separate(blocks); err != nil {
			return nil, fmt.Errorf("%s: %w", names[host], err)
		}
		if a, b := len(experiments[0]), len(experiments[host]); a != b {
			return nil, fmt.Errorf("%s and %s are of different experiments: where one measured %d, the other measured %d", names[0], names[host], a, b)
		}
	}
	for i := range experiments[0] {
		parts := make([]*assess.Assessment, len(outputs))
		for host := range parts {
			parts[host] = experiments[host][i]
		}
		parts[0].Options.Afresh = m.Notebook != nil
		whole, err := reassess.Merge(parts, names)
		if err != nil {
			return nil, err
		}
		m.Experiments, joined = append(m.Experiments, whole), append(joined, whole.Blocks()...)
	}
	if !slices.ContainsFunc(rest, func(blocks []report.Block) bool { return !reflect.DeepEqual(blocks, rest[0]) }) {
		return append(joined, rest[0]...), nil
	}
	for host, blocks := range rest {
		for _, block := range blocks {
			joined = append(joined, m.attribute(block, host+1))
		}
	}
	return joined, nil
}

// attribute marks a block as one host's.
func (m *Merged) attribute(block report.Block, host int) report.Block {
	if block.Title != "" {
		block.Title = fmt.Sprintf("Host %d: %s", host, block.Title)
	}
	block.Title = cmp.Or(block.Title, fmt.Sprint("Host ", host))
	if slices.ContainsFunc(m.Experiments, func(a *assess.Assessment) bool { return a.Set.Name == block.Experiment }) {
		block.Experiment += fmt.Sprint(" on host ", host)
	}
	return block
}

// separate returns the experiments among some blocks, and the blocks that are
// not part of any experiment's results.
func separate(blocks []report.Block) (experiments []*assess.Assessment, rest []report.Block, err error) {
	rest = slices.Clone(blocks)
	for _, block := range blocks {
		if measuredSet(block) == nil {
			continue
		}
		a, err := reassess.FromRaw(block.Raw)
		if err != nil {
			return nil, nil, err
		}
		experiments = append(experiments, a)
		for _, own := range a.Blocks() {
			if at := slices.IndexFunc(rest, func(b report.Block) bool { return blockKey(b) == blockKey(own) }); at >= 0 {
				rest = slices.Delete(rest, at, at+1)
			}
		}
	}
	return experiments, append([]report.Block{}, rest...), nil
}

// blockKey identifies a block among those of a cell, whatever its figures.
func blockKey(b report.Block) string {
	return fmt.Sprintf("%q %q %q %v", b.Experiment, b.Section, b.Title, []bool{
		b.Prose != nil, b.Table != nil, b.Results != nil, b.Chart != nil, b.Scorecard != nil, b.Environment != nil, b.Warnings != nil, b.Raw != nil,
	})
}

// Contents returns the merged bundle, which keeps each host's own. args is the
// command line that asked for the merge.
func (m *Merged) Contents(args []string) (c bundle.Contents, err error) {
	first := m.Sources[0]
	if m.Notebook != nil {
		var r executed.Report
		r, err = executed.New(m.Notebook, first.Manifest.Notebook, "")
		c = r.Contents
	} else {
		c.Document = present.Document(m.Experiments[0].Options.Title, append(m.blocks, m.howToReproduce(args)))
		c.Document.Date = executed.Date(first.Document)
	}
	c.Params, c.Effort, c.Nested = first.Manifest.Params, first.Manifest.Effort, map[string]*bundle.Bundle{}
	for i, source := range m.Sources {
		c.Nested[fmt.Sprint("hosts/", i+1)] = source
	}
	return c, err
}

// howToReproduce lists each host's command, and then the merge's.
func (m *Merged) howToReproduce(args []string) report.Block {
	block := present.HowToReproduce(args)
	script := ""
	for i, source := range m.Sources {
		script += fmt.Sprintf("# host %d\nperfnb %s\n", i+1, call.Quote(source.Manifest.Command...))
	}
	if pane := &block.Listing.Panes[0]; !m.OneCommand {
		pane.Text = script + "# anywhere\n" + pane.Text
	}
	block.Caption = "Each host's own bundle is in the folder hosts. " +
		"To check the report against its raw data without running anything, give its bundle to perfnb verify."
	return block
}
