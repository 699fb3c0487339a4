package nb

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/perfnb/perfnb/analysis/assess"
	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/verdict"
	"github.com/perfnb/perfnb/runners"
)

// Verify measures an experiment, stores it under its name, and shows its results
// and its verdict. In Jupyter, an unchanged experiment reuses its measurements.
func Verify(experiment runners.Experiment) *assess.Assessment {
	return verify(experiment, false, false)
}

// Extend is like [Verify], but in Jupyter adds rounds to the stored measurements.
func Extend(experiment runners.Experiment) *assess.Assessment { return verify(experiment, true, false) }

// Repeat is like [Verify], but in Jupyter measures anew, as a further attempt.
func Repeat(experiment runners.Experiment) *assess.Assessment { return verify(experiment, false, true) }

func verify(e runners.Experiment, extend, repeat bool) *assess.Assessment {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	s := current()
	set, err := s.Run(ctx, e, runners.Options{
		Reuse: s.NotebookReuse(extend, repeat), Progress: progress,
		Shard: s.Shard, FillShards: true, // the code that follows expects data
	})
	if errors.Is(err, context.Canceled) {
		err = errors.New("interrupted; finished rounds are kept")
	}
	failIf(err)
	return Assess(set, e.Questions())
}

// Assess analyses measurements, and shows their results and their verdict.
func Assess(set *measure.Set, options assess.Options) *assess.Assessment {
	failIf(set.Validate())
	options.Afresh = options.Afresh || current().Headless()
	a, err := assess.New(set, options)
	failIf(err)
	Show(a.Blocks()...)
	return a
}

// Load returns stored measurements. NAME@2 is the second attempt. Under
// `perfnb run --shard` they hold only that shard's rows.
func Load(name string) *measure.Set {
	set, err := current().Measurements(name)
	failIf(err)
	return set
}

// Hypotheses returns those of the %%hypotheses cell with a name, or with none for "".
func Hypotheses(name string) []verdict.Hypothesis {
	hypotheses, found, err := current().CellHypotheses(name)
	if !found {
		err = fmt.Errorf("no %%%%hypotheses cell named %q has been run", name)
	}
	failIf(err)
	return hypotheses
}
