// Package gbench measures programs that use Google Benchmark.
package gbench

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/runners"
	format "github.com/perfnb/perfnb/runners/formats/gbench"
	"github.com/perfnb/perfnb/runners/internal/digest"
	"github.com/perfnb/perfnb/runners/internal/external"
	"github.com/perfnb/perfnb/runners/internal/presence"
	"github.com/perfnb/perfnb/runners/internal/shared"
)

// Harness compares builds of Google Benchmark programs. A row's time is the real time that they report.
type Harness struct {
	Arms []Arm `json:"arms"`
	// Bench is a regular expression that the benchmarks' names must match.
	Bench string `json:"bench,omitempty"`
	// Args are passed to the programs.
	Args []string `json:"args,omitempty"`
	// Time is the least that each process measures. The default depends on the effort.
	Time time.Duration `json:"time,omitempty"`
	// Env holds NAME=VALUE entries for the builds and the benchmarks, and Timeout ends a benchmark that hangs.
	Env     []string      `json:"env,omitempty"`
	Timeout time.Duration `json:"timeout,omitempty"`
}

// Arm is one build.
type Arm struct {
	Name string `json:"name,omitempty"`
	Dir  string `json:"dir,omitempty"`
	// Path names, within Dir, a program or a folder. A CMake project there is built, unless a
	// build script has run. Then the folder is searched for programs.
	Path string `json:"path,omitempty"`
	// Flags are added to CMake's configuration.
	Flags []string `json:"flags,omitempty"`
}

const name = "Google Benchmark"

// Build implements [runners.Harness].
func (h Harness) Build(ctx context.Context, workspace runners.Workspace) (*runners.Suite, error) {
	if err := external.Check(name, len(h.Arms), h.Bench, workspace); err != nil {
		return nil, err
	}
	if at := slices.IndexFunc(h.Args, ownFlag.MatchString); at >= 0 {
		return nil, fmt.Errorf("%s cannot be passed on, because perfnb decides what each process runs; use --bench, --benchtime or --rounds", h.Args[at])
	}
	h.Time = external.ProcessTime(h.Time, workspace.Effort)
	tool := external.Tool{
		Name: name, Bench: h.Bench, Time: h.Time, Env: h.Env, Timeout: h.Timeout, Clock: external.Preloaded,
		Remedy: "turn the benchmarks on with --cmake-flags, or build them with --build and give --gbench the program",
	}
	var flags []string
	for _, arm := range h.Arms {
		flags = append(flags, arm.Flags...)
		detail := strings.Join(arm.Flags, " ")
		if arm.Path != h.Arms[len(h.Arms)-1].Path || arm.Path != h.Arms[0].Path {
			detail = arm.Path
		}
		tool.Arms = append(tool.Arms, external.Arm{Name: arm.Name, Detail: detail, Dir: arm.Dir})
	}
	prebuilt := slices.ContainsFunc(h.Arms, func(a Arm) bool { return !a.isProject() })
	cmake := builder{workspace: workspace, env: h.Env, align: !prebuilt && external.ShouldAlign(workspace, slices.Concat(flags, h.Env))}
	programs, identity := make([][]string, len(h.Arms)), slices.Clone(h.Args)
	for i, arm := range h.Arms {
		err := shared.RefuseCheckout(workspace.Trees, arm.Path)
		if err == nil {
			programs[i], err = cmake.programs(ctx, arm, tool.ArmName(i))
		}
		if err != nil {
			return nil, err
		}
		identity = append(append(identity, arm.Path), arm.Flags...)
		for _, program := range programs[i] {
			if tool.Arms[i].Loads = append(tool.Arms[i].Loads, h.listing(program)); workspace.Trees == nil {
				identity = append(identity, digest.Path(program))
			}
		}
	}
	tool.List = func(ctx context.Context, arm int, run external.Run, _ func(string) bool) ([]external.Benchmark, error) {
		return h.list(ctx, run, programs[arm])
	}
	suite, err := tool.Build(ctx, workspace)
	if err != nil {
		return nil, err
	}
	if suite.Artifacts[name] = digest.Strings(identity...); cmake.align {
		suite.Subject = append(suite.Subject, external.Aligned)
	}
	return suite, nil
}

var ownFlag = regexp.MustCompile(`^--benchmark_(filter|min_time|repetitions|out|format|list_tests)`)

func (h Harness) listing(program string) []string {
	return slices.Concat([]string{program, "--benchmark_list_tests=true", "--benchmark_filter=."}, h.Args)
}

func (h Harness) list(ctx context.Context, run external.Run, programs []string) (benchmarks []external.Benchmark, err error) {
	for _, program := range programs {
		out, err := run(ctx, h.listing(program)...)
		if err != nil {
			return nil, err
		}
		for name := range strings.Lines(string(out)) {
			if name = strings.TrimRight(name, "\r\n"); name == "" {
				continue
			}
			// A time with no unit suits every version.
			args := func(seconds float64, more ...string) []string {
				return slices.Concat([]string{program, "--benchmark_filter=^" + regexp.QuoteMeta(name) + "$", fmt.Sprintf("--benchmark_min_time=%f", seconds), "--benchmark_repetitions=1"}, h.Args, more)
			}
			benchmarks = append(benchmarks, external.Benchmark{
				ID: measure.ID{Name: name}, Program: filepath.Base(program), State: presence.Runs, Once: args(1e-6),
				Measure: func(ctx context.Context, run external.Run, dir string) ([]runners.Reading, error) {
					path := filepath.Join(dir, "results.json")
					if _, err := run(ctx, args(h.Time.Seconds(), "--benchmark_out="+path, "--benchmark_out_format=json")...); err != nil {
						return nil, err
					}
					return read(path, name)
				},
			})
		}
	}
	return benchmarks, nil
}

func read(path, name string) ([]runners.Reading, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	set, err := format.Parse(data)
	if err != nil {
		return nil, err
	}
	return external.Readings(set, name)
}
