package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/exports/text"
	"github.com/perfnb/perfnb/internal/kind"
	"github.com/perfnb/perfnb/internal/textfile"
	"github.com/perfnb/perfnb/kernel/internal/bundle"
	"github.com/perfnb/perfnb/kernel/internal/call"
	"github.com/perfnb/perfnb/kernel/internal/present"
)

// output holds the flags that every measuring or analysing command takes.
type output struct {
	dir            string
	json, markdown bool
	keepPrivate    bool
	include        []string
	// quiet is set for a bundle that is only a part of the user's.
	quiet bool
	// original is set in a rerun.
	original *bundle.Manifest
}

// addFlags also has the flags checked before the command runs.
func (o *output) addFlags(cmd *cobra.Command) {
	cmd.PreRunE = func(*cobra.Command, []string) error {
		// A notebook or a hook may yet make the file.
		for _, name := range o.include {
			if found, _ := filepath.Glob(name); found == nil && cmd.Name() != "run" && !cmd.Flags().Changed("setup") {
				if _, err := os.Stat(name); err != nil {
					return fmt.Errorf("--include %s: %w", name, textfile.WithoutPath(err))
				}
			}
		}
		return o.check()
	}
	o.addBundleFlags(cmd)
	cmd.Flags().BoolVar(&o.json, "json", false, "print the results as JSON")
	cmd.Flags().BoolVar(&o.markdown, "markdown", false, "print the results as Markdown that fits a pull-request comment")
	call.Mark(cmd.Flags(), call.Output, "json", "markdown")
}

// addBundleFlags is for a command that writes a bundle from a notebook.
func (o *output) addBundleFlags(cmd *cobra.Command) {
	cmd.Flags().StringVarP(&o.dir, "output", "o", "", "write a report bundle to this `folder`, or to a .zip")
	cmd.Flags().BoolVar(&o.keepPrivate, "keep-private", false,
		"leave the host name, user name, home paths, credentials and environment values in the report")
	cmd.Flags().StringArrayVar(&o.include, "include", nil, "copy this `file`, folder or pattern into the bundle; other data is only named, with its hash")
	call.Mark(cmd.Flags(), call.Output, "output", "keep-private", "include")
}

// check refuses flags that could not be honoured.
func (o *output) check() error {
	if o.json && o.markdown {
		return errors.New("--json and --markdown both use standard output; choose one, or use -o, which writes both")
	}
	if o.dir == "" {
		return nil
	}
	return bundle.CheckTarget(o.dir)
}

// result is what a measuring or analysing command found.
type result struct {
	title string
	// blocks is called only if they are needed, and complete says whether they
	// are wanted for a page or a bundle rather than for a terminal's tables.
	blocks func(complete bool) []report.Block
	// json is what --json prints.
	json any
}

// always adapts blocks that are the same for a terminal as for a page.
func always(blocks func() []report.Block) func(complete bool) []report.Block {
	return func(bool) []report.Block { return blocks() }
}

// deliver prints a result and writes its bundle, as the flags ask.
func (o *output) deliver(ctx context.Context, e *env, r result) error {
	o = cmp.Or(e.rerunTo, o)
	var doc *report.Document
	if o.dir != "" || o.markdown {
		doc = present.Document(r.title, append(slices.Clip(r.blocks(true)), present.HowToReproduce(e.Args)))
	}
	err := o.print(e, r, doc)
	if e.InNotebook && (o.json || o.markdown) {
		// A notebook's verdict comes from its blocks, which printed text does not have.
		if blocks := r.blocks(true); slices.ContainsFunc(blocks, hasVerdict) {
			err = errors.Join(err, e.Show(blocks...))
		}
	}
	// The bundle is worth having even if standard output has failed.
	return errors.Join(err, o.writeBundle(ctx, e, bundle.Contents{Document: doc}))
}

// deliverFailure writes the Markdown and the bundle of a command that stopped at
// an error, so that a CI job has something to show, and an earlier run's report
// cannot pass for this one's. It returns the error.
func (o *output) deliverFailure(ctx context.Context, e *env, title string, failure error) error {
	o = cmp.Or(e.rerunTo, o)
	doc := present.Document(title, nil)
	if doc.Failure = failure.Error(); ctx.Err() != nil {
		doc.Failure = "interrupted"
	}
	if o.markdown {
		failure = errors.Join(failure, o.print(e, result{}, doc))
	}
	return errors.Join(failure, o.writeBundle(context.WithoutCancel(ctx), e, bundle.Contents{Document: doc}))
}

func hasVerdict(b report.Block) bool { return b.Scorecard != nil && b.Scorecard.Verdict != "" }

func (o *output) print(e *env, r result, doc *report.Document) error {
	switch {
	case o.json:
		encoder := json.NewEncoder(e.Stdout)
		encoder.SetIndent("", "  ")
		encoder.SetEscapeHTML(false)
		return encoder.Encode(r.json)
	case o.markdown:
		return bundle.WriteShort(e.Stdout, bundle.Contents{Document: doc, Command: e.Args, Source: e.Body, Params: bundle.ShownParams(doc), KeepPrivate: o.keepPrivate})
	}
	return e.Show(r.blocks(e.InNotebook)...)
}

// printVerdict prints what a whole notebook found.
func (o *output) printVerdict(e *env, doc *report.Document) error {
	switch {
	case o.json || o.markdown:
		return o.print(e, result{json: bundle.Summary(doc)}, doc)
	case doc.Failure != "":
		return nil
	}
	return text.Opening(e.Stdout, doc, text.Options{})
}

// writeBundle adds the command line and the flags to c, writes it where -o
// says, and tells the user what to open. It does nothing without -o, or in a
// cell that is being reproduced.
func (o *output) writeBundle(ctx context.Context, e *env, c bundle.Contents) error {
	if o.dir == "" || (e.Settings.Rerun != nil && e.rerunTo == nil) {
		return nil
	}
	c.Command, c.Source, c.KeepPrivate, c.Parse = e.Args, e.Body, o.keepPrivate, parseCall
	c.Include, c.Original = o.include, o.original
	if e.Body != "" { // a cell's bundle needs the parameters that the cell reads
		c.Params = kind.Request{Body: e.Body, Variables: e.Settings.Params}.UsedVariables()
	}
	c.Say = func(message string) {
		if !o.quiet {
			fmt.Fprintln(e.Stderr, message)
		}
	}
	if err := bundle.Write(ctx, o.dir, c); err != nil || e.rerunTo != nil {
		return err
	}
	c.Say("Report written. Open " + bundle.Page(o.dir))
	return nil
}
