package xlsx

import (
	"archive/zip"
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/xuri/excelize/v2"

	"github.com/perfnb/perfnb/analysis/compare"
	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
)

var (
	slow = []float64{10.2, 10.9, 10.4, 10.1, 10.7, 10.3, 10.8, 10.5}
	fast = []float64{5.1, 5.3, 5.4, 5.0, 5.2, 5.3, 5.5, 5.1}
)

// estimate compares two arms with one value a process, paired if there is a design.
func estimate(t *testing.T, base, head []float64, design *measure.Design) compare.Estimate {
	t.Helper()
	series := func(arm string, values []float64) *measure.Series {
		s := &measure.Series{Arm: arm, Metric: measure.Metric{Name: "time", Unit: "ns/op", Primary: true, Resolution: 1e-6}}
		for i, v := range values {
			s.Processes = append(s.Processes, measure.Process{Round: i + 1, Values: []float64{v}})
		}
		return s
	}
	e, err := compare.Ratio(series("base", base), series("head", head), design)
	if err != nil {
		t.Fatal(err)
	}
	return e
}

func ratio(t *testing.T, name string, base, head []float64, design *measure.Design) report.Ratio {
	t.Helper()
	return estimate(t, base, head, design).Row(measure.ID{Name: name}, 0.05, 0.05, 1)
}

func results(rows ...report.Ratio) report.Block {
	return report.Block{Results: &report.Results{Margin: 0.05, Alpha: 0.05, Rows: rows}}
}

type workbook struct {
	*excelize.File
	t    *testing.T
	data []byte
}

func build(t *testing.T, maxRows int, blocks ...report.Block) workbook {
	t.Helper()
	var data bytes.Buffer
	if err := write(&data, report.Generate("Title", blocks), maxRows); err != nil {
		t.Fatal(err)
	}
	file, err := excelize.OpenReader(bytes.NewReader(data.Bytes()), excelize.Options{RawCellValue: true})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { file.Close() })
	return workbook{file, t, data.Bytes()}
}

func (w workbook) rows(sheet string) [][]string {
	w.t.Helper()
	rows, err := w.GetRows(sheet)
	if err != nil {
		w.t.Fatal(err)
	}
	return rows
}

func (w workbook) has(sheet, text string) bool {
	return slices.ContainsFunc(slices.Concat(w.rows(sheet)...), func(c string) bool { return strings.Contains(c, text) })
}

// result returns the value and the formula in a column of Results.
func (w workbook) result(line, col int) (value, formula string) {
	w.t.Helper()
	at := fmt.Sprint(column(col), line+1)
	value, err := w.GetCellValue(resultsSheet, at)
	formula, err2 := w.GetCellFormula(resultsSheet, at)
	if err := errors.Join(err, err2); err != nil {
		w.t.Fatal(err)
	}
	return value, formula
}

// parts returns the workbook's XML parts, having checked that each is well formed.
func (w workbook) parts() map[string]string {
	w.t.Helper()
	archive, err := zip.NewReader(bytes.NewReader(w.data), int64(len(w.data)))
	if err != nil {
		w.t.Fatal(err)
	}
	parts := map[string]string{}
	for _, file := range archive.File {
		r, err := file.Open()
		if err != nil {
			w.t.Fatal(err)
		}
		var part strings.Builder
		for decoder := xml.NewDecoder(io.TeeReader(r, &part)); err == nil; {
			_, err = decoder.Token()
		}
		if !errors.Is(err, io.EOF) {
			w.t.Errorf("%s: %v", file.Name, err)
		}
		parts[file.Name] = part.String()
	}
	return parts
}

func TestEmptyReportHasTheFiveSheets(t *testing.T) {
	got := build(t, excelize.TotalRows).GetSheetList()
	if want := []string{"Summary", "Hypotheses", "Results", "Raw", "Environment"}; !slices.Equal(got, want) {
		t.Errorf("sheets are %q, want %q", got, want)
	}
}

