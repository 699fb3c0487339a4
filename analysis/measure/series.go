package measure

import (
	"strings"

	"github.com/perfnb/perfnb/internal/lists"
)

// Metric describes a measured quantity.
type Metric struct {
	// Name is unique in its row, such as "time" or "gc.alloc.rate.norm".
	Name string `json:"name"`
	// Unit is spelt as the harness or the file spells it, such as "ops/ms".
	Unit string `json:"unit"`
	// Primary marks the metric that the benchmark exists to measure.
	Primary bool `json:"primary,omitempty"`
	// HigherIsBetter is set for throughputs. Costs leave it false.
	HigherIsBetter bool `json:"higher_is_better,omitempty"`
	// Neutral marks a metric for which neither direction is an improvement,
	// such as a collection count in a fixed time. It changes but is never slower.
	Neutral bool `json:"neutral,omitempty"`
	// DirectionUnknown marks a neutral metric whose file does not say which way is
	// better. No claim that every row is no worse can pass over it.
	DirectionUnknown bool `json:"direction_unknown,omitempty"`
	// Exact marks a count, whose repeated equal values are really equal.
	Exact bool `json:"exact,omitempty"`
	// Summed marks a metric that its harness adds up over iterations.
	Summed bool `json:"summed,omitempty"`
	// Resolution is the smallest step of the timer, in Unit. When it is 0 the
	// analysis infers it from the digits of the values.
	Resolution float64 `json:"resolution,omitempty"`
	// Negligible is an absolute amount, in Unit, that counts as nothing: JMH's
	// own overhead makes an allocation-free benchmark read a little over 0 B/op.
	Negligible float64 `json:"negligible,omitempty"`
}

// IsCount reports whether the metric counts something, and so owes nothing to the host's speed.
func (m Metric) IsCount() bool { return m.Exact || m.Negligible > 0 }

// Series is one metric of one row on one arm.
type Series struct {
	Metric    Metric    `json:"metric"`
	Arm       string    `json:"arm"`
	Processes []Process `json:"processes,omitempty"`
	// Summary is the tool's own result, where the file gives one. A summary
	// table gives nothing else.
	Summary *Summary `json:"summary,omitempty"`
	// Lost counts the values that a file lacks or gives as NaN or infinity. The
	// others then decide nothing, since the lost ones may be the slowest.
	Lost int `json:"lost,omitempty"`
}

// Process is the iterations of one operating-system process.
type Process struct {
	// Round pairs processes across arms. It is 0 in imported files.
	Round int `json:"round,omitempty"`
	// Values holds at least one measured iteration, in run order.
	Values []float64 `json:"values"`
	// Counts, when present, makes Values a histogram: each occurred so often.
	Counts []float64 `json:"counts,omitempty"`
	// Warmup holds the iterations before Values. No estimate uses them.
	Warmup []float64 `json:"warmup,omitempty"`
	// Events holds what the runtime logged meanwhile, such as compilations.
	Events []Event `json:"events,omitempty"`
	// Censored marks a process that was too short to measure the metric, as
	// when it never reached a steady state. Its Values are placeholders, and decide
	// no hypothesis.
	Censored bool `json:"censored,omitempty"`
}

// Event is something that happened inside a measured process.
type Event struct {
	// At is when, on a scale that the harness documents.
	At     float64 `json:"at"`
	Kind   string  `json:"kind"`
	Name   string  `json:"name,omitempty"`
	Detail string  `json:"detail,omitempty"`
}

// Reading is one metric as one process measured it. The fields after Metric are
// those of [Process].
type Reading struct {
	Metric   Metric    `json:"metric"`
	Values   []float64 `json:"values"`
	Counts   []float64 `json:"counts,omitempty"`
	Warmup   []float64 `json:"warmup,omitempty"`
	Events   []Event   `json:"events,omitempty"`
	Censored bool      `json:"censored,omitempty"`
}

