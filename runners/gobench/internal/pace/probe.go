package pace

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/runners/process"
)

// parallelOverhead, in ns, is the most that b.RunParallel adds to an iteration
// when it is given a count. It sizes its batches by the previous run, which is
// then a single iteration, so its goroutines contend for every few.
const parallelOverhead = 50

// clearGrowth is a factor by which no drift of the host slows an iteration.
const clearGrowth = 4

// stallFactor is how much slower than an earlier run's a probe's iterations may be before it is repeated.
const stallFactor = 2

// alikeFactor is how far apart the host's noise can put two probes of the same code.
const alikeFactor = 1.5

// runtimeBytes is more than a whole process allocates without its operations doing so:
// starting a thread takes the runtime 5 KiB.
const runtimeBytes = 16 << 10

// errUntimed is for a benchmark that reports no ns/op, by which to count.
var errUntimed = errors.New("no time is reported")

// ignoresNError is for a benchmark whose time does not depend on its iterations.
type ignoresNError struct{ name string }

func (e ignoresNError) Error() string {
	return e.name + " ignores b.N, so it has no time for an operation; repeat its work in `for b.Loop()`, or leave it out with --exclude"
}

func (r *Row) probe(ctx context.Context, arm, n int) (Sample, error) {
	s, err := r.Run(ctx, arm, strconv.Itoa(n)+"x")
	if r.note(arm, s); err == nil && s.elapsed() <= 0 {
		err = errUntimed
	}
	return s, err
}

// steadyProbe runs the next probe of a curve, and once more if its iterations took far longer than
// an earlier run's did. One stall of the host would otherwise leave a row a few cold iterations.
func (r *Row) steadyProbe(ctx context.Context, arm, n int, c *curve) (Sample, error) {
	s, err := r.probe(ctx, arm, n)
	stalled := func(earlier Sample) bool { return s.PerOp("ns/op") > stallFactor*earlier.PerOp("ns/op") }
	if err != nil || c.grows || !stalled(c.cold) && !slices.ContainsFunc(c.probes, stalled) {
		return s, err
	}
	again, err := r.probe(ctx, arm, n)
	if again.elapsed() < s.elapsed() {
		s = again
	}
	return s, err
}

// trace runs ever longer probes on an arm, until the right count can be predicted.
func (r *Row) trace(ctx context.Context, arm int) (*curve, error) {
	c := &curve{target: float64(r.Time), fixed: r.Fixed}
	var err error
	if arm < len(r.Cold) && r.Cold[arm].elapsed() > 0 {
		c.cold = r.Cold[arm]
	} else if c.cold, err = r.probe(ctx, arm, 1); err != nil {
		return nil, err
	}
	for n := c.next(); n > 0; n = c.next() {
		s, err := r.steadyProbe(ctx, arm, n, c)
		if err != nil {
			return nil, err
		}
		c.probes = append(c.probes, s)
		if cold := c.cold.elapsed(); len(c.probes) == 1 && min(cold, s.elapsed()) >= float64(time.Second) && s.elapsed() < 1.5*cold {
			c.once = true
			return c, nil
		}
		if s.N != n { // it sets b.N itself, so no probe would get any longer
			return nil, ignoresNError{r.Name}
		}
		if c.untimed() > max(c.target/2, s.elapsed()) { // unless the host stalled
			if s, err = r.probe(ctx, arm, n); err != nil {
				return nil, err
			}
			c.keepFaster(s)
		}
		if !c.grows {
			if c.grows, err = r.confirmGrowth(ctx, arm, c); err != nil {
				return nil, err
			}
		}
	}
	if c.ignoresN() {
		return nil, ignoresNError{r.Name}
	}
	return c, nil
}

// follow repeats the longest probe of the base on another arm. If that and the cold run are like
// the base's, so is the curve between them, which it returns. Otherwise the arm must be traced.
func (r *Row) follow(ctx context.Context, arm int, base *curve) *curve {
	if base == nil || base.grows || base.once || len(r.Cold) <= arm {
		return nil
	}
	like := func(a, b, slack float64) bool { return max(a, b) <= alikeFactor*min(a, b)+slack }
	cold, last := r.Cold[arm], base.last()
	if cold.elapsed() <= 0 || !like(cold.elapsed(), base.cold.elapsed(), base.target/100) || !like(cold.PerOp("B/op"), base.cold.PerOp("B/op"), runtimeBytes) {
		return nil
	}
	// A benchmark that became far slower must not be given the base's count.
	limited, cancel := context.WithTimeout(ctx, 2*last.Usage.Wall+r.Time)
	defer cancel()
	s, err := r.probe(limited, arm, last.N)
	if err != nil || s.N != last.N || !like(s.elapsed(), last.elapsed(), 0) || !like(float64(s.Usage.Wall), float64(last.Usage.Wall), 0) ||
		!like(s.PerOp("B/op"), last.PerOp("B/op"), bytesSlack) || !like(float64(s.Usage.PeakMemory), float64(last.Usage.PeakMemory), 0) {
		return nil
	}
	c := *base
	c.cold = cold
	return &c
}

