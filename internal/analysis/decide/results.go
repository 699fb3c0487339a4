package decide

import (
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/analysis/hypothesis"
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
				differs = interval.Low > 1 || interval.High < 1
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
