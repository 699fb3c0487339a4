package gobench_test

import (
	"slices"
	"testing"
	"time"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/internal/lists"
	"github.com/perfnb/perfnb/internal/testenv"
	"github.com/perfnb/perfnb/runners"
	"github.com/perfnb/perfnb/runners/gobench"
)

func TestEachRoundHasALayoutThatItsArmsShare(t *testing.T) {
	testenv.Slow(t)
	const benchmark = `package m

import ("os"; "reflect"; "runtime"; "testing")

func BenchmarkPlace(b *testing.B) {
	for b.Loop() { work() }
	for unit, f := range map[string]any{"changed": work, "unchanged": os.Getenv, "runtime": runtime.GC} {
		b.ReportMetric(float64(reflect.ValueOf(f).Pointer()%(1<<24)), unit)
	}
	b.ReportMetric(float64(len(os.Getenv("PERFNB_PADDING"))), "padding")
}`
	// Each arm has functions that the other lacks, some of them in the FIPS module, which the linker keeps together.
	arm := func(source string) gobench.Arm {
		return gobench.Arm{Dir: folder(t, files{"go.mod": goMod, "m_test.go": benchmark, "m.go": "package m\n" + source})}
	}
	harness := gobench.Packages{Time: 10 * time.Millisecond, Arms: []gobench.Arm{
		arm(`import "html"; func work() string { return html.EscapeString("<a>") }`),
		arm(`import ("crypto/sha512"; "fmt"); func work() string { return fmt.Sprintf("%x", sha512.Sum512(nil)) }`),
	}}
	for layouts, want := range map[*int]int{nil: 4, new(2): 2, new(0): 1} {
		set, err := runners.Run(t.Context(), runners.Experiment{Name: "e", Harness: harness, Rounds: 4, Layouts: layouts, Seed: 1}, runners.Options{})
		if err != nil {
			t.Fatal(err)
		}
		for _, metric := range []string{"changed", "unchanged", "runtime", "padding"} {
			on := func(arm string) []float64 {
				return lists.Map(set.Rows[0].Find(metric, arm).Processes, func(p measure.Process) float64 { return p.Values[0] })
			}
			if len(slices.Compact(slices.Sorted(slices.Values(on("head"))))) != want {
				t.Errorf("%s is %v, want %d different values", metric, on("head"), want)
			}
			if want > 1 && !slices.Equal(on("base"), on("head")) {
				t.Errorf("%s is %v on base and %v on head", metric, on("base"), on("head"))
			}
		}
	}
}

func TestARowThatStartsAgainRepeatsNoLayoutAndStaysBalanced(t *testing.T) {
	// From its third layout on, the benchmark hands work between threads, so its rounds on one thread are dropped.
	seen := t.TempDir()
	harness := fourfold(t, `"fmt"; "runtime"`, `
var sink []byte
func BenchmarkChanges(b *testing.B) {
	padding := len(os.Getenv("PERFNB_PADDING"))
	if padding > 0 { _ = os.WriteFile(fmt.Sprint(`+"`"+seen+"/`"+`, padding), nil, 0o600) }
	layouts, _ := os.ReadDir(`+"`"+seen+"`"+`)
	for b.Loop() { if work(); len(layouts) > 2 { sink = make([]byte, 1024); runtime.Gosched() } }
	b.ReportMetric(float64(padding), "padding")
}`)
	set, err := runners.Run(t.Context(), runners.Experiment{Name: "e", Harness: harness, Rounds: 4, Lockstep: runners.LockstepOn, Seed: 1}, runners.Options{})
	if err != nil {
		t.Fatal(err)
	}
	row := set.Rows[0]
	if row.Turns.OneThread {
		t.Fatalf("the row kept the turns %+v", *row.Turns)
	}
	paddings := lists.Map(row.Find("padding", "head").Processes, func(p measure.Process) float64 { return p.Values[0] })
	if len(slices.Compact(slices.Sorted(slices.Values(paddings)))) != 4 {
		t.Errorf("the paddings are %v, want 4 different ones", paddings)
	}
	leaders := lists.Map(lists.Filter(row.Runs, func(r measure.Run) bool { return r.Position == 0 }), func(r measure.Run) string { return r.Arm })
	if leaders[0] == leaders[1] || leaders[2] == leaders[3] {
		t.Errorf("the rounds began with %v, want each arm once in each pair", leaders)
	}
}
