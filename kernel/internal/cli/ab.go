package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/perfnb/perfnb/internal/kind"
	"github.com/perfnb/perfnb/kernel/internal/call"
	"github.com/perfnb/perfnb/runners"
	"github.com/perfnb/perfnb/runners/git"
)

// abFlags holds the flags of `ab`.
type abFlags struct {
	benchFlags
	revisions git.Revisions
	kinds     []*kindFlags
}

// kindFlags holds the flags of one kind of benchmark.
type kindFlags struct {
	kind.Kind
	set     *pflag.FlagSet
	values  []string
	subject func(kind.Request) (kind.Subject, error)
}

func abCommand(e *env) *cobra.Command {
	a := &abFlags{}
	cmd := &cobra.Command{
		Use:   "ab [BASE HEAD [MORE…]]",
		Short: "Measure commands, git revisions, or Go or JMH benchmarks against each other",
		Long: "Measures in balanced, interleaved rounds of fresh processes, until the answer is clear.\n\n" +
			"Give two or more commands, or one of " + kindList("and") + ". With --git, the arms are two\n" +
			"revisions. Without it, a flag marked [arm] makes the arms when it is given once for each.\n" +
			"Arguments after -- go to the benchmarks' own tool.",
		Example: "  perfnb ab 'gzip -c data' 'zstd -c data'\n" +
			"  perfnb ab --git main..HEAD --go ./... --fail-on slower\n" +
			"  perfnb ab --git HEAD --build make --cmd './app input.txt'\n" +
			"  perfnb ab --git main..HEAD --jmh target/benchmarks.jar -- -prof gc\n" +
			"  perfnb ab --jmh benchmarks.jar --jdk 17 --jdk 25 --profile --asm",
		Annotations: call.Reads(call.Scripts),
		RunE: func(cmd *cobra.Command, args []string) error {
			subject, err := a.subject(cmd, args)
			if err != nil {
				return err
			}
			if a.revisions.Range == "" {
				return a.run(cmd.Context(), e, subject.Title, subject.Harness(make([]string, subject.Arms)))
			}
			title, r := a.revisions.Range+": "+subject.Title, a.revisions
			r.Harness = func(base, head string) runners.Harness { return subject.Harness([]string{base, head}) }
			if r.Benchmarks.Patterns == nil {
				r.Benchmarks = subject.Benchmarks
			}
			if !cmd.Flags().Changed("build") {
				if r.BuildScript = subject.Build; r.BuildScript == "" && subject.NeedsBuild != nil {
					return a.deliverFailure(cmd.Context(), e, title, subject.NeedsBuild)
				}
			}
			return a.run(cmd.Context(), e, title, r)
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&a.revisions.Range, "git", "", "compare this `range`: BASE..HEAD, BASE...HEAD from the merge base, or BASE against uncommitted work")
	flags.StringVar(&a.revisions.BuildScript, "build", "", "with --git, build each side with this `script` (for --jmh, Maven and Gradle are found)")
	flags.BoolVar(&a.revisions.CopyBenchmarks, "copy-benchmarks", false, "with --git, run head's benchmark files on base too")
	flags.BoolVar(&a.revisions.AllowChanged, "allow-changed", false, "with --git, give a verdict even on edited benchmarks, or without a submodule")
	flags.StringArrayVar(&a.revisions.Benchmarks.Patterns, "benchmark-files", nil, "with --git, the `pattern` of the benchmark files (found, except for commands)")
	for _, k := range kind.All() {
		own := &kindFlags{Kind: k, set: pflag.NewFlagSet(k.Flag, pflag.ContinueOnError)}
		own.set.SortFlags = false
		own.set.StringArrayVar(&own.values, k.Flag, nil, k.Usage)
		own.subject, a.kinds = k.Flags(own.set), append(a.kinds, own)
		flags.AddFlagSet(own.set)
	}
	flags.StringVar(&a.request.Bench, "bench", "", "measure only the benchmarks that match this `regexp`")
	flags.StringSliceVar(&a.request.Arms, "arms", nil, "call the arms by these `names` (default base,head)")
	a.addFlags(cmd, true)
	return cmd
}

// kindList lists the flags that choose a kind.
func kindList(conjunction string) string {
	var flags []string
	for _, k := range kind.All() {
		flags = append(flags, "--"+k.Flag)
	}
	return joinWords(flags, conjunction)
}

// joinWords lists two or more words as "a, b or c".
func joinWords(words []string, conjunction string) string {
	last := len(words) - 1
	return strings.Join(words[:last], ", ") + " " + conjunction + " " + words[last]
}

// subject hands the flags to the one kind that they choose.
func (a *abFlags) subject(cmd *cobra.Command, args []string) (none kind.Subject, err error) {
	chosen := slices.DeleteFunc(slices.Clone(a.kinds), func(k *kindFlags) bool { return k.values == nil })
	if len(chosen) == 0 && len(args) > 0 {
		chosen = slices.DeleteFunc(slices.Clone(a.kinds), func(k *kindFlags) bool { return !k.Positional })
		chosen[0].values, args = args, nil
	}
	if len(chosen) == 0 {
		return none, fmt.Errorf("say what to measure: two commands, or %s; see `%s --help`", kindList("or"), cmd.CommandPath())
	} else if len(chosen) > 1 {
		return none, fmt.Errorf("%s each say what to measure; choose one", kindList("and"))
	}
	k, label, flags := chosen[0], "commands", cmd.Flags()
	if dash := cmd.ArgsLenAtDash(); !k.Positional {
		if label = "--" + k.Flag; dash >= 0 {
			args, a.request.Passed = args[:dash], args[dash:]
		}
	}
	if len(args) > 0 {
		return none, fmt.Errorf("%q belongs to no flag; put quotes round a value that has spaces", args[0])
	}
	flags.Visit(func(flag *pflag.Flag) {
		takes := func(k *kindFlags) bool { return k.set.Lookup(flag.Name) != nil || slices.Contains(k.Shares, flag.Name) }
		switch {
		case !takes(k) && slices.ContainsFunc(a.kinds, takes):
			err = fmt.Errorf("--%s does not apply to %s", flag.Name, label)
		case a.revisions.Range != "":
		case flag.Name == "git":
			err = errors.New("--git needs a range, such as main..HEAD")
		case slices.Contains([]string{"build", "copy-benchmarks", "allow-changed", "benchmark-files"}, flag.Name):
			err = fmt.Errorf("--%s needs --git", flag.Name)
		}
	})
	if err == nil {
		err = a.complete()
	}
	if err != nil {
		return none, err
	}
	a.request.Values, a.request.Revisions = k.values, a.revisions.Range != ""
	return k.subject(a.request)
}
