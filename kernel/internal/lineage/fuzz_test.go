package lineage

import (
	"strings"
	"testing"

	"github.com/perfnb/perfnb/kernel/internal/cellparse"
)

// FuzzCell reads a cell in every way that the kernel does before it runs one.
func FuzzCell(f *testing.F) {
	f.Add("%env A \\\n b\n!echo $A | cat\ntype T struct{}\nfunc (t *T) f() { os.Exit(1) }\n%%\nrun(Experiment{Title: \"a\", N: 1})")
	f.Add("%%params\nsize = \"1\\t0\" # bytes\nname = 'x'\n")
	f.Fuzz(func(t *testing.T, source string) {
		cell := cellparse.Parse(source)
		program, _ := cell.GoCode()
		if program != "" && strings.Count(program, "\n") != strings.Count(source, "\n") {
			t.Errorf("the lines of %q have moved in %q", source, program)
		}
		if _, body := cellparse.CellMagic(source); body != "" {
			_, _ = cellparse.Params(body)
		}
		cellparse.Completeness(source)
		declared, main := parseGo(program)
		declared.reached(main)
		onlyPrints(source)
	})
}
