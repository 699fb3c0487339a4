package host

import (
	"fmt"

	"golang.org/x/sys/unix"
)

func sysctlCPU() string { return "" }

// CheckCPUs returns an error unless processes can be pinned to all these CPUs.
func CheckCPUs(cpus []int) error {
	var allowed unix.CPUSet
	if len(cpus) == 0 {
		return nil
	}
	if err := unix.SchedGetaffinity(0, &allowed); err != nil {
		return fmt.Errorf("cannot pin processes: %w", err)
	}
	for _, cpu := range cpus {
		if cpu < 0 || !allowed.IsSet(cpu) {
			return fmt.Errorf("cannot pin to CPU %d; choose among %s", cpu, field(read("/proc/self/status"), "Cpus_allowed_list"))
		}
	}
	return nil
}
