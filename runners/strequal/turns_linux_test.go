package strequal

import (
	"strings"
	"testing"

	"github.com/perfnb/perfnb/analysis/verdict"
	"github.com/perfnb/perfnb/runners"
)

func TestRowsOfOneThreadTakeTurnsThoughComparedWithEachOther(t *testing.T) {
	needJava(t)
	set, err := runners.Run(t.Context(), runners.Experiment{
		Name: "e", Harness: Equals{Rows: "latin1-utf16/1/equal,latin1-utf16/4096/equal"}, Effort: runners.Quick, Rounds: 2,
		Hypotheses: []verdict.Hypothesis{verdict.Claim("H").All(Mixed).Where("size", "4096").On(Head).NoSlower(1).ThanRow(Mixed, "size=1")},
	}, runners.Options{})
	if err != nil {
		t.Fatal(err)
	}
	mistaken := 0
	for _, row := range set.Rows {
		if !row.Ruler && strings.Contains(row.Turns.Obstacle, "several threads") {
			mistaken++
		}
	}
	if mistaken == 2 { // A busy host can spoil one trial.
		t.Error("both rows were taken to work on several threads")
	}
}
