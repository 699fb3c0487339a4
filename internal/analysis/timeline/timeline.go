// Package timeline analyses the results of many commits: it finds each row's steps,
// ranks the rows, decides a gate and describes it all as blocks.
package timeline

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/internal/analysis/show"
)

// History is the values of some rows over a line of commits.
type History struct {
	Name string `json:"name"`
	// Commits is oldest first.
	Commits  []Commit          `json:"commits"`
	Setups   []Setup           `json:"setups"`
	Rows     []Row             `json:"rows"`
	Failures []Failure         `json:"failures,omitempty"`
	Warnings []measure.Warning `json:"warnings,omitempty"`
}

// Commit is a commit, or whatever a table has in its place.
type Commit struct {
	ID string `json:"id"`
	// Parent is the first one, if that is known.
	Parent  string `json:"parent,omitempty"`
	Tag     string `json:"tag,omitempty"`
	Subject string `json:"subject,omitempty"`
	Date    string `json:"date,omitempty"`
}

// Setup is all that may move a value, other than the code.
type Setup struct {
	Environment []measure.Fact `json:"environment,omitempty"`
	// Reference is the commit that the values were paired with, if any.
	Reference string `json:"reference,omitempty"`
	// Subject is the arguments that say what was measured, quoted for a shell.
	Subject string `json:"subject,omitempty"`
}

// Row is one metric of one benchmark. Its slices have an entry for each point, in the order of the commits.
type Row struct {
	measure.ID
	Metric  measure.Metric `json:"metric"`
	Commits []int32        `json:"commits"`
	Setups  []int32        `json:"setups"`
	// Values are not negative. A paired one is its ratio to the reference, times the reference's usual value.
	Values []float64 `json:"values"`
	// Errors, if every value is paired, holds the standard errors of their logarithms.
	// It is 0 where the code is the reference's own.
	Errors []float64 `json:"errors,omitempty"`
}

// Failure is a commit that could not be measured, or one row of it.
type Failure struct {
	Commit int    `json:"commit"`
	Row    string `json:"row,omitempty"`
	Reason string `json:"reason"`
}

func (h *History) validate() error {
	outside := func(n int) func(int32) bool { return func(i int32) bool { return i < 0 || int(i) >= n } }
	for _, r := range h.Rows {
		n := len(r.Values)
		if n == 0 || len(r.Commits) != n || len(r.Setups) != n || (r.Errors != nil && len(r.Errors) != n) || !slices.IsSorted(r.Commits) ||
			slices.ContainsFunc(r.Commits, outside(len(h.Commits))) || slices.ContainsFunc(r.Setups, outside(len(h.Setups))) ||
			slices.ContainsFunc(r.Values, func(v float64) bool { return !(v >= 0) || math.IsInf(v, 0) }) {
			return fmt.Errorf("the points of %s are damaged", r.ID)
		}
	}
	if len(h.Commits) == 0 || slices.ContainsFunc(h.Failures, func(f Failure) bool { return f.Commit < 0 || f.Commit >= len(h.Commits) }) {
		return errors.New("its list of commits is damaged")
	}
	return nil
}

var fullHash = regexp.MustCompile(`^[0-9a-f]{40,64}$`)

func short(id string) string {
	if len(id) >= 40 && fullHash.MatchString(id) {
		return id[:10]
	}
	return id
}

// label names a commit for a reader.
func (c Commit) label() string {
	if c.Tag != "" {
		return short(c.ID) + " (" + c.Tag + ")"
	}
	return short(c.ID)
}

// difference says how one setup became another.
func (s Setup) difference(next Setup) string {
	var parts []string
	if s.Reference != next.Reference {
		parts = append(parts, "reference: "+orNone(short(s.Reference))+" → "+orNone(short(next.Reference)))
	}
	if s.Subject != next.Subject {
		parts = append(parts, "flags: "+orNone(s.Subject)+" → "+orNone(next.Subject))
	}
	for _, fact := range slices.Concat(s.Environment, next.Environment) {
		was, is := measure.FactValue(s.Environment, fact.Name), measure.FactValue(next.Environment, fact.Name)
		if part := fact.Name + ": " + orNone(was) + " → " + orNone(is); was != is && !slices.Contains(parts, part) {
			parts = append(parts, part)
		}
	}
	return show.Join("; ", parts...)
}

func orNone(text string) string {
	if strings.TrimSpace(text) == "" {
		return "none"
	}
	return text
}
