// Package present turns what a command found into the blocks and the JSON that it prints.
package present

import (
	"time"

	"github.com/perfnb/perfnb/analysis/assess"
	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/kernel/internal/call"
	"github.com/perfnb/perfnb/kernel/internal/version"
)

// Document returns the report of one command, dated today.
func Document(title string, blocks []report.Block) *report.Document {
	doc := report.Generate(title, blocks)
	doc.Generator, doc.Date = version.Generator(), time.Now().Format(time.DateOnly)
	return doc
}

// HowToReproduce returns the last section of a command's report.
func HowToReproduce(args []string) report.Block {
	return report.Block{
		Section: report.SectionReproduce,
		Caption: "Run this where the report was made, or with the same files. " +
			"To check the report against its raw data without running anything, give its bundle to perfnb verify. " +
			"To measure it again and compare the results, give it to perfnb reproduce.",
		Listing: &report.Listing{Panes: []report.Pane{{Language: "sh", Text: "perfnb " + call.Quote(args...)}}},
	}
}

// Comparison is what ab and compare print for --json.
type Comparison struct {
	Name     string            `json:"name"`
	Verdict  *report.Verdict   `json:"verdict"`
	Finding  string            `json:"finding"`
	Remedy   string            `json:"remedy,omitempty"`
	Attempts int               `json:"attempts,omitempty"`
	Margin   float64           `json:"margin"`
	Alpha    float64           `json:"alpha"`
	Arms     []measure.Arm     `json:"arms"`
	Rows     []report.Ratio    `json:"rows"`
	Geomeans []report.Ratio    `json:"geomeans"`
	Scores   []report.Score    `json:"hypotheses"`
	Omitted  []report.Omitted  `json:"omitted"`
	Warnings []measure.Warning `json:"warnings"`
	// Explanation is present only if it was asked for.
	Explanation any `json:"explanation,omitempty"`
}

// NewComparison returns the figures of an assessment.
func NewComparison(a *assess.Assessment) Comparison {
	card := a.Scorecard
	out := Comparison{
		Name: a.Set.Name, Finding: card.Finding, Remedy: card.Remedy, Attempts: card.Attempts,
		Margin: a.Results.Margin, Alpha: a.Results.Alpha, Arms: a.Set.Arms, Scores: card.Hypotheses,
		Rows: a.Results.Figures().Rows, Geomeans: append([]report.Ratio{}, a.Results.Geomeans...),
		Omitted: append([]report.Omitted{}, card.Omitted...), Warnings: append([]measure.Warning{}, a.Warnings...),
	}
	if card.Verdict != "" {
		out.Verdict = &card.Verdict
	}
	return out
}
