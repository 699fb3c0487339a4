package cli

import (
	"github.com/spf13/cobra"

	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/analysis/verdict"
	"github.com/perfnb/perfnb/internal/analysis/show"
	"github.com/perfnb/perfnb/internal/lists"
	"github.com/perfnb/perfnb/kernel/internal/cellparse"
	"github.com/perfnb/perfnb/kernel/internal/present"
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
			return e.Show(report.Block{Prose: show.Paragraphs("Declared " + report.List(lists.Map(hypotheses, verdict.Hypothesis.ID), 12) + ".")})
		},
	}
}
