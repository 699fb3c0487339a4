package compare

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/internal/analysis/infer"
	"github.com/perfnb/perfnb/internal/lists"
)

// sample is a series reduced to its units of replication.
type sample struct {
	// values holds one mean a process or, if within is set, the iterations of
	// the only process. A series known only by its summary has none.
	values []float64
	rounds []int
	within bool
	// mean is arithmetic, and variance is that of the mean, on df degrees of
	// freedom.
	mean, variance, df float64
	// resolution is the least standard deviation that the values may claim.
	resolution float64
}

// unknownDF stands for the degrees of freedom of an error that was published
// without its count. Being large, it gives the largest standard error.
const unknownDF = 1e6

// newSample reduces a series. In rounds, only processes count as replicates; a
// file with a single process has nothing but its iterations to offer.
func newSample(s *measure.Series, inRounds bool) sample {
	out := sample{resolution: resolution(s)}
	switch {
	case len(s.Processes) == 0 && s.Summary != nil:
		out.summarise(s.Summary, s.Metric)
		return out
	case len(s.Processes) == 1 && !inRounds && s.Processes[0].Counts == nil:
		if out.values, out.within = slices.Clip(s.Processes[0].Values), true; s.Metric.Negligible > 0 {
			out.values = slices.Clone(out.values) // Otherwise they are the set's own, and must not change.
		}
	default:
		out.values = lists.Map(s.Processes, measure.Process.Mean)
		if inRounds {
			out.rounds = lists.Map(s.Processes, func(p measure.Process) int { return p.Round })
		}
	}
	for i, v := range out.values {
		if math.Abs(v) < s.Metric.Negligible {
			out.values[i] = 0
		}
	}
	out.update()
	return out
}

// straddlesNegligible reports whether two series lie close together, but not both below the level
// that counts as zero. Zeroing only one of them would invent a difference.
func straddlesNegligible(a, b *measure.Series) bool {
	negligible := a.Metric.Negligible
	if negligible == 0 || a.Metric.Unit != b.Metric.Unit {
		return false
	}
	x, y := a.Score(), b.Score()
	return math.Abs(x-y) < negligible && max(x, y) >= negligible
}

// asMeasured returns a copy of a series in which no value counts as nothing.
func asMeasured(s *measure.Series) *measure.Series {
	raw := *s
	raw.Metric.Negligible, raw.Metric.Exact = 0, true
	return &raw
}

func (s *sample) summarise(summary *measure.Summary, metric measure.Metric) {
	s.within, s.mean = true, summary.Mean
	if summary.Confidence <= 0 || summary.Confidence >= 1 || summary.Samples == 1 {
		return
	}
	critical := distuv.UnitNormal.Quantile(0.5 + summary.Confidence/2)
	s.df = unknownDF
	if summary.Samples > 1 {
		s.df = float64(summary.Samples - 1)
		critical = infer.StudentT(1-summary.Confidence, s.df)
	}
	s.variance = max(square(summary.Error/critical), square(s.resolution)/float64(max(summary.Samples, 1)))
	if math.Abs(s.mean)+summary.Error < metric.Negligible {
		s.mean, s.variance = 0, 0
	}
}

// update derives the mean and its variance from the values.
func (s *sample) update() {
	n := float64(len(s.values))
	mean, variance := moments(s.values)
	s.mean, s.variance, s.df = mean, max(variance, square(s.resolution))/max(n, 1), max(n-1, 0)
}

func (s *sample) count() int { return int(s.df) + 1 }

// positive reports whether every replicate has a logarithm. The iterations of a
// single process need none: only their mean does.
func (s *sample) positive() bool {
	return s.mean > 0 && (s.within || slices.Min(s.values) > 0)
}

// scale changes the unit.
func (s *sample) scale(factor float64) {
	if factor != 1 {
		s.values = lists.Map(s.values, func(v float64) float64 { return v * factor })
	}
	s.mean, s.variance, s.resolution = s.mean*factor, s.variance*square(factor), s.resolution*factor
}

// invert turns a rate into a time, or back. The sample must be positive.
func (s *sample) invert() {
	slope := 1 / square(s.mean)
	s.resolution *= slope
	if s.within {
		s.values, s.mean, s.variance = nil, 1/s.mean, s.variance*square(slope)
		return
	}
	s.values = lists.Map(s.values, func(v float64) float64 { return 1 / v })
	s.update()
}

// keepCommonRounds drops from both samples the rounds that only one has.
func keepCommonRounds(a, b *sample) {
	if slices.Equal(a.rounds, b.rounds) {
		return
	}
	common := intersect(a.rounds, b.rounds)
	for _, s := range []*sample{a, b} {
		s.values, s.rounds = pick(s.values, s.rounds, common), common
		s.update()
	}
}

// intersect returns the rounds in both ascending lists.
func intersect(a, b []int) []int {
	return slices.DeleteFunc(slices.Clone(a), func(round int) bool {
		_, found := slices.BinarySearch(b, round)
		return !found
	})
}

// pick returns the values of the wanted rounds, all of which must be present.
func pick(values []float64, rounds, wanted []int) []float64 {
	if len(wanted) == len(rounds) {
		return values
	}
	return lists.Map(wanted, func(round int) float64 {
		at, _ := slices.BinarySearch(rounds, round)
		return values[at]
	})
}

// resolution returns the step of a series' timer: none for counts, the stated
// one, or else the last decimal place that any value uses.
func resolution(s *measure.Series) float64 {
	switch {
	case s.Metric.IsCount():
		return 0
	case s.Metric.Resolution > 0:
		return s.Metric.Resolution
	}
	perUnit := 1.0
	refine := func(v float64) bool {
		for v = math.Abs(v); v*perUnit < 1e9; perUnit *= 10 {
			if steps := v * perUnit; math.Abs(steps-math.Round(steps)) <= 1e-13*steps {
				return true
			}
		}
		return false // a value with this many digits was not rounded
	}
	if len(s.Processes) == 0 && s.Summary != nil && (!refine(s.Summary.Mean) || !refine(s.Summary.Error)) {
		return 0
	}
	for _, p := range s.Processes {
		for _, v := range p.Values {
			if !refine(v) {
				return 0
			}
		}
	}
	return 1 / perUnit
}

// Level is an estimate of one series' arithmetic mean, across processes.
type Level struct {
	Mean float64

	sampling
	variance float64
}

// Mean estimates the level of a series. The design is nil for a file.
func Mean(s *measure.Series, design *measure.Design) Level {
	x := newSample(s, design != nil)
	level := Level{Mean: x.mean, variance: x.variance, sampling: sampling{n: x.count(), df: x.df}}
	if design != nil {
		level.sampling = ofRounds(len(x.values), design)
	}
	return level
}

// Interval returns the level's interval at an error rate, such as 0.05.
func (l Level) Interval(alpha float64) Interval { return l.interval(l.critical(alpha), 1) }

func (l Level) interval(critical, shrink float64) Interval {
	if math.IsInf(critical, 1) {
		return Interval{math.Inf(-1), math.Inf(1)}
	}
	reach := critical * math.Sqrt(l.variance*shrink)
	return Interval{l.Mean - reach, l.Mean + reach}
}

// Forecast is like [Estimate.Forecast].
func (l Level) Forecast(alpha float64, settles func(Interval) bool) int {
	return l.forecast(func(n int) bool {
		s, shrink := l.grown(n)
		return settles(l.interval(s.critical(alpha), shrink))
	})
}
