package cli

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/spf13/cobra"

	"github.com/perfnb/perfnb/analysis/assess"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/lists"
	"github.com/perfnb/perfnb/kernel/internal/bundle"
	"github.com/perfnb/perfnb/kernel/internal/merge"
	"github.com/perfnb/perfnb/kernel/internal/present"
)

func mergeCommand(e *env) *cobra.Command {
	var out output
	var allowChanged bool
	cmd := &cobra.Command{
		Use:   "merge BUNDLE...",
		Short: "Join the bundles of shards, or of one experiment on several hosts",
		Long: "Verify the bundles that ab or run wrote with --shard, join them, and decide the hypotheses on all their rows.\n" +
			"A row that several hosts measured is shown host by host, so whole runs can be joined too. Nothing is executed.\n\n" +
			"Exit status: that of the verdict. With a shard missing it is never 0.",
		Example: "  perfnb merge shard-* -o report\n  perfnb merge intel.zip arm.zip -o both",
		Args:    needArgs(math.MaxInt, "merge takes the bundles to join: folders or zips that -o wrote"),
		RunE: func(cmd *cobra.Command, args []string) error {
			merged, err := merge.Bundles(args, merge.Options{Target: out.dir, AllowChanged: allowChanged})
			if err != nil {
				return err
			}
			return deliverMerged(cmd.Context(), e, out, merged)
		},
	}
	out.addFlags(cmd)
	cmd.Flags().BoolVar(&allowChanged, "allow-changed", false, "join shards even if their programs, inputs or settings hash differently")
	return cmd
}

// deliverMerged sets the exit status, prints the results, and writes their bundle to out and to any more.
func deliverMerged(ctx context.Context, e *env, out output, merged *merge.Merged, more ...output) error {
	contents, err := merged.Contents(e.Args)
	if err != nil {
		return err
	}
	e.verdict, _ = contents.Document.Verdict()
	if merged.Incomplete() && e.verdict != report.Fail {
		e.verdict = report.Inconclusive
	}
	errs := []error{printMerged(e, out, merged, contents.Document)}
	if merged.OneCommand && out.dir != "" {
		sayInputs(e, merged.Sources[0].Manifest.Inputs)
	}
	for _, target := range append(more, out) {
		errs = append(errs, target.writeBundle(ctx, e, contents))
	}
	return errors.Join(errs...)
}

// sayInputs tells the user which files the shards, which could not, have put into their bundles.
func sayInputs(e *env, inputs []bundle.Input) {
	var copied []string
	for _, input := range inputs {
		if input.File == "" {
			fmt.Fprintf(e.Stderr, "The bundle has no copy of %s: %s.\n", input.Name, input.Omitted)
		} else {
			copied = append(copied, input.Name)
		}
	}
	if copied != nil {
		fmt.Fprintf(e.Stderr, "The bundle includes %s.\n", report.List(copied, 20))
	}
}

func printMerged(e *env, out output, merged *merge.Merged, doc *report.Document) error {
	r := result{blocks: func(bool) []report.Block {
		return slices.Concat(merged.Notes, slices.Concat(lists.Map(merged.Experiments, (*assess.Assessment).Brief)...))
	}}
	if merged.Notebook == nil && out.json {
		r.json = present.NewComparison(merged.Experiments[0])
	}
	if e.InNotebook {
		if merged.Notebook == nil && (out.json || out.markdown) {
			if err := out.print(e, r, doc); err != nil {
				return err
			}
		}
		return e.Show(doc.Blocks()...) // they carry the verdict and its data
	}
	if merged.Notebook == nil {
		return out.print(e, r, doc)
	}
	if !out.json && !out.markdown {
		if err := out.print(e, r, doc); err != nil {
			return err
		}
	}
	return out.printVerdict(e, doc)
}

func verifyCommand(e *env) *cobra.Command {
	var out output
	cmd := &cobra.Command{
		Use:   "verify BUNDLE",
		Short: "Check a bundle against its hashes and its raw data",
		Long: "Check every file of a bundle against its hash, work out the estimates and verdicts again from\n" +
			"the raw data, and name whatever does not match. Nothing in the bundle is executed.\n\n" +
			"Exit status: 0 if it all matches, whatever the report's own verdict; 1 if not; 2 if it cannot be checked.",
		Example: "  perfnb verify quickstart-report\n  perfnb verify report.zip --json",
		Args:    needArgs(1, "verify takes one bundle: a folder or a .zip that -o wrote"),
		RunE: func(cmd *cobra.Command, args []string) error {
			audit, err := bundle.Verify(args[0])
			if err != nil {
				return err
			}
			err = out.deliver(cmd.Context(), e, result{json: audit, blocks: func(bool) []report.Block { return present.Audit(args[0], audit) }})
			if err != nil || len(audit.Mismatches) == 0 {
				return err
			}
			if e.InNotebook {
				return fmt.Errorf("%s does not verify", args[0])
			}
			e.verdict = report.Fail
			return nil
		},
	}
	cmd.Flags().BoolVar(&out.json, "json", false, "print the findings as JSON")
	return cmd
}
