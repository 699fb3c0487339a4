// Package gbench reads the JSON that Google Benchmark writes with
// --benchmark_format=json or --benchmark_out.
package gbench

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/internal/lists"
	"github.com/perfnb/perfnb/internal/textfile"
	"github.com/perfnb/perfnb/runners/internal/collect"
)

type file struct {
	Context    entry
	Benchmarks []entry
}

// entry is a repetition or an aggregate. Users' counters are keys of their own.
type entry map[string]any

func (e entry) text(key string) string {
	text, _ := e[key].(string)
	return text
}

// number returns NaN for what is absent or not a number.
func (e entry) number(key string) float64 {
	if value, ok := e[key].(float64); ok {
		return value
	}
	return math.NaN()
}

// bookkeeping lists the numeric keys that are not measurements.
var bookkeeping = []string{"family_index", "per_family_instance_index", "repetitions", "repetition_index", "threads", "iterations"}

// benchmark is the entries of one run name.
type benchmark struct {
	name        string
	repetitions []entry
	aggregates  map[string]entry
	failure     string
}

// Parse reads a result file. A benchmark's repetitions are the iterations of one
// process, and aggregates are used only where there are no repetitions. Real
// time is the primary metric. A benchmark that reported an error is left out
// and becomes a failed check.
func Parse(data []byte) (*measure.Set, error) {
	files, err := textfile.JSON[file](data)
	if err != nil {
		return nil, err
	}
	b := collect.New("Google Benchmark JSON")
	for _, f := range files {
		benchmarks, err := group(b, f.Benchmarks)
		if err != nil {
			return nil, err
		}
		occurrences := collect.Occurrences{}
		for _, bench := range benchmarks {
			if bench.failure != "" {
				b.FailBenchmark(bench.name, fmt.Sprintf("it reported an error (%s) and is left out", textfile.Excerpt(bench.failure)), "Mend the benchmark and run it again.")
				continue
			}
			b.Add(collect.Key{ID: measure.ID{Name: bench.name}, Setup: occurrences.Next(bench.name)}, bench.series()...)
		}
		b.Fact("Google Benchmark", f.Context.text("library_version"))
		if cpus := f.Context.number("num_cpus"); cpus > 0 {
			b.Fact("CPUs", fmt.Sprint(cpus))
		}
		b.Fact("Library build", f.Context.text("library_build_type"))
		if f.Context["cpu_scaling_enabled"] == true {
			b.Warn("cpu-scaling", "CPU frequency scaling was on, which makes timings noisier.", "Set the performance governor before measuring.")
		}
	}
	return b.Set()
}

func group(b *collect.Builder, entries []entry) ([]*benchmark, error) {
	var benchmarks []*benchmark
	known, names := map[string]*benchmark{}, map[string]bool{}
	for _, e := range entries {
		names[e.text("name")] = true
	}
	for i, e := range entries {
		name, aggregate := e.identify(names)
		switch {
		case name == "":
			return nil, fmt.Errorf(`benchmark %d lacks a "name"; use the file as Google Benchmark wrote it`, i+1)
		case e["big_o"] != nil || e["rms"] != nil && e["real_time"] == nil:
			continue
		case e["skipped"] == true:
			b.Warn("skipped", fmt.Sprintf("%s was skipped (%s).", name, textfile.Excerpt(e.text("skip_message"))), "")
			continue
		}
		// Two benchmarks may be registered under one name.
		key := fmt.Sprint(name, "\x00", e["family_index"], e["per_family_instance_index"])
		bench := known[key]
		if bench == nil {
			bench = &benchmark{name: name, aggregates: map[string]entry{}}
			known[key] = bench
			benchmarks = append(benchmarks, bench)
		}
		switch {
		case e["error_occurred"] == true:
			bench.failure = cmp.Or(e.text("error_message"), "no message")
		case aggregate != "":
			bench.aggregates[aggregate] = e
		default:
			bench.repetitions = append(bench.repetitions, e)
		}
	}
	return benchmarks, nil
}

// identify returns an entry's benchmark, and which aggregate it is, if any.
// Before 2018 only a suffix told aggregates apart.
func (e entry) identify(names map[string]bool) (name, aggregate string) {
	name = e.text("name")
	if e.text("run_type") == "iteration" {
		return cmp.Or(e.text("run_name"), name), ""
	}
	if run := e.text("run_name"); run != "" && e.text("run_type") == "aggregate" {
		return run, cmp.Or(e.text("aggregate_name"), strings.TrimPrefix(name, run+"_"))
	}
	for _, aggregate := range []string{"mean", "median", "stddev", "cv"} {
		if stem, ok := strings.CutSuffix(name, "_"+aggregate); ok && names[stem+"_mean"] && names[stem+"_stddev"] {
			return stem, aggregate
		}
	}
	return name, ""
}

func (b *benchmark) series() []measure.Series {
	entries := b.repetitions
	if len(entries) == 0 && b.aggregates["mean"] != nil {
		entries = []entry{b.aggregates["mean"]}
	}
	values := map[string][]float64{}
	for _, e := range entries {
		for key := range e {
			if textfile.Finite(e.number(key)) && !slices.Contains(bookkeeping, key) {
				values[key] = nil
			}
		}
		values["real_time"] = nil
	}
	for key := range values {
		values[key] = lists.Map(entries, func(e entry) float64 { return e.number(key) })
	}
	var series []measure.Series
	for _, key := range slices.Sorted(maps.Keys(values)) {
		s := measure.Series{Metric: metric(key, cmp.Or(entries[0].text("time_unit"), "ns"))}
		if len(b.repetitions) > 0 || !textfile.Finite(values[key][0]) {
			s.Processes = []measure.Process{{Values: values[key]}}
		} else {
			count, _ := entries[0]["repetitions"].(float64)
			s.Summary = collect.Summarize(values[key][0], b.aggregates["stddev"].number(key), int(min(count, 1e9)))
		}
		if s.Metric.Primary {
			series = slices.Insert(series, 0, s)
		} else {
			series = append(series, s)
		}
	}
	return series
}

func metric(key, timeUnit string) measure.Metric {
	switch key {
	case "real_time":
		return measure.Metric{Name: "time", Unit: timeUnit, Primary: true}
	case "cpu_time":
		return measure.Metric{Name: key, Unit: timeUnit}
	case "bytes_per_second":
		return measure.Metric{Name: key, Unit: "B/s", HigherIsBetter: true}
	case "items_per_second":
		return measure.Metric{Name: key, Unit: "items/s", HigherIsBetter: true}
	case "allocs_per_iter":
		return measure.Metric{Name: key, Unit: "allocs/op", Exact: true}
	case "max_bytes_used", "total_allocated_bytes", "net_heap_growth":
		return measure.Metric{Name: key, Unit: "B", Exact: true}
	case "time":
		key = "time counter"
	}
	return measure.Metric{Name: key, Neutral: true}
}
