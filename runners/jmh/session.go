package jmh

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/perfnb/perfnb/runners/process"
)

// recentBytes is how much of its output a session shows after a timeout.
const recentBytes = 4 << 10

// session is a running Host.java, which takes requests on its standard input.
// After each fork it prints the request's mark and waits, or exits. It prints the
// stray mark when a fork's threads keep it from ending.
type session struct {
	// owner is the context that started it, and so chose its CPUs.
	owner           context.Context
	kill            context.CancelFunc
	requests        *io.PipeWriter
	mark, strayMark string
	marked, strayed chan struct{}
	// out is the folder for its answers.
	out string
	// recent is the end of the output since the last mark.
	recent []byte
	// ended is closed when the process is gone and err is set.
	ended chan struct{}
	err   error
}

func startSession(ctx context.Context, out string, cmd process.Command) *session {
	s := &session{
		owner: ctx, out: out, mark: rand.Text(), strayMark: rand.Text(),
		marked: make(chan struct{}, 1), strayed: make(chan struct{}, 1), ended: make(chan struct{}),
	}
	ctx, s.kill = context.WithCancel(ctx)
	var input *io.PipeReader
	input, s.requests = io.Pipe()
	cmd.Stdin, cmd.Stdout, cmd.Stderr = input, s, s
	go func() {
		defer close(s.ended)
		defer s.kill()
		defer input.Close()
		_, s.err = process.Run(ctx, cmd)
	}()
	return s
}

// Write watches the process's output for the marks.
func (s *session) Write(p []byte) (int, error) {
	s.recent = append(s.recent, p...)
	if before, after, found := bytes.Cut(s.recent, []byte(s.strayMark)); found {
		s.recent = append(before, after...)
		select {
		case s.strayed <- struct{}{}:
		default:
		}
	}
	if _, after, found := bytes.Cut(s.recent, []byte(s.mark)); found {
		s.recent = after
		s.marked <- struct{}{}
	}
	if extra := len(s.recent) - recentBytes; extra > 0 {
		s.recent = s.recent[:copy(s.recent, s.recent[extra:])]
	}
	return len(p), nil
}

// serves reports whether the session can take another request in a context.
func (s *session) serves(ctx context.Context) bool {
	select {
	case <-s.ended:
		return false
	default:
		return s.owner == ctx
	}
}

// ask sends a request, and waits until its fork has ended. It calls onStray
// without delay if the fork has left threads running.
func (s *session) ask(ctx context.Context, request []string, timeout time.Duration, onStray func()) error {
	_, _ = fmt.Fprintln(s.requests, strings.Join(append([]string{s.mark, s.strayMark}, request...), "\t")) // a process that is gone says why below
	for deadline := time.After(timeout); ; {
		select {
		case <-s.strayed:
			onStray()
		case <-s.marked:
			return nil
		case <-ctx.Done():
			s.stop()
			return ctx.Err()
		case <-deadline:
			s.stop()
			return &process.Error{
				Program: "java", ExitCode: -1, TimedOut: true, Reason: fmt.Sprint("timed out after ", timeout),
				Output: strings.ToValidUTF8(strings.TrimSpace(string(s.recent)), ""),
			}
		case <-s.ended:
			// What earlier forks printed would mislead.
			if failure, ok := errors.AsType[*process.Error](s.err); ok {
				outputs := strings.Split(strings.ReplaceAll(failure.Output, s.strayMark, ""), s.mark)
				failure.Output = strings.TrimLeft(outputs[len(outputs)-1], "\n")
			}
			return s.err
		}
	}
}

// stop ends the process and all that it started.
func (s *session) stop() {
	s.kill()
	<-s.ended
}
