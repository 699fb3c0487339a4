// Package direction lets a user say whether more or less of a figure is better, where a
// result file does not.
package direction

import (
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
)

// Usage describes the flag --better, whose values are the statements of [State].
const Usage = "say which way is better, as `[NAME=]lower|higher|neither`: for a benchmark or a metric, or else wherever the file leaves it open"

const remedy = `add --better lower or --better higher (NAME=lower for one benchmark), or give the file a "better" column or key`

// Words lists what [Set] takes, for a message.
const Words = "lower, higher or neither"

// Of returns a metric's direction: "lower", "higher", "neither" or "unknown".
func Of(m measure.Metric) string {
	switch {
	case m.DirectionUnknown:
		return "unknown"
	case m.Neutral:
		return "neither"
	case m.HigherIsBetter:
		return "higher"
	}
	return "lower"
}

// Set gives a metric a direction that [Of] could return, and reports whether word is one.
func Set(m *measure.Metric, word string) bool {
	word = strings.ToLower(word)
	if !slices.Contains([]string{"lower", "higher", "neither", "unknown"}, word) {
		return false
	}
	m.HigherIsBetter, m.DirectionUnknown = word == "higher", word == "unknown"
	m.Neutral = m.DirectionUnknown || word == "neither"
	return true
}

// Unknown returns the error for a metric that cannot be judged until its direction is stated.
func Unknown(m measure.Metric) error {
	return fmt.Errorf("the file does not say whether more or less of its %s is better; %s", m.Name, remedy)
}

// Check returns an error for a statement that is not [NAME=]lower, higher or neither.
func Check(statements []string) error {
	var names []string
	for _, statement := range statements {
		name, word := split(statement)
		if m := new(measure.Metric); !Set(m, word) || m.DirectionUnknown {
			return fmt.Errorf("--better takes %s, perhaps after NAME=, and not %q", Words, statement)
		} else if slices.Contains(names, name) {
			return fmt.Errorf("--better %s repeats or contradicts an earlier one; remove one of them", statement)
		}
		names = append(names, name)
	}
	return nil
}

func split(statement string) (name, word string) {
	at := strings.LastIndexByte(statement, '=')
	return statement[:max(at, 0)], strings.ToLower(statement[at+1:])
}

// State applies statements to sets. One with a name decides for the metric of that name, or for the
// primary metric of that benchmark. One without decides what is left unknown. It is an error if a
// statement describes no metric, and the others apply all the same.
func State(statements []string, sets ...*measure.Set) (unused error) {
	if err := Check(statements); err != nil || len(statements) == 0 {
		return err
	}
	for _, statement := range statements {
		name, word := split(statement)
		used := false
		for _, set := range sets {
			for id, m := range metrics(set) {
				named := name != "" && (m.Name == name || m.Primary && (id.Name == name || id.String() == name))
				if named || name == "" && (m.DirectionUnknown || Of(*m) == word) {
					used = Set(m, word)
				}
			}
		}
		switch {
		case !used && name == "":
			unused = fmt.Errorf("--better %s changes nothing, since every unit says otherwise; to overrule one, write --better NAME=%[1]s", word)
		case !used:
			unused = fmt.Errorf("--better %s names no benchmark and no metric; `perfnb show` lists them", statement)
		}
	}
	for _, set := range sets {
		Warn(set)
	}
	return unused
}

func metrics(set *measure.Set) iter.Seq2[*measure.ID, *measure.Metric] {
	return func(yield func(*measure.ID, *measure.Metric) bool) {
		for i := range set.Rows {
			for j := range set.Rows[i].Series {
				if !yield(&set.Rows[i].ID, &set.Rows[i].Series[j].Metric) {
					return
				}
			}
		}
	}
}

// Warn gives a set one warning of all its metrics whose direction is unknown, in place of any earlier one.
func Warn(set *measure.Set) {
	const code, maxNames = "no-direction", 3
	set.Warnings = slices.DeleteFunc(set.Warnings, func(w measure.Warning) bool { return w.Code == code })
	var names []string
	for _, m := range metrics(set) {
		if m.DirectionUnknown {
			names = append(names, fmt.Sprintf("%q", m.Name))
		}
	}
	if slices.Sort(names); names != nil {
		set.Warnings = append(set.Warnings, measure.Warning{
			Code:    code,
			Message: "The file does not say whether more or less of " + report.List(slices.Compact(names), maxNames) + " is better, so it can change but is never faster or slower.",
			Remedy:  "To compare it, " + remedy + ".",
		})
	}
}
