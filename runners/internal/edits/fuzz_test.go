package edits

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/perfnb/perfnb/analysis/measure"
)

// FuzzSources checks that any two sources can be compared in each language, and that no source is an edit of itself.
func FuzzSources(f *testing.F) {
	for _, name := range []string{"a/a_test.go", "Maps.java"} {
		f.Add(sources[name], sources[name]+"\nint y;")
	}
	f.Add("from m import (a,\n b)\nN = 1\n@mark\ndef test_x(benchmark):\n    a(N)\n", "use a::{b, c};\n#[bench]\nfn x() {\n}\nBENCHMARK(X);\n")
	files := []string{"a_test.go", "Maps.java", "test_a.py", "conftest.py", "a.rs", "a.cc"}
	rows := []string{"Sum/small", "org.Maps.get", "test_a.py::test_x[1]", "x"}
	dirs := [2]string{f.TempDir(), f.TempDir()}
	f.Fuzz(func(t *testing.T, base, head string) {
		for i, source := range []string{base, head} {
			for _, name := range files {
				if err := os.WriteFile(filepath.Join(dirs[i], name), []byte(source), 0o600); err != nil {
					t.Fatal(err)
				}
			}
		}
		edited, editedByItself := Find(dirs, files, files), Find([2]string{dirs[0], dirs[0]}, files, files)
		for _, row := range rows {
			if edited(measure.ID{Name: row}); editedByItself(measure.ID{Name: row}) {
				t.Errorf("%s is edited, and nothing has changed", row)
			}
		}
	})
}
