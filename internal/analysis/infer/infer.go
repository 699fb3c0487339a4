// Package infer holds the statistics that the analyses, the scheduler and the
// spreadsheet share. docs/method.md derives the formulas.
package infer

import (
	"math"
	"sort"
	"sync/atomic"

	"gonum.org/v1/gonum/stat/distuv"
)

const (
	// FirstLook is the fewest rounds from which the sequence gives an interval.
	FirstLook = 6
	// MaxForecast is the count of rounds beyond which a forecast says nothing useful.
	MaxForecast = 100_000
)

// lastT is the latest result of [StudentT], which is slow. A row asks for one value several times.
var lastT atomic.Pointer[struct{ alpha, df, t float64 }]

// StudentT returns the two-sided critical value of Student's t.
func StudentT(alpha, df float64) float64 {
	last := lastT.Load()
	if last == nil || last.alpha != alpha || last.df != df {
		last = &struct{ alpha, df, t float64 }{alpha, df, -distuv.StudentsT{Sigma: 1, Nu: df}.Quantile(alpha / 2)}
		lastT.Store(last)
	}
	return last.t
}

// Sequence returns the critical value of the anytime-valid t sequence after some
// rounds, or +Inf if they are too few for an interval at this error rate. It is the
// boundary of a mixture likelihood ratio for the t statistic, which by Ville's
// inequality is ever crossed with probability at most alpha.
func Sequence(alpha float64, rounds int) float64 {
	n := float64(rounds)
	r := 1 / (n + 1)
	b := math.Pow(alpha*alpha*r, 1/n)
	if rounds < FirstLook || b <= r {
		return math.Inf(1)
	}
	return math.Sqrt((n - 1) * (1 - b) / (b - r))
}

// Reach returns the fraction by which a sequential interval extends above its
// speedup, after so many rounds whose log ratios have this standard deviation.
func Reach(spread float64, rounds int, alpha float64) float64 {
	return math.Expm1(Sequence(alpha, rounds) * spread / math.Sqrt(float64(rounds)))
}

// RoundsToReach returns the fewest rounds, with this spread, after which a
// sequential interval extends no further than a distance, in logarithms.
func RoundsToReach(spread, distance, alpha float64) int {
	return sort.Search(MaxForecast, func(n int) bool { return math.Log1p(Reach(spread, n, alpha)) < distance })
}

// WelchDF returns the Welch-Satterthwaite degrees of freedom of a difference between
// two means, from the variance and the degrees of freedom of each. It is 0 if
// either has none.
func WelchDF(varianceX, dfX, varianceY, dfY float64) float64 {
	switch {
	case dfX <= 0 || dfY <= 0:
		return 0
	case varianceX+varianceY == 0:
		return min(dfX, dfY)
	}
	return square(varianceX+varianceY) / (square(varianceX)/dfX + square(varianceY)/dfY)
}

// MaxDF is where degrees of freedom stop counting, as Student's t is then all but normal.
const MaxDF = 1000

// AddKnown adds a variance that is taken as known to an estimated one. It returns the
// total, with Satterthwaite's degrees of freedom. An estimate that has none gains none.
func AddKnown(variance, df, known float64) (total, totalDF float64) {
	if total = variance + known; df <= 0 || total == 0 {
		return total, df
	}
	return total, min(df*square(total/variance), MaxDF)
}

// MissedShare returns the largest share of processes that a mode could strike, and
// still be missed by so many of them once in 20 times.
func MissedShare(processes int) float64 { return 1 - math.Pow(0.05, 1/float64(processes)) }

func square(x float64) float64 { return x * x }
