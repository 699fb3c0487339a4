package edits

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/perfnb/perfnb/analysis/measure"
)

func TestAnAddedBenchmarkEditsNoOtherInPythonRustOrCpp(t *testing.T) {
	const (
		python = "import a\nfrom m import f\nN = 10\n\n@mark(\n    1,\n)\ndef test_x(benchmark):\n    benchmark(a.f, N)\n\ndef test_y(benchmark):\n    benchmark(a.g)\n"
		rust   = "use a::f;\nfn x(c: &mut Criterion) {\n    f(10);\n}\ncriterion_group!(all, x);\n"
		cpp    = "static void X(State& s)\n{\n  f(10);\n}\nBENCHMARK(X)\n    ->Arg(8);\n"
	)
	for _, c := range []struct{ file, source, old, new, edited string }{
		{"test_a.py", python, "import a\n", "import a\nimport b\n# Why.\n@mark(2)\ndef test_z(benchmark):\n    pass\n", ""},
		{"test_a.py", python, "import f\n", "import (\n    f,\n    other,\n)\nM = 3\n", ""},
		{"test_a.py", python, "N = 10\n", "N = 10\nfrom other import f\n", "test_a.py::test_x[1] test_a.py::test_y"},
		{"test_a.py", python, "N = 10\n", "N = 10\n@fixture\ndef benchmark():\n    pass\n", "test_a.py::test_x[1] test_a.py::test_y"},
		{"test_a.py", python, "N = 10\n", "N = 10\n@fixture(autouse=True)\ndef quick():\n    pass\n", "test_a.py::test_x[1] test_a.py::test_y"},
		{"a.rs", rust, "a::f", "a::{f, g}", ""},
		{"test_a.py", python, "a.g", "a.h", "test_a.py::test_y"},
		{"test_a.py", python, "    1,", "    2,", "test_a.py::test_x[1]"},
		{"test_a.py", python, "N = 10", "N = 10\nN //= 2", "test_a.py::test_x[1] test_a.py::test_y"},
		{"conftest.py", python, "N = 10", "N = 5", "test_a.py::test_x[1] test_a.py::test_y test_b.py::test_x"},
		{"a.rs", rust, "criterion_group!(all, x", "fn y() {\n}\ncriterion_group!(all, x, y", ""},
		{"a.rs", rust, "f(10);", "f(10);\n    f(1);", "x"},
		{"a.cc", cpp, "BENCHMARK(X)", "void Y(State& s) {}\nBENCHMARK(Y);\nBENCHMARK(X)", ""},
		{"a.cc", cpp, "f(10)", "f(5)", "x"},
	} {
		dirs := [2]string{t.TempDir(), t.TempDir()}
		for i, source := range []string{c.source, strings.Replace(c.source, c.old, c.new, 1)} {
			if err := os.WriteFile(filepath.Join(dirs[i], c.file), []byte(source), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		rows, edited := []string{"x"}, []string{}
		if c.source == python {
			rows = []string{"test_a.py::test_x[1]", "test_a.py::test_y", "test_b.py::test_x"}
		}
		for _, name := range rows {
			if Find(dirs, []string{c.file}, []string{c.file})(measure.ID{Name: name}) {
				edited = append(edited, name)
			}
		}
		if got := strings.Join(edited, " "); got != c.edited {
			t.Errorf("%q for %q in %s edits %q", c.new, c.old, c.file, got)
		}
	}
}
