package explain_test

import (
	"context"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/perfnb/perfnb/internal/testenv"
	"github.com/perfnb/perfnb/runners"
	"github.com/perfnb/perfnb/runners/explain"
	"github.com/perfnb/perfnb/runners/internal/jvmtool"
	"github.com/perfnb/perfnb/runners/jmh"
	"github.com/perfnb/perfnb/runners/jvm"
	"github.com/perfnb/perfnb/runners/process"
)

var scratch string

func TestMain(m *testing.M) {
	var err error
	if scratch, err = os.MkdirTemp("", "explain test "); err != nil {
		panic(err)
	}
	defer os.RemoveAll(scratch)
	m.Run()
}

var compileBench = sync.OnceValues(func() ([]string, error) {
	jdk, err := jvm.Find(context.Background(), "")
	if err != nil {
		return nil, err
	}
	return jvmtool.CompileJMH(context.Background(), nil, jdk, jvmtool.Compilation{Sources: os.DirFS("testdata/bench"), Out: scratch})
})

// explainJMH explains one benchmark of testdata/bench. The user's own profiler
// must not get in the way.
func explainJMH(t *testing.T, benchmark string, options explain.Options, arms ...jmh.Arm) *explain.Explanation {
	t.Helper()
	testenv.Need(t, "javac")
	testenv.Need(t, "mvn")
	classpath, err := compileBench()
	if err != nil {
		t.Fatal(err)
	}
	for i := range arms {
		arms[i].Classpath = classpath
	}
	options.Effort = runners.Quick
	x, err := explain.Run(t.Context(), nil, jmh.Harness{Arms: arms, Options: []string{benchmark, "-prof", "gc"}}, options)
	if err != nil {
		t.Fatal(err)
	}
	return x
}

func codes(x *explain.Explanation) (codes []string) {
	for _, w := range x.Warnings {
		codes = append(codes, w.Code)
	}
	return codes
}

// comparesVectors matches the heart of String.equals.
var comparesVectors = regexp.MustCompile(map[string]string{"amd64": `ptest|kortest`, "arm64": `eor`}[runtime.GOARCH])

func TestTheHotLoopIsDecodedAndMarked(t *testing.T) {
	t.Parallel()
	testenv.Need(t, "objdump")
	_, noPerf := process.Run(t.Context(), process.Command{Args: strings.Fields("perf record -e cpu-clock:u -N -o perf.data true"), Dir: t.TempDir()})
	x := explainJMH(t, "equal", explain.Options{Code: true}, jmh.Arm{Flags: []string{"-XX:-CompactStrings"}}, jmh.Arm{JDK: "newest"})
	if len(x.Rows[0].Code) != 2 || (noPerf == nil) != (len(x.Warnings) == 0) {
		t.Fatalf("got %d panes and %v; perf said %v", len(x.Rows[0].Code), x.Warnings, noPerf)
	}
	for _, pane := range x.Rows[0].Code {
		lines := strings.Split(pane.Text, "\n")
		loop := slices.IndexFunc(lines, comparesVectors.MatchString)
		if loop < 0 || !strings.Contains(pane.Text, "left out") {
			t.Errorf("%s lacks the loop, or is not trimmed:\n%s", pane.Title, pane.Text)
		}
		if marked := slices.ContainsFunc(pane.Marked, func(line int) bool {
			return comparesVectors.MatchString(strings.Join(lines[max(0, line-5):min(len(lines), line+4)], "\n"))
		}); marked != (noPerf == nil) {
			t.Errorf("%s has the marks %v:\n%s", pane.Title, pane.Marked, pane.Text)
		}
	}
}

func TestWithoutPerfTheCodeIsListedAndTheReportSaysWhatIsMissing(t *testing.T) {
	testenv.Need(t, "objdump")
	t.Setenv("JMH_PERF", filepath.Join(t.TempDir(), "perf"))
	x := explainJMH(t, "equal", explain.Options{Code: true, Counters: true}, jmh.Arm{})
	if !slices.Equal(codes(x), []string{"no-counters", "no-hot-instructions"}) || !strings.Contains(x.Warnings[0].Message, "perf is not installed") {
		t.Fatalf("got %v", x.Warnings)
	}
	if pane := x.Rows[0].Code[0]; !comparesVectors.MatchString(pane.Text) || pane.Marked != nil || strings.Contains(pane.Text, "samples") {
		t.Errorf("got the marks %v in:\n%s", pane.Marked, pane.Text)
	}
}

// Few hosts for tests have counters, so real JMH is given testdata/perf.
func TestCountersAreDividedByTheOperations(t *testing.T) {
	perf, err := filepath.Abs("testdata/perf")
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv("JMH_PERF", perf)
	x := explainJMH(t, "sleep", explain.Options{Counters: true}, jmh.Arm{})
	var names []string
	for _, c := range x.Rows[0].Counters {
		names = append(names, c.Name)
	}
	if !slices.Equal(names, []string{"instructions", "cycles", "CPI", "branches", "branch-misses"}) || len(x.Warnings) > 0 {
		t.Fatalf("got %v and %v", names, x.Warnings)
	}
	// An operation lasts at least 10 ms, at 4e9 instructions and 1e9 cycles a second.
	instructions, cpi := x.Rows[0].Counters[0].PerOp[0], x.Rows[0].Counters[2].PerOp[0]
	if instructions < 3.9e7 || instructions > 4e9 || math.Abs(float64(cpi)-0.25) > 1e-6 {
		t.Errorf("got %v instructions and a CPI of %v", instructions, cpi)
	}
	if block := x.Blocks[0]; len(block.Table.Rows) != 5 || !strings.Contains(block.Caption, "did not give L1-dcache-loads") {
		t.Errorf("got %+v", block)
	}
}

func TestAJMHProfileBlamesThePlantedMethodAndNotTheSetup(t *testing.T) {
	t.Parallel()
	x := explainJMH(t, "work", explain.Options{Profile: true}, jmh.Arm{}, jmh.Arm{Flags: []string{"-Dchecks=50000"}})
	checkPlanted(t, x, "bench.Bench.check")
	for _, change := range x.Rows[0].Profiles[0].Changes {
		if strings.Contains(change.Name, "prepare") || strings.HasPrefix(change.Name, "org.openjdk.jmh.runner.") {
			t.Errorf("%s is not part of an operation", change.Name)
		}
	}
}
