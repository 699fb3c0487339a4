package command

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/lists"
	"github.com/perfnb/perfnb/runners/internal/keeper"
	"github.com/perfnb/perfnb/runners/internal/observe"
	"github.com/perfnb/perfnb/runners/internal/opened"
	"github.com/perfnb/perfnb/runners/internal/paths"
	"github.com/perfnb/perfnb/runners/internal/shared"
	"github.com/perfnb/perfnb/runners/process"
)

// maxRedirects bounds how often the arms are led to their own code and observed again.
const maxRedirects = 4

// observe implements [runners.Suite.Observe]. Its run of each command is the first of the warm-up.
func (p *plan) observe(ctx context.Context, rows []int, reusing bool) (*observe.Inputs, error) {
	defer p.release()
	defer p.stopWatching()
	if p.Warmup == 0 && p.trees == nil && !reusing {
		return nil, p.checkServers()
	}
	p.say("warming up, and seeing what the commands read")
	var refusal error
	began := paths.Now()
	for tries := 0; ; tries++ {
		inputs, err := p.observeOnce(ctx, rows, began)
		stale, isStale := errors.AsType[*shared.Stale](err)
		if _, failed := errors.AsType[*process.Error](err); failed && refusal != nil {
			return nil, fmt.Errorf("%w\nperfnb tried setting %s, but then %v", refusal, p.redirected(), err) //nolint:errorlint // no process failed as the user wrote it
		} else if !isStale || tries == maxRedirects {
			p.observed = err == nil
			return inputs, err
		}
		known, base := len(p.redirects), p.jobs[rows[0]][0]
		if p.redirects = lists.AddNew(p.redirects, stale.Redirects(slices.Concat(os.Environ(), p.environment(base, base.ownEnv)))...); len(p.redirects) == known {
			return nil, err
		}
		refusal = err
		p.say("leading each side to its own code, through " + p.redirected())
		if slices.ContainsFunc(p.setups, func(s *setup) bool { return s.log.Running() }) { // a server has the wrong code too
			if err := errors.Join(p.cleanUp(), ctx.Err()); err != nil {
				return nil, err
			}
			if err := p.setUp(ctx); err != nil {
				return nil, err
			}
		}
	}
}

func (p *plan) redirected() string {
	return report.List(lists.AddNew(nil, lists.Map(p.redirects, func(r shared.Redirect) string { return r.Variable })...), maxRedirects)
}

// observeOnce runs each command on each row, and holds what they used to the guards.
func (p *plan) observeOnce(ctx context.Context, rows []int, began time.Time) (*observe.Inputs, error) {
	uses := make([]observe.Use, len(p.Commands))
	var all observe.Use
	for _, row := range rows {
		for arm, j := range p.jobs[row] {
			hook, command, err := p.watch(ctx, j)
			if err != nil {
				return nil, errors.Join(p.checkBackground(), fmt.Errorf("%s on %s: %w", p.rows[row], j.arm, err))
			}
			hook.Untraced = "" // a hook's sudo hides nothing of the command
			uses[arm].Add(hook)
			uses[arm].Add(command)
		}
	}
	for arm := range uses {
		all.Add(uses[arm])
	}
	if err := p.checkServers(); err != nil {
		return nil, err
	}
	for _, s := range p.setups {
		// What a setup makes counts only if a command reads it, and not if it is a server's log.
		used := s.log.Used()
		for path := range used.Files {
			if paths.Changed(path).After(p.began) && !paths.InAny(p.roots(), path) {
				delete(used.Files, path)
			}
		}
		if used.Connected = nil; !s.log.Running() {
			used.Untraced = ""
		}
		if all.Add(used); s.log.Running() {
			serving := s.log.Serving()
			serving.Bound, serving.Connected = nil, nil
			if serving.Untraced != "" {
				p.noteReads(&serving, s.job, s.reads)
			}
			uses[s.job.index].Add(serving)
		}
	}
	if p.trees != nil && len(rows) > 0 {
		if err := p.guard(uses); err != nil {
			return nil, err
		}
	}
	if all.Untraced == "" {
		if err := p.forgetOutputs(all, began); err != nil {
			return nil, err
		}
	}
	folders := lists.AddNew(nil, lists.Map(p.jobs[0], func(j *job) string { return j.dir })...)
	return observe.NewInputs(all, folders, p.roots(), p.began, began), nil
}

func (p *plan) roots() []string {
	if p.trees == nil {
		return nil
	}
	return p.trees.Roots
}

// watch runs a job untimed, and returns what its hook and its command used.
func (p *plan) watch(ctx context.Context, j *job) (hook, command observe.Use, err error) {
	running, mode := len(p.daemons), p.trace
	hook, command, err = p.runTraced(ctx, j, mode)
	if command.Untraced == keeper.TooBusy && err == nil && running == len(p.daemons) {
		mode = keeper.Filter // it leaves no daemon, which a filter would not let go of
		hook, command, err = p.runTraced(ctx, j, mode)
	}
	// Tracing may be what made it fail, though it adds no more than seconds.
	if failure, failed := errors.AsType[*process.Error](err); failed && mode != "" && (command.Untraced == "" || mode == keeper.Filter) && (!failure.TimedOut || p.Timeout < time.Minute) {
		hook, command, err = p.runWithoutTracing(ctx, j, mode, err)
	}
	j.warmups = max(j.warmups, 1)
	if command.Untraced != "" {
		for i, word := range shared.Words(j.line + " " + j.serve) {
			if path := j.locate(word, i == 0 || p.Shell, p.environment(j, j.ownEnv)); !paths.Contains(j.dir, path) && paths.IsCode(path) && !strings.Contains(word, ".") {
				command.Note(path, observe.Executed)
			} else if _, value, _ := strings.Cut(word, "="); filepath.IsAbs(value) {
				command.Note(value, observe.Read)
			} else if !paths.Contains(j.dir, path) {
				command.Note(path, observe.Read)
			}
		}
	}
	// A daemon, such as Docker, may read the tree on the command's behalf.
	if p.reads != nil && (command.Untraced != "" || len(command.Connected) > 0) {
		p.noteReads(&command, j, p.reads.Take())
	}
	return hook, command, err
}

