package lockstep

import (
	"math"
	"slices"
	"time"
)

// maxShare is the most that one arm's turns may outlast another's.
const maxShare = 8

// Lengths learns how long a row's arms take. A slower arm gets longer turns, so that all end together.
type Lengths struct {
	// logs holds, by arm, the sum of the logarithms of its times in so many rounds.
	logs   []float64
	rounds int
}

// Add takes in a round, whose first uses are those of the arms.
func (l *Lengths) Add(arms []int, uses []Use) {
	if l.logs == nil {
		l.logs = make([]float64, len(arms))
	}
	for i, arm := range arms {
		l.logs[arm] += math.Log(float64(uses[i].Turns + Turn))
	}
	l.rounds++
}

// Turn returns an arm's turn, given the quickest arm's.
func (l *Lengths) Turn(arm int, shortest time.Duration) time.Duration {
	if l.rounds == 0 {
		return shortest
	}
	return time.Duration(float64(shortest) * min(math.Exp((l.logs[arm]-slices.Min(l.logs))/float64(l.rounds)), maxShare))
}
