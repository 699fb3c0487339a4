// Package hotspots analyses sampled profiles: where a program spends its time
// and allocates its memory, and how that differs between two versions.
//
// A reader fills a [Profile]. [Analyze] summarises one, [Compare] ranks the
// differences between two, and each result has a Blocks method to show it.
package hotspots

import (
	"iter"
	"math"
	"slices"
	"time"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/internal/lists"
)

// Kind is what a sample measures.
type Kind string

// The kinds of sample.
const (
	CPU        Kind = "cpu"        // a thread was running; weights are in nanoseconds
	Wall       Kind = "wall"       // a thread was running or waiting; weights are in nanoseconds
	Allocation Kind = "allocation" // a thread allocated; weights are in bytes
)

// Frame is a position in a method.
type Frame struct {
	// Name is the method's name as recorded, such as "java.util.HashMap.get".
	Name string
	// Overload tells apart methods that share a name: a parameter list such as
	// "(int, String)", or the place of a definition such as "app.js:12:5". It is
	// shown only where the name alone is ambiguous.
	Overload string
	// File and Line give the position being executed. Either may be unknown.
	File string
	Line int
	// Code is how a JIT compiler had made the method, if the recorder says.
	Code Code
}

// Code is a way in which a method is compiled. It is empty if that is unknown, or
// if the method is interpreted.
type Code string

// The ways. Inlined is for a recorder that cannot tell the methods inlined into
// one caller apart. Go's can.
const (
	Compiled Code = "compiled"
	Inlined  Code = "inlined"
)

// FrameID identifies a frame within one profile.
type FrameID int32

// Stack identifies a call stack within one profile. Zero is the empty stack.
type Stack int32

// Sample is one or more observations of a stack.
type Sample struct {
	Kind  Kind
	Stack Stack
	// Truncated says that the recorder dropped the stack's outermost frames.
	Truncated bool
	// Process indexes [Profile.Processes].
	Process int
	// Thread is the thread's name, if known.
	Thread string
	// Class is the type that was allocated, if known.
	Class string
	// Count is how many times the sampler fired. Intervals rest on it.
	Count int64
	// Weight is the time or memory that the Count samples stand for together.
	// It is 0 when the recording does not say.
	Weight int64
	// Spread is the standard deviation of those samples' own weights, as a
	// fraction of their mean. It is 0 when they weigh the same.
	Spread float64
	// First and Last are when the samples were taken, from the recording's start.
	// They are 0 if unknown.
	First, Last time.Duration
}

// Process describes one recorded process. Zero means unknown.
type Process struct {
	// Operations is how many operations ran while samples were taken.
	Operations float64
	// Duration is how long samples were taken for.
	Duration time.Duration
}

// Profile holds the samples of one or more processes of one program. Stacks
// share their common callers and equal samples are summed, so its size depends
// on the variety of stacks rather than on the length of the recording.
type Profile struct {
	// Name labels the profile in reports.
	Name string
	// Processes has one entry unless profiles were merged.
	Processes []Process
	// Periods holds the nominal distance between samples, in the unit of the
	// kind's weights, where it is known.
	Periods map[Kind]int64
	// Warnings holds the reader's warnings, which every analysis repeats.
	Warnings []measure.Warning

	frames   []Frame
	frameIDs map[Frame]FrameID
	trie     trie
	samples  []tally
	indexes  map[Sample]int // keyed without what is summed
}

// Codes of a reader's warnings that change how its profile is analysed. As warnings they
// outlast merging and saving.
const (
	// UnknownCounts marks a profile that has amounts, but not the number of samples behind them.
	UnknownCounts = "unknown-counts"
	// UnknownUnit marks one whose weights are neither nanoseconds nor bytes.
	UnknownUnit = "unknown-unit"
)

func (p *Profile) warns(code string) bool {
	return slices.ContainsFunc(p.Warnings, func(w measure.Warning) bool { return w.Code == code })
}

// Counted reports whether the profile's counts are numbers of samples, on which intervals can rest.
func (p *Profile) Counted() bool { return !p.warns(UnknownCounts) }

// tally is a sum of samples.
type tally struct {
	Sample
	// squares sums each observation's squared weight. Uneven weights make an
	// estimate less certain than its count suggests.
	squares float64
}

