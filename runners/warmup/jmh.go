package warmup

import (
	"cmp"
	"context"
	_ "embed" // The profiler is a source file.
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing/fstest"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/steady"
	"github.com/perfnb/perfnb/internal/lists"
	"github.com/perfnb/perfnb/runners"
	"github.com/perfnb/perfnb/runners/internal/digest"
	"github.com/perfnb/perfnb/runners/internal/jmhresult"
	"github.com/perfnb/perfnb/runners/internal/jvmtool"
	"github.com/perfnb/perfnb/runners/jmh"
	"github.com/perfnb/perfnb/runners/jvm"
)

//go:embed java/PerfnbClock.java
var jmhProfiler string

// jmhBookkeeping matches what JMH runs between iterations to collect and send
// results. Its compilation changes no score.
var jmhBookkeeping = regexp.MustCompile(`^(org\.openjdk\.jmh\.(runner|results|util)\.|java\.io\.Object(Out|In|Stream))`)

// jdkMethod matches the JDK's own methods. JMH warms hundreds of them a little,
// which would put an event near every step, so only those that reach C2 are kept.
var jdkMethod = regexp.MustCompile(`^(java|jdk|sun)\.`)

// JMH records the warm-up of JMH benchmarks: each fork runs many short
// iterations with no warm-up before them, and each iteration is a batch.
type JMH struct {
	// Arms lists what is compared. Each one's classpath must hold JMH itself.
	Arms []jmh.Arm `json:"arms,omitempty"`
	// Options are JMH's own: patterns that select benchmarks, -p and so on.
	// Unless they give -i and -r, the effort sets the iterations and their length.
	Options []string `json:"options,omitempty"`
	// Steady adjusts how the metrics judge a steady state.
	Steady steady.Options `json:"steady,omitzero"`
}

var jmhIterations = map[runners.Effort]string{runners.Quick: "-i 100 -r 20ms", runners.Standard: "-i 200 -r 20ms", runners.Thorough: "-i 600 -r 50ms"}

// options returns JMH's command line.
func (h JMH) options(effort runners.Effort) ([]string, error) {
	has := func(flag string) bool {
		return slices.ContainsFunc(h.Options, func(o string) bool { return o == flag || strings.HasPrefix(o, flag+"=") })
	}
	if has("-wi") || has("-bm") || has("-tu") {
		return nil, errors.New("a warm-up curve is the average time of every iteration from the first; leave out -wi, -bm and -tu")
	}
	options := append(slices.Clone(h.Options), "-wi", "0", "-bm", "avgt", "-tu", "ns", "-prof", "PerfnbClock")
	for option := range slices.Chunk(strings.Fields(jmhIterations[cmp.Or(effort, runners.Standard)]), 2) {
		if !has(option[0]) {
			options = append(options, option...)
		}
	}
	return options, nil
}

// Build adds a clock and the compiler's log to each arm, and lists the rows.
func (h JMH) Build(ctx context.Context, workspace runners.Workspace) (*runners.Suite, error) {
	options, err := h.options(workspace.Effort)
	if err != nil {
		return nil, err
	}
	root, err := filepath.Abs(workspace.Dir)
	if err != nil {
		return nil, err
	}
	// One process runs at a time, so the arms can share the two files.
	clock, log := filepath.Join(root, "clock"), filepath.Join(root, "compiler.log")
	arms := slices.Clone(h.Arms)
	for i, a := range arms {
		classes := filepath.Join(root, fmt.Sprint("profiler", i))
		if err := compileProfiler(ctx, a, classes, workspace.Say); err != nil {
			return nil, err
		}
		arms[i].Classpath = append(slices.Clip(a.Classpath), classes)
		arms[i].Flags = append(slices.Clip(a.Flags), logFlag(log), "-Dperfnb.clock="+clock)
	}
	suite, err := jmhresult.BuildGiven(ctx, jmh.Harness{Arms: arms, Options: options}, workspace)
	if err != nil {
		return nil, err
	}
	suite.Calibrate = nil                            // it has no warm-up to choose
	suite.Source, suite.Turns = source+" (JMH)", nil // a timeline is read by the clock
	suite.Artifacts["steady state"] = digest.Strings(fmt.Sprint(h.Steady))
	for i, a := range h.Arms {
		suite.Arms[i].Detail = describe(strings.Join(lists.Map(a.Classpath, filepath.Base), ", "), a.Flags)
	}
	fork := suite.Measure
	suite.Measure = func(ctx context.Context, row, arm int) ([]runners.Reading, error) {
		readings, err := fork(ctx, row, arm)
		if err != nil {
			return nil, err
		}
		primary := slices.IndexFunc(readings, func(r runners.Reading) bool { return r.Metric.Primary })
		r, err := jmhRecording(readings[primary].Values, clock, log)
		if err != nil {
			return nil, err
		}
		return append(r.readings(h.Steady), slices.Delete(readings, primary, primary+1)...), nil
	}
	return suite, nil
}

// compileProfiler compiles against the arm's own JMH.
func compileProfiler(ctx context.Context, a jmh.Arm, out string, say func(string)) error {
	jdk, err := jvm.Find(ctx, a.JDK)
	if err != nil {
		return err
	}
	classpath, err := jvmtool.Resolve(ctx, say, a.Libraries...)
	if err != nil {
		return err
	}
	for _, entry := range filepath.SplitList(strings.Join(a.Classpath, string(filepath.ListSeparator))) {
		matches, err := jvmtool.Expand(a.Dir, entry)
		if err != nil {
			return err
		}
		classpath = append(classpath, matches...)
	}
	sources := fstest.MapFS{"PerfnbClock.java": {Data: []byte(jmhProfiler)}}
	err = jvmtool.Compile(ctx, jdk, jvmtool.Compilation{Sources: sources, Classpath: classpath, Out: out})
	if refusal, ok := errors.AsType[*jvmtool.CompileError](err); ok && strings.Contains(refusal.Output, "org.openjdk.jmh") {
		return fmt.Errorf("JMH is not in %s: name the jar that holds the benchmarks and JMH itself, such as target/benchmarks.jar",
			strings.Join(a.Classpath, ", "))
	}
	return err
}

func jmhRecording(times []float64, clockFile, log string) (recording, error) {
	if len(times) < minBatches {
		return recording{}, fmt.Errorf("a curve needs at least %d iterations; raise -i", minBatches)
	}
	clock, err := readClock(clockFile, len(times)+1)
	if err != nil {
		return recording{}, err
	}
	events, watched := readHotSpot(log, clock[0])
	events = slices.DeleteFunc(events, func(e measure.Event) bool {
		return jmhBookkeeping.MatchString(e.Name) || (jdkMethod.MatchString(e.Name) && !strings.Contains(e.Detail, "tier 4"))
	})
	ends := make([]measure.Event, len(times))
	for i := range ends {
		ends[i] = iterationEnd(i+1, seconds(clock[i+1]-clock[0]), watched)
	}
	return recording{times, mergeEvents(events, ends...)}, nil
}
