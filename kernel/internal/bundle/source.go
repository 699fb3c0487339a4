package bundle

import (
	"archive/zip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/perfnb/perfnb/internal/textfile"
)

// Limits on a bundle that is read. A report of 2,000 rows takes about 50 MiB.
const (
	maxFiles     = 20_000
	maxTotalSize = 1 << 30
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
	archive, err := zip.OpenReader(target)
	if errors.Is(err, zip.ErrFormat) {
		return nil, notBundle
	} else if err != nil {
		return nil, err
	}
	fsys, err := zipFolder(&archive.Reader)
	if err != nil {
		archive.Close()
		return nil, err
	}
	return &source{fsys: fsys, Closer: archive, room: maxTotalSize}, nil
}

func (s *source) index() error {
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
	return io.ReadAll(io.LimitReader(file, info.Size()+1))
}

func (s *source) lists(name string) bool {
	_, listed := s.manifest.Files[name]
	return listed || name == manifestFile
}

// unlisted returns the files that someone has added to the bundle.
func (s *source) unlisted() []string {
	return slices.DeleteFunc(slices.Clone(s.names), func(name string) bool {
		return s.lists(name) || slices.ContainsFunc(strings.Split(name, "/"), isLitter)
	})
}
