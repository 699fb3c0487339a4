package jfr

import (
	"cmp"
	"fmt"
	"math"
	"time"

	"github.com/perfnb/perfnb/analysis/hotspots"
	"github.com/perfnb/perfnb/analysis/report"
)

// The events that are read.
const (
	executionSample  = "jdk.ExecutionSample"
	nativeSample     = "jdk.NativeMethodSample"
	cpuTimeSample    = "jdk.CPUTimeSample"
	cpuTimeLost      = "jdk.CPUTimeSamplesLost"
	wallSample       = "profiler.WallClockSample"
	allocationSample = "jdk.ObjectAllocationSample"
	inNewBuffer      = "jdk.ObjectAllocationInNewTLAB"
	outsideBuffer    = "jdk.ObjectAllocationOutsideTLAB"
	methodTiming     = "jdk.MethodTiming"
	activeSetting    = "jdk.ActiveSetting"
	dataLoss         = "jdk.DataLoss"
)

// collector gathers the events of one chunk after another.
type collector struct {
	profile  *hotspots.Profile
	events   map[string]int64
	timings  map[[2]string]hotspots.MethodTiming
	settings settings
	// inChunk counts the events of the current chunk.
	inChunk map[*class]int64
	// native counts the samples in each native method on each thread.
	native map[nativeCall]int64
	lost   int64
	// firstAllocations holds the first jdk.ObjectAllocationSample of each thread.
	// allocating marks those threads, and maxWeight is the largest later weight.
	firstAllocations []hotspots.Sample
	allocating       map[uint64]bool
	maxWeight        int64
	// began is when the first chunk starts, and covered when the chunks so far end.
	began, covered time.Time
	recent         recentCalls
}

type nativeCall struct{ method, thread string }

func newCollector() *collector {
	return &collector{
		profile: hotspots.New(""), events: map[string]int64{},
		timings: map[[2]string]hotspots.MethodTiming{}, native: map[nativeCall]int64{}, allocating: map[uint64]bool{},
	}
}

// each calls visit with the class and the body of each of a chunk's events.
func (k *chunk) each(visit func(*class, *cursor)) error {
	var body cursor
	var current *class
	for at, currentID := headerSize, uint64(metadataID); at < len(k.data); at = len(body.data) {
		var id uint64
		if body, id = k.event(uint64(at)); id != currentID {
			current, currentID = k.classes[id], id
		}
		if current != nil && id > checkpointID {
			visit(current, &body)
		}
		if body.broken {
			return fmt.Errorf("the event at byte %d of the chunk is damaged", at)
		}
	}
	return nil
}

// countEvents counts a chunk's events and reads its settings, which may follow the
// samples that they describe.
func (c *collector) countEvents(k *chunk) error {
	c.inChunk = map[*class]int64{}
	var found settings
	setting := value{chunk: k, class: k.named[activeSetting]}
	err := k.each(func(event *class, body *cursor) {
		c.inChunk[event]++
		if event == setting.class {
			setting.record = body.record(event, setting.record)
			found.note(setting)
		}
	})
	if err == nil && found != (settings{}) {
		c.settings = found
	}
	return err
}

// collect adds the events of a chunk whose events have been counted.
func (c *collector) collect(k *chunk) error {
	names := newResolver(k, c.profile, &c.recent)
	if c.began.IsZero() {
		c.began = k.start
	}
	handlers := map[*class]func(record){}
	for event, count := range c.inChunk {
		c.events[event.name] += count
		handlers[event] = c.handler(k, event, names)
	}
	// With jfrsync, async-profiler's chunks and the JDK's cover the same time.
	if end := k.start.Add(k.duration); end.After(c.covered) {
		c.profile.Processes[0].Duration += max(0, min(k.duration, end.Sub(c.covered)))
		c.covered = end
	}
	var fields record
	err := k.each(func(event *class, body *cursor) {
		if handle := handlers[event]; handle != nil && names.err == nil {
			fields = body.record(event, fields)
			handle(fields)
		}
	})
	if err != nil {
		return fmt.Errorf("%w; copy the file again", err)
	}
	return names.err
}

