package process

import (
	"context"
	_ "embed"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"
)

var (
	//go:embed sweep.sh
	sweepScript string
	//go:embed watch.sh
	watchScript string
)

// findTools starts both scripts, since the user's PATH may be narrow.
const findTools = "PATH=/usr/bin:/bin:$PATH\n"

// killTree kills a process group and every descendant of its members.
func killTree(group int) {
	_ = syscall.Kill(-group, syscall.SIGSTOP)
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	sweep := exec.CommandContext(ctx, "/bin/sh", "-c", findTools+"doomed="+strconv.Itoa(group)+"\n"+sweepScript)
	sweep.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // out of reach of a second Ctrl-C
	_ = sweep.Run()                                         // it reports processes that had already ended
	_ = syscall.Kill(-group, syscall.SIGKILL)
}

// killGroup kills what is left of a group whose leader has ended, and waits
// for it to go. The wait is bounded because an orphan stays in its group until
// init collects it, which a container's init may never do.
func killGroup(group int) {
	for deadline := time.Now().Add(100 * time.Millisecond); time.Now().Before(deadline); time.Sleep(time.Millisecond) {
		if syscall.Kill(-group, syscall.SIGKILL) != nil {
			return
		}
	}
}

// watchdog kills the running children if this process dies.
var watchdog watcher

// watcher is a shell that sleeps on a pipe which only this process holds open.
// The groups to kill are listed in a file rather than sent down the pipe, so
// that the shell never wakes while a process is timed.
type watcher struct {
	mu         sync.Mutex
	pipe, list *os.File
	entries    []string
}

func (w *watcher) start() (err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.pipe != nil {
		return nil
	}
	defer func() {
		if err != nil {
			err = fmt.Errorf("starting the watchdog of child processes: %w", err)
		}
	}()
	list, err := os.CreateTemp("", "perfnb-watchdog-")
	if err != nil {
		return err
	}
	_ = os.Remove(list.Name())
	r, pipe, err := os.Pipe()
	if err != nil {
		list.Close()
		return err
	}
	defer r.Close()
	shell := exec.Command("/bin/sh", "-c", findTools+"doomed=\n"+watchScript+sweepScript, "perfnb-watchdog")
	shell.Dir, shell.Stdin, shell.ExtraFiles = "/", r, []*os.File{list}
	shell.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := shell.Start(); err != nil {
		list.Close()
		pipe.Close()
		return err
	}
	w.pipe, w.list = pipe, list
	return shell.Process.Release()
}

// guard lists a process group, or the holders of a pipe, until it is released.
func (w *watcher) guard(entry string) (release func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.entries = append(w.entries, entry)
	w.save()
	return sync.OnceFunc(func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		i := slices.Index(w.entries, entry)
		w.entries = slices.Delete(w.entries, i, i+1)
		w.save()
	})
}

// guardPipe covers a child from its fork until its id is known, by which time
// it may have children of its own.
func (w *watcher) guardPipe(output uintptr) (release func()) {
	var pipe syscall.Stat_t
	_ = syscall.Fstat(int(output), &pipe)
	return w.guard(fmt.Sprintf("pipe:[%d]", pipe.Ino))
}

// save overwrites the list's first line, which is all that the shell reads.
func (w *watcher) save() {
	_, _ = w.list.WriteAt([]byte(strings.Join(w.entries, " ")+"\n"), 0)
}
