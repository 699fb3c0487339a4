package runners_test

import (
	"encoding/json"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/perfnb/perfnb/analysis/verdict"
	"github.com/perfnb/perfnb/internal/spec"
	"github.com/perfnb/perfnb/runners"
	"github.com/perfnb/perfnb/runners/command"
	"github.com/perfnb/perfnb/runners/control"
	"github.com/perfnb/perfnb/runners/git"
	"github.com/perfnb/perfnb/runners/gobench"
	"github.com/perfnb/perfnb/runners/jmh"
)

// This is format 1 of the value, which every later release must read.
const storedValue = `{"version":1,"name":"x","margin":0.1,"exclude":["^Slow"],"effort":"quick","budget":1000000000,"seed":"18446744073709551615","pin":[1],` +
	`"harness":{"kind":"control","harness":{"kind":"git","range":"a..b","build_script":"make","harness":{"kind":"go","arms":` +
	`[{"dir":"{base worktree}/sub","flags":["-overlay=o.json"]},{"dir":"{head worktree}/sub"}],"patterns":["./..."]}}},"hypotheses":["H claim: all * faster"]}`

func goPackages(base, head string) runners.Harness {
	return gobench.Packages{Patterns: []string{"./..."}, Arms: []gobench.Arm{{Dir: base + "/sub", Flags: []string{"-overlay=o.json"}}, {Dir: head + "/sub"}}}
}

func TestAnExperimentIsWrittenAndReadWhole(t *testing.T) {
	written := runners.Experiment{
		Name: "x", Margin: 0.1, Exclude: []string{"^Slow"}, Effort: runners.Quick, Budget: time.Second, Seed: 1<<64 - 1, Pin: []int{1},
		Harness:    control.Add(git.Revisions{Range: "a..b", BuildScript: "make", Harness: goPackages}),
		Hypotheses: []verdict.Hypothesis{verdict.Claim("H").All("*").Faster()},
	}
	var read runners.Experiment
	if err := json.Unmarshal([]byte(storedValue), &read); err != nil {
		t.Fatal(err)
	}
	for _, e := range []runners.Experiment{written, read} {
		if data, err := json.Marshal(e); err != nil || string(data) != storedValue {
			t.Errorf("got %s (%v)", data, err)
		}
	}
}

func TestRevisionsThatWereReadGiveTheirHarnessNewFolders(t *testing.T) {
	data, _ := json.Marshal(git.Revisions{Harness: goPackages})
	var r git.Revisions
	if err := json.Unmarshal(data, &r); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(goPackages(`/a "b"`, `/c\d`), r.Harness(`/a "b"`, `/c\d`)); diff != "" {
		t.Error(diff)
	}
}

func TestCodeIsNotMistakenForData(t *testing.T) {
	type wrapper struct{ command.Harness }
	for _, h := range []runners.Harness{wrapper{}, jmh.Harness{Sources: os.DirFS(".")}} {
		if data, _ := json.Marshal(runners.Experiment{Harness: h}); !spec.HoldsCode(data) {
			t.Errorf("%T is written as %s", h, data)
		}
	}
	for text, want := range map[string]string{`{"version":2,"harness":7}`: "format 2", `{"version":1,"harness":{"kind":"cargo"}}`: `"cargo"; upgrade`} {
		if err := json.Unmarshal([]byte(text), new(runners.Experiment)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v", text, err)
		}
	}
}

func TestWhatMakesAnExperimentAnother(t *testing.T) {
	const never = spec.Attempt + 1
	harness := func(change func(*command.Harness)) func(*runners.Experiment) {
		return func(e *runners.Experiment) {
			h := e.Harness.(command.Harness)
			change(&h)
			e.Harness = h
		}
	}
	for name, c := range map[string]struct {
		change func(*runners.Experiment)
		from   spec.Scope
	}{
		"a parameter":                {harness(func(h *command.Harness) { h.Params = map[string][]string{"n": {"7"}} }), spec.Subject},
		"a parameter called timeout": {harness(func(h *command.Harness) { h.Params = map[string][]string{"timeout": {"7"}} }), spec.Subject},
		"the environment":            {harness(func(h *command.Harness) { h.Env = []string{"X=1"} }), spec.Subject},
		"the timeout":                {harness(func(h *command.Harness) { h.Timeout = time.Hour }), never},
		"the effort":                 {func(e *runners.Experiment) { e.Effort = runners.Quick }, spec.Method},
		"the rounds":                 {func(e *runners.Experiment) { e.Rounds = 4 }, spec.Method},
		"the CPUs":                   {func(e *runners.Experiment) { e.Pin = []int{0} }, spec.Attempt},
		"the questions": {func(e *runners.Experiment) {
			e.Margin, e.Budget, e.Exclude, e.Title = 0.1, time.Hour, []string{"x"}, "t"
		}, never},
	} {
		e := runners.Experiment{Harness: command.Harness{Commands: []command.Command{{Line: "a"}}}}
		before, _ := json.Marshal(e)
		c.change(&e)
		after, _ := json.Marshal(e)
		for scope := spec.Subject; scope <= spec.Attempt; scope++ {
			if same := cmp.Equal(spec.Identity(before, scope), spec.Identity(after, scope)); same != (scope < c.from) {
				t.Errorf("with a change of %s, same is %v in scope %d", name, same, scope)
			}
		}
	}
}

func TestCodeThatSetsAVariableDoesNotStoreItsValue(t *testing.T) {
	t.Setenv("PERFNB_LOCK", t.TempDir()+"/lock")
	harness := command.Harness{Commands: []command.Command{{Line: "true {env}"}}, Env: []string{"KEY=read-from-a-vault"}, Params: map[string][]string{"env": {"a=b"}}}
	set, err := runners.Run(t.Context(), runners.Experiment{Name: "x", Harness: harness, Rounds: 1}, runners.Options{})
	if err != nil {
		t.Fatal(err)
	}
	if data, _ := json.Marshal(set); strings.Contains(string(data), "vault") || !strings.Contains(string(data), `"env":["KEY"]`) || !strings.Contains(string(data), `"env":["a=b"]`) {
		t.Errorf("the set holds %s", set.Design.Experiment)
	}
}
