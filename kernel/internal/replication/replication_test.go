package replication

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/perfnb/perfnb/analysis/assess"
	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/analysis/verdict"
	"github.com/perfnb/perfnb/internal/analysis/hosts"
	"github.com/perfnb/perfnb/internal/analysis/remedies"
)

var began = time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC)

// trial describes a made-up experiment. Each row has a true speedup.
type trial struct {
	rows       []effect
	hypotheses string
	// noise is the standard deviation of a process's logarithm, by default 0.2%.
	noise       float64
	exploratory bool
	edit        func(*measure.Set)
}

type effect struct {
	name    string
	speedup float64
}

func (x trial) set(name string, seed uint64) *measure.Set {
	random := rand.New(rand.NewPCG(seed, 1))
	set := &measure.Set{
		Name: name, Arms: []measure.Arm{{Name: "base"}, {Name: "head"}},
		Design:      &measure.Design{Seed: seed, Attempt: 1, Started: began.Add(time.Second), Stopped: measure.Settled, Artifacts: map[string]string{"binary": "aa"}},
		Environment: []measure.Fact{{Name: "CPU", Value: "one"}},
	}
	for _, e := range x.rows {
		row := measure.Row{ID: measure.ID{Name: e.name}}
		for round := 1; round <= 12; round++ {
			for i, arm := range set.Arms {
				ns := 100 / math.Pow(e.speedup, float64(i)) * math.Exp(max(x.noise, 0.002)*random.NormFloat64())
				row.Add(measure.Run{Arm: arm.Name, Round: round, Position: (i + round) % 2, Seconds: 0.1},
					[]measure.Reading{{Metric: measure.Metric{Name: "time", Unit: "ns/op", Primary: true}, Values: []float64{ns}}})
			}
		}
		set.Rows = append(set.Rows, row)
	}
	if x.edit != nil {
		x.edit(set)
	}
	return set
}

func (x trial) blocks(t *testing.T, name string, seed uint64) []report.Block {
	t.Helper()
	set := x.set(name, seed)
	options := assess.Options{Exploratory: x.exploratory}
	var err error
	if x.hypotheses != "" {
		if options.Hypotheses, err = verdict.Parse("test", x.hypotheses); err != nil {
			t.Fatal(err)
		}
	}
	a, err := assess.New(set, options)
	if err != nil {
		t.Fatal(err)
	}
	return a.Blocks()
}

func runOf(blocks ...[]report.Block) Run {
	doc := &report.Document{Title: "A change"}
	for _, cell := range blocks {
		doc.Parts = append(doc.Parts, report.Part{Code: "%ab", Blocks: cell})
	}
	return Run{Document: doc}
}

func expect(t *testing.T, original, rerun Run, outcome Outcome, words ...string) *Report {
	t.Helper()
	r, err := Compare(original, rerun, began, Version)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := r.Blocks(); err != nil {
		t.Fatal(err)
	}
	account := r.Finding + r.Scorecard().Remedy
	for _, e := range r.Experiments {
		account += " " + e.Reason
	}
	for _, h := range r.Hypotheses {
		account += " " + h.Reason
	}
	if r.Outcome != outcome {
		t.Errorf("the outcome is %s, want %s: %s", r.Outcome, outcome, account)
	}
	for _, want := range words {
		if !strings.Contains(account, want) {
			t.Errorf("want %q in: %s", want, account)
		}
	}
	return r
}

