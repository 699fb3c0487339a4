package results_test

import (
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/perf/benchfmt"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/internal/testenv"
	"github.com/perfnb/perfnb/runners/results"
)

func TestGoText(t *testing.T) {
	const header = "goos: linux\npkg: m/a\n"
	checkExamples(t, []example{
		{"-count is one process", header + "BenchmarkA-8 10 1 ns/op\nBenchmarkA-8 10 2 ns/op\nPASS\n", "A: time ns/op [1 2]"},
		{"appended runs are processes", header + "BenchmarkA-8 10 1 ns/op\n" + header + "BenchmarkA-8 10 2 ns/op\nPASS\nBenchmarkA-8 10 3 ns/op\n",
			"A: time ns/op [1] [2] [3]"},
		{"packages", header + "BenchmarkA-8 10 1 ns/op\nBenchmarkB-8 10 5 ns/op\npkg: m/b\nBenchmarkA-8 10 2 ns/op\n",
			"A pkg=m/a: time ns/op [1]\nB: time ns/op [5]\nA pkg=m/b: time ns/op [2]"},
		{"-cpu", "BenchmarkA/x 10 1 ns/op\nBenchmarkA/x-2 10 2 ns/op\n", "A/x gomaxprocs=1: time ns/op [1]\nA/x gomaxprocs=2: time ns/op [2]"},
		{"sizes are not GOMAXPROCS", "BenchmarkA/n-10 10 1 ns/op\nBenchmarkA/n-20 10 2 ns/op\n", "A/n-10: time ns/op [1]\nA/n-20: time ns/op [2]"},
		{"parameters", "BenchmarkA/n=1/fast-8 10 1 ns/op\n", "A/fast n=1: time ns/op [1]"},
		{"reordered parameters", "BenchmarkA/m=1/n=2 10 1 ns/op\nBenchmarkA/n=2/m=1 10 2 ns/op\n", "A/m=1/n=2: time ns/op [1]\nA/n=2/m=1: time ns/op [2]"},
		{"configuration", "note: a\nBenchmarkA 1 1 ns/op\nnote: b\nBenchmarkA 1 2 ns/op\n", "A note=a: time ns/op [1]\nA note=b: time ns/op [2]"},
		{"arms", "arm: a\nBenchmarkA 1 1 ns/op\narm: b\nBenchmarkA 1 2 ns/op\n", "A: time ns/op on a [1]\nA: time ns/op on b [2]"},
		{"printing", header + "seed: 1\nBenchmarkA-8 \tseed: 2\n 10\t 1 ns/op\nseed: 3\nBenchmarkA-8 \t42\n 10\t 2 ns/op\nPASS\n", "A: time ns/op [1 2]"},
		{"CI prefixes", "Benchmark\tRun\t2026-01-02T03:04:05.6789012Z BenchmarkA 1 1 ns/op\nbench-1  | BenchmarkA 1 2 ns/op\n", "A: time ns/op [1 2]"},
		{"no final newline", "BenchmarkA 1 1 ns/op", "A: time ns/op [1]"},
		{"cut in a number", "BenchmarkA 1 100 ns/op\nBenchmarkA 1 1", "A: time ns/op [100]\nfailed-run"},
		{"cut in a unit", "BenchmarkA 1 100 ns/op\nBenchmarkA 1 101 ns", "A: time ns/op [100]\nfailed-run"},
		{"cut after a name", "BenchmarkA 1 100 ns/op\nBenchmarkB-8 \t", "A: time ns/op [100]\nfailed-run"},
		{"damaged line", "BenchmarkA 1 1x0 ns/op\nBenchmarkA 1 100 ns/op\n", "A: time ns/op [100]\nfailed-run"},
		{"killed", header + "BenchmarkA 1 100 ns/op\nsignal: killed\nFAIL\tm/a\t9.1s\nFAIL\n", "A: time ns/op [100]\nfailed-run"},
		{"build failure", "# m/a\n./a.go:1:1: expected 'package'\nFAIL\tm/a [build failed]\nFAIL\n", "error: [build failed]"},
		{"no benchmarks", "PASS\nok  \tm/a\t0.002s\n", "error: no results"},
		{"cut events", `{"Action":"output","Package":"m","Output":"BenchmarkA 1 1 ns/op\n"}` + "\n", "A: time ns/op [1]\nfailed-run"},
	})
}

