package steady

import (
	"math"
	"slices"

	"github.com/perfnb/perfnb/internal/analysis/infer"
)

// minVariance is the variance floor for a series whose median is 1. With it,
// a run of equal values costs ln(1e-11) a point, as in R's changepoint.
const minVariance = math.E * 1e-11

// costs gives the cost of any stretch of one series in constant time.
type costs struct {
	sums            []moments
	floor, logFloor float64
}

// moments holds the running sums of values and of squares, each with the error
// that rounding left, so that one huge early value does not blur what follows.
type moments struct{ sum, sumError, squares, squaresError float64 }

// newCosts divides the series by its median, so that its unit does not matter.
func newCosts(values []float64) *costs {
	scale := math.Abs(infer.Median(values))
	if scale == 0 {
		scale = max(slices.Max(values), -slices.Min(values), math.SmallestNonzeroFloat64)
	}
	step := tick(values, 1e-5*scale) / scale
	// Rounding to a timer's ticks adds a variance of tick²/12. Less than that is
	// no evidence of a calmer segment.
	c := &costs{sums: make([]moments, len(values)+1), floor: max(minVariance, step*step/12)}
	c.logFloor = math.Log(c.floor)
	var m moments
	for i, v := range values {
		x := max(-1e100, min(v/scale-1, 1e100))
		m.sum, m.sumError = add(m.sum, m.sumError, x)
		m.squares, m.squaresError = add(m.squares, m.squaresError, x*x)
		c.sums[i+1] = m
	}
	return c
}

// add is Knuth's two-sum.
func add(sum, lost, x float64) (float64, float64) {
	total := sum + x
	part := total - sum
	return total, lost + (sum - (total - part)) + (x - part)
}

// tick returns the step of a coarse timer, or 0 if there is no sign of one. The
// sign is a series that repeats a value at least a quarter of the time, and
// flickers up and down by its smallest move. Moves below noise count as none.
func tick(values []float64, noise float64) float64 {
	smallest, repeats := math.Inf(1), 0
	for i := 1; i < len(values); i++ {
		if move := math.Abs(values[i] - values[i-1]); move > noise {
			smallest = min(smallest, move)
		} else {
			repeats++
		}
	}
	up, down := 0, 0
	for i := 1; i < len(values); i++ {
		switch move := values[i] - values[i-1]; {
		case move > noise && move < 1.5*smallest:
			up++
		case -move > noise && -move < 1.5*smallest:
			down++
		}
	}
	if 4*repeats < len(values) || min(up, down) < 2 {
		return 0
	}
	return smallest
}

// of returns the cost of values[from:to]: m·ln(variance) for m points. Below
// the floor it is the likelihood with the variance held at the floor, so that
// cutting a stretch in two never raises its cost. The search depends on that.
func (c *costs) of(from, to int) float64 {
	if from == to {
		return 0
	}
	a, b, m := &c.sums[from], &c.sums[to], float64(to-from)
	mean := ((b.sum - a.sum) + (b.sumError - a.sumError)) / m
	square := ((b.squares - a.squares) + (b.squaresError - a.squaresError)) / m
	variance := square - mean*mean
	if variance < 1e-14*square {
		variance = 0 // all that is left is rounding
	}
	if variance < c.floor {
		return m * (c.logFloor + variance/c.floor - 1)
	}
	return m * math.Log(variance)
}
