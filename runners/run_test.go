package runners_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/perfnb/perfnb/analysis/assess"
	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/analysis/verdict"
	"github.com/perfnb/perfnb/internal/spec"
	"github.com/perfnb/perfnb/internal/store"
	_ "github.com/perfnb/perfnb/internal/testenv"
	"github.com/perfnb/perfnb/runners"
)

// fake is a harness whose head takes a fifth of the time of its base.
type fake struct {
	artifact      string
	calls, closed int
	// before, if set, is called with the number of each process, from 1.
	before func(call int) error
	value  float64
	// unit, if set, replaces ns.
	unit string
}

func (f *fake) Build(context.Context, runners.Workspace) (*runners.Suite, error) {
	return &runners.Suite{
		Arms: []measure.Arm{{Name: "base"}, {Name: "head"}}, Rows: []measure.ID{{Name: "work"}},
		Artifacts: map[string]string{"binary": f.artifact},
		Checks:    map[string]func(context.Context) error{"own": func(context.Context) error { return errors.New("results differ") }},
		Close:     func() error { f.closed++; return nil },
		Measure: func(_ context.Context, _, arm int) ([]runners.Reading, error) {
			f.calls++
			if f.before != nil {
				if err := f.before(f.calls); err != nil {
					return nil, err
				}
			}
			value := f.value + (100.123+float64(f.calls%3))/float64(1+4*arm)
			metric := measure.Metric{Name: "time", Unit: "ns", Primary: true}
			if f.unit != "" {
				metric.Unit = f.unit
			}
			return []runners.Reading{{Metric: metric, Values: []float64{value}}}, nil
		},
	}, nil
}

type bench struct {
	*testing.T
	harness    *fake
	store      *store.Store
	experiment runners.Experiment
}

func newBench(t *testing.T, hypotheses ...verdict.Hypothesis) *bench {
	harness := &fake{artifact: "v1"}
	return &bench{t, harness, store.Open(filepath.Join(t.TempDir(), ".perfnb")), runners.Experiment{Name: "e", Harness: harness, Hypotheses: hypotheses}}
}

func (b *bench) try(ctx context.Context, reuse runners.Reuse) (*measure.Set, error) {
	return runners.Run(ctx, b.experiment, runners.Options{Store: b.store.Dir(), Reuse: reuse})
}

func (b *bench) run(reuse runners.Reuse) *assess.Assessment {
	b.Helper()
	set, err := b.try(b.Context(), reuse)
	if err != nil {
		b.Fatal(err)
	}
	a, err := assess.New(set, b.experiment.Questions())
	if err != nil {
		b.Fatal(err)
	}
	return a
}

func (b *bench) expect(a *assess.Assessment, attempt, rounds, calls int) {
	b.Helper()
	if a.Scorecard.Attempts != attempt || a.Set.Rounds(0) != rounds || b.harness.calls != calls {
		b.Errorf("attempt %d has %d rounds after %d processes; want %d, %d and %d",
			a.Scorecard.Attempts, a.Set.Rounds(0), b.harness.calls, attempt, rounds, calls)
	}
}

func (b *bench) fails(reuse runners.Reuse, want string) {
	b.Helper()
	if _, err := b.try(b.Context(), reuse); err == nil || !strings.Contains(err.Error(), want) {
		b.Errorf("got %v, want an error with %q", err, want)
	}
}

func warned(a *assess.Assessment, code string) bool {
	return slices.ContainsFunc(a.Warnings, func(w measure.Warning) bool { return w.Code == code })
}

func TestWhatIsStoredIsWhatWasMeasured(t *testing.T) {
	b := newBench(t, verdict.Claim("H").All("*").Faster())
	a := b.run(runners.Repeat)
	stored, err := b.store.Load("e")
	if diff := cmp.Diff(a.Set, stored, cmp.Transformer("value", spec.Lines)); err != nil || diff != "" {
		t.Errorf("%v\n%s", err, diff)
	}
	if a.Scorecard.Verdict != report.Pass || a.Scorecard.Hypotheses[0].Late != "" || b.harness.closed != 1 {
		t.Errorf("closed %d times, with %+v", b.harness.closed, a.Scorecard)
	}
}