// New returns an empty profile of one process.
func New(name string) *Profile {
	return &Profile{
		Name:      name,
		Processes: make([]Process, 1),
		Periods:   map[Kind]int64{},
		frameIDs:  map[Frame]FrameID{},
		trie:      newTrie(),
		indexes:   map[Sample]int{},
	}
}

// Intern returns the ID of a frame, adding the frame if it is new.
func (p *Profile) Intern(frame Frame) FrameID {
	id, ok := p.frameIDs[frame]
	if !ok {
		id = FrameID(len(p.frames))
		p.frames = append(p.frames, frame)
		p.frameIDs[frame] = id
	}
	return id
}

// Push returns the stack in which caller has called frame. A stack is built
// from 0 by pushing its frames, outermost first.
func (p *Profile) Push(caller Stack, frame FrameID) Stack { return p.trie.push(caller, int32(frame)) }

// Add records a sample. One whose count is not positive is ignored.
func (p *Profile) Add(s Sample) {
	if s.Count > 0 {
		squares := s.evenSquares() * (1 + s.Spread*s.Spread)
		s.Spread = 0
		p.add(tally{s, squares})
	}
}

// evenSquares is the sum of the squared weights, if they are all the same.
func (s Sample) evenSquares() float64 {
	return float64(s.Weight) * float64(s.Weight) / float64(s.Count)
}

func (p *Profile) add(t tally) {
	for len(p.Processes) <= t.Process {
		p.Processes = append(p.Processes, Process{})
	}
	key := t.Sample
	key.Count, key.Weight, key.First, key.Last = 0, 0, 0, 0
	i, ok := p.indexes[key]
	if !ok {
		p.indexes[key] = len(p.samples)
		p.samples = append(p.samples, t)
		return
	}
	sum := &p.samples[i]
	sum.First, sum.Last = min(sum.First, t.First), max(sum.Last, t.Last)
	sum.Count += t.Count
	sum.Weight += t.Weight
	sum.squares += t.squares
}

// Samples yields the samples in the order first seen, with equal ones summed.
func (p *Profile) Samples() iter.Seq[Sample] {
	return func(yield func(Sample) bool) {
		for _, t := range p.samples {
			const rounding = 1e-6
			if excess := t.squares/t.evenSquares() - 1; excess > rounding && t.Weight > 0 {
				t.Spread = math.Sqrt(excess)
			}
			if !yield(t.Sample) {
				return
			}
		}
	}
}

// Frames returns a stack's frames, outermost first.
func (p *Profile) Frames(stack Stack) []Frame {
	var frames []Frame
	for ; stack != 0; stack = p.trie.calls[stack].caller {
		frames = append(frames, p.frames[p.trie.calls[stack].label])
	}
	slices.Reverse(frames)
	return frames
}

// Count returns the number of samples of a kind.
func (p *Profile) Count(kind Kind) int64 {
	var count int64
	for _, t := range p.samples {
		if t.Kind == kind {
			count += t.Count
		}
	}
	return count
}

// Kinds returns the kinds that have samples, in the order CPU, wall, allocation.
func (p *Profile) Kinds() []Kind {
	return slices.DeleteFunc([]Kind{CPU, Wall, Allocation}, func(kind Kind) bool { return p.Count(kind) == 0 })
}

// Merge returns one profile of several processes of the same program. It keeps
// the processes apart, so that [Compare] can see how much they vary.
func Merge(name string, profiles ...*Profile) *Profile {
	merged := New(name)
	merged.Processes = nil
	for _, p := range profiles {
		frames := lists.Map(p.frames, merged.Intern)
		stacks := make([]Stack, len(p.trie.calls))
		for i := 1; i < len(p.trie.calls); i++ {
			stacks[i] = merged.Push(stacks[p.trie.calls[i].caller], frames[p.trie.calls[i].label])
		}
		earlier := len(merged.Processes)
		merged.Processes = append(merged.Processes, p.Processes...)
		for _, t := range p.samples {
			t.Stack, t.Process = stacks[t.Stack], t.Process+earlier
			merged.add(t)
		}
		merged.Warnings = lists.AddNew(merged.Warnings, p.Warnings...)
		for kind, period := range p.Periods {
			if known, ok := merged.Periods[kind]; ok && known != period {
				period = 0
			}
			merged.Periods[kind] = period
		}
	}
	return merged
}
