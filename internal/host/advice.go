package host

import (
	"fmt"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/perfnb/perfnb/analysis/measure"
)

// NoiseSources lists the settings and conditions that make this host's timings vary.
func NoiseSources() []measure.Warning {
	var sources []measure.Warning
	add := func(present bool, code, message, remedy string) {
		if present {
			sources = append(sources, measure.Warning{Code: code, Message: message, Remedy: remedy})
		}
	}
	const cpu = "/sys/devices/system/cpu/"
	load, _ := strconv.ParseFloat(loadAverage(), 64)
	add(load > float64(runtime.NumCPU())/2, "load",
		fmt.Sprintf("The load average is %.1f on %d CPUs.", load, runtime.NumCPU()), "Stop other work, or expect to need more rounds.")
	add(virtual() == "yes", "virtual-machine",
		"This is a virtual machine, whose neighbours can take CPU time and cache.", "Keep a control row in each experiment.")
	add(governor() != "" && governor() != "performance", "governor",
		fmt.Sprintf("The frequency governor is %s.", governor()), "Set it with `cpupower frequency-set -g performance`.")
	add(read(cpu+"intel_pstate/no_turbo") == "0" || read(cpu+"cpufreq/boost") == "1", "turbo",
		"Turbo boost is on, so the clock depends on temperature and load.", "Turn it off to resolve small effects.")
	add(read(cpu+"smt/active") == "1", "smt",
		"Simultaneous multithreading is on, so a busy sibling slows a core.", "Use --pin, and leave the pinned CPUs' siblings idle.")
	sources = append(sources, QuotaWarnings()...)
	add(read("/sys/class/power_supply/BAT0/status") == "Discharging", "battery", "The host is running on its battery.", "Plug it in.")
	return sources
}

// QuotaWarnings warns if a cgroup would pause the measured processes, as under
// `docker run --cpus`.
func QuotaWarnings() []measure.Warning { return quotaWarnings(cpuQuota(), runtime.NumCPU()) }

func quotaWarnings(quota float64, cpus int) []measure.Warning {
	if quota <= 0 || quota >= float64(cpus) {
		return nil
	}
	return []measure.Warning{{
		Code:    "cpu-quota",
		Message: fmt.Sprintf("A cgroup allows %.3g CPUs' worth of time, and pauses what uses more.", quota),
		Remedy:  "Give the container whole CPUs (--cpuset-cpus) in place of a quota.",
	}}
}

// JVMWarnings warns if a harness, known by its name and its toolchains, would
// run a JVM on a single CPU. pinned lists the CPUs allowed, or is empty for all.
func JVMWarnings(harness string, toolchains []measure.Fact, pinned []int) []measure.Warning {
	cpus := runtime.NumCPU()
	if len(pinned) > 0 {
		cpus = len(slices.Compact(slices.Sorted(slices.Values(pinned))))
	}
	jvm := measure.JMH.Made(harness) || slices.ContainsFunc(toolchains, func(f measure.Fact) bool {
		return strings.Contains(f.Name, "JDK") || strings.Contains(f.Name, "JVM")
	})
	if quota := cpuQuota(); !jvm || (cpus > 1 && (quota == 0 || quota > 1)) {
		return nil
	}
	return []measure.Warning{{
		Code:    "jvm-one-cpu",
		Message: "The JVM has only one CPU, so its compiler threads compete with the benchmark and it may choose the serial collector.",
		Remedy:  "Give it at least two CPUs, as in --pin 0,1.",
	}}
}
