// Package compare estimates speedups, geometric means and levels, with
// intervals taken across processes. docs/method.md derives the formulas.
package compare

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/analysis/infer"
)

// Interval bounds a speedup or a level. When the data sets no bound, a speedup
// runs from 0 to +Inf and a level from -Inf to +Inf.
type Interval struct{ Low, High float64 }

// Finding classifies a speedup's interval. A margin of 0.05 means 1/1.05 to 1.05.
func (i Interval) Finding(margin float64) report.Finding {
	switch {
	case i.Low >= 1/(1+margin) && i.High <= 1+margin:
		return report.Same
	case i.Low > 1:
		return report.Faster
	case i.High < 1:
		return report.Slower
	}
	return report.Unclear
}

// sampling says how an estimate's standard error becomes an interval.
type sampling struct {
	// n is the number of values behind the standard error, on the smaller side.
	n int
	// df is the degrees of freedom, or 0 when the data is too little for any.
	df float64
	// sequential is set when measuring could have stopped at any look.
	sequential bool
}

// ofRounds returns the sampling of n rounds. A plain t interval is valid only
// for a count that was fixed beforehand and then reached with no earlier look.
func ofRounds(n int, design *measure.Design) sampling {
	return sampling{n: n, df: float64(max(n-1, 0)), sequential: n != design.FixedRounds || design.Interrupted}
}

// critical returns how many standard errors the interval reaches each way, or
// +Inf when there are too few values for an interval at this error rate.
func (s sampling) critical(alpha float64) float64 {
	if s.df <= 0 {
		return math.Inf(1)
	}
	if !s.sequential {
		return infer.StudentT(alpha, s.df)
	}
	return infer.Sequence(alpha, s.n)
}

// grown returns the sampling at n values, and the factor by which variances of
// means would then have shrunk.
func (s sampling) grown(n int) (sampling, float64) {
	shrink := float64(s.n) / float64(n)
	s.df *= float64(n-1) / float64(s.n-1)
	s.n = n
	return s, shrink
}

// forecast returns how many more values would make settled true, or 0 if no
// practical number would.
func (s sampling) forecast(settled func(n int) bool) int {
	if s.df <= 0 {
		return max(infer.FirstLook-s.n, 1)
	}
	for n := s.n + 1; n <= infer.MaxForecast; n += 1 + n/16 {
		if settled(n) {
			return n - s.n
		}
	}
	return 0
}

// moments returns the mean and the sample variance. Equal values give exactly
// that value and exactly 0, which exact counts rely on.
func moments(values []float64) (mean, variance float64) {
	if len(values) == 0 {
		return math.NaN(), 0
	}
	mean = measure.Process{Values: values}.Mean()
	if len(values) == 1 {
		return mean, 0
	}
	for _, v := range values {
		variance += square(v - mean)
	}
	return mean, variance / float64(len(values)-1)
}

func covariance(x, y []float64) float64 {
	if len(x) < 2 {
		return 0
	}
	return stat.Covariance(offsets(x), offsets(y), nil)
}

// offsets subtracts the first value from all, so that a constant has no variance.
func offsets(values []float64) []float64 {
	shifted := slices.Clone(values)
	floats.AddConst(-values[0], shifted)
	return shifted
}

func square(x float64) float64 { return x * x }

// meanRatio is a ratio of two arithmetic means, with the variances and the
// covariance of those means.
type meanRatio struct {
	top, bottom                           float64
	topVariance, bottomVariance, together float64
}

// fieller sets up the estimate for values that include zeros.
func (e *Estimate) fieller(top, bottom *sample, design *measure.Design) {
	e.Estimator = report.Fieller
	e.means = &meanRatio{top: top.mean, bottom: bottom.mean, topVariance: top.variance, bottomVariance: bottom.variance}
	e.sampling = sampling{n: min(top.count(), bottom.count()), df: min(top.df, bottom.df)}
	if design != nil {
		e.sampling = ofRounds(len(top.values), design)
		e.means.together = covariance(top.values, bottom.values) / float64(max(e.n, 1))
	}
	switch {
	case top.mean == 0 && bottom.mean == 0:
		e.Speedup = 1
	case top.mean < 0 || bottom.mean < 0:
		e.Speedup = math.NaN()
	default:
		e.Speedup = top.mean / bottom.mean
	}
}

// interval returns the ratios k ≥ 0 for which top − k·bottom is within the
// critical number of standard errors of 0. c2 is that number squared.
func (m *meanRatio) interval(c2 float64) Interval {
	if *m == (meanRatio{}) {
		return Interval{1, 1} // exactly nothing on both sides
	}
	// The bounds are the roots of a·k² − 2b·k + c, in forms that stay right when
	// a or c is 0.
	a := square(m.bottom) - c2*m.bottomVariance
	b := m.top*m.bottom - c2*m.together
	c := square(m.top) - c2*m.topVariance
	root := math.Abs(b + math.Sqrt(max(b*b-a*c, 0)))
	interval := Interval{0, math.Inf(1)}
	if c > 0 {
		interval.Low = c / root
	}
	if a > 0 {
		interval.High = root / a
	}
	return interval
}
