package compare_test

import (
	"fmt"

	"github.com/perfnb/perfnb/analysis/compare"
	"github.com/perfnb/perfnb/analysis/measure"
)

// times returns the results of a benchmark "Parse", with one time for each process.
func times(name string, nanoseconds ...float64) *measure.Set {
	series := measure.Series{Arm: "base", Metric: measure.Metric{Name: "time", Unit: "ns/op", Primary: true}}
	for _, t := range nanoseconds {
		series.Processes = append(series.Processes, measure.Process{Values: []float64{t}})
	}
	return &measure.Set{Name: name, Arms: []measure.Arm{{Name: "base"}}, Rows: []measure.Row{{ID: measure.ID{Name: "Parse"}, Series: []measure.Series{series}}}}
}

func ExampleJoin() {
	set := compare.Join(times("old.json", 201, 198, 204, 199, 202), times("new.json", 101, 99, 102, 98, 100))
	fmt.Println(set.Name)
	pairs, _ := compare.Arms(set, compare.Primary)
	for _, pair := range pairs {
		interval := pair.Estimate.Interval(0.05)
		fmt.Printf("%s: %.2f (%.2f to %.2f)\n", set.Rows[pair.Row].Name, pair.Estimate.Speedup, interval.Low, interval.High)
	}
	// Output:
	// new.json against old.json
	// Parse: 2.01 (1.97 to 2.05)
}
