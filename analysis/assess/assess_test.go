package assess_test

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/perfnb/perfnb/analysis/assess"
	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/analysis/verdict"
	"github.com/perfnb/perfnb/internal/analysis/reassess"
)

// cost gives the iterations of a process, before 1% noise is added.
type cost func(run measure.Run) []float64

// speedup returns the cost of a head that is steadily so much faster.
func speedup(factor float64) cost {
	return func(run measure.Run) []float64 {
		if run.Arm == "head" {
			return []float64{100 / factor}
		}
		return []float64{100}
	}
}

// measured returns an experiment of 20 rounds with a row for each cost, named a, b and so on.
func measured(seed uint64, costs ...cost) *measure.Set {
	set := &measure.Set{Name: "e", Arms: []measure.Arm{{Name: "base"}, {Name: "head"}}, Design: &measure.Design{Attempt: 1, Stopped: measure.Settled}}
	random := rand.New(rand.NewPCG(seed, 0))
	for i, c := range costs {
		row := measure.Row{ID: measure.ID{Name: string(rune('a' + i))}}
		for round := 1; round <= 20; round++ {
			for position := range 2 {
				run := measure.Run{Arm: set.Arms[(round+position)%2].Name, Round: round, Position: position, Seconds: 1}
				values := c(run)
				for j := range values {
					values[j] *= 1 + 0.01*random.NormFloat64()
				}
				row.Add(run, []measure.Reading{{Metric: measure.Metric{Name: "time", Unit: "ns/op", Primary: true}, Values: values}})
			}
		}
		set.Rows = append(set.Rows, row)
	}
	return set
}

func analyse(t *testing.T, set *measure.Set, hypotheses ...verdict.Hypothesis) *assess.Assessment {
	t.Helper()
	a, err := assess.New(set, assess.Options{Hypotheses: hypotheses})
	if err != nil {
		t.Fatal(err)
	}
	return a
}

func codes(a *assess.Assessment) []string {
	var codes []string
	for _, w := range a.Warnings {
		codes = append(codes, w.Code)
	}
	return codes
}

func titled(a *assess.Assessment, prefix string) *report.Block {
	blocks := a.Blocks()
	if at := slices.IndexFunc(blocks, func(b report.Block) bool { return strings.HasPrefix(b.Title, prefix) }); at >= 0 {
		return &blocks[at]
	}
	return nil
}

func TestTheFindingIsWrittenFromTheData(t *testing.T) {
	control := verdict.Control("C").All("c").Same(0)
	gate, _ := verdict.Gate("slower")
	for pattern, a := range map[string]*assess.Assessment{
		`^head is faster than base, at [12]\.\d+× the speed \(95% interval 1\.9\d+ to 2\.0\d+\)\.$`:  analyse(t, measured(1, speedup(2))),
		`^head is slower than base, at 0\.[45]\d+× the speed \(95% interval 0\.4\d+ to 0\.5\d+\)\.$`: analyse(t, measured(1, speedup(0.5))),
		`^head is the same as base within 5%, `:                                                      analyse(t, measured(1, speedup(1))),
		`^The claim H is refuted \(“In each.*”\)\. Against base, head is slower in 1 of 2 benchmarks and faster in 1 \(a: 1\.[45]\d+× the speed\), not counting 1 control\. The slowdown is in b: 0\.[78]`: analyse(
			t, measured(1, speedup(1.5), speedup(0.8), speedup(1)), verdict.Claim("H").All("[ab]").NoSlower(0), control),
		`^There is a slowdown of more than the 5% that is allowed\. .* The worst slowdown is in c: 0\.[45].*, followed by b \(0\.[78]\d+×\)\. In the geometric mean [^“]*$`: analyse(
			t, measured(1, speedup(3), speedup(0.8), speedup(0.5)), gate...),
		`^A slowdown of more than 5% is ruled out\. head is the same [^“]*$`: analyse(t, measured(1, speedup(1)), gate...),
		// The interval of the wobbly row is 0.84 to 1.19.
		`^No slowdown of more than 5% was shown, but the data cannot rule one out in 1 of 2 benchmarks\. One of more than (19|2\d)% is ruled out\. .* and too noisy to judge in 1\. `: analyse(
			t, measured(1, wobbly, speedup(1)), gate...),
	} {
		if !regexp.MustCompile(pattern).MatchString(a.Scorecard.Finding) {
			t.Errorf("%q does not match %s", a.Scorecard.Finding, pattern)
		}
	}
}

