// Package nanobench reads the JSON that nanobench renders with templates::json().
package nanobench

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/internal/lists"
	"github.com/perfnb/perfnb/internal/textfile"
	"github.com/perfnb/perfnb/runners/internal/collect"
)

type result struct {
	Title, Name, Unit string
	// Batch is how many of Unit one iteration handles.
	Batch, ComplexityN textfile.Float
	// Measurements has an entry for each epoch, with the costs of one iteration.
	Measurements []map[string]*textfile.Float
}

// counters maps the hardware counters to their metrics. They are 0 on a host that has none.
var counters = [][2]string{{"instructions", "instructions"}, {"cpucycles", "cycles"}, {"branchinstructions", "branches"}, {"branchmisses", "branch misses"}}

// Parse reads a report, which is one process with a value for each epoch. As on
// nanobench's console, costs are for one unit of a batch.
func Parse(data []byte) (*measure.Set, error) {
	reports, err := textfile.JSON[struct{ Results []result }](data)
	if err != nil {
		return nil, err
	}
	b := collect.New("nanobench JSON")
	// A Bench that is rendered after each run lists its earlier results again.
	seen := map[string]bool{}
	for _, report := range reports {
		occurrences := collect.Occurrences{}
		for i, r := range report.Results {
			if len(r.Measurements) == 0 || !(r.Batch > 0) {
				return nil, fmt.Errorf(`result %d lacks its "batch" or its "measurements"; render it with nanobench's templates::json()`, i+1)
			}
			id, series := r.id(), r.series()
			key := collect.Key{ID: id, Setup: occurrences.Next(id.Key())}
			if text := fmt.Sprint(id.Key(), key.Setup, series[0].Processes); !seen[text] {
				seen[text] = true
				b.Add(key, series...)
			}
		}
	}
	return b.Set()
}

func (r *result) id() measure.ID {
	id := measure.ID{Name: cmp.Or(r.Name, "noname")}
	if r.Title != "" && r.Title != "benchmark" { // the default
		id.Name = r.Title + "/" + id.Name
	}
	if r.ComplexityN > 0 {
		id.Params = map[string]string{"n": strconv.FormatFloat(float64(r.ComplexityN), 'f', -1, 64)}
	}
	return id
}

func (r *result) series() []measure.Series {
	each := "/" + cmp.Or(r.Unit, "op")
	values := func(key string, scale float64) []measure.Process {
		return []measure.Process{{Values: lists.Map(r.Measurements, func(m map[string]*textfile.Float) float64 { return m[key].Value() * scale / float64(r.Batch) })}}
	}
	all := []measure.Series{{Metric: measure.Metric{Name: "time", Unit: "ns" + each, Primary: true}, Processes: values("elapsed", 1e9)}}
	for _, c := range counters {
		if p := values(c[0], 1); slices.ContainsFunc(p[0].Values, func(v float64) bool { return v > 0 }) {
			all = append(all, measure.Series{Metric: measure.Metric{Name: c[1], Unit: c[1] + each}, Processes: p})
		}
	}
	return all
}
