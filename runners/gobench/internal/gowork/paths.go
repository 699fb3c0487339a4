package gowork

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/perfnb/perfnb/runners/internal/paths"
)

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// physical follows the links in as much of a path as exists.
func physical(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	} else if path == filepath.Dir(path) {
		return path
	}
	return filepath.Join(physical(filepath.Dir(path)), filepath.Base(path))
}

func resolve(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

// original returns the checkout's counterpart of a path in the tree.
func (t Tree) original(path string) string {
	name, _ := paths.Within(t.Root, path)
	return filepath.Join(t.Checkout, name)
}

// counterpart returns the tree's counterpart of a path in the checkout, and any
// other path as it is.
func (t Tree) counterpart(path string) string {
	name, inside := paths.Within(t.Checkout, path)
	if !inside {
		name, inside = paths.Within(physical(t.Checkout), physical(path))
	}
	if !inside {
		return path
	}
	return filepath.Join(t.Root, name)
}

// spell writes a folder as a file in dir should name it.
func (t Tree) spell(dir, folder string) string {
	name, err := filepath.Rel(dir, folder)
	if err != nil || !paths.Contains(t.Root, folder) {
		return folder
	}
	if name == "." || name == ".." || strings.HasPrefix(name, "../") {
		return name
	}
	return "./" + name
}

// redirect respells a path, written in the user's folder from, for a file in the
// tree's folder to. One that already leads to the right place is kept.
func (t Tree) redirect(from, to, path string) string {
	folder := t.counterpart(resolve(from, path))
	if resolve(to, path) == folder {
		return path
	}
	return t.spell(to, folder)
}
