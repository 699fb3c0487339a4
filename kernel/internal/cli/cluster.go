package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/analysis/show"
	"github.com/perfnb/perfnb/internal/host"
	"github.com/perfnb/perfnb/internal/lists"
	"github.com/perfnb/perfnb/kernel/internal/call"
	"github.com/perfnb/perfnb/kernel/internal/cluster"
	"github.com/perfnb/perfnb/kernel/internal/merge"
	"github.com/perfnb/perfnb/kernel/internal/settings"
	"github.com/perfnb/perfnb/kernel/internal/slurm"
	"github.com/perfnb/perfnb/runners"
)

// clusterFlags holds the flags of a command that can run on a cluster.
type clusterFlags struct {
	on            string
	shards, hosts int
	detach        bool
	sbatch        []string
	cmd           *cobra.Command
}

// addFlags defines all but those named in except.
func (c *clusterFlags) addFlags(cmd *cobra.Command, except ...string) {
	flags := cmd.Flags()
	c.cmd = cmd
	flags.StringVar(&c.on, "on", "", "measure on the nodes of this `scheduler`, which is slurm, and join the results")
	_ = cmd.RegisterFlagCompletionFunc("on", cobra.FixedCompletions([]string{"slurm"}, cobra.ShellCompDirectiveNoFileComp)) // The flag exists.
	flags.IntVar(&c.shards, "shards", 0, "with --on, divide the work among `N` jobs (default: by its size and the cluster's)")
	if !slices.Contains(except, "hosts") {
		flags.IntVar(&c.hosts, "hosts", 0, "with --on, measure every row on `K` nodes, and say whether the effect holds on all")
		call.Mark(flags, call.Local, "hosts")
	}
	flags.BoolVar(&c.detach, "detach", false, "with --on, return once the jobs are submitted; --resume attaches again")
	flags.StringArrayVar(&c.sbatch, "sbatch", nil, "with --on, pass these `options` to sbatch, such as '--partition=perf --time=30'")
	call.Mark(flags, call.Local, "on", "shards", "detach", "sbatch")
}

// wanted checks the flags, and reports whether to submit a job. A cell that is being
// reproduced, or is part of a shard already, measures where it is.
func (c *clusterFlags) wanted(e *env) (bool, error) {
	if c == nil {
		return false, nil
	}
	changed := c.cmd.Flags().Changed
	if !changed("on") {
		for _, name := range []string{"shards", "hosts", "detach", "sbatch"} {
			if changed(name) {
				return false, fmt.Errorf("--%s needs --on slurm", name)
			}
		}
		return false, nil
	}
	for _, name := range []string{"shard", "plan", "extend", "reuse"} {
		if changed(name) {
			remedy := map[string]string{"shard": "use --shards", "plan": "leave out --on to see the plan", "extend": "measure again with a larger --budget", "reuse": "--resume reports a finished job again"}
			return false, fmt.Errorf("--%s does not go with --on; %s", name, remedy[name])
		}
	}
	switch {
	case c.on != "slurm":
		return false, fmt.Errorf("--on takes slurm, not %q; with another scheduler, use --shard and perfnb merge", c.on)
	case changed("shards") && (c.shards < 1 || c.shards > measure.MaxShards):
		return false, fmt.Errorf("--shards must be from 1 to %d", measure.MaxShards)
	case changed("hosts") && (c.hosts < 1 || c.hosts > measure.MaxShards):
		return false, fmt.Errorf("--hosts must be from 1 to %d", measure.MaxShards)
	case e.Settings.Rerun != nil || e.Settings.Shard.Count > 0 || host.Node() != "":
		return false, nil
	case e.Settings.Reuse:
		return false, errors.New("--reuse does not go with a cell that has --on; --resume reports its finished job again")
	case c.detach && e.Settings.Headless():
		return false, errors.New("a cell with --detach would leave the report without its results; give --on slurm --detach to perfnb run instead")
	}
	return true, nil
}

// run submits some work, or attaches to it, and waits. If it is left to run, the outcome is nil.
func (c *clusterFlags) run(ctx context.Context, e *env, out output, r cluster.Request, w work) (*cluster.Outcome, error) {
	typed, err := parseCall(e.Args)
	if err != nil {
		return nil, err
	}
	typed = typed.Without(call.Output, call.Local)
	w.Command, w.KeepPrivate, w.Include = typed.Words(), out.keepPrivate, out.include
	slices.SortStableFunc(typed.Flags, func(a, b call.Flag) int { return strings.Compare(a.Name, b.Name) })
	r.Job.Identity, r.Job.Shards, r.Job.Hosts = settings.Digest(typed.Words()), c.shards, c.hosts
	if r.Job.Options, err = slurm.ParseOptions(c.sbatch); err != nil {
		return nil, err
	}
	if r.Job.Work, err = json.Marshal(w); err != nil {
		return nil, err
	}
	r.Store, r.Detach, r.Attach = cmp.Or(r.Store, e.Settings.Store), c.detach, e.Settings.Interactive
	r.Say, r.Progress = e.say(r.Job.Name), e.Progress
	if r.Progress == nil {
		r.Progress = func(runners.Progress) {}
	}
	outcome, err := cluster.Run(ctx, r)
	if err != nil || !c.detach {
		return outcome, err
	}
	job := outcome.Job
	text := fmt.Sprintf("The jobs run as %s, and nothing is decided yet. For the verdict and the report, give the same command "+
		"with --resume in place of --detach. To cancel them: scancel --name %[1]s", job.ID)
	out.markdown = false
	return nil, out.print(e, result{
		json:   map[string]any{"name": job.Name, "job": job.ID, "folder": job.Dir(), "verdict": nil},
		blocks: always(func() []report.Block { return []report.Block{{Prose: show.Paragraphs(text)}} }),
	}, nil)
}

// joinShards merges the reports of a job's finished tasks.
func joinShards(outcome *cluster.Outcome) (*merge.Merged, error) {
	merged, err := merge.Bundles(lists.Map(outcome.Finished, cluster.Task.Bundle), merge.Options{OneCommand: true, Notes: outcome.Blocks()})
	if err != nil {
		return nil, fmt.Errorf("%w\nThe shards' own reports, which perfnb merge takes, are %s/shard-*/report", err, outcome.Job.Dir())
	}
	return merged, nil
}
