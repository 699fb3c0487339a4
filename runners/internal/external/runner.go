package external

import (
	"cmp"
	"context"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/runners"
	"github.com/perfnb/perfnb/runners/internal/keeper"
	"github.com/perfnb/perfnb/runners/internal/lockstep"
	"github.com/perfnb/perfnb/runners/internal/observe"
	"github.com/perfnb/perfnb/runners/process"
)

// runner runs a tool's processes.
type runner struct {
	Tool
	dir string
	// envs holds each arm's variables.
	envs [][]string
	rows []*row
	// padding and cpus are the present round's. It has a CPU only if mayPin.
	padding []string
	cpus    []int
	mayPin  bool
	// preload is the library of a Preloaded clock, once it is built, and noPreload why it cannot be.
	preload, noPreload string
}

type row struct {
	id measure.ID
	on []Benchmark
	// traced says that it is known whether it has only one thread.
	traced, oneThread bool
	// operation and wall are the longest that one operation, and one process alone, has taken.
	operation, wall time.Duration
}

var assignment = regexp.MustCompile(`^\w+=`)

// starter returns what runs a benchmark's processes, with some more variables.
func (r *runner) starter(arm int, b Benchmark, env []string) Run {
	return func(ctx context.Context, args ...string) (out []byte, err error) {
		cmd := process.Command{Args: args, Dir: cmp.Or(b.Dir, r.Arms[arm].Dir), Env: slices.Concat(r.envs[arm], b.Env, env), Timeout: r.Timeout}
		for assignment.MatchString(cmd.Args[0]) {
			cmd.Env, cmd.Args = append(cmd.Env, cmd.Args[0]), cmd.Args[1:]
		}
		lockstep.SeatOf(ctx).While(func() { out, err = process.Output(ctx, cmd) })
		return out, err
	}
}

// runOnce runs a row briefly on every arm. A failure is left for the rounds to report.
func (r *runner) runOnce(ctx context.Context, row *row) {
	for arm, b := range row.on {
		_, _ = r.starter(arm, b, nil)(ctx, b.Once...)
	}
}

// hasOneThread traces a brief run of a row, once. With more threads, one CPU would change what is measured.
func (r *runner) hasOneThread(ctx context.Context, row *row) bool {
	if !row.traced {
		log := &observe.Log{Mode: keeper.Trace}
		r.runOnce(observe.With(ctx, log), row)
		log.Close()
		used := log.Used()
		row.traced, row.oneThread = true, used.Untraced == "" && !used.Parallel && len(used.Connected) == 0
	}
	return row.oneThread
}

func (r *runner) beginRound(ctx context.Context, _ int, layout int64) error {
	r.padding, r.cpus = lockstep.Padding(layout), nil
	if cpu, ok := lockstep.ChooseCPU(process.Pinned(ctx)); ok && r.mayPin {
		r.cpus = []int{cpu}
	}
	return nil
}

func (r *runner) measure(ctx context.Context, index, arm int) ([]runners.Reading, error) {
	row, seat := r.rows[index], lockstep.SeatOf(ctx)
	dir, err := os.MkdirTemp(r.dir, "process")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	if seat == nil && r.cpus != nil && r.hasOneThread(ctx, row) {
		ctx = process.Pin(ctx, r.cpus)
	}
	began := time.Now()
	readings, err := row.on[arm].Measure(ctx, r.starter(arm, row.on[arm], slices.Concat(r.padding, r.seatVariables(arm, seat))), dir)
	if err != nil {
		return nil, err
	}
	row.wall = max(row.wall, time.Since(began)/seat.Stretch(1))
	if seconds, isTime := measure.Convert(strings.TrimSuffix(readings[0].Metric.Unit, "/op"), "s"); isTime {
		row.operation = max(row.operation, time.Duration(slices.Min(readings[0].Values)*seconds*float64(time.Second)))
	}
	return readings, nil
}

// startup is about what a tool's process takes beside its measuring.
const startup = 500 * time.Millisecond

func (r *runner) expected(index int) time.Duration {
	return cmp.Or(r.rows[index].wall, startup+2*r.Time)
}
