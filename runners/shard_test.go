package runners_test

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/perfnb/perfnb/analysis/assess"
	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/analysis/verdict"
	"github.com/perfnb/perfnb/internal/analysis/reassess"
	"github.com/perfnb/perfnb/runners"
)

// speedups is a harness with a row for each key, in which head is that much faster.
type speedups map[string]float64

func (s speedups) Build(context.Context, runners.Workspace) (*runners.Suite, error) {
	suite := &runners.Suite{Arms: []measure.Arm{{Name: "base"}, {Name: "head"}}, Artifacts: map[string]string{"binary": fmt.Sprint(s)}}
	for name := range s { // in another order on every host
		suite.Rows = append(suite.Rows, measure.ID{Name: name})
	}
	calls := map[[2]int]int{}
	suite.Measure = func(_ context.Context, row, arm int) ([]runners.Reading, error) {
		calls[[2]int{row, arm}]++
		wobble := 1 + 0.001*float64(arm*(calls[[2]int{row, arm}]%2*2-1))
		value := 100 * wobble / math.Pow(s[suite.Rows[row].Name], float64(arm))
		return []runners.Reading{{Metric: measure.Metric{Name: "time", Unit: "ns", Primary: true, Resolution: 1e-6}, Values: []float64{value}}}, nil
	}
	return suite, nil
}

// onHost measures shard index of count, or the whole if both are 0, and passes
// the result through its raw data, as a bundle does.
func onHost(t *testing.T, harness speedups, hypotheses string, index, count int) *assess.Assessment {
	t.Helper()
	e := runners.Experiment{Name: "e", Harness: harness, Rounds: 8}
	var err error
	if hypotheses != "" {
		if e.Hypotheses, err = verdict.Parse("test", hypotheses); err != nil {
			t.Fatal(err)
		}
	}
	set, err := runners.Run(t.Context(), e, runners.Options{Shard: measure.Shard{Index: index, Count: count}})
	if err != nil {
		t.Fatal(err)
	}
	a, err := assess.New(set, e.Questions())
	return throughRaw(t, a, err)
}

func throughRaw(t *testing.T, a *assess.Assessment, err error) *assess.Assessment {
	t.Helper()
	if err == nil {
		blocks := a.Blocks()
		a, err = reassess.FromRaw(blocks[len(blocks)-1].Raw)
	}
	if err != nil {
		t.Fatal(err)
	}
	return a
}

func onHosts(t *testing.T, harness speedups, hypotheses string, count int) (parts []*assess.Assessment) {
	t.Helper()
	for index := 1; index <= count; index++ {
		parts = append(parts, onHost(t, harness, hypotheses, index, count))
	}
	return parts
}

func merged(t *testing.T, parts ...*assess.Assessment) *assess.Assessment {
	t.Helper()
	a, err := reassess.Merge(parts, make([]string, len(parts)))
	return throughRaw(t, a, err)
}

func labels(a *assess.Assessment) (found []string) {
	for _, row := range a.Results.Rows {
		found = append(found, row.Label())
	}
	slices.Sort(found)
	return found
}

func expectVerdict(t *testing.T, what string, a *assess.Assessment, want report.Verdict) {
	t.Helper()
	if a.Scorecard.Verdict != want {
		t.Errorf("%s is %s, want %s: %s", what, a.Scorecard.Verdict, want, a.Scorecard.Finding)
	}
}

func TestOnlyAllTheShardsTogetherPass(t *testing.T) {
	harness := speedups{"a": 2, "b": 2, "c": 8, "d": 2, "control": 1}
	const hypotheses = `A claim: all [a-d] faster
		B claim: any [a-d] faster by 7x
		G claim: geomean {a,b,c,d,control} faster by 2.2x
		L claim: c <= 13 ns
		R claim: c faster than row d
		C control: control same
		U control: ruler/cpu <= 1 hr`
	for _, count := range []int{2, 3, 5} {
		parts := onHosts(t, harness, hypotheses, count)
		for i, part := range parts {
			expectVerdict(t, "a shard", part, report.Inconclusive)
			if names := labels(part); slices.Contains(names, "c") != slices.Contains(names, "d") || (names != nil && !slices.Contains(names, "control")) {
				t.Errorf("shard %d of %d has %v", i+1, count, names)
			}
			others := merged(t, slices.Delete(slices.Clone(parts), i, i+1)...)
			if expectVerdict(t, "a merge without one shard", others, report.Inconclusive); !warned(others, "shards-missing") {
				t.Errorf("the missing shard %d is not reported", i+1)
			}
		}
		whole := merged(t, parts...)
		expectVerdict(t, "the merge", whole, report.Pass)
		want := []string{"a", "b", "c", "control host=1", "control host=2", "control host=3", "d"}
		if count == 2 {
			want = slices.Delete(want, 5, 6)
		}
		// The control counts once: 2·2·8·2·1 is 64.
		if g := whole.Results.Geomeans[0]; !slices.Equal(labels(whole), want) || math.Abs(float64(g.Speedup)-math.Pow(64, 0.2)) > 1e-3 {
			t.Errorf("%d shards give %v, with the geomean %v", count, labels(whole), g.Speedup)
		}
	}
}

