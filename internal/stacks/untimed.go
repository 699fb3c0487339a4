package stacks

import (
	"fmt"
	"runtime"
	"time"

	"github.com/perfnb/perfnb/analysis/hotspots"
	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
)

// WarnOfUntimed warns if the recording of one process lasted much longer than
// the operations in it were timed for. The rest is divided among them too.
func WarnOfUntimed(p *hotspots.Profile, timed time.Duration) {
	// Starting and stopping Go's profiler takes time, and on macOS a sleep of 100 ms.
	slack := 20 * time.Millisecond
	if runtime.GOOS == "darwin" {
		slack += 100 * time.Millisecond
	}
	whole := p.Processes[0].Duration
	if timed <= 0 || whole-timed-slack < whole/10 {
		return
	}
	p.Warnings = append(p.Warnings, measure.Warning{
		Code: "untimed-work",
		Message: fmt.Sprintf("The benchmark's timer was off for %s of the recording, as it is in setup. That work is sampled too, "+
			"so its methods seem to change when the number of operations does.", report.Percent(1-float64(timed)/float64(whole))),
		Remedy: "Disregard the methods of the setup, or record for longer.",
	})
}
