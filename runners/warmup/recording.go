package warmup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/montanaflynn/stats"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/steady"
	"github.com/perfnb/perfnb/runners"
	"github.com/perfnb/perfnb/runners/process"
)

const (
	speedUnit = "ns/op"
	// maxEvents is the number of compiler events above which the minor ones are dropped.
	maxEvents = 1000
)

// recording is one process: each batch's nanoseconds a call, and its events.
type recording struct {
	times  []float64
	events []measure.Event
}

// compilerLog returns the compiler's events of the process that has just ended, in
// seconds since a reading of its clock, and whether the compiler could be watched.
type compilerLog func(origin int64) (events []measure.Event, watched bool, err error)

// driver returns a function that runs a driver once, and records its batches.
func (j job) driver(args []string, log compilerLog) func(context.Context) (recording, error) {
	return func(ctx context.Context) (recording, error) {
		if _, err := process.Run(ctx, process.Command{Args: args, Timeout: j.timeout}); err != nil {
			return recording{}, err
		}
		clock, err := readClock(j.clockFile(), j.batches+1)
		if err != nil {
			return recording{}, err
		}
		times := make([]float64, j.batches)
		for i := range times {
			times[i] = float64(clock[i+1]-clock[i]) / float64(j.calls)
		}
		events, watched, err := log(clock[0])
		return recording{times, mergeEvents(events, iterationEnd(j.batches, seconds(clock[j.batches]-clock[0]), watched))}, err
	}
}

// readClock reads and removes a driver's file of nanosecond readings, so that a
// later process which writes none is not credited with them.
func readClock(path string, want int) ([]int64, error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, os.ErrNotExist) {
		return nil, errors.New("the process ended before its last batch; the workload must not exit")
	} else if err != nil {
		return nil, err
	}
	var clock []int64
	for field := range strings.FieldsSeq(string(data)) {
		reading, err := strconv.ParseInt(field, 10, 64)
		if err != nil {
			return nil, fmt.Errorf("reading the batch times: %w", err)
		}
		clock = append(clock, reading)
	}
	if len(clock) != want {
		return nil, fmt.Errorf("the process wrote %d clock readings instead of %d", len(clock), want)
	}
	return clock, os.Remove(path)
}

func seconds(nanoseconds int64) float64 { return float64(nanoseconds) / 1e9 }

func iterationEnd(iteration int, at float64, watched bool) measure.Event {
	e := measure.Event{At: at, Kind: steady.IterationEnd, Name: strconv.Itoa(iteration)}
	if watched {
		e.Detail = steady.Logged
	}
	return e
}

// mergeEvents returns the events up to the last of ends, in order, followed by ends.
// Above maxEvents it drops those that only start or plan a compilation.
func mergeEvents(events []measure.Event, ends ...measure.Event) []measure.Event {
	events = slices.DeleteFunc(events, func(e measure.Event) bool { return e.At < 0 || e.At > ends[len(ends)-1].At })
	slices.SortStableFunc(events, func(a, b measure.Event) int { return cmp.Compare(a.At, b.At) })
	if len(events) > maxEvents {
		events = slices.DeleteFunc(events, func(e measure.Event) bool { return e.Kind == steady.Compiling || e.Kind == steady.Marked })
	}
	return append(events, ends...)
}

// readings returns the metrics that the package's comment lists.
func (r recording) readings(options steady.Options) []runners.Reading {
	split := len(r.times) - max(1, len(r.times)/4)
	whole := runners.Reading{
		Metric: measure.Metric{Name: "time", Unit: speedUnit, Primary: true},
		Warmup: r.times[:split], Values: r.times[split:], Events: r.events,
	}
	readings := []runners.Reading{whole}
	censored := false
	add := func(metric measure.Metric, v float64) {
		readings = append(readings, runners.Reading{Metric: metric, Values: []float64{v}, Censored: censored})
	}
	median, _ := stats.Median(whole.Values) // fails only when empty
	add(measure.Metric{Name: "median", Unit: speedUnit}, median)
	add(measure.Metric{Name: "first", Unit: speedUnit}, r.times[0])

	s, _ := steady.Process(whole.Metric, measure.Process{Values: r.times, Events: r.events}, options)
	settled, level, batches, took := 1.0, float64(s.SteadyLevel), float64(s.SteadyFrom-1), float64(s.SteadySeconds)
	if s.Class == steady.NoSteadyState {
		// The last speed and the whole run stand in for what was never seen.
		settled, level, batches = 0, median, float64(len(r.times))
		if len(r.events) > 0 {
			took = r.events[len(r.events)-1].At
		}
	}
	add(measure.Metric{Name: "steady", HigherIsBetter: true, Exact: true}, settled)
	censored = settled == 0 // for the metrics below
	add(measure.Metric{Name: "steady-level", Unit: speedUnit}, level)
	add(measure.Metric{Name: "warmup-batches", Exact: true}, batches)
	if len(r.events) > 0 {
		add(measure.Metric{Name: "warmup-time", Unit: "s", Resolution: 1e-9}, took)
	}
	return readings
}
