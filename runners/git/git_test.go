package git_test

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/verdict"
	"github.com/perfnb/perfnb/internal/testenv"
	"github.com/perfnb/perfnb/runners"
	"github.com/perfnb/perfnb/runners/command"
	"github.com/perfnb/perfnb/runners/git"
	"github.com/perfnb/perfnb/runners/gobench"
	"github.com/perfnb/perfnb/runners/jmh"
)

func sh(t *testing.T, dir, script string) string {
	t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = dir
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return strings.Join(strings.Fields(string(out)), " ")
}

// newRepository has two commits on a branch, and one more on main.
func newRepository(t *testing.T) string {
	t.Helper()
	testenv.Need(t, "git")
	t.Setenv("GIT_CONFIG_GLOBAL", "/dev/null")
	for _, role := range []string{"AUTHOR", "COMMITTER"} {
		t.Setenv("GIT_"+role+"_NAME", "test")
		t.Setenv("GIT_"+role+"_EMAIL", "test@example.com")
	}
	dir := t.TempDir()
	sh(t, dir, `git init -q -b main; mkdir app; cd app
		echo fork >code; echo bench-old >old.b; echo helper >helper.b; echo ignored >.gitignore; git add .; git commit -qm Start; git branch topic
		echo main >code; git commit -qam Other; git checkout -q topic
		echo topic >code; git commit -qam One
		git rm -q old.b; echo bench-new >new.b; git add .; git commit -qm Two
		printf '#!/bin/sh\nexit 1\n' >../.git/hooks/post-checkout; chmod +x ../.git/hooks/post-checkout`)
	return dir + "/app"
}

// state describes all that must not change in the user's repository.
func state(t *testing.T, dir string) string {
	t.Helper()
	return sh(t, dir, "cd ..; cksum .git/index .git/HEAD; git for-each-ref; git worktree list; git --no-optional-locks status -s --ignored")
}

type harness func() (*runners.Suite, error)

func (h harness) Build(context.Context, runners.Workspace) (*runners.Suite, error) { return h() }

// look builds the revisions, and returns what a script prints on each side
// together with the suite's description.
func look(t *testing.T, r git.Revisions, script string) (sides string, suite *runners.Suite) {
	t.Helper()
	before := state(t, r.Dir)
	r.Harness = func(base, head string) runners.Harness {
		sides = sh(t, base, script) + " | " + sh(t, head, script)
		return harness(func() (*runners.Suite, error) {
			return &runners.Suite{Arms: []measure.Arm{{Name: "base"}, {Name: "head"}}}, nil
		})
	}
	suite, err := r.Build(t.Context(), runners.Workspace{Dir: t.TempDir(), Say: func(string) {}})
	if err != nil {
		t.Fatal(err)
	}
	if err := suite.Close(); err != nil {
		t.Error(err)
	}
	if after := state(t, r.Dir); after != before {
		t.Errorf("the repository was\n%s\nand is\n%s", before, after)
	}
	return sides, suite
}

func expect(t *testing.T, got any, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(fmt.Sprint(got), want) {
			t.Errorf("%q is not in %v", want, got)
		}
	}
}

func TestRangesAreReadAsGitDiffReadsThem(t *testing.T) {
	dir := newRepository(t)
	sh(t, dir, "echo dirty >code")
	for text, want := range map[string][]string{
		"main..HEAD":      {"main | topic", "2 only in head, and 1 only in base", "diverged", "uncommitted-work"},
		"main...":         {"fork | topic", "{Commits between them 2}", sh(t, dir, "git rev-parse HEAD") + " Two"},
		"HEAD":            {"topic | dirty", "uncommitted work on", "{Commits between them 0}"},
		"main...WORKTREE": {"fork | dirty"},
		"main..main":      {"main | main", "identical-revisions"},
	} {
		sides, suite := look(t, git.Revisions{Dir: dir, Range: text, BuildScript: "cp code built"}, "cat built")
		expect(t, []any{sides, suite.Subject, suite.Arms, suite.Warnings}, want...)
	}
}

func TestUncommittedWorkIsCopiedWhole(t *testing.T) {
	dir := newRepository(t)
	sh(t, dir, `git mv new.b moved.b; rm helper.b code; mkdir code .perfnb; echo 1 >code/inner; echo 2 >'un tracked'; chmod +x 'un tracked'
		ln -s moved.b link; touch ignored .perfnb/x`)
	r := git.Revisions{Dir: dir, Range: "HEAD"}
	sides, first := look(t, r, "LC_ALL=C ls -AF . code")
	expect(t, sides, "| .: .gitignore code/ link@ moved.b un tracked* code: inner")
	sh(t, dir, "echo more >.perfnb/x; touch notes.ipynb")
	_, same := look(t, r, "true")
	sh(t, dir, "echo 3 >code/inner")
	_, edited := look(t, r, "true")
	if a := fmt.Sprint(first.Artifacts); a != fmt.Sprint(same.Artifacts) || a == fmt.Sprint(edited.Artifacts) {
		t.Error("the artifacts do not follow the uncommitted work alone")
	}
}

func TestBenchmarkFilesAreComparedAndCopied(t *testing.T) {
	r := git.Revisions{Dir: newRepository(t), Range: "main...HEAD", Benchmarks: git.Files{Patterns: []string{"**/*.b"}, Containing: "^bench"}}
	sides, suite := look(t, r, "cat *.b")
	expect(t, []any{sides, suite.Subject, suite.Warnings}, "helper bench-old | helper bench-new", "not byte-identical: new.b and old.b", "benchmarks-differ")
	r.CopyBenchmarks = true
	sides, suite = look(t, r, "cat *.b code")
	expect(t, []any{sides, suite.Subject, len(suite.Warnings)}, "helper bench-new fork | helper bench-new topic", "byte-identical on both", "onto base new.b, old.b}] 0")
}

