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
	// difference between arms, which is what moves their ratio. On a virtual machine, waking alone shifts
	// every arm by up to 0.15.
	maxShift, maxSkew = 0.35, 0.1
	// maxChange bounds the logarithm of what turns do to a figure, against running alone. That is as noisy
	// as whole processes are, but sees a cache that no turn is long enough to fill.
	maxChange = 0.4
	// A frozen arm loses its cache to the host's other work as time passes, which short turns do not show. That
	// adds up to a quarter to a gap that the cache made, so arms that differ by more than maxApart are tried cold.
	maxApart = 1.6
	// Two arms' garbage no longer fits in the cache where one's did, which costs 0.05 to 0.15 ns a byte.
	// maxExtraGarbage, in bytes a ns, bounds what one arm may make beyond another. With more than
	// minGarbage, one thread has a cost, which must not fall on one arm alone.
	maxExtraGarbage, minGarbage = 0.5, 0.03
	// tries is how many trials must agree before a turn is given up. The host can spoil one.
	tries = 3
	// doubt is how many standard errors of their mean are put down to the row's own noise, up to twice
	// what is allowed. Whole processes would never settle a row that is noisy even in turns.
	doubt = 1.5
)

// Plan is how some arms of a row may take turns.
type Plan struct {
	// Turn is the shortest that they may have, unless Obstacle says why they can have none.
	Turn      time.Duration
	Obstacle  string
	OneThread bool
	// Timed says that a trial's shares are the iterations of one process. The first, which runs alone,
	// is then no measure of the others.
	Timed bool
	// Lead is [Fit].Lead.
	Lead int
	// collects says that a collector is often at work on every arm.
	collects bool
}

// Plan returns that of some arms. With force, turns may change their speed.
func (f Fit) Plan(arms []int, force bool) Plan {
	p := Plan{Turn: max(Turn, minOperations*f.Operation), Obstacle: f.Obstacle, Lead: f.Lead}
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
	p.collects = least.Bytes > minGarbage*least.Nanoseconds
	p.OneThread = p.collects || most.Bytes <= minGarbage*most.Nanoseconds
	return p
}

// Outcome is what a trial showed of one arm.
type Outcome struct {
	// Use is that of its process that ran alone.
	Use
	// InTurns is that of its process in whole turns.
	InTurns Use
	// Figures holds the time of its work, by [Share].
	Figures [Alone + 1]float64
}

// Trial runs each arm in every [Share], with turns of a length. Cold is [Round].Cold, and gives all arms that length.
type Trial func(ctx context.Context, turn time.Duration, cold bool) ([]Outcome, error)

// Choice is what the trials of a row showed.
type Choice struct {
	Turn time.Duration
	// Threads says that its work is on several, a collector's included. Slowing is then how many times as
	// long the arms take in turns as alone, or 0 if that cannot be told.
	Threads bool
	Slowing float64
}

// Choose returns a turn, from the shortest up, that does not change the ratio of a row's arms. The error
// is an [Unfit] if there is none. With force, the first will do unless the row waits.
func (p Plan) Choose(ctx context.Context, trial Trial, force bool) (Choice, error) {
	turn := p.Turn
	var tried [][]Outcome
	for waits, unclear := 0, 0; ; {
		arms, err := trial(ctx, turn, false)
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
		parallel, uneven := parallelism(tried)
		choice := Choice{Turn: turn, Threads: parallel || p.collects || handsOver(tried)}
		allowed := limits{maxChange, maxShift, maxSkew}
		if choice.Threads && !p.Timed {
			choice.Slowing, allowed.change = slowing(tried), maxSlowing
		}
		switch fits, isKnown := allowed.judge(tried); {
		case choice.Slowing != 0 && len(tried) < slowingTries:
		case force || fits && p.Timed:
			return choice, nil
		case uneven && !p.Timed && len(tried) < unevenTries:
		case uneven && !p.Timed:
			return Choice{}, Unfit("one arm keeps more CPUs busy, which turns slow down")
		case fits:
			return choice, p.tryCold(ctx, trial, arms, allowed.change)
		case !isKnown:
		case 2*turn > MaxTurn:
			return Choice{}, Unfit("its speed depends on the length of a turn, as when it needs the whole cache")
		default:
			turn, tried = MaxTurn, nil
		}
	}
}

// tryCold returns an [Unfit] if arms that are far apart change by more than a limit when they lose the cache.
func (p Plan) tryCold(ctx context.Context, trial Trial, arms []Outcome, change float64) error {
	if times := lists.Map(arms, func(o Outcome) float64 { return o.Figures[Whole] }); slices.Max(times) <= maxApart*slices.Min(times) {
		return nil
	}
	var tried [][]Outcome
	for {
		arms, err := trial(ctx, p.Turn, true)
		if err != nil {
			return err
		}
		tried = append(tried, arms)
		if fits, isKnown := (limits{change, math.Inf(1), math.Inf(1)}).judge(tried); fits {
			return nil
		} else if isKnown {
			return Unfit("its arms are far apart, and its speed may depend on a cache that is lost between turns")
		}
	}
}

func (o Outcome) waits() bool   { return o.isMuch(o.Idle) }
func (o Outcome) mayWait() bool { return o.isMuch(o.MaybeIdle) }

func (o Outcome) isMuch(idle time.Duration) bool {
	return o.Timed > 2*Turn && float64(idle) > maxIdle*float64(o.Timed)
}

// limits are a trial's maxChange, maxShift and maxSkew.
type limits struct{ change, shift, skew float64 }

// judge reports whether some trials keep within the limits and, if not, whether another could not change that.
func (l limits) judge(tried [][]Outcome) (fits, isKnown bool) {
	seen, beyondDoubt := l.excess(tried, 0), l.excess(tried, doubt)
	return seen <= 1 || len(tried) >= tries && beyondDoubt <= 1 && seen <= 2, len(tried) >= tries || len(tried) > 1 && beyondDoubt >= 3
}

// excess returns what turns did to the arms in the mean of some trials, less so many standard errors,
// as a multiple of what is allowed.
func (l limits) excess(tried [][]Outcome, errors float64) (worst float64) {
	note := func(limit float64, effect func([]Outcome) float64) {
		mean, spread := stat.MeanStdDev(lists.Map(tried, effect), nil)
		if mean = math.Abs(mean); len(tried) > 1 {
			mean -= errors * stat.StdErr(spread, float64(len(tried)))
		}
		worst = max(worst, mean/limit)
	}
	for arm := range tried[0] {
		note(l.change, func(o []Outcome) float64 { return o[arm].against(Alone) })
		note(l.shift, func(o []Outcome) float64 { return o[arm].against(Pieces) })
		for other := range arm {
			note(l.skew, func(o []Outcome) float64 { return o[arm].against(Pieces) - o[other].against(Pieces) })
		}
	}
	if math.IsNaN(worst) {
		return math.Inf(1)
	}
	return worst
}

// against returns the logarithm of a share's figure over that of whole turns.
func (o Outcome) against(share Share) float64 { return math.Log(o.Figures[share] / o.Figures[Whole]) }
