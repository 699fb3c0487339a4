package gobench

import (
	"context"
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// document matches files that can reach a binary only by being embedded.
var document = regexp.MustCompile(`\.(md|markdown|rst|adoc|txt)$`)

// noteEmbedded records what a package of `go list -deps -test` embeds. One that is
// compiled with its own tests is named "p [p.test]" or "p_test [p.test]".
func (a *builtArm) noteEmbedded(pkg listedPackage) {
	name, binary, _ := strings.Cut(pkg.ImportPath, " ")
	owner := ""
	if binary == "["+name+".test]" || binary == "["+strings.TrimSuffix(name, "_test")+".test]" {
		owner = pkg.Dir
	}
	for _, file := range pkg.EmbedFiles {
		path := filepath.Join(pkg.Dir, file)
		if before, seen := a.embedded[path]; seen && before != owner {
			a.embedded[path] = ""
		} else {
			a.embedded[path] = owner
		}
	}
}

// ignoreDocumentEdits gives an arm the base's hash of code if building it with the
// base's copies of the documents that its tests embed yields that code. An edit to
// a README then leaves alone the benchmarks that cannot see it.
func (b *builder) ignoreDocumentEdits(ctx context.Context, key string) {
	base := b.arms[0].find(key)
	if base == nil || base.hash == "" || b.workspace.Trees == nil {
		return
	}
	for _, p := range versions(b.arms[1:], key) {
		replace := map[string]string{}
		for _, name := range b.workspace.Trees.Changed {
			if path := filepath.Join(p.arm.root, name); document.MatchString(name) && p.arm.embedded[path] == p.binary.Dir && b.existsOnAllArms(name) {
				replace[path] = filepath.Join(base.arm.root, name)
			}
		}
		if len(replace) == 0 || p.hash == "" || p.code == base.code {
			continue
		}
		users, known := embedUsers(p.sources)
		output := p.binary.Path + ".old"
		if !known || b.build(ctx, p, output, replace, "-trimpath") != nil {
			continue
		}
		if codeHash(output, "") == base.code {
			p.code = base.code
			for name := range users {
				b.usesChangedDocument[benchmark{key: key, name: name}] = true
			}
		}
	}
}

// embedUsers returns the names of the test files' embedded variables, and of the
// functions that lead to them. It is not known which code sees those if a method
// does, or anything that runs at start-up.
func embedUsers(sources []string) (users map[string]bool, known bool) {
	users = map[string]bool{}
	var declarations []ast.Decl
	for _, path := range sources {
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ParseComments|parser.SkipObjectResolution)
		if err != nil {
			return nil, false
		}
		for _, d := range file.Decls {
			for _, name := range embeddedNames(file, d) {
				users[name] = true
			}
			declarations = append(declarations, d)
		}
	}
	for before := 0; before < len(users); {
		before = len(users)
		for _, d := range declarations {
			if !mentions(d, users) {
				continue
			}
			f, ok := d.(*ast.FuncDecl)
			if !ok || f.Recv != nil || f.Name.Name == "init" || f.Name.Name == "TestMain" {
				return nil, false
			}
			users[f.Name.Name] = true
		}
	}
	return users, len(users) > 0
}

// embeddedNames returns the variables of a declaration that follow a go:embed line.
func embeddedNames(file *ast.File, d ast.Decl) (names []string) {
	general, ok := d.(*ast.GenDecl)
	if !ok || general.Tok != token.VAR {
		return nil
	}
	// Blank lines and other comments may come between the two.
	from := file.Name.End()
	if at := slices.Index(file.Decls, d); at > 0 {
		from = file.Decls[at-1].End()
	}
	for _, spec := range general.Specs {
		for _, group := range file.Comments {
			if group.Pos() >= from && group.Pos() < spec.Pos() && slices.ContainsFunc(group.List, func(c *ast.Comment) bool { return strings.HasPrefix(c.Text, "//go:embed") }) {
				names = append(names, spec.(*ast.ValueSpec).Names[0].Name)
			}
		}
		from = spec.End()
	}
	return names
}

// mentions reports whether a declaration's code has any of the names.
func mentions(d ast.Decl, names map[string]bool) (found bool) {
	var visit func(ast.Node) bool
	visit = func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.ValueSpec: // its names are declared, not used
			for _, value := range node.Values {
				ast.Inspect(value, visit)
			}
			return false
		case *ast.Ident:
			found = found || names[node.Name]
		}
		return !found
	}
	ast.Inspect(d, visit)
	return found
}
