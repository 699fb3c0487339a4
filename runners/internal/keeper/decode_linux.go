package keeper

import (
	"bytes"
	"os"
	"strconv"
	"strings"
	"syscall"
	"unsafe"
)

// workingFolder is AT_FDCWD.
const workingFolder = -100

// pathCall describes a system call that names a file.
type pathCall struct {
	kind Kind
	// at says that a folder's descriptor comes before the name, and flags that open's follow it.
	at, flags bool
}

// decode returns the event that a call gives if it works, or one with no Text.
func decode(thread int, info *callInfo) Event {
	switch info.number {
	case bindCall:
		return Event{Kind: Bound, Text: address(thread, info.args[1], info.args[2])}
	case connectCall:
		return Event{Kind: Connected, Text: address(thread, info.args[1], info.args[2])}
	}
	call, known := pathCalls[info.number]
	folder, args := workingFolder, info.args[:]
	if call.at {
		folder, args = int(int32(args[0])), args[1:]
	}
	if !known || (call.flags && (args[1]&syscall.O_ACCMODE == syscall.O_WRONLY || args[1]&(syscall.O_TRUNC|syscall.O_EXCL) != 0)) {
		return Event{}
	}
	name, _, _ := bytes.Cut(readMemory(thread, args[0], syscall.PathMax), []byte{0})
	if len(name) == 0 {
		return Event{}
	}
	return Event{Kind: call.kind, Text: absolute(thread, folder, string(name))}
}

// executedName returns the path by which a process's program was started. See getauxval(3).
func executedName(process int) string {
	const execName, wordSize = 31, 8
	vector, _ := os.ReadFile(procPath(process, "auxv")) // it may have been killed
	for ; len(vector) >= 2*wordSize; vector = vector[2*wordSize:] {
		if entry := (*[2]uint64)(unsafe.Pointer(&vector[0])); entry[0] == execName {
			name, _, _ := bytes.Cut(readMemory(process, entry[1], syscall.PathMax), []byte{0})
			return absolute(process, workingFolder, string(name))
		}
	}
	return ""
}

// readMemory returns fewer bytes where the thread's memory ends.
func readMemory(thread int, at uint64, size int) []byte {
	fd, err := syscall.Open(procPath(thread, "mem"), syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return nil
	}
	defer syscall.Close(fd)
	data := make([]byte, size)
	n, _ := syscall.Pread(fd, data, int64(at))
	return data[:max(n, 0)]
}

// absolute does not clean the path, which would misread .. after a link.
func absolute(thread, folder int, name string) string {
	if strings.HasPrefix(name, "/") {
		return name
	}
	link := "cwd"
	if folder != workingFolder {
		link = "fd/" + strconv.Itoa(folder)
	}
	dir, _ := os.Readlink(procPath(thread, link))
	return dir + "/" + name
}

// address describes a socket's address as its path or "port N", and others as "".
func address(thread int, at, size uint64) string {
	data := readMemory(thread, at, int(min(size, syscall.SizeofSockaddrAny)))
	if len(data) < 4 {
		return ""
	}
	switch data[0] { // both architectures are little-endian
	case syscall.AF_INET, syscall.AF_INET6:
		return "port " + strconv.Itoa(int(data[2])<<8|int(data[3]))
	case syscall.AF_UNIX:
		if data[2] == 0 {
			return "@" + strings.ReplaceAll(string(data[3:]), "\x00", "")
		}
		name, _, _ := bytes.Cut(data[2:], []byte{0})
		return absolute(thread, workingFolder, string(name))
	}
	return ""
}
