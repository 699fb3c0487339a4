package command_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/perfnb/perfnb/internal/testenv"
	"github.com/perfnb/perfnb/runners"
	"github.com/perfnb/perfnb/runners/command"
	"github.com/perfnb/perfnb/runners/internal/snippet"
)

func build(ctx context.Context, t *testing.T, h command.Harness) (*runners.Suite, error) {
	t.Helper()
	return h.Build(ctx, runners.Workspace{Dir: t.TempDir(), Say: func(string) {}})
}

func mustBuild(t *testing.T, h command.Harness) *runners.Suite {
	t.Helper()
	suite, err := build(t.Context(), t, h)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = suite.Close() })
	return suite
}

func lines(list ...string) (commands []command.Command) {
	for _, line := range list {
		commands = append(commands, command.Command{Line: line})
	}
	return commands
}

func expectLog(t *testing.T, want string) {
	t.Helper()
	if got, _ := os.ReadFile("log"); strings.Join(strings.Fields(string(got)), " ") != want {
		t.Errorf("the log holds %q, want %q", got, want)
	}
}

func TestHooksAndWarmupsRunInOrder(t *testing.T) {
	t.Chdir(t.TempDir())
	suite := mustBuild(t, command.Harness{
		Commands: []command.Command{{Line: `OWN=own sh -c 'echo run{n}-$SHARED-$MADE-$OWN >>log'`, Prepare: "echo prepare${n} >>log"}, {Line: "true {n}"}, {Line: "true"}},
		Params:   map[string][]string{"n": {"1", "2"}},
		Setup:    "echo setup >>log; MADE=made",
		Cleanup:  "echo cleanup{n}-$MADE >>log",
		Env:      []string{"SHARED=secret"},
		Warmup:   1,
	})
	for _, wantWarmups := range []int{1, 0} {
		readings, err := suite.Measure(t.Context(), 1, 0)
		if err != nil {
			t.Fatal(err)
		}
		var names []string
		for _, r := range readings[:4] {
			names = append(names, r.Metric.Name)
		}
		if got := strings.Join(names, ","); got != "time,user time,system time,peak memory" || len(readings[0].Warmup) != wantWarmups {
			t.Errorf("got %+v", readings)
		}
	}
	if err := suite.Close(); err != nil {
		t.Error(err)
	}
	expectLog(t, "setup "+strings.Repeat("prepare2 run2-secret-made-own ", 3)+"cleanup1-made cleanup2-made")
	if got := suite.Arms[0].Name + suite.Arms[1].Name + suite.Arms[2].Name; got != "basehead1head2" {
		t.Errorf("the arms are %v", suite.Arms)
	}
	if text := fmt.Sprint(suite.Subject, suite.Artifacts); strings.Contains(text, "secret") {
		t.Errorf("a variable's value is in %s", text)
	}
}

func TestAFailureIsNeverAReading(t *testing.T) {
	testenv.Need(t, "bash")
	for line, want := range map[string]string{
		"echo why; exit 3":        "`echo why; exit 3` exited with status 3:\nwhy",
		"false; true":             "status 1",
		"false && true":           "status 1",
		"sh -c 'exit 7' | cat":    "status 7",
		"sleep 60":                "timed out",
		"yes | head -n 1; exit 9": "status 9",
		"yes | head -n 1":         "<nil>",
		"false || true":           "<nil>",
	} {
		h := command.Harness{Commands: lines(line), Shell: true}
		if want == "timed out" {
			h.Timeout = 20 * time.Millisecond
		}
		if _, err := mustBuild(t, h).Measure(t.Context(), 0, 0); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %q", line, err, want)
		}
	}
}

