// Package text renders blocks for a terminal or a log.
package text

import (
	"io"
	"slices"
	"strings"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/exports/internal/content"
	"github.com/perfnb/perfnb/internal/analysis/hypothesis"
	"github.com/perfnb/perfnb/internal/lists"
)

// Options describes where the text goes.
type Options struct {
	// Width is the number of columns to fit. At 0, as for a pipe, nothing is
	// wrapped and long tables, other than a profile's, are written whole.
	Width int
	// Color turns on ANSI colours.
	Color bool
}

// Write renders blocks, each followed by an empty line. It leaves out drawings,
// raw data and blocks marked as detail.
func Write(w io.Writer, blocks []report.Block, options Options) error {
	p := &printer{Options: options}
	for _, block := range content.Unlink(blocks) {
		if block.Chart == nil && block.Flame == nil && block.Raw == nil && !block.Detail {
			p.block(block)
		}
	}
	_, err := io.WriteString(w, p.out.String())
	return err
}

// Opening writes what a report's pages open with, for the end of a run.
func Opening(w io.Writer, doc *report.Document, options Options) error {
	p, o := &printer{Options: options}, content.Open(doc)
	p.paragraph(plain, o.Compared)
	if o.Verdict == "" {
		p.paragraph(plain, "No verdict: the notebook states no hypotheses, or only exploratory ones.")
	} else {
		p.paragraph(bold, "Verdict: "+string(o.Verdict)+". "+o.Finding)
	}
	for _, line := range slices.Concat(o.Caveats, o.Exploratory) {
		p.paragraph(plain, line)
	}
	p.warnings(o.Warnings)
	if o.MoreWarnings > 0 {
		p.paragraph(faint, "… and "+report.Plural(o.MoreWarnings, "more warning")+" in the report.")
	}
	_, err := io.WriteString(w, p.out.String())
	return err
}

// style is the parameter of an ANSI "select graphic rendition" sequence.
type style string

const (
	plain style = ""
	bold  style = "1"
	faint style = "2"
)

var toneStyles = map[report.Tone]style{report.Good: "1;32", report.Bad: "1;31", report.Doubtful: "33"}

type printer struct {
	Options
	out strings.Builder
}

func (p *printer) paint(s style, text string) string {
	if !p.Color || s == plain || text == "" {
		return text
	}
	return "\x1b[" + string(s) + "m" + text + "\x1b[0m"
}

func (p *printer) line(text string) { p.out.WriteString(strings.TrimRight(text, " ") + "\n") }

// hang writes wrapped text after a label, and indents it by the label's width.
func (p *printer) hang(labelStyle style, label string, s style, text string) {
	indent := width(label)
	room := 0
	if p.Width > 0 {
		room = max(p.Width-indent, minWrapWidth)
	}
	trimmed := strings.TrimRight(label, " ")
	label = p.paint(labelStyle, trimmed) + label[len(trimmed):]
	for _, line := range wrap(content.Line(text), room) {
		p.line(label + p.paint(s, line))
		label = strings.Repeat(" ", indent)
	}
}

func (p *printer) paragraph(s style, text string) {
	if text != "" {
		p.hang(plain, "", s, text)
	}
}

func (p *printer) block(block report.Block) {
	start := p.out.Len()
	p.paragraph(bold, block.Title)
	switch table := content.Table(block); {
	case table != nil:
		p.table(table, block.Section)
	case block.Prose != nil:
		p.prose(block.Prose)
	case block.Scorecard != nil:
		p.scorecard(block.Scorecard)
	case block.Environment != nil:
		p.environment(block.Environment)
	case block.Warnings != nil:
		p.warnings(block.Warnings.Items)
	case block.Listing != nil:
		p.listing(block.Listing)
	}
	p.paragraph(faint, block.Caption)
	if p.out.Len() > start {
		p.line("")
	}
}

func (p *printer) warnings(warnings []measure.Warning) {
	for _, warning := range warnings {
		p.hang(toneStyles[report.Doubtful], "warning: ", plain, strings.TrimSpace(warning.Message+" "+warning.Remedy))
	}
}

func (p *printer) prose(prose *report.Prose) {
	for i, paragraph := range prose.Paragraphs {
		if i > 0 {
			p.line("")
		}
		p.paragraph(plain, paragraph)
	}
	for _, bullet := range prose.Bullets {
		p.hang(plain, "- ", plain, bullet)
	}
	if prose.Markdown != "" {
		for _, line := range content.Lines(prose.Markdown) {
			p.line(line)
		}
	}
}

// scorecard ends with the verdict, where the eye rests when a command finishes.
func (p *printer) scorecard(card *report.Scorecard) {
	idWidth := lists.Max(card.Hypotheses, func(s report.Score) int { return width(content.Line(s.ID)) })
	resultWidth := lists.Max(card.Hypotheses, func(s report.Score) int { return len(s.Result) })
	for _, score := range card.Hypotheses {
		label := pad(content.Line(score.ID), idWidth, false) + gap + pad(content.Line(string(score.Result)), resultWidth, false) + gap
		statement := score.Statement
		if score.Kind != "" && score.Kind != string(hypothesis.Claim) {
			statement += " (" + score.Kind + ")"
		}
		p.hang(toneStyles[content.ResultTone(score.Result)], label, plain, statement)
		indent := strings.Repeat(" ", width(label))
		if score.Evidence != "" {
			p.hang(plain, indent, faint, score.Evidence)
		}
		if score.Late != "" {
			p.hang(plain, indent, toneStyles[report.Doubtful], score.Late)
		}
	}
	if len(card.Hypotheses) > 0 {
		p.line("")
	}
	if card.Verdict == "" {
		p.paragraph(bold, card.Finding)
	} else {
		p.hang(toneStyles[content.VerdictTone(card.Verdict)], content.Line(string(card.Verdict))+gap, bold, card.Finding)
	}
	for _, caveat := range content.Caveats(card) {
		p.paragraph(plain, caveat)
	}
}

func (p *printer) environment(environment *report.Environment) {
	nameWidth := lists.Max(environment.Facts, func(fact measure.Fact) int { return width(content.Line(fact.Name)) })
	for _, fact := range environment.Facts {
		p.hang(faint, pad(content.Line(fact.Name), nameWidth, false)+gap, plain, fact.Value)
	}
}

// listing never wraps, so that a command can be copied whole.
func (p *printer) listing(listing *report.Listing) {
	for i, pane := range listing.Panes {
		if i > 0 {
			p.line("")
		}
		p.paragraph(faint, pane.Title)
		for n, line := range content.Lines(pane.Text) {
			switch {
			case slices.Contains(pane.Marked, n+1):
				p.line(p.paint(bold, "> "+line))
			case len(pane.Marked) > 0:
				p.line("  " + line)
			default:
				p.line(line)
			}
		}
	}
}
