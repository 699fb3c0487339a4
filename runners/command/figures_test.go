package command_test

import (
	"fmt"
	"net"
	"os"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/internal/testenv"
	"github.com/perfnb/perfnb/runners"
	"github.com/perfnb/perfnb/runners/command"
	"github.com/perfnb/perfnb/runners/control"
)

// firstReadings returns those of a harness's first process, or its first error.
func firstReadings(t *testing.T, h command.Harness) ([]runners.Reading, error) {
	t.Helper()
	suite, err := build(t.Context(), t, h)
	if err != nil {
		return nil, err
	}
	defer func() { _ = suite.Close() }()
	return suite.Measure(t.Context(), 0, 0)
}

func TestAPrintedFigureIsReadWithItsUnitAndDirection(t *testing.T) {
	for _, c := range []struct {
		printed string
		metric  command.Metric
		want    string
	}{
		{"took 250 ms; took 1.5 s", command.Metric{Name: "a", Pattern: `took (\S+) (\w+)`}, "[0.25 1.5] s false"},
		{"12,345.5 ops/sec", command.Metric{Name: "a", Pattern: `(\S+) (ops/sec)`}, "[12345.5] ops/sec true"},
		{"2 KiB/s", command.Metric{Name: "a", Pattern: `(\S+) (\S+)`}, "[2048] B/s true"},
		{"7", command.Metric{Name: "throughput", Pattern: `(\d+)`}, "[7]  true"},
		{"7", command.Metric{Name: "throughput", Pattern: `(\d+)`, Unit: "ms"}, "write throughput:higher="},
		{"7", command.Metric{Name: "errors", Pattern: `(\d+)`, Unit: "errors/s"}, "write errors:higher="},
		{"2 Gbit/s", command.Metric{Name: "a", Pattern: `(\d+) (\S+)`}, "[2e+09] bit/s true"},
		{"  0 requests in 1.00s, 0.00B read", command.Metric{Name: "time", Pattern: `(\d+)`}, "reports errors (0 requests in"},
		{"7", command.Metric{Name: "score", Pattern: `(\d+)`, Better: "higher"}, "[7]  true"},
		{"7", command.Metric{Name: "score", Pattern: `(\d+)`}, "write score:higher="},
		{"all done", command.Metric{Name: "time", Pattern: `(\d+)`}, "matches nothing; correct it\nThe output ends:\nall done"},
		{"took NaN", command.Metric{Name: "time", Pattern: `took (\S+)`}, `matches "NaN", which is not a number`},
		{"took 0,9", command.Metric{Name: "time", Pattern: `took (\S+)`}, `matches "0,9", which is not a number`},
		{"1 ms 2 kB", command.Metric{Name: "time", Pattern: `(\d) (\w+)`}, `in both "s" and "B"`},
		{"7", command.Metric{Name: "time", Pattern: `\d+`}, "needs a group for the number"},
		{"7", command.Metric{Name: "time", Pattern: `(\d+`}, "not a regular expression"},
	} {
		readings, err := firstReadings(t, command.Harness{Shell: true, Commands: lines("echo '" + c.printed + "' >&2"), Metrics: []command.Metric{c.metric}})
		got := fmt.Sprint(err)
		if err == nil {
			got = fmt.Sprintln(readings[0].Values, readings[0].Metric.Unit, readings[0].Metric.HigherIsBetter)
			if wall := readings[1].Metric; !readings[0].Metric.Primary || wall.Primary || !wall.Neutral {
				t.Errorf("%q gives %+v", c.printed, readings)
			}
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%q gives %s, want %s", c.printed, got, c.want)
		}
	}
}

// counting starts a script that has the number of runs so far in $n.
const counting = `echo >>runs; n=$(($(wc -l <runs))); `

