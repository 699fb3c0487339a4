package perfnb_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// exportedNames returns a file's exported names, other than methods and fields.
func exportedNames(file *ast.File) (names []string) {
	for _, decl := range file.Decls {
		ast.Inspect(decl, func(node ast.Node) bool {
			switch node := node.(type) {
			case *ast.FuncDecl:
				if node.Recv == nil {
					names = append(names, node.Name.Name)
				}
			case *ast.TypeSpec:
				names = append(names, node.Name.Name)
			case *ast.ValueSpec:
				for _, name := range node.Names {
					names = append(names, name.Name)
				}
			default:
				return true
			}
			return false
		})
	}
	return slices.DeleteFunc(names, func(name string) bool { return !token.IsExported(name) })
}

func TestTheManualListsExactlyWhatIsPublic(t *testing.T) {
	public := map[string][]string{}
	err := filepath.WalkDir(".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		} else if name := entry.Name(); entry.IsDir() && path != "." && (name == "internal" || name == "testdata" || name[0] == '.') {
			return fs.SkipDir
		} else if filepath.Ext(name) != ".go" || strings.HasSuffix(name, "_test.go") {
			return nil
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
		if dir := filepath.Dir(path); err == nil && file.Name.Name != "main" {
			public[dir] = slices.Compact(slices.Sorted(slices.Values(append(public[dir], exportedNames(file)...))))
		}
		return err
	})
	page, unread := os.ReadFile("docs/go-api.md")
	if err != nil || unread != nil {
		t.Fatal(err, unread)
	}
	listed := map[string][]string{}
	for _, row := range regexp.MustCompile("(?m)^\\| `([\\w./]+)` \\| `(.*)` \\|$").FindAllStringSubmatch(string(page), -1) {
		listed[row[1]] = strings.Fields(row[2])
	}
	if diff := cmp.Diff(listed, public); diff != "" {
		t.Errorf("a public name is a promise: unexport it, or list it in docs/go-api.md (-listed +public):\n%s", diff)
	}
}
