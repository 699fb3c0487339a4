package git_test

import (
	"context"
	"fmt"
	"log"

	"github.com/perfnb/perfnb/runners"
	"github.com/perfnb/perfnb/runners/command"
	"github.com/perfnb/perfnb/runners/git"
)

func ExampleRevisions() {
	harness := git.Revisions{Range: "main..HEAD", BuildScript: "make", Harness: func(base, head string) runners.Harness {
		return command.Harness{Commands: []command.Command{{Line: "./app", Dir: base}, {Line: "./app", Dir: head}}}
	}}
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
