package pprof

import (
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/google/pprof/profile"

	"github.com/perfnb/perfnb/analysis/hotspots"
)

// Write writes a profile, gzipped, with a count and a weight for each kind of
// sample. Threads and classes become labels. [Parse] also gets back its
// processes, their operations and its warnings.
func Write(w io.Writer, p *hotspots.Profile) error {
	out := &profile.Profile{}
	kinds := p.Kinds()
	for _, c := range columns {
		if !slices.Contains(kinds, c.kind) {
			continue
		}
		count, weight := &profile.ValueType{Type: c.counts[0], Unit: "count"}, &profile.ValueType{Type: c.weights[0], Unit: "nanoseconds"}
		if c.kind == hotspots.Allocation {
			weight.Unit = "bytes"
		}
		if out.SampleType = append(out.SampleType, count, weight); c.kind == kinds[0] {
			out.PeriodType, out.Period, out.DefaultSampleType = weight, p.Periods[c.kind], count.Type
		}
	}
	for _, process := range p.Processes {
		out.Comments = append(out.Comments, fmt.Sprintf(processComment, process.Operations, process.Duration))
		out.DurationNanos += int64(process.Duration)
	}
	for _, warning := range p.Warnings {
		out.Comments = append(out.Comments, fmt.Sprintf(warningComment, warning.Code, warning.Message, warning.Remedy))
	}
	places := locations{out, map[hotspots.Frame]*profile.Location{}, map[hotspots.Frame]*profile.Function{}}
	for s := range p.Samples() {
		sample := &profile.Sample{Value: make([]int64, len(out.SampleType)), Label: labels(s), NumLabel: map[string][]int64{}}
		column := 2 * slices.Index(kinds, s.Kind)
		if column < 0 {
			return fmt.Errorf("%q is not a kind of sample", s.Kind)
		}
		sample.Value[column], sample.Value[column+1] = s.Count, s.Weight
		if column == 0 && s.Weight > 0 {
			out.DefaultSampleType = out.PeriodType.Type
		}
		if len(p.Processes) > 1 {
			sample.NumLabel[processLabel] = []int64{int64(s.Process) + 1}
		}
		if spread := int64(math.Round(s.Spread * spreadScale)); spread > 0 {
			sample.NumLabel[spreadLabel] = []int64{spread}
		}
		for _, frame := range slices.Backward(p.Frames(s.Stack)) {
			sample.Location = append(sample.Location, places.of(frame))
		}
		out.Sample = append(out.Sample, sample)
	}
	return out.Write(w)
}

func labels(s hotspots.Sample) map[string][]string {
	labels := map[string][]string{}
	if s.Thread != "" {
		labels[threadLabel] = []string{s.Thread}
	}
	if s.Class != "" {
		labels[classLabel] = []string{s.Class}
	}
	if s.Truncated {
		labels[truncatedLabel] = []string{"true"}
	}
	return labels
}

// locations adds each frame and each function to a profile once.
type locations struct {
	out       *profile.Profile
	byFrame   map[hotspots.Frame]*profile.Location
	functions map[hotspots.Frame]*profile.Function
}

func (l locations) of(frame hotspots.Frame) *profile.Location {
	if location := l.byFrame[frame]; location != nil {
		return location
	}
	method := frame
	method.Line = 0
	function := l.functions[method]
	if function == nil {
		// pprof takes a name that equals its system name for one to demangle.
		function = &profile.Function{ID: uint64(len(l.functions) + 1), Name: frame.Name, SystemName: frame.Name + " " + frame.Overload, Filename: frame.File}
		l.functions[method], l.out.Function = function, append(l.out.Function, function)
	}
	location := &profile.Location{ID: uint64(len(l.byFrame) + 1), Line: []profile.Line{{Function: function, Line: int64(frame.Line)}}}
	l.byFrame[frame], l.out.Location = location, append(l.out.Location, location)
	return location
}
