package guard

import (
	"bytes"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/perfnb/perfnb/runners/internal/jvmtool"
	"github.com/perfnb/perfnb/runners/process"
)

func release(t *testing.T, version string) build {
	t.Helper()
	b, err := findBuild(t.Context(), nil, version)
	if err != nil {
		t.Fatal(err)
	}
	return b
}

// install lays jars out as an installed Groovy has them, and returns its folder.
func install(t *testing.T, jars ...string) string {
	t.Helper()
	lib := filepath.Join(t.TempDir(), "my groovy [1]", "lib")
	if err := os.MkdirAll(lib, 0o777); err != nil {
		t.Fatal(err)
	}
	for _, jar := range jars {
		if err := os.Symlink(jar, filepath.Join(lib, filepath.Base(jar))); err != nil {
			t.Fatal(err)
		}
	}
	return filepath.Dir(lib)
}

func TestOnlyGroovy6HasTheChangeAndJavapAgrees(t *testing.T) {
	jdk := needJava(t)
	for version, want := range map[string]bool{DefaultBase: false, DefaultHead: true} {
		b := release(t, version)
		if b.specialised() != want || b.String() != "Groovy "+version {
			t.Errorf("%s reads as %s, specialised: %v", version, b, b.specialised())
		}
		code, err := process.Output(t.Context(), process.Command{Args: []string{
			jdk.Tool("javap"), "-p", "-c", "-cp", jvmtool.Classpath(b.jars...), strings.TrimSuffix(selectorClass, ".class"),
		}})
		if err != nil || bytes.Contains(code, []byte("IndyGuardsFiltersAndSignatures.SAME_CLASSES_4")) != want {
			t.Errorf("javap disagrees about %s: %v", version, err)
		}
	}
}

// The head is given as a user's own build would be. Without escape analysis, the
// bytes do not depend on which compiler has run.
func TestGroovy6SavesTheArrayAtArity4(t *testing.T) {
	needJava(t)
	suite, err := Groovy{
		Head: install(t, release(t, DefaultHead).jars...), Rows: Rows("dynamic", "4"),
		Flags:   []string{"-XX:-DoEscapeAnalysis", "-Dgroovy.indy.optimize.threshold=0"},
		Options: strings.Fields("-wi 6 -w 200ms -i 3 -r 300ms"),
	}.Build(t.Context(), workspace(t))
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{Changed, Correctness} {
		if err := suite.Checks[name](t.Context()); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
	for arm, want := range []float64{32, 0} {
		readings, err := suite.Measure(t.Context(), 0, arm)
		if err != nil || math.Abs(slices.Min(readings[1].Values)-want) > 2 {
			t.Errorf("%s: %+v, %v", suite.Arms[arm].Detail, readings, err)
		}
	}
}

func TestClassicRowsHaveNoInvokedynamicAndOneBuildTwiceFailsTheJarCheck(t *testing.T) {
	jdk := needJava(t)
	harness, space := Groovy{Head: DefaultBase, Rows: Rows("classic_dynamic", "2"), Options: brief}, workspace(t)
	if err := harness.CheckClassic(t.Context()); err != nil {
		t.Fatal(err)
	}
	suite, err := harness.Build(t.Context(), space)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := suite.Measure(t.Context(), 0, 1); err != nil || suite.Rows[0].Name != "classic_dynamic_arity2" {
		t.Error(suite.Rows, err)
	}
	if err := suite.Checks[Changed](t.Context()); err == nil || !strings.Contains(err.Error(), "the head is Groovy 5.1.3, whose jars lack") {
		t.Error(err)
	}
	classes := filepath.Join(space.Dir, classic+"groovy", "head", "groovy-classes")
	code, err := process.Output(t.Context(), process.Command{Args: []string{jdk.Tool("javap"), "-c", "-cp", classes, "guard.GroovyCalls"}})
	_, method, _ := strings.Cut(string(code), "dynamic_arity2()")
	method, _, _ = strings.Cut(method, "areturn")
	if err != nil || !strings.Contains(method, "CallSite.call") || strings.Contains(method, "invokedynamic") {
		t.Errorf("%v:\n%s", err, method)
	}

	jars, err := jvmtool.Resolve(t.Context(), nil, jvmtool.JMH)
	if err == nil {
		err = jvmtool.Compile(t.Context(), jdk, jvmtool.Compilation{
			Sources: groovySources, Classpath: slices.Concat(jars, release(t, DefaultBase).jars, []string{classes}),
			Out: t.TempDir(), Flags: []string{"-Xlint:all", "-Werror"},
		})
	}
	if err != nil {
		t.Error(err)
	}
}

func TestWrongBuildsAreRefused(t *testing.T) {
	needJava(t)
	five, six := release(t, DefaultBase).jarsWith(guardsClass)[0], release(t, DefaultHead).jarsWith(guardsClass)[0]
	for spec, want := range map[string]string{
		filepath.Join(t.TempDir(), "groovy.jar"): "no such file",
		t.TempDir():                              "holds no Groovy",
		"groovy.go":                              "holds no Groovy",
		install(t, five, six):                    "holds both groovy-5.1.3.jar and groovy-6.0.0.jar",
		six:                                      "Groovy 6.0.0 have no classic call sites; add its groovy-callsite jar",
	} {
		if err := (Groovy{Head: spec}).CheckClassic(t.Context()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", spec, err)
		}
	}
}
