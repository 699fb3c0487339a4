package steady

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestClasses(t *testing.T) {
	const noise = 0.01
	for name, c := range map[string]struct {
		times []float64
		class Class
		from  int
	}{
		"one level":               {made(1, stretch{2000, 1, noise}), Flat, 1},
		"two steps down":          {made(2, stretch{70, 4, noise}, stretch{230, 2, noise}, stretch{1700, 1, noise}), Warmup, 301},
		"a step up":               {made(3, stretch{500, 1, noise}, stretch{1500, 1.2, noise}), Slowdown, 501},
		"down and then part back": {made(4, stretch{50, 9, noise}, stretch{450, 1, noise}, stretch{1500, 2, noise}), Slowdown, 501},
		"a late step":             {made(5, stretch{1600, 1.2, noise}, stretch{400, 1, noise}), NoSteadyState, 0},
		"within the tolerance":    {made(6, stretch{1800, 1.03, noise / 10}, stretch{200, 1, noise / 10}), Flat, 1},
		"only the variance":       {made(7, stretch{1800, 1, noise}, stretch{200, 1, 5 * noise}), Flat, 1},
		"a brief late departure":  {made(8, stretch{1800, 1, noise}, stretch{15, 3, noise}, stretch{185, 1, noise}), Flat, 1},
		"a spike at the very end": {made(9, stretch{1997, 1, noise}, stretch{3, 9, noise}), Flat, 1},
		"a spike near the end":    {made(11, stretch{1975, 1, noise}, stretch{10, 9, noise}, stretch{15, 1, noise}), Flat, 1},
		"a step near the end":     {made(12, stretch{1970, 1, noise}, stretch{30, 2, noise}), NoSteadyState, 0},
		"a brief first segment":   {made(10, stretch{5, 15, noise}, stretch{1995, 1, noise}), Warmup, 6},
		"constant":                {made(0, stretch{500, 0.1, 0}), Flat, 1},
		"all zero":                {made(0, stretch{500, 0, 0}), Flat, 1},
		"two constants":           {made(0, stretch{5, 20, 0}, stretch{1995, 10, 0}), Warmup, 6},
		"one point":               {[]float64{3}, Flat, 1},
		"three points":            {[]float64{3, 3.1, 3}, Flat, 1},
		"ten points":              {[]float64{90, 40, 10.1, 10, 9.9, 10, 10.1, 9.9, 10, 10.1}, Warmup, 3},
		"no points":               {nil, NoSteadyState, 0},
	} {
		for _, scale := range []float64{1, 1e-9, 1e9} {
			for _, keep := range []bool{false, true} {
				times := slices.Clone(c.times)
				for i := range times {
					times[i] *= scale
				}
				if got := classify(times, Options{KeepOutliers: keep}); got.Class != c.class || got.SteadyFrom != c.from {
					t.Errorf("%s, scaled by %g, keeping outliers %v: %s from %d, want %s from %d",
						name, scale, keep, got.Class, got.SteadyFrom, c.class, c.from)
				}
			}
		}
	}
}

func TestAShortFallingSeriesIsNotFlat(t *testing.T) {
	for want, times := range map[Class][]float64{
		Warmup:        {100, 10, 10.1},
		NoSteadyState: {100, 80, 60, 45, 30, 20},
	} {
		if got := classify(times, Options{}); got.Class != want {
			t.Errorf("%v is %s, want %s", times, got.Class, want)
		}
	}
}

func TestACoarseTimerMakesNoSegments(t *testing.T) {
	for _, level := range []float64{0.3, 2.02, 2.5, 10.1} {
		random := rand.New(rand.NewPCG(1, 1))
		times := make([]float64, 2000)
		for i := range times {
			times[i] = math.Floor(level + random.Float64())
		}
		for _, keep := range []bool{false, true} {
			if c := classify(times, Options{KeepOutliers: keep}); c.Class != Flat || len(c.Segments) != 1 {
				t.Errorf("%v ticks: %s with segments %v", level, c.Class, c.Segments)
			}
		}
	}
}

func TestOutliers(t *testing.T) {
	// Values alternate between 10 and 11, so the band is 10.5 ± 3.
	times := make([]float64, 600)
	for i := range times {
		times[i] = float64(10 + i%2)
	}
	times[199], times[200], times[301], times[400], times[599] = 99, 99, 12.9, 1, 99
	c := classify(times, Options{})
	if want := []int{201, 401, 600}; !slices.Equal(c.Outliers, want) {
		t.Errorf("outliers are %v, want %v", c.Outliers, want)
	}
	if c.Spikes != 3 || c.Segments[len(c.Segments)-1].Last != 600 {
		t.Errorf("%d spikes and segments %v", c.Spikes, c.Segments)
	}
}
