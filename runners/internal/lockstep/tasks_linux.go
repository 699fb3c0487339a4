package lockstep

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/perfnb/perfnb/internal/lists"
)

// Unavailable says why no process can take turns on this host, or is empty.
var Unavailable = sync.OnceValue(func() string {
	var ran int64
	stats, _ := os.ReadFile("/proc/self/schedstat")
	if _, err := fmt.Sscan(string(stats), &ran); err != nil {
		return "this kernel does not say how a thread spends its time"
	}
	return ""
})

// ChooseCPU returns the CPU for a round: the first of those given, or else the one that
// the kernel has just found free for the caller.
func ChooseCPU(among []int) (cpu int, ok bool) {
	if len(among) > 0 {
		return among[0], true
	}
	var current uint32
	_, _, errno := unix.RawSyscall(unix.SYS_GETCPU, uintptr(unsafe.Pointer(&current)), 0, 0)
	return int(current), errno == 0
}

// tasks follows the threads of a process.
type tasks struct {
	pid     int
	process *os.Process
	threads map[int]*thread
	// busy lists the threads that did much in the last spell, the busiest first.
	busy []int
	// allowed holds the CPUs that it began with, and cpu is that of its turns.
	allowed unix.CPUSet
	cpu     int
}

// thread holds the open schedstat file, and the totals last read from it.
type thread struct {
	file   int
	totals effort
}

func followTasks(pid int) *tasks {
	process, _ := os.FindProcess(pid) // it cannot fail on Unix
	t := &tasks{pid: pid, process: process, threads: map[int]*thread{}}
	_ = unix.SchedGetaffinity(pid, &t.allowed) // it may be gone
	return t
}

// look returns what the threads have done since the last look. A running thread's times lag, so
// it is called when they are at rest.
func (t *tasks) look() (w work) {
	for _, name := range names(fmt.Sprintf("/proc/%d/task", t.pid)) {
		if id, _ := strconv.Atoi(name); t.threads[id] == nil {
			if file, err := unix.Open(fmt.Sprintf("/proc/%d/task/%d/schedstat", t.pid, id), unix.O_RDONLY|unix.O_CLOEXEC, 0); err == nil {
				t.threads[id] = &thread{file: file}
				t.free(id)
			}
		}
	}
	const busyTime = 100 * time.Microsecond
	busiest, busy := 0, []int{}
	for id, th := range t.threads {
		e, alive := th.read()
		if !alive {
			_ = unix.Close(th.file)
			delete(t.threads, id)
			continue
		}
		if e.ran > w.busiest.ran {
			busiest, w.busiest, w.others = id, e, w.others.plus(w.busiest)
		} else {
			w.others = w.others.plus(e)
		}
		if e.ran > busyTime {
			busy = append(busy, id)
		}
	}
	if w.busiest.ran > busyTime || t.busy == nil {
		t.busy = lists.AddNew([]int{busiest}, busy...)
	}
	return w
}

// read returns what the thread has done since the last read.
func (th *thread) read() (e effort, alive bool) {
	var text [64]byte
	n, err := unix.Pread(th.file, text[:], 0)
	if err != nil {
		return e, false
	}
	before, after := th.totals, &th.totals
	_, _ = fmt.Sscan(string(text[:n]), &after.ran, &after.queued, &after.switches)
	return effort{after.ran - before.ran, after.queued - before.queued, after.switches - before.switches}, true
}

// asleep reports whether no thread has work for a CPU.
func (t *tasks) asleep() bool {
	dir := fmt.Sprintf("/proc/%d/task/", t.pid)
	return !runnable(dir+strconv.Itoa(t.busy[0])) && !slices.ContainsFunc(names(dir), func(id string) bool { return runnable(dir + id) })
}

// runnable reports whether the thread of a folder in /proc runs, or waits for a CPU.
func runnable(dir string) bool {
	stat, _ := os.ReadFile(dir + "/stat")
	return bytes.HasPrefix(stat[bytes.LastIndexByte(stat, ')')+1:], []byte(" R"))
}

func names(dir string) []string {
	entries, _ := os.ReadDir(dir) // a process that is gone has none
	return lists.Map(entries, os.DirEntry.Name)
}

// freeze stops the process. A thread that is running stops the others at once, whereas
// the one that the kernel would choose may first have to wait for a CPU.
func (t *tasks) freeze() {
	for _, id := range t.busy {
		_ = unix.Tgkill(t.pid, id, unix.SIGSTOP)
	}
	_ = t.process.Signal(unix.SIGSTOP)
}

// thaw lets the process go on, and returns when. Its busiest thread wakes on the CPU and other
// busy ones elsewhere, or two might wait for one CPU. None is kept there.
func (t *tasks) thaw(cpu int) time.Duration {
	t.cpu = cpu
	for i, id := range t.busy {
		var allowed unix.CPUSet
		if id != 0 && unix.SchedGetaffinity(id, &allowed) == nil && allowed.IsSet(cpu) {
			_ = unix.SchedSetaffinity(id, steer(allowed, cpu, i == 0)) // it fails if there is no other CPU
			defer func() { _ = unix.SchedSetaffinity(id, &allowed) }()
		}
	}
	at := now()
	_ = t.process.Signal(unix.SIGCONT)
	return at
}

// steer returns one of some CPUs, or all the others.
func steer(allowed unix.CPUSet, cpu int, onto bool) *unix.CPUSet {
	if allowed.Clear(cpu); onto {
		allowed.Zero()
		allowed.Set(cpu)
	}
	return &allowed
}

// free gives a new thread all the process's CPUs, if it was started by one that was being steered.
func (t *tasks) free(id int) {
	var own unix.CPUSet
	if t.busy != nil && unix.SchedGetaffinity(id, &own) == nil && (own == *steer(t.allowed, t.cpu, true) || own == *steer(t.allowed, t.cpu, false)) {
		_ = unix.SchedSetaffinity(id, &t.allowed)
	}
}

// written returns the bytes that the process has sent towards a disk, if the kernel counts them.
func (t *tasks) written() (size int64) {
	counts, _ := os.ReadFile(fmt.Sprintf("/proc/%d/io", t.pid))
	_, count, _ := strings.Cut(string(counts), "\nwrite_bytes:")
	_, _ = fmt.Sscan(count, &size)
	return size
}

func (t *tasks) close() {
	for _, th := range t.threads {
		_ = unix.Close(th.file)
	}
	_ = t.process.Release()
}
