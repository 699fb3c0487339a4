package jfr

import (
	"cmp"
	"fmt"

	"github.com/perfnb/perfnb/analysis/hotspots"
	"github.com/perfnb/perfnb/internal/formats/javaname"
	"github.com/perfnb/perfnb/internal/stacks"
)

// resolver turns the keys of one chunk's constants into a profile's stacks and
// names, each once.
type resolver struct {
	chunk   *chunk
	profile *hotspots.Profile
	// err is set when the profile has outgrown its limit.
	err error

	traces map[uint64]trace
	// frames holds one more than the id of each of the chunk's frames, or 0.
	frames           []hotspots.FrameID
	threads, classes map[uint64]string
	recent           *recentCalls
}

// recentCalls remembers what pushing a frame gave, which is quicker than asking
// the profile. It lasts from chunk to chunk.
type recentCalls [1 << 16]struct {
	caller, callee hotspots.Stack
	frame          hotspots.FrameID
}

type trace struct {
	stack     hotspots.Stack
	truncated bool
}

func newResolver(k *chunk, p *hotspots.Profile, recent *recentCalls) *resolver {
	return &resolver{
		chunk: k, profile: p, recent: recent, traces: make(map[uint64]trace, len(k.traces.byKey)),
		frames: make([]hotspots.FrameID, len(k.traces.frames)), threads: map[uint64]string{}, classes: map[uint64]string{},
	}
}

func (r *resolver) trace(key uint64) trace {
	if t, ok := r.traces[key]; ok {
		return t
	}
	table := &r.chunk.traces
	stored := table.byKey[key]
	var stack hotspots.Stack
	for i := stored.end - 1; i >= stored.start; i-- {
		index := table.calls[i]
		if r.frames[index] == 0 {
			r.frames[index] = r.profile.Intern(table.frames[index]) + 1
		}
		frame := r.frames[index] - 1
		slot := &r.recent[(uint64(stack)<<32|uint64(frame))*hashMultiplier>>48]
		if slot.caller != stack || slot.frame != frame || slot.callee == 0 {
			slot.caller, slot.frame, slot.callee = stack, frame, r.profile.Push(stack, frame)
		}
		stack = slot.callee
	}
	r.traces[key], r.err = trace{stack, stored.truncated}, stacks.Check(stack)
	return r.traces[key]
}

// innermost names the method at the top of a stack trace.
func (r *resolver) innermost(key uint64) string {
	table := &r.chunk.traces
	if stored := table.byKey[key]; stored.end > stored.start {
		return table.frames[table.calls[stored.start]].Name
	}
	return unknown
}

// cached returns a map's entry, which it computes and stores if it is absent.
func cached(names map[uint64]string, key uint64, compute func() string) string {
	name, ok := names[key]
	if !ok {
		name = compute()
		names[key] = name
	}
	return name
}

func (r *resolver) thread(key uint64) string {
	return cached(r.threads, key, func() string {
		thread := r.chunk.constant(r.chunk.named["java.lang.Thread"], key)
		name := cmp.Or(thread.text("javaName"), thread.text("osName"))
		if id := thread.number("osThreadId"); name == "" && thread.number("virtual") != 0 {
			return "(virtual threads)"
		} else if name == "" && id != 0 {
			return fmt.Sprint("thread ", id)
		}
		return name
	})
}

func (r *resolver) class(key uint64) string {
	return cached(r.classes, key, func() string {
		return javaname.Class(r.chunk.constant(r.chunk.named["java.lang.Class"], key).text("name"))
	})
}

const unknown = "[unknown]"

// async-profiler gives these descriptors to functions that are not Java. Their
// "class" is the library that holds them.
const nativeDescriptor, kernelDescriptor = "()L;", "(Lk;)L;"

// methodNames spells the methods of one chunk, which share classes and descriptors.
type methodNames struct{ classes, overloads map[uint64]string }

func newMethodNames() methodNames { return methodNames{map[uint64]string{}, map[uint64]string{}} }

func (m methodNames) frame(method value) hotspots.Frame {
	_, class := method.field("type")
	owner := cached(m.classes, class, func() string { return javaname.Class(method.follow("type").text("name")) })
	_, descriptor := method.field("descriptor")
	overload := cached(m.overloads, descriptor, func() string {
		if text := method.text("descriptor"); text != nativeDescriptor && text != kernelDescriptor {
			return javaname.Parameters(text)
		}
		return nativeDescriptor
	})
	name := cmp.Or(method.text("name"), unknown)
	if owner == "" || overload == nativeDescriptor {
		return hotspots.Frame{Name: name}
	}
	return hotspots.Frame{Name: owner + "." + name, Overload: overload}
}
