// Package content holds what every renderer says and shows in the same way.
package content

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"github.com/perfnb/perfnb/analysis/report"
)

// Line makes text safe to show on one line. Line breaks and tabs become spaces,
// and other control characters are spelt out, so that a name can neither move a
// terminal's cursor nor reverse the figures printed after it.
func Line(text string) string {
	return strings.ReplaceAll(strings.ReplaceAll(spell(text), "\n", " "), "\t", " ")
}

// Lines splits preformatted text into lines that are as safe as [Line] makes
// them, but keep their tabs.
func Lines(text string) []string { return strings.Split(spell(strings.TrimRight(text, "\r\n")), "\n") }

// spell replaces each control character but the line break and the tab by its Go escape.
func spell(text string) string {
	text = strings.ToValidUTF8(text, "\uFFFD")
	if !strings.ContainsFunc(text, isControl) {
		return text
	}
	var b strings.Builder
	for _, r := range strings.ReplaceAll(text, "\r\n", "\n") {
		if isControl(r) && r != '\n' && r != '\t' {
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

func isControl(r rune) bool {
	if r < 0x2028 {
		return unicode.IsControl(r)
	}
	// Line separators and directional overrides, directional isolates, and the
	// two characters that XML forbids.
	return r <= 0x202e || (r >= 0x2066 && r <= 0x2069) || r == 0xfffe || r == 0xffff
}

var command = regexp.MustCompile("`(?:perfnb |--|%)[^`]+`")

// Advice renders a remedy or a caption, in which one of perfnb's commands,
// flags or magics may stand between backticks.
func Advice(text string, plain, code func(string) string) string {
	var b strings.Builder
	text, done := Line(text), 0
	for _, span := range command.FindAllStringIndex(text, -1) {
		b.WriteString(plain(text[done:span[0]]) + code(text[span[0]+1:span[1]-1]))
		done = span[1]
	}
	return b.String() + plain(text[done:])
}

// Table returns the block's table, or nil if it is not one.
func Table(block report.Block) *report.Table {
	if block.Results != nil {
		return block.Results.Table()
	}
	return block.Table
}

// Fold splits a table's rows into those that a reader needs and the rest.
func Fold(table *report.Table) (lead, rest [][]report.Cell) {
	if table.Lead <= 0 || table.Lead >= len(table.Rows) {
		return table.Rows, nil
	}
	return table.Rows[:table.Lead], table.Rows[table.Lead:]
}

// Cell returns a row's cell, or an empty one if the row is too short.
func Cell(row []report.Cell, column int) report.Cell {
	if column < len(row) {
		return row[column]
	}
	return report.Cell{}
}

// Titled returns a block fit to stand outside its section, as in a notebook:
// figures without a title take the section's name.
func Titled(block report.Block) report.Block {
	if block.Title == "" && (block.Results != nil || block.Table != nil || block.Chart != nil || block.Environment != nil) {
		block.Title = string(block.Section)
	}
	return block
}

// Name returns what to call a block when it is folded.
func Name(block report.Block) string {
	switch {
	case block.Title != "":
		return block.Title
	case block.Flame != nil:
		return "Profile"
	case block.Environment != nil:
		return "Environment"
	case block.Chart != nil && block.Chart.X.Label != "":
		return "Chart of " + block.Chart.X.Label
	case block.Chart != nil:
		return "Chart"
	}
	return "Details"
}

// VerdictTone returns the colour of a verdict.
func VerdictTone(verdict report.Verdict) report.Tone {
	return map[report.Verdict]report.Tone{report.Pass: report.Good, report.Fail: report.Bad, report.Inconclusive: report.Doubtful}[verdict]
}

// ResultTone returns the colour of a hypothesis's result.
func ResultTone(result report.Result) report.Tone {
	return map[report.Result]report.Tone{report.Holds: report.Good, report.Refuted: report.Bad, report.Undecided: report.Doubtful}[result]
}

// Caveats returns the sentences that must accompany a scorecard's verdict.
func Caveats(card *report.Scorecard) []string {
	var caveats []string
	if card.Remedy != "" {
		caveats = append(caveats, card.Remedy)
	}
	if card.Exploratory {
		caveats = append(caveats, "Exploratory: this does not count towards the report's verdict.")
	}
	if card.Attempts > 1 {
		caveats = append(caveats, fmt.Sprintf("This experiment has been measured in %d separate attempts.", card.Attempts))
	}
	return caveats
}

// NoHypotheses stands in for the table of a scorecard that has none.
const NoHypotheses = "No hypothesis was stated, so this report describes what was measured and gives no verdict."

// FlameKey says how to read a flame graph.
func FlameKey(flame *report.Flame) string {
	if flame.Differential {
		return "Each box is a method, under its caller and as wide as its totals in base and head together."
	}
	return "Each box is a method, under its caller and as wide as its total."
}

// Unlink takes each flame graph's block apart for a medium that cannot link its
// parts, into the table of methods, the graph and the call tree.
func Unlink(blocks []report.Block) []report.Block {
	var parts []report.Block
	for _, block := range blocks {
		flame := block.Flame
		if flame == nil || len(flame.Views) == 0 {
			parts = append(parts, block)
			continue
		}
		part := func(title, caption string, table *report.Table) {
			b := block
			b.Title, b.Caption = title, strings.TrimSpace(caption)
			if b.Table = table; table != nil {
				b.Flame = nil
			}
			parts = append(parts, b)
		}
		view, of := flame.Views[0], ""
		if block.Title != "" {
			of = ": " + block.Title
		}
		if view.Methods != nil {
			part(block.Title, block.Caption, view.Methods)
		}
		part("Flame graph"+of, FlameKey(flame)+" "+view.Pruned, nil)
		if flame.Calls != nil {
			part("Call tree"+of, "Calls stand under their callers. Methods that only pass a call on share its row, whose figures are those of the last.", flame.Calls)
		}
	}
	return parts
}

// CodeName returns what to call a part's code when it is folded.
func CodeName(part report.Part) string {
	if part.Skipped {
		return "Code, not run"
	}
	return "Code"
}
