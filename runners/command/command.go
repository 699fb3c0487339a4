// Package command measures whole programs: their wall, user and system time,
// their peak memory and, where the host has them, hardware counters. It can instead
// read the figures that they print, and start a server for each run.
package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/internal/direction"
	"github.com/perfnb/perfnb/runners"
	"github.com/perfnb/perfnb/runners/internal/script"
	"github.com/perfnb/perfnb/runners/internal/shared"
	"github.com/perfnb/perfnb/runners/internal/snippet"
)

const defaultTimeout = 10 * time.Minute

// Harness compares commands. Each is an arm, and the first is the base. A
// command that fails, crashes or hangs ends the experiment.
//
// In commands and hooks, {NAME} stands for the value of a parameter as one word, and
// {NAME...} for its words. Hooks are shell scripts, and are never timed.
type Harness struct {
	// Name names the rows. The default is "command".
	Name     string    `json:"name,omitempty"`
	Commands []Command `json:"arms"`
	// Shell runs each command as a shell script, whose start-up is timed too.
	// Otherwise it is split into words and started directly.
	Shell bool `json:"shell,omitempty"`
	// Params makes a row of each combination of values.
	Params map[string][]string `json:"params,omitempty"`
	// Setup runs before anything is measured, and Cleanup at the end, even after
	// an interrupt: once for each folder and each value of the parameters that
	// they mention. The variables that Setup sets are in the environment of all
	// that follows, and what it starts in the background lasts until the end.
	Setup   string `json:"setup,omitempty"`
	Cleanup string `json:"cleanup,omitempty"`
	// Warmup is how often each command runs on a row before it counts. The first of those
	// runs is traced, to see what it reads. Revisions always have that one.
	Warmup int `json:"warmup,omitempty"`
	// Metrics are read from each run's output. The first is primary, in place of the wall time.
	Metrics []Metric `json:"metrics,omitempty"`
	// Results names a file that each run writes, or "-" for its standard output, in a format of
	// package results. Its benchmarks become the rows.
	Results string `json:"results,omitempty"`
	// Better says which way is better where those results do not, as "lower", "higher" or
	// "neither". Each may follow "NAME=", for one benchmark or metric.
	Better []string `json:"better,omitempty"`
	// Env holds NAME=VALUE entries for every command and hook.
	Env []string `json:"env,omitempty"`
	// Timeout ends a command or a hook that hangs. The default is ten minutes.
	Timeout time.Duration `json:"timeout,omitempty"`
	// NoCounters leaves hardware counters off. They slow some virtual machines.
	NoCounters bool `json:"no_counters,omitempty"`
}

// Command is one arm.
type Command struct {
	// Name defaults to "base", and then "head", or "head1", "head2" and so on.
	Name string `json:"name,omitempty"`
	// Line is the command as typed in a shell. It may start with NAME=VALUE words.
	Line string `json:"line,omitempty"`
	// Prepare is a hook that runs before each run of the command.
	Prepare string `json:"prepare,omitempty"`
	// Serve is a script that starts a server on the port {port}, which Line names too. Each
	// run gets a fresh one, which the warm-up runs of Line come first to.
	Serve string `json:"serve,omitempty"`
	// Dir is the working folder, by default the current one.
	Dir string `json:"dir,omitempty"`
}

// scripts joins all that the arm runs.
func (c Command) scripts() string { return c.Line + "\n" + c.Prepare + "\n" + c.Serve }

// parseCell returns a harness for a cell: a setup script and then shell commands,
// each under a line "-- NAME --". In a cell without such lines, every line is a
// command. firstLine is the number that errors give to the first line.
func parseCell(text string, firstLine int) (Harness, error) {
	h := Harness{Shell: true}
	cell, err := snippet.Parse(text, firstLine)
	if errors.Is(err, snippet.ErrNoVariants) {
		for line := range strings.Lines(strings.NewReplacer("\\\r\n", "", "\\\n", "").Replace(text)) {
			if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
				h.Commands = append(h.Commands, Command{Line: line})
			}
		}
		if len(h.Commands) > 0 {
			return h, nil
		}
	}
	if err != nil {
		return h, err
	}
	h.Setup = strings.TrimSpace(cell.Setup.Text)
	for _, v := range cell.Variants {
		h.Commands = append(h.Commands, Command{Name: v.Name, Line: strings.TrimSpace(v.Text)})
	}
	return h, nil
}

