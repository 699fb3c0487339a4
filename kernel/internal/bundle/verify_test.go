package bundle

import (
	"bytes"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/analysis/verdict"
	"github.com/perfnb/perfnb/internal/analysis/remedies"
)

// change rewrites the first match of a pattern in one file.
func change(t *testing.T, content files, name, pattern, replacement string) {
	t.Helper()
	re := regexp.MustCompile(pattern)
	at := re.FindSubmatchIndex(content[name])
	if at == nil {
		t.Fatalf("%s does not match %s", name, pattern)
	}
	content[name] = slices.Concat(content[name][:at[0]], re.Expand(nil, []byte(replacement), content[name], at), content[name][at[1]:])
}

// reseal gives the manifest the files' present hashes.
func reseal(t *testing.T, content files) {
	t.Helper()
	if err := decode[*Manifest](t, content[manifestFile]).seal(content); err != nil {
		t.Fatal(err)
	}
}

func saved(t *testing.T, content files) string {
	t.Helper()
	dir := t.TempDir()
	for name, data := range content {
		if err := os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o777); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(filepath.Join(dir, name), data, 0o666); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestVerifyNamesWhatWasChanged(t *testing.T) {
	offline(t)
	dir := fresh(t, passing(t))
	if audit := mustVerify(t, dir); audit.Comparisons != 4*3+1 || audit.Hypotheses != 2 || *audit.Verdict != report.Pass ||
		!audit.Recomputed || len(audit.Unchecked) > 0 {
		t.Errorf("the untouched bundle gives %+v", audit)
	}
	original := snapshot(t, dir)
	const raw, notebook = "raw/trial.json", "notebook.ipynb"
	const firstValue, firstSpeedup = `("round":\s*1,\s*"values":\s*\[\s*)[0-9.]+`, `("speedup":\s*)[0-9.]+`
	for _, c := range []struct {
		name string
		edit func(t *testing.T, content files)
		// keepHashes leaves the manifest as it was.
		keepHashes bool
		want       []string
	}{
		{"a page", func(t *testing.T, f files) { change(t, f, htmlFile, "PASS", "FAIL") }, true, []string{"report.html has changed"}},
		{"a lost file", func(_ *testing.T, f files) { delete(f, workbookFile) }, true, []string{"report.xlsx is missing"}},
		{"line endings", func(_ *testing.T, f files) {
			f[markdownFile] = bytes.ReplaceAll(f[markdownFile], []byte("\n"), []byte("\r\n"))
		}, true, []string{"only its line endings differ"}},
		{"a raw number", func(t *testing.T, f files) { change(t, f, raw, firstValue, "${1}123") }, true, []string{"raw/trial.json has changed"}},
		{"a raw number and its hash", func(t *testing.T, f files) { change(t, f, raw, firstValue, "${1}123") }, false, []string{
			"raw/trial.json: set.rows[0 parse].series[0 base].processes[0].values[0] is 123, but notebook.ipynb has",
			"trial: parse (time, head against base): speedup is",
		}},
		{"a raw number in both copies", func(t *testing.T, f files) {
			change(t, f, raw, firstValue, "${1}123")
			change(t, f, notebook, firstValue, "${1}123")
		}, false, []string{"parse (time, head against base): base.values[0] is", "geomean of 3 rows"}},
		{"a figure and its hash", func(t *testing.T, f files) { change(t, f, summaryFile, firstSpeedup, "${1}3") }, false,
			[]string{"report.json: rows[0 parse].speedup is 3, but"}},
		{"a figure in both places", func(t *testing.T, f files) {
			change(t, f, summaryFile, firstSpeedup, "${1}3")
			change(t, f, notebook, firstSpeedup, "${1}3")
		}, false, []string{"parse (time, head against base): speedup is 3 in notebook.ipynb, but raw/trial.json gives"}},
		{"the verdict", func(t *testing.T, f files) { change(t, f, summaryFile, `"PASS"`, `"FAIL"`) }, false,
			[]string{`report.json: verdict is "FAIL"`}},
		{"a hypothesis in both places", func(t *testing.T, f files) {
			change(t, f, summaryFile, `("result":\s*)"holds"`, `$1"refuted"`)
			change(t, f, notebook, `("result":\s*)"holds"`, `$1"refuted"`)
		}, false, []string{`the scorecard: hypotheses[0 H1].result is "refuted"`}},
		{"the raw data and its hash removed", func(_ *testing.T, f files) { delete(f, raw) }, false,
			[]string{"does not list raw/trial.json"}},
		{"a cut file", func(_ *testing.T, f files) { f[raw], f[summaryFile] = f[raw][:99], f[summaryFile][:99] }, false,
			[]string{"raw/trial.json is damaged", "report.json is damaged"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			content := maps.Clone(original)
			if c.edit(t, content); !c.keepHashes {
				reseal(t, content)
			}
			audit, err := Verify(saved(t, content))
			if err != nil {
				t.Fatal(err)
			}
			for _, want := range c.want {
				if got := strings.Join(audit.Mismatches, "\n"); !strings.Contains(got, want) {
					t.Errorf("want %q among:\n%s", want, got)
				}
			}
		})
	}
	for name, want := range map[string]string{
		manifestFile: "perfnb-bundle version 9", summaryFile: "perfnb-report version 9", raw: "measurements format 9",
	} {
		content := maps.Clone(original)
		change(t, content, name, `("version":\s*)\d`, "${1}9")
		if _, err := Verify(saved(t, content)); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), name) {
			t.Errorf("a newer %s gives %v", name, err)
		}
	}
}

