package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/internal/kind"
	"github.com/perfnb/perfnb/kernel/internal/call"
	"github.com/perfnb/perfnb/runners"
	"github.com/perfnb/perfnb/runners/control"
	"github.com/perfnb/perfnb/runners/explain"
)

const benchForm = "Shared setup comes first. Each variant follows a line such as `-- name --`, and the first is the base.\n" +
	"Rows are called by --name. The check `same-result` verifies that all variants give the same result."

func benchCommand(e *env) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "bench",
		Short: "Compare variants of Go, Java, Python, JavaScript or shell code typed in the cell",
		Long:  benchForm,
		Example: "%%bench go --name join --param n=10,1000 --control\nwords := slices.Repeat([]string{\"word\"}, n)\n" +
			"-- plus --\ns := \"\"\nfor _, w := range words { s += w }\nreturn s\n-- join --\nreturn strings.Join(words, \"\")",
		RunE: func(cmd *cobra.Command, _ []string) error {
			var languages []string
			for _, sub := range cmd.Commands() {
				if sub.IsAvailableCommand() { // not cobra's help
					languages = append(languages, sub.Name())
				}
			}
			return errors.New("name the language first: " + joinWords(languages, "or"))
		},
		Args:               cobra.ArbitraryArgs,
		FParseErrWhitelist: cobra.FParseErrWhitelist{UnknownFlags: true},
	}
	for _, k := range kind.All() {
		if k.Cell.Flags != nil {
			cmd.AddCommand(benchLanguage(e, k))
		}
	}
	return cmd
}

func benchLanguage(e *env, k kind.Kind) *cobra.Command {
	var b benchFlags
	cmd := &cobra.Command{Use: k.Cell.Use, Short: "Compare variants of " + k.Cell.Language + " code", Long: benchForm, Annotations: call.Reads(call.Scripts)}
	harness := k.Cell.Flags(cmd.Flags())
	b.addFlags(cmd, slices.Contains(k.Shares, "asm"))
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) > 0 && (cmd.ArgsLenAtDash() != 0 || !k.Cell.TakesOptions) {
			return fmt.Errorf("%q belongs to no flag; the code starts on the next line", args[0])
		}
		if err := b.complete(); err != nil {
			return err
		}
		b.request.Passed, b.request.Body, b.request.Variables = args, e.Body, e.Settings.Params
		h, err := harness(b.request)
		if err != nil {
			return err
		}
		return b.run(cmd.Context(), e, cmp.Or(b.experiment.Name, k.Cell.Language+" variants"), h)
	}
	return cmd
}

// benchFlags holds the flags that `ab` and %%bench share, whatever they measure.
type benchFlags struct {
	measureFlags
	request kind.Request
	params  []string
	control bool
	explain explain.Options
	// cluster is nil unless the command has those flags.
	cluster *clusterFlags
}

func (b *benchFlags) addFlags(cmd *cobra.Command, compiled bool) {
	flags := cmd.Flags()
	flags.BoolVar(&b.explain.Profile, "profile", false, "afterwards, profile each arm and rank the methods by their change in cost (Go, Java and Node)")
	if compiled {
		flags.BoolVar(&b.explain.Code, "asm", false, "afterwards, list the hot compiled code of each arm (JMH)")
		flags.BoolVar(&b.explain.Counters, "counters", false, "afterwards, count instructions, cycles, loads and branches for each operation (JMH)")
	}
	flags.StringArrayVar(&b.params, "param", nil, "make a row for each value in `NAME=A,B` or NAME=FROM..TO[..STEP]; a command writes {NAME}")
	flags.BoolVar(&b.control, "control", false, "add a row named control, which measures the base against itself")
	flags.StringArrayVar(&b.request.Env, "env", nil, "set `NAME=VALUE` in the measured processes")
	flags.DurationVar(&b.request.Timeout, "timeout", 0, "count a process as failed if it takes longer than this (default 10m)")
	b.measureFlags.addFlags(cmd)
	addShardFlag(cmd, &b.options.Shard)
}

// complete checks the request's flags, and fills in the rest of it.
func (b *benchFlags) complete() (err error) {
	if b.request.Time < 0 {
		return errors.New("--benchtime must be above 0, such as 200ms")
	}
	if b.request.Timeout < 0 {
		return errors.New("--timeout must be above 0, such as 30s")
	}
	for _, entry := range b.request.Env {
		if strings.Index(entry, "=") < 1 {
			return fmt.Errorf("--env takes NAME=VALUE, not %q", entry)
		}
	}
	b.request.Name = b.experiment.Name
	b.request.Params, err = kind.ParseParams(b.params)
	return err
}

// run measures a harness, explains the result if the flags ask, and delivers both.
func (b *benchFlags) run(ctx context.Context, e *env, title string, harness runners.Harness) error {
	if b.control {
		harness = control.Add(harness)
	}
	elsewhere, err := b.cluster.wanted(e)
	if err == nil {
		err = b.prepare(ctx, e, title, harness)
	}
	switch {
	case err != nil:
		return err
	case elsewhere:
		return b.submit(ctx, e)
	}
	return b.runHere(ctx, e)
}

// runHere is run for an experiment that is complete.
func (b *benchFlags) runHere(ctx context.Context, e *env) error {
	b.options.Shard = cmp.Or(e.Settings.Shard, b.options.Shard)
	var found *explain.Explanation
	if b.explain != (explain.Options{}) {
		b.explain.Effort = cmp.Or(e.Settings.Effort, b.experiment.Effort, runners.Standard)
		b.options.Check = b.explain.Check
		b.options.After = func(ctx context.Context, suite *runners.Suite, set *measure.Set) {
			found = explain.Measured(ctx, e.say(set.Name), suite, set, e.Settings.Store, b.explain)
		}
	}
	set, err := b.execute(ctx, e)
	if err != nil || b.plan {
		return err
	}
	if b.options.After != nil {
		if found == nil { // stored measurements were used, and nothing was built
			b.options.After(ctx, nil, set)
		}
		b.more, b.moreJSON = found.Blocks, explain.Explanation{Rows: found.Rows, Warnings: found.Warnings}
		ctx = context.WithoutCancel(ctx) // An interrupted profile does not undo the finished rounds.
	}
	return b.conclude(ctx, e, set, b.experiment.Questions())
}
