package jmh

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"

	"github.com/perfnb/perfnb/runners"
	"github.com/perfnb/perfnb/runners/internal/jmhresult"
	"github.com/perfnb/perfnb/runners/jvm"
)

var compileReader = sync.OnceValues(func() ([]string, error) { return compileTestdata("reader") })

// worktree returns an arm in a new folder, which holds the files and a jar of
// testdata/reader whose bytes are like no other's.
func worktree(t *testing.T, files map[string]string) Arm {
	t.Helper()
	needJava(t)
	classpath, err := compileReader()
	if err != nil {
		t.Fatal(err)
	}
	var jar bytes.Buffer
	dir, w := t.TempDir(), zip.NewWriter(&jar)
	err = errors.Join(w.AddFS(os.DirFS(classpath[0])), w.SetComment(dir), w.Close())
	tree := fstest.MapFS{"benchmarks.jar": {Data: jar.Bytes()}}
	for name, text := range files {
		tree[name] = &fstest.MapFile{Data: []byte(text)}
	}
	if err := errors.Join(err, os.CopyFS(dir, tree)); err != nil {
		t.Fatal(err)
	}
	return Arm{Dir: dir, Classpath: slices.Concat([]string{"benchmarks.jar"}, classpath[1:])}
}

func revisions(base, head Arm, changed ...string) runners.Workspace {
	return runners.Workspace{Say: func(string) {}, Trees: &runners.Trees{Roots: []string{base.Dir, head.Dir}, Changed: changed}}
}

func needWatcher(t *testing.T) {
	t.Helper()
	if runtime.GOOS != "linux" {
		t.Skip("files are watched only on Linux")
	}
}

func TestOnlyRowsThatReadNothingChangedAreIdentical(t *testing.T) {
	t.Parallel()
	needWatcher(t)
	base := worktree(t, map[string]string{"same/data": "a", "built/data": "a", "corpus/1": "a", "corpus/2": "a", "gone/data": "a"})
	head := worktree(t, map[string]string{"same/data": "a", "built/data": "b", "corpus/1": "a", "corpus/2": "b", "README.md": "new"})
	workspace := revisions(base, head, "README.md", "corpus/2", "gone/data")
	workspace.Exclude = []*regexp.Regexp{regexp.MustCompile("excluded")}
	suite := mustBuildIn(t, Harness{Arms: []Arm{base, head}}, workspace)

	rows := strings.ReplaceAll(strings.Join(rowNames(suite), " "), "reader.Reader.", "")
	if rows != "bare built deleted excluded firstOfMany same slowToOpen" || !slices.Equal(suite.Identical, []int{0, 5}) || warning(suite, "identical-binaries") != "" {
		t.Errorf("of %s, %v are identical; warnings %v", rows, suite.Identical, suite.Warnings)
	}
	want := []string{"reader.Reader.broken: broken, fails on base and head"}
	if diff := cmp.Diff(want, omissions(suite)); diff != "" || !strings.Contains(suite.Omitted[0].Omission.Output, "no such luck") {
		t.Errorf("%s\n%+v", diff, suite.Omitted)
	}
	fork(t, suite, "reader.Reader.deleted", 0)
	_, err := suite.Measure(t.Context(), 2, 1)
	expectError(t, err, "gone/data")
}

func TestSourcesThatChangedWithoutTheJarAreNamed(t *testing.T) {
	t.Parallel()
	const source, copied, test = "core/src/main/kotlin/Lib.kt", "src/main/java/Bench.java", "core/src/test/java/LibTest.java"
	base, head := worktree(t, map[string]string{source: "a", copied: "b"}), worktree(t, map[string]string{source: "b", copied: "b", test: "b"})
	suite := mustBuildIn(t, Harness{Arms: []Arm{base, head}, Options: []string{"bare"}}, revisions(base, head, source, copied, test))
	if got := warning(suite, "identical-binaries"); !strings.Contains(got, "although "+source+" changed") {
		t.Errorf("got %q", got)
	}
}

