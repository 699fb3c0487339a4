package steady

import (
	"encoding/csv"
	"encoding/json"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/perfnb/perfnb/internal/testenv"
)

// stretch is n points of a level with a relative standard deviation.
type stretch struct {
	n            int
	level, noise float64
}

func made(seed uint64, stretches ...stretch) []float64 {
	random := rand.New(rand.NewPCG(seed, 1))
	var values []float64
	for _, s := range stretches {
		for range s.n {
			values = append(values, s.level*(1+s.noise*random.NormFloat64()))
		}
	}
	return values
}

// exhaustive is optimal partitioning with no pruning.
func exhaustive(values []float64) float64 {
	c, n := newCosts(values), len(values)
	best := make([]float64, n+1)
	for end := 1; end <= n; end++ {
		best[end] = math.Inf(1)
		for start := 0; start <= end-2; start++ {
			best[end] = min(best[end], best[start]+c.of(start, end)+15*math.Log(float64(n)))
		}
	}
	return best[n]
}

func price(values []float64, ends []int) float64 {
	c, total, start := newCosts(values), 0.0, 0
	for _, end := range ends {
		total += c.of(start, end) + 15*math.Log(float64(len(values)))
		start = end
	}
	return total
}

func TestPruningKeepsTheOptimum(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for trial := range 300 {
		var stretches []stretch
		for range 1 + random.IntN(8) {
			stretches = append(stretches, stretch{4 + random.IntN(80), math.Exp(random.NormFloat64() * float64(trial%3) / 8), 0.03 * float64(random.IntN(4))})
		}
		values := made(uint64(trial), stretches...)
		for i := range values {
			if trial%2 == 0 && random.IntN(40) == 0 {
				values[i] *= 30
			}
			if trial%5 == 0 {
				values[i] = math.Round(values[i] * 30)
			}
		}
		if got, want := price(values, segmentEnds(values)), exhaustive(values); math.Abs(got-want) > 1e-6 {
			t.Fatalf("trial %d: cost %v, but an exhaustive search finds %v", trial, got, want)
		}
	}
}

func TestCostIsLengthTimesLogVariance(t *testing.T) {
	// The median is 2, so the series becomes 0.5, 1, 1, 1.5, with variance 1/8.
	c := newCosts([]float64{1, 2, 2, 3})
	if got, want := c.of(0, 4), 4*math.Log(0.125); math.Abs(got-want) > 1e-12 {
		t.Errorf("whole series: got %v, want %v", got, want)
	}
	if got, want := c.of(1, 3), 2*math.Log(1e-11); math.Abs(got-want) > 1e-12 {
		t.Errorf("equal values: got %v, want R's %v", got, want)
	}
}

func TestReferenceSeriesAgreeWithR(t *testing.T) {
	text, err := os.ReadFile(testenv.Shared(t, "reference/warmup-series.csv"))
	if err != nil {
		t.Fatal(err)
	}
	records, err := csv.NewReader(strings.NewReader(string(text))).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	if text, err = os.ReadFile(testenv.Shared(t, "reference/warmup-segments.json")); err != nil {
		t.Fatal(err)
	}
	var reference []struct {
		Name string
		Ends []int `json:"segment_ends"`
	}
	if err := json.Unmarshal(text, &reference); err != nil {
		t.Fatal(err)
	}
	agreed := 0
	for i, want := range reference {
		var values []float64
		for _, field := range records[i+1][2:] {
			v, _ := strconv.ParseFloat(field, 64)
			values = append(values, v)
		}
		ends := segmentEnds(values)
		if slices.Equal(ends, want.Ends) {
			agreed++
		} else if price(values, ends) > price(values, want.Ends) {
			t.Errorf("%s: ends %v cost more than R's %v", want.Name, ends, want.Ends)
		}
		for _, keep := range []bool{false, true} {
			c := classify(values, Options{KeepOutliers: keep})
			if class, ok := strings.CutPrefix(want.Name, "made-"); ok && string(c.Class) != strings.ReplaceAll(class, "-", " ") {
				t.Errorf("%s is classed %s", want.Name, c.Class)
			}
		}
	}
	if agreed < 18 {
		t.Errorf("%d of %d series agree with R, want at least 18", agreed, len(reference))
	}
}

func BenchmarkFlatSeries(b *testing.B) {
	values := made(1, stretch{30000, 1, 0.02})
	for b.Loop() {
		segmentEnds(values)
	}
}
