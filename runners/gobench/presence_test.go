package gobench_test

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/perfnb/perfnb/internal/testenv"
)

func TestOneBenchmarkHidesNoOther(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	const shared = `
func BenchmarkPanics(b *testing.B) { panic("boom") }
func BenchmarkExits(b *testing.B) { os.Exit(0) }
func BenchmarkSkips(b *testing.B) { b.Skip() }
func BenchmarkSubs(b *testing.B) {
	b.Run("first", use(8))
	b.Run("exits", func(*testing.B) { os.Exit(3) })
	if !b.Run("fails", func(b *testing.B) { b.Fatal("wrong answer") }) { return }
	b.Run("skips", func(b *testing.B) { b.Skip() })
	b.Run("last", use(8))
}
func BenchmarkFlaky(b *testing.B) { if os.Mkdir("tried", 0o700) == nil { b.Fatal("once") }; use(8)(b) }
func group(b *testing.B) { b.Run("a", use(8)); b.Run("b", use(8)) }
`
	harness, w := revisions(t, files{"go.mod": goMod, "m_test.go": source(shared + `
func BenchmarkDeleted(b *testing.B) { use(8)(b) }
func BenchmarkHidden(b *testing.B) { group(b) }
func BenchmarkBreaks(b *testing.B) { group(b) }
func BenchmarkPart(b *testing.B) { group(b) }
`)}, files{"go.mod": goMod, "m_test.go": source(shared + `
func BenchmarkNew(b *testing.B) { use(8)(b) }
func BenchmarkHidden(b *testing.B) { b.Skip(); group(b) }
func BenchmarkBreaks(b *testing.B) { b.Fatal("no setup"); group(b) }
func BenchmarkPart(b *testing.B) { b.Run("a", func(b *testing.B) { b.Skip() }); b.Run("b", use(8)) }
`)})
	suite := mustBuildIn(t, harness, w)
	const broken, skipped, hidden = "broken: fails on base and head", "skipped: skips itself on base and head", "missing: skips itself on head"
	expectFates(t, suite, map[string]string{
		"Panics": broken, "Exits": broken, "Skips": skipped, "Flaky": "measured",
		"Subs/first": "measured", "Subs/exits": broken, "Subs/fails": broken, "Subs/skips": skipped, "Subs/last": "measured",
		"Deleted": "missing: is not in head", "New": "added: runs only on head", "Hidden/a": hidden, "Hidden/b": hidden,
		"Breaks/a": "failing: fails on head", "Breaks/b": "failing: fails on head", "Part/a": hidden, "Part/b": "measured",
	})
	outputs := map[string]string{"Panics": "boom", "Subs/exits": "status 3", "Subs/fails": "wrong answer", "Breaks/a": "no setup"}
	for _, row := range suite.Omitted {
		if !strings.Contains(row.Omission.Output, outputs[row.Name]) {
			t.Errorf("%s printed %q", row.Name, row.Omission.Output)
		}
	}
}

func TestHangingBenchmarks(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	tree := files{"go.mod": goMod, "m_test.go": source(`
func hang(*testing.B) { os.Mkdir("started", 0o700); time.Sleep(time.Hour) }
func BenchmarkWhole(b *testing.B) { hang(b) }
func BenchmarkSubs(b *testing.B) { b.Run("n=1", hang); b.Run("n=2", use(8)); b.Run("x=3", use(8)) }
`)}
	harness, w := revisions(t, tree, tree)
	harness.Arms, w.Trees, harness.Timeout = harness.Arms[:1], nil, 2*time.Second
	w.Exclude = []*regexp.Regexp{regexp.MustCompile("Whole|Subs n=1"), regexp.MustCompile("x=")}
	const excluded = "excluded: is excluded"
	expectFates(t, mustBuildIn(t, harness, w), map[string]string{"Whole": excluded, "Subs n=1": excluded, "Subs n=2": "measured", "Subs x=3": excluded})
	if _, err := os.Stat(filepath.Join(harness.Arms[0].Dir, "started")); err == nil {
		t.Error("an excluded benchmark was started")
	}
	harness.Bench = "Subs/n="
	expectFates(t, mustBuild(t, harness), map[string]string{"Subs n=1": "broken: fails on base", "Subs n=2": "measured"})
}

func TestPackagesThatNeverStart(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	const idle = "\nfunc TestMain(*testing.M) {}"
	benchmark := func(name, rest string) string {
		return source("func Benchmark" + name + "(b *testing.B) { b.Run(\"a\", use(8)) }" + rest)
	}
	base := files{
		"go.mod": goMod, "a/m_test.go": benchmark("Both", idle), "b/m_test.go": benchmark("Head", ""),
		"c/m_test.go": benchmark("Syntax", "\nfunc {"), "d/m_test.go": benchmark("Init", ""),
	}
	harness, w := revisions(t, base, with(base, files{"b/m_test.go": benchmark("Head", idle), "d/m_test.go": benchmark("Init", "\nfunc init() { panic(1) }")}))
	expectFates(t, mustBuildIn(t, harness, w), map[string]string{
		"Both":   "missing: is never run on base and head, where TestMain does not call m.Run",
		"Head/a": "missing: is never run on head, where TestMain does not call m.Run",
		"Syntax": "broken: fails on base and head",
		"Init/a": "failing: fails on head",
	})

	// A file that head adds, and that is copied onto base, is head's fault.
	copied := files{"go.mod": goMod, "m_test.go": benchmark("A", "\nfunc {")}
	harness, w = revisions(t, copied, copied)
	w.Trees.Changed, w.Trees.Copied = []string{"m_test.go"}, []string{w.Trees.Roots[0] + "/m_test.go"}
	_, err := harness.Build(t.Context(), w)
	expectError(t, err, "go test -c")
}

func TestCopiedBenchmarksHideNoneOfTheBase(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	copied := files{"go.mod": goMod, "m_test.go": source(`
func BenchmarkKept(b *testing.B) { b.Run("a", use(8)) }
func BenchmarkSkips(b *testing.B) { b.Skip() }
`)}
	for original, want := range map[string]map[string]string{
		`func BenchmarkKept(b *testing.B) { b.Run("a", use(8)); b.Run("b", use(8)) }
func BenchmarkSkips(b *testing.B) { use(8)(b) }
func BenchmarkGone(b *testing.B) { use(8)(b) }
func BenchmarkNeverRan(b *testing.B) { b.Fatal() }`: {
			"Kept/a": "measured", "Kept/b": "missing: is not in head", "Gone": "missing: is not in head", "Skips": "missing: skips itself on head",
		},
		"func BenchmarkGone(b *testing.B) { nothing() }": {"Kept/a": "measured", "Skips": "skipped: skips itself on base and head"},
	} {
		harness, w := revisions(t, copied, copied)
		harness.Arms[1].Env = []string{"DIFFERENT=1"}
		w.Trees.Original = func(context.Context) (string, string, error) {
			dir := module(t, original).Dir
			return dir, dir, nil
		}
		expectFates(t, mustBuildIn(t, harness, w), want)
	}
}
