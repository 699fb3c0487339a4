package compare

import (
	"math"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
)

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
		e.Speedup, e.Arithmetic = 1, 1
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
