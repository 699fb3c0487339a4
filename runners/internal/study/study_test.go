package study

import (
	"math"
	"slices"
	"testing"

	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/runners"
)

func TestAnEffortWithoutIterationsGetsTheStandardOnes(t *testing.T) {
	it := Iterations{runners.Standard: "-i 1", runners.Thorough: "-i 2"}
	for effort, want := range map[runners.Effort]string{"": "1", runners.Quick: "1", runners.Thorough: "2"} {
		if got := it.Options(effort, nil); !slices.Equal(got, []string{"-i", want}) {
			t.Errorf("%q gave %q", effort, got)
		}
	}
	if got := it.Options(runners.Thorough, []string{}); len(got) != 0 {
		t.Errorf("the user's empty options gave %q", got)
	}
}

func TestOnlyAWholeIntervalIsHigherOrLower(t *testing.T) {
	for figure, want := range map[float64]string{0: "", math.NaN(): "", 1: Higher, 2.5: Compatible, 4: Lower} {
		if got := Beside(report.Ratio{Low: 2, High: 3}, figure); got != want {
			t.Errorf("beside %v: got %q, want %q", figure, got, want)
		}
	}
}
