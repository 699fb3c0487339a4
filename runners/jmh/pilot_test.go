package jmh

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"
)

// simulate calibrates a benchmark whose iterations cost what a new curve says in
// each fork. It returns the warm-up, from 5 iterations, and the pilots' lengths.
func simulate(length time.Duration, fork func() func(iteration int) float64) (needed int, pilots []int) {
	needed = neededWarmups(5, maxWarmup, func(n int) ([]float64, time.Duration) {
		pilots = append(pilots, n)
		curve, costs := fork(), make([]float64, n)
		if curve == nil {
			return nil, 0
		}
		for i := range costs {
			costs[i] = curve(i)
		}
		return costs, length
	})
	return needed, pilots
}

// coldFor is a curve that falls by a fifth in each iteration, until it is warm.
func coldFor(iterations int) func(int) float64 {
	return func(i int) (cost float64) {
		for cost = 1; i < iterations; i++ {
			cost *= 1.25
		}
		return cost
	}
}

func TestTheWarmUpFollowsTheCurve(t *testing.T) {
	const usual = 500 * time.Millisecond
	for name, c := range map[string]struct {
		length time.Duration
		// forks holds each pilot's curve, or nil if it fails. The last repeats.
		forks  []func(int) float64
		needed int
		pilots []int
	}{
		"warm in time":            {usual, []func(int) float64{coldFor(5)}, 5, []int{10}},
		"a little late":           {usual, []func(int) float64{coldFor(8)}, 12, []int{10, 20}},
		"very late":               {usual, []func(int) float64{coldFor(30)}, 45, []int{10, 20, 40, 80}},
		"never warm":              {usual, []func(int) float64{coldFor(500)}, 100, []int{10, 20, 40, 80, 105}},
		"slow operations":         {5 * time.Second, []func(int) float64{coldFor(500)}, 10, []int{10, 15}},
		"as long as JMH's":        {10 * time.Second, []func(int) float64{coldFor(500)}, 5, []int{10}},
		"one disturbed fork":      {usual, []func(int) float64{coldFor(8), coldFor(0)}, 5, []int{10, 20}},
		"a lucky iteration":       {usual, []func(int) float64{func(i int) float64 { return map[bool]float64{true: 1, false: 3}[i == 8] }}, 5, []int{10}},
		"slowing down":            {usual, []func(int) float64{func(i int) float64 { return float64(i + 1) }}, 5, []int{10}},
		"failing":                 {usual, []func(int) float64{nil}, 5, []int{10}},
		"failing in longer forks": {usual, []func(int) float64{coldFor(30), coldFor(30), nil}, 15, []int{10, 20, 40}},
	} {
		next := -1
		needed, pilots := simulate(c.length, func() func(int) float64 {
			next++
			return c.forks[min(next, len(c.forks)-1)]
		})
		if needed != c.needed || !slices.Equal(pilots, c.pilots) {
			t.Errorf("%s: %d iterations after pilots of %v, want %d after %v", name, needed, pilots, c.needed, c.pilots)
		}
	}
}

func TestANoisyHostSeldomMisleadsThePilots(t *testing.T) {
	const trials = 2000
	random := rand.New(rand.NewPCG(1, 2))
	// The host is 60% slower for a third of the time, in spells of about five iterations.
	noisy := func(curve func(int) float64) func() func(int) float64 {
		return func() func(int) float64 {
			busy := random.Float64() < 1.0/3
			return func(i int) float64 {
				cost := curve(i) * (1 + 0.02*random.NormFloat64())
				if busy {
					cost *= 1.6
					busy = random.Float64() > 0.2
				} else {
					busy = random.Float64() < 0.1
				}
				return cost
			}
		}
	}
	forks, lengthened, noticed := 0, 0, 0
	for range trials {
		needed, pilots := simulate(500*time.Millisecond, noisy(coldFor(0)))
		if forks += len(pilots); needed > 5 {
			lengthened++
		}
		if needed, _ := simulate(500*time.Millisecond, noisy(coldFor(15))); needed >= 15 {
			noticed++
		}
	}
	t.Logf("of %d rows, steady ones took %d forks and %d were lengthened; %d cold ones were noticed", trials, forks, lengthened, noticed)
	if forks > trials*1.2 || lengthened > trials*0.03 || noticed < trials*0.95 {
		t.Fail()
	}
}
