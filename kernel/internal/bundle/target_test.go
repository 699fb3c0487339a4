package bundle

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
)

func zipped(t *testing.T, content files) []byte {
	t.Helper()
	var data bytes.Buffer
	zw := zip.NewWriter(&data)
	for _, name := range slices.Sorted(maps.Keys(content)) {
		w, err := zw.Create(name)
		if err == nil {
			_, err = w.Write(content[name])
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if err := zw.Close(); err != nil {
		t.Fatal(err)
	}
	return data.Bytes()
}

func TestEditedFilesAreNeverLost(t *testing.T) {
	original, mine := snapshot(t, fresh(t, note("old"))), []byte("my own work")
	for _, name := range []string{"notebook.ipynb", markdownFile, workbookFile, "raw/old.json"} {
		content := maps.Clone(original)
		content[name] = mine
		dir, archive := saved(t, content), filepath.Join(t.TempDir(), "report.zip")
		put(t, archive, zipped(t, content))
		for _, target := range []string{dir, archive} {
			if err := CheckTarget(target); err == nil || !strings.Contains(err.Error(), name) {
				t.Errorf("with %s edited, %s gives %v", name, target, err)
			}
			// This stands for an edit that was made after the check.
			mustVerify(t, write(t, write(t, target, note("new")), note("newer")))
		}
		kept := strings.Replace(name, ".", ".edited.", 1)
		if !bytes.Equal(read(t, dir, kept), mine) || !bytes.Equal(unzip(t, read(t, filepath.Dir(archive), "report.edited.zip"))[name], mine) {
			t.Errorf("%s was lost", name)
		}
	}
	original[markdownFile] = bytes.ReplaceAll(original[markdownFile], []byte("\n"), []byte("\r\n"))
	delete(original, htmlFile)
	if err := CheckTarget(saved(t, original)); err != nil {
		t.Errorf("a checkout's line endings and a deleted file give %v", err)
	}
}

func TestZipPastALimitIsRefusedInLittleMemory(t *testing.T) {
	for want, entries := range map[string]func(zw *zip.Writer) error{
		"far more than": func(zw *zip.Writer) (err error) {
			for i := 0; i < 4*maxFiles && err == nil; i++ {
				_, err = zw.CreateRaw(&zip.FileHeader{Name: fmt.Sprintf("%0100d", i)})
			}
			return err
		},
		"larger than": func(zw *zip.Writer) error {
			_, err := zw.CreateRaw(&zip.FileHeader{Name: manifestFile, UncompressedSize64: maxTotalSize - 1})
			return err
		},
	} {
		var data bytes.Buffer
		zw, target := zip.NewWriter(&data), filepath.Join(t.TempDir(), "report.zip")
		if err := errors.Join(entries(zw), zw.Close()); err != nil {
			t.Fatal(err)
		}
		put(t, target, data.Bytes())
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := Verify(target)
		runtime.ReadMemStats(&after)
		if used := after.TotalAlloc - before.TotalAlloc; err == nil || !strings.Contains(err.Error(), want) || used > 50<<20 {
			t.Errorf("got %v after %d bytes, want %q", err, used, want)
		}
	}
}
