package gobench_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/perfnb/perfnb/internal/testenv"
	"github.com/perfnb/perfnb/runners/gobench"
)

func TestEachRowRunsExactlyItsBenchmark(t *testing.T) {
	t.Parallel()
	arm := module(t, `
func BenchmarkTwin(b *testing.B) { use(16)(b) }
func BenchmarkSub(b *testing.B) {
	b.Run("n=1", use(32))
	b.Run("n=10", use(48))
	b.Run("a+(b) [c|d", use(64))
	b.Run("dup", use(80))
	b.Run("dup", use(96))
	b.Run("size-2", use(112))
	b.Run("size-2/deeper", use(128))
}
func BenchmarkCustom(b *testing.B) {
	print("noise")
	os.Stdout.WriteString("a line\nand no newline 1")
	b.SetBytes(1)
	for range b.N { sink = make([]byte, 144) }
	b.ReportMetric(7, "hits/op")
}
func BenchmarkUntimed(b *testing.B) { use(160)(b); b.ReportMetric(0, "ns/op") }
func TestNeverRuns(t *testing.T) { t.Fail() }
func Benchmarking() {}
`)
	write(t, arm.Dir, files{"sub/m_test.go": source("func BenchmarkTwin(b *testing.B) { use(8)(b) }"), "plain/m_test.go": "package m\n\nvar it = doesNotCompile()\n"})
	suite := mustBuild(t, gobench.Packages{Arms: []gobench.Arm{arm}, Time: 5 * time.Millisecond})
	bytes := map[string]float64{
		"Twin pkg=example.com/m": 16, "Twin pkg=example.com/m/sub": 8, "Sub n=1": 32, "Sub n=10": 48, "Sub/a+(b)_[c|d": 64,
		"Sub/dup": 80, "Sub/dup#01": 96, "Sub/size-2": 112, "Sub/size-2/deeper": 128, "Custom": 144, "Untimed": 160,
	}
	if len(fates(suite)) != len(bytes) || !suite.Discovered || suite.Expected(0) < 5*time.Millisecond {
		t.Errorf("the rows are %v", fates(suite))
	}
	for name, want := range bytes {
		expectBytes(t, suite, name, 0, want)
	}
	if got := read(t, suite, rowNamed(t, suite, "Custom"), 0); got["hits/op"] != 7 || got["MB/s"] <= 0 {
		t.Errorf("Custom read %v", got)
	}
	chosen := mustBuild(t, gobench.Packages{Arms: []gobench.Arm{arm}, Patterns: []string{"."}, Bench: "Sub/n=|(Twin|Custom)$", Args: []string{"-test.skip", "Custom|Sub/n=10"}})
	expectFates(t, chosen, map[string]string{"Twin": "measured", "Sub n=1": "measured"})
}

const flagged = `
func BenchmarkShort(b *testing.B) { if testing.Short() { use(16)(b) } else { use(32)(b) }; b.ReportMetric(float64(b.N), "n") }
func BenchmarkProcs(b *testing.B) { b.Run("size-2", func(b *testing.B) { use(16 * procs())(b) }) }
`

func TestFlagsApplyAsInGoTest(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	arm := module(t, flagged)
	write(t, arm.Dir, files{"m.go": "package m\n\nimport \"runtime\"\n\nfunc procs() int { return runtime.GOMAXPROCS(0) }\n"})
	plain := mustBuild(t, gobench.Packages{Arms: []gobench.Arm{arm}, Time: 5 * time.Millisecond, Args: []string{"-test.cpu=1,2"}})
	expectBytes(t, plain, "Short gomaxprocs=1", 0, 32)
	expectBytes(t, plain, "Procs/size-2 gomaxprocs=1", 0, 16)
	expectBytes(t, plain, "Procs/size-2 gomaxprocs=2", 0, 32)

	arm.Env = []string{"GOFLAGS=-short '-cpu=3' -benchtime=5000x -v -json -count=3", "GOGC=200"}
	suite := mustBuild(t, gobench.Packages{Arms: []gobench.Arm{arm}})
	expectBytes(t, suite, "Short", 0, 16)
	expectBytes(t, suite, "Procs/size-2", 0, 48)
	if n := read(t, suite, rowNamed(t, suite, "Short"), 0)["n"]; n != 5000 {
		t.Errorf("it ran %v iterations", n)
	}
	if facts := fmt.Sprint(suite.Environment); !strings.Contains(facts, "{GOFLAGS -short") || !strings.Contains(facts, "{GOGC 200}") || strings.Contains(facts, "GOMEMLIMIT") {
		t.Errorf("the environment is %s", facts)
	}
	if suite.Artifacts["base environment"] == plain.Artifacts["base environment"] {
		t.Error("the artifacts do not depend on the environment")
	}
}

func TestArmsThatMakeNoDifferenceAreNoticed(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	arm := module(t, "func BenchmarkA(b *testing.B) { use(8)(b) }")
	suite := mustBuild(t, gobench.Packages{Arms: []gobench.Arm{arm, arm}})
	if len(suite.Warnings) != 1 || suite.Warnings[0].Code != "identical-binaries" || len(suite.Identical) > 0 {
		t.Errorf("got %v", suite.Warnings)
	}
}

func TestPackagesThatCannotBeMeasured(t *testing.T) {
	t.Parallel()
	arms := []gobench.Arm{module(t, "func BenchmarkA(b *testing.B) { use(8)(b) }")}
	broken := module(t, "func BenchmarkA(b *testing.B) { nothing() }")
	for want, harness := range map[string]gobench.Packages{
		`matches "Nothing"`:   {Arms: arms, Bench: "Nothing"},
		"missing closing )":   {Arms: arms, Bench: "("},
		"go list ./missing":   {Arms: arms, Patterns: []string{"./missing"}},
		"cannot be passed on": {Arms: arms, Args: []string{"-test.count=5"}},
		"positive numbers":    {Arms: arms, Args: []string{"-test.cpu=0"}},
		"head: go test -c":    {Arms: []gobench.Arm{arms[0], broken}},
		"base: go test -c":    {Arms: []gobench.Arm{broken, arms[0]}},
	} {
		_, err := build(t, harness)
		expectError(t, err, want)
	}
}
