// Package results reads benchmark result files of any known format, which it
// detects from their content.
//
// It reads JMH's JSON, CSV, logs and summary tables; Go benchmark text and
// `go test -json`; the JSON of hyperfine, Google Benchmark, pyperf,
// BenchmarkDotNet, pytest-benchmark, Vitest, nanobench, github-action-benchmark and
// Bencher; libtest's output; Catch2's XML; Criterion's folders; and long-form tables
// in CSV or xlsx. A file may be compressed with gzip, and may hold at most 512 MiB once expanded.
package results

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/internal/resultpath"
	"github.com/perfnb/perfnb/internal/textfile"
	"github.com/perfnb/perfnb/runners/formats/criterion"
	"github.com/perfnb/perfnb/runners/internal/collect"
)

// Read reads one side of a comparison. Several paths are trials of the same
// benchmarks, and their processes are pooled. A path is a file, "-" for standard
// input, or a Criterion folder, followed by "@NAME" for a saved baseline.
//
// The set has one arm unless the files name several. Runs that failed are left
// out, and appear among its warnings and as failed checks.
func Read(paths ...string) (*measure.Set, error) { return ReadFrom(os.Stdin, paths...) }

// ReadFrom is like [Read], with the reader that "-" stands for.
func ReadFrom(stdin io.Reader, paths ...string) (*measure.Set, error) {
	if len(paths) == 0 {
		return nil, errors.New("no result file was named")
	}
	var trials []*measure.Set
	var notes []measure.Warning
	for _, path := range paths {
		name := path
		if path == textfile.Stdin {
			name = "standard input"
		}
		set, err := readOne(stdin, path)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		set.Name = collect.Anonymous(name)
		if i := slices.IndexFunc(trials, func(earlier *measure.Set) bool { return sameRun(earlier, set) }); i >= 0 {
			notes = append(notes, measure.Warning{
				Code:    "same-run",
				Message: fmt.Sprintf("%s holds the same run as %s, and is not counted again.", set.Name, trials[i].Name),
				Remedy:  "Name each run once.",
			})
		} else {
			trials = append(trials, set)
		}
	}
	set, err := pool(trials)
	if err != nil {
		return nil, err
	}
	set.Warnings = append(set.Warnings, notes...)
	if len(set.Arms) == 1 && set.Arms[0].Detail == "" {
		set.Arms[0].Detail = set.Name
	}
	return set, nil
}

func readOne(stdin io.Reader, path string) (*measure.Set, error) {
	if dir, baseline, ok := resultpath.Folder(path); ok {
		return criterion.Read(dir, baseline)
	}
	data, err := textfile.Read(path, stdin)
	if err != nil {
		return nil, err
	}
	set, err := parse(data)
	if name := filepath.Base(path); err != nil && (name == "estimates.json" || name == "benchmark.json") {
		// Criterion keeps the samples beside these.
		samples := filepath.Join(filepath.Dir(path), "sample.json")
		if _, missing := os.Stat(samples); missing == nil {
			return readOne(stdin, samples)
		}
	}
	if err == nil && set.Source == "Criterion" && filepath.Base(path) == "sample.json" {
		// The benchmark's name is in the folder.
		return criterion.Read(filepath.Dir(path), "")
	}
	return set, err
}
