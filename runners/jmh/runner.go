package jmh

import (
	"context"
	"slices"
	"time"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/runners"
	"github.com/perfnb/perfnb/runners/internal/jmhresult"
)

const (
	// startTime is roughly what a fork takes outside its iterations.
	startTime = 500 * time.Millisecond
	// trialTime is the one measured iteration of a trial.
	trialTime = 50 * time.Millisecond
)

// runner runs the forks of a built suite.
type runner struct {
	harness Harness
	host    *host
	arms    []*arm
	rows    []row
	// suite receives the warnings that forks give rise to.
	suite *runners.Suite
	say   func(message string)
	// thorough rules out brief forks.
	thorough bool
	// reportedStrays identifies what reportStray has reported.
	reportedStrays []string
}

// request returns a row's timed fork on an arm, which reports in the base's unit.
func (r *runner) request(row, arm int) request {
	made := request{benchmark: r.rows[row].on[arm], onStray: func(message string) { r.reportStray(row, arm, message) }}
	made.Unit = r.rows[row].on[0].Unit
	if r.rows[row].strays {
		made.flags = promptExit
	}
	return made
}

// trial returns the shortest fork that runs a row. Its result is not read.
func (r *runner) trial(row, arm int) request {
	made := r.request(row, arm)
	made.Warmups, made.Iterations, made.IterationTime, made.flags = 0, 1, min(made.IterationTime, trialTime), promptExit
	return made
}

// measure implements [runners.Suite.Measure].
func (r *runner) measure(ctx context.Context, row, arm int) ([]runners.Reading, error) {
	request := r.request(row, arm)
	if err := r.host.fork(ctx, r.arms[arm], request); err != nil {
		if r.harness.blame != nil {
			err = r.harness.blame(arm, err)
		}
		return nil, err
	}
	readings, err := readFork(r.host.out, request.benchmark)
	if slices.ContainsFunc(readings, func(r runners.Reading) bool { return r.Censored }) {
		r.warn(jmhresult.OverheadWarning(nil))
	}
	return slices.DeleteFunc(readings, func(reading runners.Reading) bool {
		return r.harness.allocationOnly && jmhresult.IsCollectorDetail(reading.Metric.Name)
	}), err
}

// expected implements [runners.Suite.Expected], as the mean over the arms.
func (r *runner) expected(row int) time.Duration {
	var total time.Duration
	for _, b := range r.rows[row].on {
		total += startTime + b.duration()
	}
	return total / time.Duration(len(r.arms))
}

// warn adds a warning to the suite, unless it has that one.
func (r *runner) warn(w measure.Warning) {
	r.suite.Warnings = measure.AddWarnings(r.suite.Warnings, w)
}