func TestOutcomes(t *testing.T) {
	const claim, control = "H1 claim: all p* faster by 1.2x\n", "C control: idle same within 5%\n"
	one := func(speedup float64) []effect { return []effect{{"parse", speedup}} }
	claimed := func(speedup float64, edit func(*measure.Set)) trial {
		return trial{rows: one(speedup), hypotheses: claim, edit: edit}
	}
	commits := func(head, work string) func(*measure.Set) {
		return func(s *measure.Set) {
			s.Subject = []measure.Fact{{Name: "Base commit", Value: "aaaa first"}, {Name: "Head commit", Value: head}}
			s.Design.Artifacts["revisions"] = work
		}
	}
	checked := func(passed bool) trial {
		return trial{rows: one(2), hypotheses: claim + "K check: make test", edit: func(s *measure.Set) {
			s.Checks = []measure.Check{{Command: "make test", Passed: passed}}
		}}
	}
	controlled := func(speedup, idle float64) trial {
		return trial{rows: []effect{{"parse", speedup}, {"idle", idle}}, hypotheses: claim + control}
	}
	const parity, noRegression = "H1 claim: parse same within 5%", "H1 claim: all * no slower by 5%"
	onlyChecked := func(speedup float64) trial {
		return trial{rows: one(speedup), hypotheses: "K check: make test", edit: checked(true).edit}
	}
	imported := func(s *measure.Set) { s.Design = nil }
	const dirty = "bbbb second (with uncommitted work)"
	noisy := trial{rows: one(1.2), hypotheses: claim, noise: 0.3}
	for _, c := range []struct {
		name            string
		original, rerun trial
		want            Outcome
		words           string
	}{
		{"holds twice", claimed(2, nil), claimed(2, nil), Replicated, "verdict was PASS"},
		{"refuted twice", claimed(1, nil), claimed(1, nil), Replicated, "verdict was FAIL"},
		{"refuted in opposite ways", trial{rows: one(2), hypotheses: parity}, trial{rows: one(0.5), hypotheses: parity}, Inconclusive, "both runs refute it"},
		{
			"refuted by other rows", trial{rows: []effect{{"parse", 0.5}, {"print", 1}}, hypotheses: noRegression},
			trial{rows: []effect{{"parse", 1}, {"print", 0.5}}, hypotheses: noRegression}, Inconclusive, "both runs refute it",
		},
		{"only a check, and a reversal", onlyChecked(2), onlyChecked(0.5), Contradicted, "parse was contradicted"},
		{"holds, then refuted", claimed(2, nil), claimed(1, nil), Contradicted, "H1 was contradicted"},
		{"refuted, then holds", claimed(1, nil), claimed(2, nil), Contradicted, "H1 was contradicted"},
		{"holds at another size", claimed(4, nil), claimed(1.5, nil), Replicated, "size of the effect differs for parse"},
		{"open in the rerun", claimed(2, nil), noisy, Inconclusive, "--effort thorough"},
		{"open in the original", noisy, claimed(2, nil), Inconclusive, "the original left it open"},
		{"open twice", noisy, noisy, Inconclusive, "H1 was inconclusive"},
		{"a control fails, and the claim holds", controlled(2, 1), controlled(2, 1.5), Inconclusive, "control “C” is refuted in the rerun"},
		{"a control fails, and the claim too", controlled(2, 1), controlled(1, 1.5), Inconclusive, "control “C” is refuted in the rerun"},
		{"a control failed in both", controlled(2, 1.5), controlled(2, 1.5), Inconclusive, "refuted in the original"},
		{"a check fails here", checked(true), checked(false), Contradicted, "K was contradicted"},
		{"all holds for want of a row", trial{rows: []effect{{"parse", 2}, {"print", 2}}, hypotheses: claim}, claimed(2, nil), Inconclusive, "lacks print"},
		{"a new row refutes it", claimed(2, nil), trial{rows: []effect{{"parse", 2}, {"print", 1}}, hypotheses: claim}, Inconclusive, "adds print"},
		{"a weaker claim of one name", claimed(2, nil), trial{rows: one(2), hypotheses: "H1 claim: all p* faster"}, Inconclusive, "another statement"},
		{"the claim is gone", claimed(2, nil), trial{rows: one(2)}, Inconclusive, "H1 was missing"},
		{"imported files", claimed(2, imported), claimed(2, imported), Inconclusive, "H1 was not measured"},
		{"stored rounds", claimed(2, nil), claimed(2, func(s *measure.Set) { s.Design.Started = began.Add(-time.Hour) }), Inconclusive, "stored earlier"},
		{"a branch has moved", claimed(2, commits("bbbb second", "1")), claimed(2, commits("cccc third", "2")), Inconclusive, "aaaa..cccc"},
		{"other uncommitted work", claimed(2, commits(dirty, "1")), claimed(2, commits(dirty, "2")), Inconclusive, "uncommitted work"},
		{"the same uncommitted work", claimed(2, commits(dirty, "1")), claimed(2, commits(dirty, "1")), Replicated, ""},
		{"another binary", claimed(2, nil), claimed(2, func(s *measure.Set) { s.Design.Artifacts["binary"] = "bb" }), Replicated, "artifacts: binary"},

		{"unclaimed, faster twice", trial{rows: one(2)}, trial{rows: one(2)}, Replicated, "its one finding"},
		{"unclaimed, same twice", trial{rows: one(1)}, trial{rows: one(1)}, Replicated, ""},
		{"unclaimed, reversed", trial{rows: one(2)}, trial{rows: one(0.5)}, Contradicted, "parse was contradicted"},
		{"unclaimed, vanished", trial{rows: one(2)}, trial{rows: one(1)}, Contradicted, ""},
		{"unclaimed, at the margin", trial{rows: one(1.03)}, trial{rows: one(1.05)}, Inconclusive, ""},
		{"unclaimed, unclear twice", trial{rows: one(1), noise: 0.3}, trial{rows: one(1), noise: 0.3}, Inconclusive, ""},
		{"only exploratory", trial{rows: one(2), hypotheses: claim, exploratory: true}, claimed(2, nil), Inconclusive, "no hypothesis or comparison"},
	} {
		t.Run(c.name, func(t *testing.T) {
			expect(t, runOf(c.original.blocks(t, "trial", 1)), runOf(c.rerun.blocks(t, "trial", 2)), c.want, c.words)
		})
	}
}

