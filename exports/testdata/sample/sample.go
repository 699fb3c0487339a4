// Package sample makes invented reports for the renderers' tests.
package sample

import (
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
)

// Awkward holds names that mean something in HTML, Markdown, a spreadsheet or ECharts.
var Awkward = []string{
	"</script><b>", "=1+1", "a|b", "名前", `a\|b`, "*x* _y_ `z` ~~w~~", "[a](b) ![c](d)", "Map$Entry$1", "{a|b} {c}",
	"&amp; <!-- \"q\" 'r'", `<img src=x onerror="console.error(1)">`, "@Param #12", "# one", "1. two", "- three",
}

// Named returns a report that has name in every place that takes users' text.
func Named(name string) *report.Document {
	one := []report.Number{1}
	blocks := []report.Block{
		{Prose: &report.Prose{Paragraphs: []string{name}, Bullets: []string{name}}},
		{Table: &report.Table{Columns: []report.Column{{Title: name}}, Rows: [][]report.Cell{{{Text: name, Tone: report.Good}}}}},
		{Scorecard: &report.Scorecard{Verdict: report.Pass, Finding: name, Remedy: name, Hypotheses: []report.Score{
			{ID: name, Statement: name, Falsifier: name, Evidence: name, Late: name, Result: report.Holds},
		}}},
		{Environment: &report.Environment{Facts: []measure.Fact{{Name: name, Value: name}}}},
		{Warnings: &report.Warnings{Items: []measure.Warning{{Message: name}}}},
		{Listing: &report.Listing{Panes: []report.Pane{{Title: name, Language: name, Text: name}}}},
		{Chart: &report.Chart{
			X: report.Axis{Label: name}, Y: report.Axis{Label: name, Categories: []string{name}},
			Layers: []report.Layer{{Name: name, Mark: report.Dots, X: one, Y: []report.Number{0}, Notes: []string{name}}},
			Guides: []report.Guide{{From: 2, To: 2, Label: name}, {From: 3, To: 3}},
		}},
	}
	for i := range blocks {
		blocks[i].Title, blocks[i].Caption = name, name
	}
	return &report.Document{Title: name, Parts: []report.Part{{Code: name, Blocks: blocks}}}
}

// Results returns n comparisons. Row i is i+1 percent faster, except that the
// last is twice as slow.
func Results(n int) *report.Results {
	results := &report.Results{Margin: 0.05, Alpha: 0.05}
	for i := range n {
		speedup, finding := 1.01+float64(i)/100, report.Faster
		if i == n-1 {
			speedup, finding = 0.5, report.Slower
		}
		results.Rows = append(results.Rows, report.Ratio{
			Name: "Decode", Params: map[string]string{"size": fmt.Sprint(i)}, Metric: "time", Primary: true, Unit: "ns/op",
			Base: report.Side{Arm: "base", Mean: report.Number(900 * speedup)}, Head: report.Side{Arm: "head", Mean: 900},
			Speedup: report.Number(speedup), Low: report.Number(speedup * 0.995), High: report.Number(speedup * 1.005),
			Finding: finding, Confirmed: true, Rounds: 8,
		})
	}
	return results
}

// Charts returns charts that between them use every feature.
func Charts() []report.Block {
	type n = []report.Number
	random, unknown := rand.New(rand.NewPCG(1, 2)), report.Unknown()
	noisy := func(name string, mark report.Mark, count int, level func(i float64) float64) report.Layer {
		layer := report.Layer{Name: name, Mark: mark}
		for i := range count {
			layer.X = append(layer.X, report.Number(i+1))
			layer.Y = append(layer.Y, report.Number(level(float64(i))*math.Exp(0.02*random.NormFloat64())))
		}
		return layer
	}
	warming := noisy("iterations", report.Line, 50000, func(i float64) float64 { return 2 + 9*math.Exp(-i/1500) })
	warming.Y[31234] = 25
	return []report.Block{
		{Title: "Forest", Caption: "Whiskers are 95% intervals.", Chart: &report.Chart{
			X: report.Axis{Label: "speedup (×)", Log: true},
			Y: report.Axis{Categories: []string{"guard arity=1", "guard arity=4", "名前", "org.example.deeply.nested.CollectorBenchmark.dispatch arity=5 mode=indy", "noisy"}},
			Layers: []report.Layer{
				{Name: "faster", Mark: report.Dots, Tone: report.Good, X: n{1.56, 4.68}, Y: n{0, 1}, Low: n{1.45, 4.2}, High: n{1.7, 5.1}, Notes: []string{"8 rounds", "6 rounds"}},
				{Name: "slower", Mark: report.Dots, Tone: report.Bad, X: n{0.8}, Y: n{2}, Low: n{0.74}, High: n{0.86}},
				{Name: "same", Mark: report.Dots, X: n{1.01}, Y: n{3}, Low: n{0.98}, High: n{1.04}},
				{Name: "inconclusive", Mark: report.Dots, Tone: report.Doubtful, X: n{1.2}, Y: n{4}, Low: n{0.9}, High: n{unknown}},
			},
			Guides: []report.Guide{{From: 1 / 1.05, To: 1.05, Label: "5% margin"}, {From: 1, To: 1}},
		}},
		{Title: "Run order", Chart: &report.Chart{
			X: report.Axis{Label: "process"}, Y: report.Axis{Label: "time (ms)"},
			Layers: []report.Layer{
				noisy("base", report.Dots, 30, func(float64) float64 { return 11 }),
				noisy("head", report.Dots, 30, func(float64) float64 { return 9.5 }),
			},
			Guides: []report.Guide{{OnY: true, From: 10, To: 10, Label: "budget"}, {From: 12, To: 12, Label: "extended"}},
		}},
		{Title: "Warm-up", Chart: &report.Chart{
			X: report.Axis{Label: "iteration"}, Y: report.Axis{Label: "time (µs/op)", Log: true}, Zoom: true,
			Layers: []report.Layer{warming, {Name: "segment mean", Mark: report.Steps, X: n{1, 2000, 7000, 50000}, Y: n{7, 2.7, 2, 2}}},
		}},
		{Title: "Sweep", Chart: &report.Chart{
			X: report.Axis{Label: "tracers", Log: true}, Y: report.Axis{Label: "utilisation (%)", FromZero: true},
			Layers: []report.Layer{
				{Name: "tree", Mark: report.Line, X: n{1, 4, 64, 1024}, Y: n{100, 98, 91, 70}, Low: n{100, 95, 85, 61}, High: n{100, 100, 96, 78}},
				{Name: "list", Mark: report.Line, X: n{0, 1, 4, 64, 1024}, Y: n{5, 100, 25, 1.6, 0.1}},
			},
		}},
		{Title: "Allocation", Chart: &report.Chart{
			X: report.Axis{Label: "arity", Categories: []string{"3", "4", "5"}}, Y: report.Axis{Label: "allocation (B/op)"},
			Layers: []report.Layer{
				{Name: "base", Mark: report.Bars, X: n{0, 1, 2}, Y: n{24, 32, 40}, Low: n{22, 30, 37}, High: n{26, 34, 43}},
				{Name: "head", Mark: report.Bars, X: n{0, 1, 2}, Y: n{unknown, 0, 40}},
			},
		}},
		{Title: "Hot methods", Chart: &report.Chart{
			X: report.Axis{Label: "samples"}, Y: report.Axis{Categories: []string{"String.equals", "HashMap.get", "Lexer.next"}},
			Layers: []report.Layer{{Mark: report.Bars, X: n{3.1e6, 1.2e6, 4e5}, Y: n{0, 1, 2}}},
		}},
	}
}

