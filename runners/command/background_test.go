package command_test

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/perfnb/perfnb/analysis/verdict"
	"github.com/perfnb/perfnb/runners"
	"github.com/perfnb/perfnb/runners/command"
)

func needLinux(t *testing.T) {
	t.Helper()
	if need(t, "bash setsid"); runtime.GOOS != "linux" {
		t.Skip("finding a daemon needs Linux")
	}
}

func TestWorkThatACommandLeavesRunningIsTimed(t *testing.T) {
	needLinux(t)
	for _, line := range []string{"sleep 0.2 &", "setsid -f sleep 0.2"} {
		readings, err := mustBuild(t, command.Harness{Commands: lines(line), Shell: true}).Measure(t.Context(), 0, 0)
		if err != nil || readings[0].Values[0] < 0.2 {
			t.Errorf("%s gave %v, %v", line, readings, err)
		}
	}
	_, err := mustBuild(t, command.Harness{Commands: lines("sleep 600 &"), Shell: true}).Measure(t.Context(), 0, 0)
	if !strings.Contains(fmt.Sprint(err), "left sleep running") {
		t.Errorf("got %v", err)
	}
}

func TestABackgroundProcessOfAHookMustNotDie(t *testing.T) {
	needLinux(t)
	for _, c := range []struct{ setup, prepare, want string }{
		{setup: "sh -c 'exit 3' & sleep 60 & sleep 0.2", want: "has died"},
		{setup: "sh -c 'until [ -e go ]; do sleep 0.01; done; exit 3' &", prepare: "touch go; sleep 0.2", want: "has died: sh exited with status 3"},
		{prepare: "no-such-server & sleep 0.2", want: "has died"},
		{setup: "true & true & wait; cat <(echo 1); sleep 60 & kill $!; sleep 0.1", want: "<nil>"},
		{setup: "set -u; true 2>&1; true & wait $!; sleep 0.01 &", prepare: "sleep 0.1", want: "<nil>"},
	} {
		t.Chdir(t.TempDir())
		h := command.Harness{Commands: []command.Command{{Line: "true", Prepare: c.prepare}}, Setup: c.setup}
		if _, err := runners.Run(t.Context(), runners.Experiment{Name: "e", Harness: h, Rounds: 1}, runners.Options{}); !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}

func TestADaemonEndsWhenPerfnbIsKilled(t *testing.T) {
	needLinux(t)
	const daemon = `setsid -f sh -c 'echo $$ >>ids; exec sleep 600' >/dev/null 2>&1`
	if os.Getenv("BE_THE_CALLER") != "" {
		// Until it has left the hook's group, it would end with the hook.
		prepare := daemon + `; until [ "$(wc -l <ids)" = 2 ]; do sleep 0.01; done`
		h := command.Harness{Setup: daemon, Commands: []command.Command{{Prepare: prepare, Line: daemon + "; sleep 600"}}, Shell: true}
		_, err := runners.Run(t.Context(), runners.Experiment{Name: "e", Harness: h}, runners.Options{})
		t.Fatal(err)
	}
	self, _ := os.Executable()
	t.Chdir(t.TempDir())
	caller := exec.Command(self, "-test.run=^"+t.Name()+"$")
	caller.Env = append(os.Environ(), "BE_THE_CALLER=1", "TMPDIR="+t.TempDir())
	if err := caller.Start(); err != nil {
		t.Fatal(err)
	}
	await := func(done func() bool) bool {
		for deadline := time.Now().Add(time.Minute); !done() && time.Now().Before(deadline); {
			time.Sleep(10 * time.Millisecond)
		}
		return done()
	}
	var ids []string
	if !await(func() bool { text, _ := os.ReadFile("ids"); ids = strings.Fields(string(text)); return len(ids) == 3 }) {
		t.Errorf("only %v started", ids)
	}
	_ = caller.Process.Kill()
	_ = caller.Wait()
	for _, id := range ids {
		if !await(func() bool {
			stat, err := os.ReadFile("/proc/" + id + "/stat")
			return err != nil || strings.Contains(string(stat), ") Z")
		}) {
			pid, _ := strconv.Atoi(id)
			_ = syscall.Kill(pid, syscall.SIGKILL)
			t.Errorf("process %s was still running", id)
		}
	}
}

func TestAServerIsNotTracedWhileItIsTimed(t *testing.T) {
	needLinux(t)
	t.Chdir(t.TempDir())
	h := command.Harness{Setup: "sleep 600 & server=$!", Commands: lines("grep TracerPid /proc/$server/status /proc/self/status -h | grep -cw 0 >>log || true"), Shell: true, Warmup: 1}
	if _, err := runners.Run(t.Context(), runners.Experiment{Name: "e", Harness: h, Rounds: 2}, runners.Options{}); err != nil {
		t.Fatal(err)
	}
	expectLog(t, "0 2 2")
}

func TestACheckThatHangsTimesOut(t *testing.T) {
	h := command.Harness{Commands: lines("true", "true"), Timeout: time.Second}
	_, err := runners.Run(t.Context(), runners.Experiment{Name: "e", Harness: h, Hypotheses: []verdict.Hypothesis{verdict.Check("H1", "sleep 600")}}, runners.Options{})
	if !strings.Contains(fmt.Sprint(err), "check H1 did not finish") {
		t.Errorf("got %v", err)
	}
}
