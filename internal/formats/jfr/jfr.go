// Package jfr reads Java Flight Recorder files, as OpenJDK and async-profiler
// write them.
//
// It goes by the description of the events that each file carries, so it
// depends on no one JDK's layout. It never reads the events that hold a JVM's
// environment, properties or arguments.
package jfr

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/perfnb/perfnb/analysis/hotspots"
	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/internal/lists"
)

// Magic is what a recording begins with.
const Magic = "FLR\x00"

// Recording is what a file holds.
type Recording struct {
	// Profile has the samples. It may have none.
	Profile *hotspots.Profile
	// Events counts the events of each type, such as "jdk.ExecutionSample".
	Events map[string]int64
	// Timings lists the methods that the JVM instrumented and that were called,
	// the most called first.
	Timings []hotspots.MethodTiming
}

var errOracle = errors.New("it is in the old JFR format of Oracle JDK 7 and 8")

// Read reads a recording, holding a few chunks in memory at a time. If a chunk
// other than the first is cut short or damaged, the profile has the chunks
// before it, and a warning.
func Read(r io.Reader) (*Recording, error) {
	c := newCollector()
	chunks := readAhead{source: r}
	for number, offset := 1, 0; ; number++ {
		next, err := chunks.next()
		if err != nil {
			return nil, err
		}
		if next == nil {
			break
		}
		k, err := next.chunk, next.err
		if err == nil {
			err = c.countEvents(k)
		}
		if errors.Is(err, errOracle) && number == 1 {
			return nil, fmt.Errorf("%w; record with OpenJDK 8u262 or later, or with async-profiler", err)
		}
		if err != nil && number == 1 {
			return nil, fmt.Errorf("the recording cannot be read: %w; let the JVM finish writing it, or copy the file again", err)
		}
		if err != nil {
			c.warn("damaged-recording", "Let the JVM finish writing the file, or copy it again.",
				"The recording was read only up to chunk %d, at byte %d: %v.", number, offset, err)
			break
		}
		if err := c.collect(k); err != nil {
			return nil, fmt.Errorf("chunk %d, at byte %d: %w", number, offset, err)
		}
		offset += len(k.data)
	}
	return c.finish(), nil
}

func (c *collector) warn(code, remedy, format string, args ...any) {
	c.profile.Warnings = append(c.profile.Warnings, measure.Warning{Code: code, Message: fmt.Sprintf(format, args...), Remedy: remedy})
}

func (c *collector) finish() *Recording {
	// Each thread's first allocation sample has at most the largest later weight.
	for _, s := range c.firstAllocations {
		s.Weight = min(s.Weight, cmp.Or(c.maxWeight, s.Weight))
		c.profile.Add(s)
	}
	c.addWarnings()
	timings := slices.SortedFunc(maps.Values(c.timings), func(a, b hotspots.MethodTiming) int {
		return cmp.Or(cmp.Compare(b.Calls, a.Calls), cmp.Compare(a.Method, b.Method), cmp.Compare(a.Parameters, b.Parameters))
	})
	return &Recording{Profile: c.profile, Events: c.events, Timings: timings}
}

// addWarnings says what the samples leave out or overstate.
func (c *collector) addWarnings() {
	running, calls := c.profile.Count(hotspots.CPU), slices.Collect(maps.Keys(c.native))
	inNative := lists.Sum(calls, func(call nativeCall) int64 { return c.native[call] })
	if running > 0 && inNative*20 > running {
		top := slices.MaxFunc(calls, func(a, b nativeCall) int {
			return cmp.Or(cmp.Compare(c.native[a], c.native[b]), cmp.Compare(b.method, a.method), cmp.Compare(b.thread, a.thread))
		})
		c.warn("native-samples", "If that code computes, record CPU time (--cpu-time, from JDK 25 on Linux) or use async-profiler.",
			"Native code is left out, because JFR cannot tell whether it runs or waits. Over all of the JVM's threads it had %d samples, %d of them in %s on the thread %q.",
			inNative, c.native[top], top.method, top.thread)
	}
	if c.lost*100 > running {
		c.warn("lost-samples", "Sample less often.", "The CPU-time sampler lost %d samples, beside the %d that it kept.", c.lost, running)
	}
	if c.events[dataLoss] > 0 {
		c.warn("lost-events", "Sample less often, or raise memorysize in -XX:FlightRecorderOptions.", "The JVM dropped events that it could not write in time.")
	}
	if event := c.settings.event; running > 0 && !c.settings.samplesTime() {
		c.warn("other-event", "", "The samples count the event %s, not time.", event)
	}
}
