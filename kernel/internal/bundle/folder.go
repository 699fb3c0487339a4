package bundle

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/perfnb/perfnb/internal/lists"
	"github.com/perfnb/perfnb/internal/textfile"
)

// saveFolder writes the whole bundle beside its place and then swaps it in.
func saveFolder(dir string, content files, say func(string)) error {
	dir, err := resolve(dir)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(dir), 0o777); err != nil {
		return err
	}
	info, err := os.Stat(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return staged(filepath.Dir(dir), content, func(staging string) error { return os.Rename(staging, dir) })
	} else if err != nil {
		return err
	}
	previous, own, onlyOurs, err := survey(dir, content)
	if err != nil {
		return err
	}
	if onlyOurs && !holdsWorkingFolder(dir) {
		err := staged(filepath.Dir(dir), content, func(staging string) error {
			return errors.Join(os.Chmod(staging, info.Mode()), exchange(staging, dir))
		})
		if err == nil {
			return nil
		}
	}
	// The folder itself must stay: it holds someone's own files, a shell stands in
	// it, it is a mount point, or its file system cannot swap.
	return staged(dir, content, func(staging string) error {
		for _, name := range own {
			if err := setAside(filepath.Join(dir, filepath.FromSlash(name)), say); err != nil {
				return err
			}
		}
		return moveFiles(staging, dir, content, previous)
	})
}

// resolve makes a path absolute, and follows it if it is a symbolic link.
func resolve(target string) (string, error) {
	if resolved, err := filepath.EvalSymlinks(target); err == nil {
		target = resolved
	}
	return filepath.Abs(target)
}

// survey lists the files of the bundle in dir, and someone's own that are in the way of
// the new content. It says whether dir holds nothing but the bundle as it was written.
func survey(dir string, content files) (previous, own []string, onlyOurs bool, err error) {
	entries, err := os.ReadDir(dir)
	if err != nil || !slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return !isLitter(e.Name()) }) {
		return nil, nil, len(entries) == 0, err
	}
	source, err := open(dir)
	if err != nil {
		return nil, nil, false, err
	}
	defer source.Close()
	own = append(source.edited(), lists.Filter(source.unlisted(), func(name string) bool { _, clash := content[name]; return clash })...)
	onlyOurs = len(own) == 0 && !slices.ContainsFunc(source.names, func(name string) bool { return !source.lists(name) })
	return slices.Collect(maps.Keys(source.manifest.Files)), own, onlyOurs, nil
}

func holdsWorkingFolder(dir string) bool {
	here, _ := os.Getwd()
	here, _ = filepath.EvalSymlinks(here)
	relative, err := filepath.Rel(dir, here) // It fails without a working folder.
	return err == nil && filepath.IsLocal(relative)
}

// staged writes the files to a new folder within parent, calls commit, and
// removes whatever is then left under that folder's name.
func staged(parent string, content files, commit func(staging string) error) error {
	// Unlike MkdirTemp, Mkdir leaves the permissions to the user's umask.
	staging := filepath.Join(parent, stagingPrefix+rand.Text())
	if err := os.Mkdir(staging, 0o777); err != nil {
		return err
	}
	defer os.RemoveAll(staging)
	for name, data := range content {
		if err := writeSynced(filepath.Join(staging, filepath.FromSlash(name)), data); err != nil {
			return fmt.Errorf("%s: %w", name, textfile.WithoutPath(err))
		}
	}
	return commit(staging)
}

func writeSynced(name string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(name), 0o777); err != nil {
		return err
	}
	file, err := os.Create(name)
	if err != nil {
		return err
	}
	if _, err = file.Write(data); err == nil {
		err = file.Sync()
	}
	return errors.Join(err, file.Close())
}

// moveFiles renames the staged files into dir and removes those that only the
// previous bundle had. The manifest goes first, so that a folder caught halfway
// is still known as a bundle, and fails verification.
func moveFiles(staging, dir string, content files, previous []string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(content)), func(name string) bool { return name == manifestFile })
	for _, name := range append([]string{manifestFile}, names...) {
		if err := root.MkdirAll(path.Dir(name), 0o777); err != nil {
			return err
		}
		if err := root.Rename(path.Join(filepath.Base(staging), name), name); err != nil {
			return err
		}
	}
	for _, name := range previous {
		if _, kept := content[name]; !kept {
			if err := root.Remove(name); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
	}
	return nil
}
