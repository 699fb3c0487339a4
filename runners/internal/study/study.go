// Package study holds what the bundled studies share: building their JMH
// benchmarks, and setting results beside published ones.
package study

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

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

// Iterations holds the JMH options that set a fork's length at each effort. An
// effort that it lacks gets those of [runners.Standard].
type Iterations map[runners.Effort]string

// Options returns the user's own options, or if they are nil those for the effort.
func (it Iterations) Options(effort runners.Effort, own []string) []string {
	if own != nil {
		return slices.Clone(own)
	}
	return strings.Fields(cmp.Or(it[effort], it[runners.Standard]))
}

// Build builds a JMH harness whose warm-up is fixed by its options, not calibrated.
func Build(ctx context.Context, workspace runners.Workspace, harness jmh.Harness) (*runners.Suite, error) {
	suite, err := jmhresult.BuildGiven(ctx, harness, workspace)
	if err == nil {
		suite.Calibrate = nil
	}
	return suite, err
}

// Ratio returns an estimate's interval at the default margin and error rate.
func Ratio(e compare.Estimate, id measure.ID) report.Ratio {
	return e.Row(id, decide.DefaultMargin, decide.DefaultAlpha, 1)
}

// The places that a speedup's interval can have beside a figure.
const (
	Higher     = "higher"
	Lower      = "lower"
	Compatible = "compatible"
	Unbounded  = "not yet bounded"
)

// Beside says where a speedup's interval lies, or "" if the figure is 0 or NaN.
func Beside(speed report.Ratio, figure float64) string {
	switch {
	case !(figure > 0):
		return ""
	case float64(speed.Low) > figure:
		return Higher
	case float64(speed.High) < figure:
		return Lower
	case !speed.High.Known():
		return Unbounded
	}
	return Compatible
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
