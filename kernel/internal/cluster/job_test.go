package cluster

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const firstFormat = `{"version":1,"name":"e","id":"perfnb-abcdefghij","identity":"00ff","folder":"/home/u/p","shards":2,"max_shards":2,"hosts":3,"options":["-p","perf"],"work":{}}`

func open(t *testing.T, text string) (*Job, error) {
	t.Helper()
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, jobFile), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return Open(dir)
}

func TestAJobOfTheFirstFormatIsReadAndANewerOneRefused(t *testing.T) {
	if j, err := open(t, firstFormat); err != nil || j.count() != 2 || j.array().Nodes != 3 || j.array().Name != "perfnb-abcdefghij" {
		t.Errorf("got %+v, %v", j, err)
	}
	for text, want := range map[string]string{`{"version":2,"shards":{}}`: "upgrade perfnb", `{"version":1}`: "delete its folder", `{"ver`: "job.json"} {
		if _, err := open(t, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", text, err)
		}
	}
}

func TestCopiesOfAShardNeverShareANodeAndReturnToTheirOwn(t *testing.T) {
	j, _ := open(t, firstFormat)
	copies := j.copies(1)
	if writeJSON(copies[0].path(resultFile), result{Node: "a"}) != nil || writeJSON(copies[2].path(startsFile), []string{"x", "b"}) != nil {
		t.Fatal("cannot write")
	}
	if got := assign(copies, []string{"a", "b", "c"}); !slices.Equal(got, []string{"", "c", "b"}) {
		t.Errorf("got %q", got)
	}
}
