// Package steps finds where a noisy series changes its level.
//
// The model is a level that is constant between steps, an offset for each group of
// points, autoregressive noise and rare outliers. Generous candidates are pruned until
// each passes a likelihood-ratio test on its two segments. docs/history.md gives the method.
package steps

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/perfnb/perfnb/internal/analysis/infer"
	"github.com/perfnb/perfnb/internal/lists"
)

// Series is the logarithms of some measurements, in order.
type Series struct {
	Values []float64
	// Places, if not nil, never falls. No step lies between two points of one place.
	Places []int32
	// Groups, if not nil, numbers from 0 the conditions, such as hosts, under which the
	// points were measured. A point is only ever compared with others of its group.
	Groups []int32
	// Errors, if not nil, holds standard errors that cover all the noise of measuring,
	// so that one point can show a step. 0 marks a value that is known exactly.
	Errors []float64
}

// Step is a change of level. Its positions index the series.
type Step struct {
	// At is the first point of the new level. With 99% probability the change came
	// after the point Before, and no later than the point After.
	At, Before, After int
	// Size is the new level less the old, and Reach the half-width of its 95% interval.
	Size, Reach float64
	// Gradual says that a slope fits better, so that no one point is to blame.
	Gradual bool
}

// Fit is what [Find] found.
type Fit struct {
	Steps []Step
	// Levels holds the fitted value of each point.
	Levels []float64
	// Outliers lists the points that were set aside.
	Outliers []int
	// Noise is the standard deviation of the others about their levels.
	Noise float64
	// TooShort says that no step could have been found, however large.
	TooShort bool
}

const (
	// minNoise keeps a series of equal values from making every last digit a step.
	minNoise = 0.001
	// minPoints is the fewest that show both a step and the noise around it.
	minPoints = 6
	// maxSweeps bounds the passes in which neighbouring steps settle on their places.
	maxSweeps = 4
)

// Find returns the steps of a series. Alpha bounds the chance of finding any in one that has none.
func Find(s Series, alpha float64) Fit {
	d := newDetector(s, alpha)
	fit := d.fit(s, alpha)
	if len(fit.Steps) > 0 && d.readmit(s, fit.Levels) {
		return d.fit(s, alpha)
	}
	return fit
}

func (d *detector) fit(s Series, alpha float64) (fit Fit) {
	// A group's first point only sets its offset.
	compared := lists.Sum(d.points, func(p point) int { return min(p.previous+1, 1) })
	if fit.TooShort = compared+1 < minPoints && (s.Errors == nil || compared == 0); !fit.TooShort {
		// Bonferroni's bound over every place that a step could have.
		z := distuv.UnitNormal.Quantile(alpha / 2 / float64(len(d.points)-1))
		d.wanders = false
		cuts := d.prune(d.candidates(z*z), z*z)
		if d.wanders = len(cuts) > 0 && d.showsWander(cuts); d.wanders {
			cuts = d.prune(cuts, z*z)
		}
		for i, gradual := range d.findSlopes(cuts, z*z) {
			step := d.describe(cuts, i)
			step.Gradual = gradual
			fit.Steps = append(fit.Steps, step)
		}
	}
	fit.Outliers = d.outliers
	fit.Levels, fit.Noise = levels(s, fit.Steps, d.outliers, len(d.groups))
	return fit
}

// segment returns the points that end at a cut, or for len(cuts) those after the last.
func (d *detector) segment(cuts []cut, i int) (from, to int) {
	if to = len(d.points); i < len(cuts) {
		to = cuts[i].at
	}
	if i > 0 {
		from = cuts[i-1].at
	}
	return from, to
}

// window returns the two segments that a cut divides.
func (d *detector) window(cuts []cut, i int) (from, to int) {
	from, _ = d.segment(cuts, i)
	_, to = d.segment(cuts, i+1)
	return from, to
}