func TestVerifyNoticesARowLeftOut(t *testing.T) {
	offline(t)
	c := passing(t)
	for _, block := range c.Document.Blocks() {
		if results := block.Results; results != nil && results.Rows[0].Primary {
			results.Rows, results.Geomeans = results.Rows[:2], nil
		}
	}
	audit, err := Verify(fresh(t, c))
	if err != nil || len(audit.Mismatches) == 0 || !strings.Contains(audit.Mismatches[0], "gives flush") {
		t.Errorf("hiding a regression gives %+v, %v", audit, err)
	}
}

func TestVerifyAcceptsOneExperimentJudgedTwice(t *testing.T) {
	offline(t)
	set, claim := simulate("trial", inRounds(0), usual), verdict.Claim("H1").All("flush").Faster()
	dir := fresh(t, contents(analyse(t, set, 0.05, claim), analyse(t, set, 0.01, claim)))
	put(t, filepath.Join(dir, "review.txt"), nil)
	put(t, filepath.Join(dir, ".DS_Store"), nil)
	audit := mustVerify(t, dir)
	if *audit.Verdict != report.Fail || !slices.Equal(audit.Unchecked, []string{"review.txt is not part of the bundle"}) {
		t.Errorf("got %+v", audit)
	}
}

func TestVerifyDoesNotVouchForAVerdictWithoutMeasurements(t *testing.T) {
	card := &report.Scorecard{Verdict: report.Pass, Hypotheses: []report.Score{{ID: "H1", Result: report.Holds}}}
	audit := mustVerify(t, fresh(t, Contents{Document: report.Generate("t", []report.Block{{Experiment: "study", Scorecard: card}})}))
	if audit.Recomputed || audit.Hypotheses != 0 || len(audit.Unchecked) != 1 || !strings.Contains(audit.Unchecked[0], "verdict of study") {
		t.Errorf("got %+v", audit)
	}
}

func TestVerifyStaysInsideTheBundle(t *testing.T) {
	content := snapshot(t, fresh(t, note("x")))
	elsewhere := filepath.Join(saved(t, content), htmlFile)
	dir := saved(t, content)
	if err := os.Remove(filepath.Join(dir, htmlFile)); err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink(elsewhere, filepath.Join(dir, htmlFile)); err != nil {
		t.Fatal(err)
	}
	if audit, err := Verify(dir); err != nil || len(audit.Mismatches) != 1 || !strings.Contains(audit.Mismatches[0], "not a plain file") {
		t.Errorf("a link gives %+v, %v", audit, err)
	}
	change(t, content, manifestFile, `"report.html"`, `"../report.html"`)
	if _, err := Verify(saved(t, content)); err == nil || !strings.Contains(err.Error(), "outside the bundle") {
		t.Errorf("a name outside gives %v", err)
	}
}

// The fixture was written by `perfnb ab` and is never regenerated: published
// bundles must go on verifying.
func TestVersion1BundleStillVerifies(t *testing.T) {
	if audit := mustVerify(t, "testdata/version-1.zip"); audit.Comparisons == 0 || audit.Hypotheses == 0 || !audit.FirstRules {
		t.Errorf("got %+v", audit)
	}
}

func TestClaimingTheFirstReleasesRulesHidesNothing(t *testing.T) {
	offline(t)
	relabelled := func(design *measure.Design) *Audit {
		// Three slow processes cost 4.5%, which the first release's geometric mean does not see.
		set := simulate("trial", design, []effect{{"parse", 1, 600}})
		for _, process := range set.Rows[0].Find("time", "head").Processes[:3] {
			process.Values[0] *= 10
		}
		set.FirstRules = true
		audit, err := Verify(fresh(t, contents(analyse(t, set, 0.05, verdict.Claim("H1").All("parse").NoSlower(0.05)))))
		if err != nil {
			t.Fatal(err)
		}
		return audit
	}
	a := relabelled(inRounds(0))
	if len(a.Mismatches) > 0 || *a.Verdict != report.Pass || a.Recomputed || !a.FirstRules || !strings.HasPrefix(strings.Join(a.Outdated, ""), "trial is INCONCLUSIVE, not PASS") {
		t.Errorf("with nothing that dates it, got %+v", a)
	}
	current := inRounds(0)
	current.Experiment = []byte(`{"version":1}`)
	if a := relabelled(current); !strings.Contains(strings.Join(a.Mismatches, ""), "only a later perfnb writes") {
		t.Errorf("with a stored experiment, got %+v", a)
	}
}

func TestVerifyDecidesTheHeapStudyAgainFromItsSnapshots(t *testing.T) {
	offline(t)
	figures := remedies.Figures{ID: "H", Tracers: 8, Programs: []remedies.Program{
		{Name: "p", Snapshots: []remedies.Snapshot{{Plain: 20, Shortcuts: 20, Speculation: []float64{9, 10, 11}}}},
	}}
	card := figures.Scorecard()
	audit := func() *Audit {
		blocks := []report.Block{{Experiment: remedies.Experiment, Scorecard: card}, {Experiment: remedies.Experiment, Raw: figures.Raw()}}
		a, err := Verify(fresh(t, Contents{Document: report.Generate("Heaps", blocks)}))
		if err != nil {
			t.Fatal(err)
		}
		return a
	}
	if a := audit(); len(a.Mismatches) > 0 || !a.Recomputed || a.Hypotheses != 3 {
		t.Errorf("an honest bundle gives %+v", a)
	}
	card.Verdict, card.Hypotheses[1].Result = report.Pass, report.Holds
	if a := audit(); len(a.Mismatches) == 0 {
		t.Error("a refuted claim that is shown to hold verifies")
	}
}
