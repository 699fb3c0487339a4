package jfr

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// settings is how the samples were taken. A chunk that says nothing keeps the
// settings of the one before.
type settings struct {
	// period is that of jdk.ExecutionSample in the JDK.
	period time.Duration
	// The rest are async-profiler's: its event, and the intervals for that event
	// and for wall-clock samples taken beside it.
	event          string
	interval, wall time.Duration
}

// The intervals that async-profiler uses when it records a setting of 0.
const defaultInterval, defaultWall = 10 * time.Millisecond, 50 * time.Millisecond

// note takes in one jdk.ActiveSetting event. The first value in a chunk holds:
// the JDK starts a new chunk when a recording changes the settings.
func (s *settings) note(setting value) {
	about := setting.chunk.classes[uint64(setting.number("id"))]
	if about == nil || about.name != executionSample && about.name != "jdk.ActiveRecording" {
		return
	}
	switch text := setting.text("value"); setting.text("name") {
	case "period":
		if about.name == executionSample {
			s.period = cmp.Or(s.period, timespan(text))
		}
	case "event":
		s.event = text
	case "interval":
		s.interval = timespan(text)
	case "wall":
		s.wall = timespan(text)
	}
}

// timespan reads "20 ms", or a bare number of nanoseconds. All else is 0.
func timespan(text string) time.Duration {
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return time.Duration(max(n, 0))
	}
	span, _ := time.ParseDuration(strings.ReplaceAll(text, " ", ""))
	return max(span, 0)
}

func (s settings) samplesTime() bool {
	return slices.Contains([]string{"", "cpu", "itimer", "ctimer", "cpu-clock", "wall"}, s.event)
}

func (s settings) cpuPeriod() time.Duration {
	switch {
	case s.event == "":
		return s.period
	case s.samplesTime():
		return cmp.Or(s.interval, defaultInterval)
	}
	return 0
}

func (s settings) wallPeriod() time.Duration {
	if s.event == "wall" {
		return cmp.Or(s.wall, s.interval, defaultWall)
	}
	return cmp.Or(s.wall, defaultWall)
}
