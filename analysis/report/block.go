// Package report defines blocks: the typed tables, charts, scorecards and prose
// that perfnb shows. Analyses produce blocks and exporters render them, so a
// new study needs no change to any exporter.
//
// All strings in a block are plain text, which a renderer must escape. The one
// exception is [Prose.Markdown].
package report

import (
	"encoding/json"

	"github.com/perfnb/perfnb/analysis/measure"
)

// MIMEType labels a block in a notebook cell's output.
const MIMEType = "application/vnd.perfnb+json"

// Block is one thing shown. Exactly one of its content fields, Prose to Raw,
// is set.
type Block struct {
	Title string `json:"title,omitempty"`
	// Caption says how to read the block: what its error bars or columns mean.
	Caption string `json:"caption,omitempty"`
	// Section places the block in a generated report. It may be empty.
	Section Section `json:"section,omitempty"`
	// Experiment names the measurements that the block describes, if any.
	Experiment string `json:"experiment,omitempty"`
	// Detail marks supporting material: pages fold it, and the terminal and the
	// short Markdown form leave it out.
	Detail bool `json:"detail,omitempty"`
	// Recap marks a table that says again what other blocks say, so the workbook and
	// the short Markdown form leave it out.
	Recap bool `json:"recap,omitempty"`

	Prose       *Prose       `json:"prose,omitempty"`
	Table       *Table       `json:"table,omitempty"`
	Results     *Results     `json:"results,omitempty"`
	Chart       *Chart       `json:"chart,omitempty"`
	Flame       *Flame       `json:"flame,omitempty"`
	Scorecard   *Scorecard   `json:"scorecard,omitempty"`
	Environment *Environment `json:"environment,omitempty"`
	Warnings    *Warnings    `json:"warnings,omitempty"`
	Listing     *Listing     `json:"listing,omitempty"`
	Raw         *Raw         `json:"raw,omitempty"`

	// ECharts is an ECharts option, which a page draws in place of the content.
	ECharts json.RawMessage `json:"echarts,omitempty"`
}

// Section is a heading of a generated report.
type Section string

// The sections of a generated report, in order.
const (
	SectionSubject     Section = "What was compared"
	SectionSummary     Section = "Summary"
	SectionHypotheses  Section = "Hypotheses"
	SectionResults     Section = "Results"
	SectionAllocation  Section = "Allocation and other metrics"
	SectionProfile     Section = "Profile"
	SectionControls    Section = "Controls and rulers"
	SectionFlagged     Section = "Flagged processes"
	SectionMethod      Section = "Method"
	SectionEnvironment Section = "Environment"
	SectionLimits      Section = "What is not claimed"
	SectionReproduce   Section = "How to reproduce"
)

// Prose is running text: plain paragraphs and bullets, or else Markdown.
type Prose struct {
	// Paragraphs and then Bullets are plain text, and may quote users' names.
	Paragraphs []string `json:"paragraphs,omitempty"`
	Bullets    []string `json:"bullets,omitempty"`
	// Markdown is an author's own formatted text.
	Markdown string `json:"markdown,omitempty"`
}

// Environment is a list of named facts.
type Environment struct {
	Facts []measure.Fact `json:"facts"`
}

// Warnings is a list of doubts with their remedies.
type Warnings struct {
	Items []measure.Warning `json:"items"`
}

// Listing is preformatted text, in one pane or several side by side.
type Listing struct {
	Panes []Pane `json:"panes"`
}

// Pane is one column of a listing.
type Pane struct {
	Title string `json:"title,omitempty"`
	// Language is a hint for highlighting, such as "sh".
	Language string `json:"language,omitempty"`
	Text     string `json:"text"`
	// Marked lists lines to emphasise, counted from 1.
	Marked []int `json:"marked,omitempty"`
}

// Raw is the data behind other blocks. No renderer shows it; a bundle writes it
// under raw/, so an executed notebook is all that an export needs.
type Raw struct {
	// Name becomes the file's name.
	Name string `json:"name"`
	// Format names the schema of Data, such as "measurements".
	Format string          `json:"format"`
	Data   json.RawMessage `json:"data"`
}
