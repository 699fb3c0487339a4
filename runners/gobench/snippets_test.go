package gobench_test

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/perfnb/perfnb/runners/control"
	"github.com/perfnb/perfnb/runners/gobench"
	"github.com/perfnb/perfnb/runners/internal/snippet"
)

func TestSnippetsSeeTheirSetupAndParameters(t *testing.T) {
	harness := gobench.Snippets{Dir: t.TempDir(), Name: "fill", Params: map[string][]string{"size": {"16", "1024"}, "letter": {"x"}}, Source: `
import "bytes"
type text []byte
//go:noinline
func (t text) size() int { return len(t) }
unused := 1; shared := make(text, size)
for i := 0; i < size; i++ { shared[i] = letter[0] } // a comment
var n = shared.size()
-- fresh --
if n == 0 { return nil }
return bytes.Repeat([]byte(letter), n), nil
-- shared --
return func() (text, error) { return shared, nil }()
-- text --
return strings.Repeat(letter, n), error(nil)
`}
	suite := mustBuild(t, control.Add(harness))
	if got := fmt.Sprint(suite.Rows, len(suite.Arms)); got != "[fill letter=x size=16 fill letter=x size=1024 control] 3" {
		t.Error(got)
	}
	if got := read(t, suite, 1, 0); got["B/op"] != 1024 || got["allocs/op"] != 1 || got["ns/op"] <= 0 {
		t.Errorf("a fresh slice of 1024 bytes read %v", got)
	}
	if got := read(t, suite, 1, 1); got["B/op"] != 0 || got["allocs/op"] != 0 {
		t.Errorf("returning a shared slice read %v", got)
	}
	if got := fmt.Sprint(suite.Aliases); got != "map[2:{0 [0 0 0]}]" {
		t.Errorf("the control is %v, which is not the base on the first row", got)
	}
	if err := suite.Checks[snippet.SameResult](t.Context()); err != nil {
		t.Error(err)
	}
	if again := mustBuild(t, harness); fmt.Sprint(again.Artifacts) != fmt.Sprint(suite.Artifacts) {
		t.Errorf("the same cell gave artifacts %v and then %v", suite.Artifacts, again.Artifacts)
	}
}

func TestSnippetsImportTheModuleAroundThem(t *testing.T) {
	dir := folder(t, map[string]string{
		"go.mod":                  "module example.com/m\n\ngo 1.16\n",
		"internal/twice/twice.go": "package twice\n\nfunc Of(n int) int { return 2 * n }\n",
	})
	suite := mustBuild(t, gobench.Snippets{Dir: dir, Source: `import "example.com/m/internal/twice"
-- right --
return map[string]int{"a": 1, "b": twice.Of(3)}
-- wrong --
return map[string]int{"b": 7, "a": 1}
`})
	expectError(t, suite.Checks[snippet.SameResult](t.Context()), `right returns ["a":1 "b":6], but wrong returns ["a":1 "b":7]`)
	if entries, _ := os.ReadDir(dir); len(entries) != 2 {
		t.Errorf("the module now holds %v", entries)
	}
}

func TestSnippetsThatFailGiveNoReading(t *testing.T) {
	suite := mustBuild(t, gobench.Snippets{Dir: t.TempDir(), Time: time.Millisecond, Source: `var mu sync.Mutex
-- fine --
mu.Lock()
defer mu.Unlock()
-- panics --
panic("boom")
-- exits --
os.Exit(0)
`})
	read(t, suite, 0, 0)
	_, err := suite.Measure(t.Context(), 0, 1)
	expectError(t, err, "boom")
	expectError(t, err, "line 6")
	_, err = suite.Measure(t.Context(), 0, 2)
	expectError(t, err, `"exits" ended the process`)
	expectError(t, suite.Checks[snippet.SameResult](t.Context()), "return nothing")
}

func TestCompileErrorsCiteTheCell(t *testing.T) {
	for source, want := range map[string]string{
		"x := 1\n-- a --\ny := x\nreturn y +\n\tnothing": "compile:\nline 6: undefined: nothing",
		"\nfunc f() int { return \"\" }\n-- a --\nf()":   "line 3: cannot use",
		"x := := 1\n-- a --\nreturn x":                   "line 2: expected operand",
		"-- a --\nreturn 1\n-- b --\n\nreturn )":         "line 6: expected operand",
		"-- a --\nreturn 1\n-- b --\nprintln()":          `line 2: variant "a" returns a value and another does not`,
	} {
		_, err := build(t, gobench.Snippets{Dir: t.TempDir(), Source: source, FirstLine: 2})
		expectError(t, err, want)
	}
}

func TestVariantsShareACount(t *testing.T) {
	suite := mustBuild(t, gobench.Snippets{Dir: t.TempDir(), Env: []string{"GOGC=150"}, Source: `n := 0
-- once --
n++
return n
-- twice --
n += 2
return n
`})
	if settings, err := suite.Calibrate(t.Context(), 0, nil); err != nil || settings["iterations"] == "" {
		t.Errorf("got %v, %v", settings, err)
	}
	if facts := fmt.Sprint(suite.Environment); !strings.Contains(facts, "{GOGC 150}") {
		t.Error(facts)
	}
}
