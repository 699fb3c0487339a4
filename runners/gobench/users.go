package gobench

import (
	"bytes"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// testUsers returns the names that holds gives for the declarations of some test files, and those
// of the functions that lead to them. It is not known which code gets there if a method
// does, or anything that runs at start-up.
func testUsers(sources []string, holds func(*ast.File, ast.Decl) []string) (users map[string]bool, known bool) {
	users = map[string]bool{}
	var declarations []ast.Decl
	for _, path := range sources {
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ParseComments|parser.SkipObjectResolution)
		if err != nil {
			return nil, false
		}
		for _, d := range file.Decls {
			for _, name := range holds(file, d) {
				if users[name] = true; runsUnnamed(d) {
					return nil, false
				}
			}
			declarations = append(declarations, d)
		}
	}
	for before := 0; before < len(users); {
		before = len(users)
		for _, d := range declarations {
			if !mentions(d, users) {
				continue
			} else if !calledByName(d) {
				return nil, false
			}
			users[d.(*ast.FuncDecl).Name.Name] = true
		}
	}
	return users, true
}

// runsUnnamed reports whether a declaration has code that may run where nothing names it.
func runsUnnamed(d ast.Decl) bool {
	if _, ok := d.(*ast.FuncDecl); ok {
		return !calledByName(d)
	}
	for node := range ast.Preorder(d) {
		if _, ok := node.(*ast.CallExpr); ok {
			return true
		}
	}
	return false
}

// calledByName reports whether a declaration is a function that only runs where code names it.
func calledByName(d ast.Decl) bool {
	f, ok := d.(*ast.FuncDecl)
	return ok && f.Recv == nil && f.Name.Name != "init" && f.Name.Name != "TestMain"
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

// hasString reports whether some code has a string literal that contains any of the texts.
func hasString(code ast.Node, texts []string) bool {
	for node := range ast.Preorder(code) {
		if literal, ok := node.(*ast.BasicLit); ok && slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(literal.Value, text) }) {
			return true
		}
	}
	return false
}

// namesOfQuoter returns what a declaration declares, if it has a string with any of the texts.
func namesOfQuoter(d ast.Decl, texts []string) (names []string) {
	if !hasString(d, texts) {
		return nil
	} else if f, ok := d.(*ast.FuncDecl); ok {
		return []string{f.Name.Name}
	}
	for node := range ast.Preorder(d) {
		if spec, ok := node.(*ast.ValueSpec); ok {
			for _, name := range spec.Names {
				names = append(names, name.Name)
			}
		}
	}
	return names
}

// quotes reports whether what the arm links, apart from tests, has a string with any of the texts.
func (a *builtArm) quotes(texts []string) bool {
	read := func(path string) ([]byte, bool) {
		data, err := os.ReadFile(path)
		return data, err != nil || slices.ContainsFunc(texts, func(text string) bool { return bytes.Contains(data, []byte(text)) })
	}
	for path, owner := range a.embedded {
		if _, has := read(path); has && owner == "" {
			return true
		}
	}
	for dir := range a.linked {
		entries, _ := os.ReadDir(dir) // it was just built
		for _, entry := range entries {
			name := entry.Name()
			if !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") {
				continue
			}
			if source, has := read(filepath.Join(dir, name)); has {
				if file, err := parser.ParseFile(token.NewFileSet(), name, source, parser.SkipObjectResolution); err != nil || hasString(file, texts) {
					return true
				}
			}
		}
	}
	return false
}
