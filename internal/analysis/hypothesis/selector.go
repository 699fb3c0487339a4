package hypothesis

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/lists"
)

// Selector chooses rows by name and parameters.
type Selector struct {
	Pattern string
	Filters []Filter
}

// Filter accepts the rows whose parameter has one of the values.
type Filter struct {
	Param  string
	Values []string
}

// rulerPrefix starts the only patterns that match rulers, so that * does not.
const rulerPrefix = "ruler"

// Choose returns the indexes of the matching rows. It is an error if there are
// none, or if an alternative in braces or a listed parameter value matches none:
// a typo must not shrink a claim.
func (s Selector) Choose(set *measure.Set) ([]int, error) {
	// A name given in full stands for itself, even with brackets or stars in it.
	matches := func(name string) bool { return name == s.Pattern }
	var alternatives []string
	if !strings.ContainsAny(s.Pattern, "*?[{") || s.Pattern == "*" ||
		!slices.ContainsFunc(set.Rows, func(r measure.Row) bool { return matches(r.Name) }) {
		re, err := compileGlob(s.Pattern)
		if err != nil {
			return nil, err
		}
		matches, alternatives = re.MatchString, narrowings("", s.Pattern, "")
	}
	var rows []int
	for i := range set.Rows {
		row := &set.Rows[i]
		if (!row.Ruler || strings.HasPrefix(s.Pattern, rulerPrefix)) && matches(row.Name) && s.accepts(row.ID) {
			rows = append(rows, i)
		}
	}
	if len(rows) == 0 {
		return nil, fmt.Errorf("no row matches %s; the rows are %s", s, listRows(set))
	}
	for _, pattern := range alternatives {
		re, err := compileGlob(pattern)
		if err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(rows, func(i int) bool { return re.MatchString(set.Rows[i].Name) }) {
			return nil, fmt.Errorf("no row matches %s, which is part of %s; the rows are %s", pattern, s, listRows(set))
		}
	}
	for _, f := range s.Filters {
		for _, value := range f.Values {
			if !slices.ContainsFunc(rows, func(i int) bool { return set.Rows[i].Params[f.Param] == value }) {
				return nil, fmt.Errorf("no row that matches %s has %s=%s; the rows are %s", s.Pattern, f.Param, value, listRows(set))
			}
		}
	}
	return rows, nil
}

func (s Selector) accepts(id measure.ID) bool {
	for _, f := range s.Filters {
		if value, ok := id.Params[f.Param]; !ok || !slices.Contains(f.Values, value) {
			return false
		}
	}
	return true
}

// Partner returns the one candidate row that a row is to be compared with.
func (s Selector) Partner(set *measure.Set, candidates []int, row int) (int, error) {
	others := slices.DeleteFunc(slices.Clone(candidates), func(i int) bool {
		for name, value := range set.Rows[i].Params {
			given := slices.ContainsFunc(s.Filters, func(f Filter) bool { return f.Param == name })
			if own, ok := set.Rows[row].Params[name]; ok && own != value && !given {
				return true
			}
		}
		return i == row
	})
	if len(others) != 1 {
		return 0, fmt.Errorf("`than row %s` must pick one other row for %s, but picks %d; adjust the pattern or its `where`",
			s, set.Rows[row].ID, len(others))
	}
	return others[0], nil
}

// narrowings returns one pattern for each alternative in the middle's braces: a{b,c} gives
// ab and ac.
func narrowings(prefix, middle, suffix string) (patterns []string) {
	var marks []int // an outermost opening brace, and its commas
	inClass, braces := false, 0
	for at, r := range middle {
		switch {
		case inClass || r == '[':
			inClass = r != ']'
		case r == '{':
			if braces++; braces == 1 {
				marks = []int{at}
			}
		case r == ',' && braces == 1:
			marks = append(marks, at)
		case r == '}' && braces > 1:
			braces--
		case r == '}' && braces == 1:
			braces, marks = 0, append(marks, at)
			before, after := prefix+middle[:marks[0]], middle[at+1:]+suffix
			for i, end := range marks[1:] {
				alternative := middle[marks[i]+1 : end]
				patterns = append(append(patterns, before+alternative+after), narrowings(before, alternative, after)...)
			}
		}
	}
	return patterns
}

// compileGlob translates a pattern that matches a whole name, or all that
// follows one of its dots.
func compileGlob(pattern string) (*regexp.Regexp, error) {
	var b strings.Builder
	b.WriteString(`(?s)(?:^|\.)(?:`)
	inClass, braces := false, 0
	for _, r := range pattern {
		switch {
		case inClass && r == '!' && strings.HasSuffix(b.String(), "["):
			b.WriteByte('^')
		case inClass && r == ']', !inClass && r == '[':
			inClass = !inClass
			b.WriteRune(r)
		case inClass:
			b.WriteString(regexp.QuoteMeta(string(r)))
		case r == '*':
			b.WriteString(".*")
		case r == '?':
			b.WriteByte('.')
		case r == '{':
			braces++
			b.WriteString("(?:")
		case r == ',' && braces > 0:
			b.WriteByte('|')
		case r == '}' && braces > 0:
			braces--
			b.WriteByte(')')
		default:
			b.WriteString(regexp.QuoteMeta(string(r)))
		}
	}
	re, err := regexp.Compile(b.String() + `)$`)
	if err != nil {
		return nil, fmt.Errorf("the pattern %s has a bracket or brace that is unclosed or empty", pattern)
	}
	return re, nil
}

func listRows(set *measure.Set) string {
	rows := lists.Filter(set.Rows, func(row measure.Row) bool { return !row.Ruler })
	return report.List(lists.Map(rows, measure.Row.String), 8)
}
