package headless

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/perfnb/perfnb/kernel/internal/cellparse"
	"github.com/perfnb/perfnb/kernel/internal/ipynb"
	"github.com/perfnb/perfnb/notebooks"
)

// Open reads a bundled notebook, or else a notebook file, and returns its path or
// its bundled name, and the folder in which its cells are to run. A bundled name
// wins over a file of the same name.
func Open(arg string) (notebook *ipynb.Notebook, name, dir string, err error) {
	if data, ok := notebooks.Read(arg); ok {
		notebook, err = ipynb.Parse(arg, data)
		return notebook, arg, ".", err
	}
	for _, path := range []string{arg, arg + ".ipynb"} {
		if info, err := os.Stat(path); err == nil && !info.IsDir() {
			if dir = filepath.Dir(path); !info.Mode().IsRegular() {
				dir = "." // a pipe
			}
			notebook, err = ipynb.Read(path)
			return notebook, path, dir, err
		}
	}
	return nil, "", "", fmt.Errorf("there is no notebook file %s; give an .ipynb file, or one of those bundled: %s", arg, strings.Join(notebooks.Names(), ", "))
}

// Check refuses a notebook that is not in Go, or that does not declare every
// parameter in overrides.
func Check(notebook *ipynb.Notebook, name string, overrides map[string]string) error {
	if language := notebook.Language(); language != "" && !strings.EqualFold(language, "go") {
		return fmt.Errorf("%s is a %s notebook; perfnb runs Go, so open it in Jupyter and choose the kernel %q", name, language, ipynb.DisplayName)
	}
	var declared []string
	for i, cell := range notebook.Cells {
		if magic, body := cellparse.CellMagic(string(cell.Source)); cell.Type == ipynb.CodeCell && magic == "%%params" {
			params, err := cellparse.Params(body)
			if err != nil {
				return fmt.Errorf("%s: cell %d, %w", name, i+1, err)
			}
			for _, p := range params {
				declared = append(declared, p.Name)
			}
		}
	}
	for _, p := range goParams(notebook) {
		declared = append(declared, p.name)
		if value, set := overrides[p.name]; set {
			if _, err := p.declaration(value); err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
		}
	}
	for _, param := range slices.Sorted(maps.Keys(overrides)) {
		if !slices.Contains(declared, param) {
			return fmt.Errorf("%s has no parameter %q; its %%%%params cells declare: %s", name, param, cmp.Or(strings.Join(declared, ", "), "nothing"))
		}
	}
	return nil
}