func TestOneHostReplicatesWhatSeveralFound(t *testing.T) {
	alone := trial{rows: []effect{{"parse", 2}, {"idle", 1}}, hypotheses: "H1 claim: parse faster by 1.2x\nC control: idle same within 5%"}
	merged := alone
	merged.edit = func(s *measure.Set) {
		both, err := hosts.Merge([]*measure.Set{alone.set("trial", 3), alone.set("trial", 4)})
		if err != nil {
			t.Fatal(err)
		}
		*s = *both
	}
	original, rerun := runOf(merged.blocks(t, "trial", 1)), runOf(alone.blocks(t, "trial", 2))
	expect(t, original, rerun, Replicated)
	if r, err := Compare(original, rerun, began, 1); err != nil || r.Outcome != Inconclusive {
		t.Errorf("a report of version 1 would no longer verify: %+v (%v)", r, err)
	}
}

func TestEveryExperimentIsAccountedFor(t *testing.T) {
	fast := trial{rows: []effect{{"parse", 2}}, hypotheses: "H1 claim: parse faster by 1.2x"}
	slow, aside := fast, fast
	slow.rows, aside.exploratory = []effect{{"parse", 1}}, true
	a, b := fast.blocks(t, "a", 1), fast.blocks(t, "b", 1)
	unclaimed := trial{rows: fast.rows}.blocks(t, "b", 1)

	expect(t, runOf(a, b), runOf(a, nil), Inconclusive, "b: H1 was missing")
	expect(t, runOf(a, unclaimed), runOf(a, nil), Inconclusive, "The rerun lacks b.")
	expect(t, runOf(a, b), runOf(a, fast.blocks(t, "c", 2)), Inconclusive, "only the rerun has")
	expect(t, runOf(a, aside.blocks(t, "b", 1)), runOf(a, slow.blocks(t, "b", 2)), Replicated, "contradicted for b: parse")
	// Names made from a command line change when a path in it does.
	expect(t, runOf(fast.blocks(t, "x-0123ab", 1)), runOf(fast.blocks(t, "y-4567cd", 2)), Replicated)

	card := []report.Block{{Experiment: "study", Scorecard: &report.Scorecard{Verdict: report.Pass, Hypotheses: []report.Score{{ID: "S", Result: report.Holds}}}}}
	expect(t, runOf(a, card), runOf(a, card), Inconclusive, "study: S was not measured")

	cut := runOf(a)
	cut.Document.Failure = "cell 2 failed"
	expect(t, runOf(a), cut, Inconclusive, "the rerun did not finish")
	expect(t, cut, runOf(a), Inconclusive, "the original did not finish")

	original, rerun := runOf(a), runOf(a)
	original.Params, rerun.Params = map[string]string{"size": "1"}, map[string]string{"size": "2"}
	expect(t, original, rerun, Replicated, "another value for size")
}

func TestRatiosAndHostsStandSideBySide(t *testing.T) {
	rerun := trial{rows: []effect{{"print", 3}, {"parse", 1.5}}, edit: func(s *measure.Set) { s.Environment[0].Value = "two" }}
	r := expect(t, runOf(trial{rows: []effect{{"parse", 2}, {"print", 3}}}.blocks(t, "a", 1)), runOf(rerun.blocks(t, "a", 2)), Replicated)
	want := [][2]float64{{2, 1.5}, {3, 3}, {math.Sqrt(6), math.Sqrt(4.5)}}
	if len(r.Rows) != len(want) {
		t.Fatalf("got %d rows", len(r.Rows))
	}
	for i, row := range r.Rows {
		if math.Abs(float64(row.Original.Speedup)-want[i][0]) > 0.02 || math.Abs(float64(row.Rerun.Speedup)-want[i][1]) > 0.02 || row.Shifted != (i != 1) {
			t.Errorf("%s: %v and %v, shifted %v; want %v", row.Name, row.Original.Speedup, row.Rerun.Speedup, row.Shifted, want[i])
		}
	}
	if got := r.Environment[1]; got != (Fact{Experiment: "a", Name: "CPU", Original: "one", Rerun: "two"}) {
		t.Errorf("the hosts differ in %+v", got)
	}
}

func TestAVerdictOnHeapsReplicatesFromFreshSnapshots(t *testing.T) {
	heaps := func(name string, started time.Time, itu float64) Run {
		f := remedies.Figures{ID: "H4", Tracers: 1024, Programs: []remedies.Program{
			{Name: name, Started: started, Snapshots: []remedies.Snapshot{{Plain: itu, Shortcuts: 90, Speculation: []float64{30, 31}}}},
		}}
		return runOf([]report.Block{{Experiment: remedies.Experiment, Scorecard: f.Scorecard()}, {Experiment: remedies.Experiment, Raw: f.Raw()}})
	}
	original, now := heaps("javac", began.Add(-time.Hour), 10), began.Add(time.Second)
	expect(t, original, heaps("javac", now, 20), Replicated, "all 3 hypotheses")
	expect(t, original, heaps("javac", now, 80), Contradicted, "H4a")
	expect(t, original, heaps("pmd", now, 20), Inconclusive, "other programs")
	expect(t, original, heaps("javac", time.Time{}, 10), Inconclusive, "dumped earlier")
	expect(t, original, original, Inconclusive, "dumped earlier")
}
