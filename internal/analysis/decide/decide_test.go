package decide_test

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/analysis/verdict"
	"github.com/perfnb/perfnb/internal/analysis/decide"
)

// row returns 12 rounds in which base takes 100 ns and head takes 100/speedup,
// alternately more and less by the noise, and each allocates the given bytes.
func row(name string, params map[string]string, speedup, noise float64, bytes ...float64) measure.Row {
	r := measure.Row{ID: measure.ID{Name: name, Params: params}}
	for round := 1; round <= 12; round++ {
		times := []float64{100, 100 / speedup * (1 + noise*float64(round%2*2-1))}
		for arm, armName := range []string{"base", "head"} {
			r.Add(measure.Run{Arm: armName, Round: round}, []measure.Reading{
				{Metric: measure.Metric{Name: "time", Unit: "ns/op", Primary: true, Resolution: 1e-6}, Values: times[arm : arm+1]},
				{Metric: measure.Metric{Name: "allocated", Unit: "B/op", Exact: true}, Values: bytes[arm : arm+1]},
			})
		}
	}
	return r
}

func experiment() *measure.Set {
	ruler := row("ruler/cpu", nil, 0.5, 0.01, 0, 0)
	ruler.Ruler = true
	return &measure.Set{
		Arms: []measure.Arm{{Name: "base"}, {Name: "head"}}, Design: &measure.Design{},
		Checks: []measure.Check{{Command: "good", Passed: true}, {Command: "bad"}},
		Rows: []measure.Row{
			row("org.Bench.arity1", nil, 1.5, 0.01, 0, 0),
			row("org.Bench.arity4", nil, 4, 0.01, 32, 0),
			row("org.Bench.arity5", nil, 1, 0.01, 40, 40),
			row("noisy", nil, 1, 0.3, 64, 32),
			row("sort", map[string]string{"size": "10"}, 0.8, 0.01, 0, 0),
			row("sort", map[string]string{"size": "a b,c"}, 2, 0.01, 0, 0),
			row("odd[1]", nil, 2, 0.01, 0, 0),
			ruler,
		},
	}
}

func rule(set *measure.Set, text string) (*decide.Ruling, error) {
	hypotheses, err := verdict.Parse("h.txt", text)
	if err != nil {
		return nil, err
	}
	judge, err := decide.NewJudge(set, hypotheses, 0, 0)
	if err != nil {
		return nil, err
	}
	return judge.Look()
}

func scorecard(t *testing.T, set *measure.Set, text string) *report.Scorecard {
	t.Helper()
	ruling, err := rule(set, text)
	if err != nil {
		t.Fatal(err)
	}
	return ruling.Scorecard()
}

func TestEachKindOfHypothesisIsDecided(t *testing.T) {
	for want, bodies := range map[report.Result][]string{
		report.Holds: {
			"arity[1-4] faster", "{arity1,arity4} faster by 40%", "Bench.arity? no slower", "any arity* faster by 3x",
			"arity5 same", "arity5 same as base within 2%", "sort where size=10 slower by 1.2x", `sort where size="a b,c" faster`,
			"geomean arity[14] faster by 2.4x", "arity4 metric B/op <= 0", "arity4 metric allocated on base >= 32",
			"arity[15] metric B/op equal", "arity4 metric B/op better", "noisy metric B/op better by 2x", "arity1 <= 0.07 us",
			"arity4 faster by 2x than row arity1", "arity4 on base same than row arity1", "arity1 on base slower than arm head",
			`sort where size=10 slower than row sort where size="a b,c"`, "odd[1] faster", "* no slower by 90%", "ruler/cpu slower",
		},
		report.Refuted: {
			"arity1 slower", "arity* faster by 2x", "any arity* slower by 10%", "arity1 same", "* no slower", "arity1 <= 50ns",
			"geomean arity[14] faster by 2.5x", "arity5 metric B/op <= 0", "arity4 metric B/op equal", "arity5 metric B/op better",
		},
		report.Undecided: {"noisy same", "noisy no slower", "arity5 faster", "arity* faster", "any arity* slower", "geomean arity4 metric B/op faster"},
	} {
		for _, body := range bodies {
			if got := scorecard(t, experiment(), "H claim: "+body).Hypotheses[0]; got.Result != want {
				t.Errorf("%s: %s, want %s (%s)", body, got.Result, want, got.Evidence)
			}
		}
	}
}

