package rounds

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/analysis/verdict"
	"github.com/perfnb/perfnb/internal/testenv"
)

// standard is the default plan, scaled so that a simulated process of a second stands
// for one that takes so long.
func standard(process time.Duration) Plan {
	scale := func(d time.Duration) time.Duration { return d / process * time.Second }
	return Plan{MinRounds: 6, MinFirst: true, Overrun: true, RoundsPerRow: 16, Budget: scale(time.Minute), RareTime: scale(30 * time.Second)}
}

// gated has processes that vary by a spread, and take four times as long with each arm's chance.
func gated(t *testing.T, seed, rows int, spread float64, chances [2]float64) *world {
	t.Helper()
	gate, _ := verdict.Gate("slower")
	w, r := newWorld(t, seed, rows, 2, gate...), rand.New(rand.NewPCG(6, uint64(seed)))
	w.time = func(_, arm int) []float64 {
		x := spread * r.NormFloat64()
		if r.Float64() < chances[arm] {
			x += math.Log(4)
		}
		return lognormal(x)
	}
	return w
}

// verdicts returns the percentage of experiments of one row that end in each verdict.
func verdicts(t *testing.T, plan Plan, spread float64, chances [2]float64) map[report.Verdict]float64 {
	t.Helper()
	const experiments = 200
	ends := map[report.Verdict]float64{}
	for seed := range experiments {
		w := gated(t, seed, 1, spread, chances)
		w.run(t, plan)
		got, _ := w.results(t)
		ends[got] += 100.0 / experiments
	}
	return ends
}

func TestARareSlowModeInACheapCommandFails(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	for _, spread := range []float64{0.005, 0.03, 0.1} {
		ends := verdicts(t, standard(100*time.Millisecond), spread, [2]float64{0, 0.1})
		atMost(t, "passes", ends[report.Pass], 2.5)
		atLeast(t, "failures", ends[report.Fail], 50)
	}
}

func TestIdenticalCodeStillPasses(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	plan := standard(100 * time.Millisecond)
	atLeast(t, "passes", verdicts(t, plan, 0.03, [2]float64{})[report.Pass], 99)
	atLeast(t, "passes on a noisy host", verdicts(t, plan, 0.1, [2]float64{})[report.Pass], 95)
	atMost(t, "failures where both arms have the mode", verdicts(t, plan, 0.03, [2]float64{0.1, 0.1})[report.Fail], 5)
}

func TestOnlyCheapRowsGoOnAndTheOthersSayWhatIsBounded(t *testing.T) {
	for _, c := range []struct {
		name         string
		rows, rounds int
		process      time.Duration
	}{
		// 0.9^59 is the first power below 1 in 500, and a block is two rounds.
		{"a cheap command", 1, 60, 100 * time.Millisecond},
		{"a command that the time covers in part", 1, 30, 500 * time.Millisecond},
		{"JMH forks", 1, 6, 2 * time.Second},
		{"a Go suite", 100, 6, 100 * time.Millisecond},
	} {
		w := gated(t, 1, c.rows, 0.001, [2]float64{})
		w.run(t, standard(c.process))
		ruling, err := w.judge.Look()
		if err != nil {
			t.Fatal(err)
		}
		card := ruling.Scorecard()
		if rounds := len(w.order) / 2 / c.rows; card.Verdict != report.Pass || rounds != c.rounds ||
			strings.Contains(card.Hypotheses[0].Evidence, "could miss a slow mode") != (rounds < 60) {
			t.Errorf("%s: %s after %d rounds: %s", c.name, card.Verdict, rounds, card.Hypotheses[0].Evidence)
		}
	}
}

func TestAFindingWaitsOnlyAsLongAsASlowModeCouldUndoIt(t *testing.T) {
	var rounds []int
	for _, speedup := range []float64{1, 2, 5, 0.5} {
		w, r := newWorld(t, 1, 1, 2), rand.New(rand.NewPCG(7, 7))
		w.time = func(_, arm int) []float64 { return sped(lognormal(0.001*r.NormFloat64()), arm, speedup) }
		w.run(t, standard(100*time.Millisecond))
		rounds = append(rounds, w.set.Rounds(0))
	}
	// To undo 2×, a third of the runs must be slow, and (2/3)^16 is below 1 in 500.
	if !slices.Equal(rounds, []int{60, 16, 6, 6}) {
		t.Errorf("the rounds are %v", rounds)
	}
}
