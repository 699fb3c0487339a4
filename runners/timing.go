package runners

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"syscall"
	"time"

	"github.com/perfnb/perfnb/analysis/compare"
	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/analysis/verdict"
	"github.com/perfnb/perfnb/internal/host"
	"github.com/perfnb/perfnb/internal/journal"
	"github.com/perfnb/perfnb/runners/internal/presence"
	"github.com/perfnb/perfnb/runners/internal/rounds"
	"github.com/perfnb/perfnb/runners/process"
)

// progressEvery keeps reports of progress from taking a fast experiment's time.
const progressEvery = 250 * time.Millisecond

// signalGrace is how long a process's failure waits to prove an interruption. A
// shutdown or a job scheduler signals every process, and ours may hear of it last.
const signalGrace = 100 * time.Millisecond

// Iterations of a ruler in one round: few to watch the host, more when a
// hypothesis needs it precise.
const watchingRuler, namedRuler = 3, 25

// timing connects the scheduler to the harness, the host, the store and the user.
type timing struct {
	*run
	set       *measure.Set
	judge     *verdict.Judge
	named     []int
	inSuite   []int
	scheduler *rounds.Scheduler
	writer    *journal.Writer
	noise     *host.Noise
	reported  time.Time
	// calibrated marks the rows whose settings the harness has.
	calibrated map[int]bool
	// failures counts the processes that failed, by row and then by arm.
	failures map[int][]int
	// failed is set once a process has failed, as opposed to being interrupted.
	failed bool
	// unsaved is set once a round could not be stored.
	unsaved bool
}

// measureRounds runs the scheduler. The attempt is nil if there is no store.
func (r *run) measureRounds(ctx context.Context, set *measure.Set, judge *verdict.Judge, attempt *journal.Attempt) (err error) {
	t := &timing{run: r, set: set, judge: judge, inSuite: r.suiteRows(set), noise: host.WatchNoise()}
	defer t.noise.Close()
	t.named, _ = judge.Rows()
	if attempt != nil {
		set.Design.Stopped = ""
		if err := attempt.SaveHeader(); err != nil {
			return err
		}
		if t.writer, err = attempt.Append(); err != nil {
			return err
		}
		defer func() {
			// A disk that failed a round will fail this too, which need not be said twice.
			if failure := t.writer.Close(); !t.unsaved {
				err = errors.Join(err, failure)
			}
		}()
	}
	ctx, t.calibrated, t.failures = process.Pin(ctx, r.Pin), map[int]bool{}, map[int][]int{}
	for i, row := range set.Rows {
		if row.Settings != nil && row.Measurable() {
			if err := t.calibrate(ctx, i); err != nil {
				return err
			}
		}
	}
	r.say("measuring")
	start := time.Now()
	t.scheduler = &rounds.Scheduler{
		Set: set, Judge: judge, Plan: r.plan, Measure: t.measure, Finished: t.finished,
		Elapsed: func() time.Duration { return time.Since(start) }, TooShort: t.tooShort,
	}
	err = t.scheduler.Run(ctx)
	if t.failed {
		set.Design.Stopped = measure.Failed
	}
	return err
}

func (t *timing) tooShort(budget, needed time.Duration) {
	t.say(fmt.Sprintf("at this host's noise, settling every row would take %s (--budget %s), and the budget is %s; the worst-looking rows come first",
		report.Time(needed), report.Budget(needed), budget.Round(time.Second)))
}

// calibrate has the harness choose a row's settings, or adopt the stored ones.
func (t *timing) calibrate(ctx context.Context, index int) (err error) {
	row := &t.set.Rows[index]
	if t.calibrated[index] || row.Ruler || t.suite.Calibrate == nil {
		return nil
	}
	t.calibrated[index] = true
	if row.Settings, err = t.suite.Calibrate(ctx, t.inSuite[index], row.Settings); err != nil {
		return fmt.Errorf("%s: %w", row.ID, err)
	}
	return nil
}

// warn adds the warnings that the set lacks.
func (t *timing) warn(warnings ...measure.Warning) {
	for _, warning := range warnings {
		if !slices.Contains(t.set.Warnings, warning) {
			t.set.Warnings = append(t.set.Warnings, warning)
		}
	}
}

