package cli

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/host"
	"github.com/perfnb/perfnb/kernel/internal/doctor"
	"github.com/perfnb/perfnb/runners"
)

func init() { register(shell|lineMagic, newDoctor) }

func newDoctor(e *env) *cobra.Command {
	var out output
	var probe bool
	var parts []string
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check the host: its tools, its sources of noise and the smallest effect it can resolve",
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 && cmd.Flags().Changed("fetch") {
				return fmt.Errorf("join the parts to the flag: --fetch=%s", strings.Join(args, ","))
			}
			return cobra.NoArgs(cmd, args)
		},
		RunE: func(cmd *cobra.Command, _ []string) error {
			if probe {
				return doctor.Probe()
			}
			if cmd.Flags().Changed("fetch") {
				return fetch(cmd.Context(), e, parts)
			}
			if err := out.check(); err != nil {
				return err
			}
			self, err := os.Executable()
			if err != nil {
				return err
			}
			d := diagnosis{Host: host.Facts(), Noise: append([]measure.Warning{}, host.NoiseSources()...), Tools: doctor.Tools(cmd.Context())}
			if d.Resolution, err = doctor.Resolve(cmd.Context(), []string{self, "doctor", "--probe"}, e.Progress); err != nil {
				return err
			}
			return out.deliver(cmd.Context(), e, result{title: "Host check", blocks: d.blocks, json: d})
		},
	}
	out.addFlags(cmd)
	cmd.Flags().StringSliceVar(&parts, "fetch", nil,
		"instead, download and build what notebooks need to run with no network, or only these `parts`: "+strings.Join(doctor.Parts(), ", "))
	cmd.Flags().Lookup("fetch").NoOptDefVal = doctor.AllParts
	for _, other := range []string{"json", "markdown", "output"} {
		cmd.MarkFlagsMutuallyExclusive("fetch", other)
	}
	cmd.Flags().BoolVar(&probe, "probe", false, "do the fixed work that doctor times")
	cmd.Flags().Lookup("probe").Hidden = true
	return cmd
}

func fetch(ctx context.Context, e *env, parts []string) error {
	fetched, err := doctor.Fetch(ctx, parts, e.say("fetch"))
	e.Progress(runners.Progress{Experiment: "fetch", Done: true})
	if len(fetched) > 0 {
		fmt.Fprintf(e.Stdout, "Ready with no network: %s.\n", strings.Join(fetched, ", "))
	}
	return err
}

type diagnosis struct {
	Host       []measure.Fact    `json:"host"`
	Tools      []doctor.Tool     `json:"tools"`
	Noise      []measure.Warning `json:"noise"`
	Resolution doctor.Resolution `json:"resolution"`
}

func (d diagnosis) blocks(bool) []report.Block {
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
