package pace_test

import (
	"context"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/runners/gobench/internal/pace"
	"github.com/perfnb/perfnb/runners/process"
)

const ms = 1e6

// model gives the ns that a number of iterations take.
type model func(n float64) float64

func line(setup, each float64) model { return func(n float64) float64 { return setup + each*n } }

// simulate calibrates a row on a host that slows each process by up to a quarter,
// and one in twenty by a half more, and that once stalls outside the timed part. It
// returns the row and the timed ns that were spent.
func simulate(t *testing.T, seed uint64, arms ...model) (row *pace.Row, settings map[string]string, spent float64) {
	t.Helper()
	random := rand.New(rand.NewPCG(seed, 0))
	stalls := true
	row = &pace.Row{Name: "BenchmarkA", Arms: []string{"base", "head"}, Time: 100 * time.Millisecond}
	row.Run = func(_ context.Context, arm int, benchtime string) (pace.Sample, error) {
		n, err := strconv.Atoi(strings.TrimSuffix(benchtime, "x"))
		ns := arms[arm](float64(n))*(1+random.Float64()/4) + 1000*random.Float64()
		if random.IntN(20) == 0 {
			ns *= 1.5
		}
		spent += ns
		wall := time.Duration(ns + 5*ms)
		if stalls && random.IntN(5) == 0 {
			wall, stalls = wall+time.Second, false
		}
		return pace.Sample{N: n, Usage: process.Usage{Wall: wall, User: wall}, Readings: []measure.Reading{
			{Metric: measure.Metric{Unit: "ns/op"}, Values: []float64{ns / float64(n)}},
		}}, err
	}
	settings, err := row.Calibrate(t.Context(), nil)
	if err != nil {
		t.Fatal(err)
	}
	return row, settings, spent
}

func TestNoiseSeldomLengthensAProcess(t *testing.T) {
	const trials = 1000
	for _, each := range []float64{0.3, 50, 1e4, 1 * ms, 10 * ms} {
		lengthened, total := 0, 0.0
		for seed := range uint64(trials) {
			_, settings, spent := simulate(t, seed, line(200, each), line(200, each))
			if settings["iterations"] == "" {
				t.Fatalf("equal arms of %v ns got %v", each, settings)
			}
			if total += spent; settings["lengthened for"] != "" {
				lengthened++
			}
		}
		if lengthened > trials/50 || total/trials > 300*ms {
			t.Errorf("at %v ns, %d rows were lengthened, and calibrating took %.0f ms", each, lengthened, total/trials/ms)
		}
	}
}

func TestProcessesHaveSensibleLengths(t *testing.T) {
	square := func(factor float64) model { return func(n float64) float64 { return 100 + factor*n*n } }
	// Its first iterations are slow, as when each opens a connection.
	warming := func(n float64) float64 { return 0.4*ms*min(n, 200) + 3e4*n }
	for name, c := range map[string]struct {
		arms   []model
		shared bool
		// least and most bound each arm's process, in ms.
		least, most float64
	}{
		"10 times slower":         {[]model{line(0, 50), line(0, 500)}, true, 10, 400},
		"1,000 times slower":      {[]model{line(0, 50), line(0, 5e4)}, false, 45, 130},
		"setup":                   {[]model{line(300*ms, 50), line(300*ms, 100)}, true, 600, 4000},
		"setup, 100 times slower": {[]model{line(50*ms, 50), line(50*ms, 5000)}, false, 200, 1500},
		"growth":                  {[]model{square(1), square(2)}, true, 200, 2000},
		"growth, far slower":      {[]model{square(1), square(200)}, true, 1, 2000},
		"slow":                    {[]model{line(0, 3000*ms), line(0, 3000*ms)}, true, 3000, 6000},
		"warming":                 {[]model{warming, warming}, true, 45, 1500},
	} {
		for seed := range uint64(200) {
			row, settings, _ := simulate(t, seed, c.arms...)
			for arm, cost := range c.arms {
				s, err := row.Measure(t.Context(), arm)
				if took := cost(float64(s.N)) / ms; err != nil || took < c.least || took > c.most || (settings["iterations"] != "") != c.shared {
					t.Fatalf("%s, seed %d: arm %d takes %.0f ms with %v: %v", name, seed, arm, took, settings, err)
				}
			}
		}
	}
}

func TestIgnoringNIsNeverGivenAFigure(t *testing.T) {
	for _, ns := range []float64{200, 1 * ms, 70 * ms, 600 * ms} {
		for seed := range uint64(500) {
			row, settings, _ := simulate(t, seed, line(0, 50), line(ns, 0))
			if ns >= 500*ms && settings["iterations"] == "1" {
				continue // noise took it past a second, where one iteration is go test's own figure
			}
			if _, err := row.Measure(t.Context(), 1); err == nil || !strings.Contains(err.Error(), "ignores b.N") {
				t.Fatalf("%v ns, seed %d: got %v with %v", ns, seed, err, settings)
			}
		}
	}
}

