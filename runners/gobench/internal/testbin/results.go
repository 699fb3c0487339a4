package testbin

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/runners/formats/gotext"
	"github.com/perfnb/perfnb/runners/gobench/internal/pace"
)

// result is a benchmark's line of figures.
type result struct {
	// name ends with GOMAXPROCS, unless that is 1.
	name       string
	iterations string
	// values holds pairs of a number and a unit, and units the lines that describe
	// custom units.
	values, units string
}

var (
	figures  = regexp.MustCompile(`(\d+)((?:\t *\S+ \S+)*\t *\d+ B/op\t *\d+ allocs/op)$`)
	unitLine = regexp.MustCompile(`(?m)(?:^|\t)(Unit .*\n)`)
)

// readResults returns the results of the benchmarks whose names have a prefix.
// What a benchmark prints may come before its name, or between that and its figures.
func readResults(output, prefix string) (results []result) {
	var units, running string
	for _, match := range unitLine.FindAllStringSubmatch(output, -1) {
		units += match[1]
	}
	name := regexp.MustCompile(`(` + regexp.QuoteMeta(prefix) + `\S*) *\t`)
	for line := range strings.SplitSeq(output, "\n") {
		if at := name.FindStringSubmatchIndex(line); at != nil {
			running, line = line[at[2]:at[3]], line[at[1]:]
		}
		if running == "" || !strings.HasSuffix(line, " allocs/op") {
			continue
		}
		if match := figures.FindStringSubmatch(line); match != nil {
			results, running = append(results, result{running, match[1], match[2], units}), ""
		}
	}
	return results
}

// sample names the metrics as the reader of files does. It has no iterations if
// the benchmark skipped itself after the first.
func (r result) sample(benchtime string) (s pace.Sample, err error) {
	// Digits that the benchmark printed may run into a count that fills its column.
	if asked, ok := strings.CutSuffix(benchtime, "x"); ok && strings.HasSuffix(r.iterations, asked) {
		r.iterations = asked
	}
	if s.N, _ = strconv.Atoi(r.iterations); s.N == 0 {
		return s, nil
	}
	set, err := gotext.Parse(fmt.Appendf(nil, "%sBenchmarkOne 1%s\n", r.units, r.values))
	if err != nil {
		return s, fmt.Errorf("%s reported no finite number: %q", r.name, r.values)
	}
	for _, series := range set.Rows[0].Series {
		s.Readings = append(s.Readings, measure.Reading{Metric: series.Metric, Values: []float64{series.Processes[0].Mean()}})
	}
	return s, nil
}
