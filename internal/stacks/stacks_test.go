package stacks

import (
	"strings"
	"testing"
	"time"

	"github.com/perfnb/perfnb/analysis/hotspots"
)

func TestOnlyALongSetupIsWarnedOf(t *testing.T) {
	for timed, want := range map[time.Duration]bool{0: false, 6 * time.Second: true, 9500 * time.Millisecond: false, 11 * time.Second: false} {
		p := hotspots.New("app")
		p.Processes[0].Duration = 10 * time.Second
		if WarnOfUntimed(p, timed); (len(p.Warnings) == 1) != want || want && !strings.Contains(p.Warnings[0].Message, "off for 40") {
			t.Errorf("%v timed of 10s: %v", timed, p.Warnings)
		}
	}
}
