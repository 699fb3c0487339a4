package compare_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/perfnb/perfnb/analysis/compare"
	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/analysis/infer"
)

// Unless a test says otherwise, its expected values are SciPy's on this data.
var (
	slow = []float64{101.3, 98.7, 104.9, 99.2, 102.6, 97.4, 110.8, 100.5}
	fast = []float64{90.1, 91.8, 93.4, 88.6, 95.2, 87.9, 97.3, 92.7}

	nanos      = measure.Metric{Name: "time", Unit: "ns/op", Primary: true}
	throughput = measure.Metric{Name: "throughput", Unit: "ops/ms", Primary: true, HigherIsBetter: true}
	bytes      = measure.Metric{Name: "bytes", Unit: "B/op", Exact: true}

	sequential = &measure.Design{}
	fixed      = &measure.Design{FixedRounds: 8}
)

// processes returns a series with one process for each value.
func processes(metric measure.Metric, values ...float64) *measure.Series {
	s := &measure.Series{Metric: metric}
	for i, v := range values {
		s.Processes = append(s.Processes, measure.Process{Round: i + 1, Values: []float64{v}})
	}
	return s
}

func oneProcess(values ...float64) *measure.Series {
	return &measure.Series{Metric: nanos, Processes: []measure.Process{{Values: values}}}
}

func constant(metric measure.Metric, v float64) *measure.Series {
	return processes(metric, slices.Repeat([]float64{v}, 8)...)
}

func mapped(values []float64, f func(float64) float64) []float64 {
	out := make([]float64, len(values))
	for i, v := range values {
		out[i] = f(v)
	}
	return out
}

func ratio(t *testing.T, base, head *measure.Series, design *measure.Design) compare.Estimate {
	t.Helper()
	e, err := compare.Ratio(base, head, design)
	if err != nil {
		t.Fatal(err)
	}
	return e
}

func near(t *testing.T, tolerance float64, got []float64, want ...float64) {
	t.Helper()
	for i := range want {
		if got[i] != want[i] && !(math.Abs(got[i]-want[i]) <= tolerance) {
			t.Errorf("got %v, want %v", got, want)
			return
		}
	}
}

func figures(e compare.Estimate) []float64 {
	i := e.Interval(0.05)
	return []float64{e.Speedup, i.Low, i.High}
}

func TestEstimatorsAgreeWithSciPy(t *testing.T) {
	rate := func(ns float64) float64 { return 1e6 / ns }
	micros := measure.Metric{Name: "time", Unit: "us/op"}
	pairedT := []float64{1.1061332028, 1.08600116, 1.12663845} // ttest_1samp on the log ratios
	for _, c := range []struct {
		name       string
		base, head *measure.Series
		design     *measure.Design
		estimator  report.Estimator
		want       []float64
	}{
		{"paired t", processes(nanos, slow...), processes(nanos, fast...), fixed, report.PairedT, pairedT},
		{"throughput", processes(throughput, mapped(slow, rate)...), processes(throughput, mapped(fast, rate)...), fixed, report.PairedT, pairedT},
		{"time against throughput", processes(nanos, slow...), processes(throughput, mapped(fast, rate)...), fixed, report.PairedT, pairedT},
		{"mixed units", processes(nanos, slow...), processes(micros, mapped(fast, func(v float64) float64 { return v / 1e3 })...), fixed, report.PairedT, pairedT},
		// brentq on the mixture likelihood ratio of the t statistic.
		{"sequence", processes(nanos, slow...), processes(nanos, fast...), sequential, report.Sequence, []float64{1.1061332028, 1.07020481, 1.14326777}},
		{"a fixed count that was not reached", processes(nanos, slow...), processes(nanos, fast...), &measure.Design{FixedRounds: 20}, report.Sequence, []float64{1.1061332028, 1.07020481, 1.14326777}},
		// ttest_ind(equal_var=False) on the logs, and on each side over its mean.
		{"welch", processes(nanos, slow...), processes(nanos, fast[:5]...), nil, report.Welch, []float64{1.1095739027, 1.06322311, 1.15794534}},
		{"one process a side", oneProcess(slow...), oneProcess(fast...), nil, report.Delta, []float64{1.1063772049, 1.06126917, 1.1534025}},
		// The ratios k at which ttest_1samp(base − k·head) gives p = 0.05.
		{"zeros", processes(bytes, 3, 0, 4, 6, 2, 5, 4, 3), processes(bytes, 1, 0, 2, 2, 0, 3, 1, 2), fixed, report.Fieller, []float64{2.4545454545, 1.7337615108, 4.7041571809}},
	} {
		t.Run(c.name, func(t *testing.T) {
			e := ratio(t, c.base, c.head, c.design)
			near(t, 1e-7, figures(e), c.want...)
			if e.Estimator != c.estimator {
				t.Errorf("the estimator is %s, want %s", e.Estimator, c.estimator)
			}
		})
	}
}

