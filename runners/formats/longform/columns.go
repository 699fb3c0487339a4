package longform

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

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

const paramPrefix = "param:"

// titles lists each role's titles. Of several name columns, the best is first.
var titles = [roles][]string{
	ignored: {"", "iteration", "iter", "sample", "index", "repetition", "rep", "unnamed: 0", "date", "timestamp", "note", "notes", "comment", "comments", "remark", "remarks",
		"median", "min", "max"},
	name:     {"name", "benchmark", "benchmark name", "bench", "test", "test name", "case", "scenario", "workload", "command"},
	value:    {"value", "measurement", "result", "mean", "score", "time", "duration", "elapsed", "latency", "runtime", "wall time", "throughput", "seconds"},
	unit:     {"unit", "units"},
	metric:   {"metric"},
	arm:      {"arm"},
	process:  {"process", "fork", "launch", "run", "trial", "round", "pid"},
	count:    {"occurrences"},
	warmup:   {"warmup", "warm-up"},
	exitCode: {"exit code", "exit status"},
	failure:  {"run failure"},
	better:   {"better"}, primary: {"primary"}, exact: {"exact"}, summed: {"summed"},
	samples: {"samples"}, deviation: {"stddev", "stdev", "sd"}, margin: {"error"}, confidence: {"confidence"},
}

// titledUnit splits "time (ms)", "time [ms]" and "time_ms".
var titledUnit = regexp.MustCompile(`^(.+?)(?:\s*[(\[](.+)[)\]]|[ _]((?i:[nuµm]?s|sec|seconds)))$`)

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
	if m := titledUnit.FindStringSubmatch(cell); m != nil && slices.Contains(titles[value], grid.Title(m[1])) {
		return value, grid.Title(m[1]), normalUnit(m[2] + m[3])
	}
	return param, title, ""
}

// valueColumn is a column of measurements.
type valueColumn struct {
	index       int
	title, unit string
}

// layout says where a table keeps what.
type layout struct {
	// at holds the column of each role that has one, and otherwise -1.
	at         [roles]int
	values     []valueColumn
	processes  []int
	params     []int
	paramNames []string
}

func isHeader(cells []string) bool {
	var has [roles]bool
	for _, cell := range cells {
		r, _, _ := classify(cell)
		has[r] = true
	}
	return has[value] && (has[name] || has[arm])
}

func layoutOf(header []string) (*layout, error) {
	l := &layout{}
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
		if r == param {
			title = cell
		}
		if seen[title] && r != ignored {
			return nil, fmt.Errorf("two columns are called %q; rename or remove one", cell)
		}
		seen[title] = true
		switch {
		case r == ignored || i == l.at[name]:
		case r == value && (title == "value" || !explicit):
			l.values = append(l.values, valueColumn{i, title, inUnit})
		case r == process:
			l.processes = append(l.processes, i)
		case r == param || r == value || l.at[r] >= 0:
			if strings.HasPrefix(strings.ToLower(cell), paramPrefix) {
				cell = strings.TrimSpace(cell[len(paramPrefix):])
			}
			l.params, l.paramNames = append(l.params, i), append(l.paramNames, unescapeFormula(cell))
		default:
			l.at[r] = i
		}
	}
	return l, nil
}
