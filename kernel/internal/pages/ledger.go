package pages

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/lists"
)

// ledger is what the data gives a page to say.
type ledger struct {
	form
	// stored holds the texts that a page may quote, and starts lists them by their first words.
	stored map[phrase]bool
	starts map[string][]phrase
	// needed holds those that it must quote.
	needed []phrase
	// groups holds the entries of each block, which a page shows block by block.
	groups [][]*entry
	// entries holds them by the phrase with which their lines start.
	entries map[phrase][]*entry
	longest int
	// authored holds the scripts, styles and images of an author's prose.
	authored []string
	// verdict opens the report, and finding is the start of the sentence after it.
	verdict report.Verdict
	finding phrase
}

// entry is a comparison, a table's row, a hypothesis or a verdict.
type entry struct {
	name string
	// shows reports whether the rest of a line, with the next line, is this entry.
	shows    func(rest, next phrase) bool
	optional bool
	// at lists the lines that show it.
	at []int
}

func newLedger(doc *report.Document, f form) *ledger {
	l := &ledger{form: f, stored: map[phrase]bool{}, starts: map[string][]phrase{}, entries: map[phrase][]*entry{}}
	l.allow(say("Apache License 2.0"))
	if f.opening {
		l.addOpening(doc)
	}
	for _, part := range doc.PartsAsShown() {
		l.addMarkdown(part.Markdown, f.prose && !part.HideSource)
		l.addLines(part.Code, f.prose && !part.HideSource)
		for _, image := range part.Images {
			l.authored = append(l.authored, imageMark(image))
		}
		for _, block := range part.Blocks {
			l.addBlock(block, part.Shows(block))
		}
	}
	return l
}

func (l *ledger) allow(p phrase) {
	if first, _, _ := strings.Cut(string(p[1:]), " "); !l.stored[p] && first != "" {
		l.stored[p], l.starts[first] = true, append(l.starts[first], p)
	}
}

func (l *ledger) quote(needed bool, texts ...string) {
	for _, text := range texts {
		p := say(text)
		if l.allow(p); needed {
			l.needed = append(l.needed, p)
		}
	}
}

func (l *ledger) addLines(text string, needed bool) { l.quote(needed, strings.Split(text, "\n")...) }

func (l *ledger) addMarkdown(text string, needed bool) {
	if text == "" {
		return
	}
	p := readMarkdown(text, nil)
	l.authored = slices.Concat(l.authored, p.scripts, p.styles, lists.Map(p.drawings, markup))
	l.quote(needed, lists.Map(p.lines, func(x line) string { return x.text })...)
	l.addLines(text, false)
}

// clipped is the most characters of a finding or an error that a brief page shows.
const clipped = 1000

// clippedDetail is the most characters of an arm's description that an opening shows.
const clippedDetail = 200

func (l *ledger) addOpening(doc *report.Document) {
	clip := func(text string) string {
		if l.brief {
			return fmt.Sprintf("%.*s", clipped, text)
		}
		return text
	}
	l.quote(false, doc.Title, clip(doc.Title), doc.Generator)
	l.addLines(clip(doc.Failure), true)
	var finding string
	l.verdict, finding = doc.Verdict()
	l.quote(false, clip(finding))
	counts := map[report.Result]int{}
	l.quote(false, doc.Files...)
	for _, block := range doc.Blocks() {
		l.quote(false, "In "+block.Experiment)
		if card := block.Scorecard; card != nil && card.Exploratory {
			l.quote(false, cmp.Or(block.Title, block.Experiment)+" gave "+string(card.Verdict))
		} else if card != nil && doc.Failure == "" {
			// The opening may say more, such as which experiment it speaks of.
			if l.finding == "" && card.Finding != "" && card.Verdict == l.verdict && strings.HasSuffix(finding, card.Finding) {
				l.finding = say(fmt.Sprintf("%.*s", clipped/2, card.Finding))
				l.finding = l.finding[:max(1, strings.LastIndex(strings.TrimSuffix(string(l.finding), " "), " ")+1)]
			}
			for _, h := range card.Hypotheses {
				counts[h.Result]++
			}
		}
	}
	tally := "Hypotheses"
	for _, result := range []report.Result{report.Holds, report.Refuted, report.Undecided} {
		if n := counts[result]; n > 0 {
			tally += " " + report.Count(n).Text + " " + string(result)
		}
	}
	l.quote(false, tally, strings.Replace(tally, "holds", "hold", 1))
}

