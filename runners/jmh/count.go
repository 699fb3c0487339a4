package jmh

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/runners"
	"github.com/perfnb/perfnb/runners/internal/stepper"
	"github.com/perfnb/perfnb/runners/process"
)

// perfnorm asks for few enough events that a processor counts them all at once.
// Its default list makes the kernel take turns among them and extrapolate.
const perfnorm = "perfnorm:events=instructions,cycles,L1-dcache-loads,branches,branch-misses"

// count reads hardware counters over the measured iterations of one fork. Without them, it steps through one.
func (p *prober) count(ctx context.Context, row, arm int, dir string) (runners.Evidence, error) {
	if p.refusal != "" {
		return p.step(ctx, row, arm, dir)
	}
	// perfnorm reads perf every 100 ms, and discards three of the readings.
	readings, err := p.fork(ctx, row, arm, extra{profiler: perfnorm, minTime: 2 * time.Second})
	if failed, ok := errors.AsType[*process.Error](err); ok && strings.Contains(failed.Output, "ProfilerException") {
		p.refusal = failed.Output
		return p.step(ctx, row, arm, dir)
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

// step counts the instructions of one turn of JMH's loop.
func (p *prober) step(ctx context.Context, row, arm int, dir string) (runners.Evidence, error) {
	b := p.rows[row].on[arm]
	readings, err := p.watch(ctx, row, arm, dir, extra{})
	if err != nil {
		return runners.Evidence{}, err
	}
	var instructions int
	obstacle := fmt.Errorf("that needs the mode thrpt or avgt, and calls of under %s", stepper.MaxTurn)
	if (b.Mode == "thrpt" || b.Mode == "avgt") && slices.Min(b.costs(readings[0].Values))*float64(b.Operations) <= stepper.MaxTurn.Seconds() {
		instructions, obstacle = p.stepThrough(ctx, row, arm, dir)
	}
	if obstacle != nil {
		warning := noCounters("Instructions, cycles, loads and branches", p.refusal)
		warning.Message += " Single-stepping gave no count either: " + obstacle.Error() + "."
		return runners.Evidence{Warnings: []measure.Warning{warning}}, ctx.Err()
	}
	return runners.Evidence{
		Counts: map[string]float64{"instructions": float64(instructions) / float64(cmp.Or(b.Operations, 1))}, Stepped: true,
		Warnings: []measure.Warning{noCounters("Cycles, loads and branches", p.refusal)},
	}, nil
}

// stepThrough starts a fork whose one iteration outlasts the stepping on a busy host, and ends it afterwards.
func (p *prober) stepThrough(ctx context.Context, row, arm int, dir string) (int, error) {
	pidFile, ended := filepath.Join(dir, "pid"), make(chan struct{})
	ctx, stop := context.WithCancel(ctx)
	go func() {
		defer close(ended)
		// A safepoint would take the thread out of its loop.
		flags := []string{"-XX:GuaranteedSafepointInterval=0", "-Dperfnb.pid=" + pidFile}
		_, _ = p.watch(ctx, row, arm, dir, extra{flags: flags, oneIteration: 2 * time.Minute}) // it is cut short
	}()
	defer func() { stop(); <-ended }()
	for {
		text, _ := os.ReadFile(pidFile)
		if pid, err := strconv.Atoi(string(text)); err == nil {
			return stepper.Count(pid)
		}
		select {
		case <-ended:
			return 0, errors.New("the fork ended first")
		case <-time.After(10 * time.Millisecond):
		}
	}
}

// noCounters explains why perfnorm would not start.
func noCounters(lacking, output string) measure.Warning {
	why, remedy := "perf may not read them", "Set kernel.perf_event_paranoid to 2 or less, and in a container allow perf_event_open."
	switch {
	case strings.Contains(output, "No supported events"):
		why, remedy = "this host has none", "Run on bare metal, or in a virtual machine that exposes the processor's counters."
	case strings.Contains(output, "Cannot run program"), strings.Contains(output, "perf not found"):
		why, remedy = "perf is not installed", installPerf
	}
	return measure.Warning{Code: "no-counters", Remedy: remedy, Message: lacking + " are not shown: they need hardware counters, and " + why + "."}
}
