package cli

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/perfnb/perfnb/analysis/assess"
	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/analysis/verdict"
	"github.com/perfnb/perfnb/runners"
	"github.com/perfnb/perfnb/runners/store"
)

// measuring holds the flags of every command that runs an experiment.
type measuring struct {
	judging
	name, effort   string
	budget         time.Duration
	rounds         int
	seed           uint64
	pin            []int
	extend, repeat bool
	resume, plan   bool
	shard          measure.Shard

	// unasked, if not 0, is the number of rounds when no flag or hypothesis says when to stop.
	unasked int
	// after is passed on as [runners.Options.After].
	after func(context.Context, *runners.Suite, *measure.Set)

	cmd *cobra.Command
}

func (m *measuring) addFlags(cmd *cobra.Command) {
	m.judging.addFlags(cmd)
	m.cmd = cmd
	flags := cmd.Flags()
	flags.StringVar(&m.name, "name", "", "store the measurements under this `name` (default: made from what is measured)")
	addEffortFlag(cmd, &m.effort, "how hard to try: quick, standard (the default) or thorough")
	flags.DurationVar(&m.budget, "budget", 0, "measure for at most this long (default 60s, plus the time of 16 rounds of each row)")
	flags.IntVar(&m.rounds, "rounds", 0, "run exactly this many rounds instead of stopping when the answer is clear")
	flags.Uint64Var(&m.seed, "seed", 0, "fix the run order with this seed (default: drawn and recorded)")
	flags.IntSliceVar(&m.pin, "pin", nil, "run the measured processes only on these `CPUs`, such as 2,3")
	flags.BoolVar(&m.extend, "extend", false, "add rounds to the stored measurements")
	flags.BoolVar(&m.repeat, "repeat", false, "in a notebook, measure anew even if nothing has changed")
	flags.BoolVar(&m.resume, "resume", false, "go on from the rounds that an interrupted run of this command stored, if any")
	flags.BoolVar(&m.plan, "plan", false, "build, list the rows, what would be skipped and the expected time, and measure nothing")
	if m.shardable() {
		addShardFlag(cmd, &m.shard)
	}
}

func addEffortFlag(cmd *cobra.Command, effort *string, usage string) {
	cmd.Flags().StringVar(effort, "effort", "", usage)
	efforts := []string{string(runners.Quick), string(runners.Standard), string(runners.Thorough)}
	_ = cmd.RegisterFlagCompletionFunc("effort", cobra.FixedCompletions(efforts, cobra.ShellCompDirectiveNoFileComp)) // The flag exists.
}

// shardable is false for a study of warm-up, which needs all its rows at once.
func (m *measuring) shardable() bool {
	return m.cmd.Name() != "warmup"
}

// run measures a harness as the flags ask, and delivers the results.
func (m *measuring) run(ctx context.Context, e *env, title string, harness runners.Harness) error {
	set, questions, err := m.measure(ctx, e, title, harness)
	if err != nil || m.plan {
		return err
	}
	return m.conclude(ctx, e, set, questions)
}

func (m *measuring) validate() error {
	switch flags := m.cmd.Flags(); {
	case m.extend && m.repeat:
		return errors.New("--extend adds to the stored measurements and --repeat starts anew; choose one")
	case m.resume && (m.extend || m.repeat):
		return errors.New("--resume finishes the stored measurements, --extend adds to them and --repeat starts anew; choose one")
	case m.plan && (m.dir != "" || m.markdown):
		return errors.New("--plan measures nothing, so there is no report for -o or --markdown; leave them out, or use --json")
	case m.plan && (m.extend || m.resume):
		return errors.New("--plan describes a run from the start; leave out --extend and --resume")
	case flags.Changed("rounds") && m.rounds < 1:
		return errors.New("--rounds must be at least 1")
	case flags.Changed("budget") && m.budget <= 0:
		return errors.New("--budget must be above 0, such as 60s")
	}
	return nil
}

// measure is run without the delivery of results, though it does deliver a plan
// or a failure. It also returns what to ask of the set.
func (m *measuring) measure(ctx context.Context, e *env, title string, harness runners.Harness) (*measure.Set, assess.Options, error) {
	name := cmp.Or(m.name, defaultName(title, append(m.cmd.Flags().Args(), e.Body)))
	questions, err := m.questions(e, name, title)
	if invalid := m.validate(); invalid != nil {
		return nil, questions, invalid
	} else if err != nil {
		return nil, questions, m.deliverFailure(ctx, e, title, err)
	}
	if questions.Hypotheses == nil && m.unasked != 0 && m.budget == 0 && m.rounds == 0 && !m.extend {
		m.rounds = m.unasked
	}
	if control, _ := m.cmd.Flags().GetBool("control"); control && len(m.failOn) > 0 {
		// Without this, noise in the control row would count as a regression.
		questions.Hypotheses = append(questions.Hypotheses, verdict.Control("control").All("control").Same(0))
	}
	experiment := runners.Experiment{
		Name: name, Harness: harness, Hypotheses: questions.Hypotheses, Margin: questions.Margin, Exclude: m.exclude,
		Effort: cmp.Or(e.Settings.Effort, runners.Effort(m.effort)), Budget: m.budget, Rounds: m.rounds, Seed: m.seed, Pin: m.pin,
	}
	if m.rounds > 0 {
		experiment.Budget = 0 // a fixed count is run to its end
	}
	options := runners.Options{Store: store.Open(e.Settings.Store), Progress: e.Progress, After: m.after}
	if m.shardable() {
		options.Shard = cmp.Or(e.Settings.Shard, m.shard)
	}
	switch {
	case m.resume && !e.Settings.Reuse:
		options.Reuse = runners.Resume
	case e.InNotebook:
		options.Reuse = e.Settings.NotebookReuse(m.extend, m.repeat)
	case m.extend:
		options.Reuse = runners.Extend
	}
	var preview *runners.Preview
	if m.plan {
		options.Preview = func(p *runners.Preview) { preview = p }
	}
	set, err := runners.Run(ctx, experiment, options)
	switch {
	case err != nil:
		err = m.deliverFailure(ctx, e, questions.Title, err)
	case m.plan:
		err = m.print(e, result{json: preview, blocks: func(bool) []report.Block { return preview.Blocks() }}, nil)
	}
	return set, questions, err
}

var notInName = regexp.MustCompile(`[^a-z0-9]+`)

// defaultName gives the same experiment the same name each time, so that its
// attempts are counted, and different ones different names.
func defaultName(title string, identity []string) string {
	const longest = 32
	// Paths would put the user's name into the store and the report.
	words := strings.Fields(strings.ToLower(title))
	for i, word := range words {
		words[i] = word[strings.LastIndex(word, "/")+1:]
	}
	slug := notInName.ReplaceAllString(strings.Join(words, " "), "-")
	slug = strings.Trim(slug[:min(len(slug), longest)], "-")
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q", title, identity))
	return fmt.Sprintf("%s-%x", cmp.Or(slug, "experiment"), sum[:3])
}
