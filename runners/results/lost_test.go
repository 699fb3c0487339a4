package results_test

import (
	"bytes"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/perfnb/perfnb/analysis/assess"
	"github.com/perfnb/perfnb/analysis/compare"
	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/analysis/summary"
	"github.com/perfnb/perfnb/analysis/verdict"
	"github.com/perfnb/perfnb/internal/lists"
	"github.com/perfnb/perfnb/runners/formats/gotext"
	"github.com/perfnb/perfnb/runners/formats/longform"
)

// gate returns the verdict of --fail-on, with a margin that one process a side can meet.
func gate(t *testing.T, on string, sides ...*measure.Set) report.Verdict {
	t.Helper()
	set := sides[0]
	if len(sides) > 1 {
		set = compare.Join(sides...)
	} else {
		set.OmitOneSided()
	}
	hypotheses, _ := verdict.Gate(on)
	a, err := assess.New(set, assess.Options{Hypotheses: hypotheses, Margin: 0.5})
	if err != nil {
		t.Fatal(err)
	}
	return a.Scorecard.Verdict
}

// formats write a benchmark's values. Each file has a sound benchmark too.
var formats = []struct {
	name, start, benchmark, value, between, end string
	words                                       []string
}{
	{"table", "name,time_ms\n", "%[2]s", "%[1]s,%[2]s\n", "", "", []string{"inf", "-Inf", "NaN", "∞", "NA"}},
	{"wide table", "name,time,result\n", "%[2]s", "%[1]s,%[2]s ms,1\n", "", "", []string{"inf"}},
	{"Go", "goos: linux\n", "%[2]s", "Benchmark%[1]s 1 %[2]s ns/op\n", "", "", []string{"+Inf", "NaN"}},
	{"hyperfine", `{"results":[`, `{"command":%[1]q,"times":[%[2]s]}`, "%[2]s", ",", "]}", []string{"null", "Infinity"}},
	{"pyperf", `{"benchmarks":[`, `{"metadata":{"name":%[1]q},"runs":[{"values":[%[2]s]}]}`, "%[2]s", ",", "]}", []string{"NaN"}},
	{"Google Benchmark", `{"benchmarks":[`, "%[2]s", `{"name":%[1]q,"real_time":%[2]s}`, ",", "]}", []string{"Infinity"}},
	{"BenchmarkDotNet", `{"Benchmarks":[`, `{"DisplayInfo":"","Method":%[1]q,"Statistics":{"OriginalValues":[%[2]s]}}`, "%[2]s", ",", "]}", []string{`"NaN"`}},
	{"JMH JSON", "[", `{"benchmark":%[1]q,"mode":"avgt","primaryMetric":{"scoreUnit":"ns/op","rawData":[[%[2]s]]}}`, "%[2]s", ",", "]", []string{`"+INF"`}},
	{"JMH log", "", "# Benchmark mode: Average time, time/op\n# Benchmark: %[1]s\n# Fork: 1 of 1\n%[2]s\nResult \"%[1]s\":\n", "Iteration   1: %[2]s ns/op\n", "", "", []string{"NaN"}},
}

func TestValuesThatAreNotNumbersNeverPass(t *testing.T) {
	sound := []string{"10.001", "10.012", "10.003", "10.024"}
	for _, f := range formats {
		side := func(values ...string) *measure.Set {
			benchmark := func(name string, values []string) string {
				return fmt.Sprintf(f.benchmark, name, strings.Join(lists.Map(values, func(v string) string { return fmt.Sprintf(f.value, name, v) }), f.between))
			}
			return read(t, save(t, f.start+benchmark("A", sound)+f.between+benchmark("B", values)+f.end))
		}
		if got := gate(t, "slower", side(sound...), side(sound...)); got != report.Pass {
			t.Errorf("%s: sound files give %s", f.name, got)
		}
		for _, word := range f.words {
			for _, values := range [][]string{{sound[0], word, sound[1], word, sound[2]}, {word, word}} {
				got := fmt.Sprint(gate(t, "slower", side(sound...), side(values...)), " ", gate(t, "slower", side(values...), side(sound...)),
					" ", gate(t, "slower", side(values...), side(values...)))
				if got != "FAIL INCONCLUSIVE INCONCLUSIVE" {
					t.Errorf("%s with %v in head, base and both: %s", f.name, values, got)
				}
			}
		}
	}
}

