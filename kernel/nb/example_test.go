package nb_test

import (
	"fmt"

	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/analysis/verdict"
	"github.com/perfnb/perfnb/kernel/nb"
	"github.com/perfnb/perfnb/runners"
	"github.com/perfnb/perfnb/runners/command"
)

// This measures two commands, stores them as "nap", and shows the verdict.
func ExampleVerify() {
	a := nb.Verify(runners.Experiment{
		Name:       "nap",
		Harness:    command.Harness{Commands: []command.Command{{Line: "sleep 0.02"}, {Line: "sleep 0.01"}}},
		Hypotheses: []verdict.Hypothesis{verdict.Claim("H1").All("*").Faster()},
	})
	fmt.Println(a.Scorecard.Verdict)
}

// A table of your own appears in the notebook and in every export.
func ExampleShow() {
	nb.Show(report.Block{Title: "Inputs", Table: &report.Table{
		Columns: []report.Column{{Title: "file"}, {Title: "lines", Numeric: true}},
		Rows:    [][]report.Cell{{report.Text("small.txt"), report.Count(120)}},
	}})
}
