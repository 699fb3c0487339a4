package html_test

import (
	stdhtml "html"
	"regexp"
	"strings"
	"testing"

	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/exports/html"
	"github.com/perfnb/perfnb/exports/testdata/sample"
)

func page(t *testing.T, doc *report.Document, library []byte) string {
	t.Helper()
	var b strings.Builder
	if err := html.Write(&b, doc, html.Options{ECharts: library}); err != nil {
		t.Fatal(err)
	}
	return b.String()
}

func fragments(t *testing.T, blocks []report.Block) string {
	t.Helper()
	var b strings.Builder
	for _, block := range blocks {
		fragment, err := html.Fragment(block)
		if err != nil {
			t.Fatal(err)
		}
		b.WriteString(fragment)
	}
	return b.String()
}

var (
	hidden = regexp.MustCompile(`(?s)<head>.*?</head>|<style>.*?</style>|<script.*?</script>`)
	tag    = regexp.MustCompile(`<[^>]*>`)
)

// visible returns the words of some HTML, separated by single spaces.
func visible(markup string) string {
	return strings.Join(strings.Fields(stdhtml.UnescapeString(tag.ReplaceAllString(hidden.ReplaceAllString(markup, ""), " "))), " ")
}

func TestPageOpensWithTitleVerdictAndFinding(t *testing.T) {
	got := visible(page(t, sample.Notebook(), nil))
	opening, _, _ := strings.Cut(got, "Contents Hypotheses Results Charts Environment It reads one byte")
	if !regexp.MustCompile(`^Performance verification report Is the new decoder faster\? .* FAIL .* twice as slow at size 39\. .* The host was busy\. .* $`).MatchString(opening) {
		t.Errorf("it opens with %.400q", opening)
	}
	for text, want := range map[string]int{"Is the new": 1, "twice as slow": 1, "Any size is no faster.": 1, "The seed was 7.": 1, "Try perfnb doctor": 1, "unshown": 0} {
		if n := strings.Count(got, text); n != want {
			t.Errorf("%q appears %d times, want %d", text, n, want)
		}
	}
}

func TestEachOfSeveralExperimentsShowsItsOwnVerdict(t *testing.T) {
	holds := []report.Score{{Result: report.Holds}}
	got := visible(page(t, report.Generate("Three", []report.Block{
		{Scorecard: &report.Scorecard{Verdict: report.Pass, Finding: "First.", Hypotheses: holds}},
		{Scorecard: &report.Scorecard{Verdict: report.Inconclusive, Finding: "Second.", Remedy: "Run longer."}},
		{Scorecard: &report.Scorecard{Verdict: report.Fail, Finding: "Third.", Exploratory: true, Hypotheses: holds}},
	}), nil))
	want := `Three \? INCONCLUSIVE Hypotheses: 1 holds Second. Run longer. .*PASS First. .*INCONCLUSIVE Second. .*FAIL Third. Exploratory`
	if !regexp.MustCompile(want).MatchString(got) {
		t.Error(got)
	}
}

func TestAFailedRunOpensWithItsError(t *testing.T) {
	doc := sample.Notebook()
	doc.Failure = "cell 3: <nil> map"
	if opening, _, _ := strings.Cut(visible(page(t, doc, nil)), doc.Failure); !strings.Contains(opening, "no verdict") || strings.Contains(opening, "FAIL") {
		t.Errorf("it opens with %.400q", opening)
	}
}

func TestMarkdownKeepsItsFormattingAndLosesItsScripts(t *testing.T) {
	got := page(t, &report.Document{Title: "T", Parts: []report.Part{{Markdown: "## 名前 & co\n\n## 名前 & co\n\n" +
		"H<sub>0</sub> <img src=x onerror=bad()> [link](javascript:bad())\n\n<script>bad()</script>\n\n<style>bad()</style>\n\n| n |\n|--:|\n| 1 |"}}}, nil)
	for _, want := range []string{`<h2 id="名前--co">`, `<h2 id="名前--co-1">`, ">名前 &amp; co</a>", "<sub>0</sub>", `<td align="right">1</td>`} {
		if !strings.Contains(got, want) {
			t.Errorf("%s is missing", want)
		}
	}
	if strings.Contains(got, "bad()") {
		t.Error("a script or a style sheet survived")
	}
}

