//go:build bench

package main

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/perfnb/perfnb/analysis/assess"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/runners"
	"github.com/perfnb/perfnb/runners/cargo"
	"github.com/perfnb/perfnb/runners/gbench"
	"github.com/perfnb/perfnb/runners/pytest"
)

// project copies the project of a script test, with so many steps in its loop.
func project(t *testing.T, script, steps string) string {
	archive, err := txtar.ParseFile(filepath.Join("testdata", "script", script+".txtar"))
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	for i, file := range archive.Files {
		archive.Files[i].Data = []byte(strings.ReplaceAll(string(file.Data), "1000", steps))
	}
	if err := txtar.Write(archive, dir); err != nil {
		t.Fatal(err)
	}
	return filepath.Join(dir, "project")
}

// built is a harness that has been built once, for all trials.
type built struct{ suite *runners.Suite }

func (b built) Build(context.Context, runners.Workspace) (*runners.Suite, error) {
	suite := *b.suite
	return &suite, nil
}

// shell returns what a script prints, whether or not it fails.
func shell(t *testing.T, dir, script string) string {
	cmd := exec.Command("sh", "-c", script)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "PYTHONPATH=src")
	out, err := cmd.CombinedOutput()
	if _, exited := errors.AsType[*exec.ExitError](err); err != nil && !exited {
		t.Fatal(err)
	}
	return string(out)
}

// tool is a harness, with its own way to compare two saved runs.
type tool struct {
	harness func(base, head string) runners.Harness
	// save runs in base's folder, and compare in head's, with that of base for BASE.
	save, compare string
	slower, other *regexp.Regexp
}

const (
	ownPytest = "pytest -q bench/test_work.py --benchmark-enable "
	ownCargo  = "cargo bench -q --bench usual -- --warm-up-time 0.5 --measurement-time 1 --noplot "
	ownGbench = "test -d out || (cmake -B out -DCMAKE_BUILD_TYPE=Release -DWORK_BUILD_BENCHMARKS=ON && cmake --build out); " +
		"out/bench --benchmark_filter=Sum --benchmark_min_time=0.1 --benchmark_repetitions=9 --benchmark_out=run.json; "
)

var tools = map[string]tool{
	"pytest": {
		func(base, head string) runners.Harness {
			return pytest.Harness{Arms: []pytest.Arm{{Dir: base}, {Dir: head}}, Bench: "test_sum", Env: []string{"PYTHONPATH=src"}}
		},
		"rm -rf .benchmarks; " + ownPytest + "--benchmark-autosave", ownPytest + "--benchmark-storage=BASE/.benchmarks --benchmark-compare --benchmark-compare-fail=mean:5%",
		regexp.MustCompile(`Performance has regressed`), nil, // It has no test for a gain.
	},
	"cargo": {
		func(base, head string) runners.Harness {
			flags := []string{"--bench=usual"}
			return cargo.Harness{Arms: []cargo.Arm{{Dir: base, Flags: flags}, {Dir: head, Flags: flags}}}
		},
		ownCargo + "--save-baseline base", "CRITERION_HOME=BASE/target/criterion " + ownCargo + "--baseline base --noise-threshold 0.05",
		regexp.MustCompile(`Performance has regressed`), regexp.MustCompile(`Performance has improved`),
	},
	"gbench": {
		func(base, head string) runners.Harness {
			return gbench.Harness{Arms: []gbench.Arm{{Dir: base}, {Dir: head}}, Bench: "Sum"}
		},
		// The library's compare.py, from Debian's libbenchmark-tools: a U test at 5%, and a mean that moves by 5%.
		ownGbench, ownGbench + "/usr/bin/python3 /usr/share/benchmark/compare.py --no-color benchmarks BASE/run.json run.json",
		regexp.MustCompile(`_pvalue +0\.0[0-4].*\n.*_mean +\+(0\.0[5-9]|0\.[1-9]|[1-9])`), regexp.MustCompile(`_pvalue +0\.0[0-4].*\n.*_mean +-(0\.0[5-9]|0\.[1-9])`),
	},
}

func TestTargetOtherHarnessesAreRightAndSharp(t *testing.T) {
	for name, tool := range tools {
		t.Run(name, func(t *testing.T) {
			base := project(t, name, "1000")
			ours, theirs := tool.count(t, base, project(t, name, "1000"), false)
			if t.Logf("identical code called different: %d of %d; by the tool itself, %d", ours, *verdictTrials, theirs); 20*ours > *verdictTrials {
				t.Error("the target is at most 2 of 40")
			}
			ours, theirs = tool.count(t, base, project(t, name, "1200"), true)
			if t.Logf("20%% more work found: %d of %d; by the tool itself, %d", ours, *verdictTrials, theirs); 10*ours < 9**verdictTrials {
				t.Error("the target is at least 36 of 40")
			}
		})
	}
}

// count returns how often perfnb, and the tool itself, call head slower or, unless that alone counts, faster.
func (tool tool) count(t *testing.T, base, head string, slowerOnly bool) (ours, theirs int) {
	suite, err := tool.harness(base, head).Build(t.Context(), runners.Workspace{Dir: t.TempDir(), Effort: runners.Quick, Say: func(string) {}})
	if err != nil {
		t.Fatal(err)
	}
	var spent time.Duration
	for range *verdictTrials {
		began := time.Now()
		set, err := runners.Run(t.Context(), runners.Experiment{Name: "e", Harness: built{suite}, Effort: runners.Quick}, runners.Options{})
		if spent += time.Since(began); err != nil {
			t.Fatal(err)
		}
		a, err := assess.New(set, assess.Options{})
		if err != nil {
			t.Fatal(err)
		}
		if finding := a.Results.Rows[0].Finding; finding == report.Slower || (finding == report.Faster && !slowerOnly) {
			ours++
		}
		shell(t, base, tool.save)
		if said := shell(t, head, strings.ReplaceAll(tool.compare, "BASE", base)); tool.slower.MatchString(said) || (!slowerOnly && tool.other != nil && tool.other.MatchString(said)) {
			theirs++
		}
	}
	t.Logf("perfnb took %.1f s a trial", spent.Seconds()/float64(*verdictTrials))
	return ours, theirs
}
