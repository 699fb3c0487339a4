package git_test

import (
	"context"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/perfnb/perfnb/analysis/assess"
	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/analysis/verdict"
	"github.com/perfnb/perfnb/internal/store"
	"github.com/perfnb/perfnb/internal/testenv"
	"github.com/perfnb/perfnb/runners"
	"github.com/perfnb/perfnb/runners/git"
)

// gate judges the rows Sum and Parse, as they are stored. Each takes 100 ns on base, and what costs says on head.
func gate(t *testing.T, r git.Revisions, costs ...float64) *report.Scorecard {
	t.Helper()
	r.Harness = func(string, string) runners.Harness {
		return harness(func() (*runners.Suite, error) {
			return &runners.Suite{
				Arms: []measure.Arm{{Name: "base"}, {Name: "head"}}, Rows: []measure.ID{{Name: "Sum"}, {Name: "Parse"}}, Discovered: true,
				Measure: func(_ context.Context, row, arm int) ([]runners.Reading, error) {
					metric := measure.Metric{Name: "time", Unit: "ns", Primary: true, Resolution: 0.01}
					return []runners.Reading{{Metric: metric, Values: []float64{[]float64{100, costs[row]}[arm]}}}, nil
				},
			}, nil
		})
	}
	claims, folder := []verdict.Hypothesis{verdict.Claim("H").All("*").NoSlower(0.05)}, t.TempDir()
	if _, err := runners.Run(t.Context(), runners.Experiment{Name: "e", Harness: r, Rounds: 6, Hypotheses: claims}, runners.Options{Store: folder}); err != nil {
		t.Fatal(err)
	}
	set, err := store.Open(folder).Load("e")
	if err != nil {
		t.Fatal(err)
	}
	a, err := assess.New(set, assess.Options{Hypotheses: claims})
	if err != nil {
		t.Fatal(err)
	}
	return a.Scorecard
}

func TestNoVerdictRestsOnAnEditedBenchmark(t *testing.T) {
	dir := newRepository(t)
	sh(t, dir, `printf 'package a\nfunc BenchmarkSum() { Sum(100) }\nfunc BenchmarkParse() {}\nfunc TestSum() { Sum(1) }\n' >a_test.go; git add .; git commit -qm Add
		sed -i.old 's/(1)/(2)/' a_test.go; git commit -qam Test; sed -i.old 's/100/10/' a_test.go; git commit -qam Benchmark`)
	edit := git.Revisions{Dir: dir, Range: "HEAD~..HEAD"}
	for _, cost := range []float64{50, 200} {
		card := gate(t, edit, cost, 100)
		expect(t, []any{card.Verdict, card.Unlike, card.Finding, card.Remedy}, "INCONCLUSIVE [Sum]", "Sum is edited by the change", "--copy-benchmarks", "--allow-changed")
	}
	expect(t, gate(t, edit, 100, 200).Verdict, "FAIL")
	expect(t, gate(t, git.Revisions{Dir: dir, Range: "HEAD~2..HEAD~"}, 100, 100).Verdict, "PASS")
	expect(t, gate(t, git.Revisions{Dir: dir, Range: edit.Range, AllowChanged: true}, 100, 100).Verdict, "PASS")
	edit.CopyBenchmarks, edit.Benchmarks.Patterns = true, []string{"*_test.go"}
	expect(t, gate(t, edit, 100, 100).Verdict, "PASS")
}

func TestNoVerdictRestsOnAChangedSubmoduleThatIsMissing(t *testing.T) {
	dir := newRepository(t)
	sh(t, dir, `mkdir lib; pin() { git update-index --add --cacheinfo 160000,$(git rev-parse $1),app/lib; git commit -qm Pin; }
		pin main; pin main~; echo new >code; git commit -qm Code code`)
	card := gate(t, git.Revisions{Dir: dir, Range: "HEAD~2..HEAD"}, 100, 100)
	expect(t, []any{card.Verdict, card.Finding, card.Remedy}, "INCONCLUSIVE", "without the submodule app/lib", "git submodule update")
	expect(t, gate(t, git.Revisions{Dir: dir, Range: "HEAD~..HEAD"}, 100, 100).Verdict, "PASS")
}

func TestABuildsDaemonEndsWithTheExperiment(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("adopting a daemon needs Linux")
	}
	testenv.Need(t, "setsid")
	for _, cache := range []string{"off", t.TempDir()} {
		t.Setenv("PERFNB_BUILD_CACHE", cache)
		file := filepath.Join(t.TempDir(), "pids")
		script := `rm -f up; setsid sh -c 'echo $$ >>` + file + `; touch up; exec sleep 60' >/dev/null 2>&1 & until [ -e up ]; do sleep 0.01; done`
		look(t, git.Revisions{Dir: newRepository(t), Range: "main..HEAD", BuildScript: script}, "kill -0 $(tail -n 1 "+file+")")
		pids, _ := os.ReadFile(file)
		for pid := range strings.FieldsSeq(string(pids)) {
			running := func() bool {
				stat, err := os.ReadFile("/proc/" + pid + "/stat")
				return err == nil && !strings.Contains(string(stat), ") Z")
			}
			for deadline := time.Now().Add(10 * time.Second); running() && time.Now().Before(deadline); {
				time.Sleep(10 * time.Millisecond)
			}
			if running() {
				t.Errorf("with the cache %s, the daemon %s is still running", cache, pid)
			}
		}
	}
}
