// Package present turns what a command found into the blocks and the JSON that it prints.
package present

import (
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/perfnb/perfnb/analysis/assess"
	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/analysis/hosts"
	"github.com/perfnb/perfnb/internal/analysis/show"
	"github.com/perfnb/perfnb/internal/attach"
	"github.com/perfnb/perfnb/kernel/internal/bundle"
	"github.com/perfnb/perfnb/kernel/internal/call"
	"github.com/perfnb/perfnb/kernel/internal/cellparse"
	"github.com/perfnb/perfnb/kernel/internal/version"
)

// Document returns the report of one command, dated today.
func Document(title string, blocks []report.Block) *report.Document {
	doc := report.Generate(title, blocks)
	doc.Generator, doc.Date = version.Generator(), time.Now().Format(time.DateOnly)
	return doc
}

// HowToReproduce returns the last section of a command's report.
func HowToReproduce(args []string) report.Block {
	return report.Block{
		Section: report.SectionReproduce,
		Caption: "This command made the report, from files on its author's machine. On another, use `perfnb reproduce`.",
		Listing: &report.Listing{Panes: []report.Pane{{Language: "sh", Text: "perfnb " + call.Quote(args...)}}},
	}
}

// Comparison is what ab and compare print for --json.
type Comparison struct {
	Name     string            `json:"name"`
	Verdict  *report.Verdict   `json:"verdict"`
	Finding  string            `json:"finding"`
	Remedy   string            `json:"remedy,omitempty"`
	Attempts int               `json:"attempts,omitempty"`
	Margin   float64           `json:"margin"`
	Alpha    float64           `json:"alpha"`
	Arms     []measure.Arm     `json:"arms"`
	Rows     []report.Ratio    `json:"rows"`
	Geomeans []report.Ratio    `json:"geomeans"`
	Scores   []report.Score    `json:"hypotheses"`
	Omitted  []report.Omitted  `json:"omitted"`
	Warnings []measure.Warning `json:"warnings"`
	// AcrossHosts is present only if several hosts measured a row.
	AcrossHosts []hosts.Effect `json:"across_hosts,omitempty"`
	// Explanation is present only if it was asked for.
	Explanation any `json:"explanation,omitempty"`
}

// NewComparison returns the figures of an assessment.
func NewComparison(a *assess.Assessment) Comparison {
	card := a.Scorecard
	out := Comparison{
		Name: a.Set.Name, Finding: card.Finding, Remedy: card.Remedy, Attempts: card.Attempts,
		Margin: a.Results.Margin, Alpha: a.Results.Alpha, Arms: a.Set.Arms, Scores: card.Hypotheses,
		Rows: a.Results.Figures().Rows, Geomeans: append([]report.Ratio{}, a.Results.Geomeans...),
		Omitted: append([]report.Omitted{}, card.Omitted...), Warnings: append([]measure.Warning{}, a.Warnings...), AcrossHosts: a.AcrossHosts(),
	}
	if card.Verdict != "" {
		out.Verdict = &card.Verdict
	}
	return out
}

// maxMismatches is how many a terminal is shown. --json lists them all.
const maxMismatches = 40

// Audit shows what verifying the named bundle found.
func Audit(name string, audit *bundle.Audit) []report.Block {
	headline, mismatches := name+" does not verify:", audit.Mismatches
	if len(mismatches) == 0 {
		headline = name + " verifies: " + describeMatches(audit)
	} else if audit.Perfnb != version.Number() {
		headline = fmt.Sprintf("%s, written by perfnb %s, does not verify under perfnb %s:", name, audit.Perfnb, version.Number())
	}
	if more := len(mismatches) - maxMismatches; more > 0 {
		mismatches = append(slices.Clip(mismatches[:maxMismatches]), fmt.Sprintf("and %d more, which --json lists", more))
	}
	blocks := []report.Block{{Prose: &report.Prose{Paragraphs: []string{headline}, Bullets: mismatches}}}
	if audit.FirstRules {
		text := "Today's rules agree."
		if len(audit.Outdated) > 0 {
			text = "By today's rules:"
		}
		text = "Its data is marked as the first release's, so it was held to that release's looser rules. " + text
		blocks = append(blocks, report.Block{Prose: &report.Prose{Paragraphs: []string{text}, Bullets: audit.Outdated[:min(len(audit.Outdated), maxMismatches)]}})
	}
	if len(audit.Unchecked) > 0 {
		blocks = append(blocks, report.Block{Prose: &report.Prose{Paragraphs: []string{"Not checked:"}, Bullets: audit.Unchecked}})
	}
	return blocks
}

