package main

import (
	"bytes"
	"io"

	"github.com/perfnb/perfnb/internal/scrub"
)

// jobLog passes on perfnb's messages, scrubbed as a report is, since a job's log is as public.
type jobLog struct {
	out io.Writer
	log *scrub.Log
	// held is the start of a line, or of a key that spans several.
	held []byte
}

func (l *jobLog) Write(p []byte) (int, error) {
	l.held = append(l.held, p...)
	whole := l.held[:bytes.LastIndexByte(l.held, '\n')+1]
	if bytes.LastIndex(whole, []byte("-----BEGIN")) <= bytes.LastIndex(whole, []byte("-----END")) {
		l.flush(len(whole))
	}
	return len(p), nil
}

// flush writes the first n bytes that are held.
func (l *jobLog) flush(n int) {
	if n > 0 {
		_, _ = io.WriteString(l.out, l.log.Scrub(string(l.held[:n]))) // a lost log must not cost the verdict
		l.held = l.held[n:]
	}
}
