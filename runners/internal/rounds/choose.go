package rounds

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/internal/analysis/decide"
	"github.com/perfnb/perfnb/internal/analysis/infer"
	"github.com/perfnb/perfnb/internal/lists"
)

const (
	// maxRounds ends a question that no budget will settle before it fills the disk.
	maxRounds = 10_000
	// batchRows is how many rows take turns between two looks. More than these
	// compete for the time. A batch is an eighth of the candidates if that is more,
	// so that looking stays cheap.
	batchRows, maxBatches = 8, 8
	// maxSuspectRounds bounds the wait for one more regression after a FAIL.
	maxSuspectRounds = 30
)

func (s *Scheduler) crowded() bool { return len(s.rows) > batchRows }

// Settled reports whether a set leaves open no question that its verdict needs.
func Settled(set *measure.Set, judge *decide.Judge) (bool, error) {
	ruling, err := judge.Look()
	if Unseen(set, judge) && (err != nil || !ruling.Concluded()) {
		return false, nil //nolint:nilerr // a hypothesis may need that row's rounds
	} else if err != nil {
		return false, err
	}
	return !slices.ContainsFunc(ruling.Open(), func(q decide.Question) bool { return !q.Optional }), nil
}

// Unseen reports whether a row that is to be measured has had no round.
func Unseen(set *measure.Set, judge *decide.Judge) bool {
	named, _ := judge.Rows()
	for i := range set.Rows {
		if row := &set.Rows[i]; row.Measurable() && len(row.Runs) == 0 && (!row.Ruler || slices.Contains(named, i)) {
			return true
		}
	}
	return false
}

// next returns the rows of the next block, or the reason why there is none. The
// first block of a run is never refused for lack of time.
func (s *Scheduler) next(first bool) ([]int, measure.StopReason, error) {
	fixed := s.Set.Design.FixedRounds
	if fixed > 0 && s.Set.LastRound() > s.blockSize() {
		return s.untilFixed()
	}
	// Looking early also finds a misspelt metric after one block rather than all.
	ruling, err := s.Judge.Look()
	if err != nil {
		return nil, "", err
	}
	if fixed > 0 {
		return s.untilFixed()
	}
	questions, short := ruling.Open(), s.below(s.rows, s.Plan.MinRounds)
	if s.crowded() && ruling.Concluded() && !s.Plan.PastFail {
		short = nil
	}
	left := s.budget() - s.Elapsed()
	needed := slices.DeleteFunc(slices.Clone(questions), func(q decide.Question) bool { return q.Optional })
	suspects := s.suspects(questions, left)
	s.open = len(rowsOf(slices.Concat(needed, suspects), short))
	if s.open == 0 {
		if coarse := s.unquotable(); len(coarse) > 0 {
			return s.narrow(coarse, left, first)
		}
		rows := s.rareRows(ruling, left)
		if s.open = len(rows); s.open > 0 {
			return rows, "", nil
		}
		return nil, measure.Settled, nil
	}
	needed = slices.DeleteFunc(needed, func(q decide.Question) bool { return len(s.below(q.Rows, maxRounds)) == 0 })
	if len(needed)+len(suspects)+len(short) == 0 {
		return nil, measure.RoundLimit, nil
	}
	s.forecast(needed)
	if len(suspects) > 0 {
		// Where screening alone took the budget, what it found is still worth confirming.
		left = max(left, s.overtime())
	}
	if first || (s.Plan.MinFirst && len(short) > 0) {
		left = math.MaxInt64
	}
	rows := s.choose(needed, suspects, short, left)
	if len(rows) == 0 && s.Plan.Overrun && s.canSettle(needed) {
		rows = s.choose(needed, suspects, short, s.mostLeft())
	}
	if len(rows) == 0 {
		return nil, measure.BudgetSpent, nil
	}
	if len(short)+len(suspects) == 0 {
		rows = s.withUnquotable(rows, needed, left)
	}
	return rows, "", nil
}

