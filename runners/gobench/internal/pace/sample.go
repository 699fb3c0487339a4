package pace

import (
	"time"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/runners/process"
)

// Sample is what one process measured.
type Sample struct {
	// N is the number of iterations.
	N        int
	Readings []measure.Reading
	Usage    process.Usage
}

// PerOp returns the reading in a unit, or 0 if there is none.
func (s Sample) PerOp(unit string) float64 {
	for _, r := range s.Readings {
		if r.Metric.Unit == unit {
			return r.Values[0]
		}
	}
	return 0
}

// elapsed is the timed part of the process, in ns.
func (s Sample) elapsed() float64 { return s.PerOp("ns/op") * float64(s.N) }

// busy is the time of an operation in ns, less any that the host certainly gave
// to other processes.
func (s Sample) busy() float64 {
	return min(s.elapsed(), float64(s.Usage.User+s.Usage.System)) / float64(s.N)
}

const millisecond = float64(time.Millisecond)

// dropRuntimeBytes counts as nothing the few bytes that a whole process allocates
// without its operations doing so: starting a thread takes the runtime 5 KiB.
// `go test` spreads them over ten times as many operations.
func (s Sample) dropRuntimeBytes() {
	const maxBytes = 16 << 10
	for _, r := range s.Readings {
		if r.Metric.Unit == "B/op" && s.PerOp("allocs/op") == 0 && r.Values[0]*float64(s.N) < maxBytes {
			r.Values[0] = 0
		}
	}
}
