package snapshot

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/perfnb/perfnb/internal/gitcmd"
)

// Changes lists the paths of a checkout or a snapshot that differ from HEAD, with or without
// the untracked ones. Notebooks, stored measurements and untracked reports change with every
// run, and are left out.
func Changes(ctx context.Context, top string, untracked bool) (paths []string, err error) {
	out, err := status(ctx, top, untracked)
	entries := fields(out)
	var reports []string
	for _, entry := range entries {
		if dir, ok := strings.CutSuffix(entry, "/report.xlsx"); ok && strings.HasPrefix(dir, "?? ") && slices.Contains(entries, dir+"/manifest.json") {
			reports = append(reports, dir+"/")
		}
	}
	for _, entry := range entries {
		if slices.ContainsFunc(reports, func(dir string) bool { return strings.HasPrefix(entry, dir) }) || (!untracked && strings.HasPrefix(entry, "?? ")) {
			continue
		}
		name := entry[len("XY "):]
		if path.Ext(name) != ".ipynb" && !slices.Contains(strings.Split(name, "/"), ".perfnb") {
			paths = append(paths, name)
		}
	}
	return paths, err
}

// status returns what git says of a checkout, or said when a snapshot was taken.
func status(ctx context.Context, top string, untracked bool) (string, error) {
	if saved, err := os.ReadFile(filepath.Join(top, ".git", statusFile)); err == nil {
		return string(saved), nil
	}
	mode := "no"
	if untracked {
		mode = "all"
	}
	return gitcmd.Run(ctx, top, "status", "--porcelain", "-z", "--no-renames", "--untracked-files="+mode)
}

// fields splits output in which each entry ends with a NUL.
func fields(out string) []string { return strings.FieldsFunc(out, func(c rune) bool { return c == 0 }) }
