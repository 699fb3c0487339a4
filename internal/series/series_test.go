package series

import (
	"errors"
	"fmt"
	"strings"
	"testing"
)

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const two = "a#1 s [1.5 2]; a#2 s [3 4]; "
	for text, want := range map[string]string{
		"process_exec_idx,bench_name,0,1\n0,a,1.5,2\n1,a,3,4\n":                 two,
		"\ufeffprocess num, bench_name, 0, 1\r\n0, a, 1.5, 2\r\n1, a, 3, 4\r\n": two,
		"Times\n\nprocess;bench;0;1\n0;a;1,5;2;\n;;;\n1;a;3;4":                  two,
		"0\ta\t1.5\t2\n1\ta\t3\t4\n":                                            two,
		"\"0\",\"a, b\",\"1,234.5\"\n7,c,2\n1,\"a, b\",3\n":                     "a, b#1 s [1234.5]; c#8 s [2]; a, b#2 s [3]; ",
		"[[1.5, 2],\n [3e0]]":                                                   "#0  [1.5 2]; #0  [3]; ",
		"[1, 2]\n[3]\n":                                                         "#0  [1 2]; #0  [3]; ",
		"# a comment\n1.5\n\n2\n":                                               "#0  [1.5 2]; ",
		"time (ms)\n1,5\n1.002,25\n":                                            "#0 ms [1.5 1002.25]; ",
		"1 ms\n2s\n":                                                            "#0 ms [1 2000]; ",
		"1 234\n5\n":                                                            "#0  [1234 5]; ",
	} {
		set, err := Parse([]byte(text), "")
		if err != nil {
			t.Errorf("%q: %v", text, err)
			continue
		}
		got := ""
		for _, row := range set.Rows {
			for _, p := range row.Series[0].Processes {
				got += fmt.Sprintf("%s#%d %s %v; ", row.Name, p.Round, row.Series[0].Metric.Unit, p.Values)
			}
		}
		if got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestBadFilesAreExplained(t *testing.T) {
	for text, want := range map[string]string{
		" \n":                                   "nothing in it",
		"1\n2\nfast\n":                          `line 3: "fast" is not a time`,
		"NaN\n1\n2\n":                           `line 1: "NaN" is not a time`,
		"time\nabout 3\n1\n2\n":                 `line 2: "about 3" is not a time`,
		"1\n#DIV/0!\n2\n":                       "line 2",
		"ops/s\n1\n2\n":                         "names a throughput",
		"requests per second\n1\n2\n":           "names a throughput",
		"1\n-2\n":                               `line 2: "-2" is not a time`,
		"1,234\n5,678\n":                        "decimals or thousands",
		"1,52\n2,49\n3,50\n":                    "two columns: a count and a time",
		"1 ms\n2\n":                             "line 2: only some of the times have a unit",
		"0,a,1,NaN\n":                           `line 1, iteration 2: "NaN" is not a time`,
		"0,a,1,,2\n":                            "line 1: iteration 2 is empty",
		"0,a,1\n0,a,2\n":                        "line 2: process 0 of a is on line 1 too",
		"0,a,1\ntotal,a,2\n":                    `line 2: "total" is not a process number`,
		"process,bench,0\n":                     "no processes",
		"process,bench,first,second\n0,a,0,1\n": "each process on one line",
		"[[1, null]]":                           `process 0, iteration 2: "null" is not a time`,
		"[[Infinity]]":                          "is not a time",
		"[[1], 2]":                              "process 1 is 2, not an array",
		"[[1], []]":                             "process 1: the process has no times",
		"[]":                                    "no times",
		strings.Repeat("1\n", MaxIterations+1):  "at most 1000000 iterations",
	} {
		if _, err := Parse([]byte(text), ""); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: got %v, want %q", text, err, want)
		}
	}
}

func TestAHeadingGivesItsUnitInEitherCase(t *testing.T) {
	for _, heading := range []string{"time (ms)", "TIME (MS)", "time / ms"} {
		if set, err := Parse([]byte(heading+"\n1\n2\n"), ""); err != nil || set.Rows[0].Series[0].Metric.Unit != "ms" {
			t.Errorf("%s: got %v, %v", heading, set, err)
		}
	}
}

func TestOtherFormatsAreLeftToOtherReaders(t *testing.T) {
	for _, text := range []string{
		`[{"benchmark": "a"}]`,
		"[INFO] Building\n# JMH version: 1.37\n# Warmup Iteration   1: 3.1 ns/op\nIteration   1: 3.0 ns/op\n",
		"BenchmarkA-2 100 3.5 ns/op\n",
	} {
		if _, err := Parse([]byte(text), ""); !errors.Is(err, ErrFormat) {
			t.Errorf("%q: got %v", text, err)
		}
	}
}

func TestReadNamesTheSeriesAndTheFile(t *testing.T) {
	set, err := Read("-", strings.NewReader("1\n2\n"), "us")
	if err != nil || set.Rows[0].Name != "stdin" || set.Rows[0].Series[0].Metric.Unit != "us" {
		t.Errorf("got %v, %v", set, err)
	}
	if _, err := Read("absent.csv", nil, ""); err == nil || !strings.HasPrefix(err.Error(), "absent.csv: ") {
		t.Errorf("got %v", err)
	}
}
