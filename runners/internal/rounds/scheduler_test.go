package rounds

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/verdict"
)

func fixedWorld(t *testing.T, seed, rows, arms, rounds int) *world {
	t.Helper()
	w := newWorld(t, seed, rows, arms)
	w.set.Design.FixedRounds = rounds
	w.time = func(int, int) []float64 { return []float64{1} }
	w.run(t, Plan{})
	return w
}

func TestInEveryBlockEachArmTakesEachPositionOnce(t *testing.T) {
	for arms := 1; arms <= 4; arms++ {
		for _, row := range fixedWorld(t, 7, 3, arms, 5*arms).set.Rows {
			for block := range slices.Chunk(row.Runs, arms*arms) {
				seen := map[measure.Run]bool{}
				for _, run := range block {
					seen[measure.Run{Arm: run.Arm, Position: run.Position}] = true
				}
				if len(seen) != arms*arms {
					t.Fatalf("with %d arms, a block ran as %v", arms, block)
				}
			}
		}
	}
}

func TestARoundsProcessesRunBackToBackAndRowsTakeTurns(t *testing.T) {
	for round := range slices.Chunk(fixedWorld(t, 7, 3, 2, 10).order, 6) {
		if round[0][:2] != round[1][:2] || round[2][:2] != round[3][:2] || len(slices.Compact(slices.Sorted(slices.Values(round)))) != 6 {
			t.Fatalf("a round ran as %v", round)
		}
	}
}

func TestTheSeedFixesTheOrder(t *testing.T) {
	first := fixedWorld(t, 7, 3, 2, 10).order
	if !slices.Equal(first, fixedWorld(t, 7, 3, 2, 10).order) || slices.Equal(first, fixedWorld(t, 8, 3, 2, 10).order) {
		t.Error("the order must depend on the seed and on nothing else")
	}
}

func TestAFixedCountIsRunExactly(t *testing.T) {
	for _, rounds := range []int{1, 2, 7} {
		if w := fixedWorld(t, 1, 2, 2, rounds); len(w.order) != 4*rounds || w.set.Design.Stopped != measure.RoundLimit {
			t.Errorf("%d rounds ran %d processes and stopped for %q", rounds, len(w.order), w.set.Design.Stopped)
		}
	}
}

// mixedWorld has a clear row r0, and rows r1 and r2 with 10% noise and no effect.
func mixedWorld(t *testing.T, hypotheses ...verdict.Hypothesis) *world {
	t.Helper()
	w, r := newWorld(t, 1, 3, 2, hypotheses...), rand.New(rand.NewPCG(3, 3))
	w.time = func(row, arm int) []float64 {
		if row == 0 {
			return sped(lognormal(0.001*r.NormFloat64()), arm, 2)
		}
		return lognormal(0.1 * r.NormFloat64())
	}
	return w
}

func TestTheBudgetGoesToTheRowsStillOpen(t *testing.T) {
	w := mixedWorld(t, verdict.Claim("H").All("r[01]").Faster())
	w.run(t, Plan{MinRounds: 6, Budget: 100 * time.Second})
	// The settled row and the unnamed one take 12 s each, which leaves 76 s.
	if got := []int{w.set.Rounds(0), w.set.Rounds(1), w.set.Rounds(2)}; !slices.Equal(got, []int{6, 38, 6}) || w.set.Design.Stopped != measure.BudgetSpent {
		t.Errorf("the rows ran %v rounds and stopped for %q", got, w.set.Design.Stopped)
	}
}

func TestControlsGetTheirBudgetFirst(t *testing.T) {
	// The control needs some 100 rounds, and the budget has 54 for it and the claim.
	w := mixedWorld(t, verdict.Claim("H").All("r1").Faster(), verdict.Control("C").All("r2").Same(0))
	w.run(t, Plan{MinRounds: 6, Budget: 120 * time.Second})
	if claim, control := w.set.Rounds(1), w.set.Rounds(2); control < 3*claim {
		t.Errorf("the claim got %d rounds and the control %d", claim, control)
	}
}

func TestLimitsOnRounds(t *testing.T) {
	for _, c := range []struct {
		name      string
		row, want int
		plan      Plan
	}{
		{"a settled row gets the fewest rounds", 0, 20, Plan{MinRounds: 20, Budget: time.Hour}},
		// 16 rounds of three rows take 96 s. The settled row takes 12, and two share the rest.
		{"a default budget grows with the rows", 1, 22, Plan{MinRounds: 6, RoundsPerRow: 16, Budget: 5 * time.Second}},
		{"the fewest rounds can come before it", 1, 20, Plan{MinRounds: 20, MinFirst: true, Budget: time.Second}},
		{"a given budget does not", 1, 2, Plan{MinRounds: 6, Budget: time.Second}},
	} {
		w := mixedWorld(t)
		if w.run(t, c.plan); w.set.Rounds(c.row) != c.want {
			t.Errorf("%s: %d rounds, want %d", c.name, w.set.Rounds(c.row), c.want)
		}
	}
}

func TestADefaultBudgetIsOverrunOnlyForAVerdictThatIsNear(t *testing.T) {
	// With rounds that differ by ±10% in turn, 5% is ruled out after some 45 of them, which take 90 s.
	for _, c := range []struct {
		plan Plan
		want measure.StopReason
	}{
		{Plan{MinRounds: 6, Budget: time.Minute}, measure.BudgetSpent},
		{Plan{MinRounds: 6, Budget: time.Minute, Overrun: true}, measure.Settled},
		{Plan{MinRounds: 6, Budget: 20 * time.Second, Overrun: true}, measure.BudgetSpent},
	} {
		w := newWorld(t, 1, 1, 2, verdict.Claim("H1").All("*").NoSlower(0.05))
		w.time = func(_, arm int) []float64 { return lognormal(0.1 * float64(arm*(w.set.Rounds(0)%2*2-1))) }
		w.run(t, c.plan)
		if spent := time.Duration(len(w.order)) * time.Second; w.set.Design.Stopped != c.want || (spent > c.plan.Budget) != (c.want == measure.Settled) {
			t.Errorf("with %+v it stopped after %s for %q", c.plan, spent, w.set.Design.Stopped)
		}
	}
}

func TestRulersRunThroughoutButTakeLittleTime(t *testing.T) {
	w := newWorld(t, 1, 2, 2)
	w.set.Rows[1].Ruler, w.set.Design.FixedRounds = true, 500
	w.time = func(int, int) []float64 { return []float64{1} }
	w.run(t, Plan{})
	if runs := w.set.Rows[1].Runs; len(runs) > 12 || runs[0].Round != 1 || runs[len(runs)-1].Round < 300 {
		t.Errorf("the ruler ran as %v", runs)
	}
}

func TestTimeThatProcessesShareCountsOnce(t *testing.T) {
	w := mixedWorld(t)
	w.overlap = true
	// 16 rounds of three rows take 48 s. The settled row takes 6, and two share the rest.
	w.run(t, Plan{MinRounds: 6, RoundsPerRow: 16, Budget: 2 * time.Second})
	if w.set.Rounds(1) != 22 || w.set.RoundTime(1) != time.Second {
		t.Errorf("the row ran %d rounds of %v", w.set.Rounds(1), w.set.RoundTime(1))
	}
}