func TestALossCountsAgainstItsOwnArmAndMetric(t *testing.T) {
	const table = "name,arm,run,time_ms\na,old,1,5.01\na,old,2,5.02\na,new,1,5.01\na,new,2,5.02\n"
	for more, want := range map[string]report.Verdict{
		"": report.Pass, "a,new,3,inf\n": report.Fail, "a,old,3,inf\n": report.Inconclusive, "a,new,3,\n": report.Inconclusive,
		"b,old,1,inf\nb,new,1,5\n": report.Inconclusive,
	} {
		if got := gate(t, "slower", read(t, save(t, table+more))); got != want {
			t.Errorf("with %q: %s, want %s", more, got, want)
		}
	}
	side := func(allocs string) *measure.Set {
		return read(t, save(t, strings.Repeat("BenchmarkA 1 10.01 ns/op 2 allocs/op\n", 3)+"BenchmarkA 1 10.02 ns/op "+allocs+" allocs/op\n"))
	}
	if time, allocs := gate(t, "slower", side("2"), side("NaN")), gate(t, "allocs", side("2"), side("NaN")); time != report.Pass || allocs != report.Inconclusive {
		t.Errorf("a lost count gives %s for time and %s for allocations", time, allocs)
	}
}

func TestEveryOutputKeepsAFailure(t *testing.T) {
	const table = "name,arm,run,time_ms\na,old,1,5.01\na,old,2,5.02\na,new,1,5.01\na,new,2,5.02\n"
	omit := func(reason measure.Reason) func(*measure.Set) {
		return func(s *measure.Set) {
			s.Rows = append(s.Rows, measure.Row{ID: measure.ID{Name: "b"}, Omission: &measure.Omission{Reason: reason, Detail: "fails on new"}})
		}
	}
	for _, c := range []struct {
		name  string
		spoil func(*measure.Set)
		want  report.Verdict
	}{
		{"nothing", func(*measure.Set) {}, report.Pass},
		{"a process", func(s *measure.Set) { s.Design.Stopped = measure.Failed }, report.Fail},
		{"a check", func(s *measure.Set) { s.Checks = []measure.Check{{Command: "make test", Output: "a\nb"}} }, report.Fail},
		{"a benchmark", omit(measure.Failing), report.Fail},
		{"a missing benchmark", omit(measure.Missing), report.Inconclusive},
	} {
		set := read(t, save(t, table))
		set.Design = &measure.Design{Stopped: measure.Settled}
		c.spoil(set)
		if warned := len(summary.New(set).Warnings) > 0; warned != (c.want != report.Pass) {
			t.Errorf("%s failed, and the summary warns: %t", c.name, warned)
		}
		for _, write := range []func(io.Writer, *measure.Set) error{longform.Write, gotext.Write} {
			var out bytes.Buffer
			if err := write(&out, set); err != nil {
				t.Fatal(err)
			}
			if got := gate(t, "slower", read(t, save(t, out.String()))); got != c.want {
				t.Errorf("%s failed, and this gives %s:\n%s", c.name, got, &out)
			}
		}
	}
}

func TestAPauseInCriterionsFirstSampleHardlyCounts(t *testing.T) {
	var iters, times []string
	for i := 1; i <= 100; i++ {
		iters, times = append(iters, fmt.Sprint(1000*i)), append(times, fmt.Sprint(27_000*i))
	}
	times[0] = "727000" // the plain mean of the samples is then 34 ns
	set := read(t, save(t, `{"iters":[`+strings.Join(iters, ",")+`],"times":[`+strings.Join(times, ",")+"]}"))
	// The slope through the origin gains 700,000 × 1,000 / Σ(1,000 i)².
	near(t, "the mean", set.Rows[0].Series[0].Score(), 27+700.0/338350, 0)
}
