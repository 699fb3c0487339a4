package present

import (
	"fmt"
	"path/filepath"
	"strconv"

	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/attach"
)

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
