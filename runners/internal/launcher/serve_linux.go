package launcher

import (
	"bytes"
	"io"
	"os"
	"runtime"
	"syscall"
	"time"
	"unsafe"
)

func init() {
	if len(os.Args) == 1 && os.Args[0] == Name {
		serve(os.Stdin)
		syscall.Exit(0)
	}
}

// server holds all that a request needs. The helper must run with its garbage
// collector off, so it reuses this rather than grow.
type server struct {
	header  header
	control [64]byte
	body    []byte
	// fields points into body: the path, the folder, and then the arguments and
	// the environment, each list ended by nil.
	fields  []*byte
	files   [3]int32
	pipe    [2]int32
	prelude prelude
	reply   Reply
	// adopts says whether orphans become the helper's children, and orphan is what one used.
	adopts bool
	orphan syscall.Rusage
}

// prelude is what the forked child tells the helper just before its exec, and
// again if that fails.
type prelude struct {
	failure syscall.Errno
	started syscall.Timespec
	used    syscall.Rusage
}

func serve(socket *os.File) {
	// Go raised the limit on open files when it started. Exec restores it, even
	// when it fails as here, and so commands get the limit that the user set.
	_ = syscall.Exec("", nil, nil)
	s := &server{}
	for {
		if _, err := socket.Write(bytesOf(&s.reply)); err != nil || !s.receive(socket) {
			return
		}
		s.reply = Reply{}
		if s.reply.StartError = s.run(); s.reply.StartError == 0 && s.reply.Status == 0 && s.header.waitForAll {
			s.awaitOrphans(socket)
		}
		for _, fd := range s.files {
			_ = syscall.Close(int(fd))
		}
	}
}

func (s *server) receive(socket *os.File) bool {
	n, controlSize, _, _, err := syscall.Recvmsg(int(socket.Fd()), bytesOf(&s.header), s.control[:], syscall.MSG_CMSG_CLOEXEC)
	if err != nil || n != len(bytesOf(&s.header)) || controlSize < syscall.CmsgLen(int(unsafe.Sizeof(s.files))) {
		return false
	}
	s.files = *(*[3]int32)(unsafe.Pointer(&s.control[syscall.CmsgLen(0)]))
	if cap(s.body) < s.header.size {
		s.body = make([]byte, 2*s.header.size)
	}
	rest := s.body[:s.header.size]
	if _, err := io.ReadFull(socket, rest); err != nil {
		return false
	}
	for s.fields = s.fields[:0]; len(rest) > 0; rest = rest[bytes.IndexByte(rest, 0)+1:] {
		if s.fields = append(s.fields, &rest[0]); len(s.fields) == 2+s.header.args {
			s.fields = append(s.fields, nil)
		}
	}
	s.fields = append(s.fields, nil)
	return true
}

// run times the command from just before its exec, which leaves out the fork.
func (s *server) run() syscall.Errno {
	if _, _, errno := syscall.RawSyscall(syscall.SYS_PIPE2, uintptr(unsafe.Pointer(&s.pipe)), syscall.O_CLOEXEC, 0); errno != 0 {
		return errno
	}
	defer syscall.Close(int(s.pipe[0]))
	if s.adopts != s.header.waitForAll {
		const setChildSubreaper = 36
		var on uintptr
		if s.adopts = s.header.waitForAll; s.adopts {
			on = 1
		}
		_, _, _ = syscall.RawSyscall(syscall.SYS_PRCTL, setChildSubreaper, on, 0)
	}
	pid, errno := s.forkExec(s.fields[0], s.fields[1], &s.fields[2], &s.fields[3+s.header.args])
	_ = syscall.Close(int(s.pipe[1]))
	if errno != 0 {
		return errno
	}
	for again := true; again; {
		_, err := syscall.Wait4(pid, &s.reply.Status, 0, &s.reply.Used)
		again = err == syscall.EINTR
	}
	var ended syscall.Timespec
	now(&ended)
	s.prelude.failure = syscall.ECHILD // it was killed before it could say anything
	for n := 1; n > 0; {
		n, _ = syscall.Read(int(s.pipe[0]), bytesOf(&s.prelude))
	}
	s.reply.Pid, s.reply.Inherited = pid, s.prelude.used
	s.reply.Wall = time.Duration(ended.Nano() - s.prelude.started.Nano())
	return s.prelude.failure
}

