// Package mapped reads large files through memory maps, which keep their bytes
// out of Go's heap.
package mapped

import (
	"errors"
	"fmt"
	"os"
	"runtime/debug"

	"golang.org/x/sys/unix"
)

// Parse calls parse with the contents of a regular file that is not empty. The
// result must not refer to them.
func Parse[T any](file *os.File, parse func([]byte) (T, error)) (result T, err error) {
	info, err := file.Stat()
	if err != nil {
		return result, err
	}
	data, err := unix.Mmap(int(file.Fd()), 0, int(info.Size()), unix.PROT_READ, unix.MAP_PRIVATE)
	if err != nil {
		return result, fmt.Errorf("cannot map the file into memory: %w; copy it to a local disk", err)
	}
	defer func() { err = errors.Join(err, unix.Munmap(data)) }()
	defer Guard(&err)()
	return parse(data)
}

// Guard turns the fault of reading a mapped file that has shrunk into an error.
// Each goroutine that reads one needs its own:
//
//	defer mapped.Guard(&err)()
func Guard(err *error) func() {
	before := debug.SetPanicOnFault(true)
	return func() {
		debug.SetPanicOnFault(before)
		switch problem := recover().(type) {
		case nil:
		case interface{ Addr() uintptr }:
			*err = errors.New("the file shrank while it was being read; wait until it is complete")
		default:
			panic(problem)
		}
	}
}
