// Package pytest reads the JSON that pytest-benchmark writes with --benchmark-json
// or --benchmark-save.
package pytest

import (
	"cmp"
	"fmt"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/internal/textfile"
	"github.com/perfnb/perfnb/runners/internal/collect"
)

type report struct {
	Machine struct {
		System, Machine string
		Python          string `json:"python_version"`
		CPU             struct {
			Brand string `json:"brand_raw"`
		}
	} `json:"machine_info"`
	Benchmarks []struct {
		Name, FullName string
		// Stats is in seconds for one call. Data, with a value for each round, is absent from a saved run.
		Stats struct {
			Mean, StdDev *textfile.Float
			Rounds       textfile.Int
			Data         []textfile.Float
		}
	}
}

// Parse reads a report, which is one process. A row is named by its test's full ID, which holds
// the parameters. The file's own "params" may hold an object's address, and would match no other run.
func Parse(data []byte) (*measure.Set, error) {
	reports, err := textfile.JSON[report](data)
	if err != nil {
		return nil, err
	}
	b := collect.New("pytest-benchmark JSON")
	for _, r := range reports {
		occurrences := collect.Occurrences{}
		for i, bench := range r.Benchmarks {
			name, stats := cmp.Or(bench.FullName, bench.Name), bench.Stats
			if name == "" || stats.Mean == nil {
				return nil, fmt.Errorf(`benchmark %d lacks a "name" or the "mean" of its "stats"; use the file as pytest-benchmark wrote it`, i+1)
			}
			s := collect.Timed("s", stats.Mean.Value(), stats.StdDev.Value(), int(stats.Rounds))
			if values := textfile.Floats(stats.Data); len(values) > 0 {
				s.Processes = []measure.Process{{Values: values}}
			}
			b.Add(collect.Key{ID: measure.ID{Name: name}, Setup: occurrences.Next(name)}, s)
		}
		b.Fact("Python", r.Machine.Python)
		b.Fact("OS", r.Machine.System)
		b.Fact("Architecture", r.Machine.Machine)
		b.Fact("CPU", r.Machine.CPU.Brand)
	}
	return b.Set()
}
