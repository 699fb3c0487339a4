package warmup

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/steady"
	"github.com/perfnb/perfnb/internal/testenv"
	"github.com/perfnb/perfnb/runners"
	"github.com/perfnb/perfnb/runners/internal/jvmtool"
	"github.com/perfnb/perfnb/runners/jvm"
)

func build(t *testing.T, h runners.Harness) (*runners.Suite, error) {
	t.Helper()
	return h.Build(t.Context(), runners.Workspace{Dir: t.TempDir(), Effort: runners.Quick, Say: func(string) {}})
}

// once measures one process of the first row and arm, as a set.
func once(t *testing.T, h runners.Harness) (*measure.Set, error) {
	t.Helper()
	suite, err := build(t, h)
	if err != nil {
		return nil, err
	}
	readings, err := suite.Measure(t.Context(), 0, 0)
	if err != nil {
		return nil, err
	}
	set := &measure.Set{Arms: suite.Arms, Rows: []measure.Row{{ID: suite.Rows[0]}}, Subject: suite.Subject, Environment: suite.Environment}
	set.Rows[0].Add(measure.Run{Arm: suite.Arms[0].Name, Round: 1}, readings)
	return set, nil
}

func curve(t *testing.T, h runners.Harness) (*measure.Set, steady.Series) {
	t.Helper()
	set, err := once(t, h)
	if err != nil {
		t.Fatal(err)
	}
	return set, steady.Analyze(set, steady.Options{}).Series[0]
}

func metric(set *measure.Set, name string) float64 { return set.Rows[0].Find(name, "base").Score() }

func find(t *testing.T, s steady.Series, kind, name, detail string) steady.Event {
	t.Helper()
	for _, e := range s.Events {
		if e.Kind == kind && strings.HasSuffix(e.Name, name) && strings.Contains(e.Detail, detail) {
			return e
		}
	}
	t.Fatalf("no event %s %s (%s) in %v", kind, name, detail, s.Events)
	return steady.Event{}
}

func needJDK(t *testing.T, version string) {
	t.Helper()
	if _, err := jvm.Find(t.Context(), version); err != nil {
		t.Skipf("JDK %s is not installed; its recorded log is tested instead", version)
	}
}

func TestHotSpotEventsShareTheBatchesClock(t *testing.T) {
	testenv.Need(t, "javac")
	for _, version := range []string{"17", "25"} {
		t.Run(version, func(t *testing.T) {
			needJDK(t, version)
			// -Xbatch makes the program wait for the compiler, however busy the host.
			set, s := curve(t, Harness{Arms: []Arm{{Java: MixJava, JDK: version, Flags: []string{"-Xbatch"}}}})
			if e := find(t, s, steady.Installed, "::mix", "tier 3"); e.Iteration != 1 {
				t.Errorf("mix, called 1000 times a batch, was compiled in batch %d", e.Iteration)
			}
			// 60,000 turns of the loop, looked at every 1,024.
			if e := find(t, s, steady.Compiling, "::batch", "tier 3, OSR"); e.Iteration < 60 || e.Iteration > 62 {
				t.Errorf("OSR began in batch %d, want 60 to 62", e.Iteration)
			}
			find(t, s, steady.NotEntrant, "::mix", "tier 3")
			if s.Iterations != 3000 || metric(set, "first") < 3*metric(set, "median") {
				t.Errorf("%d batches went from %v to %v ns", s.Iterations, metric(set, "first"), metric(set, "median"))
			}
			row := Thresholds(set, "mix").Table.Rows[1]
			if row[1].Text != "Tier3BackEdgeThreshold = 60,000" || row[2].Text != "60" || row[5].Text != "1 of 1" {
				t.Errorf("the OSR threshold's row is %v", row)
			}
		})
	}
}

func TestJavaWorkloadsMayTakeSeveralForms(t *testing.T) {
	testenv.Need(t, "javac")
	for name, source := range map[string]string{
		"members": "import java.util.List;\n// class X {\nstatic final List<String> L = List.of(\"{\");\nstatic long run(long x) { return x + L.size(); }",
		"class":   "package a.b;\npublic class Mine {\n  @Deprecated public static long run(long x) { return x; }\n}",
	} {
		_, s := curve(t, Harness{Batches: 10, Arms: []Arm{{Java: source, Flags: []string{"-Xint"}}}})
		if s.Iterations != 10 || s.Events != nil {
			t.Errorf("%s: %d batches with events %v", name, s.Iterations, s.Events)
		}
	}
	_, err := once(t, Harness{Arms: []Arm{{Java: "import java.util.List;\n\nstatic long run(long x) { return y; }"}}})
	if err == nil || !strings.Contains(err.Error(), "Workload.java:3") {
		t.Errorf("a mistake on line 3 gives %v", err)
	}
}

func TestBundledJavaHasNoWarnings(t *testing.T) {
	testenv.Need(t, "mvn")
	jdk, err := jvm.Find(t.Context(), "")
	if err != nil {
		t.Fatal(err)
	}
	jars, err := jvmtool.Resolve(t.Context(), nil, "org.openjdk.jmh:jmh-core:1.37")
	if err != nil {
		t.Fatal(err)
	}
	c := jvmtool.Compilation{Sources: os.DirFS("java"), Classpath: jars, Out: t.TempDir(), Flags: []string{"-Xlint:all", "-Werror"}}
	if err := jvmtool.Compile(t.Context(), jdk, c); err != nil {
		t.Error(err)
	}
}

