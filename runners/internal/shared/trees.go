package shared

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/perfnb/perfnb/internal/filekind"
	"github.com/perfnb/perfnb/internal/lists"
	"github.com/perfnb/perfnb/runners/internal/digest"
	"github.com/perfnb/perfnb/runners/internal/paths"
)

// treeFiles answers questions about the files of the two worktrees, as they were built.
type treeFiles struct {
	roots  []string
	hashes map[string]string
	// byStem lists their code by the stems of its names.
	byStem map[string][]string
}

func (t *treeFiles) each(name string, is func(path string) bool) bool {
	return slices.ContainsFunc(t.roots, func(root string) bool { return is(filepath.Join(root, name)) })
}

// has reports whether a tree holds a file itself, and not through a link that leads out of it.
func (t *treeFiles) has(name string) bool {
	return t.each(name, func(path string) bool { return exists(path) && paths.InAny(t.roots, paths.Resolve(path)) })
}

func (t *treeFiles) isCode(name string) bool { return t.each(name, paths.IsCode) }

func (t *treeFiles) differs(name string) bool {
	return !t.same(filepath.Join(t.roots[0], name), filepath.Join(t.roots[1], name))
}

// same reports whether two files hold the same, or are both missing.
func (t *treeFiles) same(a, b string) bool {
	first, noFirst := os.Stat(a)
	second, noSecond := os.Stat(b)
	if noFirst != nil || noSecond != nil {
		return (noFirst == nil) == (noSecond == nil)
	}
	return os.SameFile(first, second) || (first.Size() == second.Size() && t.hash(a) == t.hash(b))
}

func (t *treeFiles) hash(path string) string {
	if t.hashes == nil {
		t.hashes = map[string]string{}
	}
	if _, known := t.hashes[path]; !known {
		t.hashes[path], _ = digest.File(path) // an unreadable file is as good as an empty one
	}
	return t.hashes[path]
}

var versionOrType = regexp.MustCompile(`(\.|-\d).*`)

// stem returns what stays of a file's name when it is installed.
func stem(path string) string { return versionOrType.ReplaceAllString(filepath.Base(path), "") }

// generic holds the stems that unrelated packages share.
var generic = map[string]bool{"": true, "__init__": true, "__main__": true, "index": true, "main": true}

// namesakes lists the files of the trees that one outside them could be a copy of.
func (t *treeFiles) namesakes(f file) []string {
	if t.byStem == nil {
		t.byStem = map[string][]string{}
		for _, root := range t.roots {
			_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
				if name := strings.TrimPrefix(path, root+"/"); err == nil && entry.Type().IsRegular() && !installed.MatchString(name) {
					t.byStem[stem(name)] = append(t.byStem[stem(name)], name)
				}
				return nil
			})
		}
	}
	return lists.AddNew(nil, slices.Concat(t.byStem[stem(f.path)], t.byStem[stem(f.named)])...)
}

// original returns the file that an arm should have read in place of an installed copy,
// or "". That file differs between the sides, and the arm did not read it.
func (t *treeFiles) original(s side, f file) string {
	var found []string
	for _, name := range t.namesakes(f) {
		if s.own[name].path != "" || !t.differs(name) {
			continue
		}
		if t.same(f.path, filepath.Join(s.root, name)) {
			return "" // it is this arm's version, though not the other's
		}
		if t.each(name, func(path string) bool { return t.isVersion(f, path, name) }) {
			found = append(found, name)
		}
	}
	slices.SortStableFunc(found, func(a, b string) int { return len(a) - len(b) })
	return append(found, "")[0]
}

// isVersion reports whether a file is some version of a tree's file of a like name.
func (t *treeFiles) isVersion(f file, path, name string) bool {
	info, err := os.Stat(path)
	sameName, sameFolder := filepath.Base(f.path) == filepath.Base(name), filepath.Base(filepath.Dir(f.path)) == filepath.Base(filepath.Dir(name))
	switch {
	case err != nil || info.Size() == 0 || paths.IsBinary(f.path) != paths.IsBinary(path) || (generic[stem(name)] && !sameFolder && !f.executed):
		return false
	case t.same(f.path, path):
		return true
	case installed.MatchString(f.path) && strings.HasSuffix("/"+name, "/"+installed.ReplaceAllString(f.path, "")):
		return true
	case f.executed:
		// The system's own scripts share common names, such as install, with any project.
		return stem(f.named) == stem(name) && paths.IsCode(path) && filepath.Ext(name) != ".o" && (paths.IsBinary(path) || !filekind.IsSystem(f.path) || resembles(f.path, path))
	case paths.IsBinary(path):
		return filekind.HasCodeName(f.path) && filekind.HasCodeName(name) && stem(f.path) == stem(name) && libraryType(f.path) == libraryType(name)
	}
	return sameName && paths.IsCode(path) && resembles(f.path, path)
}

// isRenamed reports whether a script is, under any name, another version of a tree's file than the arm's own.
func (t *treeFiles) isRenamed(f file, name, root string) bool {
	return !t.same(f.path, filepath.Join(root, name)) && t.each(name, func(path string) bool {
		return len(paths.Head(path, 1)) > 0 && (t.same(f.path, path) || f.executed && resembles(f.path, path) && resembles(path, f.path))
	})
}

func libraryType(path string) string { return filepath.Ext(strings.TrimRight(path, ".0123456789")) }

// resembles reports whether at least half the lines of one text are in another.
func resembles(a, b string) bool {
	const maxText = 1 << 20
	other := map[string]bool{}
	for line := range strings.Lines(string(paths.Head(b, maxText))) {
		other[strings.TrimSpace(line)] = true
	}
	lines, common := 0, 0
	for line := range strings.Lines(string(paths.Head(a, maxText))) {
		if line = strings.TrimSpace(line); len(line) > 3 && !strings.HasPrefix(line, "#!") { // not a mere bracket
			if lines++; other[line] {
				common++
			}
		}
	}
	return common > 0 && 2*common >= lines
}
