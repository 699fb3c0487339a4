package profile

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/perfnb/perfnb/analysis/hotspots"
	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/internal/formats/jfr"
	"github.com/perfnb/perfnb/internal/stacks"
	"github.com/perfnb/perfnb/internal/testenv"
	"github.com/perfnb/perfnb/runners/internal/jvmtool"
	"github.com/perfnb/perfnb/runners/jvm"
	"github.com/perfnb/perfnb/runners/process"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// scratch holds what the tests share.
var scratch string

func TestMain(m *testing.M) {
	scratch = must(os.MkdirTemp("", "perfnb-profile-test-"))
	defer os.RemoveAll(scratch)
	m.Run()
}

func findJDK(t *testing.T, spec string) *jvm.JDK {
	testenv.Need(t, "javac")
	jdk, err := jvm.Find(t.Context(), spec)
	if err != nil {
		testenv.Missing(t, "JDK "+spec)
	}
	return jdk
}

var compileOnce sync.Once

// java returns a command that runs a class of testdata.
func java(t *testing.T, jdk *jvm.JDK, args ...string) process.Command {
	classes, compiler := filepath.Join(scratch, "classes"), findJDK(t, "")
	compileOnce.Do(func() {
		must(0, jvmtool.Compile(t.Context(), compiler, jvmtool.Compilation{
			Sources: os.DirFS("testdata"), Out: classes, Flags: []string{"-Xlint:all", "-Werror", "--release", "17"},
		}))
	})
	return process.Command{Args: append([]string{jdk.Tool("java"), "-cp", classes}, args...)}
}

const secret = "hunter2-canary"

// recordingOn returns a file that one JDK recorded of Work, with stacks that are too deep for it.
func recordingOn(t *testing.T, spec string) string {
	dir, jdk := filepath.Join(scratch, "jdk"+spec), findJDK(t, spec)
	if _, err := os.Stat(dir); err != nil {
		cmd := java(t, jdk, "-Dpassword="+secret, "Work", "400", "1", "40", secret)
		cmd.Env = []string{"TOKEN=" + secret}
		must(Command(t.Context(), Options{Period: 2 * time.Millisecond, Depth: 32, Allocations: true, Keep: dir}, cmd))
	}
	return must(profilesIn(dir))[0]
}

func jfrTool(t *testing.T, jdk *jvm.JDK, args ...string) []byte {
	return must(process.Output(t.Context(), process.Command{Args: append([]string{jdk.Tool("jfr"), "-J-Dfile.encoding=UTF-8", "-J-Dstdout.encoding=UTF-8"}, args...)}))
}

// summary returns the counts that jfr summary gives, less its own bookkeeping.
func summary(t *testing.T, jdk *jvm.JDK, file string) map[string]int64 {
	counts := map[string]int64{}
	for _, row := range regexp.MustCompile(`(?m)^ (\w+\.\S+) +([1-9]\d*) `).FindAllStringSubmatch(string(jfrTool(t, jdk, "summary", file)), -1) {
		if name := strings.ToLower(row[1]); name != "jdk.checkpoint" && name != "jdk.metadata" {
			counts[row[1]] = must(strconv.ParseInt(row[2], 10, 64))
		}
	}
	return counts
}

func writeFile(t *testing.T, name string, data []byte) string {
	path := filepath.Join(t.TempDir(), name)
	must(0, os.WriteFile(path, data, 0o600))
	return path
}

func warns(p *hotspots.Profile, code string) bool {
	return slices.ContainsFunc(p.Warnings, func(w measure.Warning) bool { return w.Code == code })
}

// printedStacks counts the execution samples that jfr print lists, by thread and stack.
func printedStacks(t *testing.T, jdk *jvm.JDK, file string) map[string]int64 {
	var printed struct {
		Recording struct {
			Events []struct {
				Values struct {
					SampledThread struct{ JavaName string }
					StackTrace    struct {
						Truncated bool
						Frames    []struct {
							LineNumber int
							Method     struct {
								Name string
								Type struct{ Name string }
							}
						}
					}
				}
			}
		}
	}
	must(0, json.Unmarshal(jfrTool(t, jdk, "print", "--json", "--stack-depth", "64", "--events", "jdk.ExecutionSample", file), &printed))
	stacks := map[string]int64{}
	for _, event := range printed.Recording.Events {
		key := fmt.Sprint(event.Values.SampledThread.JavaName, event.Values.StackTrace.Truncated)
		for _, f := range slices.Backward(event.Values.StackTrace.Frames) {
			key += fmt.Sprintf(" %s.%s:%d", strings.ReplaceAll(f.Method.Type.Name, "/", "."), f.Method.Name, max(f.LineNumber, 0))
		}
		stacks[key]++
	}
	return stacks
}

