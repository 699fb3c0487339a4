package runners_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/verdict"
	"github.com/perfnb/perfnb/runners"
	"github.com/perfnb/perfnb/runners/command"
	"github.com/perfnb/perfnb/runners/process"
)

// naps is a harness that compares sleeps of two lengths, in seconds.
type naps [2]string

func (n naps) Build(context.Context, runners.Workspace) (*runners.Suite, error) {
	return &runners.Suite{
		Source: "naps",
		Arms:   []measure.Arm{{Name: "long"}, {Name: "short"}},
		Rows:   []measure.ID{{Name: "sleep"}},
		Measure: func(ctx context.Context, _, arm int) ([]runners.Reading, error) {
			usage, err := process.Run(ctx, process.Command{Args: []string{"sleep", n[arm]}})
			metric := measure.Metric{Name: "time", Unit: "s", Primary: true}
			return []runners.Reading{{Metric: metric, Values: []float64{usage.Wall.Seconds()}}}, err
		},
	}, nil
}

func ExampleRun() {
	set, err := runners.Run(context.Background(), runners.Experiment{Name: "naps", Harness: naps{"0.002", "0.001"}, Rounds: 4}, runners.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(set.Rounds(0), "rounds of", set.Rows[0].Name)
	// Output: 4 rounds of sleep
}

func ExampleExperiment_MarshalJSON() {
	data, err := json.Marshal(runners.Experiment{
		Name:       "nap",
		Harness:    command.Harness{Commands: []command.Command{{Line: "sleep 2"}, {Line: "sleep 1"}}},
		Hypotheses: []verdict.Hypothesis{verdict.Claim("H1").All("*").Faster()},
	})
	if err != nil {
		log.Fatal(err)
	}
	var again runners.Experiment
	if err := json.Unmarshal(data, &again); err != nil {
		log.Fatal(err)
	}
	fmt.Println(again.Name, again.Hypotheses[0].ID(), again.Harness.(command.Harness).Commands[1].Line)
	// Output: nap H1 sleep 1
}
