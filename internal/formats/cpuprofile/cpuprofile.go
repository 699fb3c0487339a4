// Package cpuprofile reads the profiles of V8, which Node, Deno and Chrome write:
// .cpuprofile and .heapprofile files, and traces.
package cpuprofile

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"strings"
	"time"

	"github.com/perfnb/perfnb/analysis/hotspots"
	"github.com/perfnb/perfnb/internal/textfile"
)

// file is the DevTools protocol's Profiler.Profile. Its times are in microseconds.
type file struct {
	Nodes              []node
	Samples            []nodeID
	TimeDeltas         []float64
	StartTime, EndTime float64
	// Head and Timestamps take the place of Nodes and TimeDeltas in older files.
	Head       *oldNode
	Timestamps []float64
	// Profile holds the file when the protocol's whole answer was saved.
	Profile *file
	// Thread is not V8's. perfnb adds it for a worker.
	Thread string `json:"perfnbThread"`
	// timed weighs each sample by the time until the next, as the Performance panel does
	// with a trace, whose samples are not evenly spaced.
	timed bool
}

type nodeID = textfile.Int

type node struct {
	ID, Parent nodeID
	HitCount   textfile.Int
	CallFrame  callFrame
	Children   []nodeID
}

type callFrame struct {
	FunctionName, URL string
	// These count from 0 in a node, and from 1 in an oldNode.
	LineNumber, ColumnNumber textfile.Int
}

type oldNode struct {
	callFrame
	ID       nodeID
	HitCount textfile.Int
	Children []oldNode
}

const remedy = "; use the file as V8 wrote it"

// Parse reads a profile. V8 samples by the clock, so all the samples are wall
// samples, and those in which the program was not idle are CPU samples as well.
func Parse(data []byte) (*hotspots.Profile, error) {
	whole, err := textfile.OneJSON[file](textfile.Unfenced(data))
	if err != nil {
		return nil, err
	}
	f := cmp.Or(whole.Profile, &whole)
	if len(f.Nodes) == 0 && f.Head == nil {
		return nil, errors.New(`it is JSON, but not a V8 CPU profile, which has "nodes" or "head"; write one with node --cpu-prof`)
	}
	p := hotspots.New("")
	return p, f.addTo(p)
}

// addTo adds the samples of one thread.
func (f *file) addTo(p *hotspots.Profile) error {
	if f.Head != nil {
		f.flatten(*f.Head, 0)
	}
	stacks, err := f.stacks(p)
	if err != nil {
		return err
	}
	counts, total := map[nodeID]int64{}, int64(len(f.Samples))
	// first and last are places among the samples, which are evenly spaced.
	first, last := map[nodeID]int64{}, map[nodeID]int64{}
	for i, id := range f.Samples {
		if _, ok := stacks[id]; !ok {
			return fmt.Errorf("sample %d is of node %d, which is not in the call tree%s", i+1, id, remedy)
		}
		if counts[id]++; counts[id] == 1 {
			first[id] = int64(i)
		}
		last[id] = int64(i)
	}
	if len(f.Samples) == 0 {
		for _, n := range f.Nodes {
			counts[n.ID] = min(max(int64(n.HitCount), 0), 1<<32)
			total += counts[n.ID]
		}
	}
	period := f.period(total)
	p.Processes[0].Duration = max(p.Processes[0].Duration, time.Duration(period*total))
	for _, kind := range []hotspots.Kind{hotspots.CPU, hotspots.Wall} {
		if p.Periods[kind] = period; f.timed && len(f.TimeDeltas) == len(f.Samples) && period > 0 {
			if err := f.addTimed(p, kind, stacks, period); err != nil {
				return err
			}
			continue
		}
		for _, n := range f.Nodes {
			if kind == hotspots.Wall || n.CallFrame.FunctionName != "(idle)" {
				p.Add(hotspots.Sample{
					Kind: kind, Stack: stacks[n.ID], Thread: f.Thread, Count: counts[n.ID], Weight: counts[n.ID] * period,
					First: time.Duration(first[n.ID] * period), Last: time.Duration(last[n.ID] * period),
				})
			}
		}
	}
	return nil
}

func (f *file) flatten(old oldNode, parent nodeID) {
	n := node{ID: cmp.Or(old.ID, -nodeID(len(f.Nodes)+1)), Parent: parent, HitCount: old.HitCount, CallFrame: old.callFrame}
	n.CallFrame.LineNumber--
	n.CallFrame.ColumnNumber--
	f.Nodes = append(f.Nodes, n)
	for _, child := range old.Children {
		f.flatten(child, n.ID)
	}
}

// stacks returns the stack of each node that the root leads to.
func (f *file) stacks(p *hotspots.Profile) (map[nodeID]hotspots.Stack, error) {
	frames, children, called := map[nodeID]callFrame{}, map[nodeID][]nodeID{}, map[nodeID]bool{}
	for _, n := range f.Nodes {
		if _, twice := frames[n.ID]; twice {
			return nil, fmt.Errorf("two nodes have the id %d%s", n.ID, remedy)
		}
		frames[n.ID] = n.CallFrame
		children[n.ID] = append(children[n.ID], n.Children...)
		for _, child := range n.Children {
			called[child] = true
		}
		if n.Parent != 0 {
			children[n.Parent], called[n.ID] = append(children[n.Parent], n.ID), true
		}
	}
	stacks := map[nodeID]hotspots.Stack{}
	var queue []nodeID
	visit := func(id nodeID, caller hotspots.Stack) {
		frame, exists := frames[id]
		if _, seen := stacks[id]; exists && !seen {
			if frame.FunctionName != "(root)" {
				caller = p.Push(caller, p.Intern(frame.frame()))
			}
			stacks[id], queue = caller, append(queue, id)
		}
	}
	for _, n := range f.Nodes {
		if !called[n.ID] {
			visit(n.ID, 0)
		}
	}
	for i := 0; i < len(queue); i++ {
		for _, child := range children[queue[i]] {
			visit(child, stacks[queue[i]])
		}
	}
	return stacks, nil
}

func (c callFrame) frame() hotspots.Frame {
	frame := hotspots.Frame{Name: cmp.Or(c.FunctionName, "(anonymous)"), File: c.URL}
	if c.URL == "" {
		return frame
	}
	// The folder of a script differs between two checkouts, but a library's does not.
	const libraries = "/node_modules/"
	script := path.Base(c.URL)
	if at := strings.LastIndex(c.URL, libraries); at >= 0 {
		script = c.URL[at+len(libraries):]
	}
	frame.Overload = fmt.Sprintf("%s:%d:%d", script, max(c.LineNumber+1, 0), max(c.ColumnNumber+1, 0))
	return frame
}

// period returns the mean time between samples in nanoseconds, or 0.
func (f *file) period(samples int64) int64 {
	var micros float64
	switch {
	case len(f.TimeDeltas) > 1:
		// The first is the time that the profiler took to start.
		for _, delta := range f.TimeDeltas[1:] {
			micros += delta / float64(len(f.TimeDeltas)-1)
		}
	case len(f.Timestamps) > 1:
		micros = (f.Timestamps[len(f.Timestamps)-1] - f.Timestamps[0]) / float64(len(f.Timestamps)-1)
	case samples > 0 && f.Head != nil: // Older files start and end in seconds.
		micros = (f.EndTime - f.StartTime) * 1e6 / float64(samples)
	case samples > 0:
		micros = (f.EndTime - f.StartTime) / float64(samples)
	}
	if micros < 0 || micros*float64(samples) > 1e15 {
		return 0
	}
	return int64(micros*1000 + 0.5)
}
