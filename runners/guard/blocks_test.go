package guard

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/verdict"
	"github.com/perfnb/perfnb/internal/analysis/decide"
)

// row makes eight rounds of 2 s forks. The base makes 100 calls a microsecond and
// allocates the bytes in turn. The head allocates nothing, and is 1% faster than
// its speed when it runs first, in the odd rounds, and as much slower otherwise.
func row(name string, head float64, allocated ...float64) measure.Row {
	r := measure.Row{ID: measure.ID{Name: name}}
	add := func(arm string, round, position int, speed, bytes float64) {
		r.Add(measure.Run{Arm: arm, Round: round + 1, Position: position, Start: float64(4*round + 2*map[string]int{"head": 1}[arm]), Seconds: 2}, []measure.Reading{
			{Metric: measure.Metric{Name: "throughput", Unit: "ops/us", Primary: true, HigherIsBetter: true, Resolution: 1e-6}, Values: []float64{speed}},
			{Metric: measure.Metric{Name: Bytes, Unit: "B/op", Negligible: 0.5}, Values: []float64{bytes}},
		})
	}
	for round := range 8 {
		add("base", round, 1-round%2, 100, allocated[round%len(allocated)])
		add("head", round, round%2, []float64{head * 1.01, head / 1.01}[round%2], 0.001)
	}
	return r
}

// example makes a set for which some hypotheses were declared.
func example(t *testing.T, name, hypotheses string, rows ...measure.Row) *measure.Set {
	t.Helper()
	set := &measure.Set{
		Name: name, Arms: []measure.Arm{{Name: "base"}, {Name: "head"}}, Design: &measure.Design{}, Rows: rows,
		Environment: []measure.Fact{{Name: "JDK", Value: "21.0.2+13 (Vendor)"}, {Name: sizesFact, Value: "24, 24, 32, 32, 40"}},
	}
	if hypotheses == "" {
		return set
	}
	parsed, err := verdict.Parse(name, hypotheses)
	if err != nil {
		t.Fatal(err)
	}
	judge, err := decide.NewJudge(set, parsed, 0, 0)
	if err != nil {
		t.Fatal(err)
	}
	set.Design.Declarations = judge.Declarations()
	return set
}

func expect(t *testing.T, got []string, want ...string) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestTheTablesSayWhereThisHostDiffers(t *testing.T) {
	set := example(t, "mechanism", "",
		row("alone_arity3", 50, 0.001), row("site_arity1", 450, 0.001), row("site_arity3", 200, 0.001, 32), row("site_arity4", 300, 32.001))
	// The half-width of each interval is 4.2509 × ln(1.01) × √(8/7) / √8, or 1.6%.
	blocks := Speedups(set)
	expect(t, texts(blocks[0].Table),
		"site_arity1 | 10.0 ns/op | 2.22 ns/op | 4.50× | 4.43 to 4.57 | 1.56× | higher | unknown",
		"site_arity3 | 10.0 ns/op | 5.00 ns/op | 2.000× | 1.968 to 2.032 | 2.00× | agrees | ",
		"site_arity4 | 10.0 ns/op | 3.33 ns/op | 3.000× | 2.952 to 3.048 | 4.68× | lower | unknown",
		"alone_arity3 | 10.0 ns/op | 20.0 ns/op | 0.500× | 0.492 to 0.508 | – | – | ",
		"geomean of site, arity 1, 3 and 4 | – | – | 3.000× | 2.952 to 3.048 | – | – | ",
		"geomean of site, arity 1 and 3 | – | – | 3.000× | 2.952 to 3.048 | – | – | ")
	expect(t, texts(blocks[2].Table)[1:3],
		"site_arity3 | 8 | 2.02× | 1.98× | 2.00× | 1.98× | 2.01× | 2.00×",
		"site_arity4 | 8 | 3.03× | 2.97× | 3.00× | 4.68× | 4.69× | 4.68×")
	expect(t, texts(Allocation(set, example(t, "plain", "", row("site_arity1", 100, 24))).Table),
		"site_arity1 | 24 B | 0 B | 0 B | removed | 24 B | 0 B | 0 B",
		"site_arity3 | 32 B | 16 B | 0 B | removed in 4 of 8 forks | – | 0 B | 0 B",
		"site_arity4 | 32 B | 32 B | 0 B | allocated | – | 32 B | 0 B",
		"alone_arity3 | 32 B | 0 B | 0 B | removed | – | – | –")
	expect(t, Findings(set).Prose.Bullets,
		"A call through the site is faster at arity 1, 3 and 4. "+
			"Beside the published speedup: higher at arity 1; agrees at arity 3; lower at arity 4. "+
			"The collector's array is removed at arity 1; removed in 4 of 8 forks at arity 3; allocated at arity 4.",
		"The guard alone is slower at arity 3. The collector's array is removed at arity 3.",
		"The geomean of site, arity 1, 3 and 4, is 3.000× (2.952 to 3.048).",
		"No control was declared.")

	expect(t, texts(Speedups(set, example(t, "groovy", "", row("dynamic_arity4", 200, 0)))[0].Table)[6:],
		"dynamic_arity4 | 10.0 ns/op | 5.00 ns/op | 2.000× | 1.968 to 2.032 | 4.68× | lower | a call saves 0 B here, and 32 B there")

	control := row("site_arity5", 100, 40)
	control.Find(Bytes, "head").Processes = control.Find(Bytes, "base").Processes
	expect(t, texts(Speedups(example(t, "mechanism", "", control, row("alone_arity4", 200, 32)))[0].Table),
		"site_arity5 | 10.0 ns/op | 10.0 ns/op | 1.000× | 0.984 to 1.016 | 1.08× | lower | a control, whose published figure the report calls noise",
		"alone_arity4 | 10.0 ns/op | 5.00 ns/op | 2.000× | 1.968 to 2.032 | 1.31× | higher | the guard is in a constant here, and in a field there")

	other := row("site_arity4", 200, 32)
	other.Params = map[string]string{"jdk": "17"}
	expect(t, texts(ByJDK(set, example(t, "others", "", other)).Table),
		"site_arity4 | 17 | 10.0 ns/op | 5.00 ns/op | 2.000× | 1.968 to 2.032 | 32 B | 0 B",
		"site_arity4 | 21 | 10.0 ns/op | 3.33 ns/op | 3.000× | 2.952 to 3.048 | 32 B | 0 B")
}

