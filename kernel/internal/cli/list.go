package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/perfnb/perfnb/internal/store"
	"github.com/perfnb/perfnb/kernel/internal/inventory"
)

func listCommand(e *env) *cobra.Command {
	var out output
	cmd := &cobra.Command{
		Use:   "list",
		Short: "List the stored measurements",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			found, err := inventory.List(e.Settings.Store)
			if err != nil {
				return err
			}
			return out.deliver(cmd.Context(), e, result{blocks: always(found.Blocks), json: found})
		},
	}
	cmd.Flags().BoolVar(&out.json, "json", false, "print the list as JSON")
	return cmd
}

func removeCommand(e *env) *cobra.Command {
	return &cobra.Command{
		Use:               "rm NAME...",
		Short:             "Delete stored measurements, with all their attempts",
		Args:              cobra.MinimumNArgs(1),
		ValidArgsFunction: storedNames(e, cobra.ShellCompDirectiveNoFileComp),
		RunE: func(_ *cobra.Command, names []string) (err error) {
			for _, name := range names {
				if failure := inventory.Remove(e.Settings.Store, name); failure != nil {
					err = errors.Join(err, failure)
				} else {
					fmt.Fprintln(e.Stderr, "Deleted", name)
				}
			}
			return err
		},
	}
}

// storedNames completes the names in the store.
func storedNames(e *env, directive cobra.ShellCompDirective) cobra.CompletionFunc {
	return func(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
		names, _ := store.Open(e.Settings.Store).Names() // completion has nowhere to report an error
		return slices.DeleteFunc(names, func(name string) bool { return !strings.HasPrefix(name, typed) }), directive
	}
}
