package guard

import (
	"io/fs"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/analysis/verdict"
	"github.com/perfnb/perfnb/runners"
	"github.com/perfnb/perfnb/runners/internal/jvmtool"
	"github.com/perfnb/perfnb/runners/process"
)

// Without escape analysis the array is always allocated, so the bytes do not
// depend on how far the JIT has got.
func TestTheCollectorAllocatesItsArrayAndAWrongClaimIsRefuted(t *testing.T) {
	needJava(t)
	a, outcomes := decided(t, runners.Experiment{
		Name: "guard", Rounds: 4,
		Harness: Mechanism{Rows: Rows("site", "4"), Flags: []string{"-XX:-DoEscapeAnalysis"}, Options: strings.Fields("-wi 4 -w 150ms -i 1 -r 300ms")},
		Hypotheses: []verdict.Hypothesis{
			verdict.Claim("right").All("site*").Metric(Bytes).On(Specialised).AtMost(16),
			verdict.Claim("wrong").All("site*").Metric(Bytes).On(Collector).AtMost(16),
			verdict.Check("correct", Correctness),
		},
	})
	if want := []report.Result{report.Holds, report.Refuted, report.Holds}; !slices.Equal(outcomes, want) || a.Scorecard.Verdict != report.Fail {
		t.Errorf("got %v and %s, want %v", outcomes, a.Scorecard.Verdict, want)
	}
	// A 16-byte header and 4 bytes a reference, rounded up to 8: the published report's appendix C.
	for n, want := range []float64{24, 24, 32, 32, 40} {
		if got := arraySize(a.Set, n+1); got != want {
			t.Errorf("Object[%d] has %v bytes, want %v", n+1, got, want)
		}
	}
	if got := texts(Allocation(a.Set, nil).Table); !slices.Equal(got, []string{"site_arity4 | 32 B | 32 B | 0 B | allocated | 32 B | 0 B"}) {
		t.Errorf("got %q", got)
	}
}

func TestTheControlAllocatesAlikeOnAnotherJDKWithWideReferences(t *testing.T) {
	jdk := needJava(t)
	others := OtherJDKs(t.Context(), "")
	if slices.Contains(others, jdk.Home) {
		t.Errorf("the others include %s", jdk)
	}
	jdks := append([]string{jdk.Home}, others[:min(1, len(others))]...)
	suite, err := Matrix{JDKs: jdks, Mechanism: Mechanism{
		Rows: Rows("alone", "5"), Flags: []string{"-XX:-DoEscapeAnalysis", "-XX:-UseCompressedOops"}, Options: brief,
	}}.Build(t.Context(), workspace(t))
	if err != nil {
		t.Fatal(err)
	}
	if len(suite.Rows) != len(jdks) || suite.Rows[0].String() != "alone_arity5 jdk="+strconv.Itoa(jdk.Major) {
		t.Fatal(suite.Rows)
	}
	if last := len(jdks) - 1; suite.Expected(last) != suite.Expected(0) || suite.Calibrate == nil || suite.Discovered {
		t.Errorf("the joined suite is %+v", suite)
	}
	if err := suite.Checks[Correctness](t.Context()); err != nil {
		t.Error(err)
	}
	const want = 16 + 5*8
	if got := arraySize(&measure.Set{Environment: suite.Environment}, 5); got != want {
		t.Errorf("Object[5] has %v bytes", got)
	}
	for arm := range suite.Arms {
		readings, err := suite.Measure(t.Context(), len(jdks)-1, arm)
		if err != nil || len(readings) != 2 || math.Abs(readings[1].Values[0]-want) > 1 {
			t.Errorf("arm %d: %+v, %v", arm, readings, err)
		}
	}
}

func TestAMatrixRefusesOneReleaseTwice(t *testing.T) {
	jdk := needJava(t)
	_, err := Matrix{JDKs: []string{jdk.Home, strconv.Itoa(jdk.Major)}}.Build(t.Context(), workspace(t))
	if err == nil || !strings.Contains(err.Error(), "twice") {
		t.Error(err)
	}
}

func TestTheCorrectnessCheckCatchesBrokenGuards(t *testing.T) {
	jdk := needJava(t)
	for _, fault := range [][2]string{
		{"a != null && a.getClass() == ca", "ca.isInstance(a)"},
		{" && match(cd, d)", ""},
		{"valid.guardWithTest(MethodHandles.guardWithTest(guard.test(classes), method, relink), relink)", "MethodHandles.guardWithTest(guard.test(classes), method, relink)"},
	} {
		broken, out := fstest.MapFS{}, t.TempDir()
		for _, name := range []string{"Guard", "Site", "Receiver", "Correctness"} {
			text, _ := fs.ReadFile(javaSources, "java/"+name+".java")
			broken[name+".java"] = &fstest.MapFile{Data: []byte(strings.Replace(string(text), fault[0], fault[1], 1))}
		}
		if err := jvmtool.Compile(t.Context(), jdk, jvmtool.Compilation{Sources: broken, Out: out}); err != nil {
			t.Fatal(err)
		}
		_, err := process.Run(t.Context(), process.Command{Args: []string{jdk.Tool("java"), "-cp", out, "guard.Correctness"}})
		if err == nil || !strings.Contains(err.Error(), "AssertionError") {
			t.Errorf("without %q: %v", fault[0], err)
		}
	}
}

func TestTheJavaSourcesHaveNoLint(t *testing.T) {
	jdk := needJava(t)
	jars, err := jvmtool.Resolve(t.Context(), nil, jvmtool.JMH)
	if err == nil {
		err = jvmtool.Compile(t.Context(), jdk, jvmtool.Compilation{Sources: javaSources, Classpath: jars, Out: t.TempDir(), Flags: []string{"-Xlint:all", "-Werror"}})
	}
	if err != nil {
		t.Error(err)
	}
}
