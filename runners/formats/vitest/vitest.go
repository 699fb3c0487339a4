// Package vitest reads the JSON that `vitest bench` writes with --outputJson.
package vitest

import (
	"strings"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/internal/textfile"
	"github.com/perfnb/perfnb/runners/internal/collect"
)

type report struct {
	Files []struct {
		Groups []struct {
			// FullName has the file's relative path and the suites, joined by " > ".
			FullName   string
			Benchmarks []benchmark
		}
	}
}

// benchmark has its times in milliseconds.
type benchmark struct {
	Name        string
	Mean, SD    *textfile.Float
	SampleCount int
	Samples     []textfile.Float
}

// Parse reads a report, which is one process. A benchmark that threw has no mean,
// and becomes a failed check.
func Parse(data []byte) (*measure.Set, error) {
	reports, err := textfile.JSON[report](data)
	if err != nil {
		return nil, err
	}
	b := collect.New("Vitest JSON")
	for _, r := range reports {
		occurrences := collect.Occurrences{}
		for _, file := range r.Files {
			for _, group := range file.Groups {
				for _, bench := range group.Benchmarks {
					name := strings.TrimPrefix(group.FullName+" > "+bench.Name, " > ")
					bench.addTo(b, collect.Key{ID: measure.ID{Name: name}, Setup: occurrences.Next(name)})
				}
			}
		}
	}
	return b.Set()
}

func (bench *benchmark) addTo(b *collect.Builder, key collect.Key) {
	if bench.Mean == nil {
		b.FailBenchmark(key.Name, "it has no results, so it threw", "Mend the benchmark and run it again.")
		return
	}
	s := collect.Timed("ms", bench.Mean.Value(), bench.SD.Value(), bench.SampleCount)
	// Vitest sorts the samples that it keeps, so they would look like a drift. They only count.
	if bench.SampleCount == 0 {
		s = collect.Timed("ms", bench.Mean.Value(), bench.SD.Value(), len(bench.Samples))
	}
	b.Add(key, s)
}
