package noise

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/perfnb/perfnb/analysis/measure"
)

// forks simulates a benchmark whose iteration i, from 0 and counting warm-up,
// takes shape(i). Processes differ in level, and their noise is autocorrelated.
func forks(random *rand.Rand, processes, warmup, measured int, noise float64, shape func(int) float64) measure.Series {
	s := measure.Series{Arm: "base", Metric: measure.Metric{Name: "time", Unit: "ns/op", Primary: true}}
	for range processes {
		level, drift := math.Exp(0.05*random.NormFloat64()), random.NormFloat64()
		var times []float64
		for i := range warmup + measured {
			drift = 0.5*drift + math.Sqrt(0.75)*random.NormFloat64()
			times = append(times, level*shape(i)*math.Exp(noise*drift))
		}
		s.Processes = append(s.Processes, measure.Process{Warmup: times[:warmup], Values: times[warmup:]})
	}
	return s
}

func setOf(series ...measure.Series) *measure.Set {
	set := &measure.Set{Arms: []measure.Arm{{Name: "base"}}}
	for i, s := range series {
		set.Rows = append(set.Rows, measure.Row{ID: measure.ID{Name: fmt.Sprint("row", i)}, Series: []measure.Series{s}})
	}
	return set
}

func level(int) float64 { return 1 }

func TestSteadyExperimentsRarelyRaiseAnAlarm(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for _, processes := range []int{1, 2, 5, 12} {
		for _, measured := range []int{3, 5, 20} {
			for _, warmup := range []int{0, 3} {
				alarms := 0
				for range 500 {
					alarms += len(StillWarming(setOf(forks(random, processes, warmup, measured, 0.08, level))))
				}
				if alarms > 10 {
					t.Errorf("%d processes of %d+%d iterations: %d false alarms in 500", processes, warmup, measured, alarms)
				}
			}
		}
	}
}

func TestWarmupInMeasuredIterationsIsFound(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	// The first four iterations are 30% slower, and two of them are measured.
	shape := func(i int) float64 { return 1 + 0.3*float64(min(1, max(0, 4-i))) }
	for _, design := range [][2]int{{1, 10}, {2, 10}, {3, 5}, {6, 3}, {6, 20}} {
		found := 0
		for range 200 {
			found += len(StillWarming(setOf(forks(random, design[0], 2, design[1], 0.02, shape))))
		}
		if found < 160 {
			t.Errorf("%d processes of %d iterations: found %d times in 200", design[0], design[1], found)
		}
	}
}

func TestWarningRecommendsALength(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	step := func(i int) float64 { return 1 + 0.5*float64(min(1, max(0, 6-i))) }
	slide := func(i int) float64 { return math.Exp(-0.03 * float64(i)) }
	for name, c := range map[string]struct {
		shape      func(int) float64
		throughput bool
		want       string
	}{
		"six slow iterations need nine": {step, false, "at least 9 iterations of the same length instead of 3."},
		"a throughput rises":            {func(i int) float64 { return 1 / step(i) }, true, "at least 9 iterations"},
		"no end in sight":               {slide, false, "at least 26 iterations of the same length instead of 3. Times were still falling"},
		"a slowdown":                    {slide, true, ""},
		"warm before a disturbance":     {func(i int) float64 { return max(1, 2-math.Abs(float64(i-3))) }, false, ""},
	} {
		s := forks(random, 6, 3, 10, 0.002, c.shape)
		s.Metric.HigherIsBetter = c.throughput
		got := StillWarming(setOf(s))
		if (c.want == "") != (got == nil) || (got != nil && !strings.Contains(got[0].Remedy, c.want)) {
			t.Errorf("%s: got %v, want %q", name, got, c.want)
		}
	}
}

func BenchmarkWarningsOnManyRows(b *testing.B) {
	random := rand.New(rand.NewPCG(9, 10))
	series := make([]measure.Series, 50000)
	for i := range series {
		series[i] = forks(random, 3, 3, 10, 0.05, level)
	}
	set := setOf(series...)
	for b.Loop() {
		StillWarming(set)
	}
}
