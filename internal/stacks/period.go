package stacks

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/perfnb/perfnb/analysis/hotspots"
)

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
	if max(p.Count(hotspots.CPU), p.Count(hotspots.Wall)) > math.MaxInt64/2/int64(period) {
		return nil, fmt.Errorf("%s has counts too large to be samples of %v each; if they are times, give their unit as the period", p.Name, period)
	}
	result := hotspots.New(p.Name)
	result.Processes, result.Warnings = slices.Clone(p.Processes), slices.Clone(p.Warnings)
	maps.Copy(result.Periods, p.Periods)
	for s := range p.Samples() {
		frames := p.Frames(s.Stack)
		s.Stack = 0
		for _, frame := range frames {
			s.Stack = result.Push(s.Stack, result.Intern(frame))
		}
		if s.Kind != hotspots.Allocation {
			s.Weight, result.Periods[s.Kind] = s.Count*int64(period), int64(period)
		}
		result.Add(s)
	}
	return result, nil
}
