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
