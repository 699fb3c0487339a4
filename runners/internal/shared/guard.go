package shared

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/runners"
	"github.com/perfnb/perfnb/runners/internal/observe"
	"github.com/perfnb/perfnb/runners/internal/paths"
)

const namesShown = 5

// Observed is what the arms of two revisions were seen to use.
type Observed struct {
	*runners.Trees
	// Uses and Names are by arm.
	Uses  []observe.Use
	Names []string
	// Named holds the absolute paths in the commands and hooks. The user chose to share the data there.
	Named []string
	// LastSetup is when the setups began and ended, after the first side's.
	LastSetup [2]time.Time
	// SameCommand says that only their files can tell the arms apart.
	SameCommand bool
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
}

type guard struct {
	Observed
	sides []side
	trees *treeFiles
	// unread lists the changed code that no arm read from its own tree.
	unread []string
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
func Check(o Observed) ([]measure.Warning, error) {
	g := &guard{Observed: o, trees: &treeFiles{roots: o.Roots}}
	for arm, use := range o.Uses {
		s := side{root: o.Roots[arm], name: o.Names[arm], own: map[string]file{}}
		for _, named := range use.Paths() {
			f := file{paths.Resolve(pythonCache.ReplaceAllString(named, "/$1.py")), named, use.Files[named] == observe.Executed}
			if info, err := os.Stat(f.path); err != nil || !info.Mode().IsRegular() || use.Files[named] == observe.Found {
				continue
			}
			if name, inside := paths.Within(s.root, f.path); !inside {
				s.foreign = append(s.foreign, f)
			} else if name != ".git" {
				f.executed = f.executed || s.own[name].executed
				s.own[name] = f
			}
		}
		g.sides = append(g.sides, s)
	}
	g.unread = slices.DeleteFunc(slices.Clone(o.Changed), func(name string) bool {
		return !g.trees.isCode(name) || !g.trees.differs(name) || slices.ContainsFunc(g.sides, func(s side) bool { return s.own[name].path != "" })
	})
	for _, s := range g.sides {
		for _, f := range s.foreign {
			if err := g.checkForeign(s, f); err != nil {
				return nil, err
			}
		}
	}
	if o.SameCommand && !g.sidesDiffer() {
		if err := g.checkAlike(); err != nil {
			return nil, err
		}
	}
	if why := g.untraced(); why != "" && !o.Built && len(g.unread) > 0 {
		return []measure.Warning{{
			Code: "changes-not-read",
			Message: fmt.Sprintf("Each side ran code of its own, but neither read %s. perfnb could not see which installed files they read, since %s.",
				report.List(g.unread, namesShown), why),
			Remedy: "If the command should use those files, make it load them from the folder that it runs in.",
		}}, nil
	}
	return nil, nil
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
	if s.root == g.Roots[0] && f.isCode() && slices.ContainsFunc(g.sides[1].foreign, func(o file) bool { return o.path == f.path }) {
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
	if inProject && !g.Built && len(g.unread) > 0 && f.isCode() && !g.isNamed(f) {
		return fmt.Errorf("both sides read %s, which was built in your checkout, so neither would run its own %s; "+
			"build each side with --build, or move the file out of the checkout if they should share it", f.path, report.List(g.unread, namesShown))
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

// sidesDiffer reports whether the arms read anything that could tell them apart.
func (g *guard) sidesDiffer() bool {
	var code [2]map[string]bool
	for arm, s := range g.sides {
		if slices.ContainsFunc(slices.Collect(maps.Keys(s.own)), g.trees.differs) {
			return true
		}
		// A build may keep each side's output in a place of its own, outside the tree.
		code[arm] = map[string]bool{}
		for _, f := range s.foreign {
			if f.executed && exists(f.path) && !paths.IsSystem(f.path) {
				code[arm][f.path] = true
			}
		}
	}
	return g.Built && len(code[0]) == len(code[1]) && !maps.Equal(code[0], code[1])
}

var testPath = regexp.MustCompile(`(^|[/_.-])(tests?|spec|docs?|examples?)([/_.-]|$)|^\.`)

// checkAlike judges arms that read the same bytes. That is right for a change that the
// command does not use, and wrong if its program lies where no commit reaches.
func (g *guard) checkAlike() error {
	s := g.sides[0]
	var ownCode, programs []file
	for _, name := range slices.Sorted(maps.Keys(s.own)) {
		if f := s.own[name]; f.isCode() && !isDependency(s.root, name) {
			ownCode = append(ownCode, f)
		}
	}
	for _, f := range s.foreign {
		name, inCheckout := paths.Within(g.Checkout, f.path)
		switch {
		case inCheckout && g.trees.differs(name):
			return RefuseCheckout(g.Trees, f.path)
		case len(g.unread) > 0 && writtenIn(g.LastBuild, f):
			return errInstalled("builds", f)
		case inCheckout && g.trees.has(name) && f.isCode(), g.isCopy(f):
			ownCode = append(ownCode, f) // it is what both sides hold
		case f.executed:
			programs = append(programs, f)
		}
	}
	unread := slices.DeleteFunc(slices.Clone(g.unread), testPath.MatchString)
	if len(unread) == 0 {
		return nil
	}
	changed := report.List(unread, namesShown)
	onlyWrappers := !slices.ContainsFunc(ownCode, func(f file) bool { return !isShellScript(f.path) })
	slices.SortStableFunc(programs, func(a, b file) int { return cmp.Compare(a.likelihood(), b.likelihood()) })
	for _, f := range slices.Backward(programs) {
		if len(ownCode) == 0 || (!paths.IsSystem(f.path) && (onlyWrappers || g.namesProject(f))) {
			return fmt.Errorf("both sides run %s, and neither reads its own %s or anything built from it; "+
				"build the program in each side's folder with --build, and name it by a relative path", f.named, changed)
		}
	}
	if why := g.untraced(); why != "" && !slices.ContainsFunc(ownCode, func(f file) bool { return paths.IsBinary(f.path) }) {
		return fmt.Errorf("neither side reads its own %s, and perfnb cannot see whether they use an installed copy, since %s; "+
			"make the command load that code from the folder that it runs in", changed, why)
	}
	return nil
}

// isCopy reports whether a file is an installed copy of code that is the same on both sides.
func (g *guard) isCopy(f file) bool {
	return f.isCode() && slices.ContainsFunc(g.trees.namesakes(f), func(name string) bool {
		return !g.trees.differs(name) && len(paths.Head(f.path, 1)) > 0 && g.trees.same(f.path, filepath.Join(g.Roots[0], name)) && !generic[stem(name)]
	})
}

// likelihood ranks programs by how likely each is to be the project's.
func (f file) likelihood() int {
	switch {
	case !paths.IsSystem(f.path):
		return 2
	case !shellName.MatchString(filepath.Base(f.path)):
		return 1
	}
	return 0
}

// namesProject reports whether a program is called after the checkout, or after a file or folder that changed.
func (g *guard) namesProject(f file) bool {
	parts := strings.Split(strings.Join(g.unread, "/")+"/"+filepath.Base(g.Checkout), "/")
	return slices.ContainsFunc(parts, func(part string) bool { return stem(part) == stem(f.named) })
}

var (
	shellName   = regexp.MustCompile(`^(ba|da|z|k)?sh$`)
	startsShell = regexp.MustCompile(`^#!.*[/ ](ba|da|z|k)?sh\b`)
)

func isShellScript(path string) bool {
	return shellName.MatchString(strings.TrimPrefix(filepath.Ext(path), ".")) || startsShell.Match(paths.Head(path, 64))
}
