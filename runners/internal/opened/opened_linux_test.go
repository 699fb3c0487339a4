package opened

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"testing/fstest"
)

func TestOnlyWhatIsOpenedTellsTreesApart(t *testing.T) {
	roots := []string{t.TempDir(), t.TempDir()}
	shell := func(root, script string) {
		t.Helper()
		cmd := exec.Command("sh", "-c", script)
		cmd.Dir, cmd.Stderr = root, os.Stderr
		if err := cmd.Run(); err != nil {
			t.Fatal(err)
		}
	}
	const shared = "mkdir data; echo 1 > data/same; echo 2 > data/other; "
	shell(roots[0], shared+"echo old > README; ln -s data/same link")
	shell(roots[1], shared+"echo new > README; ln -s data/other link; touch data/added")
	w, err := Watch(roots)
	if err != nil {
		t.Fatal(err)
	}
	defer w.Close()
	for _, c := range [][2]string{
		{"cat README", "README"}, {"cat data/same", ""}, {"true", ""}, {"cat link", "data/other"}, {"ls data", "data"},
		{"mkdir -p made/here; pwd > made/here/tool", "made/here/tool"}, {"true", ""}, {"cat made/here/tool", "made/here/tool"},
	} {
		for _, root := range roots {
			shell(root, c[0])
		}
		if got := w.SameData(Reach{}); got != (c[1] == "") {
			t.Errorf("after %q the trees are alike: %v, though they differ in %q", c[0], got, c[1])
		}
	}
	shell(roots[1], "cat README")
	if !w.SameData(Reach{Ignore: func(path string) bool { return filepath.Base(path) == "README" }}) {
		t.Error("an ignored file tells the trees apart")
	}
	for _, c := range []struct {
		changed    string
		deep, same bool
	}{{"data/added", false, false}, {"data/more/added", false, true}, {"data/more/added", true, false}, {"README", true, true}} {
		if got := w.SameData(Reach{Changed: []string{c.changed}, Named: []string{roots[0] + "/data/same"}, Deep: c.deep}); got != c.same {
			t.Errorf("%+v gives %v", c, got)
		}
	}
}

func TestAccessTimesShowReadsWithoutInotify(t *testing.T) {
	root := t.TempDir()
	if err := os.CopyFS(root, fstest.MapFS{".git": {Data: []byte("x")}, "read": {Data: []byte("x")}, "unread": {Data: []byte("x")}}); err != nil {
		t.Fatal(err)
	}
	reads, err := watchAccessTimes([]string{root})
	if err != nil {
		t.Skip(err) // a noatime mount
	}
	for range 2 {
		_, _ = os.ReadFile(filepath.Join(root, "read"))
		if got := reads.Take(); len(got) != 1 || filepath.Base(got[0]) != "read" {
			t.Errorf("got %v", got)
		}
	}
}
