package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/perfnb/perfnb/analysis/assess"
	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/analysis/steady"
	"github.com/perfnb/perfnb/internal/series"
	"github.com/perfnb/perfnb/kernel/internal/call"
	"github.com/perfnb/perfnb/runners"
	"github.com/perfnb/perfnb/runners/warmup"
)

func init() { register(shell|lineMagic|cellMagic, warmupCommand) }

// warmupProcesses is how many processes are run when there is nothing to decide.
const warmupProcesses = 10

// warmupFlags holds the flags of perfnb warmup.
type warmupFlags struct {
	measureFlags
	keepOutliers bool
	tolerance    percentage
	timeline     int
	unit         string

	mix, code, commands, jars, arms, classpath []string
	jdk                                        string
	batches, calls                             int
}

// warmupFileFlags are the flags that mean something when nothing is measured.
var warmupFileFlags = []string{"keep-outliers", "tolerance", "timeline", "unit", "output", "json", "markdown", "keep-private"}

func warmupCommand(e *env) *cobra.Command {
	f := warmupFlags{tolerance: 0.05}
	cmd := &cobra.Command{
		Use:   "warmup (FILE | --code FILE | --mix LANGUAGE | --cmd COMMAND | --jmh JAR [-- OPTIONS])",
		Short: "Say whether, when and at what speed each process reaches a steady state",
		Long: "Classes each process as flat, warmup, slowdown or no steady state. FILE is a warmup_stats CSV, a JSON\n" +
			"array of arrays, a column of numbers, JMH's JSON or log, or the name of stored measurements.\n\n" +
			"Given a workload instead, it times batches in fresh processes, and puts the events of HotSpot's or V8's\n" +
			"compilers on the same clock. Source code defines run(x), which returns a number that depends on its work,\n" +
			"or batch(calls, seed). In a notebook, %%warmup java, js or go takes the source from the cell.\n" +
			"Several workloads, or several --arm, are compared in interleaved rounds.",
		Example: "  perfnb warmup results.csv\n" +
			"  perfnb warmup --mix java --timeline 0 -o report\n" +
			"  perfnb warmup --code Parse.java --arm default= --arm C1=-XX:TieredStopAtLevel=1\n" +
			"  perfnb warmup --cmd 'python3 bench.py' --unit ms\n" +
			"  perfnb warmup --jmh target/benchmarks.jar -- parse -p size=64",
		Annotations: call.Reads(call.Scripts),
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.BoolVar(&f.keepOutliers, "keep-outliers", false, "segment each series without setting outliers aside")
	flags.Var(&f.tolerance, "tolerance", "the largest difference at which two segments count as equal")
	flags.IntVar(&f.timeline, "timeline", 0, "list the iterations and compiler events of this `process`, counted from 0")
	flags.StringVar(&f.unit, "unit", "", "the `unit` of times that state none: s, ms, us or ns (default s for a command or a CSV)")
	flags.StringArrayVar(&f.code, "code", nil, "measure the workload in this .java, .js or .go `file`")
	flags.StringSliceVar(&f.mix, "mix", nil, "measure the bundled integer mix in these `languages`: java, js, go")
	flags.StringArrayVar(&f.commands, "cmd", nil, "measure a `command` that prints one time a line")
	flags.StringArrayVar(&f.jars, "jmh", nil, "measure the JMH benchmarks in this `jar`; JMH's own options follow --")
	flags.StringArrayVar(&f.arms, "arm", nil, "run the workload with flags for its runtime, given as `NAME=FLAGS`")
	flags.StringVar(&f.jdk, "jdk", "", "the JDK's `version` or home folder")
	flags.StringArrayVar(&f.classpath, "classpath", nil, "`jars` and folders that Java source uses")
	flags.IntVar(&f.batches, "batches", 3000, "`number` of batches that each process of source code times")
	flags.IntVar(&f.calls, "calls", 1000, "`number` of calls in each batch")
	f.addFlags(cmd)

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := f.check(); err != nil {
			return err
		}
		if len(f.mix)+len(f.code)+len(f.commands)+len(f.jars) > 0 || strings.TrimSpace(e.Body) != "" {
			return f.measureWorkloads(cmd.Context(), e, args)
		}
		if len(args) != 1 {
			return fmt.Errorf("give one file, or a workload to measure; see `%s --help`", cmd.CommandPath())
		}
		var misplaced error
		flags.Visit(func(flag *pflag.Flag) {
			if !slices.Contains(warmupFileFlags, flag.Name) {
				misplaced = fmt.Errorf("--%s applies when a workload is measured, not to a file", flag.Name)
			}
		})
		if misplaced != nil {
			return misplaced
		}
		set, err := f.load(e, args[0])
		if err != nil {
			return err
		}
		return f.present(cmd.Context(), e, set, nil)
	}
	return cmd
}

