package jmh

import (
	"slices"
	"strings"
	"testing"

	"github.com/perfnb/perfnb/runners/control"
	"github.com/perfnb/perfnb/runners/internal/snippet"
)

var brief = strings.Fields("-wi 1 -w 100ms -i 2 -r 50ms")

func TestSnippetsRunWithTheirSetupAndParameters(t *testing.T) {
	needJava(t)
	suite := mustBuild(t, control.Add(Snippets{
		Name: "sum", Options: brief, FirstLine: 2,
		Params:    map[string][]string{"n": {"1000"}, "tag": {"\"é\\\n"}},
		Libraries: []string{"org.apache.commons:commons-math3:3.6.1"},
		Source: `import org.apache.commons.math3.util.FastMath;
			var data = IntStream.range(0, n).toArray(); // a comment with { and "
			static int[] unused = {1, 2};
			record Box(int value) {}
			long twice(int x) { return 2L * x; }
			if (!tag.equals("\"\u00e9\\\n")) { throw new AssertionError(tag); } else if (n < 0) { n = 0; }
			-- loop --
			long sum = 0;
			for (int x : data) sum += twice(FastMath.abs(x));
			return sum;
			-- copy --
			int[] copy = data.clone();
			blackhole.consume(copy);
			return 2 * Arrays.stream(copy).sum();
			-- wrong --
			return new Box(n);
			-- idle --
			data[n] = 1;
		`,
	}))
	row := rowNames(suite)[0]
	if !strings.HasPrefix(row, "sum n=1000 tag=") || rowNames(suite)[1] != "control" || suite.Arms[1].Name != "copy" {
		t.Fatalf("rows %v, arms %v", suite.Rows, suite.Arms)
	}
	if suite.Discovered {
		t.Error("a cell's rows are given, not discovered")
	}
	// A boxed result would cost 16 bytes or more, and a removed copy nothing.
	loop, clone := fork(t, suite, row, 0), fork(t, suite, row, 1)
	if got := slices.Min(loop["gc.alloc.rate.norm"].Values); got > 8 || len(loop) != 2 || loop["time"].Metric.Unit != "ns/op" {
		t.Errorf("loop: %+v", loop)
	}
	if got := slices.Min(clone["gc.alloc.rate.norm"].Values); got < 4000 {
		t.Errorf("copy allocated %v B/op", got)
	}
	if got := warning(suite, "result-unused"); !strings.Contains(got, `"idle"`) {
		t.Errorf("got %q", got)
	}
	_, err := suite.Measure(t.Context(), 0, 3)
	expectError(t, err, `variant "idle"`, "ArrayIndexOutOfBoundsException", "at line 19")
	// The first two agree on 2 × (0 + 1 + … + 999).
	expectError(t, suite.Checks[snippet.SameResult](t.Context()), `loop returns "999000", but wrong returns "Box[value=1000]"`)
}

func TestResultsWithoutTextAreNeverTheSame(t *testing.T) {
	needJava(t)
	suite := mustBuild(t, Snippets{Source: "class A { int x; A(int x) { this.x = x; } }\n-- a --\nreturn new A(1);\n-- b --\nreturn new A(2);"})
	expectError(t, suite.Checks[snippet.SameResult](t.Context()), "no toString")
}

func TestCompileErrorsCiteTheCell(t *testing.T) {
	needJava(t)
	_, err := build(t, Snippets{FirstLine: 2, Source: "int i = 0;\n\nint f() { return \"\"; }\n-- a --\n\nreturn nothing;\n-- b --\nif (i > 0) return 1;"})
	expectError(t, err, "line 4: error: incompatible types", "line 7: error: cannot find symbol", "line 8: error: this variant must return one type")
	_, err = build(t, Snippets{Source: "int i = 0;\n-- a --\nreturn i++;"})
	expectError(t, err, "line 3: error", "Declare it static")
}

func TestParametersGetTheNarrowestType(t *testing.T) {
	for want, values := range map[string][]string{
		"int": {"1", "-2"}, "long": {"1", "3000000000"}, "double": {"1", "2.5e3"}, "boolean": {"true"}, "String": {"1", "NaN"},
	} {
		if got := javaType(values); got != want {
			t.Errorf("%v: got %s, want %s", values, got, want)
		}
	}
}

func TestTheSetupIsDividedAsJavaNeeds(t *testing.T) {
	for kind, lines := range [][]string{
		{"import static java.lang.Math.*;"},
		{"static int[] a = {1};", "static { f(); }", "enum E { A; }", "<T> List<T>[] f(T t) throws E { return null; }", "@Deprecated private void g() {}"},
		{"int[] a = {1};", `String s = "static void f() {";`, "else if (x) { }", "new Thread() { };", "synchronized (x) { }", "for (int i; ; ) { }", "record = 1;"},
	} {
		for _, line := range lines {
			imports, members, statements := divide(line)
			if got := []string{imports, members, statements}[kind]; got != line {
				t.Errorf("part %d of %q is %q", kind, line, got)
			}
		}
	}
}

func FuzzDivideKeepsEveryLineInPlace(f *testing.F) {
	f.Add("import a.B;\nstatic int f() { return '}'; }\nvar s = \"\"\"\n;\"\"\"; /* é")
	f.Fuzz(func(t *testing.T, setup string) {
		imports, members, statements := divide(setup)
		for i := range len(setup) {
			if imports[i] != setup[i] && members[i] != setup[i] && statements[i] != setup[i] {
				t.Fatalf("byte %d was lost", i)
			}
		}
	})
}
