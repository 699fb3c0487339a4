// Package opened learns whether the processes of several arms read the same
// data, by watching which files of their worktrees are opened. The kernel reports
// those for any process, so start-up code, native code and children count.
package opened

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/perfnb/perfnb/runners/internal/digest"
)

// Difference returns "" if, since the last call, the same files and folders were
// opened in every tree, and they hold the same. Otherwise it returns one that
// tells the trees apart, relative to their tops, or "?" if events were lost.
// It passes over the absolute paths that ignore, if not nil, accepts.
func (w *Watcher) Difference(ignore func(path string) bool) string {
	opened, complete := w.drain()
	defer w.drain() // comparing opens the files again
	if !complete {
		return "?"
	}
	var names []string
	for tree, root := range w.roots {
		for name := range opened[tree] {
			if ignore == nil || !ignore(filepath.Join(root, name)) {
				names = append(names, name)
			}
		}
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		first := contents(filepath.Join(w.roots[0], name))
		for tree, root := range w.roots {
			// A changed link shows only as another file being opened.
			if !opened[tree][name] || (tree > 0 && contents(filepath.Join(root, name)) != first) {
				return name
			}
		}
	}
	return ""
}

// contents identifies a file by its bytes, and a folder by its entries' names
// and types.
func contents(path string) string {
	info, err := os.Stat(path)
	if err != nil || (!info.IsDir() && !info.Mode().IsRegular()) {
		return ""
	}
	if !info.IsDir() {
		hash, _ := digest.File(path) // an unreadable file is as good as none
		return hash
	}
	entries, _ := os.ReadDir(path)
	var parts []string
	for _, entry := range entries {
		parts = append(parts, entry.Name(), entry.Type().String())
	}
	return digest.Strings(parts...)
}
