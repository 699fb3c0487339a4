package buildcache

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"
)

func TestTheBuildsUsedLongestAgoAreEvicted(t *testing.T) {
	if !canTrace(t.Context()) {
		t.Skip("strace is missing or not allowed")
	}
	cache, root := t.TempDir(), filepath.Join(t.TempDir(), "tree")
	t.Setenv(variable, cache)
	defer func(before int64) { maxBytes = before }(maxBytes)
	maxBytes = 250_000
	if err := os.Mkdir(filepath.Join(cache, "not ours"), 0o700); err != nil {
		t.Fatal(err)
	}
	var got []bool
	for _, commit := range []string{"a", "b", "a", "c", "a", "b", "large", "large", "a"} {
		b := Build{Root: root, Dir: root, Commit: commit, Script: "head -c 100000 /dev/zero >out"}
		if commit == "large" {
			b.Script += "; cp out more"
		}
		_ = os.RemoveAll(root)
		if err := os.Mkdir(root, 0o700); err != nil {
			t.Fatal(err)
		}
		b.Lookup(t.Context())
		reused, err := b.Make(t.Context(), func() {})
		if err != nil {
			t.Fatal(err)
		}
		got = append(got, reused)
		time.Sleep(clockSlack)
	}
	if want := []bool{false, false, true, false, true, false, false, false, true}; !slices.Equal(got, want) {
		t.Errorf("reused %v, want %v", got, want)
	}
	if entries, _ := os.ReadDir(cache); len(entries) != 4 {
		t.Errorf("the cache holds %v", entries)
	}
}

func TestALogThatIsCutShortIsNotTrusted(t *testing.T) {
	const start = "7 execve(\"/bin/sh\", [...], 0x0) = 0\n8 exit_group(0) = ?\n"
	for text, want := range map[string]bool{"": false, start: false, start + "7 exit_group(0) = ?\n": true} {
		log := filepath.Join(t.TempDir(), "log")
		if err := os.WriteFile(log, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if got := readTrace(log).complete; got != want {
			t.Errorf("%q is complete: %v", text, got)
		}
	}
}
