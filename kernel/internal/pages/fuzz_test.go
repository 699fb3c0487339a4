package pages

import (
	"bytes"
	"slices"
	"testing"

	"github.com/perfnb/perfnb/exports/html"
	"github.com/perfnb/perfnb/exports/junit"
	"github.com/perfnb/perfnb/exports/markdown"
	"github.com/perfnb/perfnb/exports/testdata/sample"
)

// FuzzPage reads a page in which some text has taken the place of a part, as every form of page.
// Whole pages would be too long to mutate.
func FuzzPage(f *testing.F) {
	doc := sample.Named("a")
	blocks := slices.Concat(doc.Blocks(), sample.Profile("leaf"))
	var text, cases bytes.Buffer
	figures, err := markdown.Write(&text, doc)
	if err != nil || junit.Write(&cases, doc) != nil {
		f.Fatal("the sample cannot be written")
	}
	pages := []string{text.String(), cases.String()}
	for _, block := range blocks {
		fragment, err := html.Fragment(block)
		if err != nil {
			f.Fatal(err)
		}
		pages = append(pages, fragment)
	}
	for i, page := range pages {
		f.Add(uint8(i), uint32(len(page)/2), uint16(9), `1.5× <svg><text x="1">PASS</text><path d="M1 2L3 4"/></svg>`)
	}
	f.Fuzz(func(_ *testing.T, which uint8, at uint32, length uint16, insert string) {
		i := int(which) % len(pages)
		start := int(at) % (len(pages[i]) + 1)
		page := pages[i][:start] + insert + pages[i][min(start+int(length), len(pages[i])):]
		switch i {
		case 0:
			Markdown([]byte(page), func(name string) []byte { return figures[name] }, doc)
			Short([]byte(page), doc)
		case 1:
			JUnit([]byte(page), doc)
		default:
			Fragment(page, blocks[i-2])
			Text(insert, blocks[i-2])
		}
	})
}
