package bundle

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/exports/html"
	"github.com/perfnb/perfnb/exports/junit"
	"github.com/perfnb/perfnb/exports/markdown"
	"github.com/perfnb/perfnb/exports/xlsx"
	"github.com/perfnb/perfnb/internal/lists"
	"github.com/perfnb/perfnb/kernel/internal/call"
	"github.com/perfnb/perfnb/kernel/internal/ipynb"
	"github.com/perfnb/perfnb/kernel/internal/version"
	"github.com/perfnb/perfnb/runners/echarts"
)

// assemble makes every file of a bundle. All come from what has been scrubbed,
// so no renderer can give a private detail away.
func assemble(ctx context.Context, c Contents) (files, error) {
	c.outlines = Outlines(c.Document.Blocks())
	found := findInputs(c)
	if c.Notebook == nil && len(c.Command) > 0 {
		typed, err := c.Parse(c.Command)
		if err != nil {
			return nil, err
		}
		c.Command = typed.Without(call.Output).Words()
	}
	private := newPrivacy(c, lists.Map(found, candidate.text)...)
	doc, err := private.document(c.Document)
	if err != nil {
		return nil, err
	}
	m := &Manifest{
		Perfnb: version.Number(), Created: time.Now().UTC().Truncate(time.Second),
		OneOff: c.Notebook == nil, Effort: c.Effort, Scrubbed: !c.KeepPrivate, Params: map[string]string{}, Source: private.text(c.Source),
		Notebook: fileName(private.text(ipynb.Stem(c.NotebookName)), "notebook") + ".ipynb",
	}
	m.Command = private.words(c.Command)
	for name, value := range c.Params {
		m.Params[name] = private.text(value)
	}

	doc = withFiles(doc, m)
	var library []byte
	if slices.ContainsFunc(doc.Blocks(), func(b report.Block) bool { return b.Chart != nil || b.ECharts != nil }) {
		if library, err = echarts.Library(ctx); err != nil && ctx.Err() == nil {
			c.Say(fmt.Sprintf("The charts of %s will be interactive only online: %v", htmlFile, err))
		}
	}
	var figures map[string][]byte
	content, err := render(map[string]func(io.Writer) error{
		htmlFile:     func(w io.Writer) error { return html.Write(w, doc, html.Options{ECharts: library}) },
		markdownFile: func(w io.Writer) (err error) { figures, err = markdown.Write(w, doc); return err },
		shortFile:    func(w io.Writer) error { return markdown.Short(w, doc) },
		workbookFile: func(w io.Writer) error { return xlsx.Write(w, doc) },
		junitFile:    func(w io.Writer) error { return junit.Write(w, doc) },
		summaryFile:  func(w io.Writer) error { return writeJSON(w, summarise(doc)) },
		m.Notebook: func(w io.Writer) error {
			if c.Notebook == nil {
				return writeOneOffNotebook(w, m, doc)
			}
			return private.writeNotebook(w, c.Notebook)
		},
	})
	if err != nil {
		return nil, err
	}
	maps.Copy(content, figures)
	m.Experiments, m.Inputs = addRaw(content, doc), addInputs(content, c, private, found)
	m.Placeholders = placeholders(c, private)
	m.Repository, m.CheckoutFolder = checkout(ctx, c)
	if c.from != nil {
		was := c.from.Manifest
		m.Perfnb, m.Created, m.Repository, m.CheckoutFolder = was.Perfnb, was.Created, private.text(was.Repository), was.CheckoutFolder
	}
	if m.Bundles, err = addNested(ctx, content, c); err != nil {
		return nil, err
	}
	return content, m.seal(content)
}

// withFiles returns a copy of doc whose pages link the bundle's other files, the workbook first.
func withFiles(doc *report.Document, m *Manifest) *report.Document {
	linked := *doc
	linked.Files = slices.Concat([]string{workbookFile}, lists.Map(rawBlocks(doc), func(c rawCopy) string { return c.file }), []string{summaryFile, m.Notebook})
	return &linked
}

// render runs the writers side by side, since a large report takes each a while.
func render(writers map[string]func(io.Writer) error) (files, error) {
	names := slices.Sorted(maps.Keys(writers))
	buffers, errs := make([]bytes.Buffer, len(names)), make([]error, len(names))
	var running sync.WaitGroup
	for i, name := range names {
		running.Go(func() {
			if err := writers[name](&buffers[i]); err != nil {
				errs[i] = fmt.Errorf("%s: %w", name, err)
			}
		})
	}
	running.Wait()
	content := files{}
	for i, name := range names {
		content[name] = buffers[i].Bytes()
	}
	return content, errors.Join(errs...)
}

// WriteShort writes the form of a report that fits a pull-request comment,
// scrubbed as a bundle is.
func WriteShort(w io.Writer, c Contents) error {
	c.outlines = Outlines(c.Document.Blocks())
	doc, err := newPrivacy(c).document(c.Document)
	if err != nil {
		return err
	}
	return markdown.Short(w, doc)
}
