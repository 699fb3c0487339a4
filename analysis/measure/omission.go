package measure

import (
	"regexp"
	"slices"
	"strings"

	"github.com/perfnb/perfnb/internal/lists"
)

// Omission says why a row is left out of every comparison.
type Omission struct {
	Reason Reason `json:"reason"`
	// Detail completes "the benchmark …", as in "skips itself on head".
	Detail string `json:"detail,omitempty"`
	// Output is the end of what a failing benchmark printed.
	Output string `json:"output,omitempty"`
}

// Reason is a kind of [Omission].
type Reason string

// The reasons. Only the last two bear on a verdict.
const (
	// Excluded is a row that the user left out.
	Excluded Reason = "excluded"
	// Added is a row that the base lacks or skips, and another arm has.
	Added Reason = "added"
	// Skipped is a row that skips itself on every arm.
	Skipped Reason = "skipped"
	// Broken is a row that fails on the base, so the change is not to blame.
	Broken Reason = "broken"
	// Missing is a row of the base that could not be compared, as when another
	// arm deletes, renames or skips it. It keeps the verdict from PASS.
	Missing Reason = "missing"
	// Failing is a row that fails on another arm and not on the base. It makes
	// the verdict FAIL.
	Failing Reason = "failing"
)

// The values of [Row.Unlike]. The second is followed by the submodule's path.
const (
	Edited         = "is edited by the change"
	LacksSubmodule = "ran without the submodule "
)

// Measurable reports whether the row takes rounds.
func (r *Row) Measurable() bool { return r.Omission == nil && !r.Identical }

// Omitted returns the rows that are left out for one of the reasons, or for any
// if none is given.
func (s *Set) Omitted(reasons ...Reason) (rows []*Row) {
	for i := range s.Rows {
		if o := s.Rows[i].Omission; o != nil && (len(reasons) == 0 || slices.Contains(reasons, o.Reason)) {
			rows = append(rows, &s.Rows[i])
		}
	}
	return rows
}

// HasUnmeasuredRows reports whether some row is identical, unlike or omitted, which the
// first versions of the stored formats cannot say.
func (s *Set) HasUnmeasuredRows() bool {
	return slices.ContainsFunc(s.Rows, func(r Row) bool { return !r.Measurable() || r.Unlike != "" })
}

// OmitOneSided leaves out the rows of result files that some arm lacks.
func (s *Set) OmitOneSided() {
	arms := s.ArmNames()
	for i := range s.Rows {
		row := &s.Rows[i]
		lacking := lists.Filter(arms, func(arm string) bool { return !row.HasArm(arm) })
		switch {
		case len(lacking) == 0 || row.Ruler || !row.Measurable():
		case lacking[0] == s.Arms[0].Name && len(row.Series) > 0:
			row.Omission = &Omission{Reason: Added, Detail: "is not in " + lacking[0]}
		default:
			row.Omission = &Omission{Reason: Missing, Detail: "is not in " + strings.Join(lacking, " or ")}
		}
	}
}

// OmitLost keeps a benchmark whose values on an arm were lost from counting towards a
// PASS. A row that holds the loss in a series needs no omission for that.
func (s *Set) OmitLost(name, arm string) {
	omission := &Omission{Reason: Missing, Detail: "has values that are not finite numbers on " + arm}
	at := slices.IndexFunc(s.Rows, func(row Row) bool { return row.String() == name })
	if at < 0 {
		s.Rows = append(s.Rows, Row{ID: ID{Name: name}, Omission: omission})
	} else if !slices.ContainsFunc(s.Rows[at].Series, func(x Series) bool { return x.Arm == arm && x.Metric.Primary && x.Lost > 0 }) {
		s.Rows[at].Omission = omission
	}
}

// Failures lists, as failed checks, all that went wrong while the set was measured, and
// that the values alone would hide.
func (s *Set) Failures() []Check {
	failures := lists.Filter(s.Checks, func(c Check) bool { return !c.Passed })
	if s.Design != nil && s.Design.Stopped == Failed {
		failures = append(failures, Check{Command: s.Name, Output: "a process failed, so its rounds support no conclusion"})
	}
	for _, row := range s.Omitted(Failing) {
		failures = append(failures, Check{Command: row.String(), Output: "it " + row.Omission.Detail, Benchmark: true})
	}
	return failures
}

// Cause says why a check failed, in a line.
func (c Check) Cause() string {
	if c.Output == "" || strings.Contains(c.Output, "\n") {
		return "it failed"
	}
	return c.Output
}

// Matches reports whether a pattern is found in the row's name: as a report
// shows it, without its parameters, or as Go spells it ("BenchmarkSum/n=1").
func (id ID) Matches(pattern *regexp.Regexp) bool {
	slashed := id.join("/", "=")
	return slices.ContainsFunc([]string{id.String(), id.Name, slashed, "Benchmark" + slashed}, pattern.MatchString)
}

// Exclusion returns the omission of a row that the user left out.
func Exclusion() *Omission { return &Omission{Reason: Excluded, Detail: "is excluded"} }

// NothingExcluded is the code of the warning from [Set.Exclude].
const NothingExcluded = "nothing-excluded"

// DifferentOutput is the code of the warning that one command prints one thing in
// every run of the base, and another in every run of head.
const DifferentOutput = "different-output"

// Exclude leaves out the rows that match any of the patterns, and warns of a
// pattern that matches none. That is no error, because the pattern which names a
// deleted benchmark is still there once the deletion is merged.
func (s *Set) Exclude(patterns []*regexp.Regexp) {
	var unmatched []string
	for _, pattern := range patterns {
		found := false
		for i := range s.Rows {
			if row := &s.Rows[i]; !row.Ruler && row.Matches(pattern) {
				row.Omission, row.Identical, found = Exclusion(), false, true
			}
		}
		checks := len(s.Checks)
		s.Checks = slices.DeleteFunc(s.Checks, func(c Check) bool { return c.Benchmark && ID{Name: c.Command}.Matches(pattern) })
		if !found && checks == len(s.Checks) && !slices.ContainsFunc(s.Division, func(p Placement) bool { return p.Matches(pattern) }) {
			unmatched = append(unmatched, "“"+pattern.String()+"”")
		}
	}
	if len(unmatched) > 0 {
		s.Warnings = append(s.Warnings, Warning{
			Code: NothingExcluded, Message: "No row matches the exclusion " + strings.Join(unmatched, " or ") + ".",
			Remedy: "Correct the pattern, or remove it if its benchmark is gone.",
		})
	}
}
