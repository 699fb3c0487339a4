package compare

import (
	"fmt"
	"math"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/analysis/infer"
	"github.com/perfnb/perfnb/internal/lists"
)

// Estimate is a speedup of head over base: above 1, head is better.
type Estimate struct {
	// Metric is the base's. Head's values have been converted to its unit.
	Metric     measure.Metric
	Base, Head report.Side
	Estimator  report.Estimator
	// Speedup is NaN when there is no data, or a mean is negative.
	Speedup float64
	// OneProcess is set when each side is one process or a summary. Only a
	// [Comparer] then allows for the variation between processes.
	OneProcess bool
	// Censored is set when some process's value only stands in for the real one,
	// or was lost. There is then no interval.
	Censored bool

	sampling
	// center and variance are the log speedup and the variance of that estimate.
	center, variance float64
	floor            float64
	// betweenRuns is the standard deviation that variance allows for, beyond the data's.
	betweenRuns float64
	byMeans     *Estimate
	// logRatios and rounds are empty unless the sides are paired.
	logRatios []float64
	rounds    []int
	// means replaces center and variance under the Fieller estimator.
	means *meanRatio
	// shares replaces variance in a geomean across hosts.
	shares []share
}

// Ratio estimates how much better head is than base. With a design the series
// are paired by round; with nil they are independent samples. It fails only if
// the two units do not measure the same thing.
func Ratio(base, head *measure.Series, design *measure.Design) (Estimate, error) {
	metric := base.Metric
	if straddlesNegligible(base, head) {
		base, head = asMeasured(base), asMeasured(head)
	}
	a, b := newSample(base, design != nil), newSample(head, design != nil)
	if design != nil {
		keepCommonRounds(&a, &b)
	}
	factor, ok := measure.Convert(head.Metric.Unit, base.Metric.Unit)
	if !ok {
		factor, ok = measure.Convert(measure.Invert(head.Metric.Unit), base.Metric.Unit)
		if !ok || !b.positive() {
			return Estimate{}, fmt.Errorf("%s cannot be converted to %s", head.Metric.Unit, base.Metric.Unit)
		}
		b.invert()
	}
	b.scale(factor)

	e := Estimate{
		Metric:     metric,
		Base:       report.Side{Arm: base.Arm, Mean: report.Number(a.mean), Values: a.values, Rounds: a.rounds},
		Head:       report.Side{Arm: head.Arm, Mean: report.Number(b.mean), Values: b.values, Rounds: b.rounds},
		OneProcess: a.within && b.within,
		Censored:   base.Censored()+head.Censored()+base.Lost+head.Lost > 0,
		rounds:     a.rounds,
	}
	// From here on the speedup is top over bottom.
	top, bottom, topSide, bottomSide := &a, &b, &e.Base, &e.Head
	if base.Metric.HigherIsBetter {
		top, bottom, topSide, bottomSide = &b, &a, &e.Head, &e.Base
	}
	if !top.positive() || !bottom.positive() {
		e.fieller(top, bottom, design)
		return e, nil
	}
	e.floor = max(top.resolution/top.mean, bottom.resolution/bottom.mean)
	if design != nil {
		e.pair(top, bottom, design)
	} else {
		e.welch(top, bottom)
	}
	e.Speedup = math.Exp(e.center)
	topSide.Mean, bottomSide.Mean = top.typical(), bottom.typical()
	if !a.within && !b.within {
		e.fitMeans()
	}
	return e, nil
}

// Identical returns the estimate for arms that have the same code and data: a
// speedup of exactly 1.
func Identical(metric measure.Metric, base, head string) Estimate {
	return Estimate{
		Metric: metric, Estimator: report.NoEstimator, Speedup: 1,
		Base: report.Side{Arm: base, Mean: report.Unknown()}, Head: report.Side{Arm: head, Mean: report.Unknown()},
	}
}

// typical returns the geometric mean of the processes' values.
func (s *sample) typical() report.Number {
	if s.within {
		return report.Number(s.mean)
	}
	sum := lists.Sum(s.values, func(v float64) float64 { return math.Log(v / s.values[0]) })
	return report.Number(s.values[0] * math.Exp(sum/float64(len(s.values))))
}

func (e *Estimate) pair(top, bottom *sample, design *measure.Design) {
	e.logRatios = make([]float64, len(top.values))
	for i := range e.logRatios {
		e.logRatios[i] = math.Log(top.values[i] / bottom.values[i])
	}
	e.fitRounds(ofRounds(len(e.logRatios), design))
}

// fitRounds applies the paired rule to the log ratios.
func (e *Estimate) fitRounds(s sampling) {
	mean, variance := moments(e.logRatios)
	e.sampling, e.center, e.variance = s, mean, max(variance, square(e.floor))/float64(max(s.n, 1))
	e.Estimator = report.PairedT
	if s.sequential {
		e.Estimator = report.Sequence
	}
}

