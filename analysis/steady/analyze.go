package steady

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/analysis/show"
	"github.com/perfnb/perfnb/internal/lists"
)

// Analysis is the warm-up of every process in a set.
type Analysis struct {
	Benchmarks []Benchmark       `json:"benchmarks"`
	Series     []Series          `json:"series"`
	Warnings   []measure.Warning `json:"warnings,omitempty"`

	set     *measure.Set
	options Options
}

// Series is one process's curve. Iterations count from 1 and include those that
// the harness called warm-up. Speeds are times: a throughput is inverted.
type Series struct {
	// Name is the benchmark's, with its arm if the set has several.
	Name string `json:"name"`
	// Process counts the benchmark's processes, or the experiment's rounds, from 0.
	Process     int    `json:"process"`
	Class       Class  `json:"class"`
	Unit        string `json:"unit"`
	Iterations  int    `json:"iterations"`
	SegmentEnds []int  `json:"segment_ends"`
	Outliers    int    `json:"outliers"`
	// First is the time of the first iteration.
	First float64 `json:"first"`
	// Reached is the iteration from which the process first held its last speed for more
	// than a moment, even if it left that speed again.
	Reached int `json:"reached"`
	// SteadyFrom is the steady state's first iteration, SteadyLevel its mean time, and Spikes
	// counts its iterations that took over twice that. All are unknown without a steady state.
	SteadyFrom  report.Number `json:"steady_from"`
	SteadyLevel report.Number `json:"steady_level"`
	Spikes      report.Number `json:"spikes"`
	// SteadySeconds is the time before the steady state. It is also unknown if
	// the data does not say how long iterations took.
	SteadySeconds report.Number `json:"steady_seconds"`
	Steps         []Step        `json:"steps,omitempty"`
	Events        []Event       `json:"events,omitempty"`

	times, ends []float64
	segments    []segment
	// logged is set if a compiler's log was kept, though it may be empty.
	logged bool
}

// Benchmark sums up the processes of one row on one arm.
type Benchmark struct {
	Name    string        `json:"name"`
	Unit    string        `json:"unit"`
	Classes map[Class]int `json:"classes"`
	// Consistent is set if all the processes have one class.
	Consistent bool `json:"consistent"`
	// First is the median time of the first iteration.
	First float64 `json:"first"`
	// SteadyFrom, SteadySeconds and SteadyLevel are medians over the processes
	// that have a steady state, and LowestLevel and HighestLevel the extremes.
	SteadyFrom    report.Number `json:"steady_from"`
	SteadySeconds report.Number `json:"steady_seconds"`
	SteadyLevel   report.Number `json:"steady_level"`
	LowestLevel   report.Number `json:"lowest_level"`
	HighestLevel  report.Number `json:"highest_level"`

	series []Series
}

// fewIterations is the length below which a class says little.
const fewIterations = 50

// Analyze classifies each process of a set's primary metrics. Histograms and
// summaries have no order, and are left out.
func Analyze(set *measure.Set, options Options) *Analysis {
	a := &Analysis{set: set, options: options, Benchmarks: []Benchmark{}, Series: []Series{}}
	if set.Design == nil { // A file's doubts are shown nowhere else.
		a.Warnings = slices.Clone(set.Warnings)
	}
	for _, row := range set.Rows {
		for _, s := range show.Series(set, &row) {
			if row.Ruler || !s.Metric.Primary {
				continue
			}
			name := show.Label(set, &row, &s)
			if slices.ContainsFunc(row.Series, func(o measure.Series) bool { return o.Metric.Primary && o.Arm == s.Arm && o.Metric != s.Metric }) {
				name += " (" + s.Metric.Name + ")"
			}
			a.add(name, &s)
		}
	}
	for _, series := range lists.Group(a.Series, func(s Series) string { return s.Name }) {
		a.Benchmarks = append(a.Benchmarks, summarize(series))
	}
	if slices.ContainsFunc(a.Series, func(s Series) bool { return s.Iterations < fewIterations }) {
		a.Warnings = append(a.Warnings, measure.Warning{
			Code:    "short-series",
			Message: fmt.Sprintf("Some processes have fewer than %d iterations. Only large changes show in so few, so flat may mean too short to tell.", fewIterations),
			Remedy:  "Record several hundred short iterations, from the very first.",
		})
	}
	return a
}

