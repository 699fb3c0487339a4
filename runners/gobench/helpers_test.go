package gobench_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/runners"
	"github.com/perfnb/perfnb/runners/gobench"
)

// files maps names to contents.
type files = map[string]string

const goMod = "module example.com/m\n\ngo 1.24\n"

// source returns a test file with the usual imports, and use(n), a benchmark that
// allocates n bytes. Bytes tell benchmarks apart even on a noisy host.
func source(declarations string) string {
	return `package m

import ("os"; "sync"; "testing"; "time")

var (sink []byte; once sync.Once; _ = time.Now; _ = os.Exit)

func use(n int) func(*testing.B) { return func(b *testing.B) { for b.Loop() { sink = make([]byte, n) } } }
` + declarations
}

func with(base, changes files) files {
	merged := maps.Clone(base)
	maps.Copy(merged, changes)
	maps.DeleteFunc(merged, func(_, text string) bool { return text == "" })
	return merged
}

func module(t *testing.T, declarations string) gobench.Arm {
	t.Helper()
	return gobench.Arm{Dir: folder(t, files{"go.mod": goMod, "m_test.go": source(declarations)})}
}

// revisions returns arms and a workspace as package git would, for two trees.
func revisions(t *testing.T, base, head files) (gobench.Packages, runners.Workspace) {
	t.Helper()
	trees := &runners.Trees{Checkout: t.TempDir(), Roots: []string{folder(t, base), folder(t, head)}}
	for name := range with(base, head) {
		if base[name] != head[name] {
			trees.Changed = append(trees.Changed, name)
		}
	}
	w := workspace(t)
	w.Trees = trees
	return gobench.Packages{Arms: []gobench.Arm{{Dir: trees.Roots[0]}, {Dir: trees.Roots[1]}}}, w
}

func workspace(t *testing.T) runners.Workspace {
	return runners.Workspace{Dir: t.TempDir(), Effort: runners.Quick, Say: func(string) {}}
}

func build(t *testing.T, h runners.Harness) (*runners.Suite, error) {
	t.Helper()
	return h.Build(t.Context(), workspace(t))
}

func mustBuild(t *testing.T, h runners.Harness) *runners.Suite {
	t.Helper()
	return mustBuildIn(t, h, workspace(t))
}

func mustBuildIn(t *testing.T, h runners.Harness, w runners.Workspace) *runners.Suite {
	t.Helper()
	suite, err := h.Build(t.Context(), w)
	if err != nil {
		t.Fatal(err)
	}
	if suite.Close != nil {
		t.Cleanup(func() { _ = suite.Close() })
	}
	return suite
}

func rowNamed(t *testing.T, suite *runners.Suite, name string) int {
	t.Helper()
	row := slices.IndexFunc(suite.Rows, func(id measure.ID) bool { return id.String() == name })
	if row < 0 {
		t.Fatalf("%s is not among %v; left out are %v", name, suite.Rows, fates(suite))
	}
	return row
}

// read returns one process's values by unit.
func read(t *testing.T, suite *runners.Suite, row, arm int) map[string]float64 {
	t.Helper()
	readings, err := suite.Measure(t.Context(), row, arm)
	if err != nil {
		t.Fatal(err)
	}
	values := map[string]float64{}
	for _, r := range readings {
		values[r.Metric.Unit] = r.Values[0]
	}
	return values
}

// expectBytes allows for the runtime's own allocations, which a loaded host
// spreads over few iterations.
func expectBytes(t *testing.T, suite *runners.Suite, name string, arm int, want float64) {
	t.Helper()
	got := read(t, suite, rowNamed(t, suite, name), arm)["B/op"]
	if got < want || got >= want+8 {
		t.Errorf("%s allocates %v B on arm %d, want %v", name, got, arm, want)
	}
}

// fates says what becomes of each benchmark.
func fates(suite *runners.Suite) map[string]string {
	all := map[string]string{}
	for row, id := range suite.Rows {
		if all[id.String()] = "measured"; slices.Contains(suite.Identical, row) {
			all[id.String()] = "identical"
		}
	}
	for _, row := range suite.Omitted {
		all[row.String()] += fmt.Sprintf("%s: %s", row.Omission.Reason, row.Omission.Detail)
	}
	return all
}

func expectFates(t *testing.T, suite *runners.Suite, want map[string]string) {
	t.Helper()
	if diff := cmp.Diff(want, fates(suite)); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func folder(t *testing.T, contents files) string {
	t.Helper()
	dir := t.TempDir()
	write(t, dir, contents)
	return dir
}

func write(t *testing.T, dir string, contents files) {
	t.Helper()
	for name, text := range contents {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

func expectError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want an error with %q", err, want)
	}
}
