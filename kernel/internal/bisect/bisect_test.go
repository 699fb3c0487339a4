package bisect

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/analysis/verdict"
	"github.com/perfnb/perfnb/internal/gitcmd"
	"github.com/perfnb/perfnb/internal/testenv"
	"github.com/perfnb/perfnb/runners"
)

func TestHistories(t *testing.T) {
	for name, c := range map[string]struct {
		cost          func(string) map[string]float64
		merged        int
		blamed, words string
	}{
		"a regression":        {oneRow(map[int]float64{23: 1.15}), 0, "c23:parse", "“c23” made parse slower, at 0.8"},
		"a gain":              {oneRow(map[int]float64{40: 0.5}), 0, "c40:parse", "parse faster, at"},
		"the first commit":    {oneRow(map[int]float64{1: 1.3}), 0, "c1:parse", ""},
		"the last commit":     {oneRow(map[int]float64{64: 1.3}), 0, "c64:parse", ""},
		"no change":           {oneRow(nil), 0, "", "the same within 5%, so nothing is blamed"},
		"a change undone":     {oneRow(map[int]float64{10: 2, 50: 0.5}), 0, "", "nothing is blamed"},
		"two regressions":     {oneRow(map[int]float64{9: 1.2, 45: 1.2}), 0, "c45:parse c9:parse", ""},
		"a small second":      {oneRow(map[int]float64{40: 3, 45: 1.12}), 0, "c40:parse c45:parse", ""},
		"a partial repair":    {oneRow(map[int]float64{20: 2, 50: 0.7}), 0, "c20:parse c50:parse", ""},
		"a larger one undone": {oneRow(map[int]float64{20: 1.5, 40: 1 / 1.5, 50: 1.3}), 0, "c20:parse c40:parse c50:parse", ""},
		"broken elsewhere":    {oneRow(map[int]float64{23: 1.15}, 32, 16), 0, "c23:parse", ""},
		"broken beside it":    {oneRow(map[int]float64{31: 1.3}, 31, 32), 0, "c31+c32+c33:parse", "One of the 3 commits"},
		"the merge's fault":   {func(s string) map[string]float64 { return oneRow(map[int]float64{30: 1.3})(s) }, 30, "c30:parse", ""},
		"inside a merge": {func(s string) map[string]float64 {
			return oneRow(map[int]float64{map[byte]int{'c': 30, 's': 6}[s[0]]: 1.3})(map[bool]string{true: s, false: "c0"}[s != "c25"])
		}, 30, "s6:parse", "It was merged by"},
		"the merge and a small part": {func(s string) map[string]float64 {
			if s[0] == 's' {
				return oneRow(map[int]float64{3: 1.1})(s)
			}
			return oneRow(map[int]float64{30: 2})(s)
		}, 30, "c30:parse s3:parse", "It is a merge"},
		"a branch from a broken commit": {func(s string) map[string]float64 {
			if s[0] == 's' {
				return oneRow(map[int]float64{6: 1.3}, 8)(s)
			}
			return oneRow(map[int]float64{30: 1.3}, 25)(s)
		}, 30, "s6:parse", ""},
		"added and slowed on a branch": {func(s string) map[string]float64 {
			costs := map[string]float64{"old": 100}
			if s[0] == 's' && number(s) >= 2 {
				costs["new"] = steps(s, map[int]float64{5: 2})
			} else if s[0] == 'c' && number(s) >= 30 {
				costs["new"] = 200
			}
			return costs
		}, 30, "s5:new", ""},
		"from nothing, and then more": {func(s string) map[string]float64 {
			return map[string]float64{"parse": steps(s, map[int]float64{50: 100}) * float64(min(number(s)/10, 1))}
		}, 0, "c10:parse c50:parse", ""},
		"rows of their own": {func(s string) map[string]float64 {
			return map[string]float64{
				"a": steps(s, map[int]float64{5: 2}), "b": steps(s, map[int]float64{5: 1.4}), "c": steps(s, map[int]float64{60: 0.7}), "d": 100,
			}
		}, 0, "c5:a,b c60:c", ""},
		"a benchmark added later": {func(s string) map[string]float64 {
			costs := map[string]float64{"old": 100}
			if number(s) >= 21 {
				costs["new"] = steps(s, map[int]float64{22: 1.3})
			}
			return costs
		}, 0, "c22:new", ""},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, 64, c.merged)
			p.cost = c.cost
			r := search(t, p.options(t))
			if card := r.scorecard(); blamed(r) != c.blamed || !strings.Contains(card.Finding, c.words) || card.Verdict != "" {
				t.Errorf("blamed %q, want %q and %q: %s %s", blamed(r), c.blamed, c.words, card.Verdict, card.Finding)
			}
		})
	}
}

