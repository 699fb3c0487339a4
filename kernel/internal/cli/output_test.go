package cli

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/exports/text"
	"github.com/perfnb/perfnb/kernel/internal/bundle"
	"github.com/perfnb/perfnb/kernel/internal/display"
	"github.com/perfnb/perfnb/kernel/internal/ipynb"
	"github.com/perfnb/perfnb/kernel/internal/settings"
	"github.com/perfnb/perfnb/runners"
)

// reporter runs commands in a folder that holds old.txt and new.txt, the second
// twice as fast, and that has no chart library.
type reporter struct {
	t              *testing.T
	stdout, stderr string
	verdict        report.Verdict
}

func newReporter(t *testing.T) *reporter {
	t.Chdir(t.TempDir())
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	t.Setenv("PATH", "")
	r := &reporter{t: t}
	for name, ns := range map[string]int{"old.txt": 2000, "new.txt": 1000} {
		var lines string
		for i := range 8 {
			lines += fmt.Sprintf("BenchmarkParse 100 %d ns/op\n", ns+i)
		}
		r.save(name, []byte(lines))
	}
	return r
}

func (r *reporter) run(args ...string) error {
	var stdout, stderr strings.Builder
	e := &env{Stdout: &stdout, Stderr: &stderr, Args: args, Settings: settings.Default()}
	e.Show = func(blocks ...report.Block) error { return text.Write(&stdout, blocks, text.Options{}) }
	root := newRoot(e, shell)
	root.SetArgs(args)
	err := root.ExecuteContext(r.t.Context())
	r.stdout, r.stderr, r.verdict = stdout.String(), stderr.String(), e.verdict
	return err
}

func (r *reporter) must(args ...string) {
	r.t.Helper()
	if err := r.run(args...); err != nil {
		r.t.Fatalf("%q: %v", args, err)
	}
}

func (r *reporter) save(name string, data []byte) {
	r.t.Helper()
	if err := os.WriteFile(name, data, 0o666); err != nil {
		r.t.Fatal(err)
	}
}

func (r *reporter) expect(name, want string) {
	r.t.Helper()
	if data, err := os.ReadFile(name); err != nil || !strings.Contains(string(data), want) {
		r.t.Errorf("%s lacks %s (%v)", name, want, err)
	}
}

func TestOutputFlagWritesABundleThatVerifies(t *testing.T) {
	r := newReporter(t)
	r.must("compare", "old.txt", "new.txt", "--json", "-o", "my report")
	if !json.Valid([]byte(r.stdout)) || !strings.Contains(r.stderr, "Open my report/report.html") {
		t.Errorf("printed %q and said %q", r.stdout, r.stderr)
	}
	r.expect("my report/report.md", "perfnb compare old.txt new.txt --json -o 'my report'")
	r.expect("my report/inputs/new.txt", "BenchmarkParse 100 1007 ns/op")

	if r.must("verify", "my report"); r.verdict != "" || !strings.Contains(r.stdout, "my report verifies") {
		t.Errorf("verify printed %q", r.stdout)
	}
	r.save("my report/report.md", []byte("# Ten times faster"))
	if r.must("verify", "my report"); r.verdict != report.Fail || !strings.Contains(r.stdout, "report.md has changed") {
		t.Errorf("verify printed %q", r.stdout)
	}
	var audit bundle.Audit
	if r.must("verify", "my report", "--json"); json.Unmarshal([]byte(r.stdout), &audit) != nil || len(audit.Mismatches) == 0 {
		t.Errorf("verify printed %q", r.stdout)
	}
}

func TestMarkdownFlagPrintsTheShortForm(t *testing.T) {
	r := newReporter(t)
	if r.must("compare", "old.txt", "new.txt", "--markdown"); !strings.Contains(r.stdout, "| Parse |") {
		t.Errorf("printed %q", r.stdout)
	}
}

func TestBadOutputFlagsStopACommandBeforeItMeasures(t *testing.T) {
	r := newReporter(t)
	for want, flags := range map[string][]string{
		"not a perfnb bundle": {"-o", "."}, "old.txt is a file": {"-o", "old.txt"}, "choose one": {"--json", "--markdown"},
	} {
		// Measuring would fail for want of these programs.
		if err := r.run(append([]string{"ab", "no-such-a", "no-such-b"}, flags...)...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", flags, err, want)
		}
	}
}

func TestExportGivesAVerdictOnlyToANotebookRunToItsEnd(t *testing.T) {
	r := newReporter(t)
	r.must("compare", "old.txt", "new.txt", "--fail-on", "slower", "-o", "first")
	var first struct{ Verdict string }
	data, err := os.ReadFile("first/report.json")
	if err != nil || json.Unmarshal(data, &first) != nil || first.Verdict == "" {
		t.Fatalf("the first report has no verdict (%v)", err)
	}
	notebook, err := ipynb.Read("first/notebook.ipynb")
	if err != nil {
		t.Fatal(err)
	}
	export := func(cells ...ipynb.Cell) error {
		data, err := ipynb.New(cells...).Marshal()
		if err != nil {
			t.Fatal(err)
		}
		r.save("study.ipynb", data)
		return r.run("export", "study.ipynb")
	}
	cell := func(code string, count int, outputs ...ipynb.Output) ipynb.Cell {
		return ipynb.Cell{Type: ipynb.CodeCell, Source: ipynb.Text(code), Count: count, Outputs: outputs}
	}
	notebook.Cells[1].Count = 5
	stands, running := `"verdict": "`+first.Verdict+`"`, new(display.Meter).Draw(runners.Progress{Rounds: 2})
	for _, c := range []struct {
		last       ipynb.Cell
		file, want string
	}{
		{cell("%export", 0), "report.json", stands},
		{cell("%export", 6, ipynb.Output{Type: ipynb.ErrorOutput, ErrorValue: "save it"}), "report.json", stands},
		{cell("%compare a b", 0), "report.json", `"failure": "cell 3 has not been run"`},
		{cell("%ab a b", 0, display.Note("building")), "report.json", `"failure": "cell 3 had not finished`},
		{cell("%ab a b", 6, running), "report.json", `"failure": "cell 3 had not finished`},
		{cell("!make", 2), "report-short.md", "not run from top to bottom"},
	} {
		if err := export(notebook.Cells[0], notebook.Cells[1], c.last); err != nil {
			t.Fatal(err)
		}
		r.expect("study-report/"+c.file, c.want)
		if r.must("verify", "study-report"); r.verdict != "" {
			t.Errorf("verify printed %q", r.stdout)
		}
	}
	if err := export(ipynb.Code("%compare a b")); err == nil || !strings.Contains(err.Error(), "perfnb run") {
		t.Errorf("a notebook that was never run gives %v", err)
	}
}
