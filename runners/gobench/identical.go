package gobench

import (
	"bytes"
	"context"
	"crypto/sha256"
	"debug/elf"
	"fmt"
	"go/ast"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/lists"
	"github.com/perfnb/perfnb/runners/gobench/internal/pace"
	"github.com/perfnb/perfnb/runners/gobench/internal/testbin"
	"github.com/perfnb/perfnb/runners/internal/opened"
	"github.com/perfnb/perfnb/runners/internal/paths"
	"github.com/perfnb/perfnb/runners/internal/presence"
)

// codeHash identifies the instructions and data of a binary, and their addresses.
// It leaves out the build IDs and the table of lines, which an edit to a comment
// changes. For a file that it cannot read as ELF it returns whole.
func codeHash(path, whole string) string {
	file, err := elf.Open(path)
	if err != nil {
		return whole
	}
	defer file.Close()
	sum := sha256.New()
	for _, s := range file.Sections {
		if s.Flags&elf.SHF_ALLOC == 0 {
			continue
		}
		fmt.Fprintln(sum, s.Name, s.Addr, s.Size)
		if s.Type == elf.SHT_NOBITS || s.Type == elf.SHT_NOTE || s.Name == ".gopclntab" {
			continue
		}
		if _, err := io.Copy(sum, s.Open()); err != nil {
			return whole
		}
	}
	return fmt.Sprintf("%x", sum.Sum(nil))
}

// builtAlike reports whether two arms build and run a package in the same way.
func builtAlike(p, q *testPackage) bool {
	return p != nil && q != nil && p.code != "" && q.code != "" && p.untrimmed == q.untrimmed &&
		slices.Equal(p.arm.Env, q.arm.Env) && slices.Equal(p.arm.facts, q.arm.facts)
}

// runsAlike reports whether they also have the same code.
func runsAlike(p, q *testPackage) bool { return builtAlike(p, q) && p.code == q.code }

// samePackage reports whether a package has the same code on every arm, and hides no changed file.
func (b *builder) samePackage(key string) bool {
	base := b.arms[0].find(key)
	return !slices.ContainsFunc(b.arms, func(a *builtArm) bool { return !runsAlike(base, a.find(key)) }) && !b.hidesAny(base, b.workspace.Trees.Changed)
}

// hidesAny reports whether a package could use one of some changed files unnoticed while its benchmarks are listed.
func (b *builder) hidesAny(p *testPackage, changed []string) bool {
	testdata, _ := paths.Within(p.arm.root, filepath.Join(p.binary.Dir, "testdata"))
	binary, err := os.ReadFile(p.binary.Path)
	return err != nil || slices.ContainsFunc(changed, func(name string) bool {
		// Start-up code can ask whether a file exists unseen, but must hold its name.
		return strings.HasPrefix(name+"/", testdata+"/") || !b.existsOnAllArms(name) && bytes.Contains(binary, []byte(filepath.Base(name)))
	})
}

// lateReaders returns a test for the functions of a package that could open some changed file
// after their first iteration. Any could open data. Source and documents are opened only by name.
func (b *builder) lateReaders(key string) func(function string) bool {
	base, changed := b.arms[0].find(key), b.workspace.Trees.Changed
	all := func(string) bool { return true }
	binary, err := os.ReadFile(base.binary.Path)
	if err != nil || slices.ContainsFunc(changed, opened.MayBeData) {
		return all
	}
	names := lists.Filter(lists.Map(changed, filepath.Base), func(name string) bool { return bytes.Contains(binary, []byte(name)) })
	if len(names) == 0 {
		return func(string) bool { return false }
	}
	users, known := testUsers(base.sources, func(file *ast.File, d ast.Decl) []string {
		return append(namesOfQuoter(d, names), embeddedNames(file, d)...) // an embedded file may hold the name
	})
	if !known || base.arm.quotes(names) {
		return all
	}
	return func(function string) bool { return users[function] }
}

// sameDataInFullRun runs a function for the longest that it could be measured, since
// a shorter run may not get as far as opening its data.
func (b *builder) sameDataInFullRun(ctx context.Context, all []*testPackage, function string, watcher *opened.Watcher) bool {
	length := max(b.length.Time, pace.GoTestTime) // to which a row may be lengthened
	if b.length.Fixed && b.length.Count == 0 {
		length = b.length.Time
	}
	b.workspace.Say("watching which files " + function + " reads")
	var paths []string
	for _, p := range all {
		if skip := p.notToRun(function); slices.Contains(p.functions, function) && !slices.Contains(skip, function) {
			used, _ := p.binary.Exercise(ctx, function, skip, length.String(), nil)
			paths = append(paths, used...)
		}
	}
	return watcher.SameData(opened.Reach{Changed: b.workspace.Trees.Changed, Named: paths})
}

// notToRun returns a function's benchmarks that are excluded or fail.
func (p *testPackage) notToRun(function string) []string {
	skip := p.excludedWithin(function)
	for _, bench := range p.order {
		if p.found[bench].State == presence.Fails && (bench.name == function || testbin.Within(bench.name, function)) {
			skip = append(skip, bench.name)
		}
	}
	return skip
}

func (b *builder) existsOnAllArms(name string) bool {
	return !slices.ContainsFunc(b.arms, func(a *builtArm) bool {
		_, err := os.Stat(filepath.Join(a.root, name))
		return err != nil
	})
}

// identicalBinaries warns of an arm whose flags or folder make no difference to
// the code. Between revisions, identical rows say that.
func (b *builder) identicalBinaries(rows []benchmark) (warnings []measure.Warning) {
	if b.workspace.Trees != nil || len(rows) == 0 {
		return nil
	}
	base := b.arms[0]
	for _, a := range b.arms[1:] {
		if !slices.ContainsFunc(rows, func(row benchmark) bool { return !runsAlike(base.find(row.key), a.find(row.key)) }) {
			warnings = append(warnings, measure.Warning{
				Code:    "identical-binaries",
				Message: fmt.Sprintf("The test binaries of %s and %s hold the same code, so the change is not in the code that was measured.", base.Name, a.Name),
				Remedy:  "Check the folders, the packages and the build flags.",
			})
		}
	}
	return warnings
}

// notBuilt matches the paths of tests, and those that the go command passes over.
var notBuilt = regexp.MustCompile(`_test\.go$|(^|/)(testdata/|[._])`)

// unmeasuredPackages warns of the changed packages that are in no binary.
func (b *builder) unmeasuredPackages() []measure.Warning {
	if b.workspace.Trees == nil {
		return nil
	}
	var dirs []string
	for _, name := range b.workspace.Trees.Changed {
		dir := filepath.Dir(name)
		linked := slices.ContainsFunc(b.arms, func(a *builtArm) bool { return a.linked[filepath.Join(a.root, dir)] })
		if extension := filepath.Ext(name); (extension == ".go" || extension == ".s") && !notBuilt.MatchString(name) && !linked {
			dirs = append(dirs, strings.TrimSuffix("./"+dir, "/."))
		}
	}
	if dirs = slices.Compact(slices.Sorted(slices.Values(dirs))); len(dirs) == 0 {
		return nil
	}
	return []measure.Warning{{
		Code:    "unmeasured-packages",
		Message: "No benchmark links these changed packages, so the results say nothing of them: " + report.List(dirs, namesShown) + ".",
		Remedy:  "Add a benchmark that uses them, or choose more benchmarks with --go and --bench.",
	}}
}
