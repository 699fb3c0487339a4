package compare

import (
	"math"

	"github.com/perfnb/perfnb/analysis/measure"
)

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