func TestTheSequenceHasTheDocumentedCriticalValues(t *testing.T) {
	for n, want := range map[int]float64{5: math.Inf(1), 6: 5.4498197173, 8: 4.2508934888, 16: 3.5063290742} {
		near(t, 1e-8, []float64{math.Log1p(infer.Reach(1, n, 0.05)) * math.Sqrt(float64(n))}, want)
	}
}

func TestAProcessCountsOnceHoweverManyIterationsItHas(t *testing.T) {
	base := processes(nanos, slow...)
	for i, v := range slow {
		base.Processes[i].Values = slices.Repeat([]float64{v - 1, v + 1}, 100*(i+1))
	}
	e := ratio(t, base, processes(nanos, fast...), fixed)
	near(t, 1e-7, append(figures(e), float64(e.Base.Mean), float64(e.Head.Mean)), 1.1061332028, 1.08600116, 1.12663845, 101.8481716969, 92.0758652178)
}

func TestFindingsOfCountsAndCoarseTimers(t *testing.T) {
	norm := measure.Metric{Unit: "B/op", Negligible: 0.5}
	ticks := measure.Metric{Unit: "ms", Resolution: 10}
	for _, c := range []struct {
		name       string
		base, head *measure.Series
		want       report.Finding
	}{
		{"nothing on both sides", constant(bytes, 0), constant(bytes, 0), report.Same},
		{"allocation removed", constant(bytes, 32), constant(bytes, 0), report.Faster},
		{"allocation added", constant(bytes, 0), constant(bytes, 32), report.Slower},
		{"equal counts", constant(bytes, 40), constant(bytes, 40), report.Same},
		{"profiler noise", constant(norm, 1e-6), constant(norm, 4e-3), report.Same},
		{"one tick on both sides", constant(ticks, 10), constant(ticks, 10), report.Unclear},
		{"no tick on either side", constant(ticks, 0), constant(ticks, 0), report.Unclear},
		{"whole numbers with no stated resolution", constant(nanos, 2), constant(nanos, 2), report.Unclear},
		{"many digits", constant(nanos, 2.345), constant(nanos, 2.345), report.Same},
		{"negative values", constant(bytes, -3), constant(bytes, 5), report.Unclear},
		{"one value a side", processes(nanos, 100.5), processes(nanos, 10.5), report.Unclear},
	} {
		for _, design := range []*measure.Design{sequential, nil} {
			interval := ratio(t, c.base, c.head, design).Interval(0.05)
			if got := interval.Finding(0.05); got != c.want || math.IsNaN(interval.Low+interval.High) {
				t.Errorf("%s (paired %t): %s from %v, want %s", c.name, design != nil, got, interval, c.want)
			}
		}
	}
}

func TestALoneProcessVariesAsTheOtherSidesProcessesDo(t *testing.T) {
	// 96 is within what slow's processes range over, however steady its iterations.
	e := ratio(t, processes(nanos, slow...), oneProcess(96.01, 96.02, 95.99, 95.98), nil)
	if got := e.Interval(0.05).Finding(0.01); got != report.Unclear {
		t.Errorf("got %s from %v", got, figures(e))
	}
}

func TestUnrelatedUnitsAreRefused(t *testing.T) {
	if _, err := compare.Ratio(processes(nanos, slow...), processes(bytes, fast...), nil); err == nil {
		t.Error("time was compared with bytes")
	}
}

func TestAGeomeanAveragesEachRoundThatAllRowsShare(t *testing.T) {
	reversed := slices.Clone(fast)
	slices.Reverse(reversed)
	first := ratio(t, processes(nanos, append(slices.Clone(slow), 1e6)...), processes(nanos, append(slices.Clone(fast), 1)...), fixed)
	second := ratio(t, processes(nanos, mapped(reversed, func(v float64) float64 { return 2 * v })...), processes(nanos, slow...), fixed)
	near(t, 1e-7, figures(compare.Geomean([]compare.Estimate{first, second}, fixed)), math.Sqrt2, 1.37858583, 1.45076205)
}

