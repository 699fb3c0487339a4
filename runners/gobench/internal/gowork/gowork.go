// Package gowork makes the go command find, in a temporary worktree, the modules
// that it finds in the user's checkout: the worktree's own copy of those in the
// repository, and the user's copy of those outside it.
package gowork

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/perfnb/perfnb/internal/gitcmd"
	"github.com/perfnb/perfnb/runners/internal/paths"
)

// Tree is a worktree, which may be written to.
type Tree struct {
	// Root is its top, and Checkout is the top of the user's checkout.
	Root, Checkout string
}

// Prepare adapts the tree's go.work and go.mod files for a go command that runs
// in dir, and returns the GOWORK to give it. The user's own GOWORK may be empty.
func (t Tree) Prepare(ctx context.Context, dir, gowork string) (string, error) {
	if gowork == "" {
		gowork = t.findWork(ctx, dir)
	}
	if gowork != "off" {
		return t.writeWork(gowork)
	}
	for ; paths.Contains(t.Root, dir); dir = filepath.Dir(dir) {
		if exists(filepath.Join(dir, "go.mod")) {
			return gowork, t.editModule(dir)
		}
	}
	return gowork, nil
}

// findWork returns the go.work that the user's checkout would use if it held the
// tree's revision, or "off".
func (t Tree) findWork(ctx context.Context, dir string) string {
	for dir = t.original(dir); ; dir = filepath.Dir(dir) {
		path := filepath.Join(dir, "go.work")
		if own := t.counterpart(path); own != path && exists(own) || exists(path) && !t.tracked(ctx, path) {
			return path
		}
		if dir == filepath.Dir(dir) {
			return "off"
		}
	}
}

func (t Tree) tracked(ctx context.Context, path string) bool {
	name, inside := paths.Within(t.Checkout, path)
	if !inside {
		return false
	}
	_, err := gitcmd.Run(ctx, t.Checkout, "ls-files", "--error-unmatch", "--", name)
	return err == nil
}

// writeWork puts the tree's version of a workspace into it. Paths within the tree
// are relative, because a binary records them.
func (t Tree) writeWork(original string) (string, error) {
	source, target := original, t.counterpart(original)
	if target == original || !exists(filepath.Dir(target)) {
		target = filepath.Join(t.Root, "perfnb.work")
	} else if exists(target) {
		source = target
	}
	data, err := os.ReadFile(source)
	if err != nil {
		return "", err
	}
	work, err := modfile.ParseWork(original, data, nil)
	if err != nil {
		return "", err
	}
	from, to := filepath.Dir(original), filepath.Dir(target)
	var modules []string
	for _, use := range slices.Clone(work.Use) {
		path := use.Path
		dir := t.counterpart(resolve(from, path))
		err = errors.Join(err, work.DropUse(path))
		// A module of the repository may be missing from this revision.
		if !paths.Contains(t.Root, dir) || exists(filepath.Join(dir, "go.mod")) {
			modules = append(modules, dir)
		}
	}
	for _, r := range slices.Clone(work.Replace) {
		if r.New.Version == "" {
			err = errors.Join(err, work.AddReplace(r.Old.Path, r.Old.Version, t.redirect(from, to, r.New.Path), ""))
		}
	}
	for _, dir := range modules {
		work.AddNewUse(t.spell(to, dir), "")
		if paths.Contains(t.Root, dir) {
			err = errors.Join(err, t.editModule(dir))
		}
	}
	err = errors.Join(err, t.overrideOutsiders(work, to, modules))
	if sums, missing := os.ReadFile(source + ".sum"); missing == nil && source != target {
		err = errors.Join(err, write(target+".sum", sums))
	}
	work.Cleanup()
	return target, errors.Join(err, write(target, modfile.Format(work.Syntax)))
}

// overrideOutsiders redirects the replacements by which a module outside the
// repository, whose go.mod is the user's own, reaches into the checkout.
func (t Tree) overrideOutsiders(work *modfile.WorkFile, workDir string, modules []string) (err error) {
	for _, dir := range modules {
		module := readModule(dir)
		if module == nil || paths.Contains(t.Root, dir) {
			continue
		}
		for _, r := range module.Replace {
			own := t.counterpart(resolve(dir, r.New.Path))
			overridden := slices.ContainsFunc(work.Replace, func(w *modfile.Replace) bool { return w.Old.Path == r.Old.Path })
			if r.New.Version == "" && paths.Contains(t.Root, own) && !slices.Contains(modules, own) && !overridden {
				err = errors.Join(err, work.AddReplace(r.Old.Path, r.Old.Version, t.spell(workDir, own), ""))
			}
		}
	}
	return err
}

// readModule returns nil for a faulty go.mod, which the go command explains best.
func readModule(dir string) *modfile.File {
	path := filepath.Join(dir, "go.mod")
	data, _ := os.ReadFile(path)
	module, _ := modfile.Parse(path, data, nil)
	return module
}

// editModule redirects the replacements of a module in the tree. A vendored
// module does not follow them, and must keep them as they were recorded.
func (t Tree) editModule(dir string) (err error) {
	module := readModule(dir)
	if module == nil || exists(filepath.Join(dir, "vendor", "modules.txt")) {
		return nil
	}
	edited := false
	for _, r := range slices.Clone(module.Replace) {
		if path := t.redirect(t.original(dir), dir, r.New.Path); r.New.Version == "" && path != r.New.Path {
			edited, err = true, errors.Join(err, module.AddReplace(r.Old.Path, r.Old.Version, path, ""))
		}
	}
	if !edited {
		return nil
	}
	module.Cleanup()
	return cmp.Or(err, write(filepath.Join(dir, "go.mod"), modfile.Format(module.Syntax)))
}

// write replaces a file without following a link, which may lead out of the tree.
func write(path string, data []byte) error {
	_ = os.Remove(path) // there may be none
	return os.WriteFile(path, data, 0o600)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// physical follows the links in as much of a path as exists.
func physical(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	} else if path == filepath.Dir(path) {
		return path
	}
	return filepath.Join(physical(filepath.Dir(path)), filepath.Base(path))
}

func resolve(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

// original returns the checkout's counterpart of a path in the tree.
func (t Tree) original(path string) string {
	name, _ := paths.Within(t.Root, path)
	return filepath.Join(t.Checkout, name)
}

// counterpart returns the tree's counterpart of a path in the checkout, and any
// other path as it is.
func (t Tree) counterpart(path string) string {
	name, inside := paths.Within(t.Checkout, path)
	if !inside {
		name, inside = paths.Within(physical(t.Checkout), physical(path))
	}
	if !inside {
		return path
	}
	return filepath.Join(t.Root, name)
}

// spell writes a folder as a file in dir should name it.
func (t Tree) spell(dir, folder string) string {
	name, err := filepath.Rel(dir, folder)
	if err != nil || !paths.Contains(t.Root, folder) {
		return folder
	}
	if name == "." || name == ".." || strings.HasPrefix(name, "../") {
		return name
	}
	return "./" + name
}

// redirect respells a path, written in the user's folder from, for a file in the
// tree's folder to. One that already leads to the right place is kept.
func (t Tree) redirect(from, to, path string) string {
	folder := t.counterpart(resolve(from, path))
	if resolve(to, path) == folder {
		return path
	}
	return t.spell(to, folder)
}
