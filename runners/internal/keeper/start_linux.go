package keeper

import (
	"os"
	"runtime"
	"syscall"
	"unsafe"
)

const (
	forbidden  = "this host forbids tracing"
	privileged = "a program that runs as another user cannot be traced"
)

// startSeized returns 0 if it has started nothing. A process that asked to be traced
// is traded for a seized one, whose children get no SIGSTOP that could outlast the tracing.
func startSeized(path string, args []string, filtered bool) (pid int) {
	if needsPrivileges(path) {
		send(Event{Kind: Untraced, Text: privileged})
		return 0
	}
	stopped := func() bool {
		var status syscall.WaitStatus
		_, _ = syscall.Wait4(pid, &status, syscall.WUNTRACED, nil)
		return status.Stopped()
	}
	// The filter also binds the thread that forks, which therefore ends afterwards.
	ready := make(chan bool)
	go func() {
		runtime.LockOSThread()
		if !filtered || installFilter() {
			pid, _ = start(path, args, true)
		}
		ready <- pid != 0 && stopped() && ptrace(syscall.PTRACE_DETACH, pid, 0, uintptr(syscall.SIGSTOP))
	}()
	options := uintptr(traceOptions)
	if filtered {
		options |= traceSeccomp | killOnExit
	}
	if <-ready && stopped() {
		if ptrace(ptraceSeize, pid, 0, options) {
			_ = syscall.Kill(pid, syscall.SIGCONT)
			return pid
		}
		// The program has not yet run an instruction, so it can be started again.
		_ = syscall.Kill(pid, syscall.SIGKILL)
		stopped()
	}
	send(Event{Kind: Untraced, Text: forbidden})
	return 0
}

func needsPrivileges(path string) bool {
	info, err := os.Stat(path)
	if err != nil || os.Geteuid() == 0 {
		return false
	}
	capabilities, _ := syscall.Getxattr(path, "security.capability", nil)
	return info.Mode()&(os.ModeSetuid|os.ModeSetgid) != 0 || capabilities > 0
}

// installFilter makes this thread's children stop for their tracer only at the calls that
// it reads, and at every call of another architecture. See seccomp(2).
func installFilter() bool {
	const (
		load, equals, answer = syscall.BPF_LD | syscall.BPF_W | syscall.BPF_ABS, syscall.BPF_JMP | syscall.BPF_JEQ | syscall.BPF_K, syscall.BPF_RET | syscall.BPF_K
		allow, stop          = 0x7fff0000, 0x7ff00000
		noNewPrivileges      = 38
		filterMode           = 2
	)
	program := []syscall.SockFilter{{Code: load, K: 4}, {Code: equals, K: nativeArch, Jt: 1}, {Code: answer, K: stop}, {Code: load, K: 0}}
	calls := []int64{bindCall, connectCall}
	for number, call := range pathCalls {
		if call.kind != Executed { // the first exec comes before there is a tracer to answer it
			calls = append(calls, number)
		}
	}
	for _, number := range calls {
		program = append(program, syscall.SockFilter{Code: equals, K: uint32(number), Jf: 1}, syscall.SockFilter{Code: answer, K: stop})
	}
	program = append(program, syscall.SockFilter{Code: answer, K: allow})
	_, _, _ = syscall.RawSyscall6(syscall.SYS_PRCTL, noNewPrivileges, 1, 0, 0, 0, 0)
	header := syscall.SockFprog{Len: uint16(len(program)), Filter: &program[0]}
	_, _, errno := syscall.RawSyscall(syscall.SYS_PRCTL, syscall.PR_SET_SECCOMP, filterMode, uintptr(unsafe.Pointer(&header)))
	return errno == 0
}