// Notebook returns a report with every kind of block, as a notebook would give it.
func Notebook() *report.Document {
	return &report.Document{Title: "Is the new decoder faster?", Generator: "perfnb 1.0", Date: "2026-01-02", Parts: []report.Part{
		{Markdown: "# Is the new `decoder` faster?\n\nIt reads **one byte** at a time.\n\n## Hypotheses\n\n| a | b |\n|---|--:|\n| x | 1 |"},
		{Code: "import \"fmt\"\n\n%%\nfmt.Println(\"hello\", 42) // greet", Blocks: []report.Block{
			{Raw: &report.Raw{Name: "decode", Format: "measurements", Data: []byte(`"unshown"`)}},
			{Scorecard: &report.Scorecard{
				Verdict: report.Fail, Finding: "Decode is faster at 39 sizes, but twice as slow at size 39.", Attempts: 2,
				Hypotheses: []report.Score{
					{ID: "H1", Kind: "claim", Statement: "Every size is faster.", Falsifier: "Any size is no faster.", Result: report.Refuted, Evidence: "size=39 is 0.50× (0.498 to 0.502)."},
					{ID: "H2", Kind: "control", Statement: "Encode is the same within 5%.", Falsifier: "It differs by more.", Result: report.Holds, Evidence: "1.00× (0.99 to 1.01).", Late: "Added after measuring."},
				},
			}},
			{Warnings: &report.Warnings{Items: []measure.Warning{{Message: "The host was busy.", Remedy: "Close other programs. Try `perfnb doctor`."}}}},
		}},
		{Markdown: "## Results", Blocks: []report.Block{{Title: "Time", Caption: "Above 1, head is better.", Results: Results(40)}}},
		{Markdown: "### Charts", Blocks: Charts()},
		{Markdown: "## Environment", Blocks: []report.Block{
			{Environment: &report.Environment{Facts: []measure.Fact{{Name: "CPU", Value: "4 cores"}, {Name: "Go", Value: "1.26"}}}},
			{Listing: &report.Listing{Panes: []report.Pane{{Title: "base", Text: "load\ncall slow\nret\n", Marked: []int{2}}, {Title: "head", Text: "load\nret"}}}},
			{Title: "Seeds", Detail: true, Prose: &report.Prose{Bullets: []string{"The seed was 7."}}},
		}},
	}}
}

// OddCharts returns charts whose data is empty, ragged, extreme or unknown.
func OddCharts() []report.Block {
	type n = []report.Number
	unknown, infinite := report.Unknown(), report.Number(math.Inf(1))
	blocks := []report.Block{{Title: "empty", Chart: &report.Chart{}}}
	for i, layer := range []report.Layer{
		{},
		{X: n{0}, Y: n{0}},
		{X: n{5, 5}, Y: n{-3, -3}, Notes: []string{"bell\a"}},
		{X: n{1, 2, 3}, Y: n{unknown, infinite}, Low: n{1}, High: n{unknown, 2, 3, 4}},
		{X: n{1e-300, 1e300}, Y: n{-1e308, 1e308}},
	} {
		for j, mark := range []report.Mark{report.Dots, report.Steps, report.Bars} {
			layer.Mark = mark
			chart := &report.Chart{X: report.Axis{Log: j == 1}, Y: report.Axis{Log: j == 0}, Layers: []report.Layer{layer}, Zoom: j == 1}
			chart.Guides = []report.Guide{{From: 0, To: math.Inf(1)}, {OnY: true, From: math.NaN()}}
			blocks = append(blocks, report.Block{Title: fmt.Sprint(mark, " ", i), Chart: chart})
		}
	}
	return blocks
}
