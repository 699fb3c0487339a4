// Package jmhresult holds what the runners of JMH and the readers of its formats
// share: how modes and secondary results become metrics, and benchmarks become rows.
package jmhresult

import (
	"math"
	"strconv"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/internal/lists"
	"github.com/perfnb/perfnb/internal/textfile"
	"github.com/perfnb/perfnb/runners/internal/collect"
)

// Confidence is the level of all of JMH's intervals.
const Confidence = 0.999

// Run is one benchmark, with one choice of parameters, in one mode.
type Run struct {
	measure.ID
	Mode string
	// Threads, JDK and Options are empty where the format does not give them.
	Threads, JDK, Options string
	// IterationTime is as JMH prints it, such as "10 s", or empty.
	IterationTime string
	Results       []*Result
}

// Result is the primary result of a run, which has no label, or a secondary one.
type Result struct {
	Label, Unit string
	Forks       []measure.Process
	Summary     *measure.Summary
	// Step is the place value of the last printed digit, or 0 if none was lost.
	Step float64
}

// Summarize returns JMH's own result, or nil if the score is not finite.
func Summarize(score, scoreError float64, samples int) *measure.Summary {
	if !textfile.Finite(score) {
		return nil
	}
	summary := &measure.Summary{Mean: score, Samples: max(samples, 0)}
	if textfile.Finite(scoreError) && scoreError >= 0 && samples > 1 {
		summary.Error, summary.Confidence = scoreError, Confidence
	}
	return summary
}

// Table gathers the lines of a summary table into runs.
type Table struct{ Runs []*Run }

// Add takes a line of the table. A secondary result joins the run above it.
func (t *Table) Add(line Run, result *Result) {
	if n := len(t.Runs); n > 0 && result.Label != "" {
		if last := t.Runs[n-1]; last.Mode == line.Mode && last.Threads == line.Threads && last.Key() == line.Key() {
			last.Results = append(last.Results, result)
			return
		}
	}
	line.Results = []*Result{result}
	t.Runs = append(t.Runs, &line)
}

// ModeParam names the parameter that tells a benchmark's modes apart, given the
// benchmark's own.
func ModeParam(own map[string]string) string {
	if _, taken := own["mode"]; taken {
		return "jmh.mode"
	}
	return "mode"
}

// Collect adds runs to a builder. A benchmark with several modes has a row for
// each, as it has when it is measured.
func Collect(b *collect.Builder, runs []*Run) {
	options := map[string]string{"": ""}
	for _, run := range runs {
		if _, ok := options[run.Options]; !ok {
			options[run.Options] = strconv.Itoa(len(options))
		}
	}
	occurrences := collect.Occurrences{}
	var censored []string
	unknownLength := false
	for _, run := range runs {
		b.Fact("JDK", run.JDK)
		b.Fact("JVM options", run.Options)
		b.Fact("Threads", run.Threads)
		key := collect.Key{ID: run.ID, Setup: map[string]string{"JDK": run.JDK, "JVM options": options[run.Options]}}
		key.Context = map[string]string{ModeParam(run.Params): run.Mode}
		if run.Threads != "" {
			key.Context["thread count"] = run.Threads
		}
		tabled := len(run.Results) > 0 && len(run.Results[0].Forks) == 0
		if run.censorOverhead() {
			censored, unknownLength = append(censored, run.String()), unknownLength || run.IterationTime == ""
		}
		primaryUnit := ""
		for _, result := range run.Results {
			if result.Label == "" {
				primaryUnit = result.Unit
			}
			if tabled {
				// A table does not say what differs between lines of one
				// name: often they are a "before" and an "after".
				key.Setup = occurrences.Next(run.Key() + " " + run.Mode + " " + run.Threads + " " + result.Label)
			}
			s := result.series(run.Mode, primaryUnit)
			if s.Metric.Primary && len(s.Processes) == 0 && s.Summary == nil {
				s.Processes = collect.Single(math.NaN())
				b.Add(key, s)
				break
			}
			b.Add(key, s)
		}
	}
	if len(censored) > 0 {
		w := OverheadWarning(censored)
		if unknownLength {
			w.Remedy = "A table does not say how long the iterations were. Give JMH's JSON or its whole log, and if need be lengthen them with -r."
		}
		b.Warn(w.Code, w.Message, w.Remedy)
	}
}

func (r *Result) series(mode, primaryUnit string) measure.Series {
	s := measure.Series{Metric: metric(mode, r.Label, r.Unit, primaryUnit), Summary: r.Summary}
	s.Metric.Resolution = r.Step
	s.Processes = lists.Filter(r.Forks, func(fork measure.Process) bool { return len(fork.Values) > 0 })
	if s.Metric.Summed && s.Summary != nil {
		s.Summary.Error, s.Summary.Confidence = 0, 0
	}
	return s
}

// WarnNotForked records that a benchmark ran with forks: 0.
func WarnNotForked(b *collect.Builder) {
	b.Warn("not-forked", "Benchmarks ran with forks: 0, in the harness's own JVM, so each has one process and may be affected by the others.",
		"Run JMH with -f 5 or more.")
}
