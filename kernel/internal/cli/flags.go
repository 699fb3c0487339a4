package cli

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/spec"
	"github.com/perfnb/perfnb/runners"
)

// needArgs accepts from one to limit arguments, and otherwise fails with message.
func needArgs(limit int, message string) cobra.PositionalArgs {
	return func(_ *cobra.Command, args []string) error {
		if len(args) == 0 || len(args) > limit {
			return errors.New(message)
		}
		return nil
	}
}

// singleValue is a flag that takes one value, where pflag would keep the last of several.
type singleValue struct {
	pflag.Value
	given *string
}

func (s *singleValue) Set(text string) error {
	if s.given != nil && *s.given != text {
		return fmt.Errorf("it is already given as %q, and takes one value", *s.given)
	}
	s.given = &text
	return s.Value.Set(text)
}

// refuseRepeats makes each of a command's flags, apart from lists and switches, a [singleValue].
func refuseRepeats(cmd *cobra.Command) {
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		if _, list := flag.Value.(pflag.SliceValue); !list && flag.NoOptDefVal == "" {
			if flag.Value = (&singleValue{Value: flag.Value}); flag.DefValue == "0s" {
				flag.DefValue = "" // or the help would show it
			}
		}
	})
	for _, sub := range cmd.Commands() {
		refuseRepeats(sub)
	}
}

func addEffortFlag(cmd *cobra.Command, effort *runners.Effort, usage string) {
	efforts := []string{string(runners.Quick), string(runners.Standard), string(runners.Thorough)}
	cmd.Flags().Func("effort", usage, func(text string) error {
		if *effort = runners.Effort(text); text != "" && !slices.Contains(efforts, text) {
			return errors.New("it must be quick, standard or thorough")
		}
		return nil
	})
	_ = cmd.RegisterFlagCompletionFunc("effort", cobra.FixedCompletions(efforts, cobra.ShellCompDirectiveNoFileComp)) // The flag exists.
}

func addShardFlag(cmd *cobra.Command, shard *measure.Shard) {
	cmd.Flags().Func("shard", "measure only part `I/N` of the rows, such as 2/4, for perfnb merge to join", func(text string) (err error) {
		*shard, err = spec.ParseShard(text)
		return err
	})
}

// percentage is a flag written as 5% or as 0.05.
type percentage float64

func (p *percentage) String() string {
	if *p == 0 {
		return "" // or the help would show it as a default
	}
	return report.Percent(float64(*p))
}

func (p *percentage) Type() string { return "percent" }

func (p *percentage) Set(text string) error {
	digits, percent := strings.CutSuffix(text, "%")
	v, err := strconv.ParseFloat(digits, 64)
	if percent {
		v /= 100
	}
	if err != nil || !(v > 0 && v <= 1) || (v == 1 && !percent) {
		return errors.New("write a percentage above 0 and up to 100%, such as 5%")
	}
	*p = percentage(v)
	return nil
}
