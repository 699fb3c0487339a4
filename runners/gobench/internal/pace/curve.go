package pace

import (
	"math"
	"slices"
	"time"
)

const (
	// MaxIterations is where package testing gives up on reaching its time.
	MaxIterations = 1_000_000_000
	// maxStep is the largest factor between two probes, as in package testing.
	maxStep = 100
	// fullTime, in ns, is a typical run of `go test`, which aims at 1.2 s and
	// accepts 1 s. No process is lengthened beyond it.
	fullTime = 1100 * millisecond
	// tolerance is the share of a figure that may be due to the setup.
	tolerance = 0.1
	// bytesSlack spares the many benchmarks whose only allocations fill a pool.
	bytesSlack = 16
	// minTime, in ns, is well under one cycle of any processor.
	minTime = 0.05
	// minRise is how far the time must rise above the smallest probe's before it
	// is put down to the loop, and not to noise in the setup.
	minRise = 2.5
	// maxUntimed bounds the work that is done with the timer stopped, as a
	// multiple of the timed work that is asked for.
	maxUntimed = 5
	// largeHeap, in bytes, is well above what garbage alone makes resident.
	largeHeap = 48 << 20
	// minCollections keeps one collection more or less to a tenth of their cost.
	minCollections = 10
)

// curve is the time of a benchmark on one arm, as a function of its iterations.
type curve struct {
	// target is the usual time of a process, in ns. If fixed, the user chose it.
	target float64
	fixed  bool
	// cold is a single iteration, which includes whatever is done on first use.
	// The probes follow such an iteration in their process, and their counts rise.
	cold   Sample
	probes []Sample
	// grows says that an iteration takes longer when there are more of them.
	grows bool
	// once says that a single iteration fills the second of `go test`, which then
	// reports it, and that two take no longer.
	once bool
}

func (c *curve) last() Sample { return c.probes[len(c.probes)-1] }

// keepFaster takes in a repeat of the last probe. Noise only slows a run down.
func (c *curve) keepFaster(repeat Sample) {
	if repeat.Usage.Wall < c.last().Usage.Wall {
		c.probes[len(c.probes)-1] = repeat
	}
}

// earlier returns the latest probe that is much smaller than the last.
func (c *curve) earlier() Sample {
	for _, s := range slices.Backward(c.probes) {
		if s.N <= c.last().N/4 {
			return s
		}
	}
	return c.probes[0]
}

// floor is the least time that a run has taken, which bounds the timed setup.
func (c *curve) floor() float64 { return min(c.cold.elapsed(), c.probes[0].elapsed()) }

// rising reports whether the iterations are known to take most of the time.
// Where one takes as long as `go test` runs, two are evidence enough.
func (c *curve) rising() bool {
	last := c.last()
	return last.elapsed() >= minRise*c.floor() || last.PerOp("ns/op") >= max(float64(time.Second), 0.8*c.cold.elapsed())
}

// ignoresN reports whether the largest count takes no longer than the smallest.
// The bound in ns is for runs too short to compare; an empty loop takes 200 ms.
func (c *curve) ignoresN() bool {
	return c.last().N >= MaxIterations && (!c.rising() || c.last().elapsed() < 10*millisecond)
}

// line returns the timed setup and the time of an iteration, in ns. The setup is
// understated, so that noise in slow iterations is not taken for it.
func (c *curve) line() (setup, each float64) {
	const noise = 1.25
	first, last := c.probes[0], c.last()
	if last.N == first.N || last.elapsed() <= first.elapsed() {
		return 0, last.PerOp("ns/op")
	}
	each = (last.elapsed() - first.elapsed()) / float64(last.N-first.N)
	setup = max(0, min(c.cold.elapsed()-noise*each, first.elapsed()-noise*each*float64(first.N)))
	return setup, (last.elapsed() - setup) / float64(last.N)
}

// exponent is the power of the count to which a growing time is proportional.
func (c *curve) exponent() float64 {
	from, to := c.earlier(), c.last()
	if to.N == from.N {
		return 1
	}
	return max(1, math.Log(to.elapsed()/from.elapsed())/math.Log(float64(to.N)/float64(from.N)))
}

// timeOf predicts the timed part of a run, in ns.
func (c *curve) timeOf(n int) float64 {
	if last := c.last(); c.grows {
		return last.elapsed() * math.Pow(float64(n)/float64(last.N), c.exponent())
	}
	setup, each := c.line()
	return setup + each*float64(n)
}

// untimed returns the ns that the last probe's iterations spent with the timer
// stopped. Twice the first probe allows for noise in starting the process.
func (c *curve) untimed() float64 {
	if last := c.last(); last.N > maxStep {
		return float64(last.Usage.Wall-2*c.probes[0].Usage.Wall) - last.elapsed()
	}
	return 0
}

