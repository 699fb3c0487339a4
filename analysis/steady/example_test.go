package steady_test

import (
	"fmt"
	"slices"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/steady"
)

func ExampleAnalyze() {
	// One process takes 9 ms for each of its first 100 iterations, and then 3 ms.
	times := slices.Concat(slices.Repeat([]float64{9}, 100), slices.Repeat([]float64{3}, 400))
	series := measure.Series{Arm: "base", Metric: measure.Metric{Name: "time", Unit: "ms", Primary: true}, Processes: []measure.Process{{Values: times}}}
	set := &measure.Set{Arms: []measure.Arm{{Name: "base"}}, Rows: []measure.Row{{ID: measure.ID{Name: "mix"}, Series: []measure.Series{series}}}}
	s := steady.Analyze(set, steady.Options{}).Series[0]
	fmt.Printf("%s: %.0f %s from iteration %.0f\n", s.Class, s.SteadyLevel, s.Unit, s.SteadyFrom)
	// Output:
	// warmup: 3 ms from iteration 101
}
