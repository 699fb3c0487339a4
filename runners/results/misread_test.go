package results_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/perfnb/perfnb/analysis/compare"
	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/internal/lists"
	"github.com/perfnb/perfnb/runners/results"
)

func TestMeasurementsAreNotParameters(t *testing.T) {
	const times = "a: time ms [1] [2] [3]"
	for title, want := range map[string][2]string{
		"memory_mb": {"memory", "MB"}, "Peak RSS (KiB)": {"peak rss", "KiB"}, "cpu_ms": {"cpu", "ms"}, "p99": {"p99", ""},
		"ops_per_sec": {"ops/s", "ops/s"}, "metric:hits": {"hits", ""},
	} {
		set := read(t, save(t, "name,run,time_ms,"+title+"\na,1,1,40\na,2,2,41\na,3,3,45\n"))
		s := find(t, set, "a", want[0])
		if near(t, title, s.Score(), 42, 0); s.Metric.Unit != want[1] || len(s.Processes) != 3 || !strings.HasPrefix(outline(set), times) {
			t.Errorf("%s gives %+v in\n%s", title, s, outline(set))
		}
	}
	checkExamples(t, []example{
		{"beside a unit column", "name,run,value,unit,memory_mb\na,1,1,ms,5.5\na,2,2,ms,5.6\na,3,3,ms,5.5\n", times},
		{"one row each", "name,time_ms,memory_mb\na,1,50\nb,2,60\n", "a: time ms [1]\nb: time ms [2]"},
		{"memory that was given", "name,memory_mb,run,time_ms\na,128,1,4\na,128,2,5\na,256,1,2\na,256,2,3\n",
			"a memory_mb=128: time ms [4] [5]\na memory_mb=256: time ms [2] [3]"},
		{"a size", "name,size_kb,pid,time_ms\na,4,70,1\na,8,71,2\n", "a size_kb=4: time ms [1]\na size_kb=8: time ms [2]"},
		{"a fraction that was given", "name,load,run,time_ms\na,0.5,1,1\na,0.75,1,2\n", "a load=0.5: time ms [1]\na load=0.75: time ms [2]"},
		{"an offered load", "name,qps,run,time_ms\na,100,1,1\na,100,2,2\na,200,1,3\na,200,2,4\n", "a qps=100: time ms [1] [2]\na qps=200: time ms [3] [4]"},
		{"a load or a rate", "name,qps,time_ms\na,100,1\na,200,3\n", `error: the column "qps" could hold`},
		{"a pause or a time", "name,sleep_ms,time_ms\na,0.5,1\na,2,3\n", `error: the column "sleep_ms" could hold`},
		{"a main column of any name", "name,latency_ms,Memory Mb\na,1,5\n", "a: time ms [1]"},
		{"either", "name,time_ms,memory_mb\na,4,128\na,2,256\n", `error: call it "param:memory_mb" or "metric:memory_mb"`},
		{"unknown fractions", "name,run,time_ms,ipc\na,1,1,1.21\na,2,2,1.25\n", `error: the column "ipc" could hold`},
		{"unknown counts", "name,run,time_ms,gcs\na,1,1,7\na,2,2,9\n", "a gcs=7: time ms [1]\na gcs=9: time ms [2]\ncolumn-varies"},
		// t(0.975, 3) = 3.182
		{"pytest-benchmark", "name,min,max,mean,stddev,median,iqr,outliers,ops,rounds,iterations,host\nt.py::a,1,9,5,2,5,1,1;0,0.2,4,10,x\n", "t.py::a host=x: time s 5±3.182 n=4"},
		{"a spread in its own unit", "name,mean (ms),stddev (us),samples\na,9,2000,4\n", "a: time ms 9±3.182 n=4"},
	})
}

func TestTheUnitDecidesTheDirection(t *testing.T) {
	for text, higher := range map[string]bool{
		"name,latency,unit\na,5,ops/s\n": true, "name,metric,value,unit\na,throughput,5,ms\n": false,
		"A.b avgt 5 5.000 ± 0.1 ops/s\n": true, "A.b thrpt 5 5.000 ± 0.1 ms/op\n": false,
	} {
		if m := read(t, save(t, text)).Rows[0].Series[0].Metric; m.HigherIsBetter != higher || m.Neutral {
			t.Errorf("%q gives %+v", text, m)
		}
	}
	checkExamples(t, []example{{"two units", "name,time_ms,unit\na,5,s\n", `error: line 2: the unit is "s", but the title "time_ms"`}})
}

