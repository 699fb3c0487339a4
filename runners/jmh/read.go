package jmh

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/perfnb/perfnb/runners"
	"github.com/perfnb/perfnb/runners/formats/jmhjson"
)

// readFork reads the files that Host.java left in dir after one fork.
func readFork(dir string, b benchmark) ([]runners.Reading, error) {
	data, err := os.ReadFile(filepath.Join(dir, "result.json"))
	if err != nil {
		return nil, err
	}
	set, err := jmhjson.Parse(data)
	if err != nil {
		return nil, fmt.Errorf("JMH gave no usable result for %s: %w", b.Name, err)
	}
	if len(set.Rows) != 1 || len(set.Checks) > 0 {
		return nil, fmt.Errorf("JMH gave no complete result for %s; run it by itself to see why", b.Name)
	}
	var readings []runners.Reading
	for _, series := range set.Rows[0].Series {
		reading := runners.Reading{Metric: series.Metric}
		if len(series.Processes) > 0 {
			fork := series.Processes[0]
			reading.Values, reading.Counts, reading.Censored = fork.Values, fork.Counts, fork.Censored
		} else if series.Summary != nil {
			// External profilers, such as perfnorm, give one figure for the whole fork.
			reading.Values = []float64{series.Summary.Mean}
		} else {
			continue
		}
		if reading.Metric.Primary {
			if reading.Warmup, _, err = readWarmup(dir, b.Name); err != nil {
				return nil, err
			}
		}
		readings = append(readings, reading)
	}
	return withCollectionTime(readings), nil
}

// readWarmup returns the score of each of a benchmark's warm-up iterations, and
// how long each took. Lines with other names belong to what -wmb ran first.
func readWarmup(dir, name string) (scores []float64, lengths []time.Duration, err error) {
	data, err := os.ReadFile(filepath.Join(dir, "warmup.txt"))
	for line := range strings.Lines(string(data)) {
		if text, ok := strings.CutPrefix(line, name+" "); ok {
			var score float64
			var length time.Duration
			if _, err := fmt.Sscan(text, &score, &length); err == nil && !math.IsNaN(score) && !math.IsInf(score, 0) {
				scores, lengths = append(scores, score), append(lengths, length)
			}
		}
	}
	return scores, lengths, err
}

// withCollectionTime adds the gc.time that JMH omits from a fork with no
// collection. Without it, only the rounds that had one would be compared.
func withCollectionTime(readings []runners.Reading) []runners.Reading {
	find := func(name string) int {
		return slices.IndexFunc(readings, func(r runners.Reading) bool { return r.Metric.Name == name })
	}
	count := find("gc.count")
	if count < 0 || find("gc.time") >= 0 {
		return readings
	}
	none := runners.Reading{Metric: readings[count].Metric, Values: make([]float64, len(readings[count].Values))}
	none.Metric.Name, none.Metric.Unit = "gc.time", "ms"
	return append(readings, none)
}
