// Package markdown renders a report for GitHub: whole, with its figures, or
// short enough for a comment on a pull request.
package markdown

import (
	"bytes"
	"fmt"
	"html"
	"io"
	"slices"
	"strings"

	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/exports/internal/content"
	"github.com/perfnb/perfnb/exports/svg"
	"github.com/perfnb/perfnb/internal/analysis/show"
	"github.com/perfnb/perfnb/internal/lists"
	"github.com/perfnb/perfnb/internal/prose"
)

// Write renders the whole report. It returns the figures and images that the text
// refers to, keyed by their slash-separated paths relative to it.
func Write(w io.Writer, doc *report.Document) (figures map[string][]byte, err error) {
	p := &page{opening: content.Open(doc), files: map[string][]byte{}}
	p.open("#")
	for _, part := range p.opening.Parts {
		p.add(prose.ReplaceImages(strings.TrimRight(part.Markdown, "\r\n"), func(name string) (path string) {
			if image := part.Images[name]; image != nil {
				path = prose.ImageFile(image)
				p.files[path] = image
			}
			return path
		}))
		if strings.TrimSpace(part.Code) != "" {
			p.fold(content.CodeName(part), func() { p.add(fence("go", content.Lines(part.Code))) })
		}
		for _, block := range content.Unlink(part.Blocks) {
			p.block(block)
		}
	}
	p.check(doc.Files)
	_, err = io.WriteString(w, p.String())
	return p.files, err
}

// check ends a bundle's page with its files, and the commands that check it.
func (p *page) check(files []string) {
	if len(files) == 0 {
		return
	}
	p.add("## " + content.CheckHeading)
	p.add(bullets(files, func(name string) string {
		return fmt.Sprintf("[%s](<%s>): %s", escape(name), name, content.FilePurpose(name))
	}))
	p.add(content.CheckIntro)
	for _, command := range content.CheckCommands {
		p.add(command.Purpose)
		p.add(fence("sh", []string{command.Text}))
	}
}

// page collects a document's top-level elements.
type page struct {
	opening  content.Opening
	elements []string
	// files holds the figures, which are counted, and the images.
	files   map[string][]byte
	figures int
}

func (p *page) String() string { return strings.Join(p.elements, "\n\n") + "\n" }

func (p *page) add(element string) {
	if element != "" {
		p.elements = append(p.elements, element)
	}
}

func (p *page) fold(summary string, body func()) {
	p.add("<details>\n<summary>" + html.EscapeString(content.Line(summary)) + "</summary>")
	body()
	p.add("</details>")
}

var toneMarks = map[report.Tone]string{report.Good: "✅ ", report.Bad: "❌ ", report.Doubtful: "⚠️ "}

func (p *page) open(heading string) {
	o := p.opening
	p.add(heading + " " + escape(o.Title))
	if o.Failure != "" {
		p.add("> " + toneMarks[report.Bad] + "**The run stopped at an error, so this report has no verdict.**")
		p.add(fence("", content.Lines(o.Failure)))
	}
	p.add(escapeLine(o.Compared))
	p.verdict(o.Verdict, o.Finding, o.Caveats)
	for _, note := range o.Exploratory {
		p.add(escapeLine(note))
	}
	p.add(bullets(o.Warnings, warning))
	var byline []string
	if tally := lists.Map(o.Tally(), func(c report.Cell) string { return c.Text }); tally != nil {
		byline = append(byline, "Hypotheses: "+strings.Join(tally, ", "))
	}
	if o.MoreWarnings > 0 {
		byline = append(byline, report.Plural(o.MoreWarnings, "more warning")+" below")
	}
	p.add(escapeLine(show.Join(" · ", append(byline, o.Byline)...)))
}

func (p *page) verdict(verdict report.Verdict, finding string, caveats []string) {
	var lines []string
	if verdict != "" {
		lines = append(lines, "> "+toneMarks[content.VerdictTone(verdict)]+strong(string(verdict)+":")+" "+escape(finding))
	} else if finding != "" {
		lines = append(lines, "> "+escapeLine(finding))
	}
	for _, caveat := range caveats {
		lines = append(lines, "> "+startLine(advice(caveat)))
	}
	p.add(strings.Join(lines, "\n>\n"))
}

func (p *page) block(block report.Block) {
	if block.Detail {
		p.fold(content.Name(block), func() { p.body(block) })
		return
	}
	p.add(strong(block.Title))
	p.body(block)
}

func (p *page) body(block report.Block) {
	switch table := tableOf(block); {
	case table != nil:
		lead, rest := content.Fold(table)
		p.add(grid(table.Columns, lead))
		if len(rest) > 0 {
			p.fold(report.Plural(len(rest), "more row"), func() { p.add(grid(table.Columns, rest)) })
		}
	case block.Prose != nil:
		for _, paragraph := range block.Prose.Paragraphs {
			p.add(escapeLine(paragraph))
		}
		p.add(bullets(block.Prose.Bullets, escapeLine))
		p.add(strings.TrimRight(block.Prose.Markdown, "\r\n"))
	case block.Chart != nil || block.Flame != nil:
		p.figure(block)
	case block.Scorecard != nil:
		p.scorecard(block.Scorecard, block.Scorecard.Hypotheses)
	case block.Warnings != nil:
		p.add(bullets(block.Warnings.Items, warning))
	case block.Listing != nil:
		p.listing(block.Listing)
	}
	p.caption(block.Caption)
}

func (p *page) caption(caption string) {
	if caption != "" {
		p.add("<sub>" + advice(caption) + "</sub>")
	}
}

func (p *page) listing(listing *report.Listing) {
	for _, pane := range listing.Panes {
		p.add(escapeLine(pane.Title))
		lines, lang := content.Lines(pane.Text), pane.Language
		if len(pane.Marked) > 0 {
			// GitHub can emphasise a line only as part of a diff.
			lang = "diff"
			for i, line := range lines {
				if lines[i] = "  " + line; slices.Contains(pane.Marked, i+1) {
					lines[i] = "! " + line
				}
			}
		}
		p.add(fence(lang, lines))
	}
}

// figure draws a chart or a flame graph into a file of its own, since GitHub removes inline SVG.
func (p *page) figure(block report.Block) {
	var image bytes.Buffer
	if block.Flame != nil {
		_ = svg.WriteFlame(&image, block.Flame, content.Name(block)) // a buffer never fails
	} else {
		_ = svg.Write(&image, block.Chart, content.Name(block))
	}
	p.figures++
	path := fmt.Sprintf("figures/figure-%d.svg", p.figures)
	p.files[path] = image.Bytes()
	p.add("![" + escape(content.Name(block)) + "](" + path + ")")
}