func TestV8EventsShareTheBatchesClock(t *testing.T) {
	testenv.Need(t, "node")
	const source = `let batches = 0;
function add(a, b) { return a + b; }
function batch(calls) {
  const operand = ++batches >= 500 ? 'text' : 1;
  let sum;
  for (let i = 0; i < calls; i++) sum = add(i, operand);
  return sum;
}`
	_, s := curve(t, Harness{Batches: 600, Arms: []Arm{{JavaScript: source, Flags: []string{"--no-concurrent-recompilation", "--no-concurrent-osr"}}}})
	marked, deoptimised := find(t, s, steady.Marked, "batch", ""), find(t, s, steady.Deoptimised, "", "")
	if marked.Iteration >= 500 {
		t.Errorf("batch was marked in batch %d", marked.Iteration)
	}
	// The tie between the clocks is good to some microseconds, and so is a batch.
	if !slices.ContainsFunc(s.Events, func(e steady.Event) bool {
		return e.Kind == steady.Deoptimised && e.Iteration >= 500 && e.Iteration <= 520
	}) {
		t.Errorf("the type changed in batch 500, but the first deoptimisation is %v in %d", deoptimised, deoptimised.Iteration)
	}
}

func TestJavaScriptGetsANewArgumentInEveryBatch(t *testing.T) {
	testenv.Need(t, "node")
	const source = `const seen = new Set();
function run(x) {
  if (seen.has(x)) throw new Error('a cache would answer ' + x);
  return seen.add(x);
}`
	if _, err := once(t, Harness{Batches: 10, Calls: 5, Arms: []Arm{{JavaScript: source}}}); err != nil {
		t.Error(err)
	}
}

func TestGoHasNoEvents(t *testing.T) {
	_, s := curve(t, Harness{Batches: 50, Arms: []Arm{{Go: "import \"math/bits\"\nfunc run(x uint64) uint64 { return bits.Reverse64(x) }"}}})
	if s.Iterations != 50 || s.Events != nil {
		t.Errorf("%d batches with events %v", s.Iterations, s.Events)
	}
}

// printing returns an arm that prints some lines so many times each.
func printing(t *testing.T, unit string, runs ...any) Arm {
	var text strings.Builder
	for i := 0; i < len(runs); i += 2 {
		text.WriteString(strings.Repeat(runs[i].(string)+"\n", runs[i+1].(int)))
	}
	path := filepath.Join(t.TempDir(), "times")
	if err := os.WriteFile(path, []byte(text.String()), 0o666); err != nil {
		t.Fatal(err)
	}
	return Arm{Command: []string{"cat", path}, Unit: unit}
}

func TestMetricsOfACommand(t *testing.T) {
	set, _ := curve(t, Harness{Arms: []Arm{printing(t, "ns", "50", 20, "10", 80)}})
	for name, want := range map[string]float64{
		"time": 10, "median": 10, "first": 50, "steady": 1, "steady-level": 10, "warmup-batches": 20, "warmup-time": 1e-6,
	} {
		if got := metric(set, name); got < want*0.999999 || got > want*1.000001 {
			t.Errorf("%s is %v, want %v", name, got, want)
		}
	}
}

func TestArtifactsFollowTheWorkload(t *testing.T) {
	arm := printing(t, "ns", "1", 10)
	artifacts := func() map[string]string {
		suite, err := build(t, Harness{Arms: []Arm{arm}})
		if err != nil {
			t.Fatal(err)
		}
		return suite.Artifacts
	}
	before := artifacts()
	if !maps.Equal(before, artifacts()) {
		t.Error("building again changed the artifacts")
	}
	if err := os.WriteFile(arm.Command[1], []byte("2\n"), 0o666); err != nil || maps.Equal(before, artifacts()) {
		t.Errorf("editing the command's file left the artifacts alone (%v)", err)
	}
}

func TestMistakesAreExplained(t *testing.T) {
	testenv.Need(t, "node")
	for want, h := range map[string]Harness{
		"has no arms":            {},
		"needs one workload":     {Arms: []Arm{{Java: MixJava, Go: MixGo}}},
		"batches must be from":   {Batches: 2, Arms: []Arm{{Go: MixGo}}},
		"must define `static":    {Arms: []Arm{{Java: "long f() { return 1; }"}}},
		"must not exit":          {Arms: []Arm{{JavaScript: "function run() { process.exit(0); }"}}},
		"only synchronous code":  {Batches: 8, Arms: []Arm{{JavaScript: "async function run() {}"}}},
		"say what their unit is": {Arms: []Arm{printing(t, "", "4200", 10)}},
		`line 11: "done"`:        {Arms: []Arm{printing(t, "ns", "1", 10, "done", 1)}},
		"at least 8 times":       {Arms: []Arm{printing(t, "ns", "1", 3)}},
	} {
		if _, err := once(t, h); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
