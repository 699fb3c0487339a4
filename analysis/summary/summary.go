// Package summary describes a set of measurements on its own, with nothing to
// compare it with.
package summary

import (
	"slices"

	"github.com/perfnb/perfnb/analysis/compare"
	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/analysis/infer"
	"github.com/perfnb/perfnb/internal/analysis/show"
)

const alpha = 0.05

// Summary describes every series of a set. Its JSON is what `perfnb show
// --json` prints.
type Summary struct {
	Name        string            `json:"name"`
	Source      string            `json:"source"`
	Rows        []Row             `json:"rows"`
	Environment []measure.Fact    `json:"environment"`
	Warnings    []measure.Warning `json:"warnings"`

	set *measure.Set
}

// Row describes one metric of one benchmark on one arm. Its numbers are in Unit,
// and unknown where the data cannot give them.
type Row struct {
	Name    string            `json:"name"`
	Params  map[string]string `json:"params"`
	Arm     string            `json:"arm"`
	Metric  string            `json:"metric"`
	Primary bool              `json:"primary"`
	Unit    string            `json:"unit"`
	// Mean is the measuring tool's own figure, which is a total if Summed is set.
	Mean      report.Number `json:"mean"`
	Summed    bool          `json:"summed"`
	Processes report.Number `json:"processes"`
	Samples   report.Number `json:"samples"`
	// Low and High bound the mean of process means at 95%. They take at least
	// two processes.
	Low  report.Number `json:"low"`
	High report.Number `json:"high"`
	// PooledError is the half-width of JMH's 99.9% interval. Min to Max describe all iterations.
	// Between and Within are standard deviations between processes and within one.
	PooledError report.Number `json:"pooled_error"`
	Min         report.Number `json:"min"`
	Median      report.Number `json:"median"`
	P90         report.Number `json:"p90"`
	P99         report.Number `json:"p99"`
	Max         report.Number `json:"max"`
	Between     report.Number `json:"sd_between"`
	Within      report.Number `json:"sd_within"`
}

// New describes a set.
func New(set *measure.Set) *Summary {
	s := &Summary{
		Name: set.Name, Source: set.Source, Rows: []Row{}, set: set,
		Environment: append([]measure.Fact{}, set.Environment...), Warnings: Warnings(set),
	}
	unbounded := slices.ContainsFunc(set.Warnings, func(w measure.Warning) bool { return w.Code == "no-process-column" })
	for _, row := range set.Rows {
		for _, series := range show.Series(set, &row) {
			if len(series.Processes) > 0 || series.Summary != nil {
				r := describe(row.ID, &series, set.Design)
				r.Primary = r.Primary && !row.Ruler
				if unbounded && r.Processes == 1 {
					r.Processes = report.Unknown()
				}
				s.Rows = append(s.Rows, r)
			}
		}
	}
	return s
}

// Warnings returns a set's own, and one for each failure that they do not tell of. A
// reader warns of a file's failures, and an experiment only records them.
func Warnings(set *measure.Set) []measure.Warning {
	warnings := append([]measure.Warning{}, set.Warnings...)
	if set.Design == nil {
		return warnings
	}
	add := func(message string) {
		warnings = append(warnings, measure.Warning{Code: "failed-run", Message: message + ".", Remedy: "Mend the failure and measure again."})
	}
	for _, f := range set.Failures() {
		add(f.Command + ": " + f.Cause())
	}
	for _, row := range set.Omitted(measure.Missing, measure.Broken) {
		add(row.String() + " " + row.Omission.Detail)
	}
	return warnings
}

func describe(id measure.ID, s *measure.Series, design *measure.Design) Row {
	d := infer.Describe(s)
	r := Row{
		Name: id.Name, Params: id.Params, Arm: s.Arm, Metric: s.Metric.Name, Primary: s.Metric.Primary, Unit: s.Metric.Unit,
		Mean: report.Number(s.Score()), Summed: s.Metric.Summed, Processes: count(len(s.Processes)), Samples: count(s.Samples()),
		Low: report.Unknown(), High: report.Unknown(), PooledError: report.Number(d.PooledError),
		Min: report.Number(d.Min), Median: report.Number(d.Median), P90: report.Number(d.P90), P99: report.Number(d.P99), Max: report.Number(d.Max),
		Between: report.Number(d.Between), Within: report.Number(d.Within),
	}
	if r.Params == nil {
		r.Params = map[string]string{}
	}
	if own := s.Summary; own != nil {
		// A log has rounded iterations, and in sample mode only their means.
		if own.Confidence == 0.999 {
			r.PooledError = report.Number(own.Error)
		}
		r.Samples = count(max(own.Samples, s.Samples()))
	}
	if s.Metric.Summed {
		r.PooledError = report.Unknown()
	} else if len(s.Processes) > 1 {
		interval := compare.Mean(s, design).Interval(alpha)
		r.Low, r.High = report.Number(interval.Low), report.Number(interval.High)
	}
	return r
}

func count(n int) report.Number {
	if n == 0 {
		return report.Unknown()
	}
	return report.Number(n)
}
