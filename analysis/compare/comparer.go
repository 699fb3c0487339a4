package compare

import (
	"math"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/analysis/infer"
	"github.com/perfnb/perfnb/internal/lists"
)

// Where each side is one process, nothing in a row shows how much the next run would
// differ. These bound the standard deviation that is allowed for the log ratio of two runs.
const (
	// runFloor is about what a shared host gives. It leaves a change of 2× confirmed
	// among thousands of rows.
	runFloor = 0.12
	// calmFloor is the least allowance, once calmRows rows show how well the runs agree.
	calmFloor, calmRows = 0.01, 5
	// ownShare of a row's own difference may always be the runs'. So no difference is
	// found under a floor lower than runFloor.
	ownShare = 0.6
	// Rows that differ by realChange or more are taken to have changed. The others may
	// have too, so their spread is capped, and so is the part of it that they all share.
	realChange, maxRunSpread, maxRunShift = 1.6, 0.25, 0.18
)

// Comparer estimates the rows of one set, with what only the whole set can tell: its
// design, and how far the runs behind its files differ.
type Comparer struct {
	set     *measure.Set
	spreads map[spreadKey]runSpread
}

type spreadKey struct{ metric, base, head string }

// runSpread is how far the log ratios of so many unchanged rows lie from 0.
type runSpread struct {
	size float64
	rows int
}

// NewComparer returns the comparer of a set, which may gain rounds later.
func NewComparer(set *measure.Set) *Comparer { return &Comparer{set, map[spreadKey]runSpread{}} }

// Ratio is like the function [Ratio], for two series of the set. The row is head's.
func (c *Comparer) Ratio(row int, base, head *measure.Series) (Estimate, error) {
	e, err := Ratio(base, head, c.set.DesignOf(row))
	switch {
	case c.set.FirstRules:
		e.byMeans = nil
	case err == nil && e.OneProcess && e.Estimator == report.Delta && !e.Metric.IsCount():
		spread, floor := c.spread(spreadKey{base.Metric.Name, base.Arm, head.Arm}), runFloor
		if spread.rows >= calmRows {
			floor = min(max(ownShare*math.Abs(e.center), calmFloor), runFloor)
		}
		// A burst of other work can outlast a row, but shows where it begins or ends within one.
		if own, _ := e.drift(); own > runFloor {
			floor = own
		}
		e.allowBetweenRuns(max(spread.size, floor))
	case err == nil && e.Estimator == report.Welch && !e.Metric.IsCount():
		if own, shown := e.drift(); shown {
			e.allowBetweenRuns(own)
		}
	}
	return e, err
}

func (e *Estimate) allowBetweenRuns(deviation float64) {
	e.betweenRuns = deviation
	if e.variance, e.df = infer.AddKnown(e.variance, e.df, square(deviation)); e.byMeans != nil {
		e.byMeans.allowBetweenRuns(deviation)
	}
}

// drift returns the standard deviation that the log ratio would have if the host wandered
// between the two runs as it did within them, and whether either side shows that it did.
func (e *Estimate) drift() (deviation float64, shown bool) {
	base, baseShows := quarterVariance(e.Base.Values)
	head, headShows := quarterVariance(e.Head.Values)
	return math.Sqrt(base + head), baseShows || headShows
}

// quarterVariance returns the variance of the log level between the quarters of some
// values, in the order that they were measured, and whether an F test shows that there is any.
func quarterVariance(values []float64) (variance float64, shown bool) {
	const parts, level = 4, 0.025
	n := len(values)
	if n < 2*parts {
		return 0, false
	}
	logs, means, within := lists.Map(values, math.Log), make([]float64, parts), 0.0
	for i := range means {
		var v float64
		means[i], v = moments(logs[i*n/parts : (i+1)*n/parts])
		within += v / parts
	}
	_, variance = moments(means)
	f := distuv.F{D1: parts - 1, D2: float64(n - parts)}
	return variance, within > 0 && f.Survival(float64(n)/parts*variance/within) < level
}

// Mean is like the function [Mean], for a series of one of the set's rows.
func (c *Comparer) Mean(row int, s *measure.Series) Level {
	level := Mean(s, c.set.DesignOf(row))
	if c.set.Design == nil && len(s.Processes) <= 1 && !s.Metric.IsCount() && !c.set.FirstRules {
		// The floor is that of a ratio, to which each run gives half the variance.
		level.variance, level.df = infer.AddKnown(level.variance, level.df, square(runFloor*level.Mean)/2)
	}
	return level
}

// spread measures how far the rows differ between two arms. It is 0 if there is one
// row, or most have changed.
func (c *Comparer) spread(key spreadKey) runSpread {
	s, known := c.spreads[key]
	if known {
		return s
	}
	var unchanged []float64
	all := 0
	for i := range c.set.Rows {
		row := &c.set.Rows[i]
		base, head := row.Find(key.metric, key.base), row.Find(key.metric, key.head)
		if base == nil || head == nil || row.Omission != nil {
			continue
		}
		if factor, ok := measure.Convert(head.Metric.Unit, base.Metric.Unit); ok {
			all++
			if d := math.Log(base.Score() / (factor * head.Score())); math.Abs(d) < math.Log(realChange) {
				unchanged = append(unchanged, d)
			}
		}
	}
	if n := len(unchanged); n > 1 && 2*n > all {
		shift, variance := moments(unchanged)
		s = runSpread{min(math.Hypot(math.Sqrt(variance), min(math.Abs(shift), maxRunShift)), maxRunSpread), n}
	}
	c.spreads[key] = s
	return s
}
