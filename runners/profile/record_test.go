package profile

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/perfnb/perfnb/analysis/hotspots"
	"github.com/perfnb/perfnb/internal/attach"
	"github.com/perfnb/perfnb/internal/formats"
	"github.com/perfnb/perfnb/internal/host"
	"github.com/perfnb/perfnb/internal/testenv"
	"github.com/perfnb/perfnb/runners/process"
)

func TestAPlantedRegressionComesFirst(t *testing.T) {
	record := func(cost string) *hotspots.Profile {
		var output strings.Builder
		// Inlined, tidy would be blamed through the method that holds it.
		cmd := java(t, findJDK(t, ""), "-XX:-Inline", "Work", "200", cost, "3")
		cmd.Stdout, cmd.Stderr = &output, &output
		p := must(Command(t.Context(), Options{Period: time.Millisecond}, cmd)).Profile
		if p.Name != "Work" || !strings.HasSuffix(output.String(), "started\n") || strings.Contains(output.String(), "perfnb") {
			t.Errorf("%s printed %q", p.Name, output.String())
		}
		return p
	}
	// Work.tidy goes from a tenth of the time to four fifths.
	base, head := record("1"), record("40")
	for _, operations := range []float64{0, 200} {
		base.Processes[0].Operations, head.Processes[0].Operations = operations, operations
		changes := must(hotspots.Compare(base, head, hotspots.Options{Thread: "wörker"})).Changes
		if first := changes[0]; first.Name != "Work.tidy" || first.Finding != hotspots.More {
			t.Errorf("with %v operations, the first change is %+v", operations, first)
		}
	}
}

func TestAttachRecordsAListedJVMAndLeavesItAsItWas(t *testing.T) {
	jdk := findJDK(t, "")
	ctx, stop := context.WithCancel(t.Context())
	output, input := io.Pipe()
	cmd, ended := java(t, jdk, "Work", "2000000000", "1", "2", t.Name()+strconv.Itoa(os.Getpid())), make(chan struct{})
	cmd.Stdout = input
	go func() {
		_, err := process.Run(ctx, cmd)
		input.CloseWithError(err)
		close(ended)
	}()
	defer func() { stop(); output.Close(); <-ended }()
	must(bufio.NewReader(output).ReadString('\n'))
	go func() { _, _ = io.Copy(io.Discard, output) }()

	jvms := must(attach.List(ctx))
	at := slices.IndexFunc(jvms, func(j attach.JVM) bool {
		return j.Main == "Work" && strings.HasSuffix(j.Args, " "+cmd.Args[len(cmd.Args)-1])
	})
	if at < 0 {
		t.Fatalf("the JVM is not among %d", len(jvms))
	}
	pid := jvms[at].PID
	p := must(Attach(ctx, Options{Period: 2 * time.Millisecond}, pid, 500*time.Millisecond)).Profile
	if _, err := must(hotspots.Analyze(p, hotspots.Options{})).Method("Work.descend"); err != nil || !warns(p, "safepoint-bias") {
		t.Errorf("%v; the warnings are %v", err, p.Warnings)
	}
	interrupted, interrupt := context.WithCancel(ctx)
	defer interrupt()
	if _, err := Attach(interrupted, Options{Say: func(string) { interrupt() }}, pid, time.Hour); !errors.Is(err, context.Canceled) {
		t.Errorf("an interrupt gives %v", err)
	}
	if answer := must(runningJVM{jdk, pid}.ask(ctx, "JFR.check")); !strings.Contains(answer, "No available recordings") {
		t.Errorf("afterwards the JVM says: %s", answer)
	}
	must(runningJVM{jdk, pid}.ask(ctx, "JFR.start"))
	if _, err := Attach(ctx, Options{Keep: t.TempDir()}, pid, time.Second); err == nil || !strings.Contains(err.Error(), "recording of its own") {
		t.Errorf("keeping a file with the JVM's environment gives %v", err)
	}
	if _, err := Attach(ctx, Options{}, os.Getpid(), time.Second); err == nil || !strings.Contains(err.Error(), "is not") {
		t.Errorf("a process that is no JVM gives %v", err)
	}
}

