package bundle

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/perfnb/perfnb/analysis/assess"
	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/analysis/raw"
	"github.com/perfnb/perfnb/internal/analysis/reassess"
	"github.com/perfnb/perfnb/internal/analysis/remedies"
	"github.com/perfnb/perfnb/internal/analysis/timeline"
	"github.com/perfnb/perfnb/internal/lists"
	"github.com/perfnb/perfnb/kernel/internal/pages"
	"github.com/perfnb/perfnb/kernel/internal/replication"
)

// tolerance allows for another processor's rounding.
const tolerance = 1e-9

// claim is a comparison or a scorecard, without its wording. Wording may change
// from one version to the next, and scrubbing may touch it.
type claim struct {
	experiment string
	// key tells it from the experiment's other claims, and label names it.
	key, label string
	figures    any
	// hypotheses counts those of a scorecard. It is -1 for a comparison.
	hypotheses int
	// verdict marks a scorecard that gives one.
	verdict bool
	// optional marks what a notebook may choose not to show.
	optional bool
}

func claims(blocks []report.Block) []claim {
	var found []claim
	for _, block := range blocks {
		if card := block.Scorecard; card != nil {
			scores := []any{}
			for _, h := range card.Hypotheses {
				scores = append(scores, map[string]any{
					"id": h.ID, "kind": h.Kind, "result": string(h.Result), "late": h.Late != "",
					"rows": generic(lists.Map(h.Rows, func(r report.RowResult) report.Result { return r.Result })),
				})
			}
			found = append(found, claim{
				experiment: block.Experiment, label: "the scorecard", hypotheses: len(scores), verdict: card.Verdict != "",
				figures: map[string]any{
					"verdict": string(card.Verdict), "exploratory": card.Exploratory, "attempts": float64(card.Attempts), "hypotheses": scores,
				},
			})
		}
		if results := block.Results; results != nil {
			for _, x := range slices.Concat(results.Rows, results.Geomeans) {
				found = append(found, comparisonClaim(block, x))
			}
		}
	}
	return found
}

func comparisonClaim(block report.Block, x report.Ratio) claim {
	number := func(n report.Number) any {
		if !n.Known() {
			return nil
		}
		return float64(n)
	}
	side := func(s report.Side) map[string]any {
		values := lists.Map(s.Values, func(v float64) any { return v })
		return map[string]any{"mean": number(s.Mean), "values": append([]any{}, values...)}
	}
	return claim{
		experiment: block.Experiment, hypotheses: -1, optional: !x.Primary,
		key:   strings.Join([]string{measure.ID{Name: x.Name, Params: x.Params}.Key(), x.Metric, x.Base.Arm, x.Head.Arm}, "\x02"),
		label: fmt.Sprintf("%s (%s, %s against %s)", x.Label(), x.Metric, x.Head.Arm, x.Base.Arm),
		figures: map[string]any{
			"speedup": number(x.Speedup), "low": number(x.Low), "high": number(x.High), "finding": string(x.Finding),
			"confirmed": x.Confirmed, "primary": x.Primary, "unit": x.Unit, "rounds": float64(x.Rounds),
			"margin": block.Results.Margin, "alpha": block.Results.Alpha, "base": side(x.Base), "head": side(x.Head),
			"means": generic(x.Means),
		},
	}
}

// recomputed is a claim as a raw file gives it.
type recomputed struct {
	claim
	file  string
	shown bool
}

// checkAnalysis holds the notebook's comparisons and scorecards to the raw files.
// Replicated is the scorecard that a replication report must have, or nil for others.
func (a *Audit) checkAnalysis(doc *report.Document, content files, m *Manifest, replicated *report.Scorecard) error {
	truth, err := a.recompute(doc, content, m, replicated != nil)
	if err != nil {
		return err
	}
	if replicated != nil {
		card := claims([]report.Block{{Scorecard: replicated}})[0]
		truth = append(truth, &recomputed{claim: card, file: "comparing " + OriginalFolder + " with " + RerunFolder})
	}
	a.Recomputed = a.Verdict != nil && !a.overruled
	// An experiment may have been judged several times, as with different margins.
	candidates, backed := map[[2]string][]*recomputed{}, map[string]bool{}
	for _, r := range truth {
		id := [2]string{r.experiment, r.key}
		candidates[id], backed[r.experiment] = append(candidates[id], r), true
	}
	for _, c := range claims(doc.Blocks()) {
		switch from := candidates[[2]string{c.experiment, c.key}]; {
		case len(from) > 0:
			a.checkClaim(c, from, m.Notebook)
		case backed[c.experiment]:
			a.mismatch("%s: %s shows %s, which the raw data does not give", c.experiment, m.Notebook, c.label)
		case c.hypotheses > 0 || c.verdict:
			// A study may reach a verdict by an analysis of its own.
			a.Unchecked = append(a.Unchecked, "the verdict of "+cmp.Or(c.experiment, m.Notebook)+" has no measurements in the bundle")
			a.Recomputed = false
		case c.hypotheses < 0:
			note := "the comparisons of " + cmp.Or(c.experiment, m.Notebook) + " have no measurements in the bundle"
			a.Unchecked = lists.AddNew(a.Unchecked, note)
		}
	}
	for _, r := range truth {
		if !r.shown && !r.optional {
			a.mismatch("%s: %s gives %s, which %s leaves out", r.experiment, r.file, r.label, m.Notebook)
		}
	}
	return nil
}

