package host

import (
	"encoding/binary"
	"fmt"
	"os"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/perfnb/perfnb/analysis/measure"
)

// Rulers names the fixed pieces of work that watch the host. Each takes a
// fraction of a millisecond, and none touches the Go heap, so no collection is
// left running when the next process is timed.
var Rulers = []string{"ruler/cpu", "ruler/memory", "ruler/allocation"}

// sink keeps the rulers' results alive.
var sink uint64

// ReadRuler times some iterations of a ruler, after one to warm up.
func ReadRuler(name string, iterations int) ([]measure.Reading, error) {
	work, known := map[string]func() error{Rulers[0]: mixIntegers, Rulers[1]: chasePointers, Rulers[2]: touchPages}[name]
	if !known {
		return nil, fmt.Errorf("there is no ruler %q", name)
	}
	values := make([]float64, 1+iterations)
	for i := range values {
		start := time.Now()
		if err := work(); err != nil {
			return nil, err
		}
		values[i] = float64(time.Since(start))
	}
	metric := measure.Metric{Name: "time", Unit: "ns", Primary: true, Resolution: 1}
	return []measure.Reading{{Metric: metric, Values: values[1:]}}, nil
}

// mixIntegers is a dependent chain of arithmetic that never leaves the registers.
func mixIntegers() error {
	x := sink | 1
	for range 100_000 {
		x = (x ^ x>>29) * 0x9e3779b97f4a7c15
	}
	sink = x
	return nil
}

// The chain is larger than a core's own caches, and has a link in each cache line.
const chainBytes, lineBytes = 16 << 20, 64

var chain = sync.OnceValues(func() ([]byte, error) {
	memory, err := mapPages(chainBytes)
	for line := 0; err == nil && line < chainBytes/lineBytes; line++ {
		// This generator has full period modulo a power of two (Hull and Dobell),
		// so the links form one cycle.
		next := (line*1664525 + 1013904223) % (chainBytes / lineBytes)
		binary.NativeEndian.PutUint32(memory[line*lineBytes:], uint32(next*lineBytes))
	}
	return memory, err
})

var chainPosition uint32

// chasePointers makes dependent loads that a prefetcher cannot predict.
func chasePointers() error {
	memory, err := chain()
	if err != nil {
		return err
	}
	at := chainPosition
	for range 2_000 {
		at = binary.NativeEndian.Uint32(memory[at:])
	}
	chainPosition = at
	return nil
}

// touchPages has the kernel allocate, zero and free memory, as a growing heap does.
func touchPages() error {
	memory, err := mapPages(512 << 10)
	if err != nil {
		return err
	}
	for at := 0; at < len(memory); at += os.Getpagesize() {
		memory[at] = 1
	}
	return unix.Munmap(memory)
}

func mapPages(size int) ([]byte, error) {
	return unix.Mmap(-1, 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_ANON|unix.MAP_PRIVATE)
}
