package results_test

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/internal/testenv"
	"github.com/perfnb/perfnb/runners/results"
)

// checkJMHScores compares the mean of the raw data with JMH's own scores.
func checkJMHScores(t *testing.T, path string) {
	type entry struct {
		Benchmark, Mode string
		Params          map[string]string
		Forks           int
		PrimaryMetric   struct{ Score float64 }
	}
	names := map[string]string{"thrpt": "throughput", "avgt": "time", "sample": "sample time", "ss": "single-shot time"}
	set := read(t, path)
	for _, e := range decode[[]entry](t, path) {
		id := measure.ID{Name: e.Benchmark, Params: e.Params}.String()
		if !slices.ContainsFunc(set.Rows, func(r measure.Row) bool { return r.String() == id }) {
			params := map[string]string{"mode": e.Mode}
			maps.Copy(params, e.Params)
			id = measure.ID{Name: e.Benchmark, Params: params}.String()
		}
		s := find(t, set, id, names[e.Mode])
		near(t, id, rawMean(s), e.PrimaryMetric.Score, 0)
		if len(s.Processes) != max(e.Forks, 1) || s.Metric.HigherIsBetter != (e.Mode == "thrpt") {
			t.Errorf("%s has %d processes and the metric %+v", id, len(s.Processes), s.Metric)
		}
	}
	for _, row := range set.Rows {
		for _, s := range row.Series {
			if strings.HasPrefix(s.Metric.Name, "gc.") {
				near(t, row.String()+" "+s.Metric.Name, rawMean(&s), s.Summary.Mean, 0)
			}
			if strings.Contains(s.Metric.Name, "·") {
				t.Errorf("%s keeps its dot", s.Metric.Name)
			}
		}
	}
}

// checkAgreement compares a log, to its three decimals, with another record of its run.
func checkAgreement(t *testing.T, logPath, otherPath string) {
	log, other := read(t, logPath), read(t, otherPath)
	if len(log.Rows) != len(other.Rows) {
		t.Fatalf("%d rows and %d", len(log.Rows), len(other.Rows))
	}
	for i, row := range other.Rows {
		if len(row.Series) != len(log.Rows[i].Series) {
			t.Errorf("%s has %d metrics in the log, want %d", row.ID, len(log.Rows[i].Series), len(row.Series))
		}
		for _, want := range row.Series {
			got, what := find(t, log, row.String(), want.Metric.Name), row.String()+" "+want.Metric.Name
			near(t, what, got.Score(), want.Score(), 0.001)
			got.Metric.Resolution, want.Metric.Resolution = 0, 0
			if got.Metric != want.Metric {
				t.Errorf("%s is %+v, want %+v", what, got.Metric, want.Metric)
			}
			if want.Metric.Primary && got.Summary.Samples != want.Summary.Samples {
				t.Errorf("%s has %d samples, want %d", what, got.Summary.Samples, want.Summary.Samples)
			}
			for j, p := range want.Processes {
				if p.Counts == nil {
					near(t, what, got.Processes[j].Mean(), p.Mean(), 0.001)
				}
			}
		}
	}
}

func TestJMHMeansAreJMHsOwn(t *testing.T) {
	checkJMHScores(t, "testdata/jmh/forks.json")
	checkJMHScores(t, "testdata/jmh/modes.json")
	t.Run("samples", func(t *testing.T) {
		paths, _ := filepath.Glob(testenv.Shared(t, "samples/jmh-json") + "/*")
		for _, path := range paths {
			t.Run(filepath.Base(path), func(t *testing.T) { checkJMHScores(t, path) })
		}
	})
}

func TestJMHLogAgreesWithItsResultFile(t *testing.T) {
	for _, name := range []string{"forks", "modes", "broken"} {
		t.Run(name, func(t *testing.T) { checkAgreement(t, "testdata/jmh/"+name+".log", "testdata/jmh/"+name+".json") })
	}
	checkAgreement(t, "testdata/jmh/german.log", "testdata/jmh/german.scsv")
	t.Run("samples", func(t *testing.T) {
		dir := testenv.Shared(t, "samples")
		checkAgreement(t, dir+"/jmh-text/pqc-avgt-gc-2forks.log", dir+"/jmh-json/pqc-avgt-gc-2forks.json")
		checkAgreement(t, dir+"/jmh-text/ojalgo-openj9.log", dir+"/jmh-csv/ojalgo-openj9.csv")
	})
}

func TestJMHLogKeepsWarmupIterationsButNotWarmupForks(t *testing.T) {
	s := find(t, read(t, "testdata/jmh/forks.log"), "demo.Demo.concat text=a b, c", "time")
	if len(s.Processes) != 2 || !slices.Equal(s.Processes[0].Warmup, []float64{772.817}) || s.Processes[0].Values[0] != 257.303 {
		t.Errorf("got %+v", s.Processes)
	}
}

