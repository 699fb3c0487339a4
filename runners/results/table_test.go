package results_test

import (
	"bytes"
	"encoding/csv"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/runners/formats/gotext"
	"github.com/perfnb/perfnb/runners/formats/longform"
)

func TestLongForm(t *testing.T) {
	const want = "a: time ms [1.5 2] [1250.5]"
	checkExamples(t, []example{
		{"plain", "name,process,value,unit\na,1,1.5,ms\na,2,1250.5,ms\na,1,2,ms\n", want},
		{"European", "sep=;\nTimings\n\nBenchmark;Run;Time (ms)\na;1;1,5\na;1;2\n;;\na;2;1.250,5\n", want},
		{"tabs and thousands", "name\tfork\ttime_ms\na\t1\t1.5\na\t1\t2\na\t2\t1,250.5\n", want},
		{"units in cells", "name,process,value\na,1,1.5 ms\na,1,2000 us\na,2,1.2505 s\n", want},
		{"units row", "name,process,value\n,,(ms)\na,1,1.5\na,1,2\na,2,1250.5\n", want},
		{"Markdown", "| name | process | value | unit |\n|---|--:|--:|---|\n| a | 1 | 1.5 | ms |\n| a | 1 | 2 | ms |\n| a | 2 | 1250.5 | ms |\n", want},
		{"total", "name,process,time_ms\na,1,1.5\na,1,2\na,2,1250.5\nTotal,,1254\n", want + "\nrow-ignored"},
		{"warm-up", "name,process,warmup,time_ms\na,1,yes,99\na,1,no,1.5\na,1,no,2\na,2,no,1250.5\n", want},
		{"no process column", "name,value,unit\na,1,ms\na,2,ms\n", "a: time ms [1 2]\nno-process-column"},
		{"arms and parameters", "name,n,arm,value,unit\na,1,old,2,ops/s\na,1,new,3,ops/s\n", "a n=1: throughput ops/s on old [2]\na n=1: throughput ops/s on new [3]"},
		{"metrics", "name,metric,value,unit\na,memory,8,MB\na,time,2,s\n", "a: time s [2]"},
		{"summary", "name,mean,stddev,samples,unit\na,9,2,4,ms\n", "a: time ms 9±3.182 n=4"},
		{"no direction", "name,score\na,1\n", "a: score  [1]\nno-direction"},
		{"failed run", "name,run,seconds,exit code\na,1,5,0\na,2,0.1,1\n", "a: time s [5]\nfailed-run"},
		{"missing value", "name,run,seconds\na,1,5\na,2,NA\n", "a: time s [5]\nno-value\nfailed-run"},
		{"ambiguous number", "name,value\na,\"1,234\"\n", `error: line 2: "1,234" could be`},
		{"ambiguous point", "name;value\na;987\na;1.234\n", `error: line 3: "1.234" could be`},
		{"only points between semicolons", "name;value\na;1.020\na;1.031\n", `error: line 2: "1.020" could be`},
		{"a parameter's thousands", "name;size;version;time_ms\na;10.000;1.100;2,5\n", "a size=10000 version=1.100: time ms [2.5]"},
		{"unquoted comma", "name,value\na,1,5\n", "error: line 2 has 3 cells"},
		{"not a number", "name,value\na,#DIV/0!\n", `error: line 2: "#DIV/0!" under "value"`},
		{"cut", "name,value,unit\na,1250,ms\na,12", "error: line 3 has 2 of 3 cells"},
		{"open quote", "name,value\n\"a,1\nb,2\n", "error: line 2: a quotation mark"},
		{"clashing units", "name,metric,value,unit\na,m,1,ms\na,m,1,MB\n", `error: line 3: the unit "MB"`},
	})
}

func TestWorkbook(t *testing.T) {
	book := excelize.NewFile()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	_, err := book.NewSheet("Data")
	must(err)
	must(book.SetCellValue("Sheet1", "A1", "Notes"))
	for cell, row := range map[string][]any{"B1": {"Timings"}, "B3": {"Name", "Run", "Time (ms)"}, "B4": {"a", 1, 1.234}, "C5": {2, 2.345}} {
		must(book.SetSheetRow("Data", cell, &row))
	}
	must(book.MergeCell("Data", "B4", "B5"))
	rounded, err := book.NewStyle(&excelize.Style{NumFmt: 1})
	must(err)
	must(book.SetCellStyle("Data", "D4", "D5", rounded))
	saved, err := book.WriteToBuffer()
	must(err)
	checkExamples(t, []example{
		{"whole", saved.String(), "a: time ms [1.234] [2.345]"},
		{"cut", saved.String()[:saved.Len()/2], "error: truncated"},
	})
}

