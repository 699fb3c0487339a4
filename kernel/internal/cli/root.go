// Package cli defines perfnb's commands. Each is a thin layer over the Go API
// and serves both as a shell command and as a notebook magic.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/kernel/internal/call"
	"github.com/perfnb/perfnb/kernel/internal/settings"
)

// Exit statuses, as the command-line contract fixes them.
const (
	statusDone         = 0
	statusFail         = 1
	statusError        = 2
	statusInconclusive = 3
)

// scope says where a command can be used.
type scope int

const (
	shell     scope = 1 << iota // perfnb NAME
	lineMagic                   // %NAME
	cellMagic                   // %%NAME, with the rest of the cell in env.Body
)

type registration struct {
	scope scope
	build func(*env) *cobra.Command
}

// commands is filled by the init function of each command's file.
var commands []registration

func register(where scope, build func(*env) *cobra.Command) {
	commands = append(commands, registration{where, build})
}

// newRoot returns the commands of a scope. Flags hold state, so each
// invocation needs a tree of its own.
func newRoot(e *env, where scope) *cobra.Command {
	root := &cobra.Command{
		Use:   "perfnb",
		Short: "Verify performance claims, and write a report that a reviewer can check",
		Long: "perfnb measures a change in balanced, interleaved rounds, gives each hypothesis a verdict,\n" +
			"and writes a report that a reviewer can check.\n\n" +
			"Exit status: 0 done or PASS, 1 FAIL, 2 error, 3 INCONCLUSIVE.",
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.SetIn(e.Stdin)
	root.SetOut(e.Stdout)
	root.SetErr(e.Stderr)
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see `%s --help`", err, cmd.CommandPath())
	})
	for _, c := range commands {
		if c.scope&where != 0 {
			root.AddCommand(c.build(e))
		}
	}
	if e.Settings.Rerun == nil { // the first release's bundles may repeat a flag
		refuseRepeats(root)
	}
	return root
}

// parseCall reads a command line or a magic's.
func parseCall(words []string) (call.Call, error) {
	return call.Parse(newRoot(&env{Settings: settings.Default()}, shell|lineMagic|cellMagic), words)
}

// Main runs one command in a terminal and returns its exit status.
func Main(ctx context.Context, args []string) int {
	e := terminalEnv(args)
	root := newRoot(e, shell)
	root.SetArgs(args)
	if cmd, err := root.ExecuteContextC(ctx); err != nil {
		if ctx.Err() != nil && errors.Is(err, context.Canceled) {
			err = errors.New("interrupted")
		}
		if ctx.Err() != nil && cmd.Flags().Lookup("resume") != nil {
			err = fmt.Errorf("%w\nTo go on from the rounds that finished, give the same command with --resume", err)
		}
		fmt.Fprintln(os.Stderr, "perfnb:", err)
		return statusError
	}
	switch e.verdict {
	case report.Fail:
		return statusFail
	case report.Inconclusive:
		return statusInconclusive
	}
	return statusDone
}
