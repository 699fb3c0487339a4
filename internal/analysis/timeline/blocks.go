package timeline

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/analysis/show"
	"github.com/perfnb/perfnb/internal/lists"
)

// leadRows is how many rows of a table are shown unfolded.
const leadRows = 12

// Brief returns the blocks for a terminal.
func (a *Analysis) Brief() []report.Block {
	return a.named(slices.Concat(a.Tables(), a.commands(), a.failures(), show.Warnings(report.SectionSummary, a.warnings()), []report.Block{a.card()}))
}

// Blocks returns those of a page.
func (a *Analysis) Blocks() []report.Block {
	return a.named(slices.Concat(
		[]report.Block{a.card()}, show.Warnings(report.SectionSummary, a.warnings()), a.Tables(), a.commands(), a.charts(), a.failures(),
		[]report.Block{a.commits(), a.method()}, a.setups(), []report.Block{{Raw: a.raw()}},
	))
}

// Name is the history's, which its blocks have as their experiment.
func (a *Analysis) Name() string { return a.history.Name }

func (a *Analysis) named(blocks []report.Block) []report.Block {
	for i := range blocks {
		blocks[i].Experiment = a.Name()
	}
	return blocks
}

func (a *Analysis) card() report.Block {
	section := report.SectionSummary
	if a.options.Gate {
		section = report.SectionHypotheses
	}
	return report.Block{Section: section, Scorecard: a.Scorecard}
}

// Tables returns the blocks that hold the figures.
func (a *Analysis) Tables() []report.Block {
	return slices.Concat(show.UnlessEmpty(a.ranking()), show.UnlessEmpty(a.stepTable()), show.UnlessEmpty(a.driftTable()), show.UnlessEmpty(a.shiftTable()))
}

func speedupCell(x report.Ratio) report.Cell {
	cell := report.Value(float64(x.Speedup), x.SpeedupText())
	if x.Finding != report.Changed {
		cell.Tone = x.Tone()
	}
	return cell
}

func (a *Analysis) ranking() report.Block {
	table, caption := show.Table(leadRows), "No row has a step in "+a.recentCommits()+"."
	show.AddColumn(table, "row", a.rows, func(r *analysed) report.Cell { return report.Text(r.label()) })
	show.AddColumn(table, "#now", a.rows, func(r *analysed) report.Cell { return show.Quantity(r.level(len(r.Values)-1), r.Metric.Unit) })
	if slices.ContainsFunc(a.rows, func(r *analysed) bool { return r.recent != 0 }) {
		caption = "Ranked by their speedup over " + a.recentCommits() + ". One below 1 is a slowdown."
		show.AddColumn(table, "#recent", a.rows, func(r *analysed) report.Cell {
			net := change{row: r}
			if net.Size = r.gain(r.recent); net.Size == 0 {
				return report.Cell{}
			}
			return speedupCell(net.ratio())
		})
	}
	show.AddColumn(table, "#steps", a.rows, func(r *analysed) report.Cell { return report.Count(len(r.changes)) })
	show.AddColumn(table, "#noise", a.rows, func(r *analysed) report.Cell {
		if !report.Number(r.Noise).Known() {
			return report.Cell{}
		}
		return report.Value(r.Noise, fmt.Sprintf("%.1f%%", 100*r.Noise))
	})
	show.AddColumn(table, "#points", a.rows, func(r *analysed) report.Cell { return report.Count(len(r.Values)) })
	return report.Block{Title: "Rows", Table: table, Caption: caption}
}

// changeTable starts a table of changes with their rows and sizes.
func changeTable(changes []change) *report.Table {
	table := show.Table(leadRows)
	show.AddColumn(table, "row", changes, func(c change) report.Cell { return report.Text(c.row.label()) })
	show.AddColumn(table, "#speedup", changes, func(c change) report.Cell { return speedupCell(c.ratio()) })
	show.AddColumn(table, "#95% interval", changes, func(c change) report.Cell { return report.Value(float64(c.ratio().Low), c.ratio().IntervalText()) })
	return table
}

func (a *Analysis) span(c change) report.Cell {
	return report.Text(short(a.commitAt(c.row, c.Before).ID) + ".." + short(a.commitAt(c.row, c.After).ID))
}

