package cluster

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/perfnb/perfnb/internal/host"
	"github.com/perfnb/perfnb/internal/snapshot"
	"github.com/perfnb/perfnb/kernel/internal/slurm"
)

// Supervise is what the scheduler starts for a shard. It runs each unfinished copy of the
// shard on a node of its own, in a process that it starts again if that is killed.
func (j *Job) Supervise(ctx context.Context) error {
	shard, nodes, err := slurm.Allocation(ctx)
	if err != nil {
		return err
	}
	copies := j.copies(shard)
	errs := make([]error, len(copies))
	var running sync.WaitGroup
	for i, node := range assign(copies, nodes) {
		if node != "" {
			running.Go(func() { errs[i] = copies[i].keepRunning(ctx, node) })
		}
	}
	running.Wait()
	return errors.Join(errs...)
}

// assign gives each unfinished copy a node that has no other: if it can, the one that it was
// on, where it can go on from its rounds.
func assign(copies []Task, nodes []string) []string {
	assigned, free := make([]string, len(copies)), slices.Clone(nodes)
	take := func(node string) bool {
		before := len(free)
		free = slices.DeleteFunc(free, func(other string) bool { return other == node })
		return len(free) < before
	}
	var open []int
	for i, t := range copies {
		if r := t.result(); r != nil {
			take(r.Node)
		} else {
			open = append(open, i)
		}
	}
	for _, i := range open {
		if starts := copies[i].starts(); len(starts) > 0 && take(starts[len(starts)-1]) {
			assigned[i] = starts[len(starts)-1]
		}
	}
	for _, i := range open {
		if assigned[i] == "" && len(free) > 0 {
			assigned[i], free = free[0], free[1:]
		}
	}
	return assigned
}

func (t Task) keepRunning(ctx context.Context, node string) error {
	for t.mayStart() {
		starts := append(t.starts(), node)
		if err := errors.Join(writeJSON(t.path(startsFile), starts), os.RemoveAll(t.path(progressFile))); err != nil {
			return err
		}
		fmt.Fprintf(os.Stderr, "Shard %d starts on %s (try %d of %d).\n", t.Index, node, len(starts), maxStarts)
		err := t.start(node)
		if err == nil || t.result() != nil {
			return err
		}
		fmt.Fprintf(os.Stderr, "Shard %d ended unfinished on %s: %v.\n", t.Index, node, err)
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(signalGrace):
		}
	}
	return fmt.Errorf("shard %d has started %d times, and is given up", t.Index, maxStarts)
}

// start runs the task to its end. The scheduler's signals reach it directly.
func (t Task) start(node string) error {
	args := slurm.On(node, append(t.array().Command, strconv.Itoa(t.Index), strconv.Itoa(t.Copy))...)
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Env = append(os.Environ(), host.NodeVariable+"="+node, snapshot.Variable+"="+t.Job.path(snapshotsDir))
	if os.Getenv("PERFNB_BUILD_CACHE") == "" {
		cmd.Env = append(cmd.Env, "PERFNB_BUILD_CACHE="+t.Job.path(buildsDir))
	}
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	if _, err := cmd.StdinPipe(); err != nil {
		return err
	}
	return cmd.Run()
}
