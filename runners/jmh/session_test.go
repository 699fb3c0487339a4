package jmh

import (
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/perfnb/perfnb/runners"
)

// Each fork of witness notes the process that started it, and whether JMH's
// compiler hints reached it. Without them every benchmark could be optimised away.
var witness = fstest.MapFS{"Witness.java": {Data: []byte(`package zoo;
	import java.nio.file.*;
	import org.openjdk.jmh.annotations.*;
	@State(Scope.Benchmark) @BenchmarkMode(Mode.SingleShotTime)
	public class Witness {
		@Setup public void note() throws Exception {
			boolean hinted = false;
			for (String flag : java.lang.management.ManagementFactory.getRuntimeMXBean().getInputArguments()) {
				hinted |= flag.startsWith("-XX:CompileCommandFile=") && Files.readString(Path.of(flag.split("=", 2)[1])).contains("Blackhole");
			}
			Files.writeString(Path.of("host"), ProcessHandle.current().parent().get().pid() + " " + hinted);
		}
		@Benchmark public void calm() { System.err.println("calm was here"); }
		@Benchmark public void litter() throws Exception {
			Files.writeString(Path.of("litter"), "" + new ProcessBuilder("sleep", "600").start().pid());
		}
		@Benchmark public void failing() { throw new IllegalStateException("no such luck"); }
		@Benchmark public void stuck() throws Exception { Thread.sleep(600_000); }
	}`)}}

// running reports whether a process exists and is no zombie.
func running(pid string) bool {
	stat, err := os.ReadFile(filepath.Join("/proc", pid, "stat"))
	return err == nil && !strings.Contains(string(stat), ") Z ")
}

func TestAnArmKeepsItsHostBetweenForks(t *testing.T) {
	needJava(t)
	if runtime.GOOS != "linux" {
		t.Skip("hosts stay only on Linux")
	}
	dir := t.TempDir()
	suite := mustBuild(t, Harness{Sources: witness, Arms: []Arm{{Dir: dir}, {Dir: dir}}})
	noted := func(file string) string {
		t.Helper()
		text, err := os.ReadFile(filepath.Join(dir, file))
		if err != nil {
			t.Fatal(err)
		}
		return string(text)
	}
	hostOf := func(row string, arm int) string {
		t.Helper()
		fork(t, suite, "zoo.Witness."+row, arm)
		pid, hinted, _ := strings.Cut(noted("host"), " ")
		if _, err := strconv.Atoi(pid); err != nil || hinted != "true" {
			t.Fatalf("the fork noted %q", noted("host"))
		}
		return pid
	}
	gone := func(what, pid string) {
		t.Helper()
		for deadline := time.Now().Add(10 * time.Second); running(pid); time.Sleep(time.Millisecond) {
			if time.Now().After(deadline) {
				t.Fatalf("%s still runs", what)
			}
		}
	}

	base, head := hostOf("calm", 0), hostOf("calm", 1)
	if again := hostOf("calm", 0); again != base || head == base {
		t.Errorf("base was hosted by %s and then %s, and head by %s", base, again, head)
	}

	_, err := suite.Measure(t.Context(), slices.Index(rowNames(suite), "zoo.Witness.failing"), 0)
	if expectError(t, err, "no such luck"); err != nil && strings.Contains(err.Error(), "calm") {
		t.Errorf("the error shows an earlier fork: %v", err)
	}

	hostOf("litter", 0)
	gone("the process that a fork left", noted("litter"))

	base = hostOf("calm", 0)
	if err := suite.Close(); err != nil {
		t.Fatal(err)
	}
	gone("base's host", base)
	gone("head's host", head)
}

func TestAStuckForkTimesOut(t *testing.T) {
	needJava(t)
	suite := mustBuild(t, Harness{Sources: witness, Arms: []Arm{{Dir: t.TempDir()}}, Options: []string{"stuck"}, Timeout: 2 * time.Second})
	_, err := suite.Measure(t.Context(), 0, 0)
	expectError(t, err, "timed out after 2s")
}

func TestAFlagMayNameAFileInTheWorkspace(t *testing.T) {
	classpath := zoo(t)
	artifacts := func(file string) map[string]string {
		dir := t.TempDir()
		h := Harness{Arms: []Arm{{Classpath: classpath, Flags: []string{"-Dlog=" + filepath.Join(dir, file)}}}}
		suite, err := h.Build(t.Context(), runners.Workspace{Dir: dir, Say: func(string) {}})
		if err != nil {
			t.Fatal(err)
		}
		if detail := suite.Arms[0].Detail; !strings.HasSuffix(detail, "-Dlog=WORKSPACE/"+file) {
			t.Errorf("the arm is shown as %q", detail)
		}
		return suite.Artifacts
	}
	if first := artifacts("a"); !maps.Equal(first, artifacts("a")) || maps.Equal(first, artifacts("b")) {
		t.Error("the artifacts should follow the file's name, and not the workspace's")
	}
}
