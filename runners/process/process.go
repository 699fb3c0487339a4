// Package process starts child processes that cannot outlive their caller, and
// reports what they used.
//
// Each child leads a process group of its own. What it leaves running in that
// group is killed when it exits, and its whole tree is killed when the context
// ends or the calling process dies, even by SIGKILL.
package process

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/perfnb/perfnb/runners/internal/observe"
	"github.com/perfnb/perfnb/runners/internal/paths"
)

// Command describes a child process.
type Command struct {
	// Args holds the program and its arguments. No shell reads them.
	Args []string
	// Dir is the working folder, or "" for the caller's.
	Dir string
	// Env holds NAME=VALUE entries to add to the caller's environment.
	Env []string
	// Timeout, if not 0, kills the process and makes that an error.
	Timeout time.Duration
	// Stdin is the process's input. Nil means none.
	Stdin io.Reader
	// Stdout and Stderr, if not nil, receive the output. They are never written
	// at the same time, so they may be one writer.
	Stdout, Stderr io.Writer
	// Linger lets what the process starts in the background, such as a server,
	// run until the context ends. On Linux a daemon then ends too.
	Linger bool
	// WaitForAll makes [Measure] count what the process leaves running as part of
	// it. That is an error if it goes on for much longer.
	WaitForAll bool
}

// Usage is what a process used, with the descendants that it waited for.
type Usage struct {
	Wall, User, System time.Duration
	// PeakMemory is the largest resident set in bytes, or 0 if that was at most
	// MemoryFloor: Linux starts a child's peak at its parent's, which hides a
	// smaller one. [Measure] has a far lower floor than [Run].
	PeakMemory, MemoryFloor int64
	// Counters holds the hardware events in user mode, by perf's names for them.
	// Only [Measure] counts them, and only where the host has counters.
	Counters map[string]float64
}

// Error reports a process that failed, was killed or timed out.
type Error struct {
	// Program is the base name of the program.
	Program string
	// ExitCode is -1 if the process did not exit by itself.
	ExitCode int
	TimedOut bool
	// Reason says how it ended, such as "exited with status 2".
	Reason string
	// Output is the end of its standard output and standard error.
	Output string
}

func (e *Error) Error() string {
	if e.Output == "" {
		return e.Program + " " + e.Reason
	}
	return e.Program + " " + e.Reason + ":\n" + e.Output
}

type pinKey struct{}

// Pin returns a context in which processes run only on the given CPUs, or on
// any if there are none. Pinning needs Linux.
func Pin(ctx context.Context, cpus []int) context.Context {
	return context.WithValue(ctx, pinKey{}, cpus)
}

// Pinned returns the CPUs that [Pin] gave a context.
func Pinned(ctx context.Context) []int {
	cpus, _ := ctx.Value(pinKey{}).([]int)
	return cpus
}

// Output runs a command and returns its standard output, even if it fails.
func Output(ctx context.Context, cmd Command) ([]byte, error) {
	var out bytes.Buffer
	cmd.Stdout = &out
	_, err := Run(ctx, cmd)
	return out.Bytes(), err
}

// Run runs a command to its end. The error is an [*Error] if the process
// failed or timed out, the context's error if that ended first, and wraps
// [exec.ErrNotFound] if there is no such program.
func Run(ctx context.Context, cmd Command) (Usage, error) {
	log := observe.From(ctx)
	if log == nil && cmd.Linger {
		log = &observe.Log{}
		defer func() { context.AfterFunc(ctx, log.Close) }()
	}
	if log != nil {
		return run(ctx, cmd, keptBy(log))
	}
	return run(ctx, cmd, startDirectly)
}

// child is a process that has been asked for.
type child struct {
	// root leads the group that is killed, with its descendants, to stop it.
	root int
	// wait returns when it has ended. An error means that it never started.
	wait func() (ending, error)
	// settle is not nil if a log keeps what it leaves running. It gives the keeper
	// a moment to end, so that it does not run beside the next process.
	settle func()
}

type ending struct {
	pid    int
	status syscall.WaitStatus
	usage  Usage
	// left names what it left running for too long, which has been killed.
	left string
}

// backgroundLimit is how long what a process leaves running may take, after the process's own time.
func backgroundLimit(own time.Duration) time.Duration { return 5*time.Second + 10*own }

type starter func(path string, args []string, attr *syscall.ProcAttr, cpus []int) (child, error)

