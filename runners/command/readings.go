package command

import (
	"maps"
	"slices"
	"time"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/runners"
	"github.com/perfnb/perfnb/runners/process"
)

// statTick is the step in which Linux gives a running process's CPU time.
const statTick = 10 * time.Millisecond

// readings returns a run's metrics, always in the same order, and the command's own first.
func (r result) readings(own []runners.Reading, warmup []float64, served bool) []runners.Reading {
	used := usageReadings(r.usage, warmup)
	if served {
		used = used[:1] // the rest describes the client
	}
	if r.server.PeakMemory > 0 {
		used = append(used,
			runners.Reading{Metric: measure.Metric{Name: "server CPU time", Unit: "s", Resolution: statTick.Seconds()}, Values: []float64{r.server.User.Seconds()}},
			runners.Reading{Metric: measure.Metric{Name: peakMemory, Unit: "B", Resolution: memoryStep}, Values: []float64{float64(r.server.PeakMemory)}})
	}
	if own == nil {
		return used
	}
	used[0].Metric.Name, used[0].Metric.Primary = "wall time", false
	for _, reading := range used {
		// A command that times itself may run for a fixed time, and do more work when it is faster.
		reading.Metric.Neutral = reading.Metric.Name != peakMemory
		if !slices.ContainsFunc(own, func(other runners.Reading) bool { return other.Metric.Name == reading.Metric.Name }) {
			own = append(own, reading)
		}
	}
	return own
}

const peakMemory = "peak memory"

// memoryStep is the batch of 32 pages in which Linux counts resident memory.
const memoryStep = 128 << 10

func usageReadings(usage process.Usage, warmup []float64) []runners.Reading {
	// The kernel knows a process's total CPU time exactly, but divides it into
	// user and system time by sampling at each tick.
	tick := schedulerTick().Seconds()
	memory := measure.Metric{Name: peakMemory, Unit: "B", Resolution: memoryStep}
	if usage.PeakMemory == 0 {
		// All we know is that it lies somewhere below the floor.
		usage.PeakMemory, memory.Resolution = usage.MemoryFloor, float64(usage.MemoryFloor)
	}
	list := []runners.Reading{
		{Metric: measure.Metric{Name: "time", Unit: "s", Primary: true, Resolution: 1e-9}, Values: []float64{usage.Wall.Seconds()}, Warmup: warmup},
		{Metric: measure.Metric{Name: "user time", Unit: "s", Resolution: tick}, Values: []float64{usage.User.Seconds()}},
		{Metric: measure.Metric{Name: "system time", Unit: "s", Resolution: tick}, Values: []float64{usage.System.Seconds()}},
		{Metric: memory, Values: []float64{float64(usage.PeakMemory)}},
	}
	for _, name := range slices.Sorted(maps.Keys(usage.Counters)) {
		list = append(list, runners.Reading{Metric: measure.Metric{Name: name, Unit: name, Resolution: 1}, Values: []float64{usage.Counters[name]}})
	}
	return list
}
