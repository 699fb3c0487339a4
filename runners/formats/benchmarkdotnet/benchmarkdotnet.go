// Package benchmarkdotnet reads the reports of BenchmarkDotNet's JSON exporters.
package benchmarkdotnet

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/internal/textfile"
	"github.com/perfnb/perfnb/runners/internal/collect"
)

type report struct {
	HostEnvironmentInfo struct {
		BenchmarkDotNetVersion, RuntimeVersion, Configuration string
		OsVersion, ProcessorName                              lazyText
		HasAttachedDebugger                                   bool
	}
	Benchmarks []benchmark
}

// lazyText is a string, which early versions wrote as .NET's Lazy<string>.
type lazyText struct{ Value string }

func (t *lazyText) UnmarshalJSON(data []byte) error {
	if data[0] == '{' {
		return json.Unmarshal(data, (*struct{ Value string })(t))
	}
	return json.Unmarshal(data, &t.Value)
}

type benchmark struct {
	DisplayInfo, Namespace, Type, Method, Parameters, FullName string
	// Statistics is null if the benchmark failed.
	Statistics *struct {
		OriginalValues          []textfile.Float
		N                       textfile.Int
		Mean, StandardDeviation *textfile.Float
	}
	Memory *struct {
		BytesAllocatedPerOperation                        *textfile.Float
		Gen0Collections, Gen1Collections, Gen2Collections float64
		TotalOperations                                   float64
	}
	Measurements []struct {
		IterationMode, IterationStage string
		LaunchIndex                   textfile.Int
		Operations, Nanoseconds       textfile.Float
	}
}

var (
	parameterName = regexp.MustCompile(`(?:^|&)([\pL_][\pL\d_]*)=`)
	// generatedID names a job that the user did not, and may differ between runs.
	generatedID = regexp.MustCompile(`^Job-[A-Z]{6}`)
)

// Parse reads a report. Each launch is a process; a brief report does not say
// where launches end, and counts as one. The values are those that
// BenchmarkDotNet's own statistics use, less overhead and outliers. A benchmark
// with no results becomes a failed check.
func Parse(data []byte) (*measure.Set, error) {
	reports, err := textfile.JSON[report](data)
	if err != nil {
		return nil, err
	}
	b := collect.New("BenchmarkDotNet JSON")
	for _, r := range reports {
		occurrences := collect.Occurrences{}
		for i, bench := range r.Benchmarks {
			id, job := bench.id(), bench.job()
			if id.Name == "" {
				return nil, fmt.Errorf(`benchmark %d lacks a "Method"; use the file as BenchmarkDotNet wrote it`, i+1)
			}
			time := bench.time()
			if len(time.Processes) == 0 && time.Summary == nil {
				b.FailBenchmark(id.String(), "it has no results, so it failed to build or to run", "Look for the exception in BenchmarkDotNet's log, and run it again.")
				continue
			}
			// Long parameter values are abbreviated, and may then be equal.
			key := collect.Key{ID: id, Setup: occurrences.Next(id.Key() + job)}
			key.Setup["job"] = job
			b.Add(key, append([]measure.Series{time}, bench.memory()...)...)
		}
		host := r.HostEnvironmentInfo
		b.Fact("BenchmarkDotNet", host.BenchmarkDotNetVersion)
		b.Fact("Runtime", host.RuntimeVersion)
		b.Fact("OS", host.OsVersion.Value)
		b.Fact("CPU", host.ProcessorName.Value)
		if host.HasAttachedDebugger || strings.EqualFold(host.Configuration, "debug") {
			b.Warn("debug-build", "The benchmarks ran in a debug build or under a debugger.", "Run them with `dotnet run -c Release`.")
		}
	}
	return b.Set()
}

func (b *benchmark) id() measure.ID {
	if b.Method == "" {
		return measure.ID{Name: b.FullName}
	}
	id := measure.ID{Name: strings.TrimLeft(b.Namespace+"."+b.Type+"."+b.Method, ".")}
	// Only the full name has a generic class's arguments.
	if i := strings.Index(b.FullName, "."+b.Method+"("); i > 0 {
		id.Name = b.FullName[:i+1] + b.Method
	} else if strings.HasSuffix(b.FullName, "."+b.Method) {
		id.Name = b.FullName
	}
	id.Params = textfile.Pairs(b.Parameters, parameterName)
	return id
}

// job extracts the middle of "Class.Method: Job(Runtime=.NET 8.0) [N=100]".
func (b *benchmark) job() string {
	_, job, _ := strings.Cut(b.DisplayInfo, ": ")
	if b.Parameters != "" {
		job, _, _ = strings.Cut(job, " [")
	}
	return generatedID.ReplaceAllString(job, "Job")
}

func (b *benchmark) time() measure.Series {
	s := measure.Series{Metric: measure.Metric{Name: "time", Unit: "ns", Primary: true}}
	if b.Statistics == nil {
		return s
	}
	s.Summary = collect.Summarize(b.Statistics.Mean.Value(), b.Statistics.StandardDeviation.Value(), int(b.Statistics.N))
	launches := map[textfile.Int]measure.Process{}
	for _, m := range b.Measurements {
		value, launch := float64(m.Nanoseconds/m.Operations), launches[m.LaunchIndex]
		// Early versions had no stages, and a mode named Result.
		switch stage := cmp.Or(m.IterationStage, m.IterationMode); {
		case m.IterationMode == "Overhead":
		case stage == "Result":
			launch.Values = append(launch.Values, value)
		case stage == "Warmup":
			launch.Warmup = append(launch.Warmup, value)
		}
		launches[m.LaunchIndex] = launch
	}
	for _, index := range slices.Sorted(maps.Keys(launches)) {
		if len(launches[index].Values) > 0 {
			s.Processes = append(s.Processes, launches[index])
		}
	}
	if values := textfile.Floats(b.Statistics.OriginalValues); len(values) > 0 && (len(s.Processes) == 0 || s.Samples() != len(values)) {
		s.Processes = []measure.Process{{Values: values}}
	}
	if len(s.Processes) == 0 && s.Summary == nil && b.Statistics.Mean != nil {
		s.Processes = collect.Single(b.Statistics.Mean.Value())
	}
	return s
}

func (b *benchmark) memory() []measure.Series {
	m := b.Memory
	if m == nil || m.TotalOperations == 0 {
		return nil
	}
	series := []measure.Series{{
		Metric: measure.Metric{Name: "B/op", Unit: "B/op", Exact: true}, Processes: collect.Single(m.BytesAllocatedPerOperation.Value()),
	}}
	for generation, count := range []float64{m.Gen0Collections, m.Gen1Collections, m.Gen2Collections} {
		series = append(series, measure.Series{
			Metric:    measure.Metric{Name: fmt.Sprint("Gen", generation), Unit: "collections/1000 ops", Neutral: true},
			Processes: collect.Single(1000 * count / m.TotalOperations),
		})
	}
	return series
}
