// Package server is the Jupyter kernel: it answers a front end's requests from
// a session.
package server

import (
	"context"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
	"strconv"
	"sync"
	"syscall"
	"time"

	"github.com/perfnb/perfnb/kernel/internal/jupyter"
	"github.com/perfnb/perfnb/kernel/internal/session"
)

const (
	// maxQueue is far more requests than any notebook has cells.
	maxQueue = 1 << 16
	// shutdownTimeout is how long a shutdown waits for the running cell to stop.
	shutdownTimeout = 3 * time.Second
	// parentPeriod is how often the kernel checks that Jupyter still runs.
	parentPeriod = 2 * time.Second
	// queueDelay is how long the rest of a "run all" is given to arrive, after a cell has failed at once.
	queueDelay = 50 * time.Millisecond
)

var kernelFile = regexp.MustCompile(`^kernel-([0-9a-f-]+)\.json$`)

type server struct {
	sockets *jupyter.Sockets
	session *session.Session
	// queue holds the shell's requests, which are answered one at a time.
	queue  chan *jupyter.Message
	charts chartLibrary

	mu sync.Mutex
	// cancel interrupts the request being answered, and is nil between requests.
	cancel context.CancelFunc
}

// Serve runs the kernel until it is told to shut down, or the program that
// started it ends. It fills in the options that come from Jupyter.
func Serve(connectionFile string, options session.Options) error {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer signal.Stop(signals)
	// Go's default is to die on writing to a log that Jupyter has closed.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	connection, err := jupyter.ReadConnection(connectionFile)
	if err != nil {
		return err
	}
	s := &server{queue: make(chan *jupyter.Message, maxQueue)}
	if s.sockets, err = jupyter.Listen(connection); err != nil {
		return err
	}
	defer s.sockets.Close()
	options.Unsolicited = s.sockets.Publish
	if name := kernelFile.FindStringSubmatch(filepath.Base(connectionFile)); name != nil {
		options.KernelID = name[1]
	}
	if s.session, err = session.New(options); err != nil {
		return err
	}
	defer s.session.Close()

	ctx, stop := context.WithCancel(context.Background())
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		s.work(ctx)
	}()
	s.status(nil, "starting")
	s.dispatch(signals)
	stop()
	select {
	case <-stopped:
	case <-time.After(shutdownTimeout):
	}
	return nil
}

// dispatch handles what cannot wait for the running cell, until a shutdown.
func (s *server) dispatch(signals <-chan os.Signal) {
	var parentCheck <-chan time.Time
	parent, _ := strconv.Atoi(os.Getenv("JPY_PARENT_PID"))
	// A kernel in its own container cannot see that process, so it does not check.
	if parent > 1 && parent == os.Getppid() {
		parentCheck = time.Tick(parentPeriod)
	}
	for {
		select {
		case m := <-s.sockets.Shell:
			switch m.Header.Type {
			case "comm_open", "comm_msg", "comm_close":
				s.widget(m)
			case "shutdown_request": // Older clients send it here.
				s.control(m, s.sockets.SendShell)
				return
			default:
				s.queue <- m
			}
		case m := <-s.sockets.Control:
			if s.control(m, s.sockets.SendControl); m.Header.Type == "shutdown_request" {
				return
			}
		case m := <-s.sockets.Stdin:
			var input struct{ Value string }
			if m.Header.Type == "input_reply" && m.Decode(&input) == nil {
				s.session.Input(input.Value)
			}
		case received := <-signals:
			if received != os.Interrupt {
				return
			}
			s.interrupt()
		case <-parentCheck:
			if os.Getppid() != parent {
				log.Print("perfnb: Jupyter has gone, so the kernel stops")
				return
			}
		}
	}
}

func (s *server) control(m *jupyter.Message, send func(*jupyter.Message)) {
	s.status(m, "busy")
	defer s.status(m, "idle")
	switch m.Header.Type {
	case "kernel_info_request":
		send(reply(m, kernelInfo()))
	case "interrupt_request":
		s.interrupt()
		send(reply(m, content{}))
	case "shutdown_request":
		var request struct{ Restart bool }
		_ = m.Decode(&request) // However it is put, the request is to stop.
		send(reply(m, content{"restart": request.Restart}))
	default:
		send(errorReply(m, errUnsupported))
	}
}

// widgetTarget is the only comm target, that of gonb's widgets.
const widgetTarget = "gonb_comm"

// widget relays a comm message at once, since the running cell may be waiting
// for it.
func (s *server) widget(m *jupyter.Message) {
	s.mu.Lock()
	defer s.mu.Unlock()
	// Saying "idle" while a cell runs would tell the user that it had finished.
	if s.cancel == nil {
		s.status(m, "busy")
		defer s.status(m, "idle")
	}
	var comm struct {
		ID     string `json:"comm_id"`
		Target string `json:"target_name"`
	}
	if m.Header.Type == "comm_open" && m.Decode(&comm) == nil && comm.Target != widgetTarget {
		s.sockets.Publish(jupyter.NewMessage(m, "comm_close", content{"comm_id": comm.ID, "data": content{}}))
		return
	}
	s.session.Forward(m)
}

func (s *server) interrupt() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.cancel != nil {
		s.cancel()
	}
}

func (s *server) setCancel(cancel context.CancelFunc) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.cancel = cancel
}

func (s *server) status(parent *jupyter.Message, state string) {
	s.sockets.Publish(jupyter.NewMessage(parent, "status", content{"execution_state": state}))
}

// work answers the queued requests in order.
func (s *server) work(ctx context.Context) {
	// toAbort counts the requests that were waiting when a cell failed.
	for toAbort := 0; ctx.Err() == nil; {
		var m *jupyter.Message
		select {
		case m = <-s.queue:
		case <-ctx.Done():
			return
		}
		request, cancel := context.WithCancel(ctx)
		s.setCancel(cancel)
		s.status(m, "busy")
		var answer *jupyter.Message
		abandoned := toAbort > 0
		toAbort = max(toAbort-1, 0)
		switch {
		case m.Header.Type != "execute_request":
			answer = s.answer(request, m)
		case abandoned:
			answer = reply(m, content{"status": "aborted", "execution_count": len(s.session.History())})
		default:
			var halt bool
			if answer, halt = s.execute(request, m); halt {
				time.Sleep(queueDelay)
				toAbort = len(s.queue)
			}
		}
		s.sockets.SendShell(answer)
		s.setCancel(nil)
		cancel()
		s.status(m, "idle")
	}
}
