package decide

import (
	"math"
	"slices"

	"github.com/perfnb/perfnb/analysis/compare"
	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/analysis/hypothesis"
	"github.com/perfnb/perfnb/internal/analysis/infer"
)

// Question is one undecided comparison, with estimates of what more rounds would
// bring. They guide where time is spent, and have no part in any interval.
type Question struct {
	// Rows indexes the rows that must be measured together to settle it.
	Rows []int
	// Control is set if a control waits for it.
	Control bool
	// Optional is set if the verdict no longer depends on it. It is still worth
	// settling if it looks like one more regression.
	Optional bool
	// Suspicion is how many standard errors the estimate lies outside a claim that
	// this one comparison could refute. It is negative inside, or for other claims.
	Suspicion float64

	part                   *part
	holdAlpha, refuteAlpha float64
	// spread is the likely standard deviation of a round's log ratio.
	spread, margin float64
}

// suspicious is the suspicion above which a question is a suspect. A single wild
// round among calm ones gives about 1.
const suspicious = 1.5

// Suspect reports whether the comparison looks likely to refute its claim.
func (q Question) Suspect() bool { return q.Suspicion > suspicious }

// Open returns the undecided comparisons. If no hypothesis names a row, each
// row's question is its finding.
func (r *Ruling) Open() (questions []Question) {
	if !r.namesRows() {
		return r.judge.openFindings()
	}
	failed := r.Verdict() == report.Fail
	for i := range r.outcomes {
		questions = append(questions, r.outcomes[i].questions(r.judge.Margin, failed)...)
	}
	return questions
}

func (r *Ruling) namesRows() bool {
	return slices.ContainsFunc(r.outcomes, func(o outcome) bool { return len(o.chosen) > 0 })
}

// Concluded reports whether a claim about every row is present and the verdict is FAIL.
// One regression answers such a claim, so the other rows need not be settled.
func (r *Ruling) Concluded() bool {
	return r.Verdict() == report.Fail && slices.ContainsFunc(r.outcomes, func(o outcome) bool { return o.coversAllRows() })
}

// CanSpare reports whether only claims about every row speak of a row, so that a FAIL needs none of its rounds.
func (j *Judge) CanSpare(row int) (gated bool) {
	for i := range j.bindings {
		if b := &j.bindings[i]; b.coversAllRows() {
			gated = true
		} else if slices.Contains(b.chosen, row) || slices.Contains(b.others, row) {
			return false
		}
	}
	return gated
}

func (b *binding) refutableByOne() bool {
	return b.Kind == hypothesis.Claim && b.Quantifier == hypothesis.All
}

// coversAllRows reports whether the hypothesis says that no row at all has changed for the worse.
func (b *binding) coversAllRows() bool {
	return b.refutableByOne() && b.Rows.Pattern == "*" && len(b.Rows.Filters) == 0 &&
		(b.Relation == hypothesis.NoSlower || b.Relation == hypothesis.Same)
}

func (o *outcome) questions(margin float64, failed bool) (questions []Question) {
	if o.result != report.Undecided && (o.result != report.Refuted || !o.refutableByOne()) {
		return nil
	}
	typical := typicalSpread(o.parts, margin)
	for _, p := range o.partsWith(report.Undecided) {
		if p.isCensored() {
			continue // no further round can undo that
		}
		q := newQuestion(p, typical, margin)
		q.holdAlpha, q.refuteAlpha, q.Control = o.holdAlpha, o.refuteAlpha, o.Kind == hypothesis.Control
		q.Optional = o.result == report.Refuted || (failed && o.coversAllRows())
		if !o.refutableByOne() {
			q.Suspicion = math.Inf(-1)
		}
		questions = append(questions, q)
	}
	return questions
}

// openFindings asks of each unsettled row whether it is the same.
func (j *Judge) openFindings() (questions []Question) {
	pairs, _ := compare.Arms(j.set, compare.Primary)
	family, parts := Family(j.set, pairs), make([]part, len(pairs))
	for i := range pairs {
		parts[i] = part{rows: []int{pairs[i].Row}, ratio: &pairs[i].Estimate, claim: region{1 / (1 + j.Margin), 1 + j.Margin, false}}
	}
	typical := typicalSpread(parts, j.Margin)
	for i := range parts {
		if row := parts[i].ratio.Row(measure.ID{}, j.Margin, j.Alpha, family); row.Finding != report.Same && !row.Confirmed {
			q := newQuestion(&parts[i], typical, j.Margin)
			q.holdAlpha, q.refuteAlpha = j.Alpha, j.Alpha/float64(max(family, 1))
			questions = append(questions, q)
		}
	}
	return questions
}