// canSettle reports whether a verdict is forecast before the time is up.
func (s *Scheduler) canSettle(needed []decide.Question) bool {
	more := decide.TimeToSettle(s.Set, needed)
	endless := slices.ContainsFunc(needed, func(q decide.Question) bool { return q.Forecast() == 0 })
	return more > 0 && more <= s.mostLeft() && (!endless || slices.ContainsFunc(needed, decide.Question.Suspect))
}

func (s *Scheduler) untilFixed() ([]int, measure.StopReason, error) {
	rows := s.below(s.rows, s.Set.Design.FixedRounds)
	if s.open = len(rows); len(rows) == 0 {
		return nil, measure.RoundLimit, nil
	}
	return rows, "", nil
}

// overtime is what is left of a quarter more than the screening of many rows took.
func (s *Scheduler) overtime() time.Duration {
	if !s.crowded() {
		return 0
	}
	return s.screening + s.screening/4 - s.Elapsed()
}

// suspects returns the questions that look like regressions, the worst first,
// apart from those that would take too long to confirm.
func (s *Scheduler) suspects(questions []decide.Question, left time.Duration) (suspects []decide.Question) {
	for _, q := range questions {
		done := s.Set.Rounds(q.Rows[0])
		if !q.Suspect() || done >= maxRounds {
			continue
		}
		more := q.Forecast()
		if done < infer.FirstLook {
			more = infer.FirstLook - done // so few rounds cannot give it up
		}
		if more > 0 && s.cost(rowsOf([]decide.Question{q}, nil), more) <= max(left, s.overtime()) && (!q.Optional || done+more <= maxSuspectRounds) {
			suspects = append(suspects, q)
		}
	}
	slices.SortStableFunc(suspects, func(a, b decide.Question) int { return cmp.Compare(b.Suspicion, a.Suspicion) })
	return suspects
}

// forecast tells the user, as soon as the noise is known, if the time left cannot
// settle the questions.
func (s *Scheduler) forecast(needed []decide.Question) {
	if s.TooShort == nil || (!s.crowded() && len(s.below(s.rows, infer.FirstLook)) > 0) {
		return
	}
	if more := decide.TimeToSettle(s.Set, needed); more > s.mostLeft() && len(needed) > 0 {
		s.TooShort(s.budget(), s.Elapsed()+more)
	}
	s.TooShort = nil
}

// choose returns the rows of the next block, which fit in the time left.
func (s *Scheduler) choose(needed, suspects []decide.Question, short []int, left time.Duration) []int {
	// No claim counts unless the controls hold, so they come first, and alone if
	// the time left only just covers them.
	var units [][]int
	var controls []decide.Question
	for _, q := range needed {
		if q.Control {
			units, controls = append(units, q.Rows), append(controls, q)
		}
	}
	if len(controls) > 0 && len(short) == 0 {
		wait := decide.TimeToSettle(s.Set, controls)
		if wait > 0 && wait+s.cost(rowsOf(needed, nil), s.blockSize()) > left {
			if rows := s.fill(units, math.MaxInt, left); len(rows) > 0 {
				return rows
			}
		}
	}
	reserved := len(rowsOf(controls, nil))
	for _, q := range suspects {
		units = append(units, q.Rows)
	}
	if len(suspects) == 0 || !s.crowded() {
		units = append(units, s.shortUnits(needed, short)...)
	}
	// Many rows all get their first interval before any gets a second look.
	if len(suspects) == 0 && (len(short) == 0 || !s.crowded()) {
		units = append(units, interleave(riskyUnits(needed), s.nearestUnits(needed))...)
	}
	if rows := s.fill(units, reserved+max(batchRows, len(units)/maxBatches), left); len(rows) > 0 {
		return rows
	}
	// What is wanted most does not fit, but something cheaper may.
	return s.fill(slices.Concat(s.shortUnits(needed, short), s.nearestUnits(needed)), batchRows, left)
}

