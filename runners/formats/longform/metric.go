package longform

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/internal/direction"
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
	case (collect.IsRate(inUnit) && !collect.MayBeWaste("", inUnit)) || (column.title == "throughput" && !collect.IsTime(inUnit)):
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
	switch word := row.Cell(r.at[better]); {
	case direction.Set(m, word):
	case word != "":
		return fmt.Errorf("%s: %q under \"better\" is unknown; write %s", r.table.Place(row), word, direction.Words)
	case collect.IsRate(m.Unit) && collect.MayBeWaste(column.title+" "+m.Name, m.Unit):
		direction.Set(m, "unknown")
	case collect.IsRate(m.Unit) || (rateTitle.MatchString(strings.ToLower(m.Name)) && !collect.IsTime(m.Unit)):
		m.HigherIsBetter = true
	case slices.Contains(timeTitles, m.Name) || collect.IsCost(m.Unit) || (column.secondary && costTitle.MatchString(m.Name)):
	default:
		direction.Set(m, "unknown")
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
