package pages

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/exports/html"
	"github.com/perfnb/perfnb/exports/markdown"
	"github.com/perfnb/perfnb/exports/testdata/sample"
	"github.com/perfnb/perfnb/exports/xlsx"
	"github.com/perfnb/perfnb/kernel/internal/display"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// document has every kind of block, with names that need escaping.
func document() *report.Document {
	doc := sample.Notebook()
	named := sample.Named("a|b <i>*c*</i> `d` @e\x1b 1.5× PASS")
	doc.Parts = slices.Concat(doc.Parts, named.Parts, []report.Part{{Blocks: slices.Concat(sample.Profile("leaf"), sample.Difference("leaf"))}})
	// This many points are still thinned.
	for _, block := range doc.Blocks() {
		for i := 0; block.Chart != nil && i < len(block.Chart.Layers); i++ {
			layer := &block.Chart.Layers[i]
			layer.X = layer.X[:min(len(layer.X), 4500)]
		}
	}
	return doc
}

func noFaults(t *testing.T, name string, found []Fault) {
	t.Helper()
	for _, f := range found {
		t.Error(name, f.Text)
	}
}

// A later perfnb can verify today's bundles only if their pages are read without its help.
func TestTodaysPagesAreReadBack(t *testing.T) {
	doc := document()
	var page, text, short, book bytes.Buffer
	figures, err := markdown.Write(&text, doc)
	must(t, err)
	must(t, html.Write(&page, doc, html.Options{}))
	must(t, markdown.Short(&short, doc))
	must(t, xlsx.Write(&book, doc))
	noFaults(t, "the page", HTML(page.Bytes(), doc))
	noFaults(t, "the Markdown", Markdown(text.Bytes(), func(name string) []byte { return figures[name] }, doc))
	noFaults(t, "the short form", Short(short.Bytes(), doc))
	noFaults(t, "the workbook", Workbook(book.Bytes(), doc))
	noFaults(t, "the scripts", Aside(html.Library(nil)))
	for _, block := range doc.Blocks() {
		output, err := display.Block(block)
		must(t, err)
		noFaults(t, "a fragment", Fragment(output.Data.Text("text/html"), block))
		noFaults(t, "a text", Text(output.Data.Text("text/plain"), block))
	}
}

func TestALaterLookIsNoFault(t *testing.T) {
	doc := document()
	var page bytes.Buffer
	must(t, html.Write(&page, doc, html.Options{}))
	restyled := strings.NewReplacer("pn-verdict", "banner", "<b>", "<strong>", "</b>", "</strong>", "Evidence:", "Because", "Written by", "Made with",
		"#2f7fd0", "#123456", "more rows", "further rows", "<main>", "<main><p>Welcome to page 1.</p>").Replace(page.String())
	for _, f := range HTML([]byte(restyled), doc) {
		if !f.Doubt && !strings.Contains(f.Text, "script") {
			t.Error(f.Text)
		}
	}
}

// Each figure and each verdict is changed in turn, in every block's text and HTML.
func TestNoFigureOrVerdictCanBeChanged(t *testing.T) {
	claim := regexp.MustCompile(`\d\.\d+|\b(PASS|FAIL|INCONCLUSIVE|holds|refuted|faster|slower|same)\b`)
	opposite := map[string]string{"PASS": "FAIL", "FAIL": "PASS", "INCONCLUSIVE": "PASS", "holds": "refuted", "refuted": "holds", "faster": "slower", "slower": "same", "same": "faster"}
	tried := 0
	for _, block := range document().Blocks() {
		output, err := display.Block(block)
		must(t, err)
		for mimeType, check := range map[string]func(string, report.Block) []Fault{"text/plain": Text, "text/html": Fragment} {
			text := regexp.MustCompile(`(?s)<style>.*?</style>| data-value="[^"]*"`).ReplaceAllString(output.Data.Text(mimeType), "")
			places := claim.FindAllStringIndex(text, 12)
			if block.Chart != nil || block.Flame != nil {
				continue
			}
			for _, at := range places {
				was := text[at[0]:at[1]]
				now := opposite[was]
				if now == "" {
					now = string('1'+(was[0]-'0')%9) + was[1:]
				}
				if tried++; !slices.ContainsFunc(check(text[:at[0]]+now+text[at[1]:], block), func(f Fault) bool { return !f.Doubt }) {
					t.Errorf("%s: %s became %s in %q", mimeType, was, now, text[max(0, at[0]-60):min(len(text), at[1]+30)])
				}
			}
		}
	}
	if tried < 100 {
		t.Errorf("only %d changes were tried", tried)
	}
}

func TestDrawingsOfOtherDataAreFaults(t *testing.T) {
	for i, block := range document().Blocks() {
		other := document().Blocks()[i]
		switch {
		case block.Flame != nil:
			other.Flame.Views[0].Boxes[1].Total *= 0.8
		case block.Chart == nil || len(block.Chart.Layers) == 0 || len(block.Chart.Layers[0].X) == 0:
			continue
		default:
			values := other.Chart.Layers[0].Y
			if len(block.Chart.Y.Categories) > 0 {
				values = other.Chart.Layers[0].X
			}
			for j := range values {
				values[j] *= 1.3
			}
		}
		fragment, err := html.Fragment(other)
		must(t, err)
		if found := Fragment(fragment, block); len(found) != 2 {
			t.Errorf("%q gives %v, want a fault in each form", block.Title, len(found))
		}
	}
}
