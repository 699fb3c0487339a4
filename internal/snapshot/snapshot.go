// Package snapshot keeps a git checkout as it is now, for jobs that run later.
//
// A snapshot is a repository with copies of the checkout's branches, index and settings. It
// borrows the objects, and its working tree holds only the uncommitted files.
package snapshot

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/perfnb/perfnb/internal/gitcmd"
	"github.com/perfnb/perfnb/runners/process"
)

// Variable names the folder of the snapshots that stand in for their checkouts.
const Variable = "PERFNB_SNAPSHOTS"

const statusFile = "perfnb-status"

func place(folder, top string) string {
	return filepath.Join(folder, fmt.Sprintf("%x", sha256.Sum256([]byte(top)))[:12])
}

// Find returns the snapshot that stands in for the top of a checkout, or else that folder.
func Find(top string) string {
	if folder := os.Getenv(Variable); folder != "" {
		if _, err := os.Stat(place(folder, top)); err == nil {
			return place(folder, top)
		}
	}
	return top
}

// Take adds to a folder a snapshot of the checkout that holds dir. Unless work is set, it
// only names the uncommitted files.
func Take(ctx context.Context, dir, folder string, work bool) error {
	top, err := gitcmd.Run(ctx, dir, "rev-parse", "--show-toplevel")
	if err != nil {
		return fmt.Errorf("revisions can be compared only from inside a git checkout: %w", err)
	}
	if err := take(ctx, top, place(folder, top), work); err != nil {
		return fmt.Errorf("cannot keep the present state of %s: %w", top, err)
	}
	return nil
}

func take(ctx context.Context, top, to string, work bool) error {
	if err := copyRepository(ctx, top, filepath.Join(to, ".git")); err != nil {
		return err
	}
	state, err := status(ctx, top, work)
	if err == nil {
		err = os.WriteFile(filepath.Join(to, ".git", statusFile), []byte(state), 0o600)
	}
	if err != nil {
		return err
	}
	if work {
		if err := copyWork(ctx, top, to); err != nil {
			return err
		}
	}
	index, err := gitcmd.Run(ctx, top, "ls-files", "--stage", "-z")
	for _, entry := range fields(index) {
		const submoduleMode = "160000"
		if info, path, _ := strings.Cut(entry, "\t"); strings.HasPrefix(info, submoduleMode) {
			if _, missing := os.Stat(filepath.Join(top, path, ".git")); missing == nil {
				err = errors.Join(err, take(ctx, filepath.Join(top, path), filepath.Join(to, path), work))
			}
		}
	}
	return err
}

// The parts of a git folder that say what a name means, and how files are checked out. A linked
// worktree has its own of the second list. See gitrepository-layout(5).
var (
	commonParts = []string{"config", "info", "logs", "packed-refs", "refs", "reftable", "shallow"}
	ownParts    = []string{"HEAD", "FETCH_HEAD", "MERGE_HEAD", "ORIG_HEAD", "index", "logs"}
)

func copyRepository(ctx context.Context, top, to string) error {
	out, err := gitcmd.Run(ctx, top, "rev-parse", "--path-format=absolute", "--git-common-dir", "--git-dir")
	if err != nil {
		return err
	}
	common, own, _ := strings.Cut(out, "\n")
	if err := errors.Join(
		os.MkdirAll(filepath.Join(to, "objects", "info"), 0o700),
		os.WriteFile(filepath.Join(to, "objects", "info", "alternates"), []byte(filepath.Join(common, "objects")+"\n"), 0o600),
		os.Symlink(filepath.Join(common, "lfs"), filepath.Join(to, "lfs")),
	); err != nil {
		return err
	}
	var parts []string
	for _, name := range commonParts {
		parts = append(parts, filepath.Join(common, name))
	}
	for _, name := range ownParts {
		parts = append(parts, filepath.Join(own, name))
	}
	split, _ := filepath.Glob(filepath.Join(own, "sharedindex.*"))
	for _, part := range slices.Concat(parts, split) {
		if _, missing := os.Stat(part); missing == nil {
			if _, err := process.Run(ctx, process.Command{Args: []string{"cp", "-RL", part, to}}); err != nil {
				return err
			}
		}
	}
	// These would lead back to the checkout, or deny that there is one.
	for _, key := range []string{"core.worktree", "core.bare"} {
		gitcmd.Query(ctx, top, "config", "--file", filepath.Join(to, "config"), "--unset-all", key)
	}
	if head := gitcmd.Query(ctx, top, "rev-parse", "--verify", "HEAD"); head != gitcmd.Query(ctx, filepath.Dir(to), "rev-parse", "--verify", "HEAD") {
		_, err = gitcmd.Run(ctx, filepath.Dir(to), "update-ref", "--no-deref", "HEAD", head) // A worktree's own reftable is not copied.
	}
	return err
}

func copyWork(ctx context.Context, top, to string) error {
	paths, err := Changes(ctx, to, true)
	if err != nil {
		return err
	}
	slices.Sort(paths)
	var links []string
	for _, path := range paths {
		from, copied := filepath.Join(top, path), filepath.Join(to, path)
		info, err := os.Lstat(from)
		switch {
		case errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR):
			continue
		case err != nil:
			return err
		case slices.ContainsFunc(links, func(link string) bool { return strings.HasPrefix(path, link+"/") }):
			continue // A link has taken a folder's place, and may lead anywhere.
		case info.Mode().Type() == fs.ModeSymlink:
			links = append(links, path)
		case !info.Mode().IsRegular():
			continue
		}
		if err := os.MkdirAll(filepath.Dir(copied), 0o700); err != nil {
			return err
		}
		if err := Copy(ctx, from, copied); err != nil {
			return err
		}
	}
	return nil
}

// Copy copies a file, a link or a whole snapshot to a path that does not exist yet.
func Copy(ctx context.Context, from, to string) error {
	_, err := process.Run(ctx, process.Command{Args: []string{"cp", "-RP", from, to}})
	return err
}
