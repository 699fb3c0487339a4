package kernel_test

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/perfnb/perfnb/internal/testenv"
	"github.com/perfnb/perfnb/kernel/internal/ipynb"
)

// patience bounds every wait. A first build on a loaded host is slow.
const patience = 10 * time.Minute

var (
	// scratch lasts as long as the tests do.
	scratch string
	// perfnb is the program under test, installed from a clone that is then deleted.
	perfnb string
)

func TestMain(m *testing.M) {
	if flag.Parse(); testing.Short() {
		return // every test here needs the installed program
	}
	var err error
	if scratch, err = os.MkdirTemp("", "perfnb-test-"); err == nil {
		err = install()
	}
	status := 1
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
	} else {
		status = m.Run()
	}
	races, _ := filepath.Glob(filepath.Join(scratch, "race.*"))
	for _, path := range races {
		report, _ := os.ReadFile(path)
		status = 1
		os.Stderr.Write(report)
	}
	os.RemoveAll(scratch)
	os.Exit(status)
}

func install() error {
	clone, root := filepath.Join(scratch, "clone"), testenv.Root()
	err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		name, _ := filepath.Rel(root, path)
		switch {
		case err != nil:
			return err
		case entry.IsDir() && name != "." && strings.HasPrefix(entry.Name(), "."):
			return fs.SkipDir
		case entry.IsDir():
			return os.MkdirAll(filepath.Join(clone, name), 0o755)
		case !entry.Type().IsRegular():
			return nil
		}
		data, err := os.ReadFile(path)
		return errors.Join(err, os.WriteFile(filepath.Join(clone, name), data, 0o644))
	})
	if err != nil {
		return err
	}
	build := exec.Command("go", "install", "./cmd/perfnb")
	if info, _ := debug.ReadBuildInfo(); slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		// The kernel is a process of its own, so it needs a detector of its own.
		build.Args = slices.Insert(build.Args, 2, "-race")
		os.Setenv("GORACE", "atexit_sleep_ms=0 log_path="+filepath.Join(scratch, "race"))
	}
	build.Dir, build.Env = clone, append(os.Environ(), "GOBIN="+scratch)
	if out, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("go install: %w\n%s", err, out)
	}
	perfnb = filepath.Join(scratch, "perfnb")
	// Jupyter's programs are to find this kernel and nothing of the user's, and
	// these experiments need not wait for those of other tests.
	for _, name := range []string{"JUPYTER_DATA_DIR", "JUPYTER_CONFIG_DIR", "JUPYTER_RUNTIME_DIR", "PERFNB_LOCK"} {
		os.Setenv(name, filepath.Join(scratch, name))
	}
	if out, err := exec.Command(perfnb, "install").CombinedOutput(); err != nil {
		return fmt.Errorf("perfnb install: %w\n%s", err, out)
	}
	return os.RemoveAll(clone)
}

// ran is what a program did.
type ran struct {
	stdout, stderr string
	status         int
}

func runIn(t *testing.T, dir string, args ...string) ran {
	t.Helper()
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(t.Context(), args[0], args[1:]...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = dir, &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		t.Fatal(err)
	}
	return ran{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

func (r ran) expect(t *testing.T, statuses ...int) ran {
	t.Helper()
	if !slices.Contains(statuses, r.status) {
		t.Fatalf("exit status %d, want %v\n%s\n%s", r.status, statuses, r.stdout, r.stderr)
	}
	return r
}

func contains(t *testing.T, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			t.Errorf("%q is not in:\n%.4000s", want, text)
		}
	}
}

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644)); err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func save(t *testing.T, path string, cells ...ipynb.Cell) {
	t.Helper()
	data, err := ipynb.New(cells...).Marshal()
	if err != nil {
		t.Fatal(err)
	}
	write(t, path, string(data))
}

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !done(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting for ", what)
		}
	}
}

// living maps each process that has not ended to its parent and its name.
func living(t *testing.T) map[string][2]string {
	t.Helper()
	table := map[string][2]string{}
	for line := range strings.Lines(runIn(t, "", testenv.Need(t, "ps"), "-A", "-o", "pid=,ppid=,stat=,comm=").stdout) {
		if f := strings.Fields(line); len(f) >= 4 && !strings.HasPrefix(f[2], "Z") {
			table[f[0]] = [2]string{f[1], filepath.Base(f[3])}
		}
	}
	return table
}

// descendants maps the ids of the processes beneath one to their names.
func descendants(t *testing.T, pid int) map[string]string {
	t.Helper()
	table, found := living(t), map[string]string{}
	for id, process := range table {
		for above := process[0]; above != "" && above != "0"; above = table[above][0] {
			if above == fmt.Sprint(pid) {
				found[id] = process[1]
			}
		}
	}
	return found
}

// expectGone waits for processes that would otherwise run for an hour to end.
func expectGone(t *testing.T, processes map[string]string) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); len(processes) > 0; time.Sleep(20 * time.Millisecond) {
		table := living(t)
		for id := range processes {
			if _, alive := table[id]; !alive {
				delete(processes, id)
			}
		}
		if time.Now().After(deadline) {
			t.Fatalf("still running: %v", processes)
		}
	}
}

// python returns an interpreter that has Jupyter's packages.
func python(t *testing.T) string {
	t.Helper()
	path := testenv.Need(t, "python3")
	if exec.Command(path, "-c", "import jupyter_kernel_test, nbclient, nbformat").Run() != nil {
		testenv.Missing(t, "jupyter_kernel_test, nbclient or nbformat")
	}
	return path
}

// validate checks notebooks against nbformat's schema. It would repair missing
// and repeated ids with a warning, so warnings are errors.
func validate(t *testing.T, paths ...string) {
	t.Helper()
	script := "import json, sys, warnings, nbformat\nwarnings.simplefilter('error')\n" +
		"for path in sys.argv[1:]:\n  with open(path, encoding='utf-8') as file: nbformat.validate(json.load(file))"
	runIn(t, "", append([]string{python(t), "-c", script}, paths...)...).expect(t, 0)
}
