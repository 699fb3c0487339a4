package strequal

import (
	"slices"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/analysis/verdict"
	"github.com/perfnb/perfnb/internal/analysis/decide"
)

// Testable returns those of the hypotheses that the chosen rows can test, and a
// warning that names the others. With the default rows it keeps them all.
func (e Equals) Testable(hypotheses ...verdict.Hypothesis) (kept []verdict.Hypothesis, warnings []report.Block) {
	chosen, err := selectRows(e.Rows)
	if e.automatic() || err != nil {
		return hypotheses, nil // Build reports the error.
	}
	all, _ := selectRows(e.Rows + " all") // Both parts are well formed.
	var untested []string
	kept = slices.DeleteFunc(slices.Clone(hypotheses), func(h verdict.Hypothesis) bool {
		// One that no rows could test is a mistake, and is kept to stop the experiment.
		if fits(h, chosen) || !fits(h, all) {
			return false
		}
		untested = append(untested, h.ID())
		return true
	})
	if len(untested) == 0 {
		return kept, nil
	}
	return kept, []report.Block{{Title: "Hypotheses left out", Warnings: &report.Warnings{Items: []measure.Warning{{
		Code:    "not-tested",
		Message: "The verdict leaves out " + report.List(untested, len(untested)) + ", which the chosen rows cannot test.",
		Remedy:  "Add story, or all, to the rows.",
	}}}}}
}

// fits reports whether the rows include all that a hypothesis speaks of.
func fits(h verdict.Hypothesis, rows []row) bool {
	set := &measure.Set{Arms: []measure.Arm{{Name: baseArm}, {Name: Head}}, Design: &measure.Design{}}
	for _, r := range rows {
		set.Rows = append(set.Rows, measure.Row{ID: r.id()})
	}
	_, err := decide.NewJudge(set, []verdict.Hypothesis{h}, 0, 0)
	return err == nil
}