func TestArmsThatRunDifferentlyAreNotAlike(t *testing.T) {
	for name, change := range map[string]func(*arm){
		"nothing":           func(*arm) {},
		"classpath":         func(a *arm) { a.hash = "other" },
		"JDK":               func(a *arm) { a.jdk.Home = "/other" },
		"flags":             func(a *arm) { a.Flags = []string{"-Xint"} },
		"environment":       func(a *arm) { a.Env = []string{"A=b"} },
		"folder":            func(a *arm) { a.Dir = "/head/other" },
		"folder outside it": func(a *arm) { a.Dir = "/base/bench" },
	} {
		r := runner{arms: []*arm{{Arm: Arm{Dir: "/base/bench"}, jdk: &jvm.JDK{}}, {Arm: Arm{Dir: "/head/bench"}, jdk: &jvm.JDK{}}}}
		change(r.arms[1])
		if got := r.alike(&runners.Trees{Roots: []string{"/base", "/head"}}); got != (name == "nothing") {
			t.Errorf("with another %s, alike is %v", name, got)
		}
	}
}

func TestIdenticalJarsWithoutGitAreMeasuredWithAWarningExceptInAStudy(t *testing.T) {
	t.Parallel()
	base, head := worktree(t, nil), worktree(t, nil)
	h := Harness{Arms: []Arm{base, head}}
	workspace := revisions(base, head)
	workspace.Dir = t.TempDir()
	study, err := jmhresult.BuildGiven(t.Context(), h, workspace)
	if err != nil || study.Identical != nil || study.Discovered {
		t.Errorf("got %+v, %v", study, err)
	}
	h.Arms[1].Classpath[0], h.Arms[1].Dir = filepath.Join(head.Dir, "benchmarks.jar"), base.Dir
	if suite := mustBuild(t, h); suite.Identical != nil || warning(suite, "identical-binaries") == "" {
		t.Errorf("%v are identical; warnings %v", suite.Identical, suite.Warnings)
	}
}

func TestABenchmarkThatTheCopyHidIsMissing(t *testing.T) {
	t.Parallel()
	// Both arms now have the zoo's benchmarks, and the base had the reader's.
	original, classpath := worktree(t, nil), zoo(t)
	var arms []Arm
	for range 2 {
		dir := t.TempDir()
		if err := os.Symlink(classpath[0], filepath.Join(dir, "benchmarks.jar")); err != nil {
			t.Fatal(err)
		}
		arms = append(arms, Arm{Dir: dir, Classpath: slices.Concat([]string{filepath.Join(dir, "benchmarks.jar")}, classpath[1:])})
	}
	workspace := revisions(arms[0], arms[1])
	workspace.Trees.Original = func(context.Context) (string, string, error) { return original.Dir, original.Dir, nil }
	suite := mustBuildIn(t, Harness{Arms: arms, Options: []string{"bare"}}, workspace)
	if got := omissions(suite); len(suite.Rows) != 0 || !slices.Equal(got, []string{"reader.Reader.bare: missing, is not in head"}) {
		t.Errorf("rows %v, omitted %q", suite.Rows, got)
	}

	workspace.Trees.Original = func(context.Context) (string, string, error) { return "", "", fs.ErrInvalid }
	workspace.Exclude = []*regexp.Regexp{regexp.MustCompile(".")}
	if suite := mustBuildIn(t, Harness{Arms: arms, Options: []string{"bare|pair"}}, workspace); len(suite.Rows) != 1 || suite.Omitted != nil {
		t.Errorf("with an original that does not build: rows %v, omitted %q", suite.Rows, omissions(suite))
	}
}

func TestAClassThatWasNotBuiltFromItsChangedSourceIsRefused(t *testing.T) {
	t.Parallel()
	const source, class = "core/src/main/java/reader/Reader.java", "core/target/classes/reader/Reader.class"
	for name, c := range map[string]struct {
		base, head map[string]string
		refused    bool
	}{
		"its module was not built": {map[string]string{source: "a", "b/Bench.class": ""}, map[string]string{source: "b", "b/Bench.class": ""}, true},
		"the jar has another copy": {map[string]string{source: "a", class: "a"}, map[string]string{source: "b", class: "b"}, true},
		"a comment changed":        {map[string]string{source: "a", class: "a"}, map[string]string{source: "b", class: "a"}, false},
	} {
		var arms []*arm
		for _, files := range []map[string]string{c.base, c.head} {
			a, err := openArm(t.Context(), worktree(t, files), func(string) {})
			if err != nil {
				t.Fatal(err)
			}
			arms = append(arms, a)
		}
		if err := refuseStaleClasses(revisions(arms[0].Arm, arms[1].Arm, source).Trees, arms); (err != nil) != c.refused {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
