package command

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/perfnb/perfnb/internal/direction"
	"github.com/perfnb/perfnb/internal/kind"
	"github.com/perfnb/perfnb/internal/spec"
	"github.com/perfnb/perfnb/runners"
	"github.com/perfnb/perfnb/runners/process"
)

func init() {
	spec.Register[Harness]("commands")
	kind.Register(kind.Kind{
		Flag: "cmd", Usage: "measure this `command` [arm]", Positional: true, Shares: []string{"param"},
		Flags: abFlags, Draft: draft,
		Cell: kind.Cell{Use: "sh", Language: "shell", Flags: cellFlags,
			Example: "count=200000\n-- base --\nseq $count | sort -n | tail -n 1\n-- head --\nseq $count | tail -n 1"},
	})
}

// hookFlags holds the flags that `ab` and %%bench share.
type hookFlags struct {
	harness                 Harness
	prepare, serve, metrics []string
}

func (f *hookFlags) add(flags *pflag.FlagSet) {
	flags.StringArrayVar(&f.prepare, "prepare", nil, "run this `script` before each run of a command [arm]")
	flags.StringVar(&f.harness.Cleanup, "cleanup", "", "run this `script` once at the end, even after an interrupt")
	flags.IntVar(&f.harness.Warmup, "warmup", 1, "run each command this many `times` before it counts")
	flags.StringArrayVar(&f.metrics, "metric", nil, "read a figure from each run's output by `NAME=REGEXP`, whose groups are the number and any unit; the first is primary")
	flags.StringVar(&f.harness.Results, "results", "", "make rows of the benchmarks in this `file`, which each run writes, or in its output for -")
	flags.StringArrayVar(&f.harness.Better, "better", nil, direction.Usage)
	flags.StringArrayVar(&f.serve, "serve", nil, "start a server with this `script` for each run, on the {port} that the command names too [arm]")
	flags.BoolVar(&f.harness.NoCounters, "no-counters", false, "leave hardware counters off")
}

func (f *hookFlags) parseMetrics() error {
	for _, text := range f.metrics {
		m, err := parseMetric(text)
		if err != nil {
			return err
		}
		f.harness.Metrics = append(f.harness.Metrics, m)
	}
	return nil
}

func (f *hookFlags) harnessFor(r kind.Request, commands []Command) Harness {
	h := f.harness
	h.Name, h.Commands, h.Params, h.Env, h.Timeout = r.Name, commands, r.Params, r.Env, r.Timeout
	for i := range commands {
		commands[i].Prepare, commands[i].Serve = kind.ForArm(f.prepare, i), kind.ForArm(f.serve, i)
	}
	return h
}

func abFlags(flags *pflag.FlagSet) func(kind.Request) (kind.Subject, error) {
	var f hookFlags
	flags.BoolVar(&f.harness.Shell, "shell", false, "run the commands in a shell, for pipes, redirections and patterns")
	flags.StringVar(&f.harness.Setup, "setup", "", "run this `script` once before measuring commands")
	f.add(flags)
	return func(r kind.Request) (kind.Subject, error) {
		for _, line := range r.Values {
			if strings.HasPrefix(line, "-") {
				return kind.Subject{}, fmt.Errorf("%q is not a command; put quotes round each command with its arguments", line)
			}
		}
		arms, err := r.CountArms("give a second command, or --git", kind.PerArm{Flag: "a command", Values: r.Values},
			kind.PerArm{Flag: "--prepare", Values: f.prepare}, kind.PerArm{Flag: "--serve", Values: f.serve})
		title := kind.Against(r.Values)
		if f.serve != nil {
			title = kind.Against(f.serve)
		}
		err = cmp.Or(err, f.parseMetrics())
		return kind.Subject{Title: title, Arms: arms, Harness: func(dirs []string) runners.Harness {
			commands := make([]Command, len(dirs))
			for i, dir := range dirs {
				commands[i] = Command{Name: kind.ForArm(r.Arms, i), Line: kind.ForArm(r.Values, i), Dir: dir}
			}
			return f.harnessFor(r, commands)
		}}, err
	}
}

func cellFlags(flags *pflag.FlagSet) func(kind.Request) (runners.Harness, error) {
	var f hookFlags
	f.add(flags)
	direct := flags.Bool("no-shell", false, "split each variant into words and start it directly")
	return func(r kind.Request) (runners.Harness, error) {
		cell, err := parseCell(r.Body, kind.BodyLine)
		for flag, values := range map[string][]string{"--prepare": f.prepare, "--serve": f.serve} {
			if n := len(values); err == nil && n > 1 && n != len(cell.Commands) {
				err = fmt.Errorf("%s is given %d times for %d variants; give it once, or once for each", flag, n, len(cell.Commands))
			}
		}
		err = cmp.Or(err, f.parseMetrics())
		// The notebook's parameters are variables here, as in any shell cell.
		for _, name := range slices.Sorted(maps.Keys(r.UsedVariables())) {
			r.Env = slices.Insert(r.Env, 0, name+"="+r.Variables[name])
		}
		f.harness.Setup, f.harness.Shell = cell.Setup, !*direct
		return f.harnessFor(r, cell.Commands), err
	}
}

func draft(_ string, lines []string) kind.Draft {
	d := kind.Draft{Subject: "your commands", Check: `# H4 check "The output is unchanged": same-result`}
	for _, line := range lines {
		if _, err := process.Split(line); err != nil || strings.Contains(line, "*") {
			d.Flags = []string{"--shell"}
		}
	}
	return d
}
