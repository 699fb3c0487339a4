package steady

import (
	"encoding/json"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/perfnb/perfnb/analysis/measure"
)

func seriesOf(unit string, processes ...measure.Process) *measure.Set {
	series := measure.Series{Arm: "base", Metric: measure.Metric{Name: "time", Unit: unit, Primary: true}, Processes: processes}
	return &measure.Set{Arms: []measure.Arm{{Name: "base"}}, Rows: []measure.Row{{ID: measure.ID{Name: "row0"}, Series: []measure.Series{series}}}}
}

func TestStepsAreTiedToEventsOrUnexplained(t *testing.T) {
	// With 1000 calls a batch, the steps come at 6 ms and at 6 + 9 = 15 ms.
	times := made(0, stretch{100, 60, 0}, stretch{400, 10, 0}, stretch{2, 260, 0}, stretch{448, 10, 0}, stretch{1050, 8, 0})
	a := Analyze(seriesOf("ns/op", measure.Process{Warmup: times[:1500], Values: times[1500:], Events: []measure.Event{
		{At: 0.00301, Kind: Installed, Name: "far"},
		{At: 0.00597, Kind: NotEntrant, Name: "old"},
		{At: 0.00598, Kind: Installed, Name: "new"},
		{At: 0.014995, Kind: Compiling, Name: "unfinished"},
		{At: 0.0234, Kind: IterationEnd, Name: "2000", Detail: Logged},
	}}), Options{})
	s := a.Series[0]
	var iterations []int
	for _, e := range s.Events {
		iterations = append(iterations, e.Iteration)
	}
	if want := []int{51, 100, 100, 950}; !slices.Equal(iterations, want) {
		t.Errorf("events fall in %v, want %v", iterations, want)
	}
	if len(s.Steps) != 2 || s.Steps[0].Iteration != 101 || s.Steps[0].Event.Name != "new" || s.Steps[1].Iteration != 951 || s.Steps[1].Event != nil {
		t.Fatalf("steps are %+v", s.Steps)
	}
	if math.Abs(float64(s.SteadySeconds)-0.015) > 1e-9 {
		t.Errorf("steady after %v s, want 0.015", s.SteadySeconds)
	}
	text, err := json.Marshal(a.Blocks())
	if err != nil || !strings.Contains(string(text), "Unexplained: 1 of 2") || !strings.Contains(string(text), "near installed new") {
		t.Errorf("the blocks do not tell the steps apart (%v)", err)
	}
}

func TestAStepIsPlacedBeforeTheSpikesThatFollowIt(t *testing.T) {
	times := made(1, stretch{200, 30, 0.4}, stretch{1800, 5, 0.005})
	times[204], times[209] = 40, 25
	s := Analyze(seriesOf("s", measure.Process{Values: times}), Options{KeepOutliers: true}).Series[0]
	if len(s.Steps) != 1 || s.Steps[0].Iteration != 201 || s.SegmentEnds[0] != 210 {
		t.Errorf("steps are %+v, for segments ending at %v", s.Steps, s.SegmentEnds)
	}
}

func TestTimeToSteadyStateNeedsDurations(t *testing.T) {
	p := measure.Process{Values: made(0, stretch{10, 5, 0}, stretch{90, 1, 0})}
	for unit, want := range map[string]string{"ms": "0.05", "ms/op": "null", "": "null"} {
		if got, _ := json.Marshal(Analyze(seriesOf(unit, p), Options{}).Series[0].SteadySeconds); string(got) != want {
			t.Errorf("in %q: %s, want %s", unit, got, want)
		}
	}
}

func TestARisingThroughputIsWarmup(t *testing.T) {
	set := seriesOf("ops/ms", measure.Process{Warmup: made(1, stretch{10, 1, 0.01}), Values: made(0, stretch{90, 4, 0})})
	set.Rows[0].Series[0].Metric.HigherIsBetter = true
	if s := Analyze(set, Options{}).Series[0]; s.Class != Warmup || s.Unit != "ms/op" || s.SteadyLevel != 0.25 {
		t.Errorf("got %s at %v %s", s.Class, s.SteadyLevel, s.Unit)
	}
}

func TestConsistencyAndSpread(t *testing.T) {
	flat := measure.Process{Values: made(0, stretch{100, 2, 0})}
	warming := measure.Process{Values: made(0, stretch{10, 9, 0}, stretch{90, 3, 0})}
	unsteady := measure.Process{Values: made(0, stretch{90, 9, 0}, stretch{10, 1, 0})}
	for want, processes := range map[string][]measure.Process{
		"flat | 2 of 2 | 0%":                 {flat, flat},
		"inconsistent (good) | 2 of 2 | 50%": {flat, warming},
		"inconsistent (bad) | 2 of 3 | 50%":  {flat, warming, unsteady},
		"no steady state | 0 of 1 | –":       {unsteady},
	} {
		row := Analyze(seriesOf("s", processes...), Options{}).Tables()[0].Table.Rows[0]
		if got := row[1].Text + " | " + row[2].Text + " | " + row[5].Text; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAHistogramHasNoCurve(t *testing.T) {
	a := Analyze(seriesOf("s", measure.Process{Values: []float64{1, 2}, Counts: []float64{5, 5}}), Options{})
	if len(a.Series) != 0 || len(a.Warnings) != 1 || a.Warnings[0].Code != "no-curve" {
		t.Errorf("got %v with %v", a.Series, a.Warnings)
	}
}

func TestALongCurveIsThinnedButKeepsItsSpikes(t *testing.T) {
	times := made(1, stretch{30000, 1, 0.01})
	times[23456] = 7
	layer := Analyze(seriesOf("s", measure.Process{Values: times}), Options{}).Curves(0).Chart.Layers[0]
	if at := slices.Index(layer.Y, 7); len(layer.Y) > maxPoints || at < 0 || layer.X[at] != 23457 {
		t.Errorf("%d points, with the spike at index %d", len(layer.Y), at)
	}
}
