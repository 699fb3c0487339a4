package runners

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"syscall"
	"time"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/internal/lists"
	"github.com/perfnb/perfnb/runners/internal/presence"
)

const (
	// The change is blamed once it has this many failures and the base has none. If
	// both are as likely to fail, chance gives that once in 32 times.
	minFailuresToBlame = 5
	// maxTries bounds the tries of each arm after a failure. maxTryTime ends them
	// sooner, as for a benchmark that hangs, once each arm has had one.
	maxTries   = 20
	maxTryTime = 30 * time.Second
)

// endsExperiment reports whether an error would befall every row alike.
func endsExperiment(err error) bool {
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, presence.ErrChanged)
}

// fail returns the error with which a process ends the experiment.
func (t *timing) fail(row, arm int, err error) error {
	t.failed = !errors.Is(err, syscall.ENOSPC) // a full disk says nothing about the code
	return fmt.Errorf("%s on %s: %w", t.set.Rows[row].ID, t.set.Arms[arm].Name, err)
}

// diagnose tries every arm of a row again, after it failed on one, and says why the
// row must be left out. It returns nil for a row that is only flaky: every arm can
// run it, and either the base fails too or the failures are too few to blame the change.
func (t *timing) diagnose(ctx context.Context, row, arm int, first error) (*measure.Omission, error) {
	t.say(t.set.Rows[row].String() + " failed on " + t.set.Arms[arm].Name + "; trying again")
	if t.failures[row] == nil {
		t.failures[row] = make([]int, len(t.set.Arms))
	}
	failures, worked := t.failures[row], make([]bool, len(t.set.Arms))
	arms := make([]presence.On, len(t.set.Arms))
	for i := range arms {
		arms[i], worked[i] = presence.On{Arm: t.set.Arms[i].Name, State: presence.Runs}, t.set.Rounds(row) > 0
	}
	fails := func(arm int, err error) {
		arms[arm].State, arms[arm].Output = presence.Fails, err.Error()
		failures[arm]++
	}
	fails(arm, first)
	allWork := func() bool { return !slices.Contains(worked, false) }
	for start, tries := time.Now(), 0; tries == 0 || (tries < maxTries && time.Since(start) < maxTryTime); tries++ {
		if (allWork() && failures[0] > 0) || (tries > 0 && slices.Max(failures) >= minFailuresToBlame) {
			break
		}
		for i := range arms {
			_, err := t.suite.Measure(ctx, t.sources[row].Row, t.sources[row].Arms[i])
			switch {
			case ctx.Err() != nil:
				return nil, ctx.Err()
			case endsExperiment(err):
				return nil, err
			case err != nil:
				fails(i, err)
			default:
				worked[i] = true
			}
		}
	}
	switch omission := presence.Omission(arms); {
	case !worked[0] && t.suite.BaseReplaced:
		omission.Reason, omission.Detail = measure.Missing, omission.Detail+", with the benchmark files that were copied onto "+arms[0].Arm
		return omission, nil
	case !worked[0] || (!allWork() && failures[0] == 0):
		return omission, nil
	case !allWork() || (failures[0] == 0 && slices.Max(failures) >= minFailuresToBlame):
		return unreliable(omission), nil
	}
	t.set.Warnings = lists.AddNew(t.set.Warnings, measure.Warning{
		Code:    "flaky",
		Message: fmt.Sprintf("%s sometimes fails, as it did on %s, and nothing shows that the change is to blame. Each process that failed was run again.", t.set.Rows[row].ID, arms[arm].Arm),
		Remedy:  "Mend the benchmark, or leave it out with --exclude.",
	})
	return nil, nil
}

// unreliable marks a row that fails only sometimes as missing, which prevents a PASS:
// ignoring it could hide a regression.
func unreliable(o *measure.Omission) *measure.Omission {
	o.Reason, o.Detail = measure.Missing, "sometimes "+o.Detail
	return o
}
