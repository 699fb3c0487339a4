package cli

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/perfnb/perfnb/internal/gitcmd"
	"github.com/perfnb/perfnb/runners"
	"github.com/perfnb/perfnb/runners/process"
)

// codeExtensions mark the files that an interpreter runs.
var codeExtensions = []string{".sh", ".py", ".js", ".mjs", ".cjs", ".ts", ".rb", ".pl", ".php", ".lua", ".jar"}

// wordsOf splits a command, roughly if it needs a shell.
func wordsOf(line string) []string {
	if words, err := process.Split(line); err == nil {
		return words
	}
	return strings.FieldsFunc(line, func(c rune) bool { return strings.ContainsRune(" \t\n'\";|&()<>", c) })
}

// refuseCheckoutPaths catches a path that would make both sides measure the
// user's own checkout. Data may be shared, but code may not.
func (a *abFlags) refuseCheckoutPaths(ctx context.Context) error {
	top := gitcmd.Query(ctx, ".", "rev-parse", "--show-toplevel")
	if top == "" {
		return nil // the harness says why
	}
	here := filepath.Join(top, gitcmd.Query(ctx, ".", "rev-parse", "--show-prefix"))
	paths := slices.Concat(a.packages, filepath.SplitList(strings.Join(a.jars, string(filepath.ListSeparator))))
	for _, line := range a.commands {
		// Only a shell in the worktree gives this its value.
		words := wordsOf(strings.NewReplacer("$PWD", ".", "${PWD}", ".").Replace(line))
		for i, word := range words {
			_, notProgram := exec.LookPath(word)
			if i == 0 || words[i-1] == "cd" || slices.Contains(codeExtensions, filepath.Ext(word)) || (notProgram == nil && filepath.Ext(word) == "") {
				paths = append(paths, word)
			}
		}
	}
	for _, path := range paths {
		resolved, err := filepath.EvalSymlinks(path)
		if err != nil {
			resolved = path
		}
		if inside, err := filepath.Rel(top, resolved); err == nil && filepath.IsAbs(path) && filepath.IsLocal(inside) {
			relative, _ := filepath.Rel(here, resolved)
			return fmt.Errorf("%s is in your checkout, so both sides would measure the same files; write ./%s, or move it out of the checkout if they should share it", path, relative)
		}
	}
	return nil
}

// sharedPrograms returns when each program outside the worktrees that the
// commands name was last written.
func (a *abFlags) sharedPrograms() map[string]time.Time {
	written := map[string]time.Time{}
	for _, line := range a.commands {
		for _, word := range wordsOf(line) {
			if path, err := exec.LookPath(word); err == nil && filepath.IsAbs(path) {
				if info, err := os.Stat(path); err == nil {
					written[path] = info.ModTime()
				}
			}
		}
	}
	return written
}

// separateBuilds is a harness that refuses to run a program which the builds
// installed in one place, where head's replaced base's.
type separateBuilds struct {
	runners.Harness
	before, after map[string]time.Time
}

func (h separateBuilds) Build(ctx context.Context, workspace runners.Workspace) (*runners.Suite, error) {
	for path, written := range h.after {
		if !written.Equal(h.before[path]) {
			return nil, fmt.Errorf("both builds write %s, so both sides would measure head's; build it within the folder, and write ./%s", path, filepath.Base(path))
		}
	}
	return h.Harness.Build(ctx, workspace)
}