// countFor predicts the iterations that take a time, in ns. The loop gets no less
// time than the setup, which would otherwise hide a change in it.
func (c *curve) countFor(goal float64) int {
	last := c.last()
	setup, each := c.line()
	n := max(goal-setup, setup) / each
	if c.grows {
		n = float64(last.N) * math.Pow(goal/last.elapsed(), 1/c.exponent())
	}
	if untimed := c.untimed(); untimed > 0 {
		n = min(n, float64(last.N)*maxUntimed*goal/untimed)
	}
	// A single iteration is the cold one, so it is used only where `go test` uses it.
	if each >= float64(time.Second) && c.cold.elapsed() < 1.5*each {
		return max(1, count(n))
	}
	return max(2, count(n))
}

func count(n float64) int { return int(min(math.Round(n), MaxIterations)) }

// need returns the fewest iterations that give the figures of `go test`, and what
// would distort a shorter run.
func (c *curve) need() (n int, reason string) {
	if c.fixed {
		return 0, ""
	}
	full := c.countFor(fullTime)
	if c.grows {
		return full, "a cost that grows with b.N"
	}
	require := func(least float64, why string) {
		if least := min(count(least), full); least > n {
			n, reason = least, why
		}
	}
	setup, each := c.line()
	require(setup/(tolerance*each), "timed setup")
	from, to := c.earlier(), c.last()
	for unit, slack := range map[string]float64{"B/op": bytesSlack, "allocs/op": 1} {
		if to.N > from.N {
			once := (from.PerOp(unit) - to.PerOp(unit)) / (1/float64(from.N) - 1/float64(to.N))
			require(once/max(tolerance*(to.PerOp(unit)-once/float64(to.N)), slack), "timed setup")
		}
	}
	if peak := float64(to.Usage.PeakMemory); peak >= largeHeap && to.PerOp("B/op") > 0 {
		// At the default GOGC, half of the heap is room for garbage. If `go test`
		// would not come near to filling it, a longer run sees nothing new.
		if cycle := peak / 2 / to.PerOp("B/op"); cycle < 2*float64(full) {
			require(minCollections*cycle, "a large heap")
		}
	}
	return n, reason
}

// want returns the iterations that suit this arm alone.
func (c *curve) want() int {
	need, _ := c.need()
	return max(need, c.countFor(c.target))
}

// growth returns by how many ns an iteration of a long run is slower than one of a
// short run, beyond what noise and caches explain. It is negative if by none.
func growth(short, long Sample) float64 {
	if long.N < 3*short.N || long.elapsed() < 10*millisecond {
		return -1
	}
	factor := 1.6
	if short.elapsed() < 2*millisecond {
		factor = 3 // so short a run sees no collection
	}
	return long.busy() - factor*short.PerOp("ns/op")
}

// warming reports whether the bytes of an operation are still falling with the
// count, in which case its time may be too.
func (c *curve) warming() bool {
	return c.earlier().PerOp("B/op") > (1+tolerance)*c.last().PerOp("B/op")+bytesSlack
}

// next returns the count of the next probe, or 0 if enough is known.
func (c *curve) next() int {
	if len(c.probes) == 0 {
		return min(max(2, count(c.target/100/c.cold.elapsed())), maxStep)
	}
	last := c.last()
	if last.N >= MaxIterations {
		return 0
	}
	n := float64(last.N)
	// Were all of the time the loop's, this factor would make it a short probe.
	toShort := min(c.target/30/last.elapsed(), maxStep)
	if last.PerOp("ns/op") < minTime && c.untimed() < c.target {
		return count(n * maxStep) // only the largest count can tell if it ignores b.N
	}
	if !c.rising() {
		// Once the count has been raised to little effect, it can be raised boldly.
		factor := max(3, toShort)
		if len(c.probes) > 1 && last.elapsed() < 1.5*c.floor() {
			factor = max(16, 3*c.target/last.elapsed())
		}
		return count(n * min(factor, maxStep))
	}
	// A line can be drawn further than a curve, or than a rise that may yet be noise.
	want := float64(c.want())
	aim := max(0.3*float64(c.countFor(c.target)), want/8)
	if c.grows || last.elapsed() < 2*minRise*c.floor() {
		aim = 0.6 * want
	} else if c.warming() && last.PerOp("B/op") > 10*bytesSlack {
		aim = max(aim, float64(c.countFor(c.target)))
	}
	switch {
	case 1.7*n >= aim:
		return 0
	case toShort > 3:
		return count(min(n*toShort, aim))
	}
	return count(min(n*maxStep, aim))
}