func TestFiguresAreFormulasUnlessMarked(t *testing.T) {
	wrong := ratio(t, "wrong", slow, fast, &measure.Design{})
	wrong.Speedup *= 1.01
	cases := []struct {
		row    report.Ratio
		status string
	}{
		{ratio(t, "sequence", slow, fast, &measure.Design{}), asReported},
		{ratio(t, "too few for an interval", slow[:4], fast[:4], &measure.Design{}), asReported},
		{ratio(t, "one round", slow[:1], fast[:1], &measure.Design{}), asReported},
		{ratio(t, "fixed", slow, fast, &measure.Design{FixedRounds: 8}), asReported},
		{ratio(t, "welch", slow, fast[:5], nil), asReported},
		{ratio(t, "one process", slow, fast[:1], nil), notLive + fromSummary},
		{ratio(t, "zeros", slow, make([]float64, 8), &measure.Design{}), notLive + hasZeros},
		{wrong, notLive + unexplained},
	}
	for _, c := range cases {
		w := build(t, excelize.TotalRows, results(c.row))
		status, _ := w.result(1, colStatus)
		value, formula := w.result(1, colSpeedup)
		if status != c.status || (formula != "") != (c.status == asReported) {
			t.Errorf("%s: status %q with formula %q, want %q", c.row.Name, status, formula, c.status)
		}
		if got, _ := strconv.ParseFloat(value, 64); math.Abs(got-knownOr(c.row.Speedup, 0)) > 1e-12 {
			t.Errorf("%s: stored speedup %q, want %v", c.row.Name, value, c.row.Speedup)
		}
	}
}

func TestStoredCriticalValuesAreThePublishedOnes(t *testing.T) {
	// The sequence's c for n = 8 is in docs/method.md, and t(7) in any table.
	for fixed, want := range map[int]float64{0: 4.2509, 8: 2.3646} {
		w := build(t, excelize.TotalRows, results(ratio(t, "x", slow, fast, &measure.Design{FixedRounds: fixed})))
		value, _ := w.result(1, colCritical)
		if got, _ := strconv.ParseFloat(value, 64); math.Abs(got-want) > 5e-5 {
			t.Errorf("with %d fixed rounds, c is %q, want %v", fixed, value, want)
		}
	}
}

func TestNamesStayText(t *testing.T) {
	for _, name := range []string{"</script><b>", "=1+1", "@SUM(A1)", "a|b", "名前", `"q" & 'a'`, "_x0041_", " 007 ", "{low}", "1e3"} {
		w := build(t, excelize.TotalRows,
			results(ratio(t, name, slow, fast, &measure.Design{})),
			report.Block{Title: "T", Table: &report.Table{Columns: []report.Column{{Title: name}}, Rows: [][]report.Cell{{report.Text(name)}}}},
			report.Block{Title: name, Chart: &report.Chart{
				X: report.Axis{Label: name}, Y: report.Axis{Categories: []string{name}},
				Layers: []report.Layer{{Name: name, Mark: report.Dots, X: []report.Number{1}, Y: []report.Number{0}}},
			}},
		)
		w.parts()
		for _, at := range [][2]string{{resultsSheet, "A2"}, {rawSheet, "A2"}, {"T", "A3"}, {"T", "A4"}, {chartDataSheet, "C2"}} {
			value, _ := w.GetCellValue(at[0], at[1])
			formula, _ := w.GetCellFormula(at[0], at[1])
			kind, _ := w.GetCellType(at[0], at[1])
			if value != name || formula != "" || kind != excelize.CellTypeInlineString {
				t.Errorf("%s holds %q (formula %q, type %d), want the text %q", at, value, formula, kind, name)
			}
		}
	}
}

func TestExcelLimitsAreRespected(t *testing.T) {
	table := func(title, text string, rows int) report.Block {
		return report.Block{Title: title, Table: &report.Table{
			Columns: []report.Column{{Title: "c"}}, Rows: slices.Repeat([][]report.Cell{{report.Text(text)}}, rows),
		}}
	}
	const maxRows = 60
	var rows []report.Ratio
	for i := range 8 {
		rows = append(rows, ratio(t, fmt.Sprint("row", i), slow, fast, &measure.Design{}))
	}
	long := strings.Repeat("😀", 20_000)
	w := build(t, maxRows, results(rows...), table("long", "\x00"+long, 1), table("tall", "x", 100), table(long, "", 1), table(long, "", 1),
		table("RAW", "", 1), table("history", "", 1), table("'a/b:[c]*?'", "", 1), table("///", "", 1))
	w.parts()

	names := map[string]bool{}
	for _, name := range w.GetSheetList() {
		if len(utf16.Encode([]rune(name))) > 31 || strings.ContainsAny(name, `:\/?*[]'`) || strings.EqualFold(name, "history") {
			t.Errorf("Excel would refuse the sheet name %q", name)
		}
		if n := len(w.rows(name)); n > maxRows {
			t.Errorf("%s has %d rows", name, n)
		}
		names[strings.ToLower(name)] = true
	}
	if len(names) != 5+8 {
		t.Errorf("sheets are %q, want one for each of 8 tables", w.GetSheetList())
	}
	if got := w.rows("long")[3][0]; len(utf16.Encode([]rune(got))) > 32767 || !strings.HasPrefix(got, `\x00😀`) || !strings.HasSuffix(got, "😀…") {
		t.Errorf("a long text has %d bytes, and starts %q", len(got), got[:12])
	}
	if !w.has("tall", "44 more rows") {
		t.Error("a cut table does not say so")
	}
	fits, _ := w.result(7, colStatus)
	over, _ := w.result(8, colStatus)
	if fits != asReported || over != notLive+tooLarge || !w.has(summarySheet, "lacks the values of 1 comparison") {
		t.Errorf("with Raw full, the last two statuses are %q and %q", fits, over)
	}
}

