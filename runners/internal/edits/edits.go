// Package edits tells which benchmarks a change has edited. Their two sides may not do
// the same work, whereas an edit to a comment, a test or another benchmark is harmless.
package edits

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/internal/lists"
)

// Find returns a test for the rows whose benchmark differs between two folders. Files
// lists the benchmark files of either, and differing those that are not the same in both.
// A differing file in a language that is not known may belong to any row.
func Find(dirs [2]string, files, differing []string) func(measure.ID) bool {
	if slices.ContainsFunc(differing, func(name string) bool { return !isGoTest(name) && !isJVMSource(name) && !hasItems(name) }) {
		return func(measure.ID) bool { return true }
	}
	tests := lists.Map(lists.Filter(differing, hasItems), func(name string) func(measure.ID) bool { return itemBenchmarks(dirs, files, name) })
	tests = append(tests, goBenchmarks(dirs, lists.Filter(files, isGoTest)), jvmBenchmarks(dirs, lists.Filter(files, isJVMSource)))
	return func(id measure.ID) bool {
		return slices.ContainsFunc(tests, func(edited func(measure.ID) bool) bool { return edited(id) })
	}
}

// read returns "" for a file that a side lacks.
func read(dir, name string) string {
	data, _ := os.ReadFile(filepath.Join(dir, name))
	return string(data)
}
