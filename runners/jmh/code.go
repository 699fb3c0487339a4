package jmh

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/runners"
	"github.com/perfnb/perfnb/runners/internal/machcode"
	"github.com/perfnb/perfnb/runners/process"
)

const (
	windowFile  = "window.txt"
	installPerf = "Install Linux's perf (the package linux-perf or linux-tools), or name it in JMH_PERF."
	// printC2 is CompileCommand=print for every method, but only for C2. Which
	// methods are hot is not known beforehand, and C1 would print far more.
	printC2 = `[{match: "*.*", c2: {PrintAssembly: true}}]`
)

// code lists the hot part of what C2 made of a benchmark in one fork.
func (p *prober) code(ctx context.Context, row, arm int, dir string) (evidence runners.Evidence, err error) {
	a, b := p.arms[arm], p.rows[row].on[arm]
	log, directives := filepath.Join(dir, "vm.log"), filepath.Join(dir, "directives.json")
	if err := os.WriteFile(directives, []byte(printC2), 0o666); err != nil {
		return evidence, err
	}
	x := extra{minTime: time.Second, flags: []string{"-XX:+LogVMOutput", "-XX:-DisplayVMOutput", "-XX:LogFile=" + log, "-XX:CompilerDirectivesFile=" + directives}}
	if strings.Contains(b.Settings+strings.Join(a.Flags, " "), "CompilerDirectivesFile") {
		x.flags[len(x.flags)-1] = "-XX:+PrintAssembly" // a JVM reads only one such file
	}
	perf := sampler{program: cmp.Or(os.Getenv("JMH_PERF"), "perf"), dir: dir}
	_, unsampled := process.Run(ctx, process.Command{Args: append(perf.record(), "true"), Timeout: time.Minute})
	if unsampled == nil {
		x.launcher = perf.record()
	}
	if _, err := p.watch(ctx, row, arm, dir, x); err != nil {
		return evidence, err
	}
	var samples []uint64
	if unsampled == nil {
		samples, unsampled = perf.read(ctx)
	}
	if unsampled != nil {
		evidence.Warnings = append(evidence.Warnings, measure.Warning{
			Code:    "no-hot-instructions",
			Message: "Hot instructions are not marked, because `perf record -e cpu-clock` does not work here. The benchmark's loops are listed instead.",
			Remedy:  installPerf + " It needs no hardware counters, but kernel.perf_event_paranoid must be 2 or less.",
		})
	}
	text, err := os.ReadFile(log)
	if err != nil {
		return evidence, fmt.Errorf("the JVM printed no code, so it may not be HotSpot: %w", err)
	}
	methods := machcode.Parse(string(text))
	evidence.Code, err = machcode.List(ctx, methods, samples, benchmarkCode(methods, b.Name))
	if errors.Is(err, machcode.ErrNoDecoder) {
		return runners.Evidence{Warnings: []measure.Warning{{
			Code:    "no-disassembler",
			Message: "The compiled code is not shown: " + err.Error() + ".",
			Remedy:  "Install GNU binutils, or put the hsdis plugin in the JDK's lib folder.",
		}}}, nil
	}
	return evidence, err
}

// benchmarkCode picks, without samples, the last compilation of JMH's measuring
// loop, and that of the benchmark's method unless the loop has inlined it.
func benchmarkCode(methods []*machcode.Method, benchmark string) (picked []*machcode.Method) {
	dot := strings.LastIndex(benchmark, ".")
	own := benchmark[:dot] + "::" + benchmark[dot+1:]
	last := func(matches func(name string) bool) *machcode.Method {
		for _, m := range slices.Backward(methods) {
			if matches(m.Name) {
				return m
			}
		}
		return nil
	}
	loop := last(func(name string) bool {
		return strings.Contains(name, "_"+benchmark[dot+1:]+"_jmhTest::") && strings.HasSuffix(name, "_jmhStub")
	})
	method := last(func(name string) bool { return strings.ReplaceAll(name, "$", ".") == own })
	if method != nil && (loop == nil || !loop.Inlines(method.Name)) {
		picked = append(picked, method)
	}
	if loop != nil {
		picked = append(picked, loop)
	}
	return picked
}

// sampler samples the instruction pointer with perf's timer, which needs no
// hardware counters.
type sampler struct{ program, dir string }

func (s sampler) data() string { return filepath.Join(s.dir, "perf.data") }

// record returns the words to put before a command. The clock is System.nanoTime's.
func (s sampler) record() []string {
	return []string{
		s.program, "record", "--quiet", "--event", "cpu-clock:u", "--freq", "1999", "--clockid", "monotonic",
		"--no-buildid", "--no-buildid-cache", "--output", s.data(), "--",
	}
}

// read returns the addresses sampled in the fork during its measured iterations.
func (s sampler) read(ctx context.Context) (addresses []uint64, err error) {
	window, err := os.ReadFile(filepath.Join(s.dir, windowFile))
	if err != nil {
		return nil, err
	}
	var pid string
	var began, ended float64
	if _, err := fmt.Sscan(string(window), &pid, &began, &ended); err != nil {
		return nil, err
	}
	out, err := process.Output(ctx, process.Command{Args: []string{s.program, "script", "--fields", "pid,time,ip", "--input", s.data()}, Timeout: 5 * time.Minute})
	for line := range strings.Lines(string(out)) {
		fields := strings.Fields(line)
		if len(fields) != 3 || fields[0] != pid {
			continue
		}
		seconds, _ := strconv.ParseFloat(strings.TrimSuffix(fields[1], ":"), 64)
		if address, err := strconv.ParseUint(fields[2], 16, 64); err == nil && began <= seconds*1e9 && seconds*1e9 <= ended {
			addresses = append(addresses, address)
		}
	}
	if err == nil && len(addresses) == 0 {
		err = errors.New("perf took no samples")
	}
	return addresses, err
}
