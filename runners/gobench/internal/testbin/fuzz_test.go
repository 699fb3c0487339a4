package testbin

import (
	"slices"
	"strings"
	"testing"

	"github.com/perfnb/perfnb/internal/lists"
)

// FuzzOutput covers what a test binary prints, into which a benchmark may print anything, and patterns of names.
func FuzzOutput(f *testing.F) {
	f.Add("Unit x/op better=higher\nBenchmarkA/n=1-2 \tnoise\n  100\t 5.5 ns/op\t 2 x/op\t 8 B/op\t 1 allocs/op\n", "A/(n|m)=[/1]|B")
	f.Add("--- FAIL: BenchmarkA/b\n    a_test.go:3: no\n--- FAIL: BenchmarkA\n", `A\/b`)
	f.Fuzz(func(t *testing.T, output, pattern string) {
		for _, r := range readResults(output, "BenchmarkA") {
			if s, err := r.sample("100x"); err == nil && s.N > 0 && len(s.Readings) == 0 {
				t.Errorf("%+v has no readings", r)
			}
		}
		if failed := readFailures(output, "BenchmarkA"); slices.ContainsFunc(failed, func(b Benchmark) bool { return !strings.HasPrefix(b.Name, "BenchmarkA") }) {
			t.Errorf("another function's failure is among %+v", failed)
		}
		if joined := strings.Join(lists.Map(split(pattern), func(levels []string) string { return strings.Join(levels, "/") }), "|"); joined != pattern {
			t.Errorf("the parts of %q make %q", pattern, joined)
		}
	})
}
