package cli

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/perfnb/perfnb/runners"
	"github.com/perfnb/perfnb/runners/command"
	"github.com/perfnb/perfnb/runners/gobench"
	"github.com/perfnb/perfnb/runners/jmh"
	"github.com/perfnb/perfnb/runners/process"
)

func (a *abFlags) commandSubject() (abSubject, error) {
	if a.gates("allocs") {
		return abSubject{}, errCommandAllocs
	}
	for _, line := range a.commands {
		if strings.HasPrefix(line, "-") {
			return abSubject{}, fmt.Errorf("%q is not a command; put quotes round each command with its arguments", line)
		}
	}
	arms, err := a.countArms("give a second command, or --git", perArm{"a command", a.commands}, perArm{"--prepare", a.hooks.prepare})
	return abSubject{against(a.commands), func(dirs []string) runners.Harness {
		h := command.Harness{Name: a.name, Shell: a.shell, Setup: a.hooks.setup}
		for i, dir := range dirs {
			h.Commands = append(h.Commands, command.Command{Name: forArm(a.arms, i), Line: forArm(a.commands, i), Dir: dir})
		}
		return a.hooks.complete(h, a.scanning)
	}, arms}, err
}

func (a *abFlags) goSubject() (abSubject, error) {
	arms, err := a.countArms("add --git main..HEAD, or give --go-flags once for each arm", perArm{"--go-flags", a.goFlags})
	if err != nil {
		return abSubject{}, err
	}
	flags, err := splitEach(a.goFlags)
	a.packages = strings.Fields(strings.Join(a.packages, " "))
	title := "Go benchmarks in " + strings.Join(a.packages, " ") + a.variation(a.goFlags)
	return abSubject{title, func(dirs []string) runners.Harness {
		h := gobench.Packages{Patterns: a.packages, Bench: a.bench, Args: a.passed, Time: a.benchtime, Timeout: a.timeout}
		for i, dir := range dirs {
			h.Arms = append(h.Arms, gobench.Arm{Name: forArm(a.arms, i), Dir: dir, Flags: forArm(flags, i), Env: a.env})
		}
		return h
	}, arms}, err
}

func (a *abFlags) jmhSubject() (abSubject, error) {
	arms, err := a.countArms("add --git main..HEAD, or give --jmh, --jdk or --jvm-flags once for each arm",
		perArm{"--jmh", a.jars}, perArm{"--jdk", a.jdks}, perArm{"--jvm-flags", a.jvmFlags})
	if err != nil {
		return abSubject{}, err
	}
	flags, err := splitEach(a.jvmFlags)
	var options []string
	if a.bench != "" {
		options = append(options, a.bench) // first, or an option would take it as a value
	}
	options = append(options, a.withAllocation(a.passed)...)
	for _, name := range slices.Sorted(maps.Keys(a.params)) {
		options = append(options, "-p", name+"="+strings.Join(a.params[name], ","))
	}
	title := "JMH benchmarks in " + against(a.jars) + a.variation(a.jdks, a.jvmFlags)
	return abSubject{title, func(dirs []string) runners.Harness {
		h := jmh.Harness{Options: options, Timeout: a.timeout}
		for i, dir := range dirs {
			h.Arms = append(h.Arms, jmh.Arm{
				Name: forArm(a.arms, i), Classpath: []string{forArm(a.jars, i)}, JDK: forArm(a.jdks, i), Flags: forArm(flags, i), Dir: dir, Env: a.env,
			})
		}
		return h
	}, arms}, err
}

// withAllocation adds JMH's profiler of allocation to its options, if --fail-on
// needs it.
func (j *judging) withAllocation(options []string) []string {
	profiled := slices.ContainsFunc(options, func(o string) bool { return o == "gc" || strings.HasPrefix(o, "gc:") })
	if j.gates("allocs", "memory") && !profiled {
		return append(slices.Clip(options), "-prof", "gc")
	}
	return options
}

var errCommandAllocs = errors.New("a command's allocations are not counted; --fail-on memory gates its peak memory")

// variation ends a title with the benchmarks chosen and the flags that make arms.
func (a *abFlags) variation(lists ...[]string) (text string) {
	if a.bench != "" {
		text = " matching " + a.bench
	}
	for _, values := range lists {
		if len(values) > 1 {
			text += ", " + against(values)
		}
	}
	return text
}

func splitEach(lines []string) (lists [][]string, err error) {
	for _, line := range lines {
		words, err := process.Split(line)
		if err != nil {
			return nil, err
		}
		lists = append(lists, words)
	}
	return lists, nil
}