// confirmGrowth reports whether the last probe's iterations are slower than an
// earlier one's. The host's speed drifts, so fresh pairs of runs must agree.
func (r *Row) confirmGrowth(ctx context.Context, arm int, c *curve) (bool, error) {
	excess := growth(c.earlier(), c.last())
	for try := 0; try < 2 && excess > 0; try++ {
		long, err := r.probe(ctx, arm, c.last().N)
		if err != nil {
			return false, err
		}
		short, err := r.probe(ctx, arm, c.earlier().N)
		if err != nil {
			return false, err
		}
		excess = min(excess, growth(short, long))
		c.keepFaster(long)
		if long.busy() > clearGrowth*short.PerOp("ns/op") {
			break
		}
	}
	return excess > parallelOverhead || excess > 0 && !r.parallel(ctx, arm, c), nil
}

// farApart reports whether one count, that of the slowest arm, shows another to be
// at least twice as fast. Curves can mislead where iterations get cheaper as they go.
func (r *Row) farApart(ctx context.Context, curves map[int]*curve) bool {
	n := MaxIterations
	for _, c := range curves {
		n = min(n, c.want())
	}
	var times []float64
	for arm := range curves {
		best := math.Inf(1)
		for range 2 {
			s, err := r.probe(ctx, arm, n)
			if err != nil {
				return false
			}
			best = min(best, s.elapsed())
		}
		times = append(times, best)
	}
	return slices.Max(times) > 2*slices.Min(times)
}

// parallel reports whether a count would distort the time of b.RunParallel.
func (r *Row) parallel(ctx context.Context, arm int, c *curve) bool {
	_, each := c.line()
	return r.Parallel != nil && each < 40*parallelOverhead && r.Parallel(ctx, arm, fmt.Sprint(c.countFor(millisecond), "x"))
}

// needsSiblings reports whether a sub-benchmark does much less work alone than
// after the others of its function, as a decoder does whose input they make. Each
// way is run again before that is believed, since a single iteration is noisy.
func (r *Row) needsSiblings(ctx context.Context, arm int, c *curve) bool {
	const factor, minCost = 3, 0.2 * millisecond
	if r.WithSiblings == nil || c.cold.elapsed() < minCost || c.cold.elapsed() < factor*c.probes[0].PerOp("ns/op") {
		return false
	}
	alone, together := 0.0, c.cold.elapsed()
	for range 2 {
		s, err := r.probe(ctx, arm, 1)
		if alone = max(alone, s.elapsed()); err != nil || together < factor*alone {
			return false
		}
		if s, err = r.WithSiblings(ctx, arm, "1x"); err != nil {
			return false
		}
		together = min(together, s.elapsed())
	}
	return together >= factor*alone
}

// Sample is what one process measured.
type Sample struct {
	// N is the number of iterations.
	N        int
	Readings []measure.Reading
	Usage    process.Usage
}

// PerOp returns the reading in a unit, or 0 if there is none.
func (s Sample) PerOp(unit string) float64 {
	for _, r := range s.Readings {
		if r.Metric.Unit == unit {
			return r.Values[0]
		}
	}
	return 0
}

// elapsed is the timed part of the process, in ns.
func (s Sample) elapsed() float64 { return s.PerOp("ns/op") * float64(s.N) }

// busy is the time of an operation in ns, less any that the host certainly gave
// to other processes.
func (s Sample) busy() float64 {
	return min(s.elapsed(), float64(s.Usage.User+s.Usage.System)) / float64(s.N)
}

const millisecond = float64(time.Millisecond)

// dropRuntimeBytes counts the runtime's own bytes as nothing. `go test` spreads them over
// ten times as many operations.
func (s Sample) dropRuntimeBytes() {
	for _, r := range s.Readings {
		if r.Metric.Unit == "B/op" && s.PerOp("allocs/op") == 0 && r.Values[0]*float64(s.N) < runtimeBytes {
			r.Values[0] = 0
		}
	}
}
