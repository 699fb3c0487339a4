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
		"time (s),notes\n1,\"a\nb\"\n2,5\" disk\n":                              "#0 s [1 2]; ",
		"0\ta\t1.5\t2\n1\ta\t3\t4\n":                                            two,
		"\"0\",\"a, b\",\"1,234.5\"\n7,c,2\n1,\"a, b\",3\n":                     "a, b#1 s [1234.5]; c#8 s [2]; a, b#2 s [3]; ",
		"[[1.5, 2],\n [3e0]]":                                                   "#0  [1.5 2]; #0  [3]; ",
		"[1, 2]\n[3]\n":                                                         "#0  [1 2]; #0  [3]; ",
		"# a comment\n1.5\n\n2\n":                                               "#0  [1.5 2]; ",
		"time (ms)\n1,5\n1.002,25\n":                                            "#0 ms [1.5 1002.25]; ",
		"1 ms\n2s\n":                                                            "#0 ms [1 2000]; ",
		"run,time_us\n1,9500\n1,1010\n2,9400\n2,1020\n":                         "#2 us [9500 1010]; #3 us [9400 1020]; ",
		"iteration,time_ms\n1,95.5\n2,10\n":                                     "#0 ms [95.5 10]; ",
		"time (ms),remarks\n95,cold\n10,\"ok, now\"\n":                          "#0 ms [95 10]; ",
		"Iteration;Zeit\n1;9,5\n2;1,25\n":                                       "#0  [9.5 1.25]; ",
		"# iter time (us)\n1 950\n2 610\n":                                      "#0 us [950 610]; ",
		"| i | ms |\n|--|--|\n| 0 | 9 |\n| 1 | 2 |\n":                           "#0 ms [9 2]; ",
		"iter,ms\n1,9\n2,3\n1,8\n2,4\n":                                         "#0 ms [9 3]; #0 ms [8 4]; ",
		"iter,ms\n3,1\n1,9\n2,3\n":                                              "#0 ms [9 3 1]; ",
		"iter,ms\n1,9\n10,3\n":                                                  "#0 ms [9 3]; skipped-iterations",
		"iter,ms,heap\n1,9,5\n2,3,5\n3,3,6\n4,3,6\n":                            "#0 ms [9 3 3 3]; ",
		"process,bench,iteration,time\n0,a,0,5\n0,a,1,1\n":                      "a#0  [5 1]; ",
		"1\t950\n2\t610\n3\t320\n":                                              "#0  [950 610 320]; ",
		"1,9.5\n2,6.1\n3,3\n1,9\n2,6\n":                                         "#0  [9.5 6.1 3]; #0  [9 6]; ",
		"0 1 95\n0 2 61\n0 3 32\n1 1 94\n":                                      "#1  [95 61 32]; #2  [94]; ",
		"0,95\n0,61\n0,32\n":                                                    "#0  [0.95 0.61 0.32]; ",
		"time, ms\n1,95\n1,61\n1,32\n":                                          "#0 ms [1.95 1.61 1.32]; ",
		"ms\n9\n1\nms\n8\n2\n":                                                  "#0 ms [9 1]; #0 ms [8 2]; ",
		"# run 1\n9\n1\n\n# run 2\n8\n2\n":                                      "#0  [9 1]; #0  [8 2]; ",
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
		for _, w := range set.Warnings {
			got += w.Code
		}
		if got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestBadFilesAreExplained(t *testing.T) {
	for text, want := range map[string]string{
		"time,notes\n#DIV/0!,a\n2,b\n":                    `line 2: "#DIV/0!" is not a time`,
		"time,notes\n,a\n2,b\n":                           `line 2: "" is not a time`,
		"time,notes\n1,\"a\n2,b\n":                        "line 2 opens a quotation mark",
		"run,time\n1,5\n#N/A,4\n1,3\n":                    `line 3: "#N/A" does not name a run`,
		"time,notes\n1,\"\n2,b\n3,\"\n":                   "line 2 opens a quotation mark",
		"iteration\n1\n2\n3\n":                            "only counts",
		"run\n1\n1\n2\n2\n":                               "only counts",
		" \n":                                             "nothing in it",
		"1\n2\nfast\n":                                    `line 3: "fast" is not a time`,
		"NaN\n1\n2\n":                                     `line 1: "NaN" is not a time`,
		"time\nabout 3\n1\n2\n":                           `line 2: "about 3" is not a time`,
		"1\n#DIV/0!\n2\n":                                 "line 2",
		"ops/s\n1\n2\n":                                   "names a throughput",
		"requests per second\n1\n2\n":                     "names a throughput",
		"1\n-2\n":                                         `line 2: "-2" is not a time`,
		"1,234\n5,678\n":                                  "decimals or thousands",
		"run;us\n1;9.500\n1;1.010\n":                      "the point in 1.010 may mark decimals or thousands",
		"1.200\n950\n101\n":                               "the point in 1.200 may mark",
		"1,52\n2,49\n3,50\n":                              "two columns: a count and a time",
		"1 950\n2 610\n3 320\n":                           `line 1: "1 950" may be one number, or two columns`,
		"10,950\n20,61\n40,32\n":                          "or two columns",
		"1,9500\n1,1010\n2,9400\n":                        "or two columns",
		"jit,ms\non,9\non,1\noff,8\noff,2\n":              `the column "jit" may tell several series apart`,
		"i,old_ms,new_ms\n1,9,8\n":                        "all hold times",
		"i,ms\n1,9\n1,8\n2,3\n2,4\n":                      "line 3 has the same iteration as line 2",
		"i,ms\n1,9\n2,9,5\n":                              "line 3 has 3 cells",
		"i,ms\n1,9\n2,\n":                                 `line 3: "" is not a time`,
		"run,i,ms\n1,1,\n1,2,\n":                          `line 2: "" is not a time`,
		"run,iteration\n1,1\n1,2\n":                       "seem to be two columns",
		"i,ops/s\n1,9\n":                                  "names a throughput",
		strings.Repeat(strings.Repeat("1\n", 10)+"\n", 2): "may be several processes",
		"1 ms\n2\n":                                       "line 2: only some of the times have a unit",
		"0,a,1,NaN\n":                                     `line 1, iteration 2: "NaN" is not a time`,
		"0,a,1,,2\n":                                      "line 1: iteration 2 is empty",
		"0,a,1\n0,a,2\n":                                  "line 2: process 0 of a is on line 1 too",
		"0,a,1\ntotal,a,2\n":                              `line 2: "total" is not a process number`,
		"process,bench,0\n":                               "no processes",
		"process,bench,first,second\n0,a,0,1\n":           "each process on one line",
		"[[1, null]]":                                     `process 0, iteration 2: "null" is not a time`,
		"[[Infinity]]":                                    "is not a time",
		"[[1], 2]":                                        "process 1 is 2, not an array",
		"[[1], []]":                                       "process 1: the process has no times",
		"[]":                                              "no times",
		strings.Repeat("1\n", MaxIterations+1):            "at most 1000000 iterations",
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
		"name,throughput\na,1\na,2\n", "name,value,unit\na,1,ops/s\n", "name,time_ms,cpu_ms\na,1,1\n", "name,n,time_ms\na,1,5\na,1,4\na,2,7\na,2,6\n",
	} {
		if _, err := Parse([]byte(text), ""); !errors.Is(err, ErrFormat) {
			t.Errorf("%q: got %v", text, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{
		"process,bench,0,1\n0,a,1.5,2\n", "[[1.5, 2], [3]]", "time (ms)\n1,5\n\n# run 2\n1.002,25 us\n", "1 950\n2 61\n3 32\n", "0\t1\t9\n0\t2\t8\n0\t3\t7\n",
		"name;run;iteration;time;unit;jit;notes\na;1;1;9,5;ms;on;\"x;y\"\na;1;3;2;us;on;\n", "| i | ms |\n|--|--|\n| 0 | 9 |\n", "# iter time (us)\n1 950\n",
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if set, err := Parse(data, ""); err == nil && (len(set.Rows) == 0 || set.Validate() != nil) {
			t.Errorf("%d rows, and %v", len(set.Rows), set.Validate())
		}
	})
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
