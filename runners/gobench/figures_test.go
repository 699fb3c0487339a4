package gobench_test

import (
	"maps"
	"strconv"
	"testing"
	"time"

	"github.com/perfnb/perfnb/analysis/verdict"
	"github.com/perfnb/perfnb/internal/testenv"
	"github.com/perfnb/perfnb/runners"
	"github.com/perfnb/perfnb/runners/gobench"
)

// traps holds benchmarks that a short process gets wrong. Each arm has its own
// value of SLOW.
const traps = `
var slow, total = len(os.Getenv("SLOW")), 0

//go:noinline
func spin(n int) { for i := range n { total += i } }

func BenchmarkFirstUse(b *testing.B) {
	once.Do(func() { time.Sleep(150 * time.Millisecond) })
	for range b.N { spin(100 * slow) }
}
func BenchmarkSetup(b *testing.B) {
	sink = make([]byte, 32<<20)
	for range b.N { time.Sleep(time.Millisecond) }
	b.ReportMetric(b.Elapsed().Seconds(), "seconds")
}
func BenchmarkVerbose(b *testing.B) { if testing.Verbose() { b.Run("loud", use(64)) } else { b.Run("quiet", use(16)) } }
func BenchmarkGrows(b *testing.B) {
	for i := 0; b.Loop(); i++ { spin(i * slow) }
	b.ReportMetric(float64(b.N), "n")
}
func BenchmarkIgnoresN(b *testing.B) { time.Sleep(20 * time.Millisecond) }
func BenchmarkOneShot(b *testing.B) { time.Sleep(1100 * time.Millisecond) }
func BenchmarkCodec(b *testing.B) {
	pause := time.Duration(0)
	b.Run("encode", func(b *testing.B) { pause = 20 * time.Millisecond; use(8)(b) })
	b.Run("decode", func(b *testing.B) { for range b.N { time.Sleep(time.Millisecond + pause) } })
}
func BenchmarkOnceInAll(b *testing.B) { sink = make([]byte, 1024); for range b.N { time.Sleep(2 * time.Millisecond) } }
func BenchmarkNothing(b *testing.B) {}
func BenchmarkEmptyLoop(b *testing.B) { for range b.N {} }
func BenchmarkParallel(b *testing.B) { b.RunParallel(func(pb *testing.PB) { for pb.Next() {} }) }
func BenchmarkFailsLater(b *testing.B) { if b.N > 1 && slow > 1 { b.Fatal("too many") }; spin(b.N) }
`

// fastest reads the best of three processes. One may last only a few milliseconds, which a busy host can
// stall for several times as long, whereas a trap slows them all.
func fastest(t *testing.T, suite *runners.Suite, row, arm int) map[string]float64 {
	t.Helper()
	best := read(t, suite, row, arm)
	for range 2 {
		if next := read(t, suite, row, arm); next["ns/op"] < best["ns/op"] {
			best = next
		}
	}
	return best
}

func TestFiguresAreThoseOfGoTest(t *testing.T) {
	testenv.Slow(t)
	base := module(t, traps)
	head := base
	base.Env, head.Env = []string{"SLOW=1"}, []string{"SLOW=12345678"}
	harness := gobench.Packages{Arms: []gobench.Arm{base, head}}
	suite := mustBuild(t, harness)
	calibrate := func(name string) (int, map[string]string) {
		row := rowNamed(t, suite, name)
		settings, err := suite.Calibrate(t.Context(), row, nil)
		if err != nil {
			t.Fatal(err)
		}
		return row, settings
	}

	row, settings := calibrate("FirstUse")
	if fast, slow := fastest(t, suite, row, 0)["ns/op"], fastest(t, suite, row, 1)["ns/op"]; fast > 5000 || slow < 2*fast {
		t.Errorf("a corpus built on first use gave %v and %v ns with %v", fast, slow, settings)
	}

	// In a second there are up to 1,000 iterations to share the 32 MiB.
	row, settings = calibrate("Setup")
	if got := read(t, suite, row, 0); got["seconds"] < 0.3 || got["B/op"] < 25<<10 || got["B/op"] > 250<<10 || settings["lengthened for"] != "timed setup" {
		t.Errorf("a timed setup gave %v with %v", got, settings)
	}

	for name, least := range map[string]float64{"OneShot": 1.1e9, "Codec/decode": 21e6} {
		if row, settings = calibrate(name); read(t, suite, row, 1)["ns/op"] < least {
			t.Errorf("%s took under %v ns with %v", name, least, settings)
		}
	}
	expectBytes(t, suite, "OnceInAll", 0, 0)
	expectBytes(t, suite, "Verbose/quiet", 0, 16)
	if fate := fates(suite)["Verbose/loud"]; fate != "" {
		t.Errorf("a benchmark that needs -v is %s", fate)
	}

	row, settings = calibrate("Grows")
	fast, slow := fastest(t, suite, row, 0), read(t, suite, row, 1)
	if fast["n"] != slow["n"] || strconv.Itoa(int(fast["n"])) != settings["iterations"] || slow["ns/op"] < 3*fast["ns/op"] {
		t.Errorf("a growing cost gave %v and %v with %v", fast, slow, settings)
	}
	if _, again := calibrate("Grows"); !maps.Equal(again, settings) {
		t.Errorf("the settings changed from %v to %v", settings, again)
	}
	if _, err := suite.Calibrate(t.Context(), row, map[string]string{"iterations": "77"}); err != nil || read(t, suite, row, 1)["n"] != 77 {
		t.Errorf("stored settings were not adopted: %v", err)
	}

	for _, name := range []string{"IgnoresN", "Nothing"} {
		row, _ = calibrate(name)
		_, err := suite.Measure(t.Context(), row, 0)
		expectError(t, err, name+" ignores b.N")
	}
	if got := fastest(t, suite, rowNamed(t, suite, "EmptyLoop"), 0)["ns/op"]; got < 0.05 || got > 10 {
		t.Errorf("an empty loop takes %v ns", got)
	}

	// With a plain count, RunParallel would hand out iterations a few at a time.
	if row, settings = calibrate("Parallel"); fastest(t, suite, row, 0)["ns/op"] > 6 {
		t.Errorf("an empty parallel loop is slow with %v", settings)
	}
	whole := workspace(t)
	whole.Lockstep, harness.Bench = runners.LockstepOff, "Parallel"
	if settings, _ = mustBuildIn(t, harness, whole).Calibrate(t.Context(), 0, nil); settings["time"] == "" {
		t.Errorf("without the hook, a parallel benchmark has %v", settings)
	}

	row, settings = calibrate("FailsLater")
	read(t, suite, row, 0)
	_, err := suite.Measure(t.Context(), row, 1)
	if expectError(t, err, "too many"); settings != nil {
		t.Errorf("a failing row has %v", settings)
	}

	harness.Time, harness.Bench = 20*time.Millisecond, "Setup"
	suite = mustBuild(t, harness)
	if _, settings = calibrate("Setup"); settings["lengthened for"] != "" {
		t.Errorf("a chosen time gave %v", settings)
	}
}

