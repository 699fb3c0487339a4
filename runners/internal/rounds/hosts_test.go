package rounds

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/perfnb/perfnb/analysis/assess"
	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/analysis/verdict"
	"github.com/perfnb/perfnb/internal/analysis/decide"
	"github.com/perfnb/perfnb/internal/analysis/reassess"
	"github.com/perfnb/perfnb/internal/testenv"
)

// sharded simulates twelve rows on four hosts, for up to 30 rounds. A host's rows
// share noise in each round, and each host is noisier than the one before.
// stop, if not nil, ends a host's measuring when it likes what it sees.
func sharded(t *testing.T, seed int, speedup func(row int) float64, stop func(*decide.Ruling) bool, h verdict.Hypothesis) (shards []*assess.Assessment, whole *assess.Assessment) {
	t.Helper()
	const rows, count = 12, 4
	options := assess.Options{Hypotheses: []verdict.Hypothesis{h}}
	r := rand.New(rand.NewPCG(3, uint64(seed)))
	for index := 1; index <= count; index++ {
		w := newWorld(t, seed, rows, 2, h)
		w.set.Shard, w.set.Division, w.set.Rows = measure.Shard{Index: index, Count: count}, w.judge.Divide(count, false, nil), nil
		var own []int
		for row, p := range w.set.Division {
			if slices.Contains(p.Shards, index) {
				own, w.set.Rows = append(own, row), append(w.set.Rows, measure.Row{ID: p.ID})
			}
		}
		var err error
		if w.judge, err = decide.NewJudge(w.set, options.Hypotheses, 0, 0); err != nil {
			t.Fatal(err)
		}
		shared, spread := map[[2]int]float64{}, 0.01*float64(index)
		w.time = func(row, arm int) []float64 {
			key := [2]int{w.set.Rounds(row), arm}
			if _, ok := shared[key]; !ok {
				shared[key] = spread * r.NormFloat64()
			}
			return sped(lognormal(shared[key]+spread*r.NormFloat64()), arm, speedup(own[row]))
		}
		if stop == nil {
			w.run(t, affording(30, len(own)))
		}
		for stop != nil && w.set.LastRound() < 30 {
			w.run(t, affording(2, len(own)))
			if ruling, err := w.judge.Look(); err != nil || stop(ruling) {
				break
			}
		}
		a, err := assess.New(w.set, options)
		if err != nil {
			t.Fatal(err)
		}
		shards = append(shards, a)
	}
	whole, err := reassess.Merge(shards, make([]string, count))
	if err != nil {
		t.Fatal(err)
	}
	return shards, whole
}

// A merged experiment takes longer to analyse, so these tests make fewer.
const merges = 200

func TestAGeomeanAcrossHostsKeepsItsCoverageHoweverEachStops(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	// Stopping while ahead is what breaks an interval from pooled rounds.
	ahead := func(r *decide.Ruling) bool {
		g := r.Geomeans()[0].Ratio
		return g.Rounds >= 8 && g.Speedup > 1.02
	}
	covered, found := 0.0, 0.0
	for seed := range merges {
		_, whole := sharded(t, seed, func(int) float64 { return 1.02 }, ahead, verdict.Claim("G").Geomean("*").Faster())
		if g := whole.Results.Geomeans[0]; g.Low.Known() && g.Low <= 1.02 && 1.02 <= g.High {
			covered += 100.0 / merges
		}
		mixed := func(row int) float64 { return 1.05 * math.Pow(1.1, float64(row%2*2-1)) }
		if _, whole = sharded(t, seed, mixed, nil, verdict.Claim("G").Geomean("*").Faster()); whole.Scorecard.Verdict == report.Pass {
			found += 100.0 / merges
		}
	}
	atLeast(t, "coverage", covered, 93.5)
	atLeast(t, "a geomean of 1.05 found", found, 80)
}

func TestShardsAtTheMarginRarelyFailAloneOrMerged(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	failed := 0.0
	for seed := range merges {
		shards, whole := sharded(t, seed, func(int) float64 { return 1 / 1.05 }, nil, verdict.Claim("no-regression").All("*").NoSlower(0))
		if slices.ContainsFunc(append(shards, whole), func(a *assess.Assessment) bool { return a.Scorecard.Verdict == report.Fail }) {
			failed += 100.0 / merges
		}
	}
	atMost(t, "false failures", failed, 5)
}
