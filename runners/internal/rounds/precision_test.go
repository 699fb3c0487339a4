package rounds

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/perfnb/perfnb/analysis/compare"
	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/verdict"
)

func TestAPrecisionKeepsSettledRowsGoingUntilItIsReached(t *testing.T) {
	w := mixedWorld(t, verdict.Claim("H").All("r0").Faster())
	w.run(t, Plan{MinRounds: 6, Budget: time.Hour, Precision: 0.05})
	pairs, _ := compare.Arms(w.set, compare.Primary)
	for _, p := range pairs {
		if i := p.Estimate.Interval(0.05); i.High > 1.05*p.Estimate.Speedup || (p.Row > 0 && i.High < 1.04*p.Estimate.Speedup) {
			t.Errorf("row %d stopped at %v", p.Row, i)
		}
	}
	if w.set.Rounds(0) != 6 || w.set.Design.Stopped != measure.Settled {
		t.Errorf("the sharp row took %d rounds, and the run stopped for %q", w.set.Rounds(0), w.set.Design.Stopped)
	}
	w = mixedWorld(t, verdict.Claim("H").All("r0").Faster())
	if w.run(t, Plan{MinRounds: 6, Budget: time.Minute, Precision: 0.01}); w.set.Design.Stopped != measure.BudgetSpent || len(Coarse(w.set, 0.01, 0.05)) != 2 {
		t.Errorf("with too little time it stopped for %q", w.set.Design.Stopped)
	}
}

func TestARowThatNeedsPrecisionLeavesItsGeomeansOtherRowsAlone(t *testing.T) {
	w := mixedWorld(t, verdict.Claim("H").Geomean("r[01]").Faster())
	if w.run(t, Plan{MinRounds: 6, Budget: time.Hour, Precision: 0.02}); w.set.Rounds(0) > 12 || w.set.Rounds(1) < 100 {
		t.Errorf("the sharp row took %d rounds, and the noisy one %d", w.set.Rounds(0), w.set.Rounds(1))
	}
}

// At an error rate of 0.05/16 there is no interval from 6 rounds, since (0.05/16)² < (1/7)⁵. There is from 8.
func TestAQuotedDifferenceGetsTheRoundsThatCanConfirmIt(t *testing.T) {
	w, r := newWorld(t, 1, 16, 2, verdict.Claim("H").All("r0").Faster()), rand.New(rand.NewPCG(3, 3))
	w.time = func(_, arm int) []float64 { return sped(lognormal(0.001*r.NormFloat64()), arm, 2) }
	w.run(t, Plan{MinRounds: 6, Budget: time.Hour, Precision: 0.1})
	for row := range w.set.Rows {
		if got := w.set.Rounds(row); got != 8 {
			t.Errorf("row %d took %d rounds", row, got)
		}
	}
}

// The first row's log ratios alternate about its claim, which no number of rounds can settle.
func TestAClaimAtItsEdgeLeavesTimeForTheOtherRowsPrecision(t *testing.T) {
	w, r := newWorld(t, 1, 2, 2, verdict.Claim("H").All("r0").FasterBy(2)), rand.New(rand.NewPCG(3, 3))
	w.time = func(row, arm int) []float64 {
		if row == 0 {
			return sped(lognormal(0.01*float64(arm*(1-2*(w.set.Rounds(0)%2)))), arm, 2)
		}
		return sped(lognormal(0.1*r.NormFloat64()), arm, 2)
	}
	w.run(t, Plan{MinRounds: 6, Budget: 10 * time.Minute, Precision: 0.1})
	if coarse := Coarse(w.set, 0.1, 0.05); coarse != nil || w.set.Design.Stopped != measure.BudgetSpent || w.set.Rounds(0) < 2*w.set.Rounds(1) {
		t.Errorf("it stopped for %q after %d and %d rounds, with the coarse rows %v", w.set.Design.Stopped, w.set.Rounds(0), w.set.Rounds(1), coarse)
	}
}
