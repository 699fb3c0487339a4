package bundle

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/kernel/internal/ipynb"
)

// note is a report that is quick to write.
func note(title string) Contents {
	raw := &report.Raw{Name: title, Format: "notes", Data: []byte(`[1]`)}
	return Contents{Document: report.Generate(title, []report.Block{{Raw: raw}})}
}

// snapshot returns every file under dir.
func snapshot(t *testing.T, dir string) files {
	t.Helper()
	found := files{}
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			found[name] = read(t, dir, name)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return found
}

func TestBundleHoldsEveryFormAndWhatReproducingNeeds(t *testing.T) {
	offline(t)
	c := passing(t)
	var said []string
	c.Effort, c.Params, c.Say = "quick", map[string]string{"size": "64"}, func(s string) { said = append(said, s) }
	dir := fresh(t, c)

	m, content := decode[Manifest](t, read(t, dir, manifestFile)), snapshot(t, dir)
	for _, name := range []string{"report.html", "report.md", "report-short.md", "report.xlsx", "report.json", "notebook.ipynb", "raw/trial.json"} {
		if len(content[name]) == 0 || m.Files[name] == "" {
			t.Errorf("%s is missing, empty or unlisted", name)
		}
	}
	figures := 0
	for name := range content {
		if strings.HasSuffix(name, ".svg") && bytes.Contains(content[markdownFile], []byte(name)) {
			figures++
		}
	}
	if figures == 0 || len(m.Files) != len(content)-1 {
		t.Errorf("%d figures, %d files and %d hashes", figures, len(content), len(m.Files))
	}
	design := m.Experiments[0].Design
	if !slices.Equal(m.Command, c.Command[:3]) || m.Effort != "quick" || m.Params["size"] != "64" || m.Perfnb == "" || !m.OneOff ||
		design.Seed != 42 || design.Artifacts["bench.test"] != "9f86d081" || m.Experiments[0].Environment[0].Value != "go1.26.0" {
		t.Errorf("the manifest is %s", content[manifestFile])
	}
	if len(said) != 1 || !strings.Contains(said[0], "only online") {
		t.Errorf("without the chart library the user was told %q", said)
	}

	notebook, err := ipynb.Parse("notebook", content["notebook.ipynb"])
	if err != nil {
		t.Fatal(err)
	}
	if got, want := string(notebook.Cells[1].Source), "%ab './old 1' './new 1'"; got != want {
		t.Errorf("the magic is %s, want %s", got, want)
	}
	stated := decode[struct {
		Version    int
		Verdict    string
		Hypotheses []struct{ ID, Result string }
	}](t, content[summaryFile])
	if stated.Version != 1 || stated.Verdict != "PASS" || len(stated.Hypotheses) != 2 || stated.Hypotheses[1].Result != "holds" {
		t.Errorf("report.json states %+v", stated)
	}
}

func TestNothingClaimedIsANullVerdict(t *testing.T) {
	stated := decode[map[string]any](t, read(t, fresh(t, note("x")), summaryFile))
	if verdict, ok := stated["verdict"]; !ok || verdict != nil || !cmp.Equal(stated["hypotheses"], []any{}) {
		t.Errorf("report.json states %v", stated)
	}
}

func TestRawNamesStayInsideAndApart(t *testing.T) {
	var blocks []report.Block
	for i, name := range []string{"../../x", "a/b", "A b", "", "名前", strings.Repeat("long", 100)} {
		blocks = append(blocks, report.Block{Raw: &report.Raw{Name: name, Format: "notes", Data: []byte{'1' + byte(i)}}})
	}
	dir := fresh(t, Contents{Document: report.Generate("t", append(blocks, blocks[0]))})
	raw := snapshot(t, filepath.Join(dir, "raw"))
	for _, name := range []string{"x.json", "a-b.json", "A-b-2.json", "data.json", "名前.json"} {
		if raw[name] == nil || len(raw) != len(blocks) {
			t.Errorf("raw/ has %d files, and %q for %s", len(raw), raw[name], name)
		}
	}
	mustVerify(t, dir)
}

func TestOnlyBundlesAreOverwritten(t *testing.T) {
	top := t.TempDir()
	for name, text := range map[string]string{
		"project/main.go": "package main", "site/manifest.json": `{"name": "a web app"}`, "notes.txt": "mine", "photos.zip": "mine",
		"future/manifest.json": `{"format": "perfnb-bundle", "version": 2, "files": []}`, "folder.zip/a": "mine",
	} {
		put(t, filepath.Join(top, name), []byte(text))
	}
	before := snapshot(t, top)
	for target, want := range map[string]string{
		"project": "not a perfnb bundle", "site": "not a perfnb bundle", "photos.zip": "not a perfnb bundle", "notes.txt": "is a file",
		"notes.txt/below": "not a directory", "future": "perfnb-bundle version 2", "folder.zip": "is a folder",
	} {
		target = filepath.Join(top, target)
		for _, err := range []error{CheckTarget(target), Write(t.Context(), target, note("x"))} {
			if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), target) {
				t.Errorf("%s: got %v, want %q", target, err, want)
			}
		}
	}
	if err := CheckTarget(filepath.Join(top, "new", "deep")); err != nil {
		t.Error(err)
	}
	if entries, _ := os.ReadDir(top); len(entries) != 6 || !cmp.Equal(before, snapshot(t, top)) {
		t.Errorf("the folder has changed: %v", entries)
	}
}

