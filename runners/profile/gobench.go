package profile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/perfnb/perfnb/internal/stacks"
	"github.com/perfnb/perfnb/runners/process"
)

// Benchmark chooses benchmarks of one Go package.
type Benchmark struct {
	// Package is as for `go test`, by default ".". The go command runs in Dir, by
	// default the current folder, with the build flags in Flags.
	Package, Dir string
	Flags        []string
	// Bench selects benchmarks, as `go test -bench` does. The default is all.
	Bench string
	// Time is how long each runs. The default is five seconds.
	Time time.Duration
}

// minOperations is the least count that is reported. Package testing may run one
// trial operation first, which must stay under 1% of the total.
const minOperations = 100

var benchmarkResult = regexp.MustCompile(`(?m)(?:^|\s)\d+\s+([\d.]+) ns/op`)

// GoBenchmark records Go benchmarks. If just one is chosen, the profile knows
// how many operations it ran, so two such profiles compare by cost.
func GoBenchmark(ctx context.Context, o Options, b Benchmark) (*Recording, error) {
	if b.Time < 0 {
		return nil, fmt.Errorf("cannot record for %v; give a time such as 10s", b.Time)
	}
	b.Package, b.Bench, b.Time = cmp.Or(b.Package, "."), cmp.Or(b.Bench, "."), cmp.Or(b.Time, 5*time.Second)
	var operations int64
	var timed time.Duration
	name := b.Package
	if folder, err := filepath.Abs(b.Dir); err == nil && name == "." {
		name = filepath.Base(folder)
	}
	if b.Bench != "." {
		name += " " + b.Bench
	}
	recording, err := o.record(ctx, name, func(dir string) (err error) {
		operations, timed, err = b.record(ctx, o, dir)
		return err
	})
	if err != nil {
		return nil, err
	}
	recording.Profile = stacks.AsOneProcess(recording.Profile, nil) // It wrote both the CPU and the heap profile.
	stacks.WarnOfUntimed(recording.Profile, timed)
	if operations >= minOperations {
		recording.Profile.Processes[0].Operations = float64(operations)
	}
	return recording, nil
}

// record returns the number of operations that it sampled and their time, or 0 if unknown.
func (b Benchmark) record(ctx context.Context, o Options, dir string) (operations int64, timed time.Duration, err error) {
	o.say("building %s", b.Package)
	binary := filepath.Join(dir, "benchmarks.test")
	home, err := b.build(ctx, binary)
	if err != nil {
		return 0, 0, err
	}
	run := func(flags ...string) ([]byte, error) {
		return process.Output(ctx, process.Command{Args: append([]string{binary, "-test.run=^$", "-test.bench=" + b.Bench}, flags...), Dir: home})
	}
	trial, err := run(fmt.Sprint("-test.benchtime=", min(b.Time, 200*time.Millisecond)))
	if err != nil {
		return 0, 0, err
	}
	results := benchmarkResult.FindAllSubmatch(trial, -1)
	if len(results) == 0 {
		return 0, 0, fmt.Errorf("no benchmark of %s matches %q and reports ns/op; `go test -list Benchmark` lists them", b.Package, b.Bench)
	}
	// Given a time, package testing runs an unreported number of operations to
	// find the count. Given a count, it does not.
	length := b.Time.String()
	if each, _ := strconv.ParseFloat(string(results[0][1]), 64); len(results) == 1 && each > 0 {
		operations = int64(min(max(float64(b.Time)/each, 1), 1e12))
		length = fmt.Sprint(operations, "x")
	}
	stem := filepath.Join(dir, fmt.Sprint("go-", time.Now().UnixMilli()))
	flags := []string{"-test.benchtime=" + length, "-test.cpuprofile=" + stem + "-cpu.pprof"}
	if o.Allocations {
		flags = append(flags, "-test.memprofile="+stem+"-heap.pprof")
	}
	o.say("recording %s", b.Package)
	output, err := run(flags...)
	if result := benchmarkResult.FindSubmatch(output); result != nil {
		each, _ := strconv.ParseFloat(string(result[1]), 64)
		timed = time.Duration(each * float64(operations))
	}
	return operations, timed, err
}

// build compiles the package's tests, and returns the folder that they run in.
func (b Benchmark) build(ctx context.Context, binary string) (home string, err error) {
	goTool := func(args ...string) (string, error) {
		out, err := process.Output(ctx, process.Command{Args: slices.Concat([]string{"go"}, args, b.Flags, []string{b.Package}), Dir: b.Dir})
		if errors.Is(err, exec.ErrNotFound) {
			err = fmt.Errorf("%w; recording a Go benchmark needs a Go toolchain on the PATH", err)
		}
		return strings.TrimSpace(string(out)), err
	}
	if home, err = goTool("list", "-f", "{{.Dir}}"); err != nil {
		return "", err
	}
	if home == "" || strings.Contains(home, "\n") {
		return "", fmt.Errorf("%s is not exactly one package; name the one to record", b.Package)
	}
	if _, err := goTool("test", "-c", "-trimpath", "-o", binary); err != nil {
		return "", err
	}
	if _, err := os.Stat(binary); err != nil {
		return "", fmt.Errorf("%s has no test files, and so no benchmarks", b.Package)
	}
	return home, nil
}
