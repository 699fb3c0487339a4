package kernel_test

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/perfnb/perfnb/kernel/internal/ipynb"
	"github.com/perfnb/perfnb/kernel/internal/jupyter"
)

func TestMistakesFailTheCellAtTheirLine(t *testing.T) {
	t.Parallel()
	n := open(t, t.TempDir())
	for cell, words := range map[string][]string{
		"!true\n!echo why >&2; exit 3\n!touch after": {"line 2", "status 3"},
		"%%bash\nexit 4": {"status 4"},
		"%%sh -e\ncat >/dev/null\nfalse\ntouch after": {"status 1"},
		"%%bash\ncat >/dev/null\nexit 5":              {"status 5"},
		"%%script no-such-program":                    {"no-such-program"},
		"!touch after\n%versiom":                      {"line 2", "did you mean %version?"},
		"%%parms\na = 1":                              {"did you mean %%params?"},
		"!touch after\n%%params\na = 1":               {"line 2", "first line"},
		"\n%%params\na = 1\nnot a parameter":          {"line 4", "NAME = VALUE"},
		"%version --loud":                             {"unknown flag: --loud", "%version --help"},
		"%version $nothing":                           {"$nothing is neither a parameter"},
		"%version 'open":                              {"cannot read the arguments"},
		"%cd nowhere":                                 {"nowhere"},
		"%":                                           {"no magic"},
	} {
		n.fails(cell, words...)
	}
	if _, err := os.Stat(filepath.Join(n.dir, "after")); err == nil {
		t.Error("a cell carried on past its mistake")
	}
}

func TestHelpAndCompletionCoverMagicsFlagsAndStoredNames(t *testing.T) {
	n := open(t, t.TempDir())
	n.run("%%params\nlabel = first try")
	n.run("%%writefile \"naïve file.txt\"\ntext")
	updates := 0
	n.watch = func(m *jupyter.Message) {
		if m.Header.Type == "update_display_data" && strings.Contains(string(m.Content), "progress") {
			updates++
		}
	}
	n.run("%ab --name tiny --rounds 6 true 'true x'")
	if n.watch = nil; updates == 0 {
		t.Error("no progress was drawn in place")
	}
	for typed, want := range map[string]string{
		"%comp":                 "%compare",
		"%%par":                 "%%params",
		"%gofl":                 "%goflags",
		"!true\n%ab --mar":      "!true\n%ab --margin",
		"%ab --effort th":       "%ab --effort thorough",
		"%compare 𝒳 ti":         "%compare 𝒳 tiny",
		"%show naï":             `%show naïve\ file.txt`,
		"%ab --name $la":        "%ab --name $label",
		"%ab a \\\n  b --round": "%ab a \\\n  b --rounds",
	} {
		if got := n.complete(typed); !slices.Contains(got, want) {
			t.Errorf("%q completes to %q, want %q", typed, got, want)
		}
	}
	contains(t, n.run("%help").shown, "`%compare`", "`%%params`", "`%export`", "`%reset`", "nb.Verify")
	contains(t, n.run("%help ab").printed, "%ab ", "--margin")
	contains(t, string(n.await(n.send("inspect_request", map[string]any{"code": "%ab x y", "cursor_pos": 2})).content), "--margin")
	contains(t, n.run("%list").shown, "tiny")
	n.run("%rm tiny")
	if got := n.complete("%compare ti"); len(got) > 0 {
		t.Errorf("a deleted name still completes: %q", got)
	}
	for _, name := range descendants(t, n.process.Pid) {
		if name == "gonb" {
			t.Error("magics alone started gonb")
		}
	}
}

func TestAMessageWithABadSignatureIsIgnored(t *testing.T) {
	t.Parallel()
	n := open(t, t.TempDir())
	n.run("!true") // This drains the answers to our own greetings.
	other := n.connection
	other.Key = "not the key"
	ctx, cancel := context.WithTimeout(t.Context(), 500*time.Millisecond)
	defer cancel()
	if _, err := jupyter.Dial(ctx, other); err == nil {
		t.Error("a client with the wrong key was answered")
	}
	// Had the kernel accepted its greetings, it would have published their status.
	greeted := n.submit("!true")
	for m := range n.Published {
		if m.Parent.ID == greeted.Header.ID {
			break
		}
		if m.Parent.Type == "kernel_info_request" {
			t.Fatal("the kernel acted on a message with the wrong signature")
		}
	}
}

func TestHistoryIsKeptAndSilentCellsStayOutOfIt(t *testing.T) {
	t.Parallel()
	n := open(t, t.TempDir())
	n.run("!echo a")
	if a := n.await(n.send("execute_request", map[string]any{"code": "!echo hidden", "silent": true})); len(a.outputs) > 0 || a.Count != 1 {
		t.Errorf("a silent cell showed %v, with count %d", a.outputs, a.Count)
	}
	n.run("!echo b")
	n.run("!echo a")
	for want, request := range map[string]map[string]any{
		`[[1,2,"!echo b"],[1,3,"!echo a"]]`: {"hist_access_type": "tail", "n": 2},
		`[[1,1,["!echo a",null]]]`:          {"hist_access_type": "range", "start": 1, "stop": 2, "output": true},
		`[[1,3,"!echo a"]]`:                 {"hist_access_type": "search", "pattern": "*o a", "unique": true},
	} {
		var reply struct{ History json.RawMessage }
		if err := json.Unmarshal(n.await(n.send("history_request", request)).content, &reply); err != nil || string(reply.History) != want {
			t.Errorf("%v gave %s, %v; want %s", request, reply.History, err, want)
		}
	}
}

func TestExportWantsTheSavedNotebookToMatchWhatRan(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	path := filepath.Join(dir, "study.ipynb")
	n := open(t, dir, "JPY_SESSION_NAME=some/folder/study.ipynb")
	prose, export := ipynb.Markdown("# A study\nWhy it matters."), ipynb.Code("%export -o out")
	n.fails("%export", "no notebook", "Ctrl-S")

	first := n.executed("%%params\nsize = 1")
	bare := first
	bare.Outputs = nil
	save(t, path, prose, bare, export)
	n.fails("%export", "output of cell 2", "Ctrl-S")
	save(t, path, prose, first, ipynb.Code("!make"), export)
	n.fails("%export", "cell 3", "has not been run")
	save(t, path, prose, first, export)
	second := n.executed("%%params\nsize = 12345")
	if err := os.Chtimes(path, time.Time{}, time.Now().Add(-time.Second)); err != nil {
		t.Fatal(err)
	}
	n.fails("%export", "last saved before", "Ctrl-S")

	// After a rename, the cells identify the file.
	if err := os.Remove(path); err != nil {
		t.Fatal(err)
	}
	save(t, filepath.Join(dir, "renamed.ipynb"), prose, second, export)
	contains(t, n.run("%export -o out").shown, "report.html")
	contains(t, read(t, filepath.Join(dir, "out", "report.html")), "A study", "Why it matters.", "12345")
}
