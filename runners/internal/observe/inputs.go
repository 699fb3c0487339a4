package observe

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/perfnb/perfnb/internal/filekind"
	"github.com/perfnb/perfnb/runners/internal/digest"
	"github.com/perfnb/perfnb/runners/internal/keeper"
	"github.com/perfnb/perfnb/runners/internal/paths"
)

// Inputs is the files that an experiment's processes depend on.
type Inputs struct {
	// States maps each path to a description that changes when the file does.
	States map[string]string
	// Unknown says why there may be other inputs, if there may.
	Unknown string
	// Guessed says that the code is known without a trace, and that the files of the
	// working folders stand in for the data.
	Guessed bool
	// trees lists the worktrees, which are made anew for every run.
	trees []string
}

const (
	// A file is known by its contents, and not by its time, if it is small or was just made.
	maxSmall, maxHashed = 1 << 20, 256 << 20
	// maxGuessed bounds the files in a folder that stand in for those that could not be traced.
	maxGuessed = 100_000
)

// These start the states. A hint is a listing whose change only calls for another
// trace. A file is carried if the runs themselves both read and change it.
const byContents, byTime, byEntries, hint, carried = "contents ", "time ", "entries ", "hint ", "carried"

var (
	// ownFiles matches the names that change while one works with perfnb.
	ownFiles = regexp.MustCompile(`^\.|\.ipynb$|^__pycache__$`)
	// neverInput matches the store, and Python's caches, whose sources it looks at.
	neverInput = regexp.MustCompile(`/(\.perfnb|__pycache__)(/|$)`)
	// listsFolders matches the signs of Python and the JVM, which open their working folder
	// or a script's of their own accord. What they find there is seen.
	listsFolders = regexp.MustCompile(`\.py$|/libjvm\.so$`)
)

// NewInputs describes the files that were used in some working folders. Those in
// worktrees, or changed since made, as by a setup, may be made again. Those changed
// since ran were changed by the processes themselves.
func NewInputs(use Use, folders, trees []string, made, ran time.Time) *Inputs {
	in := &Inputs{States: map[string]string{}, trees: trees}
	if use.Untraced != "" {
		in.Unknown = "the files that it reads are not known, since " + use.Untraced
	} else if len(use.Bound) == 0 && len(use.Connected) > 0 {
		in.Unknown = "it uses a service at " + use.Connected[0] + ", which may have changed"
	}
	searched, searches := map[string]bool{}, false
	for path := range use.Files {
		if listsFolders.MatchString(path) {
			searched[paths.Resolve(filepath.Dir(path))], searches = true, true
		}
	}
	for path, access := range use.Files {
		info, err := os.Stat(path)
		switch {
		case neverInput.MatchString(path) || (access < Read && filepath.Ext(path) == ".ipynb"):
		case err != nil:
			if access == Missing && !filekind.IsSystem(path) {
				in.States[path] = ""
			}
		case info.IsDir():
			folder := paths.Resolve(path)
			working := slices.ContainsFunc(folders, func(dir string) bool { return folder == absolute(dir) })
			above := !working && slices.ContainsFunc(folders, func(dir string) bool { return paths.Contains(folder, absolute(dir)) })
			switch {
			case access < Read || above || folder == paths.Resolve(os.TempDir()) || paths.Changed(path).After(ran) && !working:
			case searched[folder] || (working && searches):
				in.States[path] = state(path, hint)
			default:
				in.States[path] = state(path, byEntries)
			}
		case !info.Mode().IsRegular():
		case paths.Changed(path).After(ran):
			if access >= Read {
				in.States[path] = carried
			}
		case !filekind.IsSystem(path) && (info.Size() <= maxSmall || info.Size() <= maxHashed && (paths.InAny(trees, path) || paths.Changed(path).After(made))):
			in.States[path] = state(path, byContents)
		default:
			in.States[path] = state(path, byTime)
		}
	}
	return in
}

func absolute(folder string) string {
	folder, _ = filepath.Abs(folder) // processes have run there
	return paths.Resolve(folder)
}

// guess adds the files below a folder, apart from hidden ones, notebooks and reports.
func (u *Use) guess(folder string) {
	_ = filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || len(u.Files) > maxGuessed:
			return fs.SkipDir
		case path == folder:
		case entry.IsDir() && isOwn(path):
			return fs.SkipDir
		case !isOwn(path):
			u.Note(path, Found)
		}
		return nil
	})
}

