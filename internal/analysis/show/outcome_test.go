package show

import (
	"math"
	"testing"

	"github.com/perfnb/perfnb/analysis/report"
)

func TestOnlyAWholeIntervalIsHigherOrLower(t *testing.T) {
	for figure, want := range map[float64]string{0: "", math.NaN(): "", 1: Higher, 2.5: Agrees, 4: Lower} {
		if got := Beside(report.Ratio{Low: 2, High: 3}, figure); got != want {
			t.Errorf("beside %v: got %q, want %q", figure, got, want)
		}
	}
}
