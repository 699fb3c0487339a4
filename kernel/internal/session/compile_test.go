package session

import (
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/perfnb/perfnb/internal/testenv"
	"github.com/perfnb/perfnb/kernel/internal/cellparse"
	"github.com/perfnb/perfnb/kernel/internal/ipynb"
	"github.com/perfnb/perfnb/notebooks"
)

// program joins cells into one Go file, as gonb does over time: a declaration
// replaces any earlier one of its name, and what follows %% is a function's body.
func program(t *testing.T, cells []string) string {
	t.Helper()
	imports, declared := map[string]bool{}, map[string]string{}
	for i, source := range cells {
		c := cellparse.Parse(source)
		code, _ := c.GoCode()
		if c.Whole || code == "" {
			continue
		}
		top, body, _ := strings.Cut("\n"+code, "\n%%\n")
		declared[fmt.Sprint("cell ", i)] = "func _() {\n" + body + "\n}"
		top = "package cells\n" + top
		file, err := parser.ParseFile(token.NewFileSet(), "", top, parser.SkipObjectResolution)
		if err != nil {
			t.Fatalf("%v in:\n%s", err, source)
		}
		text := func(node ast.Node) string { return top[node.Pos()-1 : node.End()-1] }
		for _, spec := range file.Imports {
			imports["import "+text(spec)] = true
		}
		for _, decl := range file.Decls {
			if general, ok := decl.(*ast.GenDecl); !ok || general.Tok != token.IMPORT {
				head, _, _ := strings.Cut(strings.NewReplacer("=", "{", "var (\n", "").Replace(text(decl)), "{")
				declared[head] = text(decl)
			}
		}
	}
	parts := slices.Sorted(maps.Keys(imports))
	for _, name := range slices.Sorted(maps.Keys(declared)) {
		parts = append(parts, declared[name])
	}
	return "package cells\n\n" + strings.Join(parts, "\n\n") + "\n"
}

var goBlock = regexp.MustCompile("(?ms)^```go\n(.*?)^```")

// published returns a program for each bundled notebook, and for each page of the
// manual that has Go in it.
func published(t *testing.T) map[string]string {
	t.Helper()
	programs := map[string]string{}
	for _, name := range notebooks.Names() {
		data, _ := notebooks.Read(name)
		notebook, err := ipynb.Parse(name, data)
		if err != nil {
			t.Fatal(err)
		}
		var cells []string
		for _, cell := range notebook.Cells {
			if cell.Type == ipynb.CodeCell {
				cells = append(cells, string(cell.Source))
			}
		}
		programs["notebooks/"+name] = program(t, cells)
	}
	pages, _ := filepath.Glob(filepath.Join(testenv.Root(), "docs", "*.md"))
	for _, page := range append(pages, filepath.Join(testenv.Root(), "README.md")) {
		text, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		var cells []string
		for _, block := range goBlock.FindAllStringSubmatch(string(text), -1) {
			cells = append(cells, block[1])
		}
		if len(cells) > 0 {
			programs["docs/"+strings.TrimSuffix(filepath.Base(page), ".md")] = program(t, cells)
		}
	}
	return programs
}

// The archive holds the same programs as the first release published them. It is
// never regenerated: users' copies of them must go on compiling.
func TestEveryPublishedGoCellCompiles(t *testing.T) {
	programs := published(t)
	released, err := txtar.ParseFile("testdata/release-1.txtar")
	if err != nil {
		t.Fatal(err)
	}
	for _, file := range released.Files {
		programs["release-1/"+file.Name] = string(file.Data)
	}
	dir := t.TempDir()
	files := map[string]string{
		"go.mod":  "module cells\n\ngo 1.26.0\n",
		"go.work": fmt.Sprintf("go 1.26.0\n\nuse .\nuse %q\n", filepath.Clean(testenv.Root())),
	}
	for name, source := range programs {
		files[name+"/cells.go"] = source
	}
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	for _, args := range [][]string{{"tool", "goimports", "-w", "."}, {"build", "./..."}} {
		cmd := exec.CommandContext(t.Context(), "go", args...)
		cmd.Dir, cmd.Env = dir, append(os.Environ(), "GOFLAGS=", "GOWORK="+filepath.Join(dir, "go.work"))
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("go %s: %v\n%s", args[0], err, out)
		}
	}
}
