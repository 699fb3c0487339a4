package results_test

import (
	"cmp"
	"path/filepath"
	"strings"
	"testing"

	"github.com/perfnb/perfnb/internal/testenv"
	"github.com/perfnb/perfnb/runners/results"
)

func checkHyperfine(t *testing.T, path string) {
	type export struct {
		Results []struct {
			Command string
			Mean    float64
			Times   []float64
		}
	}
	rows := read(t, path).Rows
	for _, r := range decode[export](t, path).Results {
		if r.Command == "false" {
			continue
		}
		s := &rows[0].Series[0]
		near(t, r.Command, rawMean(s), r.Mean, 0)
		if rows[0].Name != r.Command || len(s.Processes) != len(r.Times) {
			t.Errorf("%s has %d processes; want %s with %d", rows[0].Name, len(s.Processes), r.Command, len(r.Times))
		}
		rows = rows[1:]
	}
	if len(rows) > 0 {
		t.Errorf("%s should not be there", rows[0].ID)
	}
}

func TestHyperfine(t *testing.T) {
	checkHyperfine(t, "testdata/hyperfine.json")
	checkExamples(t, []example{
		{"crashes", `{"results":[{"command":"a","mean":3,"times":[5,0.1,6,0.2],"exit_codes":[0,139,0,null]}]}`, "a: time s [5] [6]\nfailed-run"},
		{"one command twice", `{"results":[{"command":"a","times":[1]},{"command":"a","times":[2]}]}`, "a occurrence=1: time s [1]\na occurrence=2: time s [2]"},
		{"after messages", "Benchmark 1: a\n{\n" + `"results":[{"command":"a","times":[1]}]}`, "a: time s [1]"},
		{"in Markdown", "```json\n{\n" + `"results":[{"command":"a","times":[1]}]}` + "\n```\n", "a: time s [1]"},
	})
	t.Run("samples", func(t *testing.T) {
		checkHyperfine(t, testenv.Shared(t, "samples/hyperfine/bencher-one.json"))
		checkHyperfine(t, testenv.Shared(t, "samples/hyperfine/bencher-two.json"))
	})
}

// checkGoogleBenchmark compares means with the entries whose names have a suffix.
func checkGoogleBenchmark(t *testing.T, path, suffix string) {
	type file struct {
		Benchmarks []struct {
			Name string
			Real float64 `json:"real_time"`
		}
	}
	set, checked := read(t, path), 0
	for _, b := range decode[file](t, path).Benchmarks {
		if name, ok := strings.CutSuffix(b.Name, suffix); ok {
			near(t, name, find(t, set, name, "time").Score(), b.Real, 0)
			checked++
		}
	}
	if checked != len(set.Rows) {
		t.Errorf("%s has %d rows, want %d", path, len(set.Rows), checked)
	}
}

func TestGoogleBenchmark(t *testing.T) {
	checkGoogleBenchmark(t, "testdata/gbench-repetitions.json", "_mean")
	checkGoogleBenchmark(t, "testdata/gbench-aggregates.json", "_mean")
	set := read(t, "testdata/gbench-repetitions.json")
	if s := find(t, set, "BM_Copy/8", "hits"); len(s.Processes) != 1 || s.Samples() != 3 || !s.Metric.Neutral {
		t.Errorf("the counter is %+v", s)
	}
	checkExamples(t, []example{
		// The error is t(0.975, 3) × 2 / √4.
		{"aggregates alone", `{"benchmarks":[{"name":"a_mean","real_time":9,"repetitions":4},{"name":"a_stddev","real_time":2}]}`, "a: time ns 9±3.182 n=4"},
		{"old aggregates", `{"benchmarks":[{"name":"a","real_time":1,"x":NaN},{"name":"a","real_time":3},
			{"name":"a_mean","real_time":2},{"name":"a_stddev","real_time":1.4},{"name":"b_mean","real_time":7}]}`, "a: time ns [1 3]\nb_mean: time ns [7]"},
	})
	t.Run("samples", func(t *testing.T) {
		checkGoogleBenchmark(t, testenv.Shared(t, "samples/gbench/dtoa-counters.json"), "")
		checkGoogleBenchmark(t, testenv.Shared(t, "samples/gbench/scope-old-format.json"), "")
	})
}

