package gobench

import (
	"context"
	"go/ast"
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
		users, known := testUsers(p.sources, embeddedNames)
		output := p.binary.Path + ".old"
		if !known || len(users) == 0 || b.build(ctx, p, output, replace, "-trimpath") != nil {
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