func TestThePublishedSpeedupsGiveThePublishedGeomeans(t *testing.T) {
	set := example(t, "groovy", "",
		row("dynamic_arity1", 156, 0), row("dynamic_arity2", 190, 0), row("dynamic_arity3", 200, 0), row("dynamic_arity4", 468, 32), row("dynamic_arity5", 108, 40))
	expect(t, texts(Speedups(set)[0].Table)[5:],
		"geomean of dynamic, arity 1, 2, 3 and 4 | – | – | 2.295× | 2.259 to 2.332 | 2.29× | agrees | ",
		"geomean of dynamic, arity 1, 2 and 3 | – | – | 1.810× | 1.781 to 1.839 | 1.81× | agrees | ")
	expect(t, Findings(set).Prose.Bullets[2:3], "The forks for H1 took 128 s. The published protocol spends 512 s on 4 rows.")
}

func TestTheConclusionFollowsTheHypotheses(t *testing.T) {
	rows := []measure.Row{row("dynamic_arity4", 300, 32), row("dynamic_arity5", 150, 40), row("cs_arity2", 100, 0)}
	set := example(t, "groovy", `H1 claim: dynamic_arity4 faster
		H2 control: dynamic_arity5 same within 30%
		H3 control: cs_* same within 1%
		H4a claim: dynamic_arity4 metric B/op better
		H4b control: dynamic_arity5 metric B/op equal
		H5 claim: dynamic_arity4 faster`, rows...)
	set.Design.Declarations = append(set.Design.Declarations, measure.Declaration{ID: "H5", Text: "H5 claim: dynamic_arity4 slower"})
	var got []string
	for _, cells := range Scorecard(set).Table.Rows {
		got = append(got, cells[3].Text)
	}
	expect(t, got, "holds (only arity 4 tested)", "refuted", "inconclusive", "H4a holds, H4b refuted", "changed after measuring",
		"not tested", "not tested", "not tested")
	// The control alone does not show that allocation drops anywhere.
	half := Scorecard(example(t, "groovy", "H4b control: cs_arity2 metric B/op equal", rows...))
	expect(t, texts(half.Table)[3:4], "H4 | "+publishedHypotheses[3]+" | holds | H4b holds; the rest is not tested")

	for hypotheses, want := range map[string]string{
		"H2 control: dynamic_arity5 same": "A control moved (H2), so the arms differ in more than the guard, and these figures cannot be put down to it alone.",
		"H3 control: cs_* same within 1%": "Not every control is decided (H3), so these figures cannot yet be put down to the guard.",
		"H3 control: cs_* same":           "Every control holds (H3): what the guard cannot affect stayed within its margin.",
		"jars check: " + Changed:          "A check fails (jars), so these figures do not speak for the change.",
	} {
		set := example(t, "groovy", hypotheses, rows...)
		set.Checks = []measure.Check{{Command: Changed}}
		bullets := Findings(set).Prose.Bullets
		expect(t, bullets[len(bullets)-1:], want)
	}
}
