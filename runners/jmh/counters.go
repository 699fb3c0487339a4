package jmh

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/runners"
	"github.com/perfnb/perfnb/runners/process"
)

// perfnorm asks for few enough events that a processor counts them all at once.
// Its default list makes the kernel take turns among them and extrapolate.
const perfnorm = "perfnorm:events=instructions,cycles,L1-dcache-loads,branches,branch-misses"

// count reads hardware counters over the measured iterations of one fork.
func (p *prober) count(ctx context.Context, row, arm int, _ string) (runners.Evidence, error) {
	// perfnorm reads perf every 100 ms, and discards three of the readings.
	readings, err := p.fork(ctx, row, arm, extra{profiler: perfnorm, minTime: 2 * time.Second})
	if failed, ok := errors.AsType[*process.Error](err); ok && strings.Contains(failed.Output, "ProfilerException") {
		return runners.Evidence{Warnings: []measure.Warning{noCounters(failed.Output)}}, nil
	} else if err != nil {
		return runners.Evidence{}, err
	}
	counts := map[string]float64{}
	for _, r := range readings {
		if r.Metric.Unit == "#/op" && !r.Metric.Primary {
			// perf adds :u where it may count only user mode.
			counts[strings.TrimSuffix(r.Metric.Name, ":u")] = r.Values[0]
		}
	}
	if len(counts) == 0 {
		return runners.Evidence{}, errors.New("perf counted nothing during the measured iterations, which may be too short")
	}
	return runners.Evidence{Counts: counts}, nil
}

// noCounters explains why perfnorm would not start.
func noCounters(output string) measure.Warning {
	why, remedy := "perf may not read them", "Set kernel.perf_event_paranoid to 2 or less, and in a container allow perf_event_open."
	switch {
	case strings.Contains(output, "No supported events"):
		why, remedy = "this host has none", "Run on bare metal, or in a virtual machine that exposes the processor's counters."
	case strings.Contains(output, "Cannot run program"), strings.Contains(output, "perf not found"):
		why, remedy = "perf is not installed", installPerf
	}
	return measure.Warning{
		Code: "no-counters", Remedy: remedy,
		Message: "Instructions, cycles, loads and branches are not shown: they need hardware counters, and " + why + ".",
	}
}
