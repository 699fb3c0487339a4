package cli

import (
	"io"

	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/kernel/internal/input"
	"github.com/perfnb/perfnb/kernel/internal/settings"
	"github.com/perfnb/perfnb/runners"
)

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
