// Package paths answers small questions about files.
package paths

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// Within returns a path relative to a folder, and whether it lies in that folder.
// It goes by the names alone, and returns "" for a path outside.
func Within(folder, path string) (string, bool) {
	if name, err := filepath.Rel(folder, path); err == nil && filepath.IsLocal(name) {
		return name, true
	}
	return "", false
}

// Contains reports whether a path is a folder or lies in it.
func Contains(folder, path string) bool {
	_, inside := Within(folder, path)
	return inside
}

// Head returns up to n bytes from the start of an ordinary file, or nil if the path is none.
func Head(path string, n int64) []byte {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	head, _ := io.ReadAll(io.LimitReader(file, n))
	return head
}

// InAny reports whether a path is in one of some folders.
func InAny(folders []string, path string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool { return Contains(folder, path) })
}

// Program finds a program on the last PATH of an environment, or returns "". As in
// os/exec, the current folder is never searched implicitly.
func Program(name string, env []string) string {
	var list string
	for _, entry := range env {
		if value, found := strings.CutPrefix(entry, "PATH="); found {
			list = value
		}
	}
	for _, dir := range filepath.SplitList(list) {
		if path, err := exec.LookPath(filepath.Join(dir, name)); err == nil && filepath.IsAbs(dir) {
			return path
		}
	}
	return ""
}

// Resolve follows the links of a path, if it exists.
func Resolve(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	return filepath.Clean(path)
}
