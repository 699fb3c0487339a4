package kernel_test

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/perfnb/perfnb/internal/store"
	"github.com/perfnb/perfnb/kernel/internal/ipynb"
	"github.com/perfnb/perfnb/kernel/internal/jupyter"
)

// stallScript is a benchmark that finishes some rounds and then hangs, with a
// grandchild, both deaf to interrupts.
const stallScript = `echo >>count
[ "$(wc -l <count)" -lt 12 ] && exit
trap '' INT TERM
sleep 3600 &
touch stalled
wait
`

// stallCells measure that script, from Go and from a magic.
var stallCells = map[string]string{
	"go": `%%
arms := []command.Command{{Line: "sh stall.sh a"}, {Line: "sh stall.sh b"}}
nb.Verify(runners.Experiment{Name: "stall", Rounds: 100, Harness: command.Harness{Commands: arms}})`,
	"magic": `%ab --name stall --rounds 100 'sh stall.sh a' 'sh stall.sh b'`,
}

func stallFolder(t *testing.T) string {
	dir := t.TempDir()
	write(t, filepath.Join(dir, "stall.sh"), stallScript)
	return dir
}

func expectRoundsKept(t *testing.T, dir string) {
	t.Helper()
	set, err := store.Open(filepath.Join(dir, ".perfnb")).Load("stall")
	if err != nil || len(set.Rows) == 0 {
		t.Fatalf("no finished round was kept: %v", err)
	}
}

// sleepers returns the processes beneath one that would sleep for an hour.
func sleepers(t *testing.T, pid int) map[string]string {
	t.Helper()
	var found map[string]string
	eventually(t, "sleep to start", func() bool {
		found = descendants(t, pid)
		maps.DeleteFunc(found, func(_, name string) bool { return name != "sleep" })
		return len(found) > 0
	})
	return found
}

func TestAnInterruptEndsTheTreeAndKeepsFinishedRounds(t *testing.T) {
	for name, cell := range stallCells {
		t.Run(name, func(t *testing.T) {
			n := open(t, stallFolder(t))
			running, queued := n.submit(cell), n.submit("!touch ran")
			n.awaitFile("stalled")
			tree := sleepers(t, n.process.Pid)
			n.interrupt()
			answers := n.awaitAll(running, queued)
			contains(t, answers[0].Value, "interrupted; finished rounds are kept")
			if _, err := os.Stat(filepath.Join(n.dir, "ran")); err == nil || answers[1].Status != "aborted" {
				t.Errorf("the queued cell was not abandoned: %s", answers[1].content)
			}
			expectGone(t, tree)
			expectRoundsKept(t, n.dir)
		})
	}
}

func TestASignalInterruptsACellThatIgnoresItAndKeepsDeclarations(t *testing.T) {
	t.Parallel()
	n := open(t, t.TempDir())
	const deaf = `trap '' INT; sleep 3600 & wait`
	for _, cell := range []string{"!" + deaf, `func kept() string { return "still here" }
%%
signal.Ignore(os.Interrupt)
child := exec.Command("sh", "-c", "` + deaf + `")
child.Stdout, child.SysProcAttr = os.Stdout, &syscall.SysProcAttr{Setsid: true}
child.Run()
time.Sleep(time.Hour)`} {
		running := n.submit(cell)
		tree := sleepers(t, n.process.Pid)
		if err := n.process.Signal(os.Interrupt); err != nil {
			t.Fatal(err)
		}
		contains(t, n.await(running).Value, "interrupted")
		expectGone(t, tree)
	}
	contains(t, n.run("%%\nfmt.Println(kept())").printed, "still here")
}

func TestKillingTheKernelLeavesNoProcess(t *testing.T) {
	n := open(t, stallFolder(t))
	n.run("!sleep 3600 &")
	n.submit(stallCells["go"])
	n.awaitFile("stalled")
	tree := descendants(t, n.process.Pid)
	contains(t, strings.Join(slices.Collect(maps.Values(tree)), " ")+" ", "gonb ", "gonb_", "sh ")
	if err := n.process.Kill(); err != nil {
		t.Fatal(err)
	}
	expectGone(t, tree)
	expectRoundsKept(t, n.dir)
}

func TestShutdownEndsARunningCellAndRemovesTemporaryFiles(t *testing.T) {
	t.Parallel()
	n := open(t, t.TempDir())
	n.submit("%%\nexec.Command(\"sleep\", \"3600\").Run()")
	sleepers(t, n.process.Pid)
	tree := descendants(t, n.process.Pid)
	request := jupyter.NewMessage(nil, "shutdown_request", map[string]bool{"restart": true})
	if err := n.SendControl(request); err != nil {
		t.Fatal(err)
	}
	for m := range n.Replies {
		if m.Parent.ID == request.Header.ID {
			contains(t, string(m.Content), `"restart":true`)
			break
		}
	}
	<-n.exited
	expectGone(t, tree)
	for _, pattern := range []string{"perfnb-*", "gonb_*"} {
		if left, _ := filepath.Glob(filepath.Join(filepath.Dir(n.connection.IP), pattern)); len(left) > 0 {
			t.Errorf("left behind: %v", left)
		}
	}
}

func TestCtrlCStopsAHeadlessRunAndSavesIt(t *testing.T) {
	dir := stallFolder(t)
	save(t, filepath.Join(dir, "long.ipynb"), ipynb.Code("!echo first"), ipynb.Code(stallCells["go"]))
	var stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), perfnb, "run", "long.ipynb")
	cmd.Dir, cmd.Stderr = dir, &stderr
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	sleepers(t, cmd.Process.Pid)
	tree := descendants(t, cmd.Process.Pid)
	_ = cmd.Process.Signal(os.Interrupt)
	if _ = cmd.Wait(); cmd.ProcessState.ExitCode() != 2 {
		t.Errorf("it ended with %v", cmd.ProcessState)
	}
	contains(t, stderr.String(), "cell 2", "finished rounds are kept", "with --resume")
	expectGone(t, tree)
	expectRoundsKept(t, dir)
	contains(t, read(t, filepath.Join(dir, "long-report", "report.json")), `"verdict": null`, "interrupted")
}
