package gotext

import (
	"bufio"
	"fmt"
	"io"
	"maps"
	"math"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/internal/direction"
	"github.com/perfnb/perfnb/runners/internal/collect"
)

// writer holds what [Write] works out before it prints.
type writer struct {
	*bufio.Writer
	// units maps each metric to the unit that stands for it. owners holds the units in use.
	units  map[measure.Metric]string
	owners map[string]bool
	pkg    string
}

// Write writes a set as Go benchmark text, which benchstat and [Parse] read.
// A "PASS" line ends each process, and several arms are told apart by "arm:"
// lines, for `benchstat -col arm`. Time is written in ns/op. A histogram is
// written as its process's mean, and a summary as one result. Failures
// come last, as `go test` prints them.
//
// Names cannot hold spaces, which become underscores, as do slashes in
// parameters.
func Write(w io.Writer, set *measure.Set) error {
	out := &writer{Writer: bufio.NewWriter(w), units: map[measure.Metric]string{}, owners: map[string]bool{}}
	rows, processes := collect.Exported(set), 1
	for _, row := range rows {
		for _, s := range row.Series {
			out.declare(written(s.Metric))
			processes = max(processes, len(s.Processes))
		}
	}
	names := namesOf(rows)
	for _, arm := range set.Arms {
		if len(set.Arms) > 1 {
			fmt.Fprintf(out, "%s: %s\n", armKey, word(arm.Name))
		}
		for process := range processes {
			wrote := false
			for i := range rows {
				wrote = out.results(&rows[i], names[i], arm.Name, process) || wrote
			}
			if wrote {
				fmt.Fprintln(out, "PASS")
			}
		}
	}
	for _, f := range set.Failures() {
		if benchmark, cause := collect.Failure(set, f); benchmark != "" {
			fmt.Fprintf(out, "--- FAIL: %s%s\n", benchmarkPrefix, word(benchmark))
		} else {
			// A failure counts only in a process of its own, which PASS begins.
			fmt.Fprintf(out, "PASS\nFAIL\t%s\n", cause)
		}
	}
	return out.Flush()
}

// written returns a metric as the text will describe it.
func written(m measure.Metric) measure.Metric {
	if _, ok := measure.Convert(m.Unit, "ns/op"); ok && m.Name == "time" {
		m.Unit = "ns/op"
	}
	m.Resolution, m.Negligible = 0, 0
	return m
}

// declare chooses a metric's unit, and prints what that does not imply.
func (w *writer) declare(m measure.Metric) {
	if w.units[m] != "" {
		return
	}
	base := word(m.Unit)
	if describe(base, nil).Name != m.Name && m.Name != "throughput" || base == "" {
		base = strings.TrimSuffix(word(m.Name)+"-"+base, "-")
	}
	unit := base
	for n := 2; w.owners[unit] || unit == ""; n++ {
		unit = fmt.Sprintf("%d-%s", n, base)
	}
	w.units[m], w.owners[unit] = unit, true
	implied, metadata := describe(unit, nil), ""
	assumption := map[bool]string{true: "exact", false: "nothing"}
	for _, key := range []struct{ name, implied, actual string }{
		{"better", direction.Of(implied), direction.Of(m)},
		{"assume", assumption[implied.Exact], assumption[m.Exact]},
		{"metric", implied.Name, m.Name},
		{"unit", implied.Unit, m.Unit},
		{"primary", strconv.FormatBool(implied.Primary), strconv.FormatBool(m.Primary)},
		{"summed", "false", strconv.FormatBool(m.Summed)},
	} {
		if key.implied != key.actual {
			metadata += " " + key.name + "=" + strings.ReplaceAll(url.PathEscape(key.actual), "%2F", "/")
		}
	}
	if metadata != "" {
		fmt.Fprintf(w, "Unit %s%s\n", unit, metadata)
	}
}

// results prints one process of a row, and reports whether the row has it.
func (w *writer) results(row *measure.Row, name, arm string, process int) bool {
	var lines []string
	for _, s := range row.Series {
		var values []float64
		switch {
		case s.Arm != arm:
		case process < len(s.Processes) && s.Processes[process].Counts != nil:
			values = []float64{s.Processes[process].Mean()}
		case process < len(s.Processes):
			values = s.Processes[process].Values
		case process == 0 && s.Summary != nil:
			values = []float64{s.Summary.Mean}
		}
		if s.Arm == arm && process == 0 {
			values = slices.Concat(values, slices.Repeat([]float64{math.NaN()}, s.Lost))
		}
		m := written(s.Metric)
		factor, _ := measure.Convert(s.Metric.Unit, m.Unit)
		for i, v := range values {
			if i == len(lines) {
				lines = append(lines, "")
			}
			if factor != 1 { // drop the noise of converting
				v, _ = strconv.ParseFloat(strconv.FormatFloat(v*factor, 'e', 14, 64), 64)
			}
			lines[i] += "\t" + strconv.FormatFloat(v, 'f', -1, 64) + " " + w.units[m]
		}
	}
	if pkg := word(row.Context[packageKey]); pkg != w.pkg && len(lines) > 0 {
		w.pkg = pkg
		fmt.Fprintf(w, "%s: %s\n", packageKey, pkg)
	}
	for _, line := range lines {
		fmt.Fprintf(w, "%s\t1%s\n", name, line)
	}
	return len(lines) > 0
}

// word replaces what cannot be in a field.
func word(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || unicode.IsControl(r) {
			return '_'
		}
		return r
	}, text)
}

// namesOf returns a distinct name for each row.
func namesOf(rows []measure.Row) []string {
	part := strings.NewReplacer("/", "_")
	names, taken := make([]string, len(rows)), map[[3]string]int{}
	ambiguous := false // a name's end looks like a GOMAXPROCS suffix
	for i := range rows {
		id := collect.KeyOf(&rows[i]).ID
		if rows[i].Context[procsKey] == "" {
			id = rows[i].ID
		}
		name := word(id.Name)
		if strings.HasPrefix(name, "-") || strings.HasPrefix(name, "/") {
			name = "_" + name
		}
		for _, key := range slices.Sorted(maps.Keys(id.Params)) {
			name += "/" + part.Replace(word(key+"="+id.Params[key]))
		}
		key := [3]string{name, rows[i].Context[packageKey], rows[i].Context[procsKey]}
		if taken[key]++; taken[key] > 1 {
			name += fmt.Sprintf("#%02d", taken[key]-1)
		}
		_, suffix := cutSuffix(name)
		names[i], ambiguous = string(benchmarkPrefix)+name, ambiguous || suffix != ""
	}
	for i := range names {
		if procs := rows[i].Context[procsKey]; procs != "" && procs != "1" {
			names[i] += "-" + procs
		} else if ambiguous {
			names[i] += "-1"
		}
	}
	return names
}
