//go:build !linux

package process

import (
	"context"
	"errors"
	"syscall"
	"time"

	"github.com/perfnb/perfnb/runners/internal/observe"
)

// peakBytes follows macOS, whose ru_maxrss is in bytes.
func peakBytes(used *syscall.Rusage) int64 { return int64(used.Maxrss) }

func inheritedPeak() int64 { return 0 }

func pinThread(int, []int) (func(), error) {
	return nil, errors.New("pinning to CPUs needs Linux")
}

// Measure is [Run] on this system, which needs no helper and has no counters.
func Measure(ctx context.Context, cmd Command, _ bool) (Usage, error) {
	if !cmd.WaitForAll || observe.From(ctx) != nil {
		return Run(ctx, cmd)
	}
	return run(ctx, cmd, func(path string, args []string, attr *syscall.ProcAttr, cpus []int) (child, error) {
		running, err := startDirectly(path, args, attr, cpus)
		return child{root: running.root, wait: func() (ending, error) {
			end, err := running.wait()
			own, ended := end.usage.Wall, time.Now()
			for end.left == "" && end.status == 0 && syscall.Kill(-end.pid, 0) == nil {
				time.Sleep(time.Millisecond)
				if end.usage.Wall = own + time.Since(ended); end.usage.Wall > own+backgroundLimit(own) {
					end.left = "a process"
				}
			}
			return end, err
		}}, err
	})
}
