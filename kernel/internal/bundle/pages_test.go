package bundle

import (
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/analysis/verdict"
	"github.com/perfnb/perfnb/kernel/internal/pages"
)

func failing(t *testing.T) Contents {
	t.Helper()
	return contents(analyse(t, simulate("trial", inRounds(0), usual), 0.05,
		verdict.Claim("H1").All("flush").Faster(), verdict.Control("H2").All("control").Same(0.05)))
}

func TestPagesAreHeldToTheDataWhateverTheManifestSays(t *testing.T) {
	if testing.Short() {
		t.Skip("reads many pages")
	}
	offline(t)
	original := snapshot(t, fresh(t, failing(t)))
	const notebook, summary, results = "notebook.ipynb", "xl/worksheets/sheet1.xml", "xl/worksheets/sheet3.xml"
	for _, c := range []struct{ file, part, pattern, replacement string }{
		{markdownFile, "", `\*\*FAIL`, "**PASS"},
		{markdownFile, "", `\| flush .*\n`, ""},
		{markdownFile, "", `\| base \| head \|`, "| head | base |"},
		{markdownFile, "", `\z`, "\nAll in all, head is 3× faster.\n"},
		{shortFile, "", `refuted \|`, "holds |"},
		{htmlFile, "", `<b>FAIL`, "<b>PASS"},
		{htmlFile, "", `<title>FAIL`, "<title>PASS"},
		{htmlFile, "", `(<td[^>]*>)0\.[78]\d+×`, "${1}1.00×"},
		{htmlFile, "", `(?s)(<tr><td>flush)`, "<tr hidden><td>flush"},
		{htmlFile, "", `</body>`, "<script>document.title = 'x'</script></body>"},
		{htmlFile, "", `</style>`, ".pn-stamp::after{content:'PASS'}</style>"},
		{htmlFile, "", `"data":\[\[0\.\d+`, `"data":[[0.1`},
		{"figures/figure-1.svg", "", `</title><circle cx="\d+`, `</title><circle cx="400`},
		{"figures/figure-1.svg", "", `>flush<`, `>parse<`},
		{notebook, "", `<b>FAIL</b>|\\u003cb\\u003eFAIL\\u003c/b\\u003e`, "<b>PASS</b>"},
		{notebook, "", `FAIL  `, "PASS  "},
		{workbookFile, summary, `>FAIL<`, ">PASS<"},
		{workbookFile, summary, `<v>0\.[78]\d+</v>`, "<v>1</v>"},
		{workbookFile, results, `<v>slower</v>`, "<v>same</v>"},
		{workbookFile, results, `EXP\(R(\d)\)`, "EXP(-R$1)"},
		{workbookFile, "xl/worksheets/sheet4.xml", `(<c r="F2"[^>]*><v>)\d`, "${1}7"},
	} {
		t.Run(c.file+" "+c.pattern, func(t *testing.T) {
			t.Parallel()
			content := maps.Clone(original)
			if c.part == "" {
				change(t, content, c.file, c.pattern, c.replacement)
			} else {
				parts := unzip(t, content[c.file])
				change(t, parts, c.part, c.pattern, c.replacement)
				content[c.file] = zipped(t, parts)
			}
			change(t, content, manifestFile, `"perfnb": "[^"]*"`, `"perfnb": "0.0.1"`)
			reseal(t, content)
			audit, err := Verify(saved(t, content))
			if err != nil || len(audit.Mismatches) == 0 || !strings.HasPrefix(audit.Mismatches[0], strings.Replace(c.file, "figures/figure-1.svg", markdownFile, 1)) {
				t.Errorf("got %+v, %v", audit, err)
			}
		})
	}
}

// A later perfnb can verify today's bundles only if their pages are read without its exporters' help.
func TestAnExperimentsPagesAreReadBack(t *testing.T) {
	if testing.Short() {
		t.Skip("reads many pages")
	}
	offline(t)
	files := analyse(t, simulate("files", nil, manyEffects(30, 6)), 0.05)
	for _, c := range []Contents{failing(t), contents(files)} {
		b := opened(t, fresh(t, c))
		found := slices.Concat(pages.HTML(b.File(htmlFile), c.Document), pages.Markdown(b.File(markdownFile), b.File, c.Document),
			pages.Short(b.File(shortFile), c.Document), pages.Workbook(b.File(workbookFile), c.Document))
		for _, f := range found {
			t.Error(f.Text)
		}
	}
}

func TestPagesOfTheFirstFormatAreHeldToTheData(t *testing.T) {
	data, err := os.ReadFile("testdata/version-1.zip")
	if err != nil {
		t.Fatal(err)
	}
	content := files{}
	for name, data := range unzip(t, data) {
		content[name[strings.Index(name, "/")+1:]] = data
	}
	change(t, content, markdownFile, `\d(\.\d+×)`, "7$1")
	reseal(t, content)
	if audit, err := Verify(saved(t, content)); err != nil || len(audit.Mismatches) == 0 {
		t.Errorf("got %+v, %v", audit, err)
	}
}

// Pages that are made from changed blocks agree with them, so the blocks are held to the data.
func TestSentencesAndChartsAreHeldToTheData(t *testing.T) {
	offline(t)
	for want, edit := range map[string]func(report.Block){
		"says": func(b report.Block) {
			if b.Scorecard != nil {
				b.Scorecard.Finding = "head is 1.25× faster."
			}
		},
		"charts": func(b report.Block) {
			if b.Chart != nil && b.Section == report.SectionSummary {
				b.Chart.Layers[0].X[0] = 3
			}
		},
	} {
		c := failing(t)
		for _, block := range c.Document.Blocks() {
			edit(block)
		}
		audit, err := Verify(fresh(t, c))
		if err != nil || len(audit.Mismatches) != 1 || !strings.Contains(audit.Mismatches[0], want) {
			t.Errorf("got %+v, %v, want %q", audit, err, want)
		}
	}
}
