package command

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/runners"
	"github.com/perfnb/perfnb/runners/internal/script"
	"github.com/perfnb/perfnb/runners/process"
)

var assignment = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*=`)

// plan is a built harness.
type plan struct {
	Harness
	rows []measure.ID
	// jobs is indexed by row and then by arm.
	jobs [][]*job
	// cleanups are due, and stopBackground ends what the setup left running.
	cleanups       []process.Command
	stopBackground func()
}

// job is one command on one row, with the parameters filled in.
type job struct {
	arm                           string
	line, setup, prepare, cleanup string
	dir                           string
	args                          []string
	// env is for the hooks and the command, and ownEnv for the command alone.
	env, ownEnv []string
	warm        bool
}

func newPlan(h Harness, rows []measure.ID, arms []measure.Arm) (*plan, error) {
	p := &plan{Harness: h, rows: rows, jobs: make([][]*job, len(rows)), stopBackground: func() {}}
	for row, id := range rows {
		var pairs []string
		for name, value := range id.Params {
			pairs = append(pairs, "${"+name+"}", value, "{"+name+"}", value)
		}
		fill := strings.NewReplacer(pairs...).Replace
		for arm, c := range h.Commands {
			dir, err := filepath.Abs(c.Dir)
			if err != nil {
				return nil, err
			}
			j := &job{arm: arms[arm].Name, line: fill(c.Line), setup: fill(h.Setup), prepare: fill(c.Prepare), cleanup: fill(h.Cleanup), dir: dir, env: h.Env}
			if err := j.parse(h.Shell); err != nil {
				return nil, err
			}
			p.jobs[row] = append(p.jobs[row], j)
		}
	}
	return p, nil
}

func (j *job) parse(shell bool) (err error) {
	if strings.TrimSpace(j.line) == "" {
		return fmt.Errorf("the command of %s is empty", j.arm)
	}
	if shell {
		j.args = script.Args(j.line)
		return nil
	}
	if strings.Contains(j.line, "$") && (j.setup != "" || len(j.env) > 0) {
		// It would be expanded now, without what they set.
		for _, name := range script.Variables(j.line) {
			if _, set := os.LookupEnv(name); !set || slices.ContainsFunc(j.env, func(e string) bool { return strings.HasPrefix(e, name+"=") }) {
				return fmt.Errorf("%q needs a shell to read $%s; use --shell", j.line, name)
			}
		}
	}
	if here, _ := os.Getwd(); here != j.dir && slices.Contains(script.Variables(j.line), "PWD") {
		return fmt.Errorf("%q needs a shell to read $PWD in its own folder; write . instead, or use --shell", j.line)
	}
	if j.args, err = process.Split(j.line); err != nil {
		return fmt.Errorf("%w; for pipes, redirections and the like, use --shell", err)
	}
	for len(j.args) > 0 && assignment.MatchString(j.args[0]) {
		j.ownEnv, j.args = append(j.ownEnv, j.args[0]), j.args[1:]
	}
	if len(j.args) == 0 {
		return fmt.Errorf("%q names no program", j.line)
	}
	return nil
}

func (p *plan) hook(j *job, text string) process.Command {
	return process.Command{Args: script.Args(text), Dir: j.dir, Env: j.env, Timeout: p.Timeout}
}

// setUp runs each distinct setup once.
func (p *plan) setUp(ctx context.Context, workspace runners.Workspace) error {
	// A server must survive an interrupt until the cleanup has had its turn.
	background, stop := context.WithCancel(context.WithoutCancel(ctx))
	p.stopBackground = stop
	defer context.AfterFunc(ctx, stop)()

	variables, due := map[[2]string][]string{}, map[[3]string]bool{}
	for _, j := range slices.Concat(p.jobs...) {
		key := [2]string{j.dir, j.setup}
		var err error
		if _, done := variables[key]; !done && j.setup != "" {
			workspace.Say("running the setup")
			variables[key], err = p.runSetup(background, j, filepath.Join(workspace.Dir, "variables"))
		}
		j.env = slices.Concat(j.env, variables[key])
		if key := [3]string{j.dir, j.cleanup, strings.Join(j.env, "\x00")}; j.cleanup != "" && !due[key] {
			due[key], p.cleanups = true, append(p.cleanups, p.hook(j, j.cleanup))
		}
		if err != nil {
			return script.Blame("the setup", err)
		}
	}
	return nil
}

// runSetup returns the variables that the setup set, which it passes by a file.
func (p *plan) runSetup(ctx context.Context, j *job, file string) ([]string, error) {
	const fileVariable = "PERFNB_VARIABLES"
	cmd := p.hook(j, "set -a; "+j.setup+"\nenv -0 >\"$"+fileVariable+"\"")
	cmd.Env, cmd.Linger = slices.Concat(cmd.Env, []string{fileVariable + "=" + file}), true
	defer os.Remove(file)
	if _, err := process.Run(ctx, cmd); err != nil {
		return nil, err
	}
	dump, _ := os.ReadFile(file) // there is none if the setup ended with `exit`
	inherited := os.Environ()
	return slices.DeleteFunc(strings.Split(string(dump), "\x00"), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(inherited, entry) || slices.Contains([]string{"", "_", "PWD", "OLDPWD", "SHLVL", fileVariable}, name)
	}), nil
}

func (p *plan) cleanUp() (err error) {
	defer p.stopBackground()
	for _, cmd := range p.cleanups {
		_, failure := process.Run(context.Background(), cmd)
		err = errors.Join(err, script.Blame("the cleanup", failure))
	}
	p.cleanups = nil
	return err
}

// run prepares a job and runs it once.
func (p *plan) run(ctx context.Context, j *job, stdout io.Writer) (process.Usage, error) {
	if j.prepare != "" {
		if _, err := process.Run(ctx, p.hook(j, j.prepare)); err != nil {
			return process.Usage{}, script.Blame("the prepare hook", err)
		}
	}
	cmd := process.Command{Args: j.args, Dir: j.dir, Env: slices.Concat(j.env, j.ownEnv), Timeout: p.Timeout, Stdout: stdout}
	usage, err := process.Measure(ctx, cmd, !p.NoCounters)
	if strings.Contains(j.line, "\n") {
		return usage, script.Blame("the script", err)
	}
	if err = script.Blame("`"+j.line+"`", err); err != nil && ctx.Err() == nil && !p.Shell && strings.Contains(j.line, "*") {
		err = fmt.Errorf("%w\nPatterns such as * are expanded only with --shell", err)
	}
	return usage, err
}

func (p *plan) measure(ctx context.Context, row, arm int) ([]runners.Reading, error) {
	j := p.jobs[row][arm]
	var warmup []float64
	for !j.warm && len(warmup) < p.Warmup {
		usage, err := p.run(ctx, j, nil)
		if err != nil {
			return nil, err
		}
		warmup = append(warmup, usage.Wall.Seconds())
	}
	j.warm = true
	usage, err := p.run(ctx, j, nil)
	if err != nil {
		return nil, err
	}
	return readings(usage, warmup), nil
}

func (p *plan) sameResult(ctx context.Context) error {
	for row, jobs := range p.jobs {
		var base []byte
		for arm, j := range jobs {
			sum := sha256.New()
			if _, err := p.run(ctx, j, sum); err != nil {
				return err
			}
			if arm == 0 {
				base = sum.Sum(nil)
			} else if !slices.Equal(base, sum.Sum(nil)) {
				return fmt.Errorf("%s: %s and %s write different output", p.rows[row], jobs[0].arm, j.arm)
			}
		}
	}
	return nil
}

// memoryStep is the batch of 32 pages in which Linux counts resident memory.
const memoryStep = 128 << 10

// readings returns a run's metrics, always in the same order.
func readings(usage process.Usage, warmup []float64) []runners.Reading {
	// The kernel knows a process's total CPU time exactly, but divides it into
	// user and system time by sampling at each tick.
	tick := schedulerTick().Seconds()
	memory := measure.Metric{Name: "peak memory", Unit: "B", Resolution: memoryStep}
	if usage.PeakMemory == 0 {
		// All we know is that it lies somewhere below the floor.
		usage.PeakMemory, memory.Resolution = usage.MemoryFloor, float64(usage.MemoryFloor)
	}
	list := []runners.Reading{
		{Metric: measure.Metric{Name: "time", Unit: "s", Primary: true, Resolution: 1e-9}, Values: []float64{usage.Wall.Seconds()}, Warmup: warmup},
		{Metric: measure.Metric{Name: "user time", Unit: "s", Resolution: tick}, Values: []float64{usage.User.Seconds()}},
		{Metric: measure.Metric{Name: "system time", Unit: "s", Resolution: tick}, Values: []float64{usage.System.Seconds()}},
		{Metric: memory, Values: []float64{float64(usage.PeakMemory)}},
	}
	for _, name := range slices.Sorted(maps.Keys(usage.Counters)) {
		list = append(list, runners.Reading{Metric: measure.Metric{Name: name, Unit: name, Resolution: 1}, Values: []float64{usage.Counters[name]}})
	}
	return list
}
