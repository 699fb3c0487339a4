package process_test

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/perfnb/perfnb/internal/testenv"
	"github.com/perfnb/perfnb/runners/process"
)

func sh(script string) process.Command {
	return process.Command{Args: []string{"sh", "-c", script}}
}

// tree prints the ids of a child, a grandchild, and a grandchild that `timeout`
// has moved to another process group.
const tree = `sleep 60 & timeout 60 sh -c "echo $$ $! \$\$; exec sleep 60" & wait`

type runner func(context.Context, process.Command) (process.Usage, error)

// eachWay runs a test on Run and on Measure, which start a process differently.
func eachWay(t *testing.T, test func(*testing.T, runner)) {
	t.Run("Run", func(t *testing.T) { test(t, process.Run) })
	t.Run("Measure", func(t *testing.T) {
		test(t, func(ctx context.Context, cmd process.Command) (process.Usage, error) {
			return process.Measure(ctx, cmd, true)
		})
	})
}

func (run runner) output(ctx context.Context, cmd process.Command) ([]byte, error) {
	var out bytes.Buffer
	cmd.Stdout = &out
	_, err := run(ctx, cmd)
	return out.Bytes(), err
}

func readIDs(t *testing.T, r io.Reader) []string {
	t.Helper()
	line, err := bufio.NewReader(r).ReadString('\n')
	if err != nil {
		t.Fatal(err)
	}
	return strings.Fields(line)
}

func alive(id string) bool {
	pid, _ := strconv.Atoi(id)
	stat, _ := os.ReadFile("/proc/" + id + "/stat")
	return syscall.Kill(pid, 0) == nil && !bytes.Contains(stat, []byte(") Z "))
}

func expectGone(t *testing.T, ids []string) {
	t.Helper()
	for deadline := time.Now().Add(20 * time.Second); slices.ContainsFunc(ids, alive); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("some of %v are still running", ids)
		}
	}
}

func TestInputFolderAndEnvironmentReachTheChild(t *testing.T) {
	eachWay(t, func(t *testing.T, run runner) {
		cmd := sh(`cat; pwd; echo $A; echo hidden >&2`)
		cmd.Dir, cmd.Env, cmd.Stdin = "/usr", []string{"A=1", "A=2"}, strings.NewReader("in\n")
		out, err := run.output(t.Context(), cmd)
		if err != nil || string(out) != "in\n/usr\n2\n" {
			t.Errorf("got %q, %v", out, err)
		}
	})
}

func TestLongOutputArrivesWhole(t *testing.T) {
	out, err := process.Output(t.Context(), sh("head -c 3000000 /dev/zero"))
	if err != nil || len(out) != 3000000 {
		t.Errorf("got %d bytes, %v", len(out), err)
	}
}

func TestAFailureCarriesTheEndOfTheOutput(t *testing.T) {
	eachWay(t, func(t *testing.T, run runner) {
		for script, want := range map[string]string{
			"seq 100000; echo why >&2; exit 3": "100000\nwhy",
			"exit 3":                           "sh exited with status 3",
			"kill -s SEGV $$":                  "signal 11",
		} {
			_, err := run(t.Context(), sh(script))
			var failed *process.Error
			if !errors.As(err, &failed) || !strings.Contains(err.Error(), want) || len(err.Error()) > 1000 {
				t.Errorf("%s: got %v, want %q", script, err, want)
			}
		}
		if _, err := run(t.Context(), process.Command{Args: []string{"no-such-program"}}); !errors.Is(err, exec.ErrNotFound) {
			t.Errorf("a missing program gave %v", err)
		}
	})
}

func TestAHangTimesOut(t *testing.T) {
	eachWay(t, func(t *testing.T, run runner) {
		cmd := sh("sleep 60")
		cmd.Timeout = 50 * time.Millisecond
		if _, err := run(t.Context(), cmd); err == nil || !strings.Contains(err.Error(), "timed out after 50ms") {
			t.Errorf("got %v", err)
		}
	})
}

func TestCancellingKillsTheWholeTree(t *testing.T) {
	eachWay(t, func(t *testing.T, run runner) {
		testenv.Need(t, "timeout")
		ctx, cancel := context.WithCancel(t.Context())
		r, w := io.Pipe()
		done := make(chan error)
		go func() {
			cmd := sh(tree)
			cmd.Stdout = w
			_, err := run(ctx, cmd)
			done <- err
		}()
		ids := readIDs(t, r)
		cancel()
		if err := <-done; !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
		expectGone(t, ids)
	})
}

func TestTheTreeDiesWhenTheCallerIsKilled(t *testing.T) {
	eachWay(t, func(t *testing.T, run runner) {
		if os.Getenv("BE_THE_CALLER") != "" {
			cmd := sh(tree)
			cmd.Stdout = os.Stdout
			_, err := run(t.Context(), cmd)
			t.Fatal(err)
		}
		testenv.Need(t, "timeout")
		caller := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
		caller.Env = append(os.Environ(), "BE_THE_CALLER=1")
		out, _ := caller.StdoutPipe()
		if err := caller.Start(); err != nil {
			t.Fatal(err)
		}
		ids := readIDs(t, out)
		_ = caller.Process.Kill()
		_ = caller.Wait()
		expectGone(t, ids)
	})
}

func TestStragglersAreKilledUnlessTheyMayLinger(t *testing.T) {
	eachWay(t, func(t *testing.T, run runner) {
		cmd := sh("sleep 60 & echo $!")
		out, err := run.output(t.Context(), cmd)
		if err != nil {
			t.Fatal(err)
		}
		expectGone(t, strings.Fields(string(out)))

		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		cmd.Linger = true
		out, err = run.output(ctx, cmd)
		if id := strings.TrimSpace(string(out)); err != nil || !alive(id) {
			t.Fatalf("process %s did not linger: %v", id, err)
		}
		cancel()
		expectGone(t, strings.Fields(string(out)))
	})
}

func TestPinningConfinesTheChild(t *testing.T) {
	eachWay(t, func(t *testing.T, run runner) {
		if runtime.GOOS != "linux" {
			t.Skip("pinning needs Linux")
		}
		allowed := func(ctx context.Context) string {
			out, err := run.output(ctx, sh("grep Cpus_allowed_list /proc/self/status | cut -f 2"))
			if err != nil {
				t.Fatal(err)
			}
			return strings.TrimSpace(string(out))
		}
		all := allowed(t.Context())
		last := all[strings.LastIndexAny(all, ",-")+1:]
		cpu, _ := strconv.Atoi(last)
		if got := allowed(process.Pin(t.Context(), []int{cpu})); got != last {
			t.Errorf("pinned to %s, but allowed %s", last, got)
		}
		if got := allowed(t.Context()); got != all {
			t.Errorf("the next process was allowed %s, want %s", got, all)
		}
		if _, err := run(process.Pin(t.Context(), []int{cpu, 1023}), sh("true")); err == nil {
			t.Error("pinning to a CPU that does not exist succeeded")
		}
	})
}

func TestSplit(t *testing.T) {
	t.Setenv("TWO", "x y")
	got, err := process.Split(`a 'b c' "$TWO" $TWO d\ e '' -Xlog:gc* {n}`)
	if want := []string{"a", "b c", "x y", "x", "y", "d e", "", "-Xlog:gc*", "{n}"}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v", got, err)
	}
	for _, line := range []string{"a | b", "a > b", "a; b", "a && b", "a $(b)", "a 'b"} {
		if words, err := process.Split(line); err == nil {
			t.Errorf("%s was split into %q", line, words)
		}
	}
}
