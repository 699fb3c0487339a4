package runners

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"syscall"
	"time"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/runners/internal/presence"
)

const (
	// A failure that comes so many times in a row is taken to be certain.
	certainFailures = 4
	// One that comes and goes is given so many tries to show on the base too.
	maxTries = 30
	// maxTryTime ends the tries, as for a benchmark that hangs, once each arm has had one.
	maxTryTime = 30 * time.Second
)

// diagnose finds out on which arms a row fails, after it did on one. Only a certain
// failure, where the base never fails, is blamed on the change. It returns nil if
// the base is just as unreliable and every arm does run, so that measuring can go on.
func (t *timing) diagnose(ctx context.Context, row, arm int, first error) (*measure.Omission, error) {
	t.say(t.set.Rows[row].String() + " failed on " + t.set.Arms[arm].Name + "; trying again")
	arms, worked := make([]presence.On, len(t.set.Arms)), make([]bool, len(t.set.Arms))
	for i := range arms {
		arms[i], worked[i] = presence.On{Arm: t.set.Arms[i].Name, State: presence.Runs}, t.set.Rounds(row) > 0
	}
	arms[arm].State, arms[arm].Output = presence.Fails, first.Error()
	for start, tries := time.Now(), 0; tries == 0 || (tries < maxTries && time.Since(start) < maxTryTime); tries++ {
		if allWork := !slices.Contains(worked, false); allWork && (arms[0].State == presence.Fails || t.flaky[row]) {
			break
		} else if !allWork && tries >= certainFailures {
			break
		}
		for i := range arms {
			_, err := t.suite.Measure(ctx, t.inSuite[row], i)
			switch {
			case ctx.Err() != nil:
				return nil, ctx.Err()
			case errors.Is(err, syscall.ENOSPC):
				return nil, err
			case err != nil:
				arms[i].State, arms[i].Output = presence.Fails, err.Error()
			default:
				worked[i] = true
			}
		}
	}
	omission := presence.Omission(arms)
	switch allWork := !slices.Contains(worked, false); {
	case !worked[0] || (!allWork && omission.Reason == measure.Failing):
		return omission, nil
	case allWork && (omission.Reason == measure.Broken || t.flaky[row]):
		t.noteFlaky(row)
		return nil, nil
	}
	return unreliable(omission), nil
}

// unreliable keeps a row that does sometimes run from being passed over, which
// could hide its regression.
func unreliable(o *measure.Omission) *measure.Omission {
	o.Reason, o.Detail = measure.Missing, "sometimes "+o.Detail
	return o
}

func (t *timing) noteFlaky(row int) {
	t.flaky[row] = true
	t.warn(measure.Warning{
		Code:    "flaky",
		Message: fmt.Sprintf("%s sometimes fails, on %s too. Each process that failed was run again.", t.set.Rows[row].ID, t.set.Arms[0].Name),
		Remedy:  "Mend the benchmark, or leave it out with --exclude.",
	})
}
