// Package opened learns whether the processes of several arms read the same
// data, by watching which files of their worktrees are opened. The kernel reports
// those for any process, so start-up code, native code and children count.
package opened

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/perfnb/perfnb/runners/internal/digest"
	"github.com/perfnb/perfnb/runners/internal/paths"
)

// Reach says what a short process may be taken to read, besides what it opened. It
// may have got only as far as the first of many inputs, so a changed file counts if
// it is beside one that was read, or anywhere in a folder that was.
type Reach struct {
	// Changed lists the files that differ between the trees, relative to their tops.
	Changed []string
	// Named holds more absolute paths that were used, even if they were not opened.
	Named []string
	// Deep also counts the folders beside a file that was read, or that is gone again.
	Deep bool
	// Ignore, if not nil, accepts the absolute paths whose contents do not matter.
	Ignore func(path string) bool
}

// notData matches the files that are compiled or written for people.
var notData = regexp.MustCompile(`(?i)\.(go|java|kt|scala|md|rst|adoc)$|(^|/)(\.github/|(readme|licen[cs]e|changelog)[^/]*$)`)

// MayBeData reports whether a program may well read a file whose name it does not hold.
func MayBeData(name string) bool { return !notData.MatchString(name) }

// Forget passes over what has been opened so far.
func (w *Watcher) Forget() { w.drain() }

// SameData reports whether, since the last call, the same files and folders were
// opened in every tree, they hold the same, and no changed file is within reach.
func (w *Watcher) SameData(reach Reach) bool {
	opened, complete := w.drain()
	defer w.drain() // comparing opens the files again
	// used is true for what was opened, and false for what was only named.
	used := map[string]bool{}
	for tree, root := range w.roots {
		for _, path := range reach.Named {
			if name, inside := paths.Within(root, path); inside && !used[name] {
				used[name] = false
			}
		}
		for name := range opened[tree] {
			if reach.Ignore == nil || !reach.Ignore(filepath.Join(root, name)) {
				used[name] = true
			}
		}
	}
	// folders is true for those whose own folders count too.
	folders := map[string]bool{}
	for name, wasOpened := range used {
		first := describe(filepath.Join(w.roots[0], name), wasOpened)
		for tree, root := range w.roots {
			// A changed link shows only as another file being opened.
			if (wasOpened && !opened[tree][name]) || (tree > 0 && describe(filepath.Join(root, name), wasOpened) != first) {
				return false
			}
		}
		if info, err := os.Stat(filepath.Join(w.roots[0], name)); err == nil && info.IsDir() {
			folders[name] = true
		} else if dir := filepath.Dir(name); err == nil || reach.Deep {
			folders[dir] = folders[dir] || reach.Deep
		}
	}
	for folder, deep := range folders {
		if slices.ContainsFunc(reach.Changed, func(name string) bool { return filepath.Dir(name) == folder || (deep && paths.Contains(folder, name)) }) {
			return false
		}
	}
	return complete
}

// describe gives a file's mode and size. With contents, it adds the hash of a file's
// bytes, or a folder's entries' names and types.
func describe(path string, contents bool) string {
	info, err := os.Stat(path)
	if err != nil {
		return ""
	}
	parts := []string{info.Mode().String()}
	if !info.IsDir() {
		parts = append(parts, fmt.Sprint(info.Size()))
	}
	if contents && info.IsDir() {
		entries, _ := os.ReadDir(path)
		for _, entry := range entries {
			parts = append(parts, entry.Name(), entry.Type().String())
		}
	} else if contents && info.Mode().IsRegular() {
		hash, _ := digest.File(path) // an unreadable file is as good as none
		parts = append(parts, hash)
	}
	return digest.Strings(parts...)
}