// Build implements [runners.Harness]. It runs the setup, and offers the check
// "same-result": that all commands write the same to their standard output.
func (h Harness) Build(ctx context.Context, workspace runners.Workspace) (_ *runners.Suite, err error) {
	if slices.Contains(workspace.Gates, "allocs") {
		return nil, errors.New("a command's allocations are not counted; --fail-on memory gates its peak memory")
	}
	h.Timeout = cmp.Or(h.Timeout, defaultTimeout)
	if h.Metrics == nil && h.Results == "" {
		h.Metrics = usualMetrics(h.Commands)
	}
	suite := &runners.Suite{Source: "commands", Subject: h.facts()}
	if suite.Rows, err = snippet.Rows(cmp.Or(h.Name, "command"), h.Params); err != nil {
		return nil, err
	}
	if suite.Arms, err = h.arms(); err != nil {
		return nil, err
	}
	if err := h.validate(); err != nil {
		return nil, err
	}
	for _, c := range h.Commands {
		if err := cmp.Or(shared.RefuseCommand(workspace.Trees, c.Line), shared.RefuseCommand(workspace.Trees, c.Serve)); err != nil {
			return nil, err
		}
	}
	p, err := newPlan(h, suite, workspace)
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			err = errors.Join(err, p.close())
		}
	}()
	if p.trees != nil {
		if err := p.watchTrees(ctx); err != nil {
			return nil, err
		}
	}
	if err := p.setUp(ctx); err != nil {
		return nil, err
	}
	if suite.Artifacts, suite.Warnings, err = p.artifacts(); err != nil {
		return nil, err
	}
	suite.Measure, suite.Observe, suite.Close, suite.Timeout = p.measure, p.observe, p.close, h.Timeout
	suite.Calibrate, suite.BeginRound, suite.Probes = p.calibrate, p.beginRound, p.probes()
	suite.Checks = map[string]func(context.Context) error{snippet.SameResult: p.sameResult}
	if h.Results != "" {
		err = p.useResults(ctx, suite)
	}
	return suite, err
}

func (h Harness) arms() (arms []measure.Arm, err error) {
	if len(h.Commands) == 0 {
		return nil, errors.New("there is no command to measure")
	}
	for i, c := range h.Commands {
		name := cmp.Or(c.Name, snippet.ArmName(i, len(h.Commands)))
		if slices.ContainsFunc(arms, func(a measure.Arm) bool { return a.Name == name }) {
			return nil, fmt.Errorf("two commands are named %q; rename one", name)
		}
		arms = append(arms, measure.Arm{Name: name, Detail: cmp.Or(c.Serve, c.Line)})
	}
	return arms, nil
}

func (h Harness) validate() error {
	if h.Warmup < 0 || h.Timeout < 0 {
		return errors.New("the number of warm-up runs and the timeout cannot be negative")
	}
	if len(h.Metrics) > 0 && h.Results != "" {
		return errors.New("--metric and --results each say where the figures are; choose one")
	}
	if len(h.Better) > 0 && h.Results == "" {
		return errors.New("--better describes the figures of --results; for --metric, write NAME:higher=… or NAME:lower=…")
	}
	if err := direction.Check(h.Better); err != nil {
		return err
	}
	for _, c := range h.Commands {
		if c.Serve != "" && (!strings.Contains(c.Serve, portMark) || !strings.Contains(c.Line, portMark) || h.Params["port"] != nil) {
			return fmt.Errorf("write %s in both the server's script and the command, where perfnb puts a free port", portMark)
		}
	}
	for _, entry := range h.Env {
		if !assignment.MatchString(entry) {
			return fmt.Errorf("%q is not a variable's setting; write NAME=VALUE", entry)
		}
	}
	for name := range h.Params {
		// Rows are interleaved, so a setup alone cannot tell them apart.
		if !slices.ContainsFunc(h.Commands, func(c Command) bool { return script.Mentions(c.scripts(), name) }) {
			return fmt.Errorf("every value of parameter %s would measure the same thing; write {%[1]s} in a command or in its prepare hook", name)
		}
	}
	return nil
}

func (h Harness) facts() []measure.Fact {
	var variables []string
	for _, entry := range h.Env {
		name, _, _ := strings.Cut(entry, "=")
		variables = append(variables, name) // a value may be a secret
	}
	started := "directly, with no shell"
	if h.Shell {
		started = "by a shell, whose start-up is included"
	}
	facts := []measure.Fact{
		{Name: "Commands started", Value: started},
		{Name: "Warm-up runs", Value: fmt.Sprint(h.Warmup)},
		{Name: "Variables set", Value: strings.Join(variables, ", ")},
		{Name: "Setup", Value: h.Setup},
		{Name: "Cleanup", Value: h.Cleanup},
		{Name: "Results read from", Value: h.Results},
	}
	for _, m := range h.Metrics {
		facts = append(facts, measure.Fact{Name: "Pattern of " + m.Name, Value: m.Pattern})
	}
	for i, c := range h.Commands {
		name := cmp.Or(c.Name, snippet.ArmName(i, len(h.Commands)))
		if facts = append(facts, measure.Fact{Name: "Before each run of " + name, Value: c.Prepare}); c.Serve != "" {
			facts = append(facts, measure.Fact{Name: "Load on " + name, Value: c.Line})
		}
	}
	return slices.DeleteFunc(facts, func(f measure.Fact) bool { return f.Value == "" })
}
