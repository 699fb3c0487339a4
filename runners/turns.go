package runners

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"time"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/internal/journal"
	"github.com/perfnb/perfnb/internal/lists"
	"github.com/perfnb/perfnb/runners/internal/lockstep"
)

// Lockstep says whether the arms of a round take turns of a few milliseconds, which cancels
// most of a host's noise.
type Lockstep string

// The choices. The zero value means LockstepAuto.
const (
	// LockstepAuto uses turns for each row whose figures they do not change.
	LockstepAuto Lockstep = "auto"
	// LockstepOn uses them even where a row's speed depends on their length.
	LockstepOn Lockstep = "on"
	// LockstepOff runs whole processes, one after another, on any CPU.
	LockstepOff Lockstep = "off"
)

// checkDesign refuses a choice that the harness cannot obey.
func (r *run) checkDesign() error {
	switch suite := r.suite; {
	case len(suite.Rows) == 0:
	case r.Lockstep == LockstepOn && (suite.Turns == nil || len(suite.Arms) < 2):
		return errors.New("only two or more arms of benchmarks can take turns, and commands cannot; leave out --lockstep on")
	case r.Layouts != nil && *r.Layouts > 0 && suite.BeginRound == nil:
		return errors.New("this harness cannot vary its layout; leave out --layouts")
	}
	return nil
}

// layOut has the harness prepare the layout of a row's next round. Rows share their layouts.
func (t *timing) layOut(ctx context.Context, row int) error {
	if t.suite.BeginRound == nil || t.set.Rows[row].Ruler {
		return nil
	}
	var layout int64
	if number := t.set.Rounds(row); t.Layouts == nil || *t.Layouts > 0 {
		if t.Layouts != nil {
			number %= *t.Layouts
		}
		layout = 1 + rand.New(rand.NewPCG(t.set.Design.Seed, uint64(number))).Int64N(math.MaxInt32)
	}
	return t.suite.BeginRound(ctx, t.sources[row].Row, layout)
}

// untriedRounds clears most of the rows that only looked worse when they were screened.
const untriedRounds = 2

// chooseTurns decides whether a row takes turns. While many rows are screened, the trial waits for
// a row's third round, which most never get after a FAIL. Its first two then count only if the trial agrees.
// It returns the round of the arms that the trial's processes began with, if they did and it was fair.
func (t *timing) chooseTurns(ctx context.Context, index int, arms []int) (round []journal.Process, _ error) {
	row := &t.set.Rows[index]
	if row.Ruler || t.suite.Turns == nil || t.Lockstep == LockstepOff || len(t.set.Arms) < 2 || (row.Turns != nil && !row.Turns.Untried) {
		return nil, nil
	}
	before, force := row.Turns, t.Lockstep == LockstepOn
	planNow := func() lockstep.Plan {
		plan := t.suite.Turns(ctx, t.sources[index].Row).Plan(t.sources[index].Arms, force)
		if plan.Obstacle = cmp.Or(lockstep.Unavailable(), plan.Obstacle); plan.Obstacle == "" && !force && t.judge.BoundsSpeed(index) {
			plan.Obstacle = "a hypothesis bounds a figure that turns may change on every arm"
		}
		plan.Timed = t.suite.Timed
		return plan
	}
	plan := planNow()
	if before == nil {
		row.Turns = &measure.Turns{Seconds: plan.Turn.Seconds(), OneThread: plan.OneThread, Untried: true}
	}
	switch {
	case plan.Obstacle != "":
		t.fallBack(index, lockstep.Unfit(plan.Obstacle))
	case before == nil && t.scheduler.Unscreened() > 0 && t.Rounds == 0:
	case before != nil && t.set.Rounds(index) < untriedRounds:
	default:
		trial := &trial{timing: t, row: index, arms: arms, lead: plan.Lead}
		tried, err := plan.Choose(ctx, trial.try, force)
		if ctx.Err() != nil || endsExperiment(err) {
			row.Turns = before
			return nil, errors.Join(ctx.Err(), err)
		}
		if plan = planNow(); plan.Obstacle != "" { // the trial may have shown more
			err = lockstep.Unfit(plan.Obstacle)
		}
		if err == nil && tried.Threads && !force && t.judge.ComparesRows(index) {
			err = lockstep.Unfit("a hypothesis compares it with another row, and turns slow work on several threads")
		}
		journal.SetTurns(row, &measure.Turns{Seconds: max(tried.Turn, plan.Turn).Seconds(), OneThread: row.Turns.OneThread, Slowing: tried.Slowing, Forced: force})
		if err != nil {
			t.fallBack(index, err)
		} else if tried.Turn >= plan.Turn && len(trial.round) == len(arms) {
			round = trial.round
		}
	}
	if before != nil && (row.Turns.Seconds == 0 || row.Turns.Seconds > 2*before.Seconds) {
		t.restart(index)
	}
	return round, nil
}

