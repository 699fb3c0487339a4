// Package steady finds out whether, when and at what speed a process settles,
// after Barrett, Bolz-Tereick, Killick, Mount and Tratt, "Virtual Machine Warmup
// Blows Hot and Cold" (OOPSLA 2017).
//
// [Analyze] classifies every process of a set of measurements.
package steady

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/perfnb/perfnb/internal/lists"
)

// Class is the shape of one process's curve.
type Class string

// The classes.
const (
	// Flat is a process that ran at one speed throughout.
	Flat Class = "flat"
	// Warmup is a process that settled at its best speed.
	Warmup Class = "warmup"
	// Slowdown is a process that settled, but had been faster before.
	Slowdown Class = "slowdown"
	// NoSteadyState is a process whose speed changed in its last quarter.
	NoSteadyState Class = "no steady state"
)

const (
	defaultTolerance = 0.05
	// A departure from a level is a spike, not a change, if it lasts for at most
	// briefShare of the series and all such departures for at most spikeShare.
	briefShare = 0.01
	spikeShare = 0.05
	// spikeFactor is how many times the steady level an iteration must take to
	// be counted as a spike.
	spikeFactor = 2
	// veryShort is the length below which changepoints alone miss too much.
	veryShort = 20
)

// Options adjusts the analysis. The zero value gives the defaults.
type Options struct {
	// KeepOutliers segments the series as it is, with nothing set aside.
	KeepOutliers bool `json:"keep_outliers,omitempty"`
	// Tolerance is the fraction within which two segments' levels are equal.
	// 0 means 0.05.
	Tolerance float64 `json:"tolerance,omitempty"`
}

func (o Options) tolerance() float64 { return cmp.Or(o.Tolerance, defaultTolerance) }

// equal reports whether two levels lie within the tolerance of each other.
func (o Options) equal(a, b float64) bool {
	return math.Abs(a-b) <= o.tolerance()*min(math.Abs(a), math.Abs(b))
}

// classification is what one process's times show. Iterations are counted from 1, and the
// fields are as in [Series], but with no steady state SteadyFrom is 0 and Level is NaN.
type classification struct {
	Class    Class
	Segments []segment
	// Outliers lists the iterations that were set aside before segmenting.
	Outliers                    []int
	SteadyFrom, Reached, Spikes int
	Level                       float64
}

// segment is a stretch of iterations with one mean and one variance.
type segment struct {
	First, Last int
	// Level is the mean without the outliers, and without the fastest and the
	// slowest tenth: a few spikes should not make two segments differ.
	Level float64
}

func (s segment) length() int { return s.Last - s.First + 1 }

// classify segments one process's times, which must be finite, and says whether
// and where they settle. A series with no times has no steady state.
func classify(times []float64, options Options) classification {
	c := classification{Class: NoSteadyState, Level: math.NaN()}
	if len(times) == 0 {
		return c
	}
	if !options.KeepOutliers {
		c.Outliers = findOutliers(times)
	}
	c.Segments = segments(times, c.Outliers, options)
	first, level := settle(c.Segments, len(times), options)
	from := c.Segments[first].First
	c.Reached = from
	for _, s := range slices.Backward(c.Segments[:first]) {
		if options.equal(s.Level, level) && !brief(s.length(), len(times)) {
			c.Reached = s.First
		}
	}
	if held := len(times) - from + 1; first > 0 && (4*held < len(times) || held < minSegment) {
		return c
	}
	if last := c.Segments[len(c.Segments)-1]; !brief(last.length(), len(times)) && drifting(times[last.First-1:], options) {
		return c
	}
	c.Class, c.SteadyFrom, c.Level = Flat, from, level
	if first > 0 {
		c.Class = Warmup
	}
	// A few lucky iterations do not make a slowdown, unless they came first.
	faster := 0
	for i, s := range c.Segments[:first] {
		if s.Level < level && !options.equal(s.Level, level) {
			if faster += s.length(); i == 0 || !brief(faster, len(times)) {
				c.Class = Slowdown
			}
		}
	}
	c.Spikes = len(lists.Filter(times[from-1:], func(t float64) bool { return t > spikeFactor*level }))
	return c
}

