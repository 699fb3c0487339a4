package rounds

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/perfnb/perfnb/analysis/compare"
	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/analysis/verdict"
	"github.com/perfnb/perfnb/internal/analysis/decide"
	"github.com/perfnb/perfnb/internal/analysis/infer"
	"github.com/perfnb/perfnb/internal/journal"
	"github.com/perfnb/perfnb/internal/testenv"
)

// These tests put simulated hosts under the real scheduler and stopping rule.
// Experiment i always has the seed i. Run them with -v for the figures.
const experiments = 2000

// noise returns the factors by which a process's iterations are slowed.
type noise func() []float64

// lognormal returns a single iteration with this log slowdown.
func lognormal(x float64) []float64 { return []float64{math.Exp(x)} }

var hosts = []struct {
	name string
	make func(r *rand.Rand) noise
}{
	{"normal", normal},
	{"skewed", func(r *rand.Rand) noise {
		return func() []float64 { return []float64{1 + 0.02*math.Exp(r.NormFloat64())} }
	}},
	{"heavy-tailed", func(r *rand.Rand) noise { // Student's t on 2 degrees of freedom
		return func() []float64 { return lognormal(min(5, max(-5, 0.02*r.NormFloat64()/math.Sqrt(r.ExpFloat64())))) }
	}},
	{"drift", func(r *rand.Rand) noise { // a steady climb, and a random walk
		level := 0.0
		return func() []float64 {
			level += 0.005 + 0.01*r.NormFloat64()
			return lognormal(level + 0.02*r.NormFloat64())
		}
	}},
	{"bursts", func(r *rand.Rand) noise { // 60% slower, for five processes in twenty
		busy := r.Float64() < 0.25
		return func() []float64 {
			if (busy && r.Float64() < 1.0/5) || (!busy && r.Float64() < 1.0/15) {
				busy = !busy
			}
			if busy {
				return lognormal(math.Log(1.6) + 0.1*r.NormFloat64())
			}
			return lognormal(0.02 * r.NormFloat64())
		}
	}},
	{"two-speed processes", func(r *rand.Rand) noise {
		return func() []float64 {
			if r.Float64() < 0.3 {
				return lognormal(math.Log(1.25) + 0.01*r.NormFloat64())
			}
			return lognormal(0.01 * r.NormFloat64())
		}
	}},
	{"autocorrelated iterations", func(r *rand.Rand) noise { // AR(1), running on from one process to the next
		x := 0.0
		return func() []float64 {
			values := make([]float64, 10)
			for i := range values {
				x = 0.9*x + 0.02*r.NormFloat64()
				values[i] = math.Exp(x)
			}
			return values
		}
	}},
}

func normal(r *rand.Rand) noise {
	return func() []float64 { return []float64{1 + 0.03*r.NormFloat64()} }
}

// world is a simulated experiment, in which every process takes one second.
type world struct {
	// overlap runs the processes of a round at the same time.
	overlap bool
	set     *measure.Set
	judge   *decide.Judge
	// time returns the iterations of a process.
	time  func(row, arm int) []float64
	order []string
	// costly marks the rows that are postponed when that is allowed.
	costly   map[int]bool
	tooShort func(budget, needed time.Duration)
}

func newWorld(t *testing.T, seed, rows, arms int, hypotheses ...verdict.Hypothesis) *world {
	t.Helper()
	w := &world{set: &measure.Set{Design: &measure.Design{Seed: uint64(seed)}}}
	for arm := range arms {
		w.set.Arms = append(w.set.Arms, measure.Arm{Name: string(rune('A' + arm))})
	}
	for row := range rows {
		w.set.Rows = append(w.set.Rows, measure.Row{ID: measure.ID{Name: fmt.Sprint("r", row)}})
	}
	var err error
	if w.judge, err = decide.NewJudge(w.set, hypotheses, 0, 0); err != nil {
		t.Fatal(err)
	}
	return w
}

func (w *world) run(t *testing.T, plan Plan) {
	t.Helper()
	var clock time.Duration
	var s Scheduler
	s = Scheduler{
		Set: w.set, Judge: w.judge, Plan: plan, TooShort: w.tooShort,
		Elapsed:  func() time.Duration { return clock },
		Finished: func(journal.Round) error { return nil },
		Round: func(_ context.Context, row int, arms []int) (processes []journal.Process, _ error) {
			if w.costly[row] && s.MayPostpone(row) {
				return nil, ErrPostponed
			}
			for i, arm := range arms {
				if i == 0 || !w.overlap {
					clock += time.Second
				}
				w.order = append(w.order, w.set.Rows[row].Name+w.set.Arms[arm].Name)
				metric := measure.Metric{Name: "time", Unit: "s", Primary: true, Resolution: 1e-9}
				processes = append(processes, journal.Process{
					Run: measure.Run{Start: clock.Seconds() - 1, Seconds: 1}, Readings: []measure.Reading{{Metric: metric, Values: w.time(row, arm)}},
				})
			}
			return processes, nil
		},
	}
	if err := s.Run(t.Context()); err != nil {
		t.Fatal(err)
	}
}

// affording returns the standard plan with a budget for so many rounds of two arms.
func affording(rounds, rows int) Plan {
	return Plan{MinRounds: infer.FirstLook, Budget: time.Duration(2*rounds*rows) * time.Second}
}

func sped(values []float64, arm int, speedup float64) []float64 {
	for i := range values {
		values[i] /= math.Pow(speedup, float64(arm))
	}
	return values
}

