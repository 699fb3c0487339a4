package decide_test

import (
	"strings"
	"testing"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/analysis/verdict"
	"github.com/perfnb/perfnb/internal/analysis/decide"
)

func TestAHypothesisCannotQuietlyTestLessThanItSays(t *testing.T) {
	set := experiment()
	set.Rows = append(set.Rows, row("old", map[string]string{"size": "10"}, 0.5, 0.01, 0, 0))
	for line, want := range map[string]string{
		"H check: # to be written":           "needs a command",
		"H claim: {arity1,arity7} faster":    "no row matches arity7, which is part of {arity1,arity7}",
		"H claim: arity{1,{4,7}} faster":     "no row matches arity7",
		"H claim: {arity1,ruler/cpu} faster": "no row matches ruler/cpu",
		"H claim: sort faster than row old":  "for sort size=a b,c, but picks 0",
	} {
		if _, err := rule(set, line); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", line, err, want)
		}
	}
	for _, line := range []string{"{org.Bench.,}arity{1,4} faster", "arity{[1,],4} faster", "sort faster than row old where size=10"} {
		if card := scorecard(t, set, "H claim: "+line); card.Verdict != report.Pass {
			t.Errorf("%s: %s", line, card.Verdict)
		}
	}
}

func TestANamedRowThatOneFileLacksLeavesTheClaimOpen(t *testing.T) {
	set := experiment()
	set.Design, set.Rows = nil, set.Rows[:3]
	set.Rows[1].Series = set.Rows[1].Series[:2] // arity4, on base only
	for _, c := range []struct {
		body, statement string
		want            report.Verdict
	}{
		{"arity[14] faster", "In each of the 2 rows matching arity[14],", report.Inconclusive},
		{"any arity[14] slower", "In at least one of the 2 rows matching arity[14],", report.Inconclusive},
		{"arity[14] slower", "In each of the 2 rows matching arity[14],", report.Fail},
		{"any arity[14] faster", "In at least one of the 2 rows matching arity[14],", report.Pass},
		{"* no slower", "In each of the 2 rows that can be compared,", report.Pass},
		{"geomean arity* faster", "In the geomean of the 2 rows matching arity* that can be compared,", report.Pass},
	} {
		card := scorecard(t, set, "H claim: "+c.body)
		score := card.Hypotheses[0]
		if card.Verdict != c.want || !strings.HasPrefix(score.Statement, c.statement) || !strings.Contains(score.Evidence, "1.") ||
			strings.Contains(card.Remedy, "org.Bench.arity4") != (c.want == report.Inconclusive) {
			t.Errorf("%s: %s, with %+v and the remedy %q", c.body, card.Verdict, score, card.Remedy)
		}
	}
}

func TestTheRemedyFollowsTheNearestWayToADecision(t *testing.T) {
	set := experiment()
	// No number of rounds tells whether the first is faster, but a few more settle the second.
	flat := row("flat", nil, 1, 0, 0, 0)
	set.Design.Stopped = measure.BudgetSpent
	set.Rows = []measure.Row{flat, row("near", nil, 1.02, 0.02, 0, 0)}
	for body, want := range map[string]string{
		"any * faster":                   "add `--extend --budget",
		"all * slower":                   "add `--extend --budget",
		"all * faster":                   "too near the edge",
		"geomean * metric B/op no worse": "measures zero",
	} {
		if remedy := scorecard(t, set, "H claim: "+body).Remedy; !strings.Contains(remedy, want) {
			t.Errorf("%s: got %q, want %q", body, remedy, want)
		}
	}
}

func TestOnlyAComparisonOfEveryArmMakesARowAControl(t *testing.T) {
	set := experiment()
	set.Arms = append(set.Arms, measure.Arm{Name: "again"})
	for body, want := range map[string]int{
		"arity5 same": 1, "arity5 on again same": 0, "arity5 <= 1 ms": 0, "arity5 same than row arity1": 0, "arity5 same as head": 0,
	} {
		hypotheses, err := verdict.Parse("text", "H control: "+body)
		if err != nil {
			t.Fatal(err)
		}
		judge, err := decide.NewJudge(set, hypotheses, 0, 0)
		if err != nil {
			t.Fatal(err)
		}
		if _, controls := judge.Rows(); len(controls) != want {
			t.Errorf("%s: the controls are %v", body, controls)
		}
	}
}

// files returns an unpaired row with one process a side.
func files(metric measure.Metric, base, head []float64) *measure.Set {
	return &measure.Set{Arms: []measure.Arm{{Name: "base"}, {Name: "head"}}, Rows: []measure.Row{{
		ID: measure.ID{Name: "work"},
		Series: []measure.Series{
			{Metric: metric, Arm: "base", Processes: []measure.Process{{Values: base}}},
			{Metric: metric, Arm: "head", Processes: []measure.Process{{Values: head}}},
		},
	}}}
}

func TestOverheadOnEitherSideOfNegligibleIsNoDifference(t *testing.T) {
	norm := measure.Metric{Name: "norm", Unit: "B/op", Negligible: 0.5}
	for head, want := range map[float64]report.Result{0.01: report.Holds, 0.52: report.Holds, 16.48: report.Refuted} {
		set := files(norm, []float64{0.479, 0.48, 0.481}, []float64{head - 0.001, head, head + 0.001})
		if got := scorecard(t, set, "H claim: * metric B/op equal").Hypotheses[0]; got.Result != want {
			t.Errorf("0.48 against %g: %s, want %s (%s)", head, got.Result, want, got.Evidence)
		}
	}
}

func TestOneProcessASideNeedsMoreProcesses(t *testing.T) {
	set := files(measure.Metric{Name: "time", Unit: "ns", Primary: true}, []float64{90, 100, 110}, []float64{91, 100, 109})
	if remedy := scorecard(t, set, "H claim: * same").Remedy; !strings.Contains(remedy, "more processes") {
		t.Errorf("the remedy is %q", remedy)
	}
}

func TestAPreciseFigureAtTheEdgeOfItsClaimIsNotToldToTakeMoreRounds(t *testing.T) {
	set := experiment()
	set.Design.Stopped = measure.BudgetSpent
	// The standard error is 0.3%, so chance explains a gain of 0.1%.
	set.Rows = []measure.Row{row("edge", nil, 1.001, 0.01, 0, 0)}
	if remedy := scorecard(t, set, "H claim: edge faster").Remedy; !strings.Contains(remedy, "too near the edge") || strings.Contains(remedy, "--extend") {
		t.Errorf("got %q", remedy)
	}
}
