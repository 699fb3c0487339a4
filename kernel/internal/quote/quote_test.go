package quote

import (
	"strings"
	"testing"

	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/exports/testdata/sample"
)

func TestProseQuotesOneRowOrSaysHowToChoose(t *testing.T) {
	shown := Shown{}
	shown.Add(
		report.Block{Experiment: "e", Scorecard: &report.Scorecard{Verdict: report.Fail, Finding: "<b>a_b</b> is slower."}},
		report.Block{Experiment: "e", Results: sample.Results(12)},
	)
	from := Source{Shown: shown, Param: func(name string) (string, bool) { return "4096", name == "size" }}
	for body, want := range map[string]string{
		`{{ speedup "e" "size=11" }} {{ change "e" "Decode size=11" }}`:  "0.500× slower",
		`{{ base "e" "size=1" }} to {{ head "e" "size=1" }}`:             "918 ns/op to 900 ns/op",
		`{{ if eq (verdict "e") "FAIL" }}no{{ end }} {{ param "size" }}`: "no 4096",
		`{{ speedups "e" "(size)=(11)" }}`:                               "0.500× (0.497 to 0.502) for size 11",
		`{{ with speedups "e" "none" }}some{{ else }}nothing{{ end }}`:   "nothing",
		`{{ beside 0.5 "e" "size=11" }} {{ beside 1 "e" "size=11" }}`:    "agrees lower",
		`{{ beside 0 "e" "size=11" }}`:                                   "line 2: 0 is no speedup",
		`{{ finding "e" }}`:                                              `\<b\>a\_b\</b\> is slower.`,
		`{{ speedup "e" }}`:                                              `line 2: e has several such rows; after its name, give one of "Decode size=0", `,
		"\n" + `{{ speedup "e" "x" }}`:                                   `line 3: e has no row "x"`,
		`{{ speedup "f" }}`:                                              `line 2: no experiment is named "f"`,
		`{{ result "e" "H1" }}`:                                          `line 2: e has no hypothesis "H1"`,
		`{{ param "n" }}`:                                                `line 2: no parameter is named "n"`,
		`{{ sped "e" }}`:                                                 `line 2: function "sped" not defined; write as in`,
		`{{ .Speedup }}`:                                                 `line 2: map has no entry`,
	} {
		got, err := Render(body, from)
		if err != nil {
			got = err.Error()
		}
		if !strings.HasPrefix(got, want) {
			t.Errorf("%s gives %s", body, got)
		}
	}
}