func TestALargeHeapLengthensTheProcess(t *testing.T) {
	suite := mustBuild(t, gobench.Packages{Arms: []gobench.Arm{module(t, `
var live []byte
func init() { live = make([]byte, 64<<20); for i := 0; i < len(live); i += 4096 { live[i] = 1 } }
func BenchmarkHeap(b *testing.B) { for b.Loop() { sink = make([]byte, 256<<10); time.Sleep(time.Millisecond) } }
`)}})
	if settings, err := suite.Calibrate(t.Context(), 0, nil); err != nil || settings["lengthened for"] != "a large heap" {
		t.Errorf("got %v, %v", settings, err)
	}
}

func TestDataIsFoundThroughCaller(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	own := files{"go.mod": goMod, "data": "sixteen letters.", "m.go": `package m

import ("os"; "path/filepath"; "runtime")

func load() []byte {
	_, file, _, _ := runtime.Caller(0)
	data, _ := os.ReadFile(filepath.Join(filepath.Dir(file), "data"))
	return data
}
`, "m_test.go": source(`
var data = load()
func BenchmarkSilent(b *testing.B) { use(len(data))(b) }
`),
		// This one hides the call from a reader of the source, as a library would.
		"lib/m.go": `package m

import ("os"; "path/filepath"; rt "runtime")

func load() ([]byte, error) {
	_, file, _, _ := rt.Caller(0)
	return os.ReadFile(filepath.Join(filepath.Dir(file), "../data"))
}
`, "lib/m_test.go": source(`func BenchmarkSkips(b *testing.B) { data, err := load(); if err != nil { b.Skip() }; use(len(data))(b) }`)}
	harness, w := revisions(t, own, with(own, files{"data": "twice as many letters as before."}))
	harness.Time = 5 * time.Millisecond
	suite := mustBuildIn(t, harness, w)
	expectFates(t, suite, map[string]string{"Silent": "measured", "Skips": "measured"})
	for _, name := range []string{"Silent", "Skips"} {
		expectBytes(t, suite, name, 0, 16)
		expectBytes(t, suite, name, 1, 32)
	}
	if hashes := suite.Artifacts; hashes["base package ."] != hashes["head package ."] {
		t.Errorf("the hashes depend on the folder: %v", hashes)
	}
}

func TestACostThatBeginsLateDoesNotPass(t *testing.T) {
	testenv.Slow(t)
	// A process of 50 ms has some 40 iterations, and `go test` some 900.
	dir := folder(t, map[string]string{"go.mod": "module m\n\ngo 1.24\n", "m_test.go": source(`
func BenchmarkLate(b *testing.B) {
	for i := range b.N {
		if time.Sleep(time.Millisecond); i > 300 && os.Getenv("LATE") != "" { time.Sleep(3 * time.Millisecond) }
	}
}`)})
	claims, _ := verdict.Parse("", "H1 claim: Late no slower by 50%")
	harness := gobench.Packages{Arms: []gobench.Arm{{Dir: dir}, {Dir: dir, Env: []string{"LATE=1"}}}}
	set, err := runners.Run(t.Context(), runners.Experiment{Name: "e", Harness: harness, Hypotheses: claims, Effort: runners.Quick, Rounds: 4}, runners.Options{})
	if err != nil {
		t.Fatal(err)
	}
	if row := set.Rows[0]; row.Find("time", "head").Score() < 1.5*row.Find("time", "base").Score() {
		t.Errorf("the late cost was missed, with the settings %v", row.Settings)
	}
}
