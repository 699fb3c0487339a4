package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/kernel/internal/cellparse"
)

func init() { register(cellMagic, paramsCommand) }

func paramsCommand(e *env) *cobra.Command {
	return &cobra.Command{
		Use:   "params",
		Short: "Declare the notebook's parameters, which `perfnb run -p` can override",
		Long: "Declare the notebook's parameters, one NAME = VALUE to a line. A # starts a comment, and quotes\n" +
			"keep one in a value. Magics and shell commands read $NAME, Go cells call nb.Param(\"NAME\"), and\n" +
			"`perfnb run -p NAME=VALUE` overrides the value.",
		Example: "  %%params\n  size = 4096    # bytes in each message\n  revision = main",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			params, err := cellparse.Params(e.Body)
			if err != nil || len(params) == 0 {
				return err
			}
			table := &report.Table{Columns: []report.Column{{Title: "parameter"}, {Title: "value"}}}
			noted := false
			for _, p := range params {
				if value, ok := e.notebook.overrides[p.Name]; ok && value != p.Value {
					p.Value, p.Note = value, strings.TrimSpace(fmt.Sprintf("%s (set for this run; the notebook has %q)", p.Note, p.Value))
				}
				e.Settings.Params[p.Name], noted = p.Value, noted || p.Note != ""
				table.Rows = append(table.Rows, []report.Cell{report.Text(p.Name), report.Text(p.Value), report.Text(p.Note)})
			}
			if noted {
				table.Columns = append(table.Columns, report.Column{Title: "note"})
			}
			for i, row := range table.Rows {
				table.Rows[i] = row[:len(table.Columns)]
			}
			return e.Show(report.Block{Table: table})
		},
	}
}
