package rounds

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/perfnb/perfnb/analysis/assess"
	"github.com/perfnb/perfnb/analysis/compare"
	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/analysis/verdict"
	"github.com/perfnb/perfnb/internal/analysis/decide"
	"github.com/perfnb/perfnb/internal/testenv"
)

// These tests put a large suite under --fail-on slower. Each takes longer to
// simulate, so they make fewer experiments.
const suiteRows, suites = 120, 200

// suite has rows that are slower by the given factors, on a host where a process
// varies by a spread, and one in twenty takes twice as long.
func suite(t *testing.T, seed int, spread float64, slowdowns map[int]float64) *world {
	t.Helper()
	gate, _ := verdict.Gate("slower")
	w, r := newWorld(t, seed, suiteRows, 2, gate...), rand.New(rand.NewPCG(4, uint64(seed)))
	w.time = func(row, arm int) []float64 {
		x := spread * r.NormFloat64()
		if spread > 0.05 && r.IntN(20) == 0 {
			x += math.Ln2
		}
		return sped(lognormal(x), arm, 1/max(slowdowns[row], 1))
	}
	return w
}

func (w *world) results(t *testing.T) (report.Verdict, []report.Ratio) {
	t.Helper()
	ruling, err := w.judge.Look()
	if err != nil {
		t.Fatal(err)
	}
	pairs, _ := compare.Arms(w.set, compare.Primary)
	return ruling.Verdict(), decide.Tabulate(w.set, pairs, 0.05, 0.05).Rows
}

func TestClearRegressionsAmongManyRowsAreAllNamedSoon(t *testing.T) {
	t.Parallel()
	slowdowns := map[int]float64{7: 12, 60: 3, 119: 2}
	named, wronged := 0.0, 0.0
	var sweeps []float64
	for seed := range suites {
		w := suite(t, seed, 0.1, slowdowns)
		w.run(t, affording(16, suiteRows))
		got, rows := w.results(t)
		if got != report.Fail || w.set.Design.Stopped != measure.Settled {
			t.Fatalf("seed %d gives %s, and stopped for %q", seed, got, w.set.Design.Stopped)
		}
		found, innocent := 0, false
		for i, row := range rows {
			if row.Confirmed && slowdowns[i] > 0 {
				found++
			}
			innocent = innocent || (row.Confirmed && slowdowns[i] == 0)
		}
		if found == len(slowdowns) {
			named += 100.0 / suites
		}
		if innocent {
			wronged += 100.0 / suites
		}
		sweeps = append(sweeps, float64(len(w.order))/2/suiteRows)
	}
	atLeast(t, "all three named", named, 80)
	atMost(t, "an unchanged row confirmed", wronged, 5)
	// Even shares would need ten rounds of every row for the first FAIL.
	slices.Sort(sweeps)
	if t.Logf("median time, in rounds of every row: %.1f", sweeps[suites/2]); sweeps[suites/2] > 3 {
		t.Error("that must be at most 3")
	}
}

func TestASubtlerRegressionIsNotStarved(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	failed := 0.0
	for seed := range suites {
		w := suite(t, seed, 0.1, map[int]float64{33: 1.3})
		w.run(t, affording(16, suiteRows))
		if got, _ := w.results(t); got == report.Fail {
			failed += 100.0 / suites
		}
	}
	atLeast(t, "a 30% regression found", failed, 80)
}

func TestOrderingByTheDataKeepsTheErrorRates(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	atMargin := map[int]float64{}
	for row := range suiteRows {
		atMargin[row] = 1.05
	}
	var failed, passed, covered, intervals float64
	for seed := range suites {
		w := suite(t, seed, 0.1, atMargin)
		w.run(t, affording(16, suiteRows))
		got, rows := w.results(t)
		if got == report.Fail {
			failed += 100.0 / suites
		}
		for _, row := range rows {
			if !row.Low.Known() {
				continue
			}
			if intervals++; row.Low <= 1/1.05 && 1/1.05 <= row.High {
				covered++
			}
		}
		w = suite(t, seed, 0.01, map[int]float64{5: 1.051})
		w.run(t, affording(8, suiteRows))
		if got, _ := w.results(t); got == report.Pass {
			passed += 100.0 / suites
		}
	}
	atMost(t, "false failures", failed, 5)
	atMost(t, "false passes", passed, 5)
	atLeast(t, "coverage", 100*covered/intervals, 95)
}

