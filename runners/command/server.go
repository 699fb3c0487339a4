package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strconv"
	"strings"
	"time"

	"github.com/perfnb/perfnb/internal/lists"
	"github.com/perfnb/perfnb/runners/internal/observe"
	"github.com/perfnb/perfnb/runners/internal/script"
	"github.com/perfnb/perfnb/runners/process"
)

// portMark stands for the port in a server's script and in its command.
const portMark = "{port}"

// maxStartup is how long a server may take to listen, unless the timeout is shorter.
const maxStartup = time.Minute

// server is a running server of one job.
type server struct {
	port string
	log  *observe.Log
	// ended is closed when its script has, with err. A daemon may outlive that.
	ended  chan struct{}
	err    error
	output tail
	cancel context.CancelFunc
}

func freePort() (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", fmt.Errorf("finding a free port for the server: %w", err)
	}
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port), listener.Close()
}

// startServer returns once a job's server listens. It is traced if the context's processes are.
func (p *plan) startServer(ctx context.Context, j *job, place placement) (s *server, err error) {
	s = &server{log: cmp.Or(observe.From(ctx), &observe.Log{}), ended: make(chan struct{}), output: tail{limit: shownOutput}}
	if s.port, err = freePort(); err != nil {
		return nil, err
	}
	cmd := process.Command{
		Args: script.Args(strings.ReplaceAll(j.serve, portMark, s.port)), Dir: j.dir, Env: append(p.environment(j, nil), place.padding...),
		Stdout: &s.output, Stderr: &s.output, Linger: true,
	}
	var running context.Context
	running, s.cancel = context.WithCancel(observe.With(ctx, s.log))
	go func() {
		defer close(s.ended)
		_, s.err = process.Run(running, cmd)
	}()
	limit := min(p.Timeout, maxStartup)
	for deadline := time.Now().Add(limit); !s.listens(ctx); time.Sleep(5 * time.Millisecond) {
		if err = cmp.Or(ctx.Err(), s.death()); err == nil && time.Now().After(deadline) {
			err = withOutput(fmt.Errorf("the server did not listen on the loopback port %s within %v; make it use %s", s.port, limit, portMark), s.output.bytes())
		}
		if err != nil {
			s.stop()
			return nil, err
		}
	}
	return s, nil
}

func (s *server) listens(ctx context.Context) bool {
	for _, host := range []string{"127.0.0.1", "::1"} {
		if conn, err := (&net.Dialer{Timeout: time.Second}).DialContext(ctx, "tcp", net.JoinHostPort(host, s.port)); err == nil {
			conn.Close()
			return true
		}
	}
	return false
}

// death returns nil while the server runs.
func (s *server) death() error {
	select {
	case <-s.ended:
	default:
		return nil
	}
	if s.err != nil {
		return script.Blame("the server", s.err)
	} else if !s.log.Running() {
		return withOutput(errors.New("the server exited; it must run until perfnb ends it"), s.output.bytes())
	}
	return nil
}

func (s *server) stop() {
	s.cancel()
	<-s.ended
	s.log.Close()
	// A large process takes a while to go, and would disturb the next.
	for deadline := time.Now().Add(5 * time.Second); s.listens(context.Background()) && time.Now().Before(deadline); {
		time.Sleep(5 * time.Millisecond)
	}
}

// runServed runs a job's command against a fresh server, which the same command first warms.
func (p *plan) runServed(ctx context.Context, j *job, place placement, stdout io.Writer) (r result, err error) {
	s, err := p.startServer(ctx, j, place)
	if err != nil {
		return r, err
	}
	defer s.stop()
	client := *j
	withPort := func(word string) string { return strings.ReplaceAll(word, portMark, s.port) }
	client.args, client.ownEnv = lists.Map(j.args, withPort), lists.Map(j.ownEnv, withPort)
	for i := 0; i < p.Warmup && err == nil && observe.From(ctx) == nil; i++ { // a traced run is not timed
		_, err = p.runCommand(ctx, &client, place, nil)
	}
	if err == nil {
		before := treeUsage(s.log.Roots())
		r, err = p.runCommand(ctx, &client, place, stdout)
		r.server = treeUsage(s.log.Roots())
		r.server.User -= before.User
	}
	if ctx.Err() == nil && !s.listens(ctx) { // it is dying, which explains the command's failure
		select {
		case <-s.ended:
		case <-time.After(time.Second):
		}
	}
	return r, cmp.Or(ctx.Err(), s.death(), err)
}
