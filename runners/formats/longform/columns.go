package longform

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/perfnb/perfnb/runners/internal/collect"
	"github.com/perfnb/perfnb/runners/internal/grid"
)

// role is what a column holds.
type role int

const (
	param role = iota
	ignored
	name
	value
	unit
	metric
	arm
	process
	iteration
	count
	warmup
	exitCode
	failure
	better
	primary
	exact
	summed
	samples
	deviation
	margin
	confidence
	roles // how many there are
)

// The prefixes with which a title says what its column holds.
const (
	paramPrefix  = "param:"
	metricPrefix = "metric:"
)

// titles lists each role's titles. Of several name columns, the best is first.
var titles = [roles][]string{
	ignored: {"", "index", "unnamed: 0", "date", "timestamp", "note", "notes", "comment", "comments", "remark", "remarks",
		"median", "min", "max", "iqr", "outliers", "variance", "stderr"},
	iteration: {"iteration", "iter", "sample", "repetition", "rep"},
	name:      {"name", "benchmark", "benchmark name", "bench", "test", "test name", "case", "scenario", "workload", "command"},
	value:     {"value", "measurement", "result", "mean", "score", "time", "duration", "elapsed", "latency", "runtime", "wall time", "throughput", "seconds"},
	unit:      {"unit", "units"},
	metric:    {"metric"},
	arm:       {"arm"},
	process:   {"process", "fork", "launch", "run", "trial", "round", "pid"},
	count:     {"occurrences"},
	warmup:    {"warmup", "warm-up"},
	exitCode:  {"exit code", "exit status"},
	failure:   {"run failure"},
	better:    {"better"}, primary: {"primary"}, exact: {"exact"}, summed: {"summed"},
	samples: {"samples"}, deviation: {"stddev", "stdev", "sd", "std", "std dev", "standard deviation"}, margin: {"error"}, confidence: {"confidence"},
}

// pytestTitles gives the roles of the columns in pytest-benchmark's CSV that other tables use otherwise.
var pytestTitles = map[string]role{"rounds": samples, "iterations": ignored, "ops": ignored}

var (
	bracketedUnit = regexp.MustCompile(`^(.+?)\s*[(\[](.+)[)\]]$`)
	trailingUnit  = regexp.MustCompile(`^(.+)[ _]([^ _]+)$`)
	perSecond     = regexp.MustCompile(`(?i)[ _]per[ _](?:s|sec|second)$`)
)

// splitUnit splits "time (ms)", "time [ms]" and "time_ms". A title such as "ops/s" is its own unit.
func splitUnit(cell string) (title, inUnit string) {
	cell = perSecond.ReplaceAllString(cell, "/s")
	if m := bracketedUnit.FindStringSubmatch(cell); m != nil {
		return grid.Title(m[1]), collect.Unit(m[2])
	}
	if m := trailingUnit.FindStringSubmatch(cell); m != nil && m[2] != "min" && m[2] != "day" && m[2] != "B" {
		if inUnit = collect.Unit(m[2]); collect.IsCost(inUnit) || collect.IsRate(inUnit) {
			return grid.Title(m[1]), inUnit
		}
	}
	if strings.Contains(cell, "/") && (collect.IsCost(cell) || collect.IsRate(cell)) {
		return grid.Title(cell), cell
	}
	return grid.Title(cell), ""
}

func hasPrefix(cell, prefix string) bool {
	return len(cell) >= len(prefix) && strings.EqualFold(cell[:len(prefix)], prefix)
}

// classify returns a column's role and, for a value, any unit in its title.
func classify(cell string) (r role, title, inUnit string) {
	if title = grid.Title(cell); title == "seconds" {
		return value, "time", "s"
	}
	for r, list := range titles {
		if slices.Contains(list, title) {
			return role(r), title, ""
		}
	}
	if hasPrefix(cell, metricPrefix) {
		title, inUnit = splitUnit(strings.TrimSpace(cell[len(metricPrefix):]))
		return value, title, inUnit
	}
	switch stem, inUnit := splitUnit(cell); {
	case inUnit == "":
	case slices.Contains(titles[value], stem):
		return value, stem, inUnit
	case stem == "median" || stem == "min" || stem == "max":
		return ignored, title, ""
	case slices.Contains(titles[deviation], stem):
		return deviation, title, inUnit
	}
	return param, title, ""
}

