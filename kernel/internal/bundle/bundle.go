// Package bundle writes and verifies report bundles: a folder or a zip that
// holds a report in every format, the notebook and the raw data behind it, and
// a manifest of hashes. docs/formats.md describes the layout.
package bundle

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"path"
	"path/filepath"
	"strings"
	"unicode"

	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/kernel/internal/call"
)

// The files that every bundle has.
const (
	htmlFile     = "report.html"
	markdownFile = "report.md"
	shortFile    = "report-short.md"
	workbookFile = "report.xlsx"
	summaryFile  = "report.json"
	manifestFile = "manifest.json"
	// junitFile is not in the first release's bundles.
	junitFile = "junit.xml"
)

// Contents is what a bundle is made from.
type Contents struct {
	Document *report.Document
	// Notebook is the executed notebook that Document came from. When it is nil
	// the bundle gets one that holds Command as a magic, with Document's blocks.
	Notebook []byte
	// NotebookName is the notebook's name or path. It may be empty.
	NotebookName string
	// Command is the command line as typed, without the program's name, and Source
	// the body of its cell. Parse reads that and the notebook's magics.
	Command []string
	Source  string
	Parse   call.Parser
	// Params and Effort are those that the run used.
	Params map[string]string
	Effort string
	// Dir is the folder that relative names in Command and in the notebook start
	// from. Empty means the current one.
	Dir string
	// Include names the files, folders and patterns to copy, from the current folder.
	Include []string
	// Original is set in a rerun. Its inputs are listed, and the reader's data is not
	// copied, whatever the code includes.
	Original *Manifest
	// Nested maps subfolders to the bundles that this one was made from, which are
	// copied whole.
	Nested map[string]*Bundle
	// KeepPrivate leaves in the host name, the user name, home paths, credentials
	// and environment values.
	KeepPrivate bool
	// Lacks tells of what the notebook shows and the report cannot.
	Lacks []string
	// Say, if not nil, tells the user of anything that the bundle lacks.
	Say func(message string)

	// from is the bundle that is being scrubbed, if any.
	from *Bundle
	// outlines holds those of Document, decoded once.
	outlines []Outline
}

// files maps slash-separated names within a bundle to their contents.
type files map[string][]byte

// Write writes a bundle to a folder, or to a zip if the name ends in ".zip". It
// replaces an earlier bundle only once the new one is whole, and nothing else: a
// file that someone has edited or added is kept, under another name if need be.
func Write(ctx context.Context, target string, c Contents) error {
	if _, err := checkTarget(target); err != nil {
		return err
	}
	if c.Say == nil {
		c.Say = func(string) {}
	}
	for _, message := range c.Lacks {
		c.Say(message)
	}
	content, err := assemble(ctx, c)
	if err != nil {
		return fmt.Errorf("making the report for %s: %w", target, err)
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	if isZip(target) {
		err = saveZip(target, content, c.Say)
	} else {
		err = saveFolder(target, content, c.Say)
	}
	if err != nil {
		return fmt.Errorf("writing %s: %w", target, err)
	}
	return nil
}

// Page tells a person what to open in the bundle written to target.
func Page(target string) string {
	if isZip(target) {
		return htmlFile + " in " + target
	}
	return filepath.Join(target, htmlFile)
}

func isZip(target string) bool { return strings.EqualFold(filepath.Ext(target), ".zip") }

func writeJSON(w io.Writer, v any) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", " ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(v)
}

// fileName makes a user's name safe as a file's name on any system.
func fileName(name, fallback string) string {
	const longest = 60 // characters of up to 4 bytes, within the usual limit of 255
	words := strings.FieldsFunc(name, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("._", r)
	})
	safe := []rune(strings.Join(words, "-"))
	return cmp.Or(strings.Trim(string(safe[max(0, len(safe)-longest):]), ".-"), fallback)
}

// add stores data under a name, numbered if another file has that name, and
// returns the name used. Case is ignored, as macOS and Windows ignore it.
func (f files) add(name string, data []byte) string {
	extension := path.Ext(name)
	stem := strings.TrimSuffix(name, extension)
	taken := map[string]bool{}
	for other := range f {
		taken[strings.ToLower(other)] = true
	}
	for n := 2; taken[strings.ToLower(name)]; n++ {
		name = fmt.Sprintf("%s-%d%s", stem, n, extension)
	}
	f[name] = data
	return name
}