// typicalSpread estimates the noise of a round from how the parts' speedups
// scatter, which needs only one round of each. It is robust, since most rows of
// a suite do not change. Too few parts give the fallback.
func typicalSpread(parts []part, fallback float64) float64 {
	const minParts, minSpread, normalMAD = 8, 0.01, 0.6745
	var centers, rounds []float64
	for _, p := range parts {
		if p.ratio != nil && p.ratio.Estimator == report.Sequence && p.ratio.Rounds() > 0 {
			centers, rounds = append(centers, math.Log(p.ratio.Speedup)), append(rounds, float64(p.ratio.Rounds()))
		}
	}
	if len(centers) < minParts {
		return fallback
	}
	middle := infer.Median(centers)
	for i := range centers {
		centers[i] = math.Abs(centers[i]-middle) * math.Sqrt(rounds[i])
	}
	return max(infer.Median(centers)/normalMAD, minSpread)
}

func newQuestion(p *part, typical, margin float64) Question {
	q := Question{Rows: p.rows, Suspicion: math.Inf(-1), part: p, margin: margin}
	if p.ratio == nil || p.ratio.Rounds() == 0 || math.IsNaN(p.clearance()) {
		return q
	}
	// A row's own few rounds say little of its noise, so the suite's counts as
	// two more. From the first interval on, the row speaks for itself.
	n, weight := float64(p.ratio.Rounds()), 2.0
	if n >= infer.FirstLook {
		weight = 0
	}
	own := p.ratio.Spread()
	q.spread = max(math.Sqrt((weight*typical*typical+(n-1)*own*own)/(weight+n-1)), rounding)
	q.Suspicion = -p.clearance() / q.standardError()
	return q
}

func (q Question) standardError() float64 {
	return q.spread / math.Sqrt(float64(q.part.ratio.Rounds()))
}

// Risk is the logarithm of the amount by which the comparison may well lie outside
// its claim: the estimate, and one standard error more.
func (q Question) Risk() float64 {
	if math.IsInf(q.Suspicion, -1) {
		return q.Suspicion
	}
	return (q.Suspicion + 1) * q.standardError()
}

// Forecast estimates how many more rounds would settle the question, or returns
// 0 if it is known precisely and still lies at the edge of its claim.
func (q Question) Forecast() int {
	p := q.part
	if q.spread == 0 || p.byMeans || (p.ratio.Estimator != report.Sequence && p.ratio.Estimator != report.PairedT) {
		n, _ := p.forecast(q.holdAlpha, q.refuteAlpha)
		return n
	}
	// An estimate that chance explains is expected to fall back towards no change.
	center, se := math.Log(p.ratio.Speedup), q.standardError()
	if math.Abs(center) < 2*se {
		center = math.Copysign(max(math.Abs(center)-se, 0), center)
	}
	distance, alpha := p.claim.clearance(math.Exp(center)), q.holdAlpha
	if distance < 0 {
		distance, alpha = -distance, q.refuteAlpha
	}
	if distance < se/2 {
		// The truth is unlikely to be as near the edge as an imprecise estimate is.
		if p.ratio.Within(q.margin, max(q.holdAlpha, q.refuteAlpha)) {
			return 0
		}
		distance = min(se/2, math.Log1p(q.margin))
	}
	return max(infer.RoundsToReach(q.spread, distance, alpha)-p.ratio.Rounds(), 1)
}

// Linked splits the rows into the smallest groups that keep each comparison and geomean
// together. The rows of a group must be measured side by side in each round.
func (j *Judge) Linked() [][]int { return j.groups(true) }

// RequireFigures clears Identical on the rows whose figures a hypothesis needs, so that they
// are measured. A control is measured only if some other row is, since it vouches for them.
func (j *Judge) RequireFigures() {
	var controls []int
	for _, b := range j.bindings {
		for _, row := range slices.Concat(b.chosen, b.others) {
			if b.needsFigures() {
				j.set.Rows[row].Identical = false
			} else if b.Kind == hypothesis.Control {
				controls = append(controls, row)
			}
		}
	}
	identical, measured := false, false
	for _, row := range j.set.Rows {
		identical = identical || row.Identical
		measured = measured || (row.Measurable() && !row.Ruler && row.Name != measure.ControlRow)
	}
	for _, row := range controls {
		j.set.Rows[row].Identical = identical && !measured && !j.set.Rows[row].Ruler && j.set.Rows[row].Omission == nil
	}
}

// BoundsSpeed reports whether a hypothesis needs a row's time or rate itself, and not only its ratio.
// It is asked before any unit is known, so only the counts of memory are taken to be free of the clock.
func (j *Judge) BoundsSpeed(row int) bool {
	return slices.ContainsFunc(j.bindings, func(b binding) bool {
		isCount := metricKinds[b.Metric] != nil || slices.Contains(metricKinds["allocs"], b.Metric)
		return b.IsBound() && !isCount && slices.Contains(b.chosen, row)
	})
}

// ComparesRows reports whether a hypothesis compares a row's figures with another row's.
func (j *Judge) ComparesRows(row int) bool {
	return slices.ContainsFunc(j.bindings, func(b binding) bool {
		return b.ThanRow != nil && (slices.Contains(b.chosen, row) || slices.Contains(b.others, row))
	})
}

// needsFigures reports whether identical arms would leave the hypothesis open.
func (b *binding) needsFigures() bool {
	return b.IsBound() || b.ThanRow != nil || b.Quantifier == hypothesis.Geomean
}
