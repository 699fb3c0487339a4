package bundle

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/spf13/cobra"

	"github.com/perfnb/perfnb/analysis/assess"
	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/analysis/verdict"
	"github.com/perfnb/perfnb/kernel/internal/call"
)

// effect is a made-up row: its true speedup, and how many rounds it gets.
type effect struct {
	name    string
	speedup float64
	rounds  int
}

var usual = []effect{{"parse", 2, 12}, {"encode", 1.03, 16}, {"flush", 0.8, 10}, {"control", 1, 16}}

// simulate returns seeded measurements with 1% of noise, in rounds if there is a design.
func simulate(name string, design *measure.Design, effects []effect) *measure.Set {
	random := rand.New(rand.NewPCG(1, 2))
	set := &measure.Set{
		Name: name, Source: "simulation", Design: design,
		Arms:        []measure.Arm{{Name: "base", Detail: "before"}, {Name: "head", Detail: "after"}},
		Environment: []measure.Fact{{Name: "Go", Value: "go1.26.0"}},
	}
	for _, e := range effects {
		row := measure.Row{ID: measure.ID{Name: e.name}}
		for round := 1; round <= e.rounds; round++ {
			for i, arm := range set.Arms {
				ns := 100 / math.Pow(e.speedup, float64(i)) * math.Exp(0.01*random.NormFloat64())
				run := measure.Run{Arm: arm.Name, Round: round, Position: (i + round) % 2, Start: float64(round), Seconds: 0.1}
				if design == nil {
					run.Round = 0
				}
				row.Add(run, []measure.Reading{
					{Metric: measure.Metric{Name: "time", Unit: "ns/op", Primary: true}, Values: []float64{ns}},
					{Metric: measure.Metric{Name: "rate", Unit: "MB/s", HigherIsBetter: true}, Values: []float64{6400 / ns}},
					{Metric: measure.Metric{Name: "B/op", Unit: "B/op", Exact: true}, Values: []float64{float64(32 * (1 - i))}},
				})
			}
		}
		if design == nil {
			row.Runs = nil
		}
		set.Rows = append(set.Rows, row)
	}
	return set
}

func inRounds(fixed int) *measure.Design {
	return &measure.Design{
		Seed: 42, FixedRounds: fixed, Attempt: 1, Started: time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC), Stopped: measure.Settled,
		Artifacts: map[string]string{"bench.test": "9f86d081"},
	}
}

func manyEffects(n, rounds int) []effect {
	effects := make([]effect, n)
	for i := range effects {
		effects[i] = effect{fmt.Sprintf("suite/case-%04d", i), 1 + float64(i%7-3)/20, rounds}
	}
	return effects
}

func analyse(t testing.TB, set *measure.Set, margin float64, hypotheses ...verdict.Hypothesis) *assess.Assessment {
	t.Helper()
	if set.Design != nil {
		set.Design.Declarations = nil
		for _, h := range hypotheses {
			set.Design.Declarations = append(set.Design.Declarations, measure.Declaration{ID: h.ID(), Text: h.String()})
		}
	}
	a, err := assess.New(set, assess.Options{Margin: margin, Hypotheses: hypotheses})
	if err != nil {
		t.Fatal(err)
	}
	return a
}

func contents(assessments ...*assess.Assessment) Contents {
	var blocks []report.Block
	for _, a := range assessments {
		blocks = append(blocks, a.Blocks()...)
	}
	return Contents{Document: report.Generate("A change", blocks), Command: []string{"ab", "./old 1", "./new 1", "-o", "out", "--json"}}
}

// parse knows a few of the flags of ab.
func parse(words []string) (call.Call, error) {
	root, ab := &cobra.Command{Use: "perfnb"}, &cobra.Command{Use: "ab", Annotations: call.Reads(call.Scripts)}
	bench := &cobra.Command{Use: "bench"}
	bench.AddCommand(&cobra.Command{Use: "sh"})
	root.AddCommand(ab, bench, &cobra.Command{Use: "compare", Aliases: []string{"show"}, Annotations: call.Reads(call.Results)})
	root.AddCommand(&cobra.Command{Use: "heap", Aliases: []string{"profile"}})
	for _, cmd := range root.Commands() {
		cmd.Flags().StringP("output", "o", "", "")
		cmd.Flags().StringArray("include", nil, "")
		call.Mark(cmd.Flags(), call.Output, "output", "include")
	}
	ab.Flags().Bool("json", false, "")
	ab.Flags().String("title", "", "")
	ab.Flags().String("env", "", "")
	call.Mark(ab.Flags(), call.Output, "json")
	call.Mark(ab.Flags(), call.Text, "title")
	return call.Parse(root, words)
}

// passing is a one-off report whose verdict is PASS.
func passing(t testing.TB) Contents {
	t.Helper()
	return contents(analyse(t, simulate("trial", inRounds(0), usual), 0.05,
		verdict.Claim("H1").All("parse").Faster(), verdict.Control("H2").All("control").Same(0.05)))
}

// offline keeps a test from fetching the chart library, or finding it cached.
func offline(t *testing.T) {
	t.Helper()
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	t.Setenv("PATH", "")
}

func write(t *testing.T, target string, c Contents) string {
	t.Helper()
	c.Parse = parse
	if err := Write(t.Context(), target, c); err != nil {
		t.Fatal(err)
	}
	return target
}

func fresh(t *testing.T, c Contents) string {
	t.Helper()
	return write(t, filepath.Join(t.TempDir(), "report"), c)
}

func read(t *testing.T, path ...string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(path...))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func put(t *testing.T, path string, data []byte) {
	t.Helper()
	if err := writeSynced(path, data); err != nil {
		t.Fatal(err)
	}
}

func decode[T any](t *testing.T, data []byte) (v T) {
	t.Helper()
	if err := json.Unmarshal(data, &v); err != nil {
		t.Fatal(err)
	}
	return v
}

func mustVerify(t *testing.T, target string) *Audit {
	t.Helper()
	audit, err := Verify(target)
	if err != nil || len(audit.Mismatches) > 0 {
		t.Fatalf("%s does not verify: %v %+v", target, err, audit)
	}
	return audit
}