func TestAShardNeverDecidesWhatNeedsOtherRows(t *testing.T) {
	for _, part := range onHosts(t, speedups{"a": 4, "b": 0.5}, "A claim: all * faster by 0.1%\nB claim: any * faster by 5x\nG claim: geomean * faster", 2) {
		for _, score := range part.Scorecard.Hypotheses {
			want := report.Undecided
			if score.ID == "A" && labels(part)[0] == "b" {
				want = report.Refuted
			}
			if score.Result != want {
				t.Errorf("with %v alone, %s is %s", labels(part), score.ID, score.Result)
			}
		}
	}
}

func TestAShardCorrectsForTheComparisonsOfTheWhole(t *testing.T) {
	parts := onHosts(t, speedups{"a": 0.5, "b": 0.5, "c": 0.5, "d": 0.5, "e": 0.5, "control": 1}, "A claim: all * no slower", 2)
	// Five rows, and the control on each of two hosts.
	for _, a := range append(parts, merged(t, parts...)) {
		if score := a.Scorecard.Hypotheses[0]; !strings.Contains(score.Evidence, "widened for 7 comparisons") || a.Scorecard.Verdict != report.Fail {
			t.Errorf("%s: %s", a.Scorecard.Verdict, score.Evidence)
		}
	}
}

func TestAControlSpeaksOnlyForItsHost(t *testing.T) {
	const hypotheses = "A claim: all [ab] no slower\nC control: control same"
	host := func(index int, speedup, control float64) *assess.Assessment {
		return onHost(t, speedups{"a": speedup, "b": speedup, "control": control}, hypotheses, index, 2)
	}
	expectVerdict(t, "a regression beside another host's bad control", merged(t, host(1, 0.5, 1), host(2, 1, 2)), report.Fail)
	expectVerdict(t, "a regression beside its own bad control", merged(t, host(1, 0.5, 2), host(2, 1, 1)), report.Inconclusive)
	expectVerdict(t, "no regression, with one bad control", merged(t, host(1, 1, 1), host(2, 1, 2)), report.Inconclusive)
}

func TestHostsAreNeverPooled(t *testing.T) {
	good, bad := speedups{"a": 4, "b": 4}, speedups{"a": 0.8, "b": 0.8}
	for hypotheses, want := range map[string]report.Verdict{
		"H claim: all * faster": report.Fail, "H claim: geomean * faster": report.Fail, "H claim: any * faster": report.Inconclusive,
	} {
		a := merged(t, onHost(t, good, hypotheses, 0, 0), onHost(t, bad, hypotheses, 0, 0))
		expectVerdict(t, hypotheses, a, want)
		if !slices.Equal(labels(a), []string{"a host=1", "a host=2", "b host=1", "b host=2"}) || len(a.Results.Geomeans) != 2 || !warned(a, "builds-differ") {
			t.Errorf("got %v with %d geomeans", labels(a), len(a.Results.Geomeans))
		}
	}
	const geomean = "H claim: geomean * faster by 3x"
	parts := onHosts(t, good, geomean, 2)
	again := merged(t, append(parts, onHost(t, bad, geomean, 2, 2))...)
	if expectVerdict(t, "a repeated shard that disagrees", again, report.Fail); !warned(again, "shards-repeated") {
		t.Error("the repeated shard is not reported")
	}
	if twice := merged(t, parts[0], parts[1], parts[0]); !warned(twice, "duplicate") || len(twice.Results.Rows) != 2 {
		t.Errorf("a shard given twice gives %v", labels(twice))
	}
}

func TestDifferentExperimentsAreNotMerged(t *testing.T) {
	harness := speedups{"a": 2, "b": 2}
	first := onHost(t, harness, "", 1, 2)
	for want, other := range map[string]*assess.Assessment{
		"rows (“b” against “c”)": onHost(t, speedups{"a": 2, "c": 2}, "", 2, 2),
		"hypotheses":             onHost(t, harness, "H claim: a faster", 2, 2),
		"number of shards":       onHost(t, harness, "", 2, 3),
		"a merge already":        merged(t, first),
	} {
		if _, err := reassess.Merge([]*assess.Assessment{first, other}, []string{"x", "y"}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestAMisspeltPatternIsStillAnErrorInAShard(t *testing.T) {
	e := runners.Experiment{Name: "e", Harness: speedups{"a": 1}, Hypotheses: []verdict.Hypothesis{verdict.Claim("H").All("z").Faster()}}
	if _, err := runners.Run(t.Context(), e, runners.Options{Shard: measure.Shard{Index: 2, Count: 2}}); err == nil {
		t.Error("it was accepted")
	}
}