func TestRepeatingARowDoesNotNarrowAnUnpairedGeomean(t *testing.T) {
	e := ratio(t, processes(nanos, slow...), processes(nanos, fast...), nil)
	near(t, 1e-12, figures(compare.Geomean([]compare.Estimate{e, e, e}, nil)), figures(e)...)
}

// The scores are from daniellansun's report on GROOVY-12284, section 5.1.
func TestThePublishedGuardTableIsReproduced(t *testing.T) {
	rows := []struct{ trials, want [2][]float64 }{
		{[2][]float64{{657128, 22407, 1026659, 54598}, {631074, 40254, 981191, 94593}}, [2][]float64{{1.562, 1.519, 1.607}, {1.555, 1.477, 1.637}}},
		{[2][]float64{{488745, 16000, 914039, 57519}, {479100, 21019, 922273, 62420}}, [2][]float64{{1.870, 1.811, 1.931}, {1.925, 1.857, 1.995}}},
		{[2][]float64{{399820, 29545, 790867, 45065}, {396106, 24308, 796682, 50228}}, [2][]float64{{1.978, 1.898, 2.061}, {2.011, 1.935, 2.091}}},
		{[2][]float64{{133989, 5657, 626818, 20809}, {133960, 8734, 628049, 33533}}, [2][]float64{{4.678, 4.569, 4.790}, {4.688, 4.517, 4.866}}},
		{[2][]float64{{103574, 5245, 117248, 8420}, {106893, 4623, 111050, 3748}}, [2][]float64{{1.132, 1.089, 1.177}, {1.039, 1.014, 1.064}}},
		{[2][]float64{{1590180, 72701, 1586803, 45686}, {1571876, 63590, 1287505, 541959}}, [2][]float64{{0.998, 0.974, 1.022}, {0.819, 0.671, 1.000}}},
		{[2][]float64{{1586542, 124143, 1561402, 47614}, {1604839, 75883, 1376308, 410742}}, [2][]float64{{0.984, 0.947, 1.023}, {0.858, 0.744, 0.988}}},
	}
	published := func(score []float64) *measure.Series {
		return &measure.Series{Metric: throughput, Summary: &measure.Summary{Mean: score[0], Error: score[1], Confidence: 0.999, Samples: 10}}
	}
	var all []compare.Estimate
	for _, row := range rows {
		for trial, scores := range row.trials {
			e := ratio(t, published(scores), published(scores[2:]), nil)
			near(t, 0.0005, figures(e), row.want[trial]...)
			all = append(all, e)
		}
	}
	geomean := func(from, to int) float64 { return compare.Geomean(all[2*from:2*to], nil).Speedup }
	for i, want := range []float64{1.559, 1.897, 1.995, 4.683, 1.084, 0.904, 0.919} {
		near(t, 0.0005, []float64{geomean(i, i+1)}, want)
	}
	near(t, 0.00005, []float64{geomean(0, 4), geomean(0, 3), geomean(4, 7)}, 2.2926, 1.8068, 0.9657)
}

func TestALevelHasTheTInterval(t *testing.T) {
	i := compare.Mean(processes(nanos, slow...), fixed).Interval(0.05)
	near(t, 1e-7, []float64{i.Low, i.High}, 98.3389393729, 105.5110606271)
}

func TestDescriptionsAgreeWithNumPyAndAnalysisOfVariance(t *testing.T) {
	d := infer.Describe(&measure.Series{Processes: []measure.Process{
		{Values: []float64{10.2, 10.9, 9.8, 10.4}}, {Values: []float64{12.1, 11.6, 12.8}}, {Values: []float64{9.1, 9.9, 9.4, 10.3, 9.6}},
	}})
	near(t, 1e-8, []float64{d.Min, d.Median, d.P90, d.P99, d.Max, d.PooledError, d.Within, d.Between},
		9.1, 10.25, 12.05, 12.723, 12.8, 1.4547182448, 0.4951056752, 1.2112631392)
	d = infer.Describe(&measure.Series{Processes: []measure.Process{{Values: []float64{10, 1, 2}, Counts: []float64{2, 5, 3}}}})
	near(t, 1e-12, []float64{d.Median, d.P90, d.P99}, 1.5, 10, 10)
}