func wobbly(run measure.Run) []float64 { return speedup([]float64{0.8, 1.25}[run.Round%2])(run) }

func TestAPassLeadsWithItsHypothesesWhenNoDifferenceIsSettled(t *testing.T) {
	a := analyse(t, measured(1, wobbly), verdict.Claim("H").All("a").NoSlower(1))
	if got := a.Scorecard.Finding; !strings.HasPrefix(got, "The hypothesis H holds (“In a, head is no more than 100% slower than base”). Whether head and base differ in time is left open (speedup ") {
		t.Errorf("%s: %s", a.Scorecard.Verdict, got)
	}
}

func TestWithNoHypothesisThereIsNoVerdict(t *testing.T) {
	if got := analyse(t, measured(1, speedup(2))).Scorecard.Verdict; got != "" {
		t.Errorf("got %s", got)
	}
}

func TestTheGeomeanLeavesOutControls(t *testing.T) {
	a := analyse(t, measured(1, speedup(2), speedup(1), speedup(8)), verdict.Control("C").All("b").Same(0))
	if g := a.Results.Geomeans; len(g) != 1 || !slices.Equal(g[0].Members, []int{0, 2}) || math.Abs(float64(g[0].Speedup)-4) > 0.05 {
		t.Errorf("got %+v", g)
	}
}

func TestEachKindOfDisturbanceIsNamed(t *testing.T) {
	for code, c := range map[string]cost{
		"drift":        func(r measure.Run) []float64 { return []float64{100 + float64(r.Round)} },
		"order-effect": func(r measure.Run) []float64 { return []float64{100 - 10*float64(r.Position)} },
		"trend":        func(measure.Run) []float64 { return []float64{100, 105, 110, 115} },
		"means-disagree": func(r measure.Run) []float64 {
			if r.Arm == "head" && r.Round == 7 {
				return []float64{2000}
			}
			return speedup(1.5)(r)
		},
	} {
		if got := codes(analyse(t, measured(1, c))); !slices.Contains(got, code) {
			t.Errorf("%s: warned of %v", code, got)
		}
	}
}

func TestASoundExperimentIsRarelyWarnedOf(t *testing.T) {
	steady := func(measure.Run) []float64 { return []float64{100, 100, 100, 100, 100} }
	warned := 0
	for seed := range uint64(200) {
		if len(analyse(t, measured(seed, steady, steady, steady)).Warnings) > 0 {
			warned++
		}
	}
	if warned > 10 {
		t.Errorf("%d of 200 sound experiments got a warning", warned)
	}
}

func TestADirtyProcessIsFlaggedButStillCounts(t *testing.T) {
	a := analyse(t, measured(1, func(r measure.Run) []float64 {
		if r.Arm == "head" && r.Round == 7 {
			return []float64{250}
		}
		return []float64{100}
	}))
	flagged, whatIf := titled(a, "1 flagged process"), titled(a, "What if")
	if flagged == nil || flagged.Table.Rows[0][2].Text != "7" || whatIf == nil || whatIf.Table.Rows[0][5].Text != "same" {
		t.Fatalf("flagged %+v, what-if %+v", flagged, whatIf)
	}
	if row := a.Results.Rows[0]; row.Rounds != 20 || row.Finding != report.Unclear || !strings.HasPrefix(row.Remedy, "About ") || !slices.Contains(codes(a), "flagged") {
		t.Errorf("got %+v with %v", row, codes(a))
	}
}

