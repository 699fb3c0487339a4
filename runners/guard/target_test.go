//go:build bench

package guard

import (
	"testing"
	"time"

	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/analysis/verdict"
	"github.com/perfnb/perfnb/runners"
)

// The peer is the published protocol, whose time its fixed iterations set. Ours
// includes compiling, and leaves out only the downloads.
func TestTargetGroovySettlesH1InAFifthOfThePublishedTime(t *testing.T) {
	needJava(t)
	if err := Fetch(t.Context(), nil); err != nil {
		t.Fatal(err)
	}
	rows := Rows("dynamic", "1", "2", "3", "4")
	theirs := time.Duration(len(rows)*publishedSeconds) * time.Second
	start := time.Now()
	a, outcomes := decided(t, runners.Experiment{
		Name: "groovy", Harness: Groovy{Rows: rows}, Effort: runners.Standard, Budget: theirs / 2,
		Hypotheses: []verdict.Hypothesis{verdict.Claim("H1").All("dynamic*").Faster()},
	})
	ours := time.Since(start)
	t.Logf("H1 %s after %.0f s, %.2f of the published %.0f s: %s",
		outcomes[0], ours.Seconds(), ours.Seconds()/theirs.Seconds(), theirs.Seconds(), a.Scorecard.Hypotheses[0].Evidence)
	if outcomes[0] == report.Undecided || ours >= theirs/5 {
		t.Error("the target is to settle it in under a fifth")
	}
}

// Both arms have the same code at arity 5.
func TestTargetAWrongClaimOfFifteenPercentAboutTheGuardIsRefuted(t *testing.T) {
	needJava(t)
	a, outcomes := decided(t, runners.Experiment{
		Name: "wrong", Harness: Mechanism{Rows: Rows("site", "5")}, Effort: runners.Quick,
		Hypotheses: []verdict.Hypothesis{verdict.Claim("wrong").All("site*").FasterBy(1.15)},
	})
	if t.Log(a.Scorecard.Hypotheses[0].Evidence); outcomes[0] != report.Refuted {
		t.Errorf("the claim is %s", outcomes[0])
	}
}
