package kernel_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/testenv"
	"github.com/perfnb/perfnb/kernel/internal/ipynb"
)

// executedIn returns the path of the notebook in a bundle.
func executedIn(t *testing.T, bundle string) string {
	t.Helper()
	paths, _ := filepath.Glob(filepath.Join(bundle, "*.ipynb"))
	if len(paths) != 1 {
		t.Fatalf("%s holds the notebooks %v", bundle, paths)
	}
	return paths[0]
}

func TestRunTakesParametersAndNeedsNoGoForMagics(t *testing.T) {
	t.Parallel()
	dir, bin := t.TempDir(), t.TempDir()
	if err := os.Symlink(testenv.Need(t, "bash"), filepath.Join(bin, "bash")); err != nil {
		t.Fatal(err)
	}
	write(t, filepath.Join(dir, "sub", "beside"), "")
	save(t, filepath.Join(dir, "sub", "study.ipynb"),
		ipynb.Markdown("# The title\nSome prose."),
		ipynb.Code("%%params\nsize = 1\nwho = nobody"),
		ipynb.Code("%export -o extra"),
		ipynb.Code("!test -f beside && echo \"$size for $who\"\n%version"))
	r := runIn(t, dir, "env", "PATH="+bin, perfnb, "run", "sub/study.ipynb", "-p", "who=a b=c").expect(t, 0)
	contains(t, r.stdout, "1 for a b=c", "No verdict")
	contains(t, r.stderr, filepath.Join("study-report", "report.html"))
	for _, bundle := range []string{"study-report", "sub/extra"} {
		contains(t, read(t, filepath.Join(dir, bundle, "report.html")), "The title", "Some prose.", "1 for a b=c")
	}

	save(t, filepath.Join(dir, "go.ipynb"), ipynb.Code("%%\nprintln()"))
	contains(t, runIn(t, dir, "env", "PATH="+bin, perfnb, "run", "go.ipynb").expect(t, 2).stderr, "install Go")
}

func TestRunRefusesBadRequestsBeforeRunningAnything(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	save(t, filepath.Join(dir, "n.ipynb"), ipynb.Code("!touch ran"), ipynb.Code("%%params\nsize = 1"))
	write(t, filepath.Join(dir, "mine", "precious"), "")
	write(t, filepath.Join(dir, "py.ipynb"), `{"nbformat": 4, "cells": [], "metadata": {"kernelspec": {"language": "python"}}}`)
	for args, want := range map[string]string{
		"n.ipynb -p sise=2":     `no parameter "sise"; its %%params cells declare: size`,
		"n.ipynb -p size":       "NAME=VALUE",
		"n.ipynb --effort hard": "quick, standard or thorough",
		"n.ipynb -o mine":       "mine",
		"py.ipynb":              "python notebook",
		"missing.ipynb":         "quickstart",
		"":                      "quickstart",
	} {
		contains(t, runIn(t, dir, append([]string{perfnb, "run"}, strings.Fields(args)...)...).expect(t, 2).stderr, want)
	}
	if _, err := os.Stat(filepath.Join(dir, "ran")); err == nil {
		t.Error("a cell was run")
	}
}

const scorecardCell = `%%
nb.Show(report.Block{Scorecard: &report.Scorecard{Verdict: report.Verdict(nb.Param("verdict")), Finding: string(nb.Effort())}})
gonbui.UpdateHTML("d", "stale")
gonbui.UpdateHTML("d", "fresh")
gonbui.Sync()
fmt.Println("chatter")`

func TestRunExitsByTheVerdictAndAFailingCellVoidsIt(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	save(t, filepath.Join(dir, "n.ipynb"), ipynb.Markdown("Prose."), ipynb.Code("%%params\nverdict = PASS\nbuild = true"),
		ipynb.Code(scorecardCell), ipynb.Code("!$build"), ipynb.Code("!echo last"))
	for verdict, status := range map[report.Verdict]int{report.Pass: 0, report.Fail: 1, report.Inconclusive: 3} {
		r := runIn(t, dir, perfnb, "run", "n.ipynb", "--json", "--effort", "quick", "-p", "verdict="+string(verdict)).expect(t, status)
		var summary struct{ Verdict, Finding string }
		if err := json.Unmarshal([]byte(r.stdout), &summary); err != nil || summary.Verdict != string(verdict) || summary.Finding != "quick" {
			t.Errorf("--json printed %s (%v)", r.stdout, err)
		}
	}

	r := runIn(t, dir, perfnb, "run", "n.ipynb", "-p", "build=false", "-o", "broken").expect(t, 2)
	contains(t, r.stderr, "n.ipynb: cell 4 (In [3]) failed", "status 1")
	contains(t, read(t, filepath.Join(dir, "broken", "report.json")), `"verdict": null`, "cell 4 failed")
	path := executedIn(t, filepath.Join(dir, "broken"))
	partial, err := ipynb.Read(path)
	if err != nil {
		t.Fatal(err)
	}
	cells := partial.Cells
	if cells[2].Outputs[1].Data.Text("text/html") != "fresh" || cells[3].Outputs[0].Type != ipynb.ErrorOutput || cells[4].Count != 0 {
		t.Errorf("the saved notebook is:\n%s", read(t, path))
	}
	validate(t, path)
}

