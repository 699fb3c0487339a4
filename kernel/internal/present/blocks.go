package present

import (
	"fmt"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/attach"
	"github.com/perfnb/perfnb/kernel/internal/bundle"
	"github.com/perfnb/perfnb/kernel/internal/cellparse"
	"github.com/perfnb/perfnb/kernel/internal/version"
)

// maxMismatches is how many a terminal is shown. --json lists them all.
const maxMismatches = 40

// Audit shows what verifying the named bundle found.
func Audit(name string, audit *bundle.Audit) []report.Block {
	found := &report.Prose{Bullets: audit.Mismatches}
	if n := len(audit.Mismatches); n == 0 {
		found.Paragraphs = []string{name + " verifies: " + describeMatches(audit)}
	} else {
		found.Paragraphs = []string{name + " does not verify:"}
		if audit.Perfnb != version.Number() {
			found.Paragraphs[0] = fmt.Sprintf("%s, written by perfnb %s, does not verify under perfnb %s:", name, audit.Perfnb, version.Number())
		}
		if n > maxMismatches {
			found.Bullets = append(found.Bullets[:maxMismatches:maxMismatches], fmt.Sprintf("and %d more, which --json lists", n-maxMismatches))
		}
	}
	blocks := []report.Block{{Prose: found}}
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
	table := &report.Table{Columns: []report.Column{
		{Title: "pid", Numeric: true}, {Title: "program"}, {Title: "folder"}, {Title: "JDK"},
		{Title: "age", Numeric: true}, {Title: "CPU", Numeric: true}, {Title: "started by"},
	}}
	for _, j := range jvms {
		entries = append(entries, entry{j.PID, j.StartedBy, j.Main, j.Args, j.Java, j.Dir, j.Age.Seconds(), j.CPU.Seconds()})
		var parent string
		if j.StartedBy != 0 {
			parent = strconv.Itoa(j.StartedBy)
		}
		table.Rows = append(table.Rows, []report.Cell{
			report.Value(float64(j.PID), strconv.Itoa(j.PID)), report.Text(fmt.Sprintf("%s %.60s", lastElement(j.Main), j.Args)),
			report.Text(lastElement(j.Dir)), report.Text(lastElement(j.Java)),
			report.Value(j.Age.Seconds(), j.Age.String()), report.Value(j.CPU.Seconds(), j.CPU.String()), report.Text(parent),
		})
	}
	block = report.Block{
		Title: "Running JVMs", Table: table,
		Caption: "Where one JVM started another, as Leiningen, Maven and Gradle do, your program is usually the second. Record it with --pid.",
	}
	if len(jvms) == 0 {
		block = report.Block{Prose: &report.Prose{Paragraphs: []string{"You have no JVM running here."}}}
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
	table := &report.Table{Columns: []report.Column{{Title: "parameter"}, {Title: "value"}}}
	if slices.ContainsFunc(params, func(p cellparse.Param) bool { return p.Note != "" }) {
		table.Columns = append(table.Columns, report.Column{Title: "note"})
	}
	for _, p := range params {
		row := []report.Cell{report.Text(p.Name), report.Text(p.Value), report.Text(p.Note)}
		table.Rows = append(table.Rows, row[:len(table.Columns)])
	}
	return report.Block{Table: table}
}