func (f *warmupFlags) options() steady.Options {
	return steady.Options{KeepOutliers: f.keepOutliers, Tolerance: float64(f.tolerance)}
}

// load reads a file of series, or else anything that perfnb show reads.
func (f *warmupFlags) load(e *env, arg string) (*measure.Set, error) {
	if info, err := os.Stat(arg); (arg != "-" && (err != nil || info.IsDir())) || (arg == "-" && e.InNotebook) {
		return loadSide(e, arg)
	}
	var seen bytes.Buffer
	set, err := series.Read(arg, io.TeeReader(e.Stdin, &seen), f.unit)
	if !errors.Is(err, series.ErrFormat) {
		return set, err
	}
	again := *e
	again.Stdin = &seen
	set, other := loadSide(&again, arg)
	if other != nil {
		return nil, fmt.Errorf("%w; it is also %w", other, series.ErrFormat)
	}
	return set, nil
}

// present delivers a set's warm-up, with its assessment if it was just measured.
func (f *warmupFlags) present(ctx context.Context, e *env, set *measure.Set, assessed *assess.Assessment) error {
	a := steady.Analyze(set, f.options())
	if len(a.Series) == 0 {
		return fmt.Errorf("%s has no iterations in run order; a summary or a histogram cannot show warm-up", set.Name)
	}
	var timelines []report.Block
	if f.cmd.Flags().Changed("timeline") {
		for i := range a.Benchmarks {
			timelines = append(timelines, a.Timeline(i, f.timeline)...)
		}
		if timelines == nil {
			return fmt.Errorf("--timeline: there is no process %d; they are counted from 0", f.timeline)
		}
	}
	r := result{title: "Warm-up of " + set.Name, json: a}
	if assessed != nil {
		r.title = assessed.Options.Title
		r.json = struct {
			*steady.Analysis
			Comparison comparisonJSON `json:"comparison"`
		}{a, newComparisonJSON(assessed)}
	}
	r.blocks = func(complete bool) []report.Block {
		blocks := slices.Concat(a.Tables(), slices.DeleteFunc(slices.Clone(timelines), func(b report.Block) bool { return b.Chart != nil }))
		if complete {
			blocks = slices.DeleteFunc(a.Blocks(), func(b report.Block) bool {
				return slices.ContainsFunc(timelines, func(asked report.Block) bool { return asked.Title == b.Title })
			})
			blocks = append(blocks, timelines...)
		}
		switch {
		case assessed != nil && complete:
			return append(blocks, assessed.Blocks()...)
		case assessed != nil:
			return append(blocks, assessed.Brief()...)
		}
		return blocks
	}
	return f.deliver(ctx, e, r)
}

// warmupBlocks shows the series of a set that a warm-up harness measured.
func warmupBlocks(harness runners.Harness, set *measure.Set) []report.Block {
	switch h := harness.(type) {
	case warmup.Harness:
		return steady.Analyze(set, h.Steady).Blocks()
	case warmup.JMH:
		return steady.Analyze(set, h.Steady).Blocks()
	}
	return nil
}
