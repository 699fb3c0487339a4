package edits

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/internal/lists"
)

// Python, Rust and C++ are not parsed. Their usual layout starts each top-level item in the first column.
var (
	comment = map[string]*regexp.Regexp{".py": regexp.MustCompile(`^\s*#`), ".rs": slashes, ".cc": slashes, ".cpp": slashes, ".cxx": slashes}
	slashes = regexp.MustCompile(`^\s*//`)
	// leading matches a line that belongs to the next item, and trailing one that belongs to the last.
	leading, trailing = regexp.MustCompile(`^(@|#\[|template\b)`), regexp.MustCompile(`^[\s)\]{}]`)
	// importList matches an import of several names, as its start and those names.
	importList = regexp.MustCompile(`^(from \S+ import |use [\w:]+::)[({]?([\w\s,]+)[)}]?;?\n$`)
	// definition matches an item that only gives something a name, which one of its groups holds.
	definition = regexp.MustCompile(`(?m)^(?:(?:async )?def|class|(?:pub )?fn|const|(?:static )?void) (\w+)|\A(?:import|from|use) .*\b(\w+);?$|\A(\w+)(?::.*)? = `)
	// registration matches an item that adds a benchmark or a header.
	registration = regexp.MustCompile(`^(BENCHMARK\w*\(|# *include\b)`)
	pythonTest   = regexp.MustCompile(`(?m)^def (test\w*)`)
	pythonFile   = regexp.MustCompile(`^test_.*\.py$|_test\.py$`)
)

func hasItems(name string) bool { return comment[path.Ext(name)] != nil }

// items returns a source's top-level items, without comments and the lists that Criterion runs.
// Each name that is imported is one.
func items(name, source string) (found []string) {
	var all []string
	open := false
	for line := range strings.Lines(source) {
		if line = strings.TrimRight(line, " \t\r\n") + "\n"; line == "\n" || comment[path.Ext(name)].MatchString(line) {
			continue
		}
		if len(all) == 0 || (!open && !trailing.MatchString(line)) {
			all = append(all, "")
		}
		all[len(all)-1] += line
		open = leading.MatchString(line) || (open && trailing.MatchString(line))
	}
	for _, item := range all {
		if list := importList.FindStringSubmatch(item); list != nil {
			for name := range strings.SplitSeq(strings.Trim(list[2], ", \n"), ",") {
				found = append(found, list[1]+strings.TrimSpace(name))
			}
		} else if !strings.HasPrefix(item, "criterion_main!") && (!strings.HasPrefix(item, "criterion_group!") || strings.Contains(item, "config")) {
			found = append(found, item)
		}
	}
	return found
}

// isHarmless reports whether adding an item leaves the work of some older source as it was.
func isHarmless(item, older string) bool {
	names := definition.FindStringSubmatch(item)
	if names == nil || strings.Contains(item, "autouse") {
		return registration.MatchString(item)
	}
	return !regexp.MustCompile(`\b` + strings.Join(names[1:], "") + `\b`).MatchString(older)
}

// itemBenchmarks returns a test for the rows that one of some files has edited. A file of Python
// tests can edit only its own, a test only itself, and a conftest.py only those below it.
func itemBenchmarks(dirs [2]string, files []string, name string) func(measure.ID) bool {
	older, isFixtures := read(dirs[0], name), path.Base(name) == "conftest.py"
	base, head := items(name, older), items(name, read(dirs[1], name))
	if isFixtures {
		older = strings.Join(lists.Map(files, func(file string) string { return read(dirs[0], file) }), "\n")
	}
	var tests []string
	shared := older != "" && slices.ContainsFunc(head, func(item string) bool {
		return !slices.Contains(base, item) && !pythonTest.MatchString(item) && !isHarmless(item, older)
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
		switch test, _, _ = strings.Cut(test, "["); {
		case !isTest || path.Ext(file) != ".py":
		case isFixtures:
			return shared && (path.Dir(name) == "." || strings.Contains("/"+file, "/"+path.Base(path.Dir(name))+"/") || !strings.Contains(file, "/"))
		case pythonFile.MatchString(path.Base(name)):
			return path.Base(file) == path.Base(name) && (shared || slices.Contains(tests, test))
		}
		return shared || tests != nil
	}
}
