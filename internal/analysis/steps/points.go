package steps

import (
	"math"
	"slices"

	"github.com/perfnb/perfnb/internal/lists"
)

// point is a value that was not set aside.
type point struct {
	value, weight float64
	// index is its position in the series, and previous that of its group's last point in the detector, or -1.
	index, previous int
	group           int32
	// first says that it starts its place, and exact that it has no noise.
	first, exact bool
}

// detector holds one series and the room to work on it.
type detector struct {
	points []point
	// outliers lie further than limit from their neighbours.
	outliers []int
	limit    float64
	// A segment has at least minRun points, or minEndRun at either end of the series.
	minRun, minEndRun int
	// jitter is the noise from one point to the next.
	jitter float64
	// The variance is at least floor, which also counts as priorDF degrees of freedom.
	floor, priorDF float64
	// wanders says that the noise may have a slow part.
	wanders bool

	groups []sums
	gains  []float64
}

const (
	// ErrorDF is what stated errors count for: about the rounds behind one of them.
	ErrorDF = 9
	// outlierWindow is the width of the running median, and outlierLimit a count of standard deviations.
	outlierWindow, outlierLimit = 11, 4
	// maxRun bounds the shortest segment where outliers are common.
	maxRun = 10
)

func newDetector(s Series, alpha float64) *detector {
	d := &detector{minRun: 1, minEndRun: 1, floor: square(minNoise), points: make([]point, 0, len(s.Values)), gains: make([]float64, len(s.Values))}
	var members [][]int
	for i := range s.Values {
		g := s.group(i)
		for int(g) >= len(members) {
			members = append(members, nil)
		}
		members[g] = append(members[g], i)
	}
	var changes []float64
	for _, group := range members {
		for i := 1; i < len(group); i++ {
			changes = append(changes, math.Abs(s.Values[group[i]]-s.Values[group[i-1]]))
		}
	}
	const medianChange = 0.954 // between two standard normal values
	d.groups, d.jitter = make([]sums, len(members)), max(quantile(changes, 0.5)/medianChange, minNoise)
	if s.Errors == nil {
		d.findOutliers(s.Values, members, alpha)
	} else {
		stated := slices.DeleteFunc(slices.Clone(s.Errors), func(e float64) bool { return e == 0 })
		d.jitter = max(quantile(stated, 0.5), minNoise)
		d.floor, d.priorDF = square(d.jitter), ErrorDF
	}
	d.takePoints(s)
	return d
}

// takePoints lists all but the outliers.
func (d *detector) takePoints(s Series) {
	d.points = d.points[:0]
	last, aside := slices.Repeat([]int{-1}, len(d.groups)), d.outliers
	for i, v := range s.Values {
		if len(aside) > 0 && aside[0] == i {
			aside = aside[1:]
			continue
		}
		p := point{value: v, weight: 1, index: i, group: s.group(i), previous: last[s.group(i)]}
		p.first = s.Places == nil || len(d.points) == 0 || s.Places[i] != s.Places[d.points[len(d.points)-1].index]
		if s.Errors != nil {
			// An error that is smaller than usual is more likely luck than precision.
			p.weight, p.exact = d.floor/max(square(s.Errors[i]), d.floor), s.Errors[i] == 0
		}
		last[p.group], d.points = len(d.points), append(d.points, p)
	}
}

// readmit takes back the outliers that lie near the level before or after them, and reports whether
// there were any. Beside a step, one real outlier can tip the running median and make false ones.
func (d *detector) readmit(s Series, levels []float64) bool {
	was := d.outliers
	d.outliers = lists.Filter(was, func(i int) bool {
		for _, way := range []int{-1, 1} {
			for j := i + way; j >= 0 && j < len(levels) && way*(j-i) <= outlierWindow; j += way {
				if _, aside := slices.BinarySearch(was, j); aside || s.group(j) != s.group(i) {
					continue
				} else if math.Abs(s.Values[i]-levels[j]) < d.limit/2 {
					return false
				}
				break
			}
		}
		return true
	})
	d.takePoints(s)
	return len(d.outliers) < len(was)
}

// findOutliers sets aside the points far from their neighbours, unless so many come
// in a row that chance, at the rate at which this series has outliers, would not explain it.
func (d *detector) findOutliers(values []float64, members [][]int, alpha float64) {
	residuals, sizes := make([]float64, len(values)), make([]float64, 0, len(values))
	for _, group := range members {
		runningMedian(values, group, func(i int, median float64) {
			if residuals[i] = values[i] - median; len(group) > 2 {
				sizes = append(sizes, math.Abs(residuals[i]))
			}
		})
	}
	const thirdQuartile = 1.15 // of a standard normal value's size
	limit := outlierLimit * max(quantile(sizes, 0.75)/thirdQuartile, d.jitter)
	d.limit = limit
	type run struct {
		points []int
		// length counts only the points that are about as far out as the furthest.
		length int
		atEnd  bool
	}
	var runs []run
	lone := 0
	for _, group := range members {
		for from, to := 0, 0; from < len(group); from = max(to, from+1) {
			sign, peak := math.Copysign(1, residuals[group[from]]), 0.0
			for to = from; to < len(group) && sign*residuals[group[to]] > limit/2; to++ {
				peak = max(peak, sign*residuals[group[to]])
			}
			if r := (run{points: group[from:to], atEnd: from == 0 || to == len(group)}); peak > limit {
				r.length = len(lists.Filter(r.points, func(i int) bool { return sign*residuals[i] > peak/3 }))
				if runs = append(runs, r); r.length == 1 || (r.length == 2 && !r.atEnd) {
					lone += r.length
				}
			}
		}
	}
	d.minRun, d.minEndRun = max(3, unlikelyRun(lone, len(values), alpha/float64(len(values)))), max(2, unlikelyRun(lone, len(values), alpha))
	for _, r := range runs {
		if r.length < d.minEndRun || (!r.atEnd && r.length < d.minRun) {
			d.outliers = append(d.outliers, lists.Filter(r.points, func(i int) bool { return math.Abs(residuals[i]) > limit })...)
		}
	}
	slices.Sort(d.outliers)
}

// unlikelyRun returns how many outliers in a row have at most a chance of alpha, after so many
// among so many points. The chance is the predictive one under Jeffreys's prior.
func unlikelyRun(outliers, points int, alpha float64) (length int) {
	for chance := 1.0; chance > alpha && length < maxRun; length++ {
		chance *= (float64(outliers+length) + 0.5) / float64(points+length+1)
	}
	return length
}

// runningMedian gives each of some values the median of those around it. Near an end the window stops moving.
func runningMedian(values []float64, indexes []int, use func(index int, median float64)) {
	width := min(outlierWindow, len(indexes))
	sorted := make([]float64, width)
	for i := range sorted {
		sorted[i] = values[indexes[i]]
	}
	slices.Sort(sorted)
	for i, index := range indexes {
		if next := i + width/2; next >= width && next < len(indexes) {
			at, v := slices.Index(sorted, values[indexes[next-width]]), values[indexes[next]]
			for ; at > 0 && sorted[at-1] > v; at-- {
				sorted[at] = sorted[at-1]
			}
			for ; at+1 < width && sorted[at+1] < v; at++ {
				sorted[at] = sorted[at+1]
			}
			sorted[at] = v
		}
		use(index, (sorted[width/2]+sorted[(width-1)/2])/2)
	}
}

// quantile sorts values, and returns 0 if there are none.
func quantile(values []float64, share float64) float64 {
	if len(values) == 0 {
		return 0
	}
	slices.Sort(values)
	return values[int(share*float64(len(values)))]
}
