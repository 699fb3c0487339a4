package heapshape

import (
	"errors"
	"fmt"
	"slices"

	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/analysis/show"
	"github.com/perfnb/perfnb/internal/lists"
)

// minGain is the gain in ITU, in percentage points, that counts as help.
const minGain = 1

// Remedies tests the claim, named id, that shortcuts raise the worst ITU more than
// speculation does, on average over the programs. It is inconclusive if neither
// helps. Every run must have tried both, with the same speculation. The interval
// covers its random choices only.
func (v Survey) Remedies(id string) ([]report.Block, error) {
	spec := v[0].Options.compared()
	if slices.ContainsFunc(v, func(r *Run) bool {
		return r.Options.Shortcuts == nil || r.Options.Speculation == nil || spec == nil || *r.Options.compared() != *spec
	}) {
		return nil, errors.New("to compare the remedies, give every run shortcuts and the same speculation")
	}
	n := spec.tracers()
	table := show.Table(0, "heap", "#no remedy", "#shortcuts", "#speculation", "#95% interval")
	leads := make([]float64, spec.Seeds)
	gain := 0.0
	for _, r := range v {
		s, bySeed := r.Summary(), r.worstCompared()
		worst := bounded(bySeed, 100)
		table.Add(report.Text(r.Name), ituCell(s.Worst[n]), ituCell(s.Shortcuts.Worst[n]), ituCell(worst.Mean),
			report.Value(worst.Low, percent(worst.Low)+" to "+percent(worst.High)))
		gain += (s.Shortcuts.Worst[n] - s.Worst[n]) / float64(len(v))
		for seed, itu := range bySeed {
			leads[seed] += (s.Shortcuts.Worst[n] - itu) / float64(len(v))
		}
	}
	return []report.Block{
		{Title: "Worst ITU on " + report.Plural(n, "tracer"), Table: table, Caption: spec.describe()},
		{Title: "Shortcuts against speculation", Experiment: "remedies", Scorecard: remedyScorecard(id, n, gain, estimate(leads))},
	}, nil
}

// worstCompared returns each seed's worst ITU with the speculation that is set
// against shortcuts.
func (r *Run) worstCompared() []float64 {
	if r.Options.CompareOn == 0 {
		return r.bySeed(slices.Min, trialITU)
	}
	worst := make([]float64, r.Options.Speculation.Seeds)
	for seed := range worst {
		worst[seed] = slices.Min(lists.Map(r.Snapshots, func(s *Shape) float64 { return s.ComparedTrials[seed].ITU }))
	}
	return worst
}

// remedyScorecard judges the lead of shortcuts over speculation. gain is what shortcuts
// add to the ITU, and both are in percentage points. A remedy that leads only because
// the other does harm has not won.
func remedyScorecard(id string, tracers int, gain float64, lead Estimate) *report.Scorecard {
	card := &report.Scorecard{
		Verdict: report.Inconclusive, Remedy: "Simulate more seeds.",
		Finding: fmt.Sprintf("In these snapshots, shortcuts change the worst ITU on %s by %+.2f points on average, and speculation by %+.2f.",
			report.Plural(tracers, "tracer"), gain, gain-lead.Mean),
	}
	result := report.Undecided
	switch {
	case gain >= minGain && lead.Low > 0:
		card.Verdict, card.Remedy, result = report.Pass, "", report.Holds
	case gain-lead.High >= minGain && lead.High < 0:
		card.Verdict, card.Remedy, result = report.Fail, "", report.Refuted
	case max(gain, gain-lead.Low) < minGain:
		card.Finding += " Neither gains as much as a point, so these heaps cannot show which helps more."
		card.Remedy = "Compare the remedies on heaps whose long chains leave these tracers idle; more snapshots may catch a deeper moment."
	}
	card.Hypotheses = []report.Score{{
		ID: id, Kind: "claim", Result: result,
		Statement: fmt.Sprintf("On average over the programs, shortcuts raise the worst ITU on %s by at least a point, "+
			"and by more than speculative roots do.", report.Plural(tracers, "tracer")),
		Falsifier: "Speculation raises it by at least a point, and the interval for the lead of shortcuts lies wholly below 0.",
		Evidence: fmt.Sprintf("Shortcuts gain %.2f points, and lead by %.2f (95%% interval over seeds: %.2f to %.2f).",
			gain, lead.Mean, lead.Low, lead.High),
	}}
	return card
}
