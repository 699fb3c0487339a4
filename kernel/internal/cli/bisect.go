package cli

import (
	"cmp"
	"errors"

	"github.com/spf13/cobra"

	"github.com/perfnb/perfnb/analysis/verdict"
	"github.com/perfnb/perfnb/internal/kind"
	"github.com/perfnb/perfnb/kernel/internal/bisect"
	"github.com/perfnb/perfnb/kernel/internal/call"
	"github.com/perfnb/perfnb/kernel/internal/commits"
	"github.com/perfnb/perfnb/runners"
)

func bisectCommand(e *env) *cobra.Command {
	a := &abFlags{}
	cmd := &cobra.Command{
		Use:   "bisect --git GOOD..BAD",
		Short: "Find the commits that made a benchmark slower or faster",
		Long: "Compares the two ends, searches the commits between them for each row that changed, and confirms\n" +
			"each culprit against its parent on fresh rounds. Your checkout is not touched.\n\n" +
			"It measures what `ab` does, and finds the project's benchmarks if none are named.\n" +
			"Exit status: 0 with an answer, and 3 if it cannot tell. With --fail-on, it is that of the ends' verdict.",
		Example: "  perfnb bisect --git v1.2..main\n" +
			"  perfnb bisect --git v1.2..main --go ./parser --bench Parse --profile -o report\n" +
			"  perfnb bisect --git HEAD~50..HEAD --build make --cmd './app input.txt'",
		Annotations: call.Reads(call.Scripts),
		RunE: func(cmd *cobra.Command, args []string) error {
			if a.revisions.Range == "" {
				return errors.New("give the commits to search as --git GOOD..BAD, such as v1.2..main")
			}
			subject, err := a.subject(cmd, args, e)
			if err := cmp.Or(err, a.validate()); err != nil {
				return err
			}
			title := cmp.Or(a.title, "Bisection of "+a.revisions.Range+": "+subject.Title)
			found, err := a.bisect(cmd, e, subject)
			if err != nil {
				return a.deliverFailure(cmd.Context(), e, title, err)
			}
			e.verdict = found.Verdict()
			return a.deliver(cmd.Context(), e, result{title: title, blocks: found.Blocks, json: found.JSON()})
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&a.revisions.Range, "git", "", "search this `range`: GOOD..BAD")
	a.addFlags(cmd, "arms", "control", "hypotheses", "exploratory", "rounds", "extend", "plan", "shard")
	for name, usage := range map[string]string{
		"copy-benchmarks": "run BAD's benchmark files on every commit",
		"fail-on":         "search only for rows that are worse in these `ways`, and fail if there is one: slower, allocs, memory",
		"budget":          "measure each comparison for at most this long (default: as for ab)",
		"precision":       "confirm a culprit's speedup to within this much either way, such as 2%",
	} {
		flags.Lookup(name).Usage = usage
	}
	return cmd
}

func (a *abFlags) bisect(cmd *cobra.Command, e *env, subject kind.Subject) (*bisect.Result, error) {
	revisions, err := a.inRevisions(cmd, subject)
	if err != nil {
		return nil, err
	}
	line, err := commits.Range(cmd.Context(), ".", revisions.Range)
	if err != nil {
		return nil, err
	}
	x := a.experiment
	if x.Hypotheses, err = verdict.Gate(a.failOn...); err != nil {
		return nil, errors.New("--fail-on " + err.Error())
	}
	x.Name, x.Margin, x.Exclude = a.name("bisect", revisions), float64(a.margin), a.exclude
	x.Layouts = a.chosenLayouts()
	if revisions.CopyBenchmarks {
		revisions.BenchmarksFrom, revisions.CopyBenchmarks = line[len(line)-1].Hash, false
	}
	if a.explain.Profile || a.explain.Code || a.explain.Counters {
		a.explain.Effort = cmp.Or(e.Settings.Effort, x.Effort, runners.Standard)
	}
	return bisect.Run(cmd.Context(), bisect.Options{
		Dir: ".", Line: line, Experiment: x, Run: e.Settings.Run, Explain: a.explain,
		Options: runners.Options{Store: e.Settings.Store, Reuse: a.reuse(e), Progress: e.Progress},
		Harness: func(from, to string, sameBenchmarks bool) runners.Harness {
			r := revisions
			r.Range, r.CopyBenchmarks = from+".."+to, sameBenchmarks
			return r
		},
	})
}
