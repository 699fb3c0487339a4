package process

import (
	"bytes"
	"errors"
	"os"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

// dd touches one block of the size that it is given.
func dd(megabytes int) Command {
	return Command{Args: []string{"dd", "if=/dev/zero", "of=/dev/null", "count=1", "bs=" + strconv.Itoa(megabytes<<20)}}
}

func TestPeakMemoryIsTheChildsOwn(t *testing.T) {
	ballast := bytes.Repeat([]byte{1}, 100<<20)
	defer runtime.KeepAlive(ballast)
	usage, err := Measure(t.Context(), dd(30), false)
	t.Logf("%+v", usage)
	if err != nil || usage.PeakMemory < 30<<20 || usage.PeakMemory > 40<<20 {
		t.Errorf("a child that touches 30 MiB read %+v, %v", usage, err)
	}
	if usage, err := Run(t.Context(), dd(30)); err != nil || usage.PeakMemory != 0 || usage.MemoryFloor < 100<<20 {
		t.Errorf("Run should admit that our own peak hides the child's, but read %+v, %v", usage, err)
	}
}

func TestCountersCoverEachCommandAlone(t *testing.T) {
	// Every host can count page faults, by the same means as hardware events.
	faults := event{"page-faults", unix.PERF_TYPE_SOFTWARE, unix.PERF_COUNT_SW_PAGE_FAULTS}
	fd, err := faults.open(0)
	if err != nil {
		t.Skip("perf_event_open is not allowed here:", err)
	}
	unix.Close(fd)
	defer func(before func() []event) { hostEvents = before }(hostEvents)
	hostEvents = func() []event { return []event{faults} }
	count := func(script string) float64 {
		usage, err := Measure(t.Context(), Command{Args: []string{"sh", "-c", script}}, true)
		if err != nil {
			t.Fatal(err)
		}
		return usage.Counters[faults.name]
	}
	many, one := count("for i in $(seq 30); do env; done"), count("exec env")
	if one == 0 || many < 8*one {
		t.Errorf("30 grandchildren had %v faults, and the one process after them %v", many, one)
	}
}

func TestMeasureFollowsOurFolder(t *testing.T) {
	if _, err := Measure(t.Context(), Command{Args: []string{"true"}}, false); err != nil {
		t.Fatal(err)
	}
	t.Chdir(t.TempDir())
	if _, err := Measure(t.Context(), Command{Args: []string{"touch", "here"}}, false); err != nil {
		t.Fatal(err)
	}
	if _, err := os.Stat("here"); err != nil {
		t.Error(err)
	}
}

func TestTheHelperLeavesNoTraceInTheCommand(t *testing.T) {
	describe := func(run func(Command) (Usage, error)) string {
		var out bytes.Buffer
		script := `ulimit -Sn; ls /proc/$$/fd; env | grep ^GO; printf '[%s]' "$@"`
		// A shell blocks its signals while it forks, so grep must report its own.
		for _, args := range [][]string{{"sh", "-c", script, "sh", "", "a b"}, {"grep", "-E", "^Sig(Blk|Ign)", "/proc/self/status"}} {
			if _, err := run(Command{Args: args, Stdout: &out}); err != nil {
				t.Fatal(err)
			}
		}
		return out.String()
	}
	direct := describe(func(c Command) (Usage, error) { return Run(t.Context(), c) })
	helped := describe(func(c Command) (Usage, error) { return Measure(t.Context(), c, true) })
	if direct != helped {
		t.Errorf("started directly:\n%s\nstarted by the helper:\n%s", direct, helped)
	}
	for _, cmd := range []Command{{Args: []string{"./missing"}}, {Args: []string{"true"}, Dir: "missing"}} {
		if _, err := Measure(t.Context(), cmd, false); !errors.Is(err, os.ErrNotExist) {
			t.Errorf("%+v gave %v", cmd, err)
		}
	}
}

func TestMeasureTakesArgumentsLongerThanASocketHolds(t *testing.T) {
	var out strings.Builder
	args := []string{"sh", "-c", `printf %s "$@" | wc -c`, "sh"}
	for range 8 {
		args = append(args, strings.Repeat("x", 100_000))
	}
	if _, err := Measure(t.Context(), Command{Args: args, Stdout: &out}, false); err != nil || strings.TrimSpace(out.String()) != "800000" {
		t.Errorf("the command counted %q bytes: %v", out.String(), err)
	}
}
