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

// step counts the instructions of one turn of JMH's loop, in a fork that has warmed up.
func (p *prober) step(ctx context.Context, row, arm int, dir string) (runners.Evidence, error) {
	b, pidFile := p.rows[row].on[arm], filepath.Join(dir, "pid")
	var instructions int
	obstacle := errors.New("that needs JMH's mode thrpt or avgt, and a warm-up")
	if (b.Mode == "thrpt" || b.Mode == "avgt") && b.Warmups > 0 {
		waiting, stop := context.WithCancel(ctx)
		done := make(chan error)
		go func() {
			pid, err := awaitPid(waiting, pidFile)
			if err == nil {
				instructions, err = stepper.Count(pid)
			}
			done <- err
		}()
		// A safepoint saves the processor's flags with that for stepping set, which later ends the fork.
		flags := []string{"-XX:GuaranteedSafepointInterval=0", "-Dperfnb.pid=" + pidFile}
		readings, err := p.watch(ctx, row, arm, dir, extra{flags: flags, oneIteration: 2500 * time.Millisecond})
		stop()
		if obstacle = <-done; err != nil && (ctx.Err() != nil || errors.Is(obstacle, errEnded)) {
			return runners.Evidence{}, err
		} else if err != nil {
			obstacle = errors.New("the JVM paused its threads meanwhile, as for a collection")
		} else if warmup := b.costs(readings[0].Warmup); len(warmup) == 0 || slices.Min(warmup)*float64(b.Operations) > stepper.MaxTurn.Seconds() {
			obstacle = fmt.Errorf("a call takes over %s", stepper.MaxTurn)
		}
	}
	if obstacle != nil {
		warning := noCounters("Instructions, cycles, loads and branches", p.refusal)
		warning.Message += " Single-stepping gave no count either: " + obstacle.Error() + "."
		return runners.Evidence{Warnings: []measure.Warning{warning}}, nil //nolint:nilerr // the warning reports it
	}
	return runners.Evidence{
		Counts: map[string]float64{"instructions": float64(instructions) / float64(cmp.Or(b.Operations, 1))}, Stepped: true,
		Warnings: []measure.Warning{noCounters("Cycles, loads and branches", p.refusal)},
	}, nil
}

var errEnded = errors.New("the fork ended first")

// awaitPid waits until a fork has written its id.
func awaitPid(ctx context.Context, path string) (int, error) {
	for ctx.Err() == nil {
		text, _ := os.ReadFile(path)
		if pid, err := strconv.Atoi(string(text)); err == nil {
			return pid, nil
		}
		time.Sleep(10 * time.Millisecond)
	}
	return 0, errEnded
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