// The GROOVY-12284 report has a fork that fell to 666 k ops/ms beside one at 1.55 M.
func TestOneOfTwoForksIsFlaggedWhenItFallsBelowHalfSpeed(t *testing.T) {
	metric := measure.Metric{Name: "throughput", Unit: "ops/ms", Primary: true, HigherIsBetter: true}
	clean := measure.Process{Values: []float64{1.55e6, 1.56e6, 1.54e6, 1.55e6, 1.55e6}}
	dirty := measure.Process{Values: []float64{1.48e6, 993e3, 666e3, 950e3, 1.1e6}}
	a := analyse(t, &measure.Set{Arms: []measure.Arm{{Name: "base"}, {Name: "head"}}, Rows: []measure.Row{{Series: []measure.Series{
		{Metric: metric, Arm: "base", Processes: []measure.Process{clean, clean}},
		{Metric: metric, Arm: "head", Processes: []measure.Process{clean, dirty}},
	}}}})
	if block := titled(a, "1 flagged process"); block == nil || block.Table.Rows[0][4].Text != "an iteration fell to 43% of the usual speed" {
		t.Errorf("got %+v", block)
	}
	if !slices.Contains(codes(a), "unpaired") {
		t.Errorf("warned of %v", codes(a))
	}
}

func TestTooLittleDataIsInconclusiveWithARemedyAndNoNaN(t *testing.T) {
	set := measured(1, speedup(2), speedup(3))
	for i := range set.Rows {
		for j := range set.Rows[i].Series {
			set.Rows[i].Series[j].Processes = set.Rows[i].Series[j].Processes[:1]
		}
	}
	a := analyse(t, set, verdict.Claim("A").All("*").Faster(), verdict.Claim("B").Geomean("*").Faster(), verdict.Claim("C").All("a").AtMost(1))
	data, err := json.Marshal(a.Blocks())
	if err != nil || strings.Contains(string(data), "NaN") || strings.Contains(string(data), "Inf") {
		t.Errorf("%v in %s", err, data)
	}
	if card := a.Scorecard; card.Verdict != report.Inconclusive || !strings.Contains(card.Remedy, "add `--extend --budget 1m`") {
		t.Errorf("got %+v", card)
	}
}

func TestRawDataGivesTheSameReportAgain(t *testing.T) {
	a := analyse(t, measured(1, speedup(1.07), speedup(1)), verdict.Claim("A").Saying("Quick").Geomean("*").FasterBy(1.01), verdict.Control("B").All("b").Same(0.07))
	blocks := a.Blocks()
	raw := blocks[len(blocks)-1].Raw
	again, err := reassess.FromRaw(raw)
	if err != nil {
		t.Fatal(err)
	}
	first, _ := json.Marshal(blocks)
	second, _ := json.Marshal(again.Blocks())
	if string(first) != string(second) {
		t.Errorf("first\n%s\nthen\n%s", first, second)
	}
	for data, want := range map[string]string{
		`{"version":3}`: "format 3",
		`{"version":1,"set":{"arms":[{"name":"a"}],"rows":[{"series":[{"processes":[{}]}]}]}}`: "no values",
	} {
		raw.Data = []byte(data)
		if _, err := reassess.FromRaw(raw); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", data, err)
		}
	}
}

func TestANumericParameterGetsASweep(t *testing.T) {
	set := measured(1, speedup(2), speedup(2), speedup(2))
	for i, size := range []string{"1kB", "10", "100"} {
		set.Rows[i].ID = measure.ID{Name: "sort", Params: map[string]string{"size": size}}
	}
	block := titled(analyse(t, set), "sort by size")
	if block == nil || !block.Chart.X.Log || len(block.Chart.Layers) != 2 || !slices.Equal(block.Chart.Layers[0].X, []report.Number{10, 100, 1000}) {
		t.Errorf("got %+v", block)
	}
}

func TestTheTableAgreesWithAHypothesisThatHolds(t *testing.T) {
	// Six rounds give no interval at all at α/8.
	set := measured(1, slices.Repeat([]cost{speedup(2)}, 8)...)
	for i := range set.Rows {
		for j := range set.Rows[i].Series {
			set.Rows[i].Series[j].Processes = set.Rows[i].Series[j].Processes[:6]
		}
	}
	a := analyse(t, set, verdict.Claim("H").All("[a-g]").Faster())
	if rows := a.Results.Rows; a.Scorecard.Verdict != report.Pass || !rows[0].Confirmed || rows[7].Confirmed {
		t.Errorf("%s: %s", a.Scorecard.Verdict, a.Scorecard.Finding)
	}
}
