package explain

import (
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"
	"time"

	"github.com/perfnb/perfnb/analysis/hotspots"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/lists"
	"github.com/perfnb/perfnb/internal/stacks"
	"github.com/perfnb/perfnb/runners"
	"github.com/perfnb/perfnb/runners/profile"
)

func (e *explainer) profile(ctx context.Context, row *Row) error {
	arms := e.suite.Arms
	recorded := make([][]*hotspots.Profile, len(arms))
	for _, arm := range e.turns() {
		e.say(fmt.Sprintf("profiling %s on %s (%d of %d)", row.ID, arms[arm].Name, len(recorded[arm])+1, e.processes()))
		err := e.probe(ctx, e.suite.Probes.Profile, row.ID, arm, func(found runners.Evidence) error {
			p, err := readProfile(ctx, found)
			recorded[arm] = append(recorded[arm], p)
			return err
		})
		if err != nil {
			return err
		}
	}
	base := hotspots.Merge(arms[0].Name, recorded[0]...)
	if len(arms) == 1 {
		analysis, err := hotspots.Analyze(base, hotspots.Options{})
		if err == nil {
			e.showProfile(row, analysis.Blocks())
		}
		return err
	}
	for i, arm := range arms[1:] {
		difference, err := hotspots.Compare(base, hotspots.Merge(arm.Name, recorded[i+1]...), hotspots.Options{})
		if err != nil {
			return err
		}
		row.Profiles = append(row.Profiles, difference)
		e.showProfile(row, difference.Blocks())
	}
	return nil
}

// showProfile heads blocks that name only the arms with the row's name.
func (e *explainer) showProfile(row *Row, blocks []report.Block) {
	blocks[0].Title = "Profile of " + row.String()
	blocks[0].Caption = strings.TrimSpace(blocks[0].Caption + " The processes are extra ones, slowed by the sampler, and have no part in the results or the verdict.")
	e.show(blocks...)
}

// readProfile returns what one probe recorded, as one process with its operations.
func readProfile(ctx context.Context, found runners.Evidence) (*hotspots.Profile, error) {
	recording, err := profile.Read(ctx, found.Profile)
	if _, notFolder := os.ReadDir(found.Profile); err != nil && notFolder == nil && !errors.Is(err, stacks.ErrNoSamples) {
		return nil, errors.New("the command left no readable recording. It must start a JVM or Node that inherits its environment and exits normally")
	} else if err != nil && !errors.Is(err, stacks.ErrNoSamples) {
		return nil, err
	}
	var p *hotspots.Profile
	if err == nil {
		p = stacks.AsOneProcess(recording.Profile, ownFrames(found.Skip))
	}
	if p == nil || p.Count(hotspots.CPU) == 0 {
		return nil, errors.New("the sampler never found it running, so it may be too short, or only waiting")
	}
	p.Processes[0].Operations = found.Operations
	stacks.WarnOfUntimed(p, time.Duration(found.Operations*found.Seconds*1e9))
	if found.Operations == 0 && found.Seconds > 0 {
		// Each method then costs its share of the time that an operation took,
		// and it does not matter how many samples were missed.
		p.Processes[0].Duration = 0
		for s := range p.Samples() {
			if s.Kind == hotspots.CPU {
				p.Processes[0].Operations += float64(s.Weight) / (found.Seconds * 1e9)
			}
		}
	}
	return p, nil
}

// ownFrames returns what trims a stack to the frames of the operation itself.
func ownFrames(skip func(methods []string) int) func([]hotspots.Frame) []hotspots.Frame {
	return func(frames []hotspots.Frame) []hotspots.Frame {
		// On a busy host, Go's sampler often fires just as a function is interrupted.
		if last := len(frames) - 1; last > 0 && frames[last].Name == "runtime.asyncPreempt" {
			frames = frames[:last]
		}
		if skip == nil {
			return frames
		}
		names := lists.Map(frames, func(frame hotspots.Frame) string { return frame.Name })
		return asBenchmark(frames[skip(names):])
	}
}

// jmhLoop matches the loop that JMH generates, with the package, the class and the benchmark.
var jmhLoop = regexp.MustCompile(`^(.*?)(?:jmh_)?generated\.(.+)_jmhTest\.(.+)_[a-z]+_jmhStub$`)

// asBenchmark makes one frame of JMH's loop and the benchmark that it calls. The
// benchmark is inlined there, so the loop's name would be blamed for all of it.
func asBenchmark(frames []hotspots.Frame) []hotspots.Frame {
	if len(frames) == 0 {
		return nil
	}
	loop := jmhLoop.FindStringSubmatch(frames[0].Name)
	if loop == nil {
		return frames
	}
	benchmark := hotspots.Frame{Name: loop[1] + strings.TrimSuffix(loop[2], "_"+loop[3]) + "." + loop[3], Code: frames[0].Code}
	if len(frames) > 1 && strings.HasSuffix(frames[1].Name, "."+loop[3]) {
		frames = frames[1:]
		benchmark.Line, benchmark.Code = frames[0].Line, frames[0].Code
	}
	frames[0] = benchmark
	return frames
}
