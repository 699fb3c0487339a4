package longform

import (
	"fmt"
	"math"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/runners/internal/grid"
)

// gap is a cell that should hold a value, and has none.
type gap struct {
	row    grid.Row
	column valueColumn
	// failed is set if the cell says so, where an empty one may only be unfinished.
	failed bool
}

// origin tells a series by its cells. A gap cannot go by the unit, which may be written beside each number.
func (r *reader) origin(id measure.ID, row grid.Row, column valueColumn) [4]string {
	return [4]string{id.Key(), row.Cell(r.at[metric]), row.Cell(r.at[arm]), fmt.Sprint(column.title, column.index)}
}

// noteGap records a cell without a value. In a table with several columns of values, a
// word such as "n/a" may only mean that the column does not apply.
func (r *reader) noteGap(row grid.Row, column valueColumn, number grid.Number) {
	r.out.Warn("no-value", fmt.Sprintf("There is no number under %q at %s: the run failed, or the file is truncated.", r.table.Header[column.index], r.table.Place(row)),
		"Mend the run and measure again, or remove the row if it was never meant to count.")
	if isWarmup, _ := r.flag(row, warmup); !isWarmup {
		r.gaps = append(r.gaps, gap{row, column, number.NotFinite || (r.isOnly(column) && row.Cell(column.index) != "")})
	}
}

// addGaps counts each gap against its series, once all the numbers are read.
func (r *reader) addGaps() (err error) {
	for _, g := range r.gaps {
		id := r.id(g.row)
		s := r.byOrigin[r.origin(id, g.row, g.column)]
		if s == nil && g.failed {
			if s, _, err = r.series(id, g.row, g.column, grid.Number{}); err != nil {
				return err
			}
		}
		if g.failed {
			s.Processes = append(s.Processes, measure.Process{Values: []float64{math.NaN()}, Counts: []float64{1}})
		} else if s != nil {
			s.Lost++
		}
	}
	return nil
}
