package compare

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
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
	// On a host whose speed doubles from one second to the next, rows that differ by more
	// than realChange may not have changed either. maxUnsteady caps the allowance for that.
	maxUnsteady = 0.3
)

// Comparer estimates the rows of one set, with what only the whole set can tell: its
// design, and how far the runs behind its files differ.
type Comparer struct {
	set     *measure.Set
	spreads map[spreadKey]runSpread
}

type spreadKey struct{ metric, base, head string }

type runSpread struct {
	// size is how far the log ratios of so many unchanged rows lie from 0.
	size float64
	rows int
	// unsteady is how much of the spread of all rows the host is seen to be able to cause.
	unsteady float64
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
		if own, _ := drift(e.Base.Values, e.Head.Values); max(own, spread.unsteady) > runFloor {
			floor = max(own, spread.unsteady)
		}
		e.allowBetweenRuns(max(spread.size, floor))
	case err == nil && e.Estimator == report.Welch && !e.Metric.IsCount():
		if own, shown := drift(e.Base.Values, e.Head.Values); shown() {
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
func drift(base, head []float64) (deviation float64, shown func() bool) {
	inBase, baseF := quarterVariance(base)
	inHead, headF := quarterVariance(head)
	return math.Sqrt(inBase + inHead), func() bool { return showsDrift(baseF, len(base)) || showsDrift(headF, len(head)) }
}

// quarterVariance returns the variance of the log level between the quarters of some
// values, in the order that they were measured, and the F statistic of its being 0.
func quarterVariance(values []float64) (variance, f float64) {
	n := len(values)
	if n < 2*parts {
		return 0, 0
	}
	logs, means, within := make([]float64, 0, 64), make([]float64, parts), 0.0
	for _, v := range values {
		logs = append(logs, math.Log(v))
	}
	for i := range means {
		var v float64
		means[i], v = moments(logs[i*n/parts : (i+1)*n/parts])
		within += v / parts
	}
	_, variance = moments(means)
	if within > 0 {
		f = float64(n) / parts * variance / within
	}
	return variance, f
}

// parts is how many stretches a series is cut into to look for drift.
const parts = 4

// showsDrift is the F test of quarterVariance on n values.
func showsDrift(f float64, n int) bool {
	const level = 0.025
	return f > 0 && distuv.F{D1: parts - 1, D2: float64(n - parts)}.Survival(f) < level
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

// spread measures how far the rows differ between two arms. Its size is 0 if there is
// one row, or most have changed.
func (c *Comparer) spread(key spreadKey) runSpread {
	s, known := c.spreads[key]
	if known {
		return s
	}
	var all, drifts []float64
	for i := range c.set.Rows {
		row := &c.set.Rows[i]
		base, head := row.Find(key.metric, key.base), row.Find(key.metric, key.head)
		if base == nil || head == nil || row.Omission != nil {
			continue
		}
		if factor, ok := measure.Convert(head.Metric.Unit, base.Metric.Unit); ok {
			all = append(all, math.Log(base.Score()/(factor*head.Score())))
		}
		if len(base.Processes) == 1 && len(head.Processes) == 1 {
			if own, _ := drift(base.Processes[0].Values, head.Processes[0].Values); own >= 0 { // A value of 0 gives NaN.
				drifts = append(drifts, own)
			}
		}
	}
	unchanged := lists.Filter(all, func(d float64) bool { return math.Abs(d) < math.Log(realChange) })
	if n := len(unchanged); n > 1 && 2*n > len(all) {
		shift, variance := moments(unchanged)
		s.size, s.rows = min(math.Hypot(math.Sqrt(variance), min(math.Abs(shift), maxRunShift)), maxRunSpread), n
	}
	if all = lists.Filter(all, func(d float64) bool { return math.Abs(d) < math.Inf(1) }); len(all) > 1 && len(drifts) > 0 {
		// Real changes spread the rows too, and one benchmark may drift by itself. It takes both to blame the host.
		_, variance := moments(all)
		slices.Sort(drifts)
		s.unsteady = min(math.Sqrt(variance), stat.Quantile(0.9, stat.Empirical, drifts, nil), maxUnsteady)
	}
	c.spreads[key] = s
	return s
}
