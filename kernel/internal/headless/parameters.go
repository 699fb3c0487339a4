package headless

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"slices"
	"strconv"
	"strings"

	"github.com/perfnb/perfnb/kernel/internal/cellparse"
	"github.com/perfnb/perfnb/kernel/internal/ipynb"
)

// goParam is a constant or a variable of a Go cell that is tagged "parameters".
type goParam struct {
	// head is its declaration up to the value.
	name, head string
	isString   bool
	// cell is the index of its cell.
	cell int
}

func goParams(notebook *ipynb.Notebook) (params []goParam) {
	for i, cell := range notebook.Cells {
		parsed := cellparse.Parse(string(cell.Source))
		if cell.Type != ipynb.CodeCell || !cell.HasTag(ipynb.ParametersTag) || parsed.Whole {
			continue
		}
		code, _ := parsed.GoCode()
		code, _, _ = strings.Cut("package cell\n"+code, "\n%")
		file, _ := parser.ParseFile(token.NewFileSet(), "", code, parser.SkipObjectResolution) // Running the cell reports a mistake.
		for _, decl := range file.Decls {
			group, _ := decl.(*ast.GenDecl)
			if group == nil || (group.Tok != token.CONST && group.Tok != token.VAR) {
				continue
			}
			for _, spec := range group.Specs {
				value, kind := spec.(*ast.ValueSpec), ""
				if value.Type != nil {
					kind = " " + code[value.Type.Pos()-1:value.Type.End()-1]
				}
				for j, name := range value.Names {
					p := goParam{name.Name, fmt.Sprintf("%s %s%s = ", group.Tok, name.Name, kind), kind == " string", i}
					if j < len(value.Values) {
						literal, _ := value.Values[j].(*ast.BasicLit)
						p.isString = p.isString || (literal != nil && literal.Kind == token.STRING)
					}
					params = append(params, p)
				}
			}
		}
	}
	return params
}

func (p goParam) declaration(value string) (string, error) {
	if p.isString {
		return p.head + strconv.Quote(value), nil
	}
	if _, err := parser.ParseExpr(value); err != nil || strings.Contains(value, "\n") {
		return "", fmt.Errorf("the parameter %s is not a string, and %q is not a Go value; give one such as 4096, true or 2*time.Second", p.name, value)
	}
	return p.head + value, nil
}

// Inject overrides the Go parameters as papermill does, with a cell after the one that declares
// them and in place of any earlier such. It returns the overrides that it used, which [Check] has accepted.
func Inject(notebook *ipynb.Notebook, overrides map[string]string) (used map[string]string) {
	used = map[string]string{}
	var lines []string
	after := 0
	for _, p := range goParams(notebook) {
		if value, set := overrides[p.name]; set {
			line, _ := p.declaration(value)
			lines, used[p.name], after = append(lines, line), value, p.cell+1
		}
	}
	if lines == nil {
		return used
	}
	cell := ipynb.Code("// Parameters set for this run\n" + strings.Join(lines, "\n")).Tagged(ipynb.InjectedTag)
	notebook.Cells = append(notebook.Cells[:after:after], append([]ipynb.Cell{cell},
		slices.DeleteFunc(notebook.Cells[after:], func(c ipynb.Cell) bool { return c.HasTag(ipynb.InjectedTag) })...)...)
	return used
}
