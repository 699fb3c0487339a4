package edits

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/perfnb/perfnb/analysis/measure"
)

var sources = map[string]string{
	"a/a_test.go": `package a
import "testing"
const size = 100
type input struct{}
func (in *input) fill() int { return 1 }
func BenchmarkSum(b *testing.B) { for b.Loop() { Sum(size) } }
func BenchmarkParse(b *testing.B) { for b.Loop() { Parse(corpus()) } }
func TestSum(t *testing.T) { Sum(3) }
// end of a`,
	"a/helper_test.go": "package a\nfunc corpus() int { return new(input).fill() * 7 }",
	"b/b_test.go":      "package b\nimport \"testing\"\nfunc BenchmarkSum(b *testing.B) { for b.Loop() { Sum(55) } }",
	"Maps.java": `import org.openjdk.jmh.annotations.*;
public class Maps {
  @Param({"10", "20"}) int n;
  @Benchmark public int get(Keys keys) { return keys.all.length + n; } // end of Maps
}`,
	"Keys.java":  "@State(Scope.Thread) public class Keys { int[] all = new int[64]; }",
	"Lists.java": "public class Lists { @Benchmark public int add() { return 42; } }",
	"bench.sh":   "./app 1000",
}

func TestOnlyAnEditThatABenchmarkRunsCounts(t *testing.T) {
	rows := map[string]measure.ID{
		"a.Sum":   {Name: "Sum/small", Params: map[string]string{"pkg": "example.com/m/a"}},
		"b.Sum":   {Name: "Sum", Params: map[string]string{"pkg": "example.com/m/b"}},
		"a.Parse": {Name: "Parse"}, "get": {Name: "org.example.Maps.get"}, "add": {Name: "Lists.add"},
	}
	for _, c := range []struct{ old, new, want string }{
		{"size = 100", "size = 10", "a.Sum"},
		{"Sum(55)", "Sum(5)", "b.Sum"},
		{"* 7", "* 8", "a.Parse"},
		{"return 1 }", "return 2 }", "a.Parse"},
		{"// end of a", "func init() { warm() }", "a.Parse a.Sum"},
		{"Sum(3)", "Sum(4)", ""},
		{"{ Sum(size) }", "{\n// why\nSum(\nsize,\n)\n}", ""},
		{"// end of a", "func BenchmarkNew(b *testing.B) {}", ""},
		{"return 42", "return 43", "add"},
		{"int[64]", "int[8]", "get"},
		{`"20"`, `"30"`, "get"},
		{"// end of Maps", "/* } */ @Benchmark @Fork(value = 1, jvmArgs = {\"-ea\"}) public void put() { if (n > 0) { n--; } }", ""},
		{"public class Maps", "import java.util.List;\npublic class Maps", ""},
		{"./app 1000", "./app 10", "a.Parse a.Sum add b.Sum get"},
	} {
		dirs := [2]string{t.TempDir(), t.TempDir()}
		var files, differing, got []string
		for name, text := range sources {
			edited := strings.Replace(text, c.old, c.new, 1)
			for side, text := range []string{text, edited} {
				path := filepath.Join(dirs[side], name)
				if os.MkdirAll(filepath.Dir(path), 0o700) != nil || os.WriteFile(path, []byte(text), 0o600) != nil {
					t.Fatal("cannot write", path)
				}
			}
			if files = append(files, name); edited != text {
				differing = append(differing, name)
			}
		}
		isEdited := Find(dirs, files, differing)
		for name, id := range rows {
			if sameLanguage := isGoTest(differing[0]) == strings.Contains(name, "."); isEdited(id) && (sameLanguage || differing[0] == "bench.sh") {
				got = append(got, name)
			}
		}
		if slices.Sort(got); strings.Join(got, " ") != c.want {
			t.Errorf("changing %q to %q edits %q, want %q", c.old, c.new, got, c.want)
		}
	}
}
