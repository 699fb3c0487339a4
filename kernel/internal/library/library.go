// Package library keeps, in the user's cache folder, what notebooks need: the
// source of perfnb's packages, and the programs that compile and complete cells.
package library

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/perfnb/perfnb"
	"github.com/perfnb/perfnb/internal/atomicfile"
)

// Module is the path of perfnb's Go module.
const Module = "github.com/perfnb/perfnb"

// staleAfter is how long another version's source is kept unused.
const staleAfter = 30 * 24 * time.Hour

// CacheDir returns a folder in perfnb's part of the user's cache, and makes it.
func CacheDir(name string) (string, error) {
	base, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("there is no cache folder: %w; set XDG_CACHE_HOME", err)
	}
	dir := filepath.Join(base, "perfnb", name)
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", fmt.Errorf("cannot use the cache folder: %w; set XDG_CACHE_HOME to a folder that you can write", err)
	}
	return dir, nil
}

// Source returns a folder that holds the module, unpacking it on first use.
func Source() (string, error) {
	parent, err := CacheDir("source")
	if err != nil {
		return "", err
	}
	return unpack(perfnb.Source, parent)
}

// unpack writes the files into a folder of parent that is named by their content.
func unpack(source fs.FS, parent string) (string, error) {
	files := map[string][]byte{}
	hash := sha256.New()
	err := fs.WalkDir(source, ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.Name() == "testdata":
			return fs.SkipDir
		case entry.IsDir() || strings.HasSuffix(path, "_test.go"):
			return nil
		}
		files[path], err = fs.ReadFile(source, path)
		fmt.Fprintf(hash, "%s %d\n%s", path, len(files[path]), files[path])
		return err
	})
	if err != nil {
		return "", err
	}
	dir := filepath.Join(parent, fmt.Sprintf("%x", hash.Sum(nil)[:8]))
	// Each file is checked, because cache cleaners remove files and leave folders.
	for path, data := range files {
		path = filepath.Join(dir, path)
		if info, err := os.Stat(path); err == nil && info.Size() == int64(len(data)) {
			continue
		}
		if err := atomicfile.Write(path, data, 0o444); err != nil {
			return "", fmt.Errorf("cannot unpack perfnb's Go packages: %w", err)
		}
	}
	_ = os.Chtimes(dir, time.Time{}, time.Now())
	prune(parent, filepath.Base(dir))
	return dir, nil
}

// prune spares the folder in use, whose time only its owner can renew.
func prune(parent, inUse string) {
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && entry.Name() != inUse && time.Since(info.ModTime()) > staleAfter {
			_ = os.RemoveAll(filepath.Join(parent, entry.Name()))
		}
	}
}
