package command_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/perfnb/perfnb/analysis/assess"
	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/runners"
	"github.com/perfnb/perfnb/runners/command"
	"github.com/perfnb/perfnb/runners/git"
)

func sh(t *testing.T, script string) {
	t.Helper()
	if out, err := exec.Command("bash", "-ec", script).CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", script, err, out)
	}
}

// project is a repository in $REPO, beside a folder $OUT. Its programs add their version
// to $LOG. Head turns "old" into "new" in the files that change names.
type project struct {
	needs, files, change string
	// after runs with head checked out.
	after                       string
	env                         []string
	build, setup, prepare, line string
	// refusal is part of the error. Without one, each side must run its own version.
	refusal string
	// unchanged says that both sides rightly run the old version.
	unchanged bool
}

const (
	shellApp  = `mkdir -p bin; printf '#!/bin/sh\nset -e\nexport LC_ALL=C\necho old >>$LOG\n' >bin/app; chmod +x bin/app; `
	pythonApp = `mkdir -p src/pkg; echo 'from pkg.core import work' >src/pkg/__init__.py; echo 'import pkg; pkg.work()' >bench.py
		printf 'import os\ndef work():\n  print("old", file=open(os.environ["LOG"], "a"))\n' >src/pkg/core.py; `
	venv    = `python3 -m venv --without-pip .venv; site=$(echo .venv/lib/*/site-packages); `
	nodeApp = `mkdir -p lib/pkg; echo 'require("pkg")' >bench.js; echo 'require("fs").appendFileSync(process.env.LOG, "old\n")' >lib/pkg/index.js; `
	cApp    = `printf '#include <stdio.h>\n#include <stdlib.h>\nint main() { fputs("old\\n", fopen(getenv("LOG"), "a")); }\n' >app.c; `
	// The server listens at $ADDRESS, and the client waits for it.
	server = `cat >server.py <<'END'
import os, socket
s = socket.socket(socket.AF_UNIX); s.bind(os.environ["ADDRESS"]); s.listen()
while True:
  c = s.accept()[0]; c.send(b"old\n"); c.close()
END
cat >client.py <<'END'
import os, socket, time
s = socket.socket(socket.AF_UNIX)
while s.connect_ex(os.environ["ADDRESS"]): time.sleep(0.01)
open(os.environ["LOG"], "ab").write(s.recv(9))
END
`
	awaitServer = `; until [ -S $ADDRESS ]; do sleep 0.01; done`
)

func (p project) measure(t *testing.T) (*measure.Set, error) {
	t.Helper()
	need(t, "git bash "+p.needs)
	if runtime.GOOS != "linux" {
		t.Skip("tracing needs Linux")
	}
	top, _ := filepath.EvalSymlinks(t.TempDir())
	for name, value := range map[string]string{"REPO": top + "/repo", "OUT": top + "/out", "LOG": top + "/log", "GIT_CONFIG_GLOBAL": os.DevNull, "PERFNB_BUILD_CACHE": "off"} {
		t.Setenv(name, value)
	}
	sh(t, `mkdir $REPO $OUT; cd $REPO; git init -q; git config user.name t; git config user.email t@example.com
		printf '.venv\nnode_modules\n__pycache__\n/data\n/app\n' >.gitignore; echo old >README; `+p.files+`
		git add .; git commit -qm base; sed -i s/old/new/ `+p.change+`; git commit -qam head; `+p.after)
	for _, entry := range p.env {
		name, value, _ := strings.Cut(os.ExpandEnv(entry), "=")
		t.Setenv(name, value)
	}
	line := os.ExpandEnv(p.line)
	return runners.Run(t.Context(), runners.Experiment{Name: "e", Rounds: 2, Harness: git.Revisions{
		Dir: top + "/repo", Range: "HEAD~..HEAD", BuildScript: p.build, Harness: func(base, head string) runners.Harness {
			return command.Harness{Setup: p.setup, Commands: []command.Command{{Line: line, Prepare: p.prepare, Dir: base}, {Line: line, Prepare: p.prepare, Dir: head}}}
		},
	}}, runners.Options{})
}

func (p project) expect(t *testing.T) {
	t.Helper()
	_, err := p.measure(t)
	if p.refusal != "" || err != nil {
		if want := os.ExpandEnv(p.refusal); want == "" || !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
		return
	}
	log, _ := os.ReadFile(os.Getenv("LOG"))
	runs, want := strings.Fields(string(log)), "new new old old"
	if p.unchanged {
		want = "old old old old"
	}
	if timed := slices.Sorted(slices.Values(runs[max(0, len(runs)-4):])); strings.Join(timed, " ") != want {
		t.Errorf("the runs were of %v", runs)
	}
}