func TestRecordingsAreReadAsTheJDKReadsThem(t *testing.T) {
	for _, spec := range []string{"17", "25"} {
		t.Run(spec, func(t *testing.T) {
			jdk, file := findJDK(t, spec), recordingOn(t, spec)
			data := must(os.ReadFile(file))
			got, want := must(jfr.Read(bytes.NewReader(data))), summary(t, jdk, file)
			if diff := cmp.Diff(want, got.Events); diff != "" {
				t.Errorf("events (-jfr summary +ours):\n%s", diff)
			}
			p := got.Profile
			if cpu, allocations := p.Count(hotspots.CPU), p.Count(hotspots.Allocation); cpu == 0 || allocations == 0 ||
				cpu != want["jdk.ExecutionSample"] || allocations != want["jdk.ObjectAllocationSample"] {
				t.Errorf("%d CPU and %d allocation samples; jfr summary has %v", cpu, allocations, want)
			}
			stacks := map[string]int64{}
			for s := range p.Samples() {
				if s.Kind == hotspots.CPU {
					key := fmt.Sprint(s.Thread, s.Truncated)
					for _, f := range p.Frames(s.Stack) {
						key += fmt.Sprintf(" %s:%d", f.Name, f.Line)
					}
					stacks[key] += s.Count
				}
			}
			if diff := cmp.Diff(printedStacks(t, jdk, file), stacks); diff != "" {
				t.Errorf("stacks (-jfr print +ours):\n%s", diff)
			}
			cpu := must(hotspots.Analyze(p, hotspots.Options{Thread: "wörker"}))
			if cpu.Truncated == 0 || cpu.Weight != cpu.Samples*2e6 {
				t.Errorf("%d samples weigh %d ns, and %d are truncated", cpu.Samples, cpu.Weight, cpu.Truncated)
			}
			if top := must(hotspots.Analyze(p, hotspots.Options{Kind: hotspots.Allocation})).Allocations[0]; top.Method != "Work.allocate" || top.Class != "long[]" {
				t.Errorf("most is allocated by %+v", top)
			}
			if bytes.Contains(data, []byte(secret)) {
				t.Error("the recording holds the environment, a property or an argument")
			}
		})
	}
}

func TestChunksAddUpAndACutOneIsReported(t *testing.T) {
	a, b := must(os.ReadFile(recordingOn(t, "17"))), must(os.ReadFile(recordingOn(t, "25")))
	count := func(parts ...[]byte) (int64, bool) {
		p := must(Read(t.Context(), writeFile(t, "joined.jfr", slices.Concat(parts...)))).Profile
		return p.Count(hotspots.CPU), warns(p, "damaged-recording")
	}
	first, _ := count(a)
	second, _ := count(b)
	if got, warned := count(a, b, a); got != 2*first+second || warned {
		t.Errorf("%d samples from chunks of %d, %d and %[2]d; warned: %[4]v", got, first, second, warned)
	}
	if got, warned := count(a, b[:len(b)/2]); got != first || !warned {
		t.Errorf("%d samples from a chunk of %d and half of another; warned: %v", got, first, warned)
	}
	if _, err := Read(t.Context(), writeFile(t, "cut.jfr", a[:len(a)/2])); err == nil || !strings.Contains(err.Error(), "cut.jfr: the recording cannot be read: it is cut short") {
		t.Errorf("half a chunk gives %v", err)
	}
}

func TestDamageToARecordingNeverPanics(t *testing.T) {
	whole, random, refused := must(os.ReadFile(recordingOn(t, "25"))), rand.New(rand.NewPCG(1, 2)), 0
	for range 300 {
		data := slices.Clone(whole)
		for range 1 + random.IntN(8) {
			data[random.IntN(len(data))] = byte(random.Uint32())
		}
		if _, err := jfr.Read(bytes.NewReader(data)); err != nil {
			refused++
		}
	}
	if refused == 0 {
		t.Error("no damage was noticed")
	}
}

