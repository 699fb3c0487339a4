package edits

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/perfnb/perfnb/analysis/measure"
)

// Python, Rust and C++ are not parsed. Their usual layout starts each top-level item in the first column.
var (
	comment = map[string]*regexp.Regexp{".py": regexp.MustCompile(`^\s*#`), ".rs": slashes, ".cc": slashes, ".cpp": slashes, ".cxx": slashes}
	slashes = regexp.MustCompile(`^\s*//`)
	// leading matches a line that belongs to the next item, and trailing one that belongs to the last.
	leading, trailing = regexp.MustCompile(`^(@|#\[|template\b)`), regexp.MustCompile(`^[\s)\]{}]`)
	// definition matches an item whose addition changes no other's work.
	definition = regexp.MustCompile(`(?m)^((async )?def|class|import|from|(pub )?fn|use|# *include|(static )?void)\b|^BENCHMARK\w*\(`)
	pythonTest = regexp.MustCompile(`(?m)^def (test\w*)`)
	pythonFile = regexp.MustCompile(`^test_.*\.py$|_test\.py$`)
)

func hasItems(name string) bool { return comment[path.Ext(name)] != nil }

// items returns a source's top-level items, without comments and the lists that Criterion runs.
func items(name, source string) (found []string) {
	open := false
	for line := range strings.Lines(source) {
		if line = strings.TrimRight(line, " \t\r\n") + "\n"; line == "\n" || comment[path.Ext(name)].MatchString(line) {
			continue
		}
		if len(found) == 0 || (!open && !trailing.MatchString(line)) {
			found = append(found, "")
		}
		found[len(found)-1] += line
		open = leading.MatchString(line) || (open && trailing.MatchString(line))
	}
	return slices.DeleteFunc(found, func(item string) bool {
		return strings.HasPrefix(item, "criterion_main!") || (strings.HasPrefix(item, "criterion_group!") && !strings.Contains(item, "config"))
	})
}

// itemBenchmarks returns a test for the rows that a differing file has edited. A file of
// Python tests can edit only its own, and a test only itself.
func itemBenchmarks(dirs [2]string, name string) func(measure.ID) bool {
	base, head := items(name, read(dirs[0], name)), items(name, read(dirs[1], name))
	var tests []string
	shared := slices.ContainsFunc(head, func(item string) bool {
		return base != nil && !slices.Contains(base, item) && !definition.MatchString(item)
	})
	for _, item := range base {
		if test := pythonTest.FindStringSubmatch(item); slices.Contains(head, item) {
			continue
		} else if test != nil {
			tests = append(tests, test[1])
		} else {
			shared = true
		}
	}
	return func(id measure.ID) bool {
		file, test, isTest := strings.Cut(id.Name, "::")
		if !isTest || path.Ext(file) != ".py" || !pythonFile.MatchString(path.Base(name)) {
			return shared || tests != nil
		}
		test, _, _ = strings.Cut(test, "[")
		return path.Base(file) == path.Base(name) && (shared || slices.Contains(tests, test))
	}
}
