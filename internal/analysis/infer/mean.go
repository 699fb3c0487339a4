package infer

import (
	"math"

	"gonum.org/v1/gonum/stat"
)

// MeanInterval returns the mean of some values, and the half-width of its 95% t interval.
func MeanInterval(values []float64) (mean, half float64) {
	mean, deviation := stat.MeanStdDev(values, nil)
	n := float64(len(values))
	return mean, StudentT(0.05, n-1) * deviation / math.Sqrt(n)
}