// pprofTop returns the flat and cumulative values that go tool pprof gives each function.
func pprofTop(t *testing.T, file, index, unit string) map[string][2]int64 {
	output := must(process.Output(t.Context(), process.Command{Args: []string{
		"go", "tool", "pprof", "-top", "-symbolize=none", "-nodefraction=0", "-sample_index=" + index, "-unit=" + unit, file,
	}}))
	top := map[string][2]int64{}
	for _, row := range regexp.MustCompile(`(?m)^ *(\d+)\w* +\S+% +\S+% +(\d+)\w* +\S+% +(.+?)(?: \((?:partial-)?inline\))?$`).FindAllStringSubmatch(string(output), -1) {
		top[row[3]] = [2]int64{must(strconv.ParseInt(row[1], 10, 64)), must(strconv.ParseInt(row[2], 10, 64))}
	}
	return top
}

func TestGoProfilesAgreeWithPprof(t *testing.T) {
	testenv.Slow(t)
	dir := t.TempDir()
	benchmark := Benchmark{Package: "./testdata/work", Bench: "Shallow", Time: 700 * time.Millisecond}
	p := must(GoBenchmark(t.Context(), Options{Allocations: true, Keep: dir}, benchmark)).Profile
	written := filepath.Join(t.TempDir(), "written.pprof")
	must(0, formats.Write(written, p, ""))
	counts, sizes := map[string][2]int64{}, map[string][2]int64{}
	for _, m := range must(hotspots.Analyze(p, hotspots.Options{Kind: hotspots.CPU})).Methods {
		counts[m.Name] = [2]int64{m.Self, m.Total}
	}
	heap := must(hotspots.Analyze(p, hotspots.Options{Kind: hotspots.Allocation}))
	for _, m := range heap.Methods {
		sizes[m.Name] = [2]int64{m.SelfWeight, m.TotalWeight}
	}
	files := must(profilesIn(dir))
	for _, pair := range [][2]string{{files[0], files[1]}, {written, written}} {
		if diff := cmp.Diff(pprofTop(t, pair[0], "samples", "minimum"), counts); diff != "" || len(counts) == 0 {
			t.Errorf("samples of %s (-pprof +ours):\n%s", pair[0], diff)
		}
		if diff := cmp.Diff(pprofTop(t, pair[1], "alloc_space", "B"), sizes); diff != "" || len(sizes) == 0 {
			t.Errorf("bytes of %s (-pprof +ours):\n%s", pair[1], diff)
		}
	}
	// Go samples once in 512 KiB, whatever number of objects it then estimates.
	if each := heap.Weight / heap.Samples; each < 500<<10 || each > 700<<10 {
		t.Errorf("%d samples stand for %d bytes", heap.Samples, heap.Weight)
	}
	if len(p.Processes) != 1 || p.Processes[0].Operations < minOperations {
		t.Errorf("the processes are %+v", p.Processes)
	}

	both := must(GoBenchmark(t.Context(), Options{}, Benchmark{Dir: "testdata/work", Time: 600 * time.Millisecond})).Profile
	if both.Name != "work" {
		t.Errorf("the package in the current folder is named %q", both.Name)
	}
	if a := must(hotspots.Analyze(both, hotspots.Options{})); a.Truncated == 0 || must(hotspots.Analyze(p, hotspots.Options{})).Truncated > 0 || both.Processes[0].Operations != 0 {
		t.Errorf("two benchmarks have %d of %d samples truncated, and the processes %+v", a.Truncated, a.Samples, both.Processes)
	}
}

