package bundle

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"

	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/textfile"
	"github.com/perfnb/perfnb/kernel/internal/ipynb"
)

// Audit is what [Verify] found.
type Audit struct {
	// Mismatches is empty if the bundle is whole and agrees with its raw data.
	Mismatches []string `json:"mismatches"`
	// Unchecked names what could be checked by its hash alone, or not at all.
	Unchecked []string `json:"unchecked"`
	// FirstRules says that some data is marked as the first release's, and so was held to its
	// looser rules. Outdated names what today's rules judge otherwise.
	FirstRules bool     `json:"first_rules"`
	Outdated   []string `json:"outdated"`
	// Files counts the hashes checked. Comparisons and Hypotheses count what was
	// worked out again.
	Files       int `json:"files"`
	Comparisons int `json:"comparisons"`
	Hypotheses  int `json:"hypotheses"`
	// Perfnb is the version that wrote the bundle.
	Perfnb string `json:"perfnb"`
	// Verdict is the one that the bundle's notebook states. Recomputed says that
	// every scorecard behind it was worked out again, and has the same verdict by today's rules.
	Verdict    *report.Verdict `json:"verdict"`
	Recomputed bool            `json:"recomputed"`

	overruled bool
}

func (a *Audit) mismatch(format string, args ...any) {
	a.Mismatches = append(a.Mismatches, fmt.Sprintf(format, args...))
}

// Verify checks a bundle's hashes, works out its estimates and verdicts again
// from the raw data, and holds the notebook, report.json, the pages and the workbook
// to them. It executes nothing. An error means that the bundle could not be checked at all.
func Verify(target string) (*Audit, error) {
	b, err := Open(target)
	if err != nil {
		return nil, err
	}
	return b.Audit, nil
}

// checkHashes returns the listed files that could be read, changed or not.
func (a *Audit) checkHashes(m *Manifest, read func(string) ([]byte, error)) files {
	content := files{}
	for _, name := range slices.Sorted(maps.Keys(m.Files)) {
		data, err := read(name)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			a.mismatch("%s is missing", name)
			continue
		case err != nil:
			a.mismatch("%s cannot be read: %v", name, textfile.WithoutPath(err))
			continue
		case hash(data) != m.Files[name]:
			a.mismatch("%s has changed: its hash is not the one in %s%s", name, manifestFile, lineEndingHint(data, m.Files[name]))
		}
		content[name] = data
		a.Files++
	}
	for _, name := range []string{htmlFile, markdownFile, shortFile, workbookFile, summaryFile, m.Notebook} {
		if _, listed := m.Files[name]; !listed {
			a.mismatch("%s does not list %s", manifestFile, cmp.Or(name, "a notebook"))
		}
	}
	return content
}

func lineEndingHint(data []byte, want string) string {
	if hash(bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))) == want {
		return " (only its line endings differ; in Git, mark the bundle -text in .gitattributes)"
	}
	return ""
}

func (b *Bundle) checkContent() error {
	a, m, content := b.Audit, b.Manifest, b.content
	var stated map[string]any
	if data, ok := content[summaryFile]; ok {
		err := decodeVersioned(summaryFile, data, summaryFormat, &stated)
		if newer := new(newerError); errors.As(err, &newer) {
			return err
		} else if err != nil {
			a.mismatch("%v", err)
		}
	}
	data, ok := content[m.Notebook]
	if !ok {
		return nil
	}
	notebook, err := ipynb.Parse(m.Notebook, data)
	if err != nil {
		a.mismatch("%v", err)
		return nil
	}
	if err := notebook.CheckSeals(); err != nil {
		a.mismatch("%s: %v", m.Notebook, err)
	}
	doc := notebook.Document()
	b.Notebook, b.Document = notebook, doc
	if failure, _ := stated["failure"].(string); failure != "" {
		// An interrupt, or a cell that never ran, leaves no error in the notebook.
		doc.Failure = failure
		a.Unchecked = append(a.Unchecked, "the run did not finish: "+failure)
	}
	shown := summarise(doc)
	a.Verdict = shown.Verdict
	if stated != nil {
		a.checkSummary(stated, shown, m.Notebook)
	}
	b.checkRecipe()
	title, _ := stated["title"].(string)
	b.checkPages(title)
	replicated, err := b.checkReplication()
	if err != nil {
		return err
	}
	return a.checkAnalysis(doc, content, m, replicated)
}

// checkSummary holds report.json to the blocks of the notebook.
func (a *Audit) checkSummary(stated map[string]any, shown *summary, notebook string) {
	want, _ := generic(shown).(map[string]any)
	// These describe the export rather than the results.
	for _, key := range []string{"format", "version", "generator", "title", "date"} {
		delete(want, key)
	}
	differences(stated, want, "", 0, func(path, got, want string) {
		a.mismatch("%s: %s is %s, but %s has %s", summaryFile, path, got, notebook, want)
	})
}
