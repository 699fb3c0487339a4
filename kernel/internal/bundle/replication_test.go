package bundle

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/analysis/verdict"
)

func opened(t *testing.T, target string) *Bundle {
	t.Helper()
	b, err := Open(target)
	if err != nil || b.Err() != nil {
		t.Fatal(err, b.Err())
	}
	return b
}

func TestVerifyWorksAReplicationOutAgain(t *testing.T) {
	offline(t)
	claiming := func(speedup float64) *Bundle {
		set := simulate("trial", inRounds(0), []effect{{"parse", speedup, 12}})
		return opened(t, fresh(t, contents(analyse(t, set, 0.05, verdict.Claim("H1").All("parse").FasterBy(1.5)))))
	}
	original, rerun := claiming(2), claiming(1)
	found, err := Replicate(original, rerun, time.Time{})
	if err != nil {
		t.Fatal(err)
	}
	blocks, err := found.Blocks()
	if err != nil {
		t.Fatal(err)
	}
	dir := fresh(t, Contents{Document: report.Generate("t", blocks), Nested: map[string]*Bundle{OriginalFolder: original, RerunFolder: rerun}})
	if audit := mustVerify(t, dir); *audit.Verdict != report.Fail || !audit.Recomputed || len(audit.Unchecked) > 0 {
		t.Errorf("the untouched report gives %+v", audit)
	}
	whole := snapshot(t, dir)
	everywhere := func(old, text string) func(files) {
		return func(f files) {
			for _, name := range []string{summaryFile, "notebook.ipynb", "raw/replication.json"} {
				f[name] = []byte(strings.ReplaceAll(string(f[name]), old, text))
			}
		}
	}
	for want, edit := range map[string]func(files){
		`replication.hypotheses[0].outcome is "replicated"`: everywhere(`"contradicted"`, `"replicated"`),
		`the scorecard: verdict is "PASS"`:                  everywhere(`"FAIL"`, `"PASS"`),
		"report.json: replication.rows[0 parse].original.speedup is 3": func(f files) {
			change(t, f, summaryFile, `("speedup":\s*)[0-9.]+`, "${1}3")
		},
		"in rerun: raw/trial.json has changed": func(f files) { change(t, f, "rerun/raw/trial.json", `("values":\[)[0-9.]+`, "${1}1") },
		"the bundle in rerun is missing":       func(f files) { delete(f, "rerun/manifest.json") },
	} {
		content := maps.Clone(whole)
		edit(content)
		reseal(t, content)
		if audit, err := Verify(saved(t, content)); err != nil || !strings.Contains(strings.Join(audit.Mismatches, "\n"), want) {
			t.Errorf("want %q, got %+v, %v", want, audit, err)
		}
	}
}

func TestVerifyHoldsTheManifestToTheRest(t *testing.T) {
	offline(t)
	whole := snapshot(t, fresh(t, passing(t)))
	for pattern, want := range map[string]string{
		`\./old 1`: "the command is not the one", "9f86d081": "experiments[0 trial].design.artifacts.bench.test is",
	} {
		content := maps.Clone(whole)
		change(t, content, manifestFile, pattern, "other")
		if audit, err := Verify(saved(t, content)); err != nil || len(audit.Mismatches) != 1 || !strings.Contains(audit.Mismatches[0], want) {
			t.Errorf("want %q, got %+v, %v", want, audit, err)
		}
	}
}

func TestABareVerdictIsNotVouchedFor(t *testing.T) {
	doc := report.Generate("t", []report.Block{{Scorecard: &report.Scorecard{Verdict: report.Pass}}})
	if audit := mustVerify(t, fresh(t, Contents{Document: doc})); audit.Recomputed {
		t.Errorf("got %+v", audit)
	}
}

func TestFilesThatCommandsNameAreInputs(t *testing.T) {
	offline(t)
	c := passing(t)
	c.Dir, c.Command = t.TempDir(), []string{"ab", "sh a.sh -c .env -o out.txt", "tee log.txt <data.txt >out.txt", "--title", "notes"}
	for _, name := range []string{"a.sh", ".env", "out.txt", "data.txt", "log.txt", "notes"} {
		put(t, filepath.Join(c.Dir, name), []byte("x"))
		written := inRounds(0).Started.Add(-time.Hour)
		if name == "log.txt" {
			written = written.Add(2 * time.Hour)
		}
		if err := os.Chtimes(filepath.Join(c.Dir, name), written, written); err != nil {
			t.Fatal(err)
		}
	}
	if diff := cmp.Diff([]string{".env", "a.sh", "data.txt"}, slices.Sorted(maps.Keys(opened(t, fresh(t, c)).run().Inputs))); diff != "" {
		t.Error(diff)
	}
}