func TestACreepIsToldOfAndBlamesNothing(t *testing.T) {
	p := newProject(t, 64, 0)
	for seed, span := range [][2]int{{1, 64}, {1, 64}, {1, 64}, {1, 40}, {30, 64}} {
		creep := map[int]float64{}
		for i := span[0]; i <= span[1]; i++ {
			creep[i] = 1.004
		}
		p.cost, p.random = oneRow(creep), rand.New(rand.NewPCG(uint64(seed), 1))
		if r := search(t, p.options(t)); blamed(r) != "" || !strings.Contains(r.scorecard().Finding, "builds up over many") || r.scorecard().Verdict != "" {
			t.Errorf("in %v it blamed %q: %+v", span, blamed(r), r.scorecard())
		}
	}
}

func TestARevertedCommitIsNotBlamedForALaterOneOfTheSameSize(t *testing.T) {
	p := newProject(t, 4, 0)
	for _, args := range [][]string{{"reset", "--hard"}, {"revert", "--no-edit", "HEAD~2"}, {"commit", "--allow-empty", "-m", "c6"}} {
		if args[0] == "commit" {
			if err := os.WriteFile(filepath.Join(p.dir, "c0.go"), []byte("new"), 0o600); err != nil {
				t.Fatal(err)
			}
			args[1] = "-a"
		}
		if _, err := gitcmd.Run(t.Context(), p.dir, append([]string{"-c", "user.name=A", "-c", "user.email=a@example.com"}, args...)...); err != nil {
			t.Fatal(err)
		}
	}
	options := p.options(t)
	p.subjects[options.Line[5].Hash], p.subjects[options.Line[6].Hash] = "c5", "c6"
	p.cost = oneRow(map[int]float64{2: 1.5, 5: 1 / 1.5, 6: 1.5})
	if r := search(t, options); blamed(r) != "c6:parse" || !strings.Contains(r.scorecard().Finding, "“c2” made was undone by") {
		t.Errorf("blamed %q: %+v", blamed(r), r.scorecard())
	}
}

func TestAWrongStepIsUndone(t *testing.T) {
	// The ends are experiment 1. The first step hides the regression at 23, and the second invents one.
	for wrong, bias := range map[int]float64{2: 1 / 1.3, 3: 1.3} {
		p := newProject(t, 64, 0)
		p.cost, p.mislead = oneRow(map[int]float64{23: 1.3}), func(n int) float64 { return map[bool]float64{true: bias, false: 1}[n == wrong] }
		if r := search(t, p.options(t)); blamed(r) != "c23:parse" || len(r.tried) != 2 {
			t.Errorf("misled at %d, it blamed %q after trying %d commits", wrong, blamed(r), len(r.tried))
		}
	}
}

func TestEndsThatMisleadBlameNothing(t *testing.T) {
	p := newProject(t, 64, 0)
	p.cost, p.mislead = oneRow(nil), func(n int) float64 { return map[bool]float64{true: 1.3, false: 1}[n == 1] }
	if r := search(t, p.options(t)); blamed(r) != "" || r.Verdict() != report.Inconclusive || !strings.Contains(r.scorecard().Finding, "cannot tell") {
		t.Errorf("blamed %q: %+v", blamed(r), r.scorecard())
	}
}

