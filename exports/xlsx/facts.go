package xlsx

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/exports/internal/content"
	"github.com/perfnb/perfnb/internal/lists"
)

func warningText(w measure.Warning) string { return w.Message + " " + w.Remedy }

func wrapped(s string) cell { return text(s).withLook(wrappedLook) }

func newHypotheses(blocks []report.Block) *sheet {
	s := &sheet{name: "Hypotheses", about: "Each hypothesis with its falsifier and its result, as reported."}
	s.header = s.addHeader("id", "experiment", "kind", "result", "statement", "falsifier", "evidence", "note")
	for _, block := range lists.Filter(blocks, func(b report.Block) bool { return b.Scorecard != nil }) {
		for _, h := range block.Scorecard.Hypotheses {
			note := h.Late
			if block.Scorecard.Exploratory {
				note = strings.TrimSpace("Exploratory. " + note)
			}
			s.addFitted(wrapped(h.ID), wrapped(block.Experiment), wrapped(h.Kind), wrapped(string(h.Result)),
				wrapped(h.Statement), wrapped(h.Falsifier), wrapped(h.Evidence), wrapped(note))
		}
	}
	if len(s.rows) == 1 {
		s.add(text(content.NoHypotheses))
		return s
	}
	is := func(result report.Result) rule {
		return rule{fmt.Sprintf(`$D2="%s"`, result), content.ResultTone(result)}
	}
	s.colour(fmt.Sprint("D2:D", len(s.rows)), is(report.Holds), is(report.Refuted), is(report.Undecided))
	return s
}

func newEnvironment(blocks []report.Block) *sheet {
	s := &sheet{name: "Environment", about: "What was compared, and on which host and toolchains."}
	s.header = s.addHeader("name", "value", "experiment", "group")
	for _, block := range lists.Filter(blocks, func(b report.Block) bool { return b.Environment != nil }) {
		for _, fact := range block.Environment.Facts {
			s.addFitted(wrapped(fact.Name), wrapped(fact.Value), wrapped(block.Experiment), wrapped(topic(block)))
		}
	}
	if len(s.rows) == 1 {
		s.add(text("This report records no environment."))
	}
	return s
}

func topic(block report.Block) string { return cmp.Or(block.Title, string(block.Section)) }

// newNotes gathers what qualifies the figures: each experiment's verdict, the
// warnings, the method, what is not claimed and how to reproduce.
func newNotes(blocks []report.Block) *sheet {
	s := &sheet{name: "Notes", about: "Each experiment's verdict, the warnings, the method and its limits."}
	s.header = s.addHeader("topic", "experiment", "note")
	for _, block := range blocks {
		about, lines := topic(block), []string(nil)
		switch {
		case block.Scorecard != nil:
			card := block.Scorecard
			about = "Verdict: " + cmp.Or(string(card.Verdict), "none")
			lines = append([]string{card.Finding}, content.Caveats(card)...)
		case block.Warnings != nil:
			about, lines = "Warning", lists.Map(block.Warnings.Items, warningText)
		case block.Prose != nil:
			lines = slices.Concat(block.Prose.Paragraphs, block.Prose.Bullets, []string{block.Prose.Markdown})
		case block.Results != nil:
			lines = []string{block.Caption}
		case block.Listing != nil && block.Section == report.SectionReproduce:
			lines = lists.Map(block.Listing.Panes, func(p report.Pane) string { return p.Text })
		}
		for _, line := range lines {
			if line != "" {
				s.addFitted(wrapped(about), wrapped(block.Experiment), wrapped(line))
			}
		}
	}
	if len(s.rows) == 1 {
		return nil
	}
	s.widths[2] = 2 * maxColumnWidth
	return s
}