func TestTablesInsideSomethingElse(t *testing.T) {
	const (
		jmh  = "Benchmark  (n)  Mode  Cnt  Score   Error  Units\nMap.get     16  avgt   10  2.500 ± 0.125  ns/op\nMap.put     16  avgt   10  7.000 ± 0.500  ns/op"
		want = "Map.get n=16: time ns/op 2.5±0.125 n=10\nMap.put n=16: time ns/op 7±0.5 n=10"
	)
	examples := []example{
		{"Javadoc", "/**\n * <pre>\n * " + strings.ReplaceAll(strings.ReplaceAll(jmh, "±", "&plusmn;"), "\n", "\n * ") + "</pre>\n */\n", want},
		{"remarks", strings.ReplaceAll(jmh, "ns/op", "ns/op  <- 2x, was 5.0 ns/op") + "\n", want},
	}
	for _, mark := range []string{" * ", "// ", "\t//", "# ", "2026-03-04T05:06:07.123456Z 01O ", "2026-03-04T05:06:07.123456Z 00E+[INFO] "} {
		wrap := func(text string) string { return mark + strings.ReplaceAll(text, "\n", "\n"+mark) + "\n" }
		examples = append(examples, example{mark + "JMH", wrap(jmh), want},
			example{mark + "Markdown", wrap("| name | time (ms) |\n|---|---|\n| a | 3 |"), "a: time ms [3]"},
			example{mark + "CSV", wrap("size,name,time_ms\n8,a,3"), "a size=8: time ms [3]"})
	}
	checkExamples(t, append(examples, example{"go test in GitLab", "2026-03-04T05:06:07.123456Z 01O BenchmarkA-2 \t10\t35 ns/op\n", "A: time ns/op [35]"}))
}

func TestGoLinesThatAreNotWhatTheySeem(t *testing.T) {
	runs := func(key string, values ...string) (text string) {
		for i, value := range values {
			text += fmt.Sprintf("%s: %s\ngoos: linux\nBenchmarkA-8 10 %d ns/op\nPASS\n", key, value, i+1)
		}
		return text
	}
	checkExamples(t, []example{
		{"a port", runs("port", "50001", "41234", "39999"), "A: time ns/op [1] [2] [3]"},
		{"an address", runs("server", "localhost:50001", "localhost:41234"), "A: time ns/op [1] [2]"},
		{"configuration, perhaps", runs("shards", "1", "2", "4"), "A shards=1: time ns/op [1]\nA shards=2: time ns/op [2]\nA shards=4: time ns/op [3]\nconfiguration-varies"},
		{"a time with no count", "BenchmarkA-4 0 7000000000 ns/op\n", "A: time ns/op [7000000000]"},
		{"neither", "BenchmarkA-4 1 5 ns/op\nBenchmarkB-4 0 NaN ns/op\n", "A: time ns/op [5]\nno-iterations"},
		{"-cpu 1,8", "BenchmarkA 1 1 ns/op\nBenchmarkA-8 1 2 ns/op\nBenchmarkB/w-8 1 3 ns/op\nBenchmarkB/w-8-8 1 4 ns/op\n",
			"A gomaxprocs=1: time ns/op [1]\nA gomaxprocs=8: time ns/op [2]\nB/w-8 gomaxprocs=1: time ns/op [3]\nB/w-8 gomaxprocs=8: time ns/op [4]"},
	})
}

// compared lists the rows that two sides share.
func compared(base, head *measure.Set) []string {
	results.Align(base, head)
	rows := lists.Filter(compare.Join(base, head).Rows, func(row measure.Row) bool { return row.Omission == nil })
	return lists.Map(rows, func(row measure.Row) string { return row.String() })
}

