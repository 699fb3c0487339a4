package testbin

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/perfnb/perfnb/runners/gobench/internal/pace"
	"github.com/perfnb/perfnb/runners/internal/presence"
	"github.com/perfnb/perfnb/runners/process"
)

// Benchmark is one that has no sub-benchmarks, or that fails or skips itself.
type Benchmark struct {
	Name  string
	State presence.State
	// Output says how it fails.
	Output string
	// Cold is its single iteration, if it runs.
	Cold pace.Sample
}

// Listing is what one benchmark function does.
type Listing struct {
	Benchmarks []Benchmark
	// Started is false if the process ended before package testing began its work.
	// The function is then listed only if that was a failure.
	Started bool
	// Paths lists what was opened or examined through package os after that.
	Paths []string
}

// List runs each benchmark of a function for one iteration, which is the only way
// to learn the names of sub-benchmarks. It does not start those in skip. A failure
// is part of the listing, and the rest is then run again without it.
func (b *Binary) List(ctx context.Context, function, procs string, skip []string) (Listing, error) {
	l := &lister{Binary: b, function: function, procs: procs, skip: slices.Clone(skip)}
	var fatal []string
	for {
		failed, killed, err := l.pass(ctx, narrow(b.Bench, function))
		if err != nil || !l.Started {
			return l.Listing, err
		}
		failed = slices.DeleteFunc(failed, func(name string) bool { return slices.Contains(l.skip, name) })
		if killed {
			fatal = append(fatal, failed...)
		}
		if l.skip = append(l.skip, failed...); len(failed) == 0 || slices.Contains(failed, function) {
			break
		}
	}
	// A failure that does not recur alone was chance, or the doing of a sibling.
	for _, name := range slices.Clone(l.skip[len(skip):]) {
		for try := 0; try < retries && !slices.Contains(fatal, name) && l.fails(name); try++ {
			if err := l.retry(ctx, name, skip); err != nil {
				return l.Listing, err
			}
		}
	}
	l.findSkipped(ctx)
	return l.Listing, ctx.Err()
}

// Exercise runs a function's benchmarks, apart from those in skip, with any values of -cpu. It
// returns the paths that they gave to package os, and whether they all passed.
func (b *Binary) Exercise(ctx context.Context, function string, skip []string, benchtime string, procs []string) (paths []string, passed bool) {
	flags := []string{"-test.testlogfile=" + b.Path + ".log", "-test.bench=" + narrow(b.Bench, function), "-test.benchtime=" + benchtime, "-test.cpu=" + strings.Join(procs, ",")}
	var out strings.Builder
	cmd := b.command(slices.Concat(flags, b.skipFlag(skip))...)
	cmd.Stdout = &out
	_, err := process.Run(ctx, cmd)
	l := &lister{Binary: b}
	l.readLog()
	return l.Paths, l.Started && judge(function, out.String(), err) == nil
}

// retries is how often a failure must recur before it is believed.
const retries = 3

type lister struct {
	*Binary
	Listing
	function, procs string
	skip            []string
}

func (l *lister) index(name string) int {
	return slices.IndexFunc(l.Benchmarks, func(b Benchmark) bool { return b.Name == name })
}

func (l *lister) fails(name string) bool {
	at := l.index(name)
	return at >= 0 && l.Benchmarks[at].State == presence.Fails
}

func (l *lister) record(b Benchmark) {
	if at := l.index(b.Name); at >= 0 {
		l.Benchmarks[at] = b
	} else {
		l.Benchmarks = append(l.Benchmarks, b)
	}
}

func (l *lister) once(pattern string, skip []string, flags ...string) process.Command {
	return l.command(slices.Concat(flags, l.skipFlag(skip), []string{"-test.bench=" + pattern, "-test.benchtime=1x", "-test.cpu=" + l.procs})...)
}

