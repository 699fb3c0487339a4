package longform

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/runners/internal/collect"
	"github.com/perfnb/perfnb/runners/internal/grid"
	"github.com/perfnb/perfnb/runners/internal/jmhresult"
)

var (
	timeTitles = []string{"time", "duration", "elapsed", "latency", "runtime", "wall time"}
	// genericTitles say nothing of what was measured.
	genericTitles = []string{"value", "measurement", "result", "mean", "score"}
)

// metricName names a cell's metric where the table has no column for that.
func metricName(column valueColumn, inUnit string, only bool) string {
	switch {
	case !only && !slices.Contains(genericTitles, column.title):
		return column.title
	case collect.IsRate(inUnit) || (column.title == "throughput" && !collect.IsTime(inUnit)):
		return "throughput"
	case collect.IsTime(inUnit) || slices.Contains(timeTitles, column.title):
		return "time"
	}
	return cmp.Or(inUnit, column.title)
}

// describe completes a metric from the first row that has it.
func (r *reader) describe(m *measure.Metric, row grid.Row, column valueColumn) error {
	if column.secondary {
		row = grid.Row{}
	}
	var err error
	for flag, into := range map[role]*bool{primary: &m.Primary, exact: &m.Exact, summed: &m.Summed} {
		if *into, err = r.flag(row, flag); err != nil {
			return err
		}
	}
	if row.Cell(r.at[exact]) == "" {
		m.Exact = m.Name == "B/op" || m.Name == "allocs/op"
	}
	m.Negligible = jmhresult.Negligible(m.Name)
	switch direction := strings.ToLower(row.Cell(r.at[better])); {
	case direction == "lower":
	case direction == "higher":
		m.HigherIsBetter = true
	case direction == "neither":
		m.Neutral = true
	case direction != "":
		return fmt.Errorf("%s: %q under \"better\" is unknown; write lower, higher or neither", r.table.Place(row), direction)
	case collect.IsRate(m.Unit) || (rateTitle.MatchString(strings.ToLower(m.Name)) && !collect.IsTime(m.Unit)):
		m.HigherIsBetter = true
	case slices.Contains(timeTitles, m.Name) || collect.IsCost(m.Unit) || (column.secondary && costTitle.MatchString(m.Name)):
	default:
		m.Neutral = true
		r.out.Warn("no-direction", fmt.Sprintf("The table does not say whether more or less of %q is better, so it can change but is never faster or slower.", m.Name),
			`Add a "unit" column, or a "better" column that says lower, higher or neither.`)
	}
	return nil
}

func (r *reader) flag(row grid.Row, column role) (bool, error) {
	switch cell := row.Cell(r.at[column]); strings.ToLower(cell) {
	case "true", "yes", "y", "1":
		return true, nil
	case "false", "no", "n", "0", "":
		return false, nil
	default:
		return false, fmt.Errorf("%s: %q under %q is unknown; write true or false, or put %q before the title if it is a parameter",
			r.table.Place(row), cell, r.table.Header[r.at[column]], paramPrefix)
	}
}
