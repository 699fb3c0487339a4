package bundle

import (
	"bytes"
	"encoding/json"
	"strings"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/analysis/raw"
)

const rawFolder = "raw/"

// rawCopy is a Raw block as a file.
type rawCopy struct {
	file, format string
	data         []byte
}

// rawBlocks names a file for each distinct Raw block of a report. The names are
// part of the format: [Verify] finds the files by them.
func rawBlocks(doc *report.Document) []rawCopy {
	var copies []rawCopy
	named, seen := files{}, map[string]bool{}
	for _, block := range doc.Blocks() {
		if block.Raw == nil {
			continue
		}
		// A notebook indents its outputs.
		var data bytes.Buffer
		if json.Compact(&data, block.Raw.Data) != nil {
			data.WriteString("null")
		}
		data.WriteByte('\n')
		if sum := hash(data.Bytes()); !seen[sum] {
			seen[sum] = true
			file := named.add(rawFolder+fileName(strings.TrimSuffix(block.Raw.Name, ".json"), "data")+".json", nil)
			copies = append(copies, rawCopy{file, block.Raw.Format, data.Bytes()})
		}
	}
	return copies
}

// Outline is an experiment's raw data without its numbers, which are slow to decode.
type Outline struct {
	Title         string
	Hypotheses    []string
	Margin, Alpha float64
	Exploratory   bool
	Set           *struct {
		measure.Set
		Rows []measure.ID `json:"rows"`
	}
}

// readOutline leaves Set nil for raw data that holds no set of measurements.
func readOutline(data []byte) (o Outline) {
	if json.Unmarshal(data, &o) != nil {
		return Outline{}
	}
	return o
}

// Outlines returns those of the measurements among some blocks.
func Outlines(blocks []report.Block) (found []Outline) {
	for _, block := range blocks {
		if block.Raw != nil && block.Raw.Format == raw.Format {
			if o := readOutline(block.Raw.Data); o.Set != nil {
				found = append(found, o)
			}
		}
	}
	return found
}

// storedValues returns the values of some experiments.
func storedValues(outlines []Outline) (values []json.RawMessage) {
	for _, o := range outlines {
		if o.Set.Design != nil {
			values = append(values, o.Set.Design.Experiment)
		}
	}
	return values
}

// addRaw adds a report's raw data to a bundle, and describes its experiments.
func addRaw(content files, doc *report.Document) []Experiment {
	var experiments []Experiment
	for _, c := range rawBlocks(doc) {
		content[c.file] = c.data
		if set := readOutline(c.data).Set; set != nil {
			experiments = append(experiments, Experiment{
				Name: set.Name, Raw: c.file, Source: set.Source, Arms: set.Arms, Design: set.Design,
				Subject: set.Subject, Environment: set.Environment,
			})
		}
	}
	return experiments
}
