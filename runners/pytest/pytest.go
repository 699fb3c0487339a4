// Package pytest measures the benchmarks of pytest-benchmark.
package pytest

import (
	"cmp"
	"context"
	_ "embed" // for the driver
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/internal/lists"
	"github.com/perfnb/perfnb/runners"
	"github.com/perfnb/perfnb/runners/internal/digest"
	"github.com/perfnb/perfnb/runners/internal/external"
	"github.com/perfnb/perfnb/runners/internal/presence"
	"github.com/perfnb/perfnb/runners/internal/python"
)

//go:embed driver/perfnb_pytest.py
var driver []byte

// Harness compares the tests that use the fixture "benchmark". A row is named by its
// test's ID, and its time is the mean that pytest-benchmark reports.
type Harness struct {
	// Paths are the files and folders of tests. By default, or for ".", they are the project's.
	Paths []string `json:"paths,omitempty"`
	Arms  []Arm    `json:"arms"`
	// Bench is a regular expression that the IDs must match.
	Bench string `json:"bench,omitempty"`
	// Args are passed to pytest.
	Args []string `json:"args,omitempty"`
	// Time is how long each process measures. The default depends on the effort.
	Time time.Duration `json:"time,omitempty"`
	// Env holds NAME=VALUE entries, and Timeout ends a process that hangs.
	Env     []string      `json:"env,omitempty"`
	Timeout time.Duration `json:"timeout,omitempty"`
}

// Arm is one project with one interpreter.
type Arm struct {
	Name string `json:"name,omitempty"`
	Dir  string `json:"dir,omitempty"`
	// Python is the interpreter. By default it is that of the project's .venv, or else python3.
	Python string `json:"python,omitempty"`
}

const name = "pytest-benchmark"

// request is what the driver is asked, and found what it answers for each test.
type (
	request struct {
		// Tests lists the IDs to run, once each unless Seconds is set. Without any, it only collects.
		Tests   []string `json:"tests"`
		Seconds float64  `json:"seconds"`
		Answer  string   `json:"answer"`
	}
	found struct {
		ID, File, Outcome, Output string
		Mean                      float64
	}
)

// project runs the driver for one arm.
type project struct {
	Harness
	python, driver, dir string
}

// Build implements [runners.Harness].
func (h Harness) Build(ctx context.Context, workspace runners.Workspace) (*runners.Suite, error) {
	if err := external.Check(name, len(h.Arms), h.Bench, workspace); err != nil {
		return nil, err
	}
	script, err := python.WriteDriver(workspace.Dir, "perfnb_pytest.py", driver)
	if err != nil {
		return nil, err
	}
	h.Time, h.Paths = external.ProcessTime(h.Time, workspace.Effort), lists.Filter(h.Paths, func(path string) bool { return path != "." })
	tool := external.Tool{
		Name: name, Bench: h.Bench, Time: h.Time, Env: h.Env, Timeout: h.Timeout,
		Remedy: "give --pytest the files or folders whose tests take the fixture `benchmark`",
	}
	var projects []project
	var versions []string
	for _, arm := range h.Arms {
		p := project{h, python.Find(arm.Python, arm.Dir, workspace.Trees), script, workspace.Dir}
		remedy := fmt.Sprintf("Install it with `%s -m pip install pytest-benchmark`, or choose another interpreter with --python", p.python)
		version, err := external.Version(ctx, arm.Dir, remedy, p.python, "-c",
			"import platform, pytest_benchmark as b; print(platform.python_implementation(), platform.python_version() + ', pytest-benchmark', b.__version__)")
		if err != nil {
			return nil, err
		}
		load, err := p.command(workspace.Dir, request{}, h.Paths)
		if err != nil {
			return nil, err
		}
		tool.Arms = append(tool.Arms, external.Arm{Name: arm.Name, Detail: arm.Python, Dir: arm.Dir, Loads: [][]string{load.args}})
		projects, versions = append(projects, p), append(versions, version)
	}
	tool.List = func(ctx context.Context, arm int, run external.Run, wanted func(string) bool) ([]external.Benchmark, error) {
		return projects[arm].list(ctx, run, wanted)
	}
	suite, err := tool.Build(ctx, workspace)
	if err != nil {
		return nil, err
	}
	suite.Artifacts[name] = digest.Strings(slices.Concat(versions, h.Paths, h.Args)...)
	suite.Environment = []measure.Fact{{Name: "Python", Value: strings.Join(slices.Compact(versions), "; ")}}
	return suite, nil
}

