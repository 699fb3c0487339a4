package longform

import (
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/perfnb/perfnb/internal/lists"
	"github.com/perfnb/perfnb/runners/internal/collect"
	"github.com/perfnb/perfnb/runners/internal/grid"
)

func anyWord(words string) *regexp.Regexp {
	return regexp.MustCompile(`(?:^|[ .-])(?:` + words + `)(?:$|[ .-])`)
}

// What the words of a title say about a column of numbers, in order of precedence.
var (
	settingTitle = anyWord(`size|length|n|threads|workers|seed|limit|timeout|budget|target|interval|delay|buffer|batch|block|chunk|input|payload|version`)
	costTitle    = anyWord(`time|latency|duration|elapsed|p\d\d+|(?:max)?rss|peak|alloc(?:s|ated|ations)?|cycles|instructions|faults|misses`)
	rateTitle    = anyWord(`throughput|[frqt]ps|iops`)
	// clockTitle is a measurement if it has a unit of time.
	clockTitle = anyWord(`cpu|user|sys|system|wall|real|gc`)
	// memoryTitle may be what a run used, or what it was given.
	memoryTitle = anyWord(`memory|mem|heap|ram`)
)

// candidate is a column of numbers that has no known title.
type candidate struct {
	valueColumn
	// fractions is set if some number has one, and uneven if some is no multiple of 10.
	fractions, uneven bool
}

func (c candidate) isMemory() bool { return memoryTitle.MatchString(c.title) }

// findMeasured moves the columns that hold measurements from the parameters to the values.
// As parameters they would give each run a row of its own, which no other side has.
func (r *reader) findMeasured() error {
	var candidates []candidate
	settings := []int{r.at[name], r.at[arm]}
	for _, p := range r.params {
		if c, ok := r.candidate(p); ok {
			candidates = append(candidates, c)
		} else {
			settings = append(settings, p.index)
		}
	}
	if len(candidates) == 0 {
		return nil
	}
	benchmarks := lists.Group(r.table.Rows, func(row grid.Row) string { return cells(row, settings) })
	for _, c := range candidates {
		measured, err := r.isMeasured(c, benchmarks)
		if err != nil {
			return err
		}
		if measured {
			r.values = append(r.values, c.valueColumn)
			r.params = slices.DeleteFunc(r.params, func(p paramColumn) bool { return p.index == c.index })
		}
	}
	return nil
}

// candidate reports whether a parameter's column could hold measurements.
func (r *reader) candidate(p paramColumn) (c candidate, ok bool) {
	c.index, c.secondary = p.index, true
	c.title, c.unit = splitUnit(p.name)
	if !collect.IsCost(c.unit) && !collect.IsRate(c.unit) {
		c.title, c.unit = grid.Title(p.name), ""
	}
	// A table with a column for the metric has all its measurements in one column.
	if known, _, _ := classify(p.name); known != param || p.declared || r.at[metric] >= 0 || settingTitle.MatchString(c.title) {
		return c, false
	}
	numbers, distinct := r.table.Numbers("", p.index), map[float64]bool{}
	for _, row := range r.table.Rows {
		n, err := numbers.Read(row, p.index)
		if err != nil && strings.Trim(row.Cell(p.index), "0123456789.,") == "" && c.isNamed() {
			return c, true // to be refused as the number that it is meant to be
		}
		if err != nil && strings.ContainsAny(row.Cell(r.values[0].index), "0123456789") {
			return c, false
		}
		if err == nil && !math.IsNaN(n.Value) {
			c.fractions, distinct[n.Value] = c.fractions || n.Value != math.Trunc(n.Value), true
			c.uneven = c.uneven || math.Mod(n.Value, 10) != 0
		}
	}
	return c, len(distinct) > 0 && (c.isNamed() || c.isMemory() || c.unit != "" || 2*len(distinct) > len(r.table.Rows))
}

// isNamed reports whether the title alone shows a measurement.
func (c candidate) isNamed() bool {
	return costTitle.MatchString(c.title) || rateTitle.MatchString(c.title) || collect.IsRate(c.unit) || (clockTitle.MatchString(c.title) && collect.IsTime(c.unit))
}

func (r *reader) isMeasured(c candidate, benchmarks [][]grid.Row) (bool, error) {
	// A parameter's values recur equally often, each with the same numbers for its runs.
	varies, balanced, ownRuns := false, true, len(r.processes) > 0
	for _, rows := range benchmarks {
		counts, runs := map[string]int{}, map[string]bool{}
		for _, row := range rows {
			counts[row.Cell(c.index)]++
			runs[cells(row, r.processes)+row.Cell(r.at[iteration])] = true
		}
		if times := slices.Sorted(maps.Values(counts)); len(times) > 1 {
			varies, ownRuns = true, ownRuns && len(runs) == len(rows)
			balanced = balanced && times[0] > 1 && times[0] == times[len(times)-1]
		}
	}
	title, numbered := r.table.Header[c.index], len(r.processes) > 0
	switch {
	case !varies:
		return c.isNamed() || c.isMemory() || (c.unit != "" && c.fractions), nil
	case balanced && !ownRuns:
		return false, nil
	case c.isNamed() && (ownRuns || c.uneven), // Round numbers may be an offered load, or an added latency.
		c.isMemory() && !balanced && (ownRuns || c.fractions),
		c.unit != "" && !balanced && ownRuns && c.fractions:
		return true, nil
	case balanced && !c.isMemory():
		return false, nil
	case c.isNamed(), c.isMemory(), c.fractions && (ownRuns || (c.unit != "" && !numbered)):
		return false, fmt.Errorf("the column %q could hold a parameter or a measurement; call it %q or %q, or remove it", title, paramPrefix+title, metricPrefix+title)
	case ownRuns:
		r.out.Warn("column-varies", fmt.Sprintf("The column %q is taken as a parameter, and keeps a benchmark's runs apart.", title),
			fmt.Sprintf("Call it %q if it is one, or %q if it is a measurement.", paramPrefix+title, metricPrefix+title))
	}
	return false, nil
}

// cells joins some of a row's cells into a key.
func cells(row grid.Row, columns []int) (key string) {
	for _, column := range columns {
		key += row.Cell(column) + "\x00"
	}
	return key
}
