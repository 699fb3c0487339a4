package sample

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"

	"github.com/perfnb/perfnb/analysis/hotspots"
	"github.com/perfnb/perfnb/analysis/report"
)

func blocks(result interface{ Blocks() []report.Block }, err error) []report.Block {
	if err != nil {
		panic(err) // the profiles are constants
	}
	return result.Blocks()
}

// program samples two threads. It calls leaf from two places, and in the second
// for so many samples.
func program(leaf string, samples int64) *hotspots.Profile {
	p := hotspots.New("app")
	add := func(thread string, count int64, names ...string) {
		s := hotspots.Sample{Kind: hotspots.CPU, Thread: thread, Count: count, Weight: count * 1e6}
		for _, name := range names {
			s.Stack = p.Push(s.Stack, p.Intern(hotspots.Frame{Name: name}))
		}
		p.Add(s)
	}
	add("main", 400, "main", "run", "parse", leaf)
	add("main", 100, "main", "run", "parse")
	add("main", samples, "main", "run", "print", leaf)
	add("worker", 300, strings.Split("loop"+strings.Repeat(";relay", 30)+";compress", ";")...)
	return p
}

// Profile returns the blocks of 1,000 samples, 600 of them in leaf.
func Profile(leaf string) []report.Block {
	return blocks(hotspots.Analyze(program(leaf, 200), hotspots.Options{}))
}

// Difference returns the blocks of a regression in leaf where "print" calls it.
func Difference(leaf string) []report.Block {
	base, head := program(leaf, 200), program(leaf, 800)
	base.Processes[0].Operations, head.Processes[0].Operations = 1000, 1000
	return blocks(hotspots.Compare(base, head, hotspots.Options{}))
}

// HugeProfile returns the blocks of a million samples in 16 threads, with stacks
// 1,000 deep that branch all the way down and end in thousands of methods.
func HugeProfile() []report.Block {
	const depth, paths, leaves = 1000, 2000, 20000
	p, random := hotspots.New("huge"), rand.New(rand.NewPCG(1, 2))
	skewed := func(n int) int { return int(math.Pow(float64(n), random.Float64())) - 1 }
	frames := make([]hotspots.FrameID, leaves)
	for i := range frames {
		frames[i] = p.Intern(hotspots.Frame{Name: fmt.Sprintf("org.example.module%d.Component%d.method%d", i%30, i%700, i)})
	}
	stacks := make([][depth]hotspots.Stack, paths)
	for i := range stacks {
		from := 1
		if i > 0 {
			stacks[i], from = stacks[random.IntN(i)], 1+random.IntN(depth-1)
		}
		for d := from; d < depth; d++ {
			stacks[i][d] = p.Push(stacks[i][d-1], frames[random.IntN(leaves)])
		}
	}
	threads := make([]string, 16)
	for i := range threads {
		threads[i] = fmt.Sprint("worker-", i)
	}
	for range 1_000_000 {
		path := skewed(paths)
		stack := p.Push(stacks[path][depth-1], frames[skewed(leaves)])
		p.Add(hotspots.Sample{Kind: hotspots.CPU, Stack: stack, Thread: threads[path%len(threads)], Count: 1, Weight: 1e6})
	}
	return blocks(hotspots.Analyze(p, hotspots.Options{}))
}

// OddFlames returns flame graphs that are empty, ragged or unknown.
func OddFlames() []report.Block {
	unknown := report.Unknown()
	odd := []report.Block{{Flame: &report.Flame{}}}
	for _, boxes := range [][]report.Box{
		nil,
		{{Total: unknown}},
		{{Depth: 3, Total: 1, Low: unknown}, {Depth: -1, Total: 5, Tone: "odd"}, {Depth: 9, Total: -1, Tone: report.Bad}, {Total: 1e308, Base: 1e308}},
	} {
		for _, differential := range []bool{false, true} {
			view := report.FlameView{Boxes: boxes, Methods: &report.Table{Rows: [][]report.Cell{{}}}}
			odd = append(odd, report.Block{Flame: &report.Flame{Unit: "constructor", Differential: differential, Views: []report.FlameView{view}}})
		}
	}
	return odd
}
