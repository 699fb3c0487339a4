// Package cli defines perfnb's commands. It holds only their flags, the checking
// of flags, and calls. One definition serves as a shell command and as a magic.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/kernel/internal/call"
	"github.com/perfnb/perfnb/kernel/internal/display"
	"github.com/perfnb/perfnb/kernel/internal/input"
	"github.com/perfnb/perfnb/kernel/internal/library"
	"github.com/perfnb/perfnb/kernel/internal/settings"
	"github.com/perfnb/perfnb/kernel/internal/version"
	"github.com/perfnb/perfnb/runners"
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
	root.SetOut(e.Stdout)
	root.SetErr(e.Stderr)
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see `%s --help`", err, cmd.CommandPath())
	})
	add := func(in scope, commands ...func(*env) *cobra.Command) {
		for _, build := range commands {
			if in&where != 0 {
				root.AddCommand(build(e))
			}
		}
	}
	add(shell, exportCommand, installCommand, jobCommand, kernelCommand, labCommand, newCommand, reproduceCommand, runCommand)
	add(shell|lineMagic, abCommand, bisectCommand, compareCommand, doctorCommand, heapCommand, historyCommand, listCommand, mergeCommand,
		profileCommand, removeCommand, showCommand, verifyCommand, versionCommand)
	add(shell|lineMagic|cellMagic, warmupCommand)
	add(lineMagic, exportMagic)
	add(cellMagic, benchCommand, hypothesesCommand, paramsCommand, proseCommand)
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
	e := &env{Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr, Args: args, Settings: settings.Default()}
	e.Show = func(blocks ...report.Block) error { return display.Print(os.Stdout, blocks) }
	e.Progress = display.TerminalProgress(os.Stderr)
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

func versionCommand(e *env) *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the versions of perfnb and of gonb, which runs Go cells",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			_, err := fmt.Fprintf(e.Stdout, "%s (%s %s/%s, gonb %s)\n",
				version.Generator(), runtime.Version(), runtime.GOOS, runtime.GOARCH, library.Version(library.GonbModule))
			return err
		},
	}
}

// env is where a command runs: a terminal or a notebook's cell. Relative paths
// and environment variables are the process's own in both.
type env struct {
	// Stdin is nil in a notebook.
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// Args is the command line as typed, without the program's name.
	Args []string
	// Body is the rest of a cell magic's cell, which starts at the cell's line 2.
	Body string
	// InNotebook is set when the command runs as a magic.
	InNotebook bool
	// Settings is never nil. In a notebook a magic may change it, and later
	// magics and Go cells see the change.
	Settings *settings.Settings
	// Show displays blocks to the user.
	Show func(blocks ...report.Block) error
	// Progress displays a running experiment.
	Progress func(runners.Progress)

	// notebook is set along with InNotebook.
	notebook *magics
	// rerunTo, if not nil, is where a reproduction wants the results of its rerun.
	rerunTo *output
	// verdict, once a command sets it, decides the exit status.
	verdict report.Verdict
}

// input returns the reader of the measurements that arguments name.
func (e *env) input() input.Reader { return input.Reader{Stdin: e.Stdin, Settings: e.Settings} }

// say returns a function that shows a step of some work as progress.
func (e *env) say(work string) func(message string) {
	return func(message string) {
		if e.Progress != nil {
			e.Progress(runners.Progress{Experiment: work, Message: message})
		}
	}
}
