package html

import (
	"cmp"
	"fmt"
	"html/template"
	"regexp"
	"slices"
	"strings"

	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/exports/internal/content"
	"github.com/perfnb/perfnb/internal/lists"
)

// links leads from a page's sentences to the rows that they speak of. Its zero value links nothing.
type links struct {
	// tables numbers the tables of results, and rows holds each scorecard's.
	tables map[*report.Results]int
	rows   map[*report.Scorecard][]linkedRow
}

type linkedRow struct {
	report.Ratio
	id string
}

func newLinks(blocks []report.Block) links {
	l := links{map[*report.Results]int{}, map[*report.Scorecard][]linkedRow{}}
	for _, e := range content.Experiments(blocks) {
		for _, table := range e.Tables {
			l.tables[table] = len(l.tables) + 1
			for i, x := range table.Ordered() {
				l.rows[e.Scorecard] = append(l.rows[e.Scorecard], linkedRow{x, l.rowID(table, i)})
			}
		}
	}
	return l
}

// rowID names a table's ith row, or returns "" if nothing leads there.
func (l links) rowID(table *report.Results, i int) string {
	if l.tables[table] == 0 {
		return ""
	}
	return fmt.Sprintf("pn-row-%d-%d", l.tables[table], i+1)
}

// span is a part of a sentence that speaks of some rows.
type span struct {
	start, end int
	rows       []linkedRow
}

var (
	moreSlower = regexp.MustCompile(`×\) (and [\d,]+ more)`)
	moreWorse  = regexp.MustCompile(`is worse in ([\d,]+ more rows?)`)
	moreCited  = regexp.MustCompile(`; (and [\d,]+ more)`)
)

// finding links the text of a scorecard's finding, or one that quotes it, and marks its first sentence.
func (l links) finding(card *report.Scorecard, text string) template.HTML {
	primary := lists.Filter(l.rows[card], func(r linkedRow) bool { return r.Primary })
	worse := func(primary bool) []linkedRow {
		return lists.Filter(l.rows[card], func(r linkedRow) bool { return r.Tone() == report.Bad && r.Primary == primary && r.Members == nil })
	}
	linked := func(text string) template.HTML {
		return link(text, slices.Concat(named(text, primary), matches(text, moreSlower, worse(true)), matches(text, moreWorse, worse(false))))
	}
	text = content.Line(text)
	end := len(text)
	if stop := strings.Index(text, ". "); stop >= 0 {
		end = stop + 1
	}
	return `<span class="pn-lead">` + linked(text[:end]) + "</span>" + linked(text[end:])
}

// scoreView is a hypothesis with the ways to its rows.
type scoreView struct {
	report.Score
	Linked, AllRows template.HTML
}

func (l links) scores(card *report.Scorecard) []scoreView {
	byKey := map[report.RowResult]linkedRow{}
	for _, row := range l.rows[card] {
		byKey[content.RowKey(row.Ratio)] = row
	}
	return lists.Map(card.Hypotheses, func(h report.Score) scoreView {
		var all, deciding []linkedRow
		for _, part := range h.Rows {
			result := part.Result
			part.Result = ""
			if row, ok := byKey[part]; ok {
				if all = append(all, row); result == h.Result {
					deciding = append(deciding, row)
				}
			}
		}
		if deciding == nil {
			deciding = all
		}
		text := content.Line(h.Evidence)
		view := scoreView{Score: h, Linked: link(text, append(named(text, all), matches(text, moreCited, deciding)...))}
		if all != nil {
			view.AllRows = anchor("Show rows", all)
		}
		return view
	})
}

// named finds the rows whose labels stand before their figures.
func named(text string, rows []linkedRow) (spans []span) {
	for _, row := range rows {
		label := content.Line(row.Label())
		if !strings.Contains(text, label) {
			continue
		}
		pattern := regexp.MustCompile(`(?:^|[ (])(` + regexp.QuoteMeta(label) + `(?: on ` + regexp.QuoteMeta(content.Line(row.Head.Arm)) + `)?)(?:: | \(\d)`)
		spans = append(spans, matches(text, pattern, []linkedRow{row})...)
	}
	return spans
}

func matches(text string, pattern *regexp.Regexp, rows []linkedRow) (spans []span) {
	for _, match := range pattern.FindAllStringSubmatchIndex(text, -1) {
		if len(rows) > 0 {
			spans = append(spans, span{match[2], match[3], rows})
		}
	}
	return spans
}

// link escapes a text and makes links of its spans. Of two that overlap, the first and longer wins.
func link(text string, spans []span) template.HTML {
	slices.SortStableFunc(spans, func(a, b span) int { return cmp.Or(a.start-b.start, b.end-a.end) })
	var out template.HTML
	done := 0
	for _, s := range spans {
		if s.start >= done {
			out += template.HTML(template.HTMLEscapeString(text[done:s.start])) + anchor(text[s.start:s.end], s.rows)
			done = s.end
		}
	}
	return out + template.HTML(template.HTMLEscapeString(text[done:]))
}

// anchor leads to the first of some rows. With scripts, it shows them all and no others.
func anchor(text string, rows []linkedRow) template.HTML {
	ids := lists.Map(rows, func(r linkedRow) string { return r.id })
	return template.HTML(fmt.Sprintf(`<a href="#%s" data-rows="%s">%s</a>`, ids[0], strings.Join(ids, " "), template.HTMLEscapeString(text)))
}
