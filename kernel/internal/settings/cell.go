package settings

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/perfnb/perfnb/analysis/verdict"
	"github.com/perfnb/perfnb/internal/lists"
)

// Cell describes the running cell. Its source, setup, steps and code are digests.
type Cell struct {
	// Session is the kernel's private folder, and is empty outside a notebook.
	Session string `json:"session"`
	// Notebook is the file's name, if that is known.
	Notebook string `json:"notebook"`
	// ID tells the cell from the notebook's others, and Count is its execution count.
	ID     string `json:"id"`
	Count  int    `json:"count"`
	Source string `json:"source"`
	// Cells counts the notebook's cells in a headless run, where an ID may be a mere position.
	Cells int `json:"cells"`
	// Setup holds the files and variables that cells have made, and Steps the
	// commands that they have run.
	Setup map[string]string `json:"setup"`
	Steps string            `json:"steps"`
	// Code holds the cell's Go, and the declarations that this leads to.
	Code map[string]string `json:"code"`
}

// The kinds of definition that settings know of. Each starts an [Event]'s name.
const (
	parameter      = "the parameter "
	hypothesesCell = "the cell %%hypotheses "
	MeasurementsOf = "the measurements of "
)

// Event says that a cell made or used a definition. Events are kept in a file, as
// Go cells are processes of their own.
type Event struct {
	Name string `json:"name"`
	// Value is a digest, or "" for a definition that was missing.
	Value string `json:"value"`
	Sets  bool   `json:"sets,omitempty"`
	// Attempt is the one that the cell measured or reused, and Claim identifies the
	// stored claim by which it reused it.
	Attempt int    `json:"attempt,omitempty"`
	Claim   string `json:"claim,omitempty"`
}

// Digest returns a short hash of values that can be written as JSON.
func Digest(values ...any) string {
	data, _ := json.Marshal(values)
	sum := sha256.Sum256(data)
	return fmt.Sprintf("%x", sum[:8])
}

func (s *Settings) eventsFile() string { return filepath.Join(s.Cell.Session, "events.jsonl") }

func (s *Settings) note(e Event) {
	if s.Cell.Session != "" {
		_ = appendLine(s.eventsFile(), e) // The session's folder is in use for all else too, which reports its faults.
	}
}

// Events returns those of the session so far.
func (s *Settings) Events() []Event {
	if s.Cell.Session == "" {
		return nil
	}
	return readLines[Event](s.eventsFile())
}

func appendLine(path string, value any) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	if err != nil {
		return err
	}
	return errors.Join(json.NewEncoder(file).Encode(value), file.Close())
}

// readLines returns the whole lines of a file that [appendLine] wrote, if there is one.
func readLines[T any](path string) (values []T) {
	data, _ := os.ReadFile(path)
	for line := range bytes.Lines(data) {
		var value T
		if json.Unmarshal(line, &value) == nil {
			values = append(values, value)
		}
	}
	return values
}

// SetParam declares a parameter.
func (s *Settings) SetParam(name, value string) {
	s.Params[name] = value
	s.note(Event{Name: parameter + name, Value: Digest(value), Sets: true})
}

// Param returns a parameter, on which the cell then depends.
func (s *Settings) Param(name string) (value string, declared bool) {
	if value, declared = s.Params[name]; declared {
		s.note(Event{Name: parameter + name, Value: Digest(value)})
	}
	return value, declared
}

// SetHypotheses keeps the text of a %%hypotheses cell.
func (s *Settings) SetHypotheses(name, text string) {
	s.Hypotheses[name] = text
	s.note(s.hypothesesEvent(name, true))
}

// hypothesesEvent goes by what a %%hypotheses cell means, so that its comments may change.
func (s *Settings) hypothesesEvent(name string, sets bool) Event {
	e := Event{Name: strings.TrimSpace(hypothesesCell + name), Sets: sets}
	if text, found := s.Hypotheses[name]; found {
		hypotheses, _ := verdict.Parse(name, text) // Whatever uses them reports a mistake.
		e.Value = Digest(lists.Map(hypotheses, verdict.Hypothesis.String))
	}
	return e
}
