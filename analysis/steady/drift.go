package steady

import (
	"math"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

const (
	// A last segment of these lengths is checked for drift. A longer one that
	// drifted would have paid the penalty for a cut.
	minDrifting, maxDrifting = 6, 100
	// driftAlpha is the chance allowed for seeing drift in independent noise.
	driftAlpha = 0.001
)

// drifting reports whether a segment's times were still moving at its end. The
// penalty leaves some 30 points uncut however steeply they fall, since the slope
// passes for variance. So this fits a line, whose ends must lie beyond the
// tolerance from its middle, and which the second half must go on following.
func drifting(times []float64, options Options) bool {
	n := len(times)
	if n < minDrifting || n > maxDrifting {
		return false
	}
	at := make([]float64, n)
	for i := range at {
		at[i] = float64(i)
	}
	start, slope := stat.LinearRegression(at, times, nil, false)
	if slope == 0 || options.equal(start, stat.Mean(times, nil)) {
		return false
	}
	_, late := stat.LinearRegression(at[n/2:], times[n/2:], nil, false)
	r, freedom := stat.Correlation(at, times, nil), float64(n-2)
	t := math.Abs(r) * math.Sqrt(freedom/max(1-r*r, 1e-12))
	return late/slope >= 0.5 && t > distuv.StudentsT{Sigma: 1, Nu: freedom}.Quantile(1-driftAlpha/2)
}
