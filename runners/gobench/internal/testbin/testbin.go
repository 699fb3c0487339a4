// Package testbin runs the benchmarks of a compiled Go test binary, and reads what
// they print. Figures never come from a run with -test.v, which a benchmark can see.
package testbin

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/runners/formats/gotext"
	"github.com/perfnb/perfnb/runners/gobench/internal/pace"
	"github.com/perfnb/perfnb/runners/process"
)

// Binary is a test binary, and how to run it.
type Binary struct {
	// Path is the file. Scratch files are kept beside it.
	Path       string
	ImportPath string
	// Dir is the package's folder.
	Dir       string
	Args, Env []string
	// Bench and Skip are the user's patterns, as for `go test`.
	Bench, Skip string
	Timeout     time.Duration
}

// command runs no tests. The user's arguments come last, since a word that is no
// flag ends the flags.
func (b *Binary) command(flags ...string) process.Command {
	own := []string{b.Path, "-test.paniconexit0", "-test.run=^$", "-test.benchmem"}
	return process.Command{Args: slices.Concat(own, flags, b.Args), Dir: b.Dir, Env: b.Env, Timeout: b.Timeout}
}

var (
	header   = regexp.MustCompile(`(?m)^(goos|goarch|pkg|cpu): .*\n`)
	failLine = regexp.MustCompile(`--- FAIL: (Benchmark\S*)`)
)

// judge returns the failure of a run, even if TestMain lost its status.
func judge(what, output string, err error) error {
	if err == nil && failLine.MatchString(output) && strings.Contains(output, "\nFAIL\n") {
		err = &process.Error{Reason: "failed", Output: tail(output)}
	}
	if failed, ok := errors.AsType[*process.Error](err); ok {
		failed.Program, failed.Output = what, header.ReplaceAllString(failed.Output, "")
	}
	return err
}

func tail(output string) string {
	const maxBytes = 2000
	return strings.ToValidUTF8(strings.TrimSpace(output[max(0, len(output)-maxBytes):]), "")
}

// Run measures one benchmark, with procs as its GOMAXPROCS unless that is empty.
func (b *Binary) Run(ctx context.Context, name, procs, benchtime string, flags ...string) (pace.Sample, error) {
	return b.run(ctx, anchor(name), name, procs, benchtime, flags)
}

// RunWithSiblings is like [Binary.Run], but runs the whole of the benchmark's function.
func (b *Binary) RunWithSiblings(ctx context.Context, name, procs, benchtime string) (pace.Sample, error) {
	function, _, _ := strings.Cut(name, "/")
	return b.run(ctx, narrow(b.Bench, function), name, procs, benchtime, nil)
}

func (b *Binary) run(ctx context.Context, pattern, name, procs, benchtime string, flags []string) (pace.Sample, error) {
	flags = slices.Concat(flags, b.skipFlag(nil), []string{"-test.bench=" + pattern, "-test.benchtime=" + benchtime})
	if procs != "" {
		flags = append(flags, "-test.cpu="+procs)
	}
	var out strings.Builder
	cmd := b.command(flags...)
	cmd.Stdout = &out
	usage, err := process.Measure(ctx, cmd, false)
	if err = judge(name+" of "+b.ImportPath, out.String(), err); err != nil {
		return pace.Sample{}, err
	}
	for _, r := range readResults(out.String(), name) {
		if suffix := strings.TrimPrefix(r.name, name); procsSuffix.MatchString(suffix) {
			s, err := r.sample(benchtime)
			if s.Usage = usage; err != nil || s.N > 0 {
				return s, err
			}
		}
	}
	return pace.Sample{}, fmt.Errorf("%s gave no result this time; it must not skip itself, change its name or depend on another benchmark", name)
}

var procsSuffix = regexp.MustCompile(`^(-\d+)?$`)

// Parallel reports whether a benchmark calls b.RunParallel, whose wait for its
// goroutines shows in a profile of blocking.
func (b *Binary) Parallel(ctx context.Context, name, procs, benchtime string) bool {
	path := b.Path + ".block"
	defer os.Remove(path)
	if _, err := b.Run(ctx, name, procs, benchtime, "-test.blockprofile="+path); err != nil {
		return false
	}
	packed, _ := os.ReadFile(path)
	reader, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return false
	}
	profile, _ := io.ReadAll(reader)
	return bytes.Contains(profile, []byte("testing.(*B).RunParallel"))
}

// result is a benchmark's line of figures.
type result struct {
	// name ends with GOMAXPROCS, unless that is 1.
	name       string
	iterations string
	// values holds pairs of a number and a unit, and units the lines that describe
	// custom units.
	values, units string
}

var (
	figures  = regexp.MustCompile(`(\d+)((?:\t *\S+ \S+)*\t *\d+ B/op\t *\d+ allocs/op)$`)
	unitLine = regexp.MustCompile(`(?m)(?:^|\t)(Unit .*\n)`)
)

// readResults returns the results of the benchmarks whose names have a prefix.
// What a benchmark prints may come before its name, or between that and its figures.
func readResults(output, prefix string) (results []result) {
	var units, running string
	for _, match := range unitLine.FindAllStringSubmatch(output, -1) {
		units += match[1]
	}
	name := regexp.MustCompile(`(` + regexp.QuoteMeta(prefix) + `\S*) *\t`)
	for line := range strings.SplitSeq(output, "\n") {
		if at := name.FindStringSubmatchIndex(line); at != nil {
			running, line = line[at[2]:at[3]], line[at[1]:]
		}
		if running == "" || !strings.HasSuffix(line, " allocs/op") {
			continue
		}
		if match := figures.FindStringSubmatch(line); match != nil {
			results, running = append(results, result{running, match[1], match[2], units}), ""
		}
	}
	return results
}

// sample names the metrics as the reader of files does. It has no iterations if
// the benchmark skipped itself after the first.
func (r result) sample(benchtime string) (s pace.Sample, err error) {
	// Digits that the benchmark printed may run into a count that fills its column.
	if asked, ok := strings.CutSuffix(benchtime, "x"); ok && strings.HasSuffix(r.iterations, asked) {
		r.iterations = asked
	}
	if s.N, _ = strconv.Atoi(r.iterations); s.N == 0 {
		return s, nil
	}
	set, err := gotext.Parse(fmt.Appendf(nil, "%sBenchmarkOne 1%s\n", r.units, r.values))
	if err != nil {
		return s, fmt.Errorf("%s reported no finite number: %q", r.name, r.values)
	}
	for _, series := range set.Rows[0].Series {
		s.Readings = append(s.Readings, measure.Reading{Metric: series.Metric, Values: []float64{series.Processes[0].Mean()}})
	}
	return s, nil
}
