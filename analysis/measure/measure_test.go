package measure_test

import (
	"testing"

	"github.com/perfnb/perfnb/analysis/measure"
)

func TestTheMostRoundsAreThoseOfARowAndNotOfARuler(t *testing.T) {
	rounds := func(n int) []measure.Run { return make([]measure.Run, 2*n) }
	set := &measure.Set{
		Arms: []measure.Arm{{Name: "base"}, {Name: "head"}},
		Rows: []measure.Row{{Runs: rounds(6)}, {Runs: rounds(22)}, {Runs: rounds(92), Ruler: true}},
	}
	if got := set.MostRounds(); got != 22 {
		t.Errorf("got %d rounds, want 22", got)
	}
}
