package kernel_test

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/perfnb/perfnb/internal/lists"
	"github.com/perfnb/perfnb/kernel/internal/ipynb"
)

// executed runs a cell, and returns it as Jupyter would save it.
func (n *notebook) executed(code string) ipynb.Cell {
	cell, a := ipynb.Code(code), n.run(code)
	cell.Count, cell.Outputs = a.Count, a.outputs
	return cell
}

func TestExportRefusesResultsThatTheCellsShownDidNotProduce(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	trials(t, dir)
	n := open(t, dir, "JPY_SESSION_NAME=n.ipynb")
	sources := []string{
		"%%params\nmargin = 5%", "%%hypotheses\nH1 claim: * faster\nH2 claim: * faster by 1.1x", "%%writefile a.sh\ntrue", "%env MODE one",
		"!cp old.txt head.txt", "!cp new.txt head.txt", "%compare old.txt head.txt --margin $margin", "!echo done",
	}
	var cells []ipynb.Cell
	export := func(cells []ipynb.Cell) ran {
		save(t, filepath.Join(dir, "n.ipynb"), cells...)
		return runIn(t, dir, perfnb, "export", "n.ipynb")
	}
	refused := func(cells []ipynb.Cell, want string) {
		t.Helper()
		contains(t, export(cells).expect(t, 2).stderr, want)
	}
	cells = lists.Map(sources, n.executed)
	for i := range cells {
		edited := slices.Clone(cells)
		edited[i].Source += "0"
		refused(edited, fmt.Sprintf("cell %d was edited after it ran", i+1))
	}
	for i, want := range map[int]string{0: "the parameter margin", 1: "%%hypotheses", 3: "the variable MODE", 5: "the commands that stand above"} {
		refused(slices.Delete(slices.Clone(cells), i, i+1), want)
	}
	swapped := slices.Clone(cells)
	swapped[4], swapped[5] = cells[5], cells[4]
	refused(swapped, "the commands that stand above")

	// A cell is edited and run, but not the one that depends on it.
	for _, c := range []struct {
		cell         int
		source, want string
	}{
		{0, "%%params\nmargin = 50%", "the parameter margin"}, {1, "%%hypotheses\nH1 claim: * faster", "%%hypotheses"},
		{2, "%%writefile a.sh\nfalse", "the file a.sh"}, {5, "!cp ./old.txt head.txt", "the commands that stand above"},
	} {
		cells = lists.Map(sources, n.executed)
		cells[c.cell] = n.executed(c.source)
		refused(cells, c.want)
		n.fails("%export", c.want)
	}

	// What changes no result is accepted: prose, a look around, and a definition repeated.
	cells = lists.Map(sources, n.executed)
	n.run("!ls -l | wc")
	cells[6], cells[0] = n.executed(sources[6]), n.executed(sources[0]+" # why\nunused = 1")
	export(append(cells[:7:7], ipynb.Markdown("Prose."))).expect(t, 0)
	n.run("%export")
	runIn(t, dir, perfnb, "verify", "n-report").expect(t, 0)
}

func TestExportFollowsGoDeclarationsAndStoredNames(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	n := open(t, dir)
	export := func(cells ...ipynb.Cell) ran {
		save(t, filepath.Join(dir, "n.ipynb"), cells...)
		return runIn(t, dir, perfnb, "export", "n.ipynb")
	}
	declared, use := n.executed("const size = 1\nfunc twice() int { return 2 * size }\nvar other = 1"), n.executed("%%\nfmt.Println(twice())")
	export(n.executed(strings.Replace(string(declared.Source), "other = 1", "other = 2", 1)), use).expect(t, 0)
	contains(t, export(n.executed(strings.Replace(string(declared.Source), "size = 1", "size = 2", 1)), use).expect(t, 2).stderr, "the declaration of size")

	const ab = "%ab --name nap --rounds 2 --repeat true 'true 1'"
	measured, shown := n.executed(ab), n.executed("%show nap")
	export(measured, shown).expect(t, 0)
	contains(t, export(n.executed(ab), shown).expect(t, 2).stderr, "cell 2", "the measurements of nap")
}

func TestABundlesNotebookIsHeldToItsCode(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	trials(t, dir)
	runCells(t, dir, []string{"%env API_TOKEN zq-not-for-publishing", "%compare old.txt new.txt --fail-on slower", "%compare new.txt old.txt --fail-on slower"}).expect(t, 1)
	path, manifest := filepath.Join(dir, "n-report", "n.ipynb"), filepath.Join(dir, "n-report", "manifest.json")
	runIn(t, dir, perfnb, "verify", "n-report").expect(t, 0)
	runIn(t, dir, perfnb, "export", path, "-o", "again").expect(t, 0)
	runIn(t, dir, perfnb, "verify", "again").expect(t, 0)

	original, listed := read(t, path), read(t, manifest)
	hash := func(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }
	for want, change := range map[string]func([]ipynb.Cell) []ipynb.Cell{
		"cell 2 was edited":   func(c []ipynb.Cell) []ipynb.Cell { c[1].Source += " --margin 1%"; return c },
		"code above cell 1":   func(c []ipynb.Cell) []ipynb.Cell { return c[1:] },
		"a cell below cell 2": func(c []ipynb.Cell) []ipynb.Cell { return c[:2] },
	} {
		notebook, err := ipynb.Parse(path, []byte(original))
		if err != nil {
			t.Fatal(err)
		}
		save(t, path, change(notebook.Cells)...)
		write(t, manifest, strings.ReplaceAll(listed, hash(original), hash(read(t, path))))
		r := runIn(t, dir, perfnb, "verify", "n-report").expect(t, 1)
		contains(t, r.stdout+r.stderr, want)
		contains(t, runIn(t, dir, perfnb, "export", path, "-o", "edited").expect(t, 2).stderr, want)
	}
}

func TestALongOutputKeepsItsTwoEnds(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	trials(t, dir)
	const flood = "echo shell-$((1+1)); head -c 20000000 /dev/zero | tr '\\0' x; echo shell-$((1+2))"
	write(t, filepath.Join(dir, "check.sh"), strings.ReplaceAll(flood, "shell", "check")+"; exit 1")
	r := runCells(t, dir, []string{"!" + flood, "%%hypotheses\nH1 check: sh check.sh", "%compare old.txt new.txt",
		"%%\nfor i := range 200_000 { fmt.Println(\"go\", i, \"line\") }\ngonbui.DisplayMarkdown(strings.Repeat(\"word \", 1e6) + strings.ToUpper(\"fin\"))\ngonbui.Sync()",
	}).expect(t, 1)
	page := read(t, filepath.Join(dir, "n-report", "report.md"))
	contains(t, page, "shell-2", "shell-3", "check-2", "check-3", "go 0 line", "go 199999 line", "word FIN", "bytes of output left out")
	inJupyter := open(t, dir).run("!" + flood).printed
	contains(t, inJupyter, "shell-2", "shell-3", "bytes of output left out")
	if size := max(len(page), len(r.stdout), len(inJupyter), len(read(t, filepath.Join(dir, "n-report", "n.ipynb")))); size > 2<<20 {
		t.Errorf("an output has %d bytes", size)
	}
}
