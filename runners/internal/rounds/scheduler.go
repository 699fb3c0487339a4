// Package rounds decides which round runs next, and when to stop. Each row's
// confidence sequence is valid whenever its rounds are taken, so the order is
// free to follow the data.
package rounds

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/internal/analysis/decide"
	"github.com/perfnb/perfnb/internal/journal"
)

// Plan sets the limits of measuring.
type Plan struct {
	// MinRounds is how many rounds a row gets before it may stop. With MinFirst,
	// they run whatever the budget.
	MinRounds int
	MinFirst  bool
	// Budget bounds the time. It grows by the time of RoundsPerRow rounds of every row.
	Budget       time.Duration
	RoundsPerRow int
	// Overrun allows as much time again, while the questions are forecast to be settled in it.
	Overrun bool
	// Spent is the part of the budget that was used before an interruption.
	Spent time.Duration
	// PastFail gives every row its MinRounds even when the verdict is FAIL.
	PastFail bool
	// RareTime is the most that all rows together may have taken, when settled ones go
	// on in search of a rare slow mode.
	RareTime time.Duration
	// Precision, if not 0, is the fraction to which the primary intervals are narrowed.
	Precision float64
}

// Limit returns the whole budget, given the time of one round of every row.
func (p Plan) Limit(round time.Duration) time.Duration {
	return p.Budget + time.Duration(p.RoundsPerRow)*round - p.Spent
}

// maxRulerShare is the share of the time that rulers may take if no hypothesis names them.
const maxRulerShare = 0.01

// ErrOmitted is what [Scheduler.Round] returns once it has given the row an
// omission. The round is dropped, and the other rows go on.
var ErrOmitted = errors.New("the row is omitted")

// ErrPostponed is what [Scheduler.Round] returns for a costly row that can wait.
var ErrPostponed = errors.New("the row is postponed")

// ErrRestarted is what [Scheduler.Round] returns once it has dropped the row's earlier rounds.
// The round is taken again, since its order and its layout follow from how many the row has.
var ErrRestarted = errors.New("the row starts again")

// Scheduler measures a set in balanced blocks of rounds.
type Scheduler struct {
	// Set has its arms, rows and design, and may hold earlier rounds.
	Set   *measure.Set
	Judge *decide.Judge
	Plan  Plan
	// Round runs one process of a row for each arm, and returns them in the arms'
	// order, which it may change. They may overlap in time. The scheduler fills in
	// their arms, round and positions.
	Round func(ctx context.Context, row int, arms []int) ([]journal.Process, error)
	// Finished is told of each round once the set holds it.
	Finished func(journal.Round) error
	// Elapsed returns the time spent since Run began.
	Elapsed func() time.Duration
	// TooShort, if not nil, is called once if the budget is forecast to leave
	// questions open, with the time that would settle them all.
	TooShort func(budget, needed time.Duration)

	// rulers holds the rulers that no hypothesis names, and rows all else that is measured.
	rows, rulers []int
	// linked holds, for each row, the rows that share its round numbers.
	linked [][]int
	// spent is the seconds that each row's rounds have taken, in all attempts.
	spent []float64
	// screening is how long the rows' first rounds took, if this run took them.
	screening time.Duration
	// isScreening is set while a large suite's first rounds are taken, and mayPostpone until each row has been offered one.
	isScreening, mayPostpone bool
	// open counts the rows that were undecided at the last look.
	open   int
	random *rand.Rand
}

// Run measures until the questions are settled or a limit is reached, and
// records which in the set's design.
func (s *Scheduler) Run(ctx context.Context) error {
	s.start()
	s.Set.Design.Stopped = ""
	unseen := s.below(s.rows, 1)
	if len(unseen) > 0 {
		if err := s.screen(ctx, unseen); err != nil {
			return err
		}
	}
	for first := len(unseen) == 0; ; first = false {
		rows, stop, err := s.next(first)
		if err != nil || stop != "" {
			s.Set.Design.Stopped = stop
			return err
		}
		if err := s.measureRows(ctx, rows, s.blockSize()); err != nil {
			return err
		}
	}
}

func (s *Scheduler) start() {
	named, _ := s.Judge.Rows()
	s.rows, s.rulers, s.spent, s.linked = nil, nil, make([]float64, len(s.Set.Rows)), make([][]int, len(s.Set.Rows))
	processes := 0
	for i := range s.Set.Rows {
		row := &s.Set.Rows[i]
		if row.Ruler && !slices.Contains(named, i) {
			s.rulers = append(s.rulers, i)
		} else if row.Measurable() {
			s.rows = append(s.rows, i)
		}
		s.spent[i] = measure.Elapsed(row.Runs)
		processes += len(row.Runs)
	}
	for _, group := range s.Judge.Linked() {
		for _, row := range group {
			s.linked[row] = group
		}
	}
	s.random = rand.New(rand.NewPCG(s.Set.Design.Seed, uint64(processes)))
}

// blockSize is the number of rounds in which each arm takes each position once.
func (s *Scheduler) blockSize() int { return len(s.Set.Arms) }

// below returns those of the rows that can take rounds and have fewer than a count.
func (s *Scheduler) below(rows []int, count int) []int {
	return slices.DeleteFunc(slices.Clone(rows), func(row int) bool {
		return !s.Set.Rows[row].Measurable() || s.Set.Rounds(row) >= count
	})
}

