package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/perfnb/perfnb/internal/kind"
	"github.com/perfnb/perfnb/internal/lists"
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
		Short: "Measure commands, git revisions, servers or a project's benchmarks against each other",
		Long: "Measures in balanced, interleaved rounds of fresh processes, until the answer is clear.\n\n" +
			"Give two or more commands, or one of " + kindList("and") + ".\n" +
			"With --git, the arms are two revisions, and the project's benchmarks are found if none are named.\n" +
			"Without it, a flag marked [arm] makes the arms when it is given once for each.\n" +
			"Arguments after -- go to the benchmarks' own tool.",
		Example: "  perfnb ab 'gzip -c data' 'zstd -c data'\n" +
			"  perfnb ab --git main --fail-on slower\n" +
			"  perfnb ab --git main..HEAD --go ./...\n" +
			"  perfnb ab --git main --serve './server --port {port}' --cmd 'wrk --latency -d2s http://127.0.0.1:{port}/'\n" +
			"  perfnb ab --git HEAD --build make --cmd './app input.txt'\n" +
			"  perfnb ab --git main..HEAD --jmh target/benchmarks.jar -- -prof gc\n" +
			"  perfnb ab --jmh benchmarks.jar --jdk 17 --jdk 25 --profile --asm",
		Annotations: call.Reads(call.Scripts),
		RunE: func(cmd *cobra.Command, args []string) error {
			subject, err := a.subject(cmd, args, e)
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
	for _, k := range kind.Flagged() {
		own := &kindFlags{Kind: k, set: pflag.NewFlagSet(k.Flag, pflag.ContinueOnError)}
		own.set.SortFlags = false
		own.set.StringArrayVar(&own.values, k.Flag, nil, k.Usage)
		own.set.Lookup(k.Flag).NoOptDefVal = k.Default
		own.subject, a.kinds = k.Flags(own.set), append(a.kinds, own)
		flags.AddFlagSet(own.set)
	}
	flags.StringVar(&a.request.Bench, "bench", "", "measure only the benchmarks that match this `regexp`")
	flags.DurationVar(&a.request.Time, "benchtime", 0, "measure a benchmark this long in each process (default: 100ms for Go and 200ms for others, by --effort)")
	flags.StringSliceVar(&a.request.Arms, "arms", nil, "call the arms by these `names` (default base,head)")
	a.addFlags(cmd, true)
	return cmd
}

// kindList lists the flags that choose a kind.
func kindList(conjunction string) string {
	var flags []string
	for _, k := range kind.Flagged() {
		flags = append(flags, "--"+k.Flag)
	}
	return joinWords(flags, conjunction)
}

// joinWords lists two or more words as "a, b or c".
func joinWords(words []string, conjunction string) string {
	last := len(words) - 1
	return strings.Join(words[:last], ", ") + " " + conjunction + " " + words[last]
}

// detect chooses the one kind of benchmark that the project has.
func (a *abFlags) detect(cmd *cobra.Command, e *env) ([]*kindFlags, error) {
	found := kind.Detect(cmd.Context(), ".")
	flags := lists.Map(found, func(f kind.Found) string { return call.Quote("--"+f.Flag, f.Value) })
	if len(found) == 0 {
		return nil, fmt.Errorf("no benchmarks were found in this folder; say what to measure with %s", kindList("or"))
	} else if len(found) > 1 {
		return nil, fmt.Errorf("this project has several kinds of benchmark; choose %s", joinWords(flags, "or"))
	}
	k := a.kinds[slices.IndexFunc(a.kinds, func(k *kindFlags) bool { return k.Flag == found[0].Flag })]
	k.values = []string{found[0].Value}
	_, err := fmt.Fprintf(e.Stderr, "Measuring %s (%s)\n", k.Draft(".", k.values).Subject, flags[0])
	return []*kindFlags{k}, err
}

// subject hands the flags to the one kind that they choose.
func (a *abFlags) subject(cmd *cobra.Command, args []string, e *env) (none kind.Subject, err error) {
	chosen := slices.DeleteFunc(slices.Clone(a.kinds), func(k *kindFlags) bool { return k.values == nil })
	if named := len(args) > 0 && cmd.ArgsLenAtDash() != 0; len(chosen) == 0 && !named && a.revisions.Range != "" {
		if chosen, err = a.detect(cmd, e); err != nil {
			return none, err
		}
	} else if len(chosen) == 0 && len(args) > 0 {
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
	// A flag that can stand alone leaves its values among the arguments.
	if k.Default != "" && len(args) > 0 && !slices.ContainsFunc(k.values, func(value string) bool { return value != k.Default }) {
		k.values, args = args, nil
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
