package rounds

import (
	"math"
	"slices"
	"time"

	"github.com/perfnb/perfnb/analysis/compare"
	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/lists"
)

// Coarse returns the rows with a primary interval that reaches further than a fraction
// each way. There are none if that is 0. A speedup from or to zero has no such precision.
func Coarse(set *measure.Set, precision, alpha float64) (rows []int) {
	if precision == 0 {
		return nil
	}
	pairs, _ := compare.Arms(set, compare.Primary)
	for _, p := range pairs {
		if e := p.Estimate; e.Estimator != report.Fieller && !e.Censored && !e.Within((1+precision)*(1+precision)-1, alpha) {
			rows = append(rows, p.Row)
		}
	}
	return slices.Compact(rows)
}

// narrow is [Scheduler.next] for rows that lack only their precision. A row that is
// compared with others takes them along.
func (s *Scheduler) narrow(coarse []int, left time.Duration, first bool) ([]int, measure.StopReason, error) {
	if s.open = len(coarse); first {
		left = math.MaxInt64
	}
	if rows := s.fill(lists.Map(coarse, func(row int) []int { return s.linked[row] }), math.MaxInt, left); len(rows) > 0 {
		return rows, "", nil
	}
	return nil, measure.BudgetSpent, nil
}
