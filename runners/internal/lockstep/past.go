package lockstep

import (
	"math"
	"slices"
	"time"
)

const (
	// maxShare is the most that one arm's turns may outlast another's.
	maxShare = 8
	// maxUneven is the share of the time by which switches may set the arms apart, and chanceSwitches
	// how far one round's counts differ for no reason.
	maxUneven, chanceSwitches = 0.01, 100
)

// Past is what a row's rounds have shown.
type Past struct {
	// logs and switches hold, by arm, the sums of the logarithms of its times and of its [Use].Switches.
	logs     []float64
	switches []int
	rounds   int
	turns    time.Duration
}

// Add takes in a round, whose first uses are those of the arms.
func (p *Past) Add(arms []int, uses []Use) {
	if p.logs == nil {
		p.logs, p.switches = make([]float64, len(arms)), make([]int, len(arms))
	}
	for i, arm := range arms {
		p.logs[arm] += math.Log(float64(uses[i].Turns + Turn))
		p.switches[arm] += uses[i].Switches
		p.turns += uses[i].Turns / time.Duration(len(arms))
	}
	p.rounds++
}

// Turn returns an arm's turn, given the quickest arm's. A slower arm gets longer turns, so that all end together.
func (p *Past) Turn(arm int, shortest time.Duration) time.Duration {
	if p.rounds == 0 {
		return shortest
	}
	return time.Duration(float64(shortest) * min(math.Exp((p.logs[arm]-slices.Min(p.logs))/float64(p.rounds)), maxShare))
}

// Uneven reports whether [Round].OneThread costs one arm more than another.
func (p *Past) Uneven() bool {
	extra := float64(slices.Max(p.switches)-slices.Min(p.switches)) - chanceSwitches*math.Sqrt(float64(p.rounds))
	return extra*float64(switchCost) > maxUneven*float64(p.turns)
}
