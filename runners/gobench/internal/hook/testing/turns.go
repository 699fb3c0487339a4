//go:build ignore

// This file is compiled into package testing. It speaks the protocol of perfnb's package
// lockstep, and allocates nothing while a benchmark's allocations are counted.

package testing

import (
	"os"
	"runtime"
	"sync"
	"syscall"
	"time"
	_ "unsafe" // for linkname
)

// The kinds of request.
const (
	perfnbAlign = 1 + iota
	perfnbLost
	perfnbEnd
	perfnbRefuse
)

var (
	// perfnbSeated is the benchmark that is taking turns, and perfnbParallel the last to call RunParallel.
	perfnbSeated, perfnbParallel *B
	// perfnbTimers counts the calls that start or reset its timer, and perfnbReads the times that
	// it was read since the last.
	perfnbTimers, perfnbReads int

	perfnbLock    sync.Mutex
	perfnbPipes   [2]int
	perfnbMessage [24]byte
)

//go:linkname perfnbNow runtime.nanotime
func perfnbNow() int64

func perfnbAsk(kind, a, b int64) (answer int64) {
	perfnbLock.Lock()
	defer perfnbLock.Unlock()
	for i := range perfnbMessage {
		perfnbMessage[i] = byte([3]int64{kind, a, b}[i/8] >> (i % 8 * 8))
	}
	_, err := syscall.Write(perfnbPipes[0], perfnbMessage[:])
	n := 0
	for again := err == nil; again; again = err == syscall.EINTR {
		n, err = syscall.Read(perfnbPipes[1], perfnbMessage[:8])
	}
	if n != 8 {
		panic("perfnb has stopped giving turns")
	}
	for i, part := range perfnbMessage[:8] {
		answer |= int64(part) << (i * 8)
	}
	return answer
}

func (b *B) perfnbSit() {
	dir := os.Getenv("PERFNB_SEAT")
	if dir == "" {
		return
	}
	os.Unsetenv("PERFNB_SEAT")
	runtime.GOMAXPROCS(runtime.GOMAXPROCS(0)) // or it would follow the CPUs on which a thread is woken
	perfnbPipes[0], _ = syscall.Open(dir+"/ask", syscall.O_WRONLY|syscall.O_CLOEXEC, 0)
	perfnbPipes[1], _ = syscall.Open(dir+"/answer", syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
	perfnbSeated = b
}

// perfnbBegin comes before the measured run of a loop to b.N. RunParallel sizes its batches by the run before,
// so it gets one of some length, as it does when go test is given a time.
func (b *B) perfnbBegin() {
	if n := b.benchTime.n / 4; perfnbParallel == b && n > 1 {
		if n > 10000 {
			n = 10000
		}
		b.runN(n)
	}
	b.perfnbSit()
}

// perfnbLoop comes before b.Loop resets the timer, and at the loop's end.
func (b *B) perfnbLoop() {
	if perfnbSeated == nil {
		b.perfnbSit()
	}
}

// perfnbTimer aligns the arms where the timer is first reset. The second call is runN's own, and a third
// marks the end of the benchmark's setup.
func (b *B) perfnbTimer() {
	if b != perfnbSeated {
		return
	}
	if perfnbTimers, perfnbReads = perfnbTimers+1, 0; perfnbTimers == 1 || perfnbTimers == 3 {
		if oneThread := perfnbAsk(perfnbAlign, int64(os.Getpid()), 0) == 1; perfnbParallel == b {
			// The wait has used up the time slice that RunParallel's first worker inherits. The next would
			// take its processor and allocate beside it, and the two would fight over a cache line to the end.
			runtime.Gosched()
		} else if oneThread && perfnbTimers == 1 {
			runtime.LockOSThread()
		}
	}
}

// perfnbOwn returns the benchmark's own part of the time that has just passed. No other arm's turn is
// as short as the least that it asks about.
func (b *B) perfnbOwn(passed time.Duration) time.Duration {
	if b != perfnbSeated || passed < 300*time.Microsecond {
		return passed
	}
	now := perfnbNow()
	if perfnbReads++; perfnbReads > 10 { // asking would become the benchmark
		perfnbAsk(perfnbRefuse, 0, 0)
	}
	return passed - time.Duration(perfnbAsk(perfnbLost, now-int64(passed), now))
}

func (b *B) perfnbFinish() {
	if b != perfnbSeated {
		return
	}
	perfnbSeated = nil
	_, ownTime := b.extra["ns/op"]
	if _, ownRate := b.extra["MB/s"]; ownTime || ownRate {
		perfnbAsk(perfnbRefuse, 0, 0)
	}
	perfnbAsk(perfnbEnd, 0, 0)
}
