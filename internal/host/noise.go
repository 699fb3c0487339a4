package host

import (
	"bytes"
	"os"
	"strconv"
	"time"
)

// Noise measures how much the host was disturbed during a span of time.
type Noise struct {
	stat, pressure *os.File
	buffer         [512]byte
	steal, queue   float64
	stopped        time.Time
}

// WatchNoise opens the kernel's counters. Where there are none, spans have no figures.
func WatchNoise() *Noise {
	n := &Noise{}
	n.stat, _ = os.Open("/proc/stat")
	n.pressure, _ = os.Open("/proc/pressure/cpu")
	return n
}

// Start begins a span. Straight after another, it begins where that one ended,
// since reading the counters costs a fast command a noticeable share of its time.
func (n *Noise) Start() {
	if time.Since(n.stopped) > time.Millisecond {
		n.steal, n.queue = n.stolenTicks(), n.waitedMicroseconds()
	}
}

// ticksPerSecond is USER_HZ, the unit of /proc/stat on every Linux that Go supports.
const ticksPerSecond = 100

// Stop returns the seconds since Start that the hypervisor withheld from all
// CPUs, and during which some task waited for a CPU. Either is nil if unknown.
func (n *Noise) Stop() (steal, runQueue *float64) {
	stolen, waited := n.stolenTicks(), n.waitedMicroseconds()
	if stolen >= 0 && n.steal >= 0 {
		steal = new((stolen - n.steal) / ticksPerSecond)
	}
	if waited >= 0 && n.queue >= 0 {
		runQueue = new((waited - n.queue) / 1e6)
	}
	n.steal, n.queue, n.stopped = stolen, waited, time.Now()
	return steal, runQueue
}

// Close releases the counters.
func (n *Noise) Close() {
	_ = n.stat.Close() // both are read-only, and may be nil
	_ = n.pressure.Close()
}

// "cpu user nice system idle iowait irq softirq steal ..."
func (n *Noise) stolenTicks() float64 { return n.counter(n.stat, 8) }

// "some avg10=0.00 avg60=0.00 avg300=0.00 total=12345"
func (n *Noise) waitedMicroseconds() float64 { return n.counter(n.pressure, 4) }

// counter returns a numbered field of a file's first line, or -1.
func (n *Noise) counter(file *os.File, index int) float64 {
	if file == nil {
		return -1
	}
	size, _ := file.ReadAt(n.buffer[:], 0) // a short read is expected
	line, _, _ := bytes.Cut(n.buffer[:size], []byte("\n"))
	if fields := bytes.Fields(line); index < len(fields) {
		if v, err := strconv.ParseFloat(string(bytes.TrimPrefix(fields[index], []byte("total="))), 64); err == nil {
			return v
		}
	}
	return -1
}