// shortUnits orders the rows that lack their fewest rounds. All finish their first
// block. Then the worst-looking get their intervals one batch after another, so
// that a budget too small for all is not spread until none has any.
func (s *Scheduler) shortUnits(needed []decide.Question, short []int) [][]int {
	suspicion, together := map[int]float64{}, map[int][]int{}
	for _, q := range needed {
		for _, row := range q.Rows {
			if before, seen := suspicion[row]; !seen || q.Suspicion > before {
				suspicion[row] = q.Suspicion
			}
			if len(q.Rows) > len(together[row]) {
				together[row] = q.Rows
			}
		}
	}
	progress := func(row int) int {
		if done := s.Set.Rounds(row); done >= s.blockSize() {
			return done
		}
		return math.MaxInt
	}
	short = slices.Clone(short)
	slices.SortStableFunc(short, func(a, b int) int {
		return cmp.Or(cmp.Compare(progress(b), progress(a)), cmp.Compare(suspicion[b], suspicion[a]))
	})
	return lists.Map(short, func(row int) []int { return append([]int{row}, together[row]...) })
}

// riskyUnits orders the questions that may yet prove regressions, the worst first.
// A real one that had lucky rounds looks far from settled, and would starve.
func riskyUnits(needed []decide.Question) [][]int {
	risky := slices.DeleteFunc(slices.Clone(needed), func(q decide.Question) bool { return q.Risk() <= 0 })
	slices.SortStableFunc(risky, func(a, b decide.Question) int { return cmp.Compare(b.Risk(), a.Risk()) })
	return lists.Map(risky, func(q decide.Question) []int { return q.Rows })
}

// interleave takes from two lists in turn, of which the second is no shorter.
func interleave(first, second [][]int) (units [][]int) {
	for i := range second {
		if i < len(first) {
			units = append(units, first[i])
		}
		units = append(units, second[i])
	}
	return units
}

// nearestUnits orders the questions by the time that would settle them. Those at
// the very edge of their claims come last, and share what is left.
func (s *Scheduler) nearestUnits(needed []decide.Question) [][]int {
	type ranked struct {
		rows []int
		wait time.Duration
	}
	questions := make([]ranked, len(needed))
	for i, q := range needed {
		more := 1
		if len(needed) > batchRows {
			more = cmp.Or(q.Forecast(), maxRounds+s.Set.Rounds(q.Rows[0]))
		}
		questions[i] = ranked{q.Rows, s.cost(q.Rows[:1], more)}
	}
	slices.SortStableFunc(questions, func(a, b ranked) int { return cmp.Compare(a.wait, b.wait) })
	return lists.Map(questions, func(q ranked) []int { return q.rows })
}

// fill takes units of rows in order, each whole or not at all, until there are
// enough rows. It passes over those whose block would not fit in the time left.
func (s *Scheduler) fill(units [][]int, enough int, left time.Duration) (rows []int) {
	taken := map[int]bool{}
	for _, unit := range units {
		if len(rows) >= enough {
			break
		}
		unit = slices.DeleteFunc(s.below(unit, maxRounds), func(row int) bool { return taken[row] })
		unit = slices.Compact(slices.Sorted(slices.Values(unit)))
		var cost time.Duration
		for _, row := range unit {
			cost += s.cost([]int{row}, s.blockSize()-s.Set.Rounds(row)%s.blockSize())
		}
		if cost > left {
			continue
		}
		for _, row := range unit {
			taken[row] = true
		}
		rows, left = append(rows, unit...), left-cost
	}
	return rows
}

// rowsOf returns the distinct rows of some questions, with some more.
func rowsOf(questions []decide.Question, more []int) []int {
	rows := slices.Clone(more)
	for _, q := range questions {
		rows = append(rows, q.Rows...)
	}
	slices.Sort(rows)
	return slices.Compact(rows)
}
