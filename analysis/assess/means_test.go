package assess_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/perfnb/perfnb/analysis/assess"
	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/analysis/verdict"
	"github.com/perfnb/perfnb/internal/analysis/reassess"
	"github.com/perfnb/perfnb/internal/testenv"
)

func underGate(t *testing.T, set *measure.Set) *assess.Assessment {
	t.Helper()
	gate, _ := verdict.Gate("slower")
	a, err := assess.New(set, assess.Options{Hypotheses: gate})
	if err != nil {
		t.Fatal(err)
	}
	return a
}

// withSlowMode has 2,000 processes a side, of which one in a period of head's takes ten times as long.
func withSlowMode(period int, rates bool, design *measure.Design) *measure.Set {
	set := &measure.Set{Arms: []measure.Arm{{Name: "base"}, {Name: "head"}}, Rows: []measure.Row{{ID: measure.ID{Name: "r"}}}, Design: design}
	metric := measure.Metric{Name: "speed", Primary: true, HigherIsBetter: rates, Resolution: 1e-9}
	for round := 1; round <= 2000; round++ {
		for _, arm := range set.ArmNames() {
			v := 1.0
			if arm == "head" && round%period == 0 {
				v = 10
			}
			if rates {
				v = 1 / v
			}
			set.Rows[0].Add(measure.Run{Arm: arm, Round: round}, []measure.Reading{{Metric: metric, Values: []float64{v}}})
		}
	}
	return set
}

func TestMeanCostsBlockAndRefute(t *testing.T) {
	// The geometric means differ by 10^(1/period), which is within the margin, and
	// the mean costs by 9/period.
	for _, design := range []*measure.Design{{Stopped: measure.Settled}, nil} {
		for _, rates := range []bool{false, true} {
			for period, want := range map[int]string{2000: "PASS same", 200: "INCONCLUSIVE inconclusive", 80: "1.1125"} {
				a := underGate(t, withSlowMode(period, rates, design))
				row := a.Results.Rows[0]
				got := fmt.Sprintf("%s %s %.4f", a.Scorecard.Verdict, row.Finding, 1/row.Means.Speedup)
				if !strings.Contains(got, want) || (period == 80 && a.Scorecard.Verdict == report.Pass) {
					t.Errorf("one in %d (paired %t, rates %t): %s, want %s", period, design != nil, rates, got, want)
				}
			}
			card := underGate(t, withSlowMode(50, rates, design)).Scorecard
			if card.Verdict != report.Fail || !strings.Contains(card.Finding, "0.85× the speed of base by mean cost") || !strings.Contains(card.Hypotheses[0].Evidence, "by mean cost") {
				t.Errorf("one in 50: %+v", card)
			}
		}
	}
}

// twoRuns is one process a side, with ten iterations that vary by 1%. Head is slower by
// each row's factor.
func twoRuns(r *rand.Rand, between float64, slowdowns ...float64) *measure.Set {
	set := &measure.Set{Arms: []measure.Arm{{Name: "base"}, {Name: "head"}}}
	common := between * r.NormFloat64() / math.Sqrt2
	for i, slowdown := range slowdowns {
		row := measure.Row{ID: measure.ID{Name: fmt.Sprint("r", i)}}
		for arm, level := range []float64{1, slowdown * math.Exp(common+between*r.NormFloat64()/math.Sqrt2)} {
			values := make([]float64, 10)
			for j := range values {
				values[j] = level * (1 + 0.01*r.NormFloat64())
			}
			row.Series = append(row.Series, measure.Series{
				Metric: measure.Metric{Name: "time", Primary: true}, Arm: set.Arms[arm].Name, Processes: []measure.Process{{Values: values}},
			})
		}
		set.Rows = append(set.Rows, row)
	}
	return set
}

