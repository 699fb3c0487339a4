package command

import (
	"context"
	"runtime"
	"slices"

	"github.com/perfnb/perfnb/runners/internal/lockstep"
	"github.com/perfnb/perfnb/runners/internal/observe"
	"github.com/perfnb/perfnb/runners/process"
)

// A host's CPUs differ in speed, so the commands of a round get the same one where they need no more.
const cpuSetting, sameCPU = "CPU", "the same in each round, as every command has one thread"

// placement is where a timed command runs. The zero value leaves that to the system.
type placement struct {
	cpus []int
	// padding is a variable that moves the stack.
	padding []string
}

// needsOneCPU reports whether a traced run had work for one CPU at most. The trace does not
// show a parent that computes beside its child, but the times do.
func needsOneCPU(use observe.Use, usage process.Usage) bool {
	return use.Untraced == "" && !use.Parallel && len(use.Connected) == 0 && usage.User+usage.System <= usage.Wall
}

// calibrate implements [runners.Suite.Calibrate].
func (p *plan) calibrate(_ context.Context, row int, stored map[string]string) (map[string]string, error) {
	if stored != nil {
		for _, j := range p.jobs[row] {
			j.oneCPU = stored[cpuSetting] != ""
		}
	}
	if !p.sharesCPU(row) {
		return nil, nil
	}
	return map[string]string{cpuSetting: sameCPU}, nil
}

func (p *plan) sharesCPU(row int) bool {
	return p.mayPin && !slices.ContainsFunc(p.jobs[row], func(j *job) bool { return !j.oneCPU })
}

// beginRound implements [runners.Suite.BeginRound].
func (p *plan) beginRound(ctx context.Context, row int, layout int64) error {
	if p.threads == 0 { // with more, Go wakes a thread beside the command at each step of starting it
		p.threads = runtime.GOMAXPROCS(1)
	}
	p.place = placement{padding: lockstep.Padding(layout)}
	if cpu, ok := lockstep.ChooseCPU(process.Pinned(ctx)); ok && p.sharesCPU(row) {
		p.place.cpus = []int{cpu}
	}
	return nil
}
