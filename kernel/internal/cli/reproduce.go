package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/kernel/internal/bundle"
	"github.com/perfnb/perfnb/kernel/internal/present"
	"github.com/perfnb/perfnb/kernel/internal/rerun"
	"github.com/perfnb/perfnb/kernel/internal/version"
)

// reproduceFlags holds the flags of perfnb reproduce.
type reproduceFlags struct {
	out     output
	options rerun.Options
	yes     bool
}

func reproduceCommand(e *env) *cobra.Command {
	var r reproduceFlags
	var params []string
	cmd := &cobra.Command{
		Use:   "reproduce BUNDLE",
		Short: "Measure a published report again, and say whether it replicates",
		Long: "Verify a bundle, show its code, ask before executing it, and measure again with the original's\n" +
			"parameters, effort and commits. The replication report goes to NAME-replication, or where -o says.\n" +
			"The code runs with your permissions, in the current folder: a bundle holds no repository or program.\n" +
			"If the original's commits are not there, it offers to clone their repository.\n\n" +
			"Exit status: 0 replicated, whatever the original's own verdict; 1 contradicted; 2 error; 3 inconclusive.",
		Example: "  perfnb reproduce quickstart-report\n  perfnb reproduce report.zip --dir ~/src/project --yes -o replication",
		Args:    needArgs(1, "reproduce takes one bundle: a folder or a .zip that -o wrote"),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if r.options.Params, err = splitParams(params); err != nil {
				return err
			}
			return r.run(cmd.Context(), e, args[0])
		},
	}
	r.out.addFlags(cmd)
	flags := cmd.Flags()
	flags.BoolVarP(&r.yes, "yes", "y", false, "clone, and execute the bundle's code, without asking")
	flags.StringVar(&r.options.Dir, "dir", "", "run in this `folder`, such as a clone of the project (default: the current one)")
	flags.StringArrayVarP(&params, "param", "p", nil, "override a parameter of the notebook, as `NAME=VALUE`")
	addEffortFlag(cmd, &r.options.Effort, "override the original's effort: quick, standard or thorough")
	flags.BoolVar(&r.options.AllowChanged, "allow-changed", false, "use the files here even if they differ from those that the original read")
	return cmd
}

func (r *reproduceFlags) run(ctx context.Context, e *env, name string) (err error) {
	original, err := bundle.Open(name)
	if err != nil {
		return err
	}
	r.out.dir, err = rerun.Target(name, r.out.dir)
	if err := cmp.Or(original.Err(), err, r.out.check()); err != nil {
		return err
	}
	for original.Nested[bundle.OriginalFolder] != nil {
		fmt.Fprintf(e.Stderr, "%s is a replication report, so its original is what will be reproduced.\n", name)
		original = original.Nested[bundle.OriginalFolder]
	}
	if r.options.Scratch, err = os.MkdirTemp("", "perfnb-rerun-"); err != nil {
		return err
	}
	defer os.RemoveAll(r.options.Scratch)
	r.options.Bundle, r.options.Parse = name, parseCall
	r.options.Confirm = func(question string) error { return r.confirm(ctx, e, question) }
	if !r.yes {
		r.options.AskValue = func(name string) string { return rerun.AskValue(ctx, e.Stdin, e.Stderr, name) }
	}
	plan, err := rerun.New(ctx, original, r.options)
	if err != nil {
		return err
	}
	execution, err := r.prepare(plan)
	if err != nil {
		return err
	}
	fmt.Fprintf(e.Stderr, "%s verifies. Reproducing it executes the code below, with your permissions.\n\n%s\n", name, plan.Describe())
	if err := r.confirm(ctx, e, "Execute this code?"); err != nil {
		return err
	}
	started := time.Now().UTC()
	again, failure := execution.run(ctx, e)
	if again == nil {
		return failure
	}
	// After Ctrl-C the cells that did finish are still compared.
	return errors.Join(failure, r.deliver(context.WithoutCancel(ctx), e, original, again, started))
}

func (r *reproduceFlags) confirm(ctx context.Context, e *env, question string) error {
	if r.yes {
		fmt.Fprintln(e.Stderr, question, "Yes (--yes).")
		return nil
	}
	return rerun.Ask(ctx, e.Stdin, e.Stderr, question)
}

// deliver compares the two runs, prints the outcome and writes its bundle.
func (r *reproduceFlags) deliver(ctx context.Context, e *env, original, again *bundle.Bundle, started time.Time) (err error) {
	if !r.out.keepPrivate {
		if original, err = original.Scrubbed(ctx, parseCall); err != nil {
			return err
		}
	}
	found, err := bundle.Replicate(original, again, started)
	if err != nil {
		return err
	}
	blocks, err := found.Blocks()
	if err != nil {
		return err
	}
	doc := report.Generate(found.Title(), append(blocks, present.HowToReproduce(e.Args)))
	doc.Generator, doc.Date = version.Generator(), started.Format(time.DateOnly)
	if failure := again.Document.Failure; failure != "" {
		doc.Failure = "in the rerun, " + failure
	}
	e.verdict = found.Outcome.Verdict()
	nested := map[string]*bundle.Bundle{bundle.OriginalFolder: original, bundle.RerunFolder: again}
	return errors.Join(
		r.out.print(e, result{json: found, blocks: func(bool) []report.Block { return found.Brief() }}, doc),
		r.out.writeBundle(ctx, e, bundle.Contents{Document: doc, Nested: nested}),
	)
}