func TestPyperf(t *testing.T) {
	// The means are from pyperf itself.
	s := find(t, read(t, "testdata/pyperf.json"), "sum", "time")
	near(t, "mean", s.Score(), 6.23e-6, 0.005e-6)
	if len(s.Processes) != 3 || s.Samples() != 6 || len(s.Processes[0].Warmup) != 1 {
		t.Errorf("got %+v", s.Processes)
	}
	checkExamples(t, []example{
		{"calibration alone", `{"benchmarks":[{"metadata":{"name":"a"},"runs":[{"warmups":[[1,2]]}]}]}`, "error: a: it has no values"},
		{"memory", `{"metadata":{"name":"a","unit":"byte"},"benchmarks":[{"runs":[{"values":[8]}]}]}`, "a: memory B [8]"},
	})
	t.Run("samples", func(t *testing.T) {
		for name, means := range map[string][3]float64{"py36": {2.127002e-06, 3.704373e-06, 4.613266e-06}, "py38": {2.128387e-06, 3.18287e-06, 4.172531e-06}} {
			for i, row := range read(t, testenv.Shared(t, "samples/pyperf/mult-list-"+name+".json")).Rows {
				near(t, name+" "+row.Name, row.Series[0].Score(), means[i], 1e-12)
			}
		}
	})
}

func checkCriterion(t *testing.T, path, name, folder string) {
	type estimate struct {
		Point float64 `json:"point_estimate"`
	}
	// Criterion prints the slope, or the mean if all samples have one length.
	own := decode[struct{ Mean, Slope estimate }](t, filepath.Join(folder, "estimates.json"))
	s := find(t, read(t, path), name, "time")
	near(t, name, s.Score(), cmp.Or(own.Slope, own.Mean).Point, 0)
	if len(s.Processes) != 1 {
		t.Errorf("%s has %d processes", name, len(s.Processes))
	}
}

func TestCriterion(t *testing.T) {
	const root, ten = "testdata/criterion", "testdata/criterion/sum/range_u64_/10"
	for _, path := range []string{root, root + "@main", ten, ten + "/main", ten + "/new/sample.json", ten + "/new/estimates.json", ten + "/new/benchmark.json"} {
		checkCriterion(t, path, "sum/range<u64>/10", ten+"/new")
	}
	if latest, saved := read(t, root), read(t, root+"@main"); len(latest.Rows) != 2 || len(saved.Rows) != 1 {
		t.Errorf("the baselines have %d and %d rows", len(latest.Rows), len(saved.Rows))
	}
	if _, err := results.Read(root + "@mian"); err == nil || !strings.Contains(err.Error(), "main, new") {
		t.Errorf("a misspelt baseline gives %v", err)
	}
	t.Run("samples", func(t *testing.T) {
		dir := testenv.Shared(t, "samples/criterion")
		checkCriterion(t, dir, "basic dice", dir+"/basic-dice/new")
	})
}

func TestBenchmarkDotNet(t *testing.T) {
	result := func(launch, nanoseconds string) string {
		return `{"IterationMode":"Workload","IterationStage":"Result","Operations":10,"LaunchIndex":` + launch + `,"Nanoseconds":` + nanoseconds + `}`
	}
	checkExamples(t, []example{
		{"launches", `{"Benchmarks":[{"DisplayInfo":"T.M: Dry [N=1, S=a&b]","Namespace":"N","Type":"T","Method":"M","Parameters":"N=1&S=a&b",
			"Statistics":{"OriginalValues":[1,2,3]},"Measurements":[` + result("1", "10") + "," + result("1", "20") + "," + result("2", "30") + `]}]}`,
			"N.T.M N=1 S=a&b: time ns [1 2] [3]"},
		{"jobs and a failure", `{"Benchmarks":[{"DisplayInfo":"T.M: Job-ABCDEF(Runtime=8)","Type":"T","Method":"M","Statistics":{"OriginalValues":[1]}},
			{"DisplayInfo":"T.M: Job-GHIJKL(Runtime=9)","Type":"T","Method":"M","Statistics":{"OriginalValues":[2]}},{"Type":"T","Method":"X","Statistics":null}]}`,
			"T.M job=Job(Runtime=8): time ns [1]\nT.M job=Job(Runtime=9): time ns [2]\nfailed-run"},
	})
	t.Run("samples", func(t *testing.T) {
		type report struct {
			Benchmarks []struct {
				FullName   string
				Statistics struct{ Mean float64 }
				Memory     *struct{ BytesAllocatedPerOperation float64 }
			}
		}
		for _, name := range []string{"fib-full.json", "memory-full.json"} {
			path := testenv.Shared(t, "samples/benchmarkdotnet/"+name)
			for _, b := range decode[report](t, path).Benchmarks {
				near(t, b.FullName, rawMean(find(t, read(t, path), b.FullName, "time")), b.Statistics.Mean, 0)
				if b.Memory != nil {
					near(t, b.FullName, find(t, read(t, path), b.FullName, "B/op").Score(), b.Memory.BytesAllocatedPerOperation, 0)
				}
			}
		}
	})
}