func TestUnbalancedHTMLStaysInItsCell(t *testing.T) {
	got := page(t, &report.Document{Parts: []report.Part{{Markdown: "</div></div><table><tr><td>open"}}}, nil)
	if !strings.Contains(got, `<div class="pn-prose"><table><tbody><tr><td>open</td></tr></tbody></table></div>`) {
		t.Error(hidden.ReplaceAllString(got, ""))
	}
}

func TestLibraryIsInlinedOnceOrElseNamed(t *testing.T) {
	const remote = "https://go-echarts.github.io/go-echarts-assets/assets/echarts.min.js"
	library := []byte(`LIBRARY("</script>")`)
	if got := page(t, sample.Notebook(), library); strings.Count(got, `LIBRARY("\x3C/script>")`) != 1 || strings.Contains(got, remote) {
		t.Error("the library is not inlined, safely and once")
	}
	if got := page(t, sample.Notebook(), nil); !strings.Contains(got, `src="`+remote) || !strings.Contains(visible(got), remote) {
		t.Error("the page does not load the library and say so")
	}
	if strings.Contains(page(t, &report.Document{}, library), "LIBRARY") {
		t.Error("a page without charts has the library")
	}
}

func TestFragmentsAreReadableWithoutScriptsOrStyles(t *testing.T) {
	got := hidden.ReplaceAllString(fragments(t, sample.Notebook().Blocks()), "")
	if n := strings.Count(got, `src="data:image/svg`); n != len(sample.Charts()) || strings.Contains(got, "<svg") {
		t.Errorf("%d charts are images", n)
	}
	if text := visible(got); !strings.Contains(text, "FAIL Decode is faster") || strings.Count(text, "Decode size=") != 40 || strings.Contains(text, "unshown") {
		t.Error(text)
	}
}

func TestAGeneratedSectionDoesNotOpenWithAFoldOrRepeatItsHeading(t *testing.T) {
	detail := func(title string) report.Block {
		return report.Block{Section: report.SectionMethod, Title: title, Detail: true, Prose: &report.Prose{Paragraphs: []string{"Text."}}}
	}
	got := page(t, report.Generate("T", []report.Block{detail("Method"), detail("Seeds")}), nil)
	if strings.Count(got, "<summary>") != 1 || !strings.Contains(visible(got), "T Method Text. Seeds Text.") {
		t.Error(visible(got))
	}
}

func TestFormulasAreTypesetOrShownAsTyped(t *testing.T) {
	for markdown, want := range map[string]string{
		`$a_1 * b_2 * c<d$`:             "<msub>",
		`$$\operatorname{median} x$$`:   ">median</mo>",
		`It costs $5 or $10 a month.`:   "It costs $5 or $10 a month.",
		"`$x$` and $HOME/$USER":         "<code>$x$</code> and $HOME/$USER",
		`$\nosuch{x}$`:                  `<code>\nosuch{x}</code>`,
		`$\text{<script>a()</script>}$`: `<code>\text{&lt;script&gt;a()&lt;/script&gt;}</code>`,
		`$x<script>a()</script>$`:       "<mo>&lt;</mo>",
	} {
		got := fragments(t, []report.Block{{Prose: &report.Prose{Markdown: markdown}}})
		if !strings.Contains(got, want) || strings.Contains(got, "<script") {
			t.Errorf("%s gives %s", markdown, hidden.ReplaceAllString(got, ""))
		}
	}
}

func TestTheOpeningTellsOfAnExploratoryFailure(t *testing.T) {
	doc := report.Generate("Two", []report.Block{
		{Experiment: "main", Scorecard: &report.Scorecard{Verdict: report.Pass, Finding: "It is faster."}},
		{Experiment: "side", Scorecard: &report.Scorecard{Verdict: report.Fail, Finding: "It is larger.", Exploratory: true}},
	})
	opening, _, _ := strings.Cut(page(t, doc, nil), "</header>")
	if !regexp.MustCompile(`PASS It is faster\. .*“side” gave FAIL.* It is larger\.`).MatchString(visible(opening)) {
		t.Errorf("it opens with %q", visible(opening))
	}
}