func TestOneProcessASideAllowsForVariationBetweenRuns(t *testing.T) {
	testenv.Slow(t)
	rows := func(count int, slowdown float64) []float64 { return slices.Repeat([]float64{slowdown}, count) }
	const trials = 200
	for _, c := range []struct {
		name        string
		between     float64
		slowdowns   []float64
		verdict     report.Verdict
		least, most int
	}{
		{"identical code", 0.1, rows(9, 1), report.Fail, 0, 10},
		{"identical code on a noisy host", 0.18, rows(9, 1), report.Fail, 0, 10},
		{"identical code in one row", 0.1, rows(1, 1), report.Fail, 0, 10},
		{"identical code on a steady host", 0.003, rows(9, 1), report.Pass, 180, trials},
		{"an improvement on a steady host", 0.003, rows(9, 1/1.5), report.Pass, 180, trials},
		{"15% in one row, which noise may hide", 0.1, rows(1, 1.15), report.Pass, 0, 10},
		{"2× in the only row", 0.1, rows(1, 2), report.Fail, 190, trials},
		{"2× in every row", 0.1, rows(9, 2), report.Fail, 190, trials},
		{"2× in half the rows", 0.1, append(rows(4, 2), rows(4, 1)...), report.Fail, 190, trials},
		{"2× in one row of nine", 0.05, append(rows(8, 1), 2), report.Fail, 190, trials},
	} {
		count := 0
		for seed := range uint64(trials) {
			if underGate(t, twoRuns(rand.New(rand.NewPCG(1, seed)), c.between, c.slowdowns...)).Scorecard.Verdict == c.verdict {
				count++
			}
		}
		if t.Logf("%s: %s in %d of %d", c.name, c.verdict, count, trials); count < c.least || count > c.most {
			t.Errorf("that must be %d to %d", c.least, c.most)
		}
	}
}

// As when a virtual machine's CPU is shared now and then, for a second or so at a time.
func TestAHostWithTwoSpeedsIsNotTakenForARegression(t *testing.T) {
	const trials = 200
	for _, c := range []struct {
		slowdown    float64
		least, most int
	}{{1, 0, 10}, {4, 190, trials}} {
		fails := 0
		for seed := range uint64(trials) {
			r := rand.New(rand.NewPCG(3, seed))
			set, speed := twoRuns(r, 0.03, slices.Repeat([]float64{c.slowdown}, 9)...), r.IntN(2)
			for arm := range set.Arms {
				for _, row := range set.Rows {
					for i := range row.Series[arm].Processes[0].Values {
						if r.IntN(15) == 0 {
							speed = 1 - speed
						}
						row.Series[arm].Processes[0].Values[i] *= float64(1 + speed)
					}
				}
			}
			if underGate(t, set).Scorecard.Verdict == report.Fail {
				fails++
			}
		}
		if t.Logf("%v times slower: FAIL in %d of %d", c.slowdown, fails, trials); fails < c.least || fails > c.most {
			t.Errorf("that must be %d to %d", c.least, c.most)
		}
	}
}

// The host's level is an AR(1) series that runs on from one side's 20 processes to the other's.
func TestProcessesThatDriftAllowForDriftBetweenTheRuns(t *testing.T) {
	const trials = 200
	for _, c := range []struct {
		wander, slowdown float64
		verdict          report.Verdict
		least, most      int
	}{{0.03, 1, report.Fail, 0, 10}, {0.03, 2, report.Fail, 190, trials}, {0, 1, report.Pass, 190, trials}} {
		count := 0
		for seed := range uint64(trials) {
			r, level, row := rand.New(rand.NewPCG(2, seed)), 0.0, measure.Row{ID: measure.ID{Name: "r"}}
			for arm, factor := range []float64{1, c.slowdown} {
				s := measure.Series{Metric: measure.Metric{Name: "time", Primary: true}, Arm: []string{"base", "head"}[arm]}
				for range 20 {
					level = 0.9*level + c.wander*r.NormFloat64()
					s.Processes = append(s.Processes, measure.Process{Values: []float64{factor * math.Exp(level+0.02*r.NormFloat64())}})
				}
				row.Series = append(row.Series, s)
			}
			if underGate(t, &measure.Set{Arms: []measure.Arm{{Name: "base"}, {Name: "head"}}, Rows: []measure.Row{row}}).Scorecard.Verdict == c.verdict {
				count++
			}
		}
		if t.Logf("%+v: %d of %d", c, count, trials); count < c.least || count > c.most {
			t.Error("that is too many or too few")
		}
	}
}

func TestTheFirstReleasesDataKeepsItsVerdicts(t *testing.T) {
	for want, set := range map[report.Verdict]*measure.Set{
		report.Pass: withSlowMode(200, false, &measure.Design{Stopped: measure.Settled}),
		report.Fail: twoRuns(rand.New(rand.NewPCG(1, 1)), 0, 1.15),
	} {
		blocks := underGate(t, set).Blocks()
		raw := blocks[len(blocks)-1].Raw
		for version, want := range map[string]report.Verdict{"2": report.Inconclusive, "1": want} {
			stored := *raw
			stored.Data = []byte(strings.Replace(string(raw.Data), `"version":2`, `"version":`+version, 1))
			if a, err := reassess.FromRaw(&stored); err != nil || a.Scorecard.Verdict != want {
				t.Errorf("version %s: %v, want %s", version, err, want)
			}
		}
	}
}
