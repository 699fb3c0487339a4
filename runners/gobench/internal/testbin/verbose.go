package testbin

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/perfnb/perfnb/runners/internal/presence"
	"github.com/perfnb/perfnb/runners/process"
)

// Only under -test.v does package testing name a benchmark that skips itself, or
// that is running when its process dies. Such runs supply names and nothing else.

// marker starts package testing's own lines under -test.v=test2json, which tells
// them from what a benchmark prints.
const marker = "\x16"

func (l *lister) verbose(ctx context.Context, pattern string, skip []string, timeout time.Duration) (string, error) {
	cmd := l.once(pattern, skip, "-test.v=test2json")
	cmd.Timeout = timeout
	out, err := process.Output(ctx, cmd)
	return string(out), err
}

// findCulprit names the benchmark in which the process dies, or failing that the
// whole function.
func (l *lister) findCulprit(ctx context.Context, pattern string, hangs bool) string {
	timeout := l.Timeout
	if hangs { // the user has waited once already
		timeout = min(timeout, max(timeout/10, 5*time.Second))
	}
	out, err := l.verbose(ctx, pattern, l.skip, timeout)
	const start = marker + "=== RUN   "
	at := strings.LastIndex(out, start)
	if err == nil || at < 0 {
		return l.function
	}
	name, rest, _ := strings.Cut(out[at+len(start):], "\n")
	if len(readResults(rest, name)) > 0 || strings.Contains(rest, marker+"--- SKIP: "+name+"\n") || !Within(name, l.function) {
		return l.function // it had finished
	}
	return name
}

// findSkipped adds the benchmarks that skip themselves.
func (l *lister) findSkipped(ctx context.Context) {
	if l.index(l.function) >= 0 {
		return
	}
	// Package testing compiles each pattern anew for each name.
	const maxPatterns = 100
	skip := slices.Clone(l.skip)
	for _, b := range l.Benchmarks[:min(len(l.Benchmarks), maxPatterns)] {
		skip = append(skip, b.Name)
	}
	pattern := narrow(l.Bench, l.function)
	out, _ := l.verbose(ctx, pattern, skip, l.Timeout)
	for line := range strings.SplitSeq(out, "\n") {
		if _, name, ok := strings.Cut(line, marker+"--- SKIP: "); ok && l.index(name) < 0 {
			l.record(Benchmark{Name: name, State: presence.Skips})
		}
	}
	if len(l.Benchmarks) == 0 && len(l.skip) == 0 && pattern == anchor(l.function) && l.Skip == "" {
		l.record(Benchmark{Name: l.function, State: presence.Skips})
	}
}
