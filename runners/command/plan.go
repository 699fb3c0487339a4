package command

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/internal/lists"
	"github.com/perfnb/perfnb/runners"
	"github.com/perfnb/perfnb/runners/internal/keeper"
	"github.com/perfnb/perfnb/runners/internal/observe"
	"github.com/perfnb/perfnb/runners/internal/opened"
	"github.com/perfnb/perfnb/runners/internal/paths"
	"github.com/perfnb/perfnb/runners/internal/script"
	"github.com/perfnb/perfnb/runners/internal/shared"
	"github.com/perfnb/perfnb/runners/internal/snippet"
	"github.com/perfnb/perfnb/runners/process"
)

var assignment = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*=`)

// plan is a built harness.
type plan struct {
	Harness
	// suite receives the facts and warnings that runs give rise to.
	suite *runners.Suite
	rows  []measure.ID
	// jobs is indexed by row and then by arm.
	jobs [][]*job
	say  func(string)

	// trees is nil unless the arms are revisions. Then redirects lead each to its own
	// code, and reads sees the processes that tracing does not.
	trees     *runners.Trees
	redirects []shared.Redirect
	reads     *opened.Reads
	// trace is the way to try tracing, and observed says that the guards have passed.
	trace    string
	observed bool
	// hashes holds those of the files that the commands name, from before any run.
	hashes  fileHashes
	figures []figure
	// output is the last run's, kept for its buffer.
	output output
	// place is that of the present round, which has a CPU only if mayPin.
	place  placement
	mayPin bool
	// threads is perfnb's own GOMAXPROCS from before the rounds, or 0.
	threads int

	// began is before the first setup, and lastSetup spans those of the second side.
	began         time.Time
	lastSetup     [2]time.Time
	variablesFile string
	setups        []*setup
	cleanups      []process.Command
	// daemons keeps what other hooks and untimed runs left. The first is not traced.
	daemons []*observe.Log
}

// job is one command on one row, with the parameters filled in.
type job struct {
	// arm and index are the arm's name and number.
	arm                                 string
	index                               int
	line, setupScript, prepare, cleanup string
	serve, results                      string
	dir                                 string
	args                                []string
	// ownEnv is for the command, and not for its hooks.
	ownEnv []string
	// spaced names a parameter whose value has spaces, and is passed as one word.
	spaced  string
	setup   *setup
	warmups int
	oneCPU  bool
	// glanced says that its output has been searched for a tool that times itself.
	glanced bool
	printed printed
}

// traceMode is "" only in tests of the hosts that forbid tracing.
var traceMode = keeper.Trace

func newPlan(h Harness, suite *runners.Suite, workspace runners.Workspace) (*plan, error) {
	p := &plan{
		Harness: h, suite: suite, rows: slices.Clone(suite.Rows), jobs: make([][]*job, len(suite.Rows)), say: workspace.Say,
		trace: traceMode, began: paths.Now(), mayPin: workspace.Lockstep != runners.LockstepOff && len(h.Commands) > 1,
		variablesFile: filepath.Join(workspace.Dir, "variables"), daemons: []*observe.Log{{}},
	}
	var err error
	if p.figures, err = compileMetrics(h.Metrics); err != nil {
		return nil, err
	}
	if trees := workspace.Trees; trees != nil && len(trees.Roots) == len(h.Commands) { // the revisions refuse any other number
		p.trees = trees
	}
	for row, id := range p.rows {
		for arm, c := range h.Commands {
			j := &job{arm: suite.Arms[arm].Name, index: arm, line: c.Line, setupScript: h.Setup, prepare: c.Prepare, cleanup: h.Cleanup, serve: c.Serve, results: h.Results}
			if workspace.Pilot {
				j.warmups = h.Warmup
			}
			for _, text := range []*string{&j.line, &j.setupScript, &j.prepare, &j.cleanup, &j.serve} {
				if *text, err = script.Fill(*text, id.Params); err != nil {
					return nil, err
				}
			}
			for name, value := range id.Params {
				j.results = strings.ReplaceAll(j.results, "{"+name+"}", value)
				if len(strings.Fields(value)) != 1 && strings.Contains(c.Line, "{"+name+"}") {
					j.spaced = name
				}
			}
			if j.dir, err = filepath.Abs(c.Dir); err == nil {
				err = j.parse(h.Shell, h.Env)
			}
			if err != nil {
				return nil, err
			}
			p.jobs[row] = append(p.jobs[row], j)
		}
	}
	return p, nil
}

func (j *job) parse(shell bool, env []string) (err error) {
	if strings.TrimSpace(j.line) == "" {
		return fmt.Errorf("the command of %s is empty", j.arm)
	}
	if shell {
		j.args = script.Args(j.line)
		return nil
	}
	if strings.Contains(j.line, "$") && (j.setupScript != "" || len(env) > 0) {
		// It would be expanded now, without what they set.
		for _, name := range script.Variables(j.line) {
			if _, set := os.LookupEnv(name); !set || slices.ContainsFunc(env, func(e string) bool { return strings.HasPrefix(e, name+"=") }) {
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

// environment returns what a job's hook or command adds to perfnb's variables.
func (p *plan) environment(j *job, own []string) []string {
	env := slices.Clone(p.Env)
	if j.setup != nil {
		env = append(env, j.setup.variables...)
	}
	if env = append(env, own...); len(p.redirects) > 0 {
		env = append(env, shared.Apply(p.redirects, p.trees.Roots[j.index], append(os.Environ(), env...))...)
	}
	return env
}

// timedRun runs a job, after any warm-up that it still lacks, whose times it returns too.
func (p *plan) timedRun(ctx context.Context, row, arm int) (r result, warmup []float64, err error) {
	if !p.observed { // a harness that wraps this one may not have asked
		if p.release(); p.trees != nil {
			if _, err := p.observe(ctx, lists.Indexes(len(p.rows)), false); err != nil {
				return r, nil, err
			}
		}
		p.observed = true
	}
	j := p.jobs[row][arm]
	for ; j.warmups < p.Warmup && j.serve == ""; j.warmups++ {
		if r, err = p.run(ctx, j, p.place, nil); err != nil {
			return r, nil, err
		}
		warmup = append(warmup, r.usage.Wall.Seconds())
	}
	var stdout io.Writer
	if p.sameCommand() && !p.readsOutput() {
		p.output = output{start: p.output.start[:0]}
		stdout = &p.output
	}
	if r, err = p.run(ctx, j, p.place, stdout); err == nil && stdout != nil {
		p.compareOutput(row, arm, &p.output)
	}
	return r, warmup, err
}

func (p *plan) measure(ctx context.Context, row, arm int) ([]runners.Reading, error) {
	r, warmup, err := p.timedRun(ctx, row, arm)
	if err != nil {
		return nil, err
	}
	own, err := readFigures(p.figures, r.output)
	return r.readings(own, warmup, p.jobs[row][arm].serve != ""), err
}

func (p *plan) sameResult(ctx context.Context) error {
	for row, jobs := range p.jobs {
		var base []byte
		for arm, j := range jobs {
			sum := sha256.New()
			if _, err := p.run(ctx, j, placement{}, sum); err != nil {
				return err
			}
			if arm == 0 {
				base = sum.Sum(nil)
			} else if !slices.Equal(base, sum.Sum(nil)) && p.readsOutput() {
				return fmt.Errorf("%w, as the output of %s holds its figures; check the results with a command of your own", snippet.ErrNoResult, p.rows[row])
			} else if !slices.Equal(base, sum.Sum(nil)) {
				return fmt.Errorf("%s: %s and %s write different output", p.rows[row], jobs[0].arm, j.arm)
			}
		}
	}
	return nil
}
