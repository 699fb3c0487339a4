package clojure

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/perfnb/perfnb/analysis/hotspots"
	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/runners"
	"github.com/perfnb/perfnb/runners/internal/jvmtool"
	"github.com/perfnb/perfnb/runners/profile"
)

// The names that hypotheses about [Program.Split] use.
const (
	// Share is the metric, in percent.
	Share = "share"
	// NotInlined is the base arm, on which the JIT compiles each function by itself.
	NotInlined = "not-inlined"
	// The other arm has the JVM's defaults. There part may be inlined, and its time
	// then goes to the function that holds it.
	inlined = "inlined"
)

// Split returns a harness that samples a function at a period. Its one row is
// named after part, a function which that one calls, and its metric is the
// [Share] of the samples that have part on their stack, or else the function that
// it is inlined into. A process that has no such sample leaves the share unknown.
func (p Program) Split(function, part string, period time.Duration) runners.Harness {
	return split{p, function, part, period}
}

type split struct {
	program        Program
	function, part string
	period         time.Duration
}

var lengths = map[runners.Effort]time.Duration{
	runners.Quick: 2 * time.Second, runners.Standard: 4 * time.Second, runners.Thorough: 10 * time.Second,
}

func (s split) Build(ctx context.Context, workspace runners.Workspace) (*runners.Suite, error) {
	b, err := s.program.build(ctx, workspace.Say, workspace.Dir, s.function, s.part)
	if err != nil {
		return nil, err
	}
	hash, err := jvmtool.Hash(b.classpath...)
	if err != nil {
		return nil, err
	}
	length := max(lengths[workspace.Effort], lengths[runners.Quick])
	detail := fmt.Sprintf("%s for %s", Arm{Function: s.function, Sampled: s.period}.detail(), length)
	return &runners.Suite{
		Source:      "JFR",
		Arms:        []measure.Arm{{Name: NotInlined, Detail: detail + ", -XX:-Inline"}, {Name: inlined, Detail: detail}},
		Rows:        []measure.ID{{Name: s.part}},
		Artifacts:   map[string]string{"classpath": hash, "JDK": b.jdk.Fact().Value, "settings": detail},
		Environment: []measure.Fact{b.jdk.Fact(), clojureFact},
		Measure: func(ctx context.Context, _, arm int) ([]runners.Reading, error) {
			recorded, err := b.sample(ctx, profile.Options{Period: s.period}, s.function, length, []string{"-XX:-Inline", "-XX:+Inline"}[arm])
			if err != nil {
				return nil, err
			}
			return s.read(recorded)
		},
	}, nil
}

func (s split) read(recorded *hotspots.Profile) ([]runners.Reading, error) {
	a, err := hotspots.Analyze(recorded, hotspots.Options{Kind: hotspots.CPU, Thread: Thread})
	if err != nil {
		return nil, err
	}
	name := s.part
	if !strings.Contains(name, "/") {
		name = "user/" + name
	}
	// A function that was inlined before the recording began may have left no trace. Its
	// share is then unknown, and decides nothing.
	var share float64
	for _, m := range a.Methods {
		if m.Name == name || slices.Contains(m.Inlined, name) {
			share = max(share, 100*m.TotalShare.Value)
		}
	}
	return []runners.Reading{
		{Metric: measure.Metric{Name: Share, Unit: "%", Primary: true, Neutral: true}, Values: []float64{share}, Censored: share == 0},
		{Metric: measure.Metric{Name: "samples", Unit: "samples", Neutral: true}, Values: []float64{float64(a.Samples)}},
	}, nil
}
