package steady

import (
	"math/rand/v2"
	"testing"
)

func TestAShortSlopeIsNoSteadyState(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	for _, n := range []int{10, 19, 20, 30, 60, 100} {
		for _, change := range []float64{-0.5, 1} {
			times := make([]float64, n)
			for i := range times {
				times[i] = (1 + change*float64(i)/float64(n)) * (1 + 0.01*random.NormFloat64())
			}
			if c := classify(times, Options{}); c.Class != NoSteadyState {
				t.Errorf("%d times that change by %+.0f%% to the very end are %s from %d", n, 100*change, c.Class, c.SteadyFrom)
			}
		}
	}
}

func TestNoiseAndAFinishedWarmupAreNotDrift(t *testing.T) {
	random, alarms := rand.New(rand.NewPCG(2, 0)), 0
	for range 2000 {
		times := make([]float64, 6+random.IntN(95))
		for i := range times {
			times[i] = 1 + 0.15*random.NormFloat64()
		}
		if drifting(times, Options{}) {
			alarms++
		}
	}
	if alarms > 8 {
		t.Errorf("%d of 2000 flat series drift; about 2 should", alarms)
	}
	if drifting([]float64{1.5, 1.4, 1.3, 1.2, 1.1, 1.05, 1, 1, 1, 1, 1, 1, 1, 1}, Options{}) {
		t.Error("a curve that has levelled off drifts")
	}
}
