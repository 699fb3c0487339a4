package control_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/perfnb/perfnb/analysis/measure"
	_ "github.com/perfnb/perfnb/internal/testenv" // for a lock of its own
	"github.com/perfnb/perfnb/runners"
	"github.com/perfnb/perfnb/runners/command"
	"github.com/perfnb/perfnb/runners/control"
)

func ExampleAdd() {
	harness := control.Add(command.Harness{Name: "nap", Commands: []command.Command{{Line: "sleep 0.002"}, {Line: "sleep 0.001"}}})
	set, err := runners.Run(context.Background(), runners.Experiment{Name: "nap", Harness: harness, Rounds: 2}, runners.Options{})
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Println(set.Rows[0].Name, set.Rows[1].Name)
	// Output: nap control
}

// coded reads 10 × row + arm + 1, and knows nothing of a third row.
type coded struct{}

func (coded) Build(context.Context, runners.Workspace) (*runners.Suite, error) {
	names := []string{"x", "y"}
	return &runners.Suite{
		Arms: []measure.Arm{{Name: "a"}, {Name: "b"}},
		Rows: []measure.ID{{Name: names[0]}, {Name: names[1]}},
		Measure: func(_ context.Context, row, arm int) ([]runners.Reading, error) {
			return []runners.Reading{{Metric: measure.Metric{Name: "time", Unit: "s", Primary: true}, Values: []float64{float64(10*row + arm + 1)}}}, nil
		},
		Calibrate: func(_ context.Context, row int, _ map[string]string) (map[string]string, error) {
			return map[string]string{"of": names[row]}, nil
		},
		Expected: func(row int) time.Duration { return time.Duration(row) * time.Second },
	}, nil
}

func TestTheControlRunsTheBaseOfTheFirstUsableRowOnEveryArm(t *testing.T) {
	experiment := runners.Experiment{Name: "e", Harness: control.Add(coded{}), Rounds: 1, Exclude: []string{"^x$"}}
	set, err := runners.Run(t.Context(), experiment, runners.Options{})
	if err != nil {
		t.Fatal(err)
	}
	value := func(row int, arm string) float64 { return set.Rows[row].Find("time", arm).Processes[0].Values[0] }
	if got := fmt.Sprint(value(1, "b"), value(2, "a"), value(2, "b"), set.Rows[2].Settings); got != "12 11 11 map[of:y]" {
		t.Error(got)
	}
	_, err = runners.Run(t.Context(), experiment, runners.Options{Preview: func(p *runners.Preview) {
		if got := p.Rows[2].RoundSeconds; got != 2 {
			t.Errorf("a round of the control is expected to take %v s", got)
		}
	}})
	if err != nil {
		t.Error(err)
	}
}
