package opened

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"
)

// Reads learns which files of some trees any process reads, where that process cannot be traced.
type Reads struct {
	watcher *Watcher
	// unread holds the files whose access time was set back, where there is no watcher.
	unread []string
}

// longAgo is before any file's last change, so even a relatime mount records the next read.
var longAgo = time.Unix(1, 0)

// WatchReads watches worktrees, which are ours to change, and the user's folders where
// the host allows. It fails if the host can tell nothing.
func WatchReads(worktrees []string, folders ...string) (*Reads, error) {
	for _, roots := range [][]string{append(folders, worktrees...), worktrees} {
		if w, err := Watch(roots); err == nil {
			return &Reads{watcher: w}, nil
		}
	}
	return watchAccessTimes(worktrees)
}

func watchAccessTimes(worktrees []string) (*Reads, error) {
	r := &Reads{}
	for _, root := range worktrees {
		_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Type().IsRegular() && os.Chtimes(path, longAgo, time.Time{}) == nil {
				r.unread = append(r.unread, path)
			}
			return nil
		})
	}
	if _, _ = os.ReadFile(filepath.Join(worktrees[0], ".git")); len(r.Take()) == 0 {
		return nil, errors.New("its file system records no reads")
	}
	return r, nil
}

// Take returns the files that were read since the last call.
func (r *Reads) Take() (files []string) {
	if r.watcher != nil {
		opened, _ := r.watcher.drain() // what is lost can only lead to a refusal
		for tree, names := range opened {
			for name := range names {
				files = append(files, filepath.Join(r.watcher.roots[tree], name))
			}
		}
	}
	for _, path := range r.unread {
		if info := new(unix.Stat_t); unix.Stat(path, info) == nil && time.Unix(info.Atim.Unix()).After(longAgo) {
			files = append(files, path)
			_ = os.Chtimes(path, longAgo, time.Time{}) // it worked before
		}
	}
	return files
}

// Close ends the watch.
func (r *Reads) Close() {
	if r.watcher != nil {
		_ = r.watcher.Close() // nothing was written
	}
}
