package results_test

import (
	"bytes"
	"encoding/json"
	"io"
	"strings"
	"testing"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/summary"
	"github.com/perfnb/perfnb/runners/formats/gotext"
	"github.com/perfnb/perfnb/runners/formats/jmhcsv"
	"github.com/perfnb/perfnb/runners/formats/jmhlog"
	"github.com/perfnb/perfnb/runners/formats/longform"
	"github.com/perfnb/perfnb/runners/results"
)

// fuzz checks that a parser gives an error or a sound set, which can be shown
// and written. The fixtures whose paths hold a given part are the seeds.
func fuzz(f *testing.F, part string, parse func([]byte) (*measure.Set, error)) {
	for _, path := range fixtures() {
		if text := contents(f, path); strings.Contains(path, part) && len(text) < 5000 {
			f.Add([]byte(text))
		}
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		set, err := parse(data)
		if err != nil {
			return
		}
		if err := set.Validate(); err != nil {
			t.Fatal(err)
		}
		seen := map[string]bool{}
		for _, row := range set.Rows {
			if seen[row.Key()] {
				t.Fatalf("two rows are %q", row.ID)
			}
			seen[row.Key()] = true
		}
		if _, err := json.Marshal([]any{set, summary.New(set).Blocks()}); err != nil {
			t.Fatal(err)
		}
		for _, write := range []func(io.Writer, *measure.Set) error{gotext.Write, longform.Write} {
			written(t, write, set)
		}
	})
}

// FuzzRead covers detection, decoding and every format.
func FuzzRead(f *testing.F) {
	for _, seed := range []string{
		`{"machine_info":{},"benchmarks":[{"fullname":"a","stats":{"mean":1,"stddev":1,"rounds":2,"data":[1,2]}}]}`,
		`{"results":[{"name":"a","batch":2,"complexityN":3,"measurements":[{"elapsed":1,"cpucycles":2}]}]}`,
		`{"benchmarks":[{"runs":[{"values":[1,2],"warmups":[[1,2]]}]}],"metadata":{"name":"a","unit":"second"}}`,
		`{"benchmarks":[{"name":"a/1","run_type":"iteration","real_time":1,"cpu_time":1,"time_unit":"ns"}]}`,
		`{"testResults":{"s":[{"name":"a","mean":1,"sd":1,"df":"2"}]}}`, `[{"name":"a","unit":"MB","value":1,"better":"lower"}]`,
		`[{"name":"a","unit":"ms","value":1}]`, `{"a":{"latency":{"value":1}}}`,
		"name,n,run,time_ms,memory_mb,ipc\na,1,1,2,3.5,1\na,1.0,2,2,3.6,1\n", " * | name | time (ms) |\n * | a | 1 |\n",
		" * Benchmark (n) Mode Cnt Score Error Units\n * A.b 1 avgt 5 1.5 ± 0.2 ns/op <- best\n",
		"# Benchmark mode: Sampling time\n# Benchmark: a\n# Fork: 1 of 1\nIteration 1: 1.0 s/op\n\nResult \"a\":\n N = 2\n mean = 1.0 s/op\n",
		`{"Action":"output","Package":"m","Output":"BenchmarkA 1 1 ns/op\n"}`,
	} {
		f.Add([]byte(seed))
	}
	f.Add([]byte(`{"iters":[1,2],"times":[3,4]}`))
	f.Add([]byte(`{"Benchmarks":[{"DisplayInfo":"T.M: J","Method":"M","Statistics":{"Mean":1,"N":2,"OriginalValues":[1,1]}}]}`))
	f.Add([]byte(`[{"benchmark":"a","mode":"sample","primaryMetric":{"score":1,"rawDataHistogram":[[[[1,2]]]]},"secondaryMetrics":{"gc.time":{"rawData":[[]]}}}]`))
	fuzz(f, "", func(data []byte) (*measure.Set, error) { return results.ReadFrom(bytes.NewReader(data), "-") })
}

func FuzzJMHLog(f *testing.F) {
	f.Add([]byte("Benchmark  (a)  Mode  Cnt  Score   Error  Units\nA.b        x y  avgt    5  1.500 ± 0.250  ns/op\nA.b:·gc.count  x y  avgt 5 ≈ 0 counts\n"))
	f.Add([]byte("# Benchmark mode: Sampling time\n# Benchmark: a\n# Fork: 1 of 1\nIteration 1: 1.0 s/op\n  gc.time: 1.0 ms\n\nResult \"a\":\n N = 2\n mean = 1.0 s/op\n"))
	fuzz(f, ".log", jmhlog.Parse)
}

func FuzzJMHCSV(f *testing.F) { fuzz(f, ".scsv", jmhcsv.Parse) }

func FuzzGoText(f *testing.F) {
	f.Add([]byte("Unit x better=higher assume=exact\narm: a\nBenchmarkA/n=1-2 1 1e3 x 2 ns/op\n"))
	f.Add([]byte(`{"Action":"output","Package":"m","Output":"BenchmarkA 1 1 ns/op\n"}`))
	fuzz(f, "/go/", gotext.Parse)
}

func FuzzLongForm(f *testing.F) {
	f.Add([]byte("name;n;arm;process;value;unit;occurrences;warmup\na;1;x;1;1.250,5;ms;2;no\na;1;y;2;3 us;;;\n"))
	f.Add([]byte("name,mean,stddev,samples,error,confidence,better\n\"a\",9,2,4,1,95,lower\n"))
	fuzz(f, ".scsv", longform.Parse)
}
