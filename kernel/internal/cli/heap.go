package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/perfnb/perfnb/analysis/heapshape"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/host"
	"github.com/perfnb/perfnb/kernel/internal/call"
	"github.com/perfnb/perfnb/runners"
	"github.com/perfnb/perfnb/runners/gctrace"
)

// heapFlags holds the flags of perfnb heap.
type heapFlags struct {
	output
	sampling gctrace.Sampling
	pid      int
}

func heapCommand(e *env) *cobra.Command {
	var f heapFlags
	cmd := &cobra.Command{
		Use:   "heap (FILE... | --pid PID | -- COMMAND...)",
		Short: "Say how well a heap can be traced in parallel, and which fields prevent it",
		Long: "Works out a heap's depth, its idealized trace utilization (ITU) for each number of GC threads, and\n" +
			"the fields whose chains leave those threads idle. A file is an HPROF dump or a V8 heap snapshot,\n" +
			"gzipped or not; several files are snapshots of one run. Reports hold no values from the heap.",
		Example: "  perfnb heap app.hprof --tracers 4,64,1024\n" +
			"  perfnb heap --pid 4242 --shortcuts --speculate -o report\n" +
			"  perfnb heap --every 1s -- java -jar app.jar",
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.IntSliceVar(&f.sampling.Options.Tracers, "tracers", nil, "`numbers` of tracers to simulate (default 1,2,4 and so on to 1024)")
	flags.IntVar(&f.pid, "pid", 0, "take snapshots of the running JVM with this process `id`")
	call.Mark(flags, call.Unrepeatable, "pid")
	flags.DurationVar(&f.sampling.Every, "every", 0, "`time` between snapshots of a JVM or a command (default 250ms)")
	flags.IntVar(&f.sampling.Snapshots, "snapshots", 0, "take at most this `number` (default 1 of a JVM, 100 of a command)")
	flags.BoolVar(&f.sampling.Stop, "stop", false, "end the command after its last snapshot")

	shortcuts := heapshape.DefaultShortcuts()
	tryShortcuts := addRemedy(flags, "shortcuts", "try shortcut references", func(flags *pflag.FlagSet) {
		flags.IntVar(&shortcuts.Size, "size", shortcuts.Size, "fewest `objects` in a subgraph that gets a shortcut")
		flags.Float64Var(&shortcuts.Ratio, "ratio", shortcuts.Ratio, "least `ratio` of that subgraph's depth to its size")
		flags.IntVar(&shortcuts.Length, "length", shortcuts.Length, "`references` that a shortcut spans")
		flags.IntVar(&shortcuts.Distance, "distance", shortcuts.Distance, "fewest `references` from one shortcut to the next")
	})
	speculation := heapshape.DefaultSpeculation()
	trySpeculation := addRemedy(flags, "speculate", "try speculative roots", func(flags *pflag.FlagSet) {
		flags.IntVar(&speculation.Regular, "regular", speculation.Regular, "`number` of tracers that start from the real roots")
		flags.IntVar(&speculation.Helpers, "helpers", speculation.Helpers, "`number` of tracers that start from random objects")
		flags.IntVar(&speculation.Cap, "cap", speculation.Cap, "most `objects` of one colour, or 0 for no cap")
		flags.BoolVar(&speculation.Filter, "filter", speculation.Filter, "start only from objects that refer to their own type")
		flags.IntVar(&speculation.Seeds, "seeds", speculation.Seeds, "`number` of speculative traces to simulate")
	})
	f.addFlags(cmd)

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if tryShortcuts() {
			f.sampling.Options.Shortcuts = shortcuts
		}
		if trySpeculation() {
			f.sampling.Options.Speculation = speculation
		}
		run, err := f.snapshots(cmd.Context(), e, cmd, args)
		if err != nil {
			return err
		}
		return f.deliver(cmd.Context(), e, result{
			title: "Heap shape of " + run.Name,
			json:  run.Summary(),
			blocks: func(complete bool) []report.Block {
				return slices.DeleteFunc(run.Blocks(), func(b report.Block) bool { return !complete && b.Chart != nil })
			},
		})
	}
	return cmd
}

// addRemedy adds a switch and its parameters. The function that it returns reports
// whether the switch, or any of the parameters, was given.
func addRemedy(flags *pflag.FlagSet, name, usage string, addParameters func(*pflag.FlagSet)) func() bool {
	wanted := flags.Bool(name, false, usage+"; any of the flags that follow implies it")
	parameters := pflag.NewFlagSet(name, pflag.ContinueOnError)
	parameters.SortFlags = false
	addParameters(parameters)
	parameters.VisitAll(func(flag *pflag.Flag) { flag.Usage = "  " + flag.Usage })
	flags.AddFlagSet(parameters)
	return func() bool {
		given := *wanted
		parameters.VisitAll(func(flag *pflag.Flag) { given = given || flag.Changed })
		return given
	}
}

// snapshots analyses the one source of snapshots that the command line names.
func (f *heapFlags) snapshots(ctx context.Context, e *env, cmd *cobra.Command, args []string) (*heapshape.Run, error) {
	given := cmd.Flags().Changed
	attach, launch := given("pid"), cmd.ArgsLenAtDash() >= 0
	switch {
	case attach == (len(args) > 0) || cmd.ArgsLenAtDash() > 0:
		return nil, fmt.Errorf("give heap dumps, or --pid PID, or -- and a Java command; see `%s --help`", cmd.CommandPath())
	case given("stop") && !launch:
		return nil, errors.New("--stop applies only to a command, given after --")
	case !attach && !launch && (given("every") || given("snapshots")):
		return nil, errors.New("--every and --snapshots apply to --pid or to a command, not to files")
	case !attach && !launch:
		return gctrace.Files(ctx, f.sampling.Options, args...)
	}
	f.sampling.Say = e.say("heap")
	defer e.Progress(runners.Progress{Experiment: "heap", Done: true})
	if attach {
		return gctrace.Attach(ctx, f.sampling, f.pid)
	}
	// The command would disturb an experiment that is being timed.
	release, err := host.Reserve(ctx, func() { f.sampling.Say("waiting for another experiment on this host to finish") })
	if err != nil {
		return nil, err
	}
	defer release()
	// What a program prints may be secret, and a cell's output goes into reports.
	if !e.InNotebook {
		f.sampling.Output = e.Stderr
	}
	return gctrace.Command(ctx, f.sampling, args...)
}