func TestRealGoOutput(t *testing.T) {
	for _, name := range []string{"packages.txt", "packages.json"} {
		set := read(t, "testdata/go/"+name)
		var rows, failed []string
		for _, row := range set.Rows {
			rows = append(rows, row.String())
			if s := row.Series[0]; len(s.Processes) != 1 || s.Samples() != 2 {
				t.Errorf("%s: %s has the processes %v", name, row.ID, s.Processes)
			}
		}
		for _, check := range set.Checks {
			failed = append(failed, check.Command)
		}
		const want = "Make size=16, Make size=64, Noisy pkg=example.com/m/a, Noisy pkg=example.com/m/b; failed: Flaky, Panics-2"
		if got := strings.Join(rows, ", ") + "; failed: " + strings.Join(failed, ", "); got != want {
			t.Errorf("%s gives %s", name, got)
		}
	}
	set := read(t, "testdata/go/verbose.txt")
	if len(set.Rows) != 3 || len(set.Warnings) > 0 {
		t.Errorf("-v gives\n%s", outline(set))
	}
	for row, want := range map[string][]measure.Metric{
		"Make size=16": {
			{Name: "time", Unit: "ns/op", Primary: true, Resolution: 0.01}, {Name: "B/op", Unit: "B/op", Exact: true},
			{Name: "MB/s", Unit: "MB/s", HigherIsBetter: true, Resolution: 0.01},
		},
		"Noisy": {{Name: "hits/op", Unit: "hits/op", Neutral: true, Resolution: 0.001}},
	} {
		for _, metric := range want {
			if got := find(t, set, row, metric.Name).Metric; got != metric {
				t.Errorf("got %+v, want %+v", got, metric)
			}
		}
	}
}

// totals adds up the values of each unit, as benchstat's own reader sees them.
func totals(t *testing.T, text string) map[string]float64 {
	sums := map[string]float64{}
	for reader := benchfmt.NewReader(strings.NewReader(text), "text"); reader.Scan(); {
		switch record := reader.Result().(type) {
		case *benchfmt.SyntaxError:
			t.Error(record)
		case *benchfmt.Result:
			for _, v := range record.Values {
				if v.OrigUnit != "" {
					v.Unit, v.Value = v.OrigUnit, v.OrigValue
				}
				sums[v.Unit] += v.Value
			}
		}
	}
	return sums
}

func checkAgainstBenchfmt(t *testing.T, path string) {
	got, want := map[string]float64{}, totals(t, contents(t, path))
	for _, row := range read(t, path).Rows {
		for _, s := range row.Series {
			got[s.Metric.Unit] += s.Score() * float64(s.Samples())
		}
	}
	for unit := range want {
		near(t, path+" "+unit, got[unit], want[unit], 0)
	}
	if len(got) != len(want) {
		t.Errorf("%s has %d units, want %d", path, len(got), len(want))
	}
}

func TestGoValuesAreBenchstats(t *testing.T) {
	checkAgainstBenchfmt(t, "testdata/go/cpu.txt")
	t.Run("samples", func(t *testing.T) {
		paths, _ := filepath.Glob(testenv.Shared(t, "samples/gobench") + "/*.txt")
		for _, path := range paths {
			checkAgainstBenchfmt(t, path)
		}
	})
}

func TestSidesMatchWhenOnlyOneNeedsPackages(t *testing.T) {
	base := read(t, save(t, "pkg: a\nBenchmarkA-8 1 1 ns/op\nBenchmarkB-8 1 1 ns/op\n"))
	head := read(t, save(t, "pkg: a\nBenchmarkA-4 1 2 ns/op\nBenchmarkB-4 1 2 ns/op\npkg: b\nBenchmarkA-4 1 3 ns/op\n"))
	results.Align(base, head)
	const want = "A pkg=a: time ns/op [1]\nB: time ns/op [1]\n" +
		"A pkg=a: time ns/op [2]\nB: time ns/op [2]\nA pkg=b: time ns/op [3]\ncontext-differs"
	if got := outline(base) + "\n" + outline(head); got != want {
		t.Errorf("got\n%s", got)
	}
}
