// Package hazards has a benchmark for each way in which taking turns could change a result.
package hazards

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"syscall"
	"testing"
	"time"
)

var sink uint64

func side[T any](base, changed T) T {
	if head {
		return changed
	}
	return base
}

//go:noinline
func spin(steps int) uint64 {
	x := uint64(steps)
	for range steps {
		x = (x ^ x>>29) * 0x9e3779b97f4a7c15
	}
	return x
}

// BenchmarkCache chases pointers. Head's table fills much of a cache, which base's turn would empty.
func BenchmarkCache(b *testing.B) {
	for _, kib := range []int{400, 700, 8192} {
		b.Run(strconv.Itoa(kib), func(b *testing.B) {
			type line struct {
				next int
				_    [56]byte
			}
			lines := make([]line, side(16, kib)<<10/64)
			order := rand.New(rand.NewPCG(1, 1)).Perm(len(lines))
			for i, at := range order {
				lines[at].next = order[(i+1)%len(order)]
			}
			at := 0
			for b.Loop() {
				at = lines[at].next
			}
			sink = uint64(at)
		})
	}
}

type node struct{ left, right *node }

func tree(depth int) *node {
	if depth == 0 {
		return nil
	}
	return &node{tree(depth - 1), tree(depth - 1)}
}

var live, garbage *node

// BenchmarkCollector makes garbage in head alone, beside a heap that takes some turns to mark.
func BenchmarkCollector(b *testing.B) {
	live = tree(17)
	for b.Loop() {
		sink = spin(500)
		garbage = tree(side(0, 5))
	}
}

var buffer []byte

// BenchmarkGarbage makes it in head alone, in a heap so small that it stays in the cache.
func BenchmarkGarbage(b *testing.B) {
	for _, size := range []int{256, 4096} {
		b.Run(strconv.Itoa(size), func(b *testing.B) {
			for b.Loop() {
				if sink = spin(1000); head {
					buffer = make([]byte, size)
				}
			}
		})
	}
}

// BenchmarkHandover makes garbage on both sides, and now and then waits for a goroutine in head.
func BenchmarkHandover(b *testing.B) {
	done := make(chan bool)
	for i := range b.N {
		sink, buffer = spin(500), make([]byte, 256)
		if head && i%100 == 0 {
			go func() { done <- true }()
			<-done
		}
	}
}

// BenchmarkSleep waits in head for as long as it works.
func BenchmarkSleep(b *testing.B) {
	for b.Loop() {
		sink = spin(100_000)
		if head {
			_ = syscall.Nanosleep(&syscall.Timespec{Nsec: 200_000}, nil)
		}
	}
}

// BenchmarkRareSleep waits in head once in a while.
func BenchmarkRareSleep(b *testing.B) {
	for i := range b.N {
		sink = spin(10_000)
		if head && i%400 == 399 {
			time.Sleep(4 * time.Millisecond)
		}
	}
}

// BenchmarkThreads holds a lock in head, so that only base gains from several CPUs.
func BenchmarkThreads(b *testing.B) {
	var lock sync.Mutex
	b.RunParallel(func(pb *testing.PB) {
		for pb.Next() {
			if head {
				lock.Lock()
			}
			spin(2000)
			if head {
				lock.Unlock()
			}
		}
	})
}

// BenchmarkLock waits for a file that both sides lock, and BenchmarkTaken fails for it, as for a port.
func BenchmarkLock(b *testing.B)  { locked(b, syscall.LOCK_EX) }
func BenchmarkTaken(b *testing.B) { locked(b, syscall.LOCK_EX|syscall.LOCK_NB) }

func locked(b *testing.B, how int) {
	file, err := os.Create(filepath.Join(os.TempDir(), "perfnb-hazard.lock"))
	if err != nil {
		b.Fatal(err)
	}
	defer file.Close()
	if err := syscall.Flock(int(file.Fd()), how); err != nil {
		b.Fatal(err)
	}
	for b.Loop() {
		sink = spin(side(1000, 2000))
	}
}

// BenchmarkGrowth costs more for each operation the more there are.
func BenchmarkGrowth(b *testing.B) {
	for i := range b.N {
		sink = spin(side(2, 3) * (i/8 + 1))
	}
}

// BenchmarkSetup has a setup that is longer in head, and stops the timer for more of it.
func BenchmarkSetup(b *testing.B) {
	sink = spin(side(1, 10) * 1_000_000)
	b.ResetTimer()
	for i := range b.N {
		if i%1000 == 0 {
			b.StopTimer()
			sink = spin(side(1, 5) * 100_000)
			b.StartTimer()
		}
		sink = spin(side(1000, 1500))
	}
}
