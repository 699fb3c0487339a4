// Package vitest reads the JSON that `vitest bench` writes: with --outputJson from
// version 1.6 to 4, and with --reporter json before and since.
package vitest

import (
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/internal/textfile"
	"github.com/perfnb/perfnb/runners/internal/collect"
)

const remedy = "Mend the benchmark and run it again."

type report struct {
	Files []struct {
		Groups []struct {
			// FullName has the file's relative path and the suites, joined by " > ".
			FullName   string
			Benchmarks []benchmark
		}
	}
	TestResults testResults
}

type benchmark struct {
	Name string
	times
}

// testResults lists files since version 5. Up to version 1.5 it maps suites to their benchmarks.
type testResults struct {
	files  []testFile
	suites map[string][]benchmark
}

func (r *testResults) UnmarshalJSON(data []byte) error {
	var into any = &r.files
	if data[0] == '{' {
		into = &r.suites
	}
	if err := json.Unmarshal(data, into); err != nil {
		return errors.New(`its "testResults" are not as Vitest writes them; use the file as it was written`)
	}
	return nil
}

// times is in milliseconds. Its samples are not used: where Vitest keeps them they
// are sorted, and would look like a drift.
type times struct {
	Mean, SD                  *textfile.Float
	SampleCount, SamplesCount textfile.Int
	// DF is one less than the number of samples, which the oldest reports do not state.
	DF textfile.Int
}

type testFile struct {
	// Name is an absolute path, which differs between checkouts.
	Name, Status     string
	AssertionResults []struct {
		FullName, Status string
		Benchmarks       []struct {
			Name  string
			Tasks []struct {
				Name    string
				Latency times
				// FromStore marks the result of an earlier run.
				FromStore bool
			}
		}
	}
}

type reader struct {
	out         *collect.Builder
	occurrences collect.Occurrences
}

// Parse reads a report, which is one process. A benchmark that threw becomes a failed check.
func Parse(data []byte) (*measure.Set, error) {
	reports, err := textfile.JSON[report](data)
	if err != nil {
		return nil, err
	}
	r := reader{out: collect.New("Vitest JSON")}
	for _, report := range reports {
		r.occurrences = collect.Occurrences{}
		for _, file := range report.Files {
			for _, group := range file.Groups {
				for _, bench := range group.Benchmarks {
					r.add(group.FullName+" > "+bench.Name, bench.times)
				}
			}
		}
		for _, suite := range slices.Sorted(maps.Keys(report.TestResults.suites)) {
			for _, bench := range report.TestResults.suites[suite] {
				r.add(suite+" > "+bench.Name, bench.times)
			}
		}
		// Files come in the order in which they ran, and two in different folders may share a name.
		slices.SortStableFunc(report.TestResults.files, func(a, b testFile) int { return cmp.Compare(a.Name, b.Name) })
		for _, file := range report.TestResults.files {
			r.addTests(file)
		}
	}
	return r.out.Set()
}

func (r *reader) addTests(file testFile) {
	name, explained := file.Name[strings.LastIndexAny(file.Name, `/\`)+1:], false
	for _, test := range file.AssertionResults {
		if test.Status == "failed" {
			r.out.Fail(name+" > "+test.FullName, "the test failed, and its benchmarks are left out", remedy)
			explained = true
			continue
		}
		for _, group := range test.Benchmarks {
			for _, task := range group.Tasks {
				if !task.FromStore {
					r.add(name+" > "+group.Name+" > "+task.Name, task.Latency)
				}
			}
		}
	}
	if file.Status == "failed" && !explained {
		r.out.Fail(name, "the file failed, so benchmarks may be missing", remedy)
	}
}

func (r *reader) add(name string, t times) {
	name = strings.TrimPrefix(name, " > ")
	key := collect.Key{ID: measure.ID{Name: name}, Setup: r.occurrences.Next(name)}
	if t.Mean == nil {
		r.out.FailBenchmark(name, "it has no results, so it threw", remedy)
		return
	}
	r.out.Add(key, collect.Timed("ms", t.Mean.Value(), t.SD.Value(), int(cmp.Or(t.SampleCount, t.SamplesCount, t.DF+1))))
}
