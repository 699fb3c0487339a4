package edits

import (
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/perfnb/perfnb/analysis/measure"
	"github.com/perfnb/perfnb/internal/lists"
)

func isGoTest(name string) bool { return strings.HasSuffix(name, "_test.go") }

// goBenchmarks finds the functions that differ, themselves or in what they use of their
// package's test files.
func goBenchmarks(dirs [2]string, files []string) func(measure.ID) bool {
	// edited holds the folders in which a function of that name is, and whether it differs there.
	edited, some := map[string]map[string]bool{}, false
	for _, folder := range lists.AddNew(nil, lists.Map(files, filepath.Dir)...) {
		base, head := readTests(filepath.Join(dirs[0], folder)), readTests(filepath.Join(dirs[1], folder))
		for name := range base {
			if !strings.HasPrefix(name, "Benchmark") || head[name] == nil {
				continue
			}
			if edited[name] == nil {
				edited[name] = map[string]bool{}
			}
			differs := !maps.EqualFunc(base.usedBy(name), head.usedBy(name), slices.Equal)
			edited[name][folder], some = differs, some || differs
		}
	}
	return func(id measure.ID) bool {
		function, _, _ := strings.Cut(id.Name, "/")
		folders, known := edited["Benchmark"+function]
		if !known {
			return some
		}
		// A row names its package only where the function's name is in several.
		own := ""
		for folder := range folders {
			if strings.HasSuffix("/"+id.Params["pkg"], "/"+folder) && len(folder) > len(own) {
				own = folder
			}
		}
		return folders[own] || own == "" && slices.Contains(slices.Collect(maps.Values(folders)), true)
	}
}

// declarations holds the tokens of all that some files declare under each name. A type has its methods'.
type declarations map[string][]string

func readTests(folder string) declarations {
	d := declarations{}
	entries, _ := os.ReadDir(folder) // a side may lack the package
	for _, entry := range entries {
		if isGoTest(entry.Name()) {
			d.add(read(folder, entry.Name()))
		}
	}
	return d
}

func (d declarations) add(source string) {
	file, _ := parser.ParseFile(token.NewFileSet(), "", source, parser.SkipObjectResolution) // the build reports errors
	add := func(name string, node ast.Node) {
		if start, end := int(node.Pos()-file.FileStart), int(node.End()-file.FileStart); 0 <= start && start <= end && end <= len(source) {
			d[name] = append(d[name], goTokens(source[start:end])...)
		}
	}
	for _, declaration := range file.Decls {
		switch x := declaration.(type) {
		case *ast.FuncDecl:
			add(owner(x), x)
		case *ast.GenDecl:
			for _, spec := range x.Specs {
				switch s := spec.(type) {
				case *ast.ImportSpec:
					name := path.Base(strings.Trim(s.Path.Value, `"`))
					if s.Name != nil {
						name = s.Name.Name
					}
					d[name] = lists.AddNew(d[name], s.Path.Value)
				case *ast.TypeSpec:
					add(s.Name.Name, s)
				case *ast.ValueSpec:
					for _, name := range s.Names {
						if x.Tok == token.CONST { // its value may follow from its place
							add(name.Name, x)
						} else {
							add(name.Name, s)
						}
					}
				}
			}
		}
	}
	delete(d, "_")
}

// owner returns a function's name, or that of a method's type.
func owner(f *ast.FuncDecl) string {
	if f.Recv != nil && len(f.Recv.List) > 0 {
		for node := range ast.Preorder(f.Recv.List[0].Type) {
			if name, ok := node.(*ast.Ident); ok {
				return name.Name
			}
		}
	}
	return f.Name.Name
}

// goTokens leaves out comments, and the marks that depend on where lines break.
func goTokens(source string) (tokens []string) {
	var s scanner.Scanner
	s.Init(token.NewFileSet().AddFile("", -1, len(source)), []byte(source), nil, 0)
	for {
		switch _, kind, text := s.Scan(); {
		case kind == token.EOF:
			return tokens
		case kind == token.SEMICOLON || kind == token.COMMA:
		case text == "":
			tokens = append(tokens, kind.String())
		default:
			tokens = append(tokens, text)
		}
	}
}

// usedBy returns the declarations that a benchmark names, directly or not, and those that run before it.
func (d declarations) usedBy(benchmark string) declarations {
	used := declarations{}
	for next := []string{benchmark, "init", "TestMain"}; len(next) > 0; next = next[1:] {
		if name := next[0]; d[name] != nil && used[name] == nil {
			used[name], next = d[name], append(next, d[name]...)
		}
	}
	return used
}
