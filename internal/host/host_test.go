package host

import (
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/perfnb/perfnb/analysis/measure"
)

func TestFactsAreCompleteAndNameNeitherHostNorHome(t *testing.T) {
	name, _ := os.Hostname()
	home, _ := os.UserHomeDir()
	for _, fact := range Facts() {
		if fact.Value == "" || fact.Value == name || (len(home) > 1 && strings.Contains(fact.Value, home)) {
			t.Errorf("%s is %q", fact.Name, fact.Value)
		}
	}
}

func TestCgroupLimitsAreReadInBothVersions(t *testing.T) {
	groups := read("/proc/self/cgroup")
	if runtime.GOOS != "linux" || groups == "" {
		t.Skip("cgroups are Linux's")
	}
	defer func(root string) { cgroupRoot = root }(cgroupRoot)
	cgroupRoot = t.TempDir()
	if cpuQuota() != 0 || memoryQuota() != 0 {
		t.Fatal("found a limit where there is none")
	}
	files := map[string]string{"cpu.max": "150000 100000\n", "memory.max": "1073741824\n"}
	for _, dir := range []string{"cpu", "cpu,cpuacct"} {
		files[dir+"/cpu.cfs_quota_us"], files[dir+"/cpu.cfs_period_us"] = "150000\n", "100000\n"
	}
	files["memory/memory.limit_in_bytes"] = "1073741824\n"
	for name, text := range files {
		path := filepath.Join(cgroupRoot, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(text), 0o666)); err != nil {
			t.Fatal(err)
		}
	}
	if cpuQuota() != 1.5 || memoryQuota() != 1<<30 {
		t.Errorf("read %g CPUs and %g bytes", cpuQuota(), memoryQuota())
	}
}

func TestNoiseIsTheChangeInTheKernelsCounters(t *testing.T) {
	dir := t.TempDir()
	write := func(stat, pressure string) {
		if err := errors.Join(os.WriteFile(dir+"/stat", []byte(stat), 0o666), os.WriteFile(dir+"/cpu", []byte(pressure), 0o666)); err != nil {
			t.Fatal(err)
		}
	}
	write("cpu  1 2 3 4 5 6 7 100 0 0\ncpu0 1\n", "some avg10=0.19 avg60=2.04 avg300=3.64 total=2000000\n")
	n := &Noise{}
	n.stat, _ = os.Open(dir + "/stat")
	n.pressure, _ = os.Open(dir + "/cpu")
	defer n.Close()
	n.Start()
	write("cpu  9 9 9 9 9 9 9 125 0 0\ncpu0 1\n", "some avg10=0.19 avg60=2.04 avg300=3.64 total=2500000\n")
	if steal, queue := n.Stop(); *steal != 0.25 || *queue != 0.5 {
		t.Errorf("steal %g and run queue %g", *steal, *queue)
	}
	if steal, queue := new(Noise).Stop(); steal != nil || queue != nil {
		t.Error("a host without counters gave figures")
	}
}

func TestThePointerChainVisitsEveryLine(t *testing.T) {
	memory, err := chain()
	if err != nil {
		t.Fatal(err)
	}
	steps := 1
	for at := binary.NativeEndian.Uint32(memory); at != 0; at = binary.NativeEndian.Uint32(memory[at:]) {
		steps++
	}
	if steps != chainBytes/lineBytes {
		t.Errorf("the cycle has %d links", steps)
	}
}

func TestOnlyAJVMOnOneCPUIsWarnedOf(t *testing.T) {
	jdk := []measure.Fact{{Name: "JDK", Value: "17"}}
	if len(JVMWarnings("JMH", nil, []int{1, 1})) != 1 || len(JVMWarnings("warm-up", jdk, []int{0})) != 1 || JVMWarnings("Go", nil, []int{0}) != nil {
		t.Error("the warning must follow the JVM and the pinning")
	}
	if CheckCPUs([]int{1 << 20}) == nil {
		t.Error("a CPU that does not exist was accepted")
	}
}
