// Package rerun works out how to run a bundle's code again on this host: what to
// execute, in which folder, on which commits and with which files.
package rerun

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/analysis/verdict"
	"github.com/perfnb/perfnb/kernel/internal/bundle"
	"github.com/perfnb/perfnb/kernel/internal/ipynb"
	"github.com/perfnb/perfnb/kernel/internal/session"
	"github.com/perfnb/perfnb/runners"
)

// Options are the user's choices.
type Options struct {
	// Dir, if not empty, is the folder to run in.
	Dir string
	// Effort and Params override the original's.
	Effort string
	Params map[string]string
	// AllowChanged accepts files here that differ from those the original read.
	AllowChanged bool
	// Bundle is the folder or the zip that the user named.
	Bundle string
	// Scratch is an empty folder that lasts as long as the rerun.
	Scratch string
}

// Plan is a rerun, ready to be shown and then executed.
type Plan struct {
	// Dir is the absolute path of the folder to run in.
	Dir string
	// Command is the command line of a one-off bundle, and Hypotheses stands in for
	// the file or the cell that it took its hypotheses from, by that name.
	Command    []string
	Hypotheses map[string]string
	// Notebook is set instead of Command, along with its file's name and settings.
	Notebook            *ipynb.Notebook
	Name, Effort, Shard string
	Params              map[string]string

	source  *bundle.Bundle
	options Options
	// notes tell the user how the rerun departs from the original.
	notes    []string
	restores []restore
	// shown is the code as the user sees it: before any secret is filled in.
	shown string
}

// shardInMagic matches the part that one host chose in its own copy of a notebook.
var shardInMagic = regexp.MustCompile(`(?m)^(%.*)[ \t]--shard[ =]\d+/\d+`)

// New plans the rerun of a bundle that has verified. It executes nothing from it
// and writes nothing. An error says what is lacking, and how to supply it.
func New(ctx context.Context, b *bundle.Bundle, options Options) (*Plan, error) {
	p := &Plan{source: b, options: options, Params: map[string]string{}, Hypotheses: map[string]string{}}
	merged := len(b.Manifest.Bundles) > 0
	if merged {
		// Every part of a merged bundle ran the same code.
		p.source = b.Nested[b.Manifest.Bundles[0]]
		for len(p.source.Manifest.Bundles) > 0 {
			p.source = p.source.Nested[p.source.Manifest.Bundles[0]]
		}
		p.note("The bundle joins the work of several hosts. All of its rows will be measured on this one.")
	} else if p.Shard = flagValue(b.Manifest.Command, "--shard"); p.Shard != "" {
		p.note("The bundle is shard %s of its experiments, and only that shard will be measured.", p.Shard)
	}
	take := p.takeNotebook
	if p.source.Manifest.OneOff {
		take = p.takeCommand
	}
	if err := take(); err != nil {
		return nil, err
	}
	if merged {
		for _, cell := range p.cells() {
			cell.Source = ipynb.Text(shardInMagic.ReplaceAllString(string(cell.Source), "$1"))
		}
	}
	if err := p.chooseFolder(ctx); err != nil {
		return nil, err
	}
	if err := p.pinCommits(ctx); err != nil {
		return nil, err
	}
	if err := p.findInputs(); err != nil {
		return nil, err
	}
	p.shown = p.code()
	return p, p.fillPlaceholders()
}

func (p *Plan) note(format string, args ...any) {
	p.notes = append(p.notes, fmt.Sprintf(format, args...))
}

// measuring and analysing list the commands whose bundles can be made again.
var (
	measuring = []string{"ab", "warmup"}
	analysing = []string{"compare", "show", "heap"}
)

