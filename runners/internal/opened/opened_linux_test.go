package opened

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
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
		if got := w.Difference(nil); got != c[1] {
			t.Errorf("after %q the trees differ in %q, want %q", c[0], got, c[1])
		}
	}
	shell(roots[1], "cat README")
	if got := w.Difference(func(path string) bool { return filepath.Base(path) == "README" }); got != "" {
		t.Errorf("an ignored file gives %q", got)
	}
}
