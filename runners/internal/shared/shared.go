// Package shared refuses code that two revisions would have in common, since both
// would then measure the same. Data may be shared, but code may not.
package shared

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/perfnb/perfnb/runners"
	"github.com/perfnb/perfnb/runners/internal/paths"
	"github.com/perfnb/perfnb/runners/process"
)

// codeExtensions mark the files that an interpreter runs.
var codeExtensions = []string{".sh", ".py", ".js", ".mjs", ".cjs", ".ts", ".rb", ".pl", ".php", ".lua", ".jar"}

// RefuseCheckout refuses an absolute path to code in the user's own checkout.
// Without trees, nothing is refused.
func RefuseCheckout(trees *runners.Trees, names ...string) error {
	for _, path := range names {
		if trees == nil || !filepath.IsAbs(path) {
			continue
		}
		resolved, err := filepath.EvalSymlinks(path)
		if err != nil {
			resolved = path
		}
		if paths.Contains(trees.Checkout, resolved) {
			relative, _ := filepath.Rel(trees.Folder, resolved)
			return fmt.Errorf("%s is in your checkout, so both sides would measure the same files; write ./%s, or move it out of the checkout if they should share it", path, relative)
		}
	}
	return nil
}

// RefuseCommand refuses a command that names code in the user's checkout, or a
// program that the builds installed in one place, where head's replaced base's.
func RefuseCommand(trees *runners.Trees, line string) error {
	if trees == nil {
		return nil
	}
	// Only a shell in the worktree gives this its value.
	words := split(strings.NewReplacer("$PWD", ".", "${PWD}", ".").Replace(line))
	for i, word := range words {
		program, notProgram := exec.LookPath(word)
		if i == 0 || words[i-1] == "cd" || slices.Contains(codeExtensions, filepath.Ext(word)) || (notProgram == nil && filepath.Ext(word) == "") {
			if err := RefuseCheckout(trees, word); err != nil {
				return err
			}
		}
		if notProgram == nil && filepath.IsAbs(program) && builtOutside(trees, program) {
			return fmt.Errorf("both builds write %s, so both sides would measure head's; build it within the folder, and write ./%s", program, filepath.Base(program))
		}
	}
	return nil
}

// builtOutside goes by the time of a file's last change, which no copy preserves.
func builtOutside(trees *runners.Trees, path string) bool {
	var info unix.Stat_t
	inTree := slices.ContainsFunc(trees.Roots, func(root string) bool { return paths.Contains(root, path) })
	return !inTree && !trees.BuildsBegan.IsZero() && unix.Stat(path, &info) == nil && time.Unix(info.Ctim.Unix()).After(trees.BuildsBegan)
}

// split splits a command, roughly if it needs a shell.
func split(line string) []string {
	if words, err := process.Split(line); err == nil {
		return words
	}
	return strings.FieldsFunc(line, func(c rune) bool { return strings.ContainsRune(" \t\n'\";|&()<>", c) })
}
