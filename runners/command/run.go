package command

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/perfnb/perfnb/internal/textfile"
	"github.com/perfnb/perfnb/runners/internal/observe"
	"github.com/perfnb/perfnb/runners/internal/paths"
	"github.com/perfnb/perfnb/runners/internal/script"
	"github.com/perfnb/perfnb/runners/process"
)

// result is what one run of a command gave.
type result struct {
	usage, server process.Usage
	// began is before the run, when its file of results held oldResults.
	began      time.Time
	oldResults []byte
	// output is the end of all that it printed, and stdout its standard output, where they are needed.
	output, stdout []byte
}

// The most bytes of output that are kept, to read figures in and to recognise a tool by.
const maxRead, maxGlanced = 64 << 20, 64 << 10

// tail keeps at least the last so many bytes that are written to it.
type tail struct {
	mu    sync.Mutex
	limit int
	data  []byte
}

func (t *tail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.data = append(t.data, p...); len(t.data) > 2*t.limit {
		t.data = t.data[:copy(t.data, t.data[len(t.data)-t.limit:])]
	}
	return len(p), nil
}

func (t *tail) bytes() []byte {
	t.mu.Lock()
	defer t.mu.Unlock()
	return bytes.Clone(t.data)
}

// run prepares a job and runs it once.
func (p *plan) run(ctx context.Context, j *job, place placement, stdout io.Writer) (result, error) {
	if err := p.prepare(observe.With(ctx, p.daemons[0]), j); err != nil {
		return result{}, err
	}
	r, err := p.runPrepared(ctx, j, place, stdout)
	return r, errors.Join(p.checkBackground(), err)
}

func (p *plan) prepare(ctx context.Context, j *job) (err error) {
	if j.prepare != "" {
		_, err = process.Run(ctx, p.hook(j, script.WatchJobs(j.prepare)))
	}
	return script.Blame("the prepare hook", err)
}

func (p *plan) runPrepared(ctx context.Context, j *job, place placement, stdout io.Writer) (r result, err error) {
	if j.serve != "" {
		r, err = p.runServed(ctx, j, place, stdout)
	} else {
		r, err = p.runCommand(ctx, j, place, stdout)
	}
	if err == nil && !p.readsOutput() && !j.glanced {
		err = refuseSelfTiming(r.output, r.usage.Wall)
	}
	j.glanced = true
	return r, err
}

// readsOutput reports whether the figures are the commands' own.
func (p *plan) readsOutput() bool { return len(p.figures) > 0 || p.Results != "" }

func (p *plan) runCommand(ctx context.Context, j *job, place placement, stdout io.Writer) (r result, err error) {
	if place.cpus != nil {
		ctx = process.Pin(ctx, place.cpus)
	}
	cmd := process.Command{Args: j.args, Dir: j.dir, Env: append(p.environment(j, j.ownEnv), place.padding...), Timeout: p.Timeout, Stdout: stdout, WaitForAll: true}
	all, own := &tail{limit: maxGlanced}, &tail{limit: maxRead}
	if p.readsOutput() {
		all.limit = maxRead
	}
	if p.readsOutput() || j.serve != "" || !j.glanced {
		writers := []io.Writer{all}
		if stdout != nil {
			writers = append(writers, stdout)
		}
		if j.results == textfile.Stdin {
			writers = append(writers, own)
		}
		cmd.Stdout, cmd.Stderr = io.MultiWriter(writers...), all
	}
	if j.results != "" && j.results != textfile.Stdin {
		r.oldResults, _ = os.ReadFile(j.locate(j.results, false, nil)) // There may be none.
		r.began = paths.Now()
	}
	if r.usage, err = process.Measure(ctx, cmd, !p.NoCounters); err != nil {
		return r, p.explain(ctx, j, err)
	}
	if r.output, r.stdout = all.data, own.data; p.readsOutput() && len(r.output) >= maxRead {
		return r, fmt.Errorf("the command prints more than %d MiB, which is too much to read figures in; make it print less", maxRead>>20)
	} else if p.readsOutput() || j.serve != "" {
		err = refuseLoadErrors(r.output)
	}
	return r, err
}

// explain names the command in its error, with the likeliest cause.
func (p *plan) explain(ctx context.Context, j *job, err error) error {
	if strings.Contains(j.line, "\n") {
		err = script.Blame("the script", err)
	} else {
		err = script.Blame("`"+j.line+"`", err)
	}
	switch {
	case ctx.Err() != nil:
	case j.spaced != "":
		err = fmt.Errorf("%w\nThe value of {%s} is one word; write {%[2]s...} to pass several, or none", err, j.spaced)
	case script.StartsJobs(j.prepare):
		err = fmt.Errorf("%w\nWhat --prepare starts with & ends with it; start a server with --serve", err)
	case !p.Shell && strings.Contains(j.line, "*"):
		err = fmt.Errorf("%w\nPatterns such as * are expanded only with --shell", err)
	}
	return err
}
