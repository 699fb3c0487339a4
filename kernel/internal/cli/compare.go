package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/perfnb/perfnb/analysis/compare"
	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/verdict"
	"github.com/perfnb/perfnb/kernel/internal/call"
	"github.com/perfnb/perfnb/runners"
)

func init() { register(shell|lineMagic, newCompare) }

func newCompare(e *env) *cobra.Command {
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
			questions, err := j.questions(e, args[0], "")
			if err != nil {
				return j.deliverFailure(cmd.Context(), e, cmp.Or(j.title, strings.Join(args, " against ")), err)
			}
			set, err := joinSides(e, args)
			if err != nil {
				return j.deliverFailure(cmd.Context(), e, cmp.Or(j.title, strings.Join(args, " against ")), err)
			}
			exclude, _ := runners.Exclusions(j.exclude) // checked with the questions
			set.Exclude(exclude)
			// A stored experiment has the outcomes of the checks that ran with it.
			unchecked := slices.DeleteFunc(slices.Clone(questions.Hypotheses), func(h verdict.Hypothesis) bool {
				return slices.ContainsFunc(set.Checks, func(c measure.Check) bool { return c.Command == h.Command() })
			})
			checks, err := runners.RunChecks(cmd.Context(), unchecked)
			if err != nil {
				return j.deliverFailure(cmd.Context(), e, cmp.Or(j.title, set.Name), err)
			}
			set.Checks = append(set.Checks, checks...)
			return j.conclude(cmd.Context(), e, set, questions)
		},
	}
	j.addFlags(cmd)
	return cmd
}

// joinSides reads the arguments into one set with an arm for each side.
func joinSides(e *env, args []string) (*measure.Set, error) {
	sides, err := loadSides(e, args)
	if err != nil {
		return nil, err
	}
	for _, side := range sides {
		if side.Design != nil && side.Design.Stopped == measure.Failed {
			return nil, fmt.Errorf("a process failed while %s was measured; mend it and measure again", side.Name)
		}
	}
	if len(sides) > 1 {
		return compare.Join(sides...), nil
	}
	if len(sides[0].Arms) < 2 {
		return nil, fmt.Errorf("%s holds one side only; give another to compare it with, or use show", args[0])
	}
	if sides[0].Design == nil {
		sides[0].OmitOneSided()
	}
	return sides[0], nil
}
