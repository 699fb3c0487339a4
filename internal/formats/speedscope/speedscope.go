// Package speedscope reads speedscope's own format, which py-spy, rbspy, pyinstrument
// and dotnet-trace write.
package speedscope

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/perfnb/perfnb/analysis/hotspots"
	"github.com/perfnb/perfnb/internal/lists"
	"github.com/perfnb/perfnb/internal/stacks"
	"github.com/perfnb/perfnb/internal/textfile"
)

type file struct {
	Shared   struct{ Frames []frame }
	Profiles []profile
}

type frame struct {
	Name, File string
	Line, Col  textfile.Int
}

type profile struct {
	Type, Name, Unit string
	Samples          [][]textfile.Int
	Weights          []float64
	Events           []struct {
		Type  string
		At    float64
		Frame textfile.Int
	}
}

// scales gives each unit in nanoseconds or bytes.
var scales = map[string]float64{"none": 1, "bytes": 1, "nanoseconds": 1, "microseconds": 1e3, "milliseconds": 1e6, "seconds": 1e9}

type reader struct {
	out     *hotspots.Profile
	frames  []hotspots.FrameID
	weights stacks.Weights
	// counted holds the samples whose weights have no unit.
	counted []hotspots.Sample
}

// Parse reads a file, whose profiles are the threads of one process.
func Parse(data []byte) (*hotspots.Profile, error) {
	f, err := textfile.OneJSON[file](data)
	if err != nil {
		return nil, err
	}
	r := &reader{out: hotspots.New("")}
	r.frames = lists.Map(f.Shared.Frames, func(f frame) hotspots.FrameID { return r.out.Intern(f.frame()) })
	for i, p := range f.Profiles {
		if len(f.Profiles) == 1 {
			p.Name = "" // often the file's name
		}
		switch {
		case scales[p.Unit] == 0:
			err = fmt.Errorf("its unit %q is unknown", textfile.Excerpt(p.Unit))
		case p.Type == "evented":
			err = r.evented(&p)
		default:
			err = r.sampled(&p)
		}
		if err != nil {
			return nil, fmt.Errorf("profile %d: %w; use the file as the profiler wrote it", i+1, err)
		}
	}
	stacks.AddCounted(r.out, r.counted)
	return r.out, nil
}

// frame joins the lines of a function, which py-spy lists apart. A column marks a definition.
func (f frame) frame() hotspots.Frame {
	frame := stacks.InFile(cmp.Or(f.Name, "(anonymous)"), f.File, int(f.Line))
	if f.File != "" && f.Col > 0 {
		frame.Overload, frame.Line = fmt.Sprintf("%s:%d:%d", frame.Overload, f.Line, f.Col), 0
	}
	return frame
}

func (p *profile) kind(ofTime hotspots.Kind) hotspots.Kind {
	if p.Unit == "bytes" {
		return hotspots.Allocation
	}
	return ofTime
}

func (r *reader) sampled(p *profile) error {
	if len(p.Samples) != len(p.Weights) {
		return fmt.Errorf("it has %d samples and %d weights", len(p.Samples), len(p.Weights))
	}
	scale, counts := scales[p.Unit], p.Unit == "none"
	if counts && slices.ContainsFunc(p.Weights, func(w float64) bool { return w != math.Trunc(w) }) {
		scale, counts = 1e6, false // to keep their fractions
		r.out.Warnings = lists.AddNew(r.out.Warnings, stacks.Unitless("a unit that the file does not name"))
	}
	for i, frames := range p.Samples {
		s := hotspots.Sample{Kind: p.kind(hotspots.CPU), Thread: p.Name, Count: 1}
		for _, frame := range frames {
			if frame < 0 || int(frame) >= len(r.frames) {
				return fmt.Errorf("sample %d has a frame that is not listed", i+1)
			}
			s.Stack = r.out.Push(s.Stack, r.frames[frame])
		}
		weight, err := r.weights.Take(p.Weights[i] * scale)
		if err := cmp.Or(err, stacks.Check(s.Stack)); err != nil {
			return err
		}
		// An entry that joins several samples counts as one heavy one, which only widens intervals.
		if counts {
			s.Count = weight
			r.counted = append(r.counted, s)
		} else if s.Weight = weight; weight > 0 {
			r.out.Add(s)
		}
	}
	return nil
}

func (r *reader) evented(p *profile) error {
	r.out.Warnings = lists.AddNew(r.out.Warnings, stacks.Uncounted("The file holds calls, not samples", ""))
	if p.Unit == "none" {
		r.out.Warnings = lists.AddNew(r.out.Warnings, stacks.Unitless("a unit that the file does not name"))
	}
	t := stacks.Timeline{Profile: r.out, Weights: &r.weights, Kind: p.kind(hotspots.Wall), Thread: p.Name}
	var open []textfile.Int
	for i, e := range p.Events {
		var err error
		switch at := e.At * scales[p.Unit]; {
		case e.Type == "O" && e.Frame >= 0 && int(e.Frame) < len(r.frames):
			open, err = append(open, e.Frame), t.Enter(r.frames[e.Frame], at)
		case e.Type == "C" && len(open) > 0 && open[len(open)-1] == e.Frame:
			open, err = open[:len(open)-1], t.Exit(at)
		default:
			err = fmt.Errorf("event %d neither opens a listed frame nor closes the innermost", i+1)
		}
		if err != nil {
			return err
		}
	}
	if len(open) > 0 {
		return errors.New("it ends with frames still open")
	}
	return nil
}
