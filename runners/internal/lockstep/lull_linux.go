package lockstep

import (
	"fmt"
	"os"
	"runtime"
)

// saturated reports whether other programs have work for every CPU at this instant.
func saturated() bool {
	var load float64
	var runnable int
	text, _ := os.ReadFile("/proc/loadavg")
	_, _ = fmt.Sscanf(string(text), "%f %f %f %d/", &load, &load, &load, &runnable)
	return runnable-1 >= runtime.NumCPU() // the caller is one of them
}
