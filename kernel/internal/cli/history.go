package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/spf13/cobra"

	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/analysis/decide"
	"github.com/perfnb/perfnb/internal/analysis/show"
	"github.com/perfnb/perfnb/internal/analysis/timeline"
	"github.com/perfnb/perfnb/kernel/internal/call"
	"github.com/perfnb/perfnb/kernel/internal/commits"
	"github.com/perfnb/perfnb/kernel/internal/history"
	"github.com/perfnb/perfnb/runners"
)

func historyCommand(e *env) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "history",
		Short: "Keep the results of many commits, and find the steps in them",
		Example: "  perfnb history run v1.0..main --go ./...\n" +
			"  perfnb history add results.json --commit HEAD\n" +
			"  perfnb history show --fail-on slower -o report",
		Args:               cobra.ArbitraryArgs,
		FParseErrWhitelist: cobra.FParseErrWhitelist{UnknownFlags: true},
		RunE: func(cmd *cobra.Command, _ []string) error {
			return fmt.Errorf("say what to do first: run, add or show; see `%s --help`", cmd.CommandPath())
		},
	}
	cmd.AddCommand(historyRunCommand(e), historyAddCommand(e), historyShowCommand(e))
	return cmd
}

// historyPlace holds the flags that say which history to add to.
type historyPlace struct{ name, dir string }

func (p *historyPlace) addFlags(cmd *cobra.Command) {
	cmd.Flags().StringVar(&p.name, "name", "", "add to the stored history of this `name` (default \""+history.DefaultName+"\")")
	cmd.Flags().StringVar(&p.dir, "dir", "", "keep the history in this `folder`, such as a worktree of its own branch, instead of the store")
	call.Mark(cmd.Flags(), call.Text, "name")
	call.Mark(cmd.Flags(), call.Local, "dir")
}

func (p *historyPlace) folder(e *env) (history.Folder, error) {
	if p.dir == "" {
		return history.Stored(e.Settings.Store, cmp.Or(p.name, history.DefaultName))
	} else if p.name != "" {
		return history.Folder{}, errors.New("--name and --dir each say which history; choose one")
	}
	return history.At(p.dir), nil
}

// historyQuestion holds the flags that say what is asked of a history.
type historyQuestion struct {
	*judgeFlags
	recent int
}

func (q *historyQuestion) addFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	q.margin = decide.DefaultMargin
	flags.StringSliceVar(&q.failOn, "fail-on", nil, "with `slower`, fail if a recent step made a row slower by more than the margin")
	flags.Var(&q.margin, "margin", "the largest step that does not fail")
	flags.IntVar(&q.recent, "recent", 10, "count the newest `N` measured commits as recent")
	flags.StringVar(&q.title, "title", "", "head the report with this `text`")
	call.Mark(flags, call.Text, "title")
}

func (q *historyQuestion) check() error {
	if slices.ContainsFunc(q.failOn, func(way string) bool { return way != "slower" }) {
		return errors.New("a history's --fail-on takes only slower; to gate another metric, add --metric to `perfnb history show`")
	} else if q.recent < 1 {
		return errors.New("--recent must be at least 1")
	}
	return nil
}

// answer analyses a history and delivers the result. Measured is nil unless commits were to be measured.
func (q *historyQuestion) answer(ctx context.Context, e *env, h *timeline.History, measured []string) error {
	a, err := timeline.Analyze(h, timeline.Options{Recent: q.recent, Margin: float64(q.margin), Gate: len(q.failOn) > 0})
	if err != nil {
		return err
	}
	e.verdict = a.Scorecard.Verdict
	r := result{title: cmp.Or(q.title, "History of "+h.Name), blocks: func(complete bool) []report.Block {
		if complete {
			return append(a.Blocks(), q.more...)
		}
		return slices.Concat(q.more, a.Brief())
	}}
	if h.Name == history.DefaultName {
		r.title = cmp.Or(q.title, "Benchmark history")
	}
	if q.json {
		r.json = struct {
			timeline.Summary
			Measured []string `json:"measured,omitzero"`
		}{a.Summary(), measured}
	}
	return q.deliver(ctx, e, r)
}