// awaitOrphans adds what the command left behind to the reply, until the last has ended.
func (s *server) awaitOrphans(socket *os.File) {
	defer func() { s.reply.Waiting = false }()
	for options := syscall.WNOHANG; ; {
		switch pid, err := syscall.Wait4(-1, nil, options, &s.orphan); {
		case err == syscall.EINTR:
		case err != nil:
			return
		case pid == 0:
			s.reply.Waiting, options = true, 0
			_, _ = socket.Write(bytesOf(&s.reply)) // if the caller has gone, the next write fails too
		default:
			used := &s.reply.Used
			used.Utime = syscall.NsecToTimeval(used.Utime.Nano() + s.orphan.Utime.Nano())
			used.Stime = syscall.NsecToTimeval(used.Stime.Nano() + s.orphan.Stime.Nano())
			used.Maxrss = max(used.Maxrss, s.orphan.Maxrss)
			if s.reply.Waiting {
				var ended syscall.Timespec
				now(&ended)
				s.reply.Wall = time.Duration(ended.Nano() - s.prelude.started.Nano())
			}
		}
	}
}

//go:nosplit
//go:norace
func now(into *syscall.Timespec) {
	const monotonic = 1
	_, _, _ = syscall.RawSyscall(syscall.SYS_CLOCK_GETTIME, monotonic, uintptr(unsafe.Pointer(into)), 0)
}

// forkExec returns only in the parent. The child has none of the runtime's other
// threads, so it may do nothing but raw system calls: no allocation, and no call
// that could grow the stack.
//
//go:nosplit
//go:norace
func (s *server) forkExec(path, dir *byte, args, env **byte) (int, syscall.Errno) {
	flags, stack := uintptr(syscall.SIGCHLD), uintptr(0)
	if runtime.GOARCH == "s390x" {
		flags, stack = stack, flags // see clone(2)
	}
	pid, _, errno := syscall.RawSyscall(syscall.SYS_CLONE, flags, stack, 0)
	if pid != 0 || errno != 0 {
		return int(pid), errno
	}
	_, _, errno = syscall.RawSyscall(syscall.SYS_SETPGID, 0, 0, 0)
	for fd := 0; fd < len(s.files) && errno == 0; fd++ {
		_, _, errno = syscall.RawSyscall(syscall.SYS_DUP3, uintptr(s.files[fd]), uintptr(fd), 0)
	}
	if errno == 0 {
		_, _, errno = syscall.RawSyscall(syscall.SYS_CHDIR, uintptr(unsafe.Pointer(dir)), 0, 0)
	}
	s.prelude.failure = errno
	_, _, _ = syscall.RawSyscall(syscall.SYS_GETRUSAGE, syscall.RUSAGE_SELF, uintptr(unsafe.Pointer(&s.prelude.used)), 0)
	now(&s.prelude.started)
	s.tell()
	if errno == 0 {
		_, _, s.prelude.failure = syscall.RawSyscall(syscall.SYS_EXECVE, uintptr(unsafe.Pointer(path)), uintptr(unsafe.Pointer(args)), uintptr(unsafe.Pointer(env)))
		s.tell()
	}
	for {
		_, _, _ = syscall.RawSyscall(syscall.SYS_EXIT, 1, 0, 0)
	}
}

//go:nosplit
//go:norace
func (s *server) tell() {
	_, _, _ = syscall.RawSyscall(syscall.SYS_WRITE, uintptr(s.pipe[1]), uintptr(unsafe.Pointer(&s.prelude)), unsafe.Sizeof(s.prelude))
}
