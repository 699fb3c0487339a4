package git

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"syscall"

	"github.com/perfnb/perfnb/runners/internal/digest"
)

// ownedPrefix starts the name of a folder that holds our worktrees. Their run keeps it locked.
const ownedPrefix = "perfnb-worktrees-"

var ownedWorktree = regexp.MustCompile(`(?m)^worktree ((.*/` + ownedPrefix + `\w+)/(?:base|head|orig)(?:/.*)?)$`)

// newWorktrees makes the folder for a repository's worktrees. It has the same path
// in every run, so that a build which holds its own path can be reused. If another
// run or user has that folder, it is made in the workspace.
func newWorktrees(repo repository, workspace string) (*worktrees, error) {
	name := ownedPrefix + digest.Strings(string(repo), fmt.Sprint(os.Getuid()))[:12]
	temp, _ := filepath.Abs(os.TempDir())
	if temp, err := filepath.EvalSymlinks(temp); err == nil {
		w := &worktrees{parent: filepath.Join(temp, name), usual: true}
		_ = os.Mkdir(w.parent, 0o700) // a run that was killed leaves it
		if w.lock, err = lockFolder(w.parent); err == nil {
			left, err := os.ReadDir(w.parent)
			for _, entry := range left {
				err = errors.Join(err, os.RemoveAll(filepath.Join(w.parent, entry.Name())))
			}
			if err == nil {
				return w, nil
			}
			w.lock.Close()
		}
	}
	w := &worktrees{parent: filepath.Join(workspace, name)}
	err := os.Mkdir(w.parent, 0o700)
	w.lock, _ = lockFolder(w.parent) // where there are no locks, no other run gets one either
	return w, err
}

// lockFolder locks a folder of this user's until the file is closed or the process ends.
func lockFolder(dir string) (*os.File, error) {
	file, err := os.OpenFile(dir, os.O_RDONLY|syscall.O_DIRECTORY|syscall.O_NOFOLLOW, 0)
	if err != nil {
		return nil, err
	}
	err = syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
	locked, _ := file.Stat()
	named, _ := os.Lstat(dir) // its last holder may just have removed it
	if err != nil || !os.SameFile(locked, named) || int(locked.Sys().(*syscall.Stat_t).Uid) != os.Geteuid() {
		file.Close()
		return nil, fmt.Errorf("%s is in use", dir)
	}
	return file, nil
}

// remove deletes the worktrees, submodules first, and their folder. It must work
// after an interrupt, so it takes no context.
func (w *worktrees) remove() (err error) {
	w.daemons.Close()
	for _, tree := range slices.Backward(w.made) {
		if _, failure := tree.repo.run(context.Background(), "worktree", "remove", "--force", "--force", tree.dir); failure != nil {
			err = errors.Join(err, fmt.Errorf("delete %s and run `git worktree prune`: %w", tree.dir, failure))
		}
	}
	if w.lock != nil {
		_ = os.RemoveAll(w.parent) // the next run tries again
		w.lock.Close()
	}
	w.made, w.lock = nil, nil
	return err
}

// removeAbandoned deletes the worktrees of a perfnb that was killed outright.
func (r repository) removeAbandoned(ctx context.Context) {
	list, _ := r.run(ctx, "worktree", "list", "--porcelain")
	for _, match := range ownedWorktree.FindAllStringSubmatch(list, -1) {
		dir, parent := match[1], match[2]
		_, missing := os.Stat(dir)
		if lock, err := lockFolder(parent); err == nil || errors.Is(missing, fs.ErrNotExist) {
			_, _ = r.run(ctx, "worktree", "remove", "--force", "--force", dir) // git's own gc is the fallback
			lock.Close()
		}
	}
}
