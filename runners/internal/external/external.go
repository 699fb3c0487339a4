// Package external makes a suite of benchmarks that another tool runs, one in each process. A harness
// builds and lists them, and reads their figures. This package keeps each revision on its own code,
// and gives the processes their turns, CPU and layout.
package external

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/lists"
	"github.com/perfnb/perfnb/runners"
	"github.com/perfnb/perfnb/runners/command"
	"github.com/perfnb/perfnb/runners/internal/collect"
	"github.com/perfnb/perfnb/runners/internal/digest"
	"github.com/perfnb/perfnb/runners/internal/observe"
	"github.com/perfnb/perfnb/runners/internal/presence"
	"github.com/perfnb/perfnb/runners/internal/snippet"
	"github.com/perfnb/perfnb/runners/process"
)

const defaultTimeout = 10 * time.Minute

// Tool describes the benchmarks of a built harness.
type Tool struct {
	// Name is the suite's source.
	Name string
	Arms []Arm
	// Bench is a regular expression that the benchmarks' names must match.
	Bench string
	// Time is how long a process is asked to measure.
	Time    time.Duration
	Env     []string
	Timeout time.Duration
	// Clock says how a process leaves out the other arms' turns.
	Clock Clock
	// List returns an arm's benchmarks. It may leave out those that are not wanted.
	List func(ctx context.Context, arm int, run Run, wanted func(name string) bool) ([]Benchmark, error)
	// Remedy ends the error for having no benchmark.
	Remedy string
}

// Arm is one build of the benchmarks.
type Arm struct {
	Name, Detail, Dir string
	// Loads holds commands that between them load all the code under test, as listing it does.
	Loads [][]string
}

// Benchmark is one benchmark on one arm.
type Benchmark struct {
	measure.ID
	// Program tells it from another of the same name.
	Program string
	// State is Runs unless the listing has shown otherwise, with Output if it fails.
	State  presence.State
	Output string
	// Dir and Env are its processes'. Once is a command that runs it briefly.
	Dir       string
	Env, Once []string
	// Measure runs its one process, which may keep files in an empty folder.
	Measure func(ctx context.Context, run Run, dir string) ([]runners.Reading, error)
}

// Run starts a process where an arm's or a benchmark's belong, and returns its standard
// output. Words of the form NAME=VALUE may come before the program.
type Run func(ctx context.Context, args ...string) ([]byte, error)

// ProcessTime returns how long a process should measure, unless the user chose. It is longer than
// for Go, since these processes take longer to start.
func ProcessTime(chosen time.Duration, effort runners.Effort) time.Duration {
	return cmp.Or(chosen, map[runners.Effort]time.Duration{runners.Quick: 100 * time.Millisecond, runners.Thorough: 600 * time.Millisecond}[effort], 200*time.Millisecond)
}

// Check refuses what no such tool can do, before anything is built.
func Check(name string, arms int, bench string, workspace runners.Workspace) error {
	if gates := lists.Filter(workspace.Gates, func(gate string) bool { return gate != "slower" }); gates != nil {
		return fmt.Errorf("%s does not count allocations or memory; leave %s out of --fail-on", name, report.List(gates, len(gates)))
	}
	if _, err := regexp.Compile(bench); err != nil {
		return fmt.Errorf("--bench takes a regular expression: %w", err)
	}
	if arms == 0 {
		return errors.New("there is no arm to measure")
	}
	return nil
}

// Build returns the suite. The harness has passed [Check], and adds its artifacts.
func (t Tool) Build(ctx context.Context, workspace runners.Workspace) (*runners.Suite, error) {
	t.Timeout = cmp.Or(t.Timeout, defaultTimeout)
	suite := &runners.Suite{
		Source: t.Name, Discovered: true, Timeout: t.Timeout, Timed: t.Clock == Timed,
		Artifacts: map[string]string{"settings": digest.Strings(append([]string{t.Bench, t.Time.String()}, t.Env...)...)},
		Subject:   []measure.Fact{{Name: "Time measured in each process", Value: t.Time.String() + ", unless a benchmark sets its own"}},
	}
	for i, arm := range t.Arms {
		suite.Arms = append(suite.Arms, measure.Arm{Name: t.ArmName(i), Detail: arm.Detail})
	}
	r := &runner{Tool: t, dir: workspace.Dir, envs: slices.Repeat([][]string{t.Env}, len(t.Arms)), mayPin: workspace.Lockstep != runners.LockstepOff && len(t.Arms) > 1}
	var roots []string
	if workspace.Trees != nil && len(t.Arms) == len(workspace.Trees.Roots) {
		if err := r.guard(ctx, workspace, suite); err != nil {
			return nil, err
		}
		roots = workspace.Trees.Roots
	}
	if err := r.list(ctx, workspace, suite); err != nil {
		return nil, err
	}
	suite.Measure, suite.BeginRound, suite.Turns, suite.Expected = r.measure, r.beginRound, r.fit, r.expected
	suite.Observe = observe.Trial(lists.Map(t.Arms, func(a Arm) string { return a.Dir }), roots, func(ctx context.Context, index int) {
		if index < len(r.rows) { // A control comes after.
			r.runOnce(ctx, r.rows[index])
		}
	})
	return suite, nil
}