func historyAddCommand(e *env) *cobra.Command {
	var place historyPlace
	var out output
	var commit, host string
	cmd := &cobra.Command{
		Use:   "add FILE... --commit REV",
		Short: "Store a result file as one commit's results",
		Long: "Stores anything that `perfnb show` reads as the results of a commit. Several files are pooled as trials.\n" +
			"Results are only compared with others from the same kind of host and toolchain, as far as the file names those.",
		Example:     "  go test -run '^$' -bench . -count 5 | perfnb history add - --commit HEAD",
		Annotations: call.Reads(call.Results),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 || commit == "" {
				return errors.New("name a result file and its commit, as in `perfnb history add results.json --commit HEAD`")
			}
			folder, err := place.folder(e)
			if err != nil {
				return err
			}
			set, err := e.input().Trials(args)
			if err != nil {
				return err
			}
			added, err := folder.Add(cmd.Context(), set, commit, host)
			if err != nil {
				return err
			}
			text := fmt.Sprintf("Added %s at %s to the history %s.", report.Plural(added.Rows, "row"), commits.Short(added.Commit), folder.Name)
			if added.Repeated {
				text = fmt.Sprintf("The history %s has these results for %s already.", folder.Name, commits.Short(added.Commit))
			}
			blocks := append(show.Warnings("", history.Warnings(set)), report.Block{Prose: show.Paragraphs(text)})
			return out.deliver(cmd.Context(), e, result{json: added, blocks: func(bool) []report.Block { return blocks }})
		},
	}
	cmd.Flags().StringVar(&commit, "commit", "", "the `commit` that was measured")
	cmd.Flags().StringVar(&host, "host", "", "the `kind` of host or toolchain that measured it, where the file does not tell them apart")
	cmd.Flags().BoolVar(&out.json, "json", false, "print what was added as JSON")
	call.Mark(cmd.Flags(), call.Text, "commit", "host")
	place.addFlags(cmd)
	return cmd
}

func historyShowCommand(e *env) *cobra.Command {
	q := historyQuestion{judgeFlags: &judgeFlags{}}
	var selection history.Selection
	var bench string
	cmd := &cobra.Command{
		Use:   "show [NAME | FOLDER | FILE]",
		Short: "Find the steps in each row, with their commits and sizes",
		Long: "Reads a stored history, one that --dir keeps in a folder, or a long-form table with the columns\n" +
			"\"commit\", \"name\" and \"value\", oldest first. With -o it writes a page that can be published as it is.",
		Example: "  perfnb history show\n" +
			"  perfnb history show nightly --fail-on slower --recent 5\n" +
			"  perfnb history show results.csv -o report",
		Args:        cobra.MaximumNArgs(1),
		Annotations: call.Reads(call.Results),
		ValidArgsFunction: func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
			return history.Names(e.Settings.Store), cobra.ShellCompDirectiveDefault
		},
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if selection.Exclude, err = runners.Exclusions(q.exclude); cmp.Or(q.check(), err) != nil {
				return cmp.Or(q.check(), err)
			}
			if selection.Bench, err = regexp.Compile(bench); err != nil {
				return fmt.Errorf("--bench: %w", err)
			} else if bench == "" {
				selection.Bench = nil
			}
			name := slices.Concat(args, []string{""})[0]
			if name == "-" && e.Stdin == nil {
				return errors.New(`"-" reads standard input, which a notebook does not have; name a file instead`)
			}
			h, err := history.Read(e.Settings.Store, name, e.Stdin, selection)
			if err != nil {
				return q.deliverFailure(cmd.Context(), e, cmp.Or(q.title, "Benchmark history"), err)
			}
			return q.answer(cmd.Context(), e, h, nil)
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	q.addFlags(cmd)
	flags.StringVar(&selection.Metric, "metric", "", "analyse the metric of this `name`, such as allocs/op, in place of each row's primary one")
	flags.StringVar(&bench, "bench", "", "analyse only the rows that match this `regexp`")
	flags.StringArrayVar(&q.exclude, "exclude", nil, "leave out the rows that match this `regexp`")
	call.Mark(flags, call.Text, "metric", "bench", "exclude")
	q.output.addFlags(cmd)
	return cmd
}