// candidates returns the cuts that would come near the threshold if the noise did not wander.
// It looks in overlapping windows of every scale (Kovács et al.'s seeded intervals), since
// a short excursion hardly moves the mean of a long series.
func (d *detector) candidates(threshold float64) []cut {
	type found struct {
		from, to, at int
		gain         float64
	}
	var all []found
	n, least := len(d.points), 0.6*threshold*d.jitter*d.jitter
	for width := n; width == n || width >= max(2, 4*d.minRun); width /= 2 {
		for from, to := 0, 0; to < n; from += max(1, width/2) {
			to = min(from+width, n)
			if best := d.scan(from, to, 0); best.gain > least {
				all = append(all, found{from, to, best.at, best.gain})
			}
		}
	}
	slices.SortStableFunc(all, func(a, b found) int { return cmp.Compare(b.gain, a.gain) })
	var cuts []cut
	for _, f := range all {
		next, _ := slices.BinarySearchFunc(cuts, f.from+1, func(c cut, at int) int { return c.at - at })
		if next == len(cuts) || cuts[next].at >= f.to {
			cuts = slices.Insert(cuts, next, cut{split: split{at: f.at}})
		}
	}
	// Two steps may lie too close for any of those windows to hold just one.
	for i := 0; len(cuts) > 0 && i <= len(cuts); {
		from, to := d.segment(cuts, i)
		if best := d.scan(from, to, 0); best.gain > least {
			cuts = slices.Insert(cuts, i, cut{split: best})
		} else {
			i++
		}
	}
	return cuts
}

// prune drops the weakest cut until all reach the threshold. Going from many to few keeps
// real steps from hiding each other, by passing for noise that wanders.
func (d *detector) prune(cuts []cut, threshold float64) []cut {
	retest := func(i int) (moved bool) {
		if i < 0 || i >= len(cuts) {
			return false
		}
		was := cuts[i].at
		if cuts[i] = d.test(d.window(cuts, i)); cuts[i].at == 0 {
			cuts[i].at = was
		}
		return cuts[i].at != was
	}
	for sweep, changed := 0, true; changed && sweep < maxSweeps; sweep++ {
		changed = false
		for i := range cuts {
			changed = retest(i) || changed
		}
		for len(cuts) > 0 {
			weakest := 0
			for i := range cuts {
				if cuts[i].evidence < cuts[weakest].evidence {
					weakest = i
				}
			}
			if cuts[weakest].evidence >= threshold {
				break
			}
			cuts, changed = slices.Delete(cuts, weakest, weakest+1), true
			retest(weakest - 1)
			retest(weakest)
		}
	}
	return cuts
}

// describe moves a cut to the median of the places that the data allow it, and gives their range.
func (d *detector) describe(cuts []cut, i int) Step {
	const tail = 0.005
	c := &cuts[i]
	from, to := d.window(cuts, i)
	best := d.scan(from, to, c.rho)
	weights, total := d.gains[from:to], 0.0
	for i, gain := range weights {
		if weights[i] = 0; gain > 0 {
			weights[i] = math.Exp((gain - best.gain) / c.variance / 2)
		}
		total += weights[i]
	}
	quantile := func(share float64) int {
		left := share * total
		return from + slices.IndexFunc(weights, func(w float64) bool { left -= w; return left <= 0 })
	}
	first, last := c.at, c.at
	if total > 0 { // or else a neighbour has moved too near for any place to be allowed
		first, c.at, last = quantile(tail), quantile(0.5), quantile(1-tail)
	}
	return Step{
		At: d.points[c.at].index, Before: d.points[first-1].index, After: d.points[last].index,
		Size: c.size, Reach: infer.StudentT(0.05, c.df) * c.stdErr,
	}
}

// levels returns the mean of each group in each segment, and the noise about them.
func levels(s Series, steps []Step, outliers []int, groups int) (fitted []float64, noise float64) {
	fitted, aside := make([]float64, len(s.Values)), make([]bool, len(s.Values))
	for _, i := range outliers {
		aside[i] = true
	}
	sums, counts, means := make([]float64, groups), make([]float64, groups), make([]float64, groups)
	from, squares, df := 0, 0.0, 0.0
	for _, step := range append(slices.Clip(steps), Step{At: len(s.Values)}) {
		clear(sums)
		clear(counts)
		for i := from; i < step.At; i++ {
			if g := s.group(i); !aside[i] {
				if counts[g] > 0 {
					df++
				}
				sums[g], counts[g] = sums[g]+s.Values[i], counts[g]+1
				means[g] = sums[g] / counts[g]
			} else if counts[g] == 0 {
				means[g] = s.Values[i]
			}
		}
		for ; from < step.At; from++ {
			if fitted[from] = means[s.group(from)]; !aside[from] {
				squares += square(s.Values[from] - fitted[from])
			}
		}
	}
	return fitted, math.Sqrt(squares / df)
}

func (s Series) group(i int) int32 {
	if s.Groups == nil {
		return 0
	}
	return s.Groups[i]
}

func square(x float64) float64 { return x * x }
