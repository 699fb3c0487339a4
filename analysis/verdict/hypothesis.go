// Package verdict states the hypotheses that a verdict rests on.
//
// A hypothesis is built in Go,
//
//	verdict.Claim("H1").All("sort*").Where("size", "1000").FasterBy(1.5)
//
// or parsed from the same thing in text:
//
//	H1 claim: all sort* where size=1000 faster by 1.5x
//
// docs/hypotheses.md describes both.
package verdict

import (
	"fmt"
	"slices"
	"strings"

	"github.com/perfnb/perfnb/internal/analysis/hypothesis"
	"github.com/perfnb/perfnb/internal/charset"
	"github.com/perfnb/perfnb/internal/lists"
)

// Hypothesis is a statement that measurements can support or refute. Start one
// with [Claim], [Control] or [Check]. Each method returns a changed copy.
type Hypothesis struct{ terms hypothesis.Terms }

// Claim starts a hypothesis about what a change does. If it is refuted while
// the controls hold, the verdict is FAIL.
func Claim(id string) Hypothesis { return Hypothesis{hypothesis.Terms{ID: id, Kind: hypothesis.Claim}} }

// Control starts a hypothesis that tests the experiment rather than the change.
// Unless it holds, no claim can pass or fail.
func Control(id string) Hypothesis {
	return Hypothesis{hypothesis.Terms{ID: id, Kind: hypothesis.Control}}
}

// Check returns a correctness check: a shell command that must exit with status
// 0, or the name of a check that the harness provides.
func Check(id, command string) Hypothesis {
	return Hypothesis{hypothesis.Terms{ID: id, Kind: hypothesis.Check, Command: command}}
}

// All speaks of every row whose name matches the pattern. A pattern may use *,
// ?, [1-4] and {a,b}, and may leave out the start of a dotted name.
func (h Hypothesis) All(pattern string) Hypothesis { return h.over(hypothesis.All, pattern) }

// Any speaks of at least one row whose name matches the pattern.
func (h Hypothesis) Any(pattern string) Hypothesis { return h.over(hypothesis.Any, pattern) }

// Geomean speaks of the geometric mean of the matching rows' speedups.
func (h Hypothesis) Geomean(pattern string) Hypothesis { return h.over(hypothesis.Geomean, pattern) }

func (h Hypothesis) over(q hypothesis.Quantifier, pattern string) Hypothesis {
	h.terms.Quantifier, h.terms.Rows.Pattern = q, pattern
	return h
}

// Where keeps only the rows in which a parameter has one of the values.
func (h Hypothesis) Where(param string, values ...string) Hypothesis {
	h.terms.Rows.Filters = append(slices.Clone(h.terms.Rows.Filters), hypothesis.Filter{Param: param, Values: slices.Clone(values)})
	return h
}

// Metric chooses a metric by name or by unit, in place of the primary one.
func (h Hypothesis) Metric(name string) Hypothesis {
	h.terms.Metric = name
	return h
}

// On chooses the arm spoken of. By default it is every arm but the base.
func (h Hypothesis) On(arm string) Hypothesis {
	h.terms.Arm = arm
	return h
}

// ThanArm compares with the named arm instead of the base.
func (h Hypothesis) ThanArm(arm string) Hypothesis {
	h.terms.ThanArm = arm
	return h
}

// ThanRow compares each row with another row on the same arm: the one that
// matches the pattern and any "name=value" parameters given, and otherwise has
// the same parameters.
func (h Hypothesis) ThanRow(pattern string, params ...string) Hypothesis {
	h.terms.ThanRow = &hypothesis.Selector{Pattern: pattern}
	for _, param := range params {
		name, value, _ := strings.Cut(param, "=")
		h.terms.ThanRow.Filters = append(h.terms.ThanRow.Filters, hypothesis.Filter{Param: name, Values: []string{value}})
	}
	return h
}

// Faster says that the speedup is above 1: for any metric, that it is better.
func (h Hypothesis) Faster() Hypothesis { return h.is(hypothesis.Faster, 1) }

// FasterBy says that the speedup is at least a factor, such as 1.5.
func (h Hypothesis) FasterBy(factor float64) Hypothesis { return h.is(hypothesis.Faster, factor) }

// Slower says that the speedup is below 1.
func (h Hypothesis) Slower() Hypothesis { return h.is(hypothesis.Slower, 1) }

// SlowerBy says that the speedup is at most 1/factor.
func (h Hypothesis) SlowerBy(factor float64) Hypothesis { return h.is(hypothesis.Slower, factor) }

// NoSlower says that the speedup is at least 1/(1+margin). A margin of 0 stands
// for the experiment's.
func (h Hypothesis) NoSlower(margin float64) Hypothesis { return h.is(hypothesis.NoSlower, margin) }

// Same says that the speedup lies between 1/(1+margin) and 1+margin. A margin
// of 0 stands for the experiment's.
func (h Hypothesis) Same(margin float64) Hypothesis { return h.is(hypothesis.Same, margin) }

// Equal says that a count, such as bytes allocated, does not change.
func (h Hypothesis) Equal() Hypothesis { return h.is(hypothesis.Equal, 0) }

// AtMost says that the metric's mean does not exceed a bound.
func (h Hypothesis) AtMost(bound float64) Hypothesis { return h.is(hypothesis.AtMost, bound) }

// AtLeast says that the metric's mean does not fall below a bound.
func (h Hypothesis) AtLeast(bound float64) Hypothesis { return h.is(hypothesis.AtLeast, bound) }

func (h Hypothesis) is(r hypothesis.Relation, amount float64) Hypothesis {
	h.terms.Relation, h.terms.Amount = r, amount
	return h
}

// In gives the unit of a bound, such as "ms". By default it is the metric's.
func (h Hypothesis) In(unit string) Hypothesis {
	h.terms.Unit = unit
	return h
}

// Saying adds a title in the author's own words.
func (h Hypothesis) Saying(title string) Hypothesis {
	h.terms.Title = title
	return h
}

// ID returns the hypothesis's identifier.
func (h Hypothesis) ID() string { return h.terms.ID }

// Command returns a check's command, and "" for a claim or a control.
func (h Hypothesis) Command() string { return h.terms.Command }

// String returns the hypothesis in the text form, which [Parse] reads back.
func (h Hypothesis) String() string { return h.terms.String() }

// Terms returns what the hypothesis says, for perfnb's own packages.
func (h Hypothesis) Terms() hypothesis.Terms { return h.terms }

// Parse reads hypotheses, one a line. Blank lines and comments that start with
// # are skipped. Errors cite the name and the line.
func Parse(name, text string) ([]Hypothesis, error) {
	var hypotheses []Hypothesis
	text = string(charset.Decode([]byte(text)))
	for i, line := range strings.Split(text, "\n") {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		origin := fmt.Sprintf("%s, line %d", name, i+1)
		h, err := hypothesis.ParseLine(line)
		if err == nil {
			err = h.Validate()
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", origin, err)
		}
		h.Origin = origin
		hypotheses = append(hypotheses, Hypothesis{h})
	}
	if len(hypotheses) == 0 {
		return nil, fmt.Errorf("%s holds no hypotheses; write one a line, such as `H1 claim: * faster`", name)
	}
	return hypotheses, hypothesis.CheckUnique(lists.Map(hypotheses, Hypothesis.Terms))
}
