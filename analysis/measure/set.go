package measure

import (
	"fmt"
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
