package cpuprofile

import (
	"cmp"

	"github.com/perfnb/perfnb/analysis/hotspots"
	"github.com/perfnb/perfnb/internal/stacks"
	"github.com/perfnb/perfnb/internal/textfile"
)

// heapNode is a node of the DevTools protocol's HeapProfiler.SamplingHeapProfile.
type heapNode struct {
	ID        nodeID
	CallFrame callFrame
	SelfSize  float64
	Children  []heapNode
}

// ParseHeap reads a .heapprofile, whose sizes are V8's estimates from its samples.
func ParseHeap(data []byte) (*hotspots.Profile, error) {
	type file struct {
		Head    heapNode
		Samples []struct{ NodeID nodeID }
	}
	whole, err := textfile.OneJSON[struct {
		file
		Profile *file
	}](data)
	if err != nil {
		return nil, err
	}
	f, p, counts := cmp.Or(whole.Profile, &whole.file), hotspots.New(""), map[nodeID]int64{}
	p.Warnings = append(p.Warnings, stacks.InUse())
	if len(f.Samples) == 0 {
		p.Warnings = append(p.Warnings, stacks.Uncounted("The file has sizes but does not list its samples", "Record it with Node 12 or later."))
	}
	for _, s := range f.Samples {
		counts[s.NodeID]++
	}
	var weights stacks.Weights
	var add func(heapNode, hotspots.Stack)
	add = func(n heapNode, stack hotspots.Stack) {
		if n.CallFrame.FunctionName != "(root)" {
			stack = p.Push(stack, p.Intern(n.CallFrame.frame()))
		}
		size, tooLarge := weights.Take(n.SelfSize)
		if err = cmp.Or(err, tooLarge); size > 0 {
			p.Add(hotspots.Sample{Kind: hotspots.Allocation, Stack: stack, Count: max(counts[n.ID], 1), Weight: size})
		}
		for _, child := range n.Children {
			add(child, stack)
		}
	}
	add(f.Head, 0)
	return p, err
}
