package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/internal/lists"
	"github.com/perfnb/perfnb/internal/snapshot"
	"github.com/perfnb/perfnb/runners/internal/digest"
	"github.com/perfnb/perfnb/runners/internal/observe"
	"github.com/perfnb/perfnb/runners/internal/paths"
)

// worktrees is the checkouts of one experiment.
type worktrees struct {
	// parent holds them, and lock keeps other runs out of it. usual says that it
	// is the folder that the repository's other runs use too.
	parent string
	lock   *os.File
	usual  bool
	made   []worktree
	// frozen says that they come from a snapshot, which other jobs will check out too.
	frozen bool
	// changes identifies the uncommitted files that were copied.
	changes  []string
	warnings []measure.Warning
	// daemons keeps what the builds leave running, which may serve the benchmarks.
	daemons observe.Log
	// empty counts the checkouts in which a submodule was left so.
	empty map[submodule]int
}

// submodule is one at a commit. It is initialised if the user's checkout has it at any.
type submodule struct {
	path, commit string
	initialised  bool
}

// lacking returns the empty submodules that may bear on the comparison: all but those
// that the change leaves alone, and that the user's own checkout does without.
func (w *worktrees) lacking() (paths []string) {
	for s, sides := range w.empty {
		if s.initialised || sides < len(sideNames) {
			paths = lists.AddNew(paths, s.path)
		}
	}
	slices.Sort(paths)
	return paths
}

type worktree struct {
	repo repository
	dir  string
}

// add checks out a commit with its submodules, and optionally lays the
// repository's uncommitted work over it.
func (w *worktrees) add(ctx context.Context, repo repository, commit string, uncommitted bool, dir string) error {
	repo.removeAbandoned(ctx)
	w.made = append(w.made, worktree{repo, dir})
	// Registering is instant, and git must not be killed halfway through it.
	if _, err := repo.run(context.WithoutCancel(ctx), "worktree", "add", "--quiet", "--detach", "--no-checkout", dir, commit); err != nil {
		w.made = w.made[:len(w.made)-1]
		return err
	}
	// A worktree inherits a sparse checkout's patterns, which would hide benchmarks.
	if _, err := repository(dir).run(ctx, "read-tree", "--reset", "-u", "--no-sparse-checkout", "HEAD"); err != nil {
		return err
	}
	index := repository(dir)
	if uncommitted {
		index = repo
		if err := w.copyChanges(ctx, repo, dir); err != nil {
			return err
		}
	}
	entries, err := index.entries(ctx, "ls-files", "--stage", "-z")
	if err != nil {
		return err
	}
	for _, entry := range entries {
		const submoduleMode = "160000"
		info, path, _ := strings.Cut(entry, "\t")
		if fields := strings.Fields(info); fields[0] == submoduleMode {
			if err := w.addSubmodule(ctx, repo, path, fields[1], uncommitted, dir); err != nil {
				return err
			}
		}
	}
	return nil
}

// addSubmodule takes a submodule from the user's own copy, with no network.
func (w *worktrees) addSubmodule(ctx context.Context, parent repository, path, commit string, uncommitted bool, dir string) error {
	repo := repository(filepath.Join(string(parent), path))
	_, err := os.Stat(filepath.Join(string(repo), ".git"))
	wanted := submodule{path, commit, err == nil}
	if uncommitted {
		commit = "HEAD"
	}
	if err == nil {
		commit, err = repo.run(ctx, "rev-parse", "--verify", "--quiet", commit+"^{commit}")
	}
	if err == nil {
		w.changes = append(w.changes, commit)
		return w.add(ctx, repo, commit, uncommitted, filepath.Join(dir, path))
	}
	if w.empty == nil {
		w.empty = map[submodule]int{}
	}
	w.empty[wanted]++
	w.warnings = lists.AddNew(w.warnings, measure.Warning{
		Code:    "submodule-missing",
		Message: fmt.Sprintf("The submodule %s was left empty on a side whose commit your checkout lacks.", path),
		Remedy:  "Run `git submodule update --init --recursive`, and fetch in it.",
	})
	return ctx.Err()
}

func (w *worktrees) copyChanges(ctx context.Context, repo repository, dir string) error {
	paths, err := snapshot.Changes(ctx, string(repo), true)
	if err != nil {
		return err
	}
	slices.Sort(paths) // a file that became a folder comes before its contents
	for _, path := range paths {
		from, to := filepath.Join(string(repo), path), filepath.Join(dir, path)
		if err := mirror(from, to); err != nil {
			return err
		}
		w.changes = append(w.changes, path, digest.Path(to))
	}
	return nil
}

// relink points a worktree's absolute links into the user's checkout at the worktree's
// own files. A link to what git does not hold, such as data, stays shared.
func relink(ctx context.Context, checkout, root string) error {
	return filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Type() != fs.ModeSymlink {
			return cmp.Or(err, ctx.Err())
		}
		target, _ := os.Readlink(path)
		if !filepath.IsAbs(target) {
			return nil
		}
		if dir, err := filepath.EvalSymlinks(filepath.Dir(target)); err == nil {
			target = filepath.Join(dir, filepath.Base(target))
		}
		name, inside := paths.Within(checkout, target)
		own := filepath.Join(root, name)
		if _, missing := os.Lstat(own); !inside || missing != nil || own == path {
			return nil //nolint:nilerr // there is nothing of its own to link to
		}
		return errors.Join(os.Remove(path), os.Symlink(own, path))
	})
}

// mirror makes one path what another is: a file, a link or nothing. A folder
// counts as nothing, since git lists its files apart.
func mirror(from, to string) error {
	// Never reach through a link, which may lead out of the worktree.
	for dir := filepath.Dir(to); !strings.HasPrefix(filepath.Base(dir), ownedPrefix) && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if info, err := os.Lstat(dir); err == nil && !info.IsDir() {
			return nil
		}
	}
	if err := os.RemoveAll(to); err != nil {
		return err
	}
	info, err := os.Lstat(from)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return nil
	} else if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(to), 0o777); err != nil {
		return err
	}
	if target, err := os.Readlink(from); err == nil {
		return os.Symlink(target, to)
	} else if !info.Mode().IsRegular() {
		return nil
	}
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	copied, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm())
	if err != nil {
		return err
	}
	_, err = io.Copy(copied, source)
	return errors.Join(err, copied.Close())
}
