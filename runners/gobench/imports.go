package gobench

import (
	"context"
	"go/ast"
	"go/parser"
	"go/token"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// preferredImports settles the names that several standard packages share.
var preferredImports = []string{"math/rand", "text/template", "runtime/pprof", "text/scanner"}

// standardImports returns the standard packages that the source uses without
// importing them.
func standardImports(ctx context.Context, goTool toolchain, source string) ([]string, error) {
	names := unimported(source)
	if len(names) == 0 {
		return nil, nil
	}
	list, err := goTool.run(ctx, "list", "-find", "std")
	if err != nil {
		return nil, err
	}
	standard := slices.Concat(preferredImports, strings.Fields(list))
	var paths []string
	for _, name := range names {
		if i := slices.IndexFunc(standard, func(path string) bool {
			return packageName(path) == name && !strings.Contains(path, "internal/") && !strings.HasPrefix(path, "vendor/")
		}); i >= 0 {
			paths = append(paths, standard[i])
		}
	}
	return paths, nil
}

// unimported returns the names that the source uses like packages but neither
// declares nor imports.
func unimported(source string) (names []string) {
	file, err := parser.ParseFile(token.NewFileSet(), "", source, 0)
	if err != nil {
		return nil
	}
	ast.Inspect(file, func(n ast.Node) bool {
		if selector, ok := n.(*ast.SelectorExpr); ok {
			if name, ok := selector.X.(*ast.Ident); ok && slices.Contains(file.Unresolved, name) { // exact enough for one file
				names = append(names, name.Name)
			}
		}
		return true
	})
	for _, spec := range file.Imports {
		path, _ := strconv.Unquote(spec.Path.Value)
		imported := packageName(path)
		if spec.Name != nil {
			imported = spec.Name.Name
		}
		names = slices.DeleteFunc(names, func(name string) bool { return name == imported })
	}
	slices.Sort(names)
	return slices.Compact(names)
}

var majorVersion = regexp.MustCompile(`/v\d+$`)

// packageName returns the name that a package has by convention.
func packageName(path string) string {
	path = majorVersion.ReplaceAllString(path, "")
	return path[strings.LastIndex(path, "/")+1:]
}