func TestTheRuntimesOwnBytesAreNotTheBenchmarks(t *testing.T) {
	// Each case runs 50 iterations. `go test -benchtime 50x` reports 106 B/op for a
	// loop that allocates nothing, whenever the runtime starts a thread.
	for _, c := range []struct{ bytes, allocs, want float64 }{{106, 0, 0}, {16, 1, 16}, {1000, 0, 1000}} {
		row := &pace.Row{Name: "BenchmarkA", Arms: []string{"base"}, Count: 1}
		row.Run = func(context.Context, int, string) (pace.Sample, error) {
			return pace.Sample{N: 50, Readings: []measure.Reading{
				{Metric: measure.Metric{Unit: "ns/op"}, Values: []float64{2 * ms}},
				{Metric: measure.Metric{Unit: "B/op"}, Values: []float64{c.bytes}},
				{Metric: measure.Metric{Unit: "allocs/op"}, Values: []float64{c.allocs}},
			}}, nil
		}
		got, err := row.Measure(t.Context(), 0)
		if err != nil || got.PerOp("B/op") != c.want {
			t.Errorf("%v B/op at %v allocs/op reads %v (%v), want %v", c.bytes, c.allocs, got.PerOp("B/op"), err, c.want)
		}
	}
}

func TestABenchmarkThatSetsItsOwnCountIsAnError(t *testing.T) {
	row, probes := &pace.Row{Name: "BenchmarkA", Arms: []string{"base"}, Time: 100 * time.Millisecond}, 0
	row.Run = func(context.Context, int, string) (pace.Sample, error) {
		if probes++; probes > 100 {
			t.Fatal("the probes do not end")
		}
		return pace.Sample{N: 50, Readings: []measure.Reading{{Metric: measure.Metric{Unit: "ns/op"}, Values: []float64{1000}}}}, nil
	}
	if _, err := row.Measure(t.Context(), 0); err == nil || !strings.Contains(err.Error(), "ignores b.N") {
		t.Errorf("got %v", err)
	}
}

func TestALateCostDoesNotGiveASlowBaseTheFastArmsCount(t *testing.T) {
	base, head := line(200, 15e3), func(n float64) float64 { return 1e3*n + 2e3*max(0, n-2e5) }
	row, _, _ := simulate(t, 1, base, head)
	if !row.Lengthen(t.Context()) {
		t.Fatal("the late cost was missed")
	}
	for arm, cost := range []model{base, head} {
		if s, err := row.Measure(t.Context(), arm); err != nil || cost(float64(s.N)) < 500*ms || cost(float64(s.N)) > 3000*ms {
			t.Errorf("arm %d runs %d iterations (%v)", arm, s.N, err)
		}
	}
}

func TestALateCostIsFoundInARowThatIsAlreadyLong(t *testing.T) {
	// Head's 600 iterations take 0.6 s, and the 1,000 of `go test` take 8 s more than base's.
	row, _, _ := simulate(t, 1, line(0, ms), func(n float64) float64 { return ms*n + 20*ms*max(0, n-600) })
	if _, err := row.Calibrate(t.Context(), map[string]string{"iterations": "600"}); err != nil || !row.Lengthen(t.Context()) {
		t.Errorf("the late cost was missed (%v)", err)
	}
}

func TestAnArmLikeTheBaseTakesOneProbe(t *testing.T) {
	for _, c := range []struct {
		name            string
		head            model
		oneProbe, waits bool
	}{
		{"the same", line(50*ms, 50), true, true},
		{"slower", line(50*ms, 150), false, false},
		{"a longer setup", line(120*ms, 50), false, false},
	} {
		arms, probes := []model{line(50*ms, 50), c.head}, 0
		sample := func(arm, n int) pace.Sample {
			ns := arms[arm](float64(n))
			return pace.Sample{N: n, Usage: process.Usage{Wall: time.Duration(ns), User: time.Duration(ns)}, Readings: []measure.Reading{
				{Metric: measure.Metric{Unit: "ns/op"}, Values: []float64{ns / float64(n)}},
			}}
		}
		row := &pace.Row{Arms: []string{"base", "head"}, Time: 100 * time.Millisecond, Cold: []pace.Sample{sample(0, 1), sample(1, 1)}}
		row.Run = func(_ context.Context, arm int, benchtime string) (pace.Sample, error) {
			n, err := strconv.Atoi(strings.TrimSuffix(benchtime, "x"))
			probes += arm
			return sample(arm, n), err
		}
		if _, err := row.Calibrate(t.Context(), nil); err != nil || (probes == 1) != c.oneProbe || row.CanWait() != c.waits {
			t.Errorf("%s: %d probes of head, and the row can wait: %v (%v)", c.name, probes, row.CanWait(), err)
		}
	}
}

// A count of a few dozen would time cold iterations, and make the arm look many times slower.
func TestAStalledProbeDoesNotShrinkTheCount(t *testing.T) {
	for stalled := 1; stalled <= 5; stalled++ {
		runs := 0
		head := func(n float64) float64 {
			if runs++; runs == stalled {
				return 200*ms + 150*n
			}
			return 200 + 150*n
		}
		row, settings, _ := simulate(t, 1, line(200, 50), head)
		for arm := range row.Arms {
			if s, err := row.Measure(t.Context(), arm); err != nil || s.N < 100_000 {
				t.Errorf("with a stall in run %d, arm %d has %d iterations, by %v: %v", stalled, arm, s.N, settings, err)
			}
		}
	}
}
