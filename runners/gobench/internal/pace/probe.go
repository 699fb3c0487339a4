package pace

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
)

// parallelOverhead, in ns, is the most that b.RunParallel adds to an iteration
// when it is given a count. It sizes its batches by the previous run, which is
// then a single iteration, so its goroutines contend for every few.
const parallelOverhead = 50

// clearGrowth is a factor by which no drift of the host slows an iteration.
const clearGrowth = 4

// errUntimed is for a benchmark that reports no ns/op, by which to count.
var errUntimed = errors.New("no time is reported")

// ignoresNError is for a benchmark whose time does not depend on its iterations.
type ignoresNError struct{ name string }

func (e ignoresNError) Error() string {
	return e.name + " ignores b.N, so it has no time for an operation; repeat its work in `for b.Loop()`, or leave it out with --exclude"
}

// trace runs ever longer probes on an arm, until the right count can be predicted.
func (r *Row) trace(ctx context.Context, arm int) (*curve, error) {
	run := func(n int) (Sample, error) {
		s, err := r.Run(ctx, arm, strconv.Itoa(n)+"x")
		if err == nil && s.elapsed() <= 0 {
			err = errUntimed
		}
		return s, err
	}
	c := &curve{target: float64(r.Time), fixed: r.Fixed}
	var err error
	if arm < len(r.Cold) && r.Cold[arm].elapsed() > 0 {
		c.cold = r.Cold[arm]
	} else if c.cold, err = run(1); err != nil {
		return nil, err
	}
	for n := c.next(); n > 0; n = c.next() {
		s, err := run(n)
		if err != nil {
			return nil, err
		}
		c.probes = append(c.probes, s)
		if c.grows {
			continue
		}
		// The host's speed drifts, so growth must show again in fresh pairs of runs.
		excess := growth(c.earlier(), s)
		for try := 0; try < 2 && excess > 0; try++ {
			long, err := run(n)
			if err != nil {
				return nil, err
			}
			short, err := run(c.earlier().N)
			if err != nil {
				return nil, err
			}
			if excess = min(excess, growth(short, long)); long.elapsed() < c.last().elapsed() {
				c.probes[len(c.probes)-1] = long
			}
			if long.busy() > clearGrowth*short.PerOp("ns/op") {
				break
			}
		}
		c.grows = excess > parallelOverhead || excess > 0 && !r.parallel(ctx, arm, c)
	}
	if c.ignoresN() {
		return nil, ignoresNError{r.Name}
	}
	return c, nil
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
			s, err := r.Run(ctx, arm, strconv.Itoa(n)+"x")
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
