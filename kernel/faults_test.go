package kernel_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/perfnb/perfnb/internal/store"
	"github.com/perfnb/perfnb/kernel/internal/ipynb"
)

// launch starts perfnb with a host lock of the folder's own.
func launch(t *testing.T, dir string, args ...string) (*exec.Cmd, *bytes.Buffer) {
	t.Helper()
	return launchWith(t, dir, nil, args...)
}

// launchWith is launch with further environment variables.
func launchWith(t *testing.T, dir string, env []string, args ...string) (*exec.Cmd, *bytes.Buffer) {
	t.Helper()
	var output bytes.Buffer
	cmd := exec.CommandContext(t.Context(), perfnb, args...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = dir, slices.Concat(os.Environ(), env, []string{"PERFNB_LOCK=" + filepath.Join(dir, "lock")}), &output, &output
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	return cmd, &output
}

// alone is runIn for perfnb, with a host lock of the folder's own.
func alone(t *testing.T, dir string, args ...string) ran {
	t.Helper()
	return runIn(t, dir, append([]string{"env", "PERFNB_LOCK=" + filepath.Join(dir, "lock"), perfnb}, args...)...)
}

// storedTimes returns the base's times in an experiment's first attempt, and
// fails if there is a second.
func storedTimes(t *testing.T, dir, name string) (times []float64) {
	t.Helper()
	s := store.Open(filepath.Join(dir, ".perfnb"))
	if names, _ := s.Names(); !slices.Contains(names, name) {
		return nil
	}
	set, err := s.Load(name)
	if err != nil || set.Design.Attempt != 1 {
		t.Fatalf("%s is not in its first attempt (%v)", name, err)
	}
	if series := set.Rows[0].Find("time", set.Arms[0].Name); series != nil {
		for _, p := range series.Processes {
			times = append(times, p.Values[0])
		}
	}
	return times
}

func lines(path string) int {
	data, _ := os.ReadFile(path)
	return bytes.Count(data, []byte("\n"))
}

// The measured processes are the witness: each logs its own start. A round has
// two, so once process 2n+1 has started, n rounds have finished. Resuming first runs
// each arm once, to see what it reads. Only perfnb's own variables may differ between lives.
func TestKillingARunAtTwentyRandomMomentsLosesNoFinishedRound(t *testing.T) {
	t.Parallel()
	dir, random := t.TempDir(), rand.New(rand.NewPCG(9, 20))
	// Each process stalls after 12 have started, so no life can finish the run. A
	// process can outlast the kill, so it inherits the name of its life's log.
	write(t, filepath.Join(dir, "work.sh"), `log=log-${PERFNB_LIFE:-last}; echo >>$log; while [ -n "$PERFNB_LIFE" ] && [ $(wc -l <$log) -gt 12 ]; do sleep 0.1; done`)
	const rounds = 130
	args := []string{"ab", "sh work.sh", "sh work.sh head", "--name", "e", "--warmup", "0", "--rounds", fmt.Sprint(rounds), "--resume"}
	var kept []float64
	for life := range 20 {
		log := filepath.Join(dir, fmt.Sprint("log-", life))
		cmd, output := launchWith(t, dir, []string{fmt.Sprint("PERFNB_LIFE=", life)}, args...)
		// A moment is a number of processes, which may be none, and then a delay.
		for processes, deadline := random.IntN(12), time.Now().Add(time.Minute); lines(log) < processes; time.Sleep(time.Millisecond) {
			if time.Now().After(deadline) {
				t.Fatalf("nothing is being measured: %s", output)
			}
		}
		time.Sleep(time.Duration(random.IntN(15_000)) * time.Microsecond)
		if err := cmd.Process.Kill(); err != nil || cmd.Wait() == nil {
			t.Fatalf("it was not killed (%v): %s", err, output)
		}
		finished, now := (lines(log)-3)/2, storedTimes(t, dir, "e")
		if len(now) < len(kept)+finished || !slices.Equal(now[:len(kept)], kept) {
			t.Fatalf("life %d began with %d rounds and finished %d, but %d are stored, or they have changed", life, len(kept), finished, len(now))
		}
		kept = now
	}
	if len(kept) < 20 {
		t.Fatalf("%d rounds were measured", len(kept))
	}
	alone(t, dir, args...).expect(t, 0)
	if now, ran := storedTimes(t, dir, "e"), lines(filepath.Join(dir, "log-last")); len(now) != rounds || !slices.Equal(now[:len(kept)], kept) || ran < 2*(rounds-len(kept)) {
		t.Errorf("after %d rounds, resuming ran %d processes and left %d rounds", len(kept), ran, len(now))
	}
}

// A limit on the size of files tears a write just as a full disk does, and needs
// no privilege.
func TestAFullDiskLosesNoFinishedRound(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	write(t, filepath.Join(dir, "work.sh"), "echo >>log")
	args := []string{"ab", "sh work.sh", "sh work.sh head", "--name", "e", "--warmup", "0", "--rounds", "40"}
	full := runIn(t, dir, slices.Concat([]string{"bash", "-c", `ulimit -f 16; PERFNB_LOCK=lock exec "$@"`, "-", perfnb}, args)...).expect(t, 2)
	contains(t, full.stderr, "cannot store measurements", "rounds.jsonl", "--resume")
	kept, started := storedTimes(t, dir, "e"), lines(filepath.Join(dir, "log"))
	if len(kept) == 0 || len(kept) < (started-1)/2 {
		t.Fatalf("%d processes started, and %d rounds are stored", started, len(kept))
	}
	alone(t, dir, append(args, "--resume")...).expect(t, 0)
	if now := storedTimes(t, dir, "e"); len(now) != 40 || !slices.Equal(now[:len(kept)], kept) || lines(filepath.Join(dir, "log"))-started != 2+2*(40-len(kept)) {
		t.Errorf("after %d rounds, resuming left %d", len(kept), len(now))
	}
}

func TestResumingANotebookKeepsItsFinishedExperiments(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	write(t, filepath.Join(dir, "work.sh"), `echo >>"log-$1"; while [ "$PERFNB_HOLD" = "$1" ] && [ $(wc -l <"log-$1") -gt 4 ]; do sleep 0.1; done`)
	cell := func(name string) ipynb.Cell {
		return ipynb.Code(fmt.Sprintf("%%ab 'sh work.sh %[1]s' 'sh work.sh %[1]s head' --name %[1]s --warmup 0 --rounds 4", name))
	}
	save(t, filepath.Join(dir, "n.ipynb"), cell("one"), cell("two"))
	cmd, _ := launchWith(t, dir, []string{"PERFNB_HOLD=two"}, "run", "n.ipynb")
	eventually(t, "the third round", func() bool { return lines(filepath.Join(dir, "log-two")) == 5 })
	if cmd.Process.Kill() != nil || cmd.Wait() == nil {
		t.Fatal("it was not killed")
	}
	alone(t, dir, "run", "n.ipynb", "--resume").expect(t, 0)
	// Each also runs its two arms once, to see what they read.
	if one, two := lines(filepath.Join(dir, "log-one")), lines(filepath.Join(dir, "log-two")); one != 8+2 || two != 9+2 || len(storedTimes(t, dir, "two")) != 4 {
		t.Errorf("the experiments ran %d and %d processes", one, two)
	}
}

// exclusive fails if another copy of it is running in the folder.
const exclusive = "mkdir busy && sleep 0.01 && rmdir busy"

func TestKernelsThatShareAFolderTakeTurnsAndCorruptNothing(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	write(t, filepath.Join(dir, "work.sh"), exclusive)
	save(t, filepath.Join(dir, "n.ipynb"), ipynb.Code("%ab 'sh work.sh' 'sh work.sh head' --name e --rounds 5"), ipynb.Code("%list"))
	outputs := map[*exec.Cmd]*bytes.Buffer{}
	for i := range 3 {
		cmd, output := launch(t, dir, "run", "n.ipynb", "-o", fmt.Sprint("report-", i))
		outputs[cmd] = output
	}
	for cmd, output := range outputs {
		if err := cmd.Wait(); err != nil {
			t.Errorf("%v: %s", err, output)
		}
	}
	for _, name := range []string{"e@1", "e@2", "e@3"} {
		if set, err := store.Open(filepath.Join(dir, ".perfnb")).Load(name); err != nil || set.Rounds(0) != 5 {
			t.Errorf("%s is not whole (%v)", name, err)
		}
	}
}

func TestHostsThatShareAFolderCannotWriteOneExperimentAtOnce(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	write(t, filepath.Join(dir, "work.sh"), "echo >>log; while [ ! -e go ]; do sleep 0.05; done")
	args := []string{"ab", "sh work.sh", "sh work.sh head", "--name", "e", "--warmup", "0", "--rounds", "2"}
	cmd, output := launch(t, dir, args...)
	eventually(t, "the first process", func() bool { return lines(filepath.Join(dir, "log")) > 0 })
	for _, other := range [][]string{args, {"rm", "e"}} {
		contains(t, runIn(t, dir, append([]string{"env", "PERFNB_LOCK=another-host", perfnb}, other...)...).expect(t, 2).stderr, "another perfnb is measuring e")
	}
	write(t, filepath.Join(dir, "go"), "")
	if err := cmd.Wait(); err != nil || len(storedTimes(t, dir, "e")) != 2 {
		t.Errorf("%v: %s", err, output)
	}
}

func TestTwoUsersTakeTurns(t *testing.T) {
	t.Parallel()
	if os.Getuid() != 0 {
		t.Skip("only root can run as two other users")
	}
	dir, err := os.MkdirTemp("", "perfnb-users-")
	if err != nil {
		t.Fatal(err)
	}
	defer os.RemoveAll(dir)
	// The folder is like /tmp, and the users' own files are private.
	runIn(t, dir, "sh", "-c", `chmod 1777 . && install -m 755 "$0" perfnb`, perfnb).expect(t, 0)
	outputs := map[*exec.Cmd]*strings.Builder{}
	for _, user := range []uint32{60001, 60002} {
		script := fmt.Sprintf(`umask 077; mkdir %d; cd %[1]d; exec ../perfnb ab "cd ..; $0" "cd ../.; $0" --shell --rounds 10`, user)
		cmd := exec.CommandContext(t.Context(), "sh", "-c", script, exclusive)
		cmd.Dir, cmd.Env = dir, append(os.Environ(), "PERFNB_LOCK="+filepath.Join(dir, "lock"), "TMPDIR="+dir, "HOME="+dir)
		cmd.SysProcAttr, outputs[cmd] = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: user, Gid: user}}, &strings.Builder{}
		cmd.Stderr = outputs[cmd]
		if err := cmd.Start(); err != nil {
			t.Skipf("cannot run as another user here: %v", err)
		}
	}
	for cmd, output := range outputs {
		if err := cmd.Wait(); err != nil {
			t.Errorf("%v: %s", err, output)
		}
	}
}
