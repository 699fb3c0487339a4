package cli

import (
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/perfnb/perfnb/kernel/internal/doctor"
	"github.com/perfnb/perfnb/runners"
)

func doctorCommand(e *env) *cobra.Command {
	var out output
	var probe bool
	var parts []string
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check the host: its tools, its sources of noise and the smallest effect it can resolve",
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 && cmd.Flags().Changed("fetch") {
				return fmt.Errorf("join the parts to the flag: --fetch=%s", strings.Join(args, ","))
			}
			return cobra.NoArgs(cmd, args)
		},
		RunE: func(cmd *cobra.Command, _ []string) error {
			if probe {
				return doctor.Probe()
			}
			if cmd.Flags().Changed("fetch") {
				fetched, err := doctor.Fetch(cmd.Context(), parts, e.say("fetch"))
				e.Progress(runners.Progress{Experiment: "fetch", Done: true})
				if len(fetched) > 0 {
					fmt.Fprintf(e.Stdout, "Ready with no network: %s.\n", strings.Join(fetched, ", "))
				}
				return err
			}
			self, err := os.Executable()
			if err != nil {
				return err
			}
			d, err := doctor.Diagnose(cmd.Context(), []string{self, "doctor", "--probe"}, e.Progress)
			if err != nil {
				return err
			}
			return out.deliver(cmd.Context(), e, result{title: "Host check", blocks: always(d.Blocks), json: d})
		},
	}
	out.addFlags(cmd)
	cmd.Flags().StringSliceVar(&parts, "fetch", nil,
		"instead, download and build what notebooks need to run with no network, or only these `parts`: "+strings.Join(doctor.Parts(), ", "))
	cmd.Flags().Lookup("fetch").NoOptDefVal = doctor.AllParts
	for _, other := range []string{"json", "markdown", "output"} {
		cmd.MarkFlagsMutuallyExclusive("fetch", other)
	}
	cmd.Flags().BoolVar(&probe, "probe", false, "do the fixed work that doctor times")
	cmd.Flags().Lookup("probe").Hidden = true
	return cmd
}
