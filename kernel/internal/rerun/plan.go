// Package rerun works out how to run a bundle's code again on this host: what to
// execute, in which folder, on which commits and with which files.
package rerun

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/internal/lists"
	"github.com/perfnb/perfnb/internal/spec"
	"github.com/perfnb/perfnb/kernel/internal/bundle"
	"github.com/perfnb/perfnb/kernel/internal/call"
	"github.com/perfnb/perfnb/kernel/internal/cellparse"
	"github.com/perfnb/perfnb/kernel/internal/ipynb"
	"github.com/perfnb/perfnb/kernel/internal/settings"
	"github.com/perfnb/perfnb/runners"
)

// Options are the user's choices.
type Options struct {
	// Dir, if not empty, is the folder to run in.
	Dir string
	// Effort and Params override the original's.
	Effort runners.Effort
	Params map[string]string
	// AllowChanged accepts files here that differ from those the original read.
	AllowChanged bool
	// Bundle is the folder or the zip that the user named.
	Bundle string
	// Scratch is an empty folder that lasts as long as the rerun.
	Scratch string
	// Parse reads a command line, and Confirm asks the user a question.
	Parse   call.Parser
	Confirm func(question string) error
	// AskValue, if not nil, asks the user what a placeholder stands for.
	AskValue func(name string) string
}

// Plan is a rerun, ready to be shown and then executed.
type Plan struct {
	// Dir is the absolute path of the folder to run in.
	Dir string
	// Rerun, Effort and Shard override whatever the code says.
	Rerun  settings.Rerun
	Effort runners.Effort
	Shard  measure.Shard
	// Notebook, with its file's name and its parameters, is what runs. If it is nil
	// and there are no [Plan.Experiments], Call does.
	Notebook *ipynb.Notebook
	Name     string
	Params   map[string]string
	Call     call.Call
	// Source is the body of Call's cell, if it had one.
	Source string

	// values holds the experiments of a one-off bundle.
	values []json.RawMessage
	// artifacts, if not nil, are those that its suite must have.
	artifacts map[string]string
	source    *bundle.Bundle
	options   Options
	// typed is the original's command, if it can be read.
	typed call.Call
	// notes tell the user how the rerun departs from the original.
	notes    []string
	restores []restore
	// shown is the code as the user sees it: before any secret is filled in.
	shown string
}

// New plans the rerun of a bundle that has verified. It executes nothing from it,
// and writes nothing but a clone that the user agrees to. An error says what is
// lacking, and how to supply it.
func New(ctx context.Context, b *bundle.Bundle, options Options) (p *Plan, err error) {
	p = &Plan{source: b, options: options, Params: map[string]string{}}
	// Every part of a merged bundle ran the same code.
	for len(p.source.Manifest.Bundles) > 0 {
		p.source, p.Rerun.Whole = p.source.Nested[p.source.Manifest.Bundles[0]], true
	}
	m := p.source.Manifest
	p.typed, _ = options.Parse(m.Command) // A notebook or an experiment can do without it.
	p.Rerun.Commits = recordedCommits(p.source)
	if m.OneOff {
		err = p.takeCommand()
	} else {
		p.Notebook, err = ipynb.Parse(m.Notebook, p.source.File(m.Notebook))
		p.Name, p.Effort = m.Notebook, cmp.Or(options.Effort, runners.Effort(m.Effort))
		// A run that stopped early recorded only some, and the rest keep the notebook's values.
		maps.Copy(p.Params, m.Params)
		maps.Copy(p.Params, options.Params)
		_, _ = fmt.Sscanf(p.typed.Value("shard"), "%d/%d", &p.Shard.Index, &p.Shard.Count) // Most have none.
	}
	onCluster := slices.ContainsFunc(bundle.Outlines(p.source.Document.Blocks()), func(o bundle.Outline) bool { return o.Set.Shard.Copies > 0 })
	if p.Rerun.Whole {
		p.Shard = measure.Shard{}
		p.note("The bundle joins the work of several hosts. All of its rows will be measured on this one.")
	} else if onCluster {
		p.Shard, p.Rerun.Whole = measure.Shard{}, true
		p.note("The bundle is a shard whose rows were chosen by their time on a cluster. The whole experiment will be measured.")
	} else if p.Shard.Index > 0 {
		p.note("The bundle is shard %d/%d of its experiments, and only that shard will be measured.", p.Shard.Index, p.Shard.Count)
	}
	for _, step := range []func(context.Context) error{p.offerClone, p.chooseFolder, p.checkCommits, p.askValues, p.findInputs} {
		if err == nil {
			err = step(ctx)
		}
	}
	if err != nil {
		return nil, err
	}
	p.shown = p.code()
	return p, p.fillPlaceholders()
}

// Manifest returns that of the bundle whose code runs.
func (p *Plan) Manifest() *bundle.Manifest { return p.source.Manifest }

func (p *Plan) note(format string, args ...any) {
	p.notes = lists.AddNew(p.notes, fmt.Sprintf(format, args...))
}

// Command returns the command line that the rerun's bundle records.
func (p *Plan) Command() []string {
	c := p.Call
	if p.Notebook != nil {
		c = call.Call{Command: []string{"run"}, Args: []string{p.Name}}.With("effort", string(p.Effort))
		for _, name := range slices.Sorted(maps.Keys(p.Params)) {
			c.Flags = append(c.Flags, call.Flag{Name: "param", Value: name + "=" + p.Params[name]})
		}
	}
	if p.Shard.Index > 0 {
		c = c.With("shard", fmt.Sprintf("%d/%d", p.Shard.Index, p.Shard.Count))
	}
	return c.Words()
}

// cells returns the cells that will run.
func (p *Plan) cells() (cells []*ipynb.Cell) {
	if p.Notebook == nil {
		return nil
	}
	for i, cell := range p.Notebook.Cells {
		if cell.Type == ipynb.CodeCell && strings.TrimSpace(string(cell.Source)) != "" {
			cells = append(cells, &p.Notebook.Cells[i])
		}
	}
	return cells
}

// rewrite passes all that will be executed through a function.
func (p *Plan) rewrite(change func(string) string) {
	for _, texts := range [][]string{p.Call.Args, p.Call.Passed, p.Rerun.Hypotheses} {
		for i, text := range texts {
			texts[i] = change(text)
		}
	}
	for i, flag := range p.Call.Flags {
		p.Call.Flags[i].Value = change(flag.Value)
	}
	p.Source = change(p.Source)
	for i, value := range p.values {
		p.values[i] = spec.Rewrite(value, func(_, text string) string { return change(text) })
	}
	for name, value := range p.Params {
		if _, own := p.options.Params[name]; !own {
			p.Params[name] = change(value)
		}
	}
	for _, cell := range p.cells() {
		// The values that count are in Params.
		if magic, _ := cellparse.CellMagic(string(cell.Source)); magic != "%%params" {
			cell.Source = ipynb.Text(change(string(cell.Source)))
		}
	}
}
