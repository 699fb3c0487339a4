package jmh

import (
	"archive/zip"
	"bytes"
	"errors"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/runners/internal/jvmtool"
	"github.com/perfnb/perfnb/runners/jvm"
)

func TestEveryKindOfBenchmarkIsMeasured(t *testing.T) {
	classpath := zoo(t)
	suite := mustBuild(t, Harness{
		Arms:    []Arm{{Classpath: classpath}, {Classpath: classpath, Flags: []string{"-Dscale=3", "-Dspaced=a b"}}},
		Options: []string{"-prof", "gc"},
	})
	want := []string{
		"zoo.Zoo.allocate text=10,20", `zoo.Zoo.allocate text=é "x"`, "zoo.Zoo.exiting", "zoo.Zoo.pair",
		"zoo.Zoo.sleep mode=thrpt", "zoo.Zoo.sleep mode=avgt", "zoo.Zoo.sleep mode=sample", "zoo.Zoo.sleep mode=ss", "zoo.Zoo.throwing",
	}
	if diff := cmp.Diff(want, rowNames(suite)); diff != "" {
		t.Fatal(diff)
	}

	t.Run("an arm's flags follow the benchmark's own", func(t *testing.T) {
		for arm, longs := range []float64{500, 1500} {
			readings := fork(t, suite, want[arm], arm)
			// The rest is the array's header, and JMH's own allocation spread over few calls.
			if got := slices.Min(readings["gc.alloc.rate.norm"].Values); got < 8*longs || got > 8*longs*1.5 {
				t.Errorf("arm %d allocated %v B/op for %v longs", arm, got, longs)
			}
			if r := readings["throughput"]; len(r.Values) != 3 || len(r.Warmup) != 2 || r.Metric.Unit != "ops/us" || !r.Metric.HigherIsBetter {
				t.Errorf("the annotations were not followed: %+v", r)
			}
			if len(readings["gc.time"].Values) != 3 {
				t.Errorf("gc.time is %+v", readings["gc.time"])
			}
		}
	})
	t.Run("each mode sees a sleep of 2 ms", func(t *testing.T) {
		for mode, metric := range map[string]string{"thrpt": "throughput", "avgt": "time", "sample": "sample time", "ss": "single-shot time"} {
			r := fork(t, suite, "zoo.Zoo.sleep mode="+mode, 0)[metric]
			if !r.Metric.Primary || len(r.Warmup) != 2 || (r.Counts != nil) != (mode == "sample") {
				t.Fatalf("%s: %+v", mode, r)
			}
			micros := measure.Process{Values: r.Values, Counts: r.Counts}.Mean()
			if mode == "thrpt" {
				micros = 1 / micros
			}
			if micros < 1900 || micros > 1e6 {
				t.Errorf("%s: %v µs", mode, micros)
			}
		}
		if warning(suite, "jmh-allocation") == "" {
			t.Error("nothing says that so few calls show JMH's own allocation")
		}
	})
	t.Run("a group's members add up", func(t *testing.T) {
		readings := fork(t, suite, "zoo.Zoo.pair", 0)
		for i, total := range readings["throughput"].Values {
			if sum := readings["read"].Values[i] + readings["write"].Values[i]; math.Abs(sum/total-1) > 1e-9 {
				t.Errorf("%v is not %v", sum, total)
			}
		}
	})
	t.Run("a failure is never a reading", func(t *testing.T) {
		_, err := suite.Measure(t.Context(), slices.Index(want, "zoo.Zoo.throwing"), 0)
		expectError(t, err, "IllegalStateException: no such luck\n    at zoo.Zoo.throwing(Zoo.java:")
		_, err = suite.Measure(t.Context(), slices.Index(want, "zoo.Zoo.exiting"), 0)
		expectError(t, err, "System.exit")
	})
}

func TestOptionsOverrideAnnotationsAndABadFlagIsShown(t *testing.T) {
	classpath := zoo(t)
	suite := mustBuild(t, Harness{
		Arms:    []Arm{{Classpath: classpath}, {Classpath: classpath, Flags: []string{"-XX:+NoSuchFlag"}}},
		Options: strings.Fields("allocate|sleep -e sleep -p text=a,b -bm avgt -tu ns -wi 0 -i 1 -f 1"),
	})
	if got := rowNames(suite); !slices.Equal(got, []string{"zoo.Zoo.allocate text=a", "zoo.Zoo.allocate text=b"}) {
		t.Fatal(got)
	}
	if r := fork(t, suite, "zoo.Zoo.allocate text=b", 0)["time"]; len(r.Values) != 1 || r.Warmup != nil || r.Metric.Unit != "ns/op" {
		t.Errorf("got %+v", r)
	}
	_, err := suite.Measure(t.Context(), 0, 1)
	expectError(t, err, "Unrecognized VM option 'NoSuchFlag'")
}

func TestMistakesAreNamed(t *testing.T) {
	classpath := zoo(t)
	notes := filepath.Join(t.TempDir(), "notes.jar")
	if err := os.WriteFile(notes, []byte("notes"), 0o666); err != nil {
		t.Fatal(err)
	}
	good := []Arm{{Classpath: classpath}}
	for want, h := range map[string]Harness{
		"at least one arm":           {},
		"base: target/b.jar does no": {Arms: []Arm{{Classpath: []string{"target/b.jar"}}}},
		"notes.jar is not a jar":     {Arms: []Arm{{Classpath: []string{filepath.Dir(notes) + "/*"}}}},
		"JMH is not in":              {Arms: []Arm{{Classpath: classpath[:1]}}},
		"processor did not run":      {Arms: []Arm{{Classpath: classpath[1:]}}},
		`"Xmx1g" is not a JVM flag`:  {Arms: []Arm{{Classpath: classpath, Flags: []string{"Xmx1g"}}}},
		"set the number of rounds":   {Arms: good, Options: []string{"-f", "5"}},
		"no benchmark matches":       {Arms: good, Options: []string{"unicorn"}},
		"(they have: text)":          {Arms: good, Options: []string{"-p", "txet=a"}},
	} {
		_, err := build(t, h)
		expectError(t, err, want)
	}
}

