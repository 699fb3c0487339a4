package jmh

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/lists"
	"github.com/perfnb/perfnb/runners"
	"github.com/perfnb/perfnb/runners/internal/jmhresult"
	"github.com/perfnb/perfnb/runners/internal/lockstep"
	"github.com/perfnb/perfnb/runners/internal/observe"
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
	request, seat := r.request(row, arm), lockstep.SeatOf(ctx)
	request.flags = slices.Concat(request.flags, r.rows[row].layout)
	usual := request.Iterations
	if seat != nil && seat.Trial {
		usual = request.lead()
	}
	r.host.seat(&request, seat)
	if err := r.host.fork(ctx, r.arms[arm], request); err != nil {
		if r.harness.blame != nil {
			err = r.harness.blame(arm, err)
		}
		return nil, err
	}
	readings, err := readFork(r.host.out, request.benchmark)
	for _, reading := range readings {
		if reading.Metric.Primary {
			r.rows[row].noteCall(arm, max(slices.Min(request.costs(reading.Values)), request.slowestMember(readings)))
		}
		if curves := r.rows[row].curves; curves != nil && reading.Metric.Primary && reading.Counts == nil && len(reading.Values) == request.Iterations && usual > 0 {
			curves[arm] = request.costs(slices.Concat(reading.Warmup, reading.Values[:usual]))
		}
	}
	if slices.ContainsFunc(readings, func(r runners.Reading) bool { return r.Censored }) {
		r.warn(jmhresult.OverheadWarning(nil))
	}
	return slices.DeleteFunc(readings, func(reading runners.Reading) bool {
		return r.harness.allocationOnly && jmhresult.IsCollectorDetail(reading.Metric.Name)
	}), err
}

// observer returns the [runners.Suite.Observe] of the forks.
func (r *runner) observer(trees *runners.Trees) func(context.Context, []int, bool) (*observe.Inputs, error) {
	var roots []string
	if trees != nil {
		roots = trees.Roots
	}
	return observe.Trial(lists.Map(r.arms, func(a *arm) string { return a.Dir }), roots, func(ctx context.Context, row int) {
		for arm, a := range r.arms {
			_ = r.host.fork(ctx, a, r.trial(row, arm))
		}
	})
}

// expected implements [runners.Suite.Expected], as the mean over the arms.
func (r *runner) expected(row int) time.Duration {
	return startTime + lists.Sum(r.rows[row].on, benchmark.duration)/time.Duration(len(r.arms))
}

// warn adds a warning to the suite, unless it has that one.
func (r *runner) warn(w measure.Warning) {
	r.suite.Warnings = lists.AddNew(r.suite.Warnings, w)
}

// promptExit makes JMH halt a fork one second after its last iteration, rather
// than thirty. That would also cut short a shutdown hook, such as the one that
// writes a recording, so a timed fork gets it only if the row has stray threads,
// which keep the hooks from running anyway.
var promptExit = []string{"-Djmh.shutdownTimeout=1", "-Djmh.shutdownTimeout.step=1"}

// threadLine matches Thread.toString: an id from JDK 19, then the name, the
// priority and the group.
var threadLine = regexp.MustCompile(`(?m)^Thread\[(?:#\d+,)?(.*),\d+,.*\]$`)

// reportStray tells the user that a fork does not exit, once for each benchmark
// class. Given JMH's message about stray threads, it spares the row's later forks
// the wait. Without one a shutdown hook is at work, and is left to finish.
func (r *runner) reportStray(row, arm int, message string) {
	cause, outcome, remedy := "a shutdown hook was still running", "Each fork waits up to 30 s for it.", "Shorten the hook."
	if message != "" {
		r.rows[row].strays = true
		cause, outcome = "stray threads were running"+threadNames(message), "Such a fork is halted after a second."
		remedy = "Stop the threads in a @TearDown method, or make them daemons."
	}
	id := r.rows[row].id
	key := id.Name[:strings.LastIndex(id.Name, ".")+1] + outcome
	if slices.Contains(r.reportedStrays, key) {
		return
	}
	r.reportedStrays = append(r.reportedStrays, key)
	text := fmt.Sprintf("JMH had finished %s on %s, but the forked VM did not exit: %s", shortName(id), r.arms[arm].Name, cause)
	r.say(text)
	r.warn(measure.Warning{Code: "jmh-stray-threads", Message: text + ". " + outcome, Remedy: remedy})
}

// threadNames lists the threads of JMH's message in parentheses, if it has any.
func threadNames(message string) string {
	var names []string
	for _, match := range threadLine.FindAllStringSubmatch(message, -1) {
		if match[1] != "DestroyJavaVM" { // the JVM's own, which waits for the others
			names = append(names, match[1])
		}
	}
	if len(names) == 0 {
		return ""
	}
	slices.Sort(names)
	return " (" + report.List(names, namesShown) + ")"
}
