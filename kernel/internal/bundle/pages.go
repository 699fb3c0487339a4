package bundle

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/exports/html"
	"github.com/perfnb/perfnb/exports/junit"
	"github.com/perfnb/perfnb/exports/markdown"
	"github.com/perfnb/perfnb/exports/xlsx"
	"github.com/perfnb/perfnb/kernel/internal/display"
	"github.com/perfnb/perfnb/kernel/internal/ipynb"
	"github.com/perfnb/perfnb/kernel/internal/pages"
)

// maxPageFaults is how many of one page's faults are listed.
const maxPageFaults = 10

// checkPages holds the pages, the workbook and the notebook's outputs to the notebook's blocks.
func (b *Bundle) checkPages(title string) {
	doc := *withFiles(b.Document, b.Manifest)
	if b.Manifest.OneOff {
		doc.Parts = report.Generate("", doc.Blocks()).Parts
	}
	doc.Title = cmp.Or(title, doc.Title)
	checks := []struct {
		name  string
		check func(content files) []pages.Fault
		write func(w *bytes.Buffer) (files, error)
	}{
		{htmlFile, func(f files) []pages.Fault { return pages.HTML(f[htmlFile], &doc) },
			func(w *bytes.Buffer) (files, error) { return files{}, html.Write(w, &doc, html.Options{}) }},
		{markdownFile, func(f files) []pages.Fault {
			return pages.Markdown(f[markdownFile], func(name string) []byte { return f[name] }, &doc)
		}, func(w *bytes.Buffer) (files, error) { return markdown.Write(w, &doc) }},
		{shortFile, func(f files) []pages.Fault { return pages.Short(f[shortFile], &doc) },
			func(w *bytes.Buffer) (files, error) { return files{}, markdown.Short(w, &doc) }},
		{workbookFile, func(f files) []pages.Fault { return pages.Workbook(f[workbookFile], &doc) },
			func(w *bytes.Buffer) (files, error) { return files{}, xlsx.Write(w, &doc) }},
		{junitFile, func(f files) []pages.Fault { return pages.JUnit(f[junitFile], &doc) },
			func(w *bytes.Buffer) (files, error) { return files{}, junit.Write(w, &doc) }},
	}
	found := make([][]pages.Fault, len(checks))
	var running sync.WaitGroup
	for i, c := range checks {
		if _, ok := b.content[c.name]; ok {
			running.Go(func() {
				found[i] = beyondOwn(c.check(b.content), func() []pages.Fault {
					var page bytes.Buffer
					own, err := c.write(&page)
					if err != nil {
						return nil
					}
					own[c.name] = page.Bytes()
					return c.check(own)
				})
			})
		}
	}
	running.Wait()
	for i, c := range checks {
		b.Audit.addFaults(c.name, found[i])
	}
	for i, cell := range b.Notebook.Cells {
		for _, output := range cell.Outputs {
			b.Audit.addFaults(fmt.Sprintf("%s: an output of cell %d", b.Manifest.Notebook, i+1), outputFaults(output))
		}
	}
}

// beyondOwn drops the faults that this perfnb's own page of the same data has, word for
// word. They show a limit of reading pages back, and no departure from the data.
func beyondOwn(found []pages.Fault, own func() []pages.Fault) []pages.Fault {
	if len(found) == 0 {
		return found
	}
	expected := own()
	return slices.DeleteFunc(found, func(f pages.Fault) bool { return slices.Contains(expected, f) })
}

func outputFaults(output ipynb.Output) []pages.Fault {
	if output.Aside() {
		return pages.Aside(output.Data.Text("text/html"))
	}
	var block report.Block
	if json.Unmarshal(output.Data[report.MIMEType], &block) != nil {
		return nil // It is the author's own, or is reported as damaged.
	}
	check := func(output ipynb.Output) (found []pages.Fault) {
		for _, mimeType := range slices.Sorted(maps.Keys(output.Data)) {
			switch text := output.Data.Text(mimeType); mimeType {
			case report.MIMEType:
			case "text/html":
				found = append(found, pages.Fragment(text, block)...)
			case "text/plain":
				found = append(found, pages.Text(text, block)...)
			default:
				found = append(found, pages.Fault{Text: "has a form, " + mimeType + ", that perfnb does not write"})
			}
		}
		return found
	}
	return beyondOwn(check(output), func() []pages.Fault {
		own, _ := display.Block(block) // What cannot be drawn excuses nothing.
		return check(own)
	})
}

func (a *Audit) addFaults(name string, found []pages.Fault) {
	for i, f := range found {
		switch {
		case f.Doubt:
			a.Unchecked = append(a.Unchecked, name+" "+f.Text)
		case i < maxPageFaults:
			a.mismatch("%s %s", name, f.Text)
		case i == len(found)-1:
			a.mismatch("%s departs from the data in more places", name)
		}
	}
}
