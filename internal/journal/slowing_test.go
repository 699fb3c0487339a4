package journal

import (
	"fmt"
	"testing"

	"github.com/perfnb/perfnb/analysis/measure"
)

func TestASlowingIsTakenOutOfTheTimeAndRateOfEveryRoundInTurns(t *testing.T) {
	set := &measure.Set{Rows: make([]measure.Row, 1)}
	var readings []measure.Reading
	for _, unit := range []string{"ns/op", "MB/s", "B/op", "ms/op"} {
		metric := measure.Metric{Name: unit, Unit: unit, Primary: unit == "ns/op", HigherIsBetter: unit == "MB/s"}
		readings = append(readings, measure.Reading{Metric: metric, Values: []float64{100}})
	}
	for _, turns := range []*measure.Turns{{Untried: true}, {Slowing: 1.25}, nil} {
		Round{Turns: turns, Processes: []Process{{Readings: readings}}}.AddTo(set)
	}
	SetTurns(&set.Rows[0], &measure.Turns{Obstacle: "it deadlocked at last"})
	for i, want := range []string{"[80]", "[125]", "[100]", "[100]"} {
		for _, p := range set.Rows[0].Series[i].Processes {
			if fmt.Sprint(p.Values) != want || readings[i].Values[0] != 100 {
				t.Errorf("%s is %v, want %s; it was read as %v", readings[i].Metric.Unit, p.Values, want, readings[i].Values)
			}
		}
	}
}