// ArmName names an arm, which its user may not have.
func (t Tool) ArmName(arm int) string {
	return cmp.Or(t.Arms[arm].Name, snippet.ArmName(arm, len(t.Arms)))
}

// guard has the harness of commands watch each revision load its code. That refuses one
// which loads the other's or the user's, or finds the variables that lead it to its own.
func (r *runner) guard(ctx context.Context, workspace runners.Workspace, suite *runners.Suite) (err error) {
	loading := command.Harness{Shell: true, Env: r.Env, Timeout: r.Timeout}
	for i, arm := range r.Arms {
		lines := lists.Map(arm.Loads, func(args []string) string { return quote(args) + " >/dev/null || true" }) // The listing reports a failure.
		loading.Commands = append(loading.Commands, command.Command{Name: r.ArmName(i), Dir: arm.Dir, Line: cmp.Or(strings.Join(lines, "\n"), "true")})
	}
	workspace.Gates = nil
	if workspace.Dir, err = os.MkdirTemp(workspace.Dir, "guard"); err != nil {
		return err
	}
	guard, err := loading.Build(ctx, workspace)
	if err != nil {
		return err
	}
	facts := len(guard.Subject)
	if _, err := guard.Observe(ctx, []int{0}, false); err != nil {
		return errors.Join(err, guard.Close())
	}
	suite.Subject, suite.Env = append(suite.Subject, guard.Subject[facts:]...), guard.Env
	for arm, root := range workspace.Trees.Roots { // The guard gives head's.
		r.envs[arm] = slices.Concat(r.Env, lists.Map(guard.Env, func(entry string) string { return strings.ReplaceAll(entry, workspace.Trees.Roots[1], root) }))
	}
	return guard.Close()
}

func quote(args []string) string {
	return strings.Join(lists.Map(args, func(arg string) string { return "'" + strings.ReplaceAll(arg, "'", `'\''`) + "'" }), " ")
}

// list gives the suite the rows that every arm has, and the reasons for the others.
func (r *runner) list(ctx context.Context, workspace runners.Workspace, suite *runners.Suite) error {
	pattern := regexp.MustCompile(r.Bench)
	listed, ambiguous := make([][]Benchmark, len(r.Arms)), map[string]bool{}
	for arm := range r.Arms {
		workspace.Say("listing the benchmarks of " + r.ArmName(arm))
		all, err := r.List(ctx, arm, r.starter(arm, Benchmark{}, nil), pattern.MatchString)
		if err != nil {
			return fmt.Errorf("listing the benchmarks of %s: %w", r.ArmName(arm), err)
		}
		listed[arm] = lists.Filter(all, func(b Benchmark) bool { return pattern.MatchString(b.Name) })
		for _, alike := range lists.Group(listed[arm], func(b Benchmark) string { return b.Key() }) {
			ambiguous[alike[0].Key()] = ambiguous[alike[0].Key()] || len(alike) > 1
		}
	}
	var rows []*row
	byKey := map[string]*row{}
	for arm, benchmarks := range listed {
		for _, b := range benchmarks {
			id := b.ID
			if ambiguous[id.Key()] {
				id = collect.WithParam(id, "program", b.Program)
			}
			if byKey[id.Key()] == nil {
				byKey[id.Key()] = &row{id: id, on: make([]Benchmark, len(r.Arms))}
				rows = append(rows, byKey[id.Key()])
			} else if byKey[id.Key()].on[arm].State != presence.Absent {
				return fmt.Errorf("%s has two benchmarks named %s in %s; rename one", r.ArmName(arm), b.Name, b.Program)
			}
			byKey[id.Key()].on[arm] = b
		}
	}
	if rows == nil && r.Bench != "" {
		return fmt.Errorf("no benchmark of %s matches --bench %s", r.Name, r.Bench)
	} else if rows == nil {
		return fmt.Errorf("%s has no benchmark here; %s", r.Name, r.Remedy)
	}
	for _, row := range rows {
		var arms []presence.On
		for arm, b := range row.on {
			arms = append(arms, presence.On{Arm: r.ArmName(arm), State: b.State, Output: b.Output})
		}
		if omission := presence.Omission(arms); omission != nil {
			suite.Omitted = append(suite.Omitted, measure.Row{ID: row.id, Omission: omission})
		} else {
			suite.Rows, r.rows = append(suite.Rows, row.id), append(r.rows, row)
		}
	}
	return nil
}

// Version returns the first line that a command prints, for the report. The error names a tool that is missing.
func Version(ctx context.Context, dir, remedy string, args ...string) (string, error) {
	out, err := process.Output(ctx, process.Command{Args: args, Dir: dir, Timeout: defaultTimeout})
	if err != nil && ctx.Err() == nil {
		return "", fmt.Errorf("%w\n%s", err, remedy)
	}
	line, _, _ := strings.Cut(string(out), "\n")
	return line, err
}

// Readings returns one benchmark's in a set that a tool's reader gave.
func Readings(set *measure.Set, name string) ([]runners.Reading, error) {
	for _, row := range set.Rows {
		if readings := collect.Readings(row); row.Name == name && readings != nil {
			return readings, nil
		}
	}
	said := lists.Map(set.Warnings, func(w measure.Warning) string { return w.Message })
	return nil, errors.New(strings.Join(append([]string{"it gave no time"}, said...), "\n"))
}
