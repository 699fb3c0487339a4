package results

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/internal/lists"
	"github.com/perfnb/perfnb/runners/internal/grid"
)

// What to say of the summaries that tools print, which cannot be read.
const (
	hyperfineSummary = "hyperfine's summary, which holds no runs; run hyperfine with --export-json"
	gbenchTable      = "Google Benchmark's table; run it with --benchmark_out=FILE.json"
	dotNetTable      = "BenchmarkDotNet's table; run it with --exporters fulljson"
	nanobenchTable   = "nanobench's table, which holds no measurements; render its results with templates::json()"
)

// foreignHeaders lists the tables that would pass for long-form ones, by titles that they all have.
var foreignHeaders = []struct {
	titles []string
	reason string
}{
	{[]string{"command", "mean", "stddev", "median", "user", "system"}, hyperfineSummary},
	{[]string{"command", "mean", "min", "max", "relative"}, hyperfineSummary},
	{[]string{"name", "iterations", "real time", "cpu time"}, gbenchTable},
	{[]string{"method", "mean", "error", "stddev"}, dotNetTable},
	{[]string{"method", "job", "mean"}, dotNetTable},
	{[]string{"title", "name", "unit", "batch", "elapsed"}, nanobenchTable},
	{[]string{"err%", "total"}, nanobenchTable},
}

// refuseForeignTable returns an error if data holds one of those tables.
func refuseForeignTable(data []byte) (err error) {
	_, _ = grid.Find(data, func(cells []string) bool { // only the header matters
		titles := lists.Map(cells, func(cell string) string { title, _, _ := strings.Cut(grid.Title(cell), " ["); return title })
		for _, h := range foreignHeaders {
			// With a column of samples it is somebody's own table.
			if !slices.ContainsFunc(h.titles, func(title string) bool { return !slices.Contains(titles, title) }) && !slices.Contains(titles, "samples") {
				_, err = refuse(h.reason)(data)
			}
		}
		return err != nil
	})
	return err
}

// otherSigns are tried when nothing could be read.
var otherSigns = []signature{
	{regexp.MustCompile(`sec/op +│|^,sec/op,CI|│\s+\S+\s+│$|^name\s+(?:old )?time/op`), refuse("benchstat's summary, which holds no samples; name the `go test -bench` output that it was made from")},
	{regexp.MustCompile(`^\s*Time \(mean ± σ\)|^\| Command( \||$)`), refuse(hyperfineSummary)},
	{regexp.MustCompile(`^Benchmark\s+Time\s+CPU\s+Iterations`), refuse(gbenchTable)},
	{regexp.MustCompile(`^\|?\s*Method\s*[|,;].*(?:Mean|Median)`), refuse(dotNetTable)},
	{regexp.MustCompile(`\btime:\s+\[[\d.]+ \S+ [\d.]+ `), refuse("Criterion's console output; name its folder, target/criterion")},
	{regexp.MustCompile(`Mean \+- std dev:`), refuse("pyperf's summary; run it with -o FILE.json")},
	{regexp.MustCompile(`^Name \(time in \w+\)`), refuse("pytest-benchmark's table; run it with --benchmark-json FILE.json")},
	{regexp.MustCompile(`^\s*name\s+hz\s+min\s+max`), refuse("Vitest's table; run `vitest bench` with --reporter json --outputFile FILE.json or, before version 5, with --outputJson FILE.json")},
	{regexp.MustCompile(`^benchmark name\s+samples\s+iterations`), refuse("Catch2's console output; run it with --reporter xml")},
	{regexp.MustCompile(`\bfastest\s+│\s+slowest`), refuse("Divan's table; put its figures in a table with the columns \"name\" and \"value\"")},
	{regexp.MustCompile(`^test result: FAILED|^error: bench failed`), refuse("the output of a `cargo bench` that failed; mend it and run it again")},
	{regexp.MustCompile(`^\s*<testsuites?\b`), refuse("a JUnit report, which times whole tests; give the benchmark tool's own file")},
	{regexp.MustCompile(`^window\.BENCHMARK_DATA`), refuse("github-action-benchmark's history; give the files of two runs, as its output-file-path names them")},
}

var magics = map[string]string{
	"JAVA PROFILE": "a heap dump; use `perfnb heap`", "FLR\x00": "a flight recording; use `perfnb profile`",
	"\xd0\xcf\x11\xe0": "an xls or encrypted workbook; save it as xlsx or CSV", "%PDF": "a PDF; paste its table into a text file",
	"\x28\xb5\x2f\xfd": "compressed with zstd; expand it first", "\xfd7zXZ": "compressed with xz; expand it first",
	"BZh9": "compressed with bzip2; expand it first", "\x1f\x8b": "compressed twice; expand it first",
	"version https://git-lfs": "a Git LFS pointer; fetch the file with `git lfs pull`",
}

func refuse(reason string) parser {
	return func([]byte) (*measure.Set, error) { return nil, errors.New("this is " + reason) }
}