// Summary is a mean with an error, as a tool or a publication states it.
type Summary struct {
	Mean float64 `json:"mean"`
	// Error is the half-width of a t interval at Confidence (0.999 for JMH) on
	// Samples values. Confidence is 0 when no error was given.
	Error      float64 `json:"error,omitempty"`
	Confidence float64 `json:"confidence,omitempty"`
	Samples    int     `json:"samples,omitempty"`
}

// Samples returns how many iterations the process measured.
func (p Process) Samples() int {
	if p.Counts == nil {
		return len(p.Values)
	}
	total := 0.0
	for _, c := range p.Counts {
		total += c
	}
	return int(total)
}

// Mean returns the arithmetic mean of the iterations: the process's value.
func (p Process) Mean() float64 {
	// Summing offsets from the first value keeps a constant series constant.
	first, sum := p.Values[0], 0.0
	for i, v := range p.Values {
		if p.Counts != nil {
			sum += (v - first) * p.Counts[i]
		} else {
			sum += v - first
		}
	}
	return first + sum/float64(p.Samples())
}

// Samples returns how many iterations the series holds or summarises.
func (s *Series) Samples() int {
	if len(s.Processes) == 0 && s.Summary != nil {
		return s.Summary.Samples
	}
	return lists.Sum(s.Processes, Process.Samples)
}

// Censored returns how many of the series' processes are censored.
func (s *Series) Censored() int {
	return len(lists.Filter(s.Processes, func(p Process) bool { return p.Censored }))
}

// Score returns the figure that the measuring tool itself reports: its summary
// if it gave one, otherwise the mean of all iterations, or their sum for a
// summed metric. Comparisons use process means instead.
func (s *Series) Score() float64 {
	if s.Summary != nil {
		return s.Summary.Mean
	}
	sum := lists.Sum(s.Processes, func(p Process) float64 { return p.Mean() * float64(p.Samples()) })
	if s.Metric.Summed {
		return sum
	}
	return sum / float64(s.Samples())
}

type dimension struct {
	kind  string
	scale float64
}

var dimensions = map[string]dimension{
	"ps": {"s", 1e-12}, "ns": {"s", 1e-9}, "us": {"s", 1e-6}, "µs": {"s", 1e-6}, "μs": {"s", 1e-6}, "ms": {"s", 1e-3},
	"s": {"s", 1}, "sec": {"s", 1}, "second": {"s", 1}, "seconds": {"s", 1},
	"min": {"s", 60}, "hr": {"s", 3600}, "day": {"s", 86400},
	"B": {"B", 1}, "byte": {"B", 1}, "bytes": {"B", 1}, "kB": {"B", 1e3}, "KB": {"B", 1e3}, "MB": {"B", 1e6}, "GB": {"B", 1e9},
	"KiB": {"B", 1 << 10}, "MiB": {"B", 1 << 20}, "GiB": {"B", 1 << 30},
	// A plain "ms" is the time of one operation, so it converts to "ns/op".
	"": {"op", 1}, "op": {"op", 1}, "ops": {"op", 1},
}

func parseUnit(unit string) (top, bottom dimension) {
	parse := func(name string) dimension {
		if d, ok := dimensions[name]; ok {
			return d
		}
		return dimension{name, 1}
	}
	over, under, _ := strings.Cut(unit, "/")
	return parse(over), parse(under)
}

// Convert returns the factor that turns a value in one unit into another, such
// as 1000 from "us/op" to "ns/op", and whether the units measure the same thing.
func Convert(from, to string) (factor float64, ok bool) {
	if from == to {
		return 1, true
	}
	fromTop, fromBottom := parseUnit(from)
	toTop, toBottom := parseUnit(to)
	if fromTop.kind != toTop.kind || fromBottom.kind != toBottom.kind {
		return 0, false
	}
	return (fromTop.scale / toTop.scale) / (fromBottom.scale / toBottom.scale), true
}

// Invert returns a unit's reciprocal, such as "ms/ops" for "ops/ms".
func Invert(unit string) string {
	top, bottom, _ := strings.Cut(unit, "/")
	return bottom + "/" + top
}
