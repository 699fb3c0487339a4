package gctrace

import (
	"bufio"
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/perfnb/perfnb/internal/testenv"
	"github.com/perfnb/perfnb/runners"
	"github.com/perfnb/perfnb/runners/internal/jvmtool"
	"github.com/perfnb/perfnb/runners/jvm"
	"github.com/perfnb/perfnb/runners/process"
)

// privateTemp gives the test a temporary folder with an awkward name, and checks
// that no dump is left in it.
func privateTemp(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "a b,c")
	must(0, os.Mkdir(dir, 0o700))
	t.Setenv("TMPDIR", dir)
	t.Cleanup(func() {
		if left, _ := filepath.Glob(filepath.Join(dir, "perfnb-heap-*")); len(left) > 0 {
			t.Errorf("%v was left behind", left)
		}
	})
}

// start runs a command that prints its process id when it is ready, until the test ends.
func start(t *testing.T, args ...string) int {
	reader, writer := io.Pipe()
	ctx, stop := context.WithCancel(t.Context())
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		_, err := process.Run(ctx, process.Command{Args: args, Stdout: writer})
		writer.CloseWithError(err)
	}()
	t.Cleanup(func() { stop(); <-ended })
	line := must(bufio.NewReader(reader).ReadString('\n'))
	go io.Copy(io.Discard, reader) //nolint:errcheck // It ends with the process.
	return must(strconv.Atoi(strings.TrimSpace(line)))
}

func TestARunningJVMIsSampledAndLeftRunning(t *testing.T) {
	pid := start(t, findJDK(t).Tool("java"), "-cp", compileFixture(t, "Heaps.java"), "Heaps", "list", "5000", "600000")
	privateTemp(t)
	s := must(Attach(t.Context(), Sampling{Snapshots: 2, Every: time.Millisecond}, pid)).Summary()
	if len(s.Snapshots) != 2 || s.Culprits[0].Class != "Heaps$Node" || s.Live >= s.Objects || syscall.Kill(pid, 0) != nil {
		t.Errorf("%d snapshots, culprit %+v", len(s.Snapshots), s.Culprits[0])
	}
}

func TestAProcessThatJcmdWouldKillIsRefused(t *testing.T) {
	java, classes := findJDK(t).Tool("java"), compileFixture(t, "Heaps.java")
	for _, pid := range []int{
		start(t, "sh", "-c", "echo $$; exec sleep 600"),
		start(t, java, "-Xrs", "-XX:-UsePerfData", "-cp", classes, "Heaps", "list", "1", "600000"),
	} {
		if _, err := Attach(t.Context(), Sampling{}, pid); err == nil || syscall.Kill(pid, 0) != nil {
			t.Errorf("attaching gave %v, and the process must still run", err)
		}
	}
}

func TestAJVMStartedByAScriptIsSampled(t *testing.T) {
	java, classes := findJDK(t).Tool("java"), compileFixture(t, "Heaps.java")
	privateTemp(t)
	sampling := Sampling{Every: 300 * time.Millisecond, Snapshots: 4, Stop: true}
	s := must(Command(t.Context(), sampling, "sh", "-c", `"$@"; exit 3`, "sh", java, "-cp", classes, "Heaps", "list", "5000", "600000")).Summary()
	if len(s.Snapshots) != 4 || s.Depth < 5000 || s.Culprits[0].Class != "Heaps$Node" {
		t.Errorf("%d snapshots, culprit %+v", len(s.Snapshots), s.Culprits[0])
	}
	if len(s.Warnings) != 1 || s.Warnings[0].Message != "sh exited with status 3." {
		t.Errorf("warnings %+v", s.Warnings)
	}
}

func TestACommandWithoutSnapshotsIsExplained(t *testing.T) {
	java := findJDK(t).Tool("java")
	_, err := Command(t.Context(), Sampling{}, "true")
	wantError(t, err, "started no JVM")
	_, err = Command(t.Context(), Sampling{Every: time.Hour}, java, "-version")
	wantError(t, err, "ended before its first snapshot")
	_, err = Command(t.Context(), Sampling{Snapshots: -1}, java)
	wantError(t, err, "at least 1 snapshot")
	_, err = Programs(t.Context(), Sampling{}, "javac", "eclipse")
	wantError(t, err, `"eclipse"`, "jython")
}

func TestABundledProgramIsSampled(t *testing.T) {
	findJDK(t)
	testenv.Need(t, "mvn")
	s := must(Programs(t.Context(), Sampling{Snapshots: 2}, "javac"))[0].Summary()
	if len(s.Snapshots) != 2 || s.Live < 10_000 || s.Options.Shortcuts.Length != 100 || s.Shortcuts.Depth > s.Depth || s.Warnings != nil {
		t.Errorf("%d snapshots, %d live objects, shortcuts %+v, warnings %v", len(s.Snapshots), s.Live, s.Shortcuts, s.Warnings)
	}
}

func TestTheJavaSourcesCompileWithoutWarnings(t *testing.T) {
	jdk := findJDK(t)
	testenv.Need(t, "mvn")
	folders := map[string][]string{"agent": nil, "pause": nil}
	for _, p := range programs {
		folders["programs/"+p.name] = must(jvmtool.Resolve(t.Context(), nil, p.artifacts...))
	}
	for folder, jars := range folders {
		// Others' jars have manifests that name missing files, and annotations
		// whose classes are not shipped.
		flags := []string{"-Xlint:all,-path,-classfile", "-Werror"}
		if folder == "agent" {
			flags = append(flags, agentRelease)
		}
		if err := compile(t.Context(), jdk, folder, t.TempDir(), jars, flags...); err != nil {
			t.Errorf("%s: %v", folder, err)
		}
	}
}

func TestPausesAreReadFromEachJDKsLog(t *testing.T) {
	findJDK(t)
	for _, jdk := range jvm.All(t.Context()) {
		if jdk.Major < 17 {
			continue
		}
		workspace := runners.Workspace{Dir: t.TempDir(), Effort: runners.Quick, Say: func(string) {}}
		suite := must(Pauses{Nodes: 100_000, Threads: 2, JDK: jdk.Home}.Build(t.Context(), workspace))
		for i := range 2 {
			readings := must(suite.Measure(t.Context(), i, i))
			pauses, marks := readings[0].Values, readings[1].Values
			if len(pauses) != 3 || slices.Min(marks) <= 0 || marks[0] > pauses[0] {
				t.Errorf("%v: pauses %v, marking %v", jdk, pauses, marks)
			}
		}
	}
}

func TestOnlyRequestedCollectionsAreRead(t *testing.T) {
	const log = "GC(0) Marking Phase 9,000ms\nGC(0) Pause Full (Ergonomics) 9M->8M(99M) 19,000ms\n" +
		"GC(1) Marking Phase 1,500ms\nGC(1) Pause Full (System.gc()) 9M->8M(99M) 4,250ms\n" +
		"GC(2) Marking Phase 1,250ms\nGC(2) Pause Full (System.gc()) 8M->8M(99M) 3,125ms\n"
	readings := must(pauseReadings(log, 1))
	if readings[0].Warmup[0] != 4.25 || readings[0].Values[0] != 3.125 || readings[1].Values[0] != 1.25 {
		t.Errorf("%+v", readings)
	}
	_, err := pauseReadings("", 1)
	wantError(t, err, "0 full collections")
}