func TestMeasurementsAreReusedOnlyWhileNothingHasChanged(t *testing.T) {
	b := newBench(t)
	b.expect(b.run(runners.IfUnchanged), 1, 6, 12)
	again := b.run(runners.IfUnchanged)
	b.expect(again, 1, 6, 12)
	if !warned(again, "reused") {
		t.Error("the reuse was not mentioned")
	}
	b.expect(b.run(runners.Extend), 1, 12, 24)
	b.expect(b.run(runners.Repeat), 2, 6, 36)
	b.harness.artifact = "v2"
	b.fails(runners.Extend, "cannot be extended")
	b.expect(b.run(runners.Stored), 2, 6, 36)
	b.expect(b.run(runners.IfUnchanged), 3, 6, 48)
	if first, err := b.store.Load("e@1"); err != nil || first.Rounds(0) != 12 {
		t.Errorf("the first attempt was not kept: %v", err)
	}
}

func TestAFixedCountCannotBeExtended(t *testing.T) {
	b := newBench(t)
	b.experiment.Rounds = 4
	b.expect(b.run(runners.Repeat), 1, 4, 8)
	b.fails(runners.Extend, "fixed beforehand")
}

func TestHypothesesThatCameAfterTheDataAreMarked(t *testing.T) {
	b := newBench(t, verdict.Claim("A").All("*").FasterBy(3), verdict.Claim("B").All("*").Slower())
	b.run(runners.IfUnchanged)
	b.experiment.Hypotheses = []verdict.Hypothesis{verdict.Claim("A").All("*").FasterBy(1.5), verdict.Claim("C").All("*").Faster()}
	a := b.run(runners.IfUnchanged)
	if scores := a.Scorecard.Hypotheses; !strings.HasPrefix(scores[0].Late, "Changed after 6") || !strings.HasPrefix(scores[1].Late, "Added after 6") || !warned(a, "withdrawn") {
		t.Errorf("got %+v with %+v", scores, a.Warnings)
	}
	if scores := b.run(runners.Repeat).Scorecard.Hypotheses; scores[0].Late+scores[1].Late != "" {
		t.Errorf("a new attempt still has %+v", scores)
	}
}

func TestAnInterruptKeepsFinishedRoundsAndTheNextRunGoesOn(t *testing.T) {
	b := newBench(t)
	ctx, interrupt := context.WithCancel(t.Context())
	b.harness.before = func(call int) error {
		if call == 8 {
			interrupt()
			return errors.New("killed")
		}
		return nil
	}
	if _, err := b.try(ctx, runners.Repeat); !errors.Is(err, context.Canceled) || b.harness.closed != 1 {
		t.Fatalf("got %v, and closed %d times", err, b.harness.closed)
	}
	cut := b.run(runners.Stored)
	if b.expect(cut, 1, 3, 8); !warned(cut, "cut-short") {
		t.Error("the interrupt was not mentioned")
	}
	// A crash may also tear the last line.
	log, err := os.OpenFile(filepath.Join(b.store.Dir(), "e", "1", "rounds.jsonl"), os.O_APPEND|os.O_WRONLY, 0)
	if err != nil {
		t.Fatal(err)
	}
	fmt.Fprint(log, `{"row":0,"proc`)
	log.Close()
	b.expect(b.run(runners.IfUnchanged), 1, 6, 14)
	b.expect(b.run(runners.Stored), 1, 6, 14)
}