func (p *Plan) takeCommand() error {
	m := p.source.Manifest
	words := bundle.WithoutOutputFlags(m.Command)
	measured := slices.ContainsFunc(m.Experiments, func(e bundle.Experiment) bool { return e.Design != nil })
	switch {
	case len(p.options.Params) > 0:
		return fmt.Errorf("-p sets a notebook's parameters, and %s was made by a command", p.source.Name)
	case len(words) > 0 && words[0] == "profile":
		// Its process id, for one, would name some other process here.
		return fmt.Errorf("%s is a profile, which has no speedup or hypothesis to replicate; record your own, and compare the two with `perfnb profile BASE HEAD`", p.source.Name)
	case len(words) == 0 || !slices.Contains(slices.Concat(measuring, analysing), words[0]):
		return fmt.Errorf("%s was made by %q, and does not hold all that it takes to run that again; "+
			"ask its author for the report of the whole notebook", p.source.Name, bundle.CommandLine(words))
	case measured && slices.Contains(analysing, words[0]):
		return fmt.Errorf("%s analyses stored measurements, and does not say how they were made; "+
			"ask its author for the report of the command or the notebook that measured them", p.source.Name)
	case !measured && slices.Contains(words, "-"):
		return fmt.Errorf("%s analyses what was piped to it, and measured nothing; `perfnb verify` checks its analysis", p.source.Name)
	}
	for _, name := range []string{"--extend", "--repeat", "--resume"} {
		words = withoutSwitch(words, name)
	}
	if measured && p.options.Effort != "" {
		words = withFlag(words, "--effort", p.options.Effort)
	} else if measured && m.Experiments[0].Design != nil && m.Experiments[0].Design.Effort != string(runners.Standard) {
		// A magic takes its effort from the run that it is part of.
		words = withFlag(words, "--effort", m.Experiments[0].Design.Effort)
	}
	p.Command = withFlag(words, "--shard", p.Shard)
	if !measured {
		p.note("The bundle analyses files and measured nothing. The analysis will be repeated, but that replicates nothing.")
	}
	return p.takeHypotheses()
}

// takeHypotheses takes the hypotheses from the raw data, where they are certain
// to be those that were judged.
func (p *Plan) takeHypotheses() error {
	for _, e := range p.source.Manifest.Experiments {
		var raw struct {
			Hypotheses []string `json:"hypotheses"`
		}
		if err := json.Unmarshal(p.source.File(e.Raw), &raw); err != nil {
			return fmt.Errorf("%s: %s: %w", p.source.Name, e.Raw, err)
		}
		if flagValue(p.Command, "--fail-on") != "" {
			// The flag adds its claims again, and the control after them.
			gates, _ := verdict.Gate(verdict.Gates...)
			if at := slices.IndexFunc(raw.Hypotheses, func(text string) bool {
				return slices.ContainsFunc(gates, func(h verdict.Hypothesis) bool { return h.String() == text })
			}); at >= 0 {
				raw.Hypotheses = raw.Hypotheses[:at]
			}
		}
		if len(raw.Hypotheses) > 0 {
			p.Hypotheses[flagValue(p.Command, "--hypotheses")] = strings.Join(raw.Hypotheses, "\n")
		}
	}
	return nil
}

var exportLine = regexp.MustCompile(`(?m)^[ \t]*%export\b.*$`)

func (p *Plan) takeNotebook() (err error) {
	m := p.source.Manifest
	if p.Notebook, err = ipynb.Parse(m.Notebook, p.source.File(m.Notebook)); err != nil {
		return err
	}
	p.Name, p.Effort = m.Notebook, cmp.Or(p.options.Effort, m.Effort)
	// A run that stopped early recorded only some, and the rest keep the notebook's values.
	maps.Copy(p.Params, m.Params)
	maps.Copy(p.Params, p.options.Params)
	for _, cell := range p.cells() {
		if source := string(cell.Source); session.Uses(source, "%export") {
			// Its folder may well be the original's.
			cell.Source = ipynb.Text(exportLine.ReplaceAllString(source, "%export"))
		}
	}
	return nil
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
	for i, word := range p.Command {
		p.Command[i] = change(word)
	}
	hypotheses := map[string]string{}
	for name, text := range p.Hypotheses {
		hypotheses[change(name)] = change(text)
	}
	p.Hypotheses = hypotheses
	for name, value := range p.Params {
		if _, own := p.options.Params[name]; !own {
			p.Params[name] = change(value)
		}
	}
	for _, cell := range p.cells() {
		// The values that count are in Params.
		if magic, _ := session.CellMagic(string(cell.Source)); magic != "%%params" {
			cell.Source = ipynb.Text(change(string(cell.Source)))
		}
	}
}

// originalParts returns what each of [Plan.cells] showed in the original.
func (p *Plan) originalParts() []report.Part {
	return slices.DeleteFunc(slices.Clone(p.source.Document.Parts), func(part report.Part) bool { return part.Code == "" })
}
