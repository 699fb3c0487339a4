package noise

import (
	"math"
	"testing"

	"github.com/perfnb/perfnb/analysis/measure"
)

func TestATrendAgreesWithSciPysRegression(t *testing.T) {
	values := []float64{100.5, 103.1, 102.2, 106.9, 108.4, 107.7, 113.2, 114.1}
	s := &measure.Series{Processes: []measure.Process{{Values: values}}}
	// linregress on the logarithms, with the slope taken over seven steps.
	if e := trend(s); math.Abs(e.Size-0.1272412141) > 1e-9 || math.Abs(e.P-0.0001096076888) > 1e-12 {
		t.Errorf("got %+v", e)
	}
	s.Metric.HigherIsBetter = true
	if got := Change(trend(s).Size); got != "13.6% faster" {
		t.Errorf("a rising throughput is %s", got)
	}
}

func TestStealFlagsItsProcessAndWarnsOfTheHost(t *testing.T) {
	set := &measure.Set{Arms: []measure.Arm{{Name: "a"}}, Rows: make([]measure.Row, 1)}
	for round, steal := range []float64{0, 0.5, 0.01} {
		set.Rows[0].Add(measure.Run{Arm: "a", Round: round + 1, Seconds: 1, Steal: &steal},
			[]measure.Reading{{Metric: measure.Metric{Primary: true}, Values: []float64{1}}})
	}
	flags, warnings := Flags(set), Warnings(set, 0.05)
	if len(flags) != 1 || flags[0].Process != 1 || len(warnings) != 1 || warnings[0].Code != "steal" {
		t.Errorf("flagged %+v and warned %+v", flags, warnings)
	}
}