func TestMistakesAreRefusedBeforeMeasuring(t *testing.T) {
	for want, h := range map[string]command.Harness{
		"use --shell":              {Commands: lines("a | b")},
		"is empty":                 {Commands: lines(" ")},
		"names no program":         {Commands: lines("A=1")},
		"write {n}":                {Commands: lines("cat data"), Setup: "seq {n} >data", Params: map[string][]string{"n": {"1", "2"}}},
		"shell to read $f":         {Commands: lines("cat $f"), Setup: "f=data"},
		"NAME=VALUE":               {Commands: lines("true"), Env: []string{"A"}},
		`named "base"`:             {Commands: []command.Command{{Line: "true"}, {Name: "base", Line: "true"}}},
		"setup exited with status": {Commands: lines("true"), Setup: "false"},
	} {
		if _, err := build(t.Context(), t, h); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestAServerLastsUntilTheCleanupEvenAfterAnInterrupt(t *testing.T) {
	t.Chdir(t.TempDir())
	ctx, interrupt := context.WithCancel(t.Context())
	suite, err := build(ctx, t, command.Harness{Commands: lines("true"), Setup: "sleep 60 & server=$!", Cleanup: "kill $server; echo stopped >log"})
	interrupt()
	if err != nil {
		t.Fatal(err)
	}
	if err := suite.Close(); err != nil {
		t.Error(err)
	}
	expectLog(t, "stopped")
}

func TestEditingAScriptChangesTheArtifacts(t *testing.T) {
	path := filepath.Join(t.TempDir(), "work.sh")
	for _, shell := range []bool{false, true} {
		artifacts := func(text string) string {
			if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
				t.Fatal(err)
			}
			return fmt.Sprint(mustBuild(t, command.Harness{Commands: lines("sh '" + path + "'"), Shell: shell}).Artifacts)
		}
		if first := artifacts("echo 1"); first != artifacts("echo 1") || first == artifacts("echo 2") {
			t.Errorf("with shell %v, the artifacts do not follow the script", shell)
		}
	}
}

func TestCellsAndTheirOutputCheck(t *testing.T) {
	for cell, want := range map[string]string{
		"n=3\n-- seq --\nseq $n\n-- loop --\nfor i in 1 2 3; do\n echo $i\ndone\n": "<nil>",
		"# a comment\nseq 3\n\nseq \\\n 4\n":                                       "command: base and head write different output",
	} {
		h, err := command.ParseCell(cell, 2)
		if err != nil || len(h.Commands) != 2 {
			t.Fatalf("%q gave %+v, %v", cell, h, err)
		}
		if got := fmt.Sprint(mustBuild(t, h).Checks[snippet.SameResult](t.Context())); got != want {
			t.Errorf("%q: got %s, want %s", cell, got, want)
		}
	}
}

func TestABrokenPipeOutsideAPipelineIsACrash(t *testing.T) {
	suite := mustBuild(t, command.Harness{Shell: true, Commands: lines(`sh -c 'kill -PIPE $$'`, "yes | head -n 1")})
	if _, err := suite.Measure(t.Context(), 0, 0); err == nil {
		t.Error("a program that died of SIGPIPE gave a reading")
	}
	if _, err := suite.Measure(t.Context(), 0, 1); err != nil {
		t.Error(err)
	}
}

func TestAParametersValueIsOneWordOfText(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.WriteFile("args", []byte(`for a; do printf '<%s>' "$a"; done >log`), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, value := range []string{"a b.txt", "$(touch x)", "`touch x`", `it's "so" \n *`, "; touch x #", "~", ""} {
		words := strings.TrimSuffix("<"+strings.Join(strings.Fields(value), "><")+">", "<>")
		for line, want := range map[string]string{
			"sh args {v}": "<V>", "sh args -f=${v}.gz": "<-f=V.gz>", `sh args "({v})" '({v})'`: "<(V)><(V)>", "sh args {v...}": words, `sh -c 'sh args {v}'`: "<V>", `env sh -ec "sh args '{v}'"`: "<V>",
			`sh args "$(printf %s {v})"`: "<V>", "sh args \"$(cat <<END\n{v}\nEND\n)\"": "<V>", "sh args \"$(cat <<'END'\n{v}\nEND\n)\"": "<V>",
		} {
			for _, shell := range []bool{true, strings.Contains(line, "$(")} {
				_, err := mustBuild(t, command.Harness{Commands: lines(line), Shell: shell, Params: map[string][]string{"v": {value}}}).Measure(t.Context(), 0, 0)
				if got, _ := os.ReadFile("log"); err != nil || string(got) != strings.ReplaceAll(want, "V", value) {
					t.Errorf("%s with %q and shell %v gave %s, %v", line, value, shell, got, err)
				}
			}
		}
	}
	_, err := build(t.Context(), t, command.Harness{Commands: lines("echo $(({v} + 1))"), Shell: true, Params: map[string][]string{"v": {"a[$(touch x)]"}}})
	if _, missing := os.Stat("x"); err == nil || missing == nil {
		t.Errorf("a value was run as code, or accepted in arithmetic: %v", err)
	}
}

func need(t *testing.T, tools string) {
	t.Helper()
	for tool := range strings.FieldsSeq(tools) {
		testenv.Need(t, tool)
	}
}

func TestAFailureInTheTracedRunStandsUnlessTracingCausedIt(t *testing.T) {
	needLinux(t)
	for line, want := range map[string]string{
		"[ -e once ] || { touch once; echo cold; exit 4; }":   "status 4:\ncold",
		`grep -q 'TracerPid:[[:space:]]*0' /proc/self/status`: "fails while it is traced",
	} {
		t.Chdir(t.TempDir())
		suite := mustBuild(t, command.Harness{Commands: lines(line), Shell: true, Warmup: 1})
		if _, err := suite.Observe(t.Context(), []int{0}, false); !strings.Contains(fmt.Sprint(err, suite.Subject), want) {
			t.Errorf("%s: got %v and %v, want %q", line, err, suite.Subject, want)
		}
	}
}

func TestAPilotRunsEachRowsBaseOnceWithNoWarmUp(t *testing.T) {
	t.Chdir(t.TempDir())
	h := command.Harness{Commands: lines(`sh -c 'echo base >>log # {n}'`, `sh -c 'echo head >>log # {n}'`), Params: map[string][]string{"n": {"1", "2", "3"}}, Warmup: 2}
	var plan *runners.Preview
	_, err := runners.Run(t.Context(), runners.Experiment{Name: "e", Harness: h}, runners.Options{Pilot: time.Minute, Preview: func(p *runners.Preview) { plan = p }})
	if err != nil || plan.MinSeconds == 0 {
		t.Fatalf("got %+v (%v)", plan, err)
	}
	expectLog(t, "base base base base") // The first row is timed again.
}
