// Package show builds the tables, cells and blocks that several analyses have in common.
package show

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/lists"
)

// Table returns an empty table that folds after lead rows, or never for 0. A title
// that starts with # heads a column of numbers.
func Table(lead int, titles ...string) *report.Table {
	return &report.Table{Lead: lead, Columns: Columns(titles...)}
}

// Columns returns the columns of a [Table].
func Columns(titles ...string) []report.Column {
	return lists.Map(titles, func(title string) (c report.Column) {
		c.Title, c.Numeric = strings.CutPrefix(title, "#")
		return c
	})
}

// AddColumn adds a column, titled as in [Table], to a table that has a row for each item or is still empty.
func AddColumn[T any](table *report.Table, title string, items []T, cell func(T) report.Cell) {
	table.Columns = append(table.Columns, Columns(title)...)
	for i, item := range items {
		if i == len(table.Rows) {
			table.Add()
		}
		table.Rows[i] = append(table.Rows[i], cell(item))
	}
}

// Quantity returns a cell that holds a measured value and shows it with its unit.
func Quantity[N ~float64](v N, unit string) report.Cell {
	return report.Value(float64(v), report.Quantity(float64(v), unit))
}

// Paragraphs returns prose of plain paragraphs.
func Paragraphs(texts ...string) *report.Prose { return &report.Prose{Paragraphs: texts} }

// Warnings returns a block of warnings, or no block if there are none.
func Warnings(section report.Section, warnings []measure.Warning) []report.Block {
	if len(warnings) == 0 {
		return nil
	}
	return []report.Block{{Section: section, Warnings: &report.Warnings{Items: warnings}}}
}

// UnlessEmpty returns a table's block, or no block if the table has no rows.
func UnlessEmpty(block report.Block) []report.Block {
	if len(block.Table.Rows) == 0 {
		return nil
	}
	return []report.Block{block}
}

// Join joins the texts that are not empty.
func Join(separator string, texts ...string) string {
	return strings.Join(lists.Filter(texts, func(text string) bool { return text != "" }), separator)
}

// Omissions returns a table of the rows that a set leaves out, those that bear on
// the verdict first, or nothing if there are none.
func Omissions(set *measure.Set) []report.Block {
	table := Table(20, "row", "why", "consequence")
	add := func(consequence string, tone report.Tone, reasons ...measure.Reason) {
		for _, row := range set.Omitted(reasons...) {
			why := row.Omission.Detail
			if output := row.Omission.Output; output != "" && !strings.Contains(output, "\n") {
				why += ": " + output
			}
			table.Add(report.Text(row.String()), report.Text(why), report.Cell{Text: consequence, Tone: tone})
		}
	}
	add("FAIL", report.Bad, measure.Failing)
	add("no PASS until it is excluded", report.Doubtful, measure.Missing)
	add("left out", "", measure.Broken, measure.Added, measure.Skipped, measure.Excluded)
	return UnlessEmpty(report.Block{Section: report.SectionResults, Title: "Not compared", Table: table})
}

// Label names a series, with its arm if the set has several.
func Label(set *measure.Set, row *measure.Row, s *measure.Series) string {
	if len(set.Arms) > 1 {
		return row.String() + " on " + s.Arm
	}
	return row.String()
}

// Series returns a row's series in the order of the set's arms. They are stored in the
// order in which the first round happened to run them.
func Series(set *measure.Set, row *measure.Row) []measure.Series {
	arms := set.ArmNames()
	return slices.SortedStableFunc(slices.Values(row.Series), func(a, b measure.Series) int { return slices.Index(arms, a.Arm) - slices.Index(arms, b.Arm) })
}

// Time writes an estimated duration as a person would say it: "under a minute",
// "about 9 minutes" or "about 3 hours".
func Time(d time.Duration) string { return roughly(d, "") }

// MoreTime is like [Time], as in "about 9 more minutes".
func MoreTime(d time.Duration) string { return roughly(d, "more ") }

func roughly(d time.Duration, more string) string {
	switch {
	case d < time.Minute:
		return "under a minute"
	case d < 2*time.Hour:
		return "about " + report.Plural(int(math.Round(d.Minutes())), more+"minute")
	}
	return "about " + report.Plural(int(math.Round(d.Hours())), more+"hour")
}

// Budget writes the value of a --budget flag that leaves an estimate some room.
func Budget(estimate time.Duration) string {
	if estimate += estimate / 4; estimate > 2*time.Hour {
		return fmt.Sprintf("%.0fh", math.Ceil(estimate.Hours()))
	}
	return fmt.Sprintf("%.0fm", max(math.Ceil(estimate.Minutes()), 1))
}

// Design names the way in which a row's rounds ran.
func Design(design report.Design) string {
	return map[report.Design]string{report.Lockstep: "lock-step", report.Processes: "whole processes"}[design]
}
