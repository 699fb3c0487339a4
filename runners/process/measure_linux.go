package process

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/perfnb/perfnb/runners/internal/launcher"
	"github.com/perfnb/perfnb/runners/internal/observe"
)

// residentSlack allows for the kernel counting resident pages in batches.
const residentSlack = 128 << 10

// helpers holds the processes of package launcher that are free.
var helpers struct {
	sync.Mutex
	free []*helperProcess
}

// Measure is [Run] for a process whose [Usage] is the result. It starts the
// process from a small helper, which lowers the floor of its peak memory to a
// megabyte or two, and counts hardware events if asked.
func Measure(ctx context.Context, cmd Command, countEvents bool) (Usage, error) {
	if observe.From(ctx) != nil || cmd.Linger { // those need a keeper
		return Run(ctx, cmd)
	}
	h, err := takeHelper()
	if err != nil {
		return Usage{}, fmt.Errorf("starting the helper that times commands: %w", err)
	}
	h.countEvents, h.waitForAll = countEvents, cmd.WaitForAll
	usage, err := run(ctx, cmd, h.start)
	if err != nil { // it may have been killed with the command
		h.stop()
		return usage, err
	}
	helpers.Lock()
	defer helpers.Unlock()
	helpers.free = append(helpers.free, h)
	return usage, nil
}

func takeHelper() (*helperProcess, error) {
	helpers.Lock()
	defer helpers.Unlock()
	if len(helpers.free) == 0 {
		return startHelper()
	}
	h := helpers.free[0]
	helpers.free = helpers.free[1:]
	return h, nil
}

type helperProcess struct {
	cmd                     *exec.Cmd
	socket                  *os.File
	countEvents, waitForAll bool
}

func startHelper() (*helperProcess, error) {
	pair, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM|syscall.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	// While a thread blocks in a read, Go's monitor thread wakes every 20 µs, beside
	// the command being timed. Waiting in the poller lets it sleep.
	_ = syscall.SetNonblock(pair[0], true)
	h := &helperProcess{socket: os.NewFile(uintptr(pair[0]), launcher.Name)}
	theirs := os.NewFile(uintptr(pair[1]), launcher.Name)
	h.cmd = &exec.Cmd{
		Path:        "/proc/self/exe",
		Args:        []string{launcher.Name},
		Env:         append(os.Environ(), "GOMAXPROCS=1", "GOGC=off", "GODEBUG=disablethp=1,asyncpreemptoff=1"),
		Dir:         "/",
		Stdin:       theirs,
		SysProcAttr: &syscall.SysProcAttr{Setpgid: true},
	}
	err = h.cmd.Start()
	theirs.Close()
	if err != nil {
		h.socket.Close()
		return nil, err
	}
	if _, err := launcher.Await(h.socket); err != nil {
		h.stop()
		return nil, err
	}
	return h, nil
}

func (h *helperProcess) stop() {
	h.socket.Close()
	_ = h.cmd.Wait()
}

// start is a [starter]. The helper forks from its first thread, whose id is the
// process's, so the command inherits that thread's affinity and counters.
func (h *helperProcess) start(path string, args []string, attr *syscall.ProcAttr, cpus []int) (child, error) {
	request := launcher.Request{Path: path, Dir: attr.Dir, Args: args, Env: attr.Env, Files: attr.Files, WaitForAll: h.waitForAll}
	// The helper does not follow our changes of folder.
	if request.Dir == "" || request.Dir[0] != '/' {
		here, err := syscall.Getwd()
		if err != nil {
			return child{}, err
		}
		request.Dir = here + "/" + request.Dir
	}
	pid := h.cmd.Process.Pid
	return child{root: pid, wait: func() (ending, error) {
		if len(cpus) > 0 {
			restore, err := pinThread(pid, cpus)
			if err != nil {
				return ending{}, err
			}
			defer restore()
		}
		var events counters
		if h.countEvents {
			events = openCounters(pid)
			defer events.close()
		}
		if err := launcher.Send(h.socket, request); err != nil {
			return ending{}, err
		}
		reply, err := launcher.Await(h.socket)
		if err == nil && reply.Waiting {
			command, left := reply.Pid, make(chan string, 1)
			overdue := time.AfterFunc(backgroundLimit(reply.Wall), func() { left <- h.orphan(); killTree(pid) })
			if reply, err = launcher.Await(h.socket); !overdue.Stop() {
				return ending{pid: command, left: <-left}, nil
			}
		}
		if err != nil {
			return ending{}, errors.New("the helper that times it was killed")
		} else if reply.StartError != 0 {
			return ending{}, reply.StartError
		}
		usage := newUsage(reply.Wall, &reply.Used, peakBytes(&reply.Inherited)+residentSlack)
		usage.Counters = events.read()
		return ending{pid: reply.Pid, status: reply.Status, usage: usage}, nil
	}}, nil
}

// orphan names a process that the helper has adopted.
func (h *helperProcess) orphan() string {
	children, _ := os.ReadFile(fmt.Sprintf("/proc/%d/task/%[1]d/children", h.cmd.Process.Pid))
	first, _, _ := strings.Cut(string(children), " ")
	name, _ := os.ReadFile("/proc/" + first + "/comm")
	return cmp.Or(strings.TrimSpace(string(name)), "a process")
}
