package lockstep

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"gonum.org/v1/gonum/stat"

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
	// Two arms' garbage no longer fits in the cache where one's did, which costs 0.05 to 0.15 ns a byte.
	// maxExtraGarbage, in bytes a ns, bounds what one arm may make beyond another. With less than
	// minGarbage, the collector is too seldom at work to move it between CPUs.
	maxExtraGarbage, minGarbage = 0.5, 0.03
	// tries is how many trials must agree before a turn is given up. The host can spoil one.
	tries = 3
	// doubt is how many standard errors of their mean are put down to the row's own noise, up to twice
	// what is allowed. Whole processes would never settle a row that is noisy even in turns.
	doubt = 1.5
	// A process whose helpers run for minHelped of its time is slower in turns, since each must be woken
	// on an idle CPU. How much slower is taken from at least slowingTries trials.
	minHelped, slowingTries = 0.15, 2
)

// Plan is how some arms of a row may take turns.
type Plan struct {
	// Turn is the shortest that they may have, unless Obstacle says why they can have none.
	Turn      time.Duration
	Obstacle  string
	OneThread bool
}

// Plan returns that of some arms. With force, turns may change their speed.
func (f Fit) Plan(arms []int, force bool) Plan {
	p := Plan{Turn: max(Turn, minOperations*f.Operation), Obstacle: f.Obstacle}
	if p.Obstacle == "" && p.Turn > MaxTurn {
		p.Obstacle = fmt.Sprintf("an operation takes %s, which is too long for turns", report.Quantity(f.Operation.Seconds(), "s"))
	}
	if p.Obstacle != "" || f.Garbage == nil {
		return p
	}
	garbage := lists.Map(arms, func(arm int) Garbage { return f.Garbage[arm] })
	slices.SortFunc(garbage, func(a, b Garbage) int { return cmp.Compare(a.Bytes, b.Bytes) })
	least, most := garbage[0], garbage[len(garbage)-1]
	if most.Bytes-least.Bytes > maxExtraGarbage*most.Nanoseconds && !force {
		p.Obstacle = "one arm makes much more garbage, which costs more when the arms share a cache"
	}
	p.OneThread = least.Bytes > minGarbage*least.Nanoseconds
	return p
}

// Outcome is what a trial showed of one arm.
type Outcome struct {
	// Use is that of its process that ran alone.
	Use
	// Figures holds the time of its work, by [Share].
	Figures [Alone + 1]float64
}

// Trial runs each arm in every [Share], with turns of a length.
type Trial func(ctx context.Context, turn time.Duration) ([]Outcome, error)

// Choice is what the trials of a row showed.
type Choice struct {
	Turn time.Duration
	// Slowing is how many times as long the arms take in turns as alone. It is 0 for work on one thread,
	// where there is too little to tell from the host's noise.
	Slowing float64
}

// Choose returns a turn, from the shortest up, that does not change the ratio of a row's arms. The error
// is an [Unfit] if there is none. With force, the first will do unless the row waits.
func Choose(ctx context.Context, trial Trial, turn time.Duration, force bool) (Choice, error) {
	var tried [][]Outcome
	for waits, unclear := 0, 0; ; {
		arms, err := trial(ctx, turn)
		if err != nil {
			return Choice{}, err
		}
		if slices.ContainsFunc(arms, func(o Outcome) bool { return o.Written > maxWritten }) {
			return Choice{}, Unfit("it writes to a disk, which goes on in another arm's turn")
		}
		if slices.ContainsFunc(arms, Outcome.waits) {
			if waits++; waits == 2 {
				return Choice{}, Unfit("it waits for something that may go on in another arm's turn")
			}
			continue
		}
		// A busy host hides a sleep behind the helpers that it keeps waiting.
		if slices.ContainsFunc(arms, Outcome.mayWait) && unclear < tries {
			unclear++
			continue
		}
		tried = append(tried, arms)
		slowing := slowingOf(tried)
		switch seen, beyondDoubt := excess(tried, 0), excess(tried, doubt); {
		case slowing != 0 && len(tried) < slowingTries:
		case force || seen <= 1 || len(tried) == tries && beyondDoubt <= 1 && seen <= 2:
			return Choice{turn, slowing}, nil
		case len(tried) < tries && (beyondDoubt < 3 || len(tried) == 1):
		case 2*turn > MaxTurn:
			return Choice{}, Unfit("its speed depends on the length of a turn, as when it needs the whole cache")
		default:
			turn, tried = MaxTurn, nil
		}
	}
}

// slowingOf returns [Choice].Slowing. Turns make nothing faster, and what a trial lets pass beyond maxChange is noise.
func slowingOf(tried [][]Outcome) float64 {
	if !slices.ContainsFunc(tried[0], func(o Outcome) bool { return float64(o.Helpers) > minHelped*float64(o.Turns) }) {
		return 0
	}
	logs := lists.Map(slices.Concat(tried...), func(o Outcome) float64 { return -o.against(Alone) })
	if mean := stat.Mean(logs, nil); mean > 0 {
		return math.Round(100*math.Exp(min(mean, maxChange))) / 100
	}
	return 1
}

func (o Outcome) waits() bool   { return o.isMuch(o.Idle) }
func (o Outcome) mayWait() bool { return o.isMuch(o.MaybeIdle) }

func (o Outcome) isMuch(idle time.Duration) bool {
	return o.Timed > 2*Turn && float64(idle) > maxIdle*float64(o.Timed)
}

// excess returns what turns did to the arms in the mean of some trials, less so many standard errors,
// as a multiple of what is allowed.
func excess(tried [][]Outcome, errors float64) (worst float64) {
	note := func(limit float64, effect func([]Outcome) float64) {
		mean, spread := stat.MeanStdDev(lists.Map(tried, effect), nil)
		if mean = math.Abs(mean); len(tried) > 1 {
			mean -= errors * stat.StdErr(spread, float64(len(tried)))
		}
		worst = max(worst, mean/limit)
	}
	for arm := range tried[0] {
		note(maxChange, func(o []Outcome) float64 { return o[arm].against(Alone) })
		note(maxShift, func(o []Outcome) float64 { return o[arm].against(Pieces) })
		for other := range arm {
			note(maxSkew, func(o []Outcome) float64 { return o[arm].against(Pieces) - o[other].against(Pieces) })
		}
	}
	if math.IsNaN(worst) {
		return math.Inf(1)
	}
	return worst
}

// against returns the logarithm of a share's figure over that of whole turns.
func (o Outcome) against(share Share) float64 { return math.Log(o.Figures[share] / o.Figures[Whole]) }