// tally counts how the experiments of a scenario ended.
type tally struct {
	covered  float64
	findings map[report.Finding]float64
	rounds   []int
}

func (y *tally) add(r report.Ratio, truth float64) {
	if y.findings == nil {
		y.findings = map[report.Finding]float64{}
	}
	if float64(r.Low) <= truth && truth <= float64(r.High) {
		y.covered += 100.0 / experiments
	}
	y.findings[r.Finding] += 100.0 / experiments
	y.rounds = append(y.rounds, r.Rounds)
}

func (y *tally) medianRounds() int { return slices.Sorted(slices.Values(y.rounds))[experiments/2] }

// oneRow simulates `perfnb ab` with budgets of so many rounds, each but the
// first being an extension.
func oneRow(t *testing.T, host func(*rand.Rand) noise, speedup float64, budgets ...int) tally {
	t.Helper()
	var y tally
	for seed := range experiments {
		w, draw := newWorld(t, seed, 1, 2), host(rand.New(rand.NewPCG(1, uint64(seed))))
		w.time = func(_, arm int) []float64 { return sped(draw(), arm, speedup) }
		for _, rounds := range budgets {
			plan := affording(rounds, 1)
			plan.MinRounds = max(plan.MinRounds, 2*w.set.MostRounds())
			w.run(t, plan)
		}
		pairs, _ := compare.Arms(w.set, compare.Primary)
		y.add(decide.Tabulate(w.set, pairs, 0.05, 0.05).Rows[0], speedup)
	}
	return y
}

func atLeast(t *testing.T, what string, got, bound float64) {
	t.Helper()
	t.Logf("%s: %.2f%%", what, got)
	if got < bound {
		t.Errorf("%s must be at least %g%%", what, bound)
	}
}

func atMost(t *testing.T, what string, got, bound float64) {
	t.Helper()
	t.Logf("%s: %.2f%%", what, got)
	if got > bound {
		t.Errorf("%s must be at most %g%%", what, bound)
	}
}

func TestErrorRatesHoldOnEveryKindOfHost(t *testing.T) {
	testenv.Slow(t)
	for _, host := range hosts {
		t.Run(host.name, func(t *testing.T) {
			t.Parallel()
			none, beyond, large := oneRow(t, host.make, 1, 100), oneRow(t, host.make, 1/1.051, 100), oneRow(t, host.make, 1.1, 100)
			atLeast(t, "worst coverage", min(none.covered, beyond.covered, large.covered), 93.5)
			atMost(t, "false differences", none.findings[report.Faster]+none.findings[report.Slower], 6)
			atMost(t, "false parity", beyond.findings[report.Same], 6)
		})
	}
}

func TestExtendingAgainAndAgainKeepsTheErrorRate(t *testing.T) {
	t.Parallel()
	atLeast(t, "coverage", oneRow(t, normal, 1, 6, 10, 20, 40).covered, 93.5)
}

func TestRealEffectsAndParityAreFoundQuickly(t *testing.T) {
	t.Parallel()
	effect, none := oneRow(t, normal, 1.1, 100), oneRow(t, normal, 1, 100)
	atLeast(t, "a 10% effect found", effect.findings[report.Faster], 95)
	atLeast(t, "no effect called same", none.findings[report.Same], 90)
	t.Logf("median rounds: %d and %d", effect.medianRounds(), none.medianRounds())
	if effect.medianRounds() > 8 || none.medianRounds() > 16 {
		t.Error("the medians must be at most 8 and 16 rounds")
	}
}

// manyRows simulates 50 rows for up to 30 rounds. Each round has one draw of
// noise for each arm that all its rows share, beside their own.
func manyRows(t *testing.T, seed int, speedup func(row int) float64, hypotheses ...verdict.Hypothesis) *decide.Ruling {
	t.Helper()
	const rows = 50
	w, r := newWorld(t, seed, rows, 2, hypotheses...), rand.New(rand.NewPCG(2, uint64(seed)))
	shared := map[[2]int]float64{}
	w.time = func(row, arm int) []float64 {
		key := [2]int{w.set.Rounds(row), arm}
		if _, ok := shared[key]; !ok {
			shared[key] = 0.02 * r.NormFloat64()
		}
		return sped(lognormal(shared[key]+0.03*r.NormFloat64()), arm, speedup(row))
	}
	w.run(t, affording(30, rows))
	ruling, err := w.judge.Look()
	if err != nil {
		t.Fatal(err)
	}
	return ruling
}

func TestAGeomeanOfRowsWithSharedNoiseKeepsItsCoverage(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	// Half the rows gain what the other half lose, so the true geomean is 1.02.
	speedup := func(row int) float64 { return 1.02 * math.Pow(1.1, float64(row%2*2-1)) }
	var y tally
	for seed := range experiments {
		// The second hypothesis lets rows want to stop at different times.
		ruling := manyRows(t, seed, speedup, verdict.Claim("G").Geomean("*").Faster(), verdict.Claim("R").All("r?").NoSlower(0.12))
		y.add(ruling.Geomeans()[0].Ratio, 1.02)
	}
	atLeast(t, "coverage", y.covered, 93.5)
}

func TestFiftyRowsAtTheMarginRarelyFailABuild(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	const experiments = 500 // each looks some hundred times
	failed := 0.0
	for seed := range experiments {
		atMargin := func(int) float64 { return 1 / 1.05 }
		if manyRows(t, seed, atMargin, verdict.Claim("no-regression").All("*").NoSlower(0)).Verdict() == report.Fail {
			failed += 100.0 / experiments
		}
	}
	atMost(t, "false failures", failed, 6)
}
