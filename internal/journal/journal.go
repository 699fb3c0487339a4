// Package journal is the on-disk form of one attempt at an experiment: a header
// that is replaced atomically, and a log with one line for each finished round.
// docs/formats.md describes both.
package journal

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/perfnb/perfnb/analysis/measure"
)

// version is the newest format that this package reads. Version 2 adds identical
// and omitted rows, and is written only for a set that has some.
const version = 2

const (
	headerFile = "experiment.json"
	roundsFile = "rounds.jsonl"
)

// header is everything about an attempt but its rounds.
type header struct {
	Version int `json:"version"`
	Conditions
	measure.Set
}

// Conditions is what must be unchanged for an attempt's rounds to be used again. It
// stays in the store, and is never published.
type Conditions struct {
	// Fingerprint changes whenever the experiment or its artifacts do.
	Fingerprint string `json:"fingerprint"`
	// Variables holds a hash of each environment variable, and Inputs the state of
	// each file that was seen to be read.
	Variables map[string]string `json:"variables,omitempty"`
	Inputs    map[string]string `json:"inputs,omitempty"`
	// AllInputs says that a trace saw all that every row reads.
	AllInputs bool `json:"all_inputs,omitempty"`
}

// Round is one round of one row: a process for each arm, in run order.
type Round struct {
	// Row indexes the set's rows.
	Row       int       `json:"row"`
	Processes []Process `json:"processes"`
	// Settings are the row's, in its first round.
	Settings map[string]string `json:"settings,omitempty"`
	// Turns is the row's, if it has changed. Restart says that its earlier rounds no longer count.
	Turns   *measure.Turns `json:"turns,omitempty"`
	Restart bool           `json:"restart,omitempty"`
}

// Process is one finished process.
type Process struct {
	measure.Run
	Readings []measure.Reading `json:"readings"`
}

// AddTo records the round in a set.
func (r Round) AddTo(set *measure.Set) {
	row := &set.Rows[r.Row]
	if r.Settings != nil {
		row.Settings = r.Settings
	}
	if r.Turns != nil {
		SetTurns(row, r.Turns)
	}
	if r.Restart {
		row.Series, row.Runs = nil, nil
	}
	for _, p := range r.Processes {
		readings := slices.Clone(p.Readings)
		for i, reading := range readings {
			readings[i].Values = corrected(reading.Metric, reading.Values, slowing(row))
		}
		row.Add(p.Run, readings)
	}
}

// Attempt is one attempt as it is stored.
type Attempt struct {
	Set *measure.Set
	Conditions

	dir string
	// intact is the length of the log up to its last whole line.
	intact int64
}

// Read loads the attempt in a folder.
func Read(dir string) (*Attempt, error) {
	path := filepath.Join(dir, headerFile)
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var h header
	err = json.Unmarshal(data, &h)
	if h.Version > version {
		return nil, fmt.Errorf("%s is in store format %d, and this perfnb reads up to %d; upgrade perfnb", path, h.Version, version)
	}
	if err == nil && (h.Version < 1 || h.Design == nil || len(h.Arms) == 0) {
		err = errors.New("it lacks a version, a design or arms")
	}
	if err != nil {
		return nil, damaged(path, err)
	}
	a := &Attempt{Set: &h.Set, Conditions: h.Conditions, dir: dir}
	return a, a.readRounds()
}

// Saved returns when the attempt was last written to.
func (a *Attempt) Saved() (last time.Time) {
	for _, name := range []string{headerFile, roundsFile} {
		if info, err := os.Stat(filepath.Join(a.dir, name)); err == nil && info.ModTime().After(last) {
			last = info.ModTime()
		}
	}
	return last
}

func (a *Attempt) readRounds() error {
	path := filepath.Join(a.dir, roundsFile)
	data, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if a.Set.Design.Stopped == "" {
		// The writer may be running or killed, with rounds that it has not flushed.
		flushPath(path)
	}
	// A crash can tear the last write, or leave zeros where it should have been.
	// Neither was a finished round. A run that ended had flushed its log, so
	// there zeros with rounds after them are damage.
	if hole := bytes.IndexByte(data, 0); hole >= 0 && (a.Set.Design.Stopped == "" || !bytes.Contains(data[hole:], []byte("}\n"))) {
		data = data[:hole]
	}
	data = data[:bytes.LastIndexByte(data, '\n')+1]
	a.intact = int64(len(data))
	number := 0
	for line := range bytes.Lines(data) {
		number++
		var round Round
		if err = json.Unmarshal(line, &round); err == nil {
			err = round.validate(a.Set)
		}
		if err != nil {
			return damaged(fmt.Sprintf("%s, line %d,", path, number), err)
		}
		round.AddTo(a.Set)
	}
	return nil
}

func (r Round) validate(set *measure.Set) error {
	if r.Row < 0 || r.Row >= len(set.Rows) || len(r.Processes) != len(set.Arms) {
		return errors.New("its row or its number of processes does not fit the experiment")
	}
	if runs := set.Rows[r.Row].Runs; len(runs) > 0 && r.Processes[0].Round <= runs[len(runs)-1].Round {
		return errors.New("its round is repeated or out of order")
	}
	for _, arm := range set.Arms {
		at := slices.IndexFunc(r.Processes, func(p Process) bool { return p.Arm == arm.Name })
		if at < 0 {
			return fmt.Errorf("it has no process for the arm %s", arm.Name)
		}
		if err := CheckReadings(r.Processes[at].Readings); err != nil {
			return err
		}
	}
	return nil
}

// CheckReadings reports what, if anything, makes one process's readings unusable.
func CheckReadings(readings []measure.Reading) error {
	for i, r := range readings {
		if err := (measure.Process{Values: r.Values, Counts: r.Counts, Warmup: r.Warmup}).Validate(); err != nil {
			return fmt.Errorf("metric %q: %w", r.Metric.Name, err)
		}
		if slices.ContainsFunc(readings[:i], func(o measure.Reading) bool { return o.Metric.Name == r.Metric.Name }) {
			return fmt.Errorf("the metric %q is given twice", r.Metric.Name)
		}
	}
	if !slices.ContainsFunc(readings, func(r measure.Reading) bool { return r.Metric.Primary }) {
		return errors.New("no metric is primary")
	}
	return nil
}

func damaged(place string, cause error) error {
	return fmt.Errorf("%s is damaged (%w); restore it, or measure again with --repeat", place, cause)
}
