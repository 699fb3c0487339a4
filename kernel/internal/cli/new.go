package cli

import (
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/perfnb/perfnb/internal/kind"
	"github.com/perfnb/perfnb/kernel/internal/call"
	"github.com/perfnb/perfnb/kernel/internal/starter"
)

func newCommand(e *env) *cobra.Command {
	var options starter.Options
	values := make([][]string, len(kind.Flagged()))
	cmd := &cobra.Command{
		Use:   "new [FILE]",
		Short: "Start a notebook that verifies a change to this project",
		Long: "Writes a notebook (by default verify.ipynb) with hypotheses, a control and an experiment to edit.\n" +
			"Without flags, it measures the benchmarks that it finds in the notebook's folder, comparing your work\n" +
			"with the main branch. If there are none, it starts from an example. A flag marked [arm] is given\n" +
			"once to compare revisions, or once for each arm.",
		Example: "  perfnb new\n  perfnb new parser.ipynb --go ./parser --git v1.2.0..HEAD\n  perfnb new --cmd './old input' --cmd './new input'",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			path := append(args, "verify")[0]
			if filepath.Ext(path) != ".ipynb" {
				path += ".ipynb"
			}
			for i, k := range kind.Flagged() {
				if values[i] != nil {
					options.Kind, options.Values = k, values[i]
				}
			}
			subject, err := starter.Create(cmd.Context(), path, options)
			if err == nil {
				_, err = fmt.Fprintf(e.Stdout, "Wrote %s, which measures %s.\nEdit it with `perfnb lab`, or run it with `perfnb run %s`.\n", path, subject, call.Quote(path))
			}
			return err
		},
	}
	var names []string
	for i, k := range kind.Flagged() {
		cmd.Flags().StringArrayVar(&values[i], k.Flag, nil, k.Usage)
		names = append(names, k.Flag)
	}
	cmd.MarkFlagsMutuallyExclusive(names...)
	cmd.Flags().StringVar(&options.Range, "git", "", "compare this `range` (default: your work since it left the main branch)")
	cmd.Flags().StringVar(&options.Build, "build", "", "build each revision with this `script`")
	return cmd
}
