package bundle

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"math"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// saveZip puts the files in one folder, named after the zip, so that unpacking
// does not scatter them.
func saveZip(target string, content files, say func(string)) error {
	folder := fileName(strings.TrimSuffix(filepath.Base(target), filepath.Ext(target)), "report")
	target, err := resolve(target)
	if err != nil {
		return err
	}
	var archive bytes.Buffer
	zw := zip.NewWriter(&archive)
	for _, name := range slices.Sorted(maps.Keys(content)) {
		w, err := zw.CreateHeader(&zip.FileHeader{Name: folder + "/" + name, Method: zip.Deflate, Modified: time.Now()})
		if err != nil {
			return err
		}
		if _, err := w.Write(content[name]); err != nil {
			return err
		}
	}
	if err := zw.Close(); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(target), 0o777); err != nil {
		return err
	}
	name := filepath.Base(target)
	return staged(filepath.Dir(target), files{name: archive.Bytes()}, func(staging string) error {
		if info, err := os.Stat(target); err == nil {
			if own, err := checkReplaceable(target, info); err != nil || len(own) > 0 {
				if err := setAside(target, say); err != nil {
					return err
				}
			}
		}
		return os.Rename(filepath.Join(staging, name), target)
	})
}

// limitedReader fails once it has given so many bytes.
type limitedReader struct {
	io.ReaderAt
	room int64
}

func (r *limitedReader) ReadAt(p []byte, offset int64) (int, error) {
	if r.room -= int64(len(p)); r.room < 0 {
		return 0, fmt.Errorf("it lists far more than the %d files that a bundle may hold", maxFiles)
	}
	return r.ReaderAt.ReadAt(p, offset)
}

// openZip checks a zip's directory and returns the folder that holds the
// bundle. Nothing is unpacked to disk, and package zip stops reading an entry
// that outgrows its stated size.
func openZip(file io.ReaderAt, size int64) (fs.FS, error) {
	limited := &limitedReader{file, maxIndex / 4}
	archive, err := zip.NewReader(limited, size)
	if err != nil {
		return nil, err
	}
	limited.room = math.MaxInt64
	if len(archive.File) > maxFiles {
		return nil, fmt.Errorf("it holds %d files, and a bundle may hold %d", len(archive.File), maxFiles)
	}
	var total uint64
	seen, tops := map[string]bool{}, map[string]bool{}
	for _, file := range archive.File {
		name := strings.TrimSuffix(file.Name, "/")
		total += min(file.UncompressedSize64, maxTotalSize+1)
		switch {
		case !safeName(name):
			return nil, fmt.Errorf("its entry %q would lie outside the bundle", file.Name)
		case !file.Mode().IsRegular() && !file.Mode().IsDir():
			return nil, fmt.Errorf("its entry %q is a link or a device, not a plain file", file.Name)
		case seen[name]:
			return nil, fmt.Errorf("it holds %q twice", file.Name)
		case total > maxTotalSize:
			return nil, fmt.Errorf("it would expand to more than the %d MiB that a bundle may hold", maxTotalSize>>20)
		}
		seen[name] = true
		if top, _, _ := strings.Cut(name, "/"); !isLitter(top) {
			tops[top] = true
		}
	}
	for top := range tops {
		if len(tops) == 1 && seen[path.Join(top, manifestFile)] {
			return fs.Sub(archive, top)
		}
	}
	return archive, nil
}