func TestRowsMatchHoweverTheyAreWritten(t *testing.T) {
	table := func(title string, values ...string) string {
		return "name," + title + ",time_ms\na,\"" + strings.Join(values, "\",1\na,\"") + "\",1\n"
	}
	for _, c := range []struct {
		base, head string
		want       []string
	}{
		{table("size", "10000", "20000", "1000000"), table("SIZE", "10,000", "20000.0", "1E+06"), []string{"a size=10000", "a size=20000", "a size=1000000"}},
		{table("x", "0.5", "true"), table("x", "0,50", "TRUE"), []string{"a x=0.5", "a x=true"}},
		{table("x", "10"), table("x", "10.000"), nil}, // or ten thousand
		{table("go version", "1.1"), table("go version", "1.10"), nil},
		{table("x", "1.1", "1.10"), table("x", "1.10"), []string{"a x=1.10"}},
		{"BenchmarkH/w-64 1 1 ns/op\n", "BenchmarkH/w-64 1 1 ns/op\nBenchmarkH/w-32 1 1 ns/op\n", []string{"H/w-64"}},
		{"BenchmarkH/alg=sha-256 1 1 ns/op\nBenchmarkG 1 1 ns/op\n", "BenchmarkH/alg=sha-256 1 1 ns/op\n", []string{"H alg=sha-256"}},
		{"BenchmarkH/w-64 1 1 ns/op\n", "BenchmarkH/w-64-8 1 1 ns/op\n", []string{"H/w-64"}},
	} {
		if got := compared(read(t, save(t, c.base)), read(t, save(t, c.head))); !slices.Equal(got, c.want) {
			t.Errorf("%q and %q share %q, want %q", c.base, c.head, got, c.want)
		}
	}
	const want = "a n=1000: time ms [1] [2]"
	checkExamples(t, []example{{"names", "name,time_ms\nload,1\nLoad.,2\n", "load: time ms [1]\nLoad.: time ms [2]\nsimilar-names"},
		{"in one file", "name,n,run,time_ms\na,1000,1,1\na,1000.0,2,2\n", want}})
	if got := outline(read(t, save(t, "name,n,time_ms\na,1000,1\n"), save(t, "name,N,time_ms\na,1 000,2\n"))); got != want {
		t.Errorf("two trials give\n%s", got)
	}
}

func TestCriterionComparesThroughputWhenTheWorkDiffers(t *testing.T) {
	side := func(bytes, nanoseconds int) *measure.Set {
		dir := t.TempDir()
		for name, text := range map[string]string{
			"benchmark.json": fmt.Sprintf(`{"full_id": "pack", "throughput": {"Bytes": %d}}`, bytes),
			"sample.json":    fmt.Sprintf(`{"iters": [1, 1], "times": [%d, %[1]d]}`, nanoseconds),
		} {
			if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		return read(t, dir)
	}
	for bytes, want := range map[int]string{100: "pack: time ns [250 250]", 400: "pack: throughput B/s [1600000000 1600000000]\nwork-differs"} {
		base, head := side(100, 100), side(bytes, 250)
		if results.Align(base, head); outline(head) != want || base.Rows[0].Series[0].Metric != head.Rows[0].Series[0].Metric {
			t.Errorf("%d bytes give\n%s\nagainst\n%s", bytes, outline(head), outline(base))
		}
	}
}

func TestSummariesAreRefusedByName(t *testing.T) {
	checkExamples(t, []example{
		{"hyperfine", "| Command | Mean [s] | Min [s] | Max [s] | Relative |\n|:---|---:|---:|---:|---:|\n| `a` | 1.2 ± 0.1 | 1.1 | 1.3 | 1.00 |\n", "error: --export-json"},
		{"hyperfine in a spreadsheet", "Command;Mean;Stddev;Median;User;System\na;1;0,1;1;1;0\n", "error: --export-json"},
		{"BenchmarkDotNet", "| Method | Runtime | Case | Mean | Error | StdDev |\n|--|--|--|--|--|--|\n| A | .NET 9.0 | x | 1.5 us | 0.1 us | 0.1 us |\n", "error: --exporters fulljson"},
		{"nanobench CSV", "\"title\";\"name\";\"unit\";\"batch\";\"elapsed\";\"error %\";\"total\"\n\"t\";\"a\";\"op\";1;2e-09;0.01;0.1\n", "error: templates::json()"},
		{"nanobench", "|  ns/op |  op/s |  err% |  total | benchmark\n|---:|---:|---:|---:|:---\n| 2.29 | 437.97 | 0.9% | 0.00 | `a`\n", "error: templates::json()"},
		{"Google Benchmark", "name,iterations,real_time,cpu_time,time_unit\na,10,5,5,ns\n", "error: --benchmark_out"},
		{"pytest-benchmark", "Name (time in ns)   Min   Max   Mean\ntest_a   1.0   2.0   1.5\n", "error: --benchmark-json"},
		{"Vitest", "     name     hz     min     max    mean\n   · a  2,051.28  0.2  4.0  0.5\n", "error: --outputJson"},
		{"Catch2", "benchmark name      samples       iterations    est run time\n", "error: --reporter xml"},
		{"libtest's JSON", `{ "type": "suite", "event": "started", "test_count": 1 }`, "error: without --format json"},
	})
}
