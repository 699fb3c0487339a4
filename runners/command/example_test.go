package command_test

import (
	"context"
	"fmt"
	"log"

	"github.com/perfnb/perfnb/runners"
	"github.com/perfnb/perfnb/runners/command"
)

func ExampleHarness() {
	harness := command.Harness{
		Name:     "count",
		Commands: []command.Command{{Name: "plain", Line: "seq {n}"}, {Name: "padded", Line: "seq -w {n}"}},
		Params:   map[string][]string{"n": {"10", "1000"}},
	}
	set, err := runners.Run(context.Background(), runners.Experiment{Name: "example", Harness: harness, Rounds: 2}, runners.Options{})
	if err != nil {
		log.Fatal(err)
	}
	for _, row := range set.Rows {
		if !row.Ruler {
			fmt.Println(row.ID)
		}
	}
	// Output:
	// count n=10
	// count n=1000
}
