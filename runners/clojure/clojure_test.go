package clojure

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/perfnb/perfnb/analysis/hotspots"
	"github.com/perfnb/perfnb/internal/testenv"
	"github.com/perfnb/perfnb/runners"
	"github.com/perfnb/perfnb/runners/internal/jvmtool"
	"github.com/perfnb/perfnb/runners/jvm"
)

const source = `(set! *unchecked-math* true)
(defn spin ^long [^long x ^long turns]
  (if (pos? turns) (recur (* (bit-xor x (unsigned-bit-shift-right x 31)) 6364136223846793005) (dec turns)) x))
(defn nine [x] (spin x 90000))
(defn one [x] (spin x 10000))
(defn both [] (one (nine (System/nanoTime))))
(defn unrealised [] (map (fn [_] (sort (shuffle (range 1000)))) (range 10)))
(defn año [] [1 2])`

func program(t *testing.T) Program {
	t.Helper()
	testenv.Need(t, "javac")
	testenv.Need(t, "mvn")
	return Program{Source: source, JDK: "newest"}
}

func build(t *testing.T, h runners.Harness) (*runners.Suite, error) {
	return h.Build(t.Context(), runners.Workspace{Dir: t.TempDir(), Effort: runners.Quick, Say: func(string) {}})
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want an error with %q", err, want)
	}
}

func TestTheSamplerPutsMostOfANineToOneSplitOnNineWithoutInlining(t *testing.T) {
	suite, err := build(t, program(t).Split("both", "nine", time.Millisecond))
	if err != nil {
		t.Fatal(err)
	}
	readings, err := suite.Measure(t.Context(), 0, 0)
	if err != nil {
		t.Fatal(err)
	}
	// A busy host gives few samples, so the bounds are wide.
	if share, samples := readings[0].Values[0], readings[1].Values[0]; samples > 50 && share < 60 || samples > 200 && share == 100 || share == 0 {
		t.Errorf("nine has %.1f%% of %v samples", share, samples)
	}
}

func TestAProfileRealisesALazyResultAndNamesItsFunctions(t *testing.T) {
	recorded, err := program(t).Profile(t.Context(), nil, "unrealised", time.Second)
	if err != nil {
		t.Fatal(err)
	}
	a, err := hotspots.Analyze(recorded, hotspots.Options{Thread: Thread})
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"user/unrealised/fn", "clojure.core/map/fn"} {
		// Several anonymous functions in one are numbered.
		hot := func(m hotspots.Method) bool { return strings.HasPrefix(m.Name, name) && m.TotalShare.Value > 0.3 }
		if !slices.ContainsFunc(a.Methods, hot) {
			t.Errorf("%s is not hot in %+v", name, a.Methods)
		}
	}
}

func TestArmsAreCheckedAndInstrumentingMustHappen(t *testing.T) {
	p := program(t)
	arms := []Arm{{Function: "both"}, {Name: "other", Function: "año", Sampled: time.Millisecond}}
	jdk, err := jvm.Find(t.Context(), p.JDK)
	if err != nil {
		t.Fatal(err)
	}
	timed := []Arm{
		{Name: "timed", Function: "both", Timed: []string{"user$nine"}},
		{Name: "misspelt", Function: "both", Timed: []string{"user$nein"}},
	}
	suite, err := build(t, p.Compare(append(arms, timed...)...))
	if jdk.Major < 25 {
		wantError(t, err, "only from JDK 25")
		return
	} else if err != nil {
		t.Fatal(err)
	}
	wantError(t, suite.Checks[SameResult](t.Context()), "but año returns [1 2]")
	readings, err := suite.Measure(t.Context(), 0, 2)
	if err != nil || len(readings) != 2 || !slices.ContainsFunc(readings, func(r runners.Reading) bool { return r.Metric.Name == Bytes }) {
		t.Errorf("got %+v, %v", readings, err)
	}
	_, err = suite.Measure(t.Context(), 0, 3)
	wantError(t, err, "JFR timed no call of user$nein")
}

func TestMistakesInTheSourceAreNamedBeforeMeasuring(t *testing.T) {
	p := program(t)
	_, err := build(t, p.Compare(Arm{Function: "both"}, Arm{Function: "bath"}))
	wantError(t, err, "the source defines no function named bath")
	p.Source = "\n(defn f [] (nothing))"
	_, err = p.Profile(t.Context(), nil, "f", time.Second)
	wantError(t, err, "workload.clj:2")
	wantError(t, err, "Unable to resolve symbol: nothing")
}

func TestTheJavaHasNoWarnings(t *testing.T) {
	jdk, err := jvm.Find(t.Context(), program(t).JDK)
	if err != nil {
		t.Fatal(err)
	}
	jars, err := jvmtool.Resolve(t.Context(), nil, artifact)
	if err != nil {
		t.Fatal(err)
	}
	c := jvmtool.Compilation{Sources: sources, Classpath: jars, Out: t.TempDir(), Flags: []string{"-Xlint:all,-processing", "-Werror"}}
	if _, err := jvmtool.CompileJMH(t.Context(), nil, jdk, c); err != nil {
		t.Error(err)
	}
}

func TestAFunctionWithNoSamplesHasNoShare(t *testing.T) {
	suite, err := build(t, program(t).Split("both", "unrealised", time.Millisecond))
	if err != nil {
		t.Fatal(err)
	}
	if readings, err := suite.Measure(t.Context(), 0, 0); err != nil || !readings[0].Censored || readings[0].Values[0] != 0 {
		t.Errorf("a function that is never called gave %+v, %v", readings, err)
	}
}