func TestChecksRunOnHead(t *testing.T) {
	harness := git.Revisions{Dir: newRepository(t), Range: "HEAD..main", Harness: func(base, head string) runners.Harness {
		return command.Harness{Commands: []command.Command{{Line: "true", Dir: base}, {Line: "true", Dir: head}}}
	}}
	set, err := runners.Run(t.Context(), runners.Experiment{Name: "e", Harness: harness, Rounds: 1, Hypotheses: []verdict.Hypothesis{
		verdict.Check("A", "grep main code"), verdict.Check("B", "grep nothing code"),
	}}, runners.Options{})
	if err != nil {
		t.Fatal(err)
	}
	if !set.Checks[0].Passed || set.Checks[1].Passed {
		t.Errorf("the checks gave %+v", set.Checks)
	}
}

func TestSubmodulesComeFromTheCheckout(t *testing.T) {
	dir, library := newRepository(t), newRepository(t)
	sh(t, dir, `git -c protocol.file.allow=always submodule -q add `+library+`/.. lib; git commit -qm Add
		git -C lib checkout -q origin/main; git commit -qam Move; echo edited >lib/app/code`)
	sides, _ := look(t, git.Revisions{Dir: dir, Range: "HEAD~..HEAD"}, "cat lib/app/code")
	expect(t, sides, "topic | main")
	sides, _ = look(t, git.Revisions{Dir: dir, Range: "HEAD"}, "cat lib/app/code")
	expect(t, sides, "main | edited")
	if list := sh(t, dir, "git -C lib worktree list"); strings.Contains(list, "perfnb-worktrees") {
		t.Error(list)
	}
}

func TestNothingIsLeftAfterAFailureOrAnInterrupt(t *testing.T) {
	dir := newRepository(t)
	before := state(t, dir)
	// This is what a perfnb that was killed leaves. No process has so large an id.
	sh(t, dir, "git worktree add -q --detach --no-checkout "+t.TempDir()+"/perfnb-worktrees-99999999/base")
	for want, r := range map[string]git.Revisions{
		"the build of main, `echo why; false`, exited with status 1:\nwhy": {Range: "main..HEAD", BuildScript: "echo why; false"},
		"context canceled":  {Range: "main..HEAD", BuildScript: "sleep 60"},
		"inner failure":     {Range: "main..HEAD"},
		`no commit "nope"`:  {Range: "nope..HEAD"},
		`no commit "--all"`: {Range: "--all"},
		"no benchmark file": {Range: "main", CopyBenchmarks: true},
	} {
		ctx, interrupt := context.WithCancel(t.Context())
		r.Dir, r.Harness = dir, func(string, string) runners.Harness {
			return harness(func() (*runners.Suite, error) { return nil, errors.New("inner failure") })
		}
		_, err := r.Build(ctx, runners.Workspace{Dir: t.TempDir(), Say: func(message string) {
			if r.BuildScript == "sleep 60" && strings.HasPrefix(message, "building") {
				interrupt()
			}
		}})
		interrupt()
		expect(t, err, want)
	}
	if after := state(t, dir); after != before {
		t.Errorf("the repository was\n%s\nand is\n%s", before, after)
	}
}

func TestASparseCheckoutHidesNothing(t *testing.T) {
	dir := newRepository(t)
	sh(t, dir, "mkdir far; echo away >far/code; git add .; git commit -qm Far; git sparse-checkout set near; test ! -e far")
	for _, text := range []string{"HEAD..HEAD", "HEAD"} {
		sides, _ := look(t, git.Revisions{Dir: dir, Range: text}, "cat far/code")
		expect(t, sides, "away | away")
	}
}

func TestCodeThatBothSidesWouldShareIsRefusedInGoToo(t *testing.T) {
	dir, bin := newRepository(t), t.TempDir()
	sh(t, dir, "echo '#!/bin/sh' >app.sh; chmod +x app.sh; git add .; git commit -qm App")
	line := func(text string) func(base, head string) runners.Harness {
		return func(base, head string) runners.Harness {
			return command.Harness{Commands: []command.Command{{Line: text, Dir: base}, {Line: text, Dir: head}}}
		}
	}
	for want, r := range map[string]git.Revisions{
		"write ./app.sh":    {Harness: line("sh " + dir + "/app.sh")},
		"both builds write": {Harness: line(bin + "/app.sh"), BuildScript: "cp -p app.sh " + bin},
		"is in your checkout": {Harness: func(base, head string) runners.Harness {
			return gobench.Packages{Patterns: []string{dir + "/..."}, Arms: []gobench.Arm{{Dir: base}, {Dir: head}}}
		}},
		"write ./b.jar": {Harness: func(base, head string) runners.Harness {
			return jmh.Harness{Arms: []jmh.Arm{{Dir: base, Classpath: []string{dir + "/b.jar"}}, {Dir: head}}}
		}},
	} {
		r.Dir, r.Range = dir, "HEAD"
		_, err := runners.Run(t.Context(), runners.Experiment{Name: "e", Harness: r, Rounds: 1}, runners.Options{})
		expect(t, err, want)
	}
}
