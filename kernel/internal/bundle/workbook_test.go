package bundle

import (
	"archive/zip"
	"bytes"
	"cmp"
	"fmt"
	"io"
	"math"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/testenv"
)

// everyEstimator returns a sequential, a fixed and two unpaired experiments, less
// the values that drop picks.
func everyEstimator(t *testing.T, margin float64, drop func(set, row, arm string, process int) bool) Contents {
	t.Helper()
	sets := []*measure.Set{
		simulate("sequential", inRounds(0), append(slices.Clone(usual), effect{"=1+1", 1.5, 6})),
		simulate("fixed", inRounds(8), []effect{{"名前", 1.2, 8}, {"a|b", 1, 8}}),
		simulate("files", nil, []effect{{"</script><b>", 1.03, 9}, {"scan", 0.5, 4}}),
	}
	// These are the iterations of one process a side, as `go test -count` gives.
	single := simulate("single", nil, []effect{{"scan", 0.7, 5}, {"sum", 1, 7}})
	for _, set := range append(sets, single) {
		for _, row := range set.Rows {
			for i := range row.Series {
				s := &row.Series[i]
				for p := len(s.Processes); p > 0 && drop != nil; p-- {
					if drop(set.Name, row.Name, s.Arm, p) {
						s.Processes = slices.Delete(s.Processes, p-1, p)
					}
				}
			}
		}
	}
	for _, row := range single.Rows {
		for i, s := range row.Series {
			var values []float64
			for _, p := range s.Processes {
				values = append(values, p.Values...)
			}
			row.Series[i].Processes = []measure.Process{{Values: values}}
		}
	}
	return contents(analyse(t, sets[0], margin), analyse(t, sets[1], margin), analyse(t, sets[2], margin), analyse(t, single, margin))
}

var storedResult = regexp.MustCompile(`(</f>)<v[^>]*>[^<]*</v>`)

