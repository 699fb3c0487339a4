package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/perfnb/perfnb/analysis/assess"
	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/kernel/internal/call"
	"github.com/perfnb/perfnb/kernel/internal/present"
	"github.com/perfnb/perfnb/kernel/internal/workload"
)

// warmupProcesses is how many processes are run when there is nothing to decide.
const warmupProcesses = 10

// warmupFlags holds the flags of perfnb warmup.
type warmupFlags struct {
	measureFlags
	workloads workload.Request
	timeline  int
}

// warmupFileFlags are the flags that mean something when nothing is measured.
var warmupFileFlags = []string{"keep-outliers", "tolerance", "timeline", "unit", "output", "json", "markdown", "keep-private"}

func warmupCommand(e *env) *cobra.Command {
	var f warmupFlags
	w := &f.workloads
	w.Steady.Tolerance = 0.05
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
	flags.BoolVar(&w.Steady.KeepOutliers, "keep-outliers", false, "segment each series without setting outliers aside")
	flags.Var((*percentage)(&w.Steady.Tolerance), "tolerance", "the largest difference at which two segments count as equal")
	flags.IntVar(&f.timeline, "timeline", 0, "list the iterations and compiler events of this `process`, counted from 0")
	flags.StringVar(&w.Unit, "unit", "", "the `unit` of times that state none: s, ms, us or ns (default s for a command or a CSV)")
	flags.StringArrayVar(&w.Files, "code", nil, "measure the workload in this .java, .js or .go `file`")
	flags.StringSliceVar(&w.Mix, "mix", nil, "measure the bundled integer mix in these `languages`: java, js, go")
	flags.StringArrayVar(&w.Commands, "cmd", nil, "measure a `command` that prints one time a line")
	flags.StringArrayVar(&w.Jars, "jmh", nil, "measure the JMH benchmarks in this `jar`; JMH's own options follow --")
	flags.StringArrayVar(&w.Arms, "arm", nil, "run the workload with flags for its runtime, given as `NAME=FLAGS`")
	flags.StringVar(&w.JDK, "jdk", "", "the JDK's `version` or home folder")
	flags.StringArrayVar(&w.Classpath, "classpath", nil, "`jars` and folders that Java source uses")
	flags.IntVar(&w.Batches, "batches", 3000, "`number` of batches that each process of source code times")
	flags.IntVar(&w.Calls, "calls", 1000, "`number` of calls in each batch")
	f.addFlags(cmd)

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(w.Mix)+len(w.Files)+len(w.Commands)+len(w.Jars) > 0 || strings.TrimSpace(e.Body) != "" {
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
		set, err := e.input().Series(args[0], w.Unit)
		if err != nil {
			return err
		}
		return f.show(cmd.Context(), e, set, nil)
	}
	return cmd
}

func (f *warmupFlags) measureWorkloads(ctx context.Context, e *env, args []string) error {
	w, given := f.workloads, f.cmd.Flags().Changed
	w.Args, w.Body, w.Name, w.CountsGiven = args, e.Body, f.experiment.Name, given("batches") || given("calls")
	harness, names, err := w.Harness()
	if err != nil {
		return err
	}
	if len(names) == 1 && len(w.Arms) < 2 {
		f.defaultRounds = warmupProcesses
	}
	set, err := f.measure(ctx, e, "Warm-up of "+strings.Join(names, " and "), harness)
	if err != nil || f.plan {
		return err
	}
	assessed, err := f.decide(e, set, f.experiment.Questions())
	if err != nil {
		return err
	}
	return f.show(ctx, e, set, assessed)
}

// show delivers a set's warm-up, with its assessment if it was just measured.
func (f *warmupFlags) show(ctx context.Context, e *env, set *measure.Set, assessed *assess.Assessment) error {
	w, err := present.NewWarmup(set, f.workloads.Steady, assessed)
	if err != nil {
		return err
	}
	if f.cmd.Flags().Changed("timeline") && !w.AddTimelines(f.timeline) {
		return fmt.Errorf("--timeline: there is no process %d; they are counted from 0", f.timeline)
	}
	return f.deliver(ctx, e, result{title: w.Title, json: w, blocks: w.Blocks})
}
