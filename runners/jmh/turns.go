package jmh

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/perfnb/perfnb/runners"
	"github.com/perfnb/perfnb/runners/internal/lockstep"
)

// watchingFlag matches the JVM flags of tools that sample or record by the clock.
var watchingFlag = regexp.MustCompile(`StartFlightRecording|-agentpath|-agentlib`)

// fit implements [runners.Suite.Turns].
func (r *runner) fit(_ context.Context, index int) lockstep.Fit {
	row := r.rows[index]
	fit := lockstep.Fit{Operation: slices.Max(append(row.calls, 0)), Lead: row.on[0].lead()}
	for arm, b := range row.on {
		switch {
		case b.Mode != "thrpt" && b.Mode != "avgt":
			fit.Obstacle = "JMH times its calls one by one"
		case r.harness.profiled || watchingFlag.MatchString(b.Settings+strings.Join(r.arms[arm].Flags, " ")):
			fit.Obstacle = "a profiler watches it by the clock, which goes on in another arm's turn"
		case b.Iterations != row.on[0].Iterations || b.IterationTime != row.on[0].IterationTime:
			fit.Obstacle = "its arms have different iterations"
		case b.IterationTime < 4*lockstep.MaxTurn:
			fit.Obstacle = "its iterations are too short for turns"
		}
	}
	return fit
}

// lead implements [lockstep.Fit.Lead]. All of a fork's iterations have one length, and a trial's are brief.
func (p plan) lead() int {
	if p.IterationTime > briefPlan.IterationTime {
		return 0
	}
	return p.Iterations
}

// slowestMember returns the cost of an operation of a group's slowest method, or 0.
func (b benchmark) slowestMember(readings []runners.Reading) (slowest float64) {
	for _, reading := range readings {
		if !reading.Metric.Primary && reading.Metric.Unit == readings[0].Metric.Unit && reading.Counts == nil {
			slowest = max(slowest, slices.Min(b.costs(reading.Values)))
		}
	}
	return slowest
}

// noteCall keeps the time of a call on an arm, from the cost of an operation in its latest fork.
func (r *row) noteCall(arm int, cost float64) {
	if r.calls == nil {
		r.calls = make([]time.Duration, len(r.on))
	}
	r.calls[arm] = time.Duration(min(cost*float64(r.on[arm].Operations)*float64(timeUnits[r.on[0].Unit]), float64(time.Hour)))
}

// seat gives a timed fork its place in a round, if it has one.
func (h *host) seat(r *request, seat *lockstep.Seat) {
	if seat == nil {
		return
	}
	r.flags = append(slices.Clip(r.flags), "-Xbootclasspath/a:"+h.boot, "-Dperfnb.seat="+seat.Dir)
	if seat.Trial {
		r.Iterations, r.IterationTime = r.lead()+len(lockstep.TrialStages), min(r.IterationTime, briefPlan.IterationTime)
	}
	r.IterationTime = seat.Stretch(r.IterationTime)
}
