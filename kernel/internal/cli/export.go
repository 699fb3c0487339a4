package cli

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/perfnb/perfnb/kernel/internal/executed"
	"github.com/perfnb/perfnb/kernel/internal/ipynb"
)

func exportCommand(e *env) *cobra.Command {
	var out output
	cmd := &cobra.Command{
		Use:   "export NOTEBOOK",
		Short: "Write the report of a notebook that has been run",
		Long: "Write the report of an executed notebook to NAME-report, or where -o says. Nothing is run or\n" +
			"measured: the report comes from the outputs saved in the file.",
		Example: "  perfnb export study.ipynb\n  perfnb export study.ipynb -o study.zip",
		Args:    needArgs(1, "export takes one notebook: an .ipynb file saved with its outputs"),
		RunE: func(cmd *cobra.Command, args []string) error {
			out.dir = cmp.Or(out.dir, ipynb.Stem(args[0])+"-report")
			if err := out.check(); err != nil {
				return err
			}
			r, err := executed.Read(args[0])
			if err != nil {
				return err
			}
			if r.Document.Failure != "" {
				fmt.Fprintf(e.Stderr, "The report has no verdict, as %s\n", r.Document.Failure)
			} else if !r.InOrder {
				fmt.Fprintln(e.Stderr, executed.OutOfOrder.Message)
			}
			return errors.Join(out.printVerdict(e, r.Document), out.writeBundle(cmd.Context(), e, r.Contents))
		},
	}
	out.addFlags(cmd)
	return cmd
}

func exportMagic(e *env) *cobra.Command {
	var out output
	cmd := &cobra.Command{
		Use:   "export [NOTEBOOK]",
		Short: "Write this notebook's report: HTML, Markdown, a spreadsheet and the raw data",
		Long: "Write this notebook's report to NAME-report, or where -o says. A kernel is never sent Markdown cells,\n" +
			"so the report comes from the saved file, which must match the cells as they were run. NOTEBOOK names\n" +
			"that file if it cannot be found. Under `perfnb run`, the report is written after the last cell.",
		Example: "  %export -o report",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if !e.Settings.Interactive {
				return e.notebook.exportLater(out)
			}
			r, err := executed.Saved(strings.Join(args, ""), e.notebook.home, e.notebook.history)
			if err != nil {
				return err
			}
			if !r.InOrder {
				fmt.Fprintln(e.Stderr, executed.OutOfOrder.Message)
			}
			r.Params, r.Dir = e.Settings.Params, e.notebook.home
			out.dir = cmp.Or(out.dir, ipynb.Stem(r.NotebookName)+"-report")
			return out.writeBundle(cmd.Context(), e, r.Contents)
		},
	}
	out.addBundleFlags(cmd)
	return cmd
}

// exportLater has a headless run write one more bundle when it ends.
func (m *magics) exportLater(out output) (err error) {
	if out.dir == "" || m.settings.Rerun != nil {
		return nil // The run writes a bundle anyway.
	}
	if out.dir, err = filepath.Abs(out.dir); err != nil {
		return err
	}
	if err := out.check(); err != nil {
		return err
	}
	for i, name := range out.include {
		out.include[i], _ = filepath.Abs(name) // The working folder was just found.
	}
	if !slices.ContainsFunc(m.exports, func(other output) bool { return reflect.DeepEqual(other, out) }) {
		m.exports = append(m.exports, out)
	}
	return nil
}
