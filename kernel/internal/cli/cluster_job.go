package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/lists"
	"github.com/perfnb/perfnb/kernel/internal/cluster"
	"github.com/perfnb/perfnb/kernel/internal/ipynb"
	"github.com/perfnb/perfnb/runners"
	"github.com/perfnb/perfnb/runners/explain"
)

// work is what each task of a job does: an experiment, a notebook or some commits of a history.
type work struct {
	// Command is only for the task's report.
	Command     []string `json:"command"`
	KeepPrivate bool     `json:"keep_private,omitempty"`
	Include     []string `json:"include,omitempty"`

	Experiment json.RawMessage `json:"experiment,omitempty"`
	Explain    explain.Options `json:"explain,omitzero"`
	Notebook   *notebookWork   `json:"notebook,omitempty"`
	History    *historyWork    `json:"history,omitempty"`
}

type notebookWork struct {
	Data   json.RawMessage   `json:"data"`
	Name   string            `json:"name"`
	Dir    string            `json:"dir"`
	Params map[string]string `json:"params"`
	Effort runners.Effort    `json:"effort,omitempty"`
}

// export is a report that a notebook's %export asks for, which must be of all the shards.
type export struct {
	Dir         string   `json:"dir"`
	KeepPrivate bool     `json:"keep_private,omitempty"`
	Include     []string `json:"include,omitempty"`
}

// jobCommand is what a cluster's nodes run.
func jobCommand(e *env) *cobra.Command {
	return &cobra.Command{
		Use: "job FOLDER [SHARD HOST]", Short: "Run a part of what --on submitted", Hidden: true, Args: cobra.RangeArgs(1, 3),
		RunE: func(cmd *cobra.Command, args []string) error {
			job, err := cluster.Open(args[0])
			if err != nil {
				return err
			} else if len(args) < 3 {
				return job.Supervise(cmd.Context())
			}
			var w work
			index, badIndex := strconv.Atoi(args[1])
			host, badHost := strconv.Atoi(args[2])
			if err := errors.Join(badIndex, badHost, json.Unmarshal(job.Work, &w)); err != nil {
				return err
			}
			task := cluster.Task{Job: job, Index: index, Copy: host}
			log, shared := e.Progress, task.Progress()
			e.Progress = func(p runners.Progress) { log(p); shared(p) }
			e.Show = func(...report.Block) error { return nil } // The end of the log is to say what went wrong.
			e.Settings.Store, e.Settings.Plans = task.Store(), job.Plans()
			// A shard's own verdict is no failure of its job.
			defer func() { e.verdict = "" }()
			return task.Do(cmd.Context(), e.Stdin, func(ctx context.Context) (any, error) { return w.do(ctx, e, task) })
		},
	}
}

// secondsPerShard is the least work that is worth a job, by the time of every row's fewest rounds.
const secondsPerShard = 60

func (w work) do(ctx context.Context, e *env, task cluster.Task) (_ any, err error) {
	b := benchFlags{explain: w.Explain}
	if w.Experiment != nil {
		if err := json.Unmarshal(w.Experiment, &b.experiment); err != nil {
			return nil, err
		}
	}
	shard, err := task.Shard(ctx, func() (int, error) {
		plan, err := e.Settings.Plan(ctx, b.experiment, runners.Options{Progress: e.Progress})
		return min(int(math.Ceil(plan.Seconds/secondsPerShard)), len(plan.Costs)), err
	})
	if err != nil {
		return nil, err
	} else if w.History != nil {
		return nil, w.History.do(ctx, e, shard)
	}
	typed, err := parseCall(w.Command)
	if err != nil {
		return nil, err
	}
	e.Args = typed.With("shard", fmt.Sprintf("%d/%d", shard.Index, shard.Count)).Words()
	out := output{dir: task.Bundle(), keepPrivate: w.KeepPrivate, include: w.Include, quiet: true}
	if n := w.Notebook; n != nil {
		r := notebookRun{out: out, name: n.Name, dir: n.Dir, params: n.Params, effort: n.Effort, resume: true, shard: shard, given: e.Settings}
		if r.notebook, err = ipynb.Parse(n.Name, n.Data); err == nil {
			err = r.run(ctx, e)
		}
		return lists.Map(r.exports, func(o output) export { return export{o.dir, o.keepPrivate, o.include} }), err
	}
	b.output, b.exploratory, b.options.Shard, b.options.Reuse = out, b.experiment.Exploratory, shard, runners.Resume
	return nil, b.runHere(ctx, e)
}