func TestRunMeasuresAfreshUnlessToldToReuse(t *testing.T) {
	dir := t.TempDir()
	write(t, filepath.Join(dir, "count.sh"), "echo >>count")
	save(t, filepath.Join(dir, "n.ipynb"), ipynb.Code("%ab --name counted --rounds 2 'sh count.sh a' 'sh count.sh b'"))
	count := func(args ...string) int {
		runIn(t, dir, append([]string{perfnb, "run", "n.ipynb"}, args...)...).expect(t, 0)
		return len(read(t, filepath.Join(dir, "count")))
	}
	if once, twice, reused := count(), count(), count("--reuse"); twice != 2*once || reused != twice {
		t.Errorf("processes after one run, another, and --reuse: %d, %d, %d", once, twice, reused)
	}
}

func TestBundledNotebooksAreValidAndHaveNoOutputs(t *testing.T) {
	t.Parallel()
	paths, _ := filepath.Glob(filepath.Join(testenv.Root(), "notebooks", "*.ipynb"))
	if len(paths) == 0 {
		t.Fatal("there are no bundled notebooks")
	}
	for _, path := range paths {
		notebook, err := ipynb.Read(path)
		if err != nil {
			t.Fatal(err)
		}
		if spec, _ := notebook.Metadata["kernelspec"].(map[string]any); spec["name"] != ipynb.KernelName {
			t.Errorf("%s names the kernel %v", path, spec)
		}
		for i, cell := range notebook.Cells {
			if len(cell.Outputs) > 0 {
				t.Errorf("%s: cell %d has outputs", path, i+1)
			}
		}
	}
	validate(t, paths...)
}

func TestTheKernelPassesJupytersOwnSuite(t *testing.T) {
	t.Parallel()
	open(t, t.TempDir()).run("%%\nfmt.Println()") // The suite allows too little time for a first build.
	suite, _ := filepath.Abs(filepath.Join("testdata", "kernel_suite.py"))
	cmd := exec.CommandContext(t.Context(), python(t), suite)
	cmd.Dir = t.TempDir()
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, out)
	}
}

// trials writes old.txt and new.txt, the second twice as fast.
func trials(t *testing.T, dir string) {
	t.Helper()
	for name, ns := range map[string]string{"old.txt": "200", "new.txt": "100"} {
		var lines string
		for _, digit := range "01234567" {
			lines += "BenchmarkParse 100 " + ns + string(digit) + " ns/op\n"
		}
		write(t, filepath.Join(dir, name), lines)
	}
}

func TestAVerdictCountsHoweverItsCellPrintsIt(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	trials(t, dir)
	for _, flag := range []string{"--json", "--markdown"} {
		save(t, filepath.Join(dir, "n.ipynb"),
			ipynb.Code("%compare old.txt new.txt --fail-on slower"), ipynb.Code("%compare new.txt old.txt --fail-on slower "+flag))
		contains(t, runIn(t, dir, perfnb, "run", "n.ipynb").expect(t, 1).stdout, "Verdict: FAIL")
	}
}

func TestAHypothesisThatNothingTestedVoidsTheVerdict(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	trials(t, dir)
	for name, status := range map[string]int{"second": 1, "secnod": 2} {
		save(t, filepath.Join(dir, "n.ipynb"),
			ipynb.Code("%%hypotheses\nH1 claim: * faster"), ipynb.Code("%%hypotheses "+name+"\nH1 claim: * slower"),
			ipynb.Code("%compare old.txt new.txt"), ipynb.Code("%compare old.txt new.txt "+map[int]string{1: "--hypotheses second"}[status]))
		if r := runIn(t, dir, perfnb, "run", "n.ipynb").expect(t, status); status == 2 {
			contains(t, r.stderr, "slower", "no experiment tested it")
			contains(t, read(t, filepath.Join(dir, "n-report", "report.json")), `"verdict": null`)
		}
		runIn(t, dir, perfnb, "verify", "n-report").expect(t, 0)
	}
}

func TestASecretParameterStaysOutOfTheCommentAndTheBundle(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	save(t, filepath.Join(dir, "n.ipynb"), ipynb.Code("%%params\napi_token = 'zq-in-the-file'"))
	shown := runIn(t, dir, perfnb, "run", "n.ipynb", "--markdown", "-p", "api_token=zq-on-the-line").expect(t, 0).stdout
	for _, name := range []string{"report.md", "n.ipynb", "manifest.json"} {
		shown += read(t, filepath.Join(dir, "n-report", name))
	}
	if contains(t, shown, "$api_token"); strings.Contains(shown, "zq-") {
		t.Errorf("the secret shows in:\n%s", shown)
	}
}
