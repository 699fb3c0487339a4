package bundle

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/textfile"
)

// stagingPrefix starts the name of a bundle that is still being written.
const stagingPrefix = ".perfnb-staging-"

// CheckTarget reports whether a bundle may and can be written to target: it must be
// new, an empty folder or an earlier bundle that nobody has edited. It leaves nothing behind.
func CheckTarget(target string) error {
	own, err := checkTarget(target)
	if len(own) > 0 {
		return fmt.Errorf("%s holds work that a new bundle would replace: %s, which perfnb did not write as it is now; "+
			"choose another name with -o, or move that work out first", target, report.List(own, 5))
	}
	return err
}

// checkTarget returns the files of an earlier bundle that [Write] would set aside.
func checkTarget(target string) (own []string, err error) {
	if target == "" {
		return nil, errors.New("the bundle's folder has no name; give one with -o")
	}
	info, err := os.Stat(target)
	probeIn := target
	switch {
	case errors.Is(err, fs.ErrNotExist):
		probeIn = nearestFolder(target)
	case err != nil:
		return nil, fmt.Errorf("cannot write the bundle: %w; choose another place with -o", err)
	case info.IsDir() && isZip(target):
		return nil, fmt.Errorf("%s is a folder, but its name asks for a zip; choose another name with -o", target)
	case !info.IsDir() && (!isZip(target) || !info.Mode().IsRegular()):
		return nil, fmt.Errorf("%s is a file, and a bundle is a folder or a .zip; choose another name with -o", target)
	case !info.IsDir():
		probeIn = filepath.Dir(target)
		fallthrough
	default:
		if own, err = checkReplaceable(target, info); err != nil {
			return nil, err
		}
	}
	probe, err := os.MkdirTemp(probeIn, stagingPrefix)
	if err != nil {
		return nil, fmt.Errorf("cannot write %s: %w; choose another place with -o", target, textfile.WithoutPath(err))
	}
	return own, os.Remove(probe)
}

func checkReplaceable(target string, info fs.FileInfo) (own []string, err error) {
	if info.IsDir() {
		entries, err := os.ReadDir(target)
		if err != nil {
			return nil, fmt.Errorf("cannot write the bundle: %w; choose another place with -o", err)
		}
		if !slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return !isLitter(e.Name()) }) {
			return nil, nil
		}
	} else if info.Size() == 0 {
		return nil, nil
	}
	source, err := open(target)
	if newer := new(newerError); errors.As(err, &newer) {
		return nil, fmt.Errorf("not overwriting %w, or choose another name with -o", err)
	} else if err != nil {
		return nil, fmt.Errorf("%s exists and is not a perfnb bundle, so it will not be overwritten; "+
			"choose a new or empty folder with -o", target)
	}
	defer source.Close()
	if info.IsDir() {
		return source.edited(), nil
	}
	return append(source.edited(), source.unlisted()...), nil
}

// setAside renames a file that must not be replaced, and says so.
func setAside(name string, say func(string)) error {
	extension := filepath.Ext(name)
	kept := strings.TrimSuffix(name, extension) + ".edited" + extension
	for n := 2; ; n++ {
		if _, err := os.Lstat(kept); err != nil {
			break
		}
		kept = fmt.Sprintf("%s.edited-%d%s", strings.TrimSuffix(name, extension), n, extension)
	}
	if err := os.Rename(name, kept); err != nil {
		return err
	}
	say(fmt.Sprintf("%s had been edited, and is kept as %s.", name, filepath.Base(kept)))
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
