package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/internal/scrub"
	"github.com/perfnb/perfnb/internal/spec"
	"github.com/perfnb/perfnb/kernel/internal/call"
	"github.com/perfnb/perfnb/runners"
)

// measureFlags holds the flags of every command that runs an experiment.
type measureFlags struct {
	judgeFlags
	experiment                   runners.Experiment
	options                      runners.Options
	extend, repeat, resume, plan bool
	layouts                      int
	// defaultRounds, if not 0, is the count when no flag or hypothesis says when to stop.
	defaultRounds int

	cmd *cobra.Command
}

func (m *measureFlags) addFlags(cmd *cobra.Command) {
	m.judgeFlags.addFlags(cmd)
	m.cmd = cmd
	flags, x := cmd.Flags(), &m.experiment
	flags.StringVar(&x.Name, "name", "", "store the measurements under this `name` (default: made from what is measured)")
	addEffortFlag(cmd, &x.Effort, "how hard to try: quick, standard (the default) or thorough")
	flags.DurationVar(&x.Budget, "budget", 0, "measure for at most this long (default 60s, plus the time of 16 rounds of each row; twice that if a verdict is near)")
	flags.IntVar(&x.Rounds, "rounds", 0, "run exactly this many rounds instead of stopping when the answer is clear")
	flags.Var((*percentage)(&x.Precision), "precision", "go on until each speedup is known to within this much either way, such as 2%")
	flags.Uint64Var(&x.Seed, "seed", 0, "fix the run order with this seed (default: drawn and recorded)")
	flags.IntSliceVar(&x.Pin, "pin", nil, "run the measured processes only on these `CPUs`, such as 2,3")
	flags.StringVar((*string)(&x.Lockstep), "lockstep", "", "whether the arms take turns of a few milliseconds: auto (the default), on or off")
	flags.IntVar(&m.layouts, "layouts", 0, "go through `N` placements of code and data, or 0 for the plain binary (default: a fresh one each round)")
	flags.BoolVar(&m.extend, "extend", false, "add rounds to the stored measurements")
	flags.BoolVar(&m.repeat, "repeat", false, "in a notebook, measure anew even if nothing has changed")
	flags.BoolVar(&m.resume, "resume", false, "go on from the rounds that an interrupted run of this command stored, if any")
	flags.BoolVar(&m.plan, "plan", false, "build, list the rows, what would be skipped and the expected time, and measure nothing")
	call.Mark(flags, call.Local, "extend", "repeat", "resume")
	call.Mark(flags, call.Text, "name")
}

func (m *measureFlags) validate() error {
	switch flags := m.cmd.Flags(); {
	case m.extend && m.repeat:
		return errors.New("--extend adds to the stored measurements and --repeat starts anew; choose one")
	case m.resume && (m.extend || m.repeat):
		return errors.New("--resume finishes the stored measurements, --extend adds to them and --repeat starts anew; choose one")
	case m.plan && (m.dir != "" || m.markdown):
		return errors.New("--plan measures nothing, so there is no report for -o or --markdown; leave them out, or use --json")
	case m.plan && (m.extend || m.resume):
		return errors.New("--plan describes a run from the start; leave out --extend and --resume")
	case flags.Changed("rounds") && m.experiment.Rounds < 1:
		return errors.New("--rounds must be at least 1")
	case flags.Changed("budget") && m.experiment.Budget <= 0:
		return errors.New("--budget must be above 0, such as 60s")
	}
	return nil
}

// name returns the one that was given, or else one made from what is measured.
func (m *measureFlags) name(title string, harness runners.Harness) string {
	if m.experiment.Name != "" {
		return m.experiment.Name
	}
	return spec.Name(scrub.UnlessSecret(title), spec.Harness{Value: harness})
}

func (m *measureFlags) chosenLayouts() *int {
	if m.cmd.Flags().Changed("layouts") {
		return &m.layouts
	}
	return nil
}

// reuse says what to do with the measurements that are already stored.
func (m *measureFlags) reuse(e *env) runners.Reuse {
	switch {
	case m.resume && !e.Settings.Reuse && e.Settings.Rerun == nil:
		return runners.Resume
	case e.InNotebook:
		return e.Settings.NotebookReuse(m.extend, m.repeat)
	case m.extend:
		return runners.Extend
	}
	return runners.Repeat
}

// measure completes the experiment and runs it. It delivers a plan or a failure,
// but not results.
func (m *measureFlags) measure(ctx context.Context, e *env, title string, harness runners.Harness) (*measure.Set, error) {
	if err := m.prepare(ctx, e, title, harness); err != nil {
		return nil, err
	}
	return m.execute(ctx, e)
}

// prepare completes the experiment and its options.
func (m *measureFlags) prepare(ctx context.Context, e *env, title string, harness runners.Harness) error {
	if err := m.validate(); err != nil {
		return err
	}
	x := &m.experiment
	x.Harness, x.Name, x.Layouts = harness, m.name(title, harness), m.chosenLayouts()
	questions, err := m.questions(e, x.Name, title)
	if err != nil {
		return m.deliverFailure(ctx, e, title, err)
	}
	x.Title, x.Hypotheses, x.Margin, x.Exploratory, x.Exclude = questions.Title, questions.Hypotheses, questions.Margin, m.exploratory, m.exclude
	if x.Hypotheses == nil && x.Budget == 0 && x.Rounds == 0 && x.Precision == 0 && !m.extend {
		x.Rounds = m.defaultRounds
	}
	m.options.Reuse = m.reuse(e)
	return nil
}

func (m *measureFlags) execute(ctx context.Context, e *env) (*measure.Set, error) {
	var preview *runners.Preview
	if m.plan {
		m.options.Preview = func(p *runners.Preview) { preview = p }
	}
	m.options.Progress = e.Progress
	set, err := e.Settings.Run(ctx, m.experiment, m.options)
	switch {
	case err != nil:
		err = m.deliverFailure(ctx, e, m.experiment.Title, err)
	case m.plan:
		err = m.print(e, result{json: preview, blocks: always(preview.Blocks)}, nil)
	}
	return set, err
}
