package runners_test

import (
	"context"
	"errors"
	"fmt"
	"syscall"
	"testing"
	"time"

	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/runners"
)

// interruptAt runs the experiment until the process of that number starts.
func (b *bench) interruptAt(process int) {
	b.Helper()
	ctx, interrupt := context.WithCancel(b.Context())
	defer interrupt()
	b.harness.before = func(call int) error {
		if call == process {
			interrupt()
		}
		return nil
	}
	if _, err := b.try(ctx, runners.Repeat); !errors.Is(err, context.Canceled) {
		b.Fatal(err)
	}
}

func TestAFixedCountFinishedAfterALookKeepsTheSequence(t *testing.T) {
	for _, c := range []struct {
		finish  runners.Reuse
		stopped int
		want    report.Estimator
	}{
		{runners.Resume, 6, report.Sequence}, {runners.Extend, 9, report.Sequence}, {runners.IfUnchanged, 7, report.Sequence},
		{runners.Resume, 5, report.PairedT}, // there was no interval to look at
	} {
		b := newBench(t)
		b.experiment.Rounds = 10
		b.interruptAt(2*c.stopped + 1)
		for _, reuse := range []runners.Reuse{c.finish, runners.Stored} {
			a := b.run(reuse)
			if b.expect(a, 1, 10, 21); a.Results.Rows[0].Estimator != c.want {
				t.Errorf("finished after %d rounds, it uses the %s", c.stopped, a.Results.Rows[0].Estimator)
			}
		}
	}
}

func TestAFixedCountShowsNoIntervalsWhileItRuns(t *testing.T) {
	for rounds, want := range map[int]bool{0: true, 8: false} {
		shown := false
		e := runners.Experiment{Name: "e", Harness: &fake{}, Rounds: rounds}
		if _, err := runners.Run(t.Context(), e, runners.Options{Progress: func(p runners.Progress) { shown = shown || p.Results != nil }}); err != nil || shown != want {
			t.Errorf("with Rounds %d, shown is %v (%v)", rounds, shown, err)
		}
	}
}

func TestResumingStartsFinishesOrReusesButNeverMixes(t *testing.T) {
	b := newBench(t)
	first := b.run(runners.Resume)
	b.expect(first, 1, 6, 12)
	b.expect(b.run(runners.Resume), 1, 6, 12)
	b.interruptAt(17)
	b.harness.artifact = "v2"
	anew := b.run(runners.Resume)
	if b.expect(anew, 3, 6, 29); !warned(anew, "not-resumed") || warned(first, "not-resumed") {
		t.Errorf("got %+v, and at first %+v", anew.Warnings, first.Warnings)
	}
}

func TestTimeSpentBeforeABreakCountsAgainstTheBudget(t *testing.T) {
	b := newBench(t)
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	b.harness.before = func(call int) error {
		switch call {
		case 1:
			time.Sleep(200 * time.Millisecond)
		case 3:
			interrupt()
		}
		return nil
	}
	b.experiment.Budget = 200 * time.Millisecond
	if _, err := b.try(ctx, runners.Repeat); !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
	b.expect(b.run(runners.Resume), 1, 2, 5) // the block that was begun is always finished
}

func TestAHarnessThatMeetsAFullDiskCanBeResumed(t *testing.T) {
	b := newBench(t)
	b.experiment.Rounds = 4
	b.harness.before = func(call int) error {
		if call == 5 {
			return fmt.Errorf("writing the result: %w", syscall.ENOSPC)
		}
		return nil
	}
	b.fails(runners.Repeat, "no space left")
	b.expect(b.run(runners.Resume), 1, 4, 9)
}
