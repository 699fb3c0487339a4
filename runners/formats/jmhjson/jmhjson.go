// Package jmhjson reads the JSON that JMH writes with -rf json.
package jmhjson

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/internal/lists"
	"github.com/perfnb/perfnb/internal/textfile"
	"github.com/perfnb/perfnb/runners/internal/collect"
	"github.com/perfnb/perfnb/runners/internal/jmhresult"
)

type benchmark struct {
	JMHVersion, JDKVersion, VMName string
	JVMArgs                        []string
	Benchmark, Mode                string
	Threads, Forks                 textfile.Int
	MeasurementIterations          textfile.Int
	MeasurementTime                string
	Params                         map[string]string
	PrimaryMetric                  *result
	SecondaryMetrics               map[string]*result
}

type result struct {
	Score, ScoreError *textfile.Float
	ScoreUnit         string
	// RawData is indexed by fork and iteration. So is RawDataHistogram, and
	// then by bucket: a value and its count.
	RawData          [][]textfile.Float
	RawDataHistogram [][][][2]textfile.Float
}

// Parse reads a result file. Each fork is a process, and JMH's own score and
// error are each series' summary. A benchmark that has fewer forks or
// iterations than it was asked for is left out and becomes a failed check.
func Parse(data []byte) (*measure.Set, error) {
	files, err := textfile.JSON[[]benchmark](data)
	if err != nil {
		return nil, err
	}
	b := collect.New("JMH JSON")
	var runs []*jmhresult.Run
	for i, bench := range slices.Concat(files...) {
		if bench.Benchmark == "" || bench.PrimaryMetric == nil || !jmhresult.IsMode(bench.Mode) {
			return nil, fmt.Errorf(`entry %d lacks a "benchmark", a "primaryMetric" or a known "mode"; use the file as JMH wrote it`, i+1)
		}
		run := bench.run()
		if lack := bench.missingResults(); lack != "" {
			b.Fail(run.String(), lack+", so it failed part-way and is left out", "Look for the exception in JMH's log, and run it again with -foe true.")
			continue
		}
		if bench.Forks == 0 {
			jmhresult.WarnNotForked(b)
		}
		b.Fact("JMH", bench.JMHVersion)
		b.Fact("JVM", bench.VMName)
		runs = append(runs, run)
	}
	jmhresult.Collect(b, runs)
	return b.Set()
}

// iterations returns how many iterations each fork recorded.
func (r *result) iterations() []int {
	return append(lists.Map(r.RawData, func(fork []textfile.Float) int { return len(fork) }),
		lists.Map(r.RawDataHistogram, func(fork [][][2]textfile.Float) int { return len(fork) })...)
}

func (b *benchmark) missingResults() string {
	forks := b.PrimaryMetric.iterations()
	if len(forks) > 0 && len(forks) < int(b.Forks) {
		return fmt.Sprintf("only %d of its %d forks gave results", len(forks), b.Forks)
	}
	for i, count := range forks {
		if count < int(b.MeasurementIterations) {
			return fmt.Sprintf("fork %d has only %d of its %d iterations", i+1, count, b.MeasurementIterations)
		}
	}
	return ""
}

func (b *benchmark) run() *jmhresult.Run {
	run := &jmhresult.Run{
		ID: measure.ID{Name: b.Benchmark, Params: b.Params}, Mode: b.Mode,
		JDK: b.JDKVersion, Options: strings.Join(b.JVMArgs, " "), IterationTime: b.MeasurementTime,
	}
	if b.Threads > 0 {
		run.Threads = strconv.Itoa(int(b.Threads))
	}
	// With -Djmh.json.rawData=false the count must be worked out.
	planned := 0
	if b.Mode != "sample" {
		planned = int(max(b.Forks, 1) * b.MeasurementIterations)
	}
	run.Results = append(run.Results, b.PrimaryMetric.read("", nil, planned))
	iterations := b.PrimaryMetric.iterations()
	for _, label := range slices.Sorted(maps.Keys(b.SecondaryMetrics)) {
		secondary := b.SecondaryMetrics[label]
		if label = jmhresult.Label(b.Benchmark, label); secondary != nil && label != "" {
			// External profilers, such as perfnorm, give one sample for each fork.
			run.Results = append(run.Results, secondary.read(label, iterations, len(secondary.RawData)))
		}
	}
	return run
}

// read converts a result. samples is its sample count if it has no raw data.
func (r *result) read(label string, iterations []int, samples int) *jmhresult.Result {
	out := &jmhresult.Result{Label: label, Unit: r.ScoreUnit}
	for i, fork := range r.RawData {
		values := textfile.Floats(fork)
		if jmhresult.ZeroWhenAbsent(label) && i < len(iterations) {
			values = append(values, make([]float64, max(0, iterations[i]-len(fork)))...)
		}
		out.Forks = append(out.Forks, measure.Process{Values: values})
	}
	out.Forks = append(out.Forks, lists.Map(r.RawDataHistogram, histogram)...)
	if recorded := (&measure.Series{Processes: out.Forks}).Samples(); recorded > 0 {
		samples = recorded
	}
	out.Summary = jmhresult.Summarize(r.Score.Value(), r.ScoreError.Value(), samples)
	return out
}

// histogram joins the histograms of a fork's iterations.
func histogram(iterations [][][2]textfile.Float) measure.Process {
	const maxCount = 1e12
	counts := map[float64]float64{}
	for _, bucket := range slices.Concat(iterations...) {
		if value, count := float64(bucket[0]), float64(bucket[1]); count >= 1 && count <= maxCount {
			counts[value] += float64(int64(count))
		}
	}
	values := slices.Sorted(maps.Keys(counts))
	return measure.Process{Values: values, Counts: lists.Map(values, func(value float64) float64 { return counts[value] })}
}
