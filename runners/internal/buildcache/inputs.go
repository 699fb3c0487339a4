package buildcache

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/perfnb/perfnb/runners/internal/paths"
)

// jvmStatistics starts the name of the folder in which every JVM keeps a file while it runs.
const jvmStatistics = "/hsperfdata_"

var (
	// transient matches the paths that describe the host or a running process.
	transient   = regexp.MustCompile(`^/(proc|sys|dev/(fd|pts|std\w+))(/|$)|` + jvmStatistics)
	interpreter = regexp.MustCompile(`^#!\s*(/\S+)`)
)

// input is a path outside the tree that a script touched, or looked for in vain:
// its toolchain, libraries, settings and so on.
type input struct {
	Path string `json:"path"`
	// Listed marks a folder whose entries matter, and not only that it exists.
	Listed bool   `json:"listed,omitempty"`
	State  string `json:"state,omitempty"`
}

func (in input) state() string {
	state, _ := in.inspect()
	return state
}

// inspect describes a path and what it links to, and says when either last changed.
// It goes by the time of the last change, which no program can set back.
func (in input) inspect() (state string, changed time.Time) {
	for _, stat := range []func(string, *unix.Stat_t) error{unix.Lstat, unix.Stat} {
		var info unix.Stat_t
		if stat(in.Path, &info) != nil {
			break
		}
		state += fmt.Sprintln(info.Mode)
		if kind := info.Mode & unix.S_IFMT; kind != unix.S_IFCHR && (kind != unix.S_IFDIR || in.Listed) {
			at := time.Unix(info.Ctim.Unix())
			if state += fmt.Sprintln(info.Ino, info.Size, at.UnixNano()); at.After(changed) {
				changed = at
			}
		}
	}
	return state, changed
}

// inputs returns the trace's paths outside a tree, and whether all are as they were
// when the script began. A temporary file that is gone again counts as unchanged.
func (t *trace) inputs(root string, began time.Time) (inputs []input, unchanged bool) {
	// A worktree's own folder in the repository is made anew for every run.
	gitDir := strings.TrimSpace(strings.TrimPrefix(string(paths.Head(filepath.Join(root, ".git"), 4096)), "gitdir:"))
	unchanged = true
	seen := map[input]bool{}
	var add func(in input)
	add = func(in input) {
		if seen[in] || transient.MatchString(in.Path) {
			return
		}
		seen[in] = true
		// The kernel starts a script's interpreter without any call that a trace shows.
		if m := interpreter.FindSubmatch(paths.Head(in.Path, 256)); m != nil {
			add(input{Path: string(m[1])})
		}
		if !paths.Contains(root, in.Path) {
			var changed time.Time
			in.State, changed = in.inspect()
			inputs, unchanged = append(inputs, in), unchanged && changed.Before(began) && !paths.Contains(gitDir, in.Path)
			return
		}
		// A link may lead out of the tree, as a virtual environment's does.
		if target, err := os.Readlink(in.Path); err == nil && filepath.IsAbs(target) {
			add(input{Path: target, Listed: in.Listed})
		}
		add(input{Path: resolve(in.Path), Listed: in.Listed})
	}
	for path, listed := range t.paths {
		// A way out by .. may pass through folders that only a built tree has.
		if strings.HasPrefix(path, root+"/") && !paths.Contains(root, path) {
			add(input{Path: resolve(path), Listed: listed})
			path = filepath.Clean(path)
		}
		add(input{Path: path, Listed: listed})
	}
	return inputs, unchanged
}

// resolve follows the links of a path as far as it exists.
func resolve(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	dir, name := filepath.Split(strings.TrimRight(path, "/"))
	if dir == "" {
		return path
	}
	return filepath.Join(resolve(dir), name)
}