// logSide is the logarithm of one side's typical value, with its uncertainty.
type logSide struct{ center, variance, df float64 }

func (e *Estimate) welch(top, bottom *sample) {
	side := func(s *sample) logSide {
		if s.within {
			return logSide{math.Log(s.mean), s.variance / square(s.mean), s.df}
		}
		mean, variance := moments(lists.Map(s.values, math.Log))
		return logSide{mean, max(variance, square(e.floor)) / float64(len(s.values)), s.df}
	}
	x, y := side(top), side(bottom)
	e.Estimator = report.Welch
	if top.within || bottom.within {
		e.Estimator = report.Delta
	}
	e.center, e.variance = x.center-y.center, x.variance+y.variance
	e.sampling = sampling{n: min(top.count(), bottom.count()), df: infer.WelchDF(x.variance, x.df, y.variance, y.df)}
	if top.within != bottom.within && e.df > 0 {
		// A lone process is taken to vary at least as the other side's processes do.
		lone, many := x, y
		if bottom.within {
			lone, many = y, x
		}
		if between := many.variance * (many.df + 1); between > lone.variance {
			e.variance, e.df = many.variance+between, many.df
		}
	}
}

// Interval returns the speedup's interval at an error rate, such as 0.05.
func (e Estimate) Interval(alpha float64) Interval {
	switch {
	case e.Estimator == report.NoEstimator:
		return Interval{1, 1}
	case e.shares != nil:
		return e.sharedInterval(alpha, 0)
	}
	return e.interval(e.critical(alpha), 1)
}

// Within reports whether the interval is, from end to end, no wider than a margin.
func (e Estimate) Within(margin, alpha float64) bool {
	i := e.Interval(alpha)
	return i.High <= i.Low*(1+margin)
}

// Rounds returns the number of pairs, or 0 if the sides are unpaired.
func (e Estimate) Rounds() int { return len(e.rounds) }

// Spread returns the standard deviation of the rounds' log ratios, or 0 if they
// have none.
func (e Estimate) Spread() float64 { return math.Sqrt(e.variance * float64(len(e.logRatios))) }

func (e Estimate) interval(critical, shrink float64) Interval {
	switch {
	case math.IsInf(critical, 1) || math.IsNaN(e.Speedup) || e.Censored:
		return Interval{0, math.Inf(1)}
	case e.means != nil:
		return e.means.interval(square(critical) * shrink)
	}
	reach := critical * math.Sqrt(e.variance*shrink)
	return Interval{math.Exp(e.center - reach), math.Exp(e.center + reach)}
}

// Forecast estimates how many more rounds (or, unpaired, processes a side) would
// give an interval that settles a question, if the speedup and the noise stay as
// they are. It returns 0 if no practical number would.
func (e Estimate) Forecast(alpha float64, settles func(Interval) bool) int {
	if e.betweenRuns > 0 {
		return 0 // more iterations do not narrow that
	}
	return e.forecast(func(n int) bool {
		if e.shares != nil {
			return settles(e.sharedInterval(alpha, n-e.n))
		}
		s, shrink := e.grown(n)
		return settles(e.interval(s.critical(alpha), shrink))
	})
}

// Row returns the estimate as a row of results. Its interval has the error rate
// alpha, and a difference is confirmed if it survives alpha/family.
func (e Estimate) Row(id measure.ID, margin, alpha float64, family int) report.Ratio {
	interval := e.Interval(alpha)
	row := report.Ratio{
		Name: id.Name, Params: id.Params, Metric: e.Metric.Name, Primary: e.Metric.Primary, Unit: e.Metric.Unit,
		HigherIsBetter: e.Metric.HigherIsBetter, Neutral: e.Metric.Neutral, Base: e.Base, Head: e.Head,
		Speedup: report.Number(e.Speedup), Low: report.Number(interval.Low), High: report.Number(interval.High),
		Finding: e.finding(margin, alpha), Estimator: e.Estimator, Rounds: len(e.rounds), Floor: e.floor,
		BetweenRuns: e.betweenRuns, Means: e.meansRow(alpha),
	}
	if e.Estimator == report.NoEstimator {
		row.Design = report.Identical
	} else if len(e.rounds) > 0 {
		row.Design = report.Processes
	}
	if row.Params == nil {
		row.Params = map[string]string{}
	}
	if interval.Low == 0 && math.IsInf(interval.High, 1) {
		row.Low = report.Unknown()
	}
	if row.Finding == report.Faster || row.Finding == report.Slower {
		// Exact counts hardly vary, so they are confirmed by the plain t interval. In a large
		// family, the sequence would give a short run no interval at all.
		e.sequential = e.sequential && !e.Metric.Exact
		row.Confirmed = family <= 1 || e.finding(margin, alpha/float64(family)) == row.Finding
		if e.Metric.Neutral {
			row.Finding = report.Changed
		}
	}
	return row
}
