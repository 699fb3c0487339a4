package bundle

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/perfnb/perfnb/internal/lists"
	"github.com/perfnb/perfnb/internal/textfile"
)

// Limits on a bundle that is read. A report of 2,000 rows takes about 50 MiB.
const (
	maxFiles     = 20_000
	maxTotalSize = 1 << 30
	// maxIndex bounds what is read before the rest can be judged: a zip's directory, and the manifest.
	maxIndex = 32 << 20
)

// source is a bundle opened for reading. It may come from anyone, so no name or
// link in it can lead outside it.
type source struct {
	fsys fs.FS
	io.Closer
	manifest     *Manifest
	manifestData []byte
	// names lists every file present.
	names []string
	// room is how many more bytes may be read.
	room int64
}

func open(target string) (*source, error) {
	s, err := mount(target)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", target, textfile.WithoutPath(err))
	}
	if err := s.index(); err != nil {
		s.Close()
		return nil, fmt.Errorf("%s: %w", target, err)
	}
	return s, nil
}

func mount(target string) (*source, error) {
	info, err := os.Stat(target)
	if err != nil {
		return nil, err
	}
	if info.IsDir() {
		root, err := os.OpenRoot(target)
		if err != nil {
			return nil, err
		}
		return &source{fsys: root.FS(), Closer: root, room: maxTotalSize}, nil
	}
	notBundle := errors.New("not a bundle; name the folder or the zip that holds " + manifestFile)
	if !info.Mode().IsRegular() {
		return nil, notBundle
	}
	file, err := os.Open(target)
	if err != nil {
		return nil, err
	}
	fsys, err := openZip(file, info.Size())
	if err != nil {
		file.Close()
		if errors.Is(err, zip.ErrFormat) {
			err = notBundle
		}
		return nil, err
	}
	return &source{fsys: fsys, Closer: file, room: maxTotalSize}, nil
}

func (s *source) index() error {
	if info, err := fs.Lstat(s.fsys, manifestFile); err == nil && info.Size() > maxIndex {
		return fmt.Errorf("its %s is larger than the %d MiB that one may be", manifestFile, maxIndex>>20)
	}
	data, err := s.read(manifestFile)
	if errors.Is(err, fs.ErrNotExist) {
		return errors.New("not a bundle: it has no " + manifestFile + "; name a folder or a zip that -o wrote")
	} else if err != nil {
		return fmt.Errorf("%s: %w", manifestFile, textfile.WithoutPath(err))
	}
	s.manifestData = data
	if s.manifest, err = parseManifest(data); err != nil {
		return err
	}
	var total int64
	for name := range s.manifest.Files {
		if info, err := fs.Lstat(s.fsys, name); err == nil {
			if total += info.Size(); total > maxTotalSize {
				return fmt.Errorf("it holds more than the %d MiB that a bundle may hold", maxTotalSize>>20)
			}
		}
	}
	return fs.WalkDir(s.fsys, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			s.names = append(s.names, name)
		}
		if max(len(s.names), len(s.manifest.Files)) > maxFiles {
			return fmt.Errorf("it holds more than the %d files that a bundle may hold", maxFiles)
		}
		return err
	})
}

func (s *source) read(name string) ([]byte, error) {
	info, err := fs.Lstat(s.fsys, name)
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, errors.New("not a plain file")
	case info.Size() > s.room:
		return nil, fmt.Errorf("too large: a bundle may hold %d MiB", maxTotalSize>>20)
	}
	s.room -= info.Size()
	file, err := s.fsys.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	// Asking for one byte more reaches the end, where a zip checks its entry.
	data := bytes.NewBuffer(make([]byte, 0, info.Size()+bytes.MinRead))
	_, err = data.ReadFrom(io.LimitReader(file, info.Size()+1))
	return data.Bytes(), err
}

func (s *source) lists(name string) bool {
	_, listed := s.manifest.Files[name]
	return listed || name == manifestFile
}

// edited returns the listed files that are there, but not as they were written. Git's
// change of line endings is no edit.
func (s *source) edited() []string {
	return lists.Filter(slices.Sorted(maps.Keys(s.manifest.Files)), func(name string) bool {
		data, err := s.read(name)
		want := s.manifest.Files[name]
		return !errors.Is(err, fs.ErrNotExist) && hash(data) != want && lineEndingHint(data, want) == ""
	})
}

// unlisted returns the files that someone has added to the bundle.
func (s *source) unlisted() []string {
	return slices.DeleteFunc(slices.Clone(s.names), func(name string) bool {
		return s.lists(name) || slices.ContainsFunc(strings.Split(name, "/"), isLitter)
	})
}
