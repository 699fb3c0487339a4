package gobench_test

import (
	"context"
	"fmt"
	"log"

	"github.com/perfnb/perfnb/runners"
	"github.com/perfnb/perfnb/runners/gobench"
)

func ExampleSnippets() {
	harness := gobench.Snippets{Name: "join", Params: map[string][]string{"n": {"10", "1000"}}, Source: `
words := slices.Repeat([]string{"word"}, n)
-- plus --
s := ""
for _, w := range words { s += w }
return s
-- join --
return strings.Join(words, "")
`}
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
