package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/lists"
	"github.com/perfnb/perfnb/kernel/internal/call"
	"github.com/perfnb/perfnb/kernel/internal/executed"
	"github.com/perfnb/perfnb/kernel/internal/headless"
	"github.com/perfnb/perfnb/kernel/internal/ipynb"
	"github.com/perfnb/perfnb/kernel/internal/session"
	"github.com/perfnb/perfnb/kernel/internal/settings"
	"github.com/perfnb/perfnb/notebooks"
	"github.com/perfnb/perfnb/runners"
)

// notebookRun is one headless run of a notebook.
type notebookRun struct {
	out      output
	notebook *ipynb.Notebook
	// name is the notebook's path or its bundled name, and dir where its cells run.
	name, dir string
	params    map[string]string
	effort    runners.Effort
	reuse     bool
	resume    bool
	// shard, unless it is zero, is the part of each experiment to measure.
	shard measure.Shard
	// given, if not nil, holds the store and all else that a reproduction or a cluster's job decides.
	given *settings.Settings
	// exports holds what %export asked for, if it was left to whoever joins the shards.
	exports []output
}

func runCommand(e *env) *cobra.Command {
	var r notebookRun
	var params []string
	var c clusterFlags
	cmd := &cobra.Command{
		Use:   "run NOTEBOOK",
		Short: "Execute a notebook and write its report",
		Long: "Execute a notebook without Jupyter or Python, and write its report to NAME-report, or where -o says.\n" +
			"A file's cells run in its own folder. Everything is measured afresh unless --reuse or --resume is given.\n\n" +
			"NOTEBOOK is an .ipynb file, or one of those bundled: " + strings.Join(notebooks.Names(), ", ") + ".",
		Example:           "  perfnb run quickstart\n  perfnb run study.ipynb -p size=4096 --effort thorough -o study-4096",
		Args:              needArgs(1, "run takes one notebook: an .ipynb file, or one of "+strings.Join(notebooks.Names(), ", ")),
		ValidArgsFunction: cobra.FixedCompletions(notebooks.Names(), cobra.ShellCompDirectiveDefault),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if r.params, err = splitParams(params); err != nil {
				return err
			}
			if r.notebook, r.name, r.dir, err = headless.Open(args[0]); err != nil {
				return err
			}
			if elsewhere, err := c.wanted(e); err != nil {
				return err
			} else if elsewhere {
				return r.submit(cmd.Context(), e, &c)
			}
			return r.run(cmd.Context(), e)
		},
	}
	r.out.addFlags(cmd)
	cmd.Flags().StringArrayVarP(&params, "param", "p", nil, "override a parameter of the notebook's %%params cell, as `NAME=VALUE`")
	addEffortFlag(cmd, &r.effort, "trade time for precision: quick, standard (the default) or thorough")
	cmd.Flags().BoolVar(&r.reuse, "reuse", false, "analyse the stored measurements again instead of measuring")
	cmd.Flags().BoolVar(&r.resume, "resume", false, "go on from an interrupted run: keep its finished experiments, and finish the one cut short")
	call.Mark(cmd.Flags(), call.Local, "reuse", "resume")
	addShardFlag(cmd, &r.shard)
	c.addFlags(cmd)
	return cmd
}

func splitParams(pairs []string) (map[string]string, error) {
	params := map[string]string{}
	for _, pair := range pairs {
		name, value, ok := strings.Cut(pair, "=")
		if !ok || name == "" {
			return nil, fmt.Errorf("-p %q is not NAME=VALUE", pair)
		}
		params[name] = value
	}
	return params, nil
}

// check refuses a run that could not succeed, before anything is measured.
func (r *notebookRun) check() error {
	if r.reuse && r.resume {
		return errors.New("--reuse measures nothing and --resume measures what is left; choose one")
	}
	return cmp.Or(headless.Check(r.notebook, r.name, r.params), r.out.check())
}

// run executes the notebook and writes its bundle, even if a cell fails.
func (r *notebookRun) run(ctx context.Context, e *env) (err error) {
	r.out.dir = cmp.Or(r.out.dir, r.shard.StoredName(ipynb.Stem(r.name))+"-report")
	if err := r.check(); err != nil {
		return err
	}
	if r.dir, err = filepath.Abs(r.dir); err != nil {
		return err
	}
	injected := headless.Inject(r.notebook, r.params)
	commands := &magics{settings: cmp.Or(r.given, settings.Default()), home: r.dir, overrides: r.params}
	commands.settings.Effort, commands.settings.Reuse, commands.settings.Resume, commands.settings.Shard = r.effort, r.reuse, r.resume, r.shard
	commands.settings.Cell.Notebook = filepath.Base(r.name)
	if r.given == nil {
		commands.settings.Store = filepath.Join(r.dir, settings.StoreName)
	}
	terminal := headless.Terminal{Stdout: e.Stdout, Stderr: e.Stderr, Show: e.Show, Progress: e.Progress}
	if r.out.json || r.out.markdown {
		terminal.Stdout, terminal.Show = e.Stderr, func(...report.Block) error { return nil }
	}
	failure := inFolder(r.dir, func() error {
		return headless.Execute(ctx, r.notebook, session.Options{Settings: commands.settings, Commands: commands}, terminal)
	})
	if stopped := (*headless.Error)(nil); failure != nil && !errors.As(failure, &stopped) {
		return failure
	}
	r.notebook.SetKernel()
	contents, err := executed.New(r.notebook, r.name, r.dir)
	if err != nil {
		return err
	}
	contents.Params, contents.Effort, contents.Dir = commands.settings.Params, string(r.effort), r.dir
	maps.Copy(contents.Params, injected)
	e.verdict, _ = contents.Document.Verdict()

	// After Ctrl-C the cells that did finish are still saved.
	ctx = context.WithoutCancel(ctx)
	errs := []error{r.out.printVerdict(e, contents.Document)}
	if r.shard.Copies > 0 {
		r.exports, commands.exports = commands.exports, nil
	}
	if failure != nil {
		// A failed run replaces only the exports that an earlier run wrote, which would pass for its result.
		commands.exports = lists.Filter(commands.exports, func(out output) bool {
			_, err := os.Stat(out.dir)
			return err == nil
		})
		errs = append(errs, fmt.Errorf("%s: %w", r.name, failure))
	} else if problem := contents.Document.Failure; problem != "" {
		errs = append(errs, fmt.Errorf("%s: %s", r.name, problem))
	}
	for _, out := range append(commands.exports, r.out) {
		errs = append(errs, out.writeBundle(ctx, e, contents.Contents))
	}
	return errors.Join(errs...)
}

// inFolder calls work with dir as the working folder, and then changes back.
func inFolder(dir string, work func() error) error {
	origin, err := os.Getwd()
	if err == nil {
		err = os.Chdir(dir)
	}
	if err != nil {
		return err
	}
	return errors.Join(work(), os.Chdir(origin))
}