// withoutStoredResults removes the result of every formula, so that whatever an
// application then shows is of its own working.
func withoutStoredResults(t *testing.T, workbook []byte) []byte {
	t.Helper()
	var out bytes.Buffer
	zw := zip.NewWriter(&out)
	for name, part := range unzip(t, workbook) {
		w, err := zw.Create(name)
		if err == nil {
			_, err = w.Write(storedResult.ReplaceAll(part, []byte("$1")))
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if err := zw.Close(); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func unzip(t *testing.T, data []byte) files {
	t.Helper()
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		t.Fatal(err)
	}
	parts := files{}
	for _, file := range archive.File {
		r, err := file.Open()
		if err == nil {
			parts[file.Name], err = io.ReadAll(r)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return parts
}

func openWorkbook(t *testing.T, data []byte) *excelize.File {
	t.Helper()
	file, err := excelize.OpenReader(bytes.NewReader(data), excelize.Options{RawCellValue: true})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { file.Close() })
	return file
}

func sheetRows(t *testing.T, file *excelize.File, sheet string) [][]string {
	t.Helper()
	rows, err := file.GetRows(sheet)
	if err != nil {
		t.Fatal(err)
	}
	return rows
}

// edited returns a workbook in which a column is set on each row that starts as given.
func edited(t *testing.T, workbook []byte, edits ...cellEdit) []byte {
	t.Helper()
	file := openWorkbook(t, workbook)
	for _, edit := range edits {
		rows, done := sheetRows(t, file, edit.sheet), 0
		for i, row := range rows {
			if len(row) >= len(edit.row) && slices.Equal(row[:len(edit.row)], edit.row) && (done == 0 || edit.sheet != "Raw") {
				if err := file.SetCellValue(edit.sheet, fmt.Sprint(edit.column, i+1), edit.value); err != nil {
					t.Fatal(err)
				}
				done++
			}
		}
		if done == 0 {
			t.Fatalf("%s has no row %q", edit.sheet, edit.row)
		}
	}
	data, err := file.WriteToBuffer()
	if err != nil {
		t.Fatal(err)
	}
	return data.Bytes()
}

type cellEdit struct {
	sheet  string
	row    []string
	column string
	value  any
}

// recalculate has LibreOffice work out every formula of some workbooks.
func recalculate(t *testing.T, soffice string, workbooks files) map[string]*excelize.File {
	t.Helper()
	dir := t.TempDir()
	args := []string{"-env:UserInstallation=file://" + dir + "/profile", "--headless", "--convert-to", "xlsx", "--outdir", dir + "/out"}
	for name, data := range workbooks {
		args = append(args, filepath.Join(dir, name+".xlsx"))
		put(t, args[len(args)-1], withoutStoredResults(t, data))
	}
	if output, err := exec.CommandContext(t.Context(), soffice, args...).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	worked := map[string]*excelize.File{}
	for name := range workbooks {
		worked[name] = openWorkbook(t, read(t, dir, "out", name+".xlsx"))
	}
	return worked
}

// resultLines returns the Results sheet's lines by experiment, row and metric.
func resultLines(t *testing.T, file *excelize.File) map[[3]string]map[string]string {
	t.Helper()
	rows, lines := sheetRows(t, file, "Results"), map[[3]string]map[string]string{}
	for _, row := range rows[1:] {
		line := map[string]string{}
		for i, value := range row {
			line[rows[0][i]] = value
		}
		lines[[3]string{line["experiment"], line["row"], line["metric"]}] = line
	}
	return lines
}

func agrees(text string, want report.Number) bool {
	got, err := strconv.ParseFloat(text, 64)
	if !want.Known() {
		return text == ""
	}
	return err == nil && math.Abs(got-float64(want)) <= 1e-9*math.Abs(float64(want))
}

// checkResults holds a workbook to the rows of a report.json that pick accepts.
func checkResults(t *testing.T, file *excelize.File, want *summary, pick func(row) bool) {
	t.Helper()
	lines := resultLines(t, file)
	for _, x := range slices.Concat(want.Rows, want.Geomeans) {
		if !pick(x) {
			continue
		}
		line := lines[[3]string{x.Experiment, x.Label(), x.Metric}]
		for title, n := range map[string]report.Number{"base": x.Base.Mean, "head": x.Head.Mean, "speedup": x.Speedup, "low": x.Low, "high": x.High} {
			if !agrees(line[title], n) {
				t.Errorf("%s %s %s: %s is %q, want %v", x.Experiment, x.Label(), x.Metric, title, line[title], n)
			}
		}
		if line["finding"] != string(x.Finding) {
			t.Errorf("%s %s %s: the finding is %q, want %s", x.Experiment, x.Label(), x.Metric, line["finding"], x.Finding)
		}
	}
}

func checkState(t *testing.T, file *excelize.File, want string) {
	t.Helper()
	cells := slices.Concat(sheetRows(t, file, "Summary")...)
	if !slices.ContainsFunc(cells, func(c string) bool { return strings.Contains(c, want) }) {
		t.Errorf("the summary does not say %q: %q", want, cells[:8])
	}
}

func TestLibreOfficeRecalculatesTheWorkbook(t *testing.T) {
	soffice := testenv.Need(t, "soffice")
	dir := fresh(t, everyEstimator(t, 0.05, nil))
	workbook, published := read(t, dir, workbookFile), decode[*summary](t, read(t, dir, summaryFile))
	setting := func(experiment, column string, value any) cellEdit {
		return cellEdit{"Summary", []string{experiment, "0.05"}, column, value}
	}
	worked := recalculate(t, soffice, files{
		"untouched": workbook,
		"margin": edited(t, workbook,
			setting("sequential", "B", 0.01), setting("fixed", "B", 0.01), setting("files", "B", 0.01), setting("single", "B", 0.01)),
		"round": edited(t, workbook, setting("sequential", "D", 3)),
		"keep": edited(t, workbook,
			cellEdit{"Raw", []string{"parse", "time", "sequential"}, "I", 0}, cellEdit{"Raw", []string{"scan", "time", "files"}, "I", 0},
			cellEdit{"Raw", []string{"scan", "time", "single"}, "I", 0}),
		"sorted": edited(t, workbook, cellEdit{"Raw", []string{"parse"}, "M", 3}),
	})
	all := func(row) bool { return true }

	t.Run("as reported", func(t *testing.T) {
		checkResults(t, worked["untouched"], published, all)
		checkState(t, worked["untouched"], "All figures are as in the report.")
		live := map[string]bool{}
		for key, line := range resultLines(t, worked["untouched"]) {
			if (line["status"] == "as reported") == (line["metric"] == "B/op") {
				t.Errorf("%s has the status %q", key, line["status"])
			}
			live[line["estimator"]] = true
		}
		if len(live) != 5 {
			t.Errorf("the test covers only %v", live)
		}
	})
	t.Run("every stored result is the formula's", func(t *testing.T) {
		stored := openWorkbook(t, workbook)
		for _, sheet := range []string{"Summary", "Results", "Raw", "Geomeans"} {
			want := sheetRows(t, worked["untouched"], sheet)
			for i, row := range sheetRows(t, stored, sheet) {
				for j, got := range row {
					want := append(want[i], make([]string, len(row))...)[j]
					x, errX := strconv.ParseFloat(got, 64)
					y, errY := strconv.ParseFloat(want, 64)
					if got != want && (cmp.Or(errX, errY) != nil || math.Abs(x-y) > 1e-9*max(1, math.Abs(y))) {
						t.Errorf("%s row %d column %d stores %q, but works out as %q", sheet, i+1, j+1, got, want)
					}
				}
			}
		}
	})
	t.Run("a narrower margin changes a finding", func(t *testing.T) {
		checkResults(t, worked["margin"], summarise(everyEstimator(t, 0.01, nil).Document), all)
		line := resultLines(t, worked["margin"])[[3]string{"sequential", "encode", "time"}]
		if line["reported finding"] != "same" || line["finding"] != "faster" || line["status"] != "what-if" {
			t.Errorf("a 3%% speedup under a 1%% margin reads %v", line)
		}
		checkState(t, worked["margin"], "WHAT-IF")
	})
	t.Run("leaving out a round is like never measuring it", func(t *testing.T) {
		without := everyEstimator(t, 0.05, func(set, _, _ string, process int) bool { return set == "sequential" && process == 3 })
		checkResults(t, worked["round"], summarise(without.Document), func(x row) bool { return x.Metric != "B/op" })
		checkState(t, worked["round"], "WHAT-IF")
	})
	t.Run("so is leaving out a line", func(t *testing.T) {
		without := everyEstimator(t, 0.05, func(_, row, arm string, process int) bool {
			return process == 1 && (row == "parse" || (row == "scan" && arm == "base"))
		})
		checkResults(t, worked["keep"], summarise(without.Document), func(x row) bool { return x.Primary })
		checkState(t, worked["keep"], "Comparisons affected: 6.")
	})
	t.Run("moving lines of Raw is noticed", func(t *testing.T) { checkState(t, worked["sorted"], "lines of Raw have moved") })
}

func TestOpenpyxlReadsTheStoredResults(t *testing.T) {
	python := testenv.Need(t, "python3")
	if exec.Command(python, "-c", "import openpyxl").Run() != nil {
		testenv.Missing(t, "openpyxl")
	}
	dir := fresh(t, everyEstimator(t, 0.05, nil))
	output, err := exec.Command(python, "-W", "error", "testdata/read_sheet.py", filepath.Join(dir, workbookFile), "Results").Output()
	if err != nil {
		t.Fatal(err)
	}
	type line struct {
		Experiment, Row, Metric, Finding string
		// A number stored as text would not decode.
		Speedup, Low report.Number
	}
	lines, published := decode[[]line](t, output), decode[*summary](t, read(t, dir, summaryFile))
	for _, x := range slices.Concat(published.Rows, published.Geomeans) {
		near := func(a, b report.Number) bool { return a.Known() == b.Known() && !(math.Abs(float64(a/b)-1) > 1e-12) }
		if !slices.ContainsFunc(lines, func(l line) bool {
			return l.Experiment == x.Experiment && l.Row == x.Label() && l.Metric == x.Metric && l.Finding == string(x.Finding) &&
				near(l.Speedup, x.Speedup) && near(l.Low, x.Low)
		}) {
			t.Errorf("openpyxl does not see %s %s %s as report.json has it", x.Experiment, x.Label(), x.Metric)
		}
	}
}
