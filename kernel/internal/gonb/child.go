// Package gonb runs Go cells in a gonb child process, and makes up for what
// gonb does differently from what perfnb needs.
package gonb

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/perfnb/perfnb/kernel/internal/jupyter"
	"github.com/perfnb/perfnb/kernel/internal/library"
	"github.com/perfnb/perfnb/kernel/internal/settings"
	"github.com/perfnb/perfnb/runners/process"
)

const (
	startTimeout = time.Minute
	// inputDelay holds back an answer. gonb starts to listen for one only after it
	// has asked, so a script's instant answer could be lost, and the cell would hang.
	inputDelay = 300 * time.Millisecond
)

// Options configures a child.
type Options struct {
	// Session is the kernel's private folder. Its path must be short and ASCII.
	Session string
	// KernelID is Jupyter's id for the kernel, through which widgets find it.
	KernelID string
	// Say tells the user what is being built.
	Say func(message string)
	// Unsolicited receives what gonb publishes outside any request of ours, such as
	// its answers to a widget. It is nil in a headless run, which has no completion either.
	Unsolicited func(*jupyter.Message)
}

// Child is a running gonb. Only Forward, Input and Alive may be called while
// another method is running.
type Child struct {
	options Options
	// dir holds the child's sockets, module is where it compiles cells, and
	// source is perfnb's library.
	dir, module, source string
	pid                 int
	client              *jupyter.Client
	completer           *completer

	// life is cancelled when gonb ends, with the reason as its cause.
	life    context.Context
	end     context.CancelCauseFunc
	running sync.WaitGroup

	pending atomic.Pointer[exchange]
	// count is gonb's own execution count.
	count int
	// cells holds the code that ran, by execution count.
	cells map[int]string
	// fetch is whether a cell may download the modules that it imports.
	fetch bool
}

// exchange is a request that awaits its messages.
type exchange struct {
	id       string
	messages chan *jupyter.Message
	over     chan struct{}
}

// Start starts gonb in the current folder and environment. The context bounds
// only the start.
func Start(ctx context.Context, options Options) (_ *Child, err error) {
	c := &Child{options: options, fetch: true, cells: map[int]string{}}
	if c.source, err = library.Source(); err != nil {
		return nil, err
	}
	tools, err := library.Tools(ctx, c.source, options.Say)
	if err != nil {
		return nil, err
	}
	if c.dir, err = os.MkdirTemp(options.Session, ""); err != nil {
		return nil, err
	}
	c.life, c.end = context.WithCancelCause(context.Background())
	limited, cancel := context.WithTimeoutCause(ctx, startTimeout, errors.New("gonb did not answer within a minute"))
	defer cancel()
	defer context.AfterFunc(limited, func() { c.end(context.Cause(limited)) })()
	if err := c.launch(tools); err != nil {
		if c.life.Err() != nil {
			err = context.Cause(c.life)
		}
		c.Close()
		return nil, fmt.Errorf("cannot start gonb, which runs Go cells: %w", err)
	}
	return c, nil
}

func (c *Child) launch(tools string) (err error) {
	connection := jupyter.LocalConnection(c.dir)
	// gonb takes the id that its widgets use from this file's name.
	file := filepath.Join(c.dir, "kernel-"+c.options.KernelID+".json")
	err = errors.Join(
		connection.Write(file),
		os.Mkdir(c.binDir(), 0o700),
		os.Symlink(filepath.Join(tools, "goimports"), filepath.Join(c.binDir(), "goimports")),
	)
	if err != nil {
		return err
	}
	if c.completer, err = newCompleter(c); err != nil {
		return err
	}
	c.running.Go(func() {
		_, err := process.Run(c.life, c.withPID("gonb", process.Command{
			// The log goes nowhere, so that it is not mistaken for a cell's output.
			Args: []string{filepath.Join(tools, "gonb"), "-kernel", file, "-raw_error",
				"-logtostderr=false", "-log_file", os.DevNull, "-stderrthreshold", "FATAL"},
			Env: []string{"PATH=" + c.path(os.Getenv("PATH")), settings.SessionVariable + "=" + c.options.Session},
		}))
		if failed, ok := errors.AsType[*process.Error](err); ok {
			failed.Program, err = "gonb", failed // not the shell that started it
		}
		c.end(cmp.Or(err, errors.New("gonb exited")))
	})
	if c.client, err = jupyter.Dial(c.life, connection); err != nil {
		return err
	}
	go c.route()
	if c.pid = c.pidOf("gonb"); c.pid == 0 {
		return errors.New("its process id is unknown")
	}
	module, err := c.runMagics("%noautoget\n!*pwd")
	if err != nil {
		return err
	}
	if c.module = strings.TrimSpace(module); !strings.HasPrefix(filepath.Base(c.module), "gonb_") {
		c.module = ""
		return fmt.Errorf("it gave %q as its temporary folder", module)
	}
	c.completer.listen()
	return c.SeedModule()
}