func TestNodeIsRecordedThroughAScript(t *testing.T) {
	testenv.Need(t, "node")
	dir := t.TempDir()
	p := must(Command(t.Context(), Options{Keep: dir}, process.Command{Args: []string{"sh", "-c", "node testdata/work.js"}})).Profile
	var file struct{ Samples []int }
	must(0, json.Unmarshal(must(os.ReadFile(must(profilesIn(dir))[0])), &file))
	if cpu, wall := p.Count(hotspots.CPU), p.Count(hotspots.Wall); wall != int64(len(file.Samples)) || cpu >= wall {
		t.Errorf("%d CPU and %d wall samples, from %d", cpu, wall, len(file.Samples))
	}
	if spin, err := must(hotspots.Analyze(p, hotspots.Options{})).Method("spin"); err != nil || spin.Total < 10 {
		t.Errorf("spin is %+v, %v", spin, err)
	}
}

func TestTheProgramsOfACommandAreNotRepeatsOfIt(t *testing.T) {
	testenv.Need(t, "node")
	p := must(Command(t.Context(), Options{}, process.Command{Args: []string{"sh", "-c", "node testdata/work.js; node testdata/work.js"}})).Profile
	if len(p.Processes) != 1 || !warns(p, "several-programs") {
		t.Errorf("the processes are %+v, with %v", p.Processes, p.Warnings)
	}
}

func TestRecordingWaitsForTheHost(t *testing.T) {
	defer must(host.Reserve(t.Context(), func() {}))()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var said string
	_, err := Command(ctx, Options{Say: func(message string) { said = message; cancel() }}, process.Command{Args: []string{"true"}})
	if !errors.Is(err, context.Canceled) || !strings.HasPrefix(said, "waiting") {
		t.Errorf("it said %q and returned %v", said, err)
	}
}

func TestCommandNamesWhatIsWrong(t *testing.T) {
	for _, c := range []struct {
		options       Options
		program, want string
	}{
		{Options{}, "true", "true wrote no profile"},
		{Options{}, "false", "false exited with status 1"},
		{Options{Period: 1500 * time.Microsecond}, "true", "whole number of milliseconds"},
		{Options{Delay: time.Millisecond}, "true", "at least 1s"},
	} {
		if _, err := Command(t.Context(), c.options, process.Command{Args: []string{c.program}}); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %s", err, c.want)
		}
	}
}

func TestProgramNameLeavesOutWhatMayBeSecret(t *testing.T) {
	for line, want := range map[string]string{
		"/opt/jdk/bin/java -Dkey=x -cp a.jar:b.jar com.example.Main password": "com.example.Main",
		"java -Xmx1g -jar target/app.jar password":                            "app.jar",
		"node --require ./setup.js src/server.js":                             "server.js",
		"node -e login('password')":                                           "node",
		"./run.sh password":                                                   "run.sh",
	} {
		if got := programName(strings.Fields(line)); got != want {
			t.Errorf("%s is named %s, want %s", line, got, want)
		}
	}
}

func TestAKnownSplitIsRightOrGivenToTheMethodThatHoldsIt(t *testing.T) {
	for _, spec := range []string{"17", "25"} {
		cmd := java(t, findJDK(t, spec), "-XX:CompileCommand=dontinline,Split::both", "Split", "700")
		a := must(hotspots.Analyze(must(Command(t.Context(), Options{Period: time.Millisecond}, cmd)).Profile, hotspots.Options{Thread: "main"}))
		// Whichever way the JIT went, neither loop may be given a share that is far from its own.
		for _, m := range a.Methods {
			share := m.TotalShare
			if m.Name == "Split.nine" && share.High < 0.6 || (m.Name == "Split.one" || m.Name == "java.lang.Long.valueOf") && share.Low > 0.3 {
				t.Errorf("on JDK %s, %s has %+v", spec, m.Name, share)
			}
		}
		if both, err := a.Method("Split.both"); err != nil || both.TotalShare.High < 0.7 {
			t.Errorf("on JDK %s, both is %+v (%v)", spec, both, err)
		}
	}
}
