// Package host describes and watches the machine that experiments run on.
package host

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/internal/lists"
)

// unavailable stands for a fact that this system does not report.
const unavailable = "unavailable"

// Facts describes the host as it is now. It names neither the host nor the user.
func Facts() []measure.Fact {
	var facts []measure.Fact
	add := func(name, value string) {
		facts = append(facts, measure.Fact{Name: name, Value: cmp.Or(value, unavailable)})
	}
	add("CPU", cpuModel())
	add("Logical CPUs", strconv.Itoa(runtime.NumCPU()))
	add("Memory", memory())
	add("Operating system", system())
	add("Virtual machine", virtual())
	add("CPU limit (cgroup)", cgroupLimit(cpuQuota(), func(cpus float64) string { return fmt.Sprintf("%.3g CPUs", cpus) }))
	add("Memory limit (cgroup)", cgroupLimit(memoryQuota(), gibibytes))
	add("Frequency governor", governor())
	add("Load average at start", loadAverage())
	return facts
}

// Identity returns text that changes when measurements from before the change
// should not be mixed with those from after.
func Identity() string {
	name, _ := os.Hostname()
	return machine(os.DirFS("/"), name) + " " + Kind()
}

// Kind is the part of [Identity] that machines of one make and set-up share.
func Kind() string {
	return fmt.Sprintln(cpuModel(), runtime.NumCPU(), system(), cpuQuota(), governor())
}

// NodeVariable names the node in the processes of a job that perfnb submitted.
const NodeVariable = "PERFNB_NODE"

// Node returns the name by which a cluster knows this host, or "" outside such a job.
func Node() string { return os.Getenv(NodeVariable) }

// machine tells one machine from another. Each container has a host name of its
// own, but all on a machine share its kernel's boot.
func machine(root fs.FS, hostname string) string {
	for _, mark := range []string{".dockerenv", "run/.containerenv", "run/secrets/kubernetes.io"} {
		if _, err := fs.Stat(root, mark); err == nil {
			boot, _ := fs.ReadFile(root, "proc/sys/kernel/random/boot_id")
			return cmp.Or(string(boot), hostname)
		}
	}
	return hostname
}

// read returns a small file's text, or "" if it cannot be read.
func read(name string) string {
	data, _ := os.ReadFile(name)
	return strings.TrimSpace(string(data))
}

// field returns the first value of a key in lines of "key: value" or key="value".
func field(text, key string) string {
	for line := range strings.Lines(text) {
		if at := strings.IndexAny(line, ":="); at > 0 && strings.TrimSpace(line[:at]) == key {
			return strings.Trim(line[at+1:], " \t\n\"")
		}
	}
	return ""
}

func cpuModel() string {
	info := read("/proc/cpuinfo")
	return cmp.Or(field(info, "model name"), field(info, "Model"), sysctlCPU(), runtime.GOARCH)
}

func memory() string {
	kibibytes, err := strconv.ParseFloat(strings.TrimSuffix(field(read("/proc/meminfo"), "MemTotal"), " kB"), 64)
	if err != nil {
		return ""
	}
	return gibibytes(kibibytes * 1024)
}

func gibibytes(bytes float64) string { return fmt.Sprintf("%.1f GiB", bytes/(1<<30)) }

func system() string {
	var name unix.Utsname
	if unix.Uname(&name) != nil {
		return runtime.GOOS
	}
	kernel := fmt.Sprintf("%s %s, %s", unix.ByteSliceToString(name.Sysname[:]), unix.ByteSliceToString(name.Release[:]), runtime.GOARCH)
	if distribution := field(read("/etc/os-release"), "PRETTY_NAME"); distribution != "" {
		return distribution + ", " + kernel
	}
	return kernel
}

func virtual() string {
	switch flags := field(read("/proc/cpuinfo"), "flags"); {
	case flags == "":
		return ""
	case strings.Contains(flags, "hypervisor"):
		return "yes"
	}
	return "no"
}

func governor() string { return read("/sys/devices/system/cpu/cpu0/cpufreq/scaling_governor") }

func loadAverage() string {
	lastMinute, _, _ := strings.Cut(read("/proc/loadavg"), " ")
	return lastMinute
}

// cgroupRoot is a variable for the sake of tests.
var cgroupRoot = "/sys/fs/cgroup"

func cgroupLimit(limit float64, format func(float64) string) string {
	switch {
	case runtime.GOOS != "linux":
		return ""
	case limit == 0:
		return "none"
	}
	return format(limit)
}

// minLimit returns the least limit from our cgroup up to the root, or 0 if
// there is none. It looks in the unified hierarchy and in the controller's own.
func minLimit(controller string, limit func(dir string) float64) float64 {
	smallest := 0.0
	for line := range strings.Lines(read("/proc/self/cgroup")) {
		parts := strings.SplitN(strings.TrimSpace(line), ":", 3)
		if len(parts) != 3 || (parts[1] != "" && !slices.Contains(strings.Split(parts[1], ","), controller)) {
			continue
		}
		for group := path.Clean("/" + parts[2]); ; group = path.Dir(group) {
			if v := limit(path.Join(cgroupRoot, parts[1], group)); v > 0 && (smallest == 0 || v < smallest) {
				smallest = v
			}
			if group == "/" {
				break
			}
		}
	}
	return smallest
}

// cpuQuota returns how many CPUs' worth of time the cgroup allows, or 0.
func cpuQuota() float64 {
	return minLimit("cpu", func(dir string) float64 {
		var quota, period float64
		text := cmp.Or(read(dir+"/cpu.max"), read(dir+"/cpu.cfs_quota_us")+" "+read(dir+"/cpu.cfs_period_us"))
		if _, err := fmt.Sscan(text, &quota, &period); err != nil {
			return 0 // "max"
		}
		return quota / period
	})
}

func memoryQuota() float64 {
	return minLimit("memory", func(dir string) float64 {
		bytes, err := strconv.ParseFloat(cmp.Or(read(dir+"/memory.max"), read(dir+"/memory.limit_in_bytes")), 64)
		if err != nil || bytes > 1<<60 { // version 1 writes no limit as a huge one
			return 0
		}
		return bytes
	})
}

// FreeMemory returns the bytes that processes could still take, or 0 if that is unknown.
func FreeMemory() float64 {
	number := func(text string) (n float64) {
		_, _ = fmt.Sscan(text, &n)
		return n
	}
	free := 1024 * number(field(read("/proc/meminfo"), "MemAvailable"))
	room := minLimit("memory", func(dir string) float64 {
		limit := number(cmp.Or(read(dir+"/memory.max"), read(dir+"/memory.limit_in_bytes")))
		if limit == 0 || limit > 1<<60 {
			return 0
		}
		used := unreclaimable.FindAllStringSubmatch(read(dir+"/memory.stat"), -1)
		return max(1, limit-lists.Sum(used, func(match []string) float64 { return number(match[1]) }))
	})
	return min(free, cmp.Or(room, free))
}

// unreclaimable matches a cgroup's memory apart from cached files, in both versions.
var unreclaimable = regexp.MustCompile(`(?m)^(?:anon|total_rss) (\d+)`)
