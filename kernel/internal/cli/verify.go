package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/kernel/internal/bundle"
	"github.com/perfnb/perfnb/kernel/internal/present"
)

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
