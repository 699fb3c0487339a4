package content

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/analysis/show"
	"github.com/perfnb/perfnb/internal/lists"
)

// Opening is what a report says before anything else.
type Opening struct {
	Title string
	// Byline gives the date and the generator.
	Byline  string
	Verdict report.Verdict
	Finding string
	Caveats []string
	Failure string
	// Scores holds the hypotheses that count towards the verdict.
	Scores []report.Score
	// Warnings counts the report's warnings.
	Warnings int
	// Sole is the report's scorecard if it has only one. The opening then says
	// all that stands above that card's hypotheses.
	Sole *report.Scorecard
	// Parts is the rest of the document, without raw data and repeated headings.
	Parts []report.Part
}

var titleHeading = regexp.MustCompile(`^\s*# +([^\n]*)\n?`)

// Open works out a document's opening.
func Open(doc *report.Document) Opening {
	o := Opening{Title: doc.Title, Byline: show.Join(" · ", doc.Date, doc.Generator), Failure: doc.Failure, Parts: slices.Clone(doc.Parts)}
	o.Verdict, o.Finding = doc.Verdict()
	for i, part := range o.Parts {
		if match := titleHeading.FindStringSubmatch(part.Markdown); match != nil {
			heading := strings.TrimSpace(match[1])
			if o.Title == "" || bare(heading) == bare(o.Title) {
				o.Title = cmp.Or(o.Title, heading)
				o.Parts[i].Markdown = strings.TrimLeft(part.Markdown[len(match[0]):], "\r\n")
			}
			break
		}
	}
	for i, part := range o.Parts {
		o.Parts[i].Blocks = arrange(part)
	}
	o.Title = cmp.Or(o.Title, "Performance report")
	if doc.Failure != "" {
		return o
	}
	cards := 0
	for _, block := range doc.Blocks() {
		if block.Warnings != nil {
			o.Warnings += len(block.Warnings.Items)
		}
		card := block.Scorecard
		if card == nil {
			continue
		}
		if cards++; card.Exploratory {
			continue
		}
		o.Scores = append(o.Scores, card.Hypotheses...)
		if o.Sole == nil && card.Verdict == o.Verdict && card.Finding == o.Finding {
			o.Sole, o.Caveats = card, Caveats(card)
		}
	}
	if cards > 1 {
		o.Sole = nil
	}
	return o
}

// fewCharts is the most folded charts that a generated section shows unfolded.
const fewCharts = 3

// arrange returns the blocks that a part shows. A notebook folds all detail, to keep its
// argument in view. A generated section unfolds its first block and, if few, its charts.
func arrange(part report.Part) []report.Block {
	blocks := slices.DeleteFunc(slices.Clone(part.Blocks), func(b report.Block) bool {
		return b.Raw != nil || (b.Environment != nil && len(b.Environment.Facts) == 0)
	})
	charts := len(lists.Filter(blocks, func(b report.Block) bool { return b.Detail && b.Chart != nil }))
	for i, block := range blocks {
		if part.Code != "" || part.Markdown != "## "+string(cmp.Or(block.Section, report.SectionResults)) {
			blocks[i] = Titled(block)
			continue
		}
		if i == 0 || (block.Chart != nil && charts <= fewCharts) {
			blocks[i].Detail = false
		}
		if !blocks[i].Detail && strings.EqualFold("## "+block.Title, part.Markdown) {
			blocks[i].Title = ""
		}
	}
	return blocks
}

// bare drops the marks by which a heading may differ from its plain text.
var bare = strings.NewReplacer("`", "", "*", "", "_", "", `\`, "", "#", "", " ", "").Replace

// Tally counts the results of the hypotheses, such as "3 hold" and "1 refuted".
func (o Opening) Tally() []report.Cell {
	var tally []report.Cell
	for _, result := range []report.Result{report.Holds, report.Refuted, report.Undecided} {
		n, word := len(lists.Filter(o.Scores, func(s report.Score) bool { return s.Result == result })), string(result)
		if result == report.Holds && n > 1 {
			word = "hold"
		}
		if n > 0 {
			tally = append(tally, report.Cell{Text: report.Count(n).Text + " " + word, Tone: ResultTone(result)})
		}
	}
	return tally
}