func TestJMHMetricsHaveDirections(t *testing.T) {
	forks, modes := read(t, "testdata/jmh/forks.json"), read(t, "testdata/jmh/modes.json")
	for _, want := range []measure.Metric{
		{Name: "gc.alloc.rate", Unit: "MB/sec", Neutral: true},
		{Name: "gc.alloc.rate.norm", Unit: "B/op", Negligible: 0.5},
		{Name: "gc.count", Unit: "counts", Neutral: true, Summed: true},
		{Name: "get", Unit: "ns/op"},
	} {
		if got := find(t, forks, "demo.Demo.pair", want.Name).Metric; got != want {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
	if len(modes.Rows) != 4 {
		t.Errorf("four modes give %d rows", len(modes.Rows))
	}
	near(t, "allocation of a single shot", find(t, modes, "demo.Demo.plain mode=ss", "gc.alloc.rate.norm").Score(), 5717.333, 0.001)
}

func TestJMHsOwnAllocationDecidesNothing(t *testing.T) {
	// JMH allocates 6,000 bytes in each iteration of one second.
	for _, c := range []struct {
		operations, real float64
		censored         bool
	}{{100, 0, true}, {2000, 24, true}, {1e6, 0, false}, {1e6, 1, false}, {1e5, 16, false}, {100, 1e6, false}} {
		norm := c.real + 6000/c.operations
		set := read(t, save(t, fmt.Sprintf(`[{"benchmark": "a.b", "mode": "thrpt", "forks": 1, "measurementTime": "1 s",
			"primaryMetric": {"scoreUnit": "ops/s", "rawData": [[%v]]}, "secondaryMetrics": {
			"gc.alloc.rate": {"scoreUnit": "MB/sec", "rawData": [[%v]]}, "gc.alloc.rate.norm": {"scoreUnit": "B/op", "rawData": [[%v]]}}}]`,
			c.operations, norm*c.operations/(1<<20), norm)))
		if p := find(t, set, "a.b", "gc.alloc.rate.norm").Processes[0]; p.Censored != c.censored || p.Mean() != norm || (len(set.Warnings) > 0) != c.censored {
			t.Errorf("%+v: got %+v and %v", c, p, set.Warnings)
		}
	}
	for _, path := range []string{"testdata/jmh/modes.json", "testdata/jmh/modes.log"} {
		for mode, want := range map[string]bool{"ss": true, "avgt": false} {
			if got := find(t, read(t, path), "demo.Demo.plain mode="+mode, "gc.alloc.rate.norm").Processes[0].Censored; got != want {
				t.Errorf("%s, %s: censored is %v", path, mode, got)
			}
		}
	}
}

func TestOldAndNewJMHLabelsMatch(t *testing.T) {
	for _, dot := range []string{"", "·", "?", "\xb7", "Â·"} {
		old := ""
		if dot != "" {
			old = "run" + dot
		}
		set := read(t, save(t, "Benchmark Mode Cnt Score Error Units\nA.run sample 9 2.000 ± 0.100 ns/op\n"+
			"A.run:"+old+"p0.99 sample 7.000 ns/op\nA.run:"+dot+"gc.count sample 3 4.000 counts\n"))
		near(t, "p0.99", find(t, set, "A.run", "p0.99").Score(), 7, 0)
		near(t, "gc.count", find(t, set, "A.run", "gc.count").Score(), 4, 0)
	}
}

func TestJMHTables(t *testing.T) {
	const header = "Benchmark  Mode  Cnt  Score   Error  Units\n"
	const want = "A.run: time ns/op 1.5±0.25 n=5"
	const csv = `"Benchmark","Mode","Threads","Samples","Score","Score Error (99.9%)","Unit"` + "\r\n"
	checkExamples(t, []example{
		{"plain", header + "A.run  avgt    5  1.500 ± 0.250  ns/op\n", want},
		{"no header", "A.run  avgt    5  1.500 ± 0.250  ns/op", want},
		{"question mark", header + "A.run  avgt    5  1.500 ? 0.250  ns/op\n", want},
		{"Latin-1", header + "A.run  avgt    5  1.500 \xb1 0.250  ns/op\n", want},
		{"code page 437", header + "A.run  avgt    5  1.500 ┬▒ 0.250  ns/op\n", want},
		{"decimal commas", header + "A.run  avgt    5  1,500 ± 0,250  ns/op\n", want},
		{"sbt", "\x1b[0m[\x1b[0minfo\x1b[0m] " + header + "[info] A.run  avgt    5  1.500 ± 0.250  ns/op\n[success] Total time: 9 s\n", want},
		{"Markdown", "| Benchmark | Mode | Cnt | Score | Error | Units |\n|---|---|---|---|---|---|\n| A.run | avgt | 5 | 1.500 | ± 0.250 | ns/op |\n", want},
		{"2014", "Benchmark Mode Samples Mean Mean error Units\nA.run avgt 5 1.500 0.250 ns/op\n", want},
		{"blank count and error", header + "A.run  avgt       1.500          ns/op\n", "A.run: time ns/op 1.5±0 n=1"},
		{"order of magnitude", header + "A.run  avgt    5  ≈ 10⁻⁴          s/op\n", "A.run: time s/op 0.0001±0 n=5\napproximate"},
		{"lost exponent", header + "A.run  avgt    5  ? 10??          s/op\n", "A.run: time s/op 0±0 n=5\napproximate"},
		{"awkward parameters", `Benchmark   (a)  (b)  Mode  Cnt  Score   Error  Units
A.run      x  y  N/A  avgt    5  1.500 ± 0.250  ns/op
A.run             ss  avgt    5  2.500 ± 0.250  ns/op
`, "A.run a=x  y: time ns/op 1.5±0.25 n=5\nA.run a= b=ss: time ns/op 2.5±0.25 n=5"},
		{"before and after", header + "A.run avgt 5 1.500 ± 0.250 ns/op\nAfter:\n" + header + "A.run avgt 5 1.000 ± 0.250 ns/op\n",
			"A.run occurrence=1: time ns/op 1.5±0.25 n=5\nA.run occurrence=2: time ns/op 1±0.25 n=5"},
		{"cut line", header + "A.run avgt 5 1.500 ± 0.250 ns/op\nA.slow avgt 5 9.500 ± 0.2", want + "\nfailed-run"},
		{"CSV", csv + `"A.run","avgt",1,5,1.500000,0.250000,"ns/op"` + "\r\n", want},
		{"CSV with commas under 99.9%", csv + `"A.run","avgt",1,5,"1,500000","0,250000","ns/op"` + "\r\n", want},
		{"CSV thread counts", csv + "A.run,avgt,1,5,1.5,0.25,ns/op\nA.run,avgt,4,5,3,NaN,ns/op\n",
			"A.run thread count=1: time ns/op 1.5±0.25 n=5\nA.run thread count=4: time ns/op 3±0 n=5"},
		{"cut CSV", csv + `"A.run","avgt",1,5,1.5,0.25,"ns/o`, "error: line 2 is truncated"},
		{"infinite score", `[{"benchmark":"A.run","mode":"avgt","primaryMetric":{"score":"+INF","rawData":[["+INF"]]}}]`, "error: A.run: its time is not a finite number"},
		{"no raw data", `[{"benchmark":"A.run","mode":"avgt","forks":1,"measurementIterations":5,
			"primaryMetric":{"score":1.5,"scoreError":0.25,"scoreUnit":"ns/op","rawData":[]}}]`, want},
		{"missing fork", `[{"benchmark":"A.run","mode":"avgt","forks":2,"primaryMetric":{"score":1,"rawData":[[1]]}}]`, "error: only 1 of its 2 forks"},
	})
}

func TestJMHLogsOnTwoJDKsDoNotMerge(t *testing.T) {
	log := contents(t, "testdata/jmh/german.log")
	if set := read(t, save(t, log+log)); len(set.Rows) != 3 || len(set.Rows[0].Series[0].Processes) != 2 {
		t.Errorf("one JDK twice gives\n%s", outline(set))
	}
	find(t, read(t, save(t, log+strings.ReplaceAll(log, "JDK 17.0.15", "JDK 25"))), "demo.Demo.plain JDK=25", "time")
}

func TestInitialsInATableMatchFullNames(t *testing.T) {
	table, json := read(t, save(t, "d.Demo.noisy avgt 5 1.500 ± 0.250 ns/op\n")), read(t, "testdata/jmh/broken.json")
	results.Align(table, json)
	find(t, table, "demo.Demo.noisy", "time")
}

func TestPublishedJMHSamples(t *testing.T) {
	dir := testenv.Shared(t, "samples")
	const multiply, permute = "org.ojalgo.benchmark.lab.FillByMultiplying.execute dim=100 lib=ACM", "com.openkappa.runtime.gc.RandomGraph.permute columns=10 period=65536 rows=10"
	for _, c := range []struct {
		file, row, metric string
		want              float64
	}{
		{"jmh-text/condy-decimal-commas.txt", "com.example.asm.ChainedConDyGenerationBenchmark.testConDyChainGeneration chainLength=8", "throughput", 54931.238},
		{"jmh-text/logstash-question-mark.md", "org.logstash.benchmark.QueueBenchmark.pushToPersistedQueue", "throughput", 304.334},
		{"jmh-csv/ojalgo-decimal-commas.csv", multiply, "throughput", 50883.752164},
		{"jmh-csv/randomgraph-perfnorm-pgc.csv", permute, "CPI", 0.327248},
		{"jmh-csv/randomgraph-perfnorm-zgc.csv", permute, "throughput", 73.675748},
	} {
		s := find(t, read(t, dir+"/"+c.file), c.row, c.metric)
		near(t, c.file, s.Score(), c.want, 0)
		if len(s.Processes) > 0 {
			near(t, c.file+" iterations", rawMean(s), c.want, 0.001)
		}
	}
}
