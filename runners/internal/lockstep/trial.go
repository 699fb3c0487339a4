package lockstep

import (
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/lists"
)

const (
	// Turn is the usual length of a turn.
	Turn = 3 * time.Millisecond
	// MaxTurn is the longest that still meets the same host.
	MaxTurn = 4 * Turn
	// minOperations must fit in a turn. A freeze can fall inside an operation, and one that watches
	// the clock would then end early.
	minOperations = 5
	// A process that is idle for more than maxIdle of its time alone waits for something, such as a
	// rate limit, that may go on while it is frozen. So would writing more than maxWritten bytes.
	maxIdle    = 0.1
	maxWritten = 256 << 10
	// What a change of turns costs is paid six times as often in pieces, so a fifth of what pieces add is
	// the bias of whole turns. maxShift bounds the logarithm of that for one arm, and maxSkew its
	// difference between arms, which is what moves their ratio.
	maxShift, maxSkew = 0.2, 0.1
	// maxChange bounds the logarithm of what turns do to a figure, against running alone. That is as noisy
	// as whole processes are, but sees a cache that no turn is long enough to fill.
	maxChange = 0.4
	// tries is how many trials must agree before a turn is given up. The host can spoil one.
	tries = 3
)

// TurnFor returns the shortest turn that a row may have, or why it can have none.
func (f Fit) TurnFor() (turn time.Duration, obstacle string) {
	if turn = max(Turn, minOperations*f.Operation); f.Obstacle == "" && turn > MaxTurn {
		return 0, fmt.Sprintf("an operation takes %s, which is too long for turns", report.Quantity(f.Operation.Seconds(), "s"))
	}
	return turn, f.Obstacle
}

// Outcome is what a trial showed of one arm.
type Outcome struct {
	// Use is that of its process that ran alone.
	Use
	// Figures holds its primary metric, by [Share].
	Figures [Alone + 1]float64
}

// Trial runs each arm in every [Share], with turns of a length.
type Trial func(ctx context.Context, turn time.Duration) ([]Outcome, error)

// Choose returns a turn, from the shortest up, that does not change what a row measures. The error
// is an [Unfit] if there is none. With force, the first will do unless the row waits.
func Choose(ctx context.Context, trial Trial, turn time.Duration, force bool) (time.Duration, error) {
	var tried [][]Outcome
	for waits := 0; ; {
		arms, err := trial(ctx, turn)
		if err != nil {
			return 0, err
		}
		if slices.ContainsFunc(arms, func(o Outcome) bool { return o.Written > maxWritten }) {
			return 0, Unfit("it writes to a disk, which goes on in another arm's turn")
		}
		if slices.ContainsFunc(arms, Outcome.waits) {
			if waits++; waits == 2 {
				return 0, Unfit("it waits for something that may go on in another arm's turn")
			}
			continue
		}
		tried = append(tried, arms)
		switch excess := excess(tried); {
		case force || excess <= 1:
			return turn, nil
		case len(tried) < tries && (excess < 3 || len(tried) == 1):
		case 2*turn > MaxTurn:
			return 0, Unfit("its speed depends on the length of a turn, as when it needs the whole cache")
		default:
			turn, tried = MaxTurn, nil
		}
	}
}

func (o Outcome) waits() bool {
	return o.Timed > 2*Turn && float64(o.Idle) > maxIdle*float64(o.Timed)
}

// excess returns what turns did to the arms in the mean of some trials, as a multiple of what is allowed.
func excess(tried [][]Outcome) (worst float64) {
	var shifts []float64
	for arm := range tried[0] {
		against := func(other Share) float64 {
			return lists.Sum(tried, func(o []Outcome) float64 { return math.Log(o[arm].Figures[other] / o[arm].Figures[Whole]) }) / float64(len(tried))
		}
		shifts = append(shifts, against(Pieces))
		worst = max(worst, math.Abs(shifts[arm])/maxShift, math.Abs(against(Alone))/maxChange)
	}
	if worst = max(worst, (slices.Max(shifts)-slices.Min(shifts))/maxSkew); math.IsNaN(worst) {
		return math.Inf(1)
	}
	return worst
}