func (a *Analysis) commitCell(c change) report.Cell {
	text := a.commitAt(c.row, c.At).label()
	if a.isVague(c) {
		text += "?"
	}
	return report.Text(text)
}

func (a *Analysis) stepTable() report.Block {
	changes := a.changes()
	table, caption := changeTable(changes), "Newest first. The commit is the first that was measured at the new level."
	if show.AddColumn(table, "commit", changes, a.commitCell); slices.ContainsFunc(changes, a.isVague) {
		caption += " With a question mark, the cause may be another nearby."
	}
	if slices.ContainsFunc(changes, func(c change) bool { return a.commitAt(c.row, c.At).Subject != "" }) {
		show.AddColumn(table, "subject", changes, func(c change) report.Cell { return report.Text(a.commitAt(c.row, c.At).Subject) })
	}
	return report.Block{Title: "Steps", Table: table, Caption: caption}
}

func (a *Analysis) driftTable() report.Block {
	drifts := a.drifts()
	table := changeTable(drifts)
	show.AddColumn(table, "range", drifts, a.span)
	return report.Block{Title: "Drifts", Table: table, Caption: "A slope fits these better than a step. The speedup compares the later part of the range with the earlier."}
}

func (a *Analysis) shiftTable() report.Block {
	shifts := a.shifts()
	table := changeTable(shifts)
	show.AddColumn(table, "commit", shifts, a.commitCell)
	show.AddColumn(table, "what else changed", shifts, func(c change) report.Cell { return report.Text(a.otherCause(c)) })
	for _, row := range table.Rows {
		row[1].Tone = report.Doubtful
	}
	return report.Block{Title: "Changes of setup", Table: table, Caption: "The level moved together with the host, the toolchain or the benchmark, so the code is not blamed."}
}

func (a *Analysis) failures() []report.Block {
	table := show.Table(leadRows, "commit", "row", "why")
	for _, f := range slices.Backward(a.history.Failures) {
		table.Add(report.Text(a.history.Commits[f.Commit].label()), report.Text(cmp.Or(f.Row, "all")), report.Text(fmt.Sprintf("%.200s", strings.Join(strings.Fields(f.Reason), " "))))
	}
	return show.UnlessEmpty(report.Block{Title: "Not measured", Table: table})
}

func (a *Analysis) commits() report.Block {
	table := show.Table(leadRows, "#number", "commit", "date", "subject")
	for i, c := range slices.Backward(a.history.Commits) {
		table.Add(report.Count(i+1), report.Text(c.label()), report.Text(c.Date), report.Text(c.Subject))
	}
	return report.Block{Title: "Commits", Table: table, Detail: true}
}

func (a *Analysis) method() report.Block {
	text := []string{fmt.Sprintf("A step must explain its two neighbouring stretches better than noise that wanders does. Outliers are set aside first. "+
		"The threshold allows for the number of commits and of rows, so that the chance of any false step is about %s or less. "+
		"A value is only compared with others from the same host and toolchain.", report.Percent(min(alpha, rowAlpha*float64(len(a.rows)))))}
	if slices.ContainsFunc(a.history.Setups, func(s Setup) bool { return s.Reference != "" }) {
		text = append(text, "Commits were measured in rounds that paired them with a fixed reference commit. A paired value is its ratio to the reference, "+
			"times the reference's median. Where a benchmark's code and data are the reference's own, that ratio is exactly 1.")
	}
	return report.Block{Section: report.SectionMethod, Prose: show.Paragraphs(text...)}
}

func (a *Analysis) setups() (blocks []report.Block) {
	for i, s := range a.history.Setups[:min(len(a.history.Setups), maxSetups)] {
		facts := slices.Concat([]measure.Fact{{Name: "Measured with", Value: s.Subject}, {Name: "Reference", Value: short(s.Reference)}}, s.Environment)
		if facts = lists.Filter(facts, func(f measure.Fact) bool { return f.Value != "" }); len(facts) > 0 {
			blocks = append(blocks, report.Block{Section: report.SectionEnvironment, Title: setupName(i), Detail: i > 0, Environment: &report.Environment{Facts: facts}})
		}
	}
	return blocks
}

// maxSetups is how many a page describes. The raw data has them all.
const maxSetups = 50

func setupName(i int) string { return fmt.Sprint("Setup ", i+1) }