func TestASmallBudgetIsUsedWholeAndGivesSomeRowsIntervals(t *testing.T) {
	w := suite(t, 1, 0.1, nil)
	var budget, needed time.Duration
	w.tooShort = func(b, n time.Duration) { budget, needed = b, n }
	plan := affording(4, suiteRows)
	w.run(t, plan)
	_, rows := w.results(t)
	intervals := len(slices.DeleteFunc(rows, func(r report.Ratio) bool { return !r.Low.Known() }))
	if spent := time.Duration(len(w.order)) * time.Second; spent > plan.Budget || spent < plan.Budget-4*time.Second || intervals < suiteRows/4 {
		t.Errorf("%s of %s gave %d rows an interval", spent, plan.Budget, intervals)
	}
	// A spread of 0.14 and more needs some 100 rounds a row to rule out 5%.
	if rounds := needed.Seconds() / 2 / suiteRows; budget != plan.Budget || rounds < 30 || rounds > 400 {
		t.Errorf("a budget of %s was said to need %s", budget, needed)
	}
}

func TestARegressionIsConfirmedEvenIfScreeningTookTheBudget(t *testing.T) {
	w := suite(t, 1, 0.02, map[int]float64{50: 10})
	w.run(t, Plan{MinRounds: 6, Budget: time.Second})
	if got, _ := w.results(t); got != report.Fail || len(w.order) > 2*suiteRows*5/4 {
		t.Errorf("%s after %d processes", got, len(w.order))
	}
}

func TestBlocksStayBalancedWhenTheyAreSplit(t *testing.T) {
	w := suite(t, 1, 0.1, nil)
	w.run(t, affording(8, suiteRows))
	baseFirst := 0
	for _, row := range w.set.Rows {
		for block := range slices.Chunk(row.Runs, 4) {
			if len(block) < 4 || block[0].Arm == block[2].Arm {
				t.Fatalf("%s ran a block as %v", row.ID, block)
			}
		}
		if row.Runs[0].Arm == "A" {
			baseFirst++
		}
	}
	if baseFirst < suiteRows/3 || baseFirst > 2*suiteRows/3 {
		t.Errorf("the base ran first in the screening of %d rows", baseFirst)
	}
}

func TestRowsComparedWithEachOtherShareANumberOnlyWhenMeasuredTogether(t *testing.T) {
	w := newWorld(t, 1, 20, 2, verdict.Claim("G").All("*").NoSlower(0), verdict.Claim("R").All("r0").Same(0).ThanRow("r1"))
	r, at := rand.New(rand.NewPCG(5, 5)), map[[2]int]int{}
	w.time = func(row, _ int) []float64 {
		at[[2]int{row, w.set.Rounds(row)}] = len(w.order)
		return lognormal(0.1 * r.NormFloat64())
	}
	w.run(t, affording(200, 20))
	shared := 0
	for i, a := range w.set.Rows[0].Series[0].Processes {
		for j, b := range w.set.Rows[1].Series[0].Processes {
			if a.Round != b.Round {
				continue
			}
			if shared++; math.Abs(float64(at[[2]int{0, i}]-at[[2]int{1, j}])) > 2*20 {
				t.Fatalf("round %d of the two rows ran far apart", a.Round)
			}
		}
	}
	if shared < 6 {
		t.Errorf("the rows share %d rounds", shared)
	}
}

func TestPostponedRowsAreSparedOnlyByAFailure(t *testing.T) {
	t.Parallel()
	run := func(budget int, slowdowns map[int]float64) (report.Verdict, int) {
		w := suite(t, 1, 0.01, slowdowns)
		w.costly = map[int]bool{3: true, 4: true}
		w.run(t, affording(budget, suiteRows))
		got, _ := w.results(t)
		return got, min(w.set.Rounds(3), w.set.Rounds(4))
	}
	if got, rounds := run(16, map[int]float64{7: 12}); got != report.Fail || rounds != 0 {
		t.Errorf("a regression elsewhere gives %s, with %d rounds of the postponed rows", got, rounds)
	}
	if got, rounds := run(30, nil); got != report.Pass || rounds < 6 {
		t.Errorf("no regression gives %s, with %d rounds of the postponed rows", got, rounds)
	}
	for _, budget := range []int{0, 16} {
		if got, _ := run(budget, map[int]float64{3: 1.4}); got != report.Fail {
			t.Errorf("a regression in a postponed row gives %s, with a budget of %d rounds", got, budget)
		}
	}
}

func TestARowWithNoRoundsNeverPasses(t *testing.T) {
	t.Parallel()
	w := suite(t, 1, 0.01, map[int]float64{7: 1.3})
	w.costly = map[int]bool{3: true}
	w.run(t, affording(30, suiteRows))
	gate, _ := verdict.Gate("slower")
	for i := range w.set.Rows { // as if the others had been settled
		if i != 3 && i != 7 {
			w.set.Rows[i].Omission = measure.Exclusion()
		}
	}
	a, err := assess.New(w.set, assess.Options{Hypotheses: gate, Margin: 0.5})
	if err != nil || a.Scorecard.Verdict != report.Inconclusive || !strings.Contains(a.Scorecard.Remedy, "--extend") {
		t.Errorf("at a wider margin: %+v, %v", a, err)
	}
}
