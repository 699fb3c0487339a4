package cli

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/perfnb/perfnb/analysis/assess"
	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/verdict"
	"github.com/perfnb/perfnb/internal/lists"
	"github.com/perfnb/perfnb/kernel/internal/call"
	"github.com/perfnb/perfnb/runners"
)

func compareCommand(e *env) *cobra.Command {
	var j judgeFlags
	cmd := &cobra.Command{
		Use:   "compare BASE HEAD [MORE...]",
		Short: "Compare result files or stored measurements",
		Long: "Compares each side with the first. A side is a result file, - for standard input, several files\n" +
			"(trials) as a comma-separated list or a quoted pattern, or the name of stored measurements.\n" +
			"Given only one, which has arms of its own, it compares those.",
		Example: "  perfnb compare old.txt new.txt\n" +
			"  perfnb compare 'base/*.json' 'head/*.json' --fail-on slower -o report",
		Args:              cobra.MinimumNArgs(1),
		ValidArgsFunction: storedNames(e, cobra.ShellCompDirectiveDefault),
		Annotations:       call.Reads(call.Results),
		RunE: func(cmd *cobra.Command, args []string) error {
			set, questions, err := readComparison(cmd.Context(), e, &j, args)
			if err != nil {
				return j.deliverFailure(cmd.Context(), e, cmp.Or(j.title, strings.Join(args, " against ")), err)
			}
			return j.conclude(cmd.Context(), e, set, questions)
		},
	}
	j.addFlags(cmd)
	return cmd
}

// readComparison reads the sides and the questions, and runs the checks among those.
func readComparison(ctx context.Context, e *env, j *judgeFlags, args []string) (set *measure.Set, questions assess.Options, err error) {
	if questions, err = j.questions(e, args[0], ""); err != nil {
		return nil, questions, err
	}
	if set, err = e.input().Comparison(args); err != nil {
		return nil, questions, err
	}
	exclude, _ := runners.Exclusions(j.exclude) // checked with the questions
	set.Exclude(exclude)
	// A stored experiment has the outcomes of the checks that ran with it.
	unchecked := lists.Filter(questions.Hypotheses, func(h verdict.Hypothesis) bool {
		return !slices.ContainsFunc(set.Checks, func(c measure.Check) bool { return c.Command == h.Command() })
	})
	checks, err := runners.RunChecks(ctx, unchecked)
	set.Checks = append(set.Checks, checks...)
	return set, questions, err
}
