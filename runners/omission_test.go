package runners_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/perfnb/perfnb/analysis/assess"
	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/analysis/verdict"
	"github.com/perfnb/perfnb/runners"
	"github.com/perfnb/perfnb/runners/control"
)

// zoo is a harness of discovered benchmarks, each of which behaves as it is named.
type zoo struct {
	names []string
	calls map[string]int
	// adopted counts the calibrations that were given stored settings.
	adopted int
}

func (z *zoo) Build(context.Context, runners.Workspace) (*runners.Suite, error) {
	suite := &runners.Suite{
		Arms: []measure.Arm{{Name: "base"}, {Name: "head"}}, Artifacts: map[string]string{"binary": "1"}, Discovered: true,
		BaseReplaced: slices.Contains(z.names, "copied"),
		Expected:     func(int) time.Duration { return 5 * time.Second },
	}
	var names []string
	for _, name := range z.names {
		if reason := measure.Reason(name); reason == measure.Missing || reason == measure.Added {
			suite.Omitted = append(suite.Omitted, measure.Row{ID: measure.ID{Name: name}, Omission: &measure.Omission{Reason: reason, Detail: "is " + name}})
			continue
		}
		if name == "identical" {
			suite.Identical = append(suite.Identical, len(names))
		}
		names, suite.Rows = append(names, name), append(suite.Rows, measure.ID{Name: name})
	}
	suite.Calibrate = func(_ context.Context, _ int, stored map[string]string) (map[string]string, error) {
		if stored != nil {
			z.adopted++
			return stored, nil
		}
		return map[string]string{"iterations": fmt.Sprint(rand.Int())}, nil
	}
	onHead := map[string]int{} // the order of the arms is random, so head counts its own calls
	suite.Measure = func(_ context.Context, row, arm int) ([]runners.Reading, error) {
		name := names[row]
		z.calls[name]++
		onHead[name] += arm
		if name == "broken" || name == "copied" || (name == "mended" && arm == 0) || (name == "crashes" && arm == 1) ||
			(name == "racy" && arm == 1 && onHead[name]%3 == 0) || (name == "unlucky" && arm == 1 && z.calls[name] < 3) || (name == "flaky" && z.calls[name]%5 == 0) {
			return nil, errors.New("boom")
		}
		reading := func(name string, value float64) runners.Reading {
			return runners.Reading{Metric: measure.Metric{Name: name, Unit: name, Primary: name == "ns", Exact: name == "allocs/op"}, Values: []float64{value}}
		}
		time, allocs, tail := 1000.123+float64(z.calls[name]%3), 0.0, 100.123
		if name == "allocates" && arm == 1 {
			allocs = 50
		}
		if name == "tail" && arm == 1 {
			tail *= 10
		}
		return []runners.Reading{reading("ns", time), reading("allocs/op", allocs), reading("p99", tail)}, nil
	}
	return suite, nil
}

func newZoo(t *testing.T, gates, names string) (*bench, *zoo) {
	hypotheses, err := verdict.Gate(strings.Fields(gates)...)
	if err != nil {
		t.Fatal(err)
	}
	b, z := newBench(t, hypotheses...), &zoo{names: strings.Fields(names), calls: map[string]int{}}
	b.experiment.Harness = z
	return b, z
}

func TestPassMeansThatEverythingWasCompared(t *testing.T) {
	for _, c := range []struct {
		gates, names, exclude string
		want                  report.Verdict
		says                  string
	}{
		{"slower", "fine broken", "", report.Pass, "broken: fails on base and head"},
		{"slower", "fine mended", "", report.Pass, "broken: fails on base"},
		{"slower", "fine added", "", report.Pass, "already broken: 1 benchmark"},
		{"slower", "added", "", report.Pass, "--copy-benchmarks"},
		{"slower", "fine copied", "", report.Inconclusive, "files that were copied onto base"},
		{"slower", "fine crashes", "", report.Fail, "crashes fails on head"},
		{"slower", "crashes", "", report.Fail, "crashes fails on head; otherwise, no benchmark could be compared"},
		{"", "fine crashes", "", report.Fail, "failing: fails on head"},
		{"slower", "fine racy", "", report.Inconclusive, "missing: sometimes fails on head"},
		{"slower", "fine flaky", "", report.Pass, "flaky sometimes fails"},
		{"slower", "fine unlucky", "", report.Pass, "unlucky sometimes fails, as it did on head"},
		{"slower", "fine missing", "", report.Inconclusive, "--exclude '^missing$'"},
		{"slower", "missing", "", report.Inconclusive, "missing is missing"},
		{"", "fine missing", "", "", "missing is missing"},
		{"slower", "fine missing crashes", "^(missing|crashes)$", report.Pass, "the user excluded 2 rows"},
		{"slower", "fine", "gone", report.Pass, "No row matches the exclusion"},
		{"slower allocs", "identical", "", report.Pass, "nothing was timed"},
		{"slower", "fine allocates", "", report.Pass, "allocations rose from 0 to 50 an operation in allocates"},
		{"slower allocs", "fine allocates", "", report.Fail, "claim no-more-allocs is refuted"},
		{"slower", "tail", "", report.Pass, "p99 rose from 100 to 1,001"},
	} {
		b, z := newZoo(t, c.gates, c.names)
		b.experiment.Exclude = strings.Fields(c.exclude)
		for _, reuse := range []runners.Reuse{runners.Repeat, runners.Stored} {
			a := b.run(reuse)
			said := fmt.Sprint(a.Scorecard.Finding, a.Scorecard.Remedy, a.Warnings, len(a.Blocks()))
			for _, row := range a.Scorecard.Omitted {
				said += fmt.Sprintf(" %s: %s", row.Reason, row.Detail)
			}
			if a.Scorecard.Verdict != c.want || !strings.Contains(said, c.says) {
				t.Errorf("%+v gives %q: %s", c, a.Scorecard.Verdict, said)
			}
		}
		if z.calls["identical"] > 0 || (c.exclude != "" && z.calls["crashes"] > 0) {
			t.Errorf("%+v ran %v", c, z.calls)
		}
	}
}