func (l *ledger) addBlock(block report.Block, kept bool) {
	shown := kept && (l.detail || !block.Detail) && (!l.brief || block.Scorecard != nil || block.Results != nil || (block.Table != nil && !block.Recap) || block.Warnings != nil)
	l.groups = append(l.groups, nil)
	add := func(start phrase, e *entry) {
		e.optional = e.optional || !shown
		l.entries[start], l.longest = append(l.entries[start], e), max(l.longest, len(start))
		l.groups[len(l.groups)-1] = append(l.groups[len(l.groups)-1], e)
	}
	addRow := func(texts ...string) {
		if row := say(texts...); row != " " {
			add(row, &entry{name: fmt.Sprintf("the row %.160q", row[1:len(row)-1]), shows: func(rest, _ phrase) bool { return rest == " " }})
		}
	}
	l.quote(false, block.Title)
	l.quote(shown && (block.Chart == nil || l.figures) && block.Flame == nil, block.Caption)
	for _, table := range tables(block) {
		addRow(lists.Map(table.Columns, func(c report.Column) string { return c.Title })...)
		for _, row := range table.Rows {
			addRow(lists.Map(row[:min(len(row), len(table.Columns))], func(c report.Cell) string { return c.Text })...)
		}
	}
	switch {
	case block.Results != nil:
		add(say("row"), headerEntry(block.Results))
		for _, x := range slices.Concat(block.Results.Rows, block.Results.Geomeans) {
			add(say(x.Label()), ratioEntry(x))
			l.quote(false, "Compared "+x.Head.Arm, "against "+x.Base.Arm)
		}
	case block.Scorecard != nil:
		card := block.Scorecard
		l.quote(false, card.Finding, card.Remedy, fmt.Sprintf("%.*s", clipped, card.Remedy))
		if card.Attempts > 1 { // a reader must be told of retries
			l.quote(shown && !l.brief, fmt.Sprintf("measured in %d separate attempts", card.Attempts))
		}
		// The opening stands for a report's only scorecard.
		opens := l.opening && card.Verdict == l.verdict && !card.Exploratory && say(card.Finding).has(l.finding)
		if start := say(string(card.Verdict), card.Finding); start != " " {
			add(start, &entry{name: fmt.Sprintf("the verdict %.160q", start[1:len(start)-1]), optional: opens, shows: func(rest, _ phrase) bool { return rest == " " }})
		}
		for _, h := range card.Hypotheses {
			l.quote(false, h.Evidence, h.Late)
			add(say(h.ID), scoreEntry(h))
		}
	case block.Environment != nil:
		for _, fact := range block.Environment.Facts {
			if addRow(fact.Name, fact.Value); block.Section == report.SectionSubject {
				l.quote(false, fmt.Sprintf("%s %.*s", fact.Name, clippedDetail, fact.Value))
			}
		}
	case block.Warnings != nil:
		for _, w := range block.Warnings.Items {
			l.quote(shown && (!l.brief || max(len(w.Message), len(w.Remedy)) <= clipped), w.Message, w.Remedy)
		}
	case block.Prose != nil:
		l.quote(shown, slices.Concat(block.Prose.Paragraphs, block.Prose.Bullets)...)
		l.addMarkdown(block.Prose.Markdown, shown && !l.plain)
	case block.Listing != nil:
		for _, pane := range block.Listing.Panes {
			l.quote(false, pane.Title)
			l.addLines(pane.Text, shown)
		}
	case block.Chart != nil:
		l.quote(false, block.Chart.X.Label)
	case block.Flame != nil:
		for _, view := range block.Flame.Views {
			l.quote(false, view.Pruned)
		}
	}
}
