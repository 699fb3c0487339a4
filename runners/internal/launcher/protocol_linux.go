package launcher

import (
	"io"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"
	"unsafe"
)

// Name is the program name that turns an executable into the helper. Its
// standard input must be a Unix stream socket, on which it first sends an empty
// reply and then answers each request.
const Name = "perfnb-launcher"

// Request asks for a command to be run in a process group of its own.
type Request struct {
	Path, Dir string
	Args, Env []string
	// Files holds the command's standard input, output and error.
	Files []uintptr
	// WaitForAll makes what a command that succeeds leaves running count as part of it.
	WaitForAll bool
}

// Reply says how a command ended.
type Reply struct {
	// StartError is why it did not start, or 0.
	StartError syscall.Errno
	// Waiting says that it left processes running. Another reply follows when they have ended.
	Waiting bool
	Pid     int
	Status  syscall.WaitStatus
	Wall    time.Duration
	// Used is what the command used, and Inherited what it had before its exec.
	Used, Inherited syscall.Rusage
}

// bytesOf exposes a value without pointers. Both ends are one executable, so
// they agree on its layout.
func bytesOf[T Reply | header | prelude](value *T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(value)), unsafe.Sizeof(*value))
}

// header starts a request and carries its files. The body that follows holds the
// path, the folder, the arguments and the environment, each ended by a NUL.
type header struct {
	size, args int
	waitForAll bool
}

// Send writes a request.
func Send(socket *os.File, r Request) error {
	fields := append(append([]string{r.Path, r.Dir}, r.Args...), r.Env...)
	body := strings.Join(fields, "\x00") + "\x00"
	if strings.Count(body, "\x00") != len(fields) {
		return syscall.EINVAL // as exec answers a string that holds a NUL
	}
	rights := syscall.UnixRights(int(r.Files[0]), int(r.Files[1]), int(r.Files[2]))
	// One message wakes the helper once.
	message := slices.Concat(bytesOf(&header{len(body), len(r.Args), r.WaitForAll}), []byte(body))
	sent, err := syscall.SendmsgN(int(socket.Fd()), message, rights, nil, syscall.MSG_NOSIGNAL)
	if err == nil && sent < len(message) {
		_, err = socket.Write(message[sent:])
	}
	return err
}

// Await reads a reply.
func Await(socket *os.File) (reply Reply, err error) {
	_, err = io.ReadFull(socket, bytesOf(&reply))
	return reply, err
}