func (a *Audit) checkClaim(c claim, from []*recomputed, notebook string) {
	if c.hypotheses < 0 {
		a.Comparisons++
	} else {
		a.Hypotheses += c.hypotheses
	}
	var nearest *recomputed
	var fewest []string
	for _, r := range from {
		var lines []string
		differences(c.figures, r.figures, "", tolerance, func(path, got, want string) {
			if (path == "means" || strings.HasSuffix(path, "].rows")) && got == "null" {
				return // Older notebooks do not have them.
			}
			lines = append(lines, fmt.Sprintf("%s: %s: %s is %s in %s, but %s gives %s", cmp.Or(c.experiment, "the report"), c.label, path, got, notebook, r.file, want))
		})
		r.shown = r.shown || len(lines) == 0
		if nearest == nil || len(lines) < len(fewest) {
			nearest, fewest = r, lines
		}
	}
	nearest.shown = true
	a.Mismatches = append(a.Mismatches, fewest...)
}

// recompute analyses each raw file, having compared it with the notebook's copy.
func (a *Audit) recompute(doc *report.Document, content files, m *Manifest, replicated bool) ([]*recomputed, error) {
	copies := rawBlocks(doc)
	for _, name := range slices.Sorted(maps.Keys(m.Files)) {
		if strings.HasPrefix(name, rawFolder) && !slices.ContainsFunc(copies, func(c rawCopy) bool { return c.file == name }) {
			a.mismatch("%s is not among the raw data of %s", name, m.Notebook)
		}
	}
	var truth []*recomputed
	assessments := map[string][]*assess.Assessment{}
	for _, c := range copies {
		data, ok := content[c.file]
		if _, listed := m.Files[c.file]; !listed {
			a.mismatch("%s does not list %s, whose data %s holds", manifestFile, c.file, m.Notebook)
		}
		if !ok {
			continue
		}
		if !bytes.Equal(data, c.data) {
			var got, want any
			if err := cmp.Or(json.Unmarshal(data, &got), json.Unmarshal(c.data, &want)); err != nil {
				a.mismatch("%s is damaged: %v", c.file, err)
				continue
			}
			differences(got, want, "", 0, func(path, got, want string) {
				a.mismatch("%s: %s is %s, but %s has %s", c.file, path, got, m.Notebook, want)
			})
		}
		if c.format == replication.Format && replicated {
			continue
		}
		if c.format == timeline.RawFormat {
			truth = append(truth, a.recomputeHistory(doc, c.file, data, m.Notebook)...)
			continue
		}
		if c.format == remedies.RawFormat {
			if figures, err := remedies.FromRaw(data); err != nil {
				a.mismatch("%s cannot be analysed: %v", c.file, err)
			} else {
				card := report.Block{Experiment: remedies.Experiment, Scorecard: figures.Scorecard()}
				truth = append(truth, &recomputed{claim: claims([]report.Block{card})[0], file: c.file})
			}
			continue
		}
		if c.format != raw.Format {
			a.Unchecked = append(a.Unchecked, fmt.Sprintf("%s holds %s data, whose analysis is not repeated", c.file, c.format))
			continue
		}
		assessment, err := reassess.FromRaw(&report.Raw{Name: c.file, Format: c.format, Data: data})
		if err != nil {
			var h header
			if json.Unmarshal(data, &h) == nil && h.Version > raw.Version {
				return nil, err
			}
			a.mismatch("%s cannot be analysed: %v", c.file, err)
			continue
		}
		if assessment.Set.FirstRules {
			a.checkToday(assessment)
		}
		name := assessment.Set.Name
		assessments[name] = append(assessments[name], assessment)
		for _, claim := range claims([]report.Block{
			{Experiment: name, Scorecard: assessment.Scorecard}, {Experiment: name, Results: assessment.Results},
		}) {
			truth = append(truth, &recomputed{claim: claim, file: c.file})
		}
	}
	a.checkWording(doc, assessments, m.Notebook)
	return truth, nil
}

// checkToday notes where today's rules part from the first release's. Nothing proves which
// release wrote a bundle, so its word for that must not decide what a reader is told.
func (a *Audit) checkToday(old *assess.Assessment) {
	a.FirstRules = true
	now, err := reassess.Today(old)
	if err != nil {
		a.mismatch("%s cannot be analysed: %v", old.Set.Name, err)
		return
	}
	if was, is := old.Scorecard.Verdict, now.Scorecard.Verdict; was != is {
		a.Outdated, a.overruled = append(a.Outdated, fmt.Sprintf("%s is %s, not %s: %s", old.Set.Name, is, was, now.Scorecard.Finding)), true
	}
	for i, row := range now.Results.Rows {
		if was := old.Results.Rows[i]; row.Primary && row.Finding != was.Finding {
			a.Outdated = append(a.Outdated, fmt.Sprintf("%s: %s is %s, not %s", old.Set.Name, row.Label(), row.Finding, was.Finding))
		}
	}
}

// checkWording holds each block's sentences and chart to one of its experiment's assessments.
func (a *Audit) checkWording(doc *report.Document, assessments map[string][]*assess.Assessment, notebook string) {
	for _, block := range doc.Blocks() {
		found := lists.Map(assessments[block.Experiment], func(x *assess.Assessment) []pages.Fault { return pages.Block(block, x.Results, x.Scorecard) })
		if len(found) > 0 {
			a.addFaults(block.Experiment+": "+notebook, slices.MinFunc(found, func(a, b []pages.Fault) int { return len(a) - len(b) }))
		}
	}
}