// restart drops a row's rounds, whose design has proved unfair.
func (t *timing) restart(index int) {
	row := &t.set.Rows[index]
	row.Series, row.Runs, t.restarted[index] = nil, nil, true
}

// fallBack gives a row whole processes from now on.
func (t *timing) fallBack(index int, cause error) {
	row := &t.set.Rows[index]
	reason, ok := errors.AsType[lockstep.Unfit](cause)
	if !ok {
		reason = "a process failed beside another, as when both want one port or file"
	}
	row.Turns = &measure.Turns{Obstacle: string(reason)}
	if t.Lockstep == LockstepOn {
		t.set.Warnings = lists.AddNew(t.set.Warnings, measure.Warning{
			Code:    "no-lockstep",
			Message: fmt.Sprintf("%s ran in whole processes, although turns were asked for: %s.", row.ID, reason),
			Remedy:  "Use --lockstep auto, which chooses for each row.",
		})
	}
}

// armError is the failure of one arm's process.
type armError struct {
	error
	arm int
}

func (e armError) Unwrap() error { return e.error }

// play runs processes in turns. Only a trial says who gets which share.
func (t *timing) play(ctx context.Context, row int, arms []int, turn time.Duration, cold bool, share func(player, stage int) lockstep.Share) ([][]Reading, []lockstep.Use, error) {
	source, count := t.sources[row], len(t.set.Arms)
	turns := *t.set.Rows[row].Turns
	round := lockstep.Round{Trial: share != nil, Cold: cold, OneThread: turns.OneThread, Lull: &t.lull, CPUs: t.Pin, Expected: t.suite.Expected(source.Row)}
	past := cmp.Or(t.past[row], &lockstep.Past{})
	if !t.suite.Timed {
		t.past[row] = past
	}
	if share == nil {
		share = func(int, int) lockstep.Share { return lockstep.Whole }
	}
	readings := make([][]Reading, len(arms))
	for i, arm := range arms {
		own := turn
		if !cold {
			own = past.Turn(arm, turn)
		}
		round.Players = append(round.Players, lockstep.Player{
			Turn: own, Share: func(stage int) lockstep.Share { return share(i, stage) },
			Run: func(ctx context.Context) (err error) {
				if readings[i], err = t.suite.Measure(ctx, source.Row, source.Arms[arm]); err != nil {
					return armError{err, arm}
				}
				return nil
			},
		})
	}
	uses, err := lockstep.Play(ctx, round)
	if err == nil {
		past.Add(arms[:count], uses)
	}
	// A benchmark may also fail on one thread, as a coroutine from its setup does.
	if _, failed := errors.AsType[armError](err); round.OneThread && ctx.Err() == nil &&
		(errors.Is(err, lockstep.ErrSwitches) || failed && turns.Untried || err == nil && past.Uneven()) {
		turns.OneThread, round.OneThread = false, false
		turns.Untried, turns.Slowing = true, 0 // a trial spoke of one thread
		if t.set.Rows[row].Turns = &turns; t.set.Rounds(row) > 0 {
			t.restart(row)
		}
		uses, err = lockstep.Play(ctx, round)
	}
	return readings, uses, err
}

// runArms runs the processes that a round still lacks, in the row's design. It returns what
// [timing.backToBack] does.
func (t *timing) runArms(ctx context.Context, row int, arms []int) (done []journal.Process, failed int, err error) {
	turns := t.set.Rows[row].Turns
	if turns == nil || turns.Seconds == 0 || len(arms) < len(t.set.Arms) {
		return t.backToBack(ctx, row, arms)
	}
	for range 2 { // a host that pauses looks like a deadlock, once
		var readings [][]Reading
		run := t.watch(func() {
			readings, _, err = t.play(ctx, row, arms, time.Duration(turns.Seconds*float64(time.Second)), false, nil)
		})
		if err == nil || ctx.Err() != nil {
			return lists.Map(readings, func(r []Reading) journal.Process { return journal.Process{Run: run, Readings: r} }), 0, err
		}
		if failure, ok := errors.AsType[armError](err); ok && !turns.Untried { // the trial showed that they can run together
			return nil, failure.arm, failure.error
		}
		if turns.Untried {
			break
		}
	}
	t.fallBack(row, err)
	return t.backToBack(ctx, row, arms)
}
