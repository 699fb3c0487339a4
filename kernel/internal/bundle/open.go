package bundle

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/lists"
	"github.com/perfnb/perfnb/internal/scrub"
	"github.com/perfnb/perfnb/kernel/internal/call"
	"github.com/perfnb/perfnb/kernel/internal/ipynb"
)

// Bundle is a bundle that has been read into memory and checked, so that what is
// used of it is what was checked.
type Bundle struct {
	// Name is the folder or the zip.
	Name     string
	Manifest *Manifest
	Audit    *Audit
	// Notebook and its Document may be nil if [Bundle.Err] is not.
	Notebook *ipynb.Notebook
	Document *report.Document
	// Nested holds the bundles that this one was made from, by their folders.
	Nested map[string]*Bundle

	content files
}

// Open reads a folder or a zip and checks it, as [Verify] describes. An error
// means that it could not be checked at all; [Bundle.Err] says if it is whole.
func Open(target string) (*Bundle, error) {
	source, err := open(target)
	if err != nil {
		return nil, err
	}
	defer source.Close()
	b, err := load(target, source.manifest, source.manifestData, source.read, 0)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", target, err)
	}
	for _, name := range source.unlisted() {
		b.Audit.Unchecked = append(b.Audit.Unchecked, name+" is not part of the bundle")
	}
	return b, nil
}

// Err names the first mismatch, or is nil if the bundle verifies.
func (b *Bundle) Err() error {
	if found := b.Audit.Mismatches; len(found) > 0 {
		return fmt.Errorf("%s does not verify: %s; `perfnb verify` lists all that differs", b.Name, found[0])
	}
	return nil
}

// File returns one of the files that the manifest lists, or nil.
func (b *Bundle) File(name string) []byte { return b.content[name] }

// maxDepth bounds bundles within bundles. A replication of a merged bundle has 2.
const maxDepth = 4

func load(name string, m *Manifest, manifestData []byte, read func(string) ([]byte, error), depth int) (*Bundle, error) {
	if depth > maxDepth {
		return nil, fmt.Errorf("its bundles lie more than %d deep", maxDepth)
	}
	b := &Bundle{Name: name, Manifest: m, Audit: &Audit{Mismatches: []string{}, Unchecked: []string{}, Outdated: []string{}, Perfnb: m.Perfnb}}
	b.content = b.Audit.checkHashes(m, read)
	b.content[manifestFile] = manifestData
	b.Nested = map[string]*Bundle{}
	for _, folder := range slices.Compact(slices.Sorted(slices.Values(m.Bundles))) {
		if err := b.loadNested(folder, depth+1); err != nil {
			return nil, fmt.Errorf("%s: %w", folder, err)
		}
	}
	return b, b.checkContent()
}

func (b *Bundle) loadNested(folder string, depth int) error {
	data, ok := b.content[folder+"/"+manifestFile]
	if !ok {
		b.Audit.mismatch("the bundle in %s is missing", folder)
		return nil
	}
	m, err := parseManifest(data)
	if err != nil {
		return err
	}
	inner, err := load(b.Name+"/"+folder, m, data, func(name string) ([]byte, error) {
		if data, ok := b.content[folder+"/"+name]; ok {
			return data, nil
		}
		return nil, fs.ErrNotExist
	}, depth)
	if err != nil {
		return err
	}
	b.Nested[folder] = inner
	for _, text := range inner.Audit.Mismatches {
		b.Audit.mismatch("in %s: %s", folder, text)
	}
	for _, text := range inner.Audit.Unchecked {
		b.Audit.Unchecked = append(b.Audit.Unchecked, "in "+folder+": "+text)
	}
	for _, text := range inner.Audit.Outdated {
		b.Audit.Outdated = append(b.Audit.Outdated, "in "+folder+": "+text)
	}
	b.Audit.FirstRules = b.Audit.FirstRules || inner.Audit.FirstRules
	b.Audit.Comparisons += inner.Audit.Comparisons
	b.Audit.Hypotheses += inner.Audit.Hypotheses
	return nil
}

// addNested copies whole bundles into subfolders, and returns the folders' names.
func addNested(ctx context.Context, content files, c Contents) ([]string, error) {
	folders := slices.Sorted(maps.Keys(c.Nested))
	for _, folder := range folders {
		inner := c.Nested[folder]
		if !safeName(folder) || strings.HasPrefix(folder+"/", rawFolder) {
			return nil, fmt.Errorf("%q cannot be a bundle's subfolder", folder)
		}
		if !c.KeepPrivate {
			var err error
			if inner, err = inner.Scrubbed(ctx, c.Parse); err != nil {
				return nil, err
			}
		}
		for name, data := range inner.content {
			content[folder+"/"+name] = data
		}
	}
	return folders, nil
}

// Scrubbed returns the bundle as it would have been without --keep-private.
func (b *Bundle) Scrubbed(ctx context.Context, parse call.Parser) (*Bundle, error) {
	m := b.Manifest
	if m.Scrubbed {
		return b, nil
	}
	c := Contents{
		Document: b.Document, Notebook: b.content[m.Notebook], NotebookName: m.Notebook, Command: m.Command, Source: m.Source,
		Params: m.Params, Effort: m.Effort, Nested: b.Nested, Parse: parse, Say: func(string) {}, from: b,
	}
	if m.OneOff {
		c.Document, c.Notebook = report.Generate(b.Document.Title, b.Document.Blocks()), nil
		c.Document.Failure = b.Document.Failure
	}
	content, err := assemble(ctx, c)
	if err == nil {
		m, err = parseManifest(content[manifestFile])
	}
	if err != nil {
		return nil, fmt.Errorf("scrubbing %s: %w", b.Name, err)
	}
	return load(b.Name, m, content[manifestFile], func(name string) ([]byte, error) { return content[name], nil }, 0)
}

// candidates returns a bundle's inputs for scrubbing.
func (b *Bundle) candidates() []candidate {
	return lists.Map(b.Manifest.Inputs, func(input Input) candidate {
		in := candidate{Input: input, how: included, data: b.content[input.File]}
		if in.File = ""; scrub.SecretFile(in.Name) {
			in.withhold()
		} else if !in.isText() {
			in.Omitted = "it is not UTF-8 text, so private details cannot be taken out of it"
		}
		return in
	})
}
