package shared

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/perfnb/perfnb/runners"
	"github.com/perfnb/perfnb/runners/internal/observe"
	"github.com/perfnb/perfnb/runners/internal/paths"
)

const namesShown = 5

// Observed is what the arms of two revisions were seen to use.
type Observed struct {
	*runners.Trees
	// Uses and Names are by arm. The addresses are those of the commands and their prepare hooks.
	Uses  []observe.Use
	Names []string
	// Named holds the absolute paths in the commands and hooks. The user chose to share the data there.
	Named []string
	// LastSetup is when the setups began and ended, after the first side's.
	LastSetup [2]time.Time
	// SameCommand says that only their files can tell the arms apart, and Background
	// that a hook has left a process running.
	SameCommand, Background bool
}

// file is one that an arm read.
type file struct {
	// path has no links in it, and named is how the process called it.
	path, named string
	executed    bool
}

func (f file) isCode() bool { return f.executed || paths.IsCode(f.path) }

// side is what one arm read, in its own tree by relative name, and elsewhere.
type side struct {
	root, name string
	own        map[string]file
	foreign    []file
	// read holds the paths of foreign.
	read map[string]bool
}

type guard struct {
	Observed
	sides []side
	trees *treeFiles
}

// Stale is the error for an arm that read a file in place of its own.
type Stale struct {
	file
	// name is the arm's own file, relative to its tree.
	name, message string
	guard         *guard
}

func (s *Stale) Error() string { return s.message }

// pythonCache matches the compiled form of a module, which stands for its source.
var pythonCache = regexp.MustCompile(`/__pycache__/([^/.]+)\.[^/]*\.pyc$`)

// Check refuses arms that do not each run their own code. The error is a [*Stale] if
// it is known which file they should have read.
func Check(o Observed) error {
	g := &guard{Observed: o, trees: &treeFiles{roots: o.Roots}}
	for arm, use := range o.Uses {
		s := side{root: o.Roots[arm], name: o.Names[arm], own: map[string]file{}, read: map[string]bool{}}
		for _, named := range use.Paths() {
			f := file{paths.Resolve(pythonCache.ReplaceAllString(named, "/$1.py")), named, use.Files[named] == observe.Executed}
			if info, err := os.Stat(f.path); err != nil || !info.Mode().IsRegular() || use.Files[named] < observe.Read {
				continue
			}
			if name, inside := paths.Within(s.root, f.path); !inside {
				s.foreign, s.read[f.path] = append(s.foreign, f), true
			} else if name != ".git" {
				f.executed = f.executed || s.own[name].executed
				s.own[name] = f
			}
		}
		g.sides = append(g.sides, s)
	}
	for _, s := range g.sides {
		for _, f := range s.foreign {
			if err := g.checkForeign(s, f); err != nil {
				return err
			}
		}
	}
	return cmp.Or(g.checkServers(), g.checkData(), g.checkUnread(g.sides[0]), g.checkUnread(g.sides[1]))
}

func (g *guard) untraced() string { return cmp.Or(g.Uses[0].Untraced, g.Uses[1].Untraced) }

// checkForeign refuses a file outside an arm's tree that stands in for one inside.
func (g *guard) checkForeign(s side, f file) error {
	stale := func(name, what string) error {
		return &Stale{f, name, fmt.Sprintf("%s reads %s, %s, and not its own %s; %s", s.name, f.path, what, name, remedy(name)), g}
	}
	for i, root := range g.Roots {
		if name, inside := paths.Within(root, f.path); inside {
			if g.trees.differs(name) && (f.isCode() || !g.isNamed(f)) {
				return stale(name, "which is "+g.Names[i]+"'s")
			}
			return nil
		}
	}
	name, inCheckout := paths.Within(g.Checkout, f.path)
	inProject := inCheckout && !isDependency(g.Checkout, name) && !strings.HasPrefix(name, ".git/")
	if inProject && g.trees.has(name) {
		if code := f.isCode(); (g.trees.differs(name) && (code || !g.isNamed(f))) || (code && !g.trees.same(f.path, filepath.Join(s.root, name))) {
			return stale(name, "which is in your checkout")
		}
		return nil
	}
	if s.root == g.Roots[0] && f.isCode() && g.readByBoth(f) {
		if writtenIn(g.LastBuild, f) {
			return errInstalled("builds", f)
		} else if writtenIn(g.LastSetup, f) {
			return errInstalled("setups", f)
		}
	}
	if name := g.trees.original(s, f); name != "" {
		if writtenIn(g.LastBuild, f) {
			return errInstalled("builds", f)
		}
		return stale(name, "an installed copy")
	}
	return nil
}

func writtenIn(span [2]time.Time, f file) bool {
	changed := paths.Changed(f.path)
	return changed.After(span[0]) && !changed.After(span[1])
}

func errInstalled(scripts string, f file) error {
	return fmt.Errorf("both %s write %s, so both sides would measure head's; write it within the folder, and use ./%s", scripts, f.path, filepath.Base(f.path))
}

func remedy(name string) string {
	switch filepath.Ext(name) {
	case ".py", ".pyx":
		return "give each side an environment: --build 'python3 -m venv .venv && .venv/bin/pip install .', and run .venv/bin/python"
	case ".js", ".mjs", ".cjs", ".ts", ".node":
		return "give each side its own modules, with --build 'npm ci', and load the project's by relative paths"
	}
	return "name it by a relative path, and build it with --build if git does not hold it"
}

func (g *guard) isNamed(f file) bool {
	return slices.ContainsFunc(g.Named, func(path string) bool { return paths.Contains(paths.Resolve(path), f.path) })
}

func (g *guard) readByBoth(f file) bool { return g.sides[0].read[f.path] && g.sides[1].read[f.path] }
