package results_test

import (
	"slices"
	"testing"
)

// Each expected figure is what the tool's console showed for the run that wrote the file.
func TestHarnessesOwnFigures(t *testing.T) {
	for _, c := range []struct {
		path, row, unit string
		want, digit     float64
		samples         int
	}{
		{"pytest.json", "test_sum.py::test_sum[1000]", "s", 14199.64e-9, 1e-13, 4},
		{"other/pytest.csv", "test_sum.py::test_sum[10] n=10", "s", 177.24e-9, 1e-13, 4},
		{"other/libtest.txt", "sum", "ns/op", 2389.10, 0, 1},
		{"vitest.json", "sort.bench.js > sort > numbers", "ms", 1000 / 2051283.28, 1e-11, 41026},
		{"vitest5.json", "sort.bench.js > sort > alone > numbers", "ms", 0.0003, 0.00005, 75753},
		{"other/catch2.xml", "strings/build", "ns", 18.7832, 0, 10},
		{"other/catch2.xml", "strings/long/build", "ns", 156.077, 0, 10},
	} {
		set := read(t, "testdata/"+c.path)
		s := find(t, set, c.row, "time")
		if near(t, c.row, s.Score(), c.want, c.digit); s.Metric.Unit != c.unit || s.Samples() != c.samples || len(s.Processes) > 1 || len(set.Warnings) > 0 {
			t.Errorf("%s gives\n%s", c.path, outline(set))
		}
	}
	near(t, "libtest's MB/s", find(t, read(t, "testdata/other/libtest.txt"), "zero", "MB/s").Score(), 61134, 0)
	// nanobench shows the median of the epochs, here 47,272,568,850.16 byte/s.
	fill := find(t, read(t, "testdata/nanobench.json"), "fill", "time")
	if near(t, "fill", 1e9/slices.Sorted(slices.Values(fill.Processes[0].Values))[1], 47272568850.16, 0); fill.Metric.Unit != "ns/byte" {
		t.Errorf("fill is in %s", fill.Metric.Unit)
	}
}

func TestLibtest(t *testing.T) {
	run := func(lines string) string { return "running 2 tests\n" + lines + "\n\ntest result: ok. 0 passed\n" }
	const a, b = "test m::a ... bench:       1,500 ns/iter (+/- 20)", "test b ... bench:       7.25 ns/iter (+/- 0.10)"
	checkExamples(t, []example{
		{"appended runs", run(a) + run(a), "m::a: time ns/op [1500] [1500]"},
		{"two programs", run(a) + run(a+"\n"+b), "m::a program=1: time ns/op [1500]\nm::a program=2: time ns/op [1500]\nb: time ns/op [7.25]"},
		{"two targets", "  Running benches/x.rs (target/release/deps/x-0123456789abcdef)\n" + run(a) + "  Running benches/y.rs (target\\release\\deps\\y-0123456789abcdef.exe)\n" + run(a),
			"m::a target=x: time ns/op [1500]\nm::a target=y: time ns/op [1500]"},
		{"output in between", run("test a ... hello\nbench:  12 ns/iter (+/- 1)"), "a: time ns/op [12]"},
		{"Criterion", "test sum/two words ... bench:        1234 ns/iter (+/- 5)\n", "sum/two words: time ns/op [1234]"},
		{"failed", run(b + "\ntest a ... FAILED"), "b: time ns/op [7.25]\nfailed-run"},
		{"all failed", "running 1 test\ntest a ... FAILED\n\ntest result: FAILED. 0 passed\n", "error: `cargo bench` that failed"},
		{"not Rust", "running 3 tests\nBenchmarkA 1 5 ns/op\n", "A: time ns/op [5]"},
		{"cut in a line", "running 2 tests\n" + b + "\ntest a ... bench:   1,2", "b: time ns/op [7.25]\nfailed-run"},
		{"cut after a line", "running 2 tests\n" + b + "\n", "b: time ns/op [7.25]\ntruncated"},
	})
}

