// Package stacks holds what the readers and recorders of profiles share.
package stacks

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/perfnb/perfnb/analysis/hotspots"
	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/lists"
)

// maxNodes bounds a profile's call tree, which takes at least 8 bytes a node.
const maxNodes = 100_000_000

// Check refuses a profile whose newest stack shows that it has outgrown the limit.
func Check(newest hotspots.Stack) error {
	if newest > maxNodes {
		return fmt.Errorf("its call tree has more than the limit of %d million nodes; record for a shorter time, or with shallower stacks", maxNodes/1_000_000)
	}
	return nil
}

// ErrNoSamples is wrapped by the error for a recording that has no samples.
var ErrNoSamples = errors.New("no CPU, wall or allocation samples")

// AsOneProcess adds up the processes that one command started, which are parts of
// one operation rather than repeats of it, and keeps the frames of each stack
// that trim, which may be nil, returns. A sample with none is left out.
func AsOneProcess(parts *hotspots.Profile, trim func([]hotspots.Frame) []hotspots.Frame) *hotspots.Profile {
	if len(parts.Processes) == 1 && trim == nil {
		return parts
	}
	whole := hotspots.New(parts.Name)
	whole.Periods, whole.Warnings = parts.Periods, parts.Warnings
	whole.Processes[0].Duration = lists.Sum(parts.Processes, func(p hotspots.Process) time.Duration { return p.Duration })
	for s := range parts.Samples() {
		frames := parts.Frames(s.Stack)
		if trim != nil && len(frames) > 0 {
			if frames = trim(frames); len(frames) == 0 {
				continue
			}
		}
		s.Process = 0
		add(whole, s, frames)
	}
	return whole
}

// WithPeriod returns a copy of a profile that has counts but no times, as
// collapsed stacks do, in which each sample stands for a period.
func WithPeriod(p *hotspots.Profile, period time.Duration) (*hotspots.Profile, error) {
	if period <= 0 {
		return nil, fmt.Errorf("the period is %v; give a time such as 10ms", period)
	}
	for s := range p.Samples() {
		if s.Weight > 0 && s.Kind != hotspots.Allocation {
			return nil, fmt.Errorf("%s says how often it was sampled; give a period only for a file that does not", p.Name)
		}
	}
	// No sampler is so fast, so this is the unit of the weights that the counts were found from.
	if weight := p.Periods[hotspots.CPU]; period <= time.Microsecond && weight > 0 {
		period *= time.Duration(weight)
	}
	if max(p.Count(hotspots.CPU), p.Count(hotspots.Wall)) > math.MaxInt64/2/int64(period) {
		return nil, fmt.Errorf("%s has counts too large to be samples of %v each; if they are times, give their unit as the period", p.Name, period)
	}
	result := hotspots.New(p.Name)
	result.Processes, result.Warnings = slices.Clone(p.Processes), slices.Clone(p.Warnings)
	maps.Copy(result.Periods, p.Periods)
	for s := range p.Samples() {
		if s.Kind != hotspots.Allocation {
			s.Weight, result.Periods[s.Kind] = s.Count*int64(period), int64(period)
		}
		add(result, s, p.Frames(s.Stack))
	}
	return result, nil
}

// add gives a profile a sample from another, with frames as its stack.
func add(p *hotspots.Profile, s hotspots.Sample, frames []hotspots.Frame) {
	s.Stack = 0
	for _, frame := range frames {
		s.Stack = p.Push(s.Stack, p.Intern(frame))
	}
	p.Add(s)
}

// WarnOfUntimed warns if the recording of one process lasted much longer than
// the operations in it were timed for. The rest is divided among them too.
func WarnOfUntimed(p *hotspots.Profile, timed time.Duration) {
	// Starting and stopping Go's profiler takes time, and on macOS a sleep of 100 ms.
	slack := 20 * time.Millisecond
	if runtime.GOOS == "darwin" {
		slack += 100 * time.Millisecond
	}
	whole := p.Processes[0].Duration
	if timed <= 0 || whole-timed-slack < whole/10 {
		return
	}
	p.Warnings = append(p.Warnings, measure.Warning{
		Code: "untimed-work",
		Message: fmt.Sprintf("The benchmark's timer was off for %s of the recording, as it is in setup. That work is sampled too, "+
			"so its methods seem to change when the number of operations does.", report.Percent(1-float64(timed)/float64(whole))),
		Remedy: "Disregard the methods of the setup, or record for longer.",
	})
}

// InFile returns the frame of a function that only its file tells from others of its name.
// The file's folder differs between two checkouts, and the line within one function.
func InFile(name, file string, line int) hotspots.Frame {
	return hotspots.Frame{Name: name, Overload: file[strings.LastIndexAny(file, `/\`)+1:], File: file, Line: line}
}
