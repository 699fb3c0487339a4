package gonb

import (
	"errors"
	"fmt"
	"go/version"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"
	"golang.org/x/mod/semver"

	"github.com/perfnb/perfnb/kernel/internal/library"
)

// SeedModule lets cells import perfnb's packages, and those of the module around the
// working folder, without the network. It only adds to gonb's go.mod, and must
// be called again after %reset.
func (c *Child) SeedModule() error {
	cells, err := readModule(c.module)
	if err != nil {
		return err
	}
	for _, dir := range []string{c.source, enclosingModule()} {
		if dir == "" {
			continue
		}
		other, err := readModule(dir)
		if err != nil {
			return err
		}
		path := other.Module.Mod.Path
		if dir != c.source {
			if path == library.Module {
				continue // Cells and magics must agree, so the binary's own source wins.
			}
			// A path beneath the user's module may import its internal packages.
			if err := cells.AddModuleStmt(path + "/" + filepath.Base(c.module)); err != nil {
				return err
			}
		}
		if err := errors.Join(adopt(cells, other, dir), mergeSums(c.module, dir)); err != nil {
			return fmt.Errorf("cannot use the module in %s: %w", dir, err)
		}
	}
	cells.Cleanup()
	return os.WriteFile(filepath.Join(c.module, "go.mod"), modfile.Format(cells.Syntax), 0o600)
}

func readModule(dir string) (*modfile.File, error) {
	path := filepath.Join(dir, "go.mod")
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	file, err := modfile.Parse(path, data, nil)
	if err == nil && file.Module == nil {
		err = fmt.Errorf("%s has no module line", path)
	}
	return file, err
}

// enclosingModule returns the nearest folder upward that has a go.mod, or "".
func enclosingModule() string {
	for dir, err := os.Getwd(); err == nil; dir = filepath.Dir(dir) {
		// As for the go command, a go.mod left in the temporary folder does not count.
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil && dir != filepath.Clean(os.TempDir()) {
			return dir
		}
		if dir == filepath.Dir(dir) {
			break
		}
	}
	return ""
}

// adopt makes cells require the module in dir, with all that it needs.
func adopt(cells, other *modfile.File, dir string) error {
	self := module.Version{Path: other.Module.Mod.Path, Version: "v0.0.0"}
	if _, suffix, _ := module.SplitPathVersion(self.Path); suffix != "" {
		self.Version = module.PathMajorPrefix(suffix) + ".0.0"
	}
	errs := []error{cells.AddReplace(self.Path, "", dir, "")}
	for _, wanted := range append([]*modfile.Require{{Mod: self}}, other.Require...) {
		held := slices.IndexFunc(cells.Require, func(r *modfile.Require) bool { return r.Mod.Path == wanted.Mod.Path })
		if held < 0 || semver.Compare(cells.Require[held].Mod.Version, wanted.Mod.Version) < 0 {
			errs = append(errs, cells.AddRequire(wanted.Mod.Path, wanted.Mod.Version))
		}
	}
	// The go command honours only the main module's replacements.
	for _, replace := range other.Replace {
		target := replace.New
		if target.Version == "" && !filepath.IsAbs(target.Path) {
			target.Path = filepath.Join(dir, target.Path)
		}
		if replace.Old.Path != library.Module {
			errs = append(errs, cells.AddReplace(replace.Old.Path, replace.Old.Version, target.Path, target.Version))
		}
	}
	if other.Go != nil && (cells.Go == nil || version.Compare("go"+cells.Go.Version, "go"+other.Go.Version) < 0) {
		errs = append(errs, cells.AddGoStmt(other.Go.Version))
	}
	return errors.Join(errs...)
}

// mergeSums adds the checksums of one module to another's.
func mergeSums(into, from string) error {
	var lines []string
	for _, dir := range []string{into, from} {
		data, err := os.ReadFile(filepath.Join(dir, "go.sum"))
		if err != nil && !errors.Is(err, os.ErrNotExist) {
			return err
		}
		for line := range strings.Lines(string(data)) {
			lines = append(lines, strings.TrimSpace(line)+"\n")
		}
	}
	slices.Sort(lines)
	return os.WriteFile(filepath.Join(into, "go.sum"), []byte(strings.Join(slices.Compact(lines), "")), 0o600)
}
