package rounds

import (
	"context"

	"github.com/perfnb/perfnb/internal/analysis/decide"
	"github.com/perfnb/perfnb/internal/lists"
)

// maxEarlyBlocks is enough to confirm a glaring regression among a thousand rows.
const maxEarlyBlocks = 6

// screen gives rows their first rounds. Many rows get one each, which is enough to rank them.
// Those that the harness postpones wait until the others' suspects have been followed up,
// and are left unmeasured if that fails the experiment.
func (s *Scheduler) screen(ctx context.Context, rows []int) error {
	s.open = len(rows)
	if !s.crowded() || s.Set.Design.FixedRounds > 0 {
		return s.measureRows(ctx, rows, s.blockSize())
	}
	s.mayPostpone = s.Set.Division == nil && !s.Plan.PastFail && s.Set.LastRound() == 0
	sweep := func() error {
		s.isScreening = true
		defer func() { s.isScreening, s.mayPostpone, s.screening = false, false, s.Elapsed() }()
		return s.measureRows(ctx, rows, 1)
	}
	err := sweep()
	if rows = s.below(rows, 1); len(rows) == 0 || err != nil {
		return err
	}
	if len(rows) < len(s.below(s.rows, maxRounds)) { // some row has figures to report
		if failed, err := s.confirmEarly(ctx); failed || err != nil {
			return err
		}
	}
	return sweep()
}

// confirmEarly gives the suspects a few blocks, and reports whether the verdict is then FAIL.
func (s *Scheduler) confirmEarly(ctx context.Context) (bool, error) {
	for blocks := 0; ; blocks++ {
		ruling, err := s.Judge.Look()
		if err != nil || ruling.Concluded() {
			return err == nil, err
		}
		left := max(s.budget()-s.Elapsed(), s.overtime())
		suspects := lists.Map(s.suspects(ruling.Open(), left), func(q decide.Question) []int { return q.Rows })
		rows := s.fill(suspects, batchRows, left)
		if len(rows) == 0 || blocks == maxEarlyBlocks {
			return false, nil
		}
		if err := s.measureRows(ctx, rows, s.blockSize()); err != nil {
			return false, err
		}
	}
}

// MayPostpone reports whether [Scheduler.Round] may now return [ErrPostponed] for a row.
func (s *Scheduler) MayPostpone(row int) bool { return s.mayPostpone && s.Judge.CanSpare(row) }
