package doctor

import (
	"context"
	"fmt"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/host"
	"github.com/perfnb/perfnb/runners"
)

// Diagnosis is all that is found out about a host.
type Diagnosis struct {
	Host       []measure.Fact    `json:"host"`
	Tools      []Tool            `json:"tools"`
	Noise      []measure.Warning `json:"noise"`
	Resolution Resolution        `json:"resolution"`
}

// Diagnose examines the host. probe is a command that calls [Probe].
func Diagnose(ctx context.Context, probe []string, progress func(runners.Progress)) (d Diagnosis, err error) {
	d = Diagnosis{Host: host.Facts(), Noise: append([]measure.Warning{}, host.NoiseSources()...), Tools: findTools(ctx)}
	d.Resolution, err = measureResolution(ctx, probe, progress)
	return d, err
}

// Blocks shows the diagnosis.
func (d Diagnosis) Blocks() []report.Block {
	tools := &report.Table{Columns: []report.Column{{Title: "tool"}, {Title: "found"}, {Title: "needed for"}}}
	for _, tool := range d.Tools {
		found := report.Text(tool.Version)
		if tool.Version == "" {
			found = report.Cell{Text: "missing: " + tool.Remedy, Tone: report.Doubtful}
		}
		tools.Rows = append(tools.Rows, []report.Cell{report.Text(tool.Name), found, report.Text(tool.Use)})
	}
	noise := report.Block{Title: "Sources of noise", Warnings: &report.Warnings{Items: d.Noise}}
	if len(d.Noise) == 0 {
		noise.Warnings, noise.Prose = nil, &report.Prose{Paragraphs: []string{"None was found in the host's settings."}}
	}
	effects := &report.Table{Columns: []report.Column{{Title: "rounds", Numeric: true}, {Title: "smallest effect", Numeric: true}}}
	for _, step := range d.Resolution.Effects {
		effects.Rows = append(effects.Rows, []report.Cell{report.Count(step.Rounds), report.Value(100*step.Effect, fmt.Sprintf("%.1f%%", 100*step.Effect))})
	}
	return []report.Block{
		{Title: "Host", Environment: &report.Environment{Facts: d.Host}},
		{Title: "Tools", Table: tools},
		noise,
		{Title: "What this host can resolve", Table: effects, Caption: fmt.Sprintf(
			"The ratio of two identical %s processes varied by %.1f%% from round to round. An effect of the size shown is found about "+
				"half the time, and a margin must be wider than it to show parity. Your own benchmark may be noisier.",
			report.Quantity(d.Resolution.Seconds, "s"), 100*d.Resolution.Spread)},
	}
}
