package measure

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/perfnb/perfnb/internal/lists"
)

// Tool is a measuring tool whose results need special treatment.
type Tool string

// The tools.
const (
	JMH       Tool = "JMH"
	Hyperfine Tool = "hyperfine"
)

// Made reports whether the tool made some of the measurements with this [Set.Source].
// Every harness and format has named its tool there since the first release, and a
// set that joins several files names them all.
func (t Tool) Made(source string) bool { return strings.Contains(source, string(t)) }

// ArmNames returns the names of the arms, the base first.
func (s *Set) ArmNames() []string { return lists.Map(s.Arms, func(arm Arm) string { return arm.Name }) }

// KeepArm narrows the set to one of its arms.
func (s *Set) KeepArm(name string) error {
	names := s.ArmNames()
	at := slices.Index(names, name)
	if at < 0 {
		return fmt.Errorf("%s has no arm %q; its arms are %s", s.Name, name, strings.Join(names, ", "))
	}
	s.Name, s.Arms = s.Name+":"+name, s.Arms[at:at+1]
	for i := range s.Rows {
		row := &s.Rows[i]
		row.Series = slices.DeleteFunc(row.Series, func(series Series) bool { return series.Arm != name })
		row.Runs = slices.DeleteFunc(row.Runs, func(run Run) bool { return run.Arm != name })
	}
	s.Rows = slices.DeleteFunc(s.Rows, func(row Row) bool { return len(row.Series) == 0 })
	return nil
}

// Validate reports the first way in which a set breaks the rules of this
// package. Call it on a set that was decoded or put together by hand.
func (s *Set) Validate() error {
	if len(s.Arms) == 0 {
		return errors.New("the set has no arms")
	}
	for i := range s.Rows {
		for _, series := range s.Rows[i].Series {
			if err := s.validateSeries(series); err != nil {
				return fmt.Errorf("%s, %s on %s: %w", s.Rows[i].ID, series.Metric.Name, series.Arm, err)
			}
		}
	}
	return s.validateShards()
}

func (s *Set) validateSeries(series Series) error {
	if len(series.Processes) == 0 && (series.Summary == nil || s.Design != nil) {
		return errors.New("it has no processes")
	}
	for i, p := range series.Processes {
		if s.Design != nil && i > 0 && p.Round <= series.Processes[i-1].Round {
			return errors.New("its rounds are repeated or out of order")
		}
		if err := p.Validate(); err != nil {
			return err
		}
	}
	return nil
}

// Validate reports whether the process lacks values or has unusable ones.
func (p Process) Validate() error {
	unusable := func(v float64) bool { return math.IsNaN(v) || math.IsInf(v, 0) }
	switch {
	case len(p.Values) == 0 || (p.Counts != nil && (len(p.Counts) != len(p.Values) || p.Samples() < 1)):
		return errors.New("a process has no values, or counts that do not match them")
	case slices.ContainsFunc(p.Values, unusable) || slices.ContainsFunc(p.Warmup, unusable):
		return errors.New("a value is not a finite number")
	}
	return nil
}
