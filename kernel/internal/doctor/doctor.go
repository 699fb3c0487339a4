// Package doctor finds out what a host has, and how finely it can measure.
package doctor

import (
	"bytes"
	"context"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/analysis/show"
	"github.com/perfnb/perfnb/internal/ansi"
	"github.com/perfnb/perfnb/internal/host"
	"github.com/perfnb/perfnb/internal/kind"
	"github.com/perfnb/perfnb/internal/lists"
	"github.com/perfnb/perfnb/runners"
	"github.com/perfnb/perfnb/runners/process"
)

// Tool is a program as this host has it.
type Tool struct {
	kind.Tool
	// Version is empty if the tool is missing or does not run.
	Version string `json:"version"`
}

// commonTools are those that belong to no particular kind of benchmark.
var commonTools = []kind.Tool{
	{Name: "git", Use: "ab --git", Remedy: "install git", VersionCommand: []string{"git", "--version"}},
	{Name: "Node.js", Use: "JavaScript workloads", Remedy: "install Node.js", VersionCommand: []string{"node", "--version"}},
	{Name: "npm", Use: "charts that are interactive offline", Remedy: "install npm", VersionCommand: []string{"npm", "--version"}},
	{Name: "JupyterLab", Use: "interactive notebooks", Remedy: "perfnb lab sets it up", VersionCommand: []string{"jupyter-lab", "--version"}},
}

var versionPattern = regexp.MustCompile(`\d+(\.\d+)*`)

// findTools asks each tool for its version.
func findTools(ctx context.Context) []Tool {
	var needed []kind.Tool
	for _, k := range kind.All() {
		needed = append(needed, k.Tools...)
	}
	needed = append(needed, commonTools...)
	tools := make([]Tool, len(needed))
	var group sync.WaitGroup
	for i := range tools {
		tools[i].Tool = needed[i]
		group.Go(func() {
			var output bytes.Buffer
			if _, err := process.Run(ctx, process.Command{Args: needed[i].VersionCommand, Stdout: &output, Timeout: time.Minute}); err == nil {
				tools[i].Version = versionPattern.FindString(ansi.Strip(output.String())) // Maven colours even in batch mode
			}
		})
	}
	group.Wait()
	return tools
}

// Diagnosis is all that is found out about a host.
type Diagnosis struct {
	Host  []measure.Fact    `json:"host"`
	Tools []Tool            `json:"tools"`
	Noise []measure.Warning `json:"noise"`
	// Resolution is that of a command, and Designs holds those of a Go benchmark.
	Resolution Resolution   `json:"resolution"`
	Designs    []Resolution `json:"designs"`
}

// Diagnose examines the host. probe is a command that calls [Probe].
func Diagnose(ctx context.Context, probe []string, progress func(runners.Progress)) (d Diagnosis, err error) {
	d = Diagnosis{Host: host.Facts(), Noise: append([]measure.Warning{}, host.NoiseSources()...), Tools: findTools(ctx)}
	if d.Resolution, err = measureResolution(ctx, runners.Experiment{Harness: sameCommand(probe), Rounds: probeRounds}, progress); err != nil {
		return d, err
	}
	d.Designs, err = measureDesigns(ctx, progress)
	if d.Designs = append([]Resolution{}, d.Designs...); err != nil {
		reason, _, _ := strings.Cut(err.Error(), "\n")
		d.Noise = append(d.Noise, measure.Warning{Code: "no-benchmark", Message: "Only a command could be timed: " + reason + ".", Remedy: "Install Go 1.24 or later to see what lock-step rounds resolve."})
	}
	return d, ctx.Err()
}

// Blocks shows the diagnosis.
func (d Diagnosis) Blocks() []report.Block {
	tools := show.Table(0, "tool", "found", "needed for")
	for _, tool := range d.Tools {
		found := report.Text(tool.Version)
		if tool.Version == "" {
			found = report.Cell{Text: "missing: " + tool.Remedy, Tone: report.Doubtful}
		}
		tools.Add(report.Text(tool.Name), found, report.Text(tool.Use))
	}
	noise := report.Block{Title: "Sources of noise", Warnings: &report.Warnings{Items: d.Noise}}
	if len(d.Noise) == 0 {
		noise.Warnings, noise.Prose = nil, show.Paragraphs("None was found in the host's settings.")
	}
	effects := show.Table(0, "identical work", "design", "#noise of a round")
	for _, step := range d.Resolution.Effects {
		effects.Columns = append(effects.Columns, show.Table(0, "#"+report.Plural(step.Rounds, "round")).Columns...)
	}
	percent := func(share float64) report.Cell { return report.Value(100*share, fmt.Sprintf("%.1f%%", 100*share)) }
	add := func(work string, r Resolution) {
		cells := []report.Cell{report.Text(work + " of " + report.Quantity(r.Seconds, "s")), report.Text(show.Design(r.Design)), percent(r.Spread)}
		effects.Add(append(cells, lists.Map(r.Effects, func(e Effect) report.Cell { return percent(e.Effect) })...)...)
	}
	for _, r := range d.Designs {
		add("a Go benchmark", r)
	}
	add("a command", d.Resolution)
	return []report.Block{
		{Title: "Host", Environment: &report.Environment{Facts: d.Host}},
		{Title: "Tools", Table: tools},
		noise,
		{Title: "The smallest effect that this host can resolve", Table: effects, Caption: "An effect of the size shown is found about " +
			"half the time, and a margin must be wider than it to show parity. Your own benchmark may be noisier."},
	}
}
