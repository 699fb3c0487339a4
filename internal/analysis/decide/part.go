package decide

import (
	"math"

	"github.com/perfnb/perfnb/analysis/compare"
	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/analysis/hypothesis"
)

// part is one of the statements that a hypothesis joins with "all" or "any":
// one row, metric and arm, or one geomean.
type part struct {
	id measure.ID
	// rows are the rows to measure while the part is undecided, and members
	// are the ones that it speaks of.
	rows, members []int
	arm           string
	metric        measure.Metric
	// One of ratio and level is set.
	ratio *compare.Estimate
	level *compare.Level
	claim region
	// processes counts those of the arm, and censored those whose values only stand in.
	processes, censored int
	// lost counts the values that a file lacks.
	lost int
	// corrected marks one that needs a speed itself, which turns gave and a trial only roughly corrected.
	corrected bool
	// partial marks a geomean that lacks other shards' rows, and so decides nothing.
	partial bool
	// result is at the error rates that the whole hypothesis requires.
	result report.Result
	// byMeans is set if the mean costs gave that result, where the speedup would not.
	byMeans bool
}

func (p *part) isCensored() bool { return p.censored+p.lost > 0 || p.corrected }

func (p *part) identical() bool { return p.ratio != nil && p.ratio.Estimator == report.NoEstimator }

// clearance returns how far inside the claim a part's estimate lies. It is negative outside.
func (p *part) clearance() float64 {
	if p.level != nil {
		return min(p.level.Mean-p.claim.low, p.claim.high-p.level.Mean)
	}
	return p.claim.clearance(p.ratio.Speedup)
}

// estimate is what ratios and levels have in common.
type estimate interface {
	Interval(alpha float64) compare.Interval
	Forecast(alpha float64, settles func(compare.Interval) bool) int
}

func (p *part) estimate() estimate {
	if p.ratio != nil {
		return p.ratio
	}
	return p.level
}

// decide sets the part's result, from one error rate for holding and one for
// being refuted.
func (p *part) decide(holdAlpha, refuteAlpha float64) {
	if p.isCensored() || p.partial {
		p.result = report.Undecided
		return
	}
	// The interval at the smaller error rate contains the other, so it is worth
	// computing only when the narrower one decides.
	narrow := max(holdAlpha, refuteAlpha)
	p.result = p.claim.test(p.estimate().Interval(narrow))
	needed := holdAlpha
	if p.result == report.Refuted {
		needed = refuteAlpha
	}
	if p.result != report.Undecided && needed < narrow {
		p.result = p.claim.test(p.estimate().Interval(needed))
	}
	if p.ratio == nil || p.ratio.Means() == nil || p.result == report.Refuted {
		return
	}
	// A rare slow process hardly moves a geometric mean, so the mean costs have a say too.
	switch means := p.ratio.Means(); {
	case p.claim.clearance(means.Speedup) < 0 && p.claim.test(means.Interval(refuteAlpha)) == report.Refuted:
		p.result, p.byMeans = report.Refuted, true
	case p.result == report.Holds && p.claim.test(means.Plain().Interval(holdAlpha)) != report.Holds:
		p.result, p.byMeans = report.Undecided, true
	}
}

// forecast returns how many more rounds should decide the part, or 0 if no
// practical number will, and which way.
func (p *part) forecast(holdAlpha, refuteAlpha float64) (int, report.Result) {
	ends := func(want report.Result) func(compare.Interval) bool {
		return func(i compare.Interval) bool { return p.claim.test(i) == want }
	}
	holding, refuting := p.estimate(), p.estimate()
	if p.byMeans {
		holding, refuting = p.ratio.Means().Plain(), p.ratio.Means()
	}
	if n := holding.Forecast(holdAlpha, ends(report.Holds)); n > 0 {
		return n, report.Holds
	}
	return refuting.Forecast(refuteAlpha, ends(report.Refuted)), report.Refuted
}

// region is the range of values that a hypothesis claims.
type region struct {
	low, high float64
	// open excludes the ends: a speedup of exactly 1 is not faster.
	open bool
}

// clearance is the logarithm of a speedup's distance from the nearer end. A count
// that rises from 0, or falls to it, is taken to change by a large finite factor.
func (r region) clearance(speedup float64) float64 {
	speedup = min(max(speedup, 1e-9), 1e9)
	return min(math.Log(speedup/r.low), math.Log(r.high/speedup))
}

// rounding is the relative error that floating point may add to an exact
// ratio: 64 bytes against 32 must count as 2.
const rounding = 1e-12

func (r region) test(i compare.Interval) report.Result {
	slack := rounding
	if r.open {
		slack = -rounding
	}
	widen := func(end, direction float64) float64 {
		if math.IsInf(end, 0) {
			return end
		}
		return end + direction*slack*math.Abs(end)
	}
	low, high := widen(r.low, -1), widen(r.high, 1)
	switch {
	case i.Low >= low && i.High <= high:
		return report.Holds
	case i.High < low || i.Low > high:
		return report.Refuted
	}
	return report.Undecided
}

// speedups returns the speedups that a hypothesis claims of an estimate.
func (b *binding) speedups(e *compare.Estimate) region {
	switch b.Relation {
	case hypothesis.Faster:
		return region{b.Amount, math.Inf(1), b.Amount == 1}
	case hypothesis.Slower:
		return region{0, 1 / b.Amount, b.Amount == 1}
	case hypothesis.NoSlower:
		return region{1 / (1 + b.Amount), math.Inf(1), false}
	case hypothesis.Equal:
		tolerance := 0.0
		if size := float64(max(e.Base.Mean, e.Head.Mean)); size > 0 {
			tolerance = e.Metric.Negligible / size
		}
		return region{1 / (1 + tolerance), 1 + tolerance, false}
	default:
		return region{1 / (1 + b.Amount), 1 + b.Amount, false}
	}
}

// levels returns the means that a bound claims of a metric, and whether the
// bound's unit suits the metric.
func (b *binding) levels(metric measure.Metric) (region, bool) {
	factor, ok := 1.0, true
	if b.Unit != "" {
		factor, ok = measure.Convert(b.Unit, metric.Unit)
	}
	if b.Relation == hypothesis.AtMost {
		return region{math.Inf(-1), b.Amount*factor + metric.Negligible, false}, ok
	}
	return region{b.Amount*factor - metric.Negligible, math.Inf(1), false}, ok
}