// runTraced runs a job untimed, with its command traced in some mode, or nothing for "".
func (p *plan) runTraced(ctx context.Context, j *job, mode string) (hook, command observe.Use, err error) {
	logs := []*observe.Log{{Mode: p.trace}, {Mode: mode}}
	if mode == "" {
		logs[0].Mode = ""
	}
	if p.reads != nil {
		p.reads.Take()
	}
	var r result
	if err = p.prepare(observe.With(ctx, logs[0]), j); err == nil {
		r, err = p.runPrepared(observe.With(ctx, logs[1]), j, placement{}, nil)
	}
	for _, log := range logs {
		if log.Release(); log.Running() {
			p.daemons = append(p.daemons, log)
		}
	}
	hook, command = logs[0].Used(), logs[1].Used()
	j.oneCPU = j.serve == "" && needsOneCPU(command, r.usage)
	return hook, command, err
}

// runWithoutTracing runs a job that has failed while it was traced. That failure stands unless
// tracing is shown to be its cause: the job must work without, and then fail again with it.
func (p *plan) runWithoutTracing(ctx context.Context, j *job, mode string, failure error) (hook, command observe.Use, err error) {
	if hook, command, err = p.runTraced(ctx, j, ""); err != nil {
		return hook, command, err
	}
	if _, _, err = p.runTraced(ctx, j, mode); err == nil {
		return hook, command, fmt.Errorf("%w\nIt then worked twice, so it fails only at times; mend that, or prepare what it needs in --setup", failure)
	}
	p.suite.Subject = lists.AddNew(p.suite.Subject, measure.Fact{Name: "Not traced on " + j.arm, Value: "The command fails while it is traced."})
	return p.runTraced(ctx, j, "")
}

// noteReads adds the files that some process read while a job ran. The other side's
// server may be what read its own tree.
func (p *plan) noteReads(use *observe.Use, j *job, files []string) {
	for _, path := range files {
		if len(p.setups) == 0 || !paths.Contains(p.trees.Roots[1-j.index], path) {
			use.Note(path, observe.Read)
		}
	}
}

func (p *plan) stopWatching() {
	if p.reads != nil {
		p.reads.Close()
		p.reads = nil
	}
}

// watchTrees starts to learn what is read in the trees by processes that are not traced.
func (p *plan) watchTrees(ctx context.Context) (err error) {
	probe := &observe.Log{Mode: p.trace}
	if _, err := process.Run(observe.With(ctx, probe), process.Command{Args: []string{"/bin/sh", "-c", ":"}}); err != nil {
		return err
	}
	if why := probe.Used().Untraced; why == "" {
		p.reads, _ = opened.WatchReads(p.trees.Roots) // tracing can do without
	} else if p.reads, err = opened.WatchReads(p.trees.Roots, p.trees.Checkout); err != nil {
		return fmt.Errorf("cannot tell whether each side runs its own code on this host, since %s and %w; set TMPDIR to a folder on another file system", why, err)
	}
	return nil
}

// guard refuses revisions that do not each run their own code.
func (p *plan) guard(uses []observe.Use) error {
	o := shared.Observed{Trees: p.trees, Uses: uses, LastSetup: p.lastSetup, SameCommand: p.sameCommand(), Background: len(p.setups)+len(p.daemons) > 1}
	for arm, j := range p.jobs[0] {
		o.Names = append(o.Names, j.arm)
		for _, jobs := range p.jobs {
			for _, word := range slices.Concat(p.Env, shared.Words(jobs[arm].line+"\n"+jobs[arm].prepare+"\n"+jobs[arm].serve+"\n"+jobs[arm].setupScript)) {
				if word = word[strings.Index(word, "=")+1:]; filepath.IsAbs(word) {
					o.Named = append(o.Named, word)
				}
			}
		}
	}
	slices.Sort(o.Named)
	o.Named = slices.Compact(o.Named)
	err := shared.Check(o)
	if err == nil && len(p.redirects) > 0 {
		p.suite.Subject = append(p.suite.Subject, measure.Fact{Name: "Led to each side's own code through", Value: p.redirected()})
		p.suite.Env = shared.Apply(p.redirects, p.trees.Roots[1], os.Environ())
	}
	return err
}

// sameCommand reports whether the arms are one command, run on two revisions.
func (p *plan) sameCommand() bool {
	if p.trees == nil {
		return false
	}
	base, head := p.Commands[0], p.Commands[1]
	return strings.ReplaceAll(base.scripts(), p.trees.Roots[0], p.trees.Roots[1]) == head.scripts()
}
