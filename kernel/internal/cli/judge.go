package cli

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"github.com/perfnb/perfnb/analysis/assess"
	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/analysis/verdict"
	"github.com/perfnb/perfnb/internal/analysis/decide"
	"github.com/perfnb/perfnb/kernel/internal/call"
	"github.com/perfnb/perfnb/kernel/internal/present"
	"github.com/perfnb/perfnb/runners"
)

// judgeFlags holds the flags of every command that can give a verdict.
type judgeFlags struct {
	output
	margin      percentage
	title       string
	hypotheses  string
	failOn      []string
	exclude     []string
	exploratory bool

	// more follows the results' blocks, and moreJSON is their "explanation".
	more     []report.Block
	moreJSON any
}

func (j *judgeFlags) addFlags(cmd *cobra.Command) {
	j.output.addFlags(cmd)
	j.margin = decide.DefaultMargin
	flags := cmd.Flags()
	flags.StringVar(&j.title, "title", "", "head the results with this `text`")
	flags.Var(&j.margin, "margin", "the largest change that counts as the same")
	flags.StringVar(&j.hypotheses, "hypotheses", "", "decide the hypotheses in this `file`, or in the %%hypotheses cell of this name")
	flags.StringSliceVar(&j.failOn, "fail-on", nil, "fail if a row is worse by more than the margin in these `ways`: slower, allocs, memory")
	_ = cmd.RegisterFlagCompletionFunc("fail-on", cobra.FixedCompletions(verdict.Gates, cobra.ShellCompDirectiveNoFileComp)) // The flag exists.
	flags.StringArrayVar(&j.exclude, "exclude", nil, "leave out the rows that match this `regexp`, and list them")
	flags.BoolVar(&j.exploratory, "exploratory", false, "keep the verdict out of the notebook's and out of the exit status")
	call.Mark(flags, call.Text, "title")
}

// questions returns the hypotheses and the margin for the experiment with this name.
func (j *judgeFlags) questions(e *env, name, title string) (assess.Options, error) {
	options := assess.Options{Title: cmp.Or(j.title, title), Margin: float64(j.margin), Exploratory: j.exploratory}
	gates, err := verdict.Gate(j.failOn...)
	if err != nil {
		return options, fmt.Errorf("--fail-on %w; for other conditions, use --hypotheses", err)
	}
	if _, err := runners.Exclusions(j.exclude); err != nil {
		return options, err
	}
	if rerun := e.Settings.Rerun; rerun != nil && rerun.Hypotheses != nil {
		options.Hypotheses, err = rerun.ParseHypotheses()
		return options, err
	}
	options.Hypotheses, err = j.declared(e, name)
	options.Hypotheses = append(options.Hypotheses, gates...)
	return options, err
}

// declared finds the hypotheses: those that the flag names, or else those of
// the cell named like the experiment, or else those of the cell with no name.
func (j *judgeFlags) declared(e *env, name string) ([]verdict.Hypothesis, error) {
	cells := []string{name, ""}
	if j.hypotheses != "" {
		cells = []string{j.hypotheses}
	}
	for _, cell := range cells {
		if hypotheses, found, err := e.Settings.CellHypotheses(cell); found {
			return hypotheses, err
		}
	}
	if j.hypotheses == "" {
		if cells := slices.Sorted(maps.Keys(e.Settings.Hypotheses)); len(cells) > 0 && len(j.failOn) == 0 {
			fmt.Fprintf(e.Stderr, "No hypotheses apply to %s, so it gets no verdict; those declared are for %s.\n", name, report.List(cells, 5))
		}
		return nil, nil
	}
	return runners.ReadHypotheses(j.hypotheses)
}

// decide analyses a set and sets the exit status.
func (j *judgeFlags) decide(e *env, set *measure.Set, options assess.Options) (*assess.Assessment, error) {
	options.Afresh = e.Settings.Headless()
	a, err := assess.New(set, options)
	if err == nil && !j.exploratory {
		e.verdict = a.Scorecard.Verdict
	}
	return a, err
}

// conclude decides, and delivers the results.
func (j *judgeFlags) conclude(ctx context.Context, e *env, set *measure.Set, options assess.Options) error {
	a, err := j.decide(e, set, options)
	if err != nil {
		return j.deliverFailure(ctx, e, cmp.Or(options.Title, set.Name), err)
	}
	r := result{title: a.Options.Title, blocks: func(complete bool) []report.Block {
		if complete {
			return append(a.Blocks(), j.more...)
		}
		return append(a.Brief(), j.more...)
	}}
	if j.json {
		out := present.NewComparison(a)
		out.Explanation = j.moreJSON
		r.json = out
	}
	return j.deliver(ctx, e, r)
}