// valueColumn is a column of measurements.
type valueColumn struct {
	index       int
	title, unit string
	// secondary is set if the table's columns for the unit and the spread are not about this one.
	secondary bool
}

// paramColumn is a column that tells benchmarks apart.
type paramColumn struct {
	index int
	name  string
	// declared is set if its title says so. Its cells are then taken as they are written.
	declared bool
}

// layout says where a table keeps what.
type layout struct {
	// at holds the column of each role that has one, and otherwise -1.
	at        [roles]int
	values    []valueColumn
	processes []int
	params    []paramColumn
	// deviationUnit is the unit in the title of the standard deviation.
	deviationUnit string
}

// isOnly reports whether a column is the table's one main column of values.
func (l *layout) isOnly(column valueColumn) bool {
	return !column.secondary && !slices.ContainsFunc(l.values, func(c valueColumn) bool { return !c.secondary && c.index != column.index })
}

func isHeader(cells []string) bool {
	var has [roles]bool
	for _, cell := range cells {
		r, _, _ := classify(cell)
		has[r] = true
	}
	return has[value] && (has[name] || has[arm])
}

// isPytest reports whether pytest-benchmark wrote a table. Its times are in seconds.
func isPytest(t *grid.Table) bool {
	has := func(title string) bool {
		return slices.ContainsFunc(t.Header, func(cell string) bool { return grid.Title(cell) == title })
	}
	hasTestID := func(row grid.Row) bool { return strings.Contains(strings.Join(row.Cells, ""), ".py::") }
	return has("mean") && !has("unit") && ((has("rounds") && has("iqr") && has("outliers")) || slices.ContainsFunc(t.Rows, hasTestID) && (has("rounds") || has("stddev")))
}

func layoutOf(t *grid.Table) (*layout, error) {
	l, header, pytest := &layout{}, t.Header, isPytest(t)
	for r := range l.at {
		l.at[r] = -1
	}
	for _, title := range slices.Backward(titles[name]) {
		if i := slices.IndexFunc(header, func(cell string) bool { return grid.Title(cell) == title }); i >= 0 {
			l.at[name] = i
		}
	}
	// Beside a column called "value", one called "runtime" is a parameter.
	explicit := slices.ContainsFunc(header, func(cell string) bool { _, title, _ := classify(cell); return title == "value" })
	seen := map[string]bool{}
	for i, cell := range header {
		r, title, inUnit := classify(cell)
		if own, ok := pytestTitles[title]; ok && pytest {
			r = own
		} else if pytest && r == value && title == "mean" && inUnit == "" {
			inUnit = "s"
		}
		if r == param {
			title = cell
		}
		if seen[title] && r != ignored && r != iteration {
			return nil, fmt.Errorf("two columns are called %q; rename or remove one", cell)
		}
		seen[title] = true
		switch {
		case r == ignored || i == l.at[name]:
		case r == value && (title == "value" || !explicit || hasPrefix(cell, metricPrefix)):
			l.values = append(l.values, valueColumn{i, title, inUnit, hasPrefix(cell, metricPrefix)})
		case r == iteration:
			l.at[r] = i
		case r == process:
			l.processes = append(l.processes, i)
		case r == param || r == value || l.at[r] >= 0:
			declared := hasPrefix(cell, paramPrefix)
			if declared {
				cell = strings.TrimSpace(cell[len(paramPrefix):])
			}
			l.params = append(l.params, paramColumn{i, unescapeFormula(cell), declared})
		case r == deviation:
			l.at[r], l.deviationUnit = i, inUnit
		default:
			l.at[r] = i
		}
	}
	if len(l.values) == 1 {
		l.values[0].secondary = false
	}
	return l, nil
}
