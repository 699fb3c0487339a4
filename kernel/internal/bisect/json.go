package bisect

import (
	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/lists"
	"github.com/perfnb/perfnb/kernel/internal/commits"
	"github.com/perfnb/perfnb/runners/explain"
)

type figures struct {
	measure.ID
	Metric  string        `json:"metric"`
	Speedup report.Number `json:"speedup"`
	Low     report.Number `json:"low"`
	High    report.Number `json:"high"`
}

func (o outcome) figures() figures { return figures{o.id(), o.Metric, o.Speedup, o.Low, o.High} }

// blameJSON has the figures of its largest change, and Rows has those of all.
type blameJSON struct {
	Commit   string   `json:"commit,omitempty"`
	Subject  string   `json:"subject,omitempty"`
	Commits  []string `json:"commits,omitempty"`
	Parent   string   `json:"parent"`
	MergedBy string   `json:"merged_by,omitempty"`
	Files    []string `json:"files"`
	figures
	Rows        []figures            `json:"rows"`
	Explanation *explain.Explanation `json:"explanation,omitempty"`
}

type changeJSON struct {
	figures
	Cause cause `json:"cause"`
}

type stepJSON struct {
	Purpose purpose   `json:"purpose"`
	Base    string    `json:"base"`
	Head    string    `json:"head"`
	Name    string    `json:"name"`
	Rows    []figures `json:"rows"`
	Error   string    `json:"error,omitempty"`
}

// JSON returns what --json prints.
func (r *Result) JSON() any {
	card := r.scorecard()
	out := struct {
		Verdict  *report.Verdict `json:"verdict"`
		Finding  string          `json:"finding"`
		Remedy   string          `json:"remedy,omitempty"`
		Good     string          `json:"good"`
		Bad      string          `json:"bad"`
		Culprits []blameJSON     `json:"culprits"`
		Ranges   []blameJSON     `json:"ranges"`
		Changes  []changeJSON    `json:"changes"`
		Steps    []stepJSON      `json:"steps"`
	}{
		Finding: card.Finding, Remedy: card.Remedy, Good: r.Line[0].Hash, Bad: r.Line[len(r.Line)-1].Hash,
		Culprits: []blameJSON{}, Ranges: []blameJSON{}, Changes: []changeJSON{},
	}
	if card.Verdict != "" {
		out.Verdict = &card.Verdict
	}
	for _, c := range r.culprits() {
		rows := lists.Map(r.changes(c), outcome.figures)
		b := blameJSON{Parent: c.from.Hash, Files: c.files, figures: rows[0], Rows: rows}
		if c.merge != nil {
			b.MergedBy = c.merge.to.Hash
		}
		if x := c.explanation; x != nil {
			b.Explanation = &explain.Explanation{Rows: x.Rows, Warnings: x.Warnings}
		}
		if len(c.candidates) > 1 {
			b.Commits = lists.Map(c.candidates, func(c commits.Commit) string { return c.Hash })
			out.Ranges = append(out.Ranges, b)
		} else {
			b.Commit, b.Subject = c.to.Hash, c.to.Subject
			out.Culprits = append(out.Culprits, b)
		}
	}
	for _, h := range r.hunts {
		out.Changes = append(out.Changes, changeJSON{h.figures(), h.cause()})
	}
	for _, c := range r.comparisons {
		s := stepJSON{Purpose: c.purpose, Base: c.from.Hash, Head: c.to.Hash, Name: c.name, Rows: append([]figures{}, lists.Map(r.searched(c), outcome.figures)...)}
		if c.err != nil {
			s.Error = c.err.Error()
		}
		out.Steps = append(out.Steps, s)
	}
	return out
}
