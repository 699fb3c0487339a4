package command

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/pflag"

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
	harness Harness
	prepare []string
}

func (f *hookFlags) add(flags *pflag.FlagSet) {
	flags.StringArrayVar(&f.prepare, "prepare", nil, "run this `script` before each run of a command [arm]")
	flags.StringVar(&f.harness.Cleanup, "cleanup", "", "run this `script` once at the end, even after an interrupt")
	flags.IntVar(&f.harness.Warmup, "warmup", 1, "run each command this many `times` before it counts")
	flags.BoolVar(&f.harness.NoCounters, "no-counters", false, "leave hardware counters off")
}

func (f *hookFlags) harnessFor(r kind.Request, commands []Command) Harness {
	h := f.harness
	h.Name, h.Commands, h.Params, h.Env, h.Timeout = r.Name, commands, r.Params, r.Env, r.Timeout
	for i := range commands {
		commands[i].Prepare = kind.ForArm(f.prepare, i)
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
		arms, err := r.CountArms("give a second command, or --git", kind.PerArm{Flag: "a command", Values: r.Values}, kind.PerArm{Flag: "--prepare", Values: f.prepare})
		return kind.Subject{Title: kind.Against(r.Values), Arms: arms, Harness: func(dirs []string) runners.Harness {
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
		if n := len(f.prepare); err == nil && n > 1 && n != len(cell.Commands) {
			err = fmt.Errorf("--prepare is given %d times for %d variants; give it once, or once for each", n, len(cell.Commands))
		}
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
