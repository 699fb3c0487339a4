package heapshape

import (
	"encoding/json"
	"math"
	"slices"
	"testing"

	"github.com/perfnb/perfnb/analysis/report"
)

func runOf(t *testing.T, options Options, heaps ...*Graph) *Run {
	run := &Run{Name: "lists", Options: options}
	for _, g := range heaps {
		run.Snapshots = append(run.Snapshots, analyze(t, g, options))
	}
	return run
}

func TestARunHasAWorstAndAnAverage(t *testing.T) {
	options := Options{Tracers: []int{4}, Shortcuts: &Shortcuts{Size: 1, Length: 100, Distance: 100}}
	s := runOf(t, options, Lists(4, 100), Lists(1, 301), Lists(2, 101)).Summary()
	if s.Worst[4] != 25 || !near(s.Average[4], 175.0/3) || s.Depth != 300 || s.Live != 400 || len(s.Levels) != 301 {
		t.Errorf("summary %+v", s)
	}
	if s.Shortcuts.MaxAdded != 3 || !near(s.Shortcuts.AverageAdded, 5.0/3) {
		t.Errorf("shortcuts %+v", s.Shortcuts)
	}
}

func TestTheIntervalOverSeedsIsStudents(t *testing.T) {
	// R: t.test(1:5)$conf.int
	if e := estimate([]float64{1, 2, 3, 4, 5}); math.Abs(e.Low-1.036757) > 1e-6 || math.Abs(e.High-4.963243) > 1e-6 {
		t.Errorf("%+v", e)
	}
}

func TestTheBetterRemedyDependsOnTheData(t *testing.T) {
	for length, want := range map[int]report.Verdict{50: report.Pass, 2: report.Fail} {
		options := Options{Shortcuts: &Shortcuts{Size: 1, Length: length, Distance: length}, Speculation: DefaultSpeculation()}
		blocks, err := Survey{runOf(t, options, Lists(1, 20_000))}.Remedies("H1")
		if err != nil || blocks[1].Scorecard.Verdict != want {
			t.Errorf("shortcuts of length %d: %+v, %v", length, blocks[1].Scorecard, err)
		}
	}
	if _, err := (Survey{runOf(t, Options{}, Lists(1, 2))}).Remedies("H1"); err == nil {
		t.Error("remedies that were not tried were compared")
	}
}

func TestRemediesAreComparedOnTheTracersAskedFor(t *testing.T) {
	// Eight lists keep 8 tracers busy, so only more tracers leave room to help.
	for tracers, want := range map[int]report.Result{0: report.Refuted, 64: report.Holds} {
		options := Options{Tracers: []int{1}, Shortcuts: &Shortcuts{Size: 1, Length: 2, Distance: 2}, Speculation: DefaultSpeculation(), CompareOn: tracers}
		blocks, err := Survey{runOf(t, options, Lists(8, 5000))}.Remedies("H1")
		if err != nil || blocks[1].Scorecard.Hypotheses[0].Result != want || blocks[0].Title != "Worst ITU on "+report.Plural(max(tracers, 8), "tracer") {
			t.Errorf("%s: %+v, %v", blocks[0].Title, blocks[1].Scorecard, err)
		}
	}
}

func TestEveryBlockIsWellFormed(t *testing.T) {
	both := Options{Shortcuts: DefaultShortcuts(), Speculation: DefaultSpeculation()}
	survey := Survey{
		runOf(t, both, Lists(1, 5000), Lists(3, 10)), runOf(t, both, Lists(1, 1)), runOf(t, Options{Tracers: []int{1}}, Lists(2, 2)),
	}
	blocks := slices.Concat(survey.Shapes(), survey.Utilization(4, 64), survey.Culprits(), survey.Shortcuts(), survey.Speculation())
	for _, run := range survey {
		blocks = append(blocks, run.Blocks()...)
	}
	for _, b := range blocks {
		if _, err := json.Marshal(b); err != nil || (b.Raw != nil && len(b.Raw.Data) == 0) {
			t.Errorf("%s: %v", b.Title, err)
		}
		if b.Table != nil && slices.ContainsFunc(b.Table.Rows, func(row []report.Cell) bool { return len(row) != len(b.Table.Columns) }) {
			t.Errorf("%s has a ragged row", b.Title)
		}
		if b.Chart != nil && slices.ContainsFunc(b.Chart.Layers, func(l report.Layer) bool { return len(l.X) != len(l.Y) || len(l.X) > 400 }) {
			t.Errorf("%s has a bad layer", b.Title)
		}
	}
}
