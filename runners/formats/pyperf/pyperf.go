// Package pyperf reads the JSON that pyperf and pyperformance write with -o.
package pyperf

import (
	"fmt"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/internal/lists"
	"github.com/perfnb/perfnb/internal/textfile"
	"github.com/perfnb/perfnb/runners/internal/collect"
)

// metadata is stored at the highest level at which it is the same.
type metadata map[string]any

type suite struct {
	Metadata   metadata
	Benchmarks []struct {
		Metadata metadata
		Runs     []run
	}
}

type run struct {
	Metadata metadata
	// Values was once called Samples.
	Values, Samples []textfile.Float
	// Warmups holds pairs of a loop count and a value.
	Warmups [][2]textfile.Float
}

var (
	metrics = map[string]measure.Metric{
		"":        {Name: "time", Unit: "s", Primary: true},
		"second":  {Name: "time", Unit: "s", Primary: true},
		"byte":    {Name: "memory", Unit: "B", Primary: true},
		"integer": {Name: "count", Primary: true, Neutral: true},
	}
	facts = [][2]string{
		{"pyperf", "perf_version"}, {"Python", "python_version"}, {"Python implementation", "python_implementation"},
		{"CPU", "cpu_model_name"}, {"OS", "platform"},
	}
)

// Parse reads a suite. Each run is a process, but for the calibration runs,
// which have no values.
func Parse(data []byte) (*measure.Set, error) {
	suites, err := textfile.JSON[suite](data)
	if err != nil {
		return nil, err
	}
	b := collect.New("pyperf JSON")
	for _, s := range suites {
		for i, bench := range s.Benchmarks {
			name, measured := fmt.Sprint("benchmark ", i+1), false
			for _, r := range bench.Runs {
				lookup := func(key string) string { return find(key, r.Metadata, bench.Metadata, s.Metadata) }
				metric, ok := metrics[lookup("unit")]
				if name = lookup("name"); name == "" || !ok {
					return nil, fmt.Errorf(`benchmark %d lacks a "name" or a known "unit"; use the file as pyperf wrote it`, i+1)
				}
				p := r.process()
				if len(p.Values) == 0 {
					continue
				}
				measured = true
				b.Add(collect.Key{ID: measure.ID{Name: name}}, measure.Series{Metric: metric, Processes: []measure.Process{p}})
				for _, fact := range facts {
					b.Fact(fact[0], lookup(fact[1]))
				}
			}
			if !measured {
				b.Fail(name, "it has no values, only calibration", "Let pyperf finish, and run the benchmark again.")
			}
		}
	}
	return b.Set()
}

func find(key string, levels ...metadata) string {
	for _, level := range levels {
		if text, ok := level[key].(string); ok {
			return text
		}
	}
	return ""
}

func (r *run) process() measure.Process {
	if r.Values == nil {
		// That version's warm-ups are totals, not values for one loop.
		return measure.Process{Values: textfile.Floats(r.Samples)}
	}
	warmup := lists.Map(r.Warmups, func(pair [2]textfile.Float) textfile.Float { return pair[1] })
	return measure.Process{Values: textfile.Floats(r.Values), Warmup: textfile.Floats(warmup)}
}
