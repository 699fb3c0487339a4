// Package buildcache keeps the trees that build scripts made, so that a commit is
// built once. A stale build would give a wrong verdict, so one is reused only if
// a trace showed all that its script touched, and none of that has changed. Tracing
// needs strace; without it, every script is run.
//
// An entry is a folder that holds a record and a copy of the tree. Nothing runs
// from there, and a copy is checked after it is made. So entries need no lock, and
// any part of the cache may be deleted at any time.
package buildcache

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/perfnb/perfnb/internal/atomicfile"
	"github.com/perfnb/perfnb/internal/host"
	"github.com/perfnb/perfnb/runners/internal/digest"
	"github.com/perfnb/perfnb/runners/internal/observe"
	"github.com/perfnb/perfnb/runners/internal/script"
	"github.com/perfnb/perfnb/runners/process"
)

const (
	// variable names another folder for the cache, or is "off".
	variable = "PERFNB_BUILD_CACHE"
	// Entries of another format are never used, and are evicted like any other.
	format      = "1"
	entryPrefix = "perfnb-cached-"
	recordFile  = "build.json"
	treeDir     = "tree"
	// Tracing slows a build, so a script that could not be reused so many times is run
	// plainly for a while. Its first run may only have been downloading libraries.
	maxRefusals = 3
	refusalTime = 24 * time.Hour
)

// maxBytes bounds the cache.
var maxBytes int64 = 4 << 30

// Build is one arm's build: a script to run in a folder of a checked-out tree.
type Build struct {
	// Root is the top of the tree, with no links in it. A build is reused only at
	// the same path, since what it makes may hold that path.
	Root, Dir, Script string
	// Commit is what was checked out. Without one, the build is never cached.
	Commit string

	// entry is the build's folder in the cache, or "" if it has none.
	entry string
}

// record describes an entry.
type record struct {
	// Tree is the hash of the built tree, and Bytes its size.
	Tree  string `json:"tree"`
	Bytes int64  `json:"bytes"`
	// Inputs holds all that the script touched outside the tree.
	Inputs []input `json:"inputs"`
}

// Lookup finds the build's place in the cache, and reports whether it could be
// restored now. Call it once the tree is ready for the script.
func (b *Build) Lookup(ctx context.Context) bool {
	folder := os.Getenv(variable)
	// Each CI job has variables of its own, so there tracing would cost time and save none.
	if cache, err := os.UserCacheDir(); folder == "" && err == nil && os.Getenv("CI") == "" {
		folder = filepath.Join(cache, "perfnb", "builds")
	}
	if folder == "" || folder == "off" || b.Commit == "" || !canTrace(ctx) {
		return false
	}
	// The files cover submodules, copied benchmarks and git's filters.
	files, _, err := hashTree(b.Root)
	if err != nil {
		return false
	}
	// Any variable may matter, apart from those that only say how perfnb was started. The
	// nodes of a cluster share a build if they are of one kind, and see the same tools.
	machine, onCluster := host.Identity(), host.Node() != ""
	if onCluster {
		machine = host.Kind()
	}
	env := slices.DeleteFunc(slices.Sorted(slices.Values(os.Environ())), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains([]string{"_", "PWD", "SHLVL", host.HolderVariable}, name) || onCluster && observe.OnlyNamesSession(name)
	})
	key := slices.Concat([]string{format, b.Commit, files, b.Root, b.Dir, machine}, script.Args(b.Script), env)
	b.entry = filepath.Join(folder, entryPrefix+digest.Strings(key...))
	_, current := b.read()
	return current
}

// read returns the entry's record, and whether its inputs are unchanged.
func (b *Build) read() (record, bool) {
	r, err := readRecord(b.entry)
	return r, err == nil && !slices.ContainsFunc(r.Inputs, func(in input) bool { return in.state() != in.State })
}

func readRecord(entry string) (r record, err error) {
	data, err := os.ReadFile(filepath.Join(entry, recordFile))
	if err == nil {
		err = json.Unmarshal(data, &r)
	}
	return r, err
}