func TestTableNumbersAreNumbers(t *testing.T) {
	w := build(t, excelize.TotalRows, report.Block{Title: "T", Table: &report.Table{
		Columns: []report.Column{{Title: "count"}, {Title: "share"}, {Title: "ratio"}, {Title: "time"}},
		Rows: [][]report.Cell{{
			report.Count(12345), report.Value(0.1234, "12.3%"), report.Value(1.519, "1.52×"), report.Value(0.0052, "5.20 ms"),
		}},
	}})
	if got, want := w.rows("T")[3], []string{"12345", "0.1234", "1.519", "5.20 ms", "0.0052"}; !slices.Equal(got, want) {
		t.Errorf("values are %q, want %q", got, want)
	}
	shown, err := w.GetRows("T", excelize.Options{})
	for i := range shown[3] {
		shown[3][i] = strings.TrimSpace(shown[3][i])
	}
	if want := []string{"12,345", "12.3%", "1.52×", "5.20 ms", "0.005200"}; err != nil || !slices.Equal(shown[3], want) {
		t.Errorf("shown as %q (%v), want %q", shown[3], err, want)
	}
}

func TestChartsAreNativeAndCarryTheirIntervals(t *testing.T) {
	unknown := report.Unknown()
	forest := &report.Chart{
		X: report.Axis{Log: true}, Y: report.Axis{Categories: []string{"a", "b", "c"}},
		Layers: []report.Layer{{
			Mark: report.Dots, X: []report.Number{2, 1, 0}, Y: []report.Number{0, 1, 2},
			Low: []report.Number{1.5, unknown, 0}, High: []report.Number{2.25, unknown, 0},
		}},
	}
	bars := &report.Chart{
		X:      report.Axis{Categories: []string{"a", "b"}},
		Layers: []report.Layer{{Mark: report.Bars, X: []report.Number{1}, Y: []report.Number{7}}},
	}
	empty := &report.Chart{Layers: []report.Layer{{Mark: report.Line, X: []report.Number{unknown}, Y: []report.Number{1}}}}
	w := build(t, excelize.TotalRows, report.Block{Chart: forest}, report.Block{Chart: empty}, report.Block{Chart: bars})

	parts := w.parts()
	for part, wants := range map[string][]string{
		"xl/charts/chart1.xml": {"<c:scatterChart>", `<c:errDir val="x"/>`, "<c:logBase", "ChartData!$D$2:$D$3"},
		"xl/charts/chart2.xml": {"<c:barChart>", `<c:pt idx="1"><c:v>7</c:v>`},
	} {
		for _, want := range wants {
			if !strings.Contains(parts[part], want) || strings.Contains(parts[part], "NaN") {
				t.Errorf("%s lacks %s, or holds NaN", part, want)
			}
		}
	}
	if got, want := w.rows(chartDataSheet)[1][2:], []string{"a", "2", "0", "0.5", "0.25"}; !slices.Equal(got, want) {
		t.Errorf("the first point is %q, want %q", got, want)
	}
	if !w.has("Charts", "no points") {
		t.Error("the empty chart is not explained")
	}
}

func TestFailedRunShowsNoVerdict(t *testing.T) {
	doc := report.Generate("Title", []report.Block{{Scorecard: &report.Scorecard{Verdict: report.Pass, Finding: "Head is faster."}}})
	doc.Failure = "cell 3 failed: no such file"
	var data bytes.Buffer
	if err := Write(&data, doc); err != nil {
		t.Fatal(err)
	}
	file, err := excelize.OpenReader(&data)
	if err != nil {
		t.Fatal(err)
	}
	if w := (workbook{File: file, t: t}); w.has(summarySheet, "PASS") || !w.has(summarySheet, doc.Failure) {
		t.Errorf("the summary reads %q", w.rows(summarySheet))
	}
}
