package command

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/runners/internal/digest"
	"github.com/perfnb/perfnb/runners/internal/observe"
	"github.com/perfnb/perfnb/runners/internal/paths"
	"github.com/perfnb/perfnb/runners/internal/script"
)

// largestHashed is the size above which a file is known by its size and time.
const largestHashed = 256 << 20

// artifacts identifies the settings, and the programs and files that the
// commands name, so that editing a script counts as a new experiment.
func (p *plan) artifacts() (map[string]string, []measure.Warning, error) {
	artifacts := map[string]string{
		"settings": digest.Strings(append([]string{p.Setup, p.Cleanup, fmt.Sprint(p.Shell, p.Warmup, p.NoCounters)}, p.Env...)...),
	}
	if p.readsOutput() {
		artifacts["figures"] = digest.Strings(p.Results, fmt.Sprint(p.Metrics))
	}
	if p.hashes == nil {
		p.hashes = fileHashes{}
	}
	for arm, c := range p.Commands {
		parts := []string{c.Line, c.Prepare}
		if c.Serve != "" {
			parts = append(parts, c.Serve)
		}
		for _, jobs := range p.jobs {
			j := jobs[arm]
			words := j.args
			if p.Shell {
				words = script.Words(j.line)
			}
			words = slices.Concat(words, script.Words(j.serve))
			for i, word := range words {
				if i > 0 && (words[i-1] == "-o" || words[i-1] == "--output" || word == j.results) {
					continue // the runs themselves change it
				}
				hash, err := p.hashes.of(j.locate(word, i == 0 || p.Shell, nil))
				if err != nil {
					return nil, nil, err
				}
				parts = append(parts, hash)
			}
		}
		artifacts["command "+p.jobs[0][arm].arm] = digest.Strings(parts...)
	}
	return artifacts, p.identicalBuilds(artifacts), nil
}

// forgetOutputs takes out of the artifacts the files that the commands have written since some
// time, and never read.
func (p *plan) forgetOutputs(use observe.Use, since time.Time) error {
	for path := range p.hashes {
		if use.Files[path] < observe.Read && paths.Changed(path).After(since) {
			p.hashes[path] = ""
		}
	}
	artifacts, _, err := p.artifacts()
	maps.Copy(p.suite.Artifacts, artifacts)
	return err
}

// locate returns the file that a word may name, given the variables that are added to perfnb's.
func (j *job) locate(word string, program bool, env []string) string {
	if program && !strings.Contains(word, "/") {
		if path := paths.Program(word, append(os.Environ(), env...)); path != "" {
			return path
		}
	}
	if filepath.IsAbs(word) {
		return word
	}
	return filepath.Join(j.dir, word)
}

// fileHashes remembers hashes by path.
type fileHashes map[string]string

// of returns "" for what is not a readable, ordinary file.
func (h fileHashes) of(path string) (hash string, err error) {
	if hash, known := h[path]; known {
		return hash, nil
	}
	switch info, missing := os.Stat(path); {
	case missing != nil || !info.Mode().IsRegular() || info.Size() == 0: // files in /proc have no size
	case info.Size() > largestHashed:
		hash = fmt.Sprint(info.Size(), info.ModTime().UnixNano())
	default:
		if hash, err = digest.File(path); os.IsPermission(err) {
			err = nil
		}
	}
	h[path] = hash
	return hash, err
}

// identicalBuilds notices one command that runs identical binaries from two
// folders. An unchanged script says nothing, since it may load other files.
func (p *plan) identicalBuilds(artifacts map[string]string) (warnings []measure.Warning) {
	base := p.jobs[0][0]
	if p.Shell || base.serve != "" || filepath.IsAbs(base.args[0]) || !strings.Contains(base.args[0], "/") || !paths.IsBinary(base.locate(base.args[0], true, nil)) {
		return nil
	}
	for _, j := range p.jobs[0][1:] {
		if j.dir != base.dir && slices.Equal(j.args, base.args) && artifacts["command "+j.arm] == artifacts["command "+base.arm] {
			warnings = append(warnings, measure.Warning{
				Code:    "identical-binaries",
				Message: fmt.Sprintf("%s is byte-identical in %s and %s.", j.args[0], base.arm, j.arm),
				Remedy:  "Check that the build includes the change, unless that lies in a library or in data.",
			})
		}
	}
	return warnings
}
