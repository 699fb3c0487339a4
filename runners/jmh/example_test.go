package jmh_test

import (
	"context"
	"fmt"
	"log"

	"github.com/perfnb/perfnb/runners"
	"github.com/perfnb/perfnb/runners/jmh"
)

func ExampleHarness() {
	harness := jmh.Harness{
		Arms:    []jmh.Arm{{Classpath: []string{"old/benchmarks.jar"}}, {Classpath: []string{"new/benchmarks.jar"}}},
		Options: []string{"Parse", "-prof", "gc"},
	}
	set, err := runners.Run(context.Background(), runners.Experiment{Name: "example", Harness: harness}, runners.Options{})
	if err != nil {
		log.Fatal(err)
	}
	for _, row := range set.Rows {
		if !row.Ruler {
			fmt.Println(row.ID)
		}
	}
}
