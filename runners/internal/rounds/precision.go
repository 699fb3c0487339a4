package rounds

import (
	"math"
	"slices"
	"time"

	"github.com/perfnb/perfnb/analysis/compare"
	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/analysis/decide"
	"github.com/perfnb/perfnb/internal/lists"
)

// Coarse returns the rows with a primary interval that reaches further than a fraction
// each way. There are none if that is 0. A speedup from or to zero has no such precision.
func Coarse(set *measure.Set, precision, alpha float64) []int {
	if precision == 0 {
		return nil
	}
	pairs, _ := compare.Arms(set, compare.Primary)
	return coarseRows(pairs, precision, alpha)
}

func coarseRows(pairs []compare.Pair, precision, alpha float64) (rows []int) {
	for _, p := range pairs {
		if e := p.Estimate; e.Estimator != report.Fieller && !e.Censored && !e.Within((1+precision)*(1+precision)-1, alpha) {
			rows = append(rows, p.Row)
		}
	}
	return slices.Compact(rows)
}

// unquotable returns the rows that lack their precision, or have a difference but too few
// rounds for any to be confirmed among so many rows.
func (s *Scheduler) unquotable() []int {
	if s.Plan.Precision == 0 {
		return nil
	}
	pairs, _ := compare.Arms(s.Set, compare.Primary)
	rows := coarseRows(pairs, s.Plan.Precision, s.Judge.Alpha)
	strict := s.Judge.Alpha / float64(decide.Family(s.Set, pairs))
	for _, p := range pairs {
		e := p.Estimate
		if i := e.Interval(s.Judge.Alpha); e.Estimator != report.Fieller && (i.Low > 1 || i.High < 1) && math.IsInf(e.Interval(strict).High, 1) {
			rows = lists.AddNew(rows, p.Row)
		}
	}
	return s.below(rows, maxRounds)
}

// withUnquotable adds the rows that lack their precision to a block, if every open question lies at the very
// edge of its claim. Such a question may take the whole budget, and the other figures would get none of it.
func (s *Scheduler) withUnquotable(rows []int, needed []decide.Question, left time.Duration) []int {
	if s.Plan.Precision == 0 || slices.ContainsFunc(needed, func(q decide.Question) bool { return q.Forecast() > 0 }) {
		return rows
	}
	others := slices.DeleteFunc(s.unquotable(), func(row int) bool { return slices.Contains(rows, row) })
	return append(rows, s.fill(slices.Collect(slices.Chunk(others, 1)), math.MaxInt, left-s.cost(rows, s.blockSize()))...)
}

// narrow is [Scheduler.next] for rows that lack only their precision.
func (s *Scheduler) narrow(coarse []int, left time.Duration, first bool) ([]int, measure.StopReason, error) {
	if s.open = len(coarse); first {
		left = math.MaxInt64
	}
	if rows := s.fill(slices.Collect(slices.Chunk(coarse, 1)), math.MaxInt, left); len(rows) > 0 {
		return rows, "", nil
	}
	return nil, measure.BudgetSpent, nil
}
