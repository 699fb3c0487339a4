package main

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/perfnb/perfnb/internal/testenv"
)

// This test is not parallel, so it is the one that builds perfnb.
func TestARegressionFailsAndLeavesItsReport(t *testing.T) {
	o := newOrigin(t)
	pull := o.pullRequest(o.branch(o.first, slower))
	// Settings that suit the job's project must not reach the build of perfnb.
	maps.Copy(pull, values{"GOFLAGS": "-mod=vendor", "GOOS": "windows", "GOWORK": filepath.Join(o.dir, "go.work")})
	j := o.run(pull, values{"args": appArgs})
	j.want(false, "FAIL", "**FAIL:**", "slower")
	if read(t, j.artifacts, "perfnb-report", "report.json") != read(t, j.outputs["report"], "report.json") {
		t.Error("the artifact is not the report")
	}
	if !strings.Contains(j.log, "::error title=perfnb::FAIL") || j.context["steps.setup-go.outcome"] != "skipped" {
		t.Errorf("want an annotation, and the job's Go left alone:\n%s", j.log)
	}
}

func TestAReadmeChangeIsNotBlamedForMain(t *testing.T) {
	t.Parallel()
	o := newOrigin(t)
	head := o.branch(o.first, readme)
	tip := o.commit(slower)
	o.run(o.pullRequest(head), values{"args": appArgs}).want(true, "PASS", "**PASS:**", tip, "| Commits between them | 2 ")
}

func TestAnEmptyChangeIsNothingToMeasure(t *testing.T) {
	t.Parallel()
	o := newOrigin(t)
	j := o.run(o.pullRequest(o.branch(o.first, nil)), nil)
	j.want(true, "NONE", "Nothing to measure")
	read(t, j.artifacts, "perfnb-report", "report.md")
}

func TestAnErrorLeavesASummaryAndAnArtifact(t *testing.T) {
	t.Parallel()
	o := newOrigin(t)
	pull := o.pullRequest(o.branch(o.first, readme))
	for text, with := range map[string]values{
		"no compiler here":   {"args": appArgs + ` --build 'echo no compiler "here"; false'`},
		"unknown flag":       {"args": "--fast"},
		"is not closed":      {"args": "--cmd 'sh app"},
		"leave out --plan":   {"args": appArgs + " --plan"},
		"write warn or fail": {"inconclusive": "pass"},
		"write I/N":          {"shard": "5/4"},
		"not in a git":       {"working-directory": "absent"},
		"no shards to merge": {"merge": "true"},
	} {
		j := o.run(pull, with)
		j.want(false, "ERROR", text)
		if kept := read(t, j.artifacts, "perfnb-report", "report.md"); !strings.Contains(kept, text) {
			t.Errorf("the artifact does not say %q:\n%s", text, kept)
		}
	}
}

func TestAFailedInstallLeavesASummary(t *testing.T) {
	o := newOrigin(t)
	pull := o.pullRequest(o.branch(o.first, readme))
	oldGo := t.TempDir()
	write(t, filepath.Join(oldGo, "go"), "#!/bin/sh\n")
	maps.Copy(pull, values{"PATH": oldGo + ":" + os.Getenv("PATH"), "RUNNER_ARCH": "uncached"})
	j := o.run(pull, nil)
	if j.want(false, "ERROR", "could not be installed"); !strings.Contains(j.log, "needs Go 1.21") {
		t.Errorf("the log gives no remedy:\n%s", j.log)
	}
}

func TestAJobWithNoGoGetsOne(t *testing.T) {
	t.Parallel()
	o := newOrigin(t)
	pull := o.pullRequest(o.branch(o.first, slower))
	o.run(pull, values{"merge": "true"}) // fills the cache, since the imitation of setup-go installs nothing
	pull["PATH"] = t.TempDir()
	for tool := range strings.FieldsSeq("bash sh env git dirname find sort xargs mkdir mktemp cat sleep") {
		must(t, os.Symlink(testenv.Need(t, tool), filepath.Join(pull["PATH"], tool)))
	}
	j := o.run(pull, values{"args": appArgs})
	if j.want(false, "FAIL"); j.context["steps.setup-go.outcome"] != "success" || j.context["steps.install.outcome"] != "skipped" {
		t.Errorf("want Go set up, and perfnb taken from the cache: %v", j.context)
	}
}

