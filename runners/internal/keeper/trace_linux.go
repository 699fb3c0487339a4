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
	eventSeccomp                                    = 7
	callEntry, callExit, callFiltered               = 1, 2, 3
	traceSeccomp, killOnExit                        = 1 << 7, 1 << 20

	traceOptions = syscall.PTRACE_O_TRACESYSGOOD | syscall.PTRACE_O_TRACEEXEC |
		syscall.PTRACE_O_TRACEFORK | syscall.PTRACE_O_TRACEVFORK | syscall.PTRACE_O_TRACECLONE
)

// maxCalls bounds the time that [Trace] adds to a few seconds.
const maxCalls = 100_000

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
func (k *keeper) trace(path string, args []string, filtered bool) {
	if k.command = startSeized(path, args, filtered); k.command == 0 {
		return
	}
	t := &tracer{threads: map[int]*thread{}, sent: map[Event]bool{}}
	t.meet(k.command)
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
		t.meet(id)
		request, signal := syscall.PTRACE_SYSCALL, syscall.Signal(0)
		switch event := int(status >> 16); {
		case status.StopSignal() == syscall.SIGTRAP|0x80 || event == eventSeccomp:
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
		if filtered && request == syscall.PTRACE_SYSCALL && t.threads[id].pending.Text == "" {
			request = syscall.PTRACE_CONT // no call's result is awaited
		}
		ptrace(request, id, 0, uintptr(signal)) // it may have been killed meanwhile
	}
}

// meet records a thread at its first stop, and reports it.
func (t *tracer) meet(id int) {
	if t.threads[id] == nil {
		found := readTask(id)
		if t.threads[id] = (&thread{process: found.process}); found.process == id {
			send(Event{Kind: Began, Pid: id, Number: found.parent})
		} else {
			t.report(t.threads[id], Event{Kind: Threaded, Text: "thread"})
		}
	}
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
	own.pending = Event{}
	t.report(own, Event{Kind: Executed, Text: executedName(id)})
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
	case info.op == callFiltered:
		own.pending = decode(id, &info)
	case info.op == callEntry:
		if t.calls++; t.calls > maxCalls {
			return TooBusy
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
		case failure == syscall.ENOENT && own.pending.Kind != Bound && own.pending.Kind != Connected:
			t.report(own, Event{Kind: Missing, Text: own.pending.Text})
		case failure == 0 || failure == syscall.EINPROGRESS:
			t.report(own, own.pending)
		}
		own.pending = Event{}
	}
	return ""
}
