// Package session runs a notebook's cells: magics in this process, and Go in a
// gonb child that starts when it is first needed. Jupyter and headless runs are
// two front ends to it.
package session

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"sync/atomic"
	"unicode"

	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/kernel/internal/cellpipe"
	"github.com/perfnb/perfnb/kernel/internal/gonb"
	"github.com/perfnb/perfnb/kernel/internal/jupyter"
	"github.com/perfnb/perfnb/kernel/internal/lineage"
	"github.com/perfnb/perfnb/kernel/internal/quote"
	"github.com/perfnb/perfnb/kernel/internal/settings"
	"github.com/perfnb/perfnb/runners"
)

// Frontend is where one cell's output goes. Its methods are never called at the
// same time.
type Frontend interface {
	// Publish passes on an output in the form of a Jupyter message.
	Publish(msgType string, content json.RawMessage)
	Show(blocks []report.Block) error
	// Progress returns only when its work is done, since a process is timed next.
	Progress(runners.Progress)
	// Note tells the user something that does not belong in a report.
	Note(text string)
	// AskInput passes on an input_request. The answer goes to [Session.Input].
	AskInput(content json.RawMessage) error
}

// Commands is perfnb's own magics. A magic's name includes its % or %%.
type Commands interface {
	List() []Magic
	Run(ctx context.Context, call Call) error
	// Usage returns what the magic prints for --help.
	Usage(name string) string
	// Complete returns the words that could follow a magic's arguments.
	Complete(name string, args []string, partial string) []string
}

// Magic describes a magic in one line.
type Magic struct{ Name, Summary string }

// Call is one use of a magic.
type Call struct {
	Name string
	Args []string
	// Body is the rest of a cell magic's cell, numbered as from line 2.
	Body           string
	Stdout, Stderr io.Writer
	Show           func(blocks ...report.Block) error
	Progress       func(runners.Progress)
	// History holds the cells run so far, and this one last.
	History []Execution
	// Shown holds the results that they have shown.
	Shown quote.Shown
}

// Options configures a session.
type Options struct {
	// Settings is shared with the commands, which may change it.
	Settings *settings.Settings
	Commands Commands
	// KernelID and Unsolicited are as in [gonb.Options]. A headless run has neither.
	KernelID    string
	Unsolicited func(*jupyter.Message)
}

// Session is the state of a running notebook. It changes the process's working
// folder and environment, so a process has one at a time. Only Forward and Input
// may be called while another method is running.
type Session struct {
	options Options
	// dir is the private folder that Go cells are told of.
	dir      string
	receipts *cellpipe.Receipts
	history  []Execution
	latest   *run
	shown    quote.Shown
	lineage  *lineage.Tracker
	// life ends with the session, and stops what shell commands left running in the background.
	life context.Context
	end  context.CancelFunc

	child atomic.Pointer[gonb.Child]
	// childDied is set from a child's death until the user has been told.
	childDied bool
}

// New starts a session in the working folder.
func New(options Options) (*Session, error) {
	dir, err := os.MkdirTemp(socketFolder(), "perfnb-")
	if err != nil {
		return nil, fmt.Errorf("cannot make the kernel's temporary folder: %w; set TMPDIR to a folder that you can write", err)
	}
	s := &Session{options: options, dir: dir, shown: quote.Shown{}, lineage: lineage.NewTracker(options.Settings)}
	options.Settings.Cell.Session = dir
	if s.receipts, err = cellpipe.Listen(dir); err != nil {
		_ = os.RemoveAll(dir)
		return nil, err
	}
	s.life, s.end = context.WithCancel(context.Background())
	return s, nil
}

// socketFolder returns a temporary folder that can hold Unix sockets, whose
// paths are limited to about a hundred bytes, and that gonb can be told of.
func socketFolder() string {
	dir := os.TempDir()
	if len(dir) > 60 || !strings.HasPrefix(dir, "/") || strings.ContainsFunc(dir, func(r rune) bool { return r > unicode.MaxASCII }) {
		return "/tmp"
	}
	return dir
}

// Close ends all that the session started.
func (s *Session) Close() {
	s.end()
	if child := s.child.Swap(nil); child != nil {
		child.Close()
	}
	s.receipts.Close()
	_ = os.RemoveAll(s.dir)
}

// running returns the gonb child, or nil if there is none.
func (s *Session) running() *gonb.Child {
	child := s.child.Load()
	if child == nil || child.Alive() {
		return child
	}
	s.child.Store(nil)
	child.Close()
	s.childDied = true
	return nil
}

// gonb returns the child, and starts one if need be.
func (s *Session) gonb(ctx context.Context, say func(string)) (*gonb.Child, error) {
	if child := s.running(); child != nil {
		return child, nil
	}
	child, err := gonb.Start(ctx, gonb.Options{Session: s.dir, KernelID: s.options.KernelID, Say: say, Unsolicited: s.options.Unsolicited})
	s.child.Store(child)
	return child, err
}

// Forward passes a widget's message to the Go cell that made the widget.
func (s *Session) Forward(m *jupyter.Message) {
	if child := s.child.Load(); child != nil {
		child.Forward(m)
	}
}

// Input answers the running cell's request for input.
func (s *Session) Input(value string) {
	if child := s.child.Load(); child != nil {
		child.Input(value)
	}
}
