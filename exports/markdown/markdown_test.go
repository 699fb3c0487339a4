package markdown_test

import (
	"bytes"
	"fmt"
	"html"
	"regexp"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	goldhtml "github.com/yuin/goldmark/renderer/html"

	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/exports/markdown"
	"github.com/perfnb/perfnb/exports/testdata/sample"
)

func whole(t *testing.T, doc *report.Document) (string, map[string][]byte) {
	t.Helper()
	var b strings.Builder
	figures, err := markdown.Write(&b, doc)
	if err != nil {
		t.Fatal(err)
	}
	return b.String(), figures
}

func short(t *testing.T, doc *report.Document) string {
	t.Helper()
	var b strings.Builder
	if err := markdown.Short(&b, doc); err != nil {
		t.Fatal(err)
	}
	if b.Len() > 65536 {
		t.Errorf("the short form has %d bytes", b.Len())
	}
	return b.String()
}

var tag = regexp.MustCompile(`<(/?\w+)[^>]*>|<!-- -->`)

// read renders GitHub-flavoured Markdown, and returns its tags and its text.
func read(t *testing.T, source string) (tags, text string) {
	t.Helper()
	var b bytes.Buffer
	gfm := goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(goldhtml.WithUnsafe()))
	if err := gfm.Convert([]byte(source), &b); err != nil {
		t.Fatal(err)
	}
	for _, match := range tag.FindAllStringSubmatch(b.String(), -1) {
		if match[1] != "" {
			tags += match[1] + " "
		}
	}
	return tags, html.UnescapeString(tag.ReplaceAllString(b.String(), ""))
}

func TestNamesComeOutAsTypedAndMakeNoMarkup(t *testing.T) {
	const marker = "MARKER"
	for form, write := range map[string]func(string) string{
		"whole": func(name string) string { s, _ := whole(t, sample.Named(name)); return s },
		"short": func(name string) string { return short(t, sample.Named(name)) },
	} {
		wantTags, wantText := read(t, write(marker))
		for _, name := range append([]string{"```", "---", "***", "a_", `a\`, "+", "C#", "x #"}, sample.Awkward...) {
			tags, text := read(t, write(name))
			if tags != wantTags {
				t.Errorf("%s form: %q changes the markup:\n%s", form, name, write(name))
			}
			if text != strings.ReplaceAll(wantText, marker, name) {
				t.Errorf("%s form: %q reads:\n%s", form, name, text)
			}
		}
	}
}

func TestReportOpensWithItsVerdictAndLinksItsFigures(t *testing.T) {
	got, figures := whole(t, sample.Notebook())
	if !strings.HasPrefix(got, "# Is the new decoder faster?\n\n> ❌ **FAIL:** Decode is faster at 39 sizes") {
		t.Errorf("it opens with:\n%.200s", got)
	}
	for text, want := range map[string]int{
		"Is the new": 1, "Decode is faster at": 1, "| Decode size=": 40, "<summary>15 more rows</summary>": 1,
		"<summary>Code</summary>": 1, "<summary>Seeds</summary>": 1, "! call slow": 1, "unshown": 0, "Try `perfnb doctor`.": 1,
	} {
		if n := strings.Count(got, text); n != want {
			t.Errorf("%q appears %d times, want %d", text, n, want)
		}
	}
	if len(figures) != len(sample.Charts()) {
		t.Errorf("%d figures for %d charts", len(figures), len(sample.Charts()))
	}
	for path, image := range figures {
		if !strings.Contains(got, "]("+path+")") || !bytes.HasPrefix(image, []byte("<svg")) {
			t.Errorf("%s is not linked, or is not SVG", path)
		}
	}
}

func TestAFailedRunOpensWithItsError(t *testing.T) {
	doc := sample.Notebook()
	doc.Failure = "cell 3: exit status 1"
	all, _ := whole(t, doc)
	for _, got := range []string{all, short(t, doc)} {
		if opening, _, _ := strings.Cut(got, doc.Failure); !strings.Contains(opening, "no verdict") || strings.Contains(opening, "FAIL") {
			t.Errorf("it opens with:\n%s", opening)
		}
	}
}

func TestShortFormKeepsWhatMattersAtAnySize(t *testing.T) {
	card := &report.Scorecard{Verdict: report.Fail, Finding: "One size is slower."}
	for i := range 5000 {
		card.Hypotheses = append(card.Hypotheses, report.Score{ID: fmt.Sprint("H", i), Result: report.Holds})
	}
	card.Hypotheses[4999].Result = report.Refuted
	got := short(t, report.Generate("Big", []report.Block{{Scorecard: card}, {Results: sample.Results(20000)}}))
	for _, want := range []string{"**FAIL:** One size is slower.", "H4999", "size=19999", "19,975 more rows"} {
		if !strings.Contains(got, want) {
			t.Errorf("%q is missing", want)
		}
	}
}

func TestShortFormFitsManyTablesAndHugeNames(t *testing.T) {
	var blocks []report.Block
	for range 500 {
		blocks = append(blocks, report.Block{Results: sample.Results(30)})
	}
	if got := short(t, report.Generate("Many", blocks)); !strings.Contains(got, "more tables") || !strings.Contains(got, "slower") {
		t.Errorf("it ends with %q", got[len(got)-200:])
	}
	if got := short(t, sample.Named(strings.Repeat("<名", 50000))); !strings.Contains(got, "**PASS:**") {
		t.Error("the verdict is missing")
	}
}
