package bundle

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/lists"
	"github.com/perfnb/perfnb/internal/scrub"
	"github.com/perfnb/perfnb/internal/spec"
	"github.com/perfnb/perfnb/kernel/internal/ipynb"
)

// allTexts returns every text that a bundle is made from. What was typed comes first,
// so that each shard gives its secrets the same names.
func allTexts(c Contents) (texts []string) {
	add := func(v any) {
		data, _ := json.Marshal(v) // Writing the bundle reports what cannot be encoded.
		texts = append(texts, scrub.Strings(data)...)
	}
	add(c.Command)
	add(c.Params)
	texts = append(texts, strings.Join(c.Command, " "), c.Source, c.NotebookName)
	add(lists.Map(c.Document.Parts, func(part report.Part) string { return part.Code }))
	add(c.Document)
	if notebook, err := ipynb.Parse("", c.Notebook); err == nil {
		add(notebook.Metadata)
		for _, cell := range notebook.Cells {
			add([]any{string(cell.Source), cell.Metadata})
			for _, output := range joinStreams(cell.Outputs) {
				texts = append(append(texts, string(output.Text), output.ErrorValue), output.Traceback...)
				for _, mimeType := range slices.Sorted(maps.Keys(output.Data)) {
					// A block is in the document, and a script is the chart library.
					if text := output.Data.Text(mimeType); output.Data[report.MIMEType] != nil || (output.Aside() && strings.Contains(text, "<script")) {
						break
					} else if strings.HasSuffix(mimeType, "json") {
						add(output.Data[mimeType])
					} else if strings.HasPrefix(mimeType, "text/") {
						texts = append(texts, text)
					}
				}
			}
		}
	}
	return texts
}

// isPublic returns a test of whether a value is a commit, an artifact's hash, or part of
// a name that a benchmark gave itself.
func isPublic(outlines []Outline, names []string, typed string) func(value string) bool {
	var hashes []string
	for _, o := range outlines {
		r := spec.Revisions(&o.Set.Set)
		if hashes = append(hashes, r.Base, r.Head); o.Set.Design != nil {
			hashes = slices.AppendSeq(hashes, maps.Values(o.Set.Design.Artifacts))
		}
	}
	return func(value string) bool {
		inName := func(name string) bool { return strings.Contains(name, value) && !strings.Contains(name, " ") }
		// A row's label joins its parameters.
		first, _, _ := strings.Cut(strings.ReplaceAll(value, ",", "/"), "/")
		return slices.ContainsFunc(hashes, func(hash string) bool { return strings.HasPrefix(hash, value) }) ||
			(!strings.Contains(typed, value) && (slices.ContainsFunc(names, inName) || slices.Contains(names, first)))
	}
}

var (
	// defaultName matches an experiment's name that was made from its commands.
	defaultName = regexp.MustCompile(`\b([a-z0-9][a-z0-9-]{0,31})(-[0-9a-f]{6})\b`)
	lowerWord   = regexp.MustCompile(`[a-z0-9]+`)
)

// aliases renames each experiment whose name holds a piece of what was scrubbed from
// the typed text, lower-cased or cut short so that no rule would know it. If a
// guessable secret was typed, a number replaces the name's hash of it.
func aliases(doc *report.Document, texts []string, typed, scrubbed string, guessable bool) map[string]string {
	renamed := map[string]string{}
	if typed == scrubbed {
		return renamed
	}
	words := func(text string) []string { return lowerWord.FindAllString(strings.ToLower(text), -1) }
	before, after := words(typed), words(scrubbed)
	startsOne := func(words []string, piece string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return strings.HasPrefix(word, piece) })
	}
	private := func(piece string) bool { return startsOne(before, piece) && !startsOne(after, piece) }
	rename := func(name []string) {
		stem, suffix := name[1], name[2]
		if slices.ContainsFunc(words(stem), private) {
			stem = "experiment"
		}
		if guessable {
			suffix = fmt.Sprintf("-%06d", len(renamed)+1)
		}
		if renamed[name[0]] == "" && (guessable || stem != name[1]) {
			renamed[name[0]] = stem + suffix
		}
	}
	for _, block := range doc.Blocks() {
		if name := defaultName.FindStringSubmatch(block.Experiment); name != nil && name[0] == block.Experiment {
			rename(name)
		}
	}
	// An experiment that failed has no blocks, but its error and its progress name it.
	for _, text := range texts {
		for _, name := range defaultName.FindAllStringSubmatch(text, -1) {
			if pieces := words(name[1]); slices.ContainsFunc(pieces, private) && !strings.Contains(typed, name[0]) && startsOne(before, pieces[0]) {
				rename(name)
			}
		}
	}
	return renamed
}

// shortHashes cuts the hashes of command lines and settings to a length at which
// they still tell most changes, but cannot confirm a guess at a password in them.
func shortHashes(outlines []Outline) map[string]string {
	short := map[string]string{}
	for _, o := range outlines {
		if o.Set.Design == nil {
			continue
		}
		for name, hash := range o.Set.Design.Artifacts {
			if (name == "settings" || strings.HasPrefix(name, "command ")) && len(hash) > 12 {
				short[hash] = hash[:2] + "…"
			}
		}
	}
	return short
}

// benchmarkNames lists the names of a report's rows, parameters, metrics and arms.
func benchmarkNames(doc *report.Document, outlines []Outline) []string {
	names := map[string]bool{}
	add := func(id measure.ID, more ...string) {
		for _, name := range append(more, id.Name) {
			names[name] = true
		}
		for name, value := range id.Params {
			names[name], names[value] = true, true
		}
	}
	compared := map[string]bool{}
	for _, block := range doc.Blocks() {
		if block.Results != nil {
			compared[block.Experiment] = true
			for _, x := range block.Results.Rows {
				add(measure.ID{Name: x.Name, Params: x.Params}, x.Metric, x.Base.Arm, x.Head.Arm)
			}
		}
	}
	for _, o := range outlines {
		// Every shard lists all the rows, and each must scrub that list alike.
		if set := o.Set; !compared[set.Name] || set.Division != nil {
			for _, row := range set.Rows {
				add(row)
			}
			for _, part := range set.Division {
				add(part.ID)
			}
			for _, arm := range set.Arms {
				names[arm.Name] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(names))
}
