package kind_test

import (
	"context"
	"strconv"
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/internal/kind"
	"github.com/perfnb/perfnb/internal/spec"
	"github.com/perfnb/perfnb/kernel"
	"github.com/perfnb/perfnb/runners"
)

// costs is a whole kind of benchmark, whose arms cost what their flags say.
type costs struct {
	Arms  []string `json:"arms"`
	Scale float64  `json:"scale"`
}

func (c costs) Build(context.Context, runners.Workspace) (*runners.Suite, error) {
	return &runners.Suite{
		Arms: []measure.Arm{{Name: "base"}, {Name: "head"}}, Rows: []measure.ID{{Name: "row"}},
		Measure: func(_ context.Context, _, arm int) ([]runners.Reading, error) {
			cost, err := strconv.ParseFloat(c.Arms[arm], 64)
			return []runners.Reading{{Metric: measure.Metric{Name: "time", Unit: "ns", Primary: true}, Values: []float64{cost * c.Scale}}}, err
		},
	}, nil
}

func init() {
	spec.Register[costs]("costs")
	kind.Register(kind.Kind{
		Flag: "cost", Usage: "pretend to take this long [arm]",
		Flags: func(flags *pflag.FlagSet) func(kind.Request) (kind.Subject, error) {
			scale := flags.Float64("scale", 1, "multiply the costs")
			return func(r kind.Request) (kind.Subject, error) {
				return kind.Subject{Title: kind.Against(r.Values), Harness: func([]string) runners.Harness { return costs{r.Values, *scale} }}, nil
			}
		},
		Detect: func(context.Context, string) string { return "" },
		Draft:  func(string, []string) kind.Draft { return kind.Draft{Subject: "costs"} },
	})
}

func TestAKindNeedsOnlyToRegister(t *testing.T) {
	t.Chdir(t.TempDir())
	t.Setenv("PERFNB_LOCK", t.TempDir()+"/lock")
	for _, step := range []struct {
		command string
		status  int
	}{
		{"ab --cost 1000.5 --cost 3000.5 --scale 3 --control --fail-on slower -o report", 1},
		{"reproduce report --yes", 0},
		{"ab true true --scale 3", 2},
		{"ab --cost 1 --cost 2 --shell", 2},
		{"new --cost 1000.5 --cost 3000.5", 0},
		{"run verify.ipynb", 1},
	} {
		if status := kernel.Main(strings.Fields(step.command)); status != step.status {
			t.Fatalf("%s ended with status %d, want %d", step.command, status, step.status)
		}
	}
}
