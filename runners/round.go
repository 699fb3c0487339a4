package runners

import (
	"cmp"
	"context"
	"fmt"
	"runtime/debug"
	"slices"
	"time"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/internal/host"
	"github.com/perfnb/perfnb/internal/journal"
	"github.com/perfnb/perfnb/internal/lists"
	"github.com/perfnb/perfnb/runners/internal/rounds"
)

// signalGrace is how long to wait after a process fails, to see whether it was
// interrupted. A shutdown or a job scheduler signals every process, and may reach ours last.
const signalGrace = 100 * time.Millisecond

// Iterations of a ruler in one round: few to watch the host, more when a
// hypothesis needs it precise.
const watchingRuler, namedRuler = 3, 25

// round gives the scheduler a round of a row. It holds all that does not depend on
// how the processes are run: calibration, the checks of readings, and what follows
// a failure. If a discovered benchmark fails, its row is omitted, unless it is only
// as unreliable as it was before the change.
func (t *timing) round(ctx context.Context, row int, arms []int) (processes []journal.Process, err error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if err := t.calibrate(ctx, row); err != nil {
		return nil, err
	}
	if spare, err := t.takeSpare(row, arms); spare != nil || err != nil {
		return spare, err
	}
	if t.suite.Postpone != nil && t.scheduler.MayPostpone(row) && !t.set.Rows[row].Ruler && t.suite.Postpone(ctx, t.sources[row].Row) {
		return nil, cmp.Or(ctx.Err(), rounds.ErrPostponed)
	}
	if err := t.layOut(ctx, row); err != nil {
		return nil, err
	}
	earlier := t.set.Rounds(row)
	tried, err := t.chooseTurns(ctx, row, arms)
	if err != nil {
		return nil, err
	}
	if t.set.Rounds(row) < earlier {
		return nil, rounds.ErrRestarted
	}
	own, failures := &t.set.Rows[row], make([]int, len(arms))
	for {
		done, arm, err := tried, 0, error(nil)
		if tried = nil; done == nil {
			done, arm, err = t.runArms(ctx, row, arms[len(processes):])
		}
		// A harness may add warnings as it goes, and later runs may disprove this one.
		t.set.Warnings = slices.DeleteFunc(t.set.Warnings, func(w measure.Warning) bool { return w.Code == measure.DifferentOutput })
		t.set.Warnings = lists.AddNew(t.set.Warnings, t.suite.Warnings...)
		if err != nil {
			select {
			case <-ctx.Done():
			case <-time.After(signalGrace):
			}
		}
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		if t.set.Rounds(row) < earlier {
			return nil, rounds.ErrRestarted
		}
		for _, p := range done {
			arm := arms[len(processes)]
			if err := checkReadings(own, t.set.Arms[arm].Name, p.Readings); err != nil {
				return nil, t.fail(row, arm, err)
			}
			processes = append(processes, p)
		}
		if err == nil {
			if changed, err := t.reconsider(ctx, row); !changed || err != nil {
				if t.suite.Siblings != nil && !own.Ruler && t.isOwn(row) {
					t.shareRound(row, arms, processes, t.siblings)
				}
				return processes, err
			}
			processes = nil
			continue
		}
		if own.Ruler || !t.suite.Discovered || endsExperiment(err) {
			return nil, t.fail(row, arm, err)
		}
		if failures[arm]++; failures[arm] == maxTries {
			own.Omission = unreliable(&measure.Omission{Detail: "fails on " + t.set.Arms[arm].Name, Output: err.Error()})
		} else if own.Omission, err = t.diagnose(ctx, row, arm, err); err != nil {
			return nil, err
		}
		if own.Omission != nil {
			if t.writer != nil {
				return nil, cmp.Or(t.writer.SaveHeader(), rounds.ErrOmitted)
			}
			return nil, rounds.ErrOmitted
		}
	}
}

// backToBack runs a process for each arm, one after another. If an arm fails, it
// returns that arm with the error, and the leading processes that need not run again.
func (t *timing) backToBack(ctx context.Context, row int, arms []int) (done []journal.Process, failed int, err error) {
	t.siblings = nil
	for _, arm := range arms {
		p, err := t.runProcess(ctx, row, arm)
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return done, arm, err
		}
		if done = append(done, p); t.suite.Siblings != nil {
			t.siblings = append(t.siblings, t.suite.Siblings())
		}
	}
	return done, 0, nil
}

// runProcess runs one process alone.
func (t *timing) runProcess(ctx context.Context, row, arm int) (p journal.Process, err error) {
	p.Run = t.watch(func() {
		switch id := t.set.Rows[row].ID; {
		case !t.set.Rows[row].Ruler:
			p.Readings, err = t.suite.Measure(ctx, t.sources[row].Row, t.sources[row].Arms[arm])
		case slices.Contains(t.named, row):
			p.Readings, err = host.ReadRuler(id.Name, namedRuler)
		default:
			p.Readings, err = host.ReadRuler(id.Name, watchingRuler)
		}
	})
	return p, err
}

// watch times some work, and what the host did meanwhile.
func (t *timing) watch(work func()) (run measure.Run) {
	// Turning the collector off waits for a collection in progress, which would
	// otherwise compete with the work.
	debug.SetGCPercent(debug.SetGCPercent(-1))
	t.noise.Start()
	start := time.Now()
	work()
	run.Start, run.Seconds = start.Sub(t.set.Design.Started).Seconds(), time.Since(start).Seconds()
	run.Steal, run.RunQueue = t.noise.Stop()
	return run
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
