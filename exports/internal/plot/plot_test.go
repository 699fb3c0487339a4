package plot_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/exports/internal/plot"
)

type numbers = []report.Number

var budget = plot.Budget{Line: 1000, Dots: 1000}

func TestTicksAreRoundAndAsExactAsNeeded(t *testing.T) {
	for _, c := range []struct {
		log  bool
		mark report.Mark
		x    numbers
		want string
	}{
		{false, report.Dots, numbers{0, 100}, "0 20 40 60 80 100"},
		{false, report.Dots, numbers{1, 3}, "1 2 3"},
		{false, report.Dots, numbers{-0.2, 0.4}, "-0.2 -0.1 0 0.1 0.2 0.3 0.4"},
		{false, report.Dots, numbers{1000.01, 1000.04}, "1,000.010 1,000.015 1,000.020 1,000.025 1,000.030 1,000.035 1,000.040"},
		{false, report.Dots, numbers{0, 3e6}, "0 500k 1M 1.5M 2M 2.5M 3M"},
		{true, report.Dots, numbers{0.9, 1.2}, "0.90 0.95 1.00 1.05 1.10 1.15 1.20"},
		{true, report.Dots, numbers{0.5, 20}, "0.5 1 2 5 10 20"},
		{true, report.Dots, numbers{0.01, 1e4}, "0.01 0.1 1 10 100 1,000 10,000"},
		{true, report.Line, numbers{4, 64, 1024, 1 << 20}, "4 64 1,024 1,048,576"},
	} {
		chart := &report.Chart{X: report.Axis{Log: c.log}, Layers: []report.Layer{{Mark: c.mark, X: c.x, Y: c.x}}}
		var labels []string
		for _, tick := range plot.New(chart, budget).X.Ticks {
			labels = append(labels, tick.Label)
		}
		if got := strings.Join(labels, " "); got != c.want {
			t.Errorf("ticks for %v: %s, want %s", c.x, got, c.want)
		}
	}
}

func TestThinningKeepsSpikesInOrder(t *testing.T) {
	for _, mark := range []report.Mark{report.Line, report.Steps, report.Dots} {
		layer := report.Layer{Mark: mark}
		for i := range 100000 {
			layer.X, layer.Y = append(layer.X, report.Number(i)), append(layer.Y, report.Number(10+math.Sin(float64(i))))
		}
		layer.Y[777], layer.Y[778], layer.Y[99000] = 50, 1, 30
		points := plot.New(&report.Chart{Layers: []report.Layer{layer}}, budget).Series[0].Points
		if len(points) > 1002 || !slices.IsSortedFunc(points, func(a, b plot.Point) int { return int(a.X - b.X) }) {
			t.Errorf("%s: %d points, or they are out of order", mark, len(points))
		}
		for _, spike := range []float64{777, 778, 99000} {
			if !slices.ContainsFunc(points, func(p plot.Point) bool { return p.X == spike }) {
				t.Errorf("%s: the spike at %v is lost", mark, spike)
			}
		}
	}
}

func TestThinningOnALogarithmicAxisSparesTheFirstPoints(t *testing.T) {
	layer := report.Layer{Mark: report.Line}
	for i := range 100000 {
		layer.X, layer.Y = append(layer.X, report.Number(i+1)), append(layer.Y, report.Number(i))
	}
	points := plot.New(&report.Chart{X: report.Axis{Log: true}, Layers: []report.Layer{layer}}, budget).Series[0].Points
	if len(points) > 1002 || points[20].Y != 20 {
		t.Errorf("%d points, starting with %v", len(points), points[:21])
	}
}

func TestAHugeIntervalRunsOffThePlot(t *testing.T) {
	p := plot.New(&report.Chart{
		X: report.Axis{Log: true}, Y: report.Axis{Categories: []string{"a", "b"}},
		Layers: []report.Layer{{X: numbers{2, 1}, Y: numbers{0, 1}, Low: numbers{1.5, 0}, High: numbers{3, 1e9}}},
	}, budget)
	if p.X.Max < math.Log10(3) || p.X.Max > 1 {
		t.Errorf("the axis ends at %v", math.Pow(10, p.X.Max))
	}
	if low := p.Series[0].Points[1].Low; !math.IsInf(low, -1) {
		t.Errorf("an end of 0 is at %v on a logarithmic axis", low)
	}
}

func TestLayersWithOneNameShareAColourAndAKey(t *testing.T) {
	layer := func(name string) report.Layer { return report.Layer{Name: name, X: numbers{1}, Y: numbers{1}} }
	p := plot.New(&report.Chart{Layers: []report.Layer{layer("a"), layer("b"), layer("a"), layer("")}}, budget)
	a, b := p.Series[0].Style, p.Series[1].Style
	if len(p.Legend) != 2 || p.Series[2].Style != a || a.Color == b.Color || a.Shape == b.Shape {
		t.Errorf("legend %v, series %v", p.Legend, p.Series)
	}
}

func TestLongNamesKeepWhatTellsThemApart(t *testing.T) {
	var names []string
	for _, method := range []string{"HashBenchmark.newHasher", "HashBenchmark.reusedHasher", "HashJNIBenchmark.newHasher", "HashJNIBenchmark.reusedHasher"} {
		for _, sizes := range []string{"dataLen=16384 hashLen=256", "dataLen=16384 hashLen=10485760", "dataLen=10485760 hashLen=16384"} {
			names = append(names, "org.example.hash.benchmark."+method+" "+sizes)
		}
	}
	seen := map[string]bool{}
	for _, tick := range plot.New(&report.Chart{Y: report.Axis{Categories: names}}, budget).Y.Ticks {
		if n := len([]rune(tick.Short)); seen[tick.Short] || n == 0 || n > 46 {
			t.Errorf("%q becomes %q", tick.Label, tick.Short)
		}
		seen[tick.Short] = true
	}
}
