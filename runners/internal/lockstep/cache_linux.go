package lockstep

import (
	"bytes"
	"sync"

	"golang.org/x/sys/unix"
)

// ballast is at least twice the size of a core's own cache.
var ballast = sync.OnceValue(func() []byte { return bytes.Repeat([]byte{1}, 4<<20) })

// emptyCache fills a CPU's own cache with other data. The caller is locked to its thread.
func emptyCache(cpu int) {
	var allowed unix.CPUSet
	if unix.SchedGetaffinity(0, &allowed) == nil && unix.SchedSetaffinity(0, steer(allowed, cpu, true)) == nil {
		_ = bytes.Count(ballast(), []byte{0})
		_ = unix.SchedSetaffinity(0, &allowed)
	}
}
