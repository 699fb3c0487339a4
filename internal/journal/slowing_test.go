package journal

import (
	"fmt"
	"testing"

	"github.com/perfnb/perfnb/analysis/measure"
)

func TestASlowingIsTakenOutOfTheTimesAndRatesOfEveryRound(t *testing.T) {
	set := &measure.Set{Rows: make([]measure.Row, 1)}
	var readings []measure.Reading
	for _, unit := range []string{"ns/op", "MB/s", "B/op"} {
		readings = append(readings, measure.Reading{Metric: measure.Metric{Name: unit, Unit: unit}, Values: []float64{100}})
	}
	for _, turns := range []*measure.Turns{{Untried: true}, {Slowing: 1.25}, nil} {
		Round{Turns: turns, Processes: []Process{{Readings: readings}}}.AddTo(set)
	}
	for i, want := range []string{"[80]", "[125]", "[100]"} {
		for _, p := range set.Rows[0].Series[i].Processes {
			if fmt.Sprint(p.Values) != want || readings[i].Values[0] != 100 {
				t.Errorf("%s is %v, want %s; it was read as %v", readings[i].Metric.Unit, p.Values, want, readings[i].Values)
			}
		}
	}
}