// handler returns what takes in the events of a class, or nil to pass them over.
// Where two kinds of event record the same thing, only the more precise is read.
func (c *collector) handler(k *chunk, event *class, names *resolver) func(record) {
	has := func(name string) bool { return c.inChunk[k.named[name]] > 0 }
	stack, thread := event.index("stackTrace"), event.index("sampledThread", "eventThread")
	ticks := event.index("startTime")
	sample := func(r record, kind hotspots.Kind, count, weight int64) hotspots.Sample {
		trace, at := names.trace(r.at(stack)), max(0, k.start.Sub(c.began)+k.span(int64(r.at(ticks)-k.startTicks)))
		return hotspots.Sample{
			Kind: kind, Stack: trace.stack, Truncated: trace.truncated, Thread: names.thread(r.at(thread)), Count: count, Weight: max(weight, 0),
			First: at, Last: at,
		}
	}
	periodic := func(r record, kind hotspots.Kind, count int64) {
		period := c.settings.cpuPeriod()
		if kind == hotspots.Wall {
			period = c.settings.wallPeriod()
		}
		c.profile.Add(sample(r, kind, count, count*int64(period)))
		c.notePeriod(kind, period)
	}
	class := event.index("objectClass")
	allocation := func(r record, size uint64) hotspots.Sample {
		s := sample(r, hotspots.Allocation, 1, int64(size))
		s.Class = names.class(r.at(class))
		return s
	}
	size, buffer := event.index("weight", "allocationSize"), event.index("tlabSize")
	switch event.name {
	case executionSample:
		if !has(cpuTimeSample) {
			state, kinds := event.index("state"), c.kindsByState(k)
			return func(r record) { periodic(r, cmp.Or(kinds[r.at(state)], hotspots.CPU), 1) }
		}
	case cpuTimeSample:
		period := event.index("samplingPeriod")
		return func(r record) { c.profile.Add(sample(r, hotspots.CPU, 1, int64(k.span(int64(r.at(period)))))) }
	case cpuTimeLost:
		return func(r record) { c.lost += value{k, event, r}.number("lostSamples") }
	case nativeSample:
		if !has(cpuTimeSample) {
			return func(r record) { c.native[nativeCall{names.innermost(r.at(stack)), names.thread(r.at(thread))}]++ }
		}
	case wallSample:
		count := event.index("samples") // async-profiler writes a run of idle samples as one event.
		return func(r record) { periodic(r, hotspots.Wall, int64(min(max(r.at(count), 1), math.MaxInt32))) }
	case allocationSample:
		if !has(inNewBuffer) {
			return func(r record) { c.addThrottled(allocation(r, r.at(size)), r.at(thread)) }
		}
	case inNewBuffer:
		return func(r record) { c.profile.Add(allocation(r, max(r.at(buffer), r.at(size)))) }
	case outsideBuffer:
		if has(inNewBuffer) || !has(allocationSample) {
			return func(r record) { c.profile.Add(allocation(r, r.at(size))) }
		}
	case methodTiming:
		return func(r record) { c.noteTiming(value{k, event, r}) }
	}
	return nil
}

// addThrottled adds an allocation sample that weighs what its thread allocated
// since its last. For a thread's first, that can reach back before the recording.
func (c *collector) addThrottled(s hotspots.Sample, thread uint64) {
	if !c.allocating[thread] {
		c.allocating[thread], c.firstAllocations = true, append(c.firstAllocations, s)
		return
	}
	c.maxWeight = max(c.maxWeight, s.Weight)
	c.profile.Add(s)
}

// notePeriod keeps a kind's period only while all its samples share it.
func (c *collector) notePeriod(kind hotspots.Kind, period time.Duration) {
	if known, ok := c.profile.Periods[kind]; ok && known != int64(period) {
		period = 0
	}
	c.profile.Periods[kind] = int64(period)
}

// kindsByState marks the thread states in which a jdk.ExecutionSample is a
// wall-clock sample. Since version 3, async-profiler gives its CPU samples a
// state of their own, and it has always let wall-clock samples use this event.
func (c *collector) kindsByState(k *chunk) map[uint64]hotspots.Kind {
	states := k.named["jdk.types.ThreadState"]
	if states == nil {
		return nil
	}
	kinds := map[uint64]hotspots.Kind{}
	for key := range states.pool {
		if k.constant(states, key).text("name") == "STATE_DEFAULT" {
			kinds[key] = hotspots.CPU
		}
	}
	if len(kinds) > 0 || c.settings.event == "wall" {
		for key := range states.pool {
			kinds[key] = cmp.Or(kinds[key], hotspots.Wall)
		}
	}
	return kinds
}

// noteTiming keeps a method's latest figures, since each event gives the totals so far.
func (c *collector) noteTiming(event value) {
	frame := newMethodNames().frame(event.follow("method"))
	key := [2]string{frame.Name, frame.Overload}
	if calls := event.number("invocations"); calls > c.timings[key].Calls {
		mean := cmp.Or(report.Number(event.chunk.span(max(event.number("average"), 0))), report.Unknown())
		c.timings[key] = hotspots.MethodTiming{Method: frame.Name, Parameters: frame.Overload, Calls: calls, Mean: mean}
	}
}
