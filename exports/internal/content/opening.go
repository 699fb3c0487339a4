package content

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/perfnb/perfnb/analysis/measure"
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
	// Compared says what the experiment behind the verdict set against what.
	Compared string
	// Exploratory tells of each experiment that failed without counting.
	Exploratory []string
	// Warnings holds the report's first warnings, and MoreWarnings counts the rest.
	Warnings     []measure.Warning
	MoreWarnings int
	// Deciding is the scorecard whose finding opens the report.
	Deciding *report.Scorecard
	// Sole is the report's scorecard if it has only one. The opening then says
	// all that stands above that card's hypotheses.
	Sole *report.Scorecard
	// Parts is the rest of the document, without raw data, repeated headings and what its
	// author hid. Blocks is their blocks before they were titled or unfolded.
	Parts  []report.Part
	Blocks []report.Block
}

var titleHeading = regexp.MustCompile(`^\s*# +([^\n]*)\n?`)

// Open works out a document's opening.
func Open(doc *report.Document) Opening {
	o := Opening{Title: doc.Title, Byline: show.Join(" · ", doc.Date, doc.Generator), Failure: doc.Failure, Parts: doc.PartsAsShown()}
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
	o.Title = cmp.Or(o.Title, "Performance report")
	if doc.Failure == "" {
		o.addScorecards(doc.Blocks())
		o.takeWarnings()
	}
	for i := range o.Parts {
		part := &o.Parts[i]
		part.Blocks = lists.Filter(part.Blocks, part.Shows)
		o.Blocks, part.Blocks = append(o.Blocks, part.Blocks...), arrange(*part)
		if part.HideSource {
			part.Markdown, part.Code = "", ""
		}
	}
	return o
}

func (o *Opening) addScorecards(blocks []report.Block) {
	cards := lists.Filter(blocks, func(b report.Block) bool { return b.Scorecard != nil })
	for _, block := range cards {
		card := block.Scorecard
		if card.Exploratory {
			if card.Verdict == report.Fail {
				o.Exploratory = append(o.Exploratory, fmt.Sprintf("The exploratory experiment “%s” gave %s, which does not count towards the verdict. %s",
					cmp.Or(block.Title, block.Experiment), card.Verdict, card.Finding))
			}
			continue
		}
		o.Scores = append(o.Scores, card.Hypotheses...)
		if o.Deciding == nil && card.Verdict == o.Verdict && strings.HasSuffix(o.Finding, card.Finding) {
			o.Deciding, o.Caveats, o.Compared = card, Caveats(card), compared(blocks, block.Experiment)
		}
	}
	for _, block := range cards {
		if o.Deciding == nil && !block.Scorecard.Exploratory {
			for _, caveat := range Caveats(block.Scorecard) {
				o.Caveats = append(o.Caveats, fmt.Sprintf("In “%s”: %s", block.Experiment, caveat))
			}
		}
	}
	if len(cards) == 1 {
		o.Sole = o.Deciding
	}
}

// maxDetail is the most characters of an arm's description that the opening gives.
const maxDetail = 200

// compared names an experiment's arms, each with what it is. The finding is enough where they have only names.
func compared(blocks []report.Block, experiment string) string {
	var arms []string
	details := map[string]string{}
	for _, block := range blocks {
		if block.Experiment != experiment {
			continue
		} else if block.Results != nil {
			for _, x := range block.Results.Rows {
				arms = lists.AddNew(arms, x.Base.Arm, x.Head.Arm)
			}
		} else if block.Environment != nil && block.Section == report.SectionSubject {
			for _, fact := range block.Environment.Facts {
				if details[fact.Name] = fmt.Sprintf("%.*s", maxDetail, fact.Value); details[fact.Name] != fact.Value {
					details[fact.Name] += "…"
				}
			}
		}
	}
	isDescribed := func(arm string) bool { return details[arm] != "" && strings.Trim(details[arm], "()") != arm }
	if !slices.ContainsFunc(arms, isDescribed) {
		return ""
	}
	arms = lists.Map(arms, func(arm string) string {
		if isDescribed(arm) && strings.HasSuffix(details[arm], ")") { // such as a branch with its commit
			return arm + " = " + details[arm]
		} else if isDescribed(arm) {
			return arm + " (" + details[arm] + ")"
		}
		return arm
	})
	return fmt.Sprintf("Compared: %s against %s.", report.List(arms[1:], 4), arms[0])
}

// maxWarnings is the most that the opening gives.
const maxWarnings = 3

// takeWarnings moves the first warnings to the opening. Among several experiments
// it copies them, since each must also stand beside its own results.
func (o *Opening) takeWarnings() {
	for i, part := range o.Parts {
		o.Parts[i].Blocks = nil
		for _, block := range part.Blocks {
			if block.Warnings != nil {
				items := block.Warnings.Items
				taken := min(len(items), maxWarnings-len(o.Warnings))
				for _, w := range items[:taken] {
					if o.Sole == nil && block.Experiment != "" && o.Finding != "" {
						w.Message = "In “" + block.Experiment + "”: " + w.Message
					}
					o.Warnings = append(o.Warnings, w)
				}
				if o.MoreWarnings += len(items) - taken; o.Sole != nil || o.Finding == "" {
					block.Warnings = &report.Warnings{Items: items[taken:]}
				}
				if len(block.Warnings.Items) == 0 && block.Title+block.Caption == "" {
					continue
				}
			}
			o.Parts[i].Blocks = append(o.Parts[i].Blocks, block)
		}
	}
}

// fewCharts is the most folded charts that a generated section shows unfolded.
const fewCharts = 3

// arrange returns the blocks that a part shows. A notebook folds all detail, to keep its
// argument in view. A generated section unfolds its first block, unless that is
// a table of lesser metrics, and its charts if they are few.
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
		if (i == 0 && block.Results == nil) || (block.Chart != nil && charts <= fewCharts) {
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
