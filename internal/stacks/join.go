package stacks

import "github.com/perfnb/perfnb/analysis/hotspots"

// AsOneProcess adds up the processes that one command started, which are parts of
// one operation rather than repeats of it, and keeps the frames of each stack
// that trim, which may be nil, returns. A sample with none is left out.
func AsOneProcess(parts *hotspots.Profile, trim func([]hotspots.Frame) []hotspots.Frame) *hotspots.Profile {
	if len(parts.Processes) == 1 && trim == nil {
		return parts
	}
	whole := hotspots.New(parts.Name)
	whole.Periods, whole.Warnings = parts.Periods, parts.Warnings
	for _, part := range parts.Processes {
		whole.Processes[0].Duration += part.Duration
	}
	for s := range parts.Samples() {
		frames := parts.Frames(s.Stack)
		if trim != nil && len(frames) > 0 {
			if frames = trim(frames); len(frames) == 0 {
				continue
			}
		}
		s.Stack, s.Process = 0, 0
		for _, frame := range frames {
			s.Stack = whole.Push(s.Stack, whole.Intern(frame))
		}
		whole.Add(s)
	}
	return whole
}
