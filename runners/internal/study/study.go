// Package study holds what the bundled studies share: building their JMH
// benchmarks, and setting results beside published ones.
package study

import (
	"context"
	"fmt"
	"slices"

	"github.com/perfnb/perfnb/analysis/compare"
	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/analysis/decide"
	"github.com/perfnb/perfnb/runners"
	"github.com/perfnb/perfnb/runners/internal/jmhresult"
	"github.com/perfnb/perfnb/runners/jmh"
	"github.com/perfnb/perfnb/runners/jvm"
)

// MinJDK is the oldest feature release that the studies' Java sources compile on.
const MinJDK = 17

// FindJDK is [jvm.Find] for a study, which refuses a JDK that is too old.
func FindJDK(ctx context.Context, spec string) (*jvm.JDK, error) {
	jdk, err := jvm.Find(ctx, spec)
	if err == nil && jdk.Major < MinJDK {
		return nil, fmt.Errorf("this study needs JDK %d or later, and this is %s; install one, or name another JDK", MinJDK, jdk)
	}
	return jdk, err
}

// Build builds a JMH harness of a study. Its forks are short and many, as they differ more than
// iterations do. They start from the harness's warm-up, and get more until they are steady.
// The thorough effort has four times as much, and the user's own options replace it.
func Build(ctx context.Context, workspace runners.Workspace, harness jmh.Harness, own []string) (*runners.Suite, error) {
	switch {
	case own != nil:
		harness.Options, harness.Warmup = slices.Concat(own, harness.Options), 0
	case workspace.Effort == runners.Thorough:
		if harness.Warmup *= 4; !slices.Contains(harness.Options, "-i") {
			harness.Options = append([]string{"-i", "16"}, harness.Options...)
		}
	}
	return jmhresult.BuildGiven(ctx, harness, workspace)
}

// Ratio returns an estimate's interval at the default margin and error rate.
func Ratio(e compare.Estimate, id measure.ID) report.Ratio {
	return e.Row(id, decide.DefaultMargin, decide.DefaultAlpha, 1)
}

// SpeedupChart draws each row's speedup and interval beside its published speedup,
// if that is positive. The function describes a row.
func SpeedupChart[Row any](axis string, rows []Row, describe func(Row) (label string, speed report.Ratio, published float64)) *report.Chart {
	const apart = 0.12 // keeps one dot from hiding the other
	here, there := report.Layer{Name: "this host", Mark: report.Dots}, report.Layer{Name: "published", Mark: report.Dots}
	chart := &report.Chart{X: report.Axis{Label: axis, Log: true}, Guides: []report.Guide{{From: 1, To: 1}}}
	for i, row := range rows {
		label, speed, published := describe(row)
		chart.Y.Categories = append(chart.Y.Categories, label)
		here.X, here.Y = append(here.X, speed.Speedup), append(here.Y, report.Number(i)-apart)
		here.Low, here.High = append(here.Low, speed.Low), append(here.High, speed.High)
		if published > 0 {
			there.X, there.Y = append(there.X, report.Number(published)), append(there.Y, report.Number(i)+apart)
		}
	}
	if chart.Layers = []report.Layer{here}; len(there.X) > 0 {
		chart.Layers = append(chart.Layers, there)
	}
	return chart
}
