package text_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rivo/uniseg"

	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/exports/testdata/sample"
	"github.com/perfnb/perfnb/exports/text"
)

func render(t *testing.T, options text.Options, blocks ...report.Block) string {
	t.Helper()
	var b strings.Builder
	if err := text.Write(&b, blocks, options); err != nil {
		t.Fatal(err)
	}
	return b.String()
}

func TestTableFitsItsWidth(t *testing.T) {
	block := report.Block{Table: &report.Table{
		Columns: []report.Column{{Title: "row"}, {Title: "time", Numeric: true}},
		Rows: [][]report.Cell{
			{report.Text("名前"), report.Text("1.5 ms")},
			{report.Text("Decode/large size=4"), report.Text("1,200.0 ms")},
		},
	}}
	for width, want := range map[int]string{
		0: `
row                        time
───────────────────  ──────────
名前                     1.5 ms
Decode/large size=4  1,200.0 ms
`,
		25: `
row                  time
─────────────  ──────────
名前               1.5 ms
Decode/large size=4
               1,200.0 ms
`,
		20: `
名前
  time: 1.5 ms
Decode/large size=4
  time: 1,200.0 ms
`,
	} {
		if diff := cmp.Diff(want[1:]+"\n", render(t, text.Options{Width: width}, block)); diff != "" {
			t.Errorf("width %d:\n%s", width, diff)
		}
	}
}

func TestNoLineIsWiderThanTheTerminal(t *testing.T) {
	results := sample.Results(3)
	results.Rows[0].Name = strings.Repeat("名前x", 40)
	results.Rows[0].Head.Arm = "./a-long-command --with=many --flags=after-it"
	blocks := append(sample.Notebook().Blocks(), report.Block{Results: results})
	for width := 30; width <= 130; width += 5 {
		for line := range strings.SplitSeq(render(t, text.Options{Width: width}, blocks...), "\n") {
			if uniseg.StringWidth(line) > width {
				t.Errorf("wider than %d: %q", width, line)
			}
		}
	}
}

func TestLongTablesFoldOnlyOnATerminalOrInAProfile(t *testing.T) {
	block := report.Block{Results: sample.Results(100)}
	terminal := render(t, text.Options{Width: 120}, block)
	if strings.Count(terminal, "Decode") != 25 || !strings.Contains(terminal, "75 more rows") || !strings.Contains(terminal, "slower") {
		t.Errorf("on a terminal:\n%s", terminal)
	}
	if n := strings.Count(render(t, text.Options{}, block), "Decode"); n != 100 {
		t.Errorf("a pipe got %d rows of 100", n)
	}
	block.Section = report.SectionProfile
	if piped := render(t, text.Options{}, block); strings.Count(piped, "Decode") != 25 || !strings.Contains(piped, "75 more rows, shown in the report.") {
		t.Errorf("a pipe got this of a profile:\n%s", piped)
	}
}

func TestChartsRawDataAndDetailAreLeftOut(t *testing.T) {
	got := render(t, text.Options{}, sample.Notebook().Blocks()...)
	for want, shown := range map[string]bool{
		"FAIL  Decode is faster": true, "H1  refuted": true, "Added after measuring.": true, "2 separate attempts": true,
		"Close other programs.": true, "> call slow": true, "Forest": false, "unshown": false, "seed": false, "\x1b": false,
	} {
		if strings.Contains(got, want) != shown {
			t.Errorf("%q shown: %v, want %v", want, !shown, shown)
		}
	}
}

func TestColourChangesNothingElse(t *testing.T) {
	blocks := sample.Notebook().Blocks()
	coloured, plain := render(t, text.Options{Width: 80, Color: true}, blocks...), render(t, text.Options{Width: 80}, blocks...)
	if coloured == plain {
		t.Error("there is no colour")
	}
	if diff := cmp.Diff(plain, regexp.MustCompile("\x1b\\[[0-9;]*m").ReplaceAllString(coloured, "")); diff != "" {
		t.Error(diff)
	}
}

func TestNamesComeOutAsTyped(t *testing.T) {
	const marker = "MARKER"
	places := strings.Count(render(t, text.Options{}, sample.Named(marker).Blocks()...), marker)
	for _, name := range sample.Awkward {
		if got := render(t, text.Options{}, sample.Named(name).Blocks()...); strings.Count(got, name) != places {
			t.Errorf("%q is not in all %d places:\n%s", name, places, got)
		}
	}
}

func TestControlCharactersAreSpeltOut(t *testing.T) {
	got := render(t, text.Options{}, sample.Named("a\x1b[2J\r\u009b\u202eb\xff").Blocks()...)
	if strings.ContainsAny(got, "\x1b\r\u009b\u202e") || !strings.Contains(got, `a\x1b[2J\r\u009b\u202eb`+"\uFFFD") {
		t.Errorf("%q", got)
	}
}