func (c *Child) binDir() string { return filepath.Join(c.dir, "bin") }

// path returns a PATH on which gonb finds our goimports.
func (c *Child) path(users string) string { return c.binDir() + string(filepath.ListSeparator) + users }

// route passes gonb's messages to the request that caused them.
func (c *Child) route() {
	for {
		var m *jupyter.Message
		published := false
		select {
		case m = <-c.client.Replies:
		case m = <-c.client.Published:
			published = true
		case <-c.life.Done():
			return
		}
		if x := c.pending.Load(); x != nil && x.id == m.Parent.ID {
			select {
			case x.messages <- m:
			case <-x.over:
			}
		} else if published && c.options.Unsolicited != nil && strings.HasPrefix(m.Parent.Type, "comm_") {
			c.options.Unsolicited(m)
		}
	}
}

// request sends a request and returns its reply. Other messages that it causes
// go to handle. Ending the context interrupts it.
func (c *Child) request(ctx context.Context, msgType string, content any, handle func(*jupyter.Message)) (*jupyter.Message, error) {
	request := jupyter.NewMessage(nil, msgType, content)
	x := &exchange{id: request.Header.ID, messages: make(chan *jupyter.Message), over: make(chan struct{})}
	c.pending.Store(x)
	var interrupting sync.WaitGroup
	defer interrupting.Wait()
	defer close(x.over)
	if err := c.client.SendShell(request); err != nil {
		c.end(fmt.Errorf("gonb no longer listens: %w", err))
	}
	var reply *jupyter.Message
	interrupt := ctx.Done()
	for idle := false; reply == nil || !idle; {
		select {
		case m := <-x.messages:
			var status struct {
				State string `json:"execution_state"`
			}
			switch {
			case m.Header.Type == "status":
				idle = m.Decode(&status) == nil && status.State == "idle"
			case strings.HasSuffix(m.Header.Type, "_reply"):
				reply = m
			default:
				handle(m)
			}
		case <-interrupt:
			interrupt = nil
			interrupting.Go(func() { c.interrupt(x.over) })
		case <-c.life.Done():
			return nil, fmt.Errorf("%w; the next Go cell starts a new gonb", context.Cause(c.life))
		}
	}
	return reply, context.Cause(ctx)
}

// Ask relays a request for completion or inspection, and returns the content of
// the reply. That is nil while gopls is still being built.
func (c *Child) Ask(ctx context.Context, msgType string, content any) (json.RawMessage, error) {
	if !c.completer.ready() {
		return nil, nil
	}
	reply, err := c.request(ctx, msgType, content, func(*jupyter.Message) {})
	if err != nil {
		return nil, err
	}
	return reply.Content, nil
}

// Forward passes on a message from a widget, which has no reply.
func (c *Child) Forward(m *jupyter.Message) { _ = c.client.SendShell(m) }

// Input answers the running cell's request for input.
func (c *Child) Input(value string) {
	time.AfterFunc(inputDelay, func() {
		_ = c.client.SendStdin(jupyter.NewMessage(nil, "input_reply", map[string]string{"value": value}))
	})
}

// Alive reports whether gonb is still running.
func (c *Child) Alive() bool { return c.life.Err() == nil }

// Module returns the temporary folder in which cells are compiled.
func (c *Child) Module() string { return c.module }

// PauseCompletion stops the work behind completion until resume is called, so that it
// cannot disturb a measurement.
func (c *Child) PauseCompletion() (resume func()) { return c.completer.pause() }

// Close kills gonb and all that it started, and removes its files.
func (c *Child) Close() {
	c.end(errors.New("gonb was stopped"))
	c.running.Wait()
	if c.module != "" {
		_ = os.RemoveAll(c.module)
	}
	_ = os.RemoveAll(c.dir)
}