func TestArmsWithDifferentBenchmarksAreMatched(t *testing.T) {
	classpath := zoo(t)
	sources := fstest.MapFS{"Zoo.java": {Data: []byte(`package zoo;
		import org.openjdk.jmh.annotations.*;
		public class Zoo {
			@Benchmark public void added() {}
			@Benchmark @OutputTimeUnit(java.util.concurrent.TimeUnit.SECONDS) public void throwing() {}
		}`)}}
	// The newest JDK is the one that must be asked to run the annotation processor.
	newest := slices.MaxFunc(jvm.All(t.Context()), func(a, b *jvm.JDK) int { return a.Major - b.Major })
	head, err := jvmtool.CompileJMH(t.Context(), nil, newest, jvmtool.Compilation{Sources: sources, Out: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	suite := mustBuild(t, Harness{Arms: []Arm{{Classpath: classpath}, {Classpath: head, JDK: newest.Home}}, Options: []string{"added|throwing|pair"}})
	if diff := cmp.Diff([]string{"zoo.Zoo.added: added, runs only on head", "zoo.Zoo.pair: missing, is not in head"}, omissions(suite)); diff != "" || !suite.Discovered {
		t.Errorf("discovered is %v\n%s", suite.Discovered, diff)
	}
	if got := warning(suite, "jmh-settings-differ"); !strings.Contains(got, "2 × 20 ms") || !strings.Contains(got, "4 × 250 ms") {
		t.Errorf("got %q", got)
	}
	if r := fork(t, suite, "zoo.Zoo.throwing", 1)["throughput"]; r.Metric.Unit != "ops/us" || len(r.Warmup) != 4 {
		t.Errorf("head should use the base's unit and the effort's iterations: %+v", r)
	}
}

func TestARebuildKeepsTheArtifacts(t *testing.T) {
	prebuilt := mustBuild(t, Harness{Arms: []Arm{{Classpath: zoo(t)}}})
	rebuilt := mustBuild(t, Harness{Arms: []Arm{{}}, Sources: os.DirFS("testdata/zoo")})
	if !maps.Equal(prebuilt.Artifacts, rebuilt.Artifacts) {
		t.Error(cmp.Diff(prebuilt.Artifacts, rebuilt.Artifacts))
	}
	t.Setenv("JAVA_TOOL_OPTIONS", "-XX:ActiveProcessorCount=1")
	confined := mustBuild(t, Harness{Arms: []Arm{{Classpath: zoo(t)}}, Timeout: time.Millisecond})
	if maps.Equal(prebuilt.Artifacts, confined.Artifacts) || warning(confined, "jvm-options-variable") == "" {
		t.Errorf("hidden flags went unnoticed: %v", confined.Warnings)
	}
	_, err := confined.Measure(t.Context(), 0, 0)
	expectError(t, err, "timed out")
}

func TestAJarRebuiltDuringTheRunStopsIt(t *testing.T) {
	jar := filepath.Join(t.TempDir(), "b.jar")
	if err := os.WriteFile(jar, []byte("one"), 0o666); err != nil {
		t.Fatal(err)
	}
	needJava(t)
	a, err := openArm(t.Context(), Arm{Dir: filepath.Dir(jar), Classpath: []string{"*.jar"}}, nil)
	if err := errors.Join(err, a.unchanged(), os.WriteFile(jar, []byte("other"), 0o666)); err != nil {
		t.Fatal(err)
	}
	expectError(t, a.unchanged(), "b.jar changed while")
}

func TestAPatternThatMatchesAnOlderBuildTooIsRefused(t *testing.T) {
	var jar bytes.Buffer
	dir, w := t.TempDir(), zip.NewWriter(&jar)
	if err := errors.Join(w.AddFS(fstest.MapFS{runnerClass: {}, benchmarkList: {}}), w.Close(),
		os.WriteFile(filepath.Join(dir, "app-1.0-jmh.jar"), jar.Bytes(), 0o666),
		os.WriteFile(filepath.Join(dir, "app-1.1-jmh.jar"), jar.Bytes(), 0o666)); err != nil {
		t.Fatal(err)
	}
	_, err := openArm(t.Context(), Arm{Dir: dir, Classpath: []string{"*-jmh.jar"}}, nil)
	expectError(t, err, "matches both app-1.0-jmh.jar and app-1.1-jmh.jar")
}

func TestTheJavaSourcesHaveNoLint(t *testing.T) {
	classpath := zoo(t)
	for _, jdk := range jvm.All(t.Context()) {
		if jdk.Major < 17 {
			continue
		}
		err := jvmtool.Compile(t.Context(), jdk, jvmtool.Compilation{
			Sources: os.DirFS("java"), Classpath: classpath, Out: t.TempDir(), Flags: []string{"-Xlint:all", "-Werror"},
		})
		if err != nil && !errors.Is(err, jvm.ErrNotInstalled) {
			t.Errorf("%s: %v", jdk, err)
		}
	}
}