func TestAFailedProcessLeavesNothingToConcludeFrom(t *testing.T) {
	b := newBench(t)
	b.experiment.Rounds = 20
	b.harness.before = func(call int) error {
		if call == 30 {
			return errors.New("segmentation fault")
		}
		return nil
	}
	b.fails(runners.Repeat, "segmentation fault")
	set, err := b.try(t.Context(), runners.Stored)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := assess.New(set, assess.Options{}); err == nil {
		t.Error("the rounds before a crash were analysed")
	}
	b.expect(b.run(runners.IfUnchanged), 2, 20, 70)
	b.harness.value = math.NaN()
	b.fails(runners.Repeat, "not a finite number")
}

func TestMistakesAreFoundBeforeTheBudgetIsSpent(t *testing.T) {
	for want, c := range map[string]struct {
		hypothesis verdict.Hypothesis
		calls      int
	}{
		"no row matches":       {verdict.Claim("H").All("absent").Faster(), 0},
		"could not start":      {verdict.Check("H", "no-such-program-anywhere"), 0},
		"must name one metric": {verdict.Claim("H").All("*").Metric("B/op").AtMost(0), 4},
	} {
		b := newBench(t, c.hypothesis)
		b.experiment.Rounds = 100
		if b.fails(runners.Repeat, want); b.harness.calls != c.calls {
			t.Errorf("%s: found after %d processes", want, b.harness.calls)
		}
	}
	b := newBench(t)
	b.experiment.Name = "../outside"
	b.fails(runners.Repeat, "cannot name measurements")
}

func TestChecksDecideWithTheirOutputKept(t *testing.T) {
	a := newBench(t, verdict.Check("A", "true && true"), verdict.Check("B", "echo wrong sum; exit 1"), verdict.Check("C", "own")).run(runners.Repeat)
	checks := a.Set.Checks
	if a.Scorecard.Verdict != report.Fail || !checks[0].Passed || !strings.Contains(checks[1].Output, "wrong sum") || checks[2].Output != "results differ" {
		t.Errorf("%s from %+v", a.Scorecard.Verdict, checks)
	}
}

func TestARulerCanBeAControl(t *testing.T) {
	b := newBench(t, verdict.Control("R").All("ruler/cpu").Same(0))
	b.experiment.Rounds = 6
	if a := b.run(runners.Repeat); a.Set.Rounds(1) != 6 || len(a.Results.Rows) != 1 {
		t.Errorf("the ruler ran %d rounds, and %d rows were compared", a.Set.Rounds(1), len(a.Results.Rows))
	}
}

func TestTwoExperimentsTakeTurns(t *testing.T) {
	var running atomic.Int32
	var both sync.WaitGroup
	for range 2 {
		b := newBench(t)
		b.harness.before = func(int) error {
			defer running.Add(-1)
			if running.Add(1) > 1 {
				return errors.New("two processes were timed at once")
			}
			time.Sleep(5 * time.Millisecond)
			return nil
		}
		both.Go(func() {
			if _, err := b.try(t.Context(), runners.Repeat); err != nil {
				t.Error(err)
			}
		})
	}
	both.Wait()
}

var _, errDuringInit = runners.Run(context.Background(), runners.Experiment{Name: "e", Harness: &fake{}}, runners.Options{})

func TestNothingIsMeasuredDuringPackageInitialisation(t *testing.T) {
	if errDuringInit == nil || !strings.Contains(errDuringInit.Error(), "%%") {
		t.Errorf("got %v", errDuringInit)
	}
}

func TestAMetricCannotChangeItsUnitBetweenProcesses(t *testing.T) {
	b := newBench(t)
	b.harness.before = func(call int) error {
		if call == 5 {
			b.harness.unit = "ms"
		}
		return nil
	}
	if _, err := b.try(t.Context(), runners.Repeat); err == nil || !strings.Contains(err.Error(), "in ms, but was in ns") {
		t.Errorf("got %v", err)
	}
}

func TestAThoroughRunHasTwentyRoundsWhateverItsBudget(t *testing.T) {
	b := newBench(t)
	b.experiment.Effort, b.experiment.Budget = runners.Thorough, time.Nanosecond
	b.expect(b.run(runners.Repeat), 1, 20, 40)
}
