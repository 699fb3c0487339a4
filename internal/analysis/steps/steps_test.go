package steps

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/perfnb/perfnb/internal/lists"
)

const alpha = 0.01

// noise returns n stationary values with this standard deviation and autocorrelation.
func noise(random *rand.Rand, n int, deviation, rho float64) []float64 {
	values, last := make([]float64, n), random.NormFloat64()
	for i := range values {
		last = rho*last + math.Sqrt(1-rho*rho)*random.NormFloat64()
		values[i] = deviation * last
	}
	return values
}

func raise(values []float64, from, to int, by float64) []float64 {
	for i := from; i < to; i++ {
		values[i] += by
	}
	return values
}

// share returns how often a trial succeeds.
func share(trials int, succeeds func(*rand.Rand) bool) float64 {
	random, count := rand.New(rand.NewPCG(1, 2)), 0
	for range trials {
		if succeeds(random) {
			count++
		}
	}
	return float64(count) / float64(trials)
}

func places(fit Fit) []int { return lists.Map(fit.Steps, func(s Step) int { return s.At }) }

func TestFlatSeriesRarelyHaveAStep(t *testing.T) {
	spiky := func(r *rand.Rand) Series {
		values := noise(r, 200, 0.03, 0)
		for i := range values {
			if r.Float64() < 0.05 {
				values[i] += 0.1 + r.ExpFloat64()/3
			}
		}
		return Series{Values: values}
	}
	hosts := func(r *rand.Rand) Series {
		s, host := Series{Values: noise(r, 200, 0.03, 0)}, int32(0)
		for i := range s.Values {
			if r.Float64() < 0.05 {
				host = r.Int32N(3)
			}
			s.Values[i], s.Groups = s.Values[i]+0.2*float64(host), append(s.Groups, host)
		}
		return s
	}
	paired := func(r *rand.Rand) Series {
		// A third of the commits are the reference's code, and the rest have ten rounds.
		s := Series{Values: make([]float64, 30), Errors: make([]float64, 30)}
		for i := 10; i < 30; i++ {
			rounds := noise(r, 10, 0.06, 0)
			s.Values[i] = lists.Sum(rounds, func(v float64) float64 { return v / 10 })
			s.Errors[i] = math.Sqrt(lists.Sum(rounds, func(v float64) float64 { return square(v - s.Values[i]) }) / 9 / 10)
		}
		return s
	}
	wandering := func(r *rand.Rand) Series {
		values := noise(r, 200, 0.02, 0.9)
		for i := range values {
			values[i] += 0.02 * r.NormFloat64()
		}
		return Series{Values: values}
	}
	plain := func(n int, rho float64) func(*rand.Rand) Series {
		return func(r *rand.Rand) Series { return Series{Values: noise(r, n, 0.03, rho)} }
	}
	for name, c := range map[string]struct {
		series func(*rand.Rand) Series
		limit  float64
	}{
		"independent": {plain(200, 0), 0.02}, "short": {plain(12, 0), 0.02}, "autocorrelated": {plain(200, 0.7), 0.05},
		"outliers": {spiky, 0.02}, "hosts": {hosts, 0.02}, "paired": {paired, 0.02},
		// Without the slow part in the model, about half of these have a step.
		"slow wander under fast noise": {wandering, 0.1},
	} {
		got := share(1000, func(r *rand.Rand) bool { return len(Find(c.series(r), alpha).Steps) > 0 })
		if t.Logf("%s: %.2f%%", name, 100*got); got > c.limit {
			t.Errorf("%s: a false step in %.1f%% of series", name, 100*got)
		}
	}
}

func TestAStepIsFoundAndItsIntervalsCoverTheTruth(t *testing.T) {
	const trials = 2000
	size := math.Log(1.05)
	var found, sized, placed float64
	near := share(trials, func(r *rand.Rand) bool {
		at := 20 + r.IntN(161)
		fit := Find(Series{Values: raise(noise(r, 200, 0.03, 0), at, 200, size)}, alpha)
		if len(fit.Steps) != 1 {
			return false
		}
		s := fit.Steps[0]
		if found++; math.Abs(s.Size-size) <= s.Reach {
			sized++
		}
		if s.Before < at && at <= s.After {
			placed++
		}
		return !s.Gradual && max(s.At-at, at-s.At) <= 5
	})
	t.Logf("within 5: %.1f%%; size covered: %.1f%%; place covered: %.1f%%", 100*near, 100*sized/found, 100*placed/found)
	if near < 0.95 || sized/found < 0.935 || placed/found < 0.98 {
		t.Error("want 95%, 95% and 99%")
	}
}

