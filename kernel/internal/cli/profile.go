package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/perfnb/perfnb/analysis/hotspots"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/attach"
	"github.com/perfnb/perfnb/internal/formats"
	"github.com/perfnb/perfnb/internal/stacks"
	"github.com/perfnb/perfnb/kernel/internal/call"
	"github.com/perfnb/perfnb/kernel/internal/present"
	"github.com/perfnb/perfnb/runners"
	"github.com/perfnb/perfnb/runners/process"
	"github.com/perfnb/perfnb/runners/profile"
)

// profileFlags holds the flags of perfnb profile.
type profileFlags struct {
	output
	view       hotspots.Options
	operations []float64
	save       string
	list       bool

	recording profile.Options
	benchmark profile.Benchmark
	pid       int
	duration  time.Duration
}

func profileCommand(e *env) *cobra.Command {
	var f profileFlags
	cmd := &cobra.Command{
		Use:   "profile (FILE | BASE HEAD | --pid PID | --go PKG | -- COMMAND...)",
		Short: "Show where a program spends its time and memory, or what changed between two profiles",
		Long: "Shows a profile's hot spots, call tree and flame graph, or ranks the methods that differ between two.\n" +
			"A file is JFR, pprof, collapsed stacks, the output of perf script, a speedscope file, a Chrome\n" +
			"trace, or a V8 .cpuprofile or .heapprofile, gzipped or not. A folder stands for\n" +
			"the profiles in it, as processes of one program. Or record a Java or Node command, a running JVM\n" +
			"or a Go benchmark.",
		Example: "  perfnb profile app.jfr --thread 'worker-*' --method HashMap.get\n" +
			"  perfnb profile base.jfr head.jfr --ops 5000,8000 -o report\n" +
			"  perfnb profile --alloc --save base.pprof -- java -jar app.jar\n" +
			"  perfnb profile --list\n" +
			"  perfnb profile --pid 4242 --for 30s\n" +
			"  perfnb profile --go ./parser --bench Parse",
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar((*string)(&f.view.Kind), "kind", "", "`kind` of sample to show: cpu, wall or allocation (default the first that there is)")
	flags.StringVar(&f.view.Thread, "thread", "", "keep the thread of this `name`, or else those whose names contain it (* is any text)")
	flags.StringVar(&f.view.Method, "method", "", "list the call sites of the method with this `name`, or unique part of it")
	flags.IntVar(&f.view.Top, "top", 0, "`number` of rows to show (default 20)")
	flags.Float64SliceVar(&f.operations, "ops", nil, "`counts` of the operations that each process of BASE and of HEAD ran, to compare by cost")
	flags.Lookup("ops").DefValue = ""
	flags.StringVar(&f.save, "save", "", "write the profile to this `file`, ending in .pprof or .collapsed")
	flags.BoolVar(&f.list, "list", false, "list your running JVMs")
	flags.IntVar(&f.pid, "pid", 0, "record the running JVM with this process `id`")
	flags.StringVar(&f.benchmark.Package, "go", "", "record the benchmarks of this Go `package`")
	flags.StringVar(&f.benchmark.Bench, "bench", "", "record only the Go benchmarks that match this `regexp`")
	flags.DurationVar(&f.duration, "for", 0, "`time` to record a JVM (default 10s) or each Go benchmark (default 5s)")
	flags.BoolVar(&f.recording.Allocations, "alloc", false, "sample allocations too, in a JVM or in Go")
	flags.DurationVar(&f.recording.Period, "period", 0, "`time` between samples (default 10ms in a JVM, 1ms in Node), or in collapsed stacks")
	flags.DurationVar(&f.recording.Delay, "delay", 0, "leave out this much `time` at the start, for warm-up")
	flags.IntVar(&f.recording.Depth, "depth", 0, "keep this `number` of frames of a JVM's stacks (default 2048)")
	flags.BoolVar(&f.recording.CPUTime, "cpu-time", false, "sample by CPU time, native code included (JDK 25, Linux)")
	flags.StringArrayVar(&f.recording.Timed, "time-method", nil, "count and time the calls of this `Class::method` (JDK 25; repeatable)")
	flags.StringVar(&f.recording.Keep, "keep", "", "leave the recorder's own files in this `folder`")
	f.addFlags(cmd)
	call.Mark(flags, call.Output, "save", "keep")
	call.Mark(flags, call.Unrepeatable, "pid")
	_ = cmd.RegisterFlagCompletionFunc("kind", cobra.FixedCompletions(profileKinds, cobra.ShellCompDirectiveNoFileComp)) // The flag exists.

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		source, err := f.source(cmd, args)
		if err == nil {
			err = f.checkFlags(source, args)
		}
		switch ctx := cmd.Context(); {
		case err != nil:
			return err
		case source == fromList:
			return f.listJVMs(ctx, e)
		case source == fromFiles && len(args) == 2:
			return f.difference(ctx, e, args)
		default:
			return f.summarise(ctx, e, source, args)
		}
	}
	return cmd
}