func TestNothingButBrokenBenchmarksIsAnError(t *testing.T) {
	b, _ := newZoo(t, "slower", "broken")
	set, err := b.try(t.Context(), runners.Repeat)
	if err == nil {
		_, err = assess.New(set, b.experiment.Questions())
	}
	if err == nil || !strings.Contains(err.Error(), "boom") {
		t.Errorf("got %v", err)
	}
}

func TestIdenticalRowsAreMeasuredOnlyForTheirFigures(t *testing.T) {
	for text, want := range map[string]bool{
		"H claim: identical same": false, "H claim: identical <= 2000": true, "H claim: geomean * same": true,
		"H claim: identical same than row fine": true, "H control: identical same": true,
	} {
		b, z := newZoo(t, "", "identical fine")
		b.experiment.Hypotheses, _ = verdict.Parse("test", text)
		a := b.run(runners.Repeat)
		if row := a.Results.Rows[0]; a.Scorecard.Verdict != report.Pass || (z.calls["identical"] > 0) != want ||
			(row.Design == report.Identical) == want || row.Finding != report.Same {
			t.Errorf("%s: %s after %v, with %+v", text, a.Scorecard.Verdict, z.calls, row)
		}
	}
	b, z := newZoo(t, "slower", "identical")
	b.experiment.Harness = control.Add(z)
	b.experiment.Hypotheses = append(b.experiment.Hypotheses, verdict.Control("C").All("control").Same(0))
	if a := b.run(runners.Repeat); a.Scorecard.Verdict != report.Pass || len(z.calls) > 0 {
		t.Errorf("a control with nothing to vouch for gives %s after %v", a.Scorecard.Verdict, z.calls)
	}
}

func TestTheControlRepeatsARowThatRuns(t *testing.T) {
	b, z := newZoo(t, "slower", "crashes broken fine")
	b.experiment.Harness, b.experiment.Exclude = control.Add(z), []string{"crashes"}
	b.experiment.Hypotheses = append(b.experiment.Hypotheses, verdict.Control("C").All("control").Same(0))
	if a := b.run(runners.Repeat); a.Scorecard.Verdict != report.Pass || z.calls["crashes"] > 0 {
		t.Errorf("got %+v after %v", a.Scorecard, z.calls)
	}
}

func TestAnExtensionKeepsTheSettingsAndTakesAnExclusion(t *testing.T) {
	b, z := newZoo(t, "slower", "fine missing")
	first := b.run(runners.Repeat).Set.Rows[0].Settings["iterations"]
	b.experiment.Exclude, z.names = []string{"missing"}, z.names[:1] // a harness need not name all that is excluded
	a := b.run(runners.Extend)
	if got := a.Set.Rows[0].Settings["iterations"]; first == "" || got != first || z.adopted != 1 || a.Scorecard.Verdict != report.Pass || a.Scorecard.Attempts != 1 {
		t.Errorf("%s became %s, with %+v", first, got, a.Scorecard)
	}
}

func TestAPreviewMeasuresAndStoresNothing(t *testing.T) {
	b, z := newZoo(t, "slower", "fine tail identical missing")
	var p *runners.Preview
	preview := func() {
		t.Helper()
		if _, err := runners.Run(t.Context(), b.experiment, runners.Options{Store: b.store.Dir(), Preview: func(got *runners.Preview) { p = got }}); err != nil {
			t.Fatal(err)
		}
	}
	// A round of both rows takes 20 s: 6 make the least, and 16 and a minute the most.
	if preview(); p.MinSeconds != 120 || p.MaxSeconds != 760 || p.Rows[2].Skipped != "identical" || p.Rows[3].Skipped != "missing" {
		t.Errorf("got %+v", p)
	}
	if _, err := b.store.Load("e"); err == nil || len(z.calls) > 0 {
		t.Errorf("it ran %v, and loading gives %v", z.calls, err)
	}
	b.experiment.Budget = time.Minute
	var said []string
	_, err := runners.Run(t.Context(), b.experiment, runners.Options{Progress: func(p runners.Progress) {
		if len(z.calls) == 0 {
			said = append(said, p.Message)
		}
	}})
	if text := fmt.Sprint(said); err != nil || !strings.Contains(text, "cannot settle 2 rows") || !strings.Contains(text, "--budget 7m") {
		t.Errorf("before measuring it said %s (%v)", text, err)
	}
}
