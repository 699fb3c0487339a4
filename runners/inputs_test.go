package runners_test

import (
	"os"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/perfnb/perfnb/internal/testenv"
	"github.com/perfnb/perfnb/runners"
	"github.com/perfnb/perfnb/runners/gobench"
	"github.com/perfnb/perfnb/runners/jmh"
)

func TestASnippetIsMeasuredAgainWhenItsDataChanges(t *testing.T) {
	for tool, harness := range map[string]runners.Harness{
		"go": gobench.Snippets{Time: time.Millisecond, Source: "data, _ := os.ReadFile(\"in.txt\")\n-- a --\nreturn len(data)\n"},
		"java": jmh.Snippets{
			Options: strings.Fields("-wi 0 -i 1 -r 10ms"),
			Source:  "var data = java.nio.file.Files.readAllBytes(java.nio.file.Path.of(\"in.txt\"));\n-- a --\nreturn data.length;\n",
		},
	} {
		t.Run(tool, func(t *testing.T) {
			if testenv.Need(t, tool); runtime.GOOS != "linux" {
				t.Skip("tracing needs Linux")
			}
			t.Chdir(t.TempDir())
			for i, step := range []struct {
				edit    string
				attempt int
			}{{"in.txt", 1}, {"other.txt", 1}, {"in.txt", 2}} {
				if err := os.WriteFile(step.edit, []byte{byte(i)}, 0o600); err != nil {
					t.Fatal(err)
				}
				set, err := runners.Run(t.Context(), runners.Experiment{Name: "e", Harness: harness, Rounds: 1}, runners.Options{Store: ".perfnb", Reuse: runners.IfUnchanged})
				if err != nil {
					t.Fatal(err)
				}
				if set.Design.Attempt != step.attempt {
					t.Errorf("run %d, after an edit to %s, is attempt %d", i, step.edit, set.Design.Attempt)
				}
			}
		})
	}
}
