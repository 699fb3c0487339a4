package assess_test

import (
	"fmt"
	"log"

	"github.com/perfnb/perfnb/analysis/assess"
	"github.com/perfnb/perfnb/analysis/compare"
	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/verdict"
)

// times returns the results of a benchmark "Parse", with one time for each process.
func times(name string, nanoseconds ...float64) *measure.Set {
	series := measure.Series{Arm: "base", Metric: measure.Metric{Name: "time", Unit: "ns/op", Primary: true}}
	for _, t := range nanoseconds {
		series.Processes = append(series.Processes, measure.Process{Values: []float64{t}})
	}
	return &measure.Set{Name: name, Arms: []measure.Arm{{Name: "base"}}, Rows: []measure.Row{{ID: measure.ID{Name: "Parse"}, Series: []measure.Series{series}}}}
}

func ExampleNew() {
	set := compare.Join(times("old", 201, 198, 204, 199, 202), times("new", 101, 99, 102, 98, 100))
	a, err := assess.New(set, assess.Options{Hypotheses: []verdict.Hypothesis{verdict.Claim("H1").All("Parse").FasterBy(1.5)}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(a.Scorecard.Verdict)
	fmt.Println(a.Scorecard.Finding)
	// Output:
	// PASS
	// head is faster than base, at 2.008× the speed (95% interval 1.967 to 2.050). The hypothesis H1 holds (“In Parse, head is at least 1.5× faster than base”).
}
