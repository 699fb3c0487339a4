// Package cargo measures a Rust project's benchmarks: Criterion's, and libtest's #[bench].
package cargo

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/runners"
	"github.com/perfnb/perfnb/runners/formats/criterion"
	"github.com/perfnb/perfnb/runners/formats/libtest"
	"github.com/perfnb/perfnb/runners/internal/digest"
	"github.com/perfnb/perfnb/runners/internal/external"
	"github.com/perfnb/perfnb/runners/internal/presence"
)

// Harness compares what `cargo bench` would run. A row's time is Criterion's slope, or libtest's median.
type Harness struct {
	// Crate is the folder of a package or a workspace, within each arm's.
	Crate string `json:"crate,omitempty"`
	Arms  []Arm  `json:"arms"`
	// Bench is a regular expression that the benchmarks' names must match.
	Bench string `json:"bench,omitempty"`
	// Time is how long each process of Criterion measures. The default depends on the effort.
	Time time.Duration `json:"time,omitempty"`
	// Env holds NAME=VALUE entries for the builds and the benchmarks, and Timeout ends a benchmark that hangs.
	Env     []string      `json:"env,omitempty"`
	Timeout time.Duration `json:"timeout,omitempty"`
}

// Arm is one build.
type Arm struct {
	Name string `json:"name,omitempty"`
	Dir  string `json:"dir,omitempty"`
	// Flags are added to `cargo bench`, such as --features=simd.
	Flags []string `json:"flags,omitempty"`
}

const name = "cargo bench"

// Build implements [runners.Harness].
func (h Harness) Build(ctx context.Context, workspace runners.Workspace) (*runners.Suite, error) {
	if err := external.Check(name, len(h.Arms), h.Bench, workspace); err != nil {
		return nil, err
	}
	h.Time = external.ProcessTime(h.Time, workspace.Effort)
	tool := external.Tool{
		Name: name, Bench: h.Bench, Time: h.Time, Env: h.Env, Timeout: h.Timeout, Clock: external.Preloaded,
		Remedy: "give --cargo the folder of a crate that has some, and --cargo-flags any features that they need",
	}
	var flags []string
	for _, arm := range h.Arms {
		flags = append(flags, arm.Flags...)
		tool.Arms = append(tool.Arms, external.Arm{Name: arm.Name, Detail: strings.Join(arm.Flags, " "), Dir: filepath.Join(arm.Dir, h.Crate)})
	}
	env, align := h.Env, external.ShouldAlign(workspace, slices.Concat(flags, h.Env))
	if align {
		var err error
		if env, err = aligning(workspace.Dir, env); err != nil {
			return nil, err
		}
	}
	builds, identity, versions := make([]*build, len(h.Arms)), []string{h.Crate}, []string{}
	for i, arm := range h.Arms {
		version, err := external.Version(ctx, tool.Arms[i].Dir, "Install Rust with rustup, or your system's package of cargo", "cargo", "--version")
		if err != nil {
			return nil, err
		}
		workspace.Say("building " + tool.ArmName(i))
		builds[i] = &build{dir: tool.Arms[i].Dir, target: filepath.Join(workspace.Dir, fmt.Sprint("target-", i)), flags: arm.Flags, env: env}
		if workspace.Trees != nil { // The guard takes a program in the tree for the revision's own.
			builds[i].target = filepath.Join(builds[i].dir, "target")
		}
		if err := builds[i].run(ctx, builds[0]); err != nil {
			return nil, fmt.Errorf("building %s: %w", tool.ArmName(i), err)
		}
		identity, versions = append(append(identity, version), arm.Flags...), append(versions, version)
		for _, p := range builds[i].programs {
			if tool.Arms[i].Loads = append(tool.Arms[i].Loads, p.listing()); workspace.Trees == nil {
				identity = append(identity, digest.Path(p.path))
			}
		}
	}
	tool.List = func(ctx context.Context, arm int, run external.Run, _ func(string) bool) ([]external.Benchmark, error) {
		return h.list(ctx, run, builds[arm])
	}
	suite, err := tool.Build(ctx, workspace)
	if err != nil {
		return nil, err
	}
	if suite.Artifacts[name] = digest.Strings(identity...); align {
		suite.Subject = append(suite.Subject, external.Aligned)
	}
	suite.Environment = []measure.Fact{{Name: "Cargo", Value: strings.Join(slices.Compact(versions), "; ")}}
	for _, target := range builds[len(builds)-1].foreign {
		suite.Omitted = append(suite.Omitted, measure.Row{ID: measure.ID{Name: target}, Omission: &measure.Omission{
			Reason: measure.Missing, Detail: "is a program that uses neither Criterion nor libtest, so --cmd must measure it",
		}})
	}
	return suite, nil
}

