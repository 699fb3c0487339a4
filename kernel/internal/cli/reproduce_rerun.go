package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/perfnb/perfnb/analysis/assess"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/kernel/internal/bundle"
	"github.com/perfnb/perfnb/kernel/internal/present"
	"github.com/perfnb/perfnb/kernel/internal/rerun"
	"github.com/perfnb/perfnb/kernel/internal/settings"
	"github.com/perfnb/perfnb/runners"
)

// execution carries out a plan, with a store of its own that starts empty.
type execution struct {
	plan     *rerun.Plan
	settings *settings.Settings
	out      output
	// notebook is nil for a one-off bundle.
	notebook *notebookRun
}

// prepare finds what mistakes it can before the user is asked.
func (r *reproduceFlags) prepare(plan *rerun.Plan) (*execution, error) {
	x := &execution{plan: plan, settings: settings.Default(), out: output{dir: filepath.Join(r.options.Scratch, bundle.RerunFolder), keepPrivate: r.out.keepPrivate}}
	x.out.original = plan.Manifest()
	x.settings.Store, x.settings.Rerun = filepath.Join(r.options.Scratch, "store"), &plan.Rerun
	x.settings.Effort, x.settings.Shard = plan.Effort, plan.Shard
	if plan.Notebook == nil {
		return x, nil
	}
	x.notebook = &notebookRun{
		out: x.out, notebook: plan.Notebook, name: plan.Name, dir: plan.Dir, params: plan.Params, effort: plan.Effort, shard: plan.Shard, given: x.settings,
	}
	return x, x.notebook.check()
}

// run returns the rerun's bundle, if it got far enough to write one, and the
// error that stopped it.
func (x *execution) run(ctx context.Context, e *env) (*bundle.Bundle, error) {
	remove, err := x.plan.Restore()
	defer remove()
	if err != nil {
		return nil, err
	}
	// The rerun's own tables would bury the comparison, and are in its report.
	inner := &env{
		Stdin: e.Stdin, Stdout: e.Stderr, Stderr: e.Stderr, Progress: e.Progress,
		Args: x.plan.Command(), Body: x.plan.Source, Settings: x.settings, rerunTo: &x.out, Show: func(...report.Block) error { return nil },
	}
	var failure error
	if x.notebook != nil {
		failure = x.notebook.run(ctx, inner)
	} else {
		failure = inFolder(x.plan.Dir, func() error { return x.runOneOff(ctx, inner) })
	}
	if failure != nil && ctx.Err() != nil {
		failure = errors.New("interrupted")
	} else if failure != nil {
		failure = fmt.Errorf("the rerun failed: %w\nIt ran in %s. If it needs the author's project, name a copy of that with --dir", failure, x.plan.Dir)
	}
	again, err := bundle.Open(x.out.dir)
	if err == nil {
		err = again.Err()
	}
	switch {
	case err == nil:
		return again, failure
	case failure == nil:
		return nil, err
	}
	return nil, failure
}

func (x *execution) runOneOff(ctx context.Context, e *env) error {
	experiments, err := x.plan.Experiments()
	if err != nil {
		return err
	} else if len(experiments) == 0 {
		root := newRoot(e, shell)
		root.SetArgs(e.Args)
		return root.ExecuteContext(ctx)
	}
	var title string
	var blocks []report.Block
	for _, experiment := range experiments {
		var a *assess.Assessment
		set, err := e.Settings.Run(ctx, experiment, runners.Options{Progress: e.Progress, Shard: x.plan.Shard, Check: x.plan.CheckSuite})
		if err == nil {
			a, err = assess.New(set, experiment.Questions())
		}
		if err != nil {
			return x.out.deliverFailure(ctx, e, experiment.Title, err)
		}
		title, blocks = cmp.Or(title, a.Options.Title), slices.Concat(blocks, a.Blocks(), present.WarmupBlocks(experiment.Harness, set))
	}
	return x.out.deliver(ctx, e, result{title: title, blocks: func(bool) []report.Block { return blocks }})
}
