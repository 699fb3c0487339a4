package explain_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/store"
	"github.com/perfnb/perfnb/internal/testenv"
	"github.com/perfnb/perfnb/runners"
	"github.com/perfnb/perfnb/runners/command"
	"github.com/perfnb/perfnb/runners/control"
	"github.com/perfnb/perfnb/runners/explain"
	"github.com/perfnb/perfnb/runners/gobench"
)

// checkPlanted expects a method to lead the difference, with a higher cost for
// each operation.
func checkPlanted(t *testing.T, x *explain.Explanation, method string) {
	t.Helper()
	if len(x.Rows) != 1 || len(x.Rows[0].Profiles) != 1 {
		t.Fatalf("got %+v and %v", x.Rows, x.Warnings)
	}
	d := x.Rows[0].Profiles[0]
	if top := d.Changes[0]; !d.PerOperation || !d.AcrossProcesses || top.Name != method || top.Head <= top.Base {
		t.Errorf("got %+v first, in %s", top, d.Unit)
	}
}

func profile(t *testing.T, h runners.Harness) *explain.Explanation {
	t.Helper()
	x, err := explain.Run(t.Context(), nil, h, explain.Options{Profile: true, Effort: runners.Quick})
	if err != nil {
		t.Fatal(err)
	}
	return x
}

func TestAGoSnippetsProfileBlamesThePlantedMethod(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	checkPlanted(t, profile(t, control.Add(gobench.Snippets{Dir: t.TempDir(), Source: `
func parse(n int) (s int) { for i := range n { s = s*31 + i }; return }
func check(n int) (s int) { for i := range n { s = s*37 ^ i }; return }
-- before --
return parse(1000)
-- after --
return parse(1000) + check(50000)
`})), "main.check")
}

func TestAGoBenchmarksProfileBlamesThePlantedMethod(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	const dir = "testdata/gobench"
	checkPlanted(t, profile(t, gobench.Packages{Patterns: []string{"."}, Arms: []gobench.Arm{{Dir: dir}, {Dir: dir, Env: []string{"CHECKS=50000"}}}}),
		"github.com/perfnb/perfnb/runners/explain/testdata/gobench.check")
}

func TestTheProcessesOfAScriptAddUpToOneOperation(t *testing.T) {
	t.Parallel()
	testenv.Need(t, "node")
	dir := t.TempDir()
	err := errors.Join(
		os.WriteFile(filepath.Join(dir, "app"), []byte("#!/bin/sh\nfor n; do node app.js $n; done\n"), 0o700),
		os.WriteFile(filepath.Join(dir, "app.js"), []byte("function check(n) { let s = 0; while (n--) s = s * 37 ^ n; return s }\ncheck(+process.argv[2])"), 0o600))
	if err != nil {
		t.Fatal(err)
	}
	x := profile(t, command.Harness{Commands: []command.Command{{Line: "./app 1e6", Dir: dir}, {Line: "./app 1e8 1e8", Dir: dir}}})
	checkPlanted(t, x, "check")
	if text := x.Blocks[0].Prose.Paragraphs[0]; strings.Count(text, "3 processes") != 2 {
		t.Errorf("got %q", text)
	}
}

// recorded is a harness whose probe gives ready-made profiles, one for each arm.
type recorded [2]string

func (r recorded) Build(context.Context, runners.Workspace) (*runners.Suite, error) {
	probe := func(_ context.Context, _, arm int, dir string) (runners.Evidence, error) {
		file := filepath.Join(dir, "cpu.folded")
		return runners.Evidence{Profile: file}, os.WriteFile(file, []byte(r[arm]), 0o600)
	}
	return &runners.Suite{Arms: []measure.Arm{{Name: "base"}, {Name: "head"}}, Probes: runners.Probes{Rows: []measure.ID{{Name: "row"}}, Profile: probe}}, nil
}

func TestGosPreemptionIsChargedToWhatItInterrupted(t *testing.T) {
	x := profile(t, recorded{"f 500\ng 500", "f 200\nf;runtime.asyncPreempt 300\ng 500"})
	if changes := x.Rows[0].Profiles[0].Changes; len(changes) != 2 || changes[0].Self.Value != 0 {
		t.Errorf("got %+v", changes)
	}
}

// fake has five rows, on which head takes 1 to 5 times as long as base.
type fake struct{ code runners.Probe }