// program is an executable that `cargo bench` would run.
type program struct {
	path, target, dir string
	criterion         bool
}

// readProgram tells the harness by the variables that it knows. It reports false for any other.
func readProgram(p program) (_ program, known bool, err error) {
	data, err := os.ReadFile(p.path)
	p.criterion = bytes.Contains(data, []byte("CRITERION_"))
	return p, p.criterion || bytes.Contains(data, []byte("RUST_TEST_THREADS")), err
}

func (p program) listing() []string { return []string{p.path, "--bench", "--list"} }

var listed = regexp.MustCompile(`(?m)^(.+): bench(?:mark)?$`)

func (h Harness) list(ctx context.Context, run external.Run, b *build) (benchmarks []external.Benchmark, err error) {
	for _, p := range b.programs {
		env := []string{"CARGO_MANIFEST_DIR=" + p.dir, "CARGO_TARGET_DIR=" + b.target}
		out, err := run(ctx, slices.Concat([]string{"sh", "-c", `cd "$0" && exec env "$@"`, p.dir}, env, p.listing())...)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", p.target, err)
		}
		var ignored []byte
		if !p.criterion {
			if ignored, err = run(ctx, append(p.listing(), "--ignored")...); err != nil {
				return nil, fmt.Errorf("%s: %w", p.target, err)
			}
		}
		for _, match := range listed.FindAllSubmatch(out, -1) {
			found := external.Benchmark{ID: measure.ID{Name: string(match[1])}, Program: p.target, State: presence.Runs, Dir: p.dir, Env: env}
			if slices.Contains(strings.Split(string(ignored), "\n"), string(match[0])) {
				found.State = presence.Skips
			}
			if found.Once, found.Measure = p.libtest(found.Name); p.criterion {
				found.Once, found.Measure = p.underCriterion(found.Name, h.Time, b.wholeSeconds)
			}
			benchmarks = append(benchmarks, found)
		}
	}
	return benchmarks, nil
}

type measurer = func(ctx context.Context, run external.Run, dir string) ([]runners.Reading, error)

func (p program) libtest(name string) (once []string, measure measurer) {
	args := []string{p.path, "--test-threads=1", "--color=never", "--exact", name}
	return args, func(ctx context.Context, run external.Run, _ string) ([]runners.Reading, error) {
		out, err := run(ctx, append(slices.Clip(args), "--bench")...)
		if err != nil {
			return nil, err
		}
		set, err := libtest.Parse(out)
		if err != nil {
			return nil, err
		}
		return external.Readings(set, name)
	}
}

func (p program) underCriterion(name string, length time.Duration, wholeSeconds bool) (once []string, measure measurer) {
	seconds := func(d time.Duration) string {
		if wholeSeconds {
			d = max(d.Round(time.Second), time.Second)
		}
		return strconv.FormatFloat(d.Seconds(), 'f', -1, 64)
	}
	filter := "^" + regexp.QuoteMeta(name) + "$"
	return []string{p.path, "--test", "--", filter}, func(ctx context.Context, run external.Run, dir string) ([]runners.Reading, error) {
		// Its own statistics are not read, so it resamples as little as it will.
		if _, err := run(ctx, "CRITERION_HOME="+dir, p.path, "--bench", "--noplot", "--sample-size=10", "--nresamples=1001",
			"--warm-up-time="+seconds(length/4), "--measurement-time="+seconds(length), "--", filter); err != nil {
			return nil, err
		}
		set, err := criterion.Read(dir, "")
		if err != nil {
			return nil, err
		}
		return external.Readings(set, name)
	}
}
