package compare

import (
	"math"
	"slices"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/lists"
)

// Geomean estimates the geometric mean of one or more speedups. The result is
// unknown if any of them involves a zero.
//
// With a design, it applies the paired rule to each round's average log ratio,
// over the rounds that all members share, so noise common to the rows is
// counted. Without one, nothing says how the rows' errors are related, so it
// assumes the worst: that they move together.
func Geomean(members []Estimate, design *measure.Design) Estimate {
	first, count := members[0], float64(len(members))
	e := Estimate{
		Metric:    measure.Metric{Name: first.Metric.Name, Primary: first.Metric.Primary},
		Base:      report.Side{Arm: first.Base.Arm, Mean: report.Unknown()},
		Head:      report.Side{Arm: first.Head.Arm, Mean: report.Unknown()},
		Estimator: report.Delta, Speedup: math.NaN(),
		sampling: first.sampling, rounds: first.rounds,
	}
	standardError := 0.0
	for _, m := range members {
		if m.Estimator == report.Fieller {
			e.Estimator = report.Fieller
			return e
		}
		e.center += m.center / count
		e.floor += m.floor / count
		e.betweenRuns += m.betweenRuns / count
		standardError += math.Sqrt(m.variance) / count
		e.n, e.df = min(e.n, m.n), min(e.df, m.df)
		e.OneProcess, e.Censored = e.OneProcess || m.OneProcess, e.Censored || m.Censored
		if design != nil {
			e.rounds = intersect(e.rounds, m.rounds)
		}
	}
	e.variance = square(standardError)
	if design != nil {
		e.logRatios = make([]float64, len(e.rounds))
		for _, m := range members {
			for i, d := range pick(m.logRatios, m.rounds, e.rounds) {
				e.logRatios[i] += d / count
			}
		}
		e.fitRounds(ofRounds(len(e.rounds), design))
	}
	e.Speedup = math.Exp(e.center)
	e.byMeans = combineMeans(members, func(means []Estimate) Estimate { return Geomean(means, design) })
	return e
}

// share is one host's part of a geomean, with its fraction of the rows.
type share struct {
	Estimate
	weight float64
}

// AcrossHosts joins the geomeans that separate hosts measured, each of so many
// rows, into the geomean of all those rows.
//
// The hosts share no rounds, and each stopped by its own data, so their rounds
// cannot be paired or pooled. Instead each of the k hosts gives its own interval
// at α/k. All of them hold at once with probability 1 − α, and then so does the
// weighted mean of their ends.
func AcrossHosts(geomeans []Estimate, rows []int) Estimate {
	if len(geomeans) == 1 {
		return geomeans[0]
	}
	if at := slices.IndexFunc(geomeans, func(g Estimate) bool { return g.Estimator == report.Fieller }); at >= 0 {
		return geomeans[at]
	}
	first, total := geomeans[0], lists.Sum(rows, func(n int) float64 { return float64(n) })
	e := Estimate{
		Metric: first.Metric, Base: first.Base, Head: first.Head, Estimator: report.AcrossHosts,
		sampling: first.sampling, rounds: first.rounds,
	}
	for i, g := range geomeans {
		weight := float64(rows[i]) / total
		e.shares, e.center, e.Censored = append(e.shares, share{g, weight}), e.center+weight*g.center, e.Censored || g.Censored
		if g.n < e.n {
			e.sampling, e.rounds = g.sampling, g.rounds
		}
	}
	e.Speedup = math.Exp(e.center)
	e.byMeans = combineMeans(geomeans, func(means []Estimate) Estimate { return AcrossHosts(means, rows) })
	return e
}

// sharedInterval returns the interval across hosts once each has more rounds.
func (e Estimate) sharedInterval(alpha float64, more int) Interval {
	low, high := 0.0, 0.0
	for _, s := range e.shares {
		grown, shrink := s.sampling, 1.0
		if more > 0 {
			grown, shrink = s.grown(s.n + more)
		}
		i := s.interval(grown.critical(alpha/float64(len(e.shares))), shrink)
		low, high = low+s.weight*math.Log(i.Low), high+s.weight*math.Log(i.High)
	}
	return Interval{math.Exp(low), math.Exp(high)}
}