func written(t *testing.T, write func(io.Writer, *measure.Set) error, set *measure.Set) string {
	t.Helper()
	var out bytes.Buffer
	if err := write(&out, set); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestWrittenFilesReadBack(t *testing.T) {
	paths := []string{
		"testdata/jmh/forks.json", "testdata/jmh/modes.json", "testdata/jmh/german.scsv", "testdata/go/packages.txt", "testdata/go/cpu.txt",
		"testdata/hyperfine.json", "testdata/gbench-repetitions.json", "testdata/pyperf.json",
		save(t, "name,charset,param:arm,arm,run,time_ms\na,UTF-8,x,old,1,1\na,UTF-8,x,new,1,2\na,UTF-16,x,old,1,3\na,UTF-16,x,old,2,4\n"),
	}
	for format, write := range map[string]func(io.Writer, *measure.Set) error{"go": gotext.Write, "csv": longform.Write} {
		for _, path := range paths {
			set := read(t, path)
			text := written(t, write, set)
			if format == "go" && len(totals(t, text)) == 0 {
				t.Errorf("benchstat finds nothing in\n%s", text)
			}
			back := read(t, save(t, text))
			if len(back.Rows) != len(set.Rows) || len(back.Arms) != len(set.Arms) {
				t.Fatalf("%s as %s gives\n%s", path, format, outline(back))
			}
			for i, row := range set.Rows {
				if got, want := back.Rows[i].String(), row.String(); got != want && (format == "csv" || strings.ReplaceAll(got, "_", " ") != want) {
					t.Errorf("%s as %s: %q became %q", path, format, want, got)
				}
				for _, want := range row.Series {
					checkSameSeries(t, format+" "+row.String(), back.Rows[i].Find(want.Metric.Name, want.Arm), want)
				}
			}
		}
	}
}

func checkSameSeries(t *testing.T, what string, got *measure.Series, want measure.Series) {
	t.Helper()
	if what += " " + want.Metric.Name; got == nil {
		t.Fatalf("%s is lost", what)
	}
	factor, _ := measure.Convert(got.Metric.Unit, want.Metric.Unit)
	got.Metric.Unit, got.Metric.Resolution = want.Metric.Unit, want.Metric.Resolution
	if got.Metric != want.Metric {
		t.Errorf("%s is %+v, want %+v", what, got.Metric, want.Metric)
	}
	if len(want.Processes) == 0 {
		near(t, what, got.Score()*factor, want.Score(), 0)
	} else if len(got.Processes) != len(want.Processes) {
		t.Fatalf("%s has %d processes, want %d", what, len(got.Processes), len(want.Processes))
	}
	for i, p := range want.Processes {
		near(t, what, got.Processes[i].Mean()*factor, p.Mean(), 0)
	}
}

func TestWrittenCSVHoldsNoFormulas(t *testing.T) {
	id := measure.ID{Name: "=1+1", Params: map[string]string{"@key": "-1+2", "n": "-1", "q": "'=2"}}
	set := &measure.Set{Arms: []measure.Arm{{Name: "a"}}, Rows: []measure.Row{{ID: id, Series: []measure.Series{
		{Arm: "a", Metric: measure.Metric{Name: "+m", Unit: "=u"}, Processes: []measure.Process{{Values: []float64{-2}}}},
	}}}}
	text := written(t, longform.Write, set)
	records, err := csv.NewReader(strings.NewReader(text)).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	for _, cell := range slices.Concat(records...) {
		if strings.ContainsAny(cell[:1], "=+-@") && cell != "-1" && cell != "-2" {
			t.Errorf("a spreadsheet would run %q", cell)
		}
	}
	near(t, "the value", find(t, read(t, save(t, text)), id.String(), "+m").Score(), -2, 0)
}
