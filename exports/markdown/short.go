package markdown

import (
	"io"
	"slices"
	"strings"

	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/exports/internal/content"
	"github.com/perfnb/perfnb/internal/lists"
)

const (
	// commentLimit is the most characters that GitHub takes in a comment. It is
	// applied to bytes, which is safe however characters are counted.
	commentLimit = 65536
	// shortRows is the most rows of a table that a comment shows.
	shortRows = 40
	// shortText is the most characters of a title, finding or error that it shows.
	shortText = 1000
	// shortNotes is the most exploratory failures that it opens with.
	shortNotes = 3
	shortCheck = "<sub>To check this report, download its bundle and run `perfnb verify .` or `perfnb reproduce .` in that folder.</sub>"
)

// Short renders the verdict, subject, hypotheses, warnings and leading results
// in at most 65,536 characters, GitHub's limit for a comment. It says what it
// leaves out.
func Short(w io.Writer, doc *report.Document) error {
	opening := content.Open(doc)
	for _, text := range []*string{&opening.Title, &opening.Byline, &opening.Finding, &opening.Failure, &opening.Compared} {
		*text = clip(*text)
	}
	opening.Caveats = lists.Map(opening.Caveats, clip)
	opening.Exploratory = lists.Map(opening.Exploratory[:min(len(opening.Exploratory), shortNotes)], clip)
	for i, w := range opening.Warnings {
		opening.Warnings[i].Message, opening.Warnings[i].Remedy = clip(w.Message), clip(w.Remedy)
	}
	check := ""
	if len(doc.Files) > 0 {
		check = "\n" + shortCheck + "\n"
	}
	blocks := slices.DeleteFunc(content.Unlink(opening.Blocks), func(b report.Block) bool {
		subject := b.Environment != nil && len(b.Environment.Facts) > 0 && b.Section == report.SectionSubject
		return b.Detail || b.Recap || (b.Scorecard == nil && b.Results == nil && b.Table == nil && b.Warnings == nil && !subject)
	})
	for i, block := range blocks {
		blocks[i] = content.Titled(block)
		blocks[i].Table = tableOf(block)
	}
	// Tables shrink first. Only then are blocks dropped, from the end.
	rows, shown := shortRows, len(blocks)
	for {
		text := shortForm(opening, blocks[:shown], rows, len(blocks)-shown) + check
		switch {
		case len(text) <= commentLimit || shown == 0:
			_, err := io.WriteString(w, text)
			return err
		case rows > 5:
			rows /= 2
		default:
			shown = shown * 3 / 4
		}
	}
}

func shortForm(opening content.Opening, blocks []report.Block, rows, dropped int) string {
	p := &page{opening: opening}
	p.open("##")
	for _, block := range blocks {
		p.add(strong(block.Title))
		switch {
		case block.Table != nil:
			lead, _ := content.Fold(block.Table)
			lead = lead[:min(len(lead), rows)]
			p.add(grid(block.Table.Columns, lead))
			p.omit(len(block.Table.Rows)-len(lead), "more row")
		case block.Scorecard != nil:
			scores := block.Scorecard.Hypotheses
			if len(scores) > rows {
				rank := map[report.Result]int{report.Undecided: 1, report.Holds: 2}
				scores = slices.SortedStableFunc(slices.Values(scores), func(a, b report.Score) int { return rank[a.Result] - rank[b.Result] })[:rows]
			}
			p.scorecard(block.Scorecard, scores)
			p.omit(len(block.Scorecard.Hypotheses)-len(scores), "more result")
		case block.Warnings != nil:
			items := block.Warnings.Items
			p.add(bullets(items[:min(len(items), rows)], warning))
			p.omit(len(items)-rows, "more warning")
		}
		p.caption(block.Caption)
	}
	p.omit(dropped, "more table")
	return p.String()
}

func (p *page) omit(n int, noun string) {
	if n > 0 {
		p.add("… and " + report.Plural(n, noun) + " in the full report.")
	}
}

func clip(text string) string {
	if runes := []rune(text); len(runes) > shortText {
		return strings.TrimSpace(string(runes[:shortText])) + "…"
	}
	return text
}
