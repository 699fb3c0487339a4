package keeper

import (
	"os"
	"runtime"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"unsafe"
)

func init() {
	if len(os.Args) > 3 && os.Args[0] == Name {
		serve(os.Args[1], os.Args[2], os.Args[3:])
		syscall.Exit(0)
	}
}

const socket = 3

type keeper struct {
	// command is the process that was asked for.
	command int
	// release is set once the caller has asked for the tracing to end.
	release atomic.Bool
}

func send(e Event) {
	for record := e.record(); len(record) > 0; {
		n, err := syscall.SendmsgN(socket, record, nil, nil, syscall.MSG_NOSIGNAL)
		if err != nil && err != syscall.EINTR {
			return // The caller is dead, but its watchdog must still find the processes here.
		}
		record = record[max(n, 0):]
	}
}

func serve(mode, path string, args []string) {
	const setChildSubreaper = 36
	_, _, _ = syscall.RawSyscall(syscall.SYS_PRCTL, setChildSubreaper, 1, 0)
	syscall.CloseOnExec(socket)
	k, untraced := &keeper{}, make(chan struct{})
	go k.awaitRelease(untraced)
	if mode != "" {
		// The kernel lets go of all that a thread traces when the thread ends.
		done := make(chan int)
		go func() {
			runtime.LockOSThread()
			k.trace(path, args, mode == Filter)
			done <- syscall.Gettid()
		}()
		for thread := <-done; syscall.Tgkill(os.Getpid(), thread, 0) == nil; {
			_ = syscall.Nanosleep(&syscall.Timespec{Nsec: 100_000}, nil)
		}
	}
	close(untraced)
	if k.command == 0 {
		var err error
		if k.command, err = start(path, args, false); err != nil {
			number, _ := err.(syscall.Errno) //nolint:errorlint // syscall wraps nothing
			send(Event{Kind: Failed, Number: int(number)})
			return
		}
	}
	for pid, _ := k.wait(); pid != 0; {
		pid, _ = k.wait()
	}
}

func start(path string, args []string, traced bool) (int, error) {
	attr := &syscall.ProcAttr{Env: os.Environ(), Files: []uintptr{0, 1, 2}, Sys: &syscall.SysProcAttr{Setpgid: true, Ptrace: traced}}
	return syscall.ForkExec(path, args, attr)
}

// awaitRelease interrupts the tracer's wait by starting a process that ends at once.
func (k *keeper) awaitRelease(untraced <-chan struct{}) {
	if n, _ := syscall.Read(socket, make([]byte, 1)); n > 0 {
		k.release.Store(true)
		_, _ = syscall.ForkExec("/bin/sh", []string{"sh", "-c", ":"}, nil)
		<-untraced
		send(Event{Kind: Released})
	}
}

// wait takes the next change in a child or a traced thread, and reports the end of a
// child. It returns 0 when there is none left.
func (k *keeper) wait() (pid int, status syscall.WaitStatus) {
	// A process's name and parent can be read only until it has been waited for, so peek first.
	var info struct { // siginfo_t
		_    [2]int32
		code int32
		_    [0]uintptr
		pid  int32
		_    [128]byte
	}
	for errno := syscall.EINTR; errno == syscall.EINTR; {
		_, _, errno = syscall.Syscall6(syscall.SYS_WAITID, 0, 0, uintptr(unsafe.Pointer(&info)), syscall.WEXITED|syscall.WNOWAIT|syscall.WALL, 0, 0)
	}
	if pid = int(info.pid); pid == 0 {
		return 0, 0
	}
	const trapped = 4 // CLD_TRAPPED
	var ended task
	if info.code != trapped {
		ended = readTask(pid)
	}
	var used syscall.Rusage
	switch got, _ := syscall.Wait4(pid, &status, syscall.WALL|syscall.WNOHANG, &used); {
	case got != pid:
		return k.wait()
	case status.Stopped():
	case pid == k.command:
		send(Event{Exited, pid, int(status), strconv.FormatInt(used.Utime.Nano(), 10) + " " + strconv.FormatInt(used.Stime.Nano(), 10) + " " + strconv.Itoa(int(used.Maxrss))})
		k.command = -1
	case ended.process == pid && ended.parent == os.Getpid():
		send(Event{Orphan, pid, int(status), ended.name})
	}
	return pid, status
}

// task describes a thread.
type task struct {
	name            string
	process, parent int
}

func readTask(thread int) (t task) {
	text, _ := os.ReadFile(procPath(thread, "status")) // one that is gone is nobody's
	for line := range strings.Lines(string(text)) {
		switch key, value, _ := strings.Cut(strings.TrimSpace(line), ":\t"); key {
		case "Name":
			t.name = value
		case "Tgid":
			t.process, _ = strconv.Atoi(value)
		case "PPid":
			t.parent, _ = strconv.Atoi(value)
		}
	}
	return t
}

func procPath(thread int, name string) string { return "/proc/" + strconv.Itoa(thread) + "/" + name }