func (f fake) Build(context.Context, runners.Workspace) (*runners.Suite, error) {
	suite := &runners.Suite{Arms: []measure.Arm{{Name: "base"}, {Name: "head"}}, Artifacts: map[string]string{"code": "1"}}
	for i := range 5 {
		suite.Rows = append(suite.Rows, measure.ID{Name: "row" + strconv.Itoa(i)})
	}
	calls := 0.0
	suite.Measure = func(_ context.Context, row, arm int) ([]runners.Reading, error) {
		calls++
		return []runners.Reading{{Metric: measure.Metric{Name: "time", Unit: "s", Primary: true}, Values: []float64{float64(1+row*arm) + calls/1e5}}}, nil
	}
	suite.Probes = runners.Probes{Rows: slices.Clone(suite.Rows), Code: f.code}
	return suite, nil
}

var wantCode = explain.Options{Code: true}

func measureAndExplain(ctx context.Context, t *testing.T, in *store.Store, reuse runners.Reuse, code runners.Probe) (set *measure.Set, x *explain.Explanation) {
	t.Helper()
	set, err := runners.Run(ctx, runners.Experiment{Name: "fake", Harness: control.Add(fake{code}), Rounds: 4}, runners.Options{
		Store: in.Dir(), Reuse: reuse,
		After: func(ctx context.Context, suite *runners.Suite, set *measure.Set) {
			x = explain.Measured(ctx, nil, suite, set, in.Dir(), wantCode)
		},
	})
	if err != nil {
		t.Fatal(err)
	}
	return set, x
}

func TestTheMostChangedRowsAreExplainedOnceForAnAttempt(t *testing.T) {
	in, probed := store.Open(t.TempDir()), 0
	code := func(_ context.Context, row, arm int, _ string) (runners.Evidence, error) {
		probed++
		return runners.Evidence{Code: report.Pane{Text: strconv.Itoa(10*row + arm)}}, nil
	}
	set, first := measureAndExplain(t.Context(), t, in, runners.IfUnchanged, code)
	var got []string
	for _, row := range first.Rows {
		got = append(got, row.Name, row.Code[0].Text, row.Code[1].Text)
	}
	if want := strings.Fields("row4 40 41 row3 30 31 row2 20 21"); !slices.Equal(got, want) || !strings.Contains(first.Warnings[0].Message, "of 5") {
		t.Errorf("got %v and %v", got, first.Warnings)
	}
	if _, again := measureAndExplain(t.Context(), t, in, runners.IfUnchanged, code); probed != 6 || !reflect.DeepEqual(again, first) {
		t.Errorf("unchanged measurements took %d probes, and gave %+v", probed, again)
	}
	if stored := explain.Measured(t.Context(), nil, nil, set, in.Dir(), wantCode); !reflect.DeepEqual(stored, first) {
		t.Errorf("without a suite: %+v", stored)
	}
	if other := explain.Measured(t.Context(), nil, nil, set, in.Dir(), explain.Options{Profile: true}); !slices.Equal(codes(other), []string{"not-explained"}) {
		t.Errorf("what was never asked for: %+v", other)
	}
	set.Rows[0].Add(measure.Run{Round: set.LastRound()}, nil) // as when a row with fewer rounds catches up
	if stale := explain.Measured(t.Context(), nil, nil, set, in.Dir(), wantCode); !slices.Equal(codes(stale), []string{"not-explained"}) {
		t.Errorf("after a further round of one row: %+v", stale)
	}
	if measureAndExplain(t.Context(), t, in, runners.Repeat, code); probed != 12 {
		t.Errorf("after a second attempt there were %d probes", probed)
	}
}

func TestAFailedOrInterruptedProbeLosesNoMeasurements(t *testing.T) {
	for _, want := range []string{"no such luck", "interrupted"} {
		ctx, interrupt := context.WithCancel(t.Context())
		in := store.Open(t.TempDir())
		set, x := measureAndExplain(ctx, t, in, runners.Repeat, func(context.Context, int, int, string) (runners.Evidence, error) {
			if want == "interrupted" {
				interrupt()
			}
			return runners.Evidence{}, errors.New("no such luck")
		})
		interrupt()
		if last := x.Warnings[len(x.Warnings)-1]; !strings.Contains(last.Message, want) || x.Blocks[0].Warnings == nil {
			t.Errorf("got %v, want %q", x.Warnings, want)
		}
		if stored, err := in.Load("fake"); err != nil || stored.LastRound() != 4 || !reflect.DeepEqual(stored.Warnings, set.Warnings) {
			t.Errorf("the store has %+v (%v)", stored, err)
		}
	}
}