func TestNoiseWarnsUnlessToldToFail(t *testing.T) {
	t.Parallel()
	o := newOrigin(t)
	pull := o.pullRequest(o.branch(o.first, readme))
	with := values{"args": `--cmd 'sh app' --rounds 1`} // too few for an interval
	j := o.run(pull, with)
	if j.want(true, "INCONCLUSIVE", "Raise `budget`"); !strings.Contains(j.log, "::warning title=perfnb::") {
		t.Errorf("no warning:\n%s", j.log)
	}
	with["inconclusive"] = "fail"
	o.run(pull, with).want(false, "INCONCLUSIVE", "Raise `budget`")
}

func TestInputsStayText(t *testing.T) {
	t.Parallel()
	o := newOrigin(t)
	o.commit(values{"a folder/app": "true\n"})
	mark := filepath.Join(t.TempDir(), "mark")
	text := "$(touch " + mark + ")`touch " + mark + "`"
	j := o.run(o.pullRequest(o.branch("main", readme)), values{
		"args": `--cmd 'sh app' --rounds 1 --title "* $HOME ` + text + `"`, "working-directory": "a folder", "fail-on": "none",
	})
	j.want(true, "NONE")
	if !strings.Contains(read(t, j.outputs["report"], "report.json"), `"title": "* $HOME $(touch `) {
		t.Errorf("the title was changed:\n%s", j.summary)
	}
	if _, err := os.Stat(mark); err == nil {
		t.Error("an input was run")
	}
}

func TestASkippedBenchmarkFailsUntilItIsExcluded(t *testing.T) {
	t.Parallel()
	benchmarks := func(skip string) values {
		return values{"go.mod": "module example.com/project\n\ngo 1.24\n", "project_test.go": `package project

import (
	"testing"
	"time"
)

func BenchmarkKept(b *testing.B) {
	for b.Loop() {
		time.Sleep(5 * time.Millisecond)
	}
}

func BenchmarkHidden(b *testing.B) {
	` + skip + `
	BenchmarkKept(b)
}
`}
	}
	o := newOrigin(t)
	o.commit(benchmarks(""))
	pull := o.pullRequest(o.branch("main", benchmarks("b.Skip()")))
	with := values{"args": "--go ./... --benchtime 20ms --margin 50%"}
	o.run(pull, with).want(false, "INCONCLUSIVE", "`Hidden`", "name them in `exclude`")
	with["exclude"] = "Other\n\nHidden\n"
	o.run(pull, with).want(true, "PASS", "Kept")

	delete(with, "exclude")
	artifacts := runShards(o, pull, with)
	runAction(t, t.TempDir(), artifacts, pull, values{"merge": "true"}).want(false, "INCONCLUSIVE", "name them in `exclude`")
}

// runShards runs a matrix of two jobs, and returns the folder of their artifacts.
func runShards(o *origin, event, with values) (artifacts string) {
	artifacts, with = o.t.TempDir(), maps.Clone(with)
	for _, with["shard"] = range []string{"1/2", "2/2"} {
		runAction(o.t, o.clone(event["GITHUB_SHA"]), artifacts, event, with)
	}
	return artifacts
}

func TestAMatrixIsJudgedByItsMerge(t *testing.T) {
	t.Parallel()
	o := newOrigin(t)
	with := values{"args": `--cmd 'sh app {n}' --param n=1,2 --margin 50% --no-counters`}
	merged := func(artifacts string) *job {
		return runAction(t, t.TempDir(), artifacts, nil, values{"merge": "true"})
	}
	merged(runShards(o, o.pullRequest(o.branch(o.first, slower)), with)).want(false, "FAIL", "slower")

	artifacts := runShards(o, o.pullRequest(o.branch(o.first, nil)), with)
	merged(artifacts).want(true, "NONE", "Nothing to measure")

	pull := o.pullRequest(o.branch(o.first, readme))
	artifacts = runShards(o, pull, with)
	merged(artifacts).want(true, "PASS")

	must(t, os.RemoveAll(filepath.Join(artifacts, "perfnb-report")))
	must(t, os.RemoveAll(filepath.Join(artifacts, "perfnb-report-shard-2-of-2")))
	merged(artifacts).want(false, "INCONCLUSIVE", "no results from shard 2 of 2")

	must(t, os.RemoveAll(filepath.Join(artifacts, "perfnb-report")))
	runAction(t, o.clone(pull["GITHUB_SHA"]), artifacts, pull, values{"args": appArgs + " --build false", "shard": "2/2"}).want(false, "ERROR")
	merged(artifacts).want(false, "INCONCLUSIVE", "no results from shard 2 of 2")

	with["shard"] = "1/2"
	o.run(pull, with).want(true, "INCONCLUSIVE", "This is shard 1 of 2")
}