// cost estimates the time that so many rounds of the rows would take.
func (s *Scheduler) cost(rows []int, rounds int) time.Duration {
	seconds := 0.0
	for _, row := range rows {
		seconds += s.spent[row] / float64(max(s.Set.Rounds(row), 1))
	}
	return time.Duration(seconds * float64(rounds) * float64(time.Second))
}

// dueRulers returns the rulers that no hypothesis names, unless they have had
// their share of the time.
func (s *Scheduler) dueRulers() []int {
	total, own := 0.0, 0.0
	for row, seconds := range s.spent {
		total += seconds
		if slices.Contains(s.rulers, row) {
			own += seconds
		}
	}
	if own > maxRulerShare*total {
		return nil
	}
	return s.rulers
}

// measureRows gives each row up to so many rounds, ending with its block. The
// rows take turns, so that a slow spell of the host falls on all of them.
func (s *Scheduler) measureRows(ctx context.Context, rows []int, turns int) error {
	rows = slices.Concat(rows, s.dueRulers())
	for range turns {
		numbers := s.roundNumbers(rows)
		s.random.Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
		for _, row := range rows {
			if err := s.measureRound(ctx, row, numbers[row]); err != nil && !errors.Is(err, ErrOmitted) && !errors.Is(err, ErrPostponed) {
				return err
			}
		}
		rows = slices.DeleteFunc(rows, func(row int) bool {
			done := s.Set.Rounds(row)
			return !s.Set.Rows[row].Measurable() || done%s.blockSize() == 0 || done == s.Set.Design.FixedRounds
		})
	}
	return nil
}

// roundNumbers numbers the rows' next rounds. Linked rows are paired by number,
// so they share one only when they run together. A ruler keeps up with the leading row.
func (s *Scheduler) roundNumbers(rows []int) map[int]int {
	numbers, byGroup := map[int]int{}, map[int]int{}
	for _, row := range rows {
		group := s.linked[row]
		if byGroup[group[0]] == 0 {
			for _, member := range group {
				if runs := s.Set.Rows[member].Runs; len(runs) > 0 {
					byGroup[group[0]] = max(byGroup[group[0]], runs[len(runs)-1].Round)
				}
			}
			byGroup[group[0]]++
		}
		numbers[row] = byGroup[group[0]]
	}
	for _, ruler := range s.rulers {
		for _, number := range byGroup {
			numbers[ruler] = max(numbers[ruler], number)
		}
	}
	return numbers
}

// order returns the arms of a row's next round. A block's orders are the
// rotations of a random permutation, taken in random order: a Latin square. It
// depends on the seed alone, so a block that is finished later is still balanced.
func (s *Scheduler) order(row int) []int {
	size, done := s.blockSize(), s.Set.Rounds(row)
	random := rand.New(rand.NewPCG(s.Set.Design.Seed, uint64(row+1)<<32|uint64(done/size)))
	arms, shift := random.Perm(size), random.Perm(size)[done%size]
	return slices.Concat(arms[shift:], arms[:shift])
}

func (s *Scheduler) measureRound(ctx context.Context, row, number int) error {
	arms := s.order(row)
	processes, err := s.Round(ctx, row, arms)
	if errors.Is(err, ErrRestarted) {
		return s.measureRound(ctx, row, number)
	}
	if err != nil {
		return err
	}
	for position, arm := range arms {
		p := &processes[position]
		p.Arm, p.Round, p.Position = s.Set.Arms[arm].Name, number, position
	}
	round := journal.Round{Row: row, Processes: processes}
	round.AddTo(s.Set)
	runs := s.Set.Rows[row].Runs
	s.spent[row] += measure.Elapsed(runs[len(runs)-len(arms):])
	return s.Finished(round)
}

// Status returns how many rows are undecided, and the most time that remains.
func (s *Scheduler) Status() (rows int, remaining time.Duration) {
	if fixed := s.Set.Design.FixedRounds; fixed > 0 {
		return s.open, s.timeToReach(fixed)
	}
	if remaining = s.budget() - s.Elapsed(); remaining < 0 {
		remaining = s.mostLeft()
	}
	return s.open, max(remaining, s.timeToReach(1))
}

// Unscreened returns how many of a large suite's rows still wait for their first round.
func (s *Scheduler) Unscreened() int {
	if !s.isScreening {
		return 0
	}
	return len(s.below(s.rows, 1))
}

// typicalRound is the mean time of a round, which rows yet to run are taken to need.
func (s *Scheduler) typicalRound() time.Duration {
	return s.cost(s.rows, 1) / time.Duration(max(len(s.rows)-len(s.below(s.rows, 1)), 1))
}

// timeToReach estimates the time until every row has so many rounds.
func (s *Scheduler) timeToReach(count int) (total time.Duration) {
	typical := s.typicalRound()
	for _, row := range s.below(s.rows, count) {
		if done := s.Set.Rounds(row); done > 0 {
			total += s.cost([]int{row}, count-done)
		} else {
			total += time.Duration(count) * typical
		}
	}
	return total
}

// mostLeft returns the time that is left, with any [Plan].Overrun.
func (s *Scheduler) mostLeft() time.Duration {
	if !s.Plan.Overrun {
		return s.budget() - s.Elapsed()
	}
	return 2*s.budget() + s.Plan.Spent - s.Elapsed()
}

func (s *Scheduler) budget() time.Duration {
	return s.Plan.Limit(s.typicalRound() * time.Duration(len(s.rows)))
}