func (a *Analysis) add(name string, s *measure.Series) {
	var series []Series
	for i, p := range s.Processes {
		if one, ok := Process(s.Metric, p, a.options); ok {
			one.Name, one.Process = name, cmp.Or(p.Round, i+1)-1
			series = append(series, one)
		}
	}
	if len(series) < len(s.Processes) || len(series) == 0 {
		a.Warnings = append(a.Warnings, measure.Warning{
			Code:    "no-curve",
			Message: name + " was left out, wholly or in part: it is a histogram or a summary, or has a throughput of zero.",
			Remedy:  "Record each iteration's average time, as JMH does with -bm avgt.",
		})
	}
	a.Series = append(a.Series, series...)
}

// Process analyses one process. It reports false if the process has no times
// in run order.
func Process(metric measure.Metric, p measure.Process, options Options) (Series, bool) {
	times, unit := slices.Concat(p.Warmup, p.Values), metric.Unit
	if p.Counts != nil || len(times) == 0 || (metric.HigherIsBetter && slices.Min(times) <= 0) {
		return Series{}, false
	}
	if metric.HigherIsBetter {
		unit = strings.Replace(measure.Invert(unit), "/ops", "/op", 1)
		times = lists.Map(times, func(rate float64) float64 { return 1 / rate })
	}
	// Reports can rescale seconds, but not JMH's minutes.
	if factor, ok := measure.Convert(unit, "s/op"); ok && factor > 1 {
		unit = "s" + unit[strings.IndexByte(unit+"/", '/'):]
		floats.Scale(factor, times)
	}
	c, unknown := classify(times, options), report.Unknown()
	s := Series{
		Class: c.Class, Unit: unit, Iterations: len(times), Outliers: len(c.Outliers), First: times[0], Reached: c.Reached,
		SteadyFrom: unknown, SteadyLevel: unknown, Spikes: unknown, SteadySeconds: unknown,
		times: times, ends: clock(times, unit, p.Events), segments: c.Segments,
		logged: slices.ContainsFunc(p.Events, func(e measure.Event) bool { return e.Kind == IterationEnd && e.Detail == Logged }),
	}
	s.SegmentEnds = lists.Map(c.Segments, func(s segment) int { return s.Last })
	s.Events = place(p.Events, s.ends)
	s.Steps = findSteps(times, c.Segments, s.Events, options)
	if c.SteadyFrom > 0 {
		s.SteadyFrom, s.SteadyLevel, s.Spikes = report.Number(c.SteadyFrom), report.Number(c.Level), report.Number(c.Spikes)
		s.SteadySeconds = s.began(c.SteadyFrom)
	}
	return s, true
}

// began returns when an iteration began, in seconds.
func (s *Series) began(iteration int) report.Number {
	switch {
	case s.ends == nil:
		return report.Unknown()
	case iteration == 1:
		return 0
	}
	return report.Number(s.ends[iteration-2])
}

func summarize(series []Series) Benchmark {
	over := func(p float64, field func(Series) report.Number) report.Number {
		known := lists.Filter(lists.Map(series, field), report.Number.Known)
		if known == nil {
			return report.Unknown()
		}
		slices.Sort(known)
		return quantile(known, p)
	}
	level := func(s Series) report.Number { return s.SteadyLevel }
	b := Benchmark{
		Name: series[0].Name, Unit: series[0].Unit, Classes: map[Class]int{}, series: series,
		First:         float64(over(0.5, func(s Series) report.Number { return report.Number(s.First) })),
		SteadyFrom:    over(0.5, func(s Series) report.Number { return s.SteadyFrom }),
		SteadySeconds: over(0.5, func(s Series) report.Number { return s.SteadySeconds }),
		SteadyLevel:   over(0.5, level), LowestLevel: over(0, level), HighestLevel: over(1, level),
	}
	for _, s := range series {
		b.Classes[s.Class]++
	}
	b.Consistent = len(b.Classes) == 1
	return b
}