func TestOneProcessServesAllTheBenchmarksThatItReports(t *testing.T) {
	t.Chdir(t.TempDir())
	h := command.Harness{Shell: true, Results: "out.txt", Commands: lines(
		counting+`printf 'BenchmarkA 9 %d ns/op\nBenchmarkB 9 %d ns/op\nBenchmarkGone 9 1 ns/op\n' $n $((n+100)) >out.txt`,
		counting+`printf 'BenchmarkA 9 %d ns/op\nBenchmarkB 9 %d ns/op\n' $n $((n+100)) >out.txt`,
	)}
	set, err := runners.Run(t.Context(), runners.Experiment{Name: "e", Harness: control.Add(h), Rounds: 6}, runners.Options{})
	if err != nil {
		t.Fatal(err)
	}
	// Two runs list the rows, twelve measure both, and twelve the control.
	if runs, _ := os.ReadFile("runs"); len(runs) != 26 {
		t.Errorf("there were %d runs", len(runs))
	}
	a, b := set.Rows[0], set.Rows[1]
	for i, run := range b.Runs {
		value := func(row measure.Row) float64 { return row.Find("time", run.Arm).Processes[i/2].Values[0] }
		if value(b) != value(a)+100 || run.Arm != a.Runs[i].Arm || run.Position != i%2 {
			t.Errorf("run %d of B is %+v with %v, and of A %+v with %v", i, run, value(b), a.Runs[i], value(a))
		}
	}
	if gone := set.Omitted(measure.Missing); len(b.Runs) != 12 || len(gone) != 1 || gone[0].Name != "Gone" {
		t.Errorf("B has %d runs, and %v are missing", len(b.Runs), gone)
	}
}

func TestResultsThatARunDidNotGiveAreRefused(t *testing.T) {
	const result = `echo "BenchmarkA 9 $n ns/op"`
	for _, c := range []struct{ script, results, want string }{
		{"echo oops", "out.txt", "did not write"},
		{"test -e out.txt || " + result + " >out.txt", "out.txt", "left from an earlier run"},
		{result + " >>out.txt", "out.txt", "adds to"},
		{"for i in $(seq $((n == 1 ? 50 : 1))); do " + result + "; done >>out.txt", "out.txt", "adds to"},
		{"echo oops", "-", "The output ends:\noops"},
		{result + "; test $n = 1 || echo BenchmarkB 9 1 ns/op", "-", "B is in this run's results"},
		{result + "; test $n != 1 || echo BenchmarkB 9 1 ns/op", "-", "B was in the first run's results"},
	} {
		t.Chdir(t.TempDir())
		if _, err := firstReadings(t, command.Harness{Shell: true, Results: c.results, Commands: lines(counting + c.script)}); !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%s: got %v, want %s", c.script, err, c.want)
		}
	}
}

func TestEachRunHasAFreshWarmServerThatThenEnds(t *testing.T) {
	testenv.Need(t, "node")
	t.Chdir(t.TempDir())
	const serve = `node -e 'let n = 0; const kept = Buffer.alloc(200e6, 1);
		http.createServer((_, out) => { for (const end = process.cpuUsage().user + 1e5; process.cpuUsage().user < end;); out.end(++n + " " + kept[9]) }).listen({port}, "127.0.0.1")' &`
	const get = `node -e 'http.get("http://127.0.0.1:{port}", r => r.pipe(process.stdout)); fs.writeFileSync("port", "{port}")'`
	suite := mustBuild(t, command.Harness{
		Commands: []command.Command{{Line: get, Serve: serve}}, Warmup: 1, Metrics: []command.Metric{{Name: "requests", Pattern: `^(\d+)`, Better: "lower"}},
	})
	for range 2 {
		readings, err := suite.Measure(t.Context(), 0, 0)
		if err != nil || readings[0].Values[0] != 2 {
			t.Fatalf("got %+v (%v)", readings, err)
		}
		if runtime.GOOS == "linux" && (readings[2].Values[0] < 0.08 || readings[3].Values[0] < 200e6) {
			t.Errorf("the server used %+v", readings[2:])
		}
		port, _ := os.ReadFile("port")
		if conn, err := net.Dial("tcp", "127.0.0.1:"+string(port)); err == nil {
			conn.Close()
			t.Error("the server still listens")
		}
	}
}

func TestAServerThatDoesNotServeIsAnError(t *testing.T) {
	for serve, want := range map[string]string{
		"echo {port} is bad; exit 3":   "the server exited with status 3",
		"echo {port} is done":          "must run until perfnb ends it\nThe output ends:",
		"echo {port} waits; sleep 100": " waits",
		"sleep 100":                    "write {port} in both",
	} {
		_, err := firstReadings(t, command.Harness{Commands: []command.Command{{Line: "true {port}", Serve: serve}}, Timeout: 2 * time.Second})
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v", serve, err)
		}
	}
}
