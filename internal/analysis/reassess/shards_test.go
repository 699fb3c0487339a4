package reassess_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/perfnb/perfnb/analysis/assess"
	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/analysis/verdict"
	"github.com/perfnb/perfnb/internal/analysis/decide"
	"github.com/perfnb/perfnb/internal/analysis/reassess"
)

// simulation is an experiment that is divided as a run would divide it.
type simulation struct {
	options  assess.Options
	shard    measure.Shard
	judge    *decide.Judge
	division []measure.Placement
	random   *rand.Rand
}

var arms = []measure.Arm{{Name: "base"}, {Name: "head"}}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func simulate(rows int, shard measure.Shard, hypotheses string) *simulation {
	s := &simulation{shard: shard, random: rand.New(rand.NewPCG(1, 2))}
	s.options.Hypotheses = must(verdict.Parse("test", hypotheses))
	whole := &measure.Set{Arms: arms, Rows: []measure.Row{{ID: measure.ID{Name: "ruler"}, Ruler: true}}}
	for row := range rows {
		whole.Rows = append(whole.Rows, measure.Row{ID: measure.ID{Name: fmt.Sprint("row", row)}})
	}
	s.judge = must(decide.NewJudge(whole, s.options.Hypotheses, 0, 0))
	s.division = s.judge.Divide(shard.Count, false, nil)
	return s
}

// measure gives one host's results for a shard, in which each process varies by 1%.
func (s *simulation) measure(index int, speedup func(row string) float64) *assess.Assessment {
	const rounds = 8
	set := &measure.Set{Name: "e", Arms: arms, Shard: s.shard, Design: &measure.Design{
		Seed: s.random.Uint64(), FixedRounds: rounds, Attempt: 1, Started: time.Unix(1e9, 0).UTC(), Stopped: measure.RoundLimit,
	}}
	set.Shard.Index = index
	set.Division, set.Abridged = s.judge.Abridge(s.division, set.Shard)
	for _, p := range set.Division {
		if !slices.Contains(p.Shards, index) {
			continue
		}
		row, gain := measure.Row{ID: p.ID, Ruler: p.Ruler}, speedup(p.Name)
		for process := range 2 * rounds {
			round, arm := process/2+1, (process+process/2)%2
			value := 100 * math.Exp(0.01*s.random.NormFloat64()) / math.Pow(gain, float64(arm))
			row.Add(measure.Run{Arm: arms[arm].Name, Round: round, Position: process % 2, Start: float64(process), Seconds: 0.5},
				[]measure.Reading{{Metric: measure.Metric{Name: "time", Unit: "ns", Primary: true}, Values: []float64{value}}})
		}
		set.Rows = append(set.Rows, row)
	}
	return must(assess.New(set, s.options))
}

func rawOf(a *assess.Assessment) *report.Raw {
	blocks := a.Blocks()
	return blocks[len(blocks)-1].Raw
}

func merge(parts ...*assess.Assessment) *assess.Assessment {
	return must(reassess.Merge(parts, make([]string, len(parts))))
}

func TestTheShardsOfALargeExperimentListFewRowsAndStillDecideNothingAlone(t *testing.T) {
	const rows, count = 1100, 100
	// Only the last row is faster, and so much that the geomean is.
	speedup := func(row string) float64 { return map[bool]float64{true: 1e100, false: 0.9}[row == "row1099"] }
	s := simulate(rows, measure.Shard{Count: count}, "A claim: any * faster\nB claim: geomean * faster\nC claim: row7 same than row row8")
	var parts, others []*assess.Assessment
	for index := 1; index <= count; index++ {
		part := must(reassess.FromRaw(rawOf(s.measure(index, speedup))))
		if parts = append(parts, part); !slices.Contains(s.division[rows].Shards, index) {
			others = append(others, part)
		}
		if got := part.Scorecard.Verdict; got != report.Inconclusive || len(part.Set.Division) > 20 {
			t.Fatalf("shard %d is %s, and lists %d rows", index, got, len(part.Set.Division))
		}
	}
	if got := merge(others...); got.Scorecard.Verdict != report.Inconclusive || len(got.Set.MissingShards()) != 1 {
		t.Errorf("without the faster row: %s", got.Scorecard.Finding)
	}
	slices.Reverse(parts)
	whole := must(reassess.FromRaw(rawOf(merge(parts...))))
	if whole.Scorecard.Verdict != report.Pass || len(whole.Results.Rows) != rows || whole.Results.Rows[10].Name != "row10" {
		t.Errorf("with %d rows: %s", len(whole.Results.Rows), whole.Scorecard.Finding)
	}
	other := simulate(rows+1, measure.Shard{Count: count}, "A claim: any * faster\nB claim: geomean * faster\nC claim: row7 same than row row8")
	if _, err := reassess.Merge([]*assess.Assessment{parts[0], other.measure(1, speedup)}, []string{"a", "b"}); err == nil {
		t.Error("shards of different rows were merged")
	}
}

func TestAShardPassesOnlyOnAllItsHosts(t *testing.T) {
	s := simulate(2, measure.Shard{Count: 1, Copies: 3}, "A claim: all * faster")
	host := func() *assess.Assessment { return s.measure(1, func(string) float64 { return 2 }) }
	if got := merge(host(), host()).Scorecard; got.Verdict != report.Inconclusive {
		t.Errorf("on two of three hosts: %s", got.Finding)
	}
	if got := merge(host(), host(), host()).Scorecard; got.Verdict != report.Pass {
		t.Errorf("on all hosts: %s", got.Finding)
	}
}

func TestTheIntervalAcrossHostsCoversTheirTypicalSpeedup(t *testing.T) {
	const trials, typical = 1000, 1.2
	for _, spread := range []float64{0, 0.05} {
		s := simulate(1, measure.Shard{Count: 1, Copies: 3}, "A claim: all * faster")
		covered, differs := 0, 0
		for range trials {
			host := func() *assess.Assessment {
				return s.measure(1, func(string) float64 { return typical * math.Exp(spread*s.random.NormFloat64()) })
			}
			e := merge(host(), host(), host()).AcrossHosts()[0]
			if e.Low <= typical && typical <= e.High {
				covered++
			}
			if e.Differs {
				differs++
			}
		}
		t.Logf("with hosts that vary by %g: %d of %d intervals cover, and the hosts differ in %d", spread, covered, trials, differs)
		// Three standard errors of a count of 950 are 21.
		if covered < 929 || covered > 971 || (spread == 0 && differs > 50) || (spread > 0 && differs < trials/2) {
			t.Fail()
		}
	}
}

func TestShardsAreBalancedByCost(t *testing.T) {
	s, costs := simulate(200, measure.Shard{Count: 4}, "A claim: all * faster"), map[string]float64{}
	for row := range 200 {
		costs[fmt.Sprint("row", row)] = math.Exp(s.random.NormFloat64())
	}
	loads := make([]float64, 4)
	for _, p := range s.judge.Divide(4, false, costs) {
		loads[p.Shards[0]-1] += costs[p.Key()]
	}
	if slices.Max(loads) > 1.02*slices.Min(loads) {
		t.Errorf("the loads are %v", loads)
	}
}
