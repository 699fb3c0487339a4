// Package pprof reads and writes the profiles of pprof, which Go and many other
// profilers write.
package pprof

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/google/pprof/profile"

	"github.com/perfnb/perfnb/analysis/hotspots"
	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/internal/lists"
	"github.com/perfnb/perfnb/internal/stacks"
	"github.com/perfnb/perfnb/internal/textfile"
)

// What pprof has no field for goes in labels and comments.
const (
	threadLabel, classLabel, truncatedLabel, processLabel = "thread", "class", "truncated", "perfnb_process"
	// A label holds a whole number, so a sample's spread is in thousandths.
	spreadLabel, spreadScale = "perfnb_spread", 1000

	processComment = "perfnb/1 process: %g operations in %d ns"
	warningComment = "perfnb/1 warning: %q %q %q"
)

// columns names the sample types that count and weigh each kind. The first of
// each list is the one that is written.
var columns = []struct {
	kind            hotspots.Kind
	counts, weights []string
}{
	{hotspots.CPU, []string{"samples", "sample"}, []string{"cpu"}},
	{hotspots.Wall, []string{"wall_samples", "samples", "sample"}, []string{"wall", "time", "wall-time"}},
	{hotspots.Allocation, []string{"alloc_samples"}, []string{"alloc_space", "space", "alloc_bytes", "inuse_space"}},
}

var units = map[string]int64{"nanoseconds": 1, "microseconds": 1e3, "milliseconds": 1e6, "seconds": 1e9, "bytes": 1}

// goDepth is how many frames Go's CPU profiler keeps.
const goDepth = 64

// Parse reads a profile. From a heap profile it takes what was allocated, and what
// is still in use only if it has nothing else.
func Parse(data []byte) (*hotspots.Profile, error) {
	source, err := profile.ParseData(data)
	if err == nil {
		err = source.RemoveUninteresting()
	}
	if err != nil {
		return nil, fmt.Errorf("it is not a whole pprof profile (%w)", err)
	}
	if source.Period == 0 && bytes.HasPrefix(bytes.TrimSpace(data), []byte("--- heapz")) {
		// The library scales Java's samples by this period and does not record it, so one sample would pass for many.
		source.Period, source.PeriodType = 512<<10, &profile.ValueType{Type: "space", Unit: "bytes"}
	}
	readers := findColumns(source)
	if len(readers) == 0 {
		held := lists.Map(source.SampleType, func(t *profile.ValueType) string { return t.Type + " (" + t.Unit + ")" })
		return nil, fmt.Errorf("it has no CPU, wall or allocation samples, only %s; record a CPU or heap profile", cmp.Or(strings.Join(held, ", "), "a header"))
	}
	p := hotspots.New("")
	readComments(source, p)
	for _, r := range readers {
		p.Periods[r.kind] = r.period
		if r.weight >= 0 && source.SampleType[r.weight].Type == "inuse_space" {
			p.Warnings = append(p.Warnings, stacks.InUse())
		}
	}
	frames := locationFrames(source, p)
	fromGo := slices.ContainsFunc(source.Function, func(f *profile.Function) bool { return strings.HasSuffix(f.Filename, ".go") })
	if err := checkSums(source, readers); err != nil {
		return nil, err
	}
	for _, s := range source.Sample {
		sample, depth := labelled(s, len(p.Processes)), 0
		for _, location := range slices.Backward(s.Location) {
			for _, id := range frames[location] {
				sample.Stack, depth = p.Push(sample.Stack, id), depth+1
			}
		}
		if err := stacks.Check(sample.Stack); err != nil {
			return nil, err
		}
		marked := sample.Truncated
		for _, r := range readers {
			sample.Kind, sample.Truncated = r.kind, marked || fromGo && r.kind == hotspots.CPU && depth >= goDepth
			sample.Count, sample.Weight = r.read(s.Value)
			p.Add(sample)
		}
	}
	return p, nil
}

// checkSums refuses values that cannot be added up.
func checkSums(source *profile.Profile, readers []reader) error {
	const maxSum = 1 << 60
	var sum float64
	for _, s := range source.Sample {
		if slices.ContainsFunc(s.Value, func(v int64) bool { return v < 0 }) {
			return errors.New("it has negative values, as a difference of profiles does; give the two profiles themselves")
		}
		for _, r := range readers {
			if r.count >= 0 {
				sum += float64(s.Value[r.count])
			}
			if r.weight >= 0 {
				sum += float64(s.Value[r.weight]) * float64(r.scale)
			}
		}
	}
	if sum > maxSum {
		return errors.New("its values are too large to be samples; the file may be damaged, so copy it again")
	}
	return nil
}

// reader takes one kind of sample from a row of values. A column of -1 is absent.
type reader struct {
	kind                   hotspots.Kind
	count, weight, objects int
	scale, period          int64
}

