package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/perfnb/perfnb/analysis/assess"
	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/summary"
	"github.com/perfnb/perfnb/analysis/verdict"
	"github.com/perfnb/perfnb/internal/direction"
	"github.com/perfnb/perfnb/internal/lists"
	"github.com/perfnb/perfnb/internal/store"
	"github.com/perfnb/perfnb/kernel/internal/call"
	"github.com/perfnb/perfnb/kernel/internal/inventory"
	"github.com/perfnb/perfnb/runners"
	"github.com/perfnb/perfnb/runners/formats/gotext"
	"github.com/perfnb/perfnb/runners/formats/longform"
)

var sampleWriters = map[string]func(io.Writer, *measure.Set) error{"go": gotext.Write, "csv": longform.Write}

func showCommand(e *env) *cobra.Command {
	var out output
	var format string
	cmd := &cobra.Command{
		Use:   "show FILE...",
		Short: "Summarise result files or stored measurements",
		Long: "Summarise result files or stored measurements.\n\n" +
			"The format is detected from the content: JMH (JSON, CSV, a log or its table), go test -bench\n" +
			"(text or -json), hyperfine, Google Benchmark, pyperf, BenchmarkDotNet, pytest-benchmark, libtest,\n" +
			"Vitest, nanobench, Catch2, github-action-benchmark, Bencher, a Criterion folder, or a\n" +
			"CSV or xlsx table with the columns \"name\" and \"value\". Files may be compressed with gzip, and\n" +
			"\"-\" is standard input. Several files are pooled as trials of the same benchmarks.",
		Example: "  perfnb show jmh-result.json\n" +
			"  go test -run '^$' -bench . -count 5 | perfnb show -\n" +
			"  perfnb show trial-*.json --format csv > samples.csv",
		Annotations: call.Reads(call.Results),
		RunE: func(cmd *cobra.Command, args []string) error {
			write := sampleWriters[format]
			switch {
			case len(args) == 0:
				return errors.New("name a result file, stored measurements, or - for standard input")
			case format != "" && write == nil:
				return fmt.Errorf("--format is go or csv, not %q", format)
			case write != nil && (out.json || out.markdown || out.dir != ""):
				return errors.New("--format prints the samples alone; use it without --json, --markdown and -o")
			}
			set, err := e.input().Trials(args)
			if err != nil {
				return err
			}
			if write != nil {
				for _, w := range summary.Warnings(set) {
					fmt.Fprintln(e.Stderr, "warning:", w.Message, w.Remedy)
				}
				// Another tool would take the rulers for benchmarks.
				set.Rows = slices.DeleteFunc(set.Rows, func(row measure.Row) bool { return row.Ruler })
				return write(e.Stdout, set)
			}
			s, title := summary.New(set), set.Name
			if !strings.Contains(title, " ") {
				title = filepath.Base(title)
			}
			return out.deliver(cmd.Context(), e, result{title: "Summary of " + title, json: s, blocks: always(s.Blocks)})
		},
	}
	cmd.Flags().StringVar(&format, "format", "", "print every sample as `go|csv`: Go benchmark text for benchstat, or a long-form table")
	out.addFlags(cmd)
	return cmd
}

func listCommand(e *env) *cobra.Command {
	var out output
	cmd := &cobra.Command{
		Use:   "list",
		Short: "List the stored measurements",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			found, err := inventory.List(e.Settings.Store)
			if err != nil {
				return err
			}
			return out.deliver(cmd.Context(), e, result{blocks: always(found.Blocks), json: found})
		},
	}
	cmd.Flags().BoolVar(&out.json, "json", false, "print the list as JSON")
	return cmd
}

func removeCommand(e *env) *cobra.Command {
	return &cobra.Command{
		Use:               "rm NAME...",
		Short:             "Delete stored measurements, with all their attempts",
		Args:              cobra.MinimumNArgs(1),
		ValidArgsFunction: storedNames(e, cobra.ShellCompDirectiveNoFileComp),
		RunE: func(_ *cobra.Command, names []string) (err error) {
			for _, name := range names {
				if failure := inventory.Remove(e.Settings.Store, name); failure != nil {
					err = errors.Join(err, failure)
				} else {
					fmt.Fprintln(e.Stderr, "Deleted", name)
				}
			}
			return err
		},
	}
}

// storedNames completes the names in the store.
func storedNames(e *env, directive cobra.ShellCompDirective) cobra.CompletionFunc {
	return func(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
		names, _ := store.Open(e.Settings.Store).Names() // completion has nowhere to report an error
		return slices.DeleteFunc(names, func(name string) bool { return !strings.HasPrefix(name, typed) }), directive
	}
}

func compareCommand(e *env) *cobra.Command {
	var j judgeFlags
	var better []string
	cmd := &cobra.Command{
		Use:   "compare BASE HEAD [MORE...]",
		Short: "Compare result files or stored measurements",
		Long: "Compares each side with the first. A side is a result file, - for standard input, several files\n" +
			"(trials) as a comma-separated list or a quoted pattern, or the name of stored measurements.\n" +
			"Given only one, it compares its arms, its hyperfine commands, or the versions in its table.",
		Example: "  perfnb compare old.txt new.txt\n" +
			"  perfnb compare 'base/*.json' 'head/*.json' --fail-on slower -o report",
		Args:              cobra.MinimumNArgs(1),
		ValidArgsFunction: storedNames(e, cobra.ShellCompDirectiveDefault),
		Annotations:       call.Reads(call.Results),
		RunE: func(cmd *cobra.Command, args []string) error {
			set, questions, err := readComparison(cmd.Context(), e, &j, better, args)
			if err != nil {
				return j.deliverFailure(cmd.Context(), e, cmp.Or(j.title, strings.Join(args, " against ")), err)
			}
			return j.conclude(cmd.Context(), e, set, questions)
		},
	}
	j.addFlags(cmd)
	cmd.Flags().StringArrayVar(&better, "better", nil, direction.Usage)
	return cmd
}

// readComparison reads the sides and the questions, and runs the checks among those.
func readComparison(ctx context.Context, e *env, j *judgeFlags, better, args []string) (set *measure.Set, questions assess.Options, err error) {
	if questions, err = j.questions(e, args[0], ""); err != nil {
		return nil, questions, err
	}
	reader := e.input()
	reader.Better = better
	if set, err = reader.Comparison(args); err != nil {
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
