// Package pace chooses how many iterations each process of a Go benchmark runs:
// as few as give the figures of `go test -bench`, and the same on every arm.
package pace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/perfnb/perfnb/runners/internal/lockstep"
	"github.com/perfnb/perfnb/runners/process"
)

// The keys of a row's settings. A count for one arm has " on ARM" added.
const (
	iterationsKey = "iterations"
	timeKey       = "time"
	reasonKey     = "lengthened for"
	siblingsKey   = "run with"
)

// To share a count, a fast arm may run for as little as 1/maxShrink of the usual
// time, and a slow one for maxStretch times as long. Arms that are further apart
// get a count each: what a count does to a figure is then small beside the gap.
const (
	maxShrink  = 5
	maxStretch = 4
)

// costly is how many times the usual time a process must take for its row to be postponed.
const costly = 3

// trialTime is what a process of a trial of turns aims at, with between an eighth and a half of the count.
const trialTime = 50 * time.Millisecond

// overshoot is how much longer than a given time package testing runs, with its
// trials and its margin.
const overshoot = 2

// Row is one benchmark on all arms.
type Row struct {
	// Name and Arms name the benchmark and the arms.
	Name string
	Arms []string
	// Time is how long a process should measure. Unless it is Fixed, it is
	// lengthened where so short a run would distort the figures.
	Time  time.Duration
	Fixed bool
	// Count, if not 0, is the user's own number of iterations.
	Count int
	// Cold may hold a run of one iteration for each arm.
	Cold []Sample
	// Run starts a process, with a value for -test.benchtime.
	Run func(ctx context.Context, arm int, benchtime string) (Sample, error)
	// WithSiblings, if not nil, is like Run, but runs the rest of the function too.
	WithSiblings func(ctx context.Context, arm int, benchtime string) (Sample, error)
	// Parallel, if not nil, starts one to learn whether it calls b.RunParallel.
	Parallel func(ctx context.Context, arm int, benchtime string) bool
	// Unhooked says that its processes cannot take turns. Layout is that of the present round, for Run.
	Unhooked bool
	Layout   int64

	settings map[string]string
	// operations holds the cost of one on each arm.
	operations []lockstep.Garbage
	// benchtimes is nil until the row is calibrated. An arm has one, or a failure.
	benchtimes []string
	failures   []error
	// wall is the mean time of a process, if that has been predicted.
	wall time.Duration
	// alike says that every arm's probes resembled the first's.
	alike bool
}

// Calibrate does the work of [runners.Suite.Calibrate]. It returns no settings
// for a row that fails on some arm, so that a later run tries again.
func (r *Row) Calibrate(ctx context.Context, stored map[string]string) (map[string]string, error) {
	if len(stored) > 0 {
		r.failures = make([]error, len(r.Arms))
		return stored, r.adopt(stored)
	}
	if r.benchtimes == nil {
		if err := r.calibrate(ctx); err != nil {
			return nil, err
		}
	}
	if slices.ContainsFunc(r.failures, func(err error) bool { return err != nil }) {
		return nil, nil
	}
	return r.settings, nil
}

func (r *Row) calibrate(ctx context.Context) error {
	r.failures = make([]error, len(r.Arms))
	if r.Count == 1 {
		return r.adopt(map[string]string{iterationsKey: "1"})
	}
	curves, timed := map[int]*curve{}, false
	r.alike = len(r.Arms) > 1
	for arm := range r.Arms {
		var err error
		c := r.follow(ctx, arm, curves[0])
		if c == nil {
			r.alike = r.alike && arm == 0
			if c, err = r.trace(ctx, arm); worthRetrying(err) {
				c, err = r.trace(ctx, arm)
			}
		}
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case err == nil && c.once && r.Count == 0:
			return r.adopt(map[string]string{iterationsKey: "1"})
		case err == nil && r.Count == 0 && r.needsSiblings(ctx, arm, c):
			// One count could not suit them all.
			return r.adopt(map[string]string{timeKey: max(r.Time, 3*time.Duration(c.cold.elapsed())).Round(time.Microsecond).String(), siblingsKey: "the rest of its function"})
		case err == nil:
			curves[arm] = c
			timed = timed || r.Count == 0 && r.parallel(ctx, arm, c)
		case errors.Is(err, errUntimed):
			timed = true
		case r.Count == 0 || errors.Is(err, ignoresNError{r.Name}):
			r.failures[arm] = err
		}
	}
	settings := r.choose(ctx, curves, timed)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return r.adopt(settings)
}

// worthRetrying reports whether a failure may be chance, and is quick to repeat.
func worthRetrying(err error) bool {
	failed, ok := errors.AsType[*process.Error](err)
	return ok && failed.ExitCode >= 0
}

