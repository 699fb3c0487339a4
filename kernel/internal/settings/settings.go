// Package settings holds what magics and Go cells must agree on. Each Go cell
// is a process of its own, so the kernel passes the settings through a file.
package settings

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/verdict"
	"github.com/perfnb/perfnb/internal/store"
	"github.com/perfnb/perfnb/runners"
)

// SessionVariable names the environment variable in which the kernel gives Go
// cells its private folder.
const SessionVariable = "PERFNB_SESSION"

const (
	fileName = "settings.json"
	// StoreName is the store's folder, beside a notebook or in the working folder.
	StoreName = ".perfnb"
)

// Settings are the choices in force for a command or a cell.
type Settings struct {
	// Store is the absolute path of the folder of stored measurements.
	Store string `json:"store"`
	// Effort is empty unless the user chose one for the whole run.
	Effort runners.Effort `json:"effort,omitempty"`
	// Interactive is set in Jupyter, where an unchanged experiment reuses its
	// measurements.
	Interactive bool `json:"interactive"`
	// Reuse asks a headless run to analyse stored measurements again.
	Reuse bool `json:"reuse"`
	// Resume asks a headless run to go on from its stored measurements.
	Resume bool `json:"resume,omitempty"`
	// Shard, unless it is zero, is the part of each experiment to measure.
	Shard measure.Shard `json:"shard,omitzero"`
	// Plans, on a cluster, is the folder in which the shards agree on each row's cost.
	Plans string `json:"plans,omitempty"`
	// Rerun is set while a bundle is reproduced.
	Rerun *Rerun `json:"rerun,omitempty"`
	// Params holds the notebook's parameters. It is never nil.
	Params map[string]string `json:"params"`
	// Hypotheses holds the text of each named set of hypotheses. It is never nil.
	Hypotheses map[string]string `json:"hypotheses"`
	Cell       Cell              `json:"cell"`
}

// Default returns the settings outside a notebook, with the store in the
// working folder.
func Default() *Settings {
	// Without a working folder the relative path fails when it is first used.
	dir, _ := os.Getwd()
	return &Settings{
		Store:      filepath.Join(dir, StoreName),
		Params:     map[string]string{},
		Hypotheses: map[string]string{},
	}
}

// Load returns, in a Go cell, what the kernel last saved, and elsewhere [Default].
func Load() (*Settings, error) {
	s := Default()
	session := os.Getenv(SessionVariable)
	if session == "" {
		return s, nil
	}
	data, err := os.ReadFile(filepath.Join(session, fileName))
	if err == nil {
		err = json.Unmarshal(data, s)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read the kernel's settings: %w; restart the kernel", err)
	}
	return s, nil
}

// Save writes the settings into the kernel's private folder.
func (s *Settings) Save(session string) error {
	data, err := json.Marshal(s)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(session, fileName), data, 0o600)
}

// Measurements loads from the store. In a sharded run a name means this shard's
// part of the experiment, where there is one.
func (s *Settings) Measurements(name string) (*measure.Set, error) {
	end := strings.IndexAny(name+"@", "@:")
	if own := s.Shard.StoredName(name[:end]) + name[end:]; own != name {
		if set, err := s.load(own); !errors.Is(err, store.ErrNotFound) {
			return set, err
		}
	}
	return s.load(name)
}

// load reads stored measurements. When they are reused, a name without an attempt
// means the one that the cells above got, as it did when they measured it.
func (s *Settings) load(wanted string) (*measure.Set, error) {
	name, _, _ := strings.Cut(wanted, ":")
	if made, _ := s.lastSet(name); s.Reuse && made.Attempt > 0 {
		wanted = fmt.Sprint(name, "@", made.Attempt, wanted[len(name):])
	}
	set, err := store.Open(s.Store).Load(wanted)
	if err == nil {
		s.note(setEvent(name, set))
	}
	return set, err
}

// CellHypotheses parses the %%hypotheses cell of a name, if one has been run.
func (s *Settings) CellHypotheses(name string) (hypotheses []verdict.Hypothesis, found bool, err error) {
	s.note(s.hypothesesEvent(name, false))
	text, found := s.Hypotheses[name]
	if !found {
		return nil, false, nil
	}
	hypotheses, err = verdict.Parse(strings.TrimSpace("%%hypotheses "+name), text)
	return hypotheses, true, err
}

// Headless reports whether the cell is part of a run without Jupyter.
func (s *Settings) Headless() bool { return s.Cell.Session != "" && !s.Interactive }
