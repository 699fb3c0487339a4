package cli

import (
	"github.com/spf13/cobra"

	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/kernel/internal/cellparse"
	"github.com/perfnb/perfnb/kernel/internal/ipynb"
	"github.com/perfnb/perfnb/kernel/internal/present"
	"github.com/perfnb/perfnb/kernel/internal/quote"
)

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
			for i, p := range params {
				if value, ok := e.notebook.overrides[p.Name]; ok {
					params[i] = p.Override(value)
				}
				e.Settings.SetParam(p.Name, params[i].Value)
			}
			return e.Show(present.Params(params))
		},
	}
}

func hypothesesCommand(e *env) *cobra.Command {
	return &cobra.Command{
		Use:   "hypotheses [NAME]",
		Short: "Declare hypotheses, one a line, before measuring",
		Long: "Declares hypotheses for the experiment with --name NAME, or for any magic given --hypotheses NAME.\n" +
			"With no name, they apply to every later measuring or comparing magic that has none of its own.",
		Example: "%%hypotheses\nH1 claim: sort* faster by 1.2x\nH2 control: control same within 5%\nH3 check: go test ./...",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			name := append(args, "")[0]
			// The blank line stands for the magic's own, so that errors count the cell's lines.
			// Text with a mistake is kept too: the experiment must fail rather than use older hypotheses.
			e.Settings.SetHypotheses(name, "\n"+e.Body)
			hypotheses, _, err := e.Settings.CellHypotheses(name)
			if err != nil {
				return err
			}
			return e.Show(ipynb.Declared(hypotheses))
		},
	}
}

func proseCommand(e *env) *cobra.Command {
	return &cobra.Command{
		Use:   "prose",
		Short: "Write Markdown that quotes results, so that it cannot go stale",
		Long: "Write Markdown in which {{ }} quotes an experiment that a cell above shows, or else a stored one.\n\n" +
			"  {{ speedup \"NAME\" }}, {{ interval \"NAME\" }}, {{ change \"NAME\" }}, {{ base \"NAME\" }}, {{ head \"NAME\" }}\n" +
			"      a row's figures; where there are several, add the row, and then its arm or metric\n" +
			"  {{ beside 1.5 \"NAME\" }}\n      whether a row agrees with a published speedup, or is higher or lower\n" +
			"  {{ verdict \"NAME\" }}, {{ finding \"NAME\" }}, {{ result \"NAME\" \"H1\" }}, {{ param \"NAME\" }}\n\n" +
			"The cell is a Go template, so {{ if eq (verdict \"NAME\") \"PASS\" }}…{{ else }}…{{ end }} chooses between texts.",
		Example: "%%prose\nThe builder has {{ speedup \"line\" \"fields=1000\" }} the speed.",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			text, err := quote.Render(e.Body, quote.Source{
				Shown: e.notebook.shown, Stored: e.Settings.Measurements, Param: e.Settings.Param, Shard: e.Settings.Shard.Index > 0,
			})
			if err != nil {
				return err
			}
			return e.Show(report.Block{Prose: &report.Prose{Markdown: text}})
		},
	}
}
