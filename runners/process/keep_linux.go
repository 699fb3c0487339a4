package process

import (
	"bufio"
	"fmt"
	"os"
	"strconv"
	"sync"
	"syscall"
	"time"

	"github.com/perfnb/perfnb/runners/internal/keeper"
	"github.com/perfnb/perfnb/runners/internal/observe"
)

// keptTree is a command under the helper of package keeper.
type keptTree struct {
	pid    int
	socket *os.File
	// result receives the command's end. gone is closed when the helper has ended, and
	// released when it has ended its tracing.
	result         chan keeper.Event
	gone, released chan struct{}
	// mu keeps the helper's id from passing to another process while it is being killed.
	mu sync.Mutex
}

// keptBy returns a starter whose commands report to a log, which keeps what they leave running.
func keptBy(log *observe.Log) starter {
	return func(path string, args []string, attr *syscall.ProcAttr, cpus []int) (child, error) {
		pair, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM|syscall.SOCK_CLOEXEC, 0)
		if err != nil {
			return child{}, err
		}
		defer syscall.Close(pair[1])
		_ = syscall.SetNonblock(pair[0], true) // see startHelper
		t := &keptTree{socket: os.NewFile(uintptr(pair[0]), keeper.Name), result: make(chan keeper.Event, 1), gone: make(chan struct{}), released: make(chan struct{})}
		started := time.Now()
		attr.Files = append(attr.Files, uintptr(pair[1]))
		helper, err := startDirectly("/proc/self/exe", append([]string{keeper.Name, log.Mode, path}, args...), attr, cpus)
		if err != nil {
			t.socket.Close()
			return child{}, err
		}
		t.pid = helper.root
		log.Keep(t)
		go t.follow(log, helper, watchdog.guard(strconv.Itoa(t.pid)))
		return child{root: t.pid, settle: t.settle, wait: func() (ending, error) {
			e, told := <-t.result
			if !told {
				return ending{pid: t.pid, status: syscall.WaitStatus(syscall.SIGKILL)}, nil
			} else if e.Kind == keeper.Failed {
				return ending{}, syscall.Errno(e.Number)
			}
			var user, system int64
			var used syscall.Rusage
			_, _ = fmt.Sscan(e.Text, &user, &system, &used.Maxrss) // both ends are one executable
			used.Utime, used.Stime = syscall.NsecToTimeval(user), syscall.NsecToTimeval(system)
			return ending{pid: e.Pid, status: syscall.WaitStatus(e.Number), usage: newUsage(time.Since(started), &used, inheritedPeak())}, nil
		}}, nil
	}
}

// follow passes on the helper's events until it ends.
func (t *keptTree) follow(log *observe.Log, helper child, unguard func()) {
	for events := bufio.NewReader(t.socket); ; {
		record, err := events.ReadString(0)
		if err != nil {
			break
		}
		switch e := keeper.Parse(record); e.Kind {
		case keeper.Exited, keeper.Failed:
			t.result <- e
		case keeper.Released:
			close(t.released)
		default:
			log.Add(e)
		}
	}
	close(t.result)
	t.mu.Lock()
	defer t.mu.Unlock()
	unguard()
	_, _ = helper.wait()
	t.socket.Close()
	close(t.gone)
}

func (t *keptTree) settle() {
	select {
	case <-t.gone:
	case <-time.After(20 * time.Millisecond):
	}
}

func (t *keptTree) Release() {
	_, _ = t.socket.Write([]byte{0}) // it may have ended
	select {
	case <-t.released:
	case <-t.gone:
	}
}

func (t *keptTree) Kill() {
	t.mu.Lock()
	if t.Running() {
		killTree(t.pid)
	}
	t.mu.Unlock()
	<-t.gone
}

func (t *keptTree) Root() int { return t.pid }

func (t *keptTree) Running() bool {
	select {
	case <-t.gone:
		return false
	default:
		return true
	}
}
