// Package pages reads a report's pages back, and holds their verdicts and figures
// to the report's blocks.
//
// It calls no exporter and is told no version, so what it accepts today it accepts
// after the exporters have changed. It reads words, and not their markup or style.
// When an exporter comes to show a figure in a new way, add that way here and keep the old.
package pages

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/perfnb/perfnb/analysis/report"
)

// Fault is a place where a page departs from the data.
type Fault struct {
	// Text follows the page's name in a sentence.
	Text string
	// Doubt marks what could not be checked, rather than what is wrong.
	Doubt bool
	// source is the part of the page that is at fault, if Text does not quote it whole.
	source string
}

// maxFaults bounds the work that a page of nonsense causes.
const maxFaults = 200

type faults []Fault

func (f *faults) add(source, format string, args ...any) {
	*f = append(*f, Fault{Text: fmt.Sprintf(format, args...), source: source})
}

// form says how much of the data a page must show.
type form struct {
	// opening is the report's own verdict, and prose its cells' text and code.
	opening, prose bool
	// figures are charts and flame graphs, and detail is what a page folds.
	figures, detail bool
	// brief has only tables, scorecards and warnings. It and plain may cut tables short, if they say so.
	brief, plain bool
}

// HTML checks a whole page.
func HTML(data []byte, doc *report.Document) []Fault {
	return check(readHTML(string(data), nil), doc, form{opening: true, prose: true, figures: true, detail: true})
}

// Markdown checks a whole page, and the figures that it takes from file.
func Markdown(data []byte, file func(name string) []byte, doc *report.Document) []Fault {
	return check(readMarkdown(string(data), file), doc, form{opening: true, prose: true, figures: true, detail: true})
}

// Short checks the Markdown that fits a comment.
func Short(data []byte, doc *report.Document) []Fault {
	return check(readMarkdown(string(data), nil), doc, form{opening: true, brief: true})
}

// Fragment checks the HTML of a cell's output.
func Fragment(text string, block report.Block) []Fault {
	return check(readHTML(text, nil), alone(block), form{figures: true, detail: true})
}

// Text checks the plain text of a cell's output.
func Text(text string, block report.Block) []Fault {
	p := &page{}
	for line := range strings.Lines(text) {
		p.add(line, false)
	}
	return check(p, alone(block), form{plain: true})
}

// Aside checks the HTML of an output that is no part of the report, and so may give no verdict.
func Aside(text string) []Fault {
	var found faults
	p := readHTML(text, nil)
	for _, l := range p.lines {
		if len(l.words) > 0 && isStamp(l.words[0]) {
			found.add(l.text, "says %.160q, which the data does not give", l.text)
		}
	}
	return append(found, p.checkActive(nil)...)
}

func alone(block report.Block) *report.Document {
	return &report.Document{Parts: []report.Part{{Blocks: []report.Block{block}}}}
}

var wrongMark = regexp.MustCompile(`✅\W*(FAIL|INCONCLUSIVE|refuted|undecided)|❌\W*(PASS|holds)`)

func check(p *page, doc *report.Document, f form) []Fault {
	data := newLedger(doc, f)
	found := data.check(p)
	if _, finding := doc.Verdict(); p.description != "" && say(p.description) != say(finding) {
		found.add(p.description, "describes itself as %.160q, which the data does not give", p.description)
	}
	for _, l := range p.lines {
		if wrongMark.MatchString(l.text) && !data.stored[l.phrase] {
			found.add(l.text, "gives a verdict the mark of another in %.160q", l.text)
		}
	}
	found = append(found, p.checkActive(data.authored)...)
	return slices.Concat(found, checkFigures(p, doc, f, data), checkValues(p, doc), checkOptions(p, doc))
}

// tables returns the tables that a block stores. A page shows those of a profile's first view.
func tables(block report.Block) (found []*report.Table) {
	all := []*report.Table{block.Table}
	if flame := block.Flame; flame != nil && len(flame.Views) > 0 {
		all = []*report.Table{flame.Views[0].Methods, flame.Calls}
	}
	for _, table := range all {
		if table != nil && len(table.Columns) > 0 {
			found = append(found, table)
		}
	}
	return found
}