// call is a command line of the driver, and the file that it answers in.
type call struct {
	args   []string
	answer string
}

// command writes a request into a folder.
func (p project) command(dir string, r request, paths []string) (call, error) {
	file, err := os.CreateTemp(dir, "request")
	if err != nil {
		return call{}, err
	}
	r.Answer = file.Name() + ".answer"
	return call{slices.Concat([]string{p.python, p.driver, file.Name()}, p.Args, paths), r.Answer}, errors.Join(json.NewEncoder(file).Encode(r), file.Close())
}

func (p project) ask(ctx context.Context, run external.Run, dir string, r request, paths []string) (tests []found, err error) {
	c, err := p.command(dir, r, paths)
	if err != nil {
		return nil, err
	}
	if _, err := run(ctx, c.args...); err != nil {
		return nil, err
	}
	data, err := os.ReadFile(c.answer)
	return tests, cmp.Or(err, json.Unmarshal(data, &tests))
}

// list collects the tests, and then runs each that is wanted, to see whether it skips itself or fails.
func (p project) list(ctx context.Context, run external.Run, wanted func(string) bool) (benchmarks []external.Benchmark, err error) {
	tests, err := p.ask(ctx, run, p.dir, request{}, p.Paths)
	if err != nil {
		return nil, err
	}
	broken := lists.Filter(tests, func(t found) bool { return t.Outcome == "failed" })
	if tests = lists.Filter(tests, func(t found) bool { return t.Outcome != "failed" && wanted(t.ID) }); tests != nil {
		files := lists.AddNew(nil, lists.Map(tests, func(t found) string { return t.File })...)
		if tests, err = p.ask(ctx, run, p.dir, request{Tests: lists.Map(tests, func(t found) string { return t.ID })}, files); err != nil {
			return nil, err
		}
	}
	for _, t := range append(tests, broken...) {
		once, err := p.command(p.dir, request{Tests: []string{t.ID}}, []string{t.File})
		if err != nil {
			return nil, err
		}
		benchmarks = append(benchmarks, external.Benchmark{
			ID: measure.ID{Name: t.ID}, Program: filepath.Base(t.File), Output: t.Output, Once: once.args,
			State: map[string]presence.State{"passed": presence.Runs, "skipped": presence.Skips, "failed": presence.Fails}[t.Outcome],
			Measure: func(ctx context.Context, run external.Run, dir string) ([]runners.Reading, error) {
				return p.measure(ctx, run, dir, t)
			},
		})
	}
	return benchmarks, nil
}

func (p project) measure(ctx context.Context, run external.Run, dir string, t found) ([]runners.Reading, error) {
	tests, err := p.ask(ctx, run, dir, request{Tests: []string{t.ID}, Seconds: p.Time.Seconds()}, []string{t.File})
	switch {
	case err != nil:
		return nil, err
	case len(tests) != 1:
		return nil, errors.New("pytest no longer finds it; give it an ID that is the same in every run")
	case tests[0].Outcome != "passed" || tests[0].Mean <= 0:
		return nil, fmt.Errorf("it %s, and gave no time\n%s", tests[0].Outcome, tests[0].Output)
	}
	return []runners.Reading{{Metric: measure.Metric{Name: "time", Unit: "s", Primary: true}, Values: []float64{tests[0].Mean}}}, nil
}