func describeMatches(audit *bundle.Audit) string {
	text := fmt.Sprintf("%d files match their hashes", audit.Files)
	if audit.Comparisons+audit.Hypotheses > 0 {
		text += fmt.Sprintf(", and the raw data gives the same results (comparisons: %d, hypotheses: %d)", audit.Comparisons, audit.Hypotheses)
	}
	switch {
	case audit.Recomputed:
		return text + fmt.Sprintf(". Its verdict is %s.", *audit.Verdict)
	case audit.Verdict != nil && len(audit.Outdated) > 0:
		return text + fmt.Sprintf(". It states the verdict %s, which today's rules do not confirm.", *audit.Verdict)
	case audit.Verdict != nil:
		return text + fmt.Sprintf(". It states the verdict %s, which could not be worked out again.", *audit.Verdict)
	}
	return text + "."
}

// JVMs returns a table of running JVMs, and the same as JSON.
func JVMs(jvms []attach.JVM) (block report.Block, json any) {
	type entry struct {
		PID       int     `json:"pid"`
		StartedBy int     `json:"started_by,omitempty"`
		Main      string  `json:"main"`
		Args      string  `json:"args,omitempty"`
		Java      string  `json:"java,omitempty"`
		Dir       string  `json:"dir,omitempty"`
		Age       float64 `json:"age_seconds"`
		CPU       float64 `json:"cpu_seconds"`
	}
	entries := []entry{}
	table := show.Table(0, "#pid", "program", "folder", "JDK", "#age", "#CPU", "started by")
	for _, j := range jvms {
		entries = append(entries, entry{j.PID, j.StartedBy, j.Main, j.Args, j.Java, j.Dir, j.Age.Seconds(), j.CPU.Seconds()})
		var parent string
		if j.StartedBy != 0 {
			parent = strconv.Itoa(j.StartedBy)
		}
		table.Add(report.Value(float64(j.PID), strconv.Itoa(j.PID)), report.Text(fmt.Sprintf("%s %.60s", lastElement(j.Main), j.Args)),
			report.Text(lastElement(j.Dir)), report.Text(lastElement(j.Java)),
			report.Value(j.Age.Seconds(), j.Age.String()), report.Value(j.CPU.Seconds(), j.CPU.String()), report.Text(parent))
	}
	block = report.Block{
		Title: "Running JVMs", Table: table,
		Caption: "Where one JVM started another, as Leiningen, Maven and Gradle do, your program is usually the second. Record it with --pid.",
	}
	if len(jvms) == 0 {
		block = report.Block{Prose: show.Paragraphs("You have no JVM running here.")}
	}
	return block, map[string]any{"jvms": entries}
}

// lastElement shortens a path to its end, and leaves "" as it is.
func lastElement(path string) string {
	if path == "" {
		return ""
	}
	return filepath.Base(path)
}

// Params returns a table of parameters, with a column of notes if any has one.
func Params(params []cellparse.Param) report.Block {
	table := show.Table(0, "parameter", "value")
	if slices.ContainsFunc(params, func(p cellparse.Param) bool { return p.Note != "" }) {
		table.Columns = append(table.Columns, report.Column{Title: "note"})
	}
	for _, p := range params {
		row := []report.Cell{report.Text(p.Name), report.Text(p.Value), report.Text(p.Note)}
		table.Add(row[:len(table.Columns)]...)
	}
	return report.Block{Title: "Parameters", Table: table}
}
