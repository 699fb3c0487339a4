package ipynb

import (
	"cmp"
	"encoding/json"
	"fmt"
	"html"
	"regexp"
	"strings"

	"github.com/yuin/goldmark"

	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/ansi"
	"github.com/perfnb/perfnb/internal/prose"
	"github.com/perfnb/perfnb/kernel/internal/cellparse"
	"github.com/perfnb/perfnb/kernel/internal/version"
)

var (
	titleLine = regexp.MustCompile(`^\s*# +(.*?)(?: +#+)? *(?:\n|$)`)
	markupTag = regexp.MustCompile(`<[^>]*>`)
)

// Document returns the report of an executed notebook: its prose, its code and
// the blocks that its cells showed. A leading top-level heading becomes the
// title, which is otherwise empty. A cell that failed sets Failure.
func (n *Notebook) Document() *report.Document {
	doc := &report.Document{Generator: version.Generator()}
	for i, cell := range n.Cells {
		source := string(cell.Source)
		if strings.TrimSpace(source) == "" {
			continue
		}
		removed := cell.HasTag(removeCellTag)
		part := report.Part{HideSource: removed || cell.HasTag(removeInputTag), HideOutput: removed || cell.HasTag(removeOutputTag)}
		part.Abstract = cell.HasTag(abstractTag)
		switch cell.Type {
		case MarkdownCell:
			if title := titleLine.FindStringSubmatch(source); title != nil && doc.Title == "" && !part.HideSource {
				doc.Title, source = headingText(title[1]), strings.TrimLeft(source[len(title[0]):], "\n")
			}
			if part.Markdown, part.Images = source, cell.images(); source != "" {
				doc.Parts = append(doc.Parts, part)
			}
		case CodeCell:
			blocks, failure := cell.blocks()
			// The text of %%prose stands in for its source, as a Markdown cell's does.
			part.Code, part.Blocks, part.Skipped, part.HideSource = source, blocks, cell.Skipped(), part.HideSource || cell.IsProse()
			doc.Parts = append(doc.Parts, part)
			if failure != "" && doc.Failure == "" {
				doc.Failure = fmt.Sprintf("cell %d failed: %s", i+1, failure)
			}
		}
	}
	addResults(doc)
	return doc
}

// IsProse reports whether the cell is a %%prose cell.
func (c Cell) IsProse() bool {
	magic, _ := cellparse.CellMagic(string(c.Source))
	return c.Type == CodeCell && magic == "%%prose"
}

// headingText returns the words of a heading, without Markdown's marks.
func headingText(heading string) string {
	var page strings.Builder
	// A title such as List<T> holds no HTML, though Markdown would take it so.
	if goldmark.Convert([]byte("# "+heading), &page) != nil || strings.Contains(page.String(), "<!--") {
		return strings.ReplaceAll(heading, "`", "")
	}
	return strings.TrimSpace(html.UnescapeString(markupTag.ReplaceAllString(page.String(), "")))
}

// blocks returns a cell's outputs, and the message of its first error.
func (c Cell) blocks() (blocks []report.Block, failure string) {
	var printed strings.Builder
	flush := func() {
		if text := plain(printed.String()); text != "" {
			blocks = append(blocks, report.Block{Listing: &report.Listing{Panes: []report.Pane{{Text: text}}}})
		}
		printed.Reset()
	}
	for _, output := range c.Outputs {
		switch {
		case output.Aside():
		case output.Type == StreamOutput:
			printed.WriteString(string(output.Text))
		case output.Type == ErrorOutput:
			failure = cmp.Or(failure, plain(output.ErrorValue), output.ErrorName, "no message")
		default:
			flush()
			block, err := output.block()
			if err != nil {
				// It may have been a scorecard, so the verdict cannot be trusted.
				failure = cmp.Or(failure, fmt.Sprintf("its output is damaged (%v); run it again", err))
				continue
			}
			blocks = append(blocks, block)
		}
	}
	flush()
	return blocks, failure
}

func (o Output) block() (block report.Block, err error) {
	markdown, text := o.Data.Text("text/markdown"), plain(o.Data.Text("text/plain"))
	switch data, ok := o.Data[report.MIMEType]; {
	case ok:
		err = json.Unmarshal(data, &block)
	case markdown != "":
		block.Prose = &report.Prose{Markdown: markdown}
	case text != "":
		block.Listing = &report.Listing{Panes: []report.Pane{{Text: text}}}
	case o.Data.image() != nil:
		block.Prose = &report.Prose{Markdown: "![The cell's image](" + prose.DataAddress(o.Data.image()) + ")"}
	default:
		block.Prose = &report.Prose{Paragraphs: []string{"This cell shows an image or HTML, which only the notebook holds."}}
	}
	return block, err
}

// plain returns what a terminal would be left showing: no colours, and of a
// line that was redrawn, its last state.
func plain(text string) string {
	lines := strings.Split(ansi.Strip(text), "\n")
	for i, line := range lines {
		line = strings.TrimRight(line, "\r")
		lines[i] = line[strings.LastIndexByte(line, '\r')+1:]
	}
	return strings.Trim(strings.Join(lines, "\n"), "\n")
}