func TestAClaimsWildcardLeavesTheControlRowToItsControl(t *testing.T) {
	set := experiment()
	// The control row is 8% slower: within its own margin, and beyond a claim's.
	set.Rows = []measure.Row{row("a", nil, 2, 0.01, 0, 0), row("b", nil, 2, 0.01, 0, 0), row("control", nil, 1/1.08, 0.001, 0, 0)}
	const control = "\nC control: control same within 10%"
	for text, want := range map[string]report.Verdict{
		"A claim: all * no slower" + control:                  report.Pass,
		"A claim: geomean * faster by 1.9x" + control:         report.Pass,
		"A claim: any * same within 10%" + control:            report.Fail,
		"A claim: control no slower" + control:                report.Fail,
		"A claim: all * no slower\nC control: control same":   report.Inconclusive,
		"A claim: all * no slower # no control names the row": report.Fail,
	} {
		if got := scorecard(t, set, text); got.Verdict != want {
			t.Errorf("%s: %s, want %s", text, got.Verdict, want)
		}
	}
}

func TestTheVerdictFollowsClaimsControlsAndChecks(t *testing.T) {
	const (
		holds, refuted, open = "A claim: arity1 faster\n", "A claim: arity1 slower\n", "A claim: noisy faster\n"
		sound, broken, weak  = "B control: arity5 same\n", "B control: arity1 same\n", "B control: noisy same\n"
	)
	for text, want := range map[string]report.Verdict{
		holds + sound + "C check: good":    report.Pass,
		refuted:                            report.Fail,
		refuted + sound:                    report.Fail,
		holds + broken + "C check: bad":    report.Fail,
		holds + broken:                     report.Inconclusive,
		holds + weak:                       report.Inconclusive,
		refuted + broken:                   report.Inconclusive,
		refuted + weak:                     report.Inconclusive,
		open + sound:                       report.Inconclusive,
		holds + sound + "C check: not run": report.Inconclusive,
	} {
		card := scorecard(t, experiment(), text)
		if card.Verdict != want || (card.Remedy != "") != (want == report.Inconclusive) {
			t.Errorf("%q: %s with the remedy %q, want %s", text, card.Verdict, card.Remedy, want)
		}
	}
}

func TestOneRowAmongManyMustClearAStricterBar(t *testing.T) {
	// t = ln(1.025)/(0.02/√11) = 4.1: beyond c = 3.68 at α = 0.05, short of it at α/20.
	set := experiment()
	set.Rows = []measure.Row{row("lucky", nil, 1.025, 0.02, 0, 0)}
	for _, name := range strings.Split("abcdefghijklmnopqrs", "") {
		set.Rows = append(set.Rows, row(name, nil, 1, 0.02, 0, 0))
	}
	card := scorecard(t, set, "A claim: lucky faster\nB claim: any * faster\nC claim: lucky slower\nD claim: all * slower")
	for i, want := range []report.Result{report.Holds, report.Undecided, report.Refuted, report.Undecided} {
		if got := card.Hypotheses[i]; got.Result != want {
			t.Errorf("%s: %s, want %s (%s)", got.ID, got.Result, want, got.Evidence)
		}
	}
}

func TestOnlyUndecidedRowsStayOpen(t *testing.T) {
	ruling, err := rule(experiment(), "A claim: arity* faster\nB control: noisy same\nC claim: sort slower")
	if err != nil {
		t.Fatal(err)
	}
	var rows, controls []int
	for _, q := range ruling.Open() {
		if rows = append(rows, q.Rows[0]); q.Control {
			controls = append(controls, q.Rows[0])
		}
	}
	slices.Sort(rows)
	if !slices.Equal(slices.Compact(rows), []int{2, 3}) || !slices.Equal(controls, []int{3}) {
		t.Errorf("open rows %v, of which controls %v", rows, controls)
	}
}

func TestMistakesPointAtTheirLine(t *testing.T) {
	for line, want := range map[string]string{
		"arity1 faster":                           "expected an id, a kind and a colon",
		"H guess: * faster":                       "not a kind",
		"H claim: * quicker":                      `found "quicker"`,
		"H claim: faster":                         "expected a row pattern",
		"H claim: *":                              "nothing is claimed",
		"H claim: * faster slower":                "one statement",
		"H claim: * faster by 1.5":                "such as 5% or 1.5x",
		"H claim: * same within 5":                "such as 5% or 1.5x",
		"H claim: * <= 1,5":                       "expected a number",
		`H claim: "open faster`:                   "not closed",
		"H control: * faster":                     "needs a margin",
		"H check:":                                "needs a command",
		"G claim: * faster":                       "already taken",
		"H claim: arity9 faster":                  "no row matches arity9; the rows are org.Bench.arity1",
		"H claim: rity1 faster":                   "no row matches",
		"H claim: arity[1 faster":                 "unclosed",
		"H claim: sort where size=10,20 faster":   "has size=20",
		"H claim: * on new faster":                "the arms are base and head",
		"H claim: * on base faster":               "with itself",
		"H claim: * metric heap <= 1":             "the metrics are time (ns/op) and allocated (B/op)",
		"H claim: arity1 <= 5 MB":                 "cannot be in MB",
		"H claim: arity1 equal":                   "not a count",
		"H claim: arity1 faster than row arity*":  "picks 2",
		"H claim: geomean arity* metric B/op <=0": `found "<=0"`,
	} {
		_, err := rule(experiment(), "# comment\r\nG claim: arity1 faster\r\n"+line)
		if err == nil || !strings.HasPrefix(err.Error(), "h.txt, line 3: ") || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", line, err, want)
		}
	}
}

