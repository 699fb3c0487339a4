package kernel_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/perfnb/perfnb/kernel/internal/ipynb"
	"github.com/perfnb/perfnb/runners/process"
)

const guardImports = `import (
	"github.com/perfnb/perfnb/analysis/verdict"
	"github.com/perfnb/perfnb/kernel/nb"
	"github.com/perfnb/perfnb/runners"
	"github.com/perfnb/perfnb/runners/command"
	"github.com/perfnb/perfnb/runners/control"
	"github.com/perfnb/perfnb/runners/git"
	"github.com/perfnb/perfnb/runners/gobench"
	"github.com/perfnb/perfnb/runners/jmh"
)

func gate(way string) []verdict.Hypothesis { h, _ := verdict.Gate(way); return h }

func commands(line string, dirs ...string) runners.Harness {
	return command.Harness{Commands: []command.Command{{Line: line, Dir: dirs[0]}, {Line: line, Dir: dirs[1]}}}
}

func between(revisions, build, line string) runners.Harness {
	return git.Revisions{Range: revisions, BuildScript: build, Harness: func(base, head string) runners.Harness { return commands(line, base, head) }}
}

%%
`

// In each case head is ten times slower, or the request cannot be honoured. DIR
// stands for the checkout.
func TestEveryGuardHoldsForTheCommandTheMagicAndTheGoCell(t *testing.T) {
	t.Parallel()
	top, _ := filepath.EvalSymlinks(t.TempDir())
	dir := filepath.Join(top, "checkout")
	write(t, filepath.Join(dir, "app.sh"), "#!/bin/sh\nsleep 0.01\n")
	runIn(t, dir, "sh", "-ec", `chmod +x app.sh; git init -q; git config user.name t; git config user.email t@example.com
		git add .; git commit -qm fast; sed -i.old s/0.01/0.1/ app.sh; rm app.sh.old; git commit -qam slow`).expect(t, 0)
	for _, c := range []struct{ flags, fields, want string }{
		{`--git HEAD~1..HEAD --cmd 'sh DIR/app.sh'`, `Harness: between("HEAD~1..HEAD", "", "sh DIR/app.sh")`, "is in your checkout"},
		{`--git HEAD~1..HEAD --build 'cp app.sh DIR-app' --cmd DIR-app`, `Harness: between("HEAD~1..HEAD", "cp app.sh DIR-app", "DIR-app")`, "both builds write"},
		{`--git HEAD~1..HEAD --go DIR`, `Harness: git.Revisions{Range: "HEAD~1..HEAD", Harness: func(base, head string) runners.Harness {
			return gobench.Packages{Patterns: []string{"DIR"}, Arms: []gobench.Arm{{Dir: base}, {Dir: head}}} }}`, "is in your checkout"},
		{`--git HEAD~1..HEAD --build true --jmh DIR/b.jar`, `Harness: git.Revisions{Range: "HEAD~1..HEAD", Harness: func(base, head string) runners.Harness {
			return jmh.Harness{Arms: []jmh.Arm{{Dir: base, Classpath: []string{"DIR/b.jar"}}, {Dir: head, Classpath: []string{"DIR/b.jar"}}}} }}`, "is in your checkout"},
		{`--git HEAD..HEAD --cmd ./app.sh --fail-on slower`, `Harness: between("HEAD..HEAD", "", "./app.sh"), Hypotheses: gate("slower")`, "no change to judge"},
		{`--git HEAD..HEAD --cmd ./app.sh --fail-on memory`, `Hypotheses: gate("memory"), Harness: git.Revisions{Range: "HEAD..HEAD", Harness: func(base, head string) runners.Harness {
			return command.Harness{Commands: []command.Command{{Line: base + "/app.sh"}, {Line: head + "/app.sh"}}} }}`, "no change to judge"},
		{`true true --fail-on allocs`, `Harness: commands("true", "", ""), Hypotheses: gate("allocs")`, "allocations are not counted"},
		{`true true --rounds 2 --budget 1s`, `Harness: commands("true", "", ""), Rounds: 2, Budget: 1e9`, "give one or the other"},
		// The gate leaves the control row to a hypothesis of its own.
		{`true true --rounds 2 --control --fail-on slower`, `Harness: control.Add(commands("true", "", "")), Rounds: 2, Hypotheses: gate("slower")`, "In control, head is the same as base"},
	} {
		flags, fields := strings.ReplaceAll(c.flags, "DIR", dir), strings.ReplaceAll(c.fields, "DIR", dir)
		words, err := process.Split(flags)
		if err != nil {
			t.Fatal(err)
		}
		save(t, filepath.Join(dir, "magic.ipynb"), ipynb.Code("%ab "+flags))
		save(t, filepath.Join(dir, "go.ipynb"), ipynb.Code(guardImports+`nb.Verify(runners.Experiment{Name: "x", `+fields+"})"))
		for _, args := range [][]string{append([]string{"ab"}, words...), {"run", "magic.ipynb", "-o", top + "/out"}, {"run", "go.ipynb", "-o", top + "/out"}} {
			r := runIn(t, dir, append([]string{perfnb}, args...)...)
			if contains(t, r.stdout+r.stderr, c.want); r.status != 2 && !strings.Contains(flags, "--control") {
				t.Errorf("%v ended with status %d", args, r.status)
			}
		}
	}
}