// Make restores the tree from the cache if it can. Otherwise it calls building,
// runs the script, and keeps the tree if it can be reused.
func (b *Build) Make(ctx context.Context, building func()) (reused bool, err error) {
	if b.entry != "" {
		if r, current := b.read(); current && copyTree(ctx, filepath.Join(b.entry, treeDir), b.spare(), r.Tree) == nil {
			_ = os.Chtimes(b.entry, time.Time{}, time.Now()) // it only orders eviction
			return true, b.takeSpare()
		}
	}
	building()
	cmd := process.Command{Args: script.Args(b.Script), Dir: b.Dir}
	// This file has a byte for each time that the script proved unfit for reuse.
	tally := filepath.Join(filepath.Dir(b.entry), entryPrefix+digest.Strings(b.Dir, b.Script))
	if info, _ := os.Stat(tally); b.entry == "" || (info != nil && info.Size() >= maxRefusals && time.Since(info.ModTime()) < refusalTime) {
		_, err := process.Run(ctx, cmd)
		return false, err
	}
	inputs, refusals, err := b.runTraced(ctx, cmd)
	if refusals == 0 && b.save(ctx, inputs) != nil {
		_ = os.RemoveAll(b.entry) // a full or read-only cache only costs time
		refusals = 1
	}
	if refusals > 0 && err == nil {
		marks, _ := os.ReadFile(tally)
		_ = atomicfile.Write(tally, append(marks, strings.Repeat(".", refusals)...), 0o600)
	}
	return false, err
}

// Rewrite replaces the tree by a copy of itself. How a file was written decides the
// size of its pages in memory, so a built tree may run at another speed than a restored one.
func (b *Build) Rewrite(ctx context.Context) error {
	if err := copyTree(ctx, b.Root, b.spare(), ""); err != nil {
		return err
	}
	return b.takeSpare()
}

// spare is where a copy waits until it is known to be whole.
func (b *Build) spare() string { return b.Root + ".new" }

func (b *Build) takeSpare() error {
	if err := os.RemoveAll(b.Root); err != nil {
		return err
	}
	return os.Rename(b.spare(), b.Root)
}

func (b *Build) save(ctx context.Context, inputs []input) (err error) {
	r := record{Inputs: inputs}
	if r.Tree, r.Bytes, err = hashTree(b.Root); err != nil || r.Bytes > maxBytes/2 { // both sides must fit
		return cmp.Or(err, errors.New("the tree is too large"))
	}
	data, _ := json.Marshal(r) // strings and numbers cannot fail
	if err := errors.Join(os.RemoveAll(b.entry), os.MkdirAll(b.entry, 0o700), atomicfile.Write(filepath.Join(b.entry, recordFile), data, 0o600)); err != nil {
		return err
	}
	evict(filepath.Dir(b.entry))
	return copyTree(ctx, b.Root, filepath.Join(b.entry, treeDir), "")
}

// evict removes the entries that were used longest ago until the rest fit, and all
// that has no record, apart from recent tallies of refusals.
func evict(folder string) {
	var entries []fs.FileInfo
	found, _ := os.ReadDir(folder)
	for _, entry := range found {
		if info, err := entry.Info(); err == nil && strings.HasPrefix(entry.Name(), entryPrefix) && (info.IsDir() || time.Since(info.ModTime()) > refusalTime) {
			entries = append(entries, info)
		}
	}
	slices.SortFunc(entries, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	var total int64
	for _, entry := range entries {
		path := filepath.Join(folder, entry.Name())
		r, err := readRecord(path)
		if total += r.Bytes; err != nil || total > maxBytes {
			_ = os.RemoveAll(path) // the next save tries again
		}
	}
}

// copyTree copies a tree with its links, modes and times. Unless the hash is "",
// the copy must have it.
func copyTree(ctx context.Context, from, to, hash string) error {
	_, err := process.Run(ctx, process.Command{Args: []string{"cp", "-aT", "--", from, to}})
	if err == nil && hash != "" {
		if got, _, _ := hashTree(to); got != hash {
			err = errors.New("the copy is damaged")
		}
	}
	if err != nil {
		return errors.Join(err, os.RemoveAll(to))
	}
	return nil
}

// hashTree identifies the names, modes and contents of all in a folder, and
// estimates the space that they take.
func hashTree(root string) (hash string, bytes int64, err error) {
	const blockSize = 4 << 10
	var parts []string
	err = filepath.Walk(root, func(path string, info fs.FileInfo, err error) error {
		if err != nil || (info.IsDir() && info.Mode()&0o200 == 0) { // a read-only folder could not be evicted
			return cmp.Or(err, fs.ErrPermission)
		}
		parts, bytes = append(parts, path[len(root):], info.Mode().String(), digest.Path(path)), bytes+max(info.Size(), blockSize)
		return nil
	})
	return digest.Strings(parts...), bytes, err
}