func TestShapes(t *testing.T) {
	base := func(n int) []float64 { return noise(rand.New(rand.NewPCG(3, 4)), n, 0.02, 0) }
	alternating, moved := make([]int32, 100), make([]int32, 100)
	onHosts := raise(base(100), 60, 100, 0.2)
	for i := range alternating {
		alternating[i], moved[i] = int32(i%3), int32(i/50)
		onHosts[i] += 0.5 * float64(i%3)
	}
	for name, c := range map[string]struct {
		series Series
		want   []int
	}{
		"many steps do not hide each other":  {Series{Values: raise(raise(raise(base(200), 30, 60, 0.2), 90, 200, -0.2), 120, 150, 0.3)}, []int{30, 60, 90, 120, 150}},
		"a short excursion in a long series": {Series{Values: raise(base(2000), 1000, 1006, 0.25)}, []int{1000, 1006}},
		"one outlier, or two":                {Series{Values: raise(raise(base(100), 30, 31, 1), 70, 72, 1)}, nil},
		"an outlier soon after a step":       {Series{Values: raise(raise(base(100), 50, 100, -1), 54, 55, 0.3)}, []int{50}},
		"the newest point alone":             {Series{Values: raise(base(100), 99, 100, 1)}, nil},
		"the newest two":                     {Series{Values: raise(base(100), 98, 100, 0.3)}, []int{98}},
		"a short history":                    {Series{Values: raise(base(10), 6, 10, 0.5)}, []int{6}},
		"no noise":                           {Series{Values: raise(make([]float64, 20), 7, 20, 0.02)}, []int{7}},
		"constant":                           {Series{Values: make([]float64, 20)}, nil},
		"hosts that alternate":               {Series{Values: onHosts, Groups: alternating}, []int{60}},
		"a move to another host":             {Series{Values: raise(base(100), 50, 100, 0.5), Groups: moved}, nil},
		"one paired point":                   {Series{Values: []float64{0, 0, 0.01, 0.2}, Errors: []float64{0, 0, 0.01, 0.01}}, []int{3}},
		"one paired point with a wide error": {Series{Values: []float64{0, 0.01, -0.01, 0, 0.2}, Errors: []float64{0, 0.01, 0.01, 0.01, 0.15}}, nil},
		"two results of one commit": {
			Series{Values: []float64{0, 0, 0.3}, Errors: []float64{0.01, 0.01, 0.01}, Places: []int32{0, 0, 0}}, nil},
		"empty": {Series{}, nil},
	} {
		if got := places(Find(c.series, alpha)); !slices.Equal(got, c.want) {
			t.Errorf("%s: steps at %v, want %v", name, got, c.want)
		}
	}
}

func TestACreepIsSeldomBlamedOnOnePoint(t *testing.T) {
	blamed := share(300, func(r *rand.Rand) bool {
		values := noise(r, 200, 0.03, 0)
		for i := range values {
			values[i] += 0.2 * float64(i) / 200
		}
		return slices.ContainsFunc(Find(Series{Values: values}, alpha).Steps, func(s Step) bool { return !s.Gradual })
	})
	if t.Logf("%.1f%%", 100*blamed); blamed > 0.1 {
		t.Errorf("a creep of 20%% had a sharp step in %.0f%% of series", 100*blamed)
	}
}

// The scan's running sums must give what solving the whole regression gives.
func TestTheScanIsGeneralisedLeastSquares(t *testing.T) {
	const n, groups, rho = 40, 3, 0.6
	random := rand.New(rand.NewPCG(5, 6))
	s := Series{Values: raise(noise(random, n, 0.03, rho), 25, n, 0.3), Errors: slices.Repeat([]float64{0.03}, n)}
	var member [groups][]int
	for i := range n {
		g := random.IntN(groups)
		s.Groups, member[g] = append(s.Groups, int32(g)), append(member[g], i)
	}
	got := newDetector(s, alpha).scan(0, n, rho)
	filtered := newDetector(s, alpha).fitWander(0, n, got.at, rho, 1)
	if math.Abs(filtered.size-got.size) > 1e-9 || math.Abs(filtered.squares*(1-rho*rho)-got.squares) > 1e-9 {
		t.Errorf("with no fast noise the filter gives %+v, and the scan %+v", filtered, got)
	}
	covariance, design := mat.NewDense(n, n, nil), mat.NewDense(n, groups+1, nil)
	for g, points := range member {
		for a, i := range points {
			if design.Set(i, g, 1); i >= got.at {
				design.Set(i, groups, 1)
			}
			for b, j := range points {
				covariance.Set(i, j, math.Pow(rho, math.Abs(float64(a-b)))/(1-rho*rho))
			}
		}
	}
	var weighted, normal, inverse, estimate mat.Dense
	if err := weighted.Solve(covariance, design); err != nil {
		t.Fatal(err)
	}
	normal.Mul(design.T(), &weighted)
	if err := inverse.Inverse(&normal); err != nil {
		t.Fatal(err)
	}
	estimate.Product(&inverse, weighted.T(), mat.NewDense(n, 1, s.Values))
	if size, variance := estimate.At(groups, 0), inverse.At(groups, groups); got.at != 25 || math.Abs(got.size-size) > 1e-9 || math.Abs(got.information*variance-1) > 1e-9 {
		t.Errorf("got %+v, want a size of %v and an information of %v at 25", got, size, 1/variance)
	}
}
