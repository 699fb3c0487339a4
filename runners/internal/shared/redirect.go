package shared

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/perfnb/perfnb/runners/internal/paths"
)

// Redirect makes a variable lead each arm to its own tree.
type Redirect struct {
	Variable string
	// To is relative to the tree. It replaces the entry From or, if that is "", comes first.
	From, To string
}

// Redirects returns what may lead the arms to their own file, given the variables that they had.
func (s *Stale) Redirects(env []string) (redirects []Redirect) {
	g := s.guard
	if !g.trees.has(s.name) {
		return nil
	}
	values := lastValues(env)
	for variable, value := range values {
		for _, entry := range filepath.SplitList(value) {
			name, inside := paths.Within(g.Checkout, paths.Resolve(entry))
			if filepath.IsAbs(entry) && inside && paths.Contains(name, s.name) && paths.Contains(paths.Resolve(entry), s.path) && !strings.HasSuffix(variable, "PWD") {
				redirects = append(redirects, Redirect{variable, entry, name})
			}
		}
	}
	onPath := slices.Contains(filepath.SplitList(values["PATH"]), filepath.Dir(s.named))
	if onPath && filepath.Base(s.named) == filepath.Base(s.name) && !slices.ContainsFunc(redirects, func(r Redirect) bool { return r.Variable == "PATH" }) {
		redirects = append(redirects, Redirect{Variable: "PATH", To: filepath.Dir(s.name)})
	}
	if folder := s.importRoot(); folder != "" && !slices.ContainsFunc(redirects, func(r Redirect) bool { return r.Variable == "PYTHONPATH" }) {
		redirects = append(redirects, Redirect{Variable: "PYTHONPATH", To: folder})
	}
	slices.SortFunc(redirects, func(a, b Redirect) int { return strings.Compare(a.Variable+a.From, b.Variable+b.From) })
	return redirects
}

// importRoot returns the folder of the trees from which Python would import the file's
// package, or "". There is none if the package needs a file that only its build makes,
// without which it might quietly run slower code.
func (s *Stale) importRoot() string {
	trees, folder, inside := s.guard.trees, filepath.Dir(s.name), filepath.Base(s.name)
	for folder != "." && trees.has(filepath.Join(folder, "__init__.py")) {
		folder, inside = filepath.Dir(folder), filepath.Join(filepath.Base(folder), inside)
	}
	shared, found := strings.CutSuffix(s.path, "/"+inside)
	if !found || s.executed || (filepath.Ext(inside) != ".py" && !strings.Contains(inside, "/")) {
		return ""
	}
	top, _, _ := strings.Cut(inside, "/")
	for _, side := range s.guard.sides {
		for _, f := range side.foreign {
			if name, in := paths.Within(shared, f.path); in && paths.Contains(top, name) && paths.IsBinary(f.path) && !trees.has(filepath.Join(folder, name)) {
				return ""
			}
		}
	}
	return folder
}

// Apply returns the entries to add to env, a whole environment, for the arm whose tree is root.
func Apply(redirects []Redirect, root string, env []string) (entries []string) {
	values := lastValues(env)
	for _, r := range redirects {
		own, list := filepath.Join(root, r.To), filepath.SplitList(values[r.Variable])
		switch at := slices.Index(list, r.From); {
		case r.From == "":
			list = slices.Insert(slices.DeleteFunc(list, func(entry string) bool { return entry == own }), 0, own)
		case at < 0 || slices.Contains(list, own):
			continue
		case strings.HasSuffix(r.Variable, "PATH"): // what the tree lacks is still found
			list = slices.Insert(list, at, own)
		default:
			list[at] = own
		}
		values[r.Variable] = strings.Join(list, string(os.PathListSeparator))
		entries = append(entries, r.Variable+"="+values[r.Variable])
	}
	return entries
}

func lastValues(env []string) map[string]string {
	values := map[string]string{}
	for _, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		values[name] = value
	}
	return values
}
