package cli

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/kernel/internal/bundle"
	"github.com/perfnb/perfnb/kernel/internal/call"
	"github.com/perfnb/perfnb/kernel/internal/merge"
	"github.com/perfnb/perfnb/kernel/internal/version"
)

func init() { register(shell|lineMagic, mergeCommand) }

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
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				return errors.New("merge takes the bundles to join: folders or zips that -o wrote")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := out.check(); err != nil {
				return err
			}
			merged, err := merge.Bundles(args, merge.Options{Target: out.dir, AllowChanged: allowChanged})
			if err != nil {
				return err
			}
			contents, err := mergedContents(merged, e.Args)
			if err != nil {
				return err
			}
			e.verdict, _ = contents.Document.Verdict()
			if merged.Incomplete() && e.verdict != report.Fail {
				e.verdict = report.Inconclusive
			}
			err = printMerged(e, out, merged, contents.Document)
			if out.dir == "" {
				return err
			}
			return errors.Join(err, out.writeBundle(cmd.Context(), e, contents))
		},
	}
	out.addFlags(cmd)
	cmd.Flags().BoolVar(&allowChanged, "allow-changed", false, "join shards even if their programs, inputs or settings hash differently")
	return cmd
}

func mergedContents(merged *merge.Merged, args []string) (c bundle.Contents, err error) {
	first := merged.Sources[0]
	if merged.Notebook != nil {
		c, err = notebookContents(merged.Notebook, first.Manifest.Notebook)
	} else {
		c.Document = report.Generate(merged.Experiments[0].Options.Title, append(merged.Blocks, howToMergeAgain(merged, args)))
		c.Document.Generator, c.Document.Date = version.Generator(), cmp.Or(first.Document.Date, time.Now().Format(time.DateOnly))
	}
	c.Params, c.Effort, c.Nested = first.Manifest.Params, first.Manifest.Effort, map[string]*bundle.Bundle{}
	for i, source := range merged.Sources {
		c.Nested[fmt.Sprint("hosts/", i+1)] = source
	}
	return c, err
}

func howToMergeAgain(merged *merge.Merged, args []string) report.Block {
	block := howToReproduce(args)
	script := ""
	for i, source := range merged.Sources {
		script += fmt.Sprintf("# host %d\nperfnb %s\n", i+1, call.Quote(source.Manifest.Command...))
	}
	pane := &block.Listing.Panes[0]
	pane.Text = script + "# anywhere\n" + pane.Text
	block.Caption = "Each host's own bundle is in the folder hosts. " +
		"To check the report against its raw data without running anything, give its bundle to perfnb verify."
	return block
}

func printMerged(e *env, out output, merged *merge.Merged, doc *report.Document) error {
	r := result{blocks: func(bool) (blocks []report.Block) {
		for _, a := range merged.Experiments {
			blocks = append(blocks, a.Brief()...)
		}
		return blocks
	}}
	if e.InNotebook {
		return e.Show(doc.Blocks()...) // they carry the verdict and its data
	}
	if merged.Notebook == nil {
		r.json = newComparisonJSON(merged.Experiments[0])
		return out.print(e, r, doc)
	}
	if !out.json && !out.markdown {
		if err := out.print(e, r, doc); err != nil {
			return err
		}
	}
	return (&notebookRun{out: out}).conclude(e, doc)
}