var projects = map[string]project{
	"PATH leads into the checkout":          {files: shellApp, change: "bin/app", env: []string{"PATH=$REPO/bin:$PATH"}, line: "app"},
	"PATH leads to an older copy":           {files: shellApp, change: "bin/app", after: "sed s/new/older/ bin/app >$OUT/app; chmod +x $OUT/app", env: []string{"PATH=$OUT:$PATH"}, line: "app"},
	"a wrapper runs an older copy":          {files: shellApp + "echo '$OUT/app' >run.sh", change: "bin/app", after: "sed s/new/older/ bin/app >$OUT/app; chmod +x $OUT/app", line: "sh run.sh", refusal: "$OUT/app, an installed copy"},
	"a committed link is absolute":          {files: shellApp + "ln -s $REPO/bin/app run", change: "bin/app", line: "./run"},
	"a variable names the checkout":         {files: shellApp + "echo '$APP_HOME/bin/app' >run.sh", change: "bin/app", env: []string{"APP_HOME=$REPO"}, line: "sh run.sh"},
	"a script names the checkout":           {files: shellApp + `echo "$REPO/bin/app" >run.sh`, change: "bin/app", line: "sh run.sh", refusal: "$REPO/bin/app, which is in your checkout"},
	"both builds copy to one place":         {files: shellApp + "echo '$OUT/tool' >run.sh", change: "bin/app", build: "cp bin/app $OUT/tool", line: "sh run.sh", refusal: "both builds write $OUT/tool"},
	"both setups copy to one place":         {files: shellApp, change: "bin/app", setup: "cp bin/app $OUT/tool", line: "$OUT/tool", refusal: "both setups write $OUT/tool"},
	"both builds link to one place":         {files: shellApp, change: "bin/app", build: "ln -sf $PWD/bin/app $OUT/tool", line: "$OUT/tool", refusal: "which is head's"},
	"the change is in named data":           {files: "echo old >input; echo 'cat $1 >>$LOG' >run.sh", change: "input", line: "sh run.sh $REPO/input", refusal: "$REPO/input is in your checkout"},
	"an editable install":                   {needs: "python3", files: pythonApp, change: "src/pkg/core.py", after: venv + "echo $REPO/src >$site/pkg.pth", line: "$REPO/.venv/bin/python bench.py"},
	"an installed package":                  {needs: "python3", files: pythonApp, change: "src/pkg/core.py", after: venv + "cp -r src/pkg $site", line: "$REPO/.venv/bin/python bench.py"},
	"NODE_PATH":                             {needs: "node", files: nodeApp, change: "lib/pkg/index.js", env: []string{"NODE_PATH=$REPO/lib"}, line: "node bench.js"},
	"a linked node_modules":                 {needs: "node", files: nodeApp, change: "lib/pkg/index.js", after: "mkdir node_modules; ln -s ../lib/pkg node_modules", build: "ln -s $REPO/node_modules .", line: "node bench.js", refusal: "npm ci"},
	"a built program is on PATH":            {needs: "cc", files: cApp, change: "app.c", after: "cc -o $OUT/app app.c", env: []string{"PATH=$OUT:$PATH"}, build: "cc -o app app.c", line: "app"},
	"an installed program, no build":        {needs: "cc", files: cApp + "echo tool >run.sh", change: "app.c", after: "cc -o $OUT/tool app.c", env: []string{"PATH=$OUT:$PATH"}, line: "sh run.sh", refusal: "runs $OUT/tool"},
	"the checkout's build":                  {needs: "cc python3", files: cApp + `echo "import os; os.system('$REPO/app')" >run.py`, change: "app.c", after: "cc -o app app.c", line: "python3 run.py", refusal: "$REPO/app, which was built in your checkout"},
	"a changed wrapper runs an older build": {needs: "cc", files: cApp + "echo 'tool # old' >run.sh", change: "app.c run.sh", after: "cc -o $OUT/tool app.c", env: []string{"PATH=$OUT:$PATH"}, line: "sh run.sh", refusal: "runs $OUT/tool"},
	"the first run builds for both":         {needs: "cc", files: cApp + "echo '[ -x $OUT/t ] || cc -o $OUT/t app.c; $OUT/t' >run.sh", change: "app.c", line: "sh run.sh", refusal: "head runs $OUT/t,"},
	"the first build serves both":           {files: shellApp + "echo '$OUT/tool' >run.sh", change: "bin/app", build: "[ -e $OUT/tool ] || cp bin/app $OUT/tool", line: "sh run.sh", refusal: "head runs $OUT/tool"},
	"the checkout is read after many calls": {files: shellApp + `echo "dd if=/dev/zero of=/dev/null bs=1 count=51000; $REPO/bin/app # old" >run.sh`, change: "bin/app run.sh", line: "sh run.sh", refusal: "in your checkout"},

	"a prepare hook starts one server":   {needs: "python3 setsid", files: server, change: "server.py", env: []string{"ADDRESS=$OUT/s"}, prepare: "[ -S $ADDRESS ] || setsid -f python3 server.py >/dev/null" + awaitServer, line: "python3 client.py", refusal: "head is answered at $OUT/s"},
	"the command starts one server":      {needs: "python3 setsid", files: server + `echo 'if [ -S $ADDRESS ]; then python3 client.py; else setsid -f python3 server.py >/dev/null` + awaitServer + `; fi' >run.sh`, change: "server.py", env: []string{"ADDRESS=$OUT/s"}, line: "sh run.sh", refusal: "head is answered at $OUT/s"},
	"head's server replaces base's":      {needs: "python3", files: server, change: "server.py", setup: "ADDRESS=$OUT/s; rm -f $ADDRESS; python3 server.py &:" + awaitServer, line: "python3 client.py", refusal: "$OUT/s"},
	"both start a server at one address": {needs: "python3", files: server, change: "server.py", env: []string{"ADDRESS=$OUT/s"}, setup: "python3 server.py &:" + awaitServer, line: "python3 client.py", refusal: "setup"},
	"a script starts both servers":       {needs: "python3", files: server + "echo 'python3 server.py & sleep 1' >start.sh", change: "server.py", env: []string{"ADDRESS=$OUT/s"}, setup: "sh start.sh" + awaitServer, line: "python3 client.py", refusal: "found $OUT/s in use"},
	"a server starts only once":          {needs: "python3", files: server, change: "server.py", env: []string{"ADDRESS=$OUT/s"}, setup: "[ -S $ADDRESS ] || { python3 server.py & }" + awaitServer, line: "python3 client.py", refusal: "only base's setup"},

	"each has its own server":   {needs: "python3", files: server, change: "server.py", setup: "ADDRESS=s; python3 server.py &:" + awaitServer, line: "python3 client.py"},
	"a shared environment":      {needs: "python3", files: pythonApp + "mv src/pkg .; echo 'import dep' >>bench.py", change: "pkg/core.py", after: venv + "echo 'x = 1' >$site/dep.py", line: "$REPO/.venv/bin/python bench.py"},
	"a shared node_modules":     {needs: "node", files: nodeApp + `echo 'require("dep"); require("./lib/pkg")' >bench.js`, change: "lib/pkg/index.js", after: "mkdir -p node_modules/dep; echo 1 >node_modules/dep/index.js", env: []string{"NODE_PATH=$REPO/node_modules"}, line: "node bench.js"},
	"a tool in the environment": {files: shellApp, change: "bin/app", after: `mkdir -p .venv/bin; touch .venv/pyvenv.cfg; printf '#!/bin/sh\n$1\n' >.venv/bin/run; chmod +x .venv/bin/run`, line: "$REPO/.venv/bin/run bin/app"},
	"shared data":               {files: shellApp + "echo 'cat $1/*' >>bin/app", change: "bin/app", after: "mkdir data; seq 9 >data/n", line: "bin/app $REPO/data"},
	"data that setups share":    {files: shellApp + "echo 'cat $1' >>bin/app", change: "bin/app", setup: "seq 9 >$OUT/n", line: "bin/app $OUT/n"},
	"a tool installed once":     {files: shellApp, change: "bin/app", build: `[ -e $OUT/run ] || { printf '#!/bin/sh\n$1\n' >$OUT/run; chmod +x $OUT/run; }`, line: "$OUT/run bin/app"},
	"an unused script changes":  {needs: "python3", files: pythonApp + "mv src/pkg .; echo old >release.sh; echo old >pkg/unused.py", change: "release.sh pkg/unused.py", line: "python3 bench.py", unchanged: true},
	"only the README changes":   {files: shellApp, change: "README", env: []string{"PATH=$REPO/bin:$PATH"}, line: "app", unchanged: true},
	"only unused code changes":  {needs: "python3", files: pythonApp + "echo old >src/pkg/unused.py", change: "src/pkg/unused.py", after: venv + "echo $REPO/src >$site/pkg.pth", line: "$REPO/.venv/bin/python bench.py", unchanged: true},
}

