package shared

import (
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/perfnb/perfnb/analysis/report"
	"github.com/perfnb/perfnb/internal/filekind"
	"github.com/perfnb/perfnb/internal/lists"
	"github.com/perfnb/perfnb/runners/internal/paths"
)

var (
	// asidePath matches the code that no benchmark is expected to run.
	asidePath = regexp.MustCompile(`(^|[/_.-])(tests?|spec|docs?|examples?)([/_.-]|$)|^\.`)
	compiled  = regexp.MustCompile(`(?i)\.([ch](c|pp|xx)?|s|pyx|go|rs|zig|swift|java|kts?|scala|cs|fs|ml|hs|nim|f90)$`)
	// commonService matches the addresses of web servers elsewhere, and of databases and queues.
	commonService = regexp.MustCompile(`^port (443|1433|3306|5432|5672|6379|9092|9200|11211|27017)$|postgres|PGSQL|mysql|redis`)
	startsShell   = regexp.MustCompile(`^#!.*[/ ](ba|da|z|k)?sh\b`)
)

// checkUnread judges an arm that does not read some changed code. That is right for
// code that the command does not use, and wrong if it runs a copy that no commit reaches.
func (g *guard) checkUnread(s side) error {
	unread := lists.Filter(g.Changed, func(name string) bool {
		return s.own[name].path == "" && exists(filepath.Join(s.root, name)) && !asidePath.MatchString(name) && g.trees.isCode(name) && g.trees.differs(name)
	})
	if len(unread) == 0 {
		return nil
	}
	own, others := g.sortCode(s)
	built := slices.ContainsFunc(own, func(f file) bool {
		name, inTree := paths.Within(s.root, f.path)
		return inTree && (paths.IsBinary(f.path) || (g.trees.differs(name) && !slices.Contains(g.Changed, name)))
	})
	sources, alike := lists.Filter(unread, compiled.MatchString), g.SameCommand && !g.sidesDiffer()
	refuse := func(f file, names []string) error {
		if writtenIn(g.LastBuild, f) {
			return errInstalled("builds", f)
		}
		return fmt.Errorf("%s runs %s, and does not read its own %s or anything built from it; "+
			"build the program in each side's folder with --build, and name it by a relative path", s.name, f.named, report.List(names, namesShown))
	}
	for _, f := range others {
		name, inCheckout := paths.Within(g.Checkout, f.path)
		// An installed package's library lies beside its copies of the project's files.
		beside := slices.ContainsFunc(own, func(o file) bool { return filepath.Dir(o.path) == filepath.Dir(f.path) })
		switch binary := paths.IsBinary(f.path); {
		case !g.readByBoth(f) || filekind.IsSystem(f.path):
		case inCheckout && !isDependency(g.Checkout, name) && !g.trees.has(name) && !g.Built && !g.isNamed(f):
			return fmt.Errorf("both sides read %s, which was built in your checkout, so neither would run its own %s; "+
				"build each side with --build, or move the file out of the checkout if they should share it", f.path, report.List(unread, namesShown))
		case binary && len(sources) > 0 && !built && (beside || f.executed && !filekind.IsRuntime(f.path)):
			return refuse(f, sources)
		case !binary && !installed.MatchString(f.path):
			if at := slices.IndexFunc(unread, func(name string) bool { return g.trees.isRenamed(f, name, s.root) }); at >= 0 {
				return refuse(f, unread[at:at+1])
			}
		}
	}
	if alike && len(own) == 0 && len(others) > 0 {
		return refuse(slices.MaxFunc(others, func(a, b file) int { return a.likelihood() - b.likelihood() }), unread)
	}
	if services := slices.DeleteFunc(g.sharedAddresses(), commonService.MatchString); alike && len(services) > 0 {
		return fmt.Errorf("both sides use one server, at %s, and neither reads its own %s; %s", services[0], report.List(unread, namesShown), OwnAddress)
	}
	// With no trace, the only sign that a file is merely unused is that code of its kind is read beside it.
	unread = slices.DeleteFunc(unread, func(name string) bool {
		return slices.ContainsFunc(own, func(f file) bool {
			read, inTree := paths.Within(s.root, f.path)
			near := filepath.Dir(read) == filepath.Dir(name) || (filepath.Dir(read) != "." && paths.Contains(filepath.Dir(read), name))
			return inTree && (near && filepath.Ext(read) == filepath.Ext(name) || isShellScript(filepath.Join(s.root, name)) && !isShellScript(f.path))
		})
	})
	if why := g.untraced(); why != "" && !built && len(unread) > 0 {
		return fmt.Errorf("%s does not read its own %s, and perfnb cannot see whether it uses an installed copy, since %s; "+
			"make the command load that code from the folder that it runs in, or measure on Linux with ptrace allowed", s.name, report.List(unread, namesShown), why)
	}
	return nil
}

// sortCode divides the code that an arm read into the project's, as that arm has it, and the rest.
func (g *guard) sortCode(s side) (own, others []file) {
	for _, name := range slices.Sorted(maps.Keys(s.own)) {
		if f := s.own[name]; f.isCode() && (!isDependency(s.root, name) || g.trees.differs(name)) {
			own = append(own, f)
		}
	}
	for _, f := range s.foreign {
		if !f.isCode() {
			continue
		}
		if slices.ContainsFunc(g.trees.namesakes(f), func(name string) bool {
			return len(paths.Head(f.path, 1)) > 0 && !generic[stem(name)] && g.trees.same(f.path, filepath.Join(s.root, name))
		}) {
			own = append(own, f)
		} else {
			others = append(others, f)
		}
	}
	return own, others
}

// checkData refuses arms that read the same bytes, when a file that they share should have told them apart.
func (g *guard) checkData() error {
	if !g.SameCommand || g.sidesDiffer() {
		return nil
	}
	for _, f := range g.sides[0].foreign {
		if name, inCheckout := paths.Within(g.Checkout, f.path); inCheckout && g.trees.differs(name) && g.trees.has(name) {
			return RefuseCheckout(g.Trees, f.path)
		}
		if writtenIn(g.LastBuild, f) && slices.ContainsFunc(g.Changed, func(name string) bool { return g.trees.isCode(name) && !asidePath.MatchString(name) }) {
			return errInstalled("builds", f)
		}
	}
	return nil
}

// sidesDiffer reports whether the arms read anything that could tell them apart. A build
// may keep each side's output in a place of its own, outside the tree.
func (g *guard) sidesDiffer() bool {
	ownPlaces := g.Built
	for _, s := range g.sides {
		if slices.ContainsFunc(slices.Collect(maps.Keys(s.own)), g.trees.differs) {
			return true
		}
		ownPlaces = ownPlaces && slices.ContainsFunc(s.foreign, func(f file) bool { return f.isCode() && !filekind.IsSystem(f.path) && !g.readByBoth(f) })
	}
	return ownPlaces
}

// likelihood ranks the code that an arm read by how likely it is to be the project's program.
func (f file) likelihood() (rank int) {
	for _, sign := range []bool{f.executed, !filekind.IsRuntime(f.path), !filekind.IsSystem(f.path)} {
		if rank *= 2; sign {
			rank++
		}
	}
	return rank
}

func isShellScript(path string) bool {
	return strings.HasSuffix(filepath.Ext(path), "sh") || startsShell.Match(paths.Head(path, 64))
}
