package cpuprofile

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/perfnb/perfnb/analysis/hotspots"
	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/internal/lists"
	"github.com/perfnb/perfnb/internal/stacks"
	"github.com/perfnb/perfnb/internal/textfile"
)

// label is an ID, which writers give as a number or as a string.
type label string

func (l *label) UnmarshalJSON(data []byte) error {
	*l = label(bytes.Trim(data, `"`))
	return nil
}

type thread struct{ PID, TID label }

// event is an entry of the Trace Event Format. Its times are in microseconds.
type event struct {
	thread
	ID       label
	Name, Ph string
	TS, Dur  textfile.Float
	Args     json.RawMessage
}

type trace struct {
	TraceEvents []event
	// Samples and StackFrames are the format's own way to hold samples, which Hermes uses.
	Samples []struct {
		thread
		SF label
	}
	StackFrames map[label]struct {
		Name   string
		Parent label
	}
}

// ParseTrace reads a Chrome trace as one process. It takes the samples if there are any, and
// otherwise the wall time of the events that have a duration.
func ParseTrace(data []byte) (*hotspots.Profile, error) {
	var t trace
	var err error
	if data = bytes.TrimSpace(data); bytes.HasPrefix(data, []byte("[")) {
		// The format lets a writer leave its array open.
		if !bytes.HasSuffix(data, []byte("]")) {
			data = slices.Concat(bytes.TrimSuffix(data, []byte(",")), []byte("]"))
		}
		t.TraceEvents, err = textfile.OneJSON[[]event](data)
	} else {
		t, err = textfile.OneJSON[trace](data)
	}
	if err != nil {
		return nil, err
	}
	slices.SortStableFunc(t.TraceEvents, func(a, b event) int { return cmp.Compare(a.TS, b.TS) })
	names := map[thread]string{}
	for _, e := range t.TraceEvents {
		var args struct{ Name string }
		if e.Name == "thread_name" && json.Unmarshal(e.Args, &args) == nil {
			names[e.thread] = args.Name
		}
	}
	p := hotspots.New("")
	if err := cmp.Or(t.addProfiles(p, names), t.addSamples(p, names)); err != nil || len(p.Kinds()) > 0 {
		return p, err
	}
	p.Warnings = append(p.Warnings, stacks.Uncounted("The trace holds timed events, not samples",
		"For JavaScript's own functions, record with the category disabled-by-default-v8.cpu_profiler, as the Performance panel does."))
	var weights stacks.Weights
	for _, events := range lists.Group(t.TraceEvents, func(e event) thread { return e.thread }) {
		timeline := stacks.Timeline{Profile: p, Weights: &weights, Kind: hotspots.Wall, Thread: names[events[0].thread]}
		if err := addSpans(&timeline, spans(events)); err != nil {
			return nil, err
		}
	}
	return p, nil
}

// addProfiles adds V8's profiles, which come whole or in chunks from another thread.
func (t *trace) addProfiles(p *hotspots.Profile, names map[thread]string) error {
	var files []*file
	open := map[[2]label]*file{}
	for _, e := range t.TraceEvents {
		if e.Name != "Profile" && e.Name != "ProfileChunk" && e.Name != "CpuProfile" || e.Args == nil {
			continue
		}
		var args struct {
			Data struct {
				CPUProfile file
				TimeDeltas []float64
			}
		}
		if err := json.Unmarshal(e.Args, &args); err != nil {
			return fmt.Errorf("the %s event at %v is not as V8 writes it%s", e.Name, e.TS, remedy)
		}
		key, chunk := [2]label{e.PID, e.ID}, &args.Data.CPUProfile
		chunk.TimeDeltas = append(chunk.TimeDeltas, args.Data.TimeDeltas...)
		if f := open[key]; f != nil && e.Name == "ProfileChunk" {
			f.Nodes, f.Samples = append(f.Nodes, chunk.Nodes...), append(f.Samples, chunk.Samples...)
			f.TimeDeltas = append(f.TimeDeltas, chunk.TimeDeltas...)
		} else {
			chunk.Thread, open[key], files = names[e.thread], chunk, append(files, chunk)
		}
	}
	for _, f := range files {
		if f.timed = true; f.addLostNodes() {
			p.Warnings = lists.AddNew(p.Warnings, measure.Warning{
				Code:    "lost-chunks",
				Message: "Parts of the trace's profile are missing, so samples may be too, and some callers are shown as " + lostName + ".",
				Remedy:  "Record for a shorter time, so that the trace fits its buffer.",
			})
		}
		if err := f.addTo(p); err != nil {
			return err
		}
	}
	return nil
}