func TestEachRevisionRunsItsOwnCodeOrIsRefused(t *testing.T) {
	for name, p := range projects {
		t.Run(name, p.expect)
	}
}

func TestWithoutTracingNoSharedCodePasses(t *testing.T) {
	command.ForbidTracing(t)
	for name, refusal := range map[string]string{
		"PATH leads into the checkout": "", "PATH leads to an older copy": "", "an editable install": "", "NODE_PATH": "",
		"an installed package": "", "an unused script changes": "", "head's server replaces base's": "both sides' servers listen", "a changed wrapper runs an older build": "cannot see",
		"a shared environment": "", "shared data": "", "each has its own server": "",
		"a wrapper runs an older copy": "cannot see", "both builds copy to one place": "cannot see",
		"both start a server at one address": "setup", "a script starts both servers": "only base's setup",
	} {
		p := projects[name]
		p.refusal = refusal
		t.Run(name, p.expect)
	}
}

func TestTheOpeningSaysThatTheRevisionsPrintDifferentThings(t *testing.T) {
	for script, want := range map[string]bool{"echo old": true, "echo old; date +%N": false, "pwd # old": false} {
		set, err := project{files: "echo '" + script + "' >run.sh", change: "run.sh", line: "sh run.sh"}.measure(t)
		if err != nil {
			t.Fatal(err)
		}
		a, err := assess.New(set, assess.Options{})
		if err != nil {
			t.Fatal(err)
		}
		if got := a.Scorecard.Finding; strings.Contains(got, "print different output") != want {
			t.Errorf("%s: %s", script, got)
		}
	}
}
