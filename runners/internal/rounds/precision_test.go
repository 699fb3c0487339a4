package rounds

import (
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
