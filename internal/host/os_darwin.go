package host

import (
	"errors"

	"golang.org/x/sys/unix"
)

func sysctlCPU() string {
	model, _ := unix.Sysctl("machdep.cpu.brand_string") // unknown is ""
	return model
}

// CheckCPUs returns an error unless processes can be pinned to all these CPUs.
func CheckCPUs(cpus []int) error {
	if len(cpus) > 0 {
		return errors.New("pinning to CPUs needs Linux; leave it out here")
	}
	return nil
}
