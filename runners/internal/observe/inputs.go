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

	"github.com/perfnb/perfnb/internal/lists"
	"github.com/perfnb/perfnb/runners/internal/digest"
	"github.com/perfnb/perfnb/runners/internal/paths"
)

// Inputs is the files that an experiment's processes depend on.
type Inputs struct {
	// States maps each path to a description that changes when the file does.
	States map[string]string
	// Untraced says why the files are only a guess, if they are. Outside names a
	// service that was used, and that the experiment did not start.
	Untraced, Outside string
	// trees lists the worktrees, which are made anew for every run.
	trees []string
}

const (
	// A file is known by its contents, and not by its time, if it is small or was just made.
	maxSmall, maxHashed = 1 << 20, 256 << 20
	// maxGuessed bounds the files in a folder that stand in for those that could not be traced.
	maxGuessed = 100_000

	byContents, byTime, byEntries = "contents ", "time ", "entries "
)

var (
	// ownFiles matches the names that change while one works with perfnb.
	ownFiles = regexp.MustCompile(`^\.|\.ipynb$|^__pycache__$`)
	store    = regexp.MustCompile(`/\.perfnb(/|$)`)
)

// NewInputs describes the files that were used in some working folders. Those in
// worktrees, or changed since made, as by a setup, may be made again. Those changed since ran are
// the processes' own output, and are left out.
func NewInputs(use Use, folders, trees []string, made, ran time.Time) *Inputs {
	in := &Inputs{States: map[string]string{}, Untraced: use.Untraced, trees: trees}
	folders = lists.Map(folders, func(folder string) string {
		folder, _ = filepath.Abs(folder) // processes have run there
		return paths.Resolve(folder)
	})
	if len(use.Bound) == 0 && len(use.Connected) > 0 {
		in.Outside = use.Connected[0]
	}
	if use.Untraced != "" {
		for _, folder := range folders {
			use.guess(folder)
		}
	}
	// An interpreter lists a script's folder to find modules. Those that it finds are seen.
	unlisted := map[string]bool{filepath.Clean(os.TempDir()): true}
	for path := range use.Files {
		if paths.HasCodeName(path) {
			unlisted[filepath.Dir(path)] = true
		}
	}
	for path, access := range use.Files {
		info, err := os.Stat(path)
		if err != nil || store.MatchString(path) || paths.Changed(path).After(ran) {
			continue
		}
		switch size := info.Size(); {
		case info.IsDir():
			working := slices.ContainsFunc(folders, func(folder string) bool { return paths.Contains(paths.Resolve(path), folder) })
			if access >= Read && !working && !unlisted[filepath.Clean(path)] {
				in.States[path] = state(path, byEntries)
			}
		case !info.Mode().IsRegular() || (access == Found && ownFiles.MatchString(info.Name())):
		case !paths.IsSystem(path) && (size <= maxSmall || size <= maxHashed && (paths.InAny(trees, path) || paths.Changed(path).After(made))):
			in.States[path] = state(path, byContents)
		default:
			in.States[path] = state(path, byTime)
		}
	}
	return in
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
	case strings.HasPrefix(like, byEntries):
		entries, _ := os.ReadDir(path)
		var names []string
		for _, entry := range entries {
			if !isOwn(filepath.Join(path, entry.Name())) {
				names = append(names, entry.Name())
			}
		}
		return byEntries + digest.Strings(names...)[:digits]
	case strings.HasPrefix(like, byContents) && info.Mode().IsRegular():
		if hash, err := digest.File(path); err == nil {
			return byContents + hash[:digits]
		}
	}
	return byTime + fmt.Sprint(info.Size(), info.ModTime().UnixNano())
}

// Changed returns a file that is not as it was for measurements that began at a time,
// or "". Stored holds their States. A file that it lacks goes by its last change,
// unless it is in the workspace or a tree.
func (in *Inputs) Changed(stored map[string]string, began time.Time, workspace string) string {
	for _, path := range slices.Sorted(maps.Keys(stored)) {
		if state(path, stored[path]) != stored[path] {
			return filepath.Clean(path)
		}
	}
	for _, path := range slices.Sorted(maps.Keys(in.States)) {
		if _, known := stored[path]; known || paths.Contains(workspace, path) || paths.InAny(in.trees, path) {
			continue
		}
		// A link's own change counts. Each container has its own copy of the system's files.
		changed := paths.Changed(path)
		if info, err := os.Lstat(path); err == nil && (paths.IsSystem(path) || info.ModTime().After(changed)) {
			changed = info.ModTime()
		}
		if changed.After(began) {
			return filepath.Clean(path)
		}
	}
	return ""
}

// Trial returns the Observe function of a suite that needs no guard, so it runs nothing
// unless stored measurements are in question. Run runs a row on every arm, in folders,
// as briefly as it can. A process that fails there is left for the rounds to report.
func Trial(folders, trees []string, run func(ctx context.Context, row int)) func(context.Context, []int, bool) (*Inputs, error) {
	return func(ctx context.Context, rows []int, reusing bool) (*Inputs, error) {
		if !reusing {
			return nil, nil
		}
		log, began := &Log{Trace: true}, paths.Now()
		observed := With(ctx, log)
		for _, row := range rows {
			run(observed, row)
		}
		log.Close()
		return NewInputs(log.Used(), folders, trees, began, began), ctx.Err()
	}
}
