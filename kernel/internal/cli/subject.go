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

// abFlags holds the flags that say what to measure, and how.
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

// addFlags defines all but the range of revisions, which is the command's own, and the flags named in except.
func (a *abFlags) addFlags(cmd *cobra.Command, except ...string) {
	all := &cobra.Command{Use: cmd.Use}
	flags := all.Flags()
	flags.SortFlags, cmd.Flags().SortFlags = false, false
	flags.StringVar(&a.revisions.BuildScript, "build", "", "build each revision with this `script` (for --jmh, Maven and Gradle are found)")
	flags.BoolVar(&a.revisions.CopyBenchmarks, "copy-benchmarks", false, "run the later revision's benchmark files on the earlier one too")
	flags.BoolVar(&a.revisions.AllowChanged, "allow-changed", false, "give a verdict even on benchmarks that a revision edits, or without a submodule")
	flags.StringArrayVar(&a.revisions.Benchmarks.Patterns, "benchmark-files", nil, "the `pattern` of a revision's benchmark files (found, except for commands)")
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
	a.benchFlags.addFlags(all, true)
	flags.VisitAll(func(flag *pflag.Flag) {
		if !slices.Contains(except, flag.Name) {
			cmd.Flags().AddFlag(flag)
		}
	})
	cmd.PreRunE = all.PreRunE
}

// inRevisions returns the harness that measures a subject on the two sides of the range.
func (a *abFlags) inRevisions(cmd *cobra.Command, subject kind.Subject) (git.Revisions, error) {
	r := a.revisions
	r.Harness = func(base, head string) runners.Harness { return subject.Harness([]string{base, head}) }
	if r.Benchmarks.Patterns == nil {
		r.Benchmarks = subject.Benchmarks
	}
	if !cmd.Flags().Changed("build") {
		if r.BuildScript = subject.Build; r.BuildScript == "" {
			return r, subject.NeedsBuild
		}
	}
	return r, nil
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
