package heapshape

import (
	"errors"
	"slices"

	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/analysis/remedies"
	"github.com/perfnb/perfnb/internal/analysis/show"
	"github.com/perfnb/perfnb/internal/lists"
)

// Remedies tests three claims about the snapshots, named id with a, b and c added: that some
// heap leaves the tracers idle half of the time, that shortcuts raise some heap's ITU by a point,
// and that they do better than speculation. Every run must have tried both remedies, with the
// same speculation. The interval covers its random choices only.
func (v Survey) Remedies(id string) ([]report.Block, error) {
	spec := v[0].Options.compared()
	if slices.ContainsFunc(v, func(r *Run) bool {
		return r.Options.Shortcuts == nil || r.Options.Speculation == nil || spec == nil || *r.Options.compared() != *spec
	}) {
		return nil, errors.New("to compare the remedies, give every run shortcuts and the same speculation")
	}
	figures := remedies.Figures{ID: id, Tracers: spec.tracers()}
	table := show.Table(0, "heap", "#no remedy", "#shortcuts", "#speculation", "#95% interval")
	for _, r := range v {
		program := remedies.Program{Name: r.Name, Started: r.Started, Snapshots: lists.Map(r.Snapshots, func(s *Shape) remedies.Snapshot {
			trials := s.ComparedTrials
			if r.Options.CompareOn == 0 {
				trials = s.Trials
			}
			return remedies.Snapshot{
				Plain: s.ITU[figures.Tracers], Shortcuts: s.Reshaped.ITU[figures.Tracers], Speculation: lists.Map(trials, trialITU),
			}
		})}
		worst := program.Worst()
		speculation := bounded(worst.Speculation, 100)
		figures.Programs = append(figures.Programs, program)
		table.Add(report.Text(r.Name), ituCell(worst.Plain), ituCell(worst.Shortcuts), ituCell(speculation.Mean),
			report.Value(speculation.Low, percent(speculation.Low)+" to "+percent(speculation.High)))
	}
	return []report.Block{
		{Title: "Worst ITU on " + report.Plural(figures.Tracers, "tracer"), Table: table, Caption: spec.describe()},
		{Title: "Shortcuts against speculation", Experiment: remedies.Experiment, Scorecard: figures.Scorecard()},
		{Experiment: remedies.Experiment, Raw: figures.Raw()},
	}, nil
}
