package compare

import (
	"math"

	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/analysis/classify"
	"github.com/perfnb/perfnb/internal/lists"
)

// Means returns the same comparison by the arithmetic means of the processes' costs, in
// which a rare slow process weighs as it does in a total. It is nil where the
// estimate is one of arithmetic means already, or has no data.
func (e Estimate) Means() *Estimate { return e.byMeans }

// fitMeans estimates the ratio of mean costs by the delta method.
func (e *Estimate) fitMeans() {
	base, baseMean := relativeCosts(e.Base.Values, e.Metric.HigherIsBetter)
	head, headMean := relativeCosts(e.Head.Values, e.Metric.HigherIsBetter)
	m := *e
	m.Speedup = baseMean / headMean
	m.center, e.byMeans = math.Log(m.Speedup), &m
	if e.logRatios == nil {
		spread := func(costs []float64) float64 {
			_, variance := moments(costs)
			return max(variance, square(e.floor)) / float64(len(costs))
		}
		m.variance = spread(base) + spread(head)
		return
	}
	// Each round gets its linear share of the log ratio, so the paired rule and
	// geomeans apply unchanged.
	for i := range base {
		base[i] = m.center + (base[i] - head[i])
	}
	m.logRatios = base
	m.fitRounds(e.sampling)
}

// relativeCosts returns each value's cost as a multiple of the mean cost, and that mean.
func relativeCosts(values []float64, rates bool) (costs []float64, mean float64) {
	costs = lists.Map(values, func(v float64) float64 {
		if rates {
			return 1 / v
		}
		return v
	})
	mean, _ = moments(costs)
	for i := range costs {
		costs[i] /= mean
	}
	return costs, mean
}

// combineMeans joins the members' estimates of means, or returns nil if none has one.
func combineMeans(members []Estimate, combine func([]Estimate) Estimate) *Estimate {
	found := false
	means := lists.Map(members, func(m Estimate) Estimate {
		if m.byMeans == nil {
			return m
		}
		found = true
		return *m.byMeans
	})
	if !found {
		return nil
	}
	return new(combine(means))
}

// Plain returns the estimate with the plain t interval in place of a sequence. It
// serves as a second condition, beside an interval that allows for looking.
func (e Estimate) Plain() Estimate {
	e.sequential = false
	if e.shares != nil {
		e.shares = lists.Map(e.shares, func(s share) share { return share{s.Plain(), s.weight} })
	}
	return e
}

// finding classifies the estimate. Its means can show it slower, and must agree
// before it is the same or faster.
func (e Estimate) finding(margin, alpha float64) report.Finding {
	finding, means := e.Interval(alpha).Finding(margin), e.byMeans
	if means == nil || finding == report.Slower {
		return finding
	}
	plain := means.Plain().Interval(alpha)
	return classify.WithMeans(finding, margin, means.Interval(alpha).High, plain.Low, plain.High)
}

func (e Estimate) meansRow(alpha float64) *report.Means {
	if e.byMeans == nil {
		return nil
	}
	i := e.byMeans.Plain().Interval(alpha)
	if math.IsInf(i.High, 1) {
		return nil
	}
	return &report.Means{Speedup: e.byMeans.Speedup, Low: i.Low, High: i.High, StandardError: math.Sqrt(e.byMeans.variance)}
}
