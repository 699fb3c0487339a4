package cli

import (
	"cmp"
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/runners"
	"github.com/perfnb/perfnb/runners/explain"
	"github.com/perfnb/perfnb/runners/store"
)

// explaining holds the flags that add untimed processes to an experiment.
type explaining struct{ wanted explain.Options }

func (x *explaining) addFlags(cmd *cobra.Command, jmh bool) {
	flags := cmd.Flags()
	flags.BoolVar(&x.wanted.Profile, "profile", false, "afterwards, profile each arm and rank the methods by their change in cost (Go, Java and Node)")
	if jmh {
		flags.BoolVar(&x.wanted.Code, "asm", false, "afterwards, list the hot compiled code of each arm (JMH)")
		flags.BoolVar(&x.wanted.Counters, "counters", false, "afterwards, count instructions, cycles, loads and branches for each operation (JMH)")
	}
}

// runExplained is [measuring.run], followed by the explanation that the flags ask for.
func (x *explaining) runExplained(ctx context.Context, e *env, m *measuring, title string, harness runners.Harness) error {
	options := x.wanted
	if options == (explain.Options{}) {
		return m.run(ctx, e, title, harness)
	}
	options.Effort = cmp.Or(e.Settings.Effort, runners.Effort(m.effort), runners.Standard)
	var found *explain.Explanation
	m.after = func(ctx context.Context, suite *runners.Suite, set *measure.Set) {
		say := func(message string) {
			if e.Progress != nil {
				e.Progress(runners.Progress{Experiment: set.Name, Message: message})
			}
		}
		found = explain.Measured(ctx, say, suite, set, store.Open(e.Settings.Store), options)
	}
	set, questions, err := m.measure(ctx, e, title, explainable{harness, options})
	if err != nil || m.plan {
		return err
	}
	if found == nil { // stored measurements were used, and nothing was built
		m.after(ctx, nil, set)
	}
	m.more, m.moreJSON = found.Blocks, explain.Explanation{Rows: found.Rows, Warnings: found.Warnings}
	if ctx.Err() != nil { // the rounds had ended, so their result stands
		ctx = context.WithoutCancel(ctx)
	}
	return m.conclude(ctx, e, set, questions)
}

// explainable is a harness that is refused, before it is measured, if it cannot
// be explained as asked.
type explainable struct {
	runners.Harness
	options explain.Options
}

func (h explainable) Build(ctx context.Context, workspace runners.Workspace) (*runners.Suite, error) {
	suite, err := h.Harness.Build(ctx, workspace)
	if err != nil {
		return nil, err
	}
	if err := h.options.Check(suite); err != nil {
		if suite.Close != nil {
			err = errors.Join(err, suite.Close())
		}
		return nil, err
	}
	return suite, nil
}