// choose returns the settings that suit the arms that have curves. If timed, a
// count is to be avoided.
func (r *Row) choose(ctx context.Context, curves map[int]*curve, timed bool) map[string]string {
	if r.Count > 0 {
		return map[string]string{iterationsKey: strconv.Itoa(r.Count)}
	}
	settings := map[string]string{}
	// The slowest arm sets the count, unless another needs more.
	common, least, grows := MaxIterations, 0, false
	longest, coldest := float64(r.Time), 0.0
	for arm := range r.Arms {
		c := curves[arm]
		if c == nil {
			continue
		}
		short := c.countFor(c.target)
		need, reason := c.need()
		if need > short && (c.grows || !grows) {
			settings[reasonKey] = reason
			longest = max(longest, c.timeOf(need))
		}
		common, least, grows = min(common, short), max(least, need, short/maxShrink), grows || c.grows
		coldest = max(coldest, c.cold.elapsed())
	}
	common = max(common, least)
	switch {
	case grows: // only equal counts can be compared, however far apart the arms are
		for _, c := range curves {
			common = min(common, c.countFor(longest))
		}
	case timed || len(curves) == 0:
		if !r.Fixed && settings[reasonKey] == "" {
			longest /= overshoot
		}
		// Package testing stops at a first iteration that lasts the whole time.
		longest = max(longest, 3*coldest)
		settings[timeKey], r.wall = time.Duration(longest).Round(time.Microsecond).String(), time.Duration(overshoot*longest)
		return settings
	}
	affordable := common
	for _, c := range curves {
		affordable = min(affordable, max(c.want(), c.countFor(maxStretch*longest)))
	}
	apart := affordable < common && r.farApart(ctx, curves)
	r.wall = 0
	for arm, c := range curves {
		key, n := iterationsKey, affordable
		if apart {
			key, n = iterationsKey+" on "+r.Arms[arm], c.want()
		}
		settings[key] = strconv.Itoa(n)
		r.wall += (c.last().Usage.Wall + time.Duration(c.timeOf(n)-c.last().elapsed())) / time.Duration(len(curves))
	}
	return settings
}

func (r *Row) adopt(settings map[string]string) error {
	benchtimes := make([]string, len(r.Arms))
	for arm, name := range r.Arms {
		if n, _ := strconv.Atoi(cmp.Or(settings[iterationsKey+" on "+name], settings[iterationsKey])); n > 0 {
			benchtimes[arm] = strconv.Itoa(n) + "x"
		} else if d, _ := time.ParseDuration(settings[timeKey]); d > 0 {
			benchtimes[arm] = d.String()
		} else if r.failures[arm] == nil {
			return fmt.Errorf("the stored settings of %s give no iterations for %s; measure anew with --repeat", r.Name, name)
		}
	}
	r.settings, r.benchtimes = settings, benchtimes
	return nil
}

// Measure runs one process, after calibrating the row if that has not been done.
func (r *Row) Measure(ctx context.Context, arm int) (Sample, error) {
	if _, err := r.Calibrate(ctx, nil); err != nil {
		return Sample{}, err
	}
	if err := r.failures[arm]; err != nil {
		if worthRetrying(err) {
			r.benchtimes = nil // whoever asks again wants a fresh try
		}
		return Sample{}, err
	}
	run := r.Run
	if r.settings[siblingsKey] != "" && r.WithSiblings != nil {
		run = r.WithSiblings
	}
	benchtime := r.benchtimes[arm]
	if seat := lockstep.SeatOf(ctx); seat != nil && seat.Trial {
		benchtime = fraction(benchtime, min(max(2, int(r.wall/trialTime)), 8))
	}
	s, err := run(ctx, arm, benchtime)
	r.note(arm, s)
	s.dropRuntimeBytes()
	if err == nil && s.N == 1 && s.elapsed() > 0 && r.settings[siblingsKey] == "" && !strings.HasSuffix(r.benchtimes[arm], "x") {
		err = fmt.Errorf("the first iteration of %s used up the time of its process; raise --benchtime", r.Name)
	}
	return s, err
}

// CanWait does the work of [runners.Suite.Postpone].
func (r *Row) CanWait() bool { return r.alike && r.wall > costly*r.Time }

// Expected estimates how long a process takes, without running any.
func (r *Row) Expected() time.Duration {
	if r.wall > 0 || len(r.Cold) == 0 {
		return cmp.Or(r.wall, r.Time)
	}
	slowest := slices.MaxFunc(r.Cold, func(a, b Sample) int { return cmp.Compare(a.Usage.Wall, b.Usage.Wall) })
	return slowest.Usage.Wall + max(r.Time, time.Duration(slowest.elapsed()))
}
