// Package shared keeps two revisions from having code in common, since both would
// then measure the same. Data and dependencies may be shared, but the project's code may not.
package shared

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/perfnb/perfnb/internal/filekind"
	"github.com/perfnb/perfnb/runners"
	"github.com/perfnb/perfnb/runners/internal/paths"
	"github.com/perfnb/perfnb/runners/process"
)

// RefuseCheckout refuses an absolute path to code in the user's own checkout.
// Without trees, nothing is refused.
func RefuseCheckout(trees *runners.Trees, names ...string) error {
	for _, path := range names {
		if trees == nil || !filepath.IsAbs(path) {
			continue
		}
		resolved := paths.Resolve(path)
		if name, inside := paths.Within(trees.Checkout, resolved); inside && !isDependency(trees.Checkout, name) && !paths.InAny(trees.Roots, resolved) {
			relative, _ := filepath.Rel(trees.Folder, resolved)
			return fmt.Errorf("%s is in your checkout, so both sides would measure the same files; write ./%s, or move it out of the checkout if they should share it", path, relative)
		}
	}
	return nil
}

// RefuseCommand refuses a command that names code in the user's checkout, before anything is run.
func RefuseCommand(trees *runners.Trees, line string) error {
	// Only a shell in the worktree gives this its value.
	words := Words(strings.NewReplacer("$PWD", ".", "${PWD}", ".").Replace(line))
	for i, word := range words {
		_, notProgram := exec.LookPath(word)
		if i == 0 || words[i-1] == "cd" || (notProgram == nil && paths.IsCode(word)) || (i == 1 || filepath.Ext(word) == ".jar") && filekind.HasCodeName(word) {
			if err := RefuseCheckout(trees, word); err != nil {
				return err
			}
		}
	}
	return nil
}

// Words splits a command, roughly if it needs a shell.
func Words(line string) []string {
	if words, err := process.Split(line); err == nil {
		return words
	}
	return strings.FieldsFunc(line, func(c rune) bool { return strings.ContainsRune(" \t\n'\";|&()<>", c) })
}

// installed matches a path up to where a package manager's copy of a package starts.
var installed = regexp.MustCompile(`^(.*/)?(node_modules|site-packages|dist-packages|gems/[^/]+)/`)

// isDependency reports whether a file below a folder belongs to an environment or to installed packages.
func isDependency(top, name string) bool {
	for dir := filepath.Dir(name); dir != "."; dir = filepath.Dir(dir) {
		if exists(filepath.Join(top, dir, "pyvenv.cfg")) || exists(filepath.Join(top, dir, "conda-meta")) {
			return true
		}
	}
	return installed.MatchString(name)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
