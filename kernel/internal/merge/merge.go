// Package merge joins the bundles that several hosts wrote for one command or
// one notebook. docs/hosts.md describes the result.
package merge

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/perfnb/perfnb/analysis/assess"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/spec"
	"github.com/perfnb/perfnb/kernel/internal/bundle"
	"github.com/perfnb/perfnb/kernel/internal/ipynb"
)

// Merged is several bundles as one.
type Merged struct {
	Options
	// Sources holds host 1's bundle first.
	Sources []*bundle.Bundle
	// Experiments is never empty.
	Experiments []*assess.Assessment
	// Notebook is the hosts' notebook with its outputs joined. If they ran a
	// command it is nil, and blocks is the report.
	Notebook *ipynb.Notebook
	blocks   []report.Block
}

// Incomplete reports whether a shard is missing.
func (m *Merged) Incomplete() bool {
	return slices.ContainsFunc(m.Experiments, func(a *assess.Assessment) bool { return len(a.Set.MissingShards()) > 0 })
}

// Options are the user's choices.
type Options struct {
	// Target, if not empty, is where the result will be written.
	Target string
	// AllowChanged accepts shards whose programs or inputs hash differently.
	AllowChanged bool
	// OneCommand says that the command which merges also had the hosts measure. Notes are
	// added to the report.
	OneCommand bool
	Notes      []report.Block
}

// Bundles verifies and joins folders or zips.
func Bundles(names []string, options Options) (*Merged, error) {
	m := &Merged{Options: options}
	for _, name := range names {
		source, err := open(name, options.Target)
		if err != nil {
			return nil, err
		}
		m.Sources = append(m.Sources, source)
	}
	// Hosts get the same numbers in whatever order the bundles are given.
	slices.SortStableFunc(m.Sources, func(a, b *bundle.Bundle) int {
		return cmp.Or(shardOf(a)-shardOf(b), firstMeasured(a).Design.Started.Compare(firstMeasured(b).Design.Started))
	})
	first := m.Sources[0]
	for _, other := range m.Sources[1:] {
		if why := difference(first, other); why != "" {
			return nil, fmt.Errorf("%s and %s are of different experiments: %s; run the same on every host", first.Name, other.Name, why)
		}
	}
	join := m.joinNotebook
	if first.Manifest.OneOff {
		join = m.joinCommand
	}
	if err := join(); err != nil || options.AllowChanged {
		return m, err
	}
	return m, m.checkBuilds()
}

// checkBuilds refuses shards that may have measured different code: a claim could
// pass on each shard although no single version passes on all rows. The check is
// not needed for whole runs, or where git's revisions identify the source.
func (m *Merged) checkBuilds() error {
	for _, a := range m.Experiments {
		set := a.Set
		if set.Shard.Count < 2 || spec.Revisions(set).Hash != "" {
			continue
		}
		first := set.Hosts[0]
		loaded := map[string]string{} // shards have different rows, so each may load only some files
		for _, host := range set.Hosts {
			differing := map[string]string{}
			maps.Copy(differing, first.Design.Artifacts)
			maps.DeleteFunc(differing, func(name, hash string) bool { return host.Design.Artifacts[name] == hash })
			for name, hash := range host.Design.Loaded {
				if before, seen := loaded[name]; seen && before != hash {
					differing[name] = hash
				}
				loaded[name] = hash
			}
			if len(differing) > 0 {
				return fmt.Errorf("%s and %s may have measured different code: in %s, they differ in the hash of %s; "+
					"measure the outdated shard again or, if both were built from the same source and settings, add --allow-changed",
					m.Sources[first.Number-1].Name, m.Sources[host.Number-1].Name, set.Name, report.List(slices.Sorted(maps.Keys(differing)), 4))
			}
		}
	}
	return nil
}

func open(name, target string) (*bundle.Bundle, error) {
	if given, err := os.Stat(name); err == nil {
		if out, err := os.Stat(target); err == nil && os.SameFile(given, out) {
			return nil, fmt.Errorf("%s is both to be merged and to be written; give -o another place", name)
		}
	}
	b, err := bundle.Open(name)
	switch {
	case err != nil:
		return nil, err
	case b.Err() != nil:
		return nil, b.Err()
	case len(b.Nested) > 0:
		return nil, fmt.Errorf("%s was itself made from other bundles; give those instead, which it keeps in %s",
			name, report.List(slices.Sorted(maps.Keys(b.Nested)), 3))
	case b.Document.Failure != "":
		return nil, fmt.Errorf("%s is of a run that did not finish (%s); finish it with --resume, or leave it out", name, b.Document.Failure)
	case firstMeasured(b) == nil:
		return nil, fmt.Errorf("%s holds no experiment that perfnb measured; merge joins the bundles of ab and run", name)
	}
	return b, nil
}

func firstMeasured(b *bundle.Bundle) *bundle.Experiment {
	for i, experiment := range b.Manifest.Experiments {
		if experiment.Design != nil {
			return &b.Manifest.Experiments[i]
		}
	}
	return nil
}

// shardOf returns the index of the first shard that a bundle holds, or 0.
func shardOf(b *bundle.Bundle) int {
	for _, block := range b.Document.Blocks() {
		if set := measuredSet(block); set != nil && set.Shard.Index > 0 {
			return set.Shard.Index
		}
	}
	return 0
}

// difference says how two bundles came from different notebooks, or returns "".
func difference(a, b *bundle.Bundle) string {
	switch {
	case a.Manifest.OneOff != b.Manifest.OneOff:
		return "one is of a command and the other of a notebook"
	case a.Manifest.OneOff:
		return ""
	}
	x, y := codeParts(a), codeParts(b)
	if len(x) != len(y) {
		return fmt.Sprintf("their notebooks have %d and %d code cells", len(x), len(y))
	}
	for i := range x {
		if !slices.Equal(words(x[i]), words(y[i])) {
			return fmt.Sprintf("their notebooks differ in code cell %d", i+1)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(a.Manifest.Params)) {
		if ours, theirs := a.Manifest.Params[name], b.Manifest.Params[name]; ours != theirs {
			return fmt.Sprintf("they differ in the parameter %s (%q against %q)", name, ours, theirs)
		}
	}
	return ""
}

// words returns a cell's source without its spacing. The magics of a cell that
// measured are left out: they may differ in each host's own flags, such as --shard,
// and their experiments are compared as values.
func words(part report.Part) (all []string) {
	measured := slices.ContainsFunc(part.Blocks, func(b report.Block) bool { return measuredSet(b) != nil })
	for line := range strings.Lines(part.Code) {
		if !measured || !strings.HasPrefix(line, "%") {
			all = append(all, strings.Fields(line)...)
		}
	}
	return all
}

func codeParts(b *bundle.Bundle) []report.Part {
	return slices.DeleteFunc(slices.Clone(b.Document.Parts), func(p report.Part) bool { return p.Code == "" })
}

func codeCells(notebook *ipynb.Notebook) (cells []*ipynb.Cell) {
	for i := range notebook.Cells {
		if cell := &notebook.Cells[i]; cell.HasCode() {
			cells = append(cells, cell)
		}
	}
	return cells
}
