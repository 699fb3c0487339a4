package decide

import (
	"github.com/perfnb/perfnb/analysis/compare"
	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/analysis/hosts"
	"github.com/perfnb/perfnb/internal/analysis/hypothesis"
	"github.com/perfnb/perfnb/internal/lists"
)

// Comparison names one metric of one row on two arms.
type Comparison struct {
	// Row indexes the set's rows.
	Row                int
	Metric, Base, Head string
}

// Differences returns the comparisons in which a decided hypothesis has shown
// that the arms differ. It did so at its own error rate, so they need no further
// correction for the other rows of a table.
func (r *Ruling) Differences() map[Comparison]bool {
	shown := map[Comparison]bool{}
	for _, o := range r.outcomes {
		if o.ThanRow != nil || o.Quantifier == hypothesis.Geomean || o.IsBound() {
			continue
		}
		for _, p := range o.partsWith(o.result) {
			differs := o.result == report.Holds && (o.Relation == hypothesis.Faster || o.Relation == hypothesis.Slower)
			if o.result == report.Refuted && o.Quantifier == hypothesis.All {
				interval := p.ratio.Interval(o.refuteAlpha)
				differs = p.byMeans || interval.Low > 1 || interval.High < 1
			}
			if differs {
				shown[Comparison{p.members[0], p.ratio.Metric.Name, p.ratio.Base.Arm, p.ratio.Head.Arm}] = true
			}
		}
	}
	return shown
}

// Geomean is the geometric mean that a hypothesis speaks of.
type Geomean struct {
	// Ratio has no Members.
	Ratio report.Ratio
	// Rows indexes the set's rows. It is nil if they were compared with other
	// rows rather than across arms.
	Rows []int
}

// Geomeans returns the geometric means that the hypotheses speak of.
func (r *Ruling) Geomeans() []Geomean {
	var geomeans []Geomean
	for _, o := range r.outcomes {
		if o.Quantifier != hypothesis.Geomean {
			continue
		}
		for _, p := range o.parts {
			g := Geomean{Ratio: p.ratio.Row(p.id, r.judge.Margin, r.judge.Alpha, o.family())}
			if o.ThanRow == nil {
				g.Rows = p.members
			}
			geomeans = append(geomeans, g)
		}
	}
	return geomeans
}

// Tabulate lays pairs out as results. Together they give the [Family] of
// comparisons that a difference must survive to be confirmed.
func Tabulate(set *measure.Set, pairs []compare.Pair, margin, alpha float64) *report.Results {
	results := &report.Results{Margin: margin, Alpha: alpha, Rows: make([]report.Ratio, len(pairs))}
	family := Family(set, pairs)
	for i, pair := range pairs {
		results.Rows[i] = pair.Estimate.Row(set.Rows[pair.Row].ID, margin, alpha, family)
		noteTurns(&results.Rows[i], set.Rows[pair.Row].Turns)
	}
	return results
}

// Family returns how many comparisons of the whole experiment could be wrong, given
// those of a set, which may lack some shards.
func Family(set *measure.Set, pairs []compare.Pair) int {
	comparisons := len(Waiting(set)) * (len(set.Arms) - 1)
	for i := range pairs {
		if pairs[i].Estimate.Estimator != report.NoEstimator {
			comparisons++
		}
	}
	if set.Division == nil {
		return comparisons
	}
	here := lists.Filter(set.Rows, func(r measure.Row) bool { return !r.Ruler })
	elsewhere := hosts.Elsewhere(set, lists.Filter(set.Division, func(p measure.Placement) bool { return !p.Ruler }))
	return withMissingShards(comparisons, len(here), elsewhere)
}

// withMissingShards adds to a count of comparisons those of the missing shards. It
// takes a row there to have as many as a row here, so that the shards' shares of the
// error rate add up to no more than all of it.
func withMissingShards(comparisons, rowsHere, rowsElsewhere int) int {
	return comparisons + (comparisons*rowsElsewhere+max(rowsHere-1, 0))/max(rowsHere, 1)
}

// noteTurns gives a measured row its design.
func noteTurns(row *report.Ratio, turns *measure.Turns) {
	if turns != nil && row.Design == report.Processes {
		row.Design, row.DesignReason = DesignOf(*turns)
	}
}

// DesignOf says which design a row got, and why.
func DesignOf(turns measure.Turns) (design report.Design, reason string) {
	reason = "a trial showed that turns of " + report.Quantity(turns.Seconds, "s") + " leave its ratio as it is"
	switch {
	case turns.Seconds == 0:
		return report.Processes, turns.Obstacle
	case turns.Untried:
		return report.Lockstep, "it was only screened"
	case turns.Forced:
		reason = "turns were asked for"
	}
	if turns.Slowing > 1 {
		reason += "; its times are corrected for the " + report.Percent(turns.Slowing-1) + " that they add to every arm"
	}
	return report.Lockstep, reason
}
