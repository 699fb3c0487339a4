package runners

import (
	"slices"

	"github.com/perfnb/perfnb/internal/journal"
)

// spareRound is a round that a row got from another row's processes.
type spareRound struct {
	arms      []int
	processes []journal.Process
}

// shareRound keeps what a round's processes gave for other rows, which take their rounds in the same
// order. The processes' time is divided among the rows, so that it is counted once.
func (t *timing) shareRound(row int, arms []int, processes []journal.Process, siblings []map[int][]Reading) {
	var others []int
	for i, other := range t.set.Rows {
		if i != row && other.Measurable() && !other.Ruler && t.isOwn(i) && siblings[0][t.sources[i].Row] != nil {
			others = append(others, i)
		}
	}
	for i := range processes {
		processes[i].Seconds /= float64(1 + len(others))
	}
	for _, other := range others {
		spare := spareRound{slices.Clone(arms), slices.Clone(processes)}
		for i := range spare.processes {
			spare.processes[i].Readings = siblings[i][t.sources[other].Row]
		}
		t.spare[other] = append(t.spare[other], spare)
	}
}

// takeSpare returns a row's oldest spare round, if it has one, and puts the arms in that round's order.
func (t *timing) takeSpare(row int, arms []int) ([]journal.Process, error) {
	if len(t.spare[row]) == 0 {
		return nil, nil
	}
	spare := t.spare[row][0]
	t.spare[row] = t.spare[row][1:]
	copy(arms, spare.arms)
	for i, p := range spare.processes {
		if err := checkReadings(&t.set.Rows[row], t.set.Arms[arms[i]].Name, p.Readings); err != nil {
			return nil, t.fail(row, arms[i], err)
		}
	}
	return spare.processes, nil
}

// isOwn reports whether a row is the suite's own, and no alias of another.
func (t *timing) isOwn(row int) bool {
	return t.suite.Rows[t.sources[row].Row].Key() == t.set.Rows[row].Key()
}