var profileKinds = []string{string(hotspots.CPU), string(hotspots.Wall), string(hotspots.Allocation)}

// checkFlags refuses what could not be honoured, before any slow work.
func (f *profileFlags) checkFlags(source profileSource, args []string) error {
	profiles := 1
	if source == fromFiles {
		profiles = len(args)
	}
	switch {
	case f.view.Kind != "" && !slices.Contains(profileKinds, string(f.view.Kind)):
		return fmt.Errorf("--kind is %q; choose cpu, wall or allocation", f.view.Kind)
	case f.view.Top < 0:
		return errors.New("--top cannot be negative")
	case len(f.operations) > profiles:
		return errors.New("--ops takes one count for each profile, or one for both, written without commas")
	case slices.ContainsFunc(f.operations, func(n float64) bool { return !(n > 0) || math.IsInf(n, 0) }):
		return errors.New("--ops takes counts above 0, written without commas")
	case profiles == 2 && f.save != "":
		return errors.New("--save writes one profile; give one")
	case profiles == 2 && f.view.Method != "":
		return errors.New("--method lists call sites in one profile; give one")
	case source == fromList && (f.dir != "" || f.save != "" || f.markdown):
		return errors.New("--list writes no report and no profile")
	case source == fromFiles && sameFile(args[0], f.save):
		return fmt.Errorf("--save would replace %s itself; choose another name", args[0])
	case f.save != "":
		return formats.CheckTarget(f.save)
	}
	return nil
}

func sameFile(a, b string) bool {
	first, _ := os.Stat(a) // What does not exist is the same as nothing.
	second, _ := os.Stat(b)
	return os.SameFile(first, second)
}

// setOperations applies --ops to the base, at position 0, or to the head.
func (f *profileFlags) setOperations(p *hotspots.Profile, position int) {
	if len(f.operations) > 0 {
		for i := range p.Processes {
			p.Processes[i].Operations = f.operations[min(position, len(f.operations)-1)]
		}
	}
}

func (f *profileFlags) summarise(ctx context.Context, e *env, source profileSource, args []string) error {
	r, err := f.obtain(ctx, e, source, args)
	if err != nil {
		return err
	}
	f.setOperations(r.Profile, 0)
	// Saving comes first, so that a mistyped --thread does not lose a recording.
	if f.save != "" {
		if err := formats.Write(f.save, r.Profile, f.view.Kind); err != nil {
			return err
		}
	}
	analysis, err := hotspots.Analyze(r.Profile, f.view)
	if err != nil {
		return err
	}
	return f.deliver(ctx, e, result{
		title: "Profile of " + r.Profile.Name,
		json: struct {
			*hotspots.Analysis
			Timings []hotspots.MethodTiming `json:"timings,omitempty"`
		}{analysis, r.Timings},
		blocks: func(bool) []report.Block { return append(analysis.Blocks(), hotspots.TimingBlocks(r.Timings)...) },
	})
}