func TestCulpritsThatFillTheRangeLeaveNothingToExplain(t *testing.T) {
	for want, factors := range map[string]map[int]float64{"c1:parse": {1: 50}, "c1:parse c2:parse": {1: 5, 2: 10}} {
		p := newProject(t, len(factors), 0)
		p.cost, p.mislead = oneRow(factors), func(n int) float64 { return map[bool]float64{true: 1.3, false: 1}[n == 1] }
		if r := search(t, p.options(t)); blamed(r) != want || strings.Contains(r.scorecard().Finding, "the rest") {
			t.Errorf("blamed %q: %+v", blamed(r), r.scorecard())
		}
	}
}

func TestAnEditToTheBenchmarkIsNoCulprit(t *testing.T) {
	p := newProject(t, 16, 0)
	p.cost, p.edited = oneRow(map[int]float64{5: 2}), func(from, to string) bool { return number(from) < 5 && number(to) >= 5 }
	if r := search(t, p.options(t)); blamed(r) != "" || !strings.Contains(r.scorecard().Finding, "“c5” edits the benchmark") {
		t.Errorf("blamed %q: %+v", blamed(r), r.scorecard())
	}
}

func TestAGateSearchesOnlyForRegressions(t *testing.T) {
	p := newProject(t, 16, 0)
	options := p.options(t)
	options.Experiment.Hypotheses, _ = verdict.Gate("slower")
	for factor, want := range map[float64]string{1.5: "FAIL c9:b", 1: "PASS "} {
		p.cost = func(s string) map[string]float64 {
			return map[string]float64{"a": steps(s, map[int]float64{3: 0.5}), "b": steps(s, map[int]float64{9: factor})}
		}
		if r := search(t, options); string(r.Verdict())+" "+blamed(r) != want {
			t.Errorf("got %s %s, want %s", r.Verdict(), blamed(r), want)
		}
	}
}

func TestNoisyEndsAreInconclusive(t *testing.T) {
	p := newProject(t, 4, 0)
	p.cost, p.noise = oneRow(nil), 0.5
	options := p.options(t)
	options.Experiment.Budget = time.Nanosecond
	if card := search(t, options).scorecard(); card.Verdict != report.Inconclusive || !strings.Contains(card.Remedy, "--budget") {
		t.Errorf("got %+v", card)
	}
}

func TestAnInterruptedSearchResumesWithoutItsFinishedSteps(t *testing.T) {
	p := newProject(t, 64, 0)
	p.cost = oneRow(map[int]float64{23: 1.3})
	options := p.options(t)
	options.Options.Store = t.TempDir()
	ctx, interrupt := context.WithCancel(t.Context())
	options.Run = func(ctx context.Context, x runners.Experiment, o runners.Options) (*measure.Set, error) {
		if p.experiments == 4 {
			interrupt()
		}
		return runners.Run(ctx, x, o)
	}
	if _, err := Run(ctx, options); !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
	p.experiments, options.Run, options.Options.Reuse = 0, runners.Run, runners.Resume
	// Of the ends, six steps and the confirmation, three steps are not built again.
	if r := search(t, options); blamed(r) != "c23:parse" || len(r.comparisons) != 8 || p.experiments != 5 {
		t.Errorf("blamed %q after %d comparisons and %d builds", blamed(r), len(r.comparisons), p.experiments)
	}
}

func TestErrorRatesOnANoisyHost(t *testing.T) {
	testenv.Slow(t)
	const searches = 20
	p, right, covered := newProject(t, 64, 0), 0, 0
	for seed := range uint64(searches) {
		p.random, p.noise = rand.New(rand.NewPCG(seed, 2)), 0.1
		at := 1 + p.random.IntN(64)
		p.cost = oneRow(map[int]float64{at: 1.15})
		switch r := search(t, p.options(t)); blamed(r) {
		case "c" + strconv.Itoa(at) + ":parse":
			right++
			if o := r.changes(r.culprits()[0])[0]; math.Max(float64(o.Low), 1/1.15) == math.Min(float64(o.High), 1/1.15) {
				covered++
			}
		case "":
		default:
			t.Errorf("seed %d blames %s for c%d", seed, blamed(r), at)
		}
	}
	if right < searches*95/100 || covered < right*95/100 {
		t.Errorf("%d of %d are right, and %d of their intervals hold the truth", right, searches, covered)
	}
}
