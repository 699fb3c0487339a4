package runners

import (
	"context"
	"errors"
	"syscall"
	"time"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/runners/internal/presence"
)

// A failure is tried again so many times on each arm, though only once if that
// takes long, as a benchmark that hangs does.
const (
	maxRetries   = 3
	maxRetryTime = time.Minute
)

// diagnose finds out on which arms a row fails, after it did on one. Only a
// failure that repeats, where the base never fails, is blamed on the change.
func (t *timing) diagnose(ctx context.Context, row, arm int, first error) (*measure.Omission, error) {
	t.say(t.set.Rows[row].String() + " failed on " + t.set.Arms[arm].Name + "; trying every arm again")
	arms, worked := make([]presence.On, len(t.set.Arms)), make([]bool, len(t.set.Arms))
	for i := range arms {
		arms[i], worked[i] = presence.On{Arm: t.set.Arms[i].Name, State: presence.Runs}, t.set.Rounds(row) > 0
	}
	arms[arm].State, arms[arm].Output = presence.Fails, first.Error()
	failures := make([]int, len(arms))
	start, tries := time.Now(), 0
	for ; tries < maxRetries && (tries == 0 || time.Since(start) < maxRetryTime); tries++ {
		for i := range arms {
			_, err := t.suite.Measure(ctx, t.inSuite[row], i)
			switch {
			case ctx.Err() != nil:
				return nil, ctx.Err()
			case errors.Is(err, syscall.ENOSPC):
				return nil, err
			case err != nil:
				arms[i].State, arms[i].Output = presence.Fails, err.Error()
				failures[i]++
			default:
				worked[i] = true
			}
		}
	}
	omission := presence.Omission(arms)
	for i := range arms {
		always := failures[i] == tries && !worked[i]
		if always && (i == 0 || omission.Reason == measure.Failing) {
			return omission, nil
		}
	}
	// Leaving out a benchmark that does sometimes run could hide its regression.
	omission.Reason, omission.Detail = measure.Missing, "sometimes "+omission.Detail
	return omission, nil
}