// pass runs one process and records its benchmarks. It returns those that failed,
// and whether the process was killed, as it is when it hangs.
func (l *lister) pass(ctx context.Context, pattern string) (failed []string, killed bool, err error) {
	var out strings.Builder
	cmd := l.once(pattern, l.skip, "-test.testlogfile="+l.Path+".log")
	cmd.Stdout = &out
	usage, err := process.Run(ctx, cmd)
	// Package testing can print PASS and exit while a benchmark's panic is still
	// unwinding. That result has no time, so such a run is repeated.
	untimed := func(r result) bool { return !strings.Contains(r.values, "ns/op") }
	for try := 0; try < retries && err == nil && slices.ContainsFunc(readResults(out.String(), l.function), untimed); try++ {
		out.Reset()
		usage, err = process.Run(ctx, cmd)
	}
	failure, ok := errors.AsType[*process.Error](judge("the test binary of "+l.ImportPath, out.String(), err))
	if err != nil && !ok {
		return nil, false, err
	}
	l.readLog()
	results := readResults(out.String(), l.function)
	for _, r := range results {
		if l.procs != "1" {
			r.name = strings.TrimSuffix(r.name, "-"+l.procs)
		}
		cold, _ := r.sample("1x") // measuring it reports the error
		cold.Usage.Wall = usage.Wall / time.Duration(len(results))
		l.record(Benchmark{Name: r.name, State: presence.Runs, Cold: cold})
	}
	if failure == nil {
		return nil, false, nil
	}
	killed = failure.ExitCode < 0
	outputs := readFailures(out.String(), l.function)
	for _, b := range outputs {
		l.record(b)
		failed = append(failed, b.Name)
	}
	if len(failed) > 0 {
		return failed, false, nil // a later crash shows in the next pass
	}
	culprit := l.function
	if l.Started {
		culprit = l.findCulprit(ctx, pattern, killed)
	}
	l.record(Benchmark{Name: culprit, State: presence.Fails, Output: failure.Error()})
	return []string{culprit}, killed, nil
}

// readFailures returns the benchmarks that package testing says have failed, but
// not their parents, which fail with them.
func readFailures(output, function string) (failed []Benchmark) {
	places := failLine.FindAllStringSubmatchIndex(output, -1)
	for _, at := range places {
		name, text := output[at[2]:at[3]], output[at[0]:at[1]]
		for line := range strings.Lines(strings.TrimPrefix(output[at[1]:], "\n")) {
			if !strings.HasPrefix(line, " ") {
				break
			}
			text += "\n" + strings.TrimRight(line, "\n")
		}
		if (name == function || Within(name, function)) && !slices.ContainsFunc(failed, func(b Benchmark) bool { return Within(b.Name, name) }) {
			failed = append(failed, Benchmark{Name: name, State: presence.Fails, Output: tail(text)})
		}
	}
	return failed
}

// retry runs a failed benchmark alone, and withdraws the failure if it passes.
func (l *lister) retry(ctx context.Context, name string, skip []string) error {
	again := &lister{Binary: l.Binary, function: l.function, procs: l.procs, skip: skip}
	pattern := anchor(name)
	if name == l.function {
		pattern = narrow(l.Bench, name)
	}
	failed, _, err := again.pass(ctx, pattern)
	if l.Paths = append(l.Paths, again.Paths...); err != nil || len(failed) > 0 || len(again.Benchmarks) == 0 {
		return err
	}
	if at := l.index(name); again.index(name) < 0 {
		l.Benchmarks = slices.Delete(l.Benchmarks, at, at+1)
	}
	for _, b := range again.Benchmarks {
		l.record(b)
	}
	return nil
}

// readLog takes in the log that `go test` keeps for its cache. Package testing
// creates it as it starts.
func (l *lister) readLog() {
	defer os.Remove(l.Path + ".log")
	log, err := os.ReadFile(l.Path + ".log")
	l.Started = err == nil
	dir := l.Dir
	for line := range strings.SplitSeq(string(log), "\n") {
		op, path, _ := strings.Cut(line, " ")
		if !filepath.IsAbs(path) {
			path = filepath.Join(dir, path)
		}
		switch op {
		case "chdir":
			dir = path
		case "open", "stat":
			l.Paths = append(l.Paths, filepath.Clean(path))
		}
	}
}