func TestAForecastIsTheFirstCountThatWouldSettle(t *testing.T) {
	// These log ratios have a standard deviation of 0.02197, and c·sd/√n falls below
	// 0.02 at n = 16: 3.5063 × 0.02197 / 4 = 0.0193, against 0.0201 at n = 15.
	e := ratio(t, processes(nanos, slow...), processes(nanos, fast...), sequential)
	if n := e.Forecast(0.05, func(i compare.Interval) bool { return math.Log(i.High/e.Speedup) < 0.02 }); n != 8 {
		t.Errorf("forecast %d more rounds, want 8", n)
	}
	if n := e.Forecast(0.05, func(i compare.Interval) bool { return i.Low > e.Speedup }); n != 0 {
		t.Errorf("forecast %d more rounds for the impossible", n)
	}
}

func TestADifferenceAmongManyIsConfirmedOnlyIfItSurvivesTheCorrection(t *testing.T) {
	e := ratio(t, processes(nanos, slow...), processes(nanos, mapped(fast, func(v float64) float64 { return 1.05 * v })...), nil)
	alone, amongMany := e.Row(measure.ID{}, 0.01, 0.05, 1), e.Row(measure.ID{}, 0.01, 0.05, 100)
	if alone.FindingText() != "faster" || amongMany.FindingText() != "faster?" {
		t.Errorf("alone it is %s, and among many %s", alone.FindingText(), amongMany.FindingText())
	}
}

func TestJoinMatchesRowsAndListsTheRest(t *testing.T) {
	side := func(names ...string) *measure.Set {
		set := &measure.Set{Arms: []measure.Arm{{}}}
		for _, name := range names {
			set.Rows = append(set.Rows, measure.Row{ID: measure.ID{Name: name}, Series: []measure.Series{*processes(nanos, slow...)}})
		}
		return set
	}
	set := compare.Join(side("kept", "removed", "org.Bench.long", "a.twin", "b.twin"), side("added", "Bench.long", "twin", "kept"))
	pairs, skipped := compare.Arms(set, compare.Primary)
	if len(pairs) != 2 || set.Rows[pairs[0].Row].Name != "kept" || set.Rows[pairs[1].Row].Name != "org.Bench.long" {
		t.Errorf("paired %+v", pairs)
	}
	for _, row := range set.Omitted() {
		skipped = append(skipped, row.Name+" ("+string(row.Omission.Reason)+")")
	}
	want := "removed (missing); a.twin (missing); b.twin (missing); added (added); twin (added)"
	if got := strings.Join(skipped, "; "); got != want {
		t.Errorf("skipped %s", got)
	}
}

func TestAJoinsNameTellsItsSidesApart(t *testing.T) {
	for want, paths := range map[string][2]string{
		"new.json against old.json":           {"runs/old.json", "runs/new.json"},
		"head/jmh.json against base/jmh.json": {"/ci/base/jmh.json", "/ci/head/jmh.json"},
		"old/jmh.json against jmh.json":       {"jmh.json", "old/jmh.json"},
		"jmh.json against jmh.json":           {"runs/jmh.json", "runs/jmh.json"},
	} {
		arms := []measure.Arm{{}}
		if got := compare.Join(&measure.Set{Name: paths[0], Arms: arms}, &measure.Set{Name: paths[1], Arms: arms}).Name; got != want {
			t.Errorf("%q: named %q, want %q", paths, got, want)
		}
	}
}

func TestLoneRowsWithDifferentNamesArePairedOnlyIfNamedByTheirCommands(t *testing.T) {
	for source, want := range map[string]int{"hyperfine JSON": 1, "Go benchmark text": 0} {
		side := func(name string) *measure.Set {
			row := measure.Row{ID: measure.ID{Name: name}, Series: []measure.Series{*processes(nanos, slow...)}}
			return &measure.Set{Source: source, Arms: []measure.Arm{{}}, Rows: []measure.Row{row}}
		}
		if pairs, _ := compare.Arms(compare.Join(side("old"), side("new")), compare.Primary); len(pairs) != want {
			t.Errorf("%s: %d pairs, want %d", source, len(pairs), want)
		}
	}
}

func TestACensoredProcessLeavesNoFinding(t *testing.T) {
	head := processes(nanos, fast...)
	head.Processes[3].Censored = true
	if row := ratio(t, processes(nanos, slow...), head, fixed).Row(measure.ID{}, 0.05, 0.05, 1); row.Finding != report.Unclear || row.Low.Known() {
		t.Errorf("got %+v", row)
	}
}
