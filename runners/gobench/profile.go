package gobench

import (
	"context"
	_ "embed"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/perfnb/perfnb/runners"
	"github.com/perfnb/perfnb/runners/gobench/internal/pace"
)

//go:embed driver/profile.go
var profileSource string

// profileTime is how long a profiled process runs. Go takes 100 samples a second.
func profileTime(effort runners.Effort) time.Duration { return 20 * processTime(effort) }

// packageProfiler profiles the test binaries that were timed.
type packageProfiler struct {
	arms       []*builtArm
	benchmarks []benchmark
	rows       []*pace.Row
	time       time.Duration
	// counts holds the iterations of each arm, by row.
	counts map[int][]int
}

// profile runs a fixed number of iterations: given a time, package testing
// would also run trials whose iterations it does not report.
func (p *packageProfiler) profile(ctx context.Context, row, arm int, dir string) (found runners.Evidence, err error) {
	if p.counts[row] == nil {
		if p.counts[row], err = p.calibrate(ctx, p.rows[row]); err != nil {
			return found, err
		}
	}
	found.Profile = filepath.Join(dir, "cpu.pprof")
	s, err := p.arms[arm].run(ctx, p.benchmarks[row], fmt.Sprint(p.counts[row][arm], "x"), "-test.cpuprofile="+found.Profile)
	found.Operations, found.Seconds = float64(s.N), s.PerOp("ns/op")/1e9
	return found, err
}

// calibrate gives the arms one count where it can. A benchmark's setup is sampled
// too, and only then does it add the same to each arm's cost for an operation.
func (p *packageProfiler) calibrate(ctx context.Context, row *pace.Row) (counts []int, err error) {
	// An arm that is much faster needs more iterations to be sampled at all, so each
	// runs for at least this fraction of the time.
	const minShare = 1.0 / 8
	for arm, name := range row.Arms {
		s, err := row.Measure(ctx, arm)
		if err != nil {
			return nil, err
		}
		if s.PerOp("ns/op") <= 0 {
			return nil, fmt.Errorf("%s reports no time on %s", row.Name, name)
		}
		counts = append(counts, int(min(float64(p.time)/s.PerOp("ns/op")+1, pace.MaxIterations)))
	}
	slowest := slices.Min(counts)
	for i, count := range counts {
		counts[i] = max(slowest, int(float64(count)*minShare))
	}
	return counts, nil
}

// snippetProfiler profiles a second build of a cell, since linking the profiler
// into the first would change what is timed.
type snippetProfiler struct {
	timed, recording *builtSnippets
	program          *program
	env              environment
	time             time.Duration
}

func (p *snippetProfiler) profile(ctx context.Context, row, arm int, dir string) (found runners.Evidence, err error) {
	if p.recording == nil {
		b := *p.timed
		b.binary, b.extra = b.binary+"-profiled", profileSource
		if err := b.compile(ctx, p.program, p.env); err != nil {
			return found, err
		}
		p.recording = &b
	}
	found.Profile = filepath.Join(dir, "cpu.pprof")
	p.recording.Env = slices.Concat(p.timed.Env, []string{"PERFNB_PROFILE=" + found.Profile})
	answer, _, err := p.recording.ask(ctx, row, arm, p.time.String(), 0)
	if err == nil {
		var skipped float64 // the warm-up's line
		_, err = fmt.Sscan(answer, &skipped, &skipped, &skipped, &skipped, &found.Operations)
	}
	return found, err
}
