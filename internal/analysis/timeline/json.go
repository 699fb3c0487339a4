package timeline

import (
	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/lists"
)

// Summary is an analysis for scripts.
type Summary struct {
	Name    string          `json:"name"`
	Verdict *report.Verdict `json:"verdict"`
	Finding string          `json:"finding"`
	Remedy  string          `json:"remedy,omitempty"`
	Commits int             `json:"commits"`
	// Changes are steps in the code. Drifts are gradual, and SetupChanges came with another host or toolchain.
	Changes      []Change          `json:"changes"`
	Drifts       []Change          `json:"drifts"`
	SetupChanges []Change          `json:"setup_changes"`
	Rows         []RowSummary      `json:"rows"`
	Failures     []FailureSummary  `json:"failures"`
	Warnings     []measure.Warning `json:"warnings"`
}

// RowName identifies a row.
type RowName struct {
	Name   string            `json:"name"`
	Params map[string]string `json:"params"`
	Metric string            `json:"metric"`
	Unit   string            `json:"unit"`
}

// Change is a difference of level.
type Change struct {
	RowName
	// Commit is the first measured after it. It came after Good, and no later than Bad.
	Commit  string        `json:"commit,omitempty"`
	Subject string        `json:"subject,omitempty"`
	Good    string        `json:"good"`
	Bad     string        `json:"bad"`
	Speedup report.Number `json:"speedup"`
	Low     report.Number `json:"low"`
	High    report.Number `json:"high"`
	Recent  bool          `json:"recent"`
	// Bisect is the command that would find the commit, if that is not known.
	Bisect string `json:"bisect,omitempty"`
	// Setup says what else changed.
	Setup string `json:"setup,omitempty"`
}

// RowSummary is a row as it now stands.
type RowSummary struct {
	RowName
	Points   int           `json:"points"`
	Outliers int           `json:"outliers"`
	Level    report.Number `json:"level"`
	Noise    report.Number `json:"noise"`
	Recent   report.Number `json:"recent_speedup"`
}

// FailureSummary is a [Failure] with its commit's name.
type FailureSummary struct {
	Commit string `json:"commit"`
	Row    string `json:"row,omitempty"`
	Reason string `json:"reason"`
}

// Summary returns what --json prints.
func (a *Analysis) Summary() Summary {
	card, h := a.Scorecard, a.history
	s := Summary{
		Name: h.Name, Finding: card.Finding, Remedy: card.Remedy, Commits: len(h.Commits),
		Changes: listed(a.changes(), a.summarise), Warnings: append([]measure.Warning{}, a.warnings()...),
		Drifts: listed(a.drifts(), func(c change) Change {
			drift := a.summarise(c)
			drift.Commit, drift.Subject = "", ""
			return drift
		}),
		SetupChanges: listed(a.shifts(), func(c change) Change {
			shift := a.summarise(c)
			shift.Setup = a.otherCause(c)
			return shift
		}),
		Rows: listed(a.rows, func(r *analysed) RowSummary {
			return RowSummary{r.name(), len(r.Values), len(r.Outliers), report.Number(r.level(len(r.Values) - 1)), report.Number(r.Noise), speedup(r.recent)}
		}),
		Failures: listed(h.Failures, func(f Failure) FailureSummary { return FailureSummary{h.Commits[f.Commit].ID, f.Row, f.Reason} }),
	}
	if card.Verdict != "" {
		s.Verdict = &card.Verdict
	}
	return s
}

// listed is like [lists.Map], but never gives JSON a null.
func listed[T, U any](items []T, f func(T) U) []U { return append([]U{}, lists.Map(items, f)...) }

func (r *Row) name() RowName {
	name := RowName{r.Name, r.Params, r.Metric.Name, r.Metric.Unit}
	if name.Params == nil {
		name.Params = map[string]string{}
	}
	return name
}

func (a *Analysis) summarise(c change) Change {
	x, commit := c.ratio(), a.commitAt(c.row, c.At)
	return Change{
		RowName: c.row.name(), Commit: commit.ID, Subject: commit.Subject, Good: a.commitAt(c.row, c.Before).ID, Bad: a.commitAt(c.row, c.After).ID,
		Speedup: x.Speedup, Low: x.Low, High: x.High, Recent: a.isRecent(c), Bisect: a.bisect(c),
	}
}

func (a *Analysis) otherCause(c change) string {
	return a.history.Setups[c.row.Setups[c.At-1]].difference(a.history.Setups[c.row.Setups[c.At]])
}
