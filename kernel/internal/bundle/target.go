package bundle

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/perfnb/perfnb/internal/textfile"
)

// stagingPrefix starts the name of a bundle that is still being written.
const stagingPrefix = ".perfnb-staging-"

// CheckTarget reports whether [Write] may and can write to target: it must be
// new, an empty folder or an earlier bundle. It leaves nothing behind.
func CheckTarget(target string) error {
	if target == "" {
		return errors.New("the bundle's folder has no name; give one with -o")
	}
	info, err := os.Stat(target)
	probeIn := target
	switch {
	case errors.Is(err, fs.ErrNotExist):
		probeIn = nearestFolder(target)
	case err != nil:
		return fmt.Errorf("cannot write the bundle: %w; choose another place with -o", err)
	case info.IsDir() && isZip(target):
		return fmt.Errorf("%s is a folder, but its name asks for a zip; choose another name with -o", target)
	case !info.IsDir() && (!isZip(target) || !info.Mode().IsRegular()):
		return fmt.Errorf("%s is a file, and a bundle is a folder or a .zip; choose another name with -o", target)
	case !info.IsDir():
		probeIn = filepath.Dir(target)
		fallthrough
	default:
		if err := checkReplaceable(target, info); err != nil {
			return err
		}
	}
	probe, err := os.MkdirTemp(probeIn, stagingPrefix)
	if err != nil {
		return fmt.Errorf("cannot write %s: %w; choose another place with -o", target, textfile.WithoutPath(err))
	}
	return os.Remove(probe)
}

func checkReplaceable(target string, info fs.FileInfo) error {
	if info.IsDir() {
		entries, err := os.ReadDir(target)
		if err != nil {
			return fmt.Errorf("cannot write the bundle: %w; choose another place with -o", err)
		}
		if !slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return !isLitter(e.Name()) }) {
			return nil
		}
	} else if info.Size() == 0 {
		return nil
	}
	source, err := open(target)
	if newer := new(newerError); errors.As(err, &newer) {
		return fmt.Errorf("not overwriting %w, or choose another name with -o", err)
	} else if err != nil {
		return fmt.Errorf("%s exists and is not a perfnb bundle, so it will not be overwritten; "+
			"choose a new or empty folder with -o", target)
	}
	defer source.Close()
	if info.IsDir() {
		return nil
	}
	if extra := source.unlisted(); len(extra) > 0 {
		return fmt.Errorf("%s holds %s, which perfnb did not put there, so it will not be overwritten; "+
			"choose another name with -o", target, extra[0])
	}
	return nil
}

// isLitter reports whether a file or folder is one that programs leave about.
func isLitter(name string) bool {
	return slices.Contains([]string{".DS_Store", "__MACOSX", "Thumbs.db", ".ipynb_checkpoints", ".perfnb", "lost+found"}, name) ||
		strings.HasPrefix(name, stagingPrefix) || strings.HasPrefix(name, ".~lock.") || strings.HasPrefix(name, "~$")
}

// nearestFolder returns the closest ancestor of path that exists.
func nearestFolder(path string) string {
	for path = filepath.Clean(path); ; {
		parent := filepath.Dir(path)
		if _, err := os.Stat(parent); err == nil || parent == path {
			return parent
		}
		path = parent
	}
}
