package summary_test

import (
	"fmt"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/summary"
)

func ExampleNew() {
	series := measure.Series{
		Arm: "base", Metric: measure.Metric{Name: "time", Unit: "ns/op", Primary: true},
		Processes: []measure.Process{{Values: []float64{99, 101}}, {Values: []float64{103, 105}}, {Values: []float64{101, 103}}},
	}
	set := &measure.Set{Arms: []measure.Arm{{Name: "base"}}, Rows: []measure.Row{{ID: measure.ID{Name: "Parse"}, Series: []measure.Series{series}}}}
	row := summary.New(set).Rows[0]
	fmt.Printf("%s: %.0f %s (%.0f to %.0f) in %.0f processes\n", row.Name, row.Mean, row.Unit, row.Low, row.High, row.Processes)
	// Output:
	// Parse: 102 ns/op (97 to 107) in 3 processes
}
