// Package resultpath interprets the paths by which users name result files.
package resultpath

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/perfnb/perfnb/internal/textfile"
)

// ErrNotCriterion is the error for a folder that is not Criterion's.
var ErrNotCriterion = errors.New("a folder with no Criterion sample.json in it; name the result files themselves, as in 'folder/*.json'")

// Folder reports whether path is a folder, which "@NAME" may follow to choose one
// of Criterion's saved baselines.
func Folder(path string) (dir, baseline string, ok bool) {
	if path == textfile.Stdin {
		return "", "", false
	}
	if info, err := os.Stat(path); err == nil {
		return path, "", info.IsDir()
	}
	at := strings.LastIndexByte(path, '@')
	if at <= 0 {
		return "", "", false
	}
	info, err := os.Stat(path[:at])
	return path[:at], path[at+1:], err == nil && info.IsDir()
}

// Expand returns the paths that a command-line argument names: one path, or
// several separated by commas, any of which may be a pattern such as
// "base/*.json". The error wraps [os.ErrNotExist] if one names nothing.
func Expand(arg string) ([]string, error) {
	exists := func(path string) bool {
		_, err := os.Stat(path)
		_, _, isFolder := Folder(path)
		return path == textfile.Stdin || isFolder || !errors.Is(err, os.ErrNotExist)
	}
	if exists(arg) {
		return []string{arg}, nil
	}
	var paths []string
	for part := range strings.SplitSeq(arg, ",") {
		matches := []string{part}
		if !exists(part) {
			// A malformed pattern is just a name that matches nothing.
			matches, _ = filepath.Glob(part)
		}
		if len(matches) == 0 {
			return nil, fmt.Errorf("%s: %w", part, os.ErrNotExist)
		}
		paths = append(paths, matches...)
	}
	return paths, nil
}