// measure gives the scheduler one process. If a discovered benchmark fails, its
// row is omitted, unless it is only as unreliable as it was before the change.
func (t *timing) measure(ctx context.Context, row, arm int) (journal.Process, error) {
	if err := t.calibrate(ctx, row); err != nil {
		return journal.Process{}, err
	}
	own, name := &t.set.Rows[row], t.set.Arms[arm].Name
	for failures := 1; ; failures++ {
		p, err := t.runProcess(ctx, row, arm)
		t.warn(t.suite.Warnings...) // a harness may add some as it goes
		if ctx.Err() != nil {
			return p, ctx.Err()
		}
		full := errors.Is(err, syscall.ENOSPC) // a full disk says nothing about the code
		if err == nil || full || own.Ruler || !t.suite.Discovered || errors.Is(err, presence.ErrChanged) {
			if err = cmp.Or(err, checkReadings(own, name, p.Readings)); err != nil {
				t.failed = !full
				err = fmt.Errorf("%s on %s: %w", own.ID, name, err)
			}
			return p, err
		}
		if failures == maxTries {
			own.Omission = unreliable(&measure.Omission{Detail: "fails on " + name, Output: err.Error()})
		} else if own.Omission, err = t.diagnose(ctx, row, arm, err); err != nil {
			return p, err
		}
		if own.Omission == nil {
			continue
		}
		if t.writer != nil {
			return p, cmp.Or(t.writer.SaveHeader(), rounds.ErrOmitted)
		}
		return p, rounds.ErrOmitted
	}
}

// runProcess times one process, and what the host did meanwhile.
func (t *timing) runProcess(ctx context.Context, row, arm int) (p journal.Process, err error) {
	// Turning the collector off waits for a collection in progress, which would
	// otherwise compete with the process.
	debug.SetGCPercent(debug.SetGCPercent(-1))
	t.noise.Start()
	start := time.Now()
	switch id := t.set.Rows[row].ID; {
	case !t.set.Rows[row].Ruler:
		p.Readings, err = t.suite.Measure(ctx, t.inSuite[row], arm)
	case slices.Contains(t.named, row):
		p.Readings, err = host.ReadRuler(id.Name, namedRuler)
	default:
		p.Readings, err = host.ReadRuler(id.Name, watchingRuler)
	}
	p.Start, p.Seconds = start.Sub(t.set.Design.Started).Seconds(), time.Since(start).Seconds()
	p.Steal, p.RunQueue = t.noise.Stop()
	if err != nil {
		select {
		case <-ctx.Done():
		case <-time.After(signalGrace):
		}
	}
	return p, err
}

// checkReadings refuses readings that are unusable, or that would join a series
// kept in another unit.
func checkReadings(row *measure.Row, arm string, readings []Reading) error {
	for _, r := range readings {
		if s := row.Find(r.Metric.Name, arm); s != nil && s.Metric.Unit != r.Metric.Unit {
			return fmt.Errorf("the metric %q is in %s, but was in %s before; report it in one unit", r.Metric.Name, r.Metric.Unit, s.Metric.Unit)
		}
	}
	return journal.CheckReadings(readings)
}

func (t *timing) finished(round journal.Round) error {
	if t.set.Rounds(round.Row) == 1 {
		round.Settings = t.set.Rows[round.Row].Settings
	}
	if t.writer != nil {
		if err := t.writer.Write(round); err != nil {
			t.unsaved = true
			return err
		}
	}
	if t.Progress == nil || time.Since(t.reported) < progressEvery {
		return nil
	}
	if t.writer != nil {
		// Nobody may see a round that a power cut could still take back.
		if err := t.writer.Flush(); err != nil {
			return err
		}
	}
	p := Progress{Message: "measuring", Rounds: t.set.LastRound(), Elapsed: t.scheduler.Elapsed()}
	p.Open, p.Remaining = t.scheduler.Status()
	if unseen := t.scheduler.Unscreened(); unseen > 0 {
		p.Message = "screening, with " + report.Plural(unseen, "row") + " to go"
	}
	// Watching intervals, and stopping if they please, would break a plain t interval.
	if design := t.set.Design; design.FixedRounds == 0 || design.Interrupted {
		pairs, _ := compare.Arms(t.set, compare.Primary)
		p.Results = compare.Tabulate(t.set, pairs, t.judge.Margin(), t.judge.Alpha()).Figures()
	}
	t.report(p)
	t.reported = time.Now()
	return nil
}
