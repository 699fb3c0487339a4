package command_test

import (
	"fmt"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/perfnb/perfnb/runners"
	"github.com/perfnb/perfnb/runners/command"
)

func TestRoundsAreReusedOnlyWhileWhatTheyReadIsUnchanged(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("tracing needs Linux")
	}
	const delay = `echo 'cat "${1#--delay=}"' >run.sh; echo 1 >d.txt`
	for name, c := range map[string]struct {
		needs, files, setup, line, edit string
		noWarmup                        bool
	}{
		"an imported module":         {needs: "python3", files: "echo 'import mod' >run.py; echo 'x = 1' >mod.py", line: "python3 run.py", edit: "echo 'x = 2' >mod.py"},
		"a file in a folder":         {files: "mkdir in; echo 1 >in/a", line: "grep -r . in", edit: "echo 2 >in/a"},
		"a new file there":           {files: "mkdir in; echo 1 >in/a", line: "ls in", edit: "touch in/b"},
		"a deleted file":             {files: "echo 'cat *.txt' >run.sh; echo 1 | tee a.txt >b.txt", line: "sh run.sh", edit: "rm b.txt"},
		"a file that appears":        {files: "echo '[ ! -e conf ] || . ./conf' >run.sh", line: "sh run.sh", edit: "echo x=1 >conf"},
		"a flag's value":             {files: delay, line: "sh run.sh --delay=d.txt", edit: "echo 2 >d.txt"},
		"a link's target":            {files: "echo 'cat link' >run.sh; echo 1 >a; echo 2 >b; ln -s a link", line: "sh run.sh", edit: "ln -sf b link"},
		"the setup's source":         {files: "echo 'cat made; date >>log' >run.sh; echo 1 >source", setup: "cp source made", line: "sh run.sh", edit: "echo 2 >source"},
		"with no warm-up":            {files: delay, line: "sh run.sh --delay=d.txt", edit: "echo 2 >d.txt", noWarmup: true},
		"a file that it also writes": {files: "echo 1 >db", line: "sh -c 'cat db; echo 1 >>db'", edit: "echo 2 >db"},
		"a name that is only listed": {files: "echo 'echo *.txt' >run.sh", line: "sh run.sh", edit: "touch a.txt"},
		"a hidden file":              {line: "sh -c '[ ! -e .slow ] || sleep 0'", edit: "touch .slow"},
		"the source of a copy":       {files: "echo 1 >in", line: "cp in out", edit: "echo 2 >in"},
		"a variable":                 {line: "true"},
	} {
		t.Run(name, func(t *testing.T) {
			need(t, "bash "+c.needs)
			t.Chdir(t.TempDir())
			sh(t, c.files)
			h := command.Harness{Commands: lines(c.line, c.line), Setup: c.setup, Warmup: 1}
			if c.noWarmup {
				h.Warmup = 0
			}
			attempt := func(reuse runners.Reuse) (int, error) {
				set, err := runners.Run(t.Context(), runners.Experiment{Name: "e", Harness: h, Budget: time.Millisecond}, runners.Options{Store: ".perfnb", Reuse: reuse})
				if err != nil {
					return 0, err
				}
				return set.Design.Attempt, nil
			}
			for i, reuse := range []runners.Reuse{runners.IfUnchanged, runners.IfUnchanged, runners.Resume, runners.Extend} {
				if n, err := attempt(reuse); n != 1 {
					t.Fatalf("with nothing changed, run %d is attempt %d: %v", i, n, err)
				}
				sh(t, "date >>notes.ipynb; mkdir -p report; touch report/notebook.ipynb report/manifest.json")
				t.Setenv("SSH_TTY", fmt.Sprint(i))
			}
			time.Sleep(20 * time.Millisecond) // the clock that stamps files is coarse
			if sh(t, c.edit); c.edit == "" {
				t.Setenv("RUNNER_DELAY", "2")
			}
			if _, err := attempt(runners.Extend); err == nil || !strings.Contains(err.Error(), "cannot be extended") {
				t.Errorf("extending gave %v", err)
			}
			if n, err := attempt(runners.IfUnchanged); n != 2 {
				t.Errorf("after the edit, this is attempt %d: %v", n, err)
			}
		})
	}
}

func TestReuseRunsNothingAndNeedsATrace(t *testing.T) {
	needLinux(t)
	t.Chdir(t.TempDir())
	h := command.Harness{Commands: lines("sh -c 'echo run >>log'"), Warmup: 1}
	for i, want := range []int{1, 1, 2, 3} {
		if i == 2 {
			expectLog(t, "run run")
			command.ForbidTracing(t)
			t.Setenv("CHANGED", "1")
		}
		set, err := runners.Run(t.Context(), runners.Experiment{Name: "e", Harness: h, Rounds: 1}, runners.Options{Store: ".perfnb", Reuse: runners.Resume})
		if err != nil || set.Design.Attempt != want {
			t.Fatalf("run %d gave %+v, %v", i, set, err)
		}
	}
}

func TestAnEarlierAttemptIsHeldToItsOwnInputs(t *testing.T) {
	needLinux(t)
	t.Chdir(t.TempDir())
	e := runners.Experiment{Name: "e", Harness: command.Harness{Commands: lines("sh -c 'cat data'"), Warmup: 1}, Rounds: 1}
	for i, step := range []struct {
		edit    string
		options runners.Options
	}{{"echo 1 >data", runners.Options{}}, {"echo 2 >data", runners.Options{}}, {"", runners.Options{Reuse: runners.Resume, Attempt: 1}}} {
		sh(t, step.edit)
		step.options.Store = ".perfnb"
		set, err := runners.Run(t.Context(), e, step.options)
		if err != nil {
			t.Fatal(err)
		}
		if set.Design.Attempt != i+1 {
			t.Errorf("run %d gave attempt %d", i+1, set.Design.Attempt)
		}
	}
}
