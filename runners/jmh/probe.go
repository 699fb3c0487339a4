package jmh

import (
	"context"
	"embed"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/runners"
	"github.com/perfnb/perfnb/runners/internal/jvmtool"
	"github.com/perfnb/perfnb/runners/jvm"
)

//go:embed java/probe
var probeSources embed.FS

// debugInfo makes the JIT record the source of all code, not only of safepoints.
// It does not change the code.
var debugInfo = []string{"-XX:+UnlockDiagnosticVMOptions", "-XX:+DebugNonSafepoints"}

// prober runs the untimed forks that explain a result.
type prober struct {
	*runner
	jdk *jvm.JDK
	// classes holds Probe.class, once a probe has needed it.
	classes string
	// refusal is what JMH printed, if the hardware counters cannot be read.
	refusal string
}

// extra is how a probe's fork differs from a timed one.
type extra struct {
	// profiler is the value of -prof. It replaces the user's profilers.
	profiler string
	// flags are for the fork, and launcher starts the JVM that starts the fork.
	flags, launcher []string
	// minTime is the shortest that the measured iterations may last together.
	minTime time.Duration
	// oneIteration, if not 0, is the length of a single measured iteration that replaces them.
	oneIteration time.Duration
}

func (p *prober) probes(rows []measure.ID) runners.Probes {
	return runners.Probes{Rows: slices.Clone(rows), Profile: p.profile, Code: p.code, Count: p.count}
}

func (p *prober) fork(ctx context.Context, row, armIndex int, x extra) ([]runners.Reading, error) {
	// A probe must see code as warm as the timed forks did.
	if p.rows[row].adjustable() {
		if _, err := p.calibrate(ctx, row, nil); err != nil {
			return nil, err
		}
	}
	h, a := *p.host, *p.arms[armIndex]
	h.idle = nil
	h.harness.Options = append(withoutProfilers(h.harness.Options), "-prof", x.profiler)
	// perfnorm reads perf's numbers in the default locale.
	h.launcher, h.properties = x.launcher, []string{"-Duser.language.format=en", "-Duser.country.format=US"}
	a.Flags = slices.Concat(a.Flags, x.flags)
	if p.classes != "" {
		a.classpath = slices.Concat(a.classpath, []string{p.classes})
	}
	r := p.request(row, armIndex)
	r.Unit = "SECONDS"
	if x.oneIteration > 0 {
		r.Iterations, r.IterationTime = 1, x.oneIteration
	} else if r.IterationTime > 0 {
		each := max(r.IterationTime, time.Millisecond)
		r.Iterations = max(r.Iterations, int((x.minTime+each-1)/each))
	}
	if err := h.fork(ctx, &a, r); err != nil {
		return nil, err
	}
	return readFork(h.out, r.benchmark)
}

// watch runs a fork under Probe.java, which leaves its window in dir.
func (p *prober) watch(ctx context.Context, row, arm int, dir string, x extra) ([]runners.Reading, error) {
	if p.classes == "" {
		classes := p.host.classes + "-probe"
		if err := jvmtool.Compile(ctx, p.jdk, jvmtool.Compilation{Sources: probeSources, Classpath: p.arms[0].classpath, Out: classes}); err != nil {
			return nil, fmt.Errorf("this needs JDK 11 or later, with JFR: %w", err)
		}
		p.classes = classes
	}
	x.profiler = "perfnb.Probe"
	x.flags = slices.Concat(debugInfo, x.flags, []string{"-Dperfnb.window=" + filepath.Join(dir, windowFile)})
	return p.fork(ctx, row, arm, x)
}

func withoutProfilers(options []string) (rest []string) {
	for i := 0; i < len(options); i++ {
		switch name, _, joined := strings.Cut(options[i], "="); {
		case name != "-prof" && name != "--prof":
			rest = append(rest, options[i])
		case !joined:
			i++
		}
	}
	return rest
}

// profile records the measured iterations of one fork with JFR.
func (p *prober) profile(ctx context.Context, row, arm int, dir string) (runners.Evidence, error) {
	file := filepath.Join(dir, "fork.jfr")
	readings, err := p.watch(ctx, row, arm, dir, extra{
		flags:   []string{"-XX:FlightRecorderOptions:stackdepth=2048,repository=" + dir, "-Dperfnb.jfr=" + file},
		minTime: 2 * time.Second,
	})
	evidence := runners.Evidence{Profile: file, Skip: harnessFrames}
	for _, r := range readings {
		if mean := (measure.Process{Values: r.Values, Counts: r.Counts}).Mean(); r.Metric.Primary && mean > 0 {
			if evidence.Seconds = mean; r.Metric.HigherIsBetter {
				evidence.Seconds = 1 / mean
			}
		}
	}
	return evidence, err
}

// harnessFrames roots a stack at JMH's measuring loop. The rest of JMH's work,
// and the setup that it calls, is not timed. Threads that a benchmark starts are kept.
func harnessFrames(methods []string) int {
	if loop := slices.IndexFunc(methods, func(name string) bool { return strings.HasSuffix(name, "_jmhStub") }); loop >= 0 {
		if loop+1 < len(methods) && isFixture(methods[loop], methods[loop+1]) {
			return len(methods)
		}
		return loop
	}
	if slices.ContainsFunc(methods, func(name string) bool { return strings.HasPrefix(name, "org.openjdk.jmh.runner.") }) {
		return len(methods)
	}
	return 0
}

// stubName matches a measuring loop, which is named after its benchmark and its mode.
var stubName = regexp.MustCompile(`(\.[^.]+)_[a-z]+_jmhStub$`)

// isFixture reports whether a method that a measuring loop calls is the setup or
// the teardown of an invocation, for which JMH stops its clock.
func isFixture(loop, callee string) bool {
	benchmark := stubName.FindStringSubmatch(loop)
	return benchmark != nil && !strings.HasSuffix(callee, benchmark[1]) &&
		!strings.HasPrefix(callee, "org.openjdk.jmh.infra.") && !strings.HasPrefix(callee, "org.openjdk.jmh.util.") && !strings.HasPrefix(callee, "java.")
}