// isOwn reports whether a path is hidden, a notebook or a bundle.
func isOwn(path string) bool {
	_, noBundle := os.Stat(filepath.Join(path, "notebook.ipynb"))
	_, noManifest := os.Stat(filepath.Join(path, "manifest.json"))
	return ownFiles.MatchString(filepath.Base(path)) || (noBundle == nil && noManifest == nil)
}

// state describes a path in the way that another description starts with.
func state(path, like string) string {
	const digits = 16
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return ""
	case strings.HasPrefix(like, byEntries), strings.HasPrefix(like, hint):
		entries, _ := os.ReadDir(path)
		var names []string
		for _, entry := range entries {
			if !isOwn(filepath.Join(path, entry.Name())) {
				names = append(names, entry.Name())
			}
		}
		return strings.Fields(like)[0] + " " + digest.Strings(names...)[:digits]
	case strings.HasPrefix(like, byContents) && info.Mode().IsRegular():
		if hash, err := digest.File(path); err == nil {
			return byContents + hash[:digits]
		}
	}
	return byTime + fmt.Sprint(info.Size(), info.ModTime().UnixNano())
}

// Changed returns a file that is not as some stored States describe it, or "". A carried
// one has changed if it did so while nothing was running. With doubt, another trace must tell.
func Changed(stored map[string]string, idleFrom, idleUntil time.Time) (changed string, doubt bool) {
	for _, path := range slices.Sorted(maps.Keys(stored)) {
		switch was := stored[path]; {
		case was == carried:
			if at := paths.Changed(path); at.After(idleFrom) && at.Before(idleUntil) {
				return filepath.Clean(path), false
			}
		case state(path, was) == was:
		case strings.HasPrefix(was, hint):
			doubt = true
		default:
			return filepath.Clean(path), false
		}
	}
	return "", doubt
}

// Added returns an input that some stored States lack, and that has changed since their
// measurements began, or "". What is in a tree has not, since the commit and the build make it.
func (in *Inputs) Added(stored map[string]string, began time.Time) string {
	for _, path := range slices.Sorted(maps.Keys(in.States)) {
		if _, known := stored[path]; known || paths.InAny(in.trees, path) || in.States[path] == carried || strings.HasPrefix(in.States[path], hint) {
			continue
		}
		// A link's own change counts. Each container has its own copy of the system's files.
		changed := paths.Changed(path)
		if info, err := os.Lstat(path); err == nil && (filekind.IsSystem(path) || info.ModTime().After(changed)) {
			changed = info.ModTime()
		}
		if changed.After(began) {
			return filepath.Clean(path)
		}
	}
	return ""
}

// Trial returns the Observe function of a suite whose code is among its artifacts, so it runs nothing
// unless stored measurements are in question. Run runs a row on every arm, in folders,
// as briefly as it can. A process that fails there is left for the rounds to report.
func Trial(folders, trees []string, run func(ctx context.Context, row int)) func(context.Context, []int, bool) (*Inputs, error) {
	return func(ctx context.Context, rows []int, reusing bool) (*Inputs, error) {
		if !reusing {
			return nil, nil
		}
		log, began := &Log{Mode: keeper.Filter}, paths.Now()
		observed := With(ctx, log)
		for _, row := range rows {
			run(observed, row)
		}
		log.Close()
		use := log.Used()
		for _, folder := range folders {
			if use.Untraced != "" {
				use.guess(absolute(folder))
			}
		}
		maps.DeleteFunc(use.Files, func(path string, _ Access) bool { return paths.InAny(trees, path) })
		in := NewInputs(use, folders, trees, began, began)
		in.Guessed = use.Untraced != ""
		return in, ctx.Err()
	}
}

// Code returns the hashes of the code among the inputs in the working folder, by relative path.
func (in *Inputs) Code() map[string]string {
	hashes, here := map[string]string{}, absolute("")
	for path, state := range in.States {
		name, inside := paths.Within(here, paths.Resolve(path))
		if hash, hashed := strings.CutPrefix(state, byContents); hashed && inside && paths.IsCode(path) {
			hashes[name] = hash
		}
	}
	return hashes
}
