package rounds

import (
	"math"
	"slices"
	"time"

	"github.com/perfnb/perfnb/internal/analysis/decide"
)

// minRareRounds is the fewest rounds that are worth taking to meet a rare slow mode.
// They meet one that strikes a tenth of the processes seven times in eight.
const minRareRounds = 20

// rareRows returns the settled rows that are cheap enough to go on, in case they have a
// rare slow mode. Each has an equal share of the time for that, which counts the rounds
// that it has had. A quarter of the budget is left to settle what they find.
func (s *Scheduler) rareRows(ruling *decide.Ruling, left time.Duration) []int {
	total := min(s.Plan.RareTime, s.budget()*3/4)
	if total <= 0 || len(s.rows) == 0 {
		return nil
	}
	share := total / time.Duration(len(s.rows))
	var units [][]int
	for _, w := range ruling.RareRounds() {
		costly := func(row int) bool {
			return s.cost([]int{row}, max(s.Set.Rounds(row)+s.blockSize(), min(w.Rounds, minRareRounds))) > share
		}
		if len(s.below(w.Rows, w.Rounds)) > 0 && !slices.ContainsFunc(w.Rows, costly) {
			units = append(units, w.Rows)
		}
	}
	return s.fill(units, math.MaxInt, left)
}