func TestOtherHarnesses(t *testing.T) {
	const mean = `<BenchmarkResults name="b" samples="4"><mean value="9"/><standardDeviation value="2"/></BenchmarkResults>`
	const epochs = `{"name": "a", "batch": 1, "complexityN": -1, "measurements": [{"elapsed": 1e-9}, {"elapsed": 2e-9}]}`
	checkExamples(t, []example{
		{"a saved pytest run", `{"machine_info": {}, "benchmarks": [{"fullname": "t.py::a", "stats": {"mean": 9, "stddev": 2, "rounds": 4}}]}`, "t.py::a: time s 9±3.182 n=4"},
		{"Vitest threw", `{"files": [{"filepath": "a", "groups": [{"fullName": "g", "benchmarks": [{"name": "a", "mean": 9, "sd": 2, "sampleCount": 4}, {"name": "b", "samples": []}]}]}]}`,
			"g > a: time ms 9±3.182 n=4\nfailed-run"},
		{"Vitest 5 threw", `{"testResults": [{"name": "/p/a.js", "status": "failed", "assertionResults": [{"fullName": "u", "status": "failed"}, {"benchmarks": [{"name": "t", "tasks": [
			{"name": "b", "latency": {"mean": 9, "sd": 2, "samplesCount": 4}}, {"name": "stored", "fromStore": true, "latency": {"mean": 1}}]}]}]}]}`, "a.js > t > b: time ms 9±3.182 n=4\nfailed-run"},
		{"Catch 2", `<Catch name="x"><Group name="x"><TestCase name="t">a & b` + mean + `</TestCase></Group></Catch>`, "t/b: time ns 9±3.182 n=4"},
		{"Catch2 threw", `<Catch2TestRun><TestCase name="t">` + mean + `<BenchmarkResults name="c"><failed message="no"/></BenchmarkResults></TestCase></Catch2TestRun>`,
			"t/b: time ns 9±3.182 n=4\nfailed-run"},
		{"Catch2's assertion", `<Catch2TestRun><TestCase name="t">` + mean + `<OverallResult success="false"/></TestCase></Catch2TestRun>`, "t/b: time ns 9±3.182 n=4\nfailed-run"},
		{"Catch2 cut", `<Catch2TestRun><TestCase name="t">` + mean, "error: truncated"},
		{"github-action-benchmark", `[{"name": "a", "unit": "req/s", "value": 70, "range": "3"}, {"name": "b", "value": 1.5, "unit": "Megabytes"}, {"name": "c", "unit": "Percent", "value": 5}]`,
			"a: throughput req/s [70]\nb: size MB [1.5]\nc: Percent Percent [5]\nno-direction"},
		{"Vitest 1", `{"numTotalTests": 1, "testResults": {"s": [{"name": "a", "mean": 9, "sd": 2, "df": 3, "samples": [7, 8, 10, 11]}]}}`, "s > a: time ms 9±3.182 n=4"},
		{"counts as a script leaves them", `{"machine_info": {}, "benchmarks": [{"name": "a", "stats": {"mean": 9, "stddev": 2, "rounds": 4.0}}, {"name": "b", "stats": {"mean": 9, "stddev": 2, "rounds": "4"}}]}`,
			"a: time s 9±3.182 n=4\nb: time s 9±3.182 n=4"},
		{"half a count", `{"machine_info": {}, "benchmarks": [{"name": "a", "stats": {"mean": 9, "rounds": 4.5}}]}`, "error: 4.5 is not a whole number"},
		{"nanobench rendered twice", `{"results": [` + epochs + `]} {"results": [` + epochs + `, ` + epochs + `]}`, "a occurrence=1: time ns/op [1 2]\na occurrence=2: time ns/op [1 2]"},
		{"JMH's CSV without its mode", "Benchmark,Samples,Score,Score Error (99.9%),Unit\nA.b,5,1.5,0.1,ns/op\n", `error: without its column "Mode"`},
		{"a direction that is none", `[{"name": "a", "unit": "MB", "value": 1, "better": "up"}]`, `error: has "up" for "better"`},
		{"a word for a value", "[\n" + `{"name": "a", "unit": "ms", "value": "n/a"}]`, `error: line 2: "n/a" is not a number`},
		{"appended", `[{"name": "a", "unit": "ms", "value": 1}] [{"name": "a", "unit": "us", "value": 2000}]`, "a: time ms [1] [2]"},
		{"no value", `[{"name": "a", "unit": "ms", "value": 1}, {"name": "b"}]`, `error: entry 2 ("b") lacks`},
		{"Bencher", `{"runs": {"throughput": {"value": 5}}, "b": {"file-size": {"value": 9}, "latency": {"lower_value": 1, "value": 2}}}`, "b: time ns [2]\nruns: throughput ops/s [5]"},
		{"BenchmarkDotNet 0.9", `{"HostEnvironmentInfo": {"ProcessorName": {"IsValueCreated": true, "Value": "X"}},
			"Benchmarks": [{"Type": "T", "Method": "M", "Statistics": {"N": 4, "Mean": 9, "StandardDeviation": 2}}]}`, "T.M: time ns 9±3.182 n=4"},
	})
}
