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
		noWarmup, untraced              bool
	}{
		"an imported module":   {needs: "python3", files: "echo 'import mod' >run.py; echo 'x = 1' >mod.py", line: "python3 run.py", edit: "echo 'x = 2' >mod.py"},
		"a file in a folder":   {files: "mkdir in; echo 1 >in/a", line: "grep -r . in", edit: "echo 2 >in/a"},
		"a new file there":     {files: "mkdir in; echo 1 >in/a", line: "ls in", edit: "touch in/b"},
		"a deleted file":       {files: "echo 'cat *.txt' >run.sh; echo 1 | tee a.txt >b.txt", line: "sh run.sh", edit: "rm b.txt"},
		"a file that appears":  {files: "echo '[ ! -e conf ] || . ./conf' >run.sh", line: "sh run.sh", edit: "echo x=1 >conf"},
		"a flag's value":       {files: delay, line: "sh run.sh --delay=d.txt", edit: "echo 2 >d.txt"},
		"a link's target":      {files: "echo 'cat link' >run.sh; echo 1 >a; echo 2 >b; ln -s a link", line: "sh run.sh", edit: "ln -sf b link"},
		"the setup's source":   {files: "echo 'cat made; date >>log; cat log' >run.sh; echo 1 >source", setup: "cp source made", line: "sh run.sh", edit: "echo 2 >source"},
		"with no warm-up":      {files: delay, line: "sh run.sh --delay=d.txt", edit: "echo 2 >d.txt", noWarmup: true},
		"where none is traced": {files: delay, line: "sh run.sh --delay=d.txt", edit: "echo 2 >d.txt", untraced: true},
		"a variable":           {line: "true"},
	} {
		t.Run(name, func(t *testing.T) {
			need(t, "bash "+c.needs)
			t.Chdir(t.TempDir())
			sh(t, c.files)
			h := command.Harness{Commands: lines(c.line, c.line), Setup: c.setup, Warmup: 1}
			if c.noWarmup {
				h.Warmup = 0
			}
			modes := []runners.Reuse{runners.IfUnchanged, runners.Resume}
			if c.untraced {
				command.ForbidTracing(t)
				modes = modes[1:]
			}
			attempt := func(reuse runners.Reuse) (int, error) {
				set, err := runners.Run(t.Context(), runners.Experiment{Name: "e", Harness: h, Budget: time.Millisecond}, runners.Options{Store: ".perfnb", Reuse: reuse})
				if err != nil {
					return 0, err
				}
				return set.Design.Attempt, nil
			}
			for i, reuse := range append(modes, runners.Extend) {
				if n, err := attempt(reuse); n != 1 {
					t.Fatalf("with nothing changed, run %d is attempt %d: %v", i, n, err)
				}
				sh(t, "date >>notes.ipynb; mkdir -p report; touch report/notebook.ipynb report/manifest.json")
				t.Setenv("SSH_TTY", fmt.Sprint(i))
			}
			if sh(t, c.edit); c.edit == "" {
				t.Setenv("DELAY", "2")
			}
			if _, err := attempt(runners.Extend); err == nil || !strings.Contains(err.Error(), "cannot be extended") {
				t.Errorf("extending gave %v", err)
			}
			if n, err := attempt(modes[0]); n != 2 {
				t.Errorf("after the edit, this is attempt %d: %v", n, err)
			}
		})
	}
}