func TestReplacingABundle(t *testing.T) {
	for name, prepare := range map[string]func(t *testing.T, dir string) (target string){
		"as it is":            func(_ *testing.T, dir string) string { return dir + "/" },
		"from inside it":      func(t *testing.T, dir string) string { t.Chdir(dir); return "." },
		"with a user's files": func(t *testing.T, dir string) string { put(t, dir+"/raw/mine.txt", []byte("mine")); return dir },
		"through a link": func(t *testing.T, dir string) string {
			link := filepath.Join(t.TempDir(), "link")
			if err := os.Symlink(dir, link); err != nil {
				t.Fatal(err)
			}
			return link
		},
	} {
		t.Run(name, func(t *testing.T) {
			dir := fresh(t, note("old"))
			target := prepare(t, dir)
			before := snapshot(t, dir)
			mustVerify(t, write(t, target, note("new")))
			after := snapshot(t, dir)
			if after["raw/old.json"] != nil || after["raw/new.json"] == nil || len(after) != len(before) ||
				!bytes.Equal(before["raw/mine.txt"], after["raw/mine.txt"]) {
				t.Errorf("%d files became %d", len(before), len(after))
			}
			if beside, _ := os.ReadDir(filepath.Dir(dir)); len(beside) != 1 {
				t.Errorf("left behind: %v", beside)
			}
		})
	}
}

func TestFailedExportLeavesThePreviousBundleWhole(t *testing.T) {
	dir := fresh(t, note("old"))
	before := snapshot(t, filepath.Dir(dir))
	interrupted, cancel := context.WithCancel(t.Context())
	cancel()
	damaged := note("new")
	damaged.Notebook = []byte("{")
	for name, err := range map[string]error{
		"an interrupt":       Write(interrupted, dir, note("new")),
		"a damaged notebook": Write(t.Context(), dir, damaged),
		"a failing write":    saveFolder(dir, files{htmlFile: []byte("new"), strings.Repeat("x", 300): nil}, nil),
	} {
		if err == nil {
			t.Errorf("%s was no error", name)
		}
	}
	if !cmp.Equal(before, snapshot(t, filepath.Dir(dir))) {
		t.Error("the previous bundle has changed")
	}
}

func TestZipHoldsOneFolderAndCanBeReplaced(t *testing.T) {
	target := filepath.Join(t.TempDir(), "deep", "my report.zip")
	mustVerify(t, write(t, write(t, target, note("old")), note("new")))
	if entries := unzip(t, read(t, target)); entries["my-report/raw/new.json"] == nil || len(entries) != 9 {
		t.Errorf("the zip has %d entries", len(entries))
	}
}

func TestUnsafeZipsAreRefused(t *testing.T) {
	link := &zip.FileHeader{Name: "report.html"}
	link.SetMode(fs.ModeSymlink)
	for want, entry := range map[string]*zip.FileHeader{
		"outside the bundle":        {Name: "../report.html"},
		`"/report.html" would lie`:  {Name: "/report.html"},
		`"..\\report.html" would`:   {Name: `..\report.html`},
		"twice":                     {Name: manifestFile},
		"would expand to more than": {Name: "large", UncompressedSize64: 1 << 40},
		"link":                      link,
	} {
		var data bytes.Buffer
		zw := zip.NewWriter(&data)
		_, err := zw.Create(manifestFile)
		_, err2 := zw.CreateRaw(entry)
		if err := errors.Join(err, err2, zw.Close()); err != nil {
			t.Fatal(err)
		}
		target := filepath.Join(t.TempDir(), "report.zip")
		put(t, target, data.Bytes())
		if _, err := Verify(target); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestSmallInputsAreCopiedAndOthersNamed(t *testing.T) {
	c := note("x")
	c.Dir, c.Params = t.TempDir(), map[string]string{"trial": "one two.txt"}
	for name, data := range map[string][]byte{
		"a.json": []byte("abc"), "sub/a.json": []byte("{}"), "one two.txt": []byte("1"), "unread.txt": []byte("1"),
		"large.hprof": make([]byte, maxInput+1), "small.jfr": {0, 1},
	} {
		put(t, filepath.Join(c.Dir, name), data)
	}
	notebook := ipynb.New(ipynb.Code("%compare a.json $trial -o unread.txt\n%heap large.hprof\n%profile small.jfr"),
		ipynb.Code(`set, err := results.Read("sub/a.json") // not "unread.txt"`))
	c.Document = notebook.Document()
	c.Notebook, _ = notebook.Marshal()
	dir := fresh(t, c)

	inputs, got := decode[Manifest](t, read(t, dir, manifestFile)).Inputs, map[string]string{}
	for _, input := range inputs {
		if got[input.Name] = input.File; (input.File == "") == (input.Omitted == "") || input.SHA256 == "" {
			t.Errorf("recorded as %+v", input)
		}
	}
	want := map[string]string{
		"a.json": "inputs/a.json", "sub/a.json": "inputs/a-2.json", "one two.txt": "inputs/one-two.txt", "large.hprof": "", "small.jfr": "",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	// The hash of "abc" is the example in FIPS 180.
	if !strings.HasPrefix(inputs[0].SHA256, "ba7816bf8f01cfea") || string(read(t, dir, "inputs/a.json")) != "abc" {
		t.Errorf("the first input is %+v", inputs[0])
	}
}
