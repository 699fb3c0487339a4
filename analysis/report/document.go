package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/internal/lists"
)

// Document is a whole report, as exporters receive it.
type Document struct {
	Title string `json:"title"`
	// Generator names the program and its version.
	Generator string `json:"generator,omitempty"`
	// Date is the day of measuring, as YYYY-MM-DD.
	Date string `json:"date,omitempty"`
	// Failure is set when the run stopped at an error, and holds its message.
	// Such a report has no verdict.
	Failure string `json:"failure,omitempty"`
	Parts   []Part `json:"parts"`
	// Files names the workbook and the data of the report's bundle, which its pages link.
	Files []string `json:"-"`
}

// Part is a notebook's cell, or a section of a generated report.
type Part struct {
	// Markdown is the text of a Markdown cell, or a section's heading.
	Markdown string `json:"markdown,omitempty"`
	// Code is the source of a code cell.
	Code string `json:"code,omitempty"`
	// Blocks is the cell's output. Printed text arrives as a listing.
	Blocks []Block `json:"blocks,omitempty"`
	// Images holds the files that Markdown shows, by the names that it gives them.
	Images map[string][]byte `json:"-"`
	// HideSource keeps Markdown and Code off the pages. HideOutput does so for
	// Blocks, other than scorecards and warnings.
	HideSource bool `json:"hide_source,omitempty"`
	HideOutput bool `json:"hide_output,omitempty"`
	// Abstract moves the part to the top of the pages, under the verdict.
	Abstract bool `json:"abstract,omitempty"`
	// Skipped says that Code was meant not to run.
	Skipped bool `json:"skipped,omitempty"`
}

// Shows reports whether the pages show one of the part's blocks.
func (p Part) Shows(block Block) bool {
	return !p.HideOutput || block.Scorecard != nil || block.Warnings != nil
}

// PartsAsShown returns the parts in the order of the pages, which have any abstract first.
func (d *Document) PartsAsShown() []Part {
	return slices.Concat(lists.Filter(d.Parts, func(p Part) bool { return p.Abstract }), lists.Filter(d.Parts, func(p Part) bool { return !p.Abstract }))
}

// Blocks returns the document's blocks in order.
func (d *Document) Blocks() []Block {
	return slices.Concat(lists.Map(d.Parts, func(part Part) []Block { return part.Blocks })...)
}

// Verdict returns the worst verdict among the scorecards that are not
// exploratory, with the finding of the first scorecard that has it. If there is
// no verdict, the finding is that of the first such scorecard. Among several
// verdicts, the finding says which experiment it speaks of, unless all pass and there is an abstract.
func (d *Document) Verdict() (verdict Verdict, finding string) {
	if d.Failure != "" {
		return "", ""
	}
	severity := map[Verdict]int{Pass: 1, Inconclusive: 2, Fail: 3}
	title, judged, passed := "", 0, 0
	for _, block := range d.Blocks() {
		card := block.Scorecard
		if card == nil || card.Exploratory {
			continue
		}
		if severity[card.Verdict] > severity[verdict] || (verdict == "" && finding == "") {
			verdict, finding, title = card.Verdict, card.Finding, cmp.Or(block.Title, block.Experiment)
		}
		if card.Verdict != "" {
			judged++
		}
		if card.Verdict == Pass {
			passed++
		}
	}
	switch abstract := slices.ContainsFunc(d.Parts, func(p Part) bool { return p.Abstract }); {
	case judged > 1 && abstract && passed < judged:
		finding = fmt.Sprintf("In “%s”: %s", title, finding)
	case judged > 1 && abstract:
		finding = fmt.Sprintf("Every hypothesis holds in the %d experiments that count.", judged) // The abstract says what they show.
	case judged > 1 && title != "":
		finding = fmt.Sprintf("%d of %d experiments passed. In “%s”: %s", passed, judged, title, finding)
	}
	return verdict, finding
}

// Generate returns a report for blocks that came with no notebook. Each section
// gets a heading; blocks without a section count as results.
func Generate(title string, blocks []Block) *Document {
	doc := &Document{Title: title}
	for _, section := range []Section{
		SectionSubject, SectionSummary, SectionHypotheses, SectionResults, SectionAllocation, SectionProfile,
		SectionControls, SectionFlagged, SectionMethod, SectionEnvironment, SectionLimits, SectionReproduce,
	} {
		part := Part{Blocks: lists.Filter(blocks, func(b Block) bool { return cmp.Or(b.Section, SectionResults) == section })}
		if slices.ContainsFunc(part.Blocks, func(b Block) bool { return b.Raw == nil }) {
			part.Markdown = "## " + string(section)
		}
		if len(part.Blocks) > 0 {
			doc.Parts = append(doc.Parts, part)
		}
	}
	return doc
}

// Verdict is the conclusion of an experiment or a notebook. It is empty when
// no hypothesis was stated: nothing was claimed, so nothing passed.
type Verdict string

// The verdicts.
const (
	Pass         Verdict = "PASS"
	Fail         Verdict = "FAIL"
	Inconclusive Verdict = "INCONCLUSIVE"
)

// Result is the outcome of one hypothesis.
type Result string

// The results.
const (
	Holds     Result = "holds"
	Refuted   Result = "refuted"
	Undecided Result = "inconclusive"
)

// Scorecard is one experiment's verdict and the hypotheses behind it.
type Scorecard struct {
	Verdict Verdict `json:"verdict,omitempty"`
	// Finding is a few sentences written from the data.
	Finding string `json:"finding"`
	// Remedy says what would settle an inconclusive verdict.
	Remedy string `json:"remedy,omitempty"`
	// Exploratory keeps this verdict out of the notebook's.
	Exploratory bool `json:"exploratory,omitempty"`
	// Attempts counts how often the experiment was measured, or is 0 for files.
	Attempts   int     `json:"attempts,omitempty"`
	Hypotheses []Score `json:"hypotheses"`
	// Omitted lists the rows that were not compared.
	Omitted []Omitted `json:"omitted,omitempty"`
	// Unlike names the rows that leave the verdict open because the arms may not do the same work.
	Unlike []string `json:"unlike,omitempty"`
}

// Omitted is a row that was not compared, and why.
type Omitted struct {
	measure.ID
	Reason measure.Reason `json:"reason"`
	Detail string         `json:"detail"`
}

// Score is one hypothesis of a scorecard, in plain words.
type Score struct {
	ID string `json:"id"`
	// Kind is "claim", "control" or "check".
	Kind string `json:"kind"`
	// Text is the hypothesis as it was declared.
	Text      string `json:"text,omitempty"`
	Statement string `json:"statement"`
	Falsifier string `json:"falsifier"`
	Result    Result `json:"result"`
	Evidence  string `json:"evidence"`
	// Late says that the hypothesis was added or changed after its data was
	// measured. It is empty for one declared first.
	Late string `json:"late,omitempty"`
	// Rows holds the result of each comparison that the hypothesis speaks of.
	Rows []RowResult `json:"rows,omitempty"`
}

// RowResult is what a hypothesis found in one row, or in one geomean.
type RowResult struct {
	// Row is the label, as [Ratio.Label] writes it.
	Row    string `json:"row"`
	Metric string `json:"metric"`
	Arm    string `json:"arm"`
	Result Result `json:"result"`
}