func findColumns(source *profile.Profile) []reader {
	index := func(names ...string) int {
		for _, name := range names {
			if i := slices.IndexFunc(source.SampleType, func(t *profile.ValueType) bool { return t.Type == name }); i >= 0 {
				return i
			}
		}
		return -1
	}
	var readers []reader
	shared := -1 // "samples" counts for the first kind that has a weight
	for _, c := range columns {
		r := reader{kind: c.kind, count: index(c.counts...), weight: index(c.weights...), objects: index("alloc_objects", "objects", "inuse_objects")}
		if r.weight < 0 || units[source.SampleType[r.weight].Unit] == 0 {
			continue
		}
		if r.scale = units[source.SampleType[r.weight].Unit]; r.count == shared {
			r.count = -1
		} else if r.kind == hotspots.CPU {
			shared = r.count
		}
		if t := source.PeriodType; t != nil && (t.Unit == "bytes") == (c.kind == hotspots.Allocation) && (len(readers) == 0 || r.count < 0) {
			r.period = max(source.Period, 0) * units[t.Unit]
		}
		readers = append(readers, r)
	}
	if count := index("samples", "sample"); len(readers) == 0 && count >= 0 {
		readers = append(readers, reader{kind: hotspots.CPU, count: count, weight: -1})
	}
	return readers
}

// read returns how often the sampler fired, and what that stands for.
func (r reader) read(values []int64) (count, weight int64) {
	if r.weight >= 0 {
		weight = values[r.weight] * r.scale
	}
	switch {
	case r.count >= 0:
		return values[r.count], weight
	case weight == 0:
		return 0, 0
	case r.kind == hotspots.Allocation && r.objects >= 0 && values[r.objects] > 0:
		// A heap profile holds estimates: the objects that were sampled, divided by
		// the chance that an object of their size is.
		objects, chance := float64(values[r.objects]), 1.0
		if r.period > 1 {
			chance = -math.Expm1(-float64(weight) / objects / float64(r.period))
		}
		return max(1, int64(math.Round(objects*chance))), weight
	case r.period > 0:
		return max(1, (weight+r.period/2)/r.period), weight
	}
	return 1, weight
}

// locationFrames returns the frames of each location, outermost first. There are
// several where calls were inlined.
func locationFrames(source *profile.Profile, p *hotspots.Profile) map[*profile.Location][]hotspots.FrameID {
	frames := make(map[*profile.Location][]hotspots.FrameID, len(source.Location))
	for _, location := range source.Location {
		unnamed := "[unknown]"
		if m := location.Mapping; m != nil && m.File != "" {
			unnamed = "[" + path.Base(m.File) + "]"
		}
		for _, line := range slices.Backward(location.Line) {
			f := line.Function
			frame := hotspots.Frame{Name: cmp.Or(f.Name, f.SystemName, unnamed), File: f.Filename, Line: int(line.Line)}
			if overload, ok := strings.CutPrefix(f.SystemName, f.Name+" "); ok {
				frame.Overload = overload
			}
			frames[location] = append(frames[location], p.Intern(frame))
		}
		if len(location.Line) == 0 {
			frames[location] = []hotspots.FrameID{p.Intern(hotspots.Frame{Name: unnamed})}
		}
	}
	return frames
}

func labelled(s *profile.Sample, processes int) hotspots.Sample {
	label := func(keys ...string) string {
		for _, key := range keys {
			if values := s.Label[key]; len(values) > 0 {
				return values[0]
			}
		}
		return ""
	}
	sample := hotspots.Sample{Thread: label(threadLabel, "thread name", "thread_name"), Class: label(classLabel), Truncated: label(truncatedLabel) == "true"}
	if n := s.NumLabel[processLabel]; len(n) > 0 && n[0] >= 1 && n[0] <= int64(processes) {
		sample.Process = int(n[0]) - 1
	}
	if n := s.NumLabel[spreadLabel]; len(n) > 0 {
		sample.Spread = float64(n[0]) / spreadScale
	}
	return sample
}

func readComments(source *profile.Profile, p *hotspots.Profile) {
	p.Processes = nil
	for _, comment := range source.Comments {
		var process hotspots.Process
		var w measure.Warning
		if _, err := fmt.Sscanf(comment, processComment, &process.Operations, &process.Duration); err == nil && textfile.Finite(process.Operations) {
			p.Processes = append(p.Processes, process)
		} else if _, err := fmt.Sscanf(comment, warningComment, &w.Code, &w.Message, &w.Remedy); err == nil {
			p.Warnings = append(p.Warnings, w)
		}
	}
	if len(p.Processes) == 0 {
		p.Processes = []hotspots.Process{{Duration: time.Duration(max(source.DurationNanos, 0))}}
	}
}