func brief(length, n int) bool { return float64(length) <= briefShare*float64(n) }

// segments cuts the series without its outliers, and numbers the segments by
// the whole series. An outlier between two segments goes to the later one.
func segments(times []float64, outliers []int, options Options) []segment {
	kept := make([]float64, 0, len(times))
	iterations := make([]int, 0, len(times))
	for i, t := range times {
		if len(outliers) > 0 && outliers[0] == i+1 {
			outliers = outliers[1:]
			continue
		}
		kept, iterations = append(kept, t), append(iterations, i+1)
	}
	ends := segmentEnds(kept)
	if len(times) < veryShort {
		ends = splitLeading(kept, ends, options)
	}
	var found []segment
	start, first := 0, 1
	for _, end := range ends {
		part := kept[start:end]
		slices.Sort(part)
		trim := len(part) / 10
		found = append(found, segment{First: first, Last: iterations[end-1], Level: stat.Mean(part[trim:len(part)-trim], nil)})
		start, first = end, iterations[end-1]+1
	}
	found[len(found)-1].Last = len(times)
	return found
}

// splitLeading cuts iterations off the front of the last segment while each is slower,
// or faster, than all that follow by more than the tolerance. In a very short
// series the penalty hides even a plain trend.
func splitLeading(times []float64, ends []int, options Options) []int {
	n, start := len(times), 0
	ends = ends[:len(ends)-1]
	if len(ends) > 0 {
		start = ends[len(ends)-1]
	}
	for i := start; i < n-1; i++ {
		closest := max(slices.Min(times[i+1:]), min(times[i], slices.Max(times[i+1:])))
		if options.equal(times[i], closest) {
			break
		}
		ends = append(ends, i+1)
	}
	return append(ends, n)
}

// settle walks back from the end while segments equal the last one, stepping
// over brief departures. It returns the earliest such segment and their mean.
func settle(segments []segment, n int, options Options) (first int, level float64) {
	// The level to compare with is that of the segment that holds most of the end.
	tail := n - int(spikeShare*float64(n))
	share := func(s segment) int { return s.Last - max(s.First, tail) }
	final := slices.MaxFunc(segments, func(a, b segment) int { return share(a) - share(b) })
	first = len(segments) - 1
	var sum, count float64
	away, allAway := 0, 0
	for i, s := range slices.Backward(segments) {
		if options.equal(s.Level, final.Level) {
			first, away = i, 0
			sum, count = sum+s.Level*float64(s.length()), count+float64(s.length())
			continue
		}
		away, allAway = away+s.length(), allAway+s.length()
		if !brief(away, n) || float64(allAway) > spikeShare*float64(n) {
			break
		}
	}
	if count == 0 {
		return first, segments[first].Level
	}
	return first, sum / count
}

const (
	// A last segment of these lengths is checked for drift. A longer one that
	// drifted would have paid the penalty for a cut.
	minDrifting, maxDrifting = 6, 100
	// driftAlpha is the chance allowed for seeing drift in independent noise.
	driftAlpha = 0.001
)

// drifting reports whether a segment's times were still moving at its end. The
// penalty leaves some 30 points uncut however steeply they fall, since the slope
// passes for variance. So this fits a line, whose ends must lie beyond the
// tolerance from its middle, and which the second half must go on following.
func drifting(times []float64, options Options) bool {
	n := len(times)
	if n < minDrifting || n > maxDrifting {
		return false
	}
	at := floats.Span(make([]float64, n), 0, float64(n-1))
	start, slope := stat.LinearRegression(at, times, nil, false)
	if slope == 0 || options.equal(start, stat.Mean(times, nil)) {
		return false
	}
	_, late := stat.LinearRegression(at[n/2:], times[n/2:], nil, false)
	r, freedom := stat.Correlation(at, times, nil), float64(n-2)
	t := math.Abs(r) * math.Sqrt(freedom/max(1-r*r, 1e-12))
	return late/slope >= 0.5 && t > distuv.StudentsT{Sigma: 1, Nu: freedom}.Quantile(1-driftAlpha/2)
}
