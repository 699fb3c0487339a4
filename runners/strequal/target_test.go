//go:build bench

package strequal

import (
	"testing"

	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/analysis/verdict"
	"github.com/perfnb/perfnb/runners"
)

// Both arms store these strings alike.
func TestTargetAWrongClaimOfFifteenPercentAboutStringsIsRefuted(t *testing.T) {
	needJava(t)
	experiment := runners.Experiment{
		Name: "wrong", Harness: Equals{Rows: "utf16/4096/equal"}, Effort: runners.Quick,
		Hypotheses: []verdict.Hypothesis{verdict.Claim("wrong").All(UTF16).FasterBy(1.15)},
	}
	a := assessed(t, experiment)
	if t.Log(a.Scorecard.Hypotheses[0].Evidence); a.Scorecard.Verdict != report.Fail {
		t.Errorf("the verdict is %s", a.Scorecard.Verdict)
	}
}