const lostName = "(lost)"

// addLostNodes stands in for the nodes of chunks that a trace lacks, and reports whether there are any.
func (f *file) addLostNodes() bool {
	listed, known := len(f.Nodes), map[nodeID]bool{0: true}
	for _, n := range f.Nodes {
		known[n.ID] = true
	}
	for _, id := range slices.Concat(f.Samples, lists.Map(f.Nodes, func(n node) nodeID { return n.Parent })) {
		if !known[id] {
			known[id], f.Nodes = true, append(f.Nodes, node{ID: id, CallFrame: callFrame{FunctionName: lostName}})
		}
	}
	return len(f.Nodes) > listed
}

// addTimed adds samples that last until the next. The last one gets the mean period.
func (f *file) addTimed(p *hotspots.Profile, kind hotspots.Kind, stackOf map[nodeID]hotspots.Stack, period int64) error {
	idle := map[nodeID]bool{}
	for _, n := range f.Nodes {
		idle[n.ID] = n.CallFrame.FunctionName == "(idle)"
	}
	// V8 may list a sample after a later one.
	order, times := lists.Indexes(len(f.Samples)), floats.CumSum(make([]float64, len(f.Samples)), f.TimeDeltas)
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(times[a], times[b]) })
	var weights stacks.Weights
	var at time.Duration
	for place, i := range order {
		length := float64(period)
		if place+1 < len(order) {
			length = (times[order[place+1]] - times[i]) * 1e3
		}
		// No weight would mean an unknown one.
		weight, err := weights.Take(max(length, 1))
		if err != nil {
			return err
		}
		if id := f.Samples[i]; kind == hotspots.Wall || !idle[id] {
			p.Add(hotspots.Sample{Kind: kind, Stack: stackOf[id], Thread: f.Thread, Count: 1, Weight: weight, First: at, Last: at})
		}
		at += time.Duration(weight)
	}
	return nil
}

func (t *trace) addSamples(p *hotspots.Profile, names map[thread]string) error {
	known := map[label]hotspots.Stack{"": 0}
	for _, s := range t.Samples {
		var callees []label
		id := s.SF
		for _, ok := known[id]; !ok; _, ok = known[id] {
			if _, listed := t.StackFrames[id]; !listed || len(callees) > len(t.StackFrames) {
				return errors.New("a sample's stack is not among its stackFrames; use the file as the profiler wrote it")
			}
			callees, id = append(callees, id), t.StackFrames[id].Parent
		}
		for _, callee := range slices.Backward(callees) {
			known[callee], id = p.Push(known[id], p.Intern(hotspots.Frame{Name: t.StackFrames[callee].Name})), callee
		}
		p.Add(hotspots.Sample{Kind: hotspots.CPU, Stack: known[s.SF], Thread: names[s.thread], Count: 1})
	}
	return nil
}

// span is a timed event, in nanoseconds.
type span struct {
	name       string
	start, end float64
}

// spans returns the timed events of one thread, each before those inside it. One that
// never ends lasts as long as the thread's events do.
func spans(events []event) (all []span) {
	var begun []int
	last := 0.0
	for _, e := range events {
		at := float64(e.TS-events[0].TS) * 1e3
		s := span{e.Name, at, at + float64(e.Dur)*1e3}
		switch {
		case e.Ph == "X":
			all = append(all, s)
		case e.Ph == "B":
			begun, all = append(begun, len(all)), append(all, s)
		case e.Ph == "E" && len(begun) > 0:
			all[begun[len(begun)-1]].end, begun = at, begun[:len(begun)-1]
		}
		last = max(last, s.end)
	}
	for _, i := range begun {
		all[i].end = last
	}
	slices.SortStableFunc(all, func(a, b span) int { return cmp.Or(cmp.Compare(a.start, b.start), cmp.Compare(b.end, a.end)) })
	return all
}

func addSpans(t *stacks.Timeline, spans []span) (err error) {
	var ends []float64
	exit := func() { ends, err = ends[:len(ends)-1], cmp.Or(err, t.Exit(ends[len(ends)-1])) }
	for _, s := range spans {
		for len(ends) > 0 && ends[len(ends)-1] <= s.start {
			exit()
		}
		ends, err = append(ends, s.end), cmp.Or(err, t.Enter(t.Profile.Intern(hotspots.Frame{Name: s.name}), s.start))
	}
	for len(ends) > 0 {
		exit()
	}
	return err
}
