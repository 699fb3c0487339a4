package bundle

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/perfnb/perfnb/kernel/internal/ipynb"
)

func TestPrivateFilesThatCodeNamesAreNotPublished(t *testing.T) {
	const private = "not for the public"
	c, elsewhere := note("x"), t.TempDir()
	c.Dir = t.TempDir()
	for name, text := range map[string]string{
		"data.txt": "1 2 3", "server.pem": private, "credentials.json": private, "app.yaml": "password: '" + private + "'", ".env": private,
	} {
		put(t, filepath.Join(c.Dir, name), []byte(text))
	}
	diary := filepath.Join(elsewhere, "diary.txt")
	put(t, diary, []byte(private))
	if err := os.Symlink(diary, filepath.Join(c.Dir, "link.txt")); err != nil {
		t.Fatal(err)
	}
	notebook := ipynb.New(ipynb.Code("%ab './a --key server.pem data.txt' './b credentials.json app.yaml link.txt'"),
		ipynb.Code("%ab --go . -- -notes "+diary), ipynb.Code(`data, err := os.ReadFile(".env")`))
	c.Document = notebook.Document()
	c.Notebook, _ = notebook.Marshal()
	var said strings.Builder
	c.Say = func(message string) { said.WriteString(message) }
	dir := fresh(t, c)

	m, got := decode[Manifest](t, read(t, dir, manifestFile)), map[string]string{}
	for _, input := range m.Inputs {
		got[input.Name] = input.File
		if input.Secret && (input.SHA256 != "" || input.Size != 0) {
			t.Errorf("a guess at %s could be checked against %+v", input.Name, input)
		}
		if !strings.Contains(said.String(), input.Name) {
			t.Errorf("nothing was said of %s: %s", input.Name, said.String())
		}
	}
	want := map[string]string{"data.txt": "", "server.pem": "", "credentials.json": "", "app.yaml": "", ".env": "", "link.txt": ""}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	for name := range m.Files {
		if bytes.Contains(read(t, dir, name), []byte(private)) {
			t.Errorf("%s gives a private file away", name)
		}
	}
}

func TestOnlyProgramsAndResultsAreCopiedUnasked(t *testing.T) {
	for code, copied := range map[string]bool{
		"%ab './f.py' x": true, "%ab 'env A=1 python3 -X dev f.py' x": true, "%ab 'uv run f.py' x": true, "!awk -f f.py": true,
		"%ab 'cat f.py' x --include f.py": true, "%ab a b --include '*.py'": true, "%compare f.py x": true, `results.Read("f.py")`: true,
		"%ab 'gzip f.py' x": false, "%ab 'python3 a.py f.py' x": false, "%ab 'python3 -m pyflakes f.py' x": false, "!sh a.sh <f.py": false,
		"%ab 'a --data=f.py' x": false, "%ab 'curl -d @f.py' x": false, `os.ReadFile("f.py")`: false,
	} {
		c := Contents{Document: ipynb.New(ipynb.Code(code)).Document(), Dir: t.TempDir(), Parse: parse}
		put(t, filepath.Join(c.Dir, "f.py"), []byte("abc"))
		found := findInputs(c)
		// The hash of "abc" is the example in FIPS 180.
		if len(found) != 1 || (found[0].data != nil) != copied || !strings.HasPrefix(found[0].SHA256, "ba7816bf8f01cfea") {
			t.Errorf("%s gives %+v", code, found)
		}
	}
}
