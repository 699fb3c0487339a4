package testbin

import (
	"regexp"
	"slices"
	"strings"

	"github.com/perfnb/perfnb/internal/lists"
)

// anchor returns the pattern that matches one benchmark, level by level.
func anchor(name string) string {
	return "^" + strings.ReplaceAll(regexp.QuoteMeta(name), "/", "$/^") + "$"
}

// split divides a pattern into alternatives, and those into levels, as package
// testing does.
func split(pattern string) (alternatives [][]string) {
	var levels []string
	brackets, parentheses, start := 0, 0, 0
	for i := 0; i < len(pattern); i++ {
		switch c := pattern[i]; {
		case c == '\\':
			i++
		case c == '[':
			brackets++
		case c == ']':
			brackets = max(0, brackets-1)
		case brackets > 0:
		case c == '(':
			parentheses++
		case c == ')':
			parentheses--
		case parentheses == 0 && (c == '/' || c == '|'):
			levels, start = append(levels, pattern[start:i]), i+1
			if c == '|' {
				alternatives, levels = append(alternatives, levels), nil
			}
		}
	}
	return append(alternatives, append(levels, pattern[start:]))
}

// CheckPattern returns an error if package testing would refuse the pattern.
func CheckPattern(pattern string) error {
	for _, levels := range split(pattern) {
		for _, level := range levels {
			if _, err := regexp.Compile(level); err != nil {
				return err
			}
		}
	}
	return nil
}

// narrow returns a pattern for what another matches within one function, or ""
// if that is nothing.
func narrow(pattern, function string) string {
	var kept []string
	for _, levels := range split(pattern) {
		if ok, _ := regexp.MatchString(levels[0], function); ok {
			levels[0] = anchor(function)
			kept = append(kept, strings.Join(levels, "/"))
		}
	}
	return strings.Join(kept, "|")
}

// Selects reports whether -test.bench and -test.skip let a function start.
func (b *Binary) Selects(function string) bool {
	skipped := b.Skip != "" && slices.Equal(split(narrow(b.Skip, function))[0], []string{anchor(function)})
	return narrow(b.Bench, function) != "" && !skipped
}

// skipFlag leaves out some benchmarks, besides those that the user does.
func (b *Binary) skipFlag(names []string) []string {
	patterns := lists.Map(names, anchor)
	if b.Skip != "" {
		patterns = append(patterns, b.Skip)
	}
	if len(patterns) == 0 {
		return nil
	}
	return []string{"-test.skip=" + strings.Join(patterns, "|")}
}

// Within reports whether a benchmark is a sub-benchmark of another, at any depth.
func Within(name, parent string) bool { return strings.HasPrefix(name, parent+"/") }