func (f *profileFlags) difference(ctx context.Context, e *env, paths []string) error {
	var sides [2]*hotspots.Profile
	for i, path := range paths {
		recording, err := f.read(ctx, path)
		if err != nil {
			return err
		}
		sides[i] = recording.Profile
		f.setOperations(sides[i], i)
	}
	if base, head := sides[0], sides[1]; base.Name == head.Name {
		base.Name, head.Name = "base "+base.Name, "head "+head.Name
	}
	difference, err := hotspots.Compare(sides[0], sides[1], f.view)
	if err != nil {
		return err
	}
	if len(f.operations) > 0 && !difference.PerOperation {
		return errors.New("--ops needs to know the time that a sample stands for, and a profile does not say; give it with --period")
	}
	return f.deliver(ctx, e, result{
		title:  fmt.Sprintf("Profile of %s against %s", sides[1].Name, sides[0].Name),
		json:   difference,
		blocks: always(difference.Blocks),
	})
}

// profileSource is where perfnb profile gets its samples, as messages name it.
type profileSource string

const (
	fromFiles   profileSource = "files"
	fromCommand profileSource = "a command"
	fromJVM     profileSource = "--pid"
	fromGo      profileSource = "--go"
	fromList    profileSource = "--list"
)

// flagSources says which sources each flag applies to.
var flagSources = map[string][]profileSource{
	"bench": {fromGo}, "for": {fromJVM, fromGo},
	"alloc": {fromCommand, fromJVM, fromGo}, "keep": {fromCommand, fromJVM, fromGo},
	"period": {fromCommand, fromJVM, fromFiles}, "delay": {fromCommand, fromJVM}, "depth": {fromCommand, fromJVM},
	"cpu-time": {fromCommand, fromJVM}, "time-method": {fromCommand, fromJVM},
}

// source returns the one source that the command line names.
func (f *profileFlags) source(cmd *cobra.Command, args []string) (source profileSource, err error) {
	dash, named := cmd.ArgsLenAtDash(), 0
	for candidate, given := range map[profileSource]bool{
		fromFiles: dash > 0 || dash < 0 && len(args) > 0, fromCommand: dash >= 0 && len(args) > dash,
		fromJVM: cmd.Flags().Changed("pid"), fromGo: cmd.Flags().Changed("go"), fromList: f.list,
	} {
		if given {
			source, named = candidate, named+1
		}
	}
	if named != 1 || source == fromFiles && len(args) > 2 {
		return "", fmt.Errorf("give one profile or two, or --pid PID, or --go PKG, or -- and a command; see `%s --help`", cmd.CommandPath())
	}
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		if sources, ok := flagSources[flag.Name]; ok && !slices.Contains(sources, source) {
			err = fmt.Errorf("--%s does not apply to %s; see `%s --help`", flag.Name, source, cmd.CommandPath())
		}
	})
	return source, err
}

func (f *profileFlags) read(ctx context.Context, path string) (*profile.Recording, error) {
	recording, err := profile.Read(ctx, path)
	if err == nil && f.recording.Period != 0 {
		recording.Profile, err = stacks.WithPeriod(recording.Profile, f.recording.Period)
	}
	return recording, err
}

// obtain reads or records one profile.
func (f *profileFlags) obtain(ctx context.Context, e *env, source profileSource, args []string) (*profile.Recording, error) {
	if source == fromFiles {
		return f.read(ctx, args[0])
	}
	f.recording.Allocations = f.recording.Allocations || f.view.Kind == hotspots.Allocation
	f.recording.Say = e.say("profile")
	defer e.Progress(runners.Progress{Experiment: "profile", Done: true})
	switch source {
	case fromJVM:
		return profile.Attach(ctx, f.recording, f.pid, cmp.Or(f.duration, 10*time.Second))
	case fromGo:
		f.benchmark.Time = f.duration
		return profile.GoBenchmark(ctx, f.recording, f.benchmark)
	}
	command := process.Command{Args: args}
	// What a program prints may be secret, and a cell's output goes into reports.
	if !e.InNotebook {
		command.Stdout, command.Stderr = e.Stderr, e.Stderr
	}
	return profile.Command(ctx, f.recording, command)
}

func (f *profileFlags) listJVMs(ctx context.Context, e *env) error {
	jvms, err := attach.List(ctx)
	if err != nil {
		return err
	}
	// Arguments may be secret, and a cell's output goes into reports.
	if e.InNotebook {
		for i := range jvms {
			jvms[i].Args = ""
		}
	}
	block, json := present.JVMs(jvms)
	return f.deliver(ctx, e, result{json: json, blocks: func(bool) []report.Block { return []report.Block{block} }})
}
