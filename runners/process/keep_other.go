//go:build !linux

package process

import (
	"os/exec"
	"strconv"
	"sync"
	"syscall"

	"github.com/perfnb/perfnb/runners/internal/keeper"
	"github.com/perfnb/perfnb/runners/internal/observe"
)

// keptBy returns a starter that gives a log the process groups of its commands. This
// system cannot trace them, or find a daemon that leaves its group.
func keptBy(log *observe.Log) starter {
	log.Add(keeper.Event{Kind: keeper.Untraced, Text: "tracing needs Linux"})
	return func(path string, args []string, attr *syscall.ProcAttr, cpus []int) (child, error) {
		running, err := startDirectly(path, args, attr, cpus)
		return child{root: running.root, settle: func() {}, wait: func() (ending, error) {
			defer keepGroup(log, running.root)
			return running.wait()
		}}, err
	}
}

type keptGroup struct{ kill func() }

func (keptGroup) Release()      {}
func (g keptGroup) Kill()       { g.kill() }
func (keptGroup) Root() int     { return 0 }
func (keptGroup) Running() bool { return true }

// keepGroup keeps what is left of a group, if anything is. A sleeper joins the group,
// so that its id cannot pass to an unrelated process meanwhile.
func keepGroup(log *observe.Log, group int) {
	sleeper := exec.Command("/bin/sh", "-c", "read -r _")
	sleeper.Dir, sleeper.SysProcAttr = "/", &syscall.SysProcAttr{Setpgid: true, Pgid: group}
	if _, err := sleeper.StdinPipe(); err != nil || sleeper.Start() != nil {
		return
	}
	unguard := watchdog.guard(strconv.Itoa(group))
	ended := make(chan error, 1)
	go func() { ended <- sleeper.Wait() }()
	log.Keep(keptGroup{sync.OnceFunc(func() {
		defer unguard()
		if len(ended) == 0 {
			killTree(group)
		}
	})})
}