func run(ctx context.Context, cmd Command, start starter) (Usage, error) {
	if err := ctx.Err(); err != nil {
		return Usage{}, err
	}
	path, env, err := cmd.resolve()
	if err != nil {
		return Usage{}, err
	}
	if err := watchdog.start(); err != nil {
		return Usage{}, err
	}
	streams, err := openStreams(cmd)
	if err != nil {
		return Usage{}, err
	}
	attr := &syscall.ProcAttr{Dir: cmd.Dir, Env: env, Files: streams.descriptors(), Sys: &syscall.SysProcAttr{Setpgid: true}}
	releasePipe := watchdog.guardPipe(attr.Files[1])
	defer releasePipe()
	running, err := start(path, cmd.Args, attr, Pinned(ctx))
	if err != nil {
		_, _ = streams.finish()
		return Usage{}, cmd.startError(err)
	}
	defer watchdog.guard(strconv.Itoa(running.root))()
	releasePipe()
	end, killed, err := await(ctx, running, cmd.Timeout)
	if err == nil {
		if !cmd.Linger || running.settle == nil || killed || end.status != 0 {
			killGroup(end.pid)
		}
		if streams.linger = running.settle != nil; streams.linger {
			running.settle()
		}
	}
	output, writeErr := streams.finish()
	switch {
	case killed && ctx.Err() != nil:
		return end.usage, ctx.Err()
	case killed || end.status != 0:
		return end.usage, cmd.failure(end.status, killed, output)
	case end.left != "":
		return end.usage, &Error{Program: filepath.Base(cmd.Args[0]), Output: output, Reason: fmt.Sprintf(
			"left %s running, whose work cannot be timed; make it wait for that or stop it, or start a server in the setup", end.left)}
	case err != nil:
		return end.usage, cmd.startError(err)
	}
	return end.usage, writeErr
}

// await waits for a child, and kills it if the context or the timeout ends first.
func await(ctx context.Context, running child, timeout time.Duration) (end ending, killed bool, err error) {
	if timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, timeout)
		defer cancel()
	}
	swept := make(chan struct{})
	spare := context.AfterFunc(ctx, func() { killTree(running.root); close(swept) })
	end, err = running.wait()
	if killed = !spare(); killed {
		<-swept
	}
	return end, killed, err
}

// resolve finds the program, on the PATH that the child will have.
func (c Command) resolve() (path string, env []string, err error) {
	if len(c.Args) == 0 || c.Args[0] == "" {
		return "", nil, errors.New("the command is empty")
	}
	template := exec.Cmd{Dir: c.Dir}
	template.Env = append(template.Environ(), c.Env...)
	env = template.Environ()
	if strings.Contains(c.Args[0], "/") {
		return c.Args[0], env, nil
	}
	if path := paths.Program(c.Args[0], env); path != "" {
		return path, env, nil
	}
	return "", nil, fmt.Errorf("%s: %w", c.Args[0], exec.ErrNotFound)
}

func (c Command) startError(err error) error {
	switch {
	case errors.Is(err, syscall.ENOEXEC):
		return fmt.Errorf("cannot start %s: %w; a script needs a first line such as #!/bin/sh", c.Args[0], err)
	case c.Dir != "":
		return fmt.Errorf("cannot start %s in %s: %w", c.Args[0], c.Dir, err)
	}
	return fmt.Errorf("cannot start %s: %w", c.Args[0], err)
}

func (c Command) failure(status syscall.WaitStatus, timedOut bool, output string) error {
	e := &Error{Program: filepath.Base(c.Args[0]), ExitCode: -1, TimedOut: timedOut, Output: output}
	switch {
	case timedOut:
		e.Reason = fmt.Sprintf("timed out after %v", c.Timeout)
	case status.Signaled():
		e.Reason = fmt.Sprintf("was ended by signal %d (%v)", int(status.Signal()), status.Signal())
	default:
		e.ExitCode = status.ExitStatus()
		e.Reason = fmt.Sprintf("exited with status %d", e.ExitCode)
	}
	return e
}

func startDirectly(path string, args []string, attr *syscall.ProcAttr, cpus []int) (child, error) {
	if len(cpus) > 0 {
		// A child inherits the affinity of the thread that forks it.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		restore, err := pinThread(0, cpus)
		if err != nil {
			return child{}, err
		}
		defer restore()
	}
	started := time.Now()
	pid, err := syscall.ForkExec(path, args, attr)
	return child{root: pid, wait: func() (ending, error) {
		end := ending{pid: pid}
		var used syscall.Rusage
		_, err := syscall.Wait4(pid, &end.status, 0, &used)
		for errors.Is(err, syscall.EINTR) {
			_, err = syscall.Wait4(pid, &end.status, 0, &used)
		}
		end.usage = newUsage(time.Since(started), &used, inheritedPeak())
		return end, err
	}}, err
}

func newUsage(wall time.Duration, used *syscall.Rusage, memoryFloor int64) Usage {
	usage := Usage{Wall: wall, User: time.Duration(used.Utime.Nano()), System: time.Duration(used.Stime.Nano()), MemoryFloor: memoryFloor}
	if peak := peakBytes(used); peak > memoryFloor {
		usage.PeakMemory = peak
	}
	return usage
}
