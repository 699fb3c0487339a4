package store_test

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/perfnb/perfnb/analysis/assess"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/analysis/verdict"
	"github.com/perfnb/perfnb/internal/store"
)

// copyOfVersion1 returns a store that `perfnb ab` wrote in format 1, with one
// file's text changed by edit. The fixture itself must never be regenerated.
func copyOfVersion1(t *testing.T, file string, edit func(string) string) *store.Store {
	t.Helper()
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("testdata/v1")); err != nil {
		t.Fatal(err)
	}
	if edit != nil {
		path := filepath.Join(dir, "nap", "1", file)
		data, err := os.ReadFile(path)
		if err = errors.Join(err, os.WriteFile(path, []byte(edit(string(data))), 0o666)); err != nil {
			t.Fatal(err)
		}
	}
	return store.Open(dir)
}

func TestVersion1OpensWhole(t *testing.T) {
	set, err := copyOfVersion1(t, "", nil).Load("nap")
	if err != nil {
		t.Fatal(err)
	}
	a, err := assess.New(set, assess.Options{Hypotheses: []verdict.Hypothesis{verdict.Claim("H1").All("*").Faster(), verdict.Check("H2", "true")}})
	if err != nil {
		t.Fatal(err)
	}
	if a.Scorecard.Verdict != report.Pass || a.Scorecard.Hypotheses[0].Late != "" || set.Rounds(0) != 4 || set.Design.Seed != 7 || len(set.Environment) == 0 {
		t.Errorf("%d rounds of %+v give %+v", set.Rounds(0), set.Design, a.Scorecard)
	}
}

func TestVersion2OpensWhole(t *testing.T) {
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("testdata/v2")); err != nil {
		t.Fatal(err)
	}
	set, err := store.Open(dir).Load("gate")
	if err != nil {
		t.Fatal(err)
	}
	gate, _ := verdict.Gate("slower")
	a, err := assess.New(set, assess.Options{Hypotheses: gate})
	if err != nil {
		t.Fatal(err)
	}
	if broken := set.Rows[2].Omission; a.Scorecard.Verdict != report.Fail || set.Rounds(0) != 6 || !set.Rows[1].Identical || broken == nil || broken.Reason != "broken" {
		t.Errorf("%d rounds of %+v give %+v", set.Rounds(0), set.Rows, a.Scorecard)
	}
}

func TestACrashLosesOnlyTheRoundBeingWritten(t *testing.T) {
	for name, tail := range map[string]string{"torn": `{"row":0,"processes":[{"arm":"ba`, "zeros": "\x00\x00\x00\x00\n"} {
		set, err := copyOfVersion1(t, "rounds.jsonl", func(text string) string { return text + tail }).Load("nap")
		if err != nil || set.Rounds(0) != 4 {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestDamageIsNamedAndNeverReadPast(t *testing.T) {
	replace := func(from, to string) func(string) string {
		return func(text string) string { return strings.Replace(text, from, to, 1) }
	}
	for _, c := range []struct {
		file, want string
		edit       func(string) string
	}{
		{"experiment.json", "store format 3, and this perfnb reads up to 2", replace(`"version": 1`, `"version": 3`)},
		{"experiment.json", "experiment.json is damaged", func(text string) string { return text[:100] }},
		{"rounds.jsonl", "line 2, is damaged", replace("\n", "\nnonsense\n")},
		{"rounds.jsonl", "line 2, is damaged", replace("\n", "\n\x00")},
		{"rounds.jsonl", "no process for the arm head", replace(`"arm":"head"`, `"arm":"base"`)},
		{"rounds.jsonl", "repeated or out of order", func(text string) string { return text + text }},
	} {
		if _, err := copyOfVersion1(t, c.file, c.edit).Load("nap"); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}

func TestNamesAttemptsAndArms(t *testing.T) {
	s := copyOfVersion1(t, "", nil)
	if set, err := s.Load("nap@1:base"); err != nil || len(set.Arms) != 1 || set.Rounds(0) != 4 || set.Rows[0].Find("time", "head") != nil {
		t.Errorf("one arm: %v", err)
	}
	for name, want := range map[string]string{"nap@2": "its latest is 1", "nap:new": "base, head", "nip": "it holds nap", "../nap": "it holds nap"} {
		if _, err := s.Load(name); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", name, err, want)
		}
	}
	if names, _ := s.Names(); !slices.Equal(names, []string{"nap"}) {
		t.Errorf("the names are %v", names)
	}
	if err := s.Remove("nap"); err != nil || !errors.Is(s.Remove("nap"), store.ErrNotFound) {
		t.Errorf("removing: %v", err)
	}
}
