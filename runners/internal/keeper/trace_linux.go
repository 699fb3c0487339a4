package keeper

import (
	"os"
	"syscall"
	"unsafe"
)

// What ptrace(2) defines, and package syscall lacks.
const (
	ptraceSeize, ptraceListen, ptraceGetSyscallInfo = 0x4206, 0x4208, 0x420e
	eventStop                                       = 128
	callEntry, callExit                             = 1, 2

	traceOptions = syscall.PTRACE_O_TRACESYSGOOD | syscall.PTRACE_O_TRACEEXEC |
		syscall.PTRACE_O_TRACEFORK | syscall.PTRACE_O_TRACEVFORK | syscall.PTRACE_O_TRACECLONE
)

// maxCalls bounds the time that tracing adds to a few seconds. A seccomp filter
// would spare most stops, but cannot be lifted from a server that is then timed.
const maxCalls = 200_000

// callInfo is struct ptrace_syscall_info. On exit, number holds the result.
type callInfo struct {
	op     uint8
	arch   uint32
	_      [2]uint64
	number int64
	args   [6]uint64
}

// thread is a traced thread, with the event that its present call gives if it works.
type thread struct {
	process int
	pending Event
}

type tracer struct {
	threads map[int]*thread
	sent    map[Event]bool
	calls   int
}

func ptrace(request, thread int, addr, data uintptr) bool {
	_, _, errno := syscall.RawSyscall6(syscall.SYS_PTRACE, uintptr(request), uintptr(thread), addr, data, 0, 0)
	return errno == 0
}

// trace starts the command, unless the host forbids tracing, and follows it until
// the caller or a process needs that to end. Its thread must be locked.
func (k *keeper) trace(path string, args []string) {
	if k.command = startSeized(path, args); k.command == 0 {
		return
	}
	t := &tracer{threads: map[int]*thread{}, sent: map[Event]bool{}}
	t.thread(k.command).pending = Event{Kind: Executed, Text: absolute(k.command, workingFolder, path)}
	t.executed(k.command)
	for !k.release.Load() {
		id, status := k.wait()
		if id == 0 {
			return
		}
		if !status.Stopped() {
			if own := t.threads[id]; own != nil && own.process == id {
				send(Event{Kind: Ended, Pid: id})
			}
			delete(t.threads, id)
			continue
		}
		t.thread(id)
		request, signal := syscall.PTRACE_SYSCALL, syscall.Signal(0)
		switch event := int(status >> 16); {
		case status.StopSignal() == syscall.SIGTRAP|0x80:
			if why := t.call(id); why != "" {
				if send(Event{Kind: Untraced, Text: why}); why != privileged {
					return
				}
				request = syscall.PTRACE_DETACH
			}
		case event == syscall.PTRACE_EVENT_EXEC:
			t.executed(id)
		case event == eventStop && status.StopSignal() != syscall.SIGTRAP:
			request = ptraceListen // it stays stopped until it is continued
		case event == 0:
			signal = status.StopSignal()
		}
		ptrace(request, id, 0, uintptr(signal)) // it may have been killed meanwhile
	}
}

// startSeized returns 0 if it has started nothing. A process that asked to be traced
// is traded for a seized one, whose children get no SIGSTOP that could outlast the tracing.
func startSeized(path string, args []string) (pid int) {
	why := "this host forbids tracing"
	if needsPrivileges(path) {
		why = privileged
	} else if pid, _ = start(path, args, true); pid != 0 {
		stopped := func() bool {
			var status syscall.WaitStatus
			_, _ = syscall.Wait4(pid, &status, syscall.WUNTRACED, nil)
			return status.Stopped()
		}
		// The program has not yet run an instruction, so it can be started again.
		if stopped() {
			if ptrace(syscall.PTRACE_DETACH, pid, 0, uintptr(syscall.SIGSTOP)) && stopped() && ptrace(ptraceSeize, pid, 0, traceOptions) {
				_ = syscall.Kill(pid, syscall.SIGCONT)
				return pid
			}
			_ = syscall.Kill(pid, syscall.SIGKILL)
			stopped()
		}
	}
	send(Event{Kind: Untraced, Text: why})
	return 0
}

const privileged = "a program that runs as another user cannot be traced"

func needsPrivileges(path string) bool {
	info, err := os.Stat(path)
	if err != nil || os.Geteuid() == 0 {
		return false
	}
	capabilities, _ := syscall.Getxattr(path, "security.capability", nil)
	return info.Mode()&(os.ModeSetuid|os.ModeSetgid) != 0 || capabilities > 0
}

func (t *tracer) thread(id int) *thread {
	if t.threads[id] == nil {
		found := readTask(id)
		if t.threads[id] = (&thread{process: found.process}); found.process == id {
			send(Event{Kind: Began, Pid: id, Number: found.parent})
		}
	}
	return t.threads[id]
}

// report sends an event, unless its process has given that one before.
func (t *tracer) report(own *thread, e Event) {
	if e.Pid = own.process; e.Text != "" && !t.sent[e] {
		t.sent[e] = true
		send(e)
	}
}

// executed reports a program, and the interpreter that the kernel started for it.
func (t *tracer) executed(id int) {
	own := t.threads[id]
	t.report(own, own.pending)
	program, _ := os.Readlink(procPath(id, "exe"))
	t.report(own, Event{Kind: Executed, Text: program})
}

// call follows a thread into or out of a system call. It returns why the tracing must end, if it must.
func (t *tracer) call(id int) (why string) {
	var info callInfo
	_, _, errno := syscall.RawSyscall6(syscall.SYS_PTRACE, ptraceGetSyscallInfo, uintptr(id), unsafe.Sizeof(info), uintptr(unsafe.Pointer(&info)), 0, 0)
	own := t.threads[id]
	switch {
	case errno == syscall.ESRCH:
	case errno != 0 || info.arch != nativeArch:
		return "tracing needs Linux 5.3 or later, and an amd64 or arm64 program"
	case info.op == callEntry:
		if t.calls++; t.calls > maxCalls {
			return "it makes too many system calls to be traced to its end"
		}
		if info.number == syscall.SYS_PTRACE {
			return "it traces processes itself"
		}
		if own.pending = decode(id, &info); own.pending.Kind == Executed && needsPrivileges(own.pending.Text) {
			return privileged
		}
	case info.op == callExit:
		switch failure := syscall.Errno(max(0, -info.number)); {
		case failure == syscall.EADDRINUSE && own.pending.Kind == Bound:
			t.report(own, Event{Kind: InUse, Text: own.pending.Text})
		case failure == 0 || failure == syscall.EINPROGRESS:
			t.report(own, own.pending)
		}
		own.pending = Event{}
	}
	return ""
}