func TestARowWithNoRoundCannotBePassedOver(t *testing.T) {
	set := experiment()
	set.Rows[1].Series = nil
	if _, err := rule(set, "H claim: arity[14] faster"); err == nil {
		t.Error("a claim on two rows was decided from one")
	}
	set.Design = nil
	if got := scorecard(t, set, "H claim: arity[14] faster").Hypotheses[0].Evidence; !strings.Contains(got, "Not covered, for want of one side: org.Bench.arity4") {
		t.Errorf("evidence: %s", got)
	}
}

func TestHypothesesAreWrittenOutInPlainWords(t *testing.T) {
	// By hand: c = 4.150 at α/2, and 1.50008 × exp(±4.150 × 0.010445/√12) is 1.481 to 1.519.
	got := scorecard(t, experiment(), `H1 claim "It pays": arity[1-4] faster by 2x`).Hypotheses[0]
	want := report.Score{
		ID: "H1", Kind: "claim", Result: report.Refuted,
		Statement: "It pays. In each of the 2 rows matching arity[1-4], head is at least 2× faster than base.",
		Falsifier: "Any speedup's interval, widened for 2 comparisons, lies wholly below 2.",
		Evidence:  "Refuted in 1 of 2: org.Bench.arity1: 1.500× (1.481 to 1.519). Intervals are widened for 2 comparisons.",
		Late:      "Added after 12 rounds had been measured.",
		Text:      `H1 claim "It pays": all arity[1-4] faster by 2x`,
		Rows: []report.RowResult{
			{Row: "org.Bench.arity1", Metric: "time", Arm: "head", Result: report.Refuted},
			{Row: "org.Bench.arity4", Metric: "time", Arm: "head", Result: report.Holds},
		},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func TestAHypothesisChangedAfterMeasuringIsMarked(t *testing.T) {
	set := experiment()
	set.Design.Declarations = []measure.Declaration{
		{ID: "A", Text: "A claim: all arity1 faster"},
		{ID: "B", Text: "B control: all noisy same within 5%"},
		{ID: "B", Text: "B control: all noisy same within 50%", AfterRounds: 8},
	}
	card := scorecard(t, set, "A claim \"A new title\": arity1 faster\nB control: noisy same within 50%")
	if late := card.Hypotheses[0].Late; late != "" {
		t.Errorf("A: %s", late)
	}
	if late := card.Hypotheses[1].Late; !strings.Contains(late, "Changed after 8 rounds") || !strings.Contains(late, "within 5%") {
		t.Errorf("B: %s", late)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(`H1 claim "t": geomean a[1-4] where n=1,"2" metric B/op on x faster by 2x than row b # c`)
	f.Add("H2 control: {a,b} <= 5 ms\nH3 check: true")
	f.Fuzz(func(t *testing.T, text string) {
		hypotheses, _ := verdict.Parse("text", text)
		for _, h := range hypotheses {
			if again, err := verdict.Parse("text", h.String()); err != nil || again[0].String() != h.String() {
				t.Fatalf("%s read back as %v, %v", h, again, err)
			}
		}
		if ruling, err := rule(experiment(), text); err == nil {
			ruling.Scorecard()
		}
	})
}

func TestASpeedThatTurnsSlowedDecidesOnlyARatioOfArms(t *testing.T) {
	set := experiment()
	set.Rows[0].Turns = &measure.Turns{Seconds: 0.003, Slowing: 1.2}
	for text, want := range map[string]report.Verdict{
		"H1 claim: all *arity1 faster": report.Pass, "H1 claim: all *arity1 metric allocated <= 8": report.Pass,
		"H1 claim: all *arity1 <= 1 ms": report.Inconclusive, "H1 claim: all *arity4 faster than row *arity1": report.Inconclusive,
	} {
		if ruling, err := rule(set, text); err != nil || ruling.Verdict() != want {
			t.Errorf("%s is not %s (%v)", text, want, err)
		}
	}
}
