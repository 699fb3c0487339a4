package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/attach"
	"github.com/perfnb/perfnb/internal/stacks"
	"github.com/perfnb/perfnb/kernel/internal/present"
	"github.com/perfnb/perfnb/runners"
	"github.com/perfnb/perfnb/runners/process"
	"github.com/perfnb/perfnb/runners/profile"
)

// profileSource is where perfnb profile gets its samples, as messages name it.
type profileSource string

const (
	fromFiles   profileSource = "files"
	fromCommand profileSource = "a command"
	fromJVM     profileSource = "--pid"
	fromGo      profileSource = "--go"
	fromList    profileSource = "--list"
)

// recordFlags holds the flags with which perfnb profile records.
type recordFlags struct {
	recording profile.Options
	benchmark profile.Benchmark
	pid       int
	duration  time.Duration
}

func (r *recordFlags) addFlags(flags *pflag.FlagSet) {
	flags.IntVar(&r.pid, "pid", 0, "record the running JVM with this process `id`")
	flags.StringVar(&r.benchmark.Package, "go", "", "record the benchmarks of this Go `package`")
	flags.StringVar(&r.benchmark.Bench, "bench", "", "record only the Go benchmarks that match this `regexp`")
	flags.DurationVar(&r.duration, "for", 0, "`time` to record a JVM (default 10s) or each Go benchmark (default 5s)")
	flags.BoolVar(&r.recording.Allocations, "alloc", false, "sample allocations too, in a JVM or in Go")
	flags.DurationVar(&r.recording.Period, "period", 0, "`time` between samples (default 10ms in a JVM, 1ms in Node), or in collapsed stacks")
	flags.DurationVar(&r.recording.Delay, "delay", 0, "leave out this much `time` at the start, for warm-up")
	flags.IntVar(&r.recording.Depth, "depth", 0, "keep this `number` of frames of a JVM's stacks (default 2048)")
	flags.BoolVar(&r.recording.CPUTime, "cpu-time", false, "sample by CPU time, native code included (JDK 25, Linux)")
	flags.StringArrayVar(&r.recording.Timed, "time-method", nil, "count and time the calls of this `Class::method` (JDK 25; repeatable)")
	flags.StringVar(&r.recording.Keep, "keep", "", "leave the recorder's own files in this `folder`")
}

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

func (r *recordFlags) read(ctx context.Context, path string) (*profile.Recording, error) {
	recording, err := profile.Read(ctx, path)
	if err == nil && r.recording.Period != 0 {
		recording.Profile, err = stacks.WithPeriod(recording.Profile, r.recording.Period)
	}
	return recording, err
}

// obtain reads or records one profile.
func (r *recordFlags) obtain(ctx context.Context, e *env, source profileSource, args []string) (*profile.Recording, error) {
	if source == fromFiles {
		return r.read(ctx, args[0])
	}
	r.recording.Say = e.say("profile")
	defer e.Progress(runners.Progress{Experiment: "profile", Done: true})
	switch source {
	case fromJVM:
		return profile.Attach(ctx, r.recording, r.pid, cmp.Or(r.duration, 10*time.Second))
	case fromGo:
		r.benchmark.Time = r.duration
		return profile.GoBenchmark(ctx, r.recording, r.benchmark)
	}
	command := process.Command{Args: args}
	// What a program prints may be secret, and a cell's output goes into reports.
	if !e.InNotebook {
		command.Stdout, command.Stderr = e.Stderr, e.Stderr
	}
	return profile.Command(ctx, r.recording, command)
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
