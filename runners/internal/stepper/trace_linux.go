package stepper

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// trace returns the addresses of the instructions that the busiest thread runs next.
func trace(pid int) ([]uint64, error) {
	before := runTimes(pid)
	time.Sleep(50 * time.Millisecond)
	thread, longest := 0, int64(0)
	for id, ns := range runTimes(pid) {
		if ns-before[id] > longest {
			thread, longest = id, ns-before[id]
		}
	}
	runtime.LockOSThread() // a tracer is one thread
	defer runtime.UnlockOSThread()
	if err := unix.PtraceSeize(thread); err != nil {
		return nil, fmt.Errorf("ptrace is refused: %w", err)
	}
	var addresses []uint64
	var signal unix.Signal
	defer func() { _ = resume(unix.PTRACE_DETACH, thread, signal) }() // it may have exited
	for err := unix.PtraceInterrupt(thread); err == nil; err = resume(unix.PTRACE_SINGLESTEP, thread, signal) {
		var status unix.WaitStatus
		var registers unix.PtraceRegs
		for _, err = unix.Wait4(thread, &status, unix.WALL, nil); errors.Is(err, unix.EINTR); {
			_, err = unix.Wait4(thread, &status, unix.WALL, nil)
		}
		if err != nil || !status.Stopped() || unix.PtraceGetRegs(thread, &registers) != nil {
			break
		}
		if signal = status.StopSignal(); signal != unix.SIGTRAP { // the program's own, as at a JVM's safepoint
			return nil, errors.New("a signal interrupted it")
		}
		if signal, addresses = 0, append(addresses, registers.PC()); len(addresses) == steps {
			return addresses, nil
		}
	}
	return nil, errors.New("its thread ended")
}

// resume lets a stopped thread go on, and delivers a signal unless that is 0.
func resume(request uintptr, thread int, signal unix.Signal) error {
	if _, _, errno := unix.Syscall6(unix.SYS_PTRACE, request, uintptr(thread), 0, uintptr(signal), 0, 0); errno != 0 {
		return errno
	}
	return nil
}

// runTimes returns the nanoseconds that each of a process's threads has run.
func runTimes(pid int) map[int]int64 {
	times := map[int]int64{}
	entries, _ := os.ReadDir(fmt.Sprintf("/proc/%d/task", pid)) // a process that is gone has none
	for _, entry := range entries {
		id, _ := strconv.Atoi(entry.Name())
		stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/task/%d/schedstat", pid, id))
		first, _, _ := strings.Cut(string(stat), " ")
		times[id], _ = strconv.ParseInt(first, 10, 64)
	}
	return times
}