func TestARecordingWithoutSamplesNamesItsEvents(t *testing.T) {
	jdk, file := findJDK(t, "25"), filepath.Join(t.TempDir(), "settings.jfr")
	jfrTool(t, jdk, "scrub", "--include-events", "jdk.ActiveSetting", recordingOn(t, "25"), file)
	want := fmt.Sprintf("Its events are jdk.ActiveSetting (%d)", summary(t, jdk, file)["jdk.ActiveSetting"])
	if _, err := Read(t.Context(), file); !errors.Is(err, stacks.ErrNoSamples) || !strings.HasSuffix(err.Error(), want) {
		t.Errorf("got %v, want %s", err, want)
	}
}

func TestJDK25CountsCallsAndSamplesCPUTime(t *testing.T) {
	jdk, dir := findJDK(t, "25"), t.TempDir()
	r := must(Command(t.Context(), Options{CPUTime: true, Timed: []string{"Work::tidy", "Work::descend"}, Keep: dir}, java(t, jdk, "Work", "300", "1", "2")))
	var got []string
	for _, timing := range r.Timings {
		got = append(got, fmt.Sprint(timing.Method, timing.Parameters, " ", timing.Calls, " ", timing.Mean > 1e3 && timing.Mean < 1e9))
	}
	if diff := cmp.Diff([]string{"Work.descend(int, long, LongUnaryOperator) 900 true", "Work.tidy(long, int) 300 true"}, got); diff != "" {
		t.Error(diff)
	}
	if want := summary(t, jdk, must(profilesIn(dir))[0])["jdk.CPUTimeSample"]; runtime.GOOS == "linux" && r.Profile.Count(hotspots.CPU) != want {
		t.Errorf("%d samples, and jfr summary has %d", r.Profile.Count(hotspots.CPU), want)
	}
}

func TestAsyncProfilerGivesCPUWallAndAllocations(t *testing.T) {
	jdk := findJDK(t, "")
	testenv.Need(t, "mvn")
	jar := must(zip.OpenReader(must(jvmtool.Resolve(t.Context(), nil, "tools.profiler:async-profiler:4.1"))[0]))
	defer jar.Close()
	folder := map[string]string{"linux/amd64": "linux-x64", "linux/arm64": "linux-arm64"}[runtime.GOOS+"/"+runtime.GOARCH]
	if folder == "" {
		folder = "macos"
	}
	agent := writeFile(t, "libasyncProfiler.so", must(fs.ReadFile(jar, folder+"/libasyncProfiler.so")))
	for _, batching := range []string{"", ",nobatch"} {
		file := filepath.Join(t.TempDir(), "async.jfr")
		must(process.Run(t.Context(), java(t, jdk, "-agentpath:"+agent+"=start,event=itimer,interval=5ms,wall=20ms,alloc=256k,file="+file+batching, "Work", "400", "1", "2")))
		p, want := must(Read(t.Context(), file)).Profile, summary(t, jdk, file)
		cpu, wall := p.Count(hotspots.CPU), p.Count(hotspots.Wall)
		if batching == "" && (cpu != want["jdk.ExecutionSample"] || wall <= want["profiler.WallClockSample"]) ||
			batching != "" && cpu+wall != want["jdk.ExecutionSample"] ||
			p.Count(hotspots.Allocation) != want["jdk.ObjectAllocationInNewTLAB"]+want["jdk.ObjectAllocationOutsideTLAB"] {
			t.Errorf("%d CPU, %d wall and %d allocation samples; jfr summary has %v", cpu, wall, p.Count(hotspots.Allocation), want)
		}
		if p.Periods[hotspots.CPU] != 5e6 || p.Periods[hotspots.Wall] != 20e6 {
			t.Errorf("the periods are %v", p.Periods)
		}
		// The main thread spends its life waiting for the worker.
		waiting := func(kind hotspots.Kind) int64 {
			var count int64
			for s := range p.Samples() {
				if s.Kind == kind && slices.ContainsFunc(p.Frames(s.Stack), func(f hotspots.Frame) bool { return f.Name == "java.lang.Thread.join" }) {
					count += s.Count
				}
			}
			return count
		}
		if waiting(hotspots.Wall) < 5 || waiting(hotspots.CPU) > cpu/4 {
			t.Errorf("Thread.join has %d wall samples, and %d of %d CPU samples", waiting(hotspots.Wall), waiting(hotspots.CPU), cpu)
		}
	}
}
